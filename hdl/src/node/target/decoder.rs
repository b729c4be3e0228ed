//! The target's front end.

use super::records::{Access, Burst, Claim, Gate, GateUpdate, Placement};
use crate::Config;
use crate::common::{LessThan, Ram, Stage, optional};
use crate::node::records::{ArrivalSink, Reception};
use crate::prelude::*;
use crate::wire::{
    Atomic, Chunking, EAGER_REFLECT, End, Generation, Header, Numbering, Opcode, Outcome,
    WORD_EXPONENT,
};

/// Turns read requests into bursts and responses, and write chunks into placements. It denies what lies
/// outside the memory or the regions, or needs a capability that this node lacks, and with recovery it
/// refuses a chunk that has no session.
///
/// Latency: none from an /MT/. Back-pressure: none; what has no room is dropped and reported.
#[derive(Default, LogicBlock, Settle)]
pub struct Decoder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub memory_bytes: Signal<In, Word<40>>,
    pub arrival: ArrivalSink,
    pub reception: Reception,
    /// What the open message needs, and whether the regions allow that of the cycle before.
    pub access: Signal<Out, Access>,
    pub allowed: Signal<In, bool>,
    /// The changes to the gates, and whether those can be trusted yet.
    pub gates: Signal<In, GateUpdate>,
    pub has_gates: Signal<In, bool>,
    /// With `reception.request_valid`.
    pub burst: Signal<Out, Burst>,
    /// `arrival.data` is to be held.
    pub hold: Signal<Out, bool>,
    pub placement_valid: Signal<Out, bool>,
    pub placement: Signal<Out, Placement>,
    pub chunk_freed: Signal<In, bool>,
    pub dropped: Signal<Out, bool>,
    /// An undamaged chunk or request was denied.
    pub denied: Signal<Out, bool>,
    gate_table: Vec<Ram<Gate>>,
    /// The chunk of a read request, whose /MT/ says what the switch has counted from.
    requested: Stage<Word<11>>,
    chunking: Chunking,
    below_size: LessThan,
    at_header: Reg<bool>,
    is_request: Reg<bool>,
    holding: Reg<bool>,
    held: Reg<Word<6>>,
    // From the header, and then from those.
    first: Reg<Word<40>>,
    last: Reg<Word<41>>,
    span: Reg<Word<14>>,
    key: Reg<Word<8>>,
    is_oversized: Reg<bool>,
    is_bounded: Reg<bool>,
    is_outside: Reg<bool>,
    is_unserved: Reg<bool>,
    is_peer: Reg<bool>,
    /// The words that a write chunk should have.
    words: Reg<Word<6>>,
    was_dropped: Reg<bool>,
    /// A message has ended, and may count as denied; it was.
    was_sound: Reg<bool>,
    was_denied: Reg<bool>,
    has_guards: Param<bool>,
    has_atomics: Param<bool>,
    recovers: Param<bool>,
    peers: Param<Word<10>>,
    address_bits: Param<Word<6>>,
    extent_bits: Param<Word<5>>,
    exponent: Param<Word<3>>,
    chunk_words: Param<Word<6>>,
    chunk_mask: Param<Word<11>>,
    header: Signal<Local, Header>,
    upcoming_trailer: Signal<Local, End>,
    trailer: Signal<Local, End>,
    generation: Signal<Local, Generation>,
    numbering: Signal<Local, Numbering>,
    gate: Signal<Local, Gate>,
    claim: Signal<Local, Claim>,
    response: Signal<Local, crate::node::records::Message>,
    atomic: Signal<Local, Atomic>,
    chunk: Signal<Local, Word<11>>,
    last_chunk: Signal<Local, Word<11>>,
    is_chunk: Signal<Local, bool>,
    is_reflect: Signal<Local, bool>,
    is_atomic: Signal<Local, bool>,
    is_eager_reflect: Signal<Local, bool>,
    is_last: Signal<Local, bool>,
    is_denied: Signal<Local, bool>,
    is_misshapen: Signal<Local, bool>,
    has_request: Signal<Local, bool>,
}

