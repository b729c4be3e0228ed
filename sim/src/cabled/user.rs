//! The logic that gives a node commands and their data, and takes the results.

use super::stall::{Answers, Stalls};
use crate::device::{Device, Pin, pin_set};
use crate::sparse::word_of;
use crate::{Command, Event, Op, Scenario, Status, UserPort};
use anyhow::Result;
use edm_hdl::node::Operation;
use edm_hdl::prelude::Pack;
use edm_hdl::wire::digest;

/// As many tags as the ports can name.
const TAGS: usize = 64;

pin_set!(struct CommandPins { valid, ready, op, tag, node, address, length, key });
pin_set!(struct FetchPins { valid, ready, tag, offset, data_valid, data_ready, data });
pin_set!(struct ReadDataPins { valid, tag, offset, strobe, data });
pin_set!(struct DonePins { valid, ready, tag, status });

/// One plane's data ports.
struct DataPorts {
    fetch: FetchPins,
    rdata: ReadDataPins,
    fetched: Answers<u64>,
    stalls: Stalls,
}

pub struct User {
    node: usize,
    cmd: CommandPins,
    planes: Vec<DataPorts>,
    done: DonePins,
    link_up: Pin,
    /// After a reset, commands wait for the link.
    is_restarting: bool,
    offered: Option<Command>,
    /// By tag, the words that the node may fetch.
    words: Vec<Vec<u64>>,
    done_stalls: Stalls,
}

impl User {
    pub fn new(scenario: &Scenario, node: usize, device: &Device) -> Result<Self> {
        let plane = |plane| {
            let prefix = |port| super::data_prefix(&scenario.config, port, plane);
            Ok(DataPorts {
                fetch: FetchPins::find(device, &prefix("fetch"))?,
                rdata: ReadDataPins::find(device, &prefix("rdata"))?,
                fetched: Answers::after(1),
                stalls: Stalls::new(scenario, node, plane, UserPort::Fetch),
            })
        };
        Ok(Self {
            node,
            cmd: CommandPins::find(device, "cmd_")?,
            planes: (0..scenario.config.planes).map(plane).collect::<Result<_>>()?,
            done: DonePins::find(device, "done_")?,
            link_up: device.pin("link_up")?,
            is_restarting: false,
            offered: None,
            words: vec![vec![]; TAGS],
            done_stalls: Stalls::new(scenario, node, 0, UserPort::Done),
        })
    }

    pub fn offer(&mut self, command: Command) {
        self.words[command.tag] = words(&command);
        self.offered = Some(command);
    }

    pub fn restart(&mut self) {
        self.is_restarting = true;
        self.planes.iter_mut().for_each(|plane| plane.fetched.clear());
    }

    pub fn offered(&self) -> Option<&Command> {
        self.offered.as_ref()
    }

    pub fn drive(&mut self, cycle: u64, device: &mut Device, events: &mut Vec<Event>) {
        device.set(self.cmd.valid, self.offered.is_some() && !self.is_restarting);
        if let Some(command) = &self.offered {
            device[self.cmd.op] = operation(command.op).pack() as u64;
            device[self.cmd.tag] = command.tag as u64;
            device[self.cmd.node] = command.target as u64;
            device[self.cmd.address] = command.op.command_address(command.address);
            device[self.cmd.length] = command.length as u64;
            device[self.cmd.key] = command.key.into();
        }
        for DataPorts { fetch, fetched, stalls, .. } in &mut self.planes {
            let is_ready = stalls.is_ready(cycle, events);
            device.set(fetch.ready, is_ready && fetched.has_room());
            let word = fetched.show(stalls);
            device.set(fetch.data_valid, word.is_some());
            device[fetch.data] = word.unwrap_or_default();
        }
        device.set(self.done.ready, self.done_stalls.is_ready(cycle, events));
    }

    pub fn sample(&mut self, device: &Device, events: &mut Vec<Event>) {
        let (node, number) = (self.node, |pin| device[pin] as usize);
        self.is_restarting &= !device.is_high(self.link_up);
        if device.is_high(self.cmd.valid) && device.is_high(self.cmd.ready) {
            self.offered = None;
            events.push(Event::Taken { node });
        }
        for DataPorts { fetch, rdata, fetched, .. } in &mut self.planes {
            if device.is_high(fetch.data_ready) {
                fetched.take();
            }
            if device.is_high(fetch.valid) && device.is_high(fetch.ready) {
                let (tag, offset) = (number(fetch.tag), number(fetch.offset));
                fetched.push(self.words[tag].get(offset).copied().unwrap_or_default());
                events.push(Event::Fetched { node, tag, offset });
            }
            if device.is_high(rdata.valid) {
                let (tag, offset) = (number(rdata.tag), number(rdata.offset));
                let (strobe, data) = (device[rdata.strobe] as u8, device[rdata.data]);
                events.push(Event::Returned { node, tag, offset, strobe, data });
            }
        }
        if device.is_high(self.done.valid) && device.is_high(self.done.ready) {
            let status = Status::unpack(device[self.done.status].into());
            events.push(Event::Completed { node, tag: number(self.done.tag), status });
        }
    }
}

fn operation(op: Op) -> Operation {
    match op {
        Op::Read => Operation::Read,
        Op::Write => Operation::Write,
        Op::WriteReflect => Operation::WriteReflect,
        Op::Reflect => Operation::Reflect,
        Op::FetchAdd => Operation::FetchAdd,
        Op::Swap => Operation::Swap,
        Op::CompareSwap => Operation::CompareSwap,
        Op::Fence => unreachable!("the issuer keeps fences to itself"),
        _ => Operation::Reduce,
    }
}

fn words(command: &Command) -> Vec<u64> {
    if command.op == Op::Reflect {
        return vec![digest(command.address, &command.data).into()];
    }
    if command.op.is_atomic() {
        let operands = command.data.chunks(command.length.max(1));
        return operands.map(|operand| word_of(command.address, operand, 0)).collect();
    }
    let address = if command.op.is_reduction() { 0 } else { command.address };
    let count = (address as usize % 8 + command.data.len()).div_ceil(8);
    (0..count).map(|word| word_of(address, &command.data, word)).collect()
}
