//! The wide forms of the narrow floats. Partial sums cross an uplink in them.
//!
//! Piece `k` of a narrow word holds the elements below, counted from the word's low end. Where it holds two, the
//! first is in its low half.
//!
//! | Format | Elements | Each is | Unit |
//! |---|---|---|---|
//! | BF16 | `2k`, `2k + 1` | an FP32: the same bits, shifted left by 16 | |
//! | FP16 | `k` | [`Flags`] in bits 63:61, and a number in bits 60:0 | 2⁻²⁴ |
//! | E4M3 | `2k`, `2k + 1` | [`Flags`] in bits 31:29, and a number in bits 28:0 | 2⁻⁹ |
//! | E5M2 | `k` | as the FP16 whose top byte it is | 2⁻²⁴ |
//!
//! The number is the value as a multiple of the unit, in two's complement. A sum adds the numbers and ORs the
//! flags, so a word of zeros changes nothing, and stands for −0. The sum of 512 terms is exact. The number has no
//! meaning once a flag tells of an infinity or a NaN.

use crate::prelude::*;

constants! {
    /// The bits of each half of a word.
    pub(super) HALF_BITS = 32;
    /// The sign of the element that ends a word, and those of all its elements of 32, 16 and 8 bits.
    pub(super) WORD_SIGN = 0x8000_0000_0000_0000;
    pub(super) HALF_SIGNS = 0x8000_0000_8000_0000;
    pub(super) QUARTER_SIGNS = 0x8000_8000_8000_8000;
    pub(super) BYTE_SIGNS = 0x8080_8080_8080_8080;
    /// The flags of a word that holds one exact sum, and of one that holds two.
    pub(super) WORD_FLAGS = 0xE000_0000_0000_0000;
    pub(super) HALF_FLAGS = 0xE000_0000_E000_0000;
    /// The bits of a narrow float.
    pub(super) QUARTER_BITS = 16;
    pub(super) BYTE_BITS = 8;
}

layout! {
    /// What the number of an exact sum can't tell. A NaN counts as both infinities.
    pub struct Flags {
        /// Some term is not −0.
        has_other_than_minus_zero: bool,
        has_minus_infinity: bool,
        has_plus_infinity: bool,
    }
}

/// The fields of a float that is summed exactly, and the size of its wide form.
#[derive(Clone, Copy)]
pub struct Shape {
    pub exponent_bits: usize,
    pub fraction_bits: usize,
    /// If not, the last exponent is that of finite numbers, and of one NaN.
    pub has_infinity: bool,
    pub wide_bits: usize,
}

impl Shape {
    /// It serves for E5M2 too.
    pub const F16: Self =
        Self { exponent_bits: 5, fraction_bits: 10, has_infinity: true, wide_bits: 64 };
    pub const E4M3: Self =
        Self { exponent_bits: 4, fraction_bits: 3, has_infinity: false, wide_bits: 32 };

    /// Where the flags start.
    pub const fn number_bits(self) -> usize {
        self.wide_bits - Flags::BITS
    }

    /// The bits of the greatest magnitude that the fields can name, in units.
    pub const fn magnitude_bits(self) -> usize {
        self.fraction_bits + (1 << self.exponent_bits) - 1
    }
}
