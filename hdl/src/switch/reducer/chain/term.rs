//! A narrow float as a term of an exact sum.

use super::wide::{Flags, Shape};
use crate::prelude::*;

constants! {
    /// A shift is made by up to 3 places, and then by whole nibbles.
    pub(super) FINE_PLACES = 3;
    pub(super) NIBBLE_BITS = 4;
    /// The values that an exponent has without its low two bits.
    COARSE_EXPONENTS = 8;
}

/// Turns a float into its [wide form](super::wide), or into 0 without `enable`.
///
/// Latency: 1 cycle, and a second's logic before `wide`. One float a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Term {
    pub clock: Signal<In, Clock>,
    pub enable: Signal<In, bool>,
    /// Bits above its sign are ignored.
    pub float: Signal<In, Word<16>>,
    pub wide: Signal<Out, Word<64>>,
    fraction_bits: Param<Word<4>>,
    sign_at: Param<Word<4>>,
    flags_at: Param<Word<6>>,
    fraction_mask: Param<Word<16>>,
    exponent_mask: Param<Word<5>>,
    significand_mask: Param<Word<16>>,
    number_mask: Param<Word<64>>,
    has_infinity: Param<bool>,
    /// The significand in two's complement, and the sign that extends it.
    digits: Reg<Word<16>>,
    is_negative: Reg<bool>,
    /// A subnormal's counts as 1.
    scale: Reg<Word<5>>,
    flags: Reg<Flags>,
    sign: Signal<Local, bool>,
    exponent: Signal<Local, Word<5>>,
    fraction: Signal<Local, Word<16>>,
    significand: Signal<Local, Word<16>>,
    is_last_exponent: Signal<Local, bool>,
    is_nan: Signal<Local, bool>,
    is_infinite: Signal<Local, bool>,
    fine: Signal<Local, Word<64>>,
    doubled: Signal<Local, Word<64>>,
}

impl Term {
    pub fn new(shape: Shape) -> Self {
        Self {
            fraction_bits: Param::new(shape.fraction_bits),
            sign_at: Param::new(shape.fraction_bits + shape.exponent_bits),
            flags_at: Param::new(shape.number_bits()),
            fraction_mask: Param::new(Word::ones(shape.fraction_bits)),
            exponent_mask: Param::new(Word::ones(shape.exponent_bits)),
            significand_mask: Param::new(Word::ones(shape.fraction_bits + 1)),
            number_mask: Param::new(Word::ones(shape.number_bits())),
            has_infinity: Param::new(shape.has_infinity),
            ..Self::default()
        }
    }
}

impl Logic for Term {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, digits, is_negative, scale, flags);
        self.sign.next = self.float.val().get_bit(self.sign_at.val());
        self.exponent.next =
            self.float.val().get_bits::<5>(self.fraction_bits.val()) & self.exponent_mask.val();
        self.fraction.next = self.float.val() & self.fraction_mask.val();
        self.significand.next = self.fraction.val()
            | (bits::<16>(self.exponent.val().any()) << self.fraction_bits.val());
        self.is_last_exponent.next = self.exponent.val() == self.exponent_mask.val();
        self.is_infinite.next = self.has_infinity.val() && self.is_last_exponent.val();
        self.is_nan.next = (self.is_infinite.val() && self.fraction.val().any())
            || (self.is_last_exponent.val() && self.fraction.val() == self.fraction_mask.val());

        // Negate before the shift, while the number is short.
        self.digits.d.next = self.significand.val();
        if self.sign.val() {
            self.digits.d.next = (!self.significand.val() + 1) & self.significand_mask.val();
        }
        self.is_negative.d.next = self.sign.val() && self.significand.val().any();
        self.scale.d.next = self.exponent.val() | bits::<5>(!self.exponent.val().any());
        self.flags.d.next.has_other_than_minus_zero =
            !self.sign.val() || self.significand.val().any();
        self.flags.d.next.has_minus_infinity =
            self.is_nan.val() || (self.is_infinite.val() && self.sign.val());
        self.flags.d.next.has_plus_infinity =
            self.is_nan.val() || (self.is_infinite.val() && !self.sign.val());
        if !self.enable.val() {
            self.digits.d.next = 0.into();
            self.is_negative.d.next = false;
            self.flags.d.next = 0.into();
        }

        // Shift.
        self.fine.next = bits::<64>(self.digits.q.val());
        if self.is_negative.q.val() {
            self.fine.next = self.fine.val() | !bits::<64>(self.significand_mask.val());
        }
        self.fine.next = self.fine.val() << (self.scale.q.val() & FINE_PLACES);
        self.doubled.next = 0.into();
        for coarse in 0..COARSE_EXPONENTS {
            if (self.scale.q.val() >> 2) == coarse {
                self.doubled.next =
                    self.doubled.val() | (self.fine.val() << (NIBBLE_BITS * coarse));
            }
        }
        self.wide.next = ((self.doubled.val() >> 1) & self.number_mask.val())
            | (bits::<64>(self.flags.q.val()) << self.flags_at.val());
    }
}
