//! What the parts of a node hand one another. Those of the initiator and the target have their own files.

use crate::link::RxClass;
use crate::prelude::*;
use crate::wire::{Opcode, Short, Start, Status};

layout! {
    /// An operation, as both of its ends know it: the node at the other end, and the initiator's tag.
    pub struct Name {
        node: Word<10>,
        tag: Word<6>,
    }

    /// Something has happened to the operation under a tag.
    pub struct TagEvent {
        valid: bool,
        tag: Word<6>,
    }

    pub struct Completion {
        tag: Word<6>,
        status: Status,
    }

    /// A message to send: the fields of its /MS/ and its /MT/.
    pub struct Message {
        opcode: Opcode,
        node: Word<10>,
        tag: Word<6>,
        ticket: Word<5>,
        chunk: Word<11>,
        blocks: Word<6>,
        outcome: Word<2>,
        generation: Word<7>,
        sequence: Word<8>,
        /// It gets the next number of its path.
        is_numbered: bool,
        /// Its operation has timed out, so its data is taken and nothing is sent.
        is_void: bool,
    }

    /// Leave to send one chunk of a round, which counts its chunks from 0.
    pub struct Grant {
        tag: Word<6>,
        ticket: Word<5>,
        chunk: Word<11>,
        /// The low bits of the round.
        round: Word<3>,
    }

    /// A word that has been read from this node's memory.
    pub struct ReadWord {
        data: Word<64>,
        error: bool,
    }
}

bus! {
    /// What has arrived, one cycle after the lane showed it. At most one of `opened`, `word_valid`,
    /// `ended` and `short_valid` is high.
    pub struct Arrival / ArrivalSink {
        /// A message starts. `start` holds until it has ended.
        opened: Out = bool,
        start: Out = Start,
        /// It came with no grant, so it may have overtaken other chunks.
        is_eager: Out = bool,
        /// `data` is a word of its payload, or its header.
        word_valid: Out = bool,
        data: Out = Word<64>,
        /// `data` is its /MT/, and `intact` says whether its CRC holds. That comes late in the cycle.
        ended: Out = bool,
        intact: Out = bool,
        /// It has ended only because the switch took it back, and will come again.
        withdrawn: Out = bool,
        short_valid: Out = bool,
        short: Out = Short,
        class: Out = RxClass,
        /// The tag of whichever of these it is.
        tag: Out = Word<6>,
        /// The block that will be `data` in the next cycle, and its tag if it has one. They start the
        /// lookups and sums that there would otherwise be no time for.
        upcoming: Out = Word<64>,
        upcoming_tag: Out = Word<6>,
    }
}

bus! {
    /// A target's responses, on their way to the sender.
    pub struct Responses / ResponsesSink {
        /// The next word is on `word_`, or will be in the next cycle.
        has_data: Out = bool,
        word_valid: Out = bool,
        word_ready: In = bool,
        word: Out = ReadWord,
        /// The oldest response has been sent.
        finished: In = bool,
    }
}

bus! {
    /// What a target has received, on its way to the grant FIFO and to the credits.
    pub struct Reception / ReceptionSink {
        /// A read request is to be answered with `response`, if `request_fits`.
        request_valid: Out = bool,
        response: Out = Message,
        request_fits: In = bool,
        /// A write chunk starts, and is held if `chunk_fits`; one has left its place.
        chunk_seen: Out = bool,
        chunk_fits: In = bool,
        chunk_freed: Out = bool,
    }
}

bus! {
    /// An initiator's messages, on their way to the sender. An offer may be taken back.
    pub struct Requests / RequestsSink {
        read_valid: Out = bool,
        read_ready: In = bool,
        read: Out = Message,
        /// A message whose data is being fetched. It has a ticket, so no later response may pass it.
        write_valid: Out = bool,
        write_ready: In = bool,
        write: Out = Message,
        is_granted: Out = bool,
        word_valid: Out = bool,
        word_ready: In = bool,
        word: Out = Word<64>,
        /// The tag of the message that is being built; it is one of these; the header of that tag.
        tag: In = Word<6>,
        is_building: In = bool,
        header: Out = Word<64>,
    }
}

bus! {
    /// The credits for what an initiator sends with no grant, from its side.
    pub struct SendCredits / SendCreditsSide {
        /// The far end has room for a chunk; for a read request. Each allows for a spend after 2 cycles.
        has_chunk: In = bool,
        has_request: In = bool,
        /// With no switch: the target holds nothing that this node has sent to itself.
        has_own_place: In = bool,
        spend_chunk: Out = bool,
        spend_request: Out = bool,
    }
}
