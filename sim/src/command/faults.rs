//! The options of `edm sim` that make things go wrong.

use crate::input::{bad, counted, within};
use crate::{Core, End, Fault, Scenario, Tiers, Uplink, UserPort};
use anyhow::Result;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

/// Above this, no link stays up.
const ERROR_RATE: RangeInclusive<f64> = 0.0..=0.01;
/// Above this, a link's credits are lost for too long.
const LOSS_RATE: RangeInclusive<f64> = 0.0..=0.25;
const ALWAYS: Range<u64> = 0..u64::MAX;
/// A run waits for a stall to end, so that end has the limit of a workload's cycles.
const STALL_END: RangeInclusive<u64> = 1..=100_000_000;
const USER_PORTS: [(&str, UserPort); 5] = [
    ("write", UserPort::MemoryWrite),
    ("read", UserPort::MemoryRead),
    ("fetch", UserPort::Fetch),
    ("done", UserPort::Done),
    ("application", UserPort::Application),
];

/// The faults that were asked for, unchecked.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// The chance that each bit on each cable flips.
    pub ber: f64,
    pub lossy: Vec<Lossy>,
    /// The chance that each cable loses each message.
    pub loss: f64,
    pub cuts: Vec<Cut>,
    pub stalls: Vec<Stall>,
    pub drops: Vec<At<End>>,
    pub resets: Vec<At<Core>>,
}

/// A place, and the plane that `/P` after it names.
fn split_plane(text: &str) -> Option<(&str, Option<usize>)> {
    match text.split_once('/') {
        Some((place, plane)) => Some((place, Some(plane.parse().ok()?))),
        None => Some((text, None)),
    }
}

/// Some cables and their own bit error rate, written as `plane1=1e-4`, `node2=1e-4` or `node2/1=1e-4`.
#[derive(Clone, Copy, Debug)]
pub struct Lossy {
    node: Option<usize>,
    plane: Option<usize>,
    rate: f64,
}

impl FromStr for Lossy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |text: &str| {
            let (place, rate) = text.split_once('=')?;
            let rate = rate.parse().ok()?;
            if let Some(plane) = place.strip_prefix("plane") {
                return Some(Self { node: None, plane: Some(plane.parse().ok()?), rate });
            }
            let (node, plane) = split_plane(place)?;
            Some(Self { node: Some(node_number(node)?), plane, rate })
        };
        parse(&text.to_lowercase()).ok_or(
            "write some cables and a bit error rate: plane1=1e-4, node2=1e-4 or node2/1=1e-4",
        )
    }
}

impl fmt::Display for Lossy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.node, self.plane) {
            (Some(node), Some(plane)) => write!(f, "node{node}/{plane}={}", self.rate),
            (Some(node), None) => write!(f, "node{node}={}", self.rate),
            (None, plane) => write!(f, "plane{}={}", plane.unwrap_or(0), self.rate),
        }
    }
}

/// The number in `node2`.
fn node_number(text: &str) -> Option<usize> {
    text.strip_prefix("node")?.parse().ok()
}

/// The cycles in `500..9000`, which leave the second one out.
fn cycle_range(text: &str) -> Option<Range<u64>> {
    let (from, to) = text.split_once("..")?;
    Some(from.parse().ok()?..to.parse().ok()?)
}

/// The cables that a cut darkens, on its plane.
#[derive(Clone, Copy, Debug)]
enum Cables {
    All,
    Node(usize),
    Spine(usize),
    Uplink(Uplink),
}

impl Cables {
    fn parse(text: &str) -> Option<Self> {
        Some(
            match text
                .split_once('-')
                .map_or((text.parse(), None), |(a, b)| (a.parse(), Some(b.parse())))
            {
                (Ok(Core::Node(node)), None) => Self::Node(node),
                (Ok(Core::Spine(spine)), None) => Self::Spine(spine),
                (Ok(Core::Leaf(leaf)), Some(Ok(Core::Spine(spine)))) => {
                    Self::Uplink(Uplink { leaf, spine })
                }
                _ => return None,
            },
        )
    }

    fn cores(self) -> Vec<Core> {
        match self {
            Self::All => vec![],
            Self::Node(node) => vec![Core::Node(node)],
            Self::Spine(spine) => vec![Core::Spine(spine)],
            Self::Uplink(Uplink { leaf, spine }) => vec![Core::Leaf(leaf), Core::Spine(spine)],
        }
    }
}

/// A plane, or some of its cables, and the cycles in which those are dark. It is written as `1@500`,
/// `node2@500..9000`, `node2/1@500`, `spine0@500` or `leaf1-spine0@500`.
#[derive(Clone, Debug)]
pub struct Cut {
    cables: Cables,
    plane: usize,
    cycles: Range<u64>,
}

