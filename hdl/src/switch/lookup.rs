//! From a matched pair to one chunk of one transfer.

use super::announcements::Demand;
use super::scheduler::WRITE_OVERHEAD;
use crate::Config;
use crate::common::{OneHotIndex, Table};
use crate::prelude::*;
use crate::wire::{Chunking, Kind, Opcode, Start};

constants! {
    /// A chunk that no transfer has. A node skips a grant for it.
    pub(crate) NO_CHUNK = 0x7FF;
    /// The most words of a transfer that counts as short, less one.
    pub SHORT_SPAN = 7;
}

layout! {
    struct Announced {
        span: Word<14>,
        generation: Word<3>,
    }

    /// A chunk that has been granted.
    pub struct Booking {
        /// The /MS/ of the read request to pass on, or a grant in the same layout.
        order: Word<64>,
        blocks: Word<6>,
        long: bool,
    }
}

/// Serves one port's writes, or its reads: finds the next chunk of the demand that has been picked.
///
/// Latency: 1 cycle from `peer`, more while that request is still arriving. If the demand has gone since it
/// was matched, the order is a grant for no chunk, so that the node and the port still count alike.
#[derive(Default, LogicBlock, Settle)]
pub struct Lookup {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub port_number: Signal<In, Word<10>>,
    pub demand_valid: Signal<In, bool>,
    pub demand: Signal<In, Demand>,
    /// Slots that have had no chunk yet, and the one that is still arriving.
    pub untouched: Signal<In, Word<64>>,
    pub incomplete: Signal<In, Word<64>>,
    /// One-hot: the best slot for a peer that may be matched, and a cycle later that peer, if it is.
    pub pick: Signal<In, Word<64>>,
    pub peer: Signal<In, Word<32>>,
    /// One-hot for one cycle: the peer that `booking` is for, its slot, and that slot if it is done.
    pub booked: Signal<Out, Word<32>>,
    pub served: Signal<Out, Word<64>>,
    pub finished: Signal<Out, Word<64>>,
    pub booking: Signal<Out, Booking>,
    /// A cycle later: the slot if it is not done, and the span that it has left.
    pub shrunk: Signal<Out, Word<64>>,
    pub span_left: Signal<Out, Word<14>>,
    announced: Table<Announced>,
    progress: Table<Word<11>>,
    slot_index: OneHotIndex,
    chunking: Chunking,
    picked: Reg<Word<64>>,
    /// The peer whose request is waited for.
    held_peer: Reg<Word<32>>,
    found_peer: Reg<Word<32>>,
    found: Reg<Word<64>>,
    is_void: Reg<bool>,
    tag: Reg<Word<6>>,
    span: Reg<Word<14>>,
    generation: Reg<Word<3>>,
    chunk: Reg<Word<11>>,
    unfinished: Reg<Word<64>>,
    rest: Reg<Word<14>>,
    reads: Param<bool>,
    /// A chunk's blocks beside its data: a response has no header.
    overhead: Param<Word<6>>,
    chunk_words: Param<Word<14>>,
    entry: Signal<Local, Announced>,
    matched: Signal<Local, Word<32>>,
    order: Signal<Local, Start>,
}

impl Lookup {
    /// The lookup for reads, or else for writes.
    pub fn new(config: &Config, reads: bool) -> Self {
        let [picked, found, unfinished] = [config.tags; 3].map(Reg::narrow);
        Self {
            announced: Table::new(config.tags),
            progress: Table::new(config.tags),
            chunking: Chunking::new(config),
            held_peer: Reg::narrow(if reads { config.ports } else { 0 }),
            picked,
            found_peer: Reg::narrow(config.ports),
            found,
            tag: Reg::narrow(config.tag_bits()),
            span: Reg::narrow(config.span_bits()),
            chunk: Reg::narrow(config.chunk_bits()),
            unfinished,
            rest: Reg::narrow(config.span_bits()),
            reads: Param::new(reads),
            overhead: Param::new(WRITE_OVERHEAD - usize::from(reads)),
            chunk_words: Param::new(config.chunk_words()),
            ..Self::default()
        }
    }
}

