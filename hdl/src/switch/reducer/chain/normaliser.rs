//! From an exact sum to an exponent and a fraction.

use super::rounder::Unrounded;
use super::wide::{Flags, Shape};
use crate::common::Stage;
use crate::prelude::*;

pub const NORMALISING_CYCLES: usize = 4;
/// The bits by which a sum of 512 terms can outgrow one.
const GROWTH_BITS: usize = 9;
/// The bits of the longest exponent.
const SHIFTS: usize = Shape::F16.exponent_bits;

constants! {
    /// Where the fraction starts, below the leading one of `digits`, once 31 bits are left of those.
    FRACTION_END = 32;
    /// Where an exponent of 5 bits starts in a magnitude.
    EXPONENT_END = 26;
}

layout! {
    /// A magnitude on its way to the top of `digits`.
    struct Shifting {
        digits: Word<64>,
        /// A one has been dropped from `digits`, too far down to matter but for a tie.
        is_inexact: bool,
        /// Those of its bits that are known.
        exponent: Word<5>,
        sign: bool,
        overflows: bool,
        is_nan: bool,
    }
}

/// Finds one bit of the exponent, and shifts by that bit's weight if it is 0.
///
/// Latency: 1 cycle for every other bit, and else none.
#[derive(Default, LogicBlock, Settle)]
struct Shift {
    pub clock: Signal<In, Clock>,
    pub given: Signal<In, Shifting>,
    pub shifted: Signal<Out, Shifting>,
    /// It is 0 if the exponent has no such bit.
    weight: Param<Word<5>>,
    tested: Param<Word<64>>,
    /// The digits that may yet end in the significand, or next below it.
    needed: Param<Word<64>>,
    register: Stage<Shifting>,
    moved: Signal<Local, Shifting>,
}

impl Shift {
    fn new(shape: Shape, bit: usize) -> Self {
        let top = |count| !(!Word::new(0) >> count);
        let weight = if bit < shape.exponent_bits { 1 << bit } else { 0 };
        Self {
            weight: Param::new(weight),
            tested: Param::new(top(weight)),
            needed: Param::new(top((1 << bit) + shape.fraction_bits + 1)),
            register: Stage::new(bit.is_multiple_of(2)),
            ..Self::default()
        }
    }
}

impl Logic for Shift {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, register);
        self.moved.next = self.given.val();
        if (self.given.val().digits & self.tested.val()).any() {
            self.moved.next.exponent = self.given.val().exponent | self.weight.val();
        } else if self.weight.val() != 1 || self.given.val().exponent.any() {
            // A subnormal has the scale of the exponent 1, so it is spared the last shift.
            self.moved.next.digits = self.given.val().digits << self.weight.val();
        }
        self.moved.next.is_inexact =
            self.given.val().is_inexact || (self.moved.val().digits & !self.needed.val()).any();
        self.moved.next.digits = self.moved.val().digits & self.needed.val();
        self.register.d.next = self.moved.val();
        self.shifted.next = self.register.q.val();
    }
}

/// Turns an exact sum in its [wide form](super::wide) into a float that has yet to be rounded.
///
/// Latency: 4 cycles. One sum a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Normaliser {
    pub clock: Signal<In, Clock>,
    /// Bits above its flags are ignored.
    pub wide: Signal<In, Word<64>>,
    pub unrounded: Signal<Out, Unrounded>,
    flags_at: Param<Word<6>>,
    /// The bits of the number from here up are all its sign.
    sign_at: Param<Word<6>>,
    size_mask: Param<Word<64>>,
    magnitude_bits: Param<Word<6>>,
    spare_bits: Param<Word<6>>,
    exponent_bits: Param<Word<3>>,
    spare_exponent_bits: Param<Word<3>>,
    size: Reg<Word<64>>,
    is_negative: Reg<bool>,
    flags: Reg<Flags>,
    shifts: Vec<Shift>,
    inverted: Signal<Local, Word<64>>,
    start: Signal<Local, Shifting>,
    normal: Signal<Local, Shifting>,
}

impl Normaliser {
    pub fn new(shape: Shape) -> Self {
        let sign_at = shape.magnitude_bits() + GROWTH_BITS;
        Self {
            flags_at: Param::new(shape.number_bits()),
            sign_at: Param::new(sign_at),
            size_mask: Param::new(Word::ones(sign_at)),
            magnitude_bits: Param::new(shape.magnitude_bits()),
            spare_bits: Param::new(64 - shape.magnitude_bits()),
            exponent_bits: Param::new(shape.exponent_bits),
            spare_exponent_bits: Param::new(SHIFTS - shape.exponent_bits),
            shifts: (0..SHIFTS).rev().map(|bit| Shift::new(shape, bit)).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Normaliser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, size, is_negative, flags);
        self.inverted.next = self.wide.val();
        if self.wide.val().get_bit(self.sign_at.val()) {
            self.inverted.next = !self.wide.val();
        }
        self.size.d.next = (self.inverted.val() + self.wide.val().get_bit(self.sign_at.val()))
            & self.size_mask.val();
        self.is_negative.d.next = self.wide.val().get_bit(self.sign_at.val());
        self.flags.d.next = self.wide.val().get_bits::<3>(self.flags_at.val()).into();

        self.start.next = 0.into();
        self.start.next.digits = self.size.q.val() << self.spare_bits.val();
        self.start.next.sign =
            self.is_negative.q.val() || !self.flags.q.val().has_other_than_minus_zero;
        self.start.next.overflows = (self.size.q.val() >> self.magnitude_bits.val()).any();
        if self.flags.q.val().has_plus_infinity || self.flags.q.val().has_minus_infinity {
            self.start.next.sign = self.flags.q.val().has_minus_infinity;
            self.start.next.overflows = true;
        }
        self.start.next.is_nan =
            self.flags.q.val().has_plus_infinity && self.flags.q.val().has_minus_infinity;

        self.shifts[0].given.next = self.start.val();
        for i in 1..self.shifts.len() {
            self.shifts[i].given.next = self.shifts[i - 1].shifted.val();
        }
        for i in 0..self.shifts.len() {
            clock!(self, clock, shifts[i]);
            self.normal.next = self.shifts[i].shifted.val();
        }
        self.unrounded.next.magnitude = ((bits::<31>(self.normal.val().exponent) << EXPONENT_END)
            << self.spare_exponent_bits.val())
            | (self.normal.val().digits.get_bits::<31>(FRACTION_END) >> self.exponent_bits.val())
            | bits::<31>(self.normal.val().is_inexact);
        self.unrounded.next.sign = self.normal.val().sign;
        self.unrounded.next.overflows = self.normal.val().overflows;
        self.unrounded.next.is_nan = self.normal.val().is_nan;
    }
}