impl FromStr for Cut {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |text: &str| {
            let (place, cycles) = text.split_once('@')?;
            let cycles = cycle_range(cycles).or_else(|| Some(cycles.parse().ok()?..u64::MAX))?;
            if let Ok(plane) = place.trim_start_matches("plane").parse() {
                return Some(Self { cables: Cables::All, plane, cycles });
            }
            let (cables, plane) = split_plane(place)?;
            Some(Self { cables: Cables::parse(cables)?, plane: plane.unwrap_or(0), cycles })
        };
        match parse(&text.to_lowercase()) {
            Some(cut) if cut.cycles.is_empty() => Err("the cut must end after it starts"),
            cut => cut.ok_or(
                "write a plane or a node's cable and a cycle, such as 1@500, node2@500 or \
                 node2/1@500, or spine0@500 or leaf1-spine0@500; 1@500..9000 ends the cut",
            ),
        }
    }
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { cables, plane, cycles: Range { start, end } } = self;
        let cores: Vec<_> = cables.cores().iter().map(Core::to_string).collect();
        match (cables, plane) {
            (Cables::All, _) => write!(f, "{plane}@{start}"),
            (_, 0) => write!(f, "{}@{start}", cores.join("-")),
            _ => write!(f, "{}/{plane}@{start}", cores.join("-")),
        }?;
        if *end == u64::MAX { Ok(()) } else { write!(f, "..{end}") }
    }
}

/// A port of a node's user and the cycles in which it stands still, written as `node1/write@500..9000`.
#[derive(Clone, Debug)]
pub struct Stall {
    node: usize,
    /// One of [`USER_PORTS`].
    port: (&'static str, UserPort),
    cycles: Range<u64>,
}

impl FromStr for Stall {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        let parts = text.split_once('@').and_then(|(place, cycles)| {
            let (node, port) = place.split_once('/')?;
            Some((node_number(node)?, port, cycle_range(cycles)?))
        });
        let (node, port, cycles) =
            parts.ok_or("write a node, a port and two cycles, such as node1/write@500..9000")?;
        let port = (USER_PORTS.into_iter().find(|(name, _)| *name == port))
            .ok_or("the ports are write, read, fetch, done and application")?;
        if cycles.is_empty() {
            return Err("the stall must end after it starts");
        }
        Ok(Self { node, port, cycles })
    }
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { node, port: (port, _), cycles } = self;
        write!(f, "node{node}/{port}@{cycles:?}")
    }
}

/// A place and a cycle, written as `node1@500`, or `node1/2@500` on plane 2.
#[derive(Clone, Copy, Debug)]
pub struct At<T> {
    place: T,
    plane: usize,
    cycle: u64,
}

impl<T: FromStr<Err = &'static str>> FromStr for At<T> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('@');
        let parts =
            parts.and_then(|(place, cycle)| Some((split_plane(place)?, cycle.parse().ok()?)));
        let ((place, plane), cycle) = parts
            .ok_or("write a place and a cycle, such as node1@500, or node1/2@500 on plane 2")?;
        Ok(Self { place: place.to_lowercase().parse()?, plane: plane.unwrap_or(0), cycle })
    }
}

impl<T: fmt::Display> fmt::Display for At<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.plane {
            0 => write!(f, "{}@{}", self.place, self.cycle),
            plane => write!(f, "{}/{plane}@{}", self.place, self.cycle),
        }
    }
}

