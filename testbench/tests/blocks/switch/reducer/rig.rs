//! A reducer and its members' engines, on lanes with no PHY.

use edm_hdl::Config;
use edm_hdl::link::{LANE_LATENCY, Tap};
use edm_hdl::node::ReductionEngine;
use edm_hdl::prelude::*;
use edm_hdl::switch::Reducer;
use edm_hdl::wire::{Beat, Opcode, Short, Start, Status, Terms};
use edm_testbench::Bench;
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use std::collections::VecDeque;

const MOST_CYCLES: usize = 4000;
/// The beats of a native message.
const NATIVE_BEATS: usize = 4;

#[derive(Clone, Copy)]
enum Block {
    Idle,
    Beat(Beat),
    Short(Short),
}

/// One direction of a link, and the native messages that share it.
struct Lane {
    blocks: VecDeque<Block>,
    is_native_open: bool,
    /// The message that is arriving is a native one.
    receives_native: bool,
    native_sent: usize,
    native_received: usize,
}

fn native_beat(number: usize) -> Beat {
    let (first, last) =
        (number.is_multiple_of(NATIVE_BEATS), (number + 1).is_multiple_of(NATIVE_BEATS));
    let start = Start { opcode: Opcode::Write, chunk: number.into(), ..Start::default() };
    Beat { data: start.into(), first, last }
}

impl Lane {
    fn new() -> Self {
        let blocks = [Block::Idle; LANE_LATENCY].into();
        Self {
            blocks,
            is_native_open: false,
            receives_native: false,
            native_sent: 0,
            native_received: 0,
        }
    }

    fn drive_sender(&mut self, tap: &mut Tap, is_native_due: bool) {
        tap.native_valid.next = self.is_native_open || is_native_due;
        tap.native.next = native_beat(self.native_sent);
        tap.tx_short_ready.next = true;
        tap.tx_ready.next = !tap.tx_short_valid.val();
    }

    fn drive_receiver(&self, tap: &mut Tap) {
        (tap.rx_valid.next, tap.rx_short_valid.next) = (false, false);
        match self.blocks[0] {
            Block::Beat(beat) => (tap.rx_valid.next, tap.rx.next) = (true, beat),
            Block::Short(short) => (tap.rx_short_valid.next, tap.rx_short.next) = (true, short),
            Block::Idle => {}
        }
    }

    /// Damage loses a one-block message, and flips a bit of a chunk's data.
    fn sample(&mut self, sender: &Tap, is_damaged: bool) {
        if let Some(Block::Beat(beat)) = self.blocks.pop_front() {
            if beat.first {
                self.receives_native = Start::from(beat.data).opcode != Opcode::Reduce;
            }
            if self.receives_native {
                assert_eq!(beat, native_beat(self.native_received), "a native beat is out of turn");
                self.native_received += 1;
            }
        }
        let is_native = sender.native_valid.val() && sender.native_ready.val();
        self.native_sent += usize::from(is_native);
        self.is_native_open = sender.native_valid.val() && !(is_native && sender.native.val().last);
        let mut beat = sender.tx.val();
        if is_damaged && !is_native && !beat.first && !beat.last {
            beat.data = beat.data ^ 1;
        }
        self.blocks.push_back(match (sender.tx_short_valid.val(), sender.tx_valid.val()) {
            (true, _) if !is_damaged => Block::Short(sender.tx_short.val()),
            (false, true) => Block::Beat(beat),
            _ => Block::Idle,
        });
    }
}

/// One command. Its tag is its group's number.
#[derive(Clone, Default)]
struct Work {
    data: Vec<u8>,
    result: Vec<u8>,
    status: Option<Status>,
}

struct Member {
    reduction_engine: Bench<ReductionEngine>,
    work: Vec<Option<Work>>,
    answers: VecDeque<u64>,
    up: Lane,
    down: Lane,
}

pub struct Rig {
    pub reducer: Bench<Reducer>,
    members: Vec<Member>,
    pub random: ChaCha8Rng,
    /// The chances in each cycle that a block is damaged, that a user stalls, and that a native message starts.
    pub damage: f64,
    pub stalls: f64,
    pub natives: f64,
}

impl Rig {
    /// Every port is in each of two groups.
    pub fn new(ports: usize, random: ChaCha8Rng) -> Self {
        let text = "groups = 2\ngroup_window = 2\nchunk_bytes = 64\nretry_cycles = 64";
        let config = Config::from_toml(&format!("ports = {ports}\n{text}")).unwrap();
        let mut reducer = Bench::new(Reducer::new(&config), |it, level| it.clk.next = level);
        reducer.group.iter_mut().for_each(|group| group.cfg_members.next = Word::ones(ports));
        let member = |port: usize| {
            let mut reduction_engine =
                Bench::new(ReductionEngine::new(&config), |it, level| it.clock.next = level);
            for tap in [&mut reduction_engine.tap, &mut reducer.tap[port]] {
                (tap.link_up.next, tap.member.next) = (true, port.into());
            }
            reduction_engine.reduction_bus.finish_ready.next = true;
            let (up, down) = (Lane::new(), Lane::new());
            Member {
                reduction_engine,
                work: vec![None; config.groups],
                answers: VecDeque::new(),
                up,
                down,
            }
        };
        let members = (0..ports).map(member).collect();
        Self { reducer, members, random, damage: 0.0, stalls: 0.0, natives: 0.0 }
    }

