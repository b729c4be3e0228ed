//! Credits among the memory blocks.

use crate::prelude::*;
use crate::wire::Short;

constants! {
    /// A credit gives way to memory blocks for 2 to this power cycles at most.
    DEFERENCE_EXPONENT = 4;
}

/// Slips the lanes' credits and reports into a link's one-block messages. They take a cycle that
/// memory traffic leaves, so a lone operation never waits for one; failing that they cut in.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct CreditInserter {
    pub clock: Signal<In, Clock>,
    pub credits: Sink<Short>,
    pub shorts: Sink<Short>,
    /// A beat of a message waits for the link.
    pub beat_valid: Signal<In, bool>,
    pub out: Source<Short>,
    waited: Reg<Word<5>>,
    goes: Signal<Local, bool>,
    insists: Signal<Local, bool>,
}

impl Logic for CreditInserter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, waited);
        self.insists.next = self.waited.q.val().get_bit(DEFERENCE_EXPONENT);
        self.goes.next = self.credits.valid.val()
            && (self.insists.val() || !(self.shorts.valid.val() || self.beat_valid.val()));
        self.out.valid.next = (self.shorts.valid.val() && !self.insists.val()) || self.goes.val();
        self.out.data.next = self.credits.data.val();
        if self.shorts.valid.val() && !self.insists.val() {
            self.out.data.next = self.shorts.data.val();
        }
        self.shorts.ready.next = self.out.ready.val() && !self.insists.val();
        self.credits.ready.next = self.out.ready.val() && self.goes.val();
        self.waited.d.next = self.waited.q.val() + !self.insists.val();
        if !self.credits.valid.val() || self.credits.ready.val() {
            self.waited.d.next = 0.into();
        }
    }
}
