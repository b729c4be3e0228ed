//! Write chunks on their way into a node's memory, and the credits for their room.

use super::sender::Message;
use crate::model::fifo::Fifo;
use crate::model::link::{Block, Label};
use edm_hdl::Config;
use edm_hdl::timing::{ACK_LATENCY, CREDIT_ANSWER_LATENCY, credit_batch};
use std::collections::VecDeque;
use std::ops::Range;

#[derive(Default)]
pub struct Placer {
    pub words: VecDeque<u64>,
    pub placements: Fifo<Message>,
    asked: bool,
    /// The chunk that is leaving the hold, and the offsets of its words that are left.
    current: Option<(Message, Range<usize>)>,
    /// The one before it, and the cycle from which it can be acknowledged.
    settling: Option<(Label, u64)>,
}

impl Placer {
    pub fn is_idle(&self) -> bool {
        self.current.is_none() && self.settling.is_none() && self.placements.is_empty()
    }

    pub fn ack(&self, now: u64) -> Option<Block> {
        self.settling.filter(|(_, due)| *due <= now).map(|(label, _)| Block::Ack(label))
    }

    /// Writes a word if it has one, and tells whether that frees a chunk's room.
    pub fn step(
        &mut self,
        now: u64,
        acknowledged: bool,
        chunk_words: usize,
        write: impl FnOnce(Message, usize, u64),
    ) -> bool {
        let next = self.placements.head(now);
        let admitted = next.filter(|_| self.asked && self.current.is_none());
        self.asked = next.is_some() && admitted.is_none();
        let mut finishes = false;
        if let Some((message, offsets)) = &mut self.current
            && (offsets.len() > 1 || self.settling.is_none())
        {
            let word = self.words.pop_front().expect("the whole chunk is held");
            write(*message, offsets.start, word);
            offsets.start += 1;
            finishes = offsets.start == offsets.end;
            if finishes {
                self.settling = Some((message.label, now + ACK_LATENCY as u64));
                self.current = None;
            }
        }
        if acknowledged {
            self.settling = None;
        }
        if let Some(message) = admitted {
            self.placements.pop();
            self.current = Some((message, message.label.words(chunk_words)));
        }
        finishes
    }
}

#[derive(Default)]
pub struct Credits {
    /// The switch has been told of our room.
    pub answered: bool,
    limit: u64,
    batch: usize,
    held: usize,
    unreported: usize,
    just_freed: bool,
    /// The switch's credits, as they age.
    heard: u8,
    asked: bool,
    due: bool,
}

impl Credits {
    pub fn new(config: &Config) -> Self {
        Self { limit: config.room as u64, batch: credit_batch(config), ..Self::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.heard == 0 && self.unreported == 0 && !(self.just_freed || self.asked || self.due)
    }

    pub fn credit(&self) -> Option<Block> {
        self.due.then_some(Block::Credit(self.limit))
    }

    /// Ends a cycle in which a credit was `sent` or `heard`, and a chunk `seen` or `freed`.
    pub fn step(&mut self, sent: bool, heard: bool, seen: bool, freed: bool) {
        let freed = usize::from(std::mem::replace(&mut self.just_freed, freed));
        let has_news = self.unreported >= self.batch || (self.unreported > 0 && self.held == 0);
        self.due = !sent && (self.asked || (self.answered && has_news));
        if sent {
            (self.unreported, self.asked, self.answered) = (0, false, true);
        }
        self.heard = self.heard << 1 | u8::from(heard);
        self.asked |= self.heard >> (CREDIT_ANSWER_LATENCY - 1) & 1 == 1;
        self.held = self.held + usize::from(seen) - freed;
        self.unreported += freed;
        self.limit += freed as u64;
    }
}
