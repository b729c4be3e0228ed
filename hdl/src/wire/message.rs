//! The memory blocks. Each layout lists its fields from bit 0, which is sent first.

use crate::prelude::*;

constants! {
    /// The O code that marks a type 0x4B block as a memory block.
    pub MEMORY_O_CODE = 0x9;
    /// A message's CRC-32, reflected: Ethernet's.
    pub MESSAGE_POLYNOMIAL = 0xEDB8_8320;
    /// A one-block message's CRC-16, reflected: x^16 + x^12 + x^5 + 1.
    pub SHORT_POLYNOMIAL = 0x8408;
    /// The CRC-8 of /MS/, reflected: x^8 + x^2 + x + 1.
    pub START_POLYNOMIAL = 0xE0;
    /// The /MT/ with which a switch takes back a chunk that has stalled: all its fields are zero.
    pub WITHDRAWAL_PAYLOAD = 0x9_0000_014B;
    /// Bytes in a word, as a power of two.
    pub WORD_EXPONENT = 3;
    /// The lengths that an atomic may have, each of which is also its alignment.
    pub ATOMIC_BYTES = 8;
    pub HALF_ATOMIC_BYTES = 4;
    /// The `outcome` in the /MT/ of an eager write that is a write-reflect.
    pub EAGER_REFLECT = 1;
}

codes! {
    /// What a memory control block is. All but the first two are one-block messages.
    pub enum Kind {
        /// /MS/: a message starts.
        Start,
        /// /MT/: it ends.
        End,
        /// /N/: a node has data to write.
        Notify,
        /// /G/: it may send one chunk.
        Grant,
        /// The result of a chunk, a reflect or an announcement.
        Ack,
        /// Half of the digest that a target read back, or a quarter of an atomic's old value.
        Digest,
        /// Counts that keep a node and its switch port agreed on free buffers.
        Credit,
        /// A notice of recovery; its argument starts with a further code.
        Extended,
    }

    /// What a message is for.
    pub enum Opcode {
        /// Asks for one chunk: a header.
        Read,
        /// Answers it: data.
        Response,
        /// A header and data.
        Write,
        /// The same, in a range that is guarded and then reflected.
        WriteReflect,
        /// A header and the expected digest.
        Reflect,
        /// A header and one or two operands.
        Atomic,
        /// A chunk of a reduction: a member's header and data, or the result's data.
        Reduce,
        /// Reserved; a word after the header holds a further code.
        Extended,
    }

    /// How a read went, in the /MT/ of its response.
    pub enum Outcome {
        Ok,
        Denied,
        Failed,
        Reserved,
    }

    /// What an atomic does. It stands in the /MT/ of its chunk, where a response has its outcome.
    pub enum Atomic {
        FetchAdd,
        Swap,
        /// Its operands are the expected value and then the new one.
        CompareSwap,
        Reserved,
    }

    /// How an operation ended. `docs/guide/operations.md` says what each promises.
    pub enum Status {
        Ok,
        Placed,
        Committed,
        Rejected,
        Mismatch,
        Busy,
        Denied,
        Failed,
        Unreachable,
        Unknown,
        Reserved10,
        Reserved11,
        Reserved12,
        Reserved13,
        Reserved14,
        Reserved15,
    }
}

layout! {
    /// The payload of /MS/. The link fills in `block_type`, `o_code` and `check`.
    pub struct Start {
        block_type: Word<8>,
        kind: Kind,
        /// The destination on the way into the switch, and the source on the way out. With no switch, bit 9 asks
        /// the far node to send the message back.
        node: Word<10>,
        /// The initiator's tag
        tag: Word<6>,
        /// The number of the grant that this message uses or is. A read request brings bits 2:0 of its span to the
        /// switch here.
        ticket: Word<5>,
        o_code: Word<4>,
        /// The chunk's index, or 0x7FF in an eager write. A read request brings the rest of its span to the switch
        /// here.
        chunk: Word<11>,
        /// What the message is for
        opcode: Opcode,
        /// How many /MD/ blocks follow, with the header
        blocks: Word<6>,
        /// A CRC-8, which each link checks
        check: Word<8>,
    }

    /// The first /MD/ of every message but a response. It names the whole transfer, not the chunk.
    pub struct Header {
        /// The first byte
        address: Word<40>,
        /// The length in bytes, less one
        extent: Word<16>,
        /// The region's key
        key: Word<8>,
    }

    /// The payload of /MT/. The link fills in `block_type` and `o_code`.
    pub struct End {
        block_type: Word<8>,
        kind: Kind,
        /// In an atomic, 0 is fetch-add, 1 swap and 2 compare-swap. In an eager write, 1 makes it a write-reflect.
        /// In a response, how the read went
        outcome: Outcome,
        /// Tells this use of the tag from earlier ones, so that a late reply can't complete a later command
        generation: Word<7>,
        /// 0 without recovery. With it, a chunk's numbering; or in a request, with `outcome` above it, the round's
        /// first chunk.
        sequence: Word<8>,
        /// Bits 3:0 of the CRC-32
        crc_low: Word<4>,
        o_code: Word<4>,
        /// Its bits 31:4
        crc_high: Word<28>,
    }

    /// A one-block message, as the link's users see it.
    pub struct Short {
        kind: Kind,
        /// As in /MS/. A grant has the generation of its notify here.
        node: Word<10>,
        /// As in /MS/. A credit has the base-2 logarithm of the words in a chunk here, and ends that disagree
        /// ignore each other.
        tag: Word<6>,
        /// What `kind` calls for
        argument: Word<17>,
    }

    /// The payload of a one-block message: a [`Short`] around the O code, and its check.
    pub struct ShortBlock {
        block_type: Word<8>,
        low: Word<24>,
        o_code: Word<4>,
        high: Word<12>,
        check: Word<16>,
    }

    /// The argument of /N/.
    pub struct NotifyArgument {
        /// The words that the transfer touches, less one
        span: Word<14>,
        /// The low bits of the round
        generation: Word<3>,
    }

    /// The argument of /G/.
    pub struct GrantArgument {
        /// The grant's number
        ticket: Word<5>,
        /// The chunk to send, or 0x7FF for a grant to skip
        chunk: Word<11>,
        reserved: bool,
    }

    /// The argument of an acknowledgement in version 1 of the wire, without recovery.
    pub struct AckArgument {
        status: Status,
        generation: Word<7>,
        /// The low bits of the chunk's index.
        chunk: Word<6>,
    }

    /// The argument of a digest message.
    pub struct DigestArgument {
        /// 16 bits of the value
        half: Word<16>,
        /// This is the second or the fourth part.
        high: bool,
    }

    /// The argument of a credit. Its counts are absolute and wrap, so each credit repairs a lost one.
    pub struct CreditArgument {
        /// The ticket of the switch's next grant, which a node sends back
        ticket: Word<5>,
        /// From the switch, the write chunks that it has sent. From a node, the count that they may reach.
        chunks: Word<5>,
        /// From a node, how many grants it can queue
        window: Word<4>,
        /// The node will use no earlier ticket.
        drained: bool,
        lane: Word<2>,
    }

    /// One block of a message, between a link and its user.
    pub struct Beat {
        /// A [`Start`], data or an [`End`].
        data: Word<64>,
        first: bool,
        last: bool,
    }
}

const _: () = assert!(Start::BITS == 64 && Header::BITS == 64 && End::BITS == 64);
const _: () = assert!(ShortBlock::BITS == 64 && Short::BITS == 36);
