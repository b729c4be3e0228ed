//! The members of a group, and the text that names them.

use super::region::{LAST_NODE, node_mask, node_names};
use crate::Scenario;
use crate::input::quoted;
use crate::workload::cell::number;
use edm_hdl::wire::MOST_GROUPS;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

/// Four planes of eight.
const LAST_GROUP: u64 = 31;

/// The nodes that reduce together. Group `8 × P + G` is group G of plane P.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    pub number: usize,
    /// A bit for each of nodes 0 to 31. One that the run lacks never comes.
    pub members: u32,
}

impl Group {
    pub fn new(number: usize, members: impl IntoIterator<Item = usize>) -> Self {
        Self { number, members: members.into_iter().fold(0, |mask, node| mask | 1 << node) }
    }
}

impl Scenario {
    /// The members of each group. Unless `groups` says otherwise, group 0 is every node, and any other
    /// has the nodes whose rows name it.
    pub(crate) fn members(&self) -> BTreeMap<usize, BTreeSet<usize>> {
        let mut members = BTreeMap::from([(0, BTreeSet::from_iter(0..self.nodes))]);
        for row in self.rows.iter().filter(|row| row.op.is_reduction()) {
            members.entry(row.target).or_default().insert(row.node);
        }
        for group in &self.groups {
            let ports = if group.members == u32::MAX { self.nodes } else { self.node_ports() };
            let is_member = |node: &usize| group.members.unbounded_shr(*node as u32) & 1 == 1;
            members.insert(group.number, (0..ports).filter(is_member).collect());
        }
        members
    }

    /// The ports of a plane that a node can be on.
    fn node_ports(&self) -> usize {
        self.config.ports * self.tiers.map_or(1, |tiers| tiers.leaves)
    }

    /// The cycles that a group waits for a member.
    pub(crate) fn group_patience(&self) -> u64 {
        if self.patience == 0 { self.config.group_patience() as u64 } else { self.patience.into() }
    }

    /// Why this fabric can't have these groups.
    pub(crate) fn check_groups(&self) -> Result<(), String> {
        let config = &self.config;
        for (index, group) in self.groups.iter().enumerate() {
            let (plane, number) = (group.number / MOST_GROUPS, group.number % MOST_GROUPS);
            let is_all = group.members == u32::MAX;
            let cause = if plane >= config.planes {
                format!("it would be on plane {plane}, and the last is {}", config.planes - 1)
            } else if number >= config.groups {
                format!("the configuration's `groups` is {}", config.groups)
            } else if !is_all && group.members.unbounded_shr(self.node_ports() as u32) != 0 {
                let whose = if self.tiers.is_some() { "leaves'" } else { "switch's" };
                format!("the {whose} last port is {}", self.node_ports() - 1)
            } else if is_all && self.nodes > LAST_NODE as usize + 1 {
                format!(
                    "that is nodes 0 to {LAST_NODE}, the most that can be named, and the run has {}; \
                     unless it is given, group 0 is every node, and any other those whose rows name it",
                    self.nodes
                )
            } else if self.groups[..index].iter().any(|other| other.number == group.number) {
                "it is given twice".into()
            } else {
                continue;
            };
            return Err(format!("{group}: {cause}"));
        }
        Ok(())
    }
}

impl FromStr for Group {
    type Err = String;

    /// `1=0+2-3`, `0=all` or `2=none`.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let (group, members) = text.split_once('=').ok_or(format!(
            "write a group's number and its nodes up to {LAST_NODE}, such as 1=0+2-5"
        ))?;
        let about = |part: &str, cause: String| format!("{} {cause}", quoted(part));
        let number = number(group.trim(), 0..=LAST_GROUP, false).map_err(|it| about(group, it))?;
        let members = node_mask(members.trim()).map_err(|cause| about(members, cause))?;
        Ok(Self { number: number as usize, members })
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let members =
            if self.members == u32::MAX { "all".into() } else { node_names(self.members) };
        write!(f, "{}={members}", self.number)
    }
}
