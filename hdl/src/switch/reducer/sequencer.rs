//! The head of the chain.

use super::chain::NARROWING_CYCLES;
use super::step::{Arithmetic, Placement, Step};
use crate::Config;
use crate::common::{RoundRobin, many};
use crate::prelude::*;

layout! {
    /// A chunk of wide words that every member of a group has brought, and that there is room for the result of.
    pub struct Batch {
        arithmetic: Arithmetic,
        /// The pieces of a word, and its steps, each less one.
        pieces: Word<3>,
        steps: Word<5>,
        read_offset: Word<9>,
        write_offset: Word<9>,
        /// It ends a chunk of narrow words; it ends the vector.
        closes: bool,
        is_final: bool,
    }
}

/// Sends the groups' batches along the chain, whole and in turn.
///
/// Latency: 2 cycles. One step a cycle. Back-pressure: a batch waits for the one before it. If only that one is
/// rounded, it also waits for as long as the rounding takes, so that their results don't meet.
#[derive(Default, LogicBlock, Settle)]
pub struct Sequencer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub batches: Vec<Sink<Batch>>,
    pub step: Signal<Out, Step>,
    arbiter: RoundRobin,
    has_pending: Reg<bool>,
    pending: Reg<Batch>,
    pending_group: Reg<Word<3>>,
    current: Reg<Step>,
    /// More steps of its batch follow, and how many. What the last of them does.
    continues: Reg<bool>,
    left: Reg<Word<5>>,
    pieces: Reg<Word<3>>,
    ending: Reg<Placement>,
    /// A bit for each recent cycle that had a step to be rounded, and whether any had.
    rounded: Reg<Word<16>>,
    is_rounding: Reg<bool>,
    waiting: Signal<Local, Word<32>>,
    batch: Signal<Local, Batch>,
    place: Signal<Local, Placement>,
    piece: Signal<Local, Word<3>>,
    starts: Signal<Local, bool>,
    narrows: Signal<Local, bool>,
}

impl Sequencer {
    pub fn new(config: &Config) -> Self {
        Self {
            batches: many(config.groups),
            arbiter: RoundRobin::new(config.groups),
            rounded: Reg::narrow(NARROWING_CYCLES),
            ..Self::default()
        }
    }
}

impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_pending, pending, pending_group, current, continues);
        dff_setup!(self, clock, left, pieces, ending, rounded, is_rounding);
        clock!(self, clock, arbiter);
        self.step.next = self.current.q.val();
        self.batch.next = self.pending.q.val();
        self.starts.next = self.has_pending.q.val()
            && !self.continues.q.val()
            && (self.batch.val().arithmetic.narrows || !self.is_rounding.q.val());
        self.narrows.next = self.current.q.val().valid && self.current.q.val().arithmetic.narrows;
        self.rounded.d.next = (self.rounded.q.val() << 1) | bits::<16>(self.narrows.val());
        self.is_rounding.d.next = self.narrows.val() || self.rounded.q.val().any();

        self.waiting.next = 0.into();
        for g in 0..self.batches.len() {
            self.waiting.next = self.waiting.val().replace_bit(g, self.batches[g].valid.val());
        }
        self.arbiter.requests.next = self.waiting.val();
        self.arbiter.advance.next = !self.has_pending.q.val();
        self.has_pending.d.next = !self.starts.val();
        if !self.has_pending.q.val() {
            self.has_pending.d.next = self.waiting.val().any();
            self.pending.d.next = self.batches[0].data.val();
            self.pending_group.d.next = 0.into();
        }
        for g in 0..self.batches.len() {
            self.batches[g].ready.next =
                !self.has_pending.q.val() && self.arbiter.winner.val().get_bit(g);
            if !self.has_pending.q.val() && self.arbiter.winner.val().get_bit(g) {
                self.pending.d.next = self.batches[g].data.val();
                self.pending_group.d.next = g.into();
            }
        }

        // What moves at a word a cycle is announced by its first step, and what is slower by its last.
        self.place.next = 0.into();
        self.piece.next = (self.current.q.val().piece + 1) & self.pieces.q.val();
        if self.continues.q.val() {
            if self.left.q.val() == 1 {
                self.place.next = self.ending.q.val();
                self.continues.d.next = false;
            }
            self.place.next.group = self.current.q.val().place.group;
            self.place.next.read_offset = self.current.q.val().place.read_offset;
            self.place.next.write_offset = self.current.q.val().place.write_offset;
            if self.current.q.val().is_last_piece || !self.current.q.val().arithmetic.widens {
                self.place.next.read_offset = self.current.q.val().place.read_offset + 1;
            }
            if self.current.q.val().is_last_piece || !self.current.q.val().arithmetic.narrows {
                self.place.next.write_offset = self.current.q.val().place.write_offset + 1;
            }
            self.current.d.next.piece = self.piece.val();
            self.current.d.next.is_last_piece = self.piece.val() == self.pieces.q.val();
            self.left.d.next = self.left.q.val() - 1;
        } else {
            self.place.next.group = self.pending_group.q.val();
            self.place.next.read_offset = self.batch.val().read_offset;
            self.place.next.write_offset = self.batch.val().write_offset;
            self.place.next.frees = !self.batch.val().pieces.any();
            self.place.next.lands = !self.batch.val().arithmetic.narrows;
            self.place.next.finishes =
                !self.batch.val().arithmetic.narrows && self.batch.val().is_final;
            self.place.next.last = !self.batch.val().steps.any();
            self.current.d.next.valid = self.starts.val();
            self.current.d.next.arithmetic = self.batch.val().arithmetic;
            self.current.d.next.piece = 0.into();
            self.current.d.next.is_last_piece = !self.batch.val().pieces.any();
            self.continues.d.next = self.starts.val() && self.batch.val().steps.any();
            self.left.d.next = self.batch.val().steps;
            self.pieces.d.next = self.batch.val().pieces;
            self.ending.d.next = 0.into();
            self.ending.d.next.frees = self.batch.val().pieces.any()
                && (self.batch.val().closes || !self.batch.val().arithmetic.widens);
            self.ending.d.next.lands =
                self.batch.val().arithmetic.narrows && self.batch.val().closes;
            self.ending.d.next.finishes =
                self.batch.val().arithmetic.narrows && self.batch.val().is_final;
            self.ending.d.next.last = true;
        }
        self.current.d.next.place = self.place.val();

        if self.reset.val() {
            self.has_pending.d.next = false;
            self.continues.d.next = false;
            self.current.d.next.valid = false;
        }
    }
}
