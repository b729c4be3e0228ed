//! What the reducer has once for each port.

use super::buffer::Buffer;
use super::integer::Halves;
use super::member_context::{MemberContext, Membership};
use super::operand::Operand;
use super::sequencer::Step;
use crate::Config;
use crate::common::many;
use crate::link::reduction::{Job, ReductionEndpoint, Tap};
use crate::prelude::*;
use crate::wire::GroupCredit;

/// One port's end of its link, its member's context in each group, and its buffers for contributions and results.
///
/// Latency: 2 cycles from `step` to `operand`. Back-pressure: the link's; the chain never waits.
#[derive(Default, LogicBlock, Settle)]
pub struct ReducerPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tap: Tap,
    pub contexts: Vec<Membership>,
    pub step: Signal<In, Step>,
    pub operand: Signal<Out, Halves>,
    /// What leaves the chain.
    pub result_step: Signal<In, Step>,
    pub result: Signal<In, Halves>,
    endpoint: ReductionEndpoint,
    context: Vec<MemberContext>,
    contributions: Buffer,
    results: Buffer,
    reader: Operand,
    /// `results` shows a word that has yet to be sent.
    fetched: Reg<bool>,
    is_taking: Signal<Local, bool>,
    giving: Signal<Local, Word<8>>,
    getting: Signal<Local, Word<8>>,
    may_fetch: Signal<Local, bool>,
}

impl ReducerPort {
    pub fn new(config: &Config) -> Self {
        Self {
            contexts: many(config.groups),
            endpoint: ReductionEndpoint::new(config, true),
            context: (0..config.groups).map(|_| MemberContext::new(config)).collect(),
            contributions: Buffer::new(config),
            results: Buffer::new(config),
            ..Self::default()
        }
    }
}

impl Logic for ReducerPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fetched);
        clock!(self, clock, endpoint, contributions, results, reader);
        self.endpoint.reset.next = self.reset.val();
        self.endpoint.is_committed.next = false;
        Tap::link(&mut self.tap, &mut self.endpoint.tap);
        self.is_taking.next = false;
        self.giving.next = 0.into();
        self.getting.next = 0.into();
        for g in 0..self.context.len() {
            clock!(self, clock, context[g]);
            self.context[g].reset.next = self.reset.val();
            self.context[g].link_up.next = self.tap.link_up.val();
            self.context[g].member.next = self.tap.member.val();
            self.context[g].group.next = g.into();
            self.context[g].incoming.next = self.endpoint.incoming.val();
            self.context[g].header.next = self.endpoint.terms.val();
            self.context[g].hears.next = self.endpoint.hearers.val().get_bit(g);
            self.context[g].heard.next = self.endpoint.heard.val();
            self.context[g].hears_round.next = self.endpoint.round_hearers.val().get_bit(g);
            self.context[g].heard_round.next = self.endpoint.heard_round.val();
            Source::<GroupCredit>::join(&mut self.context[g].credit, &mut self.endpoint.credits[g]);
            Source::<Job>::join(&mut self.context[g].job, &mut self.endpoint.jobs[g]);
            Membership::link(&mut self.contexts[g], &mut self.context[g].membership);
            self.is_taking.next = self.is_taking.val() || self.context[g].is_taking.val();
            self.giving.next = self.giving.val().replace_bit(g, self.contexts[g].is_source.val());
            self.getting.next =
                self.getting.val().replace_bit(g, self.contexts[g].is_audience.val());
        }

        self.contributions.write.next =
            self.is_taking.val() && self.endpoint.incoming.val().word_valid;
        self.contributions.write_group.next = self.endpoint.incoming.val().group.get_bits::<3>(0);
        self.contributions.write_offset.next = self.endpoint.incoming.val().offset.get_bits::<9>(0);
        self.contributions.write_data.next = self.endpoint.data.val();
        self.contributions.read.next = self.step.val().valid;
        self.contributions.read_group.next = self.step.val().group;
        self.contributions.read_offset.next = self.step.val().offset;
        self.reader.step.next = self.step.val();
        self.reader.is_source.next = self.giving.val().get_bit(self.step.val().group);
        self.reader.word.next = self.contributions.read_data.val();
        self.operand.next = self.reader.value.val();

        self.results.write.next = self.result_step.val().valid
            && self.getting.val().get_bit(self.result_step.val().group);
        self.results.write_group.next = self.result_step.val().group;
        self.results.write_offset.next = self.result_step.val().offset;
        self.results.write_data.next = self.result.val().into();
        self.may_fetch.next = !self.fetched.q.val() || self.endpoint.supply.data_ready.val();
        self.results.read.next = self.may_fetch.val() && self.endpoint.supply.valid.val();
        self.results.read_group.next = self.endpoint.supply.group.val();
        self.results.read_offset.next = self.endpoint.supply.offset.val().get_bits::<9>(0);
        self.endpoint.supply.ready.next = self.may_fetch.val();
        self.endpoint.supply.data_valid.next = self.fetched.q.val();
        self.endpoint.supply.data.next = self.results.read_data.val();
        self.fetched.d.next =
            !self.reset.val() && (self.endpoint.supply.valid.val() || !self.may_fetch.val());
    }
}
