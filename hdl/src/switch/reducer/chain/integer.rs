//! The sum, minimum or maximum of integers.

use super::wide::HALF_BITS;
use crate::prelude::*;
use crate::wire::Operator;

constants! {
    LOW_SIGN_AT = 31;
    LOW_SIGN = 0x8000_0000;
    HIGH_SIGN_AT = 63;
    LOW_HALF = 0xFFFF_FFFF;
}

/// Combines two words, each one i64 or two i32s. Any operator but minimum and maximum adds, and wraps.
///
/// Latency: 4 cycles. One pair a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct IntegerUnit {
    pub clock: Signal<In, Clock>,
    pub operator: Signal<In, Operator>,
    /// A word is one number.
    pub is_whole: Signal<In, bool>,
    /// The bits that are ORed and not added. They must be the top bits of their numbers.
    pub flag_mask: Signal<In, Word<64>>,
    pub a: Signal<In, Word<64>>,
    pub b: Signal<In, Word<64>>,
    pub result: Signal<Out, Word<64>>,
    // They are compared.
    first: Reg<Word<64>>,
    second: Reg<Word<64>>,
    is_low_less: Reg<bool>,
    is_less: Reg<bool>,
    is_min: Reg<bool>,
    is_max: Reg<bool>,
    is_split: Reg<bool>,
    ored: Reg<Word<64>>,
    // The loser is dropped. So are the bits that must give no carry, which go round the adder.
    x: Reg<Word<64>>,
    y: Reg<Word<64>>,
    aside: Reg<Word<64>>,
    added: Reg<Word<64>>,
    // They are added, and wait for the floats.
    sum: Reg<Word<64>>,
    late_sum: Reg<Word<64>>,
    difference: Signal<Local, Word<64>>,
    less: Signal<Local, Word<64>>,
    is_lower_less: Signal<Local, bool>,
    kept_x: Signal<Local, Word<64>>,
    kept_y: Signal<Local, Word<64>>,
    boundary: Signal<Local, Word<64>>,
}

impl Logic for IntegerUnit {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first, second, is_low_less, is_less, is_min, is_max, is_split);
        dff_setup!(self, clock, ored, x, y, aside, added, sum, late_sum);

        // The whole words' order is also that of their high halves, unless those are equal, and then either will do.
        self.difference.next = self.a.val() - self.b.val();
        self.less.next = (self.a.val() & !self.b.val())
            | (self.difference.val() & !(self.a.val() ^ self.b.val()));
        self.is_low_less.d.next = self.less.val().get_bit(LOW_SIGN_AT);
        self.is_less.d.next = self.less.val().get_bit(HIGH_SIGN_AT);
        self.first.d.next = self.a.val();
        self.second.d.next = self.b.val();
        self.is_min.d.next = self.operator.val() == Operator::Min;
        self.is_max.d.next = self.operator.val() == Operator::Max;
        self.is_split.d.next = !self.is_whole.val();
        self.ored.d.next = self.flag_mask.val();

        self.kept_x.next = self.first.q.val();
        self.kept_y.next = self.second.q.val();
        self.is_lower_less.next = self.is_less.q.val();
        self.boundary.next = 0.into();
        if self.is_split.q.val() {
            self.is_lower_less.next = self.is_low_less.q.val();
            self.boundary.next = LOW_SIGN.into();
        }
        if self.is_min.q.val() || self.is_max.q.val() {
            if self.is_lower_less.val() == self.is_min.q.val() {
                self.kept_y.next = (self.kept_y.val() >> HALF_BITS) << HALF_BITS;
            } else {
                self.kept_x.next = (self.kept_x.val() >> HALF_BITS) << HALF_BITS;
            }
            if self.is_less.q.val() == self.is_min.q.val() {
                self.kept_y.next = self.kept_y.val() & LOW_HALF;
            } else {
                self.kept_x.next = self.kept_x.val() & LOW_HALF;
            }
        }
        self.x.d.next = self.kept_x.val() & !self.boundary.val();
        self.y.d.next = self.kept_y.val() & !self.boundary.val();
        self.aside.d.next = ((self.kept_x.val() ^ self.kept_y.val()) & self.boundary.val())
            | ((self.first.q.val() | self.second.q.val()) & self.ored.q.val());
        self.added.d.next = !self.ored.q.val();

        self.sum.d.next =
            ((self.x.q.val() + self.y.q.val()) & self.added.q.val()) ^ self.aside.q.val();
        self.late_sum.d.next = self.sum.q.val();
        self.result.next = self.late_sum.q.val();
    }
}
