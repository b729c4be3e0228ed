//! One node's demands, and the grants that come to it.

use super::grant_queue::{Forwarded, GrantQueue, RemoteGrants};
use super::parser::Parsed;
use super::request_store::RequestStore;
use crate::Config;
use crate::common::{Stage, many};
use crate::prelude::*;
use crate::switch::request_crossbar::Forwarding;
use crate::switch::scheduler::SIZE_BOUNDS;
use crate::switch::voq::{ChunkGrant, Demand, Voq, VoqPort};
use crate::wire::{Beat, Short};

layout! {
    /// The answer that the scheduler is owed for each match of a source.
    pub struct Booking {
        valid: bool,
        blocks: Word<6>,
        long: bool,
    }
}

/// Queues a node's notified writes and its read requests. A matched write becomes a grant to that node,
/// and a matched read goes on to its target's port. The read requests for this node join its grants.
///
/// Latency: a grant or a request is offered 3 cycles after its demand is selected, or 4 when deep.
#[derive(Default, LogicBlock, Settle)]
pub struct Demands {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    pub srpt: Signal<In, bool>,
    pub turn: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub beat: Signal<In, Beat>,
    pub demand: Signal<In, Demand>,
    /// The tag of `demand` has a write here, and a read.
    pub queued: Signal<Out, Word<2>>,
    pub writes: VoqPort,
    pub reads: VoqPort,
    pub writes_within: Vec<Signal<Out, Word<32>>>,
    pub reads_within: Vec<Signal<Out, Word<32>>>,
    pub forwarding: Forwarding,
    pub forwarded: Forwarded,
    pub remote: Vec<RemoteGrants>,
    pub booking: Signal<Out, Booking>,
    pub grants: Source<Short>,
    pub requests: Source<Beat>,
    pub next_ticket: Signal<Out, Word<5>>,
    write_voq: Voq,
    read_voq: Voq,
    store: RequestStore,
    queue: GrantQueue,
    read_booking: Stage<Booking>,
    read: Signal<Local, Booking>,
    read_grant: Signal<Local, ChunkGrant>,
}

impl Demands {
    pub fn new(config: &Config) -> Self {
        Self {
            writes_within: many(SIZE_BOUNDS),
            reads_within: many(SIZE_BOUNDS),
            remote: many(usize::from(config.uplinks > 0)),
            write_voq: Voq::new(config, false),
            read_voq: Voq::new(config, true),
            store: RequestStore::new(config),
            queue: GrantQueue::new(config),
            read_booking: Stage::new(config.is_deep()),
            ..Self::default()
        }
    }
}

impl Logic for Demands {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, write_voq, read_voq, store, queue, read_booking);
        self.write_voq.reset.next = self.reset.val();
        self.write_voq.link_up.next = self.link_up.val();
        self.write_voq.links_up.next = self.links_up.val();
        self.write_voq.srpt.next = self.srpt.val();
        self.write_voq.turn.next = self.turn.val();
        self.write_voq.supersede.next = self.parsed.val().supersede;
        self.write_voq.announce.next = self.parsed.val().write;
        self.write_voq.demand.next = self.demand.val();
        self.write_voq.incomplete.next = false;
        self.write_voq.incomplete_tag.next = 0.into();
        VoqPort::link(&mut self.writes, &mut self.write_voq.allocator);

        self.read_voq.reset.next = self.reset.val();
        self.read_voq.link_up.next = self.link_up.val();
        self.read_voq.links_up.next = self.links_up.val();
        self.read_voq.srpt.next = self.srpt.val();
        self.read_voq.turn.next = self.turn.val();
        self.read_voq.supersede.next = self.parsed.val().supersede;
        self.read_voq.announce.next = self.parsed.val().read;
        self.read_voq.demand.next = self.demand.val();
        self.read_voq.incomplete.next = self.store.incomplete.val();
        self.read_voq.incomplete_tag.next = self.store.incomplete_tag.val();
        VoqPort::link(&mut self.reads, &mut self.read_voq.allocator);
        self.queued.next = bits::<2>(self.write_voq.is_queued.val())
            | (bits::<2>(self.read_voq.is_queued.val()) << 1);
        for bound in 0..SIZE_BOUNDS {
            self.writes_within[bound].next = self.write_voq.within[bound].val();
            self.reads_within[bound].next = self.read_voq.within[bound].val();
        }

        self.read_grant.next = self.read_voq.grant.val();
        self.store.reset.next = self.reset.val();
        self.store.parsed.next = self.parsed.val();
        self.store.beat.next = self.beat.val();
        self.store.tag.next = self.demand.val().tag;
        self.store.granted.next = self.read_voq.granted.val();
        self.store.is_void.next = self.read_grant.val().is_void;
        self.store.granted_tag.next = self.read_grant.val().tag;
        self.store.next_tag.next = self.read_voq.next_tag.val();
        self.forwarding.granted.next = self.read_voq.granted.val();
        self.forwarding.grant.next = self.read_grant.val();
        self.forwarding.target.next = self.store.target.val();
        self.forwarding.body.next = self.store.body.val();

        self.queue.reset.next = self.reset.val();
        self.queue.write_valid.next = self.write_voq.granted.val().any();
        self.queue.write.next = self.write_voq.grant.val();
        Forwarded::link(&mut self.forwarded, &mut self.queue.read);
        for i in 0..self.remote.len() {
            RemoteGrants::link(&mut self.remote[i], &mut self.queue.remote[i]);
        }
        Source::<Short>::link(&mut self.grants, &mut self.queue.grants);
        Source::<Beat>::link(&mut self.requests, &mut self.queue.requests);
        self.next_ticket.next = self.queue.next_ticket.val();

        self.read.next.valid = self.forwarded.valid.val();
        self.read.next.blocks = self.forwarded.grant.val().blocks;
        self.read.next.long = self.forwarded.grant.val().long;
        self.read_booking.d.next = self.read.val();
        self.booking.next = self.read_booking.q.val();
        if self.write_voq.granted.val().any() {
            self.booking.next.valid = true;
            self.booking.next.blocks = self.write_voq.grant.val().blocks;
            self.booking.next.long = self.write_voq.grant.val().long;
        }
    }
}
