//! Everything that decides how a run goes.

mod cabling;
mod group;
mod lanes;
mod region;
mod tiers;

pub use group::Group;
pub use lanes::{Flow, lane_of};
pub use region::Region;
pub use tiers::{Tiers, Uplink};

pub(crate) use cabling::{Direction, Port};

use crate::{End, Engine, Row};
use edm_hdl::Config;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// A fabric, its traffic and its faults. The same scenario always gives the same run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    pub config: Config,
    pub engine: Engine,
    /// Nodes, on the switch's first ports. The other ports have no cable.
    pub nodes: usize,
    /// There is no switch. Each plane's one cable joins nodes 0 and 1, which are all there are.
    pub direct: bool,
    /// What [`Scenario::spread`] sets. A switch's port in an [`End`] is then the one on that node's leaf.
    pub tiers: Option<Tiers>,
    pub seed: u64,
    pub rows: Vec<Row>,
    /// Bytes of memory in each node.
    pub memory: u64,
    /// Where each node's memory is open, and to whom.
    pub regions: Vec<Region>,
    /// With the key `groups`. Group 0 is otherwise every node, and any other the nodes whose rows name it.
    pub groups: Vec<Group>,
    /// Cycles that a group waits for a member. 0 gives the default.
    pub patience: u32,
    /// Cycles added to each direction of each cable.
    pub link_delay: u64,
    /// By node, further cycles on both directions of its cable.
    pub extra_delay: BTreeMap<usize, u64>,
    /// The cables of plane p are p times this much longer.
    pub skew: u64,
    /// With `crossing`, each device has its own clock, and they are spread over ± this many parts per
    /// million. Cycles are then those of the fastest.
    pub ppm: f64,
    /// Sixteenths of each cable that waiting frames are sure of.
    pub frame_share: u64,
    /// With `bridge`, every port's weights for the low lane and the high one, and the exponent of the
    /// ageing period. 0 gives the default.
    pub lane_weights: [u64; 2],
    pub ageing: u64,
    /// Whether the scheduler prefers the shortest transfer to the oldest.
    pub srpt: bool,
    /// What each application answers.
    pub verdict: Verdict,
    /// Cycles that it takes to answer.
    pub consume_delay: u64,
    /// Cycles from a request to a memory until its answer, from 1. The memory goes on taking a word a cycle.
    pub memory_latency: u64,
    /// The chance in each cycle that a memory refuses a request or delays an answer.
    pub memory_stall: f64,
    /// The same for a user's fetch and completion ports, and for an application's offers.
    pub user_stall: f64,
    /// What each MAC on plane 0 sends.
    pub frames: BTreeMap<End, Frames>,
    pub faults: Vec<Fault>,
}

/// An application's answer to every offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    Commit,
    Reject,
    /// It takes the offer and never answers, unless [`crate::Cabled::answer`] does.
    Silent,
}

/// The frames that one MAC sends, without their FCS.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Frames {
    /// These, back to back from a cycle.
    Listed { from: u64, frames: Vec<Vec<u8>> },
    /// Random ones that fill this share of the line, until the last operation completes.
    Load(f64),
    /// With `bridge`: these, from a queue for each destination, in the turns that the node gives them.
    Queued(Vec<Flow>),
}

