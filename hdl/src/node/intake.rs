//! The target's front end.

use super::records::{Access, ArrivalSink, Claim, Order, Placement};
use crate::Config;
use crate::prelude::*;
use crate::wire::{
    Atomic, Chunking, EPOCH_MASK, End, GrantArgument, Header, Kind, Opcode, WORD_EXPONENT,
};

/// Turns grants and read requests into orders for the sender, and write chunks into placements, and
/// denies what lies outside the memory or the regions, or needs a capability that this node lacks.
///
/// Latency: 1 cycle from a grant or an /MT/.
/// Back-pressure: none; what has no room, or is malformed, is dropped and reported.
#[derive(Default, LogicBlock, Settle)]
pub struct Intake {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub memory_bytes: Signal<In, Word<40>>,
    pub arrival: ArrivalSink,
    /// What the open message needs, and whether the regions allow that of the cycle before.
    pub access: Signal<Out, Access>,
    pub allowed: Signal<In, bool>,
    /// One more order, or one more chunk, would fit.
    pub order_fits: Signal<In, bool>,
    pub chunk_fits: Signal<In, bool>,
    /// An order has come, and it is valid if it fits.
    pub has_order: Signal<Out, bool>,
    pub order_valid: Signal<Out, bool>,
    pub order: Signal<Out, Order>,
    /// A chunk has started, whether or not it fits.
    pub chunk_seen: Signal<Out, bool>,
    /// `arrival.data` is to be held.
    pub hold: Signal<Out, bool>,
    pub placement_valid: Signal<Out, bool>,
    pub placement: Signal<Out, Placement>,
    pub dropped: Signal<Out, bool>,
    /// An undamaged chunk or request was denied.
    pub refused: Signal<Out, bool>,
    /// The next word is a header.
    at_header: Reg<bool>,
    holding: Reg<bool>,
    held: Reg<Word<6>>,
    first: Reg<Word<40>>,
    last: Reg<Word<41>>,
    span: Reg<Word<14>>,
    key: Reg<Word<8>>,
    /// The header has bits that this configuration can't store.
    oversized: Reg<bool>,
    bounded: Reg<bool>,
    chunking: Chunking,
    /// What was worked out at /MT/, a cycle ago.
    request_done: Reg<bool>,
    chunk_done: Reg<bool>,
    intact: Reg<bool>,
    impossible: Reg<bool>,
    misshapen: Reg<bool>,
    is_last: Reg<bool>,
    opcode: Reg<Opcode>,
    atomic: Reg<Atomic>,
    node: Reg<Word<10>>,
    tag: Reg<Word<6>>,
    ticket: Reg<Word<5>>,
    chunk: Reg<Word<11>>,
    generation: Reg<Word<7>>,
    word_address: Reg<Word<37>>,
    words: Reg<Word<6>>,
    grant_done: Reg<bool>,
    lost: Reg<bool>,
    was_denied: Reg<bool>,
    has_guards: Param<bool>,
    has_atomics: Param<bool>,
    address_bits: Param<Word<6>>,
    extent_bits: Param<Word<5>>,
    chunk_words: Param<Word<6>>,
    /// The bits of a generation that all chunks of an operation share.
    name_mask: Param<Word<7>>,
    header: Signal<Local, Header>,
    trailer: Signal<Local, End>,
    grant: Signal<Local, GrantArgument>,
    claim: Signal<Local, Claim>,
    is_chunk: Signal<Local, bool>,
    is_reflect: Signal<Local, bool>,
    is_atomic: Signal<Local, bool>,
    is_served: Signal<Local, bool>,
    named: Signal<Local, Atomic>,
    denied: Signal<Local, bool>,
    discard: Signal<Local, bool>,
}

impl Intake {
    pub fn new(config: &Config) -> Self {
        Self {
            held: Reg::narrow(config.count_bits()),
            first: Reg::narrow(config.address_bits),
            last: Reg::narrow(config.address_bits.max(config.extent_bits()) + 1),
            span: Reg::narrow(config.span_bits()),
            chunking: Chunking::new(config),
            chunk: Reg::narrow(config.chunk_bits()),
            word_address: Reg::narrow(config.address_bits - WORD_EXPONENT),
            words: Reg::narrow(config.count_bits()),
            address_bits: Param::new(config.address_bits),
            extent_bits: Param::new(config.extent_bits()),
            chunk_words: Param::new(config.chunk_words()),
            name_mask: Param::new(if config.recovery { EPOCH_MASK } else { usize::MAX }),
            has_guards: Param::new(config.guards > 0),
            has_atomics: Param::new(config.atomics),
            ..Self::default()
        }
    }
}

