//! The size classes of SRPT.

use super::FIRST_BOUND;
use crate::prelude::*;
use crate::switch::scheduler::SIZE_BOUNDS;

/// The class of a transfer that has `span` + 1 words left: how many of the size bounds it is over.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct SizeClass {
    pub span: Signal<In, Word<14>>,
    pub class: Signal<Out, Word<3>>,
}

impl Logic for SizeClass {
    #[hdl_gen]
    fn update(&mut self) {
        self.class.next = 0.into();
        for bound in 0..SIZE_BOUNDS {
            if (self.span.val() >> (FIRST_BOUND + 2 * bound)).any() {
                self.class.next = (bound + 1).into();
            }
        }
    }
}
