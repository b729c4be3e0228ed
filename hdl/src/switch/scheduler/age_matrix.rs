//! The order of a few contenders, by rank and exact age.

use super::priority::RANK_BITS;
use crate::common::many;
use crate::prelude::*;

/// Picks the oldest candidate of the lowest rank. The order is kept as one bit for each pair, so that a
/// pick is two levels of gates. Masks have a bit for each contender.
///
/// Latency: none to `winner`; the order follows `rank` by 1 cycle, and `young` by 2.
#[derive(Default, LogicBlock, Settle)]
pub struct AgeMatrix {
    pub clock: Signal<In, Clock>,
    /// The contenders whose age is zero.
    pub young: Signal<In, Word<32>>,
    /// Each bit of the ranks.
    pub rank: Vec<Signal<In, Word<32>>>,
    pub candidates: Signal<In, Word<32>>,
    pub winner: Signal<Out, Word<32>>,
    /// For each contender, the lower-numbered ones that are older, and those that go before it.
    older: Vec<Reg<Word<32>>>,
    ahead: Vec<Reg<Word<32>>>,
    row: Vec<Signal<Local, Word<32>>>,
    beaten: Signal<Local, Word<32>>,
}

impl AgeMatrix {
    pub fn new(contenders: usize) -> Self {
        let triangle = || (0..contenders).map(Reg::narrow).collect();
        Self {
            rank: many(RANK_BITS),
            older: triangle(),
            ahead: triangle(),
            row: many(contenders),
            ..Self::default()
        }
    }
}

impl Logic for AgeMatrix {
    #[hdl_gen]
    fn update(&mut self) {
        self.beaten.next = 0.into();
        for i in 0..self.older.len() {
            dff_setup!(self, clock, older[i], ahead[i]);
            if self.young.val().get_bit(i) {
                self.older[i].d.next = self.older[i].q.val() | !self.young.val();
            } else {
                self.older[i].d.next = self.older[i].q.val() & !self.young.val();
            }
            // Compare with all others at once, from the least significant key to the most.
            self.row[i].next = self.older[i].q.val();
            for bit in 0..RANK_BITS {
                if self.rank[bit].val().get_bit(i) {
                    self.row[i].next = self.row[i].val() | !self.rank[bit].val();
                } else {
                    self.row[i].next = self.row[i].val() & !self.rank[bit].val();
                }
            }
            self.ahead[i].d.next = self.row[i].val();

            self.beaten.next = self
                .beaten
                .val()
                .replace_bit(i, (self.candidates.val() & self.ahead[i].q.val()).any());
            if self.candidates.val().get_bit(i) {
                self.beaten.next =
                    self.beaten.val() | (!self.ahead[i].q.val() & ((1_usize << i) - 1));
            }
        }
        self.winner.next = self.candidates.val() & !self.beaten.val();
    }
}
