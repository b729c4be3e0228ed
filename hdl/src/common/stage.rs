//! The pipeline register that a configuration may leave out.

use super::optional;
use crate::prelude::*;

/// Delays a value by one cycle, or by none. It has no reset and no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Stage<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub d: Signal<In, T>,
    pub q: Signal<Out, T>,
    register: Vec<Reg<T>>,
}

impl<T: Synth> Stage<T> {
    /// A register if `is_built`, and else wires.
    pub fn new(is_built: bool) -> Self {
        Self { register: optional(is_built, Reg::default), ..Self::default() }
    }
}

impl<T: Synth> Logic for Stage<T> {
    #[hdl_gen]
    fn update(&mut self) {
        self.q.next = self.d.val();
        for i in 0..self.register.len() {
            dff_setup!(self, clock, register[i]);
            self.register[i].d.next = self.d.val();
            self.q.next = self.register[i].q.val();
        }
    }
}
