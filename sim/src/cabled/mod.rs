//! A fabric of real nodes, cabled to a real switch for each plane, or to each other.
//!
//! The models around the cores act like registers: each drives its pins from what it sampled in
//! earlier cycles, so a core settles once a cycle.

mod application;
mod cable;
mod clocks;
mod credit_loss;
mod groups;
mod mac;
mod memory;
mod noise;
mod queues;
mod regions;
mod resets;
mod stall;
mod thief;
mod user;

use crate::device::{Device, Pin, pin_set};
use crate::input::bad;
use crate::wave::{Moment, Wave, WaveOptions};
use crate::{Command, End, Event, Fabric, Scenario};
use anyhow::{Context, Result, bail, ensure};
use application::Application;
use cable::Cable;
use clocks::Clocks;
use edm_hdl::{Config, node::Node, switch::Switch};
use mac::Mac;
use memory::Memory;
use regions::Registrar;
use resets::Reset;
use std::collections::BTreeMap;
use std::io::Write;
use user::User;

pub use cable::Block;

const RESET_CYCLES: usize = 4;
/// Cycles that links may take to come up, besides trips along their cables and the wait for sessions.
const BRING_UP_CYCLES: u64 = 4096;
const BRING_UP_BEATS: u64 = 8;
const BRING_UP_TRIPS: u64 = 16;
/// Rounds after which signals that still change along the cables have a loop.
const MOST_ROUNDS: usize = 4;

/// What a [`Cabled`] fabric records.
#[derive(Default)]
#[non_exhaustive]
pub struct Taps {
    /// For each of these senders, a line for each block that it sends after reset.
    pub wires: Vec<(End, Box<dyn Write>)>,
    /// A waveform.
    pub wave: Option<(WaveOptions, Box<dyn Write>)>,
    /// The plane of those senders, and of the cables that the waveform puts in words.
    pub plane: usize,
}

pin_set!(struct NodePins { rst, plane_up, cfg_memory_bytes, cfg_node_id, stat_dropped });
pin_set!(struct PortSettings { cfg_frame_share, cfg_low_weight, cfg_high_weight, serdes_tx_ready, serdes_rx_valid });
pin_set!(struct SwitchPins { rst, link_up, cfg_srpt, cfg_ageing });

/// What surrounds one node.
struct Host {
    user: User,
    memory: Memory,
    application: Application,
    registrar: Registrar,
}

/// One end of a cable: its MAC, and the direction in which it sends.
struct Side {
    end: End,
    plane: usize,
    device: usize,
    far: End,
    far_device: usize,
    mac: Mac,
    cable: Cable,
}

/// A `stat_` output, each of whose bits is an event.
struct Counter {
    name: String,
    device: usize,
    pin: Pin,
    total: u64,
}

/// Nodes and switches, with a memory, a user and an application on each node and a MAC on each port.
pub struct Cabled {
    /// The nodes, then the switches.
    devices: Vec<Device>,
    node_pins: NodePins,
    switch_pins: Option<SwitchPins>,
    hosts: Vec<Host>,
    /// Plane by plane.
    sides: Vec<Side>,
    planes: usize,
    tapped_plane: usize,
    resets: Vec<Reset>,
    counters: Vec<Counter>,
    wires: Vec<(End, Box<dyn Write>)>,
    wave: Option<Wave>,
    /// There are none if all devices share one.
    clocks: Option<Clocks>,
    /// The devices that have a clock edge in this cycle, the earliest first.
    due: Vec<usize>,
    /// The next cycle; there is none until the links are up.
    cycle: Option<u64>,
    bring_up_cycles: u64,
}

/// What the names of an end's pins start with.
fn prefix(end: End, plane: usize) -> String {
    match end {
        End::Node(_) => format!("port{plane}_"),
        End::Switch(port) => format!("port{port}_"),
    }
}

/// The same for one of the user's data ports, of which each plane has a set.
fn data_prefix(config: &Config, port: &str, plane: usize) -> String {
    if config.planes > 1 { format!("plane_{port}{plane}_") } else { format!("{port}_") }
}

