//! Grants and read requests, on their way to the source that they set going.

use super::beat_queue::BeatQueue;
use crate::Config;
use crate::common::{Fifo, optional};
use crate::prelude::*;
use crate::switch::voq::ChunkGrant;
use crate::wire::{Beat, GrantArgument, Kind, Opcode, Short, Start};

constants! {
    /// A read request's /MS/, header and /MT/.
    REQUEST_BLOCKS = 3;
}

bus! {
    /// A grant, or a block of a read request, that another leaf has admitted. From the queue's side.
    pub struct RemoteGrants / RemoteGrantsSide {
        valid: In = bool,
        /// These are zero between two grants. A grant has the layout of /MS/.
        is_grant: In = bool,
        data: In = Word<64>,
    }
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
    /// A leaf has one, which comes only while the others don't.
    pub remote: Vec<RemoteGrants>,
    pub grants: Source<Short>,
    pub requests: Source<Beat>,
    /// The ticket of the first entry that has not wholly left.
    pub next_ticket: Signal<Out, Word<5>>,
    /// The queue of a deep switch, or that of a shallow one, which suits a part with no LUT RAM. A grant has
    /// the layout of /MS/ in it, and is marked in `first`.
    in_luts: Vec<BeatQueue>,
    in_block: Vec<Fifo<Beat>>,
    ticket: Reg<Word<5>>,
    /// The head of the queue is a request's body, and the last block of that.
    in_body: Reg<bool>,
    at_end: Reg<bool>,
    written: Signal<Local, ChunkGrant>,
    granted: Signal<Local, ChunkGrant>,
    start: Signal<Local, Start>,
    entry: Signal<Local, Beat>,
    push: Signal<Local, bool>,
    has_head: Signal<Local, bool>,
    oldest: Signal<Local, Beat>,
    is_taken: Signal<Local, bool>,
    head: Signal<Local, Start>,
    argument: Signal<Local, GrantArgument>,
    is_grant: Signal<Local, bool>,
    leaves: Signal<Local, bool>,
}

impl GrantQueue {
    pub fn new(config: &Config) -> Self {
        let depth = config.window * REQUEST_BLOCKS;
        Self {
            remote: optional(config.uplinks > 0, RemoteGrants::default),
            in_luts: optional(config.is_deep(), || BeatQueue::new(depth)),
            in_block: optional(!config.is_deep(), || Fifo::new(depth)),
            ..Self::default()
        }
    }
}

impl Logic for GrantQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ticket, in_body, at_end);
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
        self.entry.next.data = bits::<64>(self.start.val()) | self.read.body.val();
        self.entry.next.first = self.write_valid.val() || self.granted.val().is_void;
        self.entry.next.last = false;
        self.push.next =
            self.write_valid.val() || self.read.valid.val() || self.read.body_valid.val();

        for i in 0..self.remote.len() {
            self.entry.next.data = self.entry.val().data | self.remote[i].data.val();
            self.entry.next.first = self.entry.val().first || self.remote[i].is_grant.val();
            self.push.next = self.push.val() || self.remote[i].valid.val();
        }
        for i in 0..self.in_luts.len() {
            self.has_head.next = self.in_luts[i].out.valid.val();
            self.oldest.next = self.in_luts[i].out.data.val();
        }
        for i in 0..self.in_block.len() {
            self.has_head.next = self.in_block[i].out.valid.val();
            self.oldest.next = self.in_block[i].out.data.val();
        }
        self.is_grant.next = self.oldest.val().first;
        self.is_taken.next = self.requests.ready.val();
        if self.is_grant.val() {
            self.is_taken.next = self.grants.ready.val();
        }
        self.leaves.next = self.has_head.val() && self.is_taken.val();
        for i in 0..self.in_luts.len() {
            clock!(self, clock, in_luts[i]);
            self.in_luts[i].reset.next = self.reset.val();
            self.in_luts[i].push.next = self.push.val();
            self.in_luts[i].push_data.next = self.entry.val();
            self.in_luts[i].out.ready.next = self.is_taken.val();
        }
        for i in 0..self.in_block.len() {
            clock!(self, clock, in_block[i]);
            self.in_block[i].reset.next = self.reset.val();
            self.in_block[i].push.next = self.push.val();
            self.in_block[i].push_data.next = self.entry.val();
            self.in_block[i].out.ready.next = self.is_taken.val();
        }

        self.head.next = self.oldest.val().data.into();
        if !self.in_body.q.val() {
            self.head.next.ticket = self.ticket.q.val();
            self.head.next.opcode = Opcode::Read;
            self.head.next.blocks = 1.into();
        }
        self.argument.next.ticket = self.ticket.q.val();
        self.argument.next.chunk = self.head.val().chunk;
        self.argument.next.reserved = false;
        self.grants.valid.next = self.has_head.val() && self.is_grant.val();
        self.grants.data.next.kind = Kind::Grant;
        self.grants.data.next.node = self.head.val().node;
        self.grants.data.next.tag = self.head.val().tag;
        self.grants.data.next.argument = self.argument.val().into();
        self.requests.valid.next = self.has_head.val() && !self.is_grant.val();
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
