//! The sum of two 32-bit floats.

use super::term::NIBBLE_BITS;
use crate::prelude::*;
use crate::wire::QUIET_NAN;

constants! {
    FRACTION_BITS = 23;
    SINGLE_MAGNITUDE = 0x7FFF_FFFF;
    pub(super) SINGLE_SIGN_AT = 31;
    /// Below a significand, a sum has a guard bit, a round bit and a sticky bit. Above it is the carry.
    ROUNDING_BITS = 3;
    CARRY_AT = 27;
    /// Where a sum's significand starts once its leading one is at `CARRY_AT`.
    SIGNIFICAND_AT = 4;
    /// The bits of a shift that aligns, and the weight of the top one.
    DISTANCE_BITS = 5;
    LONGEST_SHIFT = 16;
    /// Those of a sum.
    NIBBLES = 7;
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
/// Latency: 4 cycles, and a fifth's logic before `sum`. One pair a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct FloatAdder {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Word<32>>,
    pub b: Signal<In, Word<32>>,
    pub sum: Signal<Out, Word<32>>,
    // The operands are ordered.
    ordered: Reg<Outlook>,
    greater: Reg<Word<24>>,
    lesser: Reg<Word<24>>,
    distance: Reg<Word<5>>,
    /// The distance is 32 or more, so the lesser can't change the sum.
    is_far: Reg<bool>,
    // They are aligned.
    matched: Reg<Outlook>,
    augend: Reg<Word<24>>,
    addend: Reg<Word<28>>,
    /// From the top: the nibble at which a shift to the left must stop, for a subnormal.
    floor: Reg<Word<7>>,
    // They are added.
    added: Reg<Outlook>,
    total: Reg<Word<28>>,
    /// From the top: the nibbles that have a one, or the floor.
    stops: Reg<Word<7>>,
    // The leading one is brought to the top nibble. It has `places` still to go.
    coarse: Reg<Word<28>>,
    places: Reg<Word<2>>,
    sign: Reg<bool>,
    /// It has yet to lose `places`, and to gain the leading one.
    exponent: Reg<Word<8>>,
    rounds_up: Reg<bool>,
    is_finite: Reg<bool>,
    is_nan: Reg<bool>,
    x: Signal<Local, Single>,
    y: Signal<Local, Single>,
    x_exponent: Signal<Local, Word<8>>,
    y_exponent: Signal<Local, Word<8>>,
    x_significand: Signal<Local, Word<24>>,
    y_significand: Signal<Local, Word<24>>,
    gap: Signal<Local, Word<8>>,
    aligned: Signal<Local, Word<28>>,
    is_sticky: Signal<Local, bool>,
    raw: Signal<Local, Word<28>>,
    occupied: Signal<Local, Word<7>>,
    nibbles: Signal<Local, Word<3>>,
    shifted: Signal<Local, Word<28>>,
    top: Signal<Local, Word<4>>,
    fine: Signal<Local, Word<2>>,
    near: Signal<Local, Word<28>>,
    normal: Signal<Local, Word<28>>,
    unrounded: Signal<Local, Single>,
    increment: Signal<Local, Single>,
    rounded: Signal<Local, Single>,
}

