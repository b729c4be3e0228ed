//! The transmit arbiter.

use crate::common::{Merge, RoundRobin, many};
use crate::prelude::*;
use crate::wire::{Beat, Short};

/// Shares a [`Lane`](super::Lane) among its clients. Of the one-block messages, that of the first
/// client goes first. Messages go whole: the first client's ahead of the others, which take turns.
///
/// Latency: none for a beat. A one-block message takes 1 cycle, and one may leave in every second cycle.
/// Back-pressure: the lane's.
#[derive(Default, LogicBlock, Settle)]
pub struct TxArbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub shorts: Vec<Sink<Short>>,
    pub messages: Vec<Sink<Beat>>,
    /// A bit for each client of `messages`: it may not start one; it has the lane.
    pub paused: Signal<In, Word<32>>,
    pub selected: Signal<Out, Word<32>>,
    pub short: Source<Short>,
    pub message: Source<Beat>,
    short_mux: Merge<Short>,
    turns: RoundRobin,
    /// The client whose message is open, and whether one is.
    owner: Reg<Word<32>>,
    open: Reg<bool>,
    offers: Signal<Local, Word<32>>,
    starters: Signal<Local, Word<32>>,
    allowed: Signal<Local, Word<32>>,
    chosen: Signal<Local, Beat>,
}

impl TxArbiter {
    /// An arbiter for so many clients of each kind.
    pub fn new(shorts: usize, messages: usize) -> Self {
        Self {
            shorts: many(shorts),
            messages: many(messages),
            short_mux: Merge::new(shorts).spaced(),
            turns: RoundRobin::new(messages - 1),
            owner: Reg::narrow(messages),
            ..Self::default()
        }
    }
}

impl Logic for TxArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owner, open);
        clock!(self, clock, short_mux, turns);
        self.short_mux.reset.next = self.reset.val();
        for i in 0..self.shorts.len() {
            Sink::<Short>::link(&mut self.shorts[i], &mut self.short_mux.inputs[i]);
        }
        Source::<Short>::link(&mut self.short, &mut self.short_mux.out);

        self.offers.next = 0.into();
        for i in 0..self.messages.len() {
            self.offers.next = self.offers.val().replace_bit(i, self.messages[i].valid.val());
        }
        self.starters.next = self.offers.val() & !self.paused.val();
        self.turns.requests.next = self.starters.val() >> 1;
        self.turns.advance.next =
            !self.open.q.val() && !self.starters.val().get_bit(0) && self.message.ready.val();
        if self.open.q.val() {
            self.selected.next = self.owner.q.val();
        } else if self.starters.val().get_bit(0) {
            self.selected.next = 1.into();
        } else {
            self.selected.next = self.turns.winner.val() << 1;
        }
        self.owner.d.next = self.selected.val();

        // The first client's `ready` doesn't wait for its `valid`, which shortens the way back into its queue.
        self.allowed.next = self.selected.val();
        if !self.open.q.val() {
            self.allowed.next = self.selected.val().replace_bit(0, !self.paused.val().get_bit(0));
        }
        self.chosen.next = self.messages[1].data.val();
        for i in 0..self.messages.len() {
            self.messages[i].ready.next = self.message.ready.val() && self.allowed.val().get_bit(i);
            if i != 1 && self.selected.val().get_bit(i) {
                self.chosen.next = self.messages[i].data.val();
            }
        }
        self.message.valid.next = (self.offers.val() & self.selected.val()).any();
        self.message.data.next.data = self.chosen.val().data;
        self.message.data.next.first = !self.open.q.val();
        self.message.data.next.last = self.open.q.val() && self.chosen.val().last;
        if self.message.valid.val() && self.message.ready.val() {
            self.open.d.next = !self.message.data.val().last;
        }
        if self.reset.val() {
            self.open.d.next = false;
        }
    }
}
