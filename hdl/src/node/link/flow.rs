//! All of a node's flow control on one cable.

use super::direct_room::DirectRoom;
use super::eager_pause::EagerPause;
use super::ends::Ends;
use super::message_credits::MessageCreditTx;
use super::room::RoomCredits;
use crate::Config;
use crate::common::{Merge, Stage, optional};
use crate::node::records::{ArrivalSink, SendCreditsSide};
use crate::prelude::*;
use crate::wire::{EAGER_LANE, REQUEST_LANE, Short};

/// The room that this node advertises, and the credits that it holds, with a switch or with another node.
/// It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct FlowControl {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub lane_up: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    pub arrival: ArrivalSink,
    /// Both ends know of each other's room.
    pub link_up: Signal<Out, bool>,
    pub chunk_seen: Signal<In, bool>,
    pub chunk_fits: Signal<Out, bool>,
    pub chunk_freed: Signal<In, bool>,
    pub request_queued: Signal<In, bool>,
    pub responded: Signal<In, bool>,
    /// No grant or request is queued; none is being sent either.
    pub is_fifo_empty: Signal<In, bool>,
    pub drained: Signal<In, bool>,
    /// A message that has been paid for has yet to send its /MS/.
    pub is_unsent: Signal<In, bool>,
    /// The /MD/ blocks of the message that is being built.
    pub blocks: Signal<In, Word<6>>,
    pub sending: SendCreditsSide,
    /// The credit for a switch, the report of chunks, and all that only another node gets.
    pub credit: Source<Short>,
    pub report: Source<Short>,
    pub direct: Source<Short>,
    room: RoomCredits,
    up: Stage<bool>,
    chunks: Vec<MessageCreditTx>,
    pause: Vec<EagerPause>,
    requests: Vec<MessageCreditTx>,
    direct_room: Vec<DirectRoom>,
    direct_mux: Vec<Merge<Short>>,
    has_chunks: Param<bool>,
    has_direct: Param<bool>,
    is_up: Signal<Local, bool>,
    is_paused: Signal<Local, bool>,
}

impl FlowControl {
    pub fn new(config: &Config) -> Self {
        let has_chunks = config.eager || config.direct;
        Self {
            room: RoomCredits::new(config),
            up: Stage::new(config.is_deep()),
            chunks: optional(has_chunks, || MessageCreditTx::new(config, EAGER_LANE)),
            pause: optional(config.eager, EagerPause::default),
            requests: optional(config.direct, || MessageCreditTx::new(config, REQUEST_LANE)),
            direct_room: optional(config.direct, || DirectRoom::new(config)),
            direct_mux: optional(config.direct, || Merge::new(3).spaced()),
            has_chunks: Param::new(has_chunks),
            has_direct: Param::new(config.direct),
            ..Self::default()
        }
    }
}

impl Logic for FlowControl {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, room, up);
        self.room.reset.next = self.reset.val();
        self.room.link_up.next = self.lane_up.val();
        self.room.short_valid.next = self.arrival.class.val().credit;
        self.room.short.next = self.arrival.short.val();
        self.room.chunk_seen.next = self.chunk_seen.val();
        self.room.chunk_freed.next = self.chunk_freed.val();
        self.room.is_fifo_empty.next = self.is_fifo_empty.val();
        self.room.drained.next = self.drained.val();
        self.chunk_fits.next = self.room.chunk_fits.val();
        Source::<Short>::link(&mut self.credit, &mut self.room.out);
        self.is_up.next = self.room.ready.val();

        if self.has_direct.val() {
            clock!(self, clock, requests[0], direct_room[0], direct_mux[0]);
            self.requests[0].reset.next = self.reset.val();
            self.requests[0].link_up.next = self.lane_up.val();
            self.requests[0].is_direct.next = self.ends.val().is_direct;
            self.requests[0].short_valid.next = self.arrival.class.val().credit;
            self.requests[0].short.next = self.arrival.short.val();
            self.requests[0].spend.next = self.sending.spend_request.val();
            self.requests[0].is_unsent.next = self.is_unsent.val();
            self.sending.has_request.next = self.requests[0].has_credit.val();
            self.direct_room[0].reset.next = self.reset.val();
            self.direct_room[0].ends.next = self.ends.val();
            ArrivalSink::link(&mut self.arrival, &mut self.direct_room[0].arrival);
            self.direct_room[0].chunk_seen.next = self.chunk_seen.val();
            self.direct_room[0].chunk_room.next = self.room.vacant.val();
            self.direct_room[0].chunk_level.next = self.room.level.val();
            self.direct_room[0].chunk_freed.next = self.chunk_freed.val();
            self.sending.has_own_place.next = self.direct_room[0].has_own_place.val();
            self.direct_room[0].request_queued.next = self.request_queued.val();
            self.direct_room[0].responded.next = self.responded.val();
            self.direct_mux[0].reset.next = self.reset.val();
            Source::<Short>::join(
                &mut self.direct_room[0].chunk_credits,
                &mut self.direct_mux[0].inputs[0],
            );
            Source::<Short>::join(
                &mut self.direct_room[0].request_credits,
                &mut self.direct_mux[0].inputs[1],
            );
            Source::<Short>::join(&mut self.requests[0].report, &mut self.direct_mux[0].inputs[2]);
            Source::<Short>::link(&mut self.direct, &mut self.direct_mux[0].out);
            if self.ends.val().is_direct {
                self.is_up.next = self.ends.val().is_up && self.requests[0].is_known.val();
            }
        } else {
            self.sending.has_request.next = false;
            self.sending.has_own_place.next = false;
            self.direct.valid.next = false;
            self.direct.data.next = 0.into();
        }

        // With no switch these credits are for all chunks, and there is no schedule to upset.
        self.is_paused.next = false;
        for i in 0..self.pause.len() {
            clock!(self, clock, pause[i]);
            self.pause[i].reset.next = self.reset.val() || self.ends.val().is_direct;
            self.pause[i].blocks.next = self.blocks.val();
            self.is_paused.next = self.pause[i].is_paused.val();
        }
        if self.has_chunks.val() {
            clock!(self, clock, chunks[0]);
            self.chunks[0].reset.next = self.reset.val();
            self.chunks[0].link_up.next = self.lane_up.val();
            self.chunks[0].is_direct.next = self.ends.val().is_direct;
            self.chunks[0].short_valid.next = self.arrival.class.val().credit;
            self.chunks[0].short.next = self.arrival.short.val();
            self.chunks[0].spend.next = self.sending.spend_chunk.val();
            self.chunks[0].is_unsent.next = self.is_unsent.val();
            self.sending.has_chunk.next = self.chunks[0].has_credit.val() && !self.is_paused.val();
            Source::<Short>::link(&mut self.report, &mut self.chunks[0].report);
            self.up.d.next = self.is_up.val() && self.chunks[0].is_known.val();
        } else {
            self.sending.has_chunk.next = false;
            self.report.valid.next = false;
            self.report.data.next = 0.into();
            self.up.d.next = self.is_up.val();
        }
        self.link_up.next = self.up.q.val();
    }
}
