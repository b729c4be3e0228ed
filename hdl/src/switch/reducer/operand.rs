//! What one port adds to the chain.

use super::integer::{HALF_SIGN, Halves};
use super::sequencer::Step;
use crate::prelude::*;
use crate::wire::{Element, Operator};

/// Gives a step the port's word, or else the value that changes nothing, so that a port outside the
/// group needs no way round its stage. For a sum of floats that value is −0.
///
/// Latency: 2 cycles from `step`, whose word comes in the cycle between. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Operand {
    pub clock: Signal<In, Clock>,
    pub step: Signal<In, Step>,
    /// This port gives data to that step's group.
    pub is_source: Signal<In, bool>,
    pub word: Signal<In, Word<64>>,
    pub value: Signal<Out, Halves>,
    gives: Reg<bool>,
    operator: Reg<Operator>,
    element: Reg<Element>,
    held: Reg<Halves>,
    least: Signal<Local, Halves>,
}

impl Logic for Operand {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, gives, operator, element, held);
        self.gives.d.next = self.is_source.val();
        self.operator.d.next = self.step.val().operator;
        self.element.d.next = self.step.val().element;
        // The least i32 has the bits of −0.
        self.least.next.high = HALF_SIGN.into();
        self.least.next.low = HALF_SIGN.into();
        if self.element.q.val() == Element::I64 {
            self.least.next.low = 0.into();
        }
        if self.gives.q.val() {
            self.held.d.next = self.word.val().into();
        } else if self.operator.q.val() == Operator::Min {
            self.held.d.next = (!bits::<64>(self.least.val())).into();
        } else if self.operator.q.val() == Operator::Max
            || (self.operator.q.val() == Operator::Sum && self.element.q.val() == Element::F32)
        {
            self.held.d.next = self.least.val();
        } else {
            self.held.d.next = 0.into();
        }
        self.value.next = self.held.q.val();
    }
}
