//! Reducers and their members' engines, on lanes with no PHY.

use super::lane::Lane;
use edm_hdl::Config;
use edm_hdl::node::ReductionEngine;
use edm_hdl::prelude::*;
use edm_hdl::switch::Reducer;
use edm_hdl::wire::{Status, Terms};
use edm_testbench::Bench;
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use std::collections::VecDeque;

const MOST_CYCLES: usize = 6000;
const SMALL: &str = "groups = 2\ngroup_window = 2\nchunk_bytes = 64\nretry_cycles = 64";
/// Cycles between a tree's ticks.
pub const TICK: usize = 512;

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
    /// The lone switch's or the leaves', and the spines'.
    pub reducers: Vec<Bench<Reducer>>,
    pub spines: Vec<Bench<Reducer>>,
    /// For each spine and leaf, the way up and the way down.
    pub uplinks: Vec<Vec<[Lane; 2]>>,
    members: Vec<Member>,
    cycle: usize,
    pub random: ChaCha8Rng,
    /// The chances in each cycle that a block is damaged, that a user stalls, and that a native message starts.
    pub damage: f64,
    pub stalls: f64,
    pub natives: f64,
}

impl Rig {
    /// Every port is in each of two groups.
    pub fn new(ports: usize, random: ChaCha8Rng) -> Self {
        Self::with(&format!("ports = {ports}"), 1, 0, random)
    }

    /// The same for each leaf, under two spines.
    pub fn tree(leaves: usize, ports: usize, random: ChaCha8Rng) -> Self {
        let (uplinks, peers) = (leaves.max(2), leaves * ports);
        let settings = format!("ports = {ports}\nuplinks = {uplinks}\npeers = {peers}");
        Self::with(&settings, leaves, 2, random)
    }

    pub fn with(settings: &str, leaves: usize, spines: usize, random: ChaCha8Rng) -> Self {
        let config = Config::from_toml(&format!("{settings}\n{SMALL}")).unwrap();
        let ports = config.ports;
        let reducer = |leaf: Option<usize>| {
            let mut it = Bench::new(Reducer::new(&config), |it, level| it.clk.next = level);
            it.place.iter_mut().for_each(|place| place.is_spine.next = leaf.is_none());
            for (number, uplink) in it.uplink.iter_mut().enumerate() {
                uplink.member.next = leaf.unwrap_or(number).into();
            }
            if let Some(leaf) = leaf {
                it.group.iter_mut().for_each(|group| group.cfg_members.next = Word::ones(ports));
                it.leaves.iter_mut().for_each(|named| named.next = Word::ones(leaves));
                (0..ports)
                    .for_each(|port| it.link[port].member.next = (leaf * ports + port).into());
            }
            it
        };
        let member = |node: usize| {
            let mut reduction_engine =
                Bench::new(ReductionEngine::new(&config), |it, level| it.clock.next = level);
            reduction_engine.tap.member.next = node.into();
            reduction_engine.reduction_bus.finish_ready.next = true;
            let (work, up, down) = (vec![None; config.groups], Lane::new(), Lane::new());
            Member { reduction_engine, work, answers: VecDeque::new(), up, down }
        };
        let cables = |_| (0..leaves).map(|_| [Lane::new(), Lane::new()]).collect();
        Self {
            reducers: (0..leaves).map(|leaf| reducer(Some(leaf))).collect(),
            spines: (0..spines).map(|_| reducer(None)).collect(),
            uplinks: (0..spines).map(cables).collect(),
            members: (0..leaves * ports).map(member).collect(),
            cycle: 0,
            random,
            damage: 0.0,
            stalls: 0.0,
            natives: 0.0,
        }
    }

    pub fn down(&mut self, node: usize) -> &mut Lane {
        &mut self.members[node].down
    }

    pub fn run(&mut self, cycles: usize) {
        (0..cycles).for_each(|_| self.step());
    }

    pub fn start(&mut self, port: usize, group: usize, terms: Terms, data: &[u8]) {
        self.offer(port, group, terms, data);
        self.step();
    }

    /// The same, for the next cycle.
    pub fn offer(&mut self, port: usize, group: usize, terms: Terms, data: &[u8]) {
        let Member { reduction_engine, work, .. } = &mut self.members[port];
        assert!(reduction_engine.reduction_bus.free.val().get_bit(group));
        work[group] = Some(Work { data: data.into(), ..Work::default() });
        reduction_engine.reduction_bus.starts.next = (1 << group).into();
        reduction_engine.reduction_bus.counts.next = (1 << group).into();
        (reduction_engine.reduction_bus.tag.next, reduction_engine.reduction_bus.terms.next) =
            (group.into(), terms);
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
        lanes.map(Lane::native_messages).min().unwrap_or(0)
    }

    pub fn step(&mut self) {
        self.drive_uplinks();
        let random = &mut self.random;
        let links = self.reducers.iter_mut().flat_map(|reducer| &mut reducer.link);
        for (member, link) in self.members.iter_mut().zip(links) {
            let Member { reduction_engine, answers, up, down, .. } = member;
            up.drive_node(&mut reduction_engine.tap, random.gen_bool(self.natives));
            down.deliver_to_node(&mut reduction_engine.tap);
            down.drive_reducer(link, random.gen_bool(self.natives));
            link.received.next = up.received();
            reduction_engine.fetch.ready.next = !random.gen_bool(self.stalls);
            reduction_engine.fetch.data_valid.next =
                !answers.is_empty() && !random.gen_bool(self.stalls);
            reduction_engine.fetch.data.next = Word::new(answers.front().copied().unwrap_or(0));
            reduction_engine.clock.next = false.into();
            reduction_engine.settle();
        }
        self.clock(false);
        let random = &mut self.random;
        let links = self.reducers.iter().flat_map(|reducer| &reducer.link);
        for (member, link) in self.members.iter_mut().zip(links) {
            member.up.sample_node(&member.reduction_engine.tap, random.gen_bool(self.damage));
            member.down.sample_reducer(link, random.gen_bool(self.damage));
            member.serve();
        }
        for (spine, cables) in self.uplinks.iter_mut().enumerate() {
            for (leaf, [up, down]) in cables.iter_mut().enumerate() {
                up.sample_reducer(&self.reducers[leaf].uplink[spine], random.gen_bool(self.damage));
                down.sample_reducer(&self.spines[spine].uplink[leaf], random.gen_bool(self.damage));
            }
        }
        self.clock(true);
        self.cycle += 1;
    }

    fn drive_uplinks(&mut self) {
        for (spine, cables) in self.uplinks.iter_mut().enumerate() {
            let reach = cables.iter().rfold(0, |mask, [up, _]| mask << 1 | usize::from(up.is_up));
            for (leaf, [up, down]) in cables.iter_mut().enumerate() {
                let (near, far) = (&mut self.reducers[leaf], &mut self.spines[spine].uplink[leaf]);
                near.place[0].tick.next = self.cycle.is_multiple_of(TICK);
                near.reach[spine].next = if up.is_up { reach } else { 0 }.into();
                up.drive_reducer(&mut near.uplink[spine], self.random.gen_bool(self.natives));
                down.drive_reducer(far, self.random.gen_bool(self.natives));
                (near.uplink[spine].received.next, far.received.next) =
                    (down.received(), up.received());
            }
        }
    }

    fn clock(&mut self, level: bool) {
        for reducer in self.reducers.iter_mut().chain(&mut self.spines) {
            reducer.clk.next = level.into();
            reducer.settle();
        }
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
