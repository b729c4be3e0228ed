//! From a command to its completion.

use super::GrantFifo;
use crate::model::delay::{Delay, Lagged};
use crate::model::link::{Block, Chunk, Kind};
use crate::sparse::word_of;
use crate::{Command, Event, Op, Status};
use edm_hdl::Config;
use edm_hdl::timing::{NodeTiming, SWITCH_REPORT_EXPONENT};
use edm_hdl::wire::EAGER_BYTES;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Words that the user holds while the node takes none.
const USER_WORDS: usize = 2;

struct Transfer {
    data: Arc<[u8]>,
    gained_at: u64,
}

/// The chunk whose data is being fetched.
struct Fetch {
    chunk: Chunk,
    words: Range<usize>,
    since: u64,
    has_started: bool,
}

pub struct Initiator {
    number: usize,
    timing: NodeTiming,
    has_eager: bool,
    offered: Option<Command>,
    /// The command that has yet to be announced, as its first chunk.
    command: Delay<Chunk>,
    transfers: Vec<Option<Transfer>>,
    fetch: Option<Fetch>,
    fetched: VecDeque<u64>,
    was_granted: bool,
    /// No write is eager before this cycle.
    pub eager_from: u64,
    eager_sent: u64,
    reported_at: u64,
    eager_limit: Lagged,
    /// The offset of the next word of the response that is arriving.
    offset: usize,
    /// Read data and completions, on their way to the user.
    results: [Delay<Event>; 2],
}

impl Initiator {
    pub fn new(config: &Config, number: usize) -> Self {
        Self {
            number,
            timing: NodeTiming::new(config),
            has_eager: config.eager,
            offered: None,
            command: Delay::default(),
            transfers: (0..config.tags).map(|_| None).collect(),
            fetch: None,
            fetched: VecDeque::new(),
            was_granted: false,
            eager_from: 0,
            eager_sent: 0,
            reported_at: 0,
            eager_limit: Lagged::new(config.eager_slots as u64),
            offset: 0,
            results: Default::default(),
        }
    }

    pub fn offer(&mut self, command: Command) {
        self.offered = Some(command);
    }

    pub fn stuck_since(&self) -> Option<u64> {
        self.transfers.iter().flatten().map(|transfer| transfer.gained_at).min()
    }

    pub fn credit(&mut self, now: u64, limit: u64) {
        self.eager_limit.set(now + self.timing.eager_credit, limit);
    }

    /// Takes a block of a response.
    pub fn receive(&mut self, now: u64, chunk: Chunk, block: Block) {
        match block {
            Block::Data(data) => {
                let (node, tag, offset) = (self.number, chunk.tag.into(), self.offset);
                let word =
                    Event::Returned { node, tag, offset, strobe: chunk.strobe(offset), data };
                self.results[0].push(now + self.timing.read_data, word);
                self.offset += 1;
            }
            Block::End => self.answered(now, chunk),
            _ => self.offset = chunk.words(self.timing.chunk_words).start,
        }
    }

    /// A chunk has been acknowledged, or its response is whole.
    pub fn answered(&mut self, now: u64, chunk: Chunk) {
        let (node, tag) = (self.number, usize::from(chunk.tag));
        if chunk.is_last(self.timing.chunk_words) {
            let status = if chunk.kind == Kind::Response { Status::Ok } else { Status::Placed };
            self.results[1]
                .push(now + self.timing.completion, Event::Completed { node, tag, status });
            self.transfers[tag] = None;
        } else if let Some(transfer) = &mut self.transfers[tag] {
            transfer.gained_at = now;
        }
    }

