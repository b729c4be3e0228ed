//! The blocks that several queues hold together.

use crate::prelude::*;

/// Counts up for each bit of `entering`, and down for each of `leaving`. Latency: 2 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct Occupancy {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub entering: Signal<In, Word<32>>,
    pub leaving: Signal<In, Word<32>>,
    pub blocks: Signal<Out, Word<16>>,
    /// In two's complement.
    change: Reg<Word<7>>,
    total: Reg<Word<16>>,
    /// One for each bit of the masks.
    sums: Vec<Signal<Local, Word<7>>>,
    sum: Signal<Local, Word<7>>,
}

impl Occupancy {
    /// For so many queues, which hold `most` blocks at most.
    pub fn new(queues: usize, most: usize) -> Self {
        let sums = crate::common::many(queues);
        Self { total: Reg::narrow(clog2(most + 1)), sums, ..Self::default() }
    }
}

impl Logic for Occupancy {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, change, total);
        self.sum.next = 0.into();
        for i in 0..self.sums.len() {
            self.sums[i].next = 0.into();
            if self.entering.val().get_bit(i) && !self.leaving.val().get_bit(i) {
                self.sums[i].next = 1.into();
            } else if self.leaving.val().get_bit(i) && !self.entering.val().get_bit(i) {
                self.sums[i].next = 0x7F.into();
            }
            self.sum.next = self.sum.val() + self.sums[i].val();
        }
        self.change.d.next = self.sum.val();
        self.total.d.next = self.total.q.val() + bits::<16>(self.change.q.val());
        if self.change.q.val().get_bit(6) {
            self.total.d.next = self.total.q.val() + (bits::<16>(self.change.q.val()) | 0xFF80);
        }
        self.blocks.next = self.total.q.val();
        if self.reset.val() {
            self.total.d.next = 0.into();
        }
    }
}