impl Decoder {
    pub fn new(config: &Config) -> Self {
        let [held, words] = [config.count_bits(); 2].map(Reg::narrow);
        Self {
            gate_table: optional(config.recovery, || Ram::new(config.peers)),
            requested: Stage::new(config.recovery),
            chunking: Chunking::new(config),
            held,
            words,
            first: Reg::narrow(config.address_bits),
            last: Reg::narrow(config.address_bits.max(config.extent_bits()) + 1),
            span: Reg::narrow(config.span_bits()),
            has_guards: Param::new(config.guards > 0),
            has_atomics: Param::new(config.atomics),
            recovers: Param::new(config.recovery),
            peers: Param::new(config.peers),
            address_bits: Param::new(config.address_bits),
            extent_bits: Param::new(config.extent_bits()),
            exponent: Param::new(config.chunk_exponent()),
            chunk_words: Param::new(config.chunk_words()),
            chunk_mask: Param::new(Word::ones(config.chunk_bits())),
            ..Self::default()
        }
    }
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, at_header, is_request, holding, held, first, last, span, key);
        dff_setup!(self, clock, is_oversized, is_bounded, is_outside, is_unserved, is_peer, words);
        dff_setup!(self, clock, was_dropped, was_sound, was_denied);
        clock!(self, clock, requested);
        self.is_chunk.next = self.arrival.start.val().opcode != Opcode::Read
            && self.arrival.start.val().opcode != Opcode::Response;
        self.is_reflect.next = self.arrival.start.val().opcode == Opcode::Reflect;
        self.is_atomic.next =
            self.has_atomics.val() && self.arrival.start.val().opcode == Opcode::Atomic;

        // While the message arrives.
        self.reception.chunk_seen.next = self.arrival.opened.val() && self.is_chunk.val();
        self.reception.chunk_freed.next = self.chunk_freed.val();
        self.hold.next = self.arrival.word_valid.val()
            && self.holding.q.val()
            && !self.at_header.q.val()
            && !(self.held.q.val() & self.chunk_words.val()).any();
        self.held.d.next = self.held.q.val() + self.hold.val();
        if self.arrival.opened.val() {
            self.at_header.d.next = true;
            self.is_request.d.next = self.arrival.start.val().opcode == Opcode::Read;
            self.holding.d.next = self.is_chunk.val() && self.reception.chunk_fits.val();
            self.held.d.next = 0.into();
        } else if self.arrival.word_valid.val() {
            self.at_header.d.next = false;
        }
        // Each block is taken for the header, until one turns out to have been it.
        self.header.next = self.arrival.upcoming.val().into();
        if self.arrival.opened.val() || (self.at_header.q.val() && !self.arrival.word_valid.val()) {
            self.first.d.next = self.header.val().address;
            self.key.d.next = self.header.val().key;
            self.last.d.next =
                bits::<41>(self.header.val().address) + bits::<41>(self.header.val().extent);
            self.span.d.next = (bits::<17>(self.header.val().extent)
                + bits::<17>(self.header.val().address.get_bits::<3>(0)))
            .get_bits::<14>(WORD_EXPONENT);
            self.is_oversized.d.next = (self.header.val().address >> self.address_bits.val()).any()
                || (self.header.val().extent >> self.extent_bits.val()).any();
        }

        // In the cycle after the header. A reflect shows what the memory holds, and keeps writers out.
        self.access.next.node = self.arrival.start.val().node;
        self.access.next.key = self.key.q.val();
        self.access.next.first = self.first.q.val();
        self.access.next.last = bits::<40>(self.last.q.val());
        self.access.next.read = !self.is_chunk.val() || self.is_reflect.val();
        self.access.next.write = self.is_chunk.val() && !self.is_atomic.val();
        self.access.next.atomic = self.is_atomic.val();
        self.is_bounded.d.next = self.memory_bytes.val().any();
        self.below_size.left.next = self.last.q.val();
        self.below_size.right.next = bits::<41>(self.memory_bytes.val());
        self.is_outside.d.next = !self.below_size.holds.val();
        match self.arrival.start.val().opcode {
            Opcode::WriteReflect => self.is_unserved.d.next = !self.has_guards.val(),
            Opcode::Reflect => self.is_unserved.d.next = !self.has_guards.val(),
            Opcode::Atomic => {
                self.is_unserved.d.next = !self.has_atomics.val()
                    || self.span.q.val().any()
                    || self.first.q.val().get_bits::<2>(0).any()
                    || !self.last.q.val().get_bits::<2>(0).all();
            }
            Opcode::Reduce => self.is_unserved.d.next = true,
            Opcode::Extended => self.is_unserved.d.next = true,
            _ => self.is_unserved.d.next = false,
        }
        if self.is_oversized.q.val()
            || (self.last.q.val() >> self.address_bits.val()).any()
            || (self.arrival.start.val().chunk & !self.chunk_mask.val()).any()
        {
            self.is_unserved.d.next = true;
        }
        self.chunking.span.next = self.span.q.val();
        self.chunking.chunk.next = self.arrival.start.val().chunk & self.chunk_mask.val();
        self.words.d.next = self.chunking.words.val();
        if self.is_reflect.val() {
            self.words.d.next = 1.into();
        }
        self.is_peer.d.next =
            self.has_gates.val() && self.arrival.start.val().node < self.peers.val();
        self.upcoming_trailer.next = self.arrival.upcoming.val().into();
        self.requested.d.next = self.arrival.start.val().chunk & self.chunk_mask.val();
        if self.recovers.val() && self.is_request.q.val() {
            self.requested.d.next = (self.arrival.start.val().chunk & self.chunk_mask.val())
                + (bits::<11>(self.upcoming_trailer.val().sequence)
                    | (bits::<11>(self.upcoming_trailer.val().outcome) << 8));
        }

        // At its /MT/.
        self.trailer.next = self.arrival.data.val().into();
        self.generation.next = self.trailer.val().generation.into();
        self.numbering.next = 0.into();
        self.gate.next = 0.into();
        for i in 0..self.gate_table.len() {
            clock!(self, clock, gate_table[i]);
            self.gate_table[i].write.next = self.gates.val().valid;
            self.gate_table[i].write_address.next = bits::<16>(self.gates.val().node);
            self.gate_table[i].write_data.next = self.gates.val().gate;
            self.gate_table[i].read.next = true;
            self.gate_table[i].read_address.next = bits::<16>(self.arrival.start.val().node);
            self.gate.next = self.gate_table[i].read_data.val();
            self.numbering.next = self.trailer.val().sequence.into();
        }
        self.atomic.next = Atomic::FetchAdd;
        if self.is_atomic.val() {
            self.atomic.next = bits::<2>(self.trailer.val().outcome).into();
        }
        self.is_eager_reflect.next =
            self.arrival.is_eager.val() && bits::<2>(self.trailer.val().outcome) == EAGER_REFLECT;
        self.chunk.next = self.requested.q.val();
        self.last_chunk.next = self.span.q.val().get_bits::<11>(self.exponent.val());
        self.is_last.next = self.chunk.val() == self.last_chunk.val();
        self.is_denied.next = self.is_unserved.q.val()
            || (self.is_bounded.q.val() && self.is_outside.q.val())
            || !self.allowed.val()
            || self.chunk.val() > self.last_chunk.val();

        self.has_request.next = self.arrival.ended.val()
            && self.is_request.q.val()
            && !self.at_header.q.val()
            && self.arrival.intact.val();
        self.reception.request_valid.next =
            self.has_request.val() && self.reception.request_fits.val();
        self.burst.next.word_address = self.first.q.val().get_bits::<37>(WORD_EXPONENT)
            + (bits::<37>(self.chunk.val()) << self.exponent.val());
        self.burst.next.following = self.chunk_words.val() - 1;
        self.burst.next.last_lane = !bits::<3>(false);
        self.response.next = 0.into();
        self.response.next.blocks = self.chunk_words.val();
        if self.is_last.val() {
            self.burst.next.following = bits::<6>(self.span.q.val()) & (self.chunk_words.val() - 1);
            self.burst.next.last_lane = self.last.q.val().get_bits::<3>(0);
            self.response.next.blocks =
                (bits::<6>(self.span.q.val()) & (self.chunk_words.val() - 1)) + 1;
        }
        self.burst.next.first_lane = 0.into();
        if !self.chunk.val().any() {
            self.burst.next.first_lane = self.first.q.val().get_bits::<3>(0);
        }
        self.burst.next.is_void = self.is_denied.val();
        self.response.next.node = self.arrival.start.val().node;
        self.response.next.tag = self.arrival.start.val().tag;
        self.response.next.ticket = self.arrival.start.val().ticket;
        self.response.next.chunk = self.chunk.val();
        self.response.next.generation = self.trailer.val().generation;
        if self.is_denied.val() {
            self.response.next.outcome = bits::<2>(Outcome::Denied);
        }
        self.reception.response.next = self.response.val();

        self.claim.next.node = self.arrival.start.val().node;
        self.claim.next.tag = self.arrival.start.val().tag;
        self.claim.next.generation = self.trailer.val().generation;
        self.claim.next.count = self.numbering.val().count;
        self.claim.next.first = self.first.q.val();
        self.claim.next.last =
            bits::<40>(self.last.q.val()) & !(!bits::<40>(false) << self.address_bits.val());
        self.claim.next.chunk = self.chunk.val() & self.chunk_mask.val();
        self.is_misshapen.next = self.held.q.val() != self.words.q.val();
        if self.atomic.val() == Atomic::CompareSwap {
            self.is_misshapen.next = self.held.q.val() != 2;
        }
        self.placement_valid.next = self.arrival.ended.val() && self.holding.q.val();
        self.placement.next.claim = self.claim.val();
        self.placement.next.opcode = self.arrival.start.val().opcode;
        if self.is_eager_reflect.val() {
            self.placement.next.opcode = Opcode::WriteReflect;
        }
        self.placement.next.atomic = self.atomic.val();
        self.placement.next.is_last = self.is_last.val() || self.is_reflect.val();
        self.placement.next.is_eager =
            self.recovers.val() && self.arrival.is_eager.val() && !self.arrival.withdrawn.val();
        self.placement.next.is_repair = self.numbering.val().is_repair;
        self.placement.next.words = self.held.q.val();
        self.placement.next.is_denied = self.is_denied.val()
            || self.atomic.val() == Atomic::Reserved
            || (self.is_eager_reflect.val() && !self.has_guards.val());
        self.placement.next.is_refused = self.recovers.val()
            && !(self.is_peer.q.val()
                && self.gate.val().is_open
                && self.gate.val().epoch == self.generation.val().epoch
                && self.gate.val().phase == self.numbering.val().phase);
        self.placement.next.is_damaged = !self.arrival.intact.val() || self.at_header.q.val();
        self.placement.next.is_misshapen = self.is_misshapen.val();

        self.was_sound.d.next = self.arrival.ended.val()
            && self.arrival.intact.val()
            && !self.at_header.q.val()
            && (self.is_request.q.val() || self.holding.q.val());
        self.was_denied.d.next = self.is_denied.val();
        self.denied.next = self.was_sound.q.val() && self.was_denied.q.val();
        self.was_dropped.d.next = (self.reception.chunk_seen.val()
            && !self.reception.chunk_fits.val())
            || (self.has_request.val() && !self.reception.request_fits.val());
        self.dropped.next = self.was_dropped.q.val();

        if self.reset.val() {
            self.holding.d.next = false;
            self.is_request.d.next = false;
        }
    }
}
