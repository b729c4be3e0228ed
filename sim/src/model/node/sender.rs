//! Whose message a node sends next.

use super::{GrantFifo, Initiator, Target};
use crate::model::link::{Block, Chunk, Kind};
use edm_hdl::timing::{LONG_BLOCKS, NodeTiming, PAUSE_EXPONENT};
use std::collections::VecDeque;
use std::iter::repeat_n;

/// Read requests, write chunks and responses take turns.
#[derive(Default)]
pub struct Sender {
    /// What is left of the present message. Its data is filled in as it leaves.
    blocks: VecDeque<Block>,
    last: Option<Kind>,
    is_long: bool,
    after_request: bool,
}

impl Sender {
    pub fn send(&mut self, initiator: &mut Initiator, target: &mut Target) -> Option<Block> {
        Some(match self.blocks.pop_front()? {
            Block::Data(_) if self.last == Some(Kind::Response) => Block::Data(target.take_word()),
            Block::Data(_) => Block::Data(initiator.take_word()),
            block => block,
        })
    }

    /// Starts the next message, once the last has left.
    pub fn choose(
        &mut self,
        now: u64,
        timing: &NodeTiming,
        initiator: &mut Initiator,
        grant_fifo: &mut GrantFifo,
    ) {
        if !self.blocks.is_empty() {
            if self.is_long {
                initiator.eager_from = now + 1 + (1 << PAUSE_EXPONENT);
            }
            return;
        }
        let (write, request) = (initiator.write(now), initiator.request(now));
        // A response doesn't pass a chunk that was granted before it.
        let is_behind = write.is_some_and(|chunk| chunk.kind == Kind::Write);
        let response = grant_fifo.head(now, Kind::Response).filter(|_| !is_behind);
        let other = if self.after_request { response.or(request) } else { request.or(response) };
        let after_write = matches!(self.last, Some(Kind::Write | Kind::Eager));
        let Some(chunk) = (if after_write { other.or(write) } else { write.or(other) }) else {
            return;
        };
        match chunk.kind {
            Kind::Request => initiator.start_request(now),
            Kind::Response => grant_fifo.pop(now, timing),
            Kind::Write | Kind::Eager => initiator.start_write(),
        }
        if matches!(chunk.kind, Kind::Request | Kind::Response) {
            self.after_request = chunk.kind == Kind::Request;
        }
        self.last = Some(chunk.kind);
        self.blocks.extend(blocks(chunk, timing.chunk_words));
        self.is_long = self.blocks.len() - 2 >= LONG_BLOCKS;
    }
}

fn blocks(chunk: Chunk, chunk_words: usize) -> impl Iterator<Item = Block> {
    let words = if chunk.kind == Kind::Request { 0 } else { chunk.words(chunk_words).len() };
    let header = (chunk.kind != Kind::Response).then_some(Block::Header);
    let body = header.into_iter().chain(repeat_n(Block::Data(0), words));
    [Block::Start(chunk)].into_iter().chain(body).chain([Block::End])
}
