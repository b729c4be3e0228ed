//! A node as the destination of chunks from other leaves.

use super::admitter::Admitter;
use super::chunk_store::{ChunkStore, StoreRead};
use super::delivery::Delivery;
use super::room_reserve::RoomReserve;
use super::slots::{Allocation, SlotEvents, Slots};
use super::sweeper::Sweeper;
use crate::Config;
use crate::common::{Queue, many};
use crate::prelude::*;
use crate::switch::port::{TargetRoom, TargetRoomSide};
use crate::wire::{Beat, Relay, Short};

constants! {
    /// Probes and their answers that wait for each of their two ways. Any more are dropped.
    PROBE_DEPTH = 8;
}

bus! {
    /// What one uplink brings.
    pub struct Arrivals {
        /// The leaves that it reaches.
        reach: In = Word<32>,
        valid: In = bool,
        beat: In = Beat,
        is_withdrawal: In = bool,
    }
}

/// Admits each chunk, keeps it as it comes, and delivers it in its pair's order. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Destination {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub own_id: Signal<In, Word<10>>,
    pub link_up: Signal<In, bool>,
    pub period: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub has_lost_path: Signal<In, bool>,
    pub is_ready: Signal<Out, bool>,
    /// As the [admitter](Admitter) has them.
    pub reads: Sink<Short>,
    pub writes: Sink<Short>,
    pub live_reads: Signal<In, Word<64>>,
    /// The leaf can take the acknowledgements that more writes would bring.
    pub replies_fit: Signal<In, bool>,
    pub target: TargetRoom,
    pub credits: TargetRoomSide,
    pub eager_started: Signal<In, bool>,
    pub arrivals: Vec<Arrivals>,
    /// For other leaves.
    pub admissions: Source<Relay>,
    pub probes: Source<Relay>,
    pub queries: Source<Relay>,
    /// For the node.
    pub replies: Source<Short>,
    pub chunks: Source<Beat>,
    pub write_sent: Signal<Out, bool>,
    pub has_lost: Signal<Out, bool>,
    admitter: Admitter,
    reserve: RoomReserve,
    slots: Slots,
    stores: Vec<ChunkStore>,
    delivery: Delivery,
    sweeper: Sweeper,
    probe_queue: Queue<Relay>,
    reply_queue: Queue<Short>,
    events: Signal<Local, SlotEvents>,
    stored: Signal<Local, SlotEvents>,
}

impl Destination {
    pub fn new(config: &Config) -> Self {
        Self {
            arrivals: many(config.uplinks),
            admitter: Admitter::new(config),
            reserve: RoomReserve::new(),
            slots: Slots::new(config),
            stores: (0..config.uplinks).map(|_| ChunkStore::new(config)).collect(),
            delivery: Delivery::new(config),
            sweeper: Sweeper::new(config),
            probe_queue: Queue::new(config, PROBE_DEPTH),
            reply_queue: Queue::new(config, PROBE_DEPTH),
            ..Self::default()
        }
    }
}

