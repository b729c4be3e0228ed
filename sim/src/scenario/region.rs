//! A region of a node's memory, and the text that names one.

use crate::input::{Bytes, quoted};
use crate::workload::cell::number;
use crate::{Op, Row, Scenario};
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

const ADDRESSES: u64 = 1 << 40;
/// A region has a bit for each port of the largest switch.
pub(crate) const LAST_NODE: u64 = 31;
const LAST_SLOT: u64 = 15;
const FIELDS: &str = "node, base, length, key, rights, from, slot and cycle";

/// Rights to a range of one node's memory. A node that no region names is open to all, under key 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// When it is set, or as soon after as its node's port is free. One for cycle 0 is there from the start.
    pub cycle: u64,
    pub node: usize,
    /// It replaces what this slot held. With none, it follows the node's highest slot so far.
    pub slot: Option<usize>,
    pub base: u64,
    pub length: u64,
    pub key: u8,
    pub read: bool,
    pub write: bool,
    pub atomic: bool,
    /// A bit for each node that has these rights.
    pub initiators: u32,
}

impl Region {
    /// All of a node's memory, with every right for every node under key 0.
    pub fn open(node: usize) -> Self {
        let (read, write, atomic) = (true, true, true);
        let (base, length, initiators) = (0, ADDRESSES, u32::MAX);
        Self { cycle: 0, node, slot: None, base, length, key: 0, read, write, atomic, initiators }
    }

    pub(crate) fn allows(&self, row: &Row) -> bool {
        let has_right = match row.op {
            Op::Read => self.read,
            Op::Reflect => self.read && self.write,
            op if op.is_atomic() => self.atomic,
            _ => self.write,
        };
        has_right
            && row.key == self.key
            && self.initiators.checked_shr(row.node as u32).is_some_and(|bits| bits & 1 == 1)
            && self.base <= row.address
            && row.range().end <= self.base + self.length
    }
}

impl Scenario {
    /// The slot of each of `regions`.
    pub(crate) fn slots(&self) -> Vec<usize> {
        let mut used = vec![0; self.regions.iter().map(|it| it.node + 1).max().unwrap_or(0)];
        let slot = |region: &Region| {
            let slot = region.slot.unwrap_or(used[region.node]);
            used[region.node] = used[region.node].max(slot + 1);
            slot
        };
        self.regions.iter().map(slot).collect()
    }

    /// Why these nodes can't have these regions.
    pub(crate) fn check_regions(&self) -> Result<(), String> {
        let mut seen = BTreeSet::new();
        for (region, slot) in self.regions.iter().zip(self.slots()) {
            let cause = if region.node >= self.nodes {
                format!("the last node is {}", self.nodes - 1)
            } else if slot >= self.config.regions {
                let slots = self.config.regions;
                format!("it needs slot {slot}, and the configuration's `regions` is {slots}")
            } else if !seen.insert((region.node, slot, region.cycle)) {
                format!("slot {slot} is set twice in cycle {}", region.cycle)
            } else {
                continue;
            };
            return Err(format!("{region}: {cause}"));
        }
        Ok(())
    }
}

impl FromStr for Region {
    type Err = String;

    /// `node=1,base=0x1000,length=4KiB,key=7,rights=rw,from=0+2-3,slot=0,cycle=500`, in any order. All
    /// but `node` have the values of [`Region::open`] unless they are given.
    fn from_str(text: &str) -> Result<Self, String> {
        let (mut region, mut seen) = (Self::open(0), BTreeSet::new());
        for field in text.to_lowercase().split(',').map(str::trim).filter(|it| !it.is_empty()) {
            let Some((name, value)) = field.split_once('=') else {
                return Err(format!("{} is not NAME=VALUE, with one of {FIELDS}", quoted(field)));
            };
            let (name, value) = (name.trim(), value.trim());
            region.set(name, value).map_err(|cause| format!("{} {cause}", quoted(field)))?;
            if !seen.insert(name.to_string()) {
                return Err(format!("`{name}` is given twice"));
            }
        }
        if seen.contains("node") { Ok(region) } else { Err("`node` is missing".into()) }
    }
}

impl Region {
    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let up_to = |most| number(value, 0..=most, false);
        let size = |most| match value.parse() {
            Ok(Bytes(bytes)) if bytes <= most => Ok(bytes),
            _ => Err(format!("is not a number of bytes up to {most:#x}, such as 0x1000 or 4KiB")),
        };
        match name {
            "node" => self.node = up_to(LAST_NODE)? as usize,
            "base" => self.base = size(ADDRESSES - 1)?,
            "length" => self.length = size(ADDRESSES)?,
            "key" => self.key = up_to(u8::MAX.into())? as u8,
            "rights" => [self.read, self.write, self.atomic] = rights(value)?,
            "from" => self.initiators = node_mask(value)?,
            "slot" => self.slot = Some(up_to(LAST_SLOT)? as usize),
            "cycle" => self.cycle = up_to(u64::MAX)?,
            _ => return Err(format!("is unknown; the fields are {FIELDS}")),
        }
        Ok(())
    }
}

const RIGHTS: [char; 3] = ['r', 'w', 'a'];

fn rights(text: &str) -> Result<[bool; 3], String> {
    match text {
        "none" => Ok([false; 3]),
        _ if !text.is_empty() && text.chars().all(|letter| RIGHTS.contains(&letter)) => {
            Ok(RIGHTS.map(|letter| text.contains(letter)))
        }
        _ => Err("is neither some of r, w and a (read, write, atomic) nor none".into()),
    }
}

/// The text that [`node_mask`] reads back.
pub(crate) fn node_names(mask: u32) -> String {
    let nodes = (0..=LAST_NODE).filter(|node| mask >> node & 1 == 1);
    let nodes: Vec<_> = nodes.map(|node| node.to_string()).collect();
    if nodes.is_empty() { "none".into() } else { nodes.join("+") }
}

pub(crate) fn node_mask(text: &str) -> Result<u32, String> {
    let span = |part: &str| {
        let node = |text: &str| number(text.trim(), 0..=LAST_NODE, false).ok();
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let nodes = node(first)?..=node(last)?;
        (!nodes.is_empty()).then(|| nodes.map(|node| 1 << node).sum::<u32>())
    };
    match text {
        "all" => Some(u32::MAX),
        "none" => Some(0),
        _ => text.split('+').try_fold(0, |mask, part| Some(mask | span(part)?)),
    }
    .ok_or_else(|| format!("is neither nodes up to {LAST_NODE}, such as 0+2-5, nor all or none"))
}

/// The text that reads back as this region, without the fields that have their default.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fields = |region: &Self| {
            let or_none = |text: String| if text.is_empty() { "none".into() } else { text };
            let held = RIGHTS.into_iter().zip([region.read, region.write, region.atomic]);
            let letters = held.filter_map(|(letter, is_held)| is_held.then_some(letter));
            [
                format!("base={:#x}", region.base),
                format!("length={}", region.length),
                format!("key={}", region.key),
                format!("rights={}", or_none(letters.collect())),
                format!("from={}", node_names(region.initiators)),
                region.slot.map(|slot| format!("slot={slot}")).unwrap_or_default(),
                format!("cycle={}", region.cycle),
            ]
        };
        write!(f, "node={}", self.node)?;
        let given = fields(self).into_iter().zip(fields(&Self::open(self.node)));
        given.filter(|(own, default)| own != default).try_for_each(|(own, _)| write!(f, ",{own}"))
    }
}
