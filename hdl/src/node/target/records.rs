//! What the blocks of a target hand one another.

use crate::node::records::{Name, ReadWord};
use crate::prelude::*;
use crate::wire::{Atomic, Opcode, Short};

codes! {
    /// What a one-block message on its way out of a target means for the response cache.
    pub enum Role {
        /// Nothing.
        Pass,
        /// It acknowledges a chunk; says that one was cut short, as its memory had stalled for too long.
        Chunk,
        Interrupted,
        /// It is a reflect's verdict; a part of an old value or a digest.
        Verdict,
        Part,
        /// It is only sent if the chunk that it acknowledges has been placed before.
        Lookup,
        /// It is an initiator's probe, to be answered.
        Probe,
        /// It is a welcome, before which all that is known of its initiator is forgotten.
        Forget,
    }
}

layout! {
    /// Who wants which bytes of this node's memory.
    pub struct Claim {
        node: Word<10>,
        tag: Word<6>,
        generation: Word<7>,
        count: Word<2>,
        first: Word<40>,
        last: Word<40>,
        chunk: Word<11>,
    }

    /// What a chunk or a read request needs of a region.
    pub struct Access {
        node: Word<10>,
        key: Word<8>,
        first: Word<40>,
        last: Word<40>,
        read: bool,
        write: bool,
        atomic: bool,
    }

    /// A write chunk that waits for the memory.
    pub struct Placement {
        opcode: Opcode,
        atomic: Atomic,
        is_last: bool,
        is_eager: bool,
        is_repair: bool,
        /// How many of its words are held.
        words: Word<6>,
        is_denied: bool,
        /// It has no session; it is damaged, so nothing else here can be trusted.
        is_refused: bool,
        is_damaged: bool,
        /// It has not as many words as its header says.
        is_misshapen: bool,
        claim: Claim,
    }

    /// A chunk that has been let in, or is to be discarded.
    pub struct WriteJob {
        name: Name,
        word_address: Word<37>,
        words: Word<6>,
        /// An earlier copy has placed so many of them.
        placed: Word<5>,
        writes: bool,
        at_first: bool,
        is_last: bool,
        first_lane: Word<3>,
        last_lane: Word<3>,
        /// One-hot: the guard that it is under. Its one word is then perhaps the digest to expect.
        guard: Word<8>,
        is_digest: bool,
        is_atomic: bool,
        atomic: Atomic,
    }

    /// What that chunk's acknowledgement needs.
    pub struct Receipt {
        name: Name,
        round: Word<4>,
        chunk: Word<9>,
        count: Word<2>,
        /// A status, or the code for no session.
        code: Word<4>,
        /// None is sent; it is a notice that the chunk is lost.
        is_silent: bool,
        is_lost: bool,
        writes: bool,
        is_last: bool,
        guard: Word<8>,
    }

    /// A chunk has left the write engine. If it has waited for too long, only so many words were placed.
    pub struct Drained {
        is_stale: bool,
        placed: Word<5>,
    }

    /// A run of words to read.
    pub struct Burst {
        word_address: Word<37>,
        /// The words after the first.
        following: Word<6>,
        /// The lanes at which the range starts in the first of them, and ends in the last.
        first_lane: Word<3>,
        last_lane: Word<3>,
        /// Nothing is read.
        is_void: bool,
    }

    /// A one-block message for an initiator.
    pub struct Answer {
        message: Short,
        role: Role,
        /// The next one belongs to it, as a part does to its acknowledgement.
        continues: bool,
        plane: Word<2>,
        /// That of its operation.
        count: Word<2>,
        /// It is about the operation's last chunk.
        is_last: bool,
        /// The words of an interrupted chunk that were placed.
        placed: Word<5>,
    }

    /// What the response cache has found for a plane's repair.
    pub struct LookupResult {
        valid: bool,
        plane: Word<2>,
        is_duplicate: bool,
        placed: Word<5>,
    }

    /// Whether a peer's chunks are let in on one plane.
    pub struct Gate {
        /// That of its session, or 0.
        epoch: Word<3>,
        is_open: bool,
        phase: bool,
        /// That phase has been fenced, so it won't open again.
        is_fenced: bool,
    }

    /// A change to a plane's table of gates.
    pub struct GateUpdate {
        valid: bool,
        node: Word<10>,
        gate: Gate,
    }

    /// Asks whether an operation, or any of its node, is waiting. All but `starts` hold until the answer.
    pub struct Query {
        starts: bool,
        name: Name,
        any_tag: bool,
    }

    /// The answer, from the second cycle after `starts`.
    pub struct Presence {
        is_searching: bool,
        has_write: bool,
        has_read: bool,
    }

    /// A word on its way into a digest.
    pub struct DigestWord {
        data: Word<64>,
        strobe: Word<8>,
        first: bool,
        /// The word is no data, but the expected digest itself.
        literal: bool,
        /// The guard that it belongs to, one-hot.
        guard: Word<8>,
    }
}

bus! {
    /// A client of the read engine, from its side. Its words come in order, with zeros outside its range.
    pub struct Reads / ReadsSide {
        valid: Out = bool,
        ready: In = bool,
        burst: Out = Burst,
        word_valid: In = bool,
        word_ready: Out = bool,
        word: In = ReadWord,
        strobe: In = Word<8>,
        /// The word ends its burst.
        is_last: In = bool,
    }
}

bus! {
    /// A plane's dealings with those of the others, which share the guards.
    pub struct Queuing / QueuingSink {
        /// It could let its next chunk in, and that is more than a plain write.
        wants: Out = bool,
        is_exclusive: Out = bool,
        /// A chunk that it has let in is not yet acknowledged.
        is_busy: Out = bool,
        /// The guards see its claim, and it may let that chunk in, which it does.
        has_turn: In = bool,
        may_take: In = bool,
        takes: Out = bool,
    }
}

bus! {
    /// A plane's dealings with the guards. Masks have a bit for each guard.
    pub struct Guarding / GuardingSink {
        /// The range of the next chunk. The answers describe that of the cycle before.
        claim: Out = Claim,
        /// It overlaps a guarded range.
        conflict: In = bool,
        /// The guard that its earlier chunks opened, and whether it is the next that this expects.
        own: In = Word<8>,
        in_order: In = bool,
        /// A guard that it could open.
        vacant: In = Word<8>,
        /// The guard that the chunk is let in under, in the cycle in which it is.
        admit: Out = Word<8>,
        /// The guard whose chunk is finished, whether that went well, and whether it was the last.
        settle: Out = Word<8>,
        settled_well: Out = bool,
        settled_last: Out = bool,
        /// The write engine has the digest unit to itself while `digesting` is high.
        digesting: Out = bool,
        word_valid: Out = bool,
        word: Out = DigestWord,
    }
}
