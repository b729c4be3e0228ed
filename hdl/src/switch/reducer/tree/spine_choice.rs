//! Which spine combines the leaves.

use crate::Config;
use crate::common::{LowestSet, many};
use crate::prelude::*;

/// Chooses the first uplink that reaches every leaf that any reaches. While some spine reaches all, every leaf so comes to the same
/// choice, whatever it has been through. Failing that, it takes the first that reaches the leaves of its own groups, or else the first that is up.
///
/// It moves only when no reduction is under way at the old spine, and by way of none, so that both ends start afresh.
///
/// Latency: 4 cycles to `is_moving`, and 8 calm ones for each step of a move.
#[derive(Default, LogicBlock, Settle)]
pub struct SpineChoice {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// For each uplink, the leaves that it reaches.
    pub reach: Vec<Signal<In, Word<32>>>,
    /// The leaves of this one's groups.
    pub wanted: Signal<In, Word<32>>,
    pub is_busy: Signal<In, bool>,
    /// One-hot, or zero.
    pub chosen: Signal<Out, Word<32>>,
    pub is_moving: Signal<Out, bool>,
    first: LowestSet,
    reached: Vec<Reg<Word<32>>>,
    reachable: Reg<Word<32>>,
    needed: Reg<Word<32>>,
    /// The uplinks that are up, those that reach what is needed, and those that reach all.
    up: Reg<Word<32>>,
    useful: Reg<Word<32>>,
    whole: Reg<Word<32>>,
    best: Reg<Word<32>>,
    current: Reg<Word<32>>,
    moving: Reg<bool>,
    calm: Reg<Word<4>>,
    all: Signal<Local, Word<32>>,
    alive: Signal<Local, Word<32>>,
    enough: Signal<Local, Word<32>>,
    complete: Signal<Local, Word<32>>,
}

impl SpineChoice {
    pub fn new(config: &Config) -> Self {
        let [up, useful, whole, best, current] = [config.uplinks; 5].map(Reg::narrow);
        Self {
            reach: many(config.uplinks),
            reached: (0..config.uplinks).map(|_| Reg::narrow(config.leaves())).collect(),
            reachable: Reg::narrow(config.leaves()),
            needed: Reg::narrow(config.leaves()),
            up,
            useful,
            whole,
            best,
            current,
            ..Self::default()
        }
    }
}

impl Logic for SpineChoice {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reachable, needed, up, useful, whole, best, current, moving, calm);
        self.all.next = 0.into();
        self.alive.next = 0.into();
        self.enough.next = 0.into();
        self.complete.next = 0.into();
        for u in 0..self.reach.len() {
            dff_setup!(self, clock, reached[u]);
            self.reached[u].d.next = self.reach[u].val();
            self.all.next = self.all.val() | self.reach[u].val();
            self.enough.next = self
                .enough
                .val()
                .replace_bit(u, !(self.needed.q.val() & !self.reached[u].q.val()).any());
            self.alive.next = self.alive.val().replace_bit(u, self.reached[u].q.val().any());
            self.complete.next = self
                .complete
                .val()
                .replace_bit(u, self.reached[u].q.val() == self.reachable.q.val());
        }
        self.reachable.d.next = self.all.val();
        self.needed.d.next = self.all.val() & self.wanted.val();
        self.useful.d.next = self.alive.val() & self.enough.val();
        self.up.d.next = self.alive.val();
        self.whole.d.next = self.alive.val() & self.complete.val();
        self.first.mask.next = self.up.q.val();
        if self.whole.q.val().any() {
            self.first.mask.next = self.whole.q.val();
        } else if self.useful.q.val().any() {
            self.first.mask.next = self.useful.q.val();
        }
        self.best.d.next = self.first.lowest.val();

        self.moving.d.next = self.best.q.val() != self.current.q.val();
        self.calm.d.next = 0.into();
        if self.calm.q.val().get_bit(3) {
            self.current.d.next = 0.into();
            if !self.current.q.val().any() {
                self.current.d.next = self.best.q.val();
            }
        } else if self.moving.q.val() && !self.is_busy.val() {
            self.calm.d.next = self.calm.q.val() + 1;
        }
        if self.reset.val() {
            self.current.d.next = 0.into();
        }
        self.chosen.next = self.current.q.val();
        self.is_moving.next = self.moving.q.val();
    }
}
