//! The way of a source's chunks from its cable to the crossbar.

use super::grant_table::{GrantHead, GrantTable};
use super::head_tracker::HeadTracker;
use super::ingress_buffer::{BufferRead, IngressBuffer, Slot};
use super::ingress_reader::IngressReader;
use super::input_arbiter::{EagerOffer, InputArbiter};
use super::parser::Parsed;
use super::remote_heads::{RemoteHeads, RemoteTickets};
use crate::Config;
use crate::common::{Expiry, many, optional};
use crate::prelude::*;
use crate::switch::crossbar::{CrossbarInput, OrderPort};
use crate::switch::eager::EagerSlots;
use crate::switch::voq::Demand;
use crate::wire::{Beat, CreditArgument, Start};

bus! {
    /// A source's part in the accounts of room, from its side. Masks have a bit for each destination.
    pub struct SourceRoom / SourceRoomSide {
        /// One-hot: the destination that it is granted, and whether that is for a write.
        grant: In = Word<32>,
        is_write: In = bool,
        /// It may have another grant.
        has_room: Out = bool,
        /// One-hot: a write chunk will not come to this destination. Sources take turns at that.
        refund: Out = Word<32>,
        may_refund: In = bool,
        /// The destinations that lack room for a withdrawn write.
        overdrawn: In = Word<32>,
        /// Those that would take an eager write, and those for which one waits here.
        eager_open: In = Word<32>,
        eager_waiting: Out = Word<32>,
    }
}

/// Keeps the chunks that match a grant, and the eager writes that have a credit, and takes each through
/// the crossbar. One that has waited for two ticks leaves with its CRC spoiled.
///
/// Latency: 2 cycles to `data` for a chunk that is next at an idle destination, and 5 for any other
/// chunk or an eager write. Back-pressure: none towards the cable.
#[derive(Default, LogicBlock, Settle)]
pub struct Ingress {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub port_number: Signal<In, Word<10>>,
    pub link_up: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    pub tick: Signal<In, bool>,
    /// What the parser is given, and what it makes of that.
    pub rx_beat: Signal<In, Beat>,
    pub parsed: Signal<In, Parsed>,
    pub beat: Signal<In, Beat>,
    pub demand: Signal<In, Demand>,
    pub credit_valid: Signal<In, bool>,
    pub credit: Signal<In, CreditArgument>,
    pub is_stalled: Signal<In, bool>,
    /// In a leaf: the id of each port's node, and the tickets for other leaves.
    pub ids: Vec<Signal<In, Word<10>>>,
    pub tickets: Vec<RemoteTickets>,
    pub room: SourceRoom,
    pub order: OrderPort,
    pub crossbar: CrossbarInput,
    pub data: Signal<Out, Word<64>>,
    /// The tag of `demand` has an eager write here. So many slots for those are vacant.
    pub is_queued: Signal<Out, bool>,
    pub vacant: Signal<Out, Word<4>>,
    /// A chunk had no grant, or an eager write no slot.
    pub dropped: Signal<Out, bool>,
    grants: GrantTable,
    remote: Vec<RemoteHeads>,
    tracker: HeadTracker,
    expiry: Expiry,
    eager: Vec<EagerSlots>,
    buffer: IngressBuffer,
    arbiter: InputArbiter,
    reader: IngressReader,
    recovers: Param<bool>,
    has_uplinks: Param<bool>,
    slot_mask: Param<Word<4>>,
    start: Signal<Local, Start>,
    slot: Signal<Local, Slot>,
    starts: Signal<Local, bool>,
    is_stale: Signal<Local, bool>,
    is_granted: Signal<Local, bool>,
    chunk_left: Signal<Local, bool>,
}

