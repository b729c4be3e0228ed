//! What passes along the chain.

use crate::prelude::*;
use crate::wire::{Element, Narrow, Operator};

layout! {
    /// What the chain is to do with a vector.
    ///
    /// Narrow floats are summed in a wide form. A word of BF16 has 2 *pieces*, one of FP16 or E4M3 4, and one of E5M2 8.
    /// Each piece is a wide word.
    pub struct Arithmetic {
        operator: Operator,
        /// It is `Narrow` only in a sum.
        element: Element,
        format: Narrow,
        /// Both are false unless the element is `Narrow`: the words come narrow; the result is to be rounded.
        widens: bool,
        narrows: bool,
    }

    /// Where a step's words are kept, and what the group learns as it leaves the chain.
    pub struct Placement {
        group: Word<3>,
        /// The low bits of an offset in the contributions, and in the result.
        read_offset: Word<9>,
        write_offset: Word<9>,
        /// A chunk of the contributions is done with; one of the result can be sent; it is the vector's last.
        frees: bool,
        lands: bool,
        finishes: bool,
        /// It ends its batch.
        last: bool,
    }

    /// One word of every member. The pieces of a narrow word are steps in a row, from its low end.
    pub struct Step {
        valid: bool,
        arithmetic: Arithmetic,
        piece: Word<3>,
        is_last_piece: bool,
        place: Placement,
    }
}
