//! Two PHYs and a cable, with queues for their users and a record of all that they do.

use edm_hdl::link::Phy;
use edm_hdl::prelude::{Pack, Word};
use edm_hdl::wire::{Beat, SHORT_POLYNOMIAL, START_POLYNOMIAL, Short};
use edm_hdl::{Config, Settings};
use edm_testbench::Bench;
use edm_testbench::clause49::*;
use rand::Rng;
use std::collections::VecDeque;
use std::iter::repeat_n;

/// The port numbers of the two ends.
pub const NUMBERS: [u64; 2] = [0x2A5, 0x15A];

/// The default configuration, with some values changed.
pub fn config(change: impl FnOnce(&mut Settings)) -> Config {
    Config::default().with(change).unwrap()
}

pub fn good<T: Clone>(sent: &[T]) -> Vec<Option<T>> {
    sent.iter().cloned().map(Some).collect()
}

/// The payloads of a message's blocks.
pub type Message = Vec<u64>;

fn crc(polynomial: usize, seed: u64, payload: u64, end: usize) -> u64 {
    let step =
        |state: u64, bit| (state >> 1) ^ (((state ^ payload >> bit) & 1) * polynomial as u64);
    (8..32).chain(36..end).fold(seed, step)
}

/// A memory control block of this kind with these other bits, as `docs/reference/phy.md` lays it out.
pub fn memory_block(kind: u64, bits: u64) -> u64 {
    let block = bits & !0xF_0000_07FF | 0x9_0000_004B | kind << 8;
    match kind {
        0 => block << 8 >> 8 | crc(START_POLYNOMIAL, 0xFF, block, 56) << 56,
        1 => block,
        _ => block << 16 >> 16 | crc(SHORT_POLYNOMIAL, 0xFFFF, block, 48) << 48,
    }
}

pub fn is_memory(block: &Block) -> bool {
    block.header == CONTROL_HEADER && block.payload & 0xF_0000_00FF == 0x9_0000_004B
}

pub fn greeting(number: u64, heard: bool) -> Block {
    let fields = number | u64::from(heard) << 10;
    let check = (fields ^ fields >> 4 ^ fields >> 8) & 0xF;
    Block::control(0x4B | fields << 8 | check << 20 | 0x2C << 24)
}

/// The link probe that gives the settings of a PHY alone, none of which matter.
pub fn settings_probe() -> Block {
    Block::control(memory_block(7, 0) ^ 0xFFFF << 48)
}

/// The link probe of an end that has, or has not, received and accepted the other's.
pub fn status_probe(number: u64, accepted: bool) -> Block {
    let fields = 1 << 11 | number << 12 | (u64::from(accepted) * (0b11 << 22));
    Block::control(memory_block(7, fields) ^ 0xFFFF << 48)
}

/// All that an end sends to bring up the lane of one that it has accepted.
pub fn acceptance(number: u64) -> Vec<Block> {
    let probes = [greeting(number, true), settings_probe(), status_probe(number, true)];
    [&probes[..], &[Block::IDLE; 5]].concat()
}

