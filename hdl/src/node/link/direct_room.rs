//! The room that a node advertises to another, with no switch between them.

use super::ends::Ends;
use super::own_place::OwnPlace;
use super::room::batch;
use crate::Config;
use crate::link::{LaneCreditRx, MessageCreditRx};
use crate::node::records::ArrivalSink;
use crate::prelude::*;
use crate::wire::{EAGER_LANE, Opcode, REQUEST_LANE, Short};

/// Advertises the target's room for write chunks and for read requests. A place of each kind is kept
/// back for what this node sends to itself.
///
/// Latency: 5 cycles from a freed place to its credit.
#[derive(Default, LogicBlock, Settle)]
pub struct DirectRoom {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    pub arrival: ArrivalSink,
    pub chunk_seen: Signal<In, bool>,
    pub chunk_freed: Signal<In, bool>,
    /// The chunks that would fit, and those that are held.
    pub chunk_room: Signal<In, Word<4>>,
    pub chunk_level: Signal<In, Word<5>>,
    /// A request has been queued, and a response has been sent.
    pub request_queued: Signal<In, bool>,
    pub responded: Signal<In, bool>,
    pub chunk_credits: Source<Short>,
    pub request_credits: Source<Short>,
    pub has_own_place: Signal<Out, bool>,
    own_place: OwnPlace,
    chunks: MessageCreditRx,
    requests: MessageCreditRx,
    /// Requests that have begun to arrive and still have a place.
    held: Reg<Word<5>>,
    is_lost: Reg<bool>,
    places: Param<Word<5>>,
    is_request: Signal<Local, bool>,
    is_far: Signal<Local, bool>,
}

impl DirectRoom {
    pub fn new(config: &Config) -> Self {
        let places = config.window - 1;
        let credit_rx =
            |lane, room| MessageCreditRx::new(LaneCreditRx::new(lane, 0, batch(room)), 1);
        Self {
            chunks: credit_rx(EAGER_LANE, config.room),
            requests: credit_rx(REQUEST_LANE, places),
            own_place: OwnPlace::new(config),
            places: Param::new(places),
            ..Self::default()
        }
    }
}

impl Logic for DirectRoom {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, is_lost);
        clock!(self, clock, chunks, requests, own_place);
        self.is_far.next =
            self.arrival.start.val().node.get_bits::<5>(0) == self.ends.val().far.get_bits::<5>(0);
        self.chunks.reset.next = self.reset.val();
        self.chunks.link_up.next = self.ends.val().is_up;
        self.chunks.short_valid.next = self.arrival.class.val().credit;
        self.chunks.short.next = self.arrival.short.val();
        self.chunks.taken.next = self.chunk_seen.val() && self.is_far.val();
        self.chunks.vacant.next = self.chunk_room.val();
        Source::<Short>::link(&mut self.chunk_credits, &mut self.chunks.credit);

        self.is_request.next = self.arrival.start.val().opcode == Opcode::Read;
        self.requests.reset.next = self.reset.val();
        self.requests.link_up.next = self.ends.val().is_up;
        self.requests.short_valid.next = self.arrival.class.val().credit;
        self.requests.short.next = self.arrival.short.val();
        self.requests.taken.next =
            self.arrival.opened.val() && self.is_request.val() && self.is_far.val();
        self.requests.vacant.next = 0.into();
        if self.held.q.val() < self.places.val() {
            self.requests.vacant.next = bits::<4>(self.places.val() - self.held.q.val());
        }
        Source::<Short>::link(&mut self.request_credits, &mut self.requests.credit);
        self.is_lost.d.next =
            self.arrival.ended.val() && self.is_request.val() && !self.request_queued.val();
        self.held.d.next = self.held.q.val() + (self.arrival.opened.val() && self.is_request.val())
            - self.responded.val()
            - self.is_lost.q.val();

        self.own_place.reset.next = self.reset.val();
        self.own_place.taken.next = self.ends.val().is_direct
            && !self.is_far.val()
            && (self.chunk_seen.val() || self.request_queued.val());
        self.own_place.is_request.next = self.is_request.val();
        self.own_place.chunk_level.next = self.chunk_level.val();
        self.own_place.request_level.next = self.held.q.val();
        self.own_place.chunk_freed.next = self.chunk_freed.val();
        self.own_place.responded.next = self.responded.val();
        self.has_own_place.next = self.own_place.is_free.val();
        if self.reset.val() {
            self.held.d.next = 0.into();
            self.is_lost.d.next = false;
        }
    }
}
