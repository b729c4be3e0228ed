//! How a group's vector is cut into batches.

use super::sequencer::Batch;
use super::step::Arithmetic;
use crate::Config;
use crate::prelude::*;
use crate::wire::{Element, Narrow, Operator, Terms, WORD_EXPONENT};

constants! {
    /// The cycles from a batch's launch until `may_go` speaks of the next.
    BATCH_REST = 4;
}

/// Offers one chunk of wide words at a time. A chunk of narrow floats makes 2, 4 or 8 of those.
///
/// Latency: 1 cycle from `begins`, if `terms` has stood for a cycle before that. Back-pressure: a batch waits for
/// `may_go`, and then for the sequencer.
#[derive(Default, LogicBlock, Settle)]
pub struct Batcher {
    pub clock: Signal<In, Clock>,
    /// The first batch is to be offered. While neither that nor `is_active` is high, it follows `terms`.
    pub begins: Signal<In, bool>,
    pub is_active: Signal<In, bool>,
    pub terms: Signal<In, Terms>,
    /// Narrow floats come wide, as in a spine; leave wide, as from a leaf.
    pub comes_wide: Signal<In, bool>,
    pub leaves_wide: Signal<In, bool>,
    /// The next batch's chunk among the contributions, and in the output. Both are ready.
    pub needed: Signal<Out, Word<9>>,
    pub wanted: Signal<Out, Word<9>>,
    pub may_go: Signal<In, bool>,
    pub batch: Source<Batch>,
    /// A batch was taken in the cycle before.
    pub has_launched: Signal<Out, bool>,
    /// The words of the last batch, once that has been offered.
    pub last_words: Signal<Out, Word<6>>,
    arithmetic: Reg<Arithmetic>,
    /// A word's pieces, as a power of two.
    expansion: Reg<Word<2>>,
    /// The words that are left, less one; the offset of the first, and the number of the next batch.
    remaining: Reg<Word<14>>,
    offset: Reg<Word<9>>,
    part: Reg<Word<9>>,
    /// The narrow chunk that the next batch is of.
    chunk: Reg<Word<9>>,
    prepared: Reg<Batch>,
    offered: Reg<bool>,
    is_new: Reg<bool>,
    is_done: Reg<bool>,
    resting: Reg<Word<4>>,
    exponent: Param<Word<3>>,
    last_word: Param<Word<5>>,
    is_narrow: Signal<Local, bool>,
    pieces: Signal<Local, Word<3>>,
    /// The narrow words of a whole batch, less one.
    span: Signal<Local, Word<5>>,
    is_final: Signal<Local, bool>,
    launches: Signal<Local, bool>,
}

impl Batcher {
    pub fn new(config: &Config) -> Self {
        Self {
            resting: Reg::narrow(BATCH_REST),
            exponent: Param::new(config.chunk_exponent()),
            last_word: Param::new(config.chunk_words() - 1),
            ..Self::default()
        }
    }
}

impl Logic for Batcher {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, arithmetic, expansion, remaining, offset, part, chunk, prepared);
        dff_setup!(self, clock, offered, is_new, is_done, resting);
        self.pieces.next = !(!bits::<3>(false) << self.expansion.q.val());
        self.span.next = self.last_word.val() >> self.expansion.q.val();
        self.is_final.next = !(self.remaining.q.val() & !bits::<14>(self.span.val())).any();
        self.prepared.d.next.arithmetic = self.arithmetic.q.val();
        self.prepared.d.next.pieces = self.pieces.val();
        self.prepared.d.next.steps = self.last_word.val();
        if self.is_final.val() {
            self.prepared.d.next.steps = (self.remaining.q.val().get_bits::<5>(0)
                << self.expansion.q.val())
                | bits::<5>(self.pieces.val());
        }
        self.prepared.d.next.read_offset = self.part.q.val() << self.exponent.val();
        self.prepared.d.next.write_offset = self.part.q.val() << self.exponent.val();
        self.needed.next = self.part.q.val();
        self.wanted.next = self.part.q.val();
        if self.arithmetic.q.val().widens {
            self.prepared.d.next.read_offset = self.offset.q.val();
            self.needed.next = self.chunk.q.val();
        }
        if self.arithmetic.q.val().narrows {
            self.prepared.d.next.write_offset = self.offset.q.val();
            self.wanted.next = self.chunk.q.val();
        }
        self.prepared.d.next.closes =
            self.is_final.val() || (self.part.q.val().get_bits::<3>(0) | !self.pieces.val()).all();
        self.prepared.d.next.is_final = self.is_final.val();

        self.batch.valid.next = self.offered.q.val();
        self.batch.data.next = self.prepared.q.val();
        self.last_words.next = bits::<6>(self.prepared.q.val().steps) + 1;
        self.launches.next = self.offered.q.val() && self.batch.ready.val();
        self.resting.d.next = (self.resting.q.val() << 1) | bits::<4>(self.launches.val());
        self.has_launched.next = self.resting.q.val().get_bit(0);
        self.is_new.d.next = self.begins.val();
        self.offered.d.next = self.begins.val()
            || (self.offered.q.val()
                && !self.batch.ready.val()
                && (self.is_active.val() || self.is_new.q.val()))
            || (!self.offered.q.val()
                && self.is_active.val()
                && self.may_go.val()
                && !self.is_done.q.val()
                && !self.resting.q.val().any());
        if self.resting.q.val().get_bit(0) {
            self.is_done.d.next = self.prepared.q.val().is_final;
        }
        if self.resting.q.val().get_bit(0) && !self.prepared.q.val().is_final {
            self.remaining.d.next = self.remaining.q.val() + !bits::<14>(self.span.val());
            self.offset.d.next = (self.offset.q.val() | bits::<9>(self.span.val())) + 1;
            self.part.d.next = self.part.q.val() + 1;
            self.chunk.d.next = self.chunk.q.val() + self.prepared.q.val().closes;
        }

        self.is_narrow.next =
            self.terms.val().element == Element::Narrow && self.terms.val().operator == Operator::Sum;
        if !self.is_active.val() {
            self.arithmetic.d.next.operator = self.terms.val().operator;
            self.arithmetic.d.next.element = self.terms.val().element;
            if self.terms.val().element == Element::Narrow && !self.is_narrow.val() {
                self.arithmetic.d.next.element = Element::I32;
            }
            self.arithmetic.d.next.format = self.terms.val().root.get_bits::<2>(0).into();
            self.arithmetic.d.next.widens = self.is_narrow.val() && !self.comes_wide.val();
            self.arithmetic.d.next.narrows = self.is_narrow.val() && !self.leaves_wide.val();
            if !self.is_narrow.val() {
                self.expansion.d.next = 0.into();
            } else if self.terms.val().root.get_bits::<2>(0) == bits::<2>(Narrow::Bf16) {
                self.expansion.d.next = 1.into();
            } else if self.terms.val().root.get_bits::<2>(0) == bits::<2>(Narrow::E5M2) {
                self.expansion.d.next = 3.into();
            } else {
                self.expansion.d.next = 2.into();
            }
            self.remaining.d.next = self.terms.val().extent.get_bits::<14>(WORD_EXPONENT);
            self.offset.d.next = 0.into();
            self.part.d.next = 0.into();
            self.chunk.d.next = 0.into();
            self.is_done.d.next = false;
        }
    }
}