pub fn random_message(random: &mut impl Rng, blocks: u64) -> Message {
    let start = memory_block(0, random.gen_range(0..1 << 50) | blocks << 50);
    let end = memory_block(1, random.r#gen());
    [start].into_iter().chain((0..blocks).map(|_| random.r#gen())).chain([end]).collect()
}

pub fn random_short(random: &mut impl Rng) -> Short {
    Short::unpack(random.gen_range(0..1 << 33) << 3 | random.gen_range(2..8))
}

pub fn random_frame(random: &mut impl Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.r#gen()).collect()
}

/// A message's beats, with every bit that the link has to fill in made wrong.
pub fn beats(message: &Message) -> Vec<Option<Beat>> {
    let beat = |(at, payload): (usize, &u64)| {
        let (first, last) = (at == 0, at + 1 == message.len());
        let wrong = (u64::from(first || last) * 0xF_0000_07FF) | ((u64::from(first) * 0xFF) << 56);
        Some(Beat { data: Word::new(payload ^ wrong), first, last })
    };
    message.iter().enumerate().map(beat).collect()
}

/// What one end has done since the last [`Link::forget`].
#[derive(Default)]
pub struct Record {
    /// The blocks that it sent, descrambled, one a cycle.
    pub wire: Vec<Block>,
    /// The messages that it received: `None` for a broken one.
    pub messages: Vec<Option<Message>>,
    pub shorts: Vec<Short>,
    pub words: Vec<Lanes>,
    pub preemptions: usize,
    pub bad_blocks: usize,
    pub underruns: usize,
    pub tx_drops: usize,
    pub rx_drops: usize,
    pub flaps: usize,
    pub prbs31_errors: usize,
    pub cycles_down: usize,
    /// Cycles in which the MAC's word was not taken.
    pub stalls: usize,
}

impl Record {
    pub fn frames(&self) -> Vec<Option<Vec<u8>>> {
        frames_in(&self.words)
    }

    /// The error counters that have moved.
    pub fn errors(&self) -> Vec<(&str, usize)> {
        let counters = [
            ("bad_blocks", self.bad_blocks),
            ("underruns", self.underruns),
            ("tx_drops", self.tx_drops),
            ("rx_drops", self.rx_drops),
            ("flaps", self.flaps),
            ("prbs31_errors", self.prbs31_errors),
        ];
        counters.into_iter().filter(|(_, count)| *count > 0).collect()
    }

    /// The characters between each two frames, the terminate among them.
    pub fn gaps(&self) -> Vec<usize> {
        edm_testbench::frames::gaps_in(&self.words)
    }
}

/// A PHY, and what its users have yet to send. In a queue, `None` is a cycle with nothing to offer.
pub struct End {
    pub phy: Bench<Phy>,
    pub beats: VecDeque<Option<Beat>>,
    pub shorts: VecDeque<Option<Short>>,
    pub words: VecDeque<Lanes>,
    pub seen: Record,
    /// Cycles that the MAC takes to heed `xgmii_tx_hold`, if it does.
    pub reaction: Option<usize>,
    holds: VecDeque<bool>,
    has_crossing: bool,
    open: Option<Message>,
    tap: Scrambler,
}

impl End {
    /// A PHY of the default configuration that has just left reset.
    pub fn new(number: u64) -> Self {
        Self::with(&Config::default(), number)
    }

    pub fn with(config: &Config, number: u64) -> Self {
        let phy = Bench::new(Phy::new(config), |phy, level| phy.clk.next = level);
        let (beats, shorts, words, seen, holds, open, tap) = Default::default();
        let (reaction, has_crossing) = (Some(0), config.crossing);
        let mut end =
            Self { phy, beats, shorts, words, seen, reaction, holds, has_crossing, open, tap };
        end.phy.lane.port_number.next = Word::new(number);
        (end.phy.pins.serdes_tx_ready.next, end.phy.pins.serdes_rx_valid.next) = (true, true);
        end.phy.rst.next = true;
        (0..4).for_each(|_| end.step(Block::IDLE));
        end.phy.rst.next = false;
        end.seen = Record::default();
        end
    }

    /// A PHY whose link to a stock peer is good, with empty records, and that peer's scrambler.
    pub fn facing_stock(config: &Config) -> (Self, Scrambler) {
        let (mut end, mut peer) = (Self::with(config, NUMBERS[0]), Scrambler::default());
        end.play(&mut peer, &[Block::IDLE; 160]);
        assert!(end.has_link());
        end.seen = Record::default();
        (end, peer)
    }

    /// Receives these blocks, and then a few idles.
    pub fn play(&mut self, far_end: &mut Scrambler, blocks: &[Block]) {
        blocks
            .iter()
            .chain(&[Block::IDLE; 8])
            .for_each(|block| self.step(far_end.scramble(*block)));
    }

    pub fn has_link(&self) -> bool {
        self.phy.pins.link_status.val()
    }

    pub fn is_up(&self) -> bool {
        self.phy.lane.up.val()
    }

    /// The scrambled block on the transmit pins.
    pub fn output(&self) -> Block {
        let header = self.phy.pins.serdes_tx_hdr.val().get() as u8;
        Block { header, payload: self.phy.pins.serdes_tx_data.val().get() }
    }

    /// One cycle with this scrambled block on the receive pins.
    pub fn step(&mut self, input: Block) {
        self.hear(input);
        self.advance();
    }

    /// Puts a scrambled block on the receive pins, with an edge of their clock if they have their own.
    pub fn hear(&mut self, input: Block) {
        self.phy.pins.serdes_rx_hdr.next = Word::new(input.header.into());
        self.phy.pins.serdes_rx_data.next = Word::new(input.payload);
        for level in [false, true].into_iter().filter(|_| self.has_crossing) {
            self.phy.pins.rx_clk.next = level.into();
            self.phy.settle();
        }
    }

    /// One cycle of the PHY's own clock.
    pub fn advance(&mut self) {
        let beat = self.beats.front().copied().flatten();
        let short = self.shorts.front().copied().flatten();
        self.holds.push_front(self.phy.pins.xgmii_tx_hold.val());
        self.holds.truncate(16);
        let is_held = self.reaction.is_some_and(|cycles| self.holds.get(cycles) == Some(&true));
        let word = self.words.front().copied().filter(|word| !(is_held && word.contains(&START)));
        let (txd, txc) = to_pins(word.unwrap_or([IDLE; 8]));
        let Phy { pins, lane, .. } = &mut *self.phy;
        (pins.xgmii_txd.next, pins.xgmii_txc.next) = (Word::new(txd), Word::new(txc.into()));
        lane.tx_message_valid.next = beat.is_some();
        lane.tx_message.next = beat.unwrap_or(Beat::unpack(u128::MAX));
        lane.tx_short_valid.next = short.is_some();
        lane.tx_short.next = short.unwrap_or(Short::unpack(u128::MAX));
        self.phy.settle();

        if beat.is_none() || self.phy.lane.tx_message_ready.val() {
            self.beats.pop_front();
        }
        if short.is_none() || self.phy.lane.tx_short_ready.val() {
            self.shorts.pop_front();
        }
        if word.is_some() && self.phy.pins.xgmii_tx_ready.val() {
            self.words.pop_front();
        }
        self.record();
        self.phy.tick();
        self.phy.lane.tick.next = false;
    }

    fn record(&mut self) {
        let (sent, Phy { pins, lane, .. }) = (self.output(), &*self.phy);
        let seen = &mut self.seen;
        seen.wire.extend(pins.serdes_tx_ready.val().then(|| self.tap.descramble(sent)));
        seen.preemptions += usize::from(pins.stat_preemptions.val());
        seen.bad_blocks += usize::from(pins.stat_bad_blocks.val());
        seen.underruns += usize::from(pins.stat_underruns.val());
        seen.tx_drops += usize::from(pins.stat_tx_drops.val());
        seen.rx_drops += usize::from(pins.stat_rx_drops.val());
        seen.flaps += usize::from(pins.stat_link_flaps.val());
        seen.prbs31_errors += usize::from(pins.stat_prbs31_errors.val());
        seen.cycles_down += usize::from(!lane.up.val());
        seen.stalls += usize::from(!pins.xgmii_tx_ready.val());
        seen.shorts.extend(lane.rx_short_valid.val().then(|| lane.rx_short.val()));
        let word = from_pins(pins.xgmii_rxd.val().get(), pins.xgmii_rxc.val().get() as u8);
        seen.words.extend(pins.xgmii_rx_valid.val().then_some(word));

        let (valid, beat) = (lane.rx_message_valid.val(), lane.rx_message.val());
        assert!(!lane.rx_broken.val() || (valid && beat.last), "only a last beat is broken");
        if valid {
            assert_eq!(beat.first, self.open.is_none(), "first and last beats alternate");
            self.open.get_or_insert_default().push(beat.data.get());
            if beat.last {
                seen.messages.push(self.open.take().filter(|_| !lane.rx_broken.val()));
            }
        }
        if self.phy.rst.next {
            self.open = None;
        }
    }

    /// Queues random messages, one-block messages and frames, with pauses of up to `longest_wait`.
    pub fn load(&mut self, random: &mut impl Rng, count: usize, longest_wait: usize) -> Load {
        let mut load = Load::default();
        for _ in 0..count {
            let blocks = [0, 1, 2, 9, 63][random.gen_range(0..5)];
            load.messages.push(random_message(random, blocks));
            self.beats.extend(repeat_n(None, random.gen_range(0..longest_wait)));
            for beat in beats(load.messages.last().unwrap()) {
                self.beats.extend(repeat_n(None, random.gen_range(0..12usize).saturating_sub(9)));
                self.beats.push_back(beat);
            }
            for _ in 0..4 {
                load.shorts.push(random_short(random));
                self.shorts.extend(repeat_n(None, random.gen_range(0..longest_wait)));
                self.shorts.push_back(load.shorts.last().copied());
            }
            let length = random.gen_range(71..300);
            load.frames.push(random_frame(random, length));
        }
        self.words.extend(frame_words(&load.frames, 4, 5));
        load
    }

    pub fn is_drained(&self) -> bool {
        self.beats.is_empty() && self.shorts.is_empty() && self.words.is_empty()
    }
}

/// What an end was given to send.
#[derive(Default)]
pub struct Load {
    pub messages: Vec<Message>,
    pub shorts: Vec<Short>,
    pub frames: Vec<Vec<u8>>,
}

impl Load {
    /// Checks that the far end received just this, and counted no error.
    pub fn assert_arrived(&self, seen: &Record) {
        assert_eq!((seen.errors(), seen.cycles_down), (vec![], 0));
        assert!(seen.messages == good(&self.messages), "the messages differ");
        assert!(seen.shorts == self.shorts, "the one-block messages differ");
        assert!(seen.frames() == good(&self.frames), "the frames differ");
    }
}

pub struct Link {
    pub a: End,
    pub b: End,
    delay: usize,
    cable: VecDeque<[Block; 2]>,
}

impl Link {
    /// Two ends that have just left reset.
    pub fn new(delay: usize) -> Self {
        Self::with(&Config::default(), delay)
    }

    pub fn with(config: &Config, delay: usize) -> Self {
        let [a, b] = NUMBERS.map(|number| End::with(config, number));
        Self { a, b, delay, cable: vec![[Block::IDLE; 2]; delay].into() }
    }

    /// A link that is up and quiet, with empty records.
    pub fn up(delay: usize) -> Self {
        Self::up_with(&Config::default(), delay)
    }

    pub fn up_with(config: &Config, delay: usize) -> Self {
        let mut link = Self::with(config, delay);
        link.await_up();
        link.drain();
        link.forget();
        link
    }

    /// One cycle, in which `damage` may change the blocks that reach A and B.
    pub fn step_with(&mut self, damage: impl FnOnce(&mut Block, &mut Block)) {
        self.cable.push_back([self.b.output(), self.a.output()]);
        let [mut to_a, mut to_b] = self.cable.pop_front().unwrap();
        damage(&mut to_a, &mut to_b);
        self.a.step(to_a);
        self.b.step(to_b);
    }

    pub fn run(&mut self, cycles: usize) {
        (0..cycles).for_each(|_| self.step_with(|_, _| {}));
    }

    /// Runs until `done`, and returns how many cycles that took.
    pub fn until(&mut self, done: impl Fn(&Self) -> bool) -> usize {
        let queued = |end: &End| end.beats.len() + end.shorts.len() + end.words.len();
        for cycles in 0..50_000 + queued(&self.a).max(queued(&self.b)) {
            if done(self) {
                return cycles;
            }
            self.run(1);
        }
        panic!("the link is stuck");
    }

    pub fn await_up(&mut self) -> usize {
        self.until(|link| link.a.is_up() && link.b.is_up())
    }

    /// Runs until everything has been sent, and has arrived.
    pub fn drain(&mut self) {
        self.until(|link| link.a.is_drained() && link.b.is_drained());
        self.run(2 * self.delay + 10);
    }

    pub fn forget(&mut self) {
        (self.a.seen, self.b.seen) = Default::default();
    }
}
