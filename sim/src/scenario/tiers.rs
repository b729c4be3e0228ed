//! Fabrics of leaves and spines.

use super::{Fault, Scenario};
use crate::input::{bad, within};
use crate::{End, Engine};
use anyhow::Result;
use edm_hdl::{Config, MOST_LEAF_PORTS, MOST_LEAVES};
use std::ops::Range;

/// Two tiers in the place of each plane's switch. Each leaf has one cable to each spine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Tiers {
    pub leaves: usize,
    pub spines: usize,
    /// Each switch's `cfg_threshold`.
    pub threshold: u64,
}

impl Tiers {
    /// The threshold with which each pair of nodes keeps to one spine.
    pub const FIXED_ROUTING: u64 = 4095;

    /// With the default threshold.
    pub fn new(leaves: usize, spines: usize) -> Self {
        Self { leaves, spines, threshold: 0 }
    }
}

/// The cable between a leaf and a spine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uplink {
    pub leaf: usize,
    pub spine: usize,
}

impl Uplink {
    /// Its ends, as a fault that is [on it](Fault::on_uplink) names them.
    pub const LEAF: End = End::Node(0);
    pub const SPINE: End = End::Switch(0);
}

impl Fault {
    /// The same fault on an uplink. Its sender is [`Uplink::LEAF`] or [`Uplink::SPINE`].
    pub fn on_uplink(self, uplink: Uplink) -> Self {
        Self::OnUplink { uplink, fault: self.into() }
    }
}

impl Scenario {
    /// Spreads the nodes over leaves, in order of id. A configuration without `uplinks` is given the ports, uplinks
    /// and peers for that, and any other must have them.
    pub fn spread(&mut self, tiers: Tiers) -> Result<()> {
        let Tiers { leaves, spines, threshold } = tiers;
        within("--leaves", leaves, 2..=MOST_LEAVES)?;
        within("--spines", spines, 1..=MOST_LEAVES)?;
        within("--threshold", threshold, 0..=Tiers::FIXED_ROUTING)?;
        let (nodes, ports) = (self.nodes, self.nodes.div_ceil(leaves));
        if ports * (leaves - 1) >= nodes {
            return Err(bad(format!(
                "{nodes} nodes leave the last of {leaves} leaves empty, as each but the last has {ports}"
            )));
        }
        self.tiers = Some(tiers);
        if self.config.uplinks == 0 {
            let grown = self.config.with(|settings| {
                (settings.ports, settings.uplinks) = (ports.min(MOST_LEAF_PORTS), spines);
                settings.peers = settings.peers.max(nodes);
            });
            self.config = grown.map_err(|cause| {
                bad(format!("--leaves doesn't suit the configuration: {cause}"))
            })?;
        }
        Ok(())
    }

    /// Refuses tiers that the configuration's switch can't make.
    pub(crate) fn check_tiers(&self) -> Result<()> {
        let Some(Tiers { leaves, spines, .. }) = self.tiers else { return Ok(()) };
        let (nodes, each, ports) = (self.nodes, self.leaf_nodes(), self.config.ports);
        // The model gives the widest leaf more ports.
        let each = if self.engine == Engine::Model && ports == MOST_LEAF_PORTS {
            each.min(ports)
        } else {
            each
        };
        Err(bad(if self.direct {
            "--direct has no switch, and so no leaves".into()
        } else if each > MOST_LEAF_PORTS {
            format!(
                "{nodes} nodes on {leaves} leaves are {each} on each, and a leaf has \
                 {MOST_LEAF_PORTS} ports at most, but on --engine model"
            )
        } else if each != ports {
            format!(
                "{nodes} nodes on {leaves} leaves are {each} on each, and the configuration's leaf \
                 has {ports} `ports`"
            )
        } else if spines > self.config.uplinks {
            format!(
                "--spines is {spines}, and the configuration has {} `uplinks`",
                self.config.uplinks
            )
        } else if self.config.bridge && !self.frames.is_empty() {
            "a bridge forwards frames only within its leaf, so they can't be sent with --leaves"
                .into()
        } else {
            return Ok(());
        }))
    }

    /// The nodes on each leaf but the last, or on the lone switch.
    pub(crate) fn leaf_nodes(&self) -> usize {
        self.nodes.div_ceil(self.tiers.map_or(1, |tiers| tiers.leaves))
    }

    /// Whether two nodes are on different leaves.
    pub(crate) fn crosses(&self, one: usize, other: usize) -> bool {
        self.leaf_of(one) != self.leaf_of(other)
    }

    /// It is 0 on a lone switch.
    pub(crate) fn leaf_of(&self, node: usize) -> usize {
        self.tiers.map_or(0, |_| node / self.leaf_nodes())
    }

    pub(crate) fn nodes_of(&self, leaf: usize) -> Range<usize> {
        leaf * self.leaf_nodes()..self.nodes.min((leaf + 1) * self.leaf_nodes())
    }

    /// A spine is the same core as a leaf, with more `uplinks` if it needs those for the leaves.
    pub(crate) fn spine_config(&self) -> Result<Config> {
        let leaves = self.tiers.map_or(0, |tiers| tiers.leaves);
        Ok(self.config.with(|settings| settings.uplinks = settings.uplinks.max(leaves))?)
    }

    /// Those of one plane, leaf by leaf.
    pub fn uplinks(&self) -> impl Iterator<Item = Uplink> + use<> {
        let (leaves, spines) = self.tiers.map_or((0, 0), |tiers| (tiers.leaves, tiers.spines));
        (0..leaves).flat_map(move |leaf| (0..spines).map(move |spine| Uplink { leaf, spine }))
    }

    /// Gives both directions of an uplink of one plane the fault that `fault` makes for their sender.
    pub fn harm_uplink(&mut self, (uplink, plane): (Uplink, usize), fault: impl Fn(End) -> Fault) {
        let both = [Uplink::LEAF, Uplink::SPINE].map(fault);
        self.faults.extend(both.map(|fault| fault.on_uplink(uplink).on(plane)));
    }

    /// Has every cable of one plane's spine go dark.
    pub fn cut_spine(&mut self, (spine, plane): (usize, usize), cycles: Range<u64>) {
        for uplink in self.uplinks().filter(|uplink| uplink.spine == spine) {
            self.harm_uplink((uplink, plane), |from| Fault::Cut { from, cycles: cycles.clone() });
        }
    }
}
