//! Who goes first. This block alone holds the policies.

use super::age_matrix::AgeMatrix;
use super::ranked_turns::RankedTurns;
use crate::common::{many, optional};
use crate::prelude::*;

constants! {
    /// Bounds between the size classes that SRPT tells apart: 64 B, 256 B, 1 KiB, 4 KiB and 16 KiB.
    pub SIZE_BOUNDS = 5;
    pub RANK_BITS = 3;
}

/// The most contenders whose exact ages are kept. That takes a bit for each pair of them.
pub const MOST_AGED: usize = 8;

/// Keeps contenders in order of precedence, and picks the best of any set of them.
///
/// FCFS orders by the time since a contender began to wait or was last served. SRPT orders by size
/// class first. More than eight contenders take turns within their class, in place of their ages.
///
/// Latency: none from `candidates` to `winner`; the order follows its inputs by up to 2 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct Priority {
    pub clock: Signal<In, Clock>,
    pub srpt: Signal<In, bool>,
    pub waiting: Signal<In, Word<32>>,
    pub served: Signal<In, Word<32>>,
    /// For each bound, the contenders with more than that left.
    pub over: Vec<Signal<In, Word<32>>>,
    pub candidates: Signal<In, Word<32>>,
    /// The best of them, one-hot.
    pub winner: Signal<Out, Word<32>>,
    by_age: Vec<AgeMatrix>,
    by_turn: Vec<RankedTurns>,
    /// Each bit of the contenders' ranks; the lowest rank is the best.
    rank: Vec<Signal<Local, Word<32>>>,
}

impl Priority {
    pub fn new(contenders: usize) -> Self {
        Self {
            over: many(SIZE_BOUNDS),
            by_age: optional(contenders <= MOST_AGED, || AgeMatrix::new(contenders)),
            by_turn: optional(contenders > MOST_AGED, || RankedTurns::new(contenders)),
            rank: many(RANK_BITS),
            ..Self::default()
        }
    }
}

impl Logic for Priority {
    #[hdl_gen]
    fn update(&mut self) {
        for bit in 0..RANK_BITS {
            self.rank[bit].next = 0.into();
        }
        if self.srpt.val() {
            self.rank[0].next = (self.over[0].val() & !self.over[1].val())
                | (self.over[2].val() & !self.over[3].val())
                | self.over[4].val();
            self.rank[1].next = self.over[1].val() & !self.over[3].val();
            self.rank[2].next = self.over[3].val();
        }

        for i in 0..self.by_age.len() {
            clock!(self, clock, by_age[i]);
            self.by_age[i].young.next = !self.waiting.val() | self.served.val();
            self.by_age[i].candidates.next = self.candidates.val();
            for bit in 0..RANK_BITS {
                self.by_age[i].rank[bit].next = self.rank[bit].val();
            }
            self.winner.next = self.by_age[i].winner.val();
        }
        for i in 0..self.by_turn.len() {
            clock!(self, clock, by_turn[i]);
            self.by_turn[i].served.next = self.served.val();
            self.by_turn[i].candidates.next = self.candidates.val();
            for bit in 0..RANK_BITS {
                self.by_turn[i].rank[bit].next = self.rank[bit].val();
            }
            self.winner.next = self.by_turn[i].winner.val();
        }
    }
}
