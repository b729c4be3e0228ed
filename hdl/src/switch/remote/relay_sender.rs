//! The relays that leave one port.

use crate::Config;
use crate::common::{Merge, Ram, many};
use crate::prelude::*;
use crate::switch::port::Parsed;
use crate::switch::uplink::{LeafDecoder, RelayCheck};
use crate::switch::voq::Demand;
use crate::wire::{Beat, Envelope, Kind, NOTE_SPLIT, Note, PERMIT_SPLIT, Relay, SERIAL_SPLIT};

/// Puts each relay in its blocks, and queues those at an uplink. The admission of a read has the node's request
/// behind it, which is kept here for each tag.
///
/// All relays from this port to one leaf take one uplink, so they keep their order: the first that reaches it,
/// counted from the port's number. The parts of a value name no place, so they follow their acknowledgement
/// even if that uplink has been lost since.
///
/// Latency: 2 cycles. Back-pressure: `fits`, and `is_paused`.
#[derive(Default, LogicBlock, Settle)]
pub struct RelaySender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub beat: Signal<In, Beat>,
    pub demand: Signal<In, Demand>,
    /// The first goes first.
    pub relays: Vec<Sink<Relay>>,
    /// For each uplink: the leaves that relays may take it to, and those that this port's do.
    pub adopted: Vec<Signal<In, Word<32>>>,
    pub home: Vec<Signal<Out, Word<32>>>,
    pub is_paused: Signal<In, bool>,
    /// Masks of uplinks: their crosspoint has room for a relay; takes `out`.
    pub fits: Signal<In, Word<32>>,
    pub push: Signal<Out, Word<32>>,
    pub out: Signal<Out, Beat>,
    merge: Merge<Relay>,
    decoder: LeafDecoder,
    checker: RelayCheck,
    bodies: Ram<Word<64>>,
    /// A request is arriving, with this tag.
    is_storing: Reg<bool>,
    stored_tag: Reg<Word<6>>,
    routes: Vec<Reg<Word<32>>>,
    may_start: Reg<bool>,
    /// One-hot, or zero for an envelope: the note, the request's header or its /MT/ is next.
    part: Reg<Word<3>>,
    is_request: Reg<bool>,

    is_ack: Reg<bool>,
    tag: Reg<Word<6>>,
    note: Reg<Note>,
    /// One-hot: the uplink of this relay, and of the latest acknowledgement.
    uplink: Reg<Word<32>>,
    ack_uplink: Reg<Word<32>>,
    has_block: Reg<bool>,
    block: Reg<Beat>,
    first_choice: Param<Word<5>>,
    every_uplink: Param<Word<32>>,
    preferred: Vec<Signal<Local, Word<32>>>,
    covered: Signal<Local, Word<32>>,
    route: Signal<Local, Word<32>>,
    relay: Signal<Local, Relay>,
    fields: Signal<Local, Word<36>>,
    envelope: Signal<Local, Envelope>,
    starts: Signal<Local, bool>,
}

impl RelaySender {
    /// That of `port`, for so many streams of relays.
    pub fn new(config: &Config, port: usize, streams: usize) -> Self {
        let uplinks = config.uplinks;
        let [uplink, ack_uplink] = [uplinks; 2].map(Reg::narrow);
        Self {
            relays: many(streams),
            adopted: many(uplinks),
            home: many(uplinks),
            preferred: many(uplinks),
            merge: Merge::new(streams).spaced(),
            decoder: LeafDecoder::new(config),
            bodies: Ram::new(2 * config.tags),
            routes: (0..uplinks).map(|_| Reg::narrow(config.leaves())).collect(),
            uplink,
            ack_uplink,
            first_choice: Param::new(port % uplinks),
            every_uplink: Param::new(Word::ones(uplinks)),
            ..Self::default()
        }
    }
}

