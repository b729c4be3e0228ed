//! The place that a node with no switch keeps for what it sends to itself.

use crate::Config;
use crate::prelude::*;

/// Follows this node's own chunk or request through its target. No credit covers that place, and a round
/// may be tried again, or time out, while a stalled memory keeps the first copy in it. Chunks leave in
/// order, and so do requests, so it counts down those that were held when its own came.
///
/// Latency: 3 cycles from `taken`, and 2 from the departure.
#[derive(Default, LogicBlock, Settle)]
pub struct OwnPlace {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The place is taken; by a request. Its kind's level includes it in the next cycle.
    pub taken: Signal<In, bool>,
    pub is_request: Signal<In, bool>,
    pub chunk_level: Signal<In, Word<5>>,
    pub request_level: Signal<In, Word<5>>,
    pub chunk_freed: Signal<In, bool>,
    pub responded: Signal<In, bool>,
    pub is_free: Signal<Out, bool>,
    was_taken: Reg<bool>,
    holds_request: Reg<bool>,
    /// The departures until the place is free.
    remaining: Reg<Word<5>>,
    was_free: Reg<bool>,
    level: Signal<Local, Word<5>>,
    departs: Signal<Local, bool>,
}

impl OwnPlace {
    pub fn new(config: &Config) -> Self {
        let most = config.chunk_places().max(config.window);
        Self { remaining: Reg::narrow(clog2(most + 1)), ..Self::default() }
    }
}

impl Logic for OwnPlace {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_taken, holds_request, remaining, was_free);
        self.was_taken.d.next = self.taken.val();
        if self.taken.val() {
            self.holds_request.d.next = self.is_request.val();
        }
        self.level.next = self.chunk_level.val();
        self.departs.next = self.chunk_freed.val();
        if self.holds_request.q.val() {
            self.level.next = self.request_level.val();
            self.departs.next = self.responded.val();
        }
        if self.was_taken.q.val() {
            self.remaining.d.next = self.level.val() - self.departs.val();
        } else if self.departs.val() && self.remaining.q.val().any() {
            self.remaining.d.next = self.remaining.q.val() - 1;
        }
        self.was_free.d.next = !self.remaining.q.val().any();
        self.is_free.next = self.was_free.q.val();
        if self.reset.val() {
            self.was_taken.d.next = false;
            self.remaining.d.next = 0.into();
        }
    }
}