impl Logic for Intake {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, at_header, holding, held, first, last, span, oversized, bounded);
        dff_setup!(
            self,
            clock,
            request_done,
            chunk_done,
            grant_done,
            intact,
            impossible,
            misshapen
        );
        dff_setup!(self, clock, is_last, opcode, node, tag, ticket, chunk, generation);
        dff_setup!(self, clock, word_address, words, lost, key, atomic, was_denied);
        self.header.next = self.arrival.data.val().into();
        self.trailer.next = self.arrival.data.val().into();
        self.grant.next = self.arrival.short.val().argument.into();
        self.is_reflect.next = self.arrival.start.val().opcode == Opcode::Reflect;
        self.is_atomic.next =
            self.has_atomics.val() && self.arrival.start.val().opcode == Opcode::Atomic;
        self.is_chunk.next = self.arrival.start.val().opcode != Opcode::Read
            && self.arrival.start.val().opcode != Opcode::Response;
        self.bounded.d.next = self.memory_bytes.val().any();

        // While the message arrives.
        self.chunk_seen.next = self.arrival.opened.val() && self.is_chunk.val();
        self.hold.next = self.arrival.word_valid.val()
            && self.holding.q.val()
            && !self.at_header.q.val()
            && !(self.held.q.val() & self.chunk_words.val()).any();
        self.held.d.next = self.held.q.val() + self.hold.val();
        if self.arrival.opened.val() {
            self.at_header.d.next = self.arrival.start.val().opcode != Opcode::Response;
            self.holding.d.next = self.is_chunk.val() && self.chunk_fits.val();
            self.held.d.next = 0.into();
        }
        if self.arrival.word_valid.val() && self.at_header.q.val() {
            self.at_header.d.next = false;
            self.first.d.next = self.header.val().address;
            self.key.d.next = self.header.val().key;
            self.last.d.next =
                bits::<41>(self.header.val().address) + bits::<41>(self.header.val().extent);
            self.span.d.next = (bits::<17>(self.header.val().extent)
                + bits::<17>(self.header.val().address.get_bits::<3>(0)))
            .get_bits::<14>(WORD_EXPONENT);
            self.oversized.d.next = (self.header.val().address >> self.address_bits.val()).any()
                || (self.header.val().extent >> self.extent_bits.val()).any();
        }

        // At its /MT/, or at a grant. The header's registers hold for two cycles more.
        self.chunking.span.next = self.span.q.val();
        self.chunking.chunk.next = self.arrival.start.val().chunk;
        self.request_done.d.next = self.arrival.ended.val()
            && self.arrival.start.val().opcode == Opcode::Read
            && !self.at_header.q.val()
            && self.arrival.intact.val();
        self.chunk_done.d.next = self.arrival.ended.val() && self.holding.q.val();
        self.grant_done.d.next =
            self.arrival.short_valid.val() && self.arrival.short.val().kind == Kind::Grant;
        self.intact.d.next = self.arrival.intact.val();
        self.named.next = Atomic::FetchAdd;
        if self.has_atomics.val() {
            self.named.next = bits::<2>(self.trailer.val().outcome).into();
        }
        self.atomic.d.next = self.named.val();
        match self.arrival.start.val().opcode {
            Opcode::WriteReflect => self.is_served.next = self.has_guards.val(),
            Opcode::Reflect => self.is_served.next = self.has_guards.val(),
            Opcode::Atomic => {
                self.is_served.next = self.has_atomics.val()
                    && self.named.val() != Atomic::Reserved
                    && !self.span.q.val().any()
                    && !self.first.q.val().get_bits::<3>(0).any()
                    && self.last.q.val().get_bits::<3>(0).all();
            }
            Opcode::Reduce => self.is_served.next = false,
            Opcode::Extended => self.is_served.next = false,
            _ => self.is_served.next = true,
        }
        // A reflect shows what the memory holds, and keeps writers out, so it needs both rights.
        self.access.next.node = self.arrival.start.val().node;
        self.access.next.key = self.key.q.val();
        self.access.next.first = self.first.q.val();
        self.access.next.last = bits::<40>(self.last.q.val());
        self.access.next.read = !self.is_chunk.val() || self.is_reflect.val();
        self.access.next.write = self.is_chunk.val() && !self.is_atomic.val();
        self.access.next.atomic = self.is_atomic.val();
        self.impossible.d.next = self.oversized.q.val()
            || !self.is_served.val()
            || self.chunking.beyond.val()
            || (self.last.q.val() >> self.address_bits.val()).any()
            || (self.bounded.q.val() && self.last.q.val() >= bits::<41>(self.memory_bytes.val()));
        self.is_last.d.next = self.chunking.is_last.val() || self.is_reflect.val();
        self.words.d.next = self.chunking.words.val();
        if self.is_reflect.val() {
            self.words.d.next = 1.into();
        }
        if self.is_atomic.val() && self.named.val() == Atomic::CompareSwap {
            self.words.d.next = 2.into();
        }
        self.misshapen.d.next = self.at_header.q.val();
        self.word_address.d.next = self.first.q.val().get_bits::<37>(WORD_EXPONENT)
            + bits::<37>(self.chunking.offset.val());
        self.opcode.d.next = self.arrival.start.val().opcode;
        self.node.d.next = self.arrival.start.val().node;
        self.tag.d.next = self.arrival.tag.val();
        self.ticket.d.next = self.arrival.start.val().ticket;
        self.chunk.d.next = self.arrival.start.val().chunk;
        self.generation.d.next = self.trailer.val().generation;
        if self.arrival.short_valid.val() {
            self.ticket.d.next = self.grant.val().ticket;
            self.chunk.d.next = self.grant.val().chunk;
            self.generation.d.next = bits::<7>(self.arrival.short.val().node);
        }

        self.denied.next = self.impossible.q.val() || !self.allowed.val();
        self.discard.next = !self.intact.q.val()
            || self.misshapen.q.val()
            || (!self.denied.val() && self.held.q.val() != self.words.q.val());
        self.has_order.next = self.request_done.q.val() || self.grant_done.q.val();
        self.order_valid.next = self.has_order.val() && self.order_fits.val();
        self.order.next.is_write = self.grant_done.q.val();
        self.order.next.tag = self.tag.q.val();
        self.order.next.ticket = self.ticket.q.val();
        self.order.next.chunk = self.chunk.q.val();
        self.order.next.generation = self.generation.q.val();
        self.order.next.node = self.node.q.val();
        self.order.next.word_address = self.word_address.q.val();
        self.order.next.words = self.words.q.val();
        self.order.next.first_lane = 0.into();
        if !self.chunk.q.val().any() {
            self.order.next.first_lane = self.first.q.val().get_bits::<3>(0);
        }
        self.order.next.last_lane = !bits::<3>(false);
        if self.is_last.q.val() {
            self.order.next.last_lane = self.last.q.val().get_bits::<3>(0);
        }
        if self.denied.val() {
            self.order.next.words = 0.into();
        }

        self.claim.next.node = self.node.q.val();
        self.claim.next.tag = self.tag.q.val();
        self.claim.next.generation = self.generation.q.val() & self.name_mask.val();
        self.claim.next.first = self.first.q.val();
        self.claim.next.last =
            bits::<40>(self.last.q.val()) & !(!bits::<40>(false) << self.address_bits.val());
        self.placement_valid.next = self.chunk_done.q.val();
        self.placement.next.claim = self.claim.val();
        self.placement.next.opcode = self.opcode.q.val();
        self.placement.next.atomic = self.atomic.q.val();
        self.placement.next.chunk = self.chunk.q.val();
        self.placement.next.is_last = self.is_last.q.val();
        self.placement.next.words = self.held.q.val();
        self.placement.next.denied = self.denied.val();
        self.placement.next.discard = self.discard.val();
        self.was_denied.d.next = self.denied.val()
            && (self.request_done.q.val() || (self.chunk_done.q.val() && !self.discard.val()));
        self.refused.next = self.was_denied.q.val();

        self.lost.d.next = (self.chunk_seen.val() && !self.chunk_fits.val())
            || (self.has_order.val() && !self.order_fits.val());
        self.dropped.next = self.lost.q.val();

        if self.reset.val() {
            self.holding.d.next = false;
            self.request_done.d.next = false;
            self.chunk_done.d.next = false;
            self.grant_done.d.next = false;
        }
    }
}
