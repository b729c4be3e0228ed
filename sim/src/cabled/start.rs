//! Building a fabric, and bringing its links up.

use super::{Application, Cable, Clocks, Counter, Mac, Memory, RegionDriver, Reset, User};
use super::{Cabled, Host, NodePins, RESET_CYCLES, Side, SwitchPins, Taps, Uplinks, groups};
use crate::device::{Device, pin_set};
use crate::input::bad;
use crate::scenario::Direction;
use crate::wave::Wave;
use crate::{Core, End, Fabric, Scenario};
use anyhow::{Result, bail, ensure};
use edm_hdl::{node::Node, switch::Switch};

/// Cycles that links may take to come up, besides trips along their cables and the wait for sessions.
const BRING_UP_CYCLES: u64 = 4096;
const BRING_UP_RETRIES: u64 = 8;
const BRING_UP_TRIPS: u64 = 16;

pin_set!(struct PortSettings { cfg_frame_share, cfg_low_weight, cfg_high_weight, serdes_tx_ready, serdes_rx_valid });

impl Cabled {
    /// Builds the cores, resets them, and runs until every node's link is up.
    pub fn new(scenario: &Scenario, taps: Taps) -> Result<Self> {
        let mut fabric = Self::assemble(scenario)?;
        fabric.reset(scenario)?;
        ensure!(taps.plane < scenario.config.planes, "there is no plane {} to tap", taps.plane);
        (fabric.wires, fabric.tapped_plane) = (taps.wires, taps.plane);
        if let Some((options, file)) = taps.wave {
            fabric.wave = Some(Wave::new(options, file, &fabric.devices, scenario)?);
        }
        let longest = scenario.longest_delay() + scenario.extra_delay.values().max().unwrap_or(&0);
        let retries = BRING_UP_RETRIES * scenario.config.retry_cycles as u64;
        // A leaf clears a cell for each tag of each peer.
        let cells = (scenario.config.peers * scenario.config.tags) as u64;
        let clearing = scenario.tiers.map_or(0, |_| 4 * cells);
        fabric.bring_up(BRING_UP_CYCLES + BRING_UP_TRIPS * longest + retries + clearing)?;
        Ok(fabric)
    }

    fn assemble(scenario: &Scenario) -> Result<Self> {
        let Scenario { config, engine, nodes, .. } = scenario;
        scenario.check_tiers()?;
        ensure!(
            (1..=config.ports).contains(&scenario.leaf_nodes()),
            "{nodes} nodes don't fit the switch"
        );
        if config.recovery && *nodes > config.peers {
            return Err(bad(format!(
                "{nodes} nodes need more `peers` than the configuration's {}",
                config.peers
            )));
        }
        if scenario.direct {
            ensure!(config.direct, "nodes with no switch need `direct`");
            ensure!(*nodes == 2, "a cable joins two nodes, not {nodes}");
        }
        scenario.check_regions().map_err(|cause| bad(format!("the region {cause}")))?;
        scenario.check_groups().map_err(|cause| bad(format!("the group {cause}")))?;
        ensure!(config.crossing || scenario.ppm == 0.0, "separate clocks need `crossing`");
        let mut devices = Device::instances(*engine, "node", *nodes, config, Node::new)?;
        for (core, _) in scenario.switches() {
            devices.push(build(scenario, core)?);
        }
        let uplinks = Uplinks::new(scenario, &mut devices)?;
        let host = |node| {
            Ok(Host {
                user: User::new(scenario, node, &devices[node])?,
                memory: Memory::new(scenario, node, &devices[node])?,
                application: Application::new(scenario, node, &devices[node])?,
                region_driver: RegionDriver::new(scenario, node, &devices[node])?,
            })
        };
        let side = |direction: Direction| {
            let cable = Cable::new(scenario, &direction, &devices)?;
            let Direction { sender: port, receiver: far_port, from: end, plane, .. } = direction;
            let mac = Mac::new(scenario, end, plane, &devices[port.device])?;
            Ok(Side { end, port, far: scenario.far(end), far_port, mac, cable })
        };
        let counters = Counter::all(&devices, scenario);
        Ok(Self {
            node_pins: NodePins::find(&devices[0], "")?,
            switch_pins: devices[*nodes..]
                .iter()
                .map(|it| SwitchPins::find(it, ""))
                .collect::<Result<_>>()?,
            hosts: (0..*nodes).map(host).collect::<Result<_>>()?,
            sides: scenario.node_directions().map(side).collect::<Result<_>>()?,
            uplinks,
            clocks: config.crossing.then(|| Clocks::new(scenario)),
            due: (0..devices.len()).collect(),
            devices,
            resets: Reset::all(scenario)?,
            counters,
            planes: config.planes,
            tapped_plane: 0,
            wires: vec![],
            wave: None,
            cycle: None,
            bring_up_cycles: 0,
        })
    }

