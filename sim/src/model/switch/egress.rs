//! What one port sends to its node.

use crate::model::delay::Delay;
use crate::model::link::{Block, Chunk, Kind, Transmitter};
use crate::model::turns::Turns;
use edm_hdl::timing::{CREDIT_PERIOD, SwitchTiming};

#[derive(Default)]
pub struct Egress {
    /// Grants and read requests, which keep their order.
    pub grants: Delay<Block>,
    pub replies: Delay<Block>,
    replies_free_at: u64,
    /// The blocks that have crossed.
    pub chunks: Delay<Block>,
    /// In a leaf, the replies and chunks from other leaves. Those chunks take turns with its own.
    pub remote_replies: Delay<Block>,
    pub remote_chunks: Delay<Block>,
    turns: Turns,
    is_remote: bool,
    /// The cycle from which the periodic credit has been due. No chunk starts meanwhile.
    poll_since: Option<u64>,
    /// The message that is leaving.
    open: Option<Kind>,
    transmitter: Transmitter,
}

impl Egress {
    /// Queues the grant for a write's chunk, or the request for a read's.
    pub fn grant(&mut self, due: u64, chunk: Chunk) {
        if chunk.kind == Kind::Write {
            self.grants.push(due, Block::Grant(chunk));
        } else {
            for (due, block) in (due..).zip([Block::Start(chunk), Block::Header, Block::End]) {
                self.grants.push(due, block);
            }
        }
    }

    /// Returns the block that leaves, and whether the cycle is lost to granted chunks. `is_late` says that
    /// some wait for one that was granted before them.
    pub fn step(
        &mut self,
        now: u64,
        timing: &SwitchTiming,
        is_late: bool,
        eager_credit: impl FnOnce() -> Option<Block>,
    ) -> (Block, bool) {
        if now >= CREDIT_PERIOD as u64 && now % CREDIT_PERIOD as u64 == timing.poll {
            self.poll_since = Some(now);
        }
        let has_request = match self.open {
            Some(kind) => kind == Kind::Request,
            None => matches!(self.grants.head(now), Some(Block::Start(_))),
        };
        let has_remote =
            self.open.map_or(self.remote_chunks.head(now).is_some(), |_| self.is_remote);
        let is_preempted = has_request || has_remote || !self.transmitter.takes_short();
        let is_lost = match (self.chunks.head(now), self.open) {
            (Some(Block::Start(chunk)), _) => chunk.kind == Kind::Eager,
            (Some(_), open) => open == Some(Kind::Eager),
            (None, open) => is_late || open.is_some(),
        };
        let may_send_chunk = self.open.is_some() || self.poll_since.is_none();
        let short = self.transmitter.takes_short().then(|| {
            self.short(now, timing).or_else(eager_credit).or_else(|| self.remote_replies.pop(now))
        });
        let beat = match self.transmitter.takes_beat(now) {
            true if has_request => self.grants.pop_queued(now, timing.grant_queue),
            true if may_send_chunk => self.chunk(now),
            _ => None,
        };
        match beat {
            Some(Block::Start(chunk)) => self.open = Some(chunk.kind),
            Some(Block::End) => self.open = None,
            _ => {}
        }
        let block = self.transmitter.send(now, short.flatten(), beat);
        (block.unwrap_or(Block::Idle), is_preempted || is_lost)
    }

    fn chunk(&mut self, now: u64) -> Option<Block> {
        let queues = [&mut self.chunks, &mut self.remote_chunks];
        if self.open.is_none() {
            let waiting = (0..queues.len()).filter(|at| queues[*at].head(now).is_some());
            self.is_remote = self.turns.next(waiting)? == 1;
        }
        queues[usize::from(self.is_remote)].pop(now)
    }

    fn short(&mut self, now: u64, timing: &SwitchTiming) -> Option<Block> {
        if let Some(Block::Grant(_)) = self.grants.head(now) {
            self.grants.pop_queued(now, timing.grant_queue)
        } else if self.poll_since.take_if(|since| *since < now).is_some() {
            Some(Block::Poll)
        } else {
            self.replies.pop_spaced(now, timing.reply_interval, &mut self.replies_free_at)
        }
    }
}