    pub fn start(&mut self, port: usize, group: usize, terms: Terms, data: &[u8]) {
        let Member { reduction_engine, work, .. } = &mut self.members[port];
        assert!(reduction_engine.reduction_bus.free.val().get_bit(group));
        work[group] = Some(Work { data: data.into(), ..Work::default() });
        reduction_engine.reduction_bus.starts.next = (1 << group).into();
        reduction_engine.reduction_bus.counts.next = (1 << group).into();
        (reduction_engine.reduction_bus.tag.next, reduction_engine.reduction_bus.terms.next) =
            (group.into(), terms);
        self.step();
    }

    /// Runs until the command has completed, and gives its status and what came back.
    pub fn finish(&mut self, port: usize, group: usize) -> (Status, Vec<u8>) {
        for _ in 0..MOST_CYCLES {
            if self.members[port].reduction_engine.reduction_bus.free.val().get_bit(group) {
                let work = self.members[port].work[group].take().expect("it was started");
                return (work.status.expect("it has completed"), work.result);
            }
            self.step();
        }
        panic!("port {port} is stuck in group {group}");
    }

    /// The fewest native messages that any lane has carried.
    pub fn native_messages(&self) -> usize {
        let lanes = self.members.iter().flat_map(|member| [&member.up, &member.down]);
        lanes.map(|lane| lane.native_received / NATIVE_BEATS).min().unwrap_or(0)
    }

    pub fn step(&mut self) {
        let random = &mut self.random;
        for (port, member) in self.members.iter_mut().enumerate() {
            let Member { reduction_engine, answers, up, down, .. } = member;
            up.drive_sender(&mut reduction_engine.tap, random.gen_bool(self.natives));
            down.drive_receiver(&mut reduction_engine.tap);
            down.drive_sender(&mut self.reducer.tap[port], random.gen_bool(self.natives));
            up.drive_receiver(&mut self.reducer.tap[port]);
            reduction_engine.fetch.ready.next = !random.gen_bool(self.stalls);
            reduction_engine.fetch.data_valid.next =
                !answers.is_empty() && !random.gen_bool(self.stalls);
            reduction_engine.fetch.data.next = Word::new(answers.front().copied().unwrap_or(0));
            reduction_engine.clock.next = false.into();
            reduction_engine.settle();
        }
        self.reducer.clk.next = false.into();
        self.reducer.settle();
        for (member, tap) in self.members.iter_mut().zip(&self.reducer.tap) {
            member.up.sample(&member.reduction_engine.tap, random.gen_bool(self.damage));
            member.down.sample(tap, random.gen_bool(self.damage));
            member.serve();
        }
        self.reducer.clk.next = true.into();
        self.reducer.settle();
    }
}

impl Member {
    /// Plays the user for one cycle, and gives the clock's edge.
    fn serve(&mut self) {
        let ReductionEngine { fetch, reduction_bus, .. } = &*self.reduction_engine;
        if fetch.data_valid.val() && fetch.data_ready.val() {
            self.answers.pop_front();
        }
        if fetch.valid.val() && fetch.ready.val() {
            let data = &self.work[fetch.tag.val().index()].as_ref().expect("a command").data;
            let bytes = data.chunks(8).nth(fetch.offset.val().index()).expect("a word of it");
            self.answers
                .push_back(bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)));
        }
        if reduction_bus.rdata_valid.val() {
            let work =
                self.work[reduction_bus.rdata_tag.val().index()].as_mut().expect("a command");
            work.result.truncate(8 * reduction_bus.rdata_offset.val().index());
            let lanes = reduction_bus.rdata_strobe.val().get().count_ones() as usize;
            work.result.extend(&reduction_bus.rdata_data.val().get().to_le_bytes()[..lanes]);
        }
        let finish = reduction_bus.finish_valid.val().then_some(reduction_bus.finish.val());
        self.reduction_engine.clock.next = true.into();
        self.reduction_engine.settle();
        self.reduction_engine.reduction_bus.starts.next = 0.into();
        self.reduction_engine.reduction_bus.counts.next = 0.into();
        self.reduction_engine.reduction_bus.done.next = finish.is_some();
        if let Some(finish) = finish {
            self.reduction_engine.reduction_bus.done_tag.next = finish.tag;
            self.work[finish.tag.index()].as_mut().expect("a command").status = Some(finish.status);
        }
    }
}
