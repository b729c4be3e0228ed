//! The sum of two 32-bit floats.

use crate::common::OneHotIndex;
use crate::prelude::*;
use crate::wire::QUIET_NAN;

constants! {
    FRACTION_BITS = 23;
    /// Below a significand, a sum has a guard bit, a round bit and a sticky bit. Above it is the carry.
    ROUNDING_BITS = 3;
    CARRY_AT = 27;
    /// Where a sum's significand starts once its leading one is at `CARRY_AT`.
    SIGNIFICAND_AT = 4;
    /// The bits of a shift that are made in the third cycle. The others are made in the fourth.
    COARSE_PLACES = 0x1C;
    FINE_PLACES = 0x03;
    /// That of the greatest finite numbers.
    LAST_EXPONENT = 254;
}

layout! {
    /// IEEE 754's binary32.
    struct Single {
        fraction: Word<23>,
        exponent: Word<8>,
        sign: bool,
    }

    /// What is known of a sum from its operands alone.
    struct Outlook {
        /// Those of the larger. A subnormal's exponent counts as 1.
        sign: bool,
        exponent: Word<8>,
        subtracts: bool,
        is_infinite: bool,
        is_nan: bool,
    }
}

/// Adds as IEEE 754 says, rounding to nearest and ties to even, with subnormals and infinities. Every
/// NaN that comes out is [`QUIET_NAN`].
///
/// Latency: 3 cycles, and a fourth's logic before `sum`. One pair a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct FloatAdder {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Word<32>>,
    pub b: Signal<In, Word<32>>,
    pub sum: Signal<Out, Word<32>>,
    leading: OneHotIndex,
    // The operands are ordered.
    ordered: Reg<Outlook>,
    greater: Reg<Word<24>>,
    lesser: Reg<Word<24>>,
    distance: Reg<Word<8>>,
    // They are aligned and added. `floor` is where a shift to the left must stop, for a subnormal.
    added: Reg<Outlook>,
    total: Reg<Word<28>>,
    floor: Reg<Word<28>>,
    // The leading one is found.
    measured: Reg<Outlook>,
    coarse: Reg<Word<28>>,
    places: Reg<Word<5>>,
    rounds_up: Reg<bool>,
    is_zero: Reg<bool>,
    x: Signal<Local, Single>,
    y: Signal<Local, Single>,
    x_exponent: Signal<Local, Word<8>>,
    y_exponent: Signal<Local, Word<8>>,
    x_significand: Signal<Local, Word<24>>,
    y_significand: Signal<Local, Word<24>>,
    unaligned: Signal<Local, Word<28>>,
    aligned: Signal<Local, Word<28>>,
    smeared: Signal<Local, Word<32>>,
    shift: Signal<Local, Word<5>>,
    near: Signal<Local, Word<28>>,
    normal: Signal<Local, Word<28>>,
    unrounded: Signal<Local, Single>,
    increment: Signal<Local, Single>,
    rounded: Signal<Local, Single>,
}

