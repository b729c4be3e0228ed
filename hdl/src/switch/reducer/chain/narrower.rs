//! From wide sums to a word of narrow floats.

use super::super::step::Step;
use super::bf16::Bf16Rounder;
use super::formats::{FormatDecoder, Formats};
use super::normaliser::{NORMALISING_CYCLES, Normaliser};
use super::rounder::Rounder;
use super::steps::{LANDING_LEAD, Steps};
use super::wide::{BYTE_BITS, HALF_BITS, QUARTER_BITS, Shape};
use crate::common::{many, optional};
use crate::prelude::*;
use crate::wire::Narrow;
use crate::{Config, Format};

constants! {
    /// How much longer a step takes if it narrows.
    pub NARROWING_CYCLES = NORMALISING_CYCLES + 2;
    WORD_BYTES = 8;
    /// The bytes that the first piece of a word fills, if it has 4, 2 or 1.
    FOUR_BYTES = 0x0F;
    TWO_BYTES = 0x03;
    ONE_BYTE = 0x01;
}

/// Rounds the sums of the steps that narrow, and packs them. Other sums go round the rounders.
///
/// Latency: 1 cycle from `sum`, which comes 2 cycles after its step, or [`NARROWING_CYCLES`] more if that narrows.
/// One sum a cycle, with no back-pressure. A step that does not narrow must not overtake or meet one that does.
#[derive(Default, LogicBlock, Settle)]
pub struct Narrower {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub step: Signal<In, Step>,
    /// In its [wide form](super::wide). An FP32's NaN must be the canonical one.
    pub sum: Signal<In, Word<64>>,
    /// What `result_step` shows 2 cycles later.
    pub landing: Signal<Out, Step>,
    pub result_step: Signal<Out, Step>,
    pub result: Signal<Out, Word<64>>,
    rounding: Steps,
    leaving: Steps,
    early: FormatDecoder,
    bf16: Vec<Bf16Rounder>,
    /// FP16 and E5M2 share it.
    whole: Vec<Normaliser>,
    f16: Vec<Rounder>,
    e5m2: Vec<Rounder>,
    halves: Vec<Normaliser>,
    e4m3: Vec<Rounder>,
    /// That of the sum which is leaving the rounders.
    format: Reg<Formats>,
    /// A rounded piece, repeated, and the bytes of the result that take it or a sum.
    piece: Reg<Word<32>>,
    is_piece: Reg<bool>,
    loads: Reg<Word<8>>,
    packed: Vec<Reg<Word<8>>>,
    bf16_pair: Signal<Local, Word<32>>,
    quarter: Signal<Local, Word<16>>,
    due: Signal<Local, Step>,
    chosen: Signal<Local, Step>,
    loaded: Signal<Local, Word<64>>,
    word: Signal<Local, Word<64>>,
}

impl Narrower {
    pub fn new(config: &Config) -> Self {
        let each = |format, count| 0..if config.sums(format) { count } else { 0 };
        let rounders =
            |format, code, count| each(format, count).map(|_| Rounder::new(code)).collect();
        let has_whole = config.sums(Format::F16) || config.sums(Format::E5M2);
        Self {
            rounding: Steps::new(NARROWING_CYCLES + 1),
            leaving: Steps::new(1 + LANDING_LEAD),
            early: FormatDecoder::new(config),
            bf16: each(Format::Bf16, 2).map(|_| Bf16Rounder::new()).collect(),
            whole: optional(has_whole, || Normaliser::new(Shape::F16)),
            f16: rounders(Format::F16, Narrow::F16, 1),
            e5m2: rounders(Format::E5M2, Narrow::E5M2, 1),
            halves: each(Format::E4M3, 2).map(|_| Normaliser::new(Shape::E4M3)).collect(),
            e4m3: rounders(Format::E4M3, Narrow::E4M3, 2),
            packed: many(WORD_BYTES),
            ..Self::default()
        }
    }
}

