//! Write chunks, on their way into memory.

use super::records::{DigestWord, Drained, WriteJob};
use crate::Config;
use crate::common::{Expiry, Fifo};
use crate::node::ports::MemoryWritePort;
use crate::prelude::*;
use crate::wire::{Strobe, WORD_EXPONENT};

/// Holds each chunk's words until it is decided on, and then writes or discards them. It doesn't wait for
/// the memory's `done`. An atomic's operands leave like a write's data, all at one address.
///
/// Once a chunk has waited for two ticks, its remaining words lose their strobes. So do those that an
/// earlier copy has placed, so that no byte is written twice.
///
/// Latency: 1 cycle from a job to its first word. Back-pressure: the memory's, and a cycle between two jobs.
#[derive(Default, LogicBlock, Settle)]
pub struct WriteEngine {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub hold: Signal<In, bool>,
    pub hold_data: Signal<In, Word<64>>,
    /// A chunk has ended, so its time starts.
    pub chunk_queued: Signal<In, bool>,
    pub jobs: Sink<WriteJob>,
    pub memory: MemoryWritePort,
    /// The chunk in `memory`.
    pub job: Signal<Out, WriteJob>,
    pub digesting: Signal<Out, bool>,
    pub digest_valid: Signal<Out, bool>,
    pub digest_word: Signal<Out, DigestWord>,
    /// A chunk left in the cycle before, and its place is free.
    pub drained_valid: Signal<Out, bool>,
    pub drained: Signal<Out, Drained>,
    words: Fifo<Word<64>>,
    expiry: Expiry,
    strobe: Strobe,
    /// It has a job; that is for a guard.
    is_active: Reg<bool>,
    is_guarded: Reg<bool>,
    /// Its `words` count down, and its `placed` up.
    current: Reg<WriteJob>,
    has_words: Reg<bool>,
    at_last: Reg<bool>,
    /// The words that are still to be passed over, and whether there are any.
    to_skip: Reg<Word<5>>,
    is_skipping: Reg<bool>,
    has_drained: Reg<bool>,
    was_stale: Reg<bool>,
    address_mask: Param<Word<37>>,
    count_mask: Param<Word<6>>,
    recovers: Param<bool>,
    is_offered: Signal<Local, bool>,
    moves: Signal<Local, bool>,
}

impl WriteEngine {
    pub fn new(config: &Config) -> Self {
        Self {
            words: Fifo::new(config.chunk_places() * config.chunk_words()),
            expiry: Expiry::new(config.chunk_places()),
            to_skip: Reg::narrow(if config.recovery { config.chunk_exponent() } else { 0 }),
            address_mask: Param::new(Word::ones(config.address_bits - WORD_EXPONENT)),
            count_mask: Param::new(Word::ones(config.count_bits())),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for WriteEngine {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_active, current, has_words, at_last, to_skip, is_skipping);
        dff_setup!(self, clock, is_guarded, has_drained, was_stale);
        clock!(self, clock, words, expiry);
        self.words.reset.next = self.reset.val();
        self.words.push.next = self.hold.val();
        self.words.push_data.next = self.hold_data.val();
        self.expiry.reset.next = self.reset.val();
        self.expiry.tick.next = self.tick.val();
        self.expiry.enter.next = self.chunk_queued.val();
        self.expiry.leave.next = self.has_drained.q.val();

        self.is_offered.next =
            self.is_active.q.val() && (self.words.out.valid.val() || !self.has_words.q.val());
        self.moves.next =
            self.is_offered.val() && (!self.current.q.val().writes || self.memory.ready.val());
        self.words.out.ready.next = self.is_active.q.val()
            && self.has_words.q.val()
            && (!self.current.q.val().writes || self.memory.ready.val());
        self.strobe.is_first.next = self.current.q.val().at_first;
        self.strobe.first_lane.next = self.current.q.val().first_lane;
        self.strobe.is_last.next = self.at_last.q.val() && self.current.q.val().is_last;
        self.strobe.last_lane.next = self.current.q.val().last_lane;
        self.job.next = self.current.q.val();
        self.memory.valid.next =
            self.is_active.q.val() && self.current.q.val().writes && self.words.out.valid.val();
        self.memory.address.next = bits::<40>(self.current.q.val().word_address) << WORD_EXPONENT;
        self.memory.data.next = self.words.out.data.val();
        self.memory.strobe.next = self.strobe.lanes.val();
        if self.expiry.stale.val() || self.is_skipping.q.val() {
            self.memory.strobe.next = 0.into();
        }
        self.memory.last.next = self.at_last.q.val();
        self.memory.following.next = self.current.q.val().words - 1;
        self.memory.node.next = self.current.q.val().name.node;
        self.memory.tag.next = self.current.q.val().name.tag;
        self.digesting.next = self.is_guarded.q.val();
        self.digest_valid.next = self.moves.val() && self.is_guarded.q.val();
        self.digest_word.next.data = self.words.out.data.val();
        self.digest_word.next.strobe = self.strobe.lanes.val();
        self.digest_word.next.first = self.current.q.val().at_first;
        self.digest_word.next.literal = self.current.q.val().is_digest;
        self.digest_word.next.guard = self.current.q.val().guard;

        self.jobs.ready.next = !self.is_active.q.val();
        if !self.is_active.q.val() {
            self.is_active.d.next = self.jobs.valid.val();
            self.is_guarded.d.next = self.jobs.valid.val() && self.jobs.data.val().guard.any();
            self.current.d.next = self.jobs.data.val();
            self.current.d.next.word_address =
                self.jobs.data.val().word_address & self.address_mask.val();
            self.has_words.d.next = self.jobs.data.val().words.any();
            self.at_last.d.next = self.jobs.data.val().words <= 1;
            self.to_skip.d.next = self.jobs.data.val().placed;
            self.is_skipping.d.next = self.jobs.data.val().placed.any();
        } else if self.moves.val() {
            self.is_active.d.next = !self.at_last.q.val();
            self.is_guarded.d.next = self.is_guarded.q.val() && !self.at_last.q.val();
            self.current.d.next.words = (self.current.q.val().words - 1) & self.count_mask.val();
            self.at_last.d.next = self.current.q.val().words == 2;
            if !self.current.q.val().is_atomic {
                self.current.d.next.word_address =
                    (self.current.q.val().word_address + 1) & self.address_mask.val();
                self.current.d.next.at_first = false;
            }
            if self.is_skipping.q.val() {
                self.to_skip.d.next = self.to_skip.q.val() - 1;
                self.is_skipping.d.next = self.to_skip.q.val() != 1;
            } else if self.recovers.val()
                && self.current.q.val().writes
                && !self.current.q.val().is_atomic
                && !self.expiry.stale.val()
            {
                self.current.d.next.placed = self.current.q.val().placed + 1;
            }
        }

        self.has_drained.d.next = self.moves.val() && self.at_last.q.val();
        self.was_stale.d.next = self.expiry.stale.val();
        self.drained_valid.next = self.has_drained.q.val();
        self.drained.next.is_stale = self.was_stale.q.val();
        self.drained.next.placed = self.current.q.val().placed;
        if self.reset.val() {
            self.is_active.d.next = false;
            self.is_guarded.d.next = false;
            self.has_drained.d.next = false;
        }
    }
}
