//! A node's chunks for other leaves, between its cable and the uplinks.

use super::relays::Relay;
use crate::model::delay::Delay;
use crate::model::link::Block;
use crate::model::tiers::Flit;
use edm_hdl::switch::inner::CHUNK_CLASS;
use edm_hdl::timing::TierTiming;
use std::collections::VecDeque;

/// An admission that has been granted.
struct Routed {
    admission: Relay,
    uplink: usize,
    due: u64,
    blocks: Delay<Block>,
    arrived_at: Option<u64>,
    whole_at: Option<u64>,
    started_at: Option<u64>,
}

impl Routed {
    fn is_write(&self) -> bool {
        matches!(self.admission.message, Block::Grant(_))
    }
}

/// Sends the chunks in the order of their grants. A response may leave while it arrives, and a write once it is whole.
#[derive(Default)]
pub struct Forwarder {
    queue: VecDeque<Routed>,
    /// The cycles from which the next may start, and from which none has been read.
    starts_from: u64,
    idle_from: u64,
    /// Each with its uplink.
    pub flits: Delay<(usize, Flit)>,
}

impl Forwarder {
    pub fn expect(&mut self, due: u64, admission: Relay, uplink: usize) {
        let (blocks, arrived_at, whole_at, started_at) = Default::default();
        self.queue.push_back(Routed {
            admission,
            uplink,
            due,
            blocks,
            arrived_at,
            whole_at,
            started_at,
        });
    }

    /// If a chunk is awaited, whether it is a write's.
    pub fn awaited(&self, now: u64) -> Option<bool> {
        let is_awaited = |it: &&Routed| it.started_at.is_none() || it.whole_at.is_none();
        self.queue.iter().find(is_awaited).filter(|it| now >= it.due).map(Routed::is_write)
    }

    pub fn receive(&mut self, now: u64, block: Block) {
        let routed = self.queue.iter_mut().find(|routed| routed.whole_at.is_none());
        let routed = routed.expect("a chunk comes only once it is granted");
        routed.arrived_at.get_or_insert(now);
        routed.whole_at = matches!(block, Block::End).then_some(now);
        routed.blocks.push(now + 1, block);
    }

    /// Runs a cycle, and tells whether a chunk's last block is read in it. `fits` tells of an uplink's room.
    pub fn step(
        &mut self,
        now: u64,
        timing: &TierTiming,
        fits: impl FnOnce(usize) -> bool,
    ) -> bool {
        let has_ended = self.read(now, timing);
        if let Some(next) = self.queue.front_mut().filter(|next| next.started_at.is_none()) {
            let ready_at = if next.is_write() { next.whole_at } else { next.arrived_at };
            let is_stored = ready_at.is_some_and(|cycle| now >= cycle + timing.stored);
            let passes = !next.is_write() && ready_at == Some(now) && now > self.idle_from;
            if (is_stored || passes) && now >= self.starts_from.max(next.due) && fits(next.uplink) {
                next.started_at = Some(now);
            }
        }
        has_ended
    }

    fn read(&mut self, now: u64, timing: &TierTiming) -> bool {
        let Some(routed) = self.queue.front_mut() else { return false };
        let Some(block) = routed.started_at.and_then(|_| routed.blocks.pop(now)) else {
            return false;
        };
        let (Relay { message, slot, .. }, is_last) =
            (routed.admission, matches!(block, Block::End));
        let destination = message.chunk().expect("an admission names its chunk").peer;
        let flit = Flit { class: CHUNK_CLASS, destination, slot, block, is_last };
        self.flits.push(now + timing.forward, (routed.uplink, flit));
        if is_last {
            self.starts_from =
                routed.started_at.max(routed.whole_at).unwrap_or(now) + timing.next_start;
            self.idle_from = now + 1;
            self.queue.pop_front();
        }
        is_last
    }
}