impl Cabled {
    /// Builds the cores, resets them, and runs until every node's link is up.
    pub fn new(scenario: &Scenario, taps: Taps) -> Result<Self> {
        let mut fabric = Self::assemble(scenario)?;
        fabric.reset(scenario)?;
        ensure!(taps.plane < scenario.config.planes, "there is no plane {} to tap", taps.plane);
        (fabric.wires, fabric.tapped_plane) = (taps.wires, taps.plane);
        if let Some((options, file)) = taps.wave {
            fabric.wave = Some(Wave::new(options, file, &fabric.devices, scenario.nodes)?);
        }
        let longest = scenario.longest_delay() + scenario.extra_delay.values().max().unwrap_or(&0);
        let beats = BRING_UP_BEATS * scenario.config.retry_cycles as u64;
        fabric.bring_up(BRING_UP_CYCLES + BRING_UP_TRIPS * longest + beats)?;
        Ok(fabric)
    }

    /// Cycles from the end of reset to cycle 0.
    pub fn bring_up_cycles(&self) -> u64 {
        self.bring_up_cycles
    }

    /// The name and value of every pin of every core, as the last step's clock edge left them.
    pub fn pins(&self) -> impl Iterator<Item = (&str, u64)> {
        let devices = self.devices.iter();
        devices.flat_map(|device| device.ports().map(|(pin, port)| (&*port.name, device[pin])))
    }

    /// The total of the hardware's event counters of one name.
    pub fn count(&self, name: &str) -> u64 {
        self.counters
            .iter()
            .filter(|counter| counter.name == name)
            .map(|counter| counter.total)
            .sum()
    }

    /// What a node's memory holds, as its own application would read it.
    pub fn peek(&self, node: usize, address: u64, length: usize) -> Vec<u8> {
        self.hosts[node].memory.peek(address, length)
    }

    /// Has a node's application answer an offer in the next step, for those who play that part
    /// themselves under [`crate::Verdict::Silent`].
    pub fn answer(&mut self, node: usize, id: u8, commit: bool) {
        self.hosts[node].application.answer(id, commit);
    }

