//! How long a group waits.

use crate::Config;
use crate::common::LessThan;
use crate::prelude::*;

/// Says when `cycles` have passed with no progress. With 0 it takes half of `timeout`.
///
/// Latency: `has_expired` falls 1 cycle after `clears`, and 2 after `restarts`.
#[derive(Default, LogicBlock, Settle)]
pub struct Patience {
    pub clock: Signal<In, Clock>,
    pub cycles: Signal<In, Word<32>>,
    /// Both start the count again.
    pub clears: Signal<In, bool>,
    pub restarts: Signal<In, bool>,
    pub has_expired: Signal<Out, bool>,
    is_early: LessThan,
    given: Reg<Word<32>>,
    is_usual: Reg<bool>,
    limit: Reg<Word<32>>,
    waited: Reg<Word<32>>,
    is_restarting: Reg<bool>,
    expired: Reg<bool>,
    usual: Param<Word<32>>,
}

impl Patience {
    pub fn new(config: &Config) -> Self {
        Self { usual: Param::new(config.group_patience()), ..Self::default() }
    }
}

impl Logic for Patience {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, given, is_usual, limit, waited, is_restarting, expired);
        self.is_usual.d.next = !self.cycles.val().any();
        self.limit.d.next = self.given.q.val();
        self.given.d.next = self.cycles.val();
        if self.is_usual.q.val() {
            self.limit.d.next = self.usual.val();
        }
        self.is_restarting.d.next = self.clears.val() || self.restarts.val();
        self.waited.d.next = self.waited.q.val() + 1;
        if self.is_restarting.q.val() {
            self.waited.d.next = 0.into();
        }
        self.is_early.left.next = bits::<41>(self.waited.q.val());
        self.is_early.right.next = bits::<41>(self.limit.q.val());
        self.expired.d.next =
            !self.is_early.holds.val() && !self.clears.val() && !self.is_restarting.q.val();
        self.has_expired.next = self.expired.q.val();
    }
}
