//! The formats of the rings, and what the queue's blocks tell one another.

use crate::node::Operation;
use crate::prelude::*;
use crate::wire::Status;

constants! {
    /// A descriptor has 2 to this power bytes, and so has an entry of the completion ring.
    pub DESCRIPTOR_EXPONENT = 5;
    pub ENTRY_EXPONENT = 3;
    /// A descriptor moves 2 to this power bytes at most.
    pub LONGEST_EXPONENT = 24;
    /// Descriptors that are under way at most, and more than the segments that are.
    pub(crate) MOST_OPEN = 16;
}

layout! {
    /// The first word of a descriptor. The remote address, the source and the destination follow it.
    pub struct Control {
        op: Word<8>,
        key: Word<8>,
        node: Word<16>,
        length: Word<32>,
    }

    /// The low half of an entry of the completion ring. Its high half is zero.
    pub struct Entry {
        /// How many descriptors came before this one.
        number: Word<16>,
        status: Status,
        reserved: Word<11>,
        /// High in the ring's first lap, and in every second one after that.
        phase: bool,
    }

    /// A command of the node.
    pub struct Request {
        op: Operation,
        tag: Word<6>,
        node: Word<10>,
        key: Word<8>,
        address: Word<40>,
        length: Word<17>,
    }

    /// Whom a transfer is for.
    pub struct Purpose {
        /// It is a ring's, and else a segment's.
        is_ring: bool,
        /// The segment's tag, or the record of the descriptor whose completion this is.
        name: Word<6>,
        entry: Entry,
    }

    /// Bytes to move between memory and a buffer.
    pub struct Transfer {
        address: Word<40>,
        /// Their number, less one.
        extent: Word<12>,
        /// Where the buffer has the first.
        position: Word<16>,
        purpose: Purpose,
    }

    /// One word of memory that a transfer touches.
    pub struct Access {
        word_address: Word<37>,
        /// At least so many words of the transfer follow it, and all of them if that is under 32.
        following: Word<6>,
        is_last: bool,
        strobe: Word<8>,
        /// Where the buffer has its lane 0.
        position: Word<16>,
        purpose: Purpose,
    }

    /// What is known of a descriptor, as of its latest segment.
    pub struct Extent {
        number: Word<16>,
        /// Its segments so far, and whether those are all.
        segments: Word<5>,
        is_whole: bool,
    }

    /// The part of a descriptor that one command carries.
    pub struct Segment {
        request: Request,
        /// `ok`, or why it goes no further.
        refusal: Status,
        /// It is known to be a reduction, and of which group.
        takes_round: bool,
        has_source: bool,
        source: Transfer,
        has_destination: bool,
        destination: Transfer,
        /// Its descriptor's record.
        record: Word<4>,
        extent: Extent,
    }

    /// How a segment has ended.
    pub struct Ending {
        tag: Word<6>,
        status: Status,
    }

    /// How a descriptor has.
    pub struct Outcome {
        record: Word<4>,
        number: Word<16>,
        status: Status,
    }

    /// Eight bytes for a buffer, from any of its bytes on.
    pub struct BufferWrite {
        strobe: Word<8>,
        position: Word<16>,
        data: Word<64>,
    }

    /// A word that memory gave.
    pub struct Fetched {
        data: Word<64>,
        error: bool,
    }
}

bus! {
    /// The fields of the `queue` registers.
    pub struct RingRegisters {
        enable: In = bool,
        /// Once it is disabled and idle, its counts start again from 0.
        restart: In = bool,
        /// Each ring has 2 to this power places.
        exponent: In = Word<4>,
        descriptors: In = Word<40>,
        completions: In = Word<40>,
        /// Counts, which wrap: the descriptors that software has written, and the completions that it has read.
        produced: In = Word<16>,
        consumed: In = Word<16>,
        /// The completions that are in memory; some have not been read; no descriptor is under way.
        completed: Out = Word<16>,
        has_unread: Out = bool,
        is_idle: Out = bool,
    }
}
