//! When each node last saw trouble or traffic: what can excuse a loss or a wait.

use crate::{Event, Scenario};

/// The last cycle of each kind of thing at one node.
#[derive(Clone, Copy, Default)]
pub struct Last {
    /// A damaged block, or no link.
    pub damage: Option<u64>,
    pub link_down: Option<u64>,
    /// An uplink of its leaf went down.
    pub uplink_lost: Option<u64>,
    /// A planned stall.
    pub stall: Option<u64>,
    /// Data that moved through a user port.
    pub traffic: Option<u64>,
}

pub struct History(Vec<Last>);

impl History {
    pub fn new(scenario: &Scenario) -> Self {
        Self(vec![Last::default(); scenario.nodes])
    }

    pub fn observe(&mut self, cycle: u64, event: &Event) {
        let now = Some(cycle);
        match *event {
            Event::Damaged { node } => self.0[node].damage = now,
            Event::LinkDown { node } => (self.0[node].damage, self.0[node].link_down) = (now, now),
            Event::UplinkLost { node } => self.0[node].uplink_lost = now,
            Event::Stalled { node } => self.0[node].stall = now,
            Event::Fetched { node, .. }
            | Event::Returned { node, .. }
            | Event::Written { node, .. }
            | Event::Read { node, .. } => self.0[node].traffic = now,
            _ => {}
        }
    }

    /// A node that doesn't exist has seen nothing.
    pub fn at(&self, node: usize) -> Last {
        self.0.get(node).copied().unwrap_or_default()
    }

    /// The last traffic or planned stall anywhere.
    pub fn last_activity(&self) -> Option<u64> {
        self.0.iter().map(|last| last.traffic.max(last.stall)).max().flatten()
    }

    /// The last planned stall anywhere.
    pub fn last_stall(&self) -> Option<u64> {
        self.0.iter().map(|last| last.stall).max().flatten()
    }

    /// The last damage or planned stall anywhere.
    pub fn last_trouble(&self) -> Option<u64> {
        self.0.iter().map(|last| last.damage.max(last.stall)).max().flatten()
    }
}
