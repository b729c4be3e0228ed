//! The sum, minimum or maximum of integers.

use crate::prelude::*;
use crate::wire::Operator;

constants! {
    LOW_SIGN_AT = 31;
    HIGH_SIGN_AT = 63;
}

layout! {
    /// A word as two i32s. The sign of the low one stands apart, since it may give no carry.
    struct Split {
        low: Word<31>,
        low_sign: bool,
        high: Word<32>,
    }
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
    first: Reg<Split>,
    second: Reg<Split>,
    is_low_less: Reg<bool>,
    is_less: Reg<bool>,
    is_min: Reg<bool>,
    is_max: Reg<bool>,
    is_split: Reg<bool>,
    ored: Reg<Word<64>>,
    // The loser is dropped. The flags, and the low sign of two numbers, are set aside from the bits that are added.
    x: Reg<Split>,
    y: Reg<Split>,
    aside: Reg<Word<64>>,
    added: Reg<Word<64>>,
    // They are added, and wait for the floats.
    sum: Reg<Word<64>>,
    late_sum: Reg<Word<64>>,
    difference: Signal<Local, Word<64>>,
    less: Signal<Local, Word<64>>,
    /// For the low and the high half: the first operand wins, or the second does.
    x_wins_low: Signal<Local, bool>,
    y_wins_low: Signal<Local, bool>,
    x_wins_high: Signal<Local, bool>,
    y_wins_high: Signal<Local, bool>,
    is_lower_less: Signal<Local, bool>,
    x_sign: Signal<Local, bool>,
    y_sign: Signal<Local, bool>,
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
        self.first.d.next = self.a.val().into();
        self.second.d.next = self.b.val().into();
        self.is_min.d.next = self.operator.val() == Operator::Min;
        self.is_max.d.next = self.operator.val() == Operator::Max;
        self.is_split.d.next = !self.is_whole.val();
        self.ored.d.next = self.flag_mask.val();

        self.is_lower_less.next = self.is_less.q.val();
        if self.is_split.q.val() {
            self.is_lower_less.next = self.is_low_less.q.val();
        }
        self.x_wins_low.next = (self.is_min.q.val() && self.is_lower_less.val())
            || (self.is_max.q.val() && !self.is_lower_less.val());
        self.y_wins_low.next =
            (self.is_min.q.val() || self.is_max.q.val()) && !self.x_wins_low.val();
        self.x_wins_high.next = (self.is_min.q.val() && self.is_less.q.val())
            || (self.is_max.q.val() && !self.is_less.q.val());
        self.y_wins_high.next =
            (self.is_min.q.val() || self.is_max.q.val()) && !self.x_wins_high.val();
        // In this form each is a register's own reset, and takes no LUTs.
        self.x.d.next = self.first.q.val();
        self.y.d.next = self.second.q.val();
        if self.y_wins_low.val() {
            self.x.d.next.low = 0.into();
        }
        if self.x_wins_low.val() {
            self.y.d.next.low = 0.into();
        }
        if self.y_wins_high.val() {
            self.x.d.next.high = 0.into();
        }
        if self.x_wins_high.val() {
            self.y.d.next.high = 0.into();
        }
        self.x_sign.next = self.first.q.val().low_sign && !self.y_wins_low.val();
        self.y_sign.next = self.second.q.val().low_sign && !self.x_wins_low.val();
        self.x.d.next.low_sign = self.x_sign.val() && !self.is_split.q.val();
        self.y.d.next.low_sign = self.y_sign.val() && !self.is_split.q.val();
        self.aside.d.next = ((bits::<64>(self.first.q.val()) | bits::<64>(self.second.q.val()))
            & self.ored.q.val())
            | (bits::<64>(self.is_split.q.val() && self.x_sign.val() != self.y_sign.val())
                << LOW_SIGN_AT);
        self.added.d.next = !self.ored.q.val();

        self.sum.d.next = ((bits::<64>(self.x.q.val()) + bits::<64>(self.y.q.val()))
            & self.added.q.val())
            ^ self.aside.q.val();
        self.late_sum.d.next = self.sum.q.val();
        self.result.next = self.late_sum.q.val();
    }
}
