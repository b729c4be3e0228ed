//! From a word of narrow floats to one of its pieces.

use super::super::step::Step;
use super::formats::{FormatDecoder, Formats};
use super::term::Term;
use super::wide::{BYTE_BITS, HALF_BITS, Shape};
use crate::common::optional;
use crate::prelude::*;
use crate::{Config, Format};

pub const WIDENING_CYCLES: usize = 2;

layout! {
    struct Quarters {
        first: Word<16>,
        second: Word<16>,
        third: Word<16>,
        fourth: Word<16>,
    }
}

/// Gives the piece that a step names, in its [wide form](super::wide). If the step does not widen, the word passes.
///
/// Latency: 2 cycles from `word`, which comes a cycle after its step. One word a cycle, with no back-pressure.
#[derive(Default, LogicBlock, Settle)]
pub struct Widener {
    pub clock: Signal<In, Clock>,
    pub step: Signal<In, Step>,
    pub word: Signal<In, Word<64>>,
    pub wide: Signal<Out, Word<64>>,
    decoder: FormatDecoder,
    /// It takes E5M2 too.
    f16: Vec<Term>,
    e4m3: Vec<Term>,
    /// The format that is widened, or none.
    format: Reg<Formats>,
    widens: Reg<bool>,
    is_exact: Reg<bool>,
    /// The quarter of the word in which the piece starts, and whether that is at its low byte.
    quarter: Reg<Word<2>>,
    is_low_byte: Reg<bool>,
    /// The word or its piece of BF16. It is 0 beside an exact term.
    passing: Reg<Quarters>,
    merged: Reg<Word<64>>,
    quarters: Signal<Local, Quarters>,
    chosen: Signal<Local, Word<16>>,
    as_f16: Signal<Local, Word<16>>,
    gathered: Signal<Local, Word<64>>,
}

impl Widener {
    pub fn new(config: &Config) -> Self {
        let has_f16 = config.sums(Format::F16) || config.sums(Format::E5M2);
        let halves = if config.sums(Format::E4M3) { 2 } else { 0 };
        Self {
            decoder: FormatDecoder::new(config),
            f16: optional(has_f16, || Term::new(Shape::F16)),
            e4m3: (0..halves).map(|_| Term::new(Shape::E4M3)).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Widener {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, format, widens, is_exact, quarter, is_low_byte, passing, merged);
        self.decoder.step.next = self.step.val();
        self.widens.d.next = self.step.val().arithmetic.widens;
        self.format.d.next = 0.into();
        if self.step.val().arithmetic.widens {
            self.format.d.next = self.decoder.format.val();
        }
        self.is_exact.d.next = self.step.val().arithmetic.widens
            && (self.decoder.format.val().is_f16
                || self.decoder.format.val().is_e4m3
                || self.decoder.format.val().is_e5m2);
        self.quarter.d.next = self.step.val().piece.get_bits::<2>(0);
        if self.decoder.format.val().is_bf16 {
            self.quarter.d.next = self.step.val().piece.get_bits::<2>(0) << 1;
        } else if self.decoder.format.val().is_e5m2 {
            self.quarter.d.next = self.step.val().piece.get_bits::<2>(1);
        }
        self.is_low_byte.d.next =
            self.decoder.format.val().is_e5m2 && !self.step.val().piece.get_bit(0);

        // Choose the piece.
        self.quarters.next = self.word.val().into();
        self.chosen.next = bits::<16>(self.word.val() >> (bits::<6>(self.quarter.q.val()) << 4));
        self.as_f16.next = self.chosen.val();
        if self.is_low_byte.q.val() {
            self.as_f16.next = self.chosen.val() << BYTE_BITS;
        }
        if self.format.q.val().is_e5m2 {
            self.as_f16.next = (self.as_f16.val() >> BYTE_BITS) << BYTE_BITS;
        }
        self.passing.d.next = self.quarters.val();
        if self.format.q.val().is_bf16 {
            self.passing.d.next.second = self.chosen.val();
            if !self.quarter.q.val().get_bit(1) {
                self.passing.d.next.fourth = self.quarters.val().second;
            }
        }
        if self.widens.q.val() {
            self.passing.d.next.first = 0.into();
            self.passing.d.next.third = 0.into();
        }
        if self.is_exact.q.val() {
            self.passing.d.next.second = 0.into();
            self.passing.d.next.fourth = 0.into();
        }

        self.gathered.next = self.passing.q.val().into();
        for i in 0..self.f16.len() {
            clock!(self, clock, f16[i]);
            self.f16[i].enable.next = self.format.q.val().is_f16 || self.format.q.val().is_e5m2;
            self.f16[i].float.next = self.as_f16.val();
            self.gathered.next = self.gathered.val() | self.f16[i].wide.val();
        }
        for i in 0..self.e4m3.len() {
            clock!(self, clock, e4m3[i]);
            self.e4m3[i].enable.next = self.format.q.val().is_e4m3;
            self.e4m3[i].float.next = self.chosen.val() >> (BYTE_BITS * i);
            self.gathered.next = self.gathered.val() | (self.e4m3[i].wide.val() << (HALF_BITS * i));
        }
        self.merged.d.next = self.gathered.val();
        self.wide.next = self.merged.q.val();
    }
}
