//! Each chunk, at most once.

use super::records::{Candidate, Fate, Role, Row, rows};
use crate::Config;
use crate::common::Ram;
use crate::prelude::*;
use crate::wire::{Generation, Opcode};

constants! {
    /// A set of chunks is kept in words of 32.
    pub(crate) SET_EXPONENT = 5;
}

layout! {
    /// What has come of the last operation under one tag of one peer.
    struct Taken {
        count: Word<2>,
        /// The words of its set of chunks that have been written, and how many chunks they hold.
        words: Word<9>,
        chunks: Word<9>,
    }
}

/// Keeps the set of chunks that have been let in, for each tag of each peer, and turns away one that is
/// in it, has no session or came by a barred path. A write-reflect's digest is taken as it is placed, so
/// its chunks are let in only in their order.
///
/// Latency: a candidate's node, tag and chunk must stand for the three cycles before `judge`, and the
/// rest but its last two flags for one. The next may start in the cycle of `judge`.
#[derive(Default, LogicBlock, Settle)]
pub struct Sieve {
    pub clock: Signal<In, Clock>,
    pub candidate: Signal<In, Candidate>,
    pub has_session: Signal<In, bool>,
    pub is_barred: Signal<In, bool>,
    pub judge: Signal<In, bool>,
    pub fate: Signal<Out, Fate>,
    /// One-hot: the peer whose chunk is let in.
    pub served: Signal<Out, Word<32>>,
    /// A row to clear.
    pub forget: Sink<Word<16>>,
    row_of: Row,
    taken: Ram<Taken>,
    sets: Ram<Word<32>>,
    /// What was worked out a cycle ago.
    verdict: Reg<Fate>,
    reflects: Reg<bool>,
    node: Reg<Word<5>>,
    address: Reg<Word<16>>,
    word: Reg<Word<4>>,
    updated: Reg<Taken>,
    grown: Reg<Word<32>>,
    row_bits: Param<Word<4>>,
    most_chunk: Param<Word<11>>,
    /// The word that only an unaligned transfer's last chunk is in. Its bit in `words` is all of it.
    spill: Param<Word<4>>,
    generation: Signal<Local, Generation>,
    chunk: Signal<Local, Word<11>>,
    row: Signal<Local, Taken>,
    set: Signal<Local, Word<32>>,
    stored: Signal<Local, Word<32>>,
    is_next: Signal<Local, bool>,
    is_repeat: Signal<Local, bool>,
    lets_in: Signal<Local, bool>,
}

impl Sieve {
    pub fn new(config: &Config) -> Self {
        let (rows, chunks) = (rows(config), config.max_length / config.chunk_bytes);
        let words = (chunks >> SET_EXPONENT).max(1);
        Self {
            row_of: Row::new(config),
            taken: Ram::new(rows),
            sets: Ram::new(rows * words),
            row_bits: Param::new(clog2(rows)),
            most_chunk: Param::new(chunks),
            spill: Param::new(words),
            ..Self::default()
        }
    }
}

impl Logic for Sieve {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, verdict, reflects, node, address, word, updated, grown);
        clock!(self, clock, taken, sets);
        self.generation.next = self.candidate.val().generation.into();
        self.chunk.next = self.candidate.val().chunk;
        self.row_of.node.next = self.candidate.val().node;
        self.row_of.tag.next = self.candidate.val().tag;
        self.address.d.next = self.row_of.address.val();
        self.word.d.next = self.chunk.val().get_bits::<4>(SET_EXPONENT);
        self.taken.read.next = true;
        self.taken.read_address.next = self.address.q.val();
        self.sets.read.next = true;
        self.sets.read_address.next =
            (bits::<16>(self.word.q.val()) << self.row_bits.val()) | self.address.q.val();

        self.row.next = self.taken.read_data.val();
        if self.taken.read_data.val().count != self.candidate.val().count {
            self.row.next = 0.into();
        }
        self.set.next = 0.into();
        self.stored.next =
            self.sets.read_data.val() | bits::<32>(self.word.q.val() == self.spill.val());
        if bits::<16>(self.row.val().words).get_bit(self.word.q.val()) {
            self.set.next = self.stored.val();
        }
        self.updated.d.next.count = self.candidate.val().count;
        self.updated.d.next.words = self.row.val().words | (bits::<9>(true) << self.word.q.val());
        // What follows asks the RAMs first and heeds the count last, as the reverse is too long a path.
        self.updated.d.next.chunks = 1.into();
        self.is_next.next = !self.chunk.val().any();
        self.is_repeat.next = false;
        if self.taken.read_data.val().count == self.candidate.val().count {
            self.updated.d.next.chunks = self.taken.read_data.val().chunks + 1;
            self.is_next.next = self.chunk.val() == bits::<11>(self.taken.read_data.val().chunks);
            self.is_repeat.next = bits::<16>(self.taken.read_data.val().words)
                .get_bit(self.word.q.val())
                && self.stored.val().get_bit(self.chunk.val().get_bits::<SET_EXPONENT>(0));
        }
        self.grown.d.next =
            self.set.val() | (bits::<32>(true) << self.chunk.val().get_bits::<SET_EXPONENT>(0));
        self.node.d.next = self.candidate.val().node.get_bits::<5>(0);
        self.reflects.d.next = self.candidate.val().opcode == Opcode::WriteReflect
            || self.candidate.val().opcode == Opcode::Reflect;
        self.verdict.d.next = 0.into();
        self.verdict.d.next.chunk = self.chunk.val().get_bits::<9>(0);
        self.verdict.d.next.round = self.generation.val().round;
        self.verdict.d.next.count = self.candidate.val().count;
        if !self.has_session.val() {
            self.verdict.d.next.is_stranger = true;
        } else if self.is_barred.val() || self.chunk.val() > self.most_chunk.val() {
            self.verdict.d.next.is_refused = true;
        } else if self.is_repeat.val() {
            self.verdict.d.next.role = Role::Repeat;
        } else if self.candidate.val().opcode != Opcode::WriteReflect || self.is_next.val() {
            self.verdict.d.next.role = Role::Chunk;
        } else {
            self.verdict.d.next.is_refused = true;
        }

        self.fate.next = self.verdict.q.val();
        self.fate.next.awaits_verdict = self.reflects.q.val() && self.candidate.val().is_last;
        if self.candidate.val().is_damaged {
            self.fate.next.role = Role::Pass;
            self.fate.next.is_stranger = false;
            self.fate.next.is_refused = false;
        }
        self.lets_in.next = self.judge.val() && self.fate.val().role == Role::Chunk;
        self.served.next = bits::<32>(self.lets_in.val()) << self.node.q.val();
        self.sets.write.next = self.lets_in.val() && self.word.q.val() != self.spill.val();
        self.sets.write_address.next =
            (bits::<16>(self.word.q.val()) << self.row_bits.val()) | self.address.q.val();
        self.sets.write_data.next = self.grown.q.val();
        self.forget.ready.next = !self.judge.val();
        self.taken.write.next = self.forget.valid.val();
        self.taken.write_address.next = self.forget.data.val();
        self.taken.write_data.next = 0.into();
        if self.judge.val() {
            self.taken.write.next = self.lets_in.val();
            self.taken.write_address.next = self.address.q.val();
            self.taken.write_data.next = self.updated.q.val();
        }
    }
}
