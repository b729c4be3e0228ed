//! A node's interrupt.

use crate::prelude::*;

/// Remembers each cause until it is cleared, and raises `irq` while an enabled one is pending. A cause
/// that is still there can't be cleared. Latency: 2 cycles from a cause to `irq`.
#[derive(Default, LogicBlock, Settle)]
pub struct Interrupts {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub irq: Signal<Out, bool>,
    pub interrupt_causes: Signal<In, Word<9>>,
    pub interrupt_enable: Signal<In, Word<9>>,
    /// Clear the bits of `interrupt_cleared`.
    pub interrupt_clear: Signal<In, bool>,
    pub interrupt_cleared: Signal<In, Word<9>>,
    pub interrupt_pending: Signal<Out, Word<9>>,
    pending: Reg<Word<9>>,
    raised: Reg<bool>,
}

pins!(Interrupts: clock, reset, irq, interrupt_causes, interrupt_enable, interrupt_clear,
    interrupt_cleared, interrupt_pending);

impl Logic for Interrupts {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, pending, raised);
        self.irq.next = self.raised.q.val();
        self.interrupt_pending.next = self.pending.q.val();
        self.raised.d.next = (self.pending.q.val() & self.interrupt_enable.val()).any();
        self.pending.d.next = self.pending.q.val() | self.interrupt_causes.val();
        if self.interrupt_clear.val() {
            self.pending.d.next = (self.pending.q.val() & !self.interrupt_cleared.val())
                | self.interrupt_causes.val();
        }
        if self.reset.val() {
            self.pending.d.next = 0.into();
            self.raised.d.next = false;
        }
    }
}
