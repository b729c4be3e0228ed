//! The sum, minimum or maximum of integers.

use crate::prelude::*;
use crate::wire::{Element, Operator};

constants! {
    /// The bits of each half of a word, and the sign of one.
    pub(super) HALF_BITS = 32;
    pub(super) HALF_SIGN = 0x8000_0000;
}

layout! {
    /// A word as two 32-bit elements.
    pub struct Halves {
        low: Word<32>,
        high: Word<32>,
    }
}

/// Combines two words, each one i64 or two i32s. Any operator but minimum and maximum adds, and wraps.
///
/// Latency: 3 cycles. One pair a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct IntegerUnit {
    pub clock: Signal<In, Clock>,
    pub operator: Signal<In, Operator>,
    pub element: Signal<In, Element>,
    pub a: Signal<In, Halves>,
    pub b: Signal<In, Halves>,
    pub result: Signal<Out, Halves>,
    // They are compared.
    first: Reg<Halves>,
    second: Reg<Halves>,
    is_wide: Reg<bool>,
    chooses: Reg<bool>,
    /// For each half: if one is chosen, it is the first.
    low_wins: Reg<bool>,
    high_wins: Reg<bool>,
    // The loser is dropped, and the halves are added.
    partial: Reg<Halves>,
    carry: Reg<bool>,
    whole: Reg<Halves>,
    is_low_less: Signal<Local, bool>,
    is_high_less: Signal<Local, bool>,
    x: Signal<Local, Halves>,
    y: Signal<Local, Halves>,
    low_sum: Signal<Local, Word<33>>,
}

impl Logic for IntegerUnit {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first, second, is_wide, chooses, low_wins, high_wins);
        dff_setup!(self, clock, partial, carry, whole);
        self.first.d.next = self.a.val();
        self.second.d.next = self.b.val();
        self.is_wide.d.next = self.element.val() == Element::I64;
        self.chooses.d.next =
            self.operator.val() == Operator::Min || self.operator.val() == Operator::Max;
        self.is_low_less.next = (self.a.val().low ^ HALF_SIGN) < (self.b.val().low ^ HALF_SIGN);
        self.is_high_less.next = (self.a.val().high ^ HALF_SIGN) < (self.b.val().high ^ HALF_SIGN);
        if self.element.val() == Element::I64 {
            if self.a.val().high == self.b.val().high {
                self.is_high_less.next = self.a.val().low < self.b.val().low;
            }
            self.is_low_less.next = self.is_high_less.val();
        }
        self.low_wins.d.next = self.is_low_less.val() == (self.operator.val() == Operator::Min);
        self.high_wins.d.next = self.is_high_less.val() == (self.operator.val() == Operator::Min);

        self.x.next = self.first.q.val();
        self.y.next = self.second.q.val();
        if self.chooses.q.val() {
            if self.low_wins.q.val() {
                self.y.next.low = 0.into();
            } else {
                self.x.next.low = 0.into();
            }
            if self.high_wins.q.val() {
                self.y.next.high = 0.into();
            } else {
                self.x.next.high = 0.into();
            }
        }
        self.low_sum.next = bits::<33>(self.x.val().low) + bits::<33>(self.y.val().low);
        self.partial.d.next.low = self.low_sum.val().get_bits::<32>(0);
        self.partial.d.next.high = self.x.val().high + self.y.val().high;
        self.carry.d.next = self.is_wide.q.val() && self.low_sum.val().get_bit(HALF_BITS);

        self.whole.d.next.low = self.partial.q.val().low;
        self.whole.d.next.high = self.partial.q.val().high + self.carry.q.val();
        self.result.next = self.whole.q.val();
    }
}
