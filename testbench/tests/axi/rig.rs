//! A node on port 0 of a switch, which reaches its own memory through that.

use crate::dma::DmaMemory;
use edm_hdl::assembly::Assembly;
use edm_hdl::prelude::Pins;
use edm_hdl::{Config, Settings, verilog};
use edm_testbench::Bench;
use std::collections::{HashMap, VecDeque};

/// Cycles after which a wait has failed: more than an operation takes to time out.
const PATIENCE: usize = 10_000;
pub const OKAY: u64 = 0;
pub const SLVERR: u64 = 2;
pub const DECERR: u64 = 3;
pub const MEMORY_WORDS: usize = 1024;
/// The AXI address of the memory's first byte.
pub const WINDOW: u64 = 0x12_3400_0000;

/// A small fabric with both AXI ports, and then `change`.
pub fn config(change: impl FnOnce(&mut Settings)) -> Config {
    let small = |settings: &mut Settings| {
        (settings.ports, settings.tags, settings.axi_tags, settings.axi_windows) = (2, 6, 4, 2);
        (settings.guards, settings.regions) = (2, 0);
        (settings.max_length, settings.timeout) = (2048, 8192);
        (settings.axi_subordinate, settings.axi_manager) = (true, true);
        change(settings);
    };
    Config::default().with(small).unwrap()
}

/// A core whose pins go by name.
pub struct Device {
    bench: Bench<Assembly>,
    places: HashMap<String, usize>,
    now: Vec<u64>,
    /// The pins as they were just before the last rising edge.
    sampled: Vec<u64>,
}

impl Device {
    pub fn new(core: Assembly) -> Self {
        let ports = verilog::ports(&core);
        let is_high =
            |name: &str| name.ends_with("serdes_tx_ready") || name.ends_with("serdes_rx_valid");
        let idle = |port: &verilog::Port| match &port.name {
            name if name.ends_with("xgmii_txd") => 0x0707_0707_0707_0707,
            name if name.ends_with("xgmii_txc") => 0xFF,
            name => is_high(name).into(),
        };
        let now: Vec<_> = ports.iter().map(idle).collect();
        let places = ports.into_iter().map(|port| port.name).zip(0..).collect();
        Self { bench: Bench::unclocked(core), places, sampled: now.clone(), now }
    }

    fn has(&self, pin: &str) -> bool {
        self.places.contains_key(pin)
    }

    fn place(&self, pin: &str) -> usize {
        *self.places.get(pin).unwrap_or_else(|| panic!("there is no pin `{pin}`"))
    }

    pub fn set(&mut self, prefix: &str, pins: &[(&str, u64)]) {
        for (pin, value) in pins {
            let place = self.place(&format!("{prefix}{pin}"));
            self.now[place] = *value;
        }
    }

    /// The value at the last rising edge.
    pub fn get(&self, pin: &str) -> u64 {
        self.sampled[self.place(pin)]
    }

    /// Whether a stream moved a value at the last rising edge.
    pub fn moved(&self, prefix: &str) -> bool {
        self.get(&format!("{prefix}valid")) & self.get(&format!("{prefix}ready")) == 1
    }

    fn exchange(&mut self) {
        let mut values = self.now.iter_mut();
        self.bench.each_pin(&mut |pin| pin.exchange(values.next().unwrap()));
    }

    pub fn cycle(&mut self) {
        for level in [0, 1] {
            self.sampled.clone_from(&self.now);
            self.set("", &[("clk", level)]);
            self.exchange();
            self.bench.settle();
            self.exchange();
        }
    }
}

/// What the memory is busy with, and at which word.
#[derive(Clone, Copy, PartialEq)]
enum Burst {
    None,
    Read { word: usize, left: u64 },
    Write { word: usize, left: u64 },
    Answer,
}

pub struct Rig {
    pub node: Device,
    pub switch: Device,
    pub cycles: usize,
    pub memory: Vec<u64>,
    /// How often each word has been written.
    pub writes: Vec<usize>,
    /// The memory behind the command queue's port.
    pub dma: DmaMemory,
    /// The memory takes nothing and answers nothing.
    pub stalled: bool,
    /// Bits that the cable flips in the next block to the node.
    pub damage: u64,
    /// The node's port that has the cable, and the prefix of that plane's manager port.
    plane: usize,
    manager: String,
    burst: Burst,
    native_reads: VecDeque<u64>,
}

