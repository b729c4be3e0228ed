//! A PHY that sends what a test tells it to, and keeps what it receives.

use edm_hdl::Config;
use edm_hdl::link::{Phy, PortPins};
use edm_hdl::prelude::*;
use edm_hdl::wire::{Beat, Kind, Short};
use edm_testbench::Bench;
use std::collections::VecDeque;

pub const READ: u64 = 0;
pub const RESPONSE: u64 = 1;
pub const WRITE: u64 = 2;

/// A message, by its fields. `words` has the header too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub node: u64,
    pub tag: u64,
    pub ticket: u64,
    pub chunk: u64,
    pub opcode: u64,
    pub words: Vec<u64>,
    pub outcome: u64,
    pub generation: u64,
    pub crc: u64,
}

pub fn field(bits: u64, low: u32, width: u32) -> u64 {
    bits >> low & ((1 << width) - 1)
}

pub fn header(address: u64, length: u64) -> u64 {
    address | (length - 1) << 40
}

pub fn short(kind: Kind, node: u64, tag: u64, argument: u64) -> Short {
    Short { kind, node: Word::new(node), tag: Word::new(tag), argument: Word::new(argument) }
}

impl Message {
    fn blocks(&self) -> Vec<u64> {
        let start = self.node << 11 | self.tag << 21 | self.ticket << 27 | self.chunk << 36;
        let start = start | self.opcode << 47 | (self.words.len() as u64) << 50;
        let end = 1 << 8 | self.outcome << 11 | self.generation << 13;
        let end = end | field(self.crc, 0, 4) << 28 | self.crc >> 4 << 36;
        [&[start], self.words.as_slice(), &[end]].concat()
    }

    fn parse(blocks: &[u64]) -> Self {
        let (start, end) = (blocks[0], blocks[blocks.len() - 1]);
        Self {
            node: field(start, 11, 10),
            tag: field(start, 21, 6),
            ticket: field(start, 27, 5),
            chunk: field(start, 36, 11),
            opcode: field(start, 47, 3),
            words: blocks[1..blocks.len() - 1].to_vec(),
            outcome: field(end, 11, 2),
            generation: field(end, 13, 7),
            crc: field(end, 28, 4) | field(end, 36, 28) << 4,
        }
    }

    /// This message with the CRC that it has between two nodes.
    pub fn sealed(self, source: u64, destination: u64) -> Self {
        let mut covered = Self { node: destination, crc: 0, ..self.clone() };
        if self.opcode == READ {
            (covered.ticket, covered.chunk) = (0, 0);
        }
        let mut blocks = covered.blocks();
        blocks[0] |= field(source, 0, 8) | source >> 8 << 32;
        let bits = blocks.iter().flat_map(|block| (0..64).map(move |bit| block >> bit & 1));
        let crc = bits.fold(0xFFFF_FFFF, |crc, bit| crc >> 1 ^ (((crc ^ bit) & 1) * 0xEDB8_8320));
        Self { crc, ..self }
    }
}

pub struct Peer {
    phy: Bench<Phy>,
    beats: VecDeque<Beat>,
    outgoing: VecDeque<Short>,
    open: Vec<u64>,
    pub messages: Vec<Message>,
    pub shorts: Vec<Short>,
}

impl Peer {
    pub fn new(number: usize) -> Self {
        let mut phy = Bench::new(Phy::new(&Config::default()), |phy, level| phy.clk.next = level);
        phy.lane.port_number.next = number.into();
        phy.pins.serdes_tx_ready.next = true;
        phy.rst.next = true;
        phy.tick();
        phy.rst.next = false;
        let (beats, outgoing, open, messages, shorts) = Default::default();
        Self { phy, beats, outgoing, open, messages, shorts }
    }

    pub fn send(&mut self, message: &Message) {
        let blocks = message.blocks();
        let beat = |at: usize| Beat {
            data: Word::new(blocks[at]),
            first: at == 0,
            last: at + 1 == blocks.len(),
        };
        self.beats.extend((0..blocks.len()).map(beat));
    }

    pub fn send_short(&mut self, short: Short) {
        self.outgoing.push_back(short);
    }

    /// Removes and returns the one-block messages of one kind.
    pub fn take(&mut self, kind: Kind) -> Vec<Short> {
        self.shorts.extract_if(.., |short| short.kind == kind).collect()
    }

    /// One cycle, cabled to `port`, whose own block the caller then ticks.
    pub fn tick(&mut self, port: &mut PortPins) {
        let phy = &mut self.phy;
        port.serdes_rx_data.next = phy.pins.serdes_tx_data.val();
        port.serdes_rx_hdr.next = phy.pins.serdes_tx_hdr.val();
        phy.pins.serdes_rx_data.next = port.serdes_tx_data.val();
        phy.pins.serdes_rx_hdr.next = port.serdes_tx_hdr.val();
        for pins in [port, &mut phy.pins] {
            pins.xgmii_txd.next = Word::new(0x0707_0707_0707_0707);
            pins.xgmii_txc.next = Word::ones(8);
            (pins.serdes_tx_ready.next, pins.serdes_rx_valid.next) = (true, true);
        }
        phy.lane.tx_short_valid.next = !self.outgoing.is_empty();
        phy.lane.tx_short.next = self.outgoing.front().copied().unwrap_or_default();
        phy.lane.tx_message_valid.next = !self.beats.is_empty();
        phy.lane.tx_message.next = self.beats.front().copied().unwrap_or_default();
        phy.settle();
        self.outgoing
            .drain(..usize::from(phy.lane.tx_short_valid.next && phy.lane.tx_short_ready.val()));
        self.beats.drain(
            ..usize::from(phy.lane.tx_message_valid.next && phy.lane.tx_message_ready.val()),
        );
        self.shorts.extend(phy.lane.rx_short_valid.val().then(|| phy.lane.rx_short.val()));
        if phy.lane.rx_message_valid.val() {
            self.open.push(phy.lane.rx_message.val().data.get());
            if phy.lane.rx_message.val().last {
                self.messages.push(Message::parse(&std::mem::take(&mut self.open)));
            }
        }
        phy.tick();
    }
}
