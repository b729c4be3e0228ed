//! Grants and read requests, on their way to the source that they set going.

use crate::Config;
use crate::common::{Fifo, Ring, optional};
use crate::prelude::*;
use crate::switch::voq::ChunkGrant;
use crate::wire::{Beat, GrantArgument, Kind, Opcode, Short, Start};

constants! {
    /// A read request's /MS/, header and /MT/.
    REQUEST_BLOCKS = 3;
    /// A chunk that no transfer has. A node skips a grant for it.
    pub NO_CHUNK = 0x7FF;
}

bus! {
    /// The read requests that come to a target's port from all others, from that port's side.
    pub struct Forwarded / ForwardedSide {
        /// A read has been granted, for the node `initiator`. Both are zero without `valid`.
        valid: In = bool,
        grant: In = ChunkGrant,
        initiator: In = Word<10>,
        /// Its header and then its /MT/ follow. This is zero without `body_valid`.
        body_valid: In = bool,
        body: In = Word<64>,
    }
}

/// Queues one source's grants and read requests, and gives each its ticket as it leaves. They keep
/// their order, so that the source uses its tickets in order.
///
/// Latency: 1 cycle. Back-pressure: none; the grant table bounds what is queued.
#[derive(Default, LogicBlock, Settle)]
pub struct GrantQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// This port's own write has been granted.
    pub write_valid: Signal<In, bool>,
    pub write: Signal<In, ChunkGrant>,
    pub read: Forwarded,
    pub grants: Source<Short>,
    pub requests: Source<Beat>,
    /// The ticket of the first entry that has not wholly left.
    pub next_ticket: Signal<Out, Word<5>>,
    /// A grant has the layout of /MS/ here, and is marked in `first`.
    queue: Fifo<Beat>,
    /// When deep, the blocks are here and `queue` has only their marks, so the link's `ready` moves no data.
    blocks: Vec<Ring<Word<64>>>,
    ticket: Reg<Word<5>>,
    /// The head of the queue is a request's body, and the last block of that.
    in_body: Reg<bool>,
    at_end: Reg<bool>,
    written: Signal<Local, ChunkGrant>,
    granted: Signal<Local, ChunkGrant>,
    start: Signal<Local, Start>,
    entry: Signal<Local, Beat>,
    head_block: Signal<Local, Word<64>>,
    head: Signal<Local, Start>,
    argument: Signal<Local, GrantArgument>,
    is_grant: Signal<Local, bool>,
    leaves: Signal<Local, bool>,
}

impl GrantQueue {
    pub fn new(config: &Config) -> Self {
        let depth = config.window * REQUEST_BLOCKS;
        let queue = match config.is_deep() {
            true => Fifo::narrowed(depth, |kept: &mut Beat| kept.data = 0.into()),
            false => Fifo::new(depth),
        };
        Self { queue, blocks: optional(config.is_deep(), || Ring::new(depth)), ..Self::default() }
    }
}

impl Logic for GrantQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ticket, in_body, at_end);
        clock!(self, clock, queue);
        self.written.next = 0.into();
        if self.write_valid.val() {
            self.written.next = self.write.val();
        }
        self.granted.next =
            (bits::<28>(self.written.val()) | bits::<28>(self.read.grant.val())).into();
        self.start.next = 0.into();
        self.start.next.node =
            self.read.initiator.val() | bits::<10>(self.written.val().generation);
        self.start.next.tag = self.granted.val().tag;
        self.start.next.chunk = self.granted.val().chunk;
        if self.granted.val().is_void {
            self.start.next.chunk = NO_CHUNK.into();
        }
        self.entry.next.data = bits::<64>(self.start.val()) | self.read.body.val();
        self.entry.next.first = self.write_valid.val() || self.granted.val().is_void;
        self.entry.next.last = false;
        self.queue.reset.next = self.reset.val();
        self.queue.push.next =
            self.write_valid.val() || self.read.valid.val() || self.read.body_valid.val();
        self.queue.push_data.next = self.entry.val();

        self.is_grant.next = self.queue.out.data.val().first;
        if self.is_grant.val() {
            self.queue.out.ready.next = self.grants.ready.val();
        } else {
            self.queue.out.ready.next = self.requests.ready.val();
        }
        self.leaves.next = self.queue.out.valid.val() && self.queue.out.ready.val();
        self.head_block.next = self.queue.out.data.val().data;
        for i in 0..self.blocks.len() {
            clock!(self, clock, blocks[i]);
            self.blocks[i].reset.next = self.reset.val();
            self.blocks[i].push.next = self.queue.push.val();
            self.blocks[i].push_data.next = self.entry.val().data;
            self.blocks[i].pop.next = self.leaves.val();
            self.head_block.next = self.blocks[i].head.val();
        }
        self.head.next = self.head_block.val().into();
        if !self.in_body.q.val() {
            self.head.next.ticket = self.ticket.q.val();
            self.head.next.opcode = Opcode::Read;
            self.head.next.blocks = 1.into();
        }
        self.argument.next.ticket = self.ticket.q.val();
        self.argument.next.chunk = self.head.val().chunk;
        self.argument.next.reserved = false;
        self.grants.valid.next = self.queue.out.valid.val() && self.is_grant.val();
        self.grants.data.next.kind = Kind::Grant;
        self.grants.data.next.node = self.head.val().node;
        self.grants.data.next.tag = self.head.val().tag;
        self.grants.data.next.argument = self.argument.val().into();
        self.requests.valid.next = self.queue.out.valid.val() && !self.is_grant.val();
        self.requests.data.next.data = self.head.val().into();
        self.requests.data.next.first = !self.in_body.q.val();
        self.requests.data.next.last = self.at_end.q.val();
        self.next_ticket.next = self.ticket.q.val();

        if self.leaves.val() {
            self.in_body.d.next = !self.is_grant.val() && !self.at_end.q.val();
            self.at_end.d.next = self.in_body.q.val() && !self.at_end.q.val();
            if self.is_grant.val() || self.at_end.q.val() {
                self.ticket.d.next = self.ticket.q.val() + 1;
            }
        }
        if self.reset.val() {
            self.ticket.d.next = 0.into();
            self.in_body.d.next = false;
            self.at_end.d.next = false;
        }
    }
}
