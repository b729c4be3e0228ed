//! The memory behind a node.

use super::stall::{Answers, Stalls};
use crate::device::{Device, pin_set};
use crate::sparse::Sparse;
use crate::{Event, Fault, Scenario, UserPort};
use anyhow::Result;
use std::ops::Range;

pin_set!(struct WritePins { valid, ready, address, data, strobe, last, node, tag, done, error });
pin_set!(struct ReadPins { valid, ready, address, data_valid, data_ready, data, error });

/// One plane's way into the memory.
struct Ports {
    write: WritePins,
    read: ReadPins,
    burst_failed: bool,
    /// For each burst that has ended, whether it failed.
    bursts: Answers<bool>,
    /// Each word that was read, and whether that failed.
    words: Answers<(u64, bool)>,
    write_stalls: Stalls,
    read_stalls: Stalls,
}

/// Takes a word a cycle on each port, and answers after its latency unless it stalls. A read doesn't
/// see the writes of its own cycle.
pub struct Memory {
    node: usize,
    planes: Vec<Ports>,
    contents: Sparse,
    bad: Vec<Range<u64>>,
}

impl Memory {
    pub fn new(scenario: &Scenario, node: usize, device: &Device) -> Result<Self> {
        let bad = scenario.faults.iter().filter_map(|fault| match fault {
            Fault::BadMemory { node: at, addresses } if *at == node => Some(addresses.clone()),
            _ => None,
        });
        let plane = |plane| {
            let prefix = |port| super::data_prefix(&scenario.config, port, plane);
            Ok(Ports {
                write: WritePins::find(device, &prefix("mem_write"))?,
                read: ReadPins::find(device, &prefix("mem_read"))?,
                burst_failed: false,
                bursts: Answers::after(scenario.memory_latency),
                words: Answers::after(scenario.memory_latency),
                write_stalls: Stalls::new(scenario, node, plane, UserPort::MemoryWrite),
                read_stalls: Stalls::new(scenario, node, plane, UserPort::MemoryRead),
            })
        };
        let planes = (0..scenario.config.planes).map(plane).collect::<Result<_>>()?;
        Ok(Self { node, planes, contents: Sparse::default(), bad: bad.collect() })
    }

    pub fn peek(&self, address: u64, length: usize) -> Vec<u8> {
        self.contents.bytes(address, length)
    }

    /// Forgets the requests that it has taken.
    pub fn restart(&mut self) {
        for ports in &mut self.planes {
            ports.burst_failed = false;
            ports.bursts.clear();
            ports.words.clear();
        }
    }

    pub fn drive(&mut self, cycle: u64, device: &mut Device, events: &mut Vec<Event>) {
        for Ports { write, read, bursts, words, write_stalls, read_stalls, .. } in &mut self.planes
        {
            device.set(write.ready, write_stalls.is_ready(cycle, events));
            let burst = bursts.show(write_stalls);
            device.set(write.done, burst.is_some());
            device.set(write.error, burst == Some(true));

            let is_ready = read_stalls.is_ready(cycle, events);
            device.set(read.ready, is_ready && words.has_room());
            let word = words.show(read_stalls);
            let (data, failed) = word.unwrap_or_default();
            device.set(read.data_valid, word.is_some());
            device.set(read.error, failed);
            device[read.data] = data;
        }
    }

    pub fn sample(&mut self, device: &Device, events: &mut Vec<Event>) {
        let node = self.node;
        let fails = |address: u64, events: &mut Vec<Event>| {
            let fails = self.bad.iter().any(|bad| bad.start < address + 8 && address < bad.end);
            events.extend(fails.then_some(Event::MemoryError { node, address }));
            fails
        };
        for Ports { read, words, .. } in &mut self.planes {
            if device.is_high(read.data_ready) {
                words.take();
            }
            if device.is_high(read.valid) && device.is_high(read.ready) {
                let address = device[read.address];
                events.push(Event::Read { node, address });
                words.push((self.contents.word(address), fails(address, events)));
            }
        }
        for Ports { write, burst_failed, bursts, .. } in &mut self.planes {
            bursts.take();
            if device.is_high(write.valid) && device.is_high(write.ready) {
                let (address, data) = (device[write.address], device[write.data]);
                let (initiator, tag) = (device[write.node] as _, device[write.tag] as _);
                let strobe = device[write.strobe] as u8;
                if strobe != 0 {
                    self.contents.write(address, data, strobe);
                    events.push(Event::Written { node, initiator, tag, address, strobe, data });
                    *burst_failed |= fails(address, events);
                }
                if device.is_high(write.last) {
                    bursts.push(std::mem::take(burst_failed));
                }
            }
        }
    }
}
