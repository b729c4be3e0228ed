//! The user's ports of a node, from the node's side. `docs/reference/node.md` has their timing.
//!
//! Each `valid` and `ready` pair is a stream, as [`Source`] describes. Data is in the byte lanes of its
//! remote address, as on AXI: word 0 of a transfer is the aligned word that holds its first byte.

use crate::prelude::*;
use crate::wire::Status;

codes! {
    /// What a command asks for. A reserved code completes `denied`.
    pub enum Operation {
        Read,
        Write,
        WriteReflect,
        /// Its one fetched word has the expected digest in its low 32 bits.
        Reflect,
        /// The atomics act on 4 or 8 aligned bytes, and return the old value. Word 0 is the operand.
        FetchAdd,
        Swap,
        /// Word 0 is the expected value, and word 1 the new one.
        CompareSwap,
        /// A node's part in a reduction of the group `node`. Its `address` is the low bits of its
        /// [`Terms`](crate::wire::Terms).
        Reduce,
        Reserved8,
        Reserved9,
        Reserved10,
        Reserved11,
        Reserved12,
        Reserved13,
        Reserved14,
        Reserved15,
    }
}

bus! {
    /// Commands. The user picks a tag below the configured `tags`, and may use it again from the
    /// cycle after its completion is taken. A command whose tag is in use waits, and so do later ones.
    /// One is taken in every second cycle at most.
    pub struct CommandPort / CommandSide {
        valid: In = bool,
        ready: Out = bool,
        op: In = Operation,
        tag: In = Word<6>,
        node: In = Word<10>,
        address: In = Word<40>,
        /// In bytes, from 1.
        length: In = Word<17>,
        /// The key of the target's region.
        key: In = Word<8>,
    }
}

bus! {
    /// Write data. The node asks for a word by tag and offset, and the user answers each request in
    /// order, one cycle later or more. The user keeps the data until the completion.
    pub struct FetchPort / FetchSide {
        valid: Out = bool,
        ready: In = bool,
        tag: Out = Word<6>,
        /// In words.
        offset: Out = Word<14>,
        data_valid: In = bool,
        data_ready: Out = bool,
        data: In = Word<64>,
    }
}

bus! {
    /// Read data, which can't be held up. It is good only if its completion says so, and a later
    /// word for the same place replaces an earlier one. A reflect returns the target's digest here,
    /// in lanes 0 to 3 of word 0, and an atomic the old value, in word 0. Both come two lanes at a time.
    pub struct ReadDataPort / ReadDataSide {
        valid: Out = bool,
        tag: Out = Word<6>,
        /// In words.
        offset: Out = Word<14>,
        /// The byte lanes that belong to the transfer.
        strobe: Out = Word<8>,
        data: Out = Word<64>,
    }
}

bus! {
    /// Completions: exactly one for each command.
    pub struct CompletionPort / CompletionSide {
        valid: Out = bool,
        ready: In = bool,
        tag: Out = Word<6>,
        status: Out = Status,
    }
}

bus! {
    /// Writes to this node's memory, in bursts of one chunk. The memory raises `done` for one cycle,
    /// one cycle or more after it takes a `last` word, once reads would see the burst.
    ///
    /// If the memory stalls for so long that the writer may be told `unknown`, the remaining words of
    /// the burst, the waiting one too, lose their strobes.
    pub struct MemoryWritePort / MemoryWriteSide {
        valid: Out = bool,
        ready: In = bool,
        /// In bytes, and a multiple of 8.
        address: Out = Word<40>,
        data: Out = Word<64>,
        strobe: Out = Word<8>,
        last: Out = bool,
        /// How many words of the burst follow this one, at the next addresses.
        following: Out = Word<6>,
        /// The initiator, and its tag.
        node: Out = Word<10>,
        tag: Out = Word<6>,
        done: In = bool,
        /// With `done`: the burst failed.
        error: In = bool,
    }
}

bus! {
    /// Reads of this node's memory. The memory answers each in order, one cycle later or more.
    pub struct MemoryReadPort / MemoryReadSide {
        valid: Out = bool,
        ready: In = bool,
        /// In bytes, and a multiple of 8.
        address: Out = Word<40>,
        /// How many reads of the next addresses follow this one, with no other between them.
        following: Out = Word<6>,
        data_valid: In = bool,
        data_ready: Out = bool,
        data: In = Word<64>,
        /// With `data_valid`: the word couldn't be read.
        error: In = bool,
    }
}

bus! {
    /// The application's side of reflect. The node offers a guarded range whose digest matched. From
    /// the cycle after it takes an offer, the application may answer it, in any order with others.
    /// An offer that expires before it is taken is withdrawn.
    pub struct ApplicationPort / ApplicationSide {
        valid: Out = bool,
        ready: In = bool,
        id: Out = Word<8>,
        /// The initiator, and its tag.
        node: Out = Word<10>,
        tag: Out = Word<6>,
        address: Out = Word<40>,
        length: Out = Word<17>,
        answer_valid: In = bool,
        answer_id: In = Word<8>,
        /// Commit, or else reject.
        answer_commit: In = bool,
        /// The answer of the cycle before named no open offer, and had no effect.
        answer_refused: Out = bool,
        /// A taken offer has lost its guard, and its initiator hears `unknown`.
        expired_valid: Out = bool,
        expired_id: Out = Word<8>,
    }
}

bus! {
    /// The regions in which this node's memory is open. Each cycle with `valid` replaces one slot, and
    /// reset closes them all. A slot past the configured `regions` is ignored.
    pub struct RegionPort / RegionSide {
        valid: In = bool,
        slot: In = Word<4>,
        base: In = Word<40>,
        /// In bytes. A region ends at the top of the address space at the latest.
        length: In = Word<41>,
        key: In = Word<8>,
        read: In = bool,
        write: In = bool,
        atomic: In = bool,
        /// A bit for each node that has these rights.
        initiators: In = Word<32>,
        /// From the cycle after a change, until each chunk that the old rights let in is done with
        /// the memory.
        settling: Out = bool,
    }
}