    fn reset(&mut self, scenario: &Scenario) -> Result<()> {
        for side in &self.sides {
            let device = &mut self.devices[side.port.device];
            let pins = PortSettings::find(device, &side.port.prefix)?;
            device[pins.cfg_frame_share] = scenario.frame_share;
            [device[pins.cfg_low_weight], device[pins.cfg_high_weight]] = scenario.lane_weights;
            device.set(pins.serdes_tx_ready, true);
            device.set(pins.serdes_rx_valid, true);
        }
        let (nodes, switches) = self.devices.split_at_mut(scenario.nodes);
        for ((switch, pins), place) in
            switches.iter_mut().zip(&self.switch_pins).zip(scenario.switches())
        {
            groups::form(scenario, place, switch)?;
            switch.set(pins.cfg_srpt, scenario.srpt);
            switch[pins.cfg_ageing] = scenario.ageing;
            for port in scenario.nodes..scenario.config.ports {
                Mac::new(scenario, End::Switch(port), 0, switch)?.drive(None, switch, &mut vec![]);
            }
        }
        for (node, id) in nodes.iter_mut().zip(0..) {
            node[self.node_pins.cfg_node_id] = if scenario.direct { id } else { 0 };
            // The whole address space is written as 0.
            let bytes = scenario.memory % (1 << scenario.config.address_bits);
            node[self.node_pins.cfg_memory_bytes] = bytes;
        }
        self.reset_switches(true);
        self.reset_nodes(true);
        (0..RESET_CYCLES).try_for_each(|_| self.run_cycle(&mut vec![]))?;
        self.reset_switches(false);
        Ok(())
    }

    fn reset_switches(&mut self, level: bool) {
        let switches = self.devices[self.hosts.len()..].iter_mut().zip(&self.switch_pins);
        switches.for_each(|(switch, pins)| switch.set(pins.rst, level));
    }

    fn reset_nodes(&mut self, level: bool) {
        let nodes = &mut self.devices[..self.hosts.len()];
        nodes.iter_mut().for_each(|node| node.set(self.node_pins.rst, level));
    }

    /// The nodes leave their reset once the leaves reach each other, so that their first hellos are answered.
    fn bring_up(&mut self, most_cycles: u64) -> Result<()> {
        while !self.uplinks.have_settled(&self.devices) {
            self.wait_for(|| "an uplink".into(), most_cycles)?;
        }
        self.reset_nodes(false);
        let most_cycles = self.bring_up_cycles + most_cycles;
        let (plane_up, planes) = (self.node_pins.plane_up, self.planes);
        let is_down = |node: &Device| node[plane_up] != (1 << planes) - 1;
        while let Some(node) = self.devices[..self.hosts.len()].iter().position(is_down) {
            self.wait_for(|| format!("node {node}'s link"), most_cycles)?;
        }
        self.cycle = Some(0);
        Ok(())
    }

    fn wait_for(&mut self, link: impl Fn() -> String, most_cycles: u64) -> Result<()> {
        if self.bring_up_cycles == most_cycles {
            self.finish()?;
            bail!(
                "{} is still down {most_cycles} cycles after reset; \
                 `--vcd FILE --vcd-from-reset` shows those cycles",
                link()
            );
        }
        self.bring_up_cycles += 1;
        self.run_cycle(&mut vec![])
    }
}

/// One of a fabric's cores, as it powers up.
pub(super) fn build(scenario: &Scenario, core: Core) -> Result<Device> {
    let Scenario { config, engine, .. } = scenario;
    let mut built = match core {
        Core::Node(_) => Device::instances(*engine, "node", 1, config, Node::new),
        Core::Spine(_) => {
            Device::instances(*engine, "switch", 1, &scenario.spine_config()?, Switch::new)
        }
        _ => Device::instances(*engine, "switch", 1, config, Switch::new),
    }?;
    Ok(built.remove(0))
}