impl Rig {
    /// A fabric whose link is up. Without registers, window 0 shows the memory at [`WINDOW`].
    /// Of several planes, only the last is cabled.
    pub fn new(config: &Config) -> Self {
        let plane = config.planes - 1;
        let mut rig = Self {
            node: Device::new(Assembly::node(config)),
            switch: Device::new(Assembly::switch(config)),
            cycles: 0,
            memory: (0..MEMORY_WORDS as u64)
                .map(|word| (!word).wrapping_mul(0x9E37_79B9_7F4A_7C15))
                .collect(),
            writes: vec![0; MEMORY_WORDS],
            dma: DmaMemory::default(),
            stalled: false,
            damage: 0,
            plane,
            manager: if plane > 0 { format!("m{plane}_axi_") } else { "m_axi_".into() },
            burst: Burst::None,
            native_reads: VecDeque::new(),
        };
        for level in [1, 0] {
            rig.node.set("", &[("rst", level)]);
            rig.switch.set("", &[("rst", level)]);
            rig.cycle();
        }
        if rig.node.has("cfg_window0_enable") {
            rig.node.set("cfg_window0_", &[("enable", 1), ("base", WINDOW), ("mask", 0xFFFF)]);
        }
        rig.until(|rig| rig.node.get("link_up") == 1);
        rig.wait(20);
        rig
    }

    pub fn cycle(&mut self) {
        for part in ["data", "hdr"] {
            let [up, down] = [(&self.node, self.plane), (&self.switch, 0)]
                .map(|(end, port)| end.now[end.place(&format!("port{port}_serdes_tx_{part}"))]);
            let down = down ^ std::mem::take(&mut self.damage);
            self.switch.set("port0_serdes_rx_", &[(part, up)]);
            self.node.set(&format!("port{}_serdes_rx_", self.plane), &[(part, down)]);
        }
        self.node.cycle();
        self.switch.cycle();
        self.cycles += 1;
        if self.node.has("dma_axi_arvalid") {
            self.dma.serve(&mut self.node, self.cycles);
        }
        if self.node.has("mem_read_valid") { self.serve_native() } else { self.serve_axi() }
    }

    /// Whether the memory has no burst open.
    pub fn memory_is_idle(&self) -> bool {
        self.burst == Burst::None
    }

    /// Resets the memory's side of the manager port.
    pub fn reset_memory(&mut self) {
        self.burst = Burst::None;
        self.node.set(&self.manager, &[("rvalid", 0), ("bvalid", 0)]);
    }

    /// A one-cycle memory with one port: it serves a whole burst before it looks at the next.
    fn serve_axi(&mut self) {
        let (node, port) = (&mut self.node, &self.manager);
        let get = |pin| node.get(&format!("{port}{pin}"));
        let moved = |channel| node.moved(&format!("{port}{channel}"));
        self.burst = match self.burst {
            Burst::None if moved("ar") => {
                Burst::Read { word: get("araddr") as usize / 8, left: get("arlen") }
            }
            Burst::None if moved("aw") => {
                Burst::Write { word: get("awaddr") as usize / 8, left: get("awlen") }
            }
            Burst::Read { left: 0, .. } if moved("r") => Burst::None,
            Burst::Read { word, left } if moved("r") => {
                Burst::Read { word: word + 1, left: left - 1 }
            }
            Burst::Write { word, left } if moved("w") => {
                let lanes = (0..8).filter(|lane| get("wstrb") >> lane & 1 == 1);
                let mask: u64 = lanes.map(|lane| 0xFF << (8 * lane)).sum();
                self.memory[word] = self.memory[word] & !mask | get("wdata") & mask;
                self.writes[word] += usize::from(mask != 0);
                assert_eq!(get("wlast") == 1, left == 0, "WLAST and AWLEN disagree");
                match left {
                    0 => Burst::Answer,
                    _ => Burst::Write { word: word + 1, left: left - 1 },
                }
            }
            Burst::Answer if moved("b") => Burst::None,
            unchanged => unchanged,
        };
        let shown = (!self.stalled).then_some(self.burst);
        let is_free = shown == Some(Burst::None);
        let wants_read = node.now[node.place(&format!("{port}arvalid"))] == 1;
        let (rvalid, rdata, rlast) = match shown {
            Some(Burst::Read { word, left }) => (1, self.memory[word], left == 0),
            _ => (0, 0, false),
        };
        node.set(port, &[("rvalid", rvalid), ("rdata", rdata), ("rlast", rlast.into())]);
        node.set(
            port,
            &[("arready", is_free.into()), ("awready", (is_free && !wants_read).into())],
        );
        node.set(port, &[("wready", matches!(shown, Some(Burst::Write { .. })).into())]);
        node.set(port, &[("bvalid", (shown == Some(Burst::Answer)).into())]);
    }

