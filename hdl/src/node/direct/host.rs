//! The room that a node offers the far one.

use crate::Config;
use crate::link::{Advertiser, Lender};
use crate::node::batch;
use crate::node::records::ArrivalSink;
use crate::prelude::*;
use crate::wire::{EAGER_LANE, Opcode, REQUEST_LANE, Short};

/// Advertises the placer's room for chunks, and the sender's for requests. One place in the sender's queue
/// is kept for this node's own writes. The mask of a credit for requests gives the size of a chunk.
///
/// Latency: 4 cycles from a freed place to its credit.
#[derive(Default, LogicBlock, Settle)]
pub struct Host {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub arrival: ArrivalSink,
    pub chunk_seen: Signal<In, bool>,
    pub chunk_room: Signal<In, Word<4>>,
    /// A request has become an order, and the sender has taken one up.
    pub request_queued: Signal<In, bool>,
    pub took_request: Signal<In, bool>,
    pub chunk_credits: Source<Short>,
    pub request_credits: Source<Short>,
    chunks: Lender,
    requests: Lender,
    /// Requests that have begun to arrive and still have a place.
    held: Reg<Word<5>>,
    ended: Reg<bool>,
    places: Param<Word<5>>,
    is_request: Signal<Local, bool>,
}

impl Host {
    pub fn new(config: &Config) -> Self {
        let places = config.window - 1;
        let lender = |lane, room, open| Lender::new(Advertiser::new(lane, 0, batch(room)), open);
        Self {
            chunks: lender(EAGER_LANE, config.room, 1),
            requests: lender(REQUEST_LANE, places, config.chunk_words()),
            places: Param::new(places),
            ..Self::default()
        }
    }
}

impl Logic for Host {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, ended);
        clock!(self, clock, chunks, requests);
        self.chunks.reset.next = self.reset.val();
        self.chunks.link_up.next = self.link_up.val();
        self.chunks.short_valid.next = self.arrival.short_valid.val();
        self.chunks.short.next = self.arrival.short.val();
        self.chunks.taken.next = self.chunk_seen.val();
        self.chunks.vacant.next = self.chunk_room.val();
        Source::<Short>::link(&mut self.chunk_credits, &mut self.chunks.credit);

        self.is_request.next = self.arrival.start.val().opcode == Opcode::Read;
        self.requests.reset.next = self.reset.val();
        self.requests.link_up.next = self.link_up.val();
        self.requests.short_valid.next = self.arrival.short_valid.val();
        self.requests.short.next = self.arrival.short.val();
        self.requests.taken.next = self.arrival.opened.val() && self.is_request.val();
        self.requests.vacant.next = 0.into();
        if self.held.q.val() < self.places.val() {
            self.requests.vacant.next = bits::<4>(self.places.val() - self.held.q.val());
        }
        Source::<Short>::link(&mut self.request_credits, &mut self.requests.credit);
        self.ended.d.next = self.arrival.ended.val() && self.is_request.val();
        self.held.d.next = self.held.q.val() + self.requests.taken.val()
            - self.took_request.val()
            - (self.ended.q.val() && !self.request_queued.val());
        if self.reset.val() {
            self.held.d.next = 0.into();
            self.ended.d.next = false;
        }
    }
}
