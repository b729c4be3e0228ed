//! The logic that sets a node's regions.

use crate::device::{Device, pin_set};
use crate::{Event, Region, Scenario};
use anyhow::Result;
use std::collections::VecDeque;

pin_set!(struct Pins { valid, slot, base, length, key, read, write, atomic, initiators, settling });

/// Sets one region a cycle. Those of cycle 0 are set while the links come up, and give no events.
pub struct RegionDriver {
    node: usize,
    pins: Pins,
    /// Each region in the order of its cycle, with its place in the scenario and its slot.
    due: VecDeque<(Region, usize, usize)>,
    /// Those that have been set, and how many of them are being set again after a reset.
    set: Vec<(Region, usize, usize)>,
    repeats: usize,
    is_settling: bool,
}

impl RegionDriver {
    pub fn new(scenario: &Scenario, node: usize, device: &Device) -> Result<Self> {
        let all = scenario.regions.iter().zip(scenario.slots()).enumerate();
        let own = all.filter(|(_, (region, _))| region.node == node);
        let mut due: Vec<_> = own.map(|(index, (it, slot))| (it.clone(), index, slot)).collect();
        if due.is_empty() {
            due.push((Region::open(node), 0, 0));
        }
        due.sort_by_key(|(region, ..)| region.cycle);
        let pins = Pins::find(device, "region_")?;
        Ok(Self { node, pins, due: due.into(), set: vec![], repeats: 0, is_settling: false })
    }

    /// A reset has closed every slot, so all that were set are set again, with no events.
    pub fn restart(&mut self) {
        self.repeats += self.set.len();
        self.set.drain(..).rev().for_each(|region| self.due.push_front(region));
    }

    /// `cycle` is `None` from the end of reset until the links are up.
    pub fn drive(&mut self, cycle: Option<u64>, device: &mut Device, events: &mut Vec<Event>) {
        let (node, pins) = (self.node, &self.pins);
        // `settling` comes straight from registers, so it is already this cycle's.
        if self.is_settling && !device.is_high(pins.settling) {
            self.is_settling = false;
            events.push(Event::RegionsSettled { node });
        }
        let is_due = self.due.front().is_some_and(|(it, ..)| it.cycle <= cycle.unwrap_or(0));
        device.set(pins.valid, is_due);
        let Some((region, index, slot)) = is_due.then(|| self.due.pop_front()).flatten() else {
            return;
        };
        device[pins.slot] = slot as u64;
        device[pins.base] = region.base;
        device[pins.length] = region.length;
        device[pins.key] = region.key.into();
        device[pins.initiators] = region.initiators.into();
        device.set(pins.read, region.read);
        device.set(pins.write, region.write);
        device.set(pins.atomic, region.atomic);
        self.set.push((region, index, slot));
        if self.repeats > 0 {
            self.repeats -= 1;
        } else if cycle.is_some() {
            self.is_settling = true;
            events.push(Event::RegionSet { node, index });
        }
    }
}