impl Logic for Narrower {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, format, piece, is_piece, loads);
        clock!(self, clock, rounding, leaving);
        self.rounding.reset.next = self.reset.val();
        self.rounding.step.next = self.step.val();
        self.due.next = self.rounding.after[NARROWING_CYCLES].val();
        self.chosen.next = self.step.val();
        self.chosen.next.valid = self.step.val().valid && !self.step.val().arithmetic.narrows;
        if self.due.val().valid && self.due.val().arithmetic.narrows {
            self.chosen.next = self.due.val();
            self.chosen.next.valid = self.due.val().is_last_piece;
        }
        self.leaving.reset.next = self.reset.val();
        self.leaving.step.next = self.chosen.val();
        self.landing.next = self.leaving.after[1].val();
        self.result_step.next = self.leaving.oldest.val();
        self.early.step.next = self.due.val();
        self.format.d.next = self.early.format.val();

        // Round.
        self.bf16_pair.next = 0.into();
        for i in 0..self.bf16.len() {
            clock!(self, clock, bf16[i]);
            self.bf16[i].single.next = self.sum.val().get_bits::<32>(HALF_BITS * i);
            self.bf16_pair.next = self.bf16_pair.val()
                | (self.bf16[i].float.val().get_bits::<32>(0) << (QUARTER_BITS * i));
        }
        self.quarter.next = 0.into();
        for i in 0..self.whole.len() {
            clock!(self, clock, whole[i]);
            self.whole[i].wide.next = self.sum.val();
        }
        for i in 0..self.f16.len() {
            clock!(self, clock, f16[i]);
            self.f16[i].unrounded.next = self.whole[i].unrounded.val();
            if self.format.q.val().is_f16 {
                self.quarter.next = self.f16[i].float.val();
            }
        }
        for i in 0..self.e5m2.len() {
            clock!(self, clock, e5m2[i]);
            self.e5m2[i].unrounded.next = self.whole[i].unrounded.val();
            if self.format.q.val().is_e5m2 {
                self.quarter.next = self.quarter.val()
                    | self.e5m2[i].float.val()
                    | (self.e5m2[i].float.val() << BYTE_BITS);
            }
        }
        for i in 0..self.e4m3.len() {
            clock!(self, clock, halves[i], e4m3[i]);
            self.halves[i].wide.next = self.sum.val() >> (HALF_BITS * i);
            self.e4m3[i].unrounded.next = self.halves[i].unrounded.val();
            if self.format.q.val().is_e4m3 {
                self.quarter.next =
                    self.quarter.val() | (self.e4m3[i].float.val() << (BYTE_BITS * i));
            }
        }
        self.piece.d.next =
            bits::<32>(self.quarter.val()) | (bits::<32>(self.quarter.val()) << QUARTER_BITS);
        if self.format.q.val().is_bf16 {
            self.piece.d.next = self.bf16_pair.val();
        }

        // Pack.
        self.is_piece.d.next = false;
        self.loads.d.next = !bits::<8>(false);
        if self.rounding.oldest.val().valid && self.rounding.oldest.val().arithmetic.narrows {
            self.is_piece.d.next = true;
            if self.format.q.val().is_bf16 {
                self.loads.d.next =
                    bits::<8>(FOUR_BYTES) << (self.rounding.oldest.val().piece << 2);
            } else if self.format.q.val().is_e5m2 {
                self.loads.d.next = bits::<8>(ONE_BYTE) << self.rounding.oldest.val().piece;
            } else {
                self.loads.d.next = bits::<8>(TWO_BYTES) << (self.rounding.oldest.val().piece << 1);
            }
        }
        self.loaded.next = self.sum.val();
        if self.is_piece.q.val() {
            self.loaded.next =
                bits::<64>(self.piece.q.val()) | (bits::<64>(self.piece.q.val()) << HALF_BITS);
        }
        self.word.next = 0.into();
        for i in 0..self.packed.len() {
            dff_setup!(self, clock, packed[i]);
            if self.loads.q.val().get_bit(i) {
                self.packed[i].d.next = self.loaded.val().get_bits::<8>(BYTE_BITS * i);
            }
            self.word.next =
                self.word.val() | (self.packed[i].q.val().get_bits::<64>(0) << (BYTE_BITS * i));
        }
        self.result.next = self.word.val();
    }
}
