//! What enters the switch at one port, and the room for it.

use crate::model::fifo::Fifo;
use crate::model::link::Block;
use edm_hdl::Config;
use edm_hdl::timing::{REPLY_THRESHOLD, reply_depth};
use edm_hdl::wire::Opcode;
use std::mem::{replace, take};

/// One source's chunks, on their way to the crossbar.
#[derive(Default)]
pub struct Ingress {
    blocks: Fifo<Block>,
    /// Each chunk's destination, and the cycle in which it came.
    routes: Fifo<(usize, u64)>,
    route: Option<(usize, u64)>,
    just_routed: bool,
    untouched: bool,
    receiving: bool,
    just_entered: bool,
    /// The egress takes a block in this cycle, if there is one.
    pub taken: bool,
    pub stalled: bool,
}

impl Ingress {
    fn is_empty(&self) -> bool {
        self.route.is_none() && self.routes.is_empty()
    }

    /// The egress that it wants next.
    pub fn request(&self, now: u64) -> Option<usize> {
        let current = self.route.filter(|_| !matches!(self.blocks.head(now), Some(Block::End)));
        current.or(self.routes.head(now)).map(|(destination, _)| destination)
    }

    /// Where its first chunk that has not begun to cross goes.
    pub fn next_destination(&self, now: u64) -> Option<usize> {
        let next = if self.untouched { self.route } else { self.routes.head(now) };
        next.map(|(destination, _)| destination)
    }

    pub fn is_routed_to(&self, egress: usize) -> bool {
        self.route.is_some_and(|(destination, _)| destination == egress)
    }

    pub fn head(&self, now: u64) -> Option<Block> {
        self.blocks.head(now)
    }

    /// The cycle in which its oldest chunk came.
    pub fn stuck_since(&self) -> Option<u64> {
        self.route.map(|(_, entered)| entered)
    }

    /// Ends a cycle, and tells whether a chunk entered in it and whether one left.
    pub fn step(&mut self, now: u64, arrival: Block) -> (bool, bool) {
        if matches!(arrival, Block::Idle) && self.is_empty() {
            self.stalled = false;
            return (false, false);
        }
        let (head, taken) = (self.blocks.head(now), take(&mut self.taken));
        if head.is_some() && taken {
            self.blocks.pop();
            self.untouched = false;
        }
        let leaves = taken && matches!(head, Some(Block::End));
        let next = self.routes.head(now);
        if take(&mut self.just_routed) {
            self.routes.pop();
        }
        if self.route.is_none() || leaves {
            (self.route, self.just_routed, self.untouched) = (next, next.is_some(), next.is_some());
        }

        let (is_stored, enters) = match arrival {
            Block::Start(label) if label.opcode != Opcode::Read => {
                self.routes.push(now, (label.peer.into(), now));
                (true, true)
            }
            Block::Header(_) | Block::Data(_) | Block::End => (self.receiving, false),
            _ => (false, false),
        };
        let is_behind_start = replace(&mut self.just_entered, enters);
        let is_unused = matches!(arrival, Block::Idle) && (is_behind_start || !self.receiving);
        self.stalled = !(is_stored || is_unused);
        if is_stored {
            self.blocks.push(now, arrival);
            self.receiving = !matches!(arrival, Block::End);
        }
        (enters, leaves)
    }
}

/// Room at a port: for grants as a source, and for write chunks as a destination.
#[derive(Default)]
pub struct Room {
    pub for_grant: bool,
    pub for_write: bool,
    /// The node's window, and the count of write chunks that it has room up to, once it has said.
    window: usize,
    limit: Option<u64>,
    promised: u64,
    outstanding: usize,
    in_use: usize,
    /// Chunks that entered the ingress and that left it, as they age.
    entered: u8,
    left: u8,
}

impl Room {
    /// The first half of ending a cycle, which works from the registers as they are.
    pub fn judge(&mut self, replies_fit: bool) {
        self.for_grant = self.in_use < self.window;
        self.for_write = replies_fit && self.limit.is_some_and(|limit| self.promised < limit);
        self.outstanding -= usize::from(self.left >> 1 & 1);
        // A chunk counts twice from its arrival until the ledger has swept its grant.
        self.in_use = self.outstanding + usize::from(self.entered >> 1 & 1);
    }

    pub fn count(&mut self, entered: bool, left: bool) {
        self.entered = self.entered << 1 | u8::from(entered);
        self.left = self.left << 1 | u8::from(left);
    }

    pub fn hear(&mut self, limit: u64, window: usize) {
        (self.limit, self.window) = (Some(limit), window);
    }

    pub fn grant(&mut self) {
        self.outstanding += 1;
    }

    pub fn promise(&mut self) {
        self.promised += 1;
    }

    pub fn is_known(&self) -> bool {
        self.limit.is_some()
    }
}

/// One node's acknowledgements and notices, each with the port that it leaves by.
pub struct Replies {
    pub queue: Fifo<(usize, Block)>,
    arrived: Option<(usize, Block)>,
    depth: usize,
    was_full: bool,
    pub dropped: u64,
}

impl Replies {
    pub fn new(config: &Config) -> Self {
        let depth = reply_depth(config);
        Self { queue: Fifo::default(), arrived: None, depth, was_full: false, dropped: 0 }
    }

    pub fn fit(&self) -> bool {
        self.queue.level() < REPLY_THRESHOLD
    }

    pub fn step(&mut self, now: u64, arriving: Option<(usize, Block)>) {
        match replace(&mut self.arrived, arriving) {
            Some(_) if self.was_full => self.dropped += 1,
            Some(reply) => self.queue.push(now, reply),
            None => {}
        }
        self.was_full = self.queue.level() >= self.depth;
    }
}
