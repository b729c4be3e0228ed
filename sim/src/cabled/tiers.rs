//! The switches of a fabric of two tiers, and the cables between them.

use super::cable::Cable;
use crate::block::DATA_HEADER;
use crate::device::{Device, pin_set};
use crate::{Core, Event, Scenario, Uplink};
use anyhow::Result;
use std::ops::Range;

/// What a port's MAC sends when it has nothing: the data, and the flags.
pub const XGMII_IDLE: [u64; 2] = [0x0707_0707_0707_0707, 0xFF];
/// Cycles in which every switch hears that all uplinks are up, and adopts those, beside the cables' delay.
const SETTLING_CYCLES: u64 = 64 + (1 << edm_hdl::switch::inner::ADOPTION_EXPONENT);

pin_set!(struct TierPins { cfg_is_spine, cfg_leaf, cfg_threshold, uplink_up, leaves_up });
pin_set!(struct QuietPins { serdes_tx_ready, serdes_rx_valid, xgmii_txd, xgmii_txc });

/// One direction of an uplink.
pub struct UplinkCable {
    pub cable: Cable,
    pub sender: usize,
    pub receiver: usize,
    uplink: Option<Uplink>,
    /// The data blocks that have been sent on it.
    data_blocks: u64,
    /// The nodes of its leaf.
    nodes: Range<usize>,
}

struct Member {
    device: usize,
    pins: TierPins,
    /// Its uplinks that have a cable, and in a leaf its nodes.
    cabled: u64,
    /// Those that were up in the last cycle.
    up: u64,
    nodes: Range<usize>,
}

/// It is empty in a fabric without tiers.
pub struct Uplinks {
    pub cables: Vec<UplinkCable>,
    members: Vec<Member>,
    every_leaf: u64,
    /// The cycles for which all must have been up, and those for which they have.
    settling: u64,
    up_for: u64,
}

/// Has a port send idles, whether it has a cable or not. A bridge's ports have no MAC.
fn keep_quiet(device: &mut Device, prefix: &str) {
    if let Ok(pins) = QuietPins::find(device, prefix) {
        device.set(pins.serdes_tx_ready, true);
        device.set(pins.serdes_rx_valid, true);
        [device[pins.xgmii_txd], device[pins.xgmii_txc]] = XGMII_IDLE;
    }
}

impl Uplinks {
    /// Gives each switch its place.
    pub fn new(scenario: &Scenario, devices: &mut [Device]) -> Result<Self> {
        let (mut members, mut cables) = (vec![], vec![]);
        let Some(tiers) = scenario.tiers else {
            return Ok(Self { cables, members, every_leaf: 0, settling: 0, up_for: 0 });
        };
        for (device, (core, _)) in (scenario.nodes..).zip(scenario.switches()) {
            let switch = &mut devices[device];
            let pins = TierPins::find(switch, "tier0_")?;
            let (leaf, cabled, nodes) = match core {
                Core::Leaf(leaf) => (leaf, tiers.spines, scenario.nodes_of(leaf)),
                _ => (0, tiers.leaves, 0..0),
            };
            switch.set(pins.cfg_is_spine, nodes.is_empty());
            (switch[pins.cfg_leaf], switch[pins.cfg_threshold]) = (leaf as u64, tiers.threshold);
            for number in 0..scenario.config.ports.max(scenario.config.uplinks).max(cabled) {
                keep_quiet(switch, &format!("uplink{number}_"));
                keep_quiet(switch, &format!("port{number}_"));
            }
            members.push(Member { device, pins, cabled: (1 << cabled) - 1, up: 0, nodes });
        }
        for direction in scenario.uplink_directions() {
            let (sender, receiver) = (direction.sender.device, direction.receiver.device);
            let nodes = direction.uplink.map_or(0..0, |uplink| scenario.nodes_of(uplink.leaf));
            let cable = Cable::new(scenario, &direction, devices)?;
            let uplink = direction.uplink;
            cables.push(UplinkCable { cable, sender, receiver, uplink, data_blocks: 0, nodes });
        }
        let settling = SETTLING_CYCLES + scenario.longest_delay();
        Ok(Self { cables, members, every_leaf: (1 << tiers.leaves) - 1, settling, up_for: 0 })
    }

    /// Counts a cycle of the start, and tells whether every path is in use.
    pub fn have_settled(&mut self, devices: &[Device]) -> bool {
        let is_up = |it: &Member| devices[it.device][it.pins.uplink_up] == it.cabled;
        self.up_for = if self.members.iter().all(is_up) { self.up_for + 1 } else { 0 };
        self.up_for > self.settling
    }

    /// Ends a cycle of the cables that `is_due` names the sender of.
    pub fn advance(
        &mut self,
        cycle: Option<u64>,
        devices: &[Device],
        is_due: impl Fn(usize) -> bool,
        events: &mut Vec<Event>,
    ) {
        for uplink in self.cables.iter_mut().filter(|uplink| is_due(uplink.sender)) {
            let sent = uplink.cable.sent(&devices[uplink.sender]);
            uplink.data_blocks += u64::from(cycle.is_some() && sent.header == DATA_HEADER);
            if uplink.cable.advance(cycle, sent) {
                events.extend(uplink.nodes.clone().map(|node| Event::Damaged { node }));
            }
        }
    }

    /// Those that an uplink has carried up and down, on all planes.
    pub fn data_blocks(&self, uplink: Uplink) -> [u64; 2] {
        let mut blocks = [0; 2];
        for cable in self.cables.iter().filter(|cable| cable.uplink == Some(uplink)) {
            // The leaves come before the spines.
            blocks[usize::from(cable.sender > cable.receiver)] += cable.data_blocks;
        }
        blocks
    }

    /// A node whose leaf lacks a path to another is as one whose link is down.
    pub fn report_lost_paths(&mut self, devices: &[Device], events: &mut Vec<Event>) {
        for leaf in &mut self.members {
            let up = devices[leaf.device][leaf.pins.uplink_up];
            if std::mem::replace(&mut leaf.up, up) & !up != 0 {
                events.extend(leaf.nodes.clone().map(|node| Event::UplinkLost { node }));
            }
            if devices[leaf.device][leaf.pins.leaves_up] != self.every_leaf {
                events.extend(leaf.nodes.clone().map(|node| Event::LinkDown { node }));
            }
        }
    }
}
