//! When a port's eager writes do more harm than good.

use crate::prelude::*;
use crate::wire::Short;

constants! {
    /// A short demand that stands for more cycles than this has had to wait.
    pub PROMPT_CYCLES = 7;
    /// Credits flow again when none has had to for so long.
    pub CALM_CYCLES = 128;
}

/// Holds a port's credits back from the time that one of its short writes waits for a grant, until it is calm.
///
/// An eager write takes its source's cable when the schedule doesn't expect it, and so makes granted chunks
/// late. Near saturation that costs a fifth of the throughput. A node that has run out of credits and
/// has a backlog is near it, and is left with grants alone until its load falls.
///
/// Latency: none for a credit, and 1 cycle from a demand.
#[derive(Default, LogicBlock, Settle)]
pub struct Moderator {
    pub clock: Signal<In, Clock>,
    /// Also while the link is down, so that a node's first credit is never held.
    pub reset: Signal<In, bool>,
    /// The source has a notified write that is short or overdue, and such a read to answer.
    pub has_write: Signal<In, bool>,
    pub has_read: Signal<In, bool>,
    pub credits: Sink<Short>,
    pub out: Source<Short>,
    left: Reg<Word<8>>,
    is_holding: Reg<bool>,
    waited: Reg<Word<3>>,
}

impl Logic for Moderator {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, left, is_holding, waited);
        self.out.valid.next = self.credits.valid.val() && !self.is_holding.q.val();
        self.out.data.next = self.credits.data.val();
        self.credits.ready.next = self.out.ready.val() && !self.is_holding.q.val();
        self.left.d.next = self.left.q.val() - self.is_holding.q.val();
        if self.left.q.val() == 1 || self.reset.val() {
            self.is_holding.d.next = false;
        }
        self.waited.d.next = 0.into();
        if !self.reset.val()
            && (self.has_write.val() || (self.has_read.val() && self.is_holding.q.val()))
        {
            self.waited.d.next = self.waited.q.val() + 1;
            if self.waited.q.val() == PROMPT_CYCLES {
                self.waited.d.next = self.waited.q.val();
                self.left.d.next = CALM_CYCLES.into();
                self.is_holding.d.next = true;
            }
        }
    }
}
