//! What one port adds to the chain.

use super::super::step::Step;
use super::formats::{FormatDecoder, sums_narrow};
use super::steps::Steps;
use super::wide::{BYTE_SIGNS, HALF_SIGNS, QUARTER_SIGNS, WORD_SIGN};
use super::widener::{WIDENING_CYCLES, Widener};
use crate::Config;
use crate::common::optional;
use crate::prelude::*;
use crate::wire::{Element, Operator};

/// Cycles from a step until its word is in a register.
const READING_CYCLES: usize = 2;

/// Gives a step the port's word, or else the value that changes nothing, so that a port outside the
/// group needs no way round its stage. For a sum of floats that value is −0. A narrow word is then widened.
///
/// Latency: 2 cycles from `step`, or 4 if any narrow float is built. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Operand {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub step: Signal<In, Step>,
    /// In the cycle after a step: this port gives data to its group, and this is the word.
    pub is_source: Signal<In, bool>,
    pub word: Signal<In, Word<64>>,
    pub value_step: Signal<Out, Step>,
    pub value: Signal<Out, Word<64>>,
    steps: Steps,
    decoder: FormatDecoder,
    widener: Vec<Widener>,
    neutral: Reg<Word<64>>,
    held: Reg<Word<64>>,
    least: Signal<Local, Word<64>>,
}

impl Operand {
    pub fn new(config: &Config) -> Self {
        let widener = optional(sums_narrow(config), || Widener::new(config));
        Self {
            steps: Steps::new(READING_CYCLES + WIDENING_CYCLES * widener.len()),
            decoder: FormatDecoder::new(config),
            widener,
            ..Self::default()
        }
    }
}

impl Logic for Operand {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, neutral, held);
        clock!(self, clock, steps);
        self.steps.reset.next = self.reset.val();
        self.steps.step.next = self.step.val();
        self.value_step.next = self.steps.oldest.val();
        self.decoder.step.next = self.step.val();

        self.least.next = HALF_SIGNS.into();
        if self.step.val().arithmetic.element == Element::I64 {
            self.least.next = WORD_SIGN.into();
        }
        self.neutral.d.next = 0.into();
        if self.step.val().arithmetic.operator == Operator::Min {
            self.neutral.d.next = !self.least.val();
        } else if self.step.val().arithmetic.operator == Operator::Max {
            self.neutral.d.next = self.least.val();
        } else if self.step.val().arithmetic.widens {
            if self.decoder.format.val().is_bf16 || self.decoder.format.val().is_f16 {
                self.neutral.d.next = QUARTER_SIGNS.into();
            } else if self.decoder.format.val().is_e4m3 || self.decoder.format.val().is_e5m2 {
                self.neutral.d.next = BYTE_SIGNS.into();
            }
        } else if self.decoder.format.val().is_f32 || self.decoder.format.val().is_bf16 {
            self.neutral.d.next = HALF_SIGNS.into();
        }

        self.held.d.next = self.neutral.q.val();
        if self.is_source.val() {
            self.held.d.next = self.word.val();
        }
        self.value.next = self.held.q.val();
        for w in 0..self.widener.len() {
            clock!(self, clock, widener[w]);
            self.widener[w].step.next = self.steps.after[1].val();
            self.widener[w].word.next = self.held.q.val();
            self.value.next = self.widener[w].wide.val();
        }
    }
}
