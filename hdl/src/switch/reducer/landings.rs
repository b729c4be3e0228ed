//! What the end of the chain announces to one group.

use super::step::Step;
use crate::prelude::*;

/// Picks a group's steps out of those that near the end of the chain, and counts its batches that are still in there.
///
/// Latency: 1 cycle to the announcements, and 3 from a batch's last step until the chain is clear.
#[derive(Default, LogicBlock, Settle)]
pub struct Landings {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub group: Signal<In, Word<3>>,
    pub has_launched: Signal<In, bool>,
    pub landing: Signal<In, Step>,
    /// As in the step.
    pub frees: Signal<Out, bool>,
    pub lands: Signal<Out, bool>,
    pub finishes: Signal<Out, bool>,
    pub is_in_chain: Signal<Out, bool>,
    freed: Reg<bool>,
    landed: Reg<bool>,
    finished: Reg<bool>,
    has_drained: Reg<bool>,
    batches: Reg<Word<6>>,
    has_batches: Reg<bool>,
    is_ours: Signal<Local, bool>,
}

impl Logic for Landings {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, freed, landed, finished, has_drained, batches, has_batches);
        self.is_ours.next =
            self.landing.val().valid && self.landing.val().place.group == self.group.val();
        self.freed.d.next = self.is_ours.val() && self.landing.val().place.frees;
        self.landed.d.next = self.is_ours.val() && self.landing.val().place.lands;
        self.finished.d.next = self.is_ours.val() && self.landing.val().place.finishes;
        self.has_drained.d.next = self.is_ours.val() && self.landing.val().place.last;
        self.batches.d.next =
            self.batches.q.val() + self.has_launched.val() - self.has_drained.q.val();
        self.has_batches.d.next = self.batches.q.val().any() || self.has_launched.val();
        self.frees.next = self.freed.q.val();
        self.lands.next = self.landed.q.val();
        self.finishes.next = self.finished.q.val();
        self.is_in_chain.next = self.has_batches.q.val();
        if self.reset.val() {
            self.batches.d.next = 0.into();
        }
    }
}
