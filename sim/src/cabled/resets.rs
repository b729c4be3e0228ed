//! Cores that are reset in mid-run.

use super::{Cabled, RESET_CYCLES};
use crate::device::Device;
use crate::{Core, Event, Fault, Scenario};
use anyhow::{Result, ensure};
use edm_hdl::{node::Node, switch::Switch};

/// A planned reset of one device.
pub struct Reset {
    device: usize,
    cycle: u64,
    /// For a loss of power: the core that takes its place.
    fresh: Option<Device>,
}

impl Reset {
    pub fn all(scenario: &Scenario) -> Result<Vec<Self>> {
        let Scenario { config, engine, nodes, .. } = scenario;
        let mut resets = vec![];
        let planes = 0..config.planes;
        for (plane, fault) in planes.flat_map(|at| scenario.faults_on(at).map(move |it| (at, it))) {
            let Fault::Reset { core, cycle, loses_power } = *fault else { continue };
            let count = usize::from(loses_power);
            let (device, mut fresh) = match core {
                Core::Node(node) => {
                    ensure!(node < *nodes, "there is no node {node} to reset");
                    (node, Device::instances(*engine, "node", count, config, Node::new)?)
                }
                Core::Switch => {
                    ensure!(!scenario.direct, "there is no switch to reset");
                    let fresh = Device::instances(*engine, "switch", count, config, Switch::new)?;
                    (*nodes + plane, fresh)
                }
            };
            resets.push(Self { device, cycle, fresh: fresh.pop() });
        }
        Ok(resets)
    }
}

impl Cabled {
    /// Drives the `rst` of each device that has a planned reset. A node's host restarts with it, but
    /// its memory keeps what it holds.
    pub(super) fn drive_resets(&mut self, cycle: u64, events: &mut Vec<Event>) {
        let nodes = self.hosts.len();
        let switch_rst = |device| self.switch_pins.as_ref().filter(|_| device >= nodes);
        let rst = |device| switch_rst(device).map_or(self.node_pins.rst, |pins| pins.rst);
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
            let is_spoke = reset.device < nodes && self.switch_pins.is_some();
            let cables = if is_spoke { reset.device..reset.device + 1 } else { 0..nodes };
            events.extend(cables.map(|node| Event::LinkDown { node }));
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
