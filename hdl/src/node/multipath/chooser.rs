//! The plane for a stripe.

use crate::Config;
use crate::common::{RoundRobin, many};
use crate::prelude::*;

/// Takes turns among the planes whose path to a peer is best: not degraded, and then not crowded, or else
/// least so. One stripe in sixteen tries a degraded path, which is how that can show that it has healed.
///
/// Latency: none, and 2 cycles from `assigned`.
#[derive(Default, LogicBlock, Settle)]
pub struct Chooser {
    pub clock: Signal<In, Clock>,
    /// For each plane, the tags that it has a stripe of.
    pub assigned: Vec<Signal<In, Word<64>>>,
    /// Masks of planes: with a path to the peer, with a degraded one, and with a stripe of this command.
    pub paths: Signal<In, Word<4>>,
    pub degraded: Signal<In, Word<4>>,
    pub blocked: Signal<In, Word<4>>,
    /// One-hot, or none for now.
    pub choice: Signal<Out, Word<4>>,
    pub taken: Signal<In, bool>,
    arbiter: RoundRobin,
    /// For each plane, its stripes.
    counters: Vec<BitCount>,
    backlogs: Vec<Reg<Word<7>>>,
    crowded: Reg<Word<4>>,
    /// Stripes since the last trial.
    since: Reg<Word<4>>,
    threshold: Param<Word<7>>,
    is_lightest: Signal<Local, bool>,
    full: Signal<Local, Word<4>>,
    trusted: Signal<Local, Word<4>>,
    /// The planes that could have the stripe, and those of them that could now.
    eligible: Signal<Local, Word<4>>,
    pool: Signal<Local, Word<4>>,
    trials: Signal<Local, Word<4>>,
    candidates: Signal<Local, Word<4>>,
}

impl Chooser {
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        Self {
            assigned: many(planes),
            arbiter: RoundRobin::new(planes),
            backlogs: many(planes),
            counters: many(planes),
            threshold: Param::new(config.backlog),
            ..Self::default()
        }
    }
}

impl Logic for Chooser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, crowded, since);
        clock!(self, clock, arbiter);
        self.full.next = 0.into();
        for i in 0..self.assigned.len() {
            dff_setup!(self, clock, backlogs[i]);
            self.backlogs[i].d.next = self.counters[i].count.val();
            self.counters[i].mask.next = self.assigned[i].val();
            self.full.next =
                self.full.val().replace_bit(i, self.backlogs[i].q.val() >= self.threshold.val());
        }
        self.crowded.d.next = self.full.val();

        self.is_lightest.next = false;
        self.trusted.next = self.paths.val() & !self.degraded.val();
        self.eligible.next = self.paths.val();
        self.trials.next = 0.into();
        if self.trusted.val().any() {
            self.eligible.next = self.trusted.val();
            if self.since.q.val().all() {
                self.trials.next = self.paths.val()
                    & !(self.trusted.val() | self.blocked.val() | self.crowded.q.val());
            }
        }
        self.pool.next = self.eligible.val() & !self.blocked.val();
        self.candidates.next = self.pool.val() & !self.crowded.q.val();
        if self.trials.val().any() {
            self.candidates.next = self.trials.val();
        } else if !self.blocked.val().any() && !self.candidates.val().any() {
            // A command that has no stripe under way doesn't wait for a crowded plane to clear.
            for i in 0..self.assigned.len() {
                self.is_lightest.next = self.pool.val().get_bit(i);
                for other in 0..self.assigned.len() {
                    if self.pool.val().get_bit(other)
                        && self.backlogs[other].q.val() < self.backlogs[i].q.val()
                    {
                        self.is_lightest.next = false;
                    }
                }
                self.candidates.next = self.candidates.val().replace_bit(i, self.is_lightest.val());
            }
        }
        self.arbiter.requests.next = bits::<32>(self.candidates.val());
        self.arbiter.advance.next = self.taken.val();
        self.choice.next = self.arbiter.winner.val().get_bits::<4>(0);
        if self.taken.val()
            && self.candidates.val().any()
            && (self.trials.val().any() || !self.since.q.val().all())
        {
            self.since.d.next = self.since.q.val() + 1;
        }
    }
}

/// The number of bits that are set. Latency: none.
#[derive(Default, LogicBlock, Settle)]
struct BitCount {
    pub mask: Signal<In, Word<64>>,
    pub count: Signal<Out, Word<7>>,
    /// The counts of each 2, 4 and 8 bits, and then of ever more of them in the low byte.
    sums: Signal<Local, Word<64>>,
}

constants! {
    EVEN_BITS = 0x5555_5555_5555_5555;
    EVEN_PAIRS = 0x3333_3333_3333_3333;
    EVEN_NIBBLES = 0x0F0F_0F0F_0F0F_0F0F;
}

impl Logic for BitCount {
    #[hdl_gen]
    fn update(&mut self) {
        self.sums.next = (self.mask.val() & EVEN_BITS) + ((self.mask.val() >> 1) & EVEN_BITS);
        self.sums.next = (self.sums.val() & EVEN_PAIRS) + ((self.sums.val() >> 2) & EVEN_PAIRS);
        self.sums.next = (self.sums.val() & EVEN_NIBBLES) + ((self.sums.val() >> 4) & EVEN_NIBBLES);
        for step in 3..6 {
            self.sums.next = self.sums.val() + (self.sums.val() >> (1_usize << step));
        }
        self.count.next = self.sums.val().get_bits::<7>(0);
    }
}
