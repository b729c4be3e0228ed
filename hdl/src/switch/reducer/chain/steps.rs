//! The steps that run beside a pipeline's words.

use super::super::step::Step;
use crate::common::many;
use crate::prelude::*;

constants! {
    /// Cycles by which a `landing` runs ahead of its result.
    pub(super) LANDING_LEAD = 2;
}

/// Delays a step by a cycle. A reset clears `valid` alone.
#[derive(Default, LogicBlock, Settle)]
struct StepRegister {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub step: Signal<In, Step>,
    pub delayed: Signal<Out, Step>,
    held: Reg<Step>,
}

impl Logic for StepRegister {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held);
        self.held.d.next = self.step.val();
        self.held.d.next.valid = self.step.val().valid && !self.reset.val();
        self.delayed.next = self.held.q.val();
    }
}

/// Delays a step, and shows it at each age.
///
/// Latency: as built. One step a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Steps {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub step: Signal<In, Step>,
    /// The step that came this many cycles ago, from 0.
    pub after: Vec<Signal<Out, Step>>,
    pub oldest: Signal<Out, Step>,
    held: Vec<StepRegister>,
}

impl Steps {
    pub fn new(cycles: usize) -> Self {
        Self { after: many(cycles + 1), held: many(cycles), ..Self::default() }
    }
}

impl Logic for Steps {
    #[hdl_gen]
    fn update(&mut self) {
        self.after[0].next = self.step.val();
        self.oldest.next = self.step.val();
        for first in 0..self.held.len().min(1) {
            self.held[first].step.next = self.step.val();
        }
        for i in 1..self.held.len() {
            self.held[i].step.next = self.held[i - 1].delayed.val();
        }
        for i in 0..self.held.len() {
            clock!(self, clock, held[i]);
            self.held[i].reset.next = self.reset.val();
            self.after[i + 1].next = self.held[i].delayed.val();
            self.oldest.next = self.held[i].delayed.val();
        }
    }
}
