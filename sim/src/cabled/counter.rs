//! The cores' event counters.

use crate::device::{Device, Pin};
use crate::{Core, Scenario};

/// A `stat_` output, each of whose bits is an event.
pub struct Counter {
    pub name: String,
    pub device: usize,
    pin: Pin,
    pub total: u64,
}

impl Counter {
    /// One for each such output of the nodes and then the switches. With several planes, each switch's
    /// grants are also counted apart, and so are each spine's chunks.
    pub fn all(devices: &[Device], scenario: &Scenario) -> Vec<Self> {
        let Scenario { config, nodes, .. } = scenario;
        let (switches, mut counters) = (scenario.switches(), vec![]);
        for (device, core) in devices.iter().enumerate() {
            for (pin, port) in core.ports() {
                if let Some((_, name)) = port.name.split_once("stat_") {
                    let share = match (name, device.checked_sub(*nodes).map(|at| switches[at])) {
                        ("grants", Some((_, plane))) if config.planes > 1 => {
                            Some(format!("grants_on_plane{plane}"))
                        }
                        ("uplink_chunks", Some((Core::Spine(spine), _))) => {
                            Some(format!("chunks_by_spine{spine}"))
                        }
                        _ => None,
                    };
                    for name in [name.into()].into_iter().chain(share) {
                        counters.push(Self { name, device, pin, total: 0 });
                    }
                }
            }
        }
        counters
    }

    /// Adds this cycle's events.
    pub fn sample(&mut self, device: &Device) {
        self.total += u64::from(device[self.pin].count_ones());
    }
}
