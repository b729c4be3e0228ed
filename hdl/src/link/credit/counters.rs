//! The two counts that all flow control keeps. They have `N` bits, and wrap.

use crate::prelude::*;

/// The sender's count of what it has spent, against the limit of the last credit.
///
/// Latency: 1 cycle. A receiver advertises less than half of the range, so `spare` is negative if its top
/// bit is set.
#[derive(Default, LogicBlock, Settle)]
pub struct CreditTx<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub credit_valid: Signal<In, bool>,
    pub credit: Signal<In, Word<N>>,
    /// The units that are spent in this cycle. A negative number gives some back.
    pub spend: Signal<In, Word<N>>,
    pub count: Signal<Out, Word<N>>,
    /// A credit has come since the link came up. Without one, `spare` means nothing.
    pub is_known: Signal<Out, bool>,
    pub spare: Signal<Out, Word<N>>,
    spent: Reg<Word<N>>,
    limit: Reg<Word<N>>,
    known: Reg<bool>,
}

impl<const N: usize> Logic for CreditTx<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, spent, limit, known);
        self.count.next = self.spent.q.val();
        self.is_known.next = self.known.q.val();
        self.spare.next = self.limit.q.val() - self.spent.q.val();
        self.spent.d.next = self.spent.q.val() + self.spend.val();
        if self.credit_valid.val() {
            self.limit.d.next = self.credit.val();
            self.known.d.next = true;
        }
        if self.reset.val() || !self.link_up.val() {
            self.known.d.next = false;
        }
        if self.reset.val() {
            self.spent.d.next = 0.into();
        }
    }
}

/// The receiver's count of what has come, and the limit that it may advertise. It needs no reset, as
/// nothing is advertised before the sender's first report.
///
/// Latency: 1 cycle, and none from `room`.
#[derive(Default, LogicBlock, Settle)]
pub struct CreditRx<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub received: Signal<In, Word<N>>,
    /// The sender's count takes the place of this one, and of `received`.
    pub report_valid: Signal<In, bool>,
    pub report: Signal<In, Word<N>>,
    pub room: Signal<In, Word<N>>,
    pub limit: Signal<Out, Word<N>>,
    count: Reg<Word<N>>,
}

impl<const N: usize> Logic for CreditRx<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, count);
        self.limit.next = self.count.q.val() + self.room.val();
        self.count.d.next = self.count.q.val() + self.received.val();
        if self.report_valid.val() {
            self.count.d.next = self.report.val();
        }
    }
}
