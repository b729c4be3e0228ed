//! What the reducer has once for each member's link.

use super::buffer::{Buffer, Stored};
use super::chunk_sender::ChunkJob;
use super::link::{LinkEnd, ReducerLink};
use super::member_context::{MemberContext, Membership};
use super::step::Step;
use crate::Config;
use crate::common::{many, optional};
use crate::prelude::*;
use crate::wire::GroupCredit;

/// One end of a link, its member's context in each group, and its buffers for contributions and results. The member is
/// a node, or in a spine a leaf.
///
/// Latency: 1 cycle from `step` to `word`. Back-pressure: the link's; the chain never waits.
#[derive(Default, LogicBlock, Settle)]
pub struct ReducerPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub is_spine: Signal<In, bool>,
    pub link: ReducerLink,
    pub contexts: Vec<Membership>,
    /// The chain's step, and this port's part in it.
    pub step: Signal<In, Step>,
    pub is_source: Signal<Out, bool>,
    pub word: Signal<Out, Word<64>>,
    /// What leaves the chain, and in a leaf what comes from the spine.
    pub result: Signal<In, Stored>,
    pub from_spine: Signal<In, Stored>,
    pub crc_error: Signal<Out, bool>,
    pub repeats: Signal<Out, bool>,
    end: LinkEnd,
    context: Vec<MemberContext>,
    contributions: Buffer,
    results: Buffer,
    /// The chain and the spine may write in the same cycle, so each has a buffer.
    spines_results: Vec<Buffer>,
    gives: Reg<bool>,
    /// For each cycle of a read: it is of the spine's result.
    reads_spines: Reg<Word<2>>,
    is_taking: Signal<Local, bool>,
    giving: Signal<Local, Word<8>>,
    getting: Signal<Local, Word<8>>,
    spanning: Signal<Local, Word<8>>,
    stored: Signal<Local, Stored>,
    kept: Signal<Local, Stored>,
    taken_down: Signal<Local, Stored>,
    fetched: Signal<Local, Word<64>>,
}

impl ReducerPort {
    /// With `is_on_leaf` it can serve a node of a leaf.
    pub fn new(config: &Config, is_on_leaf: bool) -> Self {
        Self {
            contexts: many(config.groups),
            end: LinkEnd::new(config, false),
            context: (0..config.groups).map(|_| MemberContext::new(config)).collect(),
            contributions: Buffer::new(config, false),
            results: Buffer::new(config, true),
            spines_results: optional(is_on_leaf, || Buffer::new(config, true)),
            ..Self::default()
        }
    }
}

impl Logic for ReducerPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, gives, reads_spines);
        clock!(self, clock, end, contributions, results);
        self.end.reset.next = self.reset.val();
        self.end.is_spine.next = self.is_spine.val();
        ReducerLink::link(&mut self.link, &mut self.end.link);
        self.crc_error.next = self.end.crc_error.val();
        self.repeats.next = self.end.repeats.val();
        self.is_taking.next = false;
        self.giving.next = 0.into();
        self.getting.next = 0.into();
        self.spanning.next = 0.into();
        for g in 0..self.context.len() {
            clock!(self, clock, context[g]);
            self.context[g].reset.next = self.reset.val();
            self.context[g].is_spine.next = self.is_spine.val();
            self.context[g].link_up.next = self.link.received.val().link_up;
            self.context[g].member.next = self.link.member.val();
            self.context[g].group.next = g.into();
            self.context[g].incoming.next = self.end.incoming.val();
            self.context[g].header.next = self.end.terms.val();
            self.context[g].second_header.next = self.end.branch.val();
            self.context[g].heard.next = self.end.heard.val();
            Source::<GroupCredit>::join(&mut self.context[g].credit, &mut self.end.credits[g]);
            Source::<ChunkJob>::join(&mut self.context[g].job, &mut self.end.jobs[g]);
            Membership::link(&mut self.contexts[g], &mut self.context[g].membership);
            self.is_taking.next = self.is_taking.val() || self.context[g].is_taking.val();
            self.giving.next = self.giving.val().replace_bit(g, self.contexts[g].is_source.val());
            self.getting.next =
                self.getting.val().replace_bit(g, self.contexts[g].is_audience.val());
            self.spanning.next = self.spanning.val().replace_bit(g, self.context[g].spans.val());
        }

        self.stored.next = self.end.word.val();
        self.stored.next.valid = self.is_taking.val() && self.end.word.val().valid;
        self.contributions.write.next = self.stored.val();
        self.contributions.read_group.next = self.step.val().place.group;
        self.contributions.read_offset.next = self.step.val().place.read_offset;
        self.gives.d.next = self.giving.val().get_bit(self.step.val().place.group);
        self.is_source.next = self.gives.q.val();
        self.word.next = self.contributions.read_data.val();

        self.kept.next = self.result.val();
        self.kept.next.valid =
            self.result.val().valid && self.getting.val().get_bit(self.result.val().group);
        self.results.write.next = self.kept.val();
        self.results.read_group.next = self.end.read.group.val();
        self.results.read_offset.next = self.end.read.offset.val();
        self.fetched.next = self.results.read_data.val();

        self.taken_down.next = self.from_spine.val();
        self.taken_down.next.valid =
            self.from_spine.val().valid && self.getting.val().get_bit(self.from_spine.val().group);
        self.reads_spines.d.next = (self.reads_spines.q.val() << 1)
            | bits::<2>(self.spanning.val().get_bit(self.end.read.group.val()));
        for i in 0..self.spines_results.len() {
            clock!(self, clock, spines_results[i]);
            self.spines_results[i].write.next = self.taken_down.val();
            self.spines_results[i].read_group.next = self.end.read.group.val();
            self.spines_results[i].read_offset.next = self.end.read.offset.val();
            if self.reads_spines.q.val().get_bit(1) {
                self.fetched.next = self.spines_results[i].read_data.val();
            }
        }
        self.end.read.data.next = self.fetched.val();
    }
}