/// Something that goes wrong on purpose. A cable or a switch is that of plane 0, unless [`Fault::on`] says otherwise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// One bit flips in the block that `from` sends in `cycle`. Bits 0 and 1 are the header.
    Flip { from: End, cycle: u64, bit: u32 },
    /// The blocks that `from` sends in these cycles arrive as zeros.
    Cut { from: End, cycles: Range<u64> },
    /// The block that `from` sends in `cycle` arrives with no valid header. That costs no other block.
    Drop { from: End, cycle: u64 },
    /// Each bit that `from` sends in these cycles flips with this chance.
    Noise { from: End, rate: f64, cycles: Range<u64> },
    /// Each message that `from` starts in these cycles turns into idles with this chance.
    Loss { from: End, rate: f64, cycles: Range<u64> },
    /// A core's `rst` is high for four cycles. One that loses power also forgets what no reset clears.
    Reset { core: Core, cycle: u64, loses_power: bool },
    /// The memory reports an error for each word that touches these addresses.
    BadMemory { node: usize, addresses: Range<u64> },
    /// One in `every` of the virtual lanes' credits and reports that `from` sends is damaged.
    LoseCredits { from: End, every: u64, cycles: Range<u64> },
    /// With `bridge`, a node's MAC takes no frames of this lane.
    Pause { node: usize, lane: usize, cycles: Range<u64> },
    /// A user port takes nothing in these cycles: that of every plane, or of the one that it is on.
    Stall { node: usize, port: UserPort, cycles: Range<u64> },
    /// What [`Fault::on`] gives.
    OnPlane { plane: usize, fault: Box<Fault> },
    /// What [`Fault::on_uplink`] gives.
    OnUplink { uplink: Uplink, fault: Box<Fault> },
}

impl Fault {
    /// The same fault on another plane.
    pub fn on(self, plane: usize) -> Self {
        Self::OnPlane { plane, fault: self.into() }
    }

    /// The first cycle in which it has an effect.
    pub(crate) fn start(&self) -> u64 {
        match self {
            Self::Flip { cycle, .. } | Self::Drop { cycle, .. } | Self::Reset { cycle, .. } => {
                *cycle
            }
            Self::Cut { cycles, .. }
            | Self::Noise { cycles, .. }
            | Self::Loss { cycles, .. }
            | Self::LoseCredits { cycles, .. }
            | Self::Pause { cycles, .. }
            | Self::Stall { cycles, .. } => cycles.start,
            Self::BadMemory { .. } => 0,
            Self::OnPlane { fault, .. } | Self::OnUplink { fault, .. } => fault.start(),
        }
    }
}

/// One of a fabric's cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Core {
    Node(usize),
    Switch,
    Leaf(usize),
    Spine(usize),
}

impl fmt::Display for Core {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Node(node) => write!(f, "node{node}"),
            Self::Switch => write!(f, "switch"),
            Self::Leaf(leaf) => write!(f, "leaf{leaf}"),
            Self::Spine(spine) => write!(f, "spine{spine}"),
        }
    }
}

impl FromStr for Core {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |prefix| text.strip_prefix(prefix)?.parse().ok();
        (number("node").map(Self::Node))
            .or((text == "switch").then_some(Self::Switch))
            .or(number("leaf").map(Self::Leaf))
            .or(number("spine").map(Self::Spine))
            .ok_or("name a core as nodeN, or as switch; with --leaves, as leafL or spineS")
    }
}

/// A port on which a node's user can hold it up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UserPort {
    Fetch,
    Done,
    MemoryWrite,
    MemoryRead,
    Application,
}

/// The uses of randomness. Each has its own streams, so that one option doesn't change another's draws.
#[derive(Clone, Copy)]
pub(crate) enum Draw {
    Data,
    NodeFrames,
    SwitchFrames,
    Stalls,
    Phases,
    Noise,
    Loss,
    Keys,
    Targets,
    Permutations,
}

impl Scenario {
    /// The bytes of memory in a node, unless a scenario says otherwise.
    pub const DEFAULT_MEMORY: u64 = 1 << 20;

