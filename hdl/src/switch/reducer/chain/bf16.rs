//! From an FP32 to a BF16.

use super::float::SINGLE_SIGN_AT;
use super::normaliser::NORMALISING_CYCLES;
use super::rounder::{Rounder, Unrounded};
use crate::common::many;
use crate::prelude::*;
use crate::wire::{Narrow, QUIET_NAN};

/// Rounds an FP32, whose NaN must be [`QUIET_NAN`]. It needs no normaliser, and waits as long as one takes.
///
/// Latency: 5 cycles. One float a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Bf16Rounder {
    pub clock: Signal<In, Clock>,
    pub single: Signal<In, Word<32>>,
    pub float: Signal<Out, Word<16>>,
    rounder: Rounder,
    waiting: Vec<Reg<Word<16>>>,
    unrounded: Signal<Local, Unrounded>,
}

impl Bf16Rounder {
    pub fn new() -> Self {
        let (rounder, waiting) = (Rounder::new(Narrow::Bf16), many(NORMALISING_CYCLES));
        Self { rounder, waiting, ..Self::default() }
    }
}

impl Logic for Bf16Rounder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, waiting[0]);
        clock!(self, clock, rounder);
        self.unrounded.next.magnitude = self.single.val().get_bits::<31>(0);
        self.unrounded.next.sign = self.single.val().get_bit(SINGLE_SIGN_AT);
        self.unrounded.next.overflows = false;
        self.unrounded.next.is_nan = (self.single.val() & QUIET_NAN) == QUIET_NAN;
        self.rounder.unrounded.next = self.unrounded.val();
        self.waiting[0].d.next = self.rounder.float.val();
        for i in 1..self.waiting.len() {
            dff_setup!(self, clock, waiting[i]);
            self.waiting[i].d.next = self.waiting[i - 1].q.val();
            self.float.next = self.waiting[i].q.val();
        }
    }
}