impl Logic for FloatAdder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ordered, greater, lesser, distance, is_far);
        dff_setup!(self, clock, matched, augend, addend, floor, added, total, stops);
        dff_setup!(self, clock, coarse, places, sign, exponent, rounds_up, is_finite, is_nan);

        // Order.
        self.x.next = self.a.val().into();
        self.y.next = self.b.val().into();
        self.x_exponent.next = self.x.val().exponent | bits::<8>(!self.x.val().exponent.any());
        self.y_exponent.next = self.y.val().exponent | bits::<8>(!self.y.val().exponent.any());
        self.x_significand.next = bits::<24>(self.x.val().fraction)
            | (bits::<24>(self.x.val().exponent.any()) << FRACTION_BITS);
        self.y_significand.next = bits::<24>(self.y.val().fraction)
            | (bits::<24>(self.y.val().exponent.any()) << FRACTION_BITS);
        if ((self.a.val() & SINGLE_MAGNITUDE) - (self.b.val() & SINGLE_MAGNITUDE))
            .get_bit(SINGLE_SIGN_AT)
        {
            self.ordered.d.next.sign = self.y.val().sign;
            self.ordered.d.next.exponent = self.y_exponent.val();
            self.greater.d.next = self.y_significand.val();
            self.lesser.d.next = self.x_significand.val();
            self.gap.next = self.y_exponent.val() - self.x_exponent.val();
        } else {
            self.ordered.d.next.sign = self.x.val().sign;
            self.ordered.d.next.exponent = self.x_exponent.val();
            self.greater.d.next = self.x_significand.val();
            self.lesser.d.next = self.y_significand.val();
            self.gap.next = self.x_exponent.val() - self.y_exponent.val();
        }
        self.distance.d.next = self.gap.val().get_bits::<5>(0);
        self.is_far.d.next = (self.gap.val() >> DISTANCE_BITS).any();
        self.ordered.d.next.subtracts = self.x.val().sign != self.y.val().sign;
        self.ordered.d.next.is_infinite =
            self.x.val().exponent.all() || self.y.val().exponent.all();
        self.ordered.d.next.is_nan = (self.x.val().exponent.all() && self.x.val().fraction.any())
            || (self.y.val().exponent.all() && self.y.val().fraction.any())
            || (self.x.val().exponent.all()
                && self.y.val().exponent.all()
                && self.x.val().sign != self.y.val().sign);

        // Align.
        self.is_sticky.next = false;
        self.aligned.next = bits::<28>(self.lesser.q.val()) << ROUNDING_BITS;
        if self.is_far.q.val() {
            self.aligned.next = 0.into();
        }
        for step in 0..DISTANCE_BITS {
            if self.distance.q.val().get_bit(DISTANCE_BITS - 1 - step) {
                self.is_sticky.next =
                    (self.aligned.val() << (CARRY_AT + 1 - (LONGEST_SHIFT >> step))).any();
                self.aligned.next = (self.aligned.val() >> (LONGEST_SHIFT >> step))
                    | bits::<28>(self.is_sticky.val());
            }
        }
        if self.ordered.q.val().subtracts {
            self.aligned.next = !self.aligned.val();
        }
        self.addend.d.next = self.aligned.val();
        self.augend.d.next = self.greater.q.val();
        self.floor.d.next = bits::<7>(true) << (self.ordered.q.val().exponent >> 2);
        self.matched.d.next = self.ordered.q.val();

        // Add.
        self.raw.next = (bits::<28>(self.augend.q.val()) << ROUNDING_BITS)
            + self.addend.q.val()
            + self.matched.q.val().subtracts;
        self.total.d.next = self.raw.val();
        self.occupied.next = 0.into();
        for n in 0..NIBBLES {
            self.occupied.next = self
                .occupied
                .val()
                .replace_bit(NIBBLES - 1 - n, self.raw.val().get_bits::<4>(NIBBLE_BITS * n).any());
        }
        self.stops.d.next = self.occupied.val() | self.floor.q.val();
        self.added.d.next = self.matched.q.val();

        // Find the leading one. A sum that has it over two places down is exact, and so is a subnormal.
        self.nibbles.next = NIBBLES.into();
        for n in 0..NIBBLES {
            if self.stops.q.val().get_bit(NIBBLES - 1 - n) {
                self.nibbles.next = (NIBBLES - 1 - n).into();
            }
        }
        self.shifted.next = self.total.q.val();
        if self.nibbles.val().get_bit(2) {
            self.shifted.next = self.shifted.val() << (NIBBLE_BITS * 4);
        }
        if self.nibbles.val().get_bit(1) {
            self.shifted.next = self.shifted.val() << (NIBBLE_BITS * 2);
        }
        if self.nibbles.val().get_bit(0) {
            self.shifted.next = self.shifted.val() << NIBBLE_BITS;
        }
        self.coarse.d.next = self.shifted.val();
        self.top.next = self.shifted.val().get_bits::<4>(CARRY_AT + 1 - NIBBLE_BITS);
        if (self.added.q.val().exponent >> 2) == bits::<8>(self.nibbles.val()) {
            self.top.next = self.top.val()
                | ((bits::<4>(true) << 3) >> self.added.q.val().exponent.get_bits::<2>(0));
        }
        self.fine.next = 3.into();
        for n in 1..NIBBLE_BITS {
            if self.top.val().get_bit(n) {
                self.fine.next = (NIBBLE_BITS - 1 - n).into();
            }
        }
        self.places.d.next = self.fine.val();
        self.exponent.d.next = self.added.q.val().exponent - (bits::<8>(self.nibbles.val()) << 2);
        if !self.total.q.val().any() {
            self.places.d.next = 0.into();
            self.exponent.d.next = 0.into();
        }
        if self.total.q.val().get_bit(CARRY_AT) {
            self.near.next = self.total.q.val();
        } else if self.total.q.val().get_bit(CARRY_AT - 1) {
            self.near.next = self.total.q.val() << 1;
        } else {
            self.near.next = self.total.q.val() << 2;
        }
        self.rounds_up.d.next = self.near.val().get_bit(ROUNDING_BITS)
            && (self.near.val().get_bit(SIGNIFICAND_AT)
                || self.near.val().get_bits::<ROUNDING_BITS>(0).any());
        self.sign.d.next = self.added.q.val().sign
            && !self.added.q.val().is_nan
            && (self.total.q.val().any() || !self.added.q.val().subtracts);
        self.is_finite.d.next = !(self.added.q.val().is_infinite
            || (self.total.q.val().get_bit(CARRY_AT)
                && self.added.q.val().exponent == LAST_EXPONENT));
        self.is_nan.d.next = self.added.q.val().is_nan;

        // Round. A carry out of the fraction adds to the exponent.
        self.normal.next = self.coarse.q.val() << self.places.q.val();
        self.unrounded.next.sign = false;
        self.unrounded.next.exponent = self.exponent.q.val();
        self.unrounded.next.fraction = self.normal.val().get_bits::<23>(SIGNIFICAND_AT);
        self.increment.next.sign = false;
        self.increment.next.exponent =
            bits::<8>(self.normal.val().get_bit(CARRY_AT)) - bits::<8>(self.places.q.val());
        self.increment.next.fraction = bits::<23>(self.rounds_up.q.val());
        self.rounded.next =
            (bits::<32>(self.unrounded.val()) + bits::<32>(self.increment.val())).into();
        if !self.is_finite.q.val() {
            self.rounded.next = QUIET_NAN.into();
            if !self.is_nan.q.val() {
                self.rounded.next.fraction = 0.into();
            }
        }
        self.rounded.next.sign = self.sign.q.val();
        self.sum.next = self.rounded.val().into();
    }
}
