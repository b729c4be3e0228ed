//! What crosses a cable, and when.

use crate::sparse;
use edm_hdl::link::KEEPALIVE_PERIOD;
use edm_hdl::timing::REST_PERIOD;
use edm_hdl::wire::{Opcode, Topic};
use std::ops::Range;

/// Names one chunk of one transfer. It is aligned so that a block moves as two whole words.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Label {
    pub opcode: Opcode,
    /// The destination on the way into the switch, the source on the way out.
    pub peer: u16,
    pub tag: u8,
    pub chunk: u16,
    /// The words that the transfer touches, less one.
    pub span: u16,
}

impl Label {
    /// The offsets of the chunk's words in the transfer.
    pub fn words(self, chunk_words: usize) -> Range<usize> {
        let first = usize::from(self.chunk) * chunk_words;
        first..(first + chunk_words).min(usize::from(self.span) + 1)
    }

    pub fn is_last(self, chunk_words: usize) -> bool {
        self.words(chunk_words).end > self.span.into()
    }
}

/// The bytes that a transfer names: as in a header, 40 bits of address with the length above them.
#[derive(Clone, Copy, Default)]
pub struct Extent(u64);

impl Extent {
    const ADDRESS_BITS: u32 = 40;

    pub fn new(address: u64, length: usize) -> Self {
        Self(address | (length as u64) << Self::ADDRESS_BITS)
    }

    pub fn span(self) -> u16 {
        ((self.address() as usize % 8 + self.length() - 1) / 8) as u16
    }

    pub fn word_address(self, offset: usize) -> u64 {
        (self.address() & !7) + 8 * offset as u64
    }

    /// The lanes of a word that lie within it.
    pub fn strobe(self, offset: usize) -> u8 {
        sparse::strobe(self.address(), self.length(), offset)
    }

    fn address(self) -> u64 {
        self.0 % (1 << Self::ADDRESS_BITS)
    }

    pub fn length(self) -> usize {
        (self.0 >> Self::ADDRESS_BITS) as usize
    }
}

/// A one-block message of recovery.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Notice {
    pub topic: Topic,
    /// As in a [`Label`].
    pub peer: u16,
    pub tag: u8,
    /// In a probe: what it is for, and the writes that have begun under its tag towards its peer.
    pub is_read: bool,
    pub writes: u16,
    /// In a hello or a welcome: it is for the path, and not for a session.
    pub is_for_path: bool,
}

impl Notice {
    pub fn new(topic: Topic, peer: u16) -> Self {
        Self { topic, peer, tag: 0, is_read: false, writes: 0, is_for_path: false }
    }
}

/// A block, without the fields that matter only once something is damaged or lost.
#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Block {
    Idle,
    Start(Label),
    Header(Extent),
    Data(u64),
    End,
    Notify(Label),
    Grant(Label),
    Ack(Label),
    Notice(Notice),
    /// From a node: the count of write chunks that it has room up to.
    Credit(u64),
    /// The start of an eager write, on its way into the switch.
    Eager(Label),
    /// A node's report of its eager writes, and the count that the switch allows them to reach.
    Report,
    Allowed(u64),
}

/// A PHY's sending half, and the register that one-block messages wait in before it.
#[derive(Clone)]
pub struct Transmitter {
    short: Option<Block>,
    last_idle: u64,
    up: u64,
    /// The next cycle that goes to the link's status, and the later ones, last first.
    status: Option<u64>,
    statuses: Vec<u64>,
    /// A keepalive waits to take the place of the second of two idles that nothing needs.
    keepalive_owed: bool,
    was_spare: bool,
    in_message: bool,
}

impl Transmitter {
    /// One whose link comes up in cycle `up`, and sends its status in these cycles after that.
    pub fn new(up: u64, mut statuses: Vec<u64>) -> Self {
        statuses.reverse();
        let (status, (keepalive_owed, was_spare, in_message)) =
            (statuses.pop(), Default::default());
        Self {
            short: None,
            last_idle: up,
            up,
            status,
            statuses,
            keepalive_owed,
            was_spare,
            in_message,
        }
    }

    pub fn up(&self) -> u64 {
        self.up
    }

    pub fn holds_short(&self) -> bool {
        self.short.is_some()
    }

    pub fn takes_short(&self, now: u64) -> bool {
        now >= self.up && (self.short.is_none() || !self.is_reserved(now))
    }

    pub fn takes_beat(&self, now: u64) -> bool {
        self.short.is_none() && !self.is_reserved(now)
    }

    /// Ends a cycle with what was taken in it, and returns the block that leaves.
    pub fn send(&mut self, now: u64, short: Option<Block>, beat: Option<Block>) -> Block {
        let block = if self.is_reserved(now) { None } else { self.short.take().or(beat) };
        self.keepalive_owed |= now > self.up && now.is_multiple_of(KEEPALIVE_PERIOD as u64);
        let is_spare = block.is_none() && !self.in_message && !self.is_reserved(now);
        let sends_status =
            self.status == Some(now) || (self.keepalive_owed && self.was_spare && is_spare);
        self.keepalive_owed &= !sends_status;
        self.was_spare = is_spare;
        match block {
            Some(Block::Start(_) | Block::Eager(_)) => self.in_message = true,
            Some(Block::End) => self.in_message = false,
            _ => {}
        }
        if self.status == Some(now) {
            self.status = self.statuses.pop();
        } else if block.is_none() && !sends_status && now + 1 != self.last_idle + REST_PERIOD as u64
        {
            // An idle block just before one is due comes too late to stop it.
            self.last_idle = now;
        }
        if short.is_some() {
            self.short = short;
        }
        block.unwrap_or(Block::Idle)
    }

    fn is_reserved(&self, now: u64) -> bool {
        self.status == Some(now) || now >= self.last_idle + REST_PERIOD as u64
    }
}

/// One direction of every cable.
pub struct Cables {
    /// What arrives in this cycle and in each later one, as a ring with a block from each sender.
    blocks: Vec<Block>,
    arriving: usize,
    /// For each sender, how far ahead in the ring its blocks go.
    offsets: Vec<usize>,
}

impl Cables {
    /// Each delay is a cycle or more.
    pub fn new(delays: impl ExactSizeIterator<Item = usize>) -> Self {
        let count = delays.len();
        let offsets: Vec<_> =
            delays.enumerate().map(|(port, delay)| delay * count + port).collect();
        let cycles = offsets.iter().max().map_or(0, |offset| offset / count + 1);
        Self { blocks: vec![Block::Idle; cycles * count], arriving: 0, offsets }
    }

    pub fn send(&mut self, sender: usize, block: Block) {
        let place = self.ahead(self.offsets[sender]);
        self.blocks[place] = block;
    }

    pub fn arriving(&self) -> &[Block] {
        &self.blocks[self.arriving..][..self.offsets.len()]
    }

    pub fn advance(&mut self) {
        self.arriving = self.ahead(self.offsets.len());
    }

    fn ahead(&self, offset: usize) -> usize {
        let place = self.arriving + offset;
        place.checked_sub(self.blocks.len()).unwrap_or(place)
    }
}