impl Ingress {
    pub fn new(config: &Config) -> Self {
        Self {
            grants: GrantTable::new(config),
            ids: many(config.leaf_ports()),
            tickets: optional(config.uplinks > 0, RemoteTickets::default),
            remote: optional(config.uplinks > 0, || RemoteHeads::new(config)),
            has_uplinks: Param::new(config.uplinks > 0),
            tracker: HeadTracker::new(config),
            expiry: Expiry::new(config.window),
            eager: optional(config.eager, || EagerSlots::new(config)),
            buffer: IngressBuffer::new(config),
            arbiter: InputArbiter::new(config),
            reader: IngressReader::new(config),
            recovers: Param::new(config.recovery),
            slot_mask: Param::new(config.window.next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for Ingress {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, grants, tracker, expiry, buffer, arbiter, reader);
        self.start.next = self.beat.val().data.into();
        self.is_granted.next = !self.reader.current.val().is_eager;
        self.chunk_left.next = self.reader.left.val() && !self.reader.emptied.val().is_eager;

        self.grants.reset.next = self.reset.val();
        self.grants.link_up.next = self.link_up.val();
        self.grants.grant.next = self.room.grant.val();
        self.grants.is_write.next = self.room.is_write.val();
        if self.has_uplinks.val() {
            self.grants.start.next = self.remote[0].numbered.val();
        } else {
            self.grants.start.next = self.rx_beat.val().data.into();
        }
        self.grants.starts.next = self.parsed.val().class.chunk && self.beat.val().first;
        self.grants.ticket.next = self.start.val().ticket;
        self.grants.credit_valid.next = self.credit_valid.val();
        self.grants.credit.next = self.credit.val();
        self.grants.left.next = self.chunk_left.val();
        self.room.has_room.next = self.grants.has_room.val() && !self.is_stalled.val();
        if self.has_uplinks.val() {
            clock!(self, clock, remote[0]);
            for p in 0..self.ids.len() {
                self.remote[0].ids[p].next = self.ids[p].val();
            }
            self.remote[0].start.next = self.rx_beat.val().data.into();
            GrantHead::join(&mut self.grants.head, &mut self.remote[0].table);
            GrantHead::join(&mut self.remote[0].tracker, &mut self.tracker.head);
            self.remote[0].is_idle.next =
                self.reader.is_idle.val() && !self.arbiter.is_requesting.val();
            self.remote[0].done.next = self.tickets[0].done.val();
            self.tickets[0].lost.next = self.remote[0].lost.val();
            self.tickets[0].next_ticket.next = self.grants.next_ticket.val();
            self.tickets[0].accepted.next =
                self.grants.accepted.val() && !self.demand.val().peer.any();
        } else {
            GrantHead::join(&mut self.grants.head, &mut self.tracker.head);
        }

        self.tracker.reset.next = self.reset.val();
        self.tracker.is_granted.next = self.room.grant.val().any();
        self.tracker.next_ticket.next = self.grants.next_ticket.val();
        self.tracker.is_stalled.next = self.is_stalled.val()
            && self.buffer.reader.filling.val()
            && !self.buffer.reader.fill_slot.val().is_eager;
        self.tracker.is_blocked.next = self.reader.is_following.val() && self.is_granted.val();
        self.tracker.overdrawn.next = self.room.overdrawn.val();
        self.tracker.started.next = self.reader.started.val() && self.is_granted.val();
        self.tracker.withdrawn.next = self.reader.withdrawn.val() && self.is_granted.val();
        self.tracker.is_idle.next = self.reader.is_idle.val() && !self.arbiter.is_requesting.val();
        self.tracker.may_refund.next = self.room.may_refund.val();
        self.room.refund.next = self.tracker.refund.val();
        OrderPort::link(&mut self.order, &mut self.tracker.order);

        // A node may come back from a reset with a new session, which no older chunk must reach.
        self.expiry.reset.next = self.reset.val();
        self.expiry.tick.next = self.tick.val() || (self.recovers.val() && !self.link_up.val());
        self.expiry.enter.next =
            self.grants.accepted.val() && (!self.has_uplinks.val() || self.demand.val().peer.any());
        self.expiry.leave.next = self.chunk_left.val();

        self.slot.next.is_eager = false;
        self.slot.next.index = bits::<4>(self.start.val().ticket) & self.slot_mask.val();
        self.starts.next = self.grants.accepted.val();
        self.is_stale.next = self.expiry.stale.val();
        self.dropped.next = self.grants.dropped.val();
        self.is_queued.next = false;
        self.vacant.next = 0.into();
        self.room.eager_waiting.next = 0.into();
        for i in 0..self.eager.len() {
            clock!(self, clock, eager[i]);
            self.eager[i].reset.next = self.reset.val();
            self.eager[i].tick.next = self.tick.val();
            self.eager[i].link_up.next = self.link_up.val();
            self.eager[i].links_up.next = self.links_up.val();
            self.eager[i].open.next = self.room.eager_open.val();
            self.eager[i].arrives.next = self.parsed.val().eager;
            self.eager[i].ends.next = self.buffer.reader.push_last.val();
            self.eager[i].supersede.next = self.parsed.val().supersede;
            self.eager[i].demand.next = self.demand.val();
            self.eager[i].is_stalled.next = self.is_stalled.val();
            self.eager[i].current.next = self.reader.current.val().index;
            self.eager[i].started.next = self.reader.started.val() && !self.is_granted.val();
            self.eager[i].withdrawn.next = self.reader.withdrawn.val() && !self.is_granted.val();
            self.eager[i].left.next = self.reader.left.val() && self.reader.emptied.val().is_eager;
            self.eager[i].emptied.next = self.reader.emptied.val().index;
            EagerOffer::join(&mut self.eager[i].offer, &mut self.arbiter.eager[i]);
            if self.parsed.val().class.eager {
                self.slot.next.is_eager = true;
                self.slot.next.index = self.eager[i].next_index.val();
            }
            if !self.is_granted.val() {
                self.is_stale.next = self.eager[i].is_stale.val();
            }
            self.starts.next = self.grants.accepted.val() || self.eager[i].accepted.val();
            self.dropped.next = self.grants.dropped.val() || self.eager[i].dropped.val();
            self.is_queued.next = self.eager[i].is_queued.val();
            self.vacant.next = self.eager[i].vacant.val();
            self.room.eager_waiting.next = self.eager[i].waiting.val();
        }

        self.buffer.reset.next = self.reset.val();
        self.buffer.port_number.next = self.port_number.val();
        self.buffer.beat_valid.next =
            self.parsed.val().class.chunk || self.parsed.val().class.eager;
        self.buffer.beat.next = self.beat.val();
        self.buffer.starts.next = self.starts.val();
        self.buffer.slot.next = self.slot.val();
        self.data.next = self.buffer.data.val();
        BufferRead::join(&mut self.buffer.reader, &mut self.reader.buffer);

        self.arbiter.reset.next = self.reset.val();
        self.arbiter.granted.next = self.tracker.offer.val();
        self.arbiter.ticket.next = self.grants.head.ticket.val();
        self.arbiter.started.next = self.reader.started.val();

        self.reader.reset.next = self.reset.val();
        self.reader.request.next = self.arbiter.request.val();
        self.reader.is_requesting.next = self.arbiter.is_requesting.val();
        self.reader.slot.next = self.arbiter.slot.val();
        self.reader.is_write.next = self.arbiter.is_write.val();
        self.reader.expected.next = self.tracker.expected.val();
        self.reader.arrives.next = self.tracker.arrives.val();
        self.reader.is_stalled.next = self.is_stalled.val();
        self.reader.is_stale.next = self.is_stale.val();
        CrossbarInput::link(&mut self.crossbar, &mut self.reader.crossbar);
    }
}
