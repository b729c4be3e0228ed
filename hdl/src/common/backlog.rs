//! What a queue still holds from before some moment.

use crate::prelude::*;

/// Follows a first-in, first-out queue of up to 63 entries. `mark` marks those that have entered in
/// earlier cycles, and `marked` is high, from the next cycle, until they have all left.
///
/// Latency: 2 cycles from `leave`.
#[derive(Default, LogicBlock, Settle)]
pub struct Backlog {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub enter: Signal<In, bool>,
    pub leave: Signal<In, bool>,
    pub mark: Signal<In, bool>,
    pub marked: Signal<Out, bool>,
    entered: Reg<bool>,
    left: Reg<bool>,
    held: Reg<Word<6>>,
    old: Reg<Word<6>>,
    now_held: Signal<Local, Word<6>>,
}

impl Logic for Backlog {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, entered, left, held, old);
        self.entered.d.next = self.enter.val();
        self.left.d.next = self.leave.val();
        self.now_held.next = self.held.q.val() + self.entered.q.val() - self.left.q.val();
        self.held.d.next = self.now_held.val();
        self.marked.next = self.old.q.val().any();
        if self.mark.val() {
            self.old.d.next = self.now_held.val();
        } else if self.left.q.val() && self.marked.val() {
            self.old.d.next = self.old.q.val() - 1;
        }
        if self.reset.val() {
            self.entered.d.next = false;
            self.left.d.next = false;
            self.held.d.next = 0.into();
            self.old.d.next = 0.into();
        }
    }
}
