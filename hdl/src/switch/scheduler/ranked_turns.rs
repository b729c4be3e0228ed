//! The order of many contenders, by rank and in turn.

use super::priority::RANK_BITS;
use crate::common::{LowestSet, many};
use crate::prelude::*;

/// Of the candidates of the lowest rank, picks the next after the one that was last served, as iSLIP does.
/// Its area grows only as the contenders do. Masks have a bit for each contender.
///
/// Latency: none to `winner`; the order follows `rank` and `served` by 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct RankedTurns {
    pub clock: Signal<In, Clock>,
    /// One-hot, or zero.
    pub served: Signal<In, Word<32>>,
    /// Each bit of the ranks.
    pub rank: Vec<Signal<In, Word<32>>>,
    pub candidates: Signal<In, Word<32>>,
    pub winner: Signal<Out, Word<32>>,
    last_served: LowestSet,
    first: LowestSet,
    /// The keys, least significant first: those that are not above the last served, and each bit of the ranks.
    key: Vec<Reg<Word<32>>>,
    best: Signal<Local, Word<32>>,
}

impl RankedTurns {
    pub fn new(contenders: usize) -> Self {
        let key = (0..RANK_BITS + 1).map(|_| Reg::narrow(contenders)).collect();
        Self { rank: many(RANK_BITS), key, ..Self::default() }
    }
}

impl Logic for RankedTurns {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, key[0]);
        self.last_served.mask.next = self.served.val();
        if self.served.val().any() {
            self.key[0].d.next = !self.last_served.above.val();
        }
        for bit in 0..RANK_BITS {
            dff_setup!(self, clock, key[bit + 1]);
            self.key[bit + 1].d.next = self.rank[bit].val();
        }

        self.best.next = self.candidates.val();
        for step in 0..self.key.len() {
            if (self.best.val() & !self.key[RANK_BITS - step].q.val()).any() {
                self.best.next = self.best.val() & !self.key[RANK_BITS - step].q.val();
            }
        }
        self.first.mask.next = self.best.val();
        self.winner.next = self.first.lowest.val();
    }
}
