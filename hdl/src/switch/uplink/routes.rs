//! Which uplinks lead to which leaves.

use crate::Config;
use crate::common::many;
use crate::prelude::*;

constants! {
    /// Relays wait for 2 to this power cycles before they take a path that has come back.
    pub ADOPTION_EXPONENT = 8;
}

/// Keeps the paths that a leaf's relays may take. One that is lost is left at once. One that comes up could
/// let a relay overtake an earlier one, so all relays pause first, unless its leaf had no other path.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Routes {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// For each uplink, the leaves that it reaches, and those that relays may take it to.
    pub reach: Vec<Signal<In, Word<32>>>,
    pub adopted: Vec<Signal<Out, Word<32>>>,
    pub leaves_up: Signal<Out, Word<32>>,
    pub is_paused: Signal<Out, bool>,
    /// For one cycle: a path has been lost.
    pub has_lost: Signal<Out, bool>,
    paths: Vec<Reg<Word<32>>>,
    /// The leaves that relays have a path to, and those that any uplink reaches.
    routed: Reg<Word<32>>,
    reachable: Reg<Word<32>>,
    pausing: Reg<bool>,
    waited: Reg<Word<9>>,
    lost: Reg<bool>,
    all: Signal<Local, Word<32>>,
    reached: Signal<Local, Word<32>>,
    gained: Signal<Local, Word<32>>,
    gone: Signal<Local, Word<32>>,
}

impl Routes {
    pub fn new(config: &Config) -> Self {
        Self {
            reach: many(config.uplinks),
            adopted: many(config.uplinks),
            paths: (0..config.uplinks).map(|_| Reg::narrow(config.leaves())).collect(),
            routed: Reg::narrow(config.leaves()),
            reachable: Reg::narrow(config.leaves()),
            ..Self::default()
        }
    }
}

impl Logic for Routes {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, routed, reachable, pausing, waited, lost);
        self.all.next = 0.into();
        self.reached.next = 0.into();
        self.gained.next = 0.into();
        self.gone.next = 0.into();
        for u in 0..self.paths.len() {
            dff_setup!(self, clock, paths[u]);
            self.adopted[u].next = self.paths[u].q.val();
            self.all.next = self.all.val() | self.paths[u].q.val();
            self.reached.next = self.reached.val() | self.reach[u].val();
            self.gained.next = self.gained.val() | (self.reach[u].val() & !self.paths[u].q.val());
            self.gone.next = self.gone.val() | (self.paths[u].q.val() & !self.reach[u].val());
            self.paths[u].d.next =
                self.reach[u].val() & (self.paths[u].q.val() | !self.routed.q.val());
            if self.waited.q.val().get_bit(ADOPTION_EXPONENT) {
                self.paths[u].d.next = self.reach[u].val();
            }
        }
        self.routed.d.next = self.all.val();
        self.reachable.d.next = self.reached.val();
        self.lost.d.next = self.gone.val().any();
        self.pausing.d.next = (self.gained.val() & self.routed.q.val()).any();
        self.waited.d.next = 0.into();
        if self.pausing.q.val() && !self.reset.val() {
            self.waited.d.next = self.waited.q.val() + 1;
        }
        self.leaves_up.next = self.reachable.q.val();
        self.is_paused.next = self.pausing.q.val();
        self.has_lost.next = self.lost.q.val();
    }
}