    /// A one-cycle memory that can only be read.
    fn serve_native(&mut self) {
        if self.node.moved("mem_read_data_") {
            self.native_reads.pop_front();
        }
        if self.node.moved("mem_read_") {
            self.native_reads
                .push_back(self.memory[self.node.get("mem_read_address") as usize / 8]);
        }
        let word = self.native_reads.front();
        let pins =
            [("ready", 1), ("data_valid", word.is_some().into()), ("data", *word.unwrap_or(&0))];
        self.node.set("mem_read_", &pins);
    }

    pub fn wait(&mut self, cycles: usize) {
        (0..cycles).for_each(|_| self.cycle());
    }

    /// Runs up to and including the first rising edge at which `is_met`.
    #[track_caller]
    pub fn until(&mut self, mut is_met: impl FnMut(&mut Self) -> bool) {
        let mut step = |_| {
            self.cycle();
            is_met(self)
        };
        assert!((0..PATIENCE).any(&mut step), "it never happened");
    }

    /// Offers one value on a stream of the node, until it is taken.
    #[track_caller]
    pub fn send(&mut self, prefix: &str, pins: &[(&str, u64)]) {
        self.node.set(prefix, pins);
        self.node.set(prefix, &[("valid", 1)]);
        self.until(|rig| rig.node.moved(prefix));
        self.node.set(prefix, &[("valid", 0)]);
    }

    /// Takes one value from a stream of the node.
    #[track_caller]
    pub fn receive<const N: usize>(&mut self, prefix: &str, pins: [&str; N]) -> [u64; N] {
        self.node.set(prefix, &[("ready", 1)]);
        self.until(|rig| rig.node.moved(prefix));
        self.node.set(prefix, &[("ready", 0)]);
        pins.map(|pin| self.node.get(&format!("{prefix}{pin}")))
    }

    /// Starts an incrementing burst of whole words on `s_axi_ar` or `s_axi_aw`.
    pub fn burst(&mut self, channel: &str, id: u64, word: usize, beats: usize) {
        let (address, length) = (WINDOW + 8 * word as u64, beats as u64 - 1);
        let pins = [
            ("id", id),
            ("addr", address),
            ("len", length),
            ("size", 3),
            ("burst", 1),
            ("cache", 3),
        ];
        self.send(channel, &pins);
    }

    /// Sends a write burst, and doesn't wait for its response.
    pub fn store(&mut self, id: u64, word: usize, data: &[u64]) {
        self.store_from_lane(id, word, data, 0);
    }

    /// The same, with no strobes below `lane` in its first beat.
    pub fn store_from_lane(&mut self, id: u64, word: usize, data: &[u64], lane: usize) {
        self.burst("s_axi_aw", id, word, data.len());
        for (beat, word) in data.iter().enumerate() {
            let last = beat + 1 == data.len();
            let strobes = if beat == 0 { 0xFF << lane & 0xFF } else { 0xFF };
            self.send("s_axi_w", &[("data", *word), ("strb", strobes), ("last", last.into())]);
        }
    }

    /// Takes the `beats` of a read burst with this ID. Returns their one status, and their data.
    #[track_caller]
    pub fn loaded(&mut self, id: u64, beats: usize) -> (u64, Vec<u64>) {
        let seen: Vec<_> =
            (0..beats).map(|_| self.receive("s_axi_r", ["id", "user", "last", "data"])).collect();
        for (at, beat) in seen.iter().enumerate() {
            assert_eq!(beat[..3], [id, seen[0][1], (at + 1 == beats).into()]);
        }
        (seen[0][1], seen.iter().map(|beat| beat[3]).collect())
    }
}
