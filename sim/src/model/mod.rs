//! A fabric of up to 512 nodes, which keeps the RTL's timing and leaves out its bits.
//!
//! It has each register that decides when a plain read or write moves, under the name that it has in
//! `edm_hdl`, and nothing that matters only after a fault. `docs/evidence/model.md` says what it covers.

mod cover;
mod credit;
mod fifo;
mod greetings;
mod link;
mod node;
mod switch;

use crate::input::bad;
use crate::{Command, Event, Fabric, Scenario};
use anyhow::Result;
use edm_hdl::timing::{LANE_LATENCY, RECEIVER_LATENCY};
use link::Cables;
use node::Node;
use std::collections::btree_map::{BTreeMap, Entry};
use switch::Switch;

/// Whole ticks without progress after which an operation may be overdue.
const PATIENT_TICKS: u64 = 6;
/// Counters of what never happens in the model.
const QUIET_COUNTERS: [&str; 4] = ["bad_blocks", "crc_errors", "preemptions", "timeouts"];

/// Nodes that read and write one another through one switch, with the events that [`Cabled`] gives.
///
/// Its switch has the configuration's `ports`, or a port for each node if that is more.
///
/// [`Cabled`]: crate::Cabled
pub struct Model {
    nodes: Vec<Node>,
    switch: Switch,
    inward: Cables,
    outward: Cables,
    /// Cycles since reset.
    now: u64,
    bring_up_cycles: u64,
    tick: u64,
}

impl Model {
    /// The most nodes that it runs.
    pub const MOST_NODES: usize = 512;

    /// Refuses, as bad input, a scenario that needs more than plain reads and writes that succeed.
    pub fn check(scenario: &Scenario) -> Result<()> {
        cover::check(scenario)
    }

    /// Checks the scenario, and runs until every node's link is up.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        Self::check(scenario)?;
        let Scenario { config, nodes, srpt, link_delay, extra_delay, .. } = scenario;
        let delays = || (0..*nodes).map(|node| link_delay + extra_delay.get(&node).unwrap_or(&0));
        let mut by_delay = BTreeMap::new();
        for delay in delays() {
            if let Entry::Vacant(entry) = by_delay.entry(delay) {
                entry.insert(greetings::transmitter(config, delay)?);
            }
        }
        let links = || delays().map(|delay| by_delay[&delay].clone());
        let cables = |stages| Cables::new(delays().map(|delay| delay as usize + stages));
        let mut model = Self {
            nodes: links()
                .enumerate()
                .map(|(number, link)| Node::new(config, (number, *nodes), link))
                .collect(),
            switch: Switch::new(config, *srpt, links()),
            inward: cables(LANE_LATENCY),
            outward: cables(LANE_LATENCY + RECEIVER_LATENCY),
            now: links().map(|link| link.up()).min().expect("there are nodes"),
            bring_up_cycles: 0,
            tick: config.tick() as u64,
        };
        while !model.nodes.iter().all(|node| node.is_up(model.now)) {
            model.step(&mut vec![])?;
        }
        model.bring_up_cycles = model.now;
        Ok(model)
    }

    /// Cycles from the end of reset to cycle 0.
    pub fn bring_up_cycles(&self) -> u64 {
        self.bring_up_cycles
    }

    /// The hardware's timers are left out, so the run ends where one of them might fire.
    fn check_timers(&self) -> Result<()> {
        let has_lasted = |since: u64, ticks: u64| self.now - since >= ticks * self.tick;
        let mut operations = self.nodes.iter().filter_map(Node::stuck_since);
        if operations.any(|since| has_lasted(since, PATIENT_TICKS))
            || self.switch.stuck_since().is_some_and(|since| has_lasted(since, 1))
        {
            return Err(bad(format!(
                "cycle {}: an operation has waited so long that it may time out, which the model \
                 engine doesn't cover; raise the configuration's `timeout` from {}",
                self.now - self.bring_up_cycles,
                8 * self.tick,
            )));
        }
        Ok(())
    }

    fn check_retries(&self) -> Result<()> {
        if self.nodes.iter().any(Node::has_retried) {
            return Err(bad(format!(
                "by cycle {} a chunk has been on its way for so long that it would be sent again, which \
                 the model engine doesn't cover; raise the configuration's `retry_cycles`",
                self.now - self.bring_up_cycles,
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
            self.check_retries()?;
        }
        for (number, node) in self.nodes.iter_mut().enumerate() {
            self.inward.send(number, node.step(self.now, self.outward.arriving()[number], events));
        }
        self.switch.step(self.now, self.inward.arriving(), &mut self.outward);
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
        let counted = [("grants", self.switch.granted), ("dropped", self.switch.dropped())];
        quiet.into_iter().chain(counted.map(|(name, count)| (name.into(), count))).collect()
    }

    fn finish(&mut self) -> Result<()> {
        self.check_retries()
    }
}
