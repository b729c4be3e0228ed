//! What the reducer of a leaf or a spine has beside that of a lone switch.

mod leaf_member;
mod link_mux;
mod session;
mod spine_choice;

pub use leaf_member::LeafMember;
pub use link_mux::LinkMux;
pub use session::SpineSession;
pub use spine_choice::SpineChoice;

use super::buffer::{Buffer, Stored};
use super::chunk_sender::ChunkJob;
use super::group::{Downward, Upward};
use super::link::{LinkEnd, ReducerLink};
use crate::Config;
use crate::common::{Ticker, many};
use crate::prelude::*;
use crate::wire::{GroupCredit, Terms};

bus! {
    /// The state of a leaf's reductions.
    pub struct TreePins {
        /// One-hot: the uplink whose spine combines the leaves, or 0 while there is none
        uplink: Out = Word<32>,
    }
}

/// A leaf as a member of its spine's groups: the choice of that spine, the end of the link to it, and a buffer for the partial results.
///
/// Latency: 3 cycles from the link to `from_spine`. Back-pressure: the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct Upstream {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub is_spine: Signal<In, bool>,
    /// For each uplink, the leaves that it reaches.
    pub reach: Vec<Signal<In, Word<32>>>,
    pub chosen: Signal<Out, Word<32>>,
    pub link: ReducerLink,
    /// One of each for each group.
    pub leaves: Vec<Signal<In, Word<32>>>,
    pub terms: Vec<Signal<In, Terms>>,
    pub upward: Vec<Signal<In, Upward>>,
    pub downward: Vec<Signal<Out, Downward>>,
    /// What leaves the chain, and the words of the spine's results.
    pub partial: Signal<In, Stored>,
    pub from_spine: Signal<Out, Stored>,
    pub crc_error: Signal<Out, bool>,
    pub repeats: Signal<Out, bool>,
    choice: SpineChoice,
    retry_ticker: Ticker,
    end: LinkEnd,
    member: Vec<LeafMember>,
    partials: Buffer,
    own_leaf: Reg<Word<32>>,
    wanted: Reg<Word<32>>,
    is_busy: Reg<bool>,
    word: Reg<Stored>,
    named: Signal<Local, Word<32>>,
    is_active: Signal<Local, bool>,
    is_taking: Signal<Local, bool>,
}

impl Upstream {
    pub fn new(config: &Config) -> Self {
        Self {
            reach: many(config.uplinks),
            leaves: many(config.groups),
            terms: many(config.groups),
            upward: many(config.groups),
            downward: many(config.groups),
            choice: SpineChoice::new(config),
            retry_ticker: Ticker::new(config.retry_cycles),
            end: LinkEnd::new(config, true),
            member: (0..config.groups).map(|_| LeafMember::new(config)).collect(),
            partials: Buffer::new(config, true),
            own_leaf: Reg::narrow(config.leaves()),
            wanted: Reg::narrow(config.leaves()),
            ..Self::default()
        }
    }
}

impl Logic for Upstream {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, own_leaf, wanted, is_busy, word);
        clock!(self, clock, choice, retry_ticker, end, partials);
        self.own_leaf.d.next =
            bits::<32>(!self.is_spine.val()) << self.link.member.val().get_bits::<5>(0);
        self.choice.reset.next = self.reset.val() || self.is_spine.val();
        self.choice.wanted.next = self.wanted.q.val();
        self.choice.is_busy.next = self.is_busy.q.val();
        for u in 0..self.reach.len() {
            self.choice.reach[u].next = self.reach[u].val();
        }
        self.chosen.next = self.choice.chosen.val();
        self.retry_ticker.reset.next = self.reset.val();
        self.end.reset.next = self.reset.val();
        self.end.is_spine.next = false;
        ReducerLink::link(&mut self.link, &mut self.end.link);
        self.crc_error.next = self.end.crc_error.val();
        self.repeats.next = self.end.repeats.val();
        self.partials.write.next = self.partial.val();
        self.partials.read_group.next = self.end.read.group.val();
        self.partials.read_offset.next = self.end.read.offset.val();
        self.end.read.data.next = self.partials.read_data.val();

        self.is_active.next = self.end.is_sending.val();
        self.is_taking.next = false;
        self.named.next = 0.into();
        for g in 0..self.member.len() {
            clock!(self, clock, member[g]);
            self.member[g].reset.next = self.reset.val();
            self.member[g].retry_tick.next = self.retry_ticker.tick.val();
            self.member[g].tick.next = self.tick.val();
            self.member[g].link_up.next = self.link.received.val().link_up;
            self.member[g].is_moving.next = self.choice.is_moving.val();
            self.member[g].group.next = g.into();
            self.member[g].leaves.next = self.leaves[g].val();
            self.named.next = self.named.val() | self.leaves[g].val();
            self.member[g].own_leaf.next = self.own_leaf.q.val();
            self.member[g].terms.next = self.terms[g].val();
            self.member[g].upward.next = self.upward[g].val();
            self.downward[g].next = self.member[g].downward.val();
            self.member[g].is_sending.next = self.end.is_sending.val();
            self.member[g].incoming.next = self.end.incoming.val();
            self.member[g].heard.next = self.end.heard.val();
            self.end.headers[g].next = self.member[g].header.val();
            self.end.branches[g].next = self.member[g].branch.val();
            Source::<GroupCredit>::join(&mut self.member[g].credit, &mut self.end.credits[g]);
            Source::<ChunkJob>::join(&mut self.member[g].job, &mut self.end.jobs[g]);
            self.is_active.next = self.is_active.val() || self.member[g].is_active.val();
            self.is_taking.next = self.is_taking.val() || self.member[g].is_taking.val();
        }
        self.wanted.d.next = self.named.val();
        self.is_busy.d.next = self.is_active.val();
        self.word.d.next = self.end.word.val();
        self.word.d.next.valid = self.is_taking.val() && self.end.word.val().valid;
        self.from_spine.next = self.word.q.val();
    }
}
