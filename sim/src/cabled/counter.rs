//! The cores' event counters.

use crate::Scenario;
use crate::device::{Device, Pin};

/// A `stat_` output, each of whose bits is an event.
pub struct Counter {
    pub name: String,
    pub device: usize,
    pin: Pin,
    pub total: u64,
}

impl Counter {
    /// One for each such output of the nodes and then the switches. With several planes, each switch's
    /// grants are also counted apart.
    pub fn all(devices: &[Device], scenario: &Scenario) -> Vec<Self> {
        let Scenario { config, nodes, .. } = scenario;
        let mut counters = vec![];
        for (device, core) in devices.iter().enumerate() {
            for (pin, port) in core.ports() {
                if let Some((_, name)) = port.name.split_once("stat_") {
                    let is_share = name == "grants" && config.planes > 1;
                    let share = is_share.then(|| format!("grants_on_plane{}", device - nodes));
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
