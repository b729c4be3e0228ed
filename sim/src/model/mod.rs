//! A fabric of up to 512 nodes, as queues, delays and arbiters.
//!
//! It has what decides when a plain read or write moves, with the latencies of `edm_hdl::timing`, and nothing
//! that matters only after a fault. `docs/evidence/model.md` says what it covers.

mod cover;
mod delay;
mod link;
mod node;
mod switch;
mod tiers;
mod turns;

use crate::input::bad;
use crate::{Command, Event, Fabric, Scenario};
use anyhow::Result;
use edm_hdl::timing::Lanes;
use link::Cables;
use node::Node;
use std::collections::BTreeMap;
use switch::Switch;
use tiers::Spines;

/// Whole ticks without progress after which an operation may be overdue.
const PATIENT_TICKS: u64 = 6;
/// Counters of what never happens in the model.
const QUIET_COUNTERS: [&str; 5] =
    ["bad_blocks", "crc_errors", "dropped", "preemptions", "timeouts"];

/// Nodes that read and write one another through one switch or two tiers, with the events that [`Cabled`] gives.
///
/// A switch has the configuration's `ports`, or a port for each of its nodes if that is more.
///
/// [`Cabled`]: crate::Cabled
pub struct Model {
    nodes: Vec<Node>,
    /// The lone switch, or the leaves.
    switches: Vec<Switch>,
    spines: Spines,
    inward: Cables,
    outward: Cables,
    now: u64,
    tick: u64,
}

impl Model {
    /// The most nodes that it runs.
    pub const MOST_NODES: usize = 512;

    /// Refuses, as bad input, a scenario that needs more than plain reads and writes that succeed.
    pub fn check(scenario: &Scenario) -> Result<()> {
        cover::check(scenario)
    }

    /// Checks the scenario. The links are up from the first cycle.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        Self::check(scenario)?;
        let Scenario { config, nodes, link_delay, extra_delay, .. } = scenario;
        let delay = |node| link_delay + extra_delay.get(&node).unwrap_or(&0);
        let cables = |stages| Cables::new((0..*nodes).map(|node| (delay(node) + stages) as usize));
        let leaves = scenario.tiers.map_or(1, |tiers| tiers.leaves);
        Ok(Self {
            nodes: (0..*nodes).map(|number| Node::new(scenario, number)).collect(),
            switches: (0..leaves).map(|number| Switch::new(scenario, number)).collect(),
            spines: Spines::new(scenario),
            inward: cables(Lanes::new(config).to_switch),
            outward: cables(Lanes::new(config).to_node),
            now: 0,
            tick: config.tick() as u64,
        })
    }

    /// Cycles from the end of reset to cycle 0. The model has no reset, so they are none.
    pub fn bring_up_cycles(&self) -> u64 {
        0
    }

    /// The hardware's timers are left out, so the run ends where one of them might fire.
    fn check_timers(&self) -> Result<()> {
        let oldest = self.nodes.iter().filter_map(Node::stuck_since).min();
        if oldest.is_some_and(|since| self.now - since >= PATIENT_TICKS * self.tick) {
            return Err(bad(format!(
                "cycle {}: an operation has waited so long that it may time out, which the model \
                 engine doesn't cover; raise the configuration's `timeout` from {}",
                self.now,
                8 * self.tick,
            )));
        }
        Ok(())
    }
}

impl Fabric for Model {
    fn offer(&mut self, node: usize, command: Command) {
        self.nodes[node].offer(command);
    }

    fn step(&mut self, events: &mut Vec<Event>) -> Result<()> {
        if self.now.is_multiple_of(self.tick) {
            self.check_timers()?;
        }
        for (number, node) in self.nodes.iter_mut().enumerate() {
            self.inward.send(number, node.step(self.now, self.outward.arriving()[number], events));
        }
        self.spines.step(self.now, &mut self.switches);
        for switch in &mut self.switches {
            switch.step(self.now, &self.inward.arriving()[switch.nodes.clone()], &mut self.outward);
        }
        self.inward.advance();
        self.outward.advance();
        self.now += 1;
        Ok(())
    }

    fn wind_down(&mut self) {}

    fn has_frames_to_send(&self) -> bool {
        false
    }

    fn counters(&self) -> BTreeMap<String, u64> {
        let quiet = QUIET_COUNTERS.map(|name| (name.into(), 0));
        let grants = ("grants".into(), self.switches.iter().map(|switch| switch.granted).sum());
        quiet.into_iter().chain([grants]).chain(self.spines.counters(&self.switches)).collect()
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
