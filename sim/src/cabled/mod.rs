//! A fabric of real nodes, cabled to a real switch for each plane, or to each other.
//!
//! The models around the cores act like registers: each drives its pins from what it sampled in
//! earlier cycles, so a core settles once a cycle.

mod application;
mod cable;
mod clocks;
mod counter;
mod credit_loss;
mod cycle;
mod groups;
mod mac;
mod memory;
mod message_loss;
mod noise;
mod queues;
mod regions;
mod resets;
mod stall;
mod start;
mod tiers;
mod user;

use crate::device::{Device, pin_set};
use crate::scenario::Port;
use crate::wave::{Wave, WaveOptions};
use crate::{Command, End, Event, Fabric, Uplink};
use anyhow::{Context, Result};
use application::Application;
pub(crate) use cable::Cable;
use clocks::Clocks;
pub(crate) use counter::Counter;
use edm_hdl::Config;
use mac::Mac;
use memory::Memory;
use regions::RegionDriver;
use resets::Reset;
use std::collections::BTreeMap;
use std::io::Write;
pub(crate) use tiers::{Uplinks, XGMII_IDLE};
use user::User;

const RESET_CYCLES: usize = 4;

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
pin_set!(struct SwitchPins { rst, link_up, cfg_srpt, cfg_ageing });

/// What surrounds one node.
struct Host {
    user: User,
    memory: Memory,
    application: Application,
    region_driver: RegionDriver,
}

/// One end of a cable: its MAC, and the direction in which it sends.
struct Side {
    end: End,
    port: Port,
    far: End,
    far_port: Port,
    mac: Mac,
    cable: Cable,
}

/// Nodes and switches, with a memory, a user and an application on each node and a MAC on each port.
pub struct Cabled {
    /// The nodes, then the switches.
    devices: Vec<Device>,
    node_pins: NodePins,
    /// A spine's may differ from a leaf's.
    switch_pins: Vec<SwitchPins>,
    hosts: Vec<Host>,
    /// Plane by plane.
    sides: Vec<Side>,
    uplinks: Uplinks,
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

/// What the names of one of the user's data ports start with. Each plane has a set of those.
fn data_prefix(config: &Config, port: &str, plane: usize) -> String {
    if config.planes > 1 { format!("plane_{port}{plane}_") } else { format!("{port}_") }
}

impl Cabled {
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
        Counter::totals(self.counters.iter().filter(|it| it.name == name)).into_values().sum()
    }

    /// The data blocks that an uplink has carried since cycle 0, up and down. Headers are data blocks too.
    #[doc(hidden)]
    pub fn data_blocks(&self, uplink: Uplink) -> [u64; 2] {
        self.uplinks.data_blocks(uplink)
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
        let mut totals = Counter::totals(&self.counters);
        for (end, counts) in
            self.sides.iter().filter_map(|side| Some((side.end, side.cable.counts()?)))
        {
            let sent = if matches!(end, End::Node(_)) { counts.chunks } else { 0 };
            for (name, count) in [
                ("sent_chunks", sent),
                ("lost_chunks", counts.lost_chunks),
                ("lost_messages", counts.lost_messages),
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