impl Logic for Destination {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, admitter, reserve, slots, delivery, sweeper, probe_queue, reply_queue);
        self.admitter.reset.next = self.reset.val();
        self.admitter.own_id.next = self.own_id.val();
        self.admitter.link_up.next = self.link_up.val();
        self.is_ready.next = self.admitter.is_ready.val();
        Sink::<Short>::link(&mut self.reads, &mut self.admitter.reads);
        Sink::<Short>::link(&mut self.writes, &mut self.admitter.writes);
        self.admitter.live_reads.next = self.live_reads.val();
        Allocation::join(&mut self.admitter.slots, &mut self.slots.allocation);
        self.admitter.has_room.next = self.reserve.has_place.val() && self.replies_fit.val();
        Source::<Relay>::link(&mut self.admissions, &mut self.admitter.admissions);
        self.probe_queue.reset.next = self.reset.val();
        self.probe_queue.incoming.valid.next =
            self.admitter.has_relay.val() && self.probe_queue.incoming.ready.val();
        self.probe_queue.incoming.data.next = self.admitter.relay.val();
        Source::<Relay>::link(&mut self.probes, &mut self.probe_queue.out);
        self.reply_queue.reset.next = self.reset.val();
        self.reply_queue.incoming.valid.next =
            self.admitter.has_reply.val() && self.reply_queue.incoming.ready.val();
        self.reply_queue.incoming.data.next = self.admitter.reply.val();
        Source::<Short>::link(&mut self.replies, &mut self.reply_queue.out);

        self.reserve.reset.next = self.reset.val();
        TargetRoom::link(&mut self.target, &mut self.reserve.allocator);
        TargetRoomSide::link(&mut self.credits, &mut self.reserve.credits);
        self.reserve.eager_started.next = self.eager_started.val();
        self.reserve.wants.next = self.admitter.wants_room.val();
        self.reserve.uses.next =
            self.admitter.slots.allocates.val() && self.admitter.slots.admitted.val().is_write;
        self.reserve.gives_back.next = self.sweeper.gives_back.val();

        self.events.next = 0.into();
        self.events.next.voided = self.sweeper.voided.val();
        for u in 0..self.stores.len() {
            clock!(self, clock, stores[u]);
            self.stores[u].reset.next = self.reset.val();
            self.stores[u].allocates.next = self.admitter.slots.allocates.val();
            self.stores[u].admitted.next = self.admitter.slots.admitted.val();
            self.stores[u].awaited.next = self.slots.states.val().awaited;
            self.stores[u].occupied.next = self.slots.states.val().occupied;
            self.stores[u].beat_valid.next = self.arrivals[u].valid.val();
            self.stores[u].beat.next = self.arrivals[u].beat.val();
            self.stores[u].is_withdrawal.next = self.arrivals[u].is_withdrawal.val();
            self.stored.next = self.stores[u].events.val();
            self.events.next =
                (bits::<64>(self.events.val()) | bits::<64>(self.stored.val())).into();
            StoreRead::join(&mut self.stores[u].reader, &mut self.delivery.stores[u]);
            self.sweeper.reach[u].next = self.arrivals[u].reach.val();
            self.sweeper.flushed[u].next = self.stores[u].flushed.val();
        }
        self.slots.reset.next = self.reset.val();
        self.slots.events.next = self.events.val();
        self.slots.gives_up.next = self.sweeper.gives_up.val();
        self.slots.given_up.next = self.sweeper.given_up.val();
        self.slots.taken.next = self.delivery.taken.val();
        self.slots.freed.next = self.delivery.freed.val() | self.sweeper.freed.val();

        self.delivery.reset.next = self.reset.val();
        self.delivery.allocates.next = self.admitter.slots.allocates.val();
        self.delivery.admitted.next = self.admitter.slots.admitted.val();
        self.delivery.states.next = self.slots.states.val();
        self.delivery.stale.next = self.sweeper.stale.val();
        Source::<Beat>::link(&mut self.chunks, &mut self.delivery.out);
        self.write_sent.next = self.delivery.write_sent.val();

        self.sweeper.reset.next = self.reset.val();
        self.sweeper.own_id.next = self.own_id.val();
        self.sweeper.link_up.next = self.link_up.val();
        self.sweeper.period.next = self.period.val();
        self.sweeper.tick.next = self.tick.val();
        self.sweeper.has_lost_path.next = self.has_lost_path.val();
        self.sweeper.allocates.next = self.admitter.slots.allocates.val();
        self.sweeper.admitted.next = self.admitter.slots.admitted.val();
        self.sweeper.states.next = self.slots.states.val();
        Source::<Relay>::link(&mut self.queries, &mut self.sweeper.queries);
        self.has_lost.next = self.sweeper.has_lost.val();
    }
}
