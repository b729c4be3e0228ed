//! What the blocks of a node hand one another.

use crate::prelude::*;
use crate::wire::{Atomic, Opcode, Status};

layout! {
    /// The command that will wait in the next cycle, if any does, so that it can be looked up early.
    pub struct Upcoming {
        node: Word<10>,
        tag: Word<6>,
        is_read: bool,
    }

    /// What an initiator remembers of a command, by tag.
    pub struct Transfer {
        opcode: Opcode,
        node: Word<10>,
        generation: Word<7>,
        /// The words that cross the wire, less one.
        span: Word<14>,
        first_lane: Word<3>,
        last_lane: Word<3>,
        atomic: Atomic,
        /// With recovery: the run of chunks that is announced, and the operation's count.
        first: Word<9>,
        last: Word<9>,
        count: Word<2>,
    }

    /// A grant, or a read request, which is a grant too: one chunk that this node must send.
    pub struct Order {
        is_write: bool,
        tag: Word<6>,
        ticket: Word<5>,
        chunk: Word<11>,
        /// A write's grant has the low three bits alone.
        generation: Word<7>,
        /// The rest is for a read: who asks, and for which words. None means that it is denied.
        node: Word<10>,
        word_address: Word<37>,
        words: Word<6>,
        /// The lanes at which the range starts in the first of them, and ends in the last.
        first_lane: Word<3>,
        last_lane: Word<3>,
    }

    /// Who wants which bytes of this node's memory.
    pub struct Claim {
        node: Word<10>,
        tag: Word<6>,
        generation: Word<7>,
        first: Word<40>,
        last: Word<40>,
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
        claim: Claim,
        opcode: Opcode,
        atomic: Atomic,
        chunk: Word<11>,
        is_last: bool,
        /// How many of its words are held.
        words: Word<6>,
        denied: bool,
        /// It is damaged, so nothing else here can be trusted, and nobody is answered.
        discard: bool,
    }

    /// The message that the sender is at.
    pub struct Sending {
        /// It takes its data from the user.
        fetching: bool,
        /// Its /MS/ is shown to the link; its /MT/ is built in this cycle.
        starting: bool,
        sealing: bool,
        is_eager: bool,
        opcode: Opcode,
        node: Word<10>,
        tag: Word<6>,
        chunk: Word<11>,
        generation: Word<7>,
    }

    pub struct Completion {
        tag: Word<6>,
        status: Status,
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
    /// What has arrived, one cycle after the link showed it. At most one of `opened`, `word_valid`,
    /// `ended` and `short_valid` is high.
    pub struct Arrival / ArrivalSink {
        /// A message starts. `start` holds until it has ended.
        opened: Out = bool,
        start: Out = crate::wire::Start,
        /// It came with no grant, so it may have overtaken other chunks.
        is_eager: Out = bool,
        /// `data` is a word of its payload, or of its header.
        word_valid: Out = bool,
        data: Out = Word<64>,
        /// `data` is its /MT/, and `intact` says whether its CRC holds.
        ended: Out = bool,
        intact: Out = bool,
        /// It has ended only because the switch took it back, and will come again.
        withdrawn: Out = bool,
        short_valid: Out = bool,
        short: Out = crate::wire::Short,
        /// The tag of whichever of these it is.
        tag: Out = Word<6>,
    }
}

bus! {
    /// A new command, as each table by tag takes it in the one cycle of `valid`. It holds from then
    /// until it has been announced.
    pub struct Entry / EntrySink {
        valid: Out = bool,
        tag: Out = Word<6>,
        transfer: Out = Transfer,
        header: Out = crate::wire::Header,
        /// The words that are announced, less one: all of them, but with recovery those of the run.
        span: Out = Word<14>,
        /// It replaces an earlier announcement of the same command, and has no `header`.
        is_repair: Out = bool,
        /// It waits for the wire.
        announcing: Out = bool,
    }
}

bus! {
    /// What the transport sees of one plane, besides its arrivals, and how it steers it.
    pub struct Hooks / HooksSink {
        link_up: Out = bool,
        /// The entry's announcement is taken.
        announced: Out = bool,
        /// The tags whose grants may be used, and the one that has just started a chunk.
        usable: In = Word<64>,
        sent: Out = Word<64>,
        /// The tags whose chunks wait in this node for the far one's credit.
        waiting: Out = Word<64>,
        sending: Out = Sending,
        /// The number on its path of the chunk that is being sent.
        number: In = Word<6>,
        /// The index that the arriving message's chunk has in its whole transfer.
        chunk: In = Word<11>,
        order_valid: Out = bool,
        order: Out = Order,
        order_done: Out = bool,
        drained: Out = bool,
        /// A chunk enters the placer, the cycle after its /MT/: whether it is damaged, and the last.
        chunk_queued: Out = bool,
        is_damaged: Out = bool,
        is_last: Out = bool,
        /// The placer takes up its next chunk, and is not to write it.
        chunk_taken: Out = bool,
        is_spurned: In = bool,
    }
}

bus! {
    /// A placer's dealings with those of the other planes.
    pub struct Queuing / QueuingSink {
        /// It could take up its next chunk, and that is more than a plain write.
        wants: Out = bool,
        is_exclusive: Out = bool,
        /// A chunk that it has taken up is not yet acknowledged.
        is_busy: Out = bool,
        /// The guards see its claim, and it may take that chunk up, which it does.
        has_turn: In = bool,
        may_take: In = bool,
        takes: Out = bool,
    }
}

bus! {
    /// The placer's dealings with the guards. Masks have a bit for each guard.
    pub struct Guarding / GuardingSink {
        /// The range of the next chunk. The three answers describe that of the cycle before.
        claim: Out = Claim,
        /// It overlaps a guarded range.
        conflict: In = bool,
        /// The guard that its earlier chunks opened.
        own: In = Word<8>,
        /// A guard that it could open.
        vacant: In = Word<8>,
        /// The guard that the chunk is let in under, in the cycle in which it is.
        admit: Out = Word<8>,
        /// Guards with a chunk on its way into memory.
        pinned: Out = Word<8>,
        /// The guard whose chunk is finished, whether that went well, and whether it was the last.
        settle: Out = Word<8>,
        settled_well: Out = bool,
        settled_last: Out = bool,
        /// The placer has the digest unit to itself while `digesting` is high.
        digesting: Out = bool,
        word_valid: Out = bool,
        word: Out = DigestWord,
    }
}