    /// `rows` on a healthy, idle fabric of the default configuration, with a port for each node.
    /// Only the model runs more than 32.
    ///
    /// # Panics
    /// If there are fewer than two.
    pub fn new(nodes: usize, rows: Vec<Row>) -> Self {
        let config = Config::default().with(|settings| {
            settings.ports = nodes.min(32);
            settings.peers = settings.peers.max(settings.ports);
        });
        Self {
            config: config.expect("a switch has a port for each node"),
            engine: Engine::Rtl,
            nodes,
            direct: false,
            tiers: None,
            seed: 0,
            rows,
            memory: Self::DEFAULT_MEMORY,
            regions: vec![],
            groups: vec![],
            patience: 0,
            link_delay: 0,
            extra_delay: BTreeMap::new(),
            skew: 0,
            ppm: 0.0,
            frame_share: 0,
            lane_weights: [0; 2],
            ageing: 0,
            srpt: false,
            verdict: Verdict::Commit,
            consume_delay: 0,
            memory_latency: 1,
            memory_stall: 0.0,
            user_stall: 0.0,
            frames: BTreeMap::new(),
            faults: vec![],
        }
    }

    /// Has both ends of every cable send generated frames, except those that already have frames.
    pub fn load_with_frames(&mut self, share: f64) {
        for end in self.ends() {
            self.frames.entry(end).or_insert(Frames::Load(share));
        }
    }

    /// Has each bit on both directions of a node's cable to one plane flip with this chance.
    pub fn add_noise(&mut self, (cable, plane): (usize, usize), rate: f64, cycles: Range<u64>) {
        for from in [End::Node(cable), End::Switch(cable)].into_iter().filter(|_| rate > 0.0) {
            self.faults.push(Fault::Noise { from, rate, cycles: cycles.clone() }.on(plane));
        }
    }

    /// Has each cable lose each message with this chance.
    pub fn add_loss(&mut self, rate: f64, cycles: Range<u64>) {
        for plane in 0..self.config.planes {
            for from in self.ends() {
                self.faults.push(Fault::Loss { from, rate, cycles: cycles.clone() }.on(plane));
            }
            for uplink in self.uplinks() {
                let loss = |from| Fault::Loss { from, rate, cycles: cycles.clone() };
                self.harm_uplink((uplink, plane), loss);
            }
        }
    }

    /// Has every cable of a plane go dark.
    pub fn cut(&mut self, plane: usize, cycles: Range<u64>) {
        for from in self.ends() {
            self.faults.push(Fault::Cut { from, cycles: cycles.clone() }.on(plane));
        }
        for spine in 0..self.tiers.map_or(0, |tiers| tiers.spines) {
            self.cut_spine((spine, plane), cycles.clone());
        }
    }

    /// Has both directions of a node's cable to one plane go dark.
    pub fn cut_cable(&mut self, (node, plane): (usize, usize), cycles: Range<u64>) {
        for from in [End::Node(node), self.far(End::Node(node))] {
            self.faults.push(Fault::Cut { from, cycles: cycles.clone() }.on(plane));
        }
    }

    /// Cycles added to each direction of a cable of the slowest plane, before its `extra_delay`.
    pub(crate) fn longest_delay(&self) -> u64 {
        self.link_delay + (self.config.planes as u64 - 1) * self.skew
    }

    /// Both ends of each cable of a plane, the node's first.
    pub(crate) fn ends(&self) -> impl Iterator<Item = End> + use<> {
        let sides = if self.direct { 1 } else { 2 };
        let ends = move |cable| [End::Node(cable), End::Switch(cable)].into_iter().take(sides);
        (0..self.nodes).flat_map(ends)
    }

    /// The other end of a cable.
    pub(crate) fn far(&self, end: End) -> End {
        if self.direct { End::Node(1 - end.cable()) } else { end.far() }
    }

    /// Whether a row's target is there.
    pub(crate) fn reaches(&self, row: &Row) -> bool {
        row.target < self.nodes
    }

    pub(crate) fn faults_on(&self, plane: usize) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter_map(move |fault| match fault {
            Fault::OnPlane { plane: on, fault } => (*on == plane).then_some(&**fault),
            Fault::Stall { .. } => Some(fault),
            _ => (plane == 0).then_some(fault),
        })
    }

    pub(crate) fn random(&self, draw: Draw, index: usize) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream((draw as u64) << 32 | index as u64);
        random
    }
}
