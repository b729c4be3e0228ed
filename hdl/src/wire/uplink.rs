//! What crosses the cable between a leaf and a spine. `docs/design/tiers.md` explains it.

use super::{Kind, Opcode, Short};
use crate::prelude::*;

constants! {
    /// A spine greets with this plus the number of its uplink, and a leaf with its own number.
    pub SPINE_NUMBERS = 32;
    /// The bits of a permit that stand before the envelope's `ticket`.
    pub PERMIT_SPLIT = 6;
    /// Those that stand before its `serial`.
    pub SERIAL_SPLIT = 8;
    /// The bits of a relayed message that stand before the O code of its note, from the first behind `kind`.
    pub NOTE_SPLIT = 21;
    /// The `ticket` of an empty chunk that is a flush. With 0 it is a void.
    pub FLUSH_TICKET = 1;
    /// The `permit` of an `unreachable` that answers a read.
    pub REFUSED_READ = 1;
    /// That of a `queued` from the leaf that holds a write's demand.
    pub HELD_WRITE = 2;
}

layout! {
    /// What the leaf of a chunk's destination gives that chunk as it admits it.
    pub struct Permit {
        /// The chunk's place at that leaf
        slot: Word<4>,
        /// Counts the chunks that have been given up in that slot, so that one which comes after all is not kept
        losses: Word<4>,
        /// Counts the admissions to that node. A chunk doesn't carry it.
        serial: Word<8>,
    }

    /// The /MS/ of a message on an uplink. A chunk's source and tag stay with its permit.
    pub struct Envelope {
        block_type: Word<8>,
        kind: Kind,
        /// The destination
        node: Word<9>,
        /// It stands in the place of a chunk, and has no /MD/.
        is_empty: bool,
        /// Bits 5:0 of the permit
        permit_low: Word<6>,
        /// A chunk's own. In a relay, the `kind` of its message. In an empty chunk, 0 for a void and 1 for a flush.
        ticket: Word<5>,
        o_code: Word<4>,
        /// A chunk's own. In any other message, the permit's `serial`.
        chunk: Word<9>,
        /// Bits 7:6 of the permit
        permit_high: Word<2>,
        /// A chunk's own, and 0 in a relay. It is one of these
        opcode: Opcode,
        /// How many /MD/ blocks follow
        blocks: Word<6>,
        /// A CRC-8, which each link checks
        check: Word<8>,
    }

    /// The second block of a relay.
    pub struct Note {
        block_type: Word<8>,
        kind: Kind,
        /// Bits 23:3 of the message
        low: Word<21>,
        o_code: Word<4>,
        /// Its bits 35:24
        high: Word<12>,
        /// A CRC-16 over the message, the permit and the destination, from leaf to leaf
        check: Word<16>,
    }

    /// A one-block message from one leaf to another. Three kinds have a meaning of their own here: `start` admits
    /// a read's chunk, `grant` a write's, and `end` is a query.
    pub struct Relay {
        /// Its `node` is the source.
        message: Short,
        permit: Word<16>,
        /// The destination
        node: Word<10>,
    }

    /// The argument of a relay that admits a chunk.
    pub struct AdmissionArgument {
        /// The chunk's index in its round
        chunk: Word<9>,
        /// Its words, less one
        span: Word<5>,
        /// As in the notify
        generation: Word<3>,
    }

    /// A one-block message of the kind `credit` on an uplink. It counts blocks.
    pub struct UplinkCredit {
        kind: Kind,
        /// In a credit, the count that the sender may reach. In a report, one that it has reached.
        count: Word<11>,
        /// It is for chunks, and else for relays.
        is_data: bool,
        /// It comes from the sender of those.
        is_report: bool,
        reserved: Word<20>,
    }

    /// A one-block message of the kind `notify` on an uplink.
    pub struct Advert {
        kind: Kind,
        /// The leaves are those whose queue at the spine is crowded.
        is_crowding: bool,
        /// A bit for each leaf that a spine reaches. A leaf sets its own bit while it hears the spine.
        leaves: Word<32>,
    }
}

const _: () = assert!(Envelope::BITS == 64 && Note::BITS == 64 && Relay::BITS == 62);
const _: () = assert!(UplinkCredit::BITS == Short::BITS && Advert::BITS == Short::BITS);
