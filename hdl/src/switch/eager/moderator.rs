//! When a port's eager writes do more harm than good.

use crate::prelude::*;
use crate::wire::Short;

constants! {
    /// A demand that stands for more cycles than this has had to wait.
    pub PROMPT_CYCLES = 7;
    /// An eager write that stands beside other demands for more than this is in a crowd.
    pub CROWDED_CYCLES = 31;
    /// Credits flow again when neither has happened for so long.
    pub CALM_CYCLES = 128;
}

/// Holds a port's credits back from the time that one of its short writes has to wait among others, until
/// it is calm.
///
/// An eager write takes its source's cable when the schedule doesn't expect it, and so makes granted chunks
/// late. Near saturation that costs a fifth of the throughput, so a busy node is left with grants alone.
///
/// Latency: none for a credit, and 1 cycle from a demand.
#[derive(Default, LogicBlock, Settle)]
pub struct Moderator {
    pub clock: Signal<In, Clock>,
    /// Also while the link is down, so that a node's first credit is never held.
    pub reset: Signal<In, bool>,
    /// The source has a notified write that is short or overdue; any notified write or read; an eager write.
    pub has_short: Signal<In, bool>,
    pub has_demand: Signal<In, bool>,
    pub has_eager: Signal<In, bool>,
    pub credits: Sink<Short>,
    pub out: Source<Short>,
    left: Reg<Word<8>>,
    is_holding: Reg<bool>,
    waited: Reg<Word<3>>,
    crowded: Reg<Word<5>>,
    is_busy: Signal<Local, bool>,
}

impl Logic for Moderator {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, left, is_holding, waited, crowded);
        self.out.valid.next = self.credits.valid.val() && !self.is_holding.q.val();
        self.out.data.next = self.credits.data.val();
        self.credits.ready.next = self.out.ready.val() && !self.is_holding.q.val();
        self.left.d.next = self.left.q.val() - self.is_holding.q.val();
        self.is_busy.next = false;
        self.waited.d.next = 0.into();
        if self.has_short.val() || (self.has_demand.val() && self.is_holding.q.val()) {
            self.is_busy.next = self.waited.q.val() == PROMPT_CYCLES;
            self.waited.d.next = self.waited.q.val() + (self.waited.q.val() != PROMPT_CYCLES);
        }
        self.crowded.d.next = 0.into();
        if self.has_eager.val() && self.has_demand.val() {
            self.is_busy.next = self.is_busy.val() || self.crowded.q.val() == CROWDED_CYCLES;
            self.crowded.d.next = self.crowded.q.val() + (self.crowded.q.val() != CROWDED_CYCLES);
        }
        if self.is_busy.val() {
            self.left.d.next = CALM_CYCLES.into();
            self.is_holding.d.next = true;
        } else if self.left.q.val() == 1 {
            self.is_holding.d.next = false;
        }
        if self.reset.val() {
            self.is_holding.d.next = false;
        }
    }
}
