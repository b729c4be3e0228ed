//! What crosses a cable, and when.

use crate::sparse;
use edm_hdl::timing::REST_PERIOD;
use std::ops::Range;

/// Names one chunk of one transfer.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub kind: Kind,
    /// The destination on the way into the switch, the source on the way out.
    pub peer: u16,
    pub tag: u8,
    pub index: u16,
    /// The whole transfer's bytes.
    pub address: u64,
    pub length: u32,
}

/// What a message is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Request,
    Response,
    Write,
    Eager,
}

impl Chunk {
    /// The words that its transfer touches.
    pub fn transfer_words(self) -> usize {
        (self.address as usize % 8 + self.length as usize).div_ceil(8)
    }

    /// The offsets of its own words in the transfer.
    pub fn words(self, chunk_words: usize) -> Range<usize> {
        let first = usize::from(self.index) * chunk_words;
        first..(first + chunk_words).min(self.transfer_words())
    }

    pub fn is_last(self, chunk_words: usize) -> bool {
        self.words(chunk_words).end == self.transfer_words()
    }

    pub fn word_address(self, offset: usize) -> u64 {
        (self.address & !7) + 8 * offset as u64
    }

    /// The lanes of a word that lie within the transfer.
    pub fn strobe(self, offset: usize) -> u8 {
        sparse::strobe(self.address, self.length as usize, offset)
    }
}

/// A block, without the fields that matter only once something is damaged or lost.
#[derive(Clone, Copy)]
pub enum Block {
    Idle,
    Start(Chunk),
    Header,
    Data(u64),
    End,
    Notify(Chunk),
    Grant(Chunk),
    Ack(Chunk),
    /// The switch's periodic credit, which a node answers; a node's periodic count of its eager writes.
    Poll,
    Report,
    /// The count that a node lets write chunks reach; that the switch lets eager writes reach.
    Room(u64),
    EagerRoom(u64),
}

impl Block {
    /// The chunk that it names.
    pub fn chunk(self) -> Option<Chunk> {
        match self {
            Self::Start(chunk) | Self::Notify(chunk) | Self::Grant(chunk) | Self::Ack(chunk) => {
                Some(chunk)
            }
            _ => None,
        }
    }

    /// The same with this peer, if it has one.
    pub fn with_peer(mut self, peer: u16) -> Self {
        if let Self::Start(chunk) | Self::Notify(chunk) | Self::Grant(chunk) | Self::Ack(chunk) =
            &mut self
        {
            chunk.peer = peer;
        }
        self
    }
}

/// A PHY's sending half, and the register that one-block messages wait in before it.
pub struct Transmitter<T = Block> {
    short: Option<T>,
    last_idle: u64,
}

impl<T> Default for Transmitter<T> {
    fn default() -> Self {
        Self { short: None, last_idle: 0 }
    }
}

impl<T: Copy> Transmitter<T> {
    pub fn takes_short(&self) -> bool {
        self.short.is_none()
    }

    pub fn takes_beat(&self, now: u64) -> bool {
        self.short.is_none() && !self.must_rest(now)
    }

    /// Ends a cycle with what was taken in it, and returns the block that leaves, unless that is idle.
    pub fn send(&mut self, now: u64, short: Option<T>, beat: Option<T>) -> Option<T> {
        let block = if self.must_rest(now) { None } else { self.short.take().or(beat) };
        if block.is_none() {
            self.last_idle = now;
        }
        self.short = self.short.or(short);
        block
    }

    fn must_rest(&self, now: u64) -> bool {
        now >= self.last_idle + REST_PERIOD as u64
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
