//! The comparison of two addresses.

use crate::prelude::*;

constants! {
    BORROW_BIT = 41;
}

/// Whether `left` is below `right`, as the borrow of their difference. That takes a carry chain alone. For `<`
/// and its kin, synthesis may also test each bit for equality, which takes two thirds more.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct LessThan {
    pub left: Signal<In, Word<41>>,
    pub right: Signal<In, Word<41>>,
    pub holds: Signal<Out, bool>,
}

impl Logic for LessThan {
    #[hdl_gen]
    fn update(&mut self) {
        self.holds.next =
            (bits::<42>(self.left.val()) - bits::<42>(self.right.val())).get_bit(BORROW_BIT);
    }
}