impl Faults {
    /// The nodes that the options name, each with its option.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let node =
            |(option, core)| if let Core::Node(node) = core { Some((option, node)) } else { None };
        (self.lossy.iter().filter_map(|lossy| Some(("--lossy", lossy.node?))))
            .chain(self.stalls.iter().map(|stall| ("--stall", stall.node)))
            .chain(self.drops.iter().map(|at| ("--drop", at.place.cable())))
            .chain(self.cores().filter_map(node))
    }

    fn cores(&self) -> impl Iterator<Item = (&'static str, Core)> {
        let cut = self.cuts.iter().flat_map(|cut| cut.cables.cores()).map(|core| ("--cut", core));
        cut.chain(self.resets.iter().map(|at| ("--reset", at.place)))
    }

    /// An option that names a switch.
    pub(super) fn naming_a_switch(&self) -> Option<&'static str> {
        let drops = self.drops.iter().any(|at| matches!(at.place, End::Switch(_)));
        let resets = self.resets.iter().any(|at| at.place == Core::Switch);
        drops.then_some("--drop").or(resets.then_some("--reset"))
    }

    fn planes(&self) -> impl Iterator<Item = (&'static str, usize)> {
        (self.lossy.iter().filter_map(|lossy| Some(("--lossy", lossy.plane?))))
            .chain(self.cuts.iter().map(|cut| ("--cut", cut.plane)))
            .chain(self.drops.iter().map(|at| ("--drop", at.plane)))
            .chain(self.resets.iter().map(|at| ("--reset", at.plane)))
    }

    /// Each option's name and value, as a command line has them.
    pub(super) fn arguments(&self) -> impl Iterator<Item = (&'static str, String)> {
        let rates = [("ber", self.ber), ("loss", self.loss)].into_iter();
        (rates.filter(|(_, rate)| *rate != 0.0).map(|(name, rate)| (name, rate.to_string())))
            .chain(self.lossy.iter().map(|lossy| ("lossy", lossy.to_string())))
            .chain(self.cuts.iter().map(|cut| ("cut", cut.to_string())))
            .chain(self.stalls.iter().map(|stall| ("stall", stall.to_string())))
            .chain(self.drops.iter().map(|at| ("drop", at.to_string())))
            .chain(self.resets.iter().map(|at| ("reset", at.to_string())))
    }

    pub(crate) fn add_to(&self, scenario: &mut Scenario) -> Result<()> {
        within("--ber", self.ber, ERROR_RATE)?;
        within("--loss", self.loss, LOSS_RATE)?;
        let planes = scenario.config.planes;
        if let Some((option, plane)) = self.planes().find(|(_, plane)| *plane >= planes) {
            let fabric = counted(planes, "plane");
            return Err(bad(format!(
                "{option} names plane {plane}, and the fabric has {fabric}, counted from 0"
            )));
        }
        if let Some((option, core)) =
            self.cores().find(|(_, core)| scenario.device(*core, 0).is_none())
        {
            let fabric =
                scenario.tiers.map_or("no --leaves".into(), |Tiers { leaves, spines, .. }| {
                    format!("{leaves} leaves and {}, counted from 0", counted(spines, "spine"))
                });
            return Err(bad(format!("{option} names {core}, and the fabric has {fabric}")));
        }
        for (uplink, plane) in scenario.uplinks().flat_map(|it| (0..planes).map(move |at| (it, at)))
        {
            let named = self.lossy.iter().find(|it| it.node.is_none() && it.plane == Some(plane));
            let rate = named.map_or(self.ber, |lossy| lossy.rate);
            if rate > 0.0 {
                scenario.harm_uplink((uplink, plane), |from| Fault::Noise {
                    from,
                    rate,
                    cycles: ALWAYS,
                });
            }
        }
        for cable in (0..scenario.nodes).flat_map(|node| (0..planes).map(move |at| (node, at))) {
            let (node, plane) = cable;
            let mut named = self.lossy.iter().filter(|lossy| {
                lossy.node.is_none_or(|it| it == node) && lossy.plane.is_none_or(|it| it == plane)
            });
            let rate = named.next().map_or(self.ber, |lossy| lossy.rate);
            within("the rate of --lossy", rate, ERROR_RATE)?;
            if named.next().is_some() {
                return Err(bad(format!(
                    "--lossy names node {node}'s cable to plane {plane} twice"
                )));
            }
            scenario.add_noise(cable, rate, ALWAYS);
        }
        if self.loss > 0.0 {
            scenario.add_loss(self.loss, ALWAYS);
        }
        for Cut { cables, plane, cycles } in self.cuts.iter().cloned() {
            match cables {
                Cables::All => scenario.cut(plane, cycles),
                Cables::Node(node) => scenario.cut_cable((node, plane), cycles),
                Cables::Spine(spine) => scenario.cut_spine((spine, plane), cycles),
                Cables::Uplink(uplink) => scenario.harm_uplink((uplink, plane), |from| {
                    Fault::Cut { from, cycles: cycles.clone() }
                }),
            }
        }
        for Stall { node, port: (_, port), cycles } in self.stalls.iter().cloned() {
            within("the end of --stall", cycles.end, STALL_END)?;
            scenario.faults.push(Fault::Stall { node, port, cycles });
        }
        for &At { place, plane, cycle } in &self.drops {
            scenario.faults.push(Fault::Drop { from: place, cycle }.on(plane));
        }
        for &At { place, plane, cycle } in &self.resets {
            scenario.faults.push(Fault::Reset { core: place, cycle, loses_power: false }.on(plane));
        }
        Ok(())
    }
}