impl Logic for RelaySender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_storing, stored_tag, may_start, part, is_request, tag, note);
        dff_setup!(self, clock, uplink, ack_uplink, has_block, block, is_ack);
        clock!(self, clock, merge, bodies);
        if !self.is_storing.q.val() {
            self.is_storing.d.next = self.parsed.val().supersede && self.parsed.val().class.request;
            self.stored_tag.d.next = self.demand.val().tag;
        } else if self.parsed.val().class.request && self.beat.val().last {
            self.is_storing.d.next = false;
        }
        self.bodies.write.next = self.is_storing.q.val() && self.parsed.val().class.request;
        self.bodies.write_address.next =
            (bits::<16>(self.stored_tag.q.val()) << 1) | bits::<16>(self.beat.val().last);
        self.bodies.write_data.next = self.beat.val().data;
        self.bodies.read.next = true;
        self.bodies.read_address.next =
            (bits::<16>(self.tag.q.val()) << 1) | bits::<16>(self.part.q.val().get_bit(1));

        self.covered.next = 0.into();
        for u in 0..self.routes.len() {
            self.preferred[u].next = 0.into();
        }
        for u in 0..self.routes.len() {
            if self.first_choice.val() <= u {
                self.preferred[u].next = self.adopted[u].val() & !self.covered.val();
                self.covered.next = self.covered.val() | self.adopted[u].val();
            }
        }
        for u in 0..self.routes.len() {
            if self.first_choice.val() > u {
                self.preferred[u].next = self.adopted[u].val() & !self.covered.val();
                self.covered.next = self.covered.val() | self.adopted[u].val();
            }
        }

        self.merge.reset.next = self.reset.val();
        for i in 0..self.relays.len() {
            Sink::<Relay>::link(&mut self.relays[i], &mut self.merge.inputs[i]);
        }
        self.relay.next = self.merge.out.data.val();
        self.decoder.node.next = self.relay.val().node;
        self.route.next = 0.into();
        for u in 0..self.routes.len() {
            dff_setup!(self, clock, routes[u]);
            self.routes[u].d.next = self.preferred[u].val();
            self.home[u].next = self.routes[u].q.val();
            self.route.next = self
                .route
                .val()
                .replace_bit(u, (self.routes[u].q.val() & self.decoder.leaf.val()).any());
        }
        self.may_start.d.next = !self.is_paused.val() && self.fits.val() == self.every_uplink.val();
        self.starts.next = self.may_start.q.val()
            && !self.part.q.val().any()
            && !(self.is_storing.q.val() && self.relay.val().message.kind == Kind::Start);
        self.merge.out.ready.next = self.starts.val();

        self.fields.next = self.relay.val().message.into();
        self.checker.relay.next = self.relay.val();
        self.envelope.next = 0.into();
        self.envelope.next.node = bits::<9>(self.relay.val().node);
        self.envelope.next.permit_low = self.relay.val().permit.get_bits::<PERMIT_SPLIT>(0);
        self.envelope.next.permit_high = self.relay.val().permit.get_bits::<2>(PERMIT_SPLIT);
        self.envelope.next.chunk = bits::<9>(self.relay.val().permit >> SERIAL_SPLIT);
        self.envelope.next.ticket = bits::<5>(self.relay.val().message.kind);
        if self.relay.val().message.kind == Kind::Start {
            self.envelope.next.blocks = 2.into();
        }
        self.block.d.next.first = !self.part.q.val().any();
        self.block.d.next.last = self.part.q.val().get_bit(2)
            || (self.part.q.val().get_bit(0) && !self.is_request.q.val());
        self.has_block.d.next = true;
        if !self.part.q.val().any() {
            self.block.d.next.data = self.envelope.val().into();
            self.has_block.d.next = self.merge.out.valid.val() && self.starts.val();
            self.part.d.next = bits::<3>(self.merge.out.valid.val() && self.starts.val());
            self.is_request.d.next = self.relay.val().message.kind == Kind::Start;
            self.tag.d.next = self.relay.val().message.tag;
            self.note.d.next.low = self.fields.val().get_bits::<NOTE_SPLIT>(3);
            self.note.d.next.high = self.fields.val().get_bits::<12>(3 + NOTE_SPLIT);
            self.note.d.next.check = self.checker.check.val();
            self.uplink.d.next = self.route.val();
            if self.relay.val().message.kind == Kind::Digest {
                self.uplink.d.next = self.ack_uplink.q.val();
            }
            self.is_ack.d.next = self.relay.val().message.kind == Kind::Ack;
        } else if self.part.q.val().get_bit(0) {
            self.block.d.next.data = self.note.q.val().into();
            self.part.d.next = bits::<3>(self.is_request.q.val()) << 1;
            if self.is_ack.q.val() {
                self.ack_uplink.d.next = self.uplink.q.val();
            }
        } else {
            self.block.d.next.data = self.bodies.read_data.val();
            self.part.d.next = self.part.q.val() << 1;
        }
        self.push.next = 0.into();
        if self.has_block.q.val() {
            self.push.next = self.uplink.q.val();
        }
        self.out.next = self.block.q.val();
        if self.reset.val() {
            self.is_storing.d.next = false;
            self.part.d.next = 0.into();
        }
    }
}
