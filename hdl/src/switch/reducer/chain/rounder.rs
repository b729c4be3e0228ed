//! The rounding of a sum to a narrow float.

use crate::prelude::*;
use crate::wire::Narrow;

layout! {
    /// A float with more of a fraction than its format has.
    pub struct Unrounded {
        /// The exponent from the top bit down, and then the fraction.
        magnitude: Word<31>,
        sign: bool,
        /// It is infinite, or too great for `magnitude`.
        overflows: bool,
        is_nan: bool,
    }
}

/// Rounds to nearest, with ties to even. What overflows becomes an infinity, or the NaN of a format that has none.
///
/// Latency: 1 cycle, and a second's logic before `float`. One float a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Rounder {
    pub clock: Signal<In, Clock>,
    pub unrounded: Signal<In, Unrounded>,
    pub float: Signal<Out, Word<16>>,
    sign_at: Param<Word<4>>,
    /// Where the bits of the magnitude that are kept start.
    kept_at: Param<Word<5>>,
    /// The least magnitude that is not finite, and the one NaN.
    limit: Param<Word<16>>,
    nan: Param<Word<16>>,
    /// Without its sign, in whose place is a carry.
    rounded: Reg<Word<16>>,
    sign: Reg<bool>,
    overflows: Reg<bool>,
    is_nan: Reg<bool>,
    kept: Signal<Local, Word<16>>,
    dropped: Signal<Local, Word<31>>,
    rounds_up: Signal<Local, bool>,
    is_beyond: Signal<Local, bool>,
}

constants! {
    /// The top bit of a magnitude.
    GUARD_AT = 30;
}

impl Rounder {
    pub fn new(format: Narrow) -> Self {
        let (sign_at, limit, nan): (usize, usize, usize) = match format {
            Narrow::Bf16 => (15, 0x7F80, 0x7FC0),
            Narrow::F16 => (15, 0x7C00, 0x7E00),
            Narrow::E4M3 => (7, 0x7F, 0x7F),
            Narrow::E5M2 => (7, 0x7C, 0x7E),
        };
        Self {
            sign_at: Param::new(sign_at),
            kept_at: Param::new(GUARD_AT + 1 - sign_at),
            limit: Param::new(limit),
            nan: Param::new(nan),
            ..Self::default()
        }
    }
}

impl Logic for Rounder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, rounded, sign, overflows, is_nan);
        self.kept.next = self.unrounded.val().magnitude.get_bits::<16>(self.kept_at.val());
        self.dropped.next = self.unrounded.val().magnitude << self.sign_at.val();
        self.rounds_up.next = self.dropped.val().get_bit(GUARD_AT)
            && (self.kept.val().get_bit(0) || (self.dropped.val() << 1).any());
        self.rounded.d.next = self.kept.val() + self.rounds_up.val();
        self.sign.d.next = self.unrounded.val().sign;
        self.overflows.d.next = self.unrounded.val().overflows
            || (self.kept.val() & self.limit.val()) == self.limit.val();
        self.is_nan.d.next = self.unrounded.val().is_nan;

        // What is rounded up to the limit needs no help, unless the limit is the NaN, which has no sign.
        self.is_beyond.next = self.limit.val() == self.nan.val()
            && (self.overflows.q.val() || self.rounded.q.val() == self.limit.val());
        self.float.next = self.rounded.q.val();
        if self.overflows.q.val() {
            self.float.next = self.limit.val();
        }
        self.float.next = self.float.val() | (bits::<16>(self.sign.q.val()) << self.sign_at.val());
        if self.is_nan.q.val() || self.is_beyond.val() {
            self.float.next = self.nan.val();
        }
    }
}
