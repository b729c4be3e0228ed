//! The reducer's data path. [`wide`] defines the forms in which it sums narrow floats.

mod bf16;
mod float;
mod formats;
mod integer;
mod narrower;
mod normaliser;
mod operand;
mod rounder;
mod stage;
mod steps;
mod term;
mod wide;
mod widener;

pub use float::FloatAdder;
pub use integer::IntegerUnit;
pub use narrower::{NARROWING_CYCLES, Narrower};
pub use operand::Operand;
pub use stage::COMBINING_CYCLES;

use super::step::Step;
use crate::Config;
use crate::common::{many, optional};
use crate::prelude::*;
use formats::sums_narrow;
use stage::Stage;
use steps::Steps;

/// Combines a word of every port, in rising order of port. Even one port has a stage, which makes its NaNs canonical.
///
/// Latency: 5 cycles for each stage, and 2 more, or 5 more if any narrow float is built. A step that narrows takes
/// [`NARROWING_CYCLES`] longer, so that many idle cycles must stand between it and a step that does not. One step a
/// cycle, with no back-pressure. A step in a format that is not built gives a word of no meaning.
#[derive(Default, LogicBlock, Settle)]
pub struct Chain {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub step: Signal<In, Step>,
    /// For each port, the step whose word is read in this cycle.
    pub reads: Vec<Signal<Out, Step>>,
    /// In the next cycle: whether the port gives a word, and that word, which may come late.
    pub is_source: Vec<Signal<In, bool>>,
    pub words: Vec<Signal<In, Word<64>>>,
    /// What `result_step` shows 2 cycles later.
    pub landing: Signal<Out, Step>,
    /// Of the pieces of a word that narrows, only the last is valid here, and it has the whole word.
    pub result_step: Signal<Out, Step>,
    pub result: Signal<Out, Word<64>>,
    steps: Steps,
    operands: Vec<Operand>,
    /// One for each operand but the first.
    stages: Vec<Stage>,
    narrower: Vec<Narrower>,
}

impl Chain {
    /// A chain over `ports` ports, for the `formats` of `config`.
    pub fn new(config: &Config, ports: usize) -> Self {
        let stages = ports.max(2) - 1;
        Self {
            reads: many(ports),
            is_source: many(ports),
            words: many(ports),
            steps: Steps::new(COMBINING_CYCLES * (stages - 1)),
            operands: (0..=stages).map(|_| Operand::new(config)).collect(),
            stages: (0..stages).map(|_| Stage::new(config)).collect(),
            narrower: optional(sums_narrow(config), || Narrower::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for Chain {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, steps);
        self.steps.reset.next = self.reset.val();
        self.steps.step.next = self.step.val();
        self.operands[0].step.next = self.step.val();
        self.reads[0].next = self.step.val();
        for p in 1..self.reads.len() {
            self.reads[p].next = self.steps.after[COMBINING_CYCLES * p - COMBINING_CYCLES].val();
        }
        for p in 0..self.operands.len() {
            clock!(self, clock, operands[p]);
            self.operands[p].reset.next = self.reset.val();
        }
        for p in 0..self.words.len() {
            self.operands[p].is_source.next = self.is_source[p].val();
            self.operands[p].word.next = self.words[p].val();
        }
        for absent in self.words.len()..self.operands.len() {
            self.operands[absent].is_source.next = false;
            self.operands[absent].word.next = 0.into();
        }

        self.stages[0].partial.next = self.operands[0].value.val();
        for s in 1..self.stages.len() {
            self.stages[s].partial.next = self.stages[s - 1].result.val();
        }
        for s in 0..self.stages.len() {
            clock!(self, clock, stages[s]);
            self.operands[s + 1].step.next = self.steps.after[COMBINING_CYCLES * s].val();
            self.stages[s].reset.next = self.reset.val();
            self.stages[s].step.next = self.operands[s + 1].value_step.val();
            self.stages[s].operand.next = self.operands[s + 1].value.val();
        }

        for last in (self.stages.len() - 1)..self.stages.len() {
            self.landing.next = self.stages[last].landing.val();
            self.result_step.next = self.stages[last].result_step.val();
            self.result.next = self.stages[last].result.val();
            for n in 0..self.narrower.len() {
                clock!(self, clock, narrower[n]);
                self.narrower[n].reset.next = self.reset.val();
                self.narrower[n].step.next = self.stages[last].landing.val();
                self.narrower[n].sum.next = self.stages[last].result.val();
                self.landing.next = self.narrower[n].landing.val();
                self.result_step.next = self.narrower[n].result_step.val();
                self.result.next = self.narrower[n].result.val();
            }
        }
    }
}