impl Logic for Lookup {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, held_peer, picked, found_peer, found, is_void, tag, span, generation
        );
        dff_setup!(self, clock, chunk, unfinished, rest);
        clock!(self, clock, announced, progress);
        self.entry.next.span = self.demand.val().span;
        self.entry.next.generation = self.demand.val().generation;
        self.announced.write.next = self.demand_valid.val();
        self.announced.write_address.next = bits::<16>(self.demand.val().tag);
        self.announced.write_data.next = self.entry.val();

        self.slot_index.mask.next = self.picked.q.val();
        self.announced.read_address.next = bits::<16>(self.slot_index.position.val());
        self.progress.read_address.next = bits::<16>(self.slot_index.position.val());
        self.matched.next = self.peer.val() | self.held_peer.q.val();
        self.picked.d.next = self.pick.val();
        self.held_peer.d.next = 0.into();
        self.found_peer.d.next = self.matched.val();
        self.found.d.next = self.picked.q.val();
        if self.reads.val() && (self.picked.q.val() & self.incomplete.val()).any() {
            self.held_peer.d.next = self.matched.val();
            self.found_peer.d.next = 0.into();
            if self.matched.val().any() {
                self.picked.d.next = self.picked.q.val();
            }
        }
        self.is_void.d.next = !self.picked.q.val().any();
        self.tag.d.next = self.slot_index.position.val();
        self.span.d.next = self.announced.read_data.val().span;
        self.generation.d.next = self.announced.read_data.val().generation;
        self.chunk.d.next = self.progress.read_data.val();
        if (self.picked.q.val() & self.untouched.val()).any() {
            self.chunk.d.next = 0.into();
        }

        self.chunking.span.next = self.span.q.val();
        self.chunking.chunk.next = self.chunk.q.val();
        self.order.next = 0.into();
        self.order.next.kind = Kind::Grant;
        self.order.next.node = bits::<10>(self.generation.q.val());
        self.order.next.tag = self.tag.q.val();
        self.order.next.chunk = self.chunk.q.val();
        if self.reads.val() {
            self.order.next.node = self.port_number.val();
            self.order.next.opcode = Opcode::Read;
            self.order.next.blocks = 1.into();
        }
        if self.is_void.q.val() {
            self.order.next.chunk = NO_CHUNK.into();
        } else if self.reads.val() {
            self.order.next.kind = Kind::Start;
        }
        self.booking.next.order = self.order.val().into();
        self.booking.next.blocks = bits::<6>(self.chunk_words.val()) + self.overhead.val();
        if self.chunking.is_last.val() {
            self.booking.next.blocks = bits::<6>(self.span.q.val() & (self.chunk_words.val() - 1))
                + (self.overhead.val() + 1);
        }
        self.booking.next.long = self.span.q.val() > SHORT_SPAN;
        self.booked.next = self.found_peer.q.val();
        self.served.next = 0.into();
        if self.found_peer.q.val().any() {
            self.served.next = self.found.q.val();
        }
        self.finished.next = 0.into();
        self.unfinished.d.next = self.served.val();
        if self.chunking.is_last.val() {
            self.finished.next = self.served.val();
            self.unfinished.d.next = 0.into();
        }
        self.progress.write.next = self.found_peer.q.val().any() && !self.is_void.q.val();
        self.progress.write_address.next = bits::<16>(self.tag.q.val());
        self.progress.write_data.next = self.chunk.q.val() + 1;
        self.rest.d.next = self.span.q.val() - self.chunking.offset.val() - self.chunk_words.val();
        self.shrunk.next = self.unfinished.q.val();
        self.span_left.next = self.rest.q.val();

        if self.reset.val() {
            self.held_peer.d.next = 0.into();
            self.found_peer.d.next = 0.into();
        }
    }
}
