//! The plane for a stripe.

use crate::Config;
use crate::common::{RoundRobin, many};
use crate::prelude::*;

/// Takes turns among the planes whose path to a peer is best: not shunned, and then not crowded, or else least so. One
/// stripe in sixteen tries a shunned path, which is how that can show that it has healed.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Chooser {
    pub clock: Signal<In, Clock>,
    /// For each plane, the peers that it has a path to, and one that is not shunned.
    pub lit: Vec<Signal<In, Word<32>>>,
    pub good: Vec<Signal<In, Word<32>>>,
    pub node: Signal<In, Word<5>>,
    /// Masks of planes: past the threshold of their backlog, and unable to take this stripe now.
    pub crowded: Signal<In, Word<4>>,
    pub blocked: Signal<In, Word<4>>,
    /// For each plane, those with a smaller backlog.
    pub lighter: Vec<Signal<In, Word<4>>>,
    /// The stripe is not to wait for a crowded plane to clear.
    pub insists: Signal<In, bool>,
    pub has_path: Signal<Out, bool>,
    /// One-hot, or none for now.
    pub choice: Signal<Out, Word<4>>,
    pub taken: Signal<In, bool>,
    arbiter: RoundRobin,
    /// Stripes since the last trial.
    since: Reg<Word<4>>,
    paths: Signal<Local, Word<4>>,
    trusted: Signal<Local, Word<4>>,
    /// The planes that could have the stripe, and those of them that could now.
    eligible: Signal<Local, Word<4>>,
    pool: Signal<Local, Word<4>>,
    trials: Signal<Local, Word<4>>,
    candidates: Signal<Local, Word<4>>,
}

impl Chooser {
    pub fn new(config: &Config) -> Self {
        let (lit, good, lighter) = (many(config.planes), many(config.planes), many(config.planes));
        Self { lit, good, lighter, arbiter: RoundRobin::new(config.planes), ..Self::default() }
    }
}

impl Logic for Chooser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, since);
        clock!(self, clock, arbiter);
        self.paths.next = 0.into();
        self.trusted.next = 0.into();
        for i in 0..self.lit.len() {
            self.paths.next =
                self.paths.val().replace_bit(i, self.lit[i].val().get_bit(self.node.val()));
            self.trusted.next =
                self.trusted.val().replace_bit(i, self.good[i].val().get_bit(self.node.val()));
        }
        self.has_path.next = self.paths.val().any();
        self.eligible.next = self.paths.val();
        self.trials.next = 0.into();
        if self.trusted.val().any() {
            self.eligible.next = self.trusted.val();
            if self.since.q.val().all() {
                self.trials.next = self.paths.val()
                    & !(self.trusted.val() | self.blocked.val() | self.crowded.val());
            }
        }
        self.pool.next = self.eligible.val() & !self.blocked.val();
        self.candidates.next = self.pool.val() & !self.crowded.val();
        if self.trials.val().any() {
            self.candidates.next = self.trials.val();
        } else if self.insists.val() && !self.candidates.val().any() {
            // A plane is blocked only briefly, which is no reason to take a more crowded one.
            for i in 0..self.lighter.len() {
                self.candidates.next = self.candidates.val().replace_bit(
                    i,
                    self.pool.val().get_bit(i)
                        && !(self.lighter[i].val() & self.eligible.val()).any(),
                );
            }
        }
        self.arbiter.requests.next = bits::<32>(self.candidates.val());
        self.arbiter.advance.next = self.taken.val();
        self.choice.next = self.arbiter.winner.val().get_bits::<4>(0);
        if self.taken.val() && (self.trials.val().any() || !self.since.q.val().all()) {
            self.since.d.next = self.since.q.val() + 1;
        }
    }
}
