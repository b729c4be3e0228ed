//! The cores' event counters.

use crate::device::{Device, Pin};
use crate::{Core, Scenario};
use std::collections::BTreeMap;

/// A `stat_` output, each of whose bits is an event.
pub struct Counter {
    pub name: String,
    pub device: usize,
    pin: Pin,
    /// For a group's counter, its plane and its name there. Each leaf of the group counts the same reductions.
    group: Option<(usize, String)>,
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
                    let switch = device.checked_sub(*nodes).map(|at| switches[at]);
                    let group = switch.filter(|_| port.name.starts_with("group"));
                    let share = match (name, switch) {
                        ("grants", Some((_, plane))) if config.planes > 1 => {
                            Some(format!("grants_on_plane{plane}"))
                        }
                        ("uplink_chunks", Some((Core::Spine(spine), _))) => {
                            Some(format!("chunks_by_spine{spine}"))
                        }
                        _ => None,
                    };
                    for name in [name.into()].into_iter().chain(share) {
                        let group = group.map(|(_, plane)| (plane, port.name.to_string()));
                        counters.push(Self { name, device, pin, group, total: 0 });
                    }
                }
            }
        }
        counters
    }

    /// The sum of the counters of each name. A group adds the most that any of its leaves has counted.
    pub fn totals<'a>(counters: impl IntoIterator<Item = &'a Self>) -> BTreeMap<String, u64> {
        let (mut totals, mut groups) = (BTreeMap::new(), BTreeMap::new());
        for Self { name, group, total, .. } in counters {
            let counted = group.as_ref().map_or(0, |group| {
                let most: &mut u64 = groups.entry(group).or_default();
                std::mem::replace(most, *total.max(most))
            });
            *totals.entry(name.clone()).or_default() += total.saturating_sub(counted);
        }
        totals
    }

    /// Adds this cycle's events.
    pub fn sample(&mut self, device: &Device) {
        self.total += u64::from(device[self.pin].count_ones());
    }
}
