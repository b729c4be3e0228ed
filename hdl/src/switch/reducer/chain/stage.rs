//! One link of the chain that combines the members' words.

use super::super::step::Step;
use super::float::FloatAdder;
use super::formats::FormatDecoder;
use super::integer::IntegerUnit;
use super::steps::{LANDING_LEAD, Steps};
use super::wide::{HALF_BITS, HALF_FLAGS, WORD_FLAGS};
use crate::common::many;
use crate::prelude::*;
use crate::wire::Element;
use crate::{Config, Format};

constants! {
    /// Cycles that a stage takes.
    pub COMBINING_CYCLES = 5;
}

/// Combines what the ports below have made with the next port's word.
///
/// Latency: 5 cycles, whatever the operator. One word a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Stage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub step: Signal<In, Step>,
    pub partial: Signal<In, Word<64>>,
    pub operand: Signal<In, Word<64>>,
    /// What `result_step` shows 2 cycles later.
    pub landing: Signal<Out, Step>,
    pub result_step: Signal<Out, Step>,
    pub result: Signal<Out, Word<64>>,
    steps: Steps,
    entering: FormatDecoder,
    leaving: FormatDecoder,
    integers: IntegerUnit,
    /// One for each half, or none.
    floats: Vec<FloatAdder>,
    is_float: Reg<bool>,
    combined: Reg<Word<64>>,
    sums: Signal<Local, Word<64>>,
}

impl Stage {
    pub fn new(config: &Config) -> Self {
        let has_floats = config.sums(Format::F32) || config.sums(Format::Bf16);
        Self {
            steps: Steps::new(COMBINING_CYCLES),
            entering: FormatDecoder::new(config),
            leaving: FormatDecoder::new(config),
            floats: many(if has_floats { 2 } else { 0 }),
            ..Self::default()
        }
    }
}

impl Logic for Stage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_float, combined);
        clock!(self, clock, steps, integers);
        self.steps.reset.next = self.reset.val();
        self.steps.step.next = self.step.val();
        self.landing.next = self.steps.after[COMBINING_CYCLES - LANDING_LEAD].val();
        self.result_step.next = self.steps.oldest.val();
        self.entering.step.next = self.step.val();
        self.leaving.step.next = self.steps.after[COMBINING_CYCLES - 2].val();

        self.integers.operator.next = self.step.val().arithmetic.operator;
        self.integers.is_whole.next = self.step.val().arithmetic.element == Element::I64;
        self.integers.flag_mask.next = 0.into();
        if self.entering.format.val().is_f16 || self.entering.format.val().is_e5m2 {
            self.integers.is_whole.next = true;
            self.integers.flag_mask.next = WORD_FLAGS.into();
        } else if self.entering.format.val().is_e4m3 {
            self.integers.flag_mask.next = HALF_FLAGS.into();
        }
        self.integers.a.next = self.partial.val();
        self.integers.b.next = self.operand.val();

        self.sums.next = 0.into();
        for half in 0..self.floats.len() {
            clock!(self, clock, floats[half]);
            self.floats[half].a.next = self.partial.val().get_bits::<32>(HALF_BITS * half);
            self.floats[half].b.next = self.operand.val().get_bits::<32>(HALF_BITS * half);
            self.sums.next = self.sums.val()
                | (self.floats[half].sum.val().get_bits::<64>(0) << (HALF_BITS * half));
        }
        self.is_float.d.next =
            self.leaving.format.val().is_f32 || self.leaving.format.val().is_bf16;
        self.combined.d.next = self.integers.result.val();
        if self.is_float.q.val() {
            self.combined.d.next = self.sums.val();
        }
        self.result.next = self.combined.q.val();
    }
}
