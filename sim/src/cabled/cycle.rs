//! One cycle of a fabric: drive the pins, settle, sample, record, and clock.

use super::{Cabled, Side};
use crate::block::Block;
use crate::device::Device;
use crate::scenario::Port;
use crate::wave::Moment;
use crate::{End, Event};
use anyhow::{Context, Result, bail};
use std::io::Write;

/// Rounds after which signals that still change along the cables have a loop.
const MOST_ROUNDS: usize = 4;

impl Cabled {
    pub(super) fn run_cycle(&mut self, events: &mut Vec<Event>) -> Result<()> {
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
            self.due
                .contains(&side.port.device)
                .then(|| side.cable.sent(&self.devices[side.port.device]))
        };
        let sent: Vec<_> = self.sides.iter().map(sent).collect();
        let offered: Vec<_> = self.hosts.iter().map(|host| host.user.offered().cloned()).collect();
        self.sample(&sent, events);
        let events = &events[first_event..];
        let sent = &sent[self.sides.len() / self.planes * self.tapped_plane..];
        let crossed = [sent[0], sent[1], sent[1], sent[0]];
        let shown = if self.switch_pins.is_empty() { &crossed } else { sent };
        self.record(sent, &Moment { cycle: self.cycle, sent: shown, offered: &offered, events })?;
        for device in &self.due {
            if self.clocks.is_some() {
                for side in self.sides.iter().filter(|side| side.port.device == *device) {
                    side.cable.clock(&mut self.devices[side.far_port.device])?;
                }
                for uplink in self.uplinks.cables.iter().filter(|it| it.sender == *device) {
                    uplink.cable.clock(&mut self.devices[uplink.receiver])?;
                }
            }
            self.devices[*device].tick()?;
        }
        Ok(())
    }

    fn drive(&mut self, events: &mut Vec<Event>) {
        for side in self.sides.iter_mut().filter(|side| self.due.contains(&side.port.device)) {
            side.mac.drive(self.cycle, &mut self.devices[side.port.device], events);
        }
        let nodes = self.hosts.iter_mut().zip(&mut self.devices).enumerate();
        for (_, (host, device)) in nodes.filter(|(node, _)| self.due.contains(node)) {
            if !device.is_high(self.node_pins.rst) {
                host.region_driver.drive(self.cycle, device, events);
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
            let sides = self.sides.iter().map(|it| (&it.cable, it.port.device, it.far_port.device));
            let uplinks = self.uplinks.cables.iter().map(|it| (&it.cable, it.sender, it.receiver));
            for (cable, sender, receiver) in sides.chain(uplinks) {
                let sent = cable.sent(&self.devices[sender]);
                changed |= cable.deliver(self.cycle, sent, &mut self.devices[receiver]);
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
            side.mac.sample(&self.devices[side.port.device], events);
        }
        self.uplinks.advance(
            self.cycle,
            &self.devices,
            |sender| self.due.contains(&sender),
            events,
        );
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
            counter.sample(&self.devices[counter.device]);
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

    pub(super) fn report_lost_links(&mut self, events: &mut Vec<Event>) {
        let is_up = |end, port: &Port| {
            let mask = match end {
                End::Node(_) => self.node_pins.plane_up,
                End::Switch(_) => self.switch_pins[port.device - self.hosts.len()].link_up,
            };
            self.devices[port.device][mask] >> port.number & 1 == 1
        };
        let is_down =
            |side: &Side| !(is_up(side.end, &side.port) && is_up(side.far, &side.far_port));
        self.uplinks.report_lost_paths(&self.devices, events);
        for node in 0..self.hosts.len() {
            if self.sides.iter().any(|side| side.end == End::Node(node) && is_down(side)) {
                events.push(Event::LinkDown { node });
            }
        }
    }
}
