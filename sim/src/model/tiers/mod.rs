//! The spines, and the cables between them and the leaves.

mod credits;
mod uplink;

use super::switch::Switch;
use crate::Scenario;
use edm_hdl::switch::inner::{CHUNK_CLASS, RELAY_CLASS};
use edm_hdl::timing::Lanes;
pub use uplink::{Flit, Uplink};

/// It is empty in a fabric without tiers.
pub struct Spines {
    /// Each spine's uplinks, one for each leaf.
    spines: Vec<Vec<Uplink>>,
    leaf_nodes: usize,
    /// From one end's sending a block to its arrival at the other.
    delay: u64,
}

impl Spines {
    pub fn new(scenario: &Scenario) -> Self {
        let (leaves, spines) = scenario.tiers.map_or((0, 0), |tiers| (tiers.leaves, tiers.spines));
        let spine = |_| (0..leaves).map(|_| Uplink::new(scenario, leaves, true)).collect();
        Self {
            spines: (0..spines).map(spine).collect(),
            leaf_nodes: scenario.leaf_nodes(),
            delay: scenario.link_delay + Lanes::new(&scenario.config).to_node,
        }
    }

    /// Has both ends of every cable send a block, and runs the spines' cycle. The leaves' comes after it.
    pub fn step(&mut self, now: u64, leaves: &mut [Switch]) {
        for (spine, uplinks) in self.spines.iter_mut().enumerate() {
            let crowded = uplinks.iter().enumerate().filter(|(_, uplink)| uplink.is_crowded());
            let crowding = crowded.fold(0, |mask, (leaf, _)| mask | 1 << leaf);
            for (leaf, switch) in leaves.iter_mut().enumerate() {
                let lower = &mut switch.uplinks_mut()[spine];
                lower.send(now, 0, &mut uplinks[leaf], self.delay);
                if let Some((class, input)) = uplinks[leaf].send(now, crowding, lower, self.delay) {
                    uplinks[input].free(now, class);
                }
            }
            for leaf in 0..uplinks.len() {
                if let Some(flit) = uplinks[leaf].receive(now) {
                    uplinks[usize::from(flit.destination) / self.leaf_nodes].push(now, leaf, flit);
                }
            }
            uplinks.iter_mut().for_each(|uplink| uplink.choose(now));
        }
    }

    /// The hardware's counters of tiers, in the spines and in these leaves.
    pub fn counters(&self, leaves: &[Switch]) -> Vec<(String, u64)> {
        if self.spines.is_empty() {
            return vec![];
        }
        let started = |class: usize| -> u64 {
            let uplinks =
                self.spines.iter().flatten().chain(leaves.iter().flat_map(Switch::uplinks));
            uplinks.map(|uplink| uplink.started[class]).sum()
        };
        let totals = [
            ("lost_admissions", 0),
            ("spine_moves", leaves.iter().map(Switch::spine_moves).sum()),
            ("uplink_chunks", started(CHUNK_CLASS)),
            ("uplink_relays", started(RELAY_CLASS)),
        ];
        let by_spine = self.spines.iter().enumerate().map(|(spine, uplinks)| {
            let chunks: u64 = uplinks.iter().map(|uplink| uplink.started[CHUNK_CLASS]).sum();
            (format!("chunks_by_spine{spine}"), chunks)
        });
        totals.into_iter().map(|(name, total)| (name.into(), total)).chain(by_spine).collect()
    }
}
