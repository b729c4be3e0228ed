//! Whether an uplink's cable leads to the right place.

use crate::Config;
use crate::prelude::*;
use crate::wire::{LaneDownReason, SPINE_NUMBERS};

/// Lets a lane come up only between leaf N and uplink N of a spine. So no cable can close a loop, and no leaf
/// can have two to one spine. Both ends come to the same verdict.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct CablingCheck {
    pub clock: Signal<In, Clock>,
    pub is_spine: Signal<In, bool>,
    /// The leaf that this cable should serve: a leaf's own number, or that of a spine's uplink.
    pub leaf: Signal<In, Word<5>>,
    /// The numbers that the two ends greet with.
    pub own_number: Signal<Out, Word<10>>,
    pub far_number: Signal<In, Word<10>>,
    pub refusal: Signal<Out, LaneDownReason>,
    greeting: Reg<Word<10>>,
    verdict: Reg<LaneDownReason>,
    leaves: Param<Word<6>>,
}

impl CablingCheck {
    pub fn new(config: &Config) -> Self {
        Self { leaves: Param::new(config.leaves()), ..Self::default() }
    }
}

impl Logic for CablingCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, greeting, verdict);
        self.greeting.d.next = bits::<10>(self.leaf.val());
        if self.is_spine.val() {
            self.greeting.d.next = bits::<10>(self.leaf.val()) | SPINE_NUMBERS;
        }
        if (self.far_number.val() & SPINE_NUMBERS).any() == self.is_spine.val() {
            self.verdict.d.next = LaneDownReason::Looped;
        } else if self.far_number.val().get_bits::<5>(0) != self.leaf.val() {
            self.verdict.d.next = LaneDownReason::Miscabled;
        } else if bits::<6>(self.leaf.val()) >= self.leaves.val() {
            self.verdict.d.next = LaneDownReason::Peers;
        } else {
            self.verdict.d.next = LaneDownReason::Up;
        }
        self.own_number.next = self.greeting.q.val();
        self.refusal.next = self.verdict.q.val();
    }
}
