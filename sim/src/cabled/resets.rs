//! Cores that are reset in mid-run.

use super::start::build;
use super::{Cabled, RESET_CYCLES};
use crate::device::Device;
use crate::{Core, Event, Fault, Scenario};
use anyhow::{Context, Result};
use std::ops::Range;

/// A planned reset of one device.
pub struct Reset {
    device: usize,
    cycle: u64,
    /// The nodes whose link it takes down, or for a spine whose messages it may lose.
    nodes: Range<usize>,
    is_spine: bool,
    /// For a loss of power: the core that takes its place.
    fresh: Option<Device>,
}

impl Reset {
    pub fn all(scenario: &Scenario) -> Result<Vec<Self>> {
        let mut resets = vec![];
        let planes = 0..scenario.config.planes;
        for (plane, fault) in planes.flat_map(|at| scenario.faults_on(at).map(move |it| (at, it))) {
            let Fault::Reset { core, cycle, loses_power } = *fault else { continue };
            let device = scenario.device(core, plane).with_context(|| match core {
                Core::Node(node) => format!("there is no node {node} to reset"),
                _ => format!("there is no {core} to reset"),
            })?;
            let nodes = match core {
                Core::Node(node) if !scenario.direct => node..node + 1,
                Core::Leaf(leaf) => scenario.nodes_of(leaf),
                _ => 0..scenario.nodes,
            };
            let fresh = loses_power.then(|| build(scenario, core)).transpose()?;
            let is_spine = matches!(core, Core::Spine(_));
            resets.push(Self { device, cycle, nodes, is_spine, fresh });
        }
        Ok(resets)
    }
}

impl Cabled {
    /// Drives the `rst` of each device that has a planned reset. A node's host restarts with it, but
    /// its memory keeps what it holds.
    pub(super) fn drive_resets(&mut self, cycle: u64, events: &mut Vec<Event>) {
        let nodes = self.hosts.len();
        let rst = |device: usize| {
            device.checked_sub(nodes).map_or(self.node_pins.rst, |at| self.switch_pins[at].rst)
        };
        for reset in &self.resets {
            self.devices[reset.device].set(rst(reset.device), false);
        }
        for reset in &mut self.resets {
            if !(reset.cycle..reset.cycle.saturating_add(RESET_CYCLES as u64)).contains(&cycle) {
                continue;
            }
            let device = &mut self.devices[reset.device];
            if let Some(mut fresh) = reset.fresh.take() {
                device.ports().for_each(|(pin, _)| fresh[pin] = device[pin]);
                *device = fresh;
            }
            device.set(rst(reset.device), true);
            events.extend(reset.nodes.clone().map(|node| match reset.is_spine {
                true => Event::Damaged { node },
                false => Event::LinkDown { node },
            }));
            if let Some(host) = self.hosts.get_mut(reset.device).filter(|_| cycle == reset.cycle) {
                host.user.restart();
                host.memory.restart();
                host.application.restart();
                host.region_driver.restart();
                events.push(Event::Reset { node: reset.device });
            }
        }
    }
}