    fn assemble(scenario: &Scenario) -> Result<Self> {
        let Scenario { config, engine, nodes, .. } = scenario;
        ensure!((1..=config.ports).contains(nodes), "{nodes} nodes don't fit the switch");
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
        if !scenario.direct {
            devices.extend(Device::instances(
                *engine,
                "switch",
                config.planes,
                config,
                Switch::new,
            )?);
        }
        let host = |node| {
            Ok(Host {
                user: User::new(scenario, node, &devices[node])?,
                memory: Memory::new(scenario, node, &devices[node])?,
                application: Application::new(scenario, node, &devices[node])?,
                registrar: Registrar::new(scenario, node, &devices[node])?,
            })
        };
        let side = |(end, plane): (End, usize)| {
            let index = |end| if let End::Node(node) = end { node } else { nodes + plane };
            let far = scenario.far(end);
            let (device, far_device) = (index(end), index(far));
            let cable = Cable::new(scenario, end, plane, &devices[device], &devices[far_device])?;
            let mac = Mac::new(scenario, end, plane, &devices[device])?;
            Ok(Side { end, plane, device, far, far_device, mac, cable })
        };
        let ends =
            (0..config.planes).flat_map(|plane| scenario.ends().map(move |end| (end, plane)));
        let mut counters = vec![];
        for (device, core) in devices.iter().enumerate() {
            for (pin, port) in core.ports() {
                if let Some((_, name)) = port.name.split_once("stat_") {
                    let is_share = name == "grants" && config.planes > 1;
                    let share = is_share.then(|| format!("grants_on_plane{}", device - nodes));
                    for name in [name.into()].into_iter().chain(share) {
                        counters.push(Counter { name, device, pin, total: 0 });
                    }
                }
            }
        }
        Ok(Self {
            node_pins: NodePins::find(&devices[0], "")?,
            switch_pins: devices.get(*nodes).map(|it| SwitchPins::find(it, "")).transpose()?,
            hosts: (0..*nodes).map(host).collect::<Result<_>>()?,
            sides: ends.map(side).collect::<Result<_>>()?,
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
            let device = &mut self.devices[side.device];
            let pins = PortSettings::find(device, &prefix(side.end, side.plane))?;
            device[pins.cfg_frame_share] = scenario.frame_share;
            [device[pins.cfg_low_weight], device[pins.cfg_high_weight]] = scenario.lane_weights;
            device.set(pins.serdes_tx_ready, true);
            device.set(pins.serdes_rx_valid, true);
        }
        let (nodes, switches) = self.devices.split_at_mut(scenario.nodes);
        for (plane, switch) in switches.iter_mut().enumerate() {
            groups::form(scenario, plane, switch)?;
        }
        for (switch, pins) in switches.iter_mut().zip(self.switch_pins.iter().cycle()) {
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
        self.set_reset(true);
        (0..RESET_CYCLES).try_for_each(|_| self.run_cycle(&mut vec![]))?;
        self.set_reset(false);
        Ok(())
    }

    fn set_reset(&mut self, level: bool) {
        let (nodes, switches) = self.devices.split_at_mut(self.hosts.len());
        if let Some(pins) = &self.switch_pins {
            switches.iter_mut().for_each(|switch| switch.set(pins.rst, level));
        }
        nodes.iter_mut().for_each(|node| node.set(self.node_pins.rst, level));
    }

    fn bring_up(&mut self, most_cycles: u64) -> Result<()> {
        let (plane_up, planes) = (self.node_pins.plane_up, self.planes);
        let is_down = |node: &Device| node[plane_up] != (1 << planes) - 1;
        while let Some(node) = self.devices[..self.hosts.len()].iter().position(is_down) {
            if self.bring_up_cycles == most_cycles {
                self.finish()?;
                bail!(
                    "node {node}'s link is still down {most_cycles} cycles after reset; \
                     `--vcd FILE --vcd-from-reset` shows those cycles"
                );
            }
            self.run_cycle(&mut vec![])?;
            self.bring_up_cycles += 1;
        }
        self.cycle = Some(0);
        Ok(())
    }

    fn run_cycle(&mut self, events: &mut Vec<Event>) -> Result<()> {
        let first_event = events.len();
        if let Some(clocks) = &mut self.clocks {
            self.due = clocks.next_cycle();
        }
        if let Some(cycle) = self.cycle {
            self.drive_resets(cycle, events);
        }
        self.drive(events);
        self.settle()?;
        let sent = |side: &Side| {
            self.due.contains(&side.device).then(|| side.cable.sent(&self.devices[side.device]))
        };
        let sent: Vec<_> = self.sides.iter().map(sent).collect();
        let offered: Vec<_> = self.hosts.iter().map(|host| host.user.offered().cloned()).collect();
        self.sample(&sent, events);
        let events = &events[first_event..];
        let sent = &sent[self.sides.len() / self.planes * self.tapped_plane..];
        let crossed = [sent[0], sent[1], sent[1], sent[0]];
        let shown = if self.switch_pins.is_some() { sent } else { &crossed };
        self.record(sent, &Moment { cycle: self.cycle, sent: shown, offered: &offered, events })?;
        for device in &self.due {
            if self.clocks.is_some() {
                for side in self.sides.iter().filter(|side| side.device == *device) {
                    side.cable.clock(&mut self.devices[side.far_device])?;
                }
            }
            self.devices[*device].tick()?;
        }
        Ok(())
    }

    fn drive(&mut self, events: &mut Vec<Event>) {
        for side in self.sides.iter_mut().filter(|side| self.due.contains(&side.device)) {
            side.mac.drive(self.cycle, &mut self.devices[side.device], events);
        }
        let nodes = self.hosts.iter_mut().zip(&mut self.devices).enumerate();
        for (_, (host, device)) in nodes.filter(|(node, _)| self.due.contains(node)) {
            if !device.is_high(self.node_pins.rst) {
                host.registrar.drive(self.cycle, device, events);
            }
            let Some(cycle) = self.cycle else { continue };
            host.user.drive(cycle, device, events);
            host.memory.drive(cycle, device, events);
            host.application.drive(cycle, device, events);
        }
    }

    /// One round is enough while every transmitter's pins come straight from registers.
    fn settle(&mut self) -> Result<()> {
        if self.clocks.is_some() {
            return self.devices.iter_mut().try_for_each(Device::settle);
        }
        for round in 0..MOST_ROUNDS {
            let mut changed = round == 0;
            for side in &self.sides {
                let sent = side.cable.sent(&self.devices[side.device]);
                changed |= side.cable.deliver(self.cycle, sent, &mut self.devices[side.far_device]);
            }
            if !changed {
                return Ok(());
            }
            self.devices.iter_mut().try_for_each(Device::settle)?;
        }
        bail!("the signals on the cables don't settle")
    }

    fn sample(&mut self, sent: &[Option<Block>], events: &mut Vec<Event>) {
        for (side, block) in self.sides.iter_mut().zip(sent) {
            let Some(block) = block else { continue };
            if side.cable.advance(self.cycle, *block) {
                let (node, far) = (side.end.cable(), side.far.cable());
                events.push(Event::Damaged { node });
                events.extend((far != node).then_some(Event::Damaged { node: far }));
            }
            side.mac.sample(&self.devices[side.device], events);
        }
        let Some(cycle) = self.cycle else { return };
        let nodes = self.hosts.iter_mut().zip(&self.devices).enumerate();
        for (node, (host, device)) in nodes.filter(|(node, _)| self.due.contains(node)) {
            if device.is_high(self.node_pins.rst) {
                continue;
            }
            events.extend(
                device.is_high(self.node_pins.stat_dropped).then_some(Event::Overflowed { node }),
            );
            host.application.sample(cycle, device, events);
            host.memory.sample(device, events);
            host.user.sample(device, events);
        }
        for counter in self.counters.iter_mut().filter(|it| self.due.contains(&it.device)) {
            counter.total += u64::from(self.devices[counter.device][counter.pin].count_ones());
        }
    }

    fn record(&mut self, sent: &[Option<Block>], moment: &Moment) -> Result<()> {
        for (end, file) in &mut self.wires {
            let side = self.sides.iter().position(|side| side.end == *end);
            if let Some(block) = side.and_then(|side| sent[side]) {
                writeln!(file, "{block}").context("can't write the blocks on the wire")?;
            }
        }
        if let Some(wave) = &mut self.wave {
            wave.record(moment, &self.devices).context("can't write the waveform")?;
        }
        Ok(())
    }

    fn report_lost_links(&self, events: &mut Vec<Event>) {
        let is_up = |end, device: usize, plane: usize| match (end, &self.switch_pins) {
            (End::Switch(port), Some(pins)) => self.devices[device][pins.link_up] >> port & 1 == 1,
            _ => self.devices[device][self.node_pins.plane_up] >> plane & 1 == 1,
        };
        let is_down = |side: &Side| {
            !(is_up(side.end, side.device, side.plane)
                && is_up(side.far, side.far_device, side.plane))
        };
        for node in 0..self.hosts.len() {
            if self.sides.iter().any(|side| side.end == End::Node(node) && is_down(side)) {
                events.push(Event::LinkDown { node });
            }
        }
    }
}

impl Fabric for Cabled {
    fn offer(&mut self, node: usize, command: Command) {
        self.hosts[node].user.offer(command);
    }

    fn step(&mut self, events: &mut Vec<Event>) -> Result<()> {
        self.report_lost_links(events);
        self.run_cycle(events)?;
        self.cycle = self.cycle.map(|cycle| cycle + 1);
        Ok(())
    }

    fn wind_down(&mut self) {
        self.sides.iter_mut().for_each(|side| side.mac.wind_down());
    }

    fn has_frames_to_send(&self) -> bool {
        self.sides.iter().any(|side| side.mac.has_frames_to_send())
    }

    fn counters(&self) -> BTreeMap<String, u64> {
        let mut totals = BTreeMap::new();
        for counter in &self.counters {
            *totals.entry(counter.name.clone()).or_default() += counter.total;
        }
        for (end, haul) in self.sides.iter().filter_map(|side| Some((side.end, side.cable.haul()?)))
        {
            let sent = if matches!(end, End::Node(_)) { haul.chunks } else { 0 };
            for (name, count) in [
                ("sent_chunks", sent),
                ("lost_chunks", haul.lost_chunks),
                ("lost_messages", haul.lost_messages),
            ] {
                *totals.entry(name.into()).or_default() += count;
            }
        }
        totals
    }

    fn finish(&mut self) -> Result<()> {
        for (_, file) in &mut self.wires {
            file.flush().context("can't write the blocks on the wire")?;
        }
        self.wave.take().map_or(Ok(()), Wave::finish).context("can't write the waveform")
    }
}
