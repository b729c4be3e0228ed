//! One link of the chain that combines the members' words.

use super::float::FloatAdder;
use super::integer::{Halves, IntegerUnit};
use super::sequencer::Step;
use crate::common::many;
use crate::prelude::*;
use crate::wire::{Element, Operator};

constants! {
    /// Cycles by which a step runs ahead of its words, so that they can be read.
    STEP_LEAD = 2;
    /// Cycles that a stage takes.
    STAGE_CYCLES = 4;
}

/// Combines what the ports below have made with the next port's word.
///
/// Latency: 4 cycles, whatever the operator. One word a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Stage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// It comes 2 cycles before its words, and goes on 2 cycles before their result.
    pub step: Signal<In, Step>,
    pub next_step: Signal<Out, Step>,
    pub partial: Signal<In, Halves>,
    pub operand: Signal<In, Halves>,
    pub result: Signal<Out, Halves>,
    /// The step that `result` belongs to.
    pub result_step: Signal<Out, Step>,
    integers: IntegerUnit,
    low: FloatAdder,
    high: FloatAdder,
    steps: Vec<Reg<Step>>,
    combined: Reg<Halves>,
    entering: Signal<Local, Step>,
    leaving: Signal<Local, Step>,
}

impl Stage {
    pub fn new() -> Self {
        Self { steps: many(STEP_LEAD + STAGE_CYCLES), ..Self::default() }
    }
}

impl Logic for Stage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, combined, steps[0]);
        clock!(self, clock, integers, low, high);
        self.steps[0].d.next = self.step.val();
        for i in 1..self.steps.len() {
            dff_setup!(self, clock, steps[i]);
            self.steps[i].d.next = self.steps[i - 1].q.val();
        }
        self.entering.next = self.steps[STEP_LEAD - 1].q.val();
        self.next_step.next = self.steps[STAGE_CYCLES - 1].q.val();
        self.leaving.next = self.steps[STEP_LEAD + STAGE_CYCLES - 2].q.val();
        self.result_step.next = self.steps[STEP_LEAD + STAGE_CYCLES - 1].q.val();

        self.integers.operator.next = self.entering.val().operator;
        self.integers.element.next = self.entering.val().element;
        self.integers.a.next = self.partial.val();
        self.integers.b.next = self.operand.val();
        self.low.a.next = self.partial.val().low;
        self.low.b.next = self.operand.val().low;
        self.high.a.next = self.partial.val().high;
        self.high.b.next = self.operand.val().high;
        self.combined.d.next = self.integers.result.val();
        if self.leaving.val().operator == Operator::Sum
            && self.leaving.val().element == Element::F32
        {
            self.combined.d.next.low = self.low.sum.val();
            self.combined.d.next.high = self.high.sum.val();
        }
        self.result.next = self.combined.q.val();

        if self.reset.val() {
            for i in 0..self.steps.len() {
                self.steps[i].d.next = 0.into();
            }
        }
    }
}