    pub fn step(&mut self, now: u64, grant_fifo: &mut GrantFifo, events: &mut Vec<Event>) {
        self.eager_limit.advance(now);
        if let Some(command) = self.offered.take_if(|_| self.command.len() == 0) {
            self.take(now, command);
            events.push(Event::Taken { node: self.number });
        }
        match &self.fetch {
            Some(fetch) if !fetch.has_started || !fetch.words.is_empty() => self.fetch_word(events),
            _ => self.fetch = self.next_fetch(now, grant_fifo),
        }
        events.extend(self.results.iter_mut().filter_map(|results| results.pop(now)));
    }

    fn take(&mut self, now: u64, Command { tag, op, target, address, length, data, .. }: Command) {
        let kind = if op == Op::Read { Kind::Request } else { Kind::Write };
        let (peer, length) = (target as u16, length as u32);
        self.command.push(now + 1, Chunk { kind, peer, tag: tag as u8, index: 0, address, length });
        self.transfers[tag] = Some(Transfer { data, gained_at: now });
    }

    fn is_eager(&self, now: u64, chunk: Chunk) -> bool {
        self.has_eager
            && now >= self.eager_from
            && chunk.kind == Kind::Write
            && chunk.length as usize <= EAGER_BYTES
            && chunk.is_last(self.timing.chunk_words)
            && self.eager_sent < self.eager_limit.get()
    }

    /// A granted chunk or an eager write, in turn if there are both.
    fn next_fetch(&mut self, now: u64, grant_fifo: &mut GrantFifo) -> Option<Fetch> {
        let eager = self.command.head(now).copied().filter(|chunk| self.is_eager(now, *chunk));
        let granted =
            grant_fifo.head(now, Kind::Write).filter(|_| eager.is_none() || !self.was_granted);
        let chunk = granted.or(eager.map(|chunk| Chunk { kind: Kind::Eager, ..chunk }))?;
        self.was_granted = granted.is_some();
        if self.was_granted {
            grant_fifo.pop(now, &self.timing);
        } else {
            self.command.pop(now);
            self.eager_sent += 1;
        }
        Some(Fetch {
            chunk,
            words: chunk.words(self.timing.chunk_words),
            since: now,
            has_started: false,
        })
    }

    fn fetch_word(&mut self, events: &mut Vec<Event>) {
        let has_room = self.fetched.len() < self.timing.fetch_ahead + USER_WORDS;
        let Some(Fetch { chunk, words, .. }) = self.fetch.as_mut().filter(|_| has_room) else {
            return;
        };
        let tag = usize::from(chunk.tag);
        if let (Some(offset), Some(transfer)) = (words.next(), &self.transfers[tag]) {
            self.fetched.push_back(word_of(chunk.address, &transfer.data, offset));
            events.push(Event::Fetched { node: self.number, tag, offset });
        }
    }

    /// The write chunk that waits for the sender.
    pub fn write(&self, now: u64) -> Option<Chunk> {
        let waiting = self.fetch.as_ref().filter(|fetch| !fetch.has_started && fetch.since < now);
        waiting.map(|fetch| fetch.chunk)
    }

    pub fn start_write(&mut self) {
        self.fetch.iter_mut().for_each(|fetch| fetch.has_started = true);
    }

    pub fn take_word(&mut self) -> u64 {
        self.fetched.pop_front().expect("a word is fetched before it is sent")
    }

    /// The read request that waits for the sender.
    pub fn request(&self, now: u64) -> Option<Chunk> {
        self.command.head(now).filter(|chunk| chunk.kind == Kind::Request).copied()
    }

    pub fn start_request(&mut self, now: u64) {
        self.command.pop(now);
    }

    pub fn report(&mut self, now: u64) -> Option<Block> {
        (self.has_eager && now >= self.reported_at + (1 << SWITCH_REPORT_EXPONENT)).then(|| {
            self.reported_at = now;
            Block::Report
        })
    }

    pub fn notify(&mut self, now: u64) -> Option<Block> {
        self.command
            .head(now)
            .filter(|chunk| chunk.kind == Kind::Write && !self.is_eager(now, **chunk))?;
        self.command.pop(now).map(Block::Notify)
    }
}
