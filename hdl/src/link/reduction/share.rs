//! One member's part in a reduction.

use crate::prelude::*;
use crate::wire::{Operator, Terms, WORD_EXPONENT};

/// Whether a member brings data, or only its terms, and how long the result is. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Share {
    pub terms: Signal<In, Terms>,
    pub member: Signal<In, Word<10>>,
    pub gives: Signal<Out, bool>,
    /// The words of the vector, less one.
    pub span: Signal<Out, Word<14>>,
}

impl Logic for Share {
    #[hdl_gen]
    fn update(&mut self) {
        self.gives.next = self.terms.val().operator != Operator::Barrier
            && (self.terms.val().operator != Operator::Broadcast
                || self.terms.val().root == self.member.val());
        self.span.next = self.terms.val().extent.get_bits::<14>(WORD_EXPONENT);
    }
}