impl Logic for FloatAdder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ordered, greater, lesser, distance, added, total, floor);
        dff_setup!(self, clock, measured, coarse, places, rounds_up, is_zero);

        // Order.
        self.x.next = self.a.val().into();
        self.y.next = self.b.val().into();
        self.x_exponent.next = self.x.val().exponent | bits::<8>(!self.x.val().exponent.any());
        self.y_exponent.next = self.y.val().exponent | bits::<8>(!self.y.val().exponent.any());
        self.x_significand.next = bits::<24>(self.x.val().fraction)
            | (bits::<24>(self.x.val().exponent.any()) << FRACTION_BITS);
        self.y_significand.next = bits::<24>(self.y.val().fraction)
            | (bits::<24>(self.y.val().exponent.any()) << FRACTION_BITS);
        if self.a.val().get_bits::<31>(0) < self.b.val().get_bits::<31>(0) {
            self.ordered.d.next.sign = self.y.val().sign;
            self.ordered.d.next.exponent = self.y_exponent.val();
            self.greater.d.next = self.y_significand.val();
            self.lesser.d.next = self.x_significand.val();
            self.distance.d.next = self.y_exponent.val() - self.x_exponent.val();
        } else {
            self.ordered.d.next.sign = self.x.val().sign;
            self.ordered.d.next.exponent = self.x_exponent.val();
            self.greater.d.next = self.x_significand.val();
            self.lesser.d.next = self.y_significand.val();
            self.distance.d.next = self.x_exponent.val() - self.y_exponent.val();
        }
        self.ordered.d.next.subtracts = self.x.val().sign != self.y.val().sign;
        self.ordered.d.next.is_infinite =
            self.x.val().exponent.all() || self.y.val().exponent.all();
        self.ordered.d.next.is_nan = (self.x.val().exponent.all() && self.x.val().fraction.any())
            || (self.y.val().exponent.all() && self.y.val().fraction.any())
            || (self.x.val().exponent.all()
                && self.y.val().exponent.all()
                && self.x.val().sign != self.y.val().sign);

        // Align and add.
        self.unaligned.next = bits::<28>(self.lesser.q.val()) << ROUNDING_BITS;
        self.aligned.next = (self.unaligned.val() >> self.distance.q.val())
            | bits::<28>(
                (self.unaligned.val() & !(!bits::<28>(false) << self.distance.q.val())).any(),
            );
        if self.ordered.q.val().subtracts {
            self.aligned.next = !self.aligned.val();
        }
        self.total.d.next = (bits::<28>(self.greater.q.val()) << ROUNDING_BITS)
            + self.aligned.val()
            + self.ordered.q.val().subtracts;
        self.floor.d.next = (bits::<28>(true) << CARRY_AT) >> self.ordered.q.val().exponent;
        self.added.d.next = self.ordered.q.val();

        // Find the leading one. A sum that has it over two places down is exact.
        self.smeared.next = bits::<32>(self.total.q.val() | self.floor.q.val()) << SIGNIFICAND_AT;
        for step in 0..5 {
            self.smeared.next = self.smeared.val() | (self.smeared.val() >> (1_usize << step));
        }
        self.leading.mask.next = bits::<64>(self.smeared.val() & !(self.smeared.val() >> 1));
        self.shift.next = !self.leading.position.val().get_bits::<5>(0);
        self.places.d.next = self.shift.val();
        self.coarse.d.next = self.total.q.val() << (self.shift.val() & COARSE_PLACES);
        if self.total.q.val().get_bit(CARRY_AT) {
            self.near.next = self.total.q.val();
        } else if (self.total.q.val() | self.floor.q.val()).get_bit(CARRY_AT - 1) {
            self.near.next = self.total.q.val() << 1;
        } else {
            self.near.next = self.total.q.val() << 2;
        }
        self.rounds_up.d.next = self.near.val().get_bit(ROUNDING_BITS)
            && (self.near.val().get_bit(SIGNIFICAND_AT)
                || self.near.val().get_bits::<ROUNDING_BITS>(0).any());
        self.is_zero.d.next = !self.total.q.val().any();
        self.measured.d.next = self.added.q.val();
        self.measured.d.next.is_infinite = self.added.q.val().is_infinite
            || (self.total.q.val().get_bit(CARRY_AT)
                && self.added.q.val().exponent == LAST_EXPONENT);

        // Round. The leading one adds to the exponent, and so does a carry out of the fraction.
        self.normal.next = self.coarse.q.val() << (self.places.q.val() & FINE_PLACES);
        self.unrounded.next.sign = false;
        self.unrounded.next.exponent =
            self.measured.q.val().exponent - bits::<8>(self.places.q.val());
        self.unrounded.next.fraction = self.normal.val().get_bits::<23>(SIGNIFICAND_AT);
        self.increment.next.sign = false;
        self.increment.next.exponent = bits::<8>(self.normal.val().get_bit(CARRY_AT));
        self.increment.next.fraction = bits::<23>(self.rounds_up.q.val());
        self.rounded.next =
            (bits::<32>(self.unrounded.val()) + bits::<32>(self.increment.val())).into();
        self.rounded.next.sign = self.measured.q.val().sign;
        if self.measured.q.val().is_nan {
            self.rounded.next = QUIET_NAN.into();
        } else if self.measured.q.val().is_infinite {
            self.rounded.next.exponent = !bits::<8>(false);
            self.rounded.next.fraction = 0.into();
        } else if self.is_zero.q.val() {
            self.rounded.next.sign = self.measured.q.val().sign && !self.measured.q.val().subtracts;
            self.rounded.next.exponent = 0.into();
        }
        self.sum.next = self.rounded.val().into();
    }
}
