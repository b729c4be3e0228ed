//! The queues of a MAC that keeps one for each destination, and its pauses.

use crate::device::{Device, pin_set};
use crate::{End, Event, Fault, Flow, Frames, Scenario, lane_of};
use anyhow::Result;
use edm_hdl::wire::LANE_QUEUES;
use std::ops::Range;

pin_set!(struct QueuePins { queue_waiting, queue_next, queue_take, xgmii_rx_pause });

/// Shows the node which flows wait, and gives the next frame of the one that it chooses.
pub struct Queues {
    node: usize,
    pins: QueuePins,
    /// Each flow, its queue's bit, and how many frames it has sent.
    flows: Vec<(Flow, u64, usize)>,
    pauses: Vec<(usize, Range<u64>)>,
    cycle: u64,
}

impl Queues {
    pub fn new(scenario: &Scenario, end: End, plane: usize, device: &Device) -> Result<Self> {
        let queued = |flow: &Flow| {
            let lane = flow.frames.first().map(|frame| lane_of(frame))?;
            let bit =
                1 << ((LANE_QUEUES + 1) * lane + flow.to.unwrap_or(LANE_QUEUES).min(LANE_QUEUES));
            Some((flow.clone(), bit, 0))
        };
        let flows = match scenario.frames.get(&end).filter(|_| plane == 0) {
            Some(Frames::Queued(flows)) => flows.iter().filter_map(queued).collect(),
            _ => vec![],
        };
        let pause = |fault: &Fault| match fault {
            Fault::Pause { node, lane, cycles } if End::Node(*node) == end => {
                Some((*lane, cycles.clone()))
            }
            _ => None,
        };
        let pins = QueuePins::find(device, &scenario.port(end, plane).prefix)?;
        let pauses = scenario.faults.iter().filter_map(pause).collect();
        Ok(Self { node: end.cable(), pins, flows, pauses, cycle: 0 })
    }

    pub fn has_frames_to_send(&self) -> bool {
        self.flows.iter().any(|(flow, ..)| self.cycle < flow.cycles.end)
    }

    pub fn drive(&mut self, cycle: u64, device: &mut Device, events: &mut Vec<Event>) {
        self.cycle = cycle;
        let waiting = self.flows.iter().filter(|(flow, ..)| flow.cycles.contains(&cycle));
        device[self.pins.queue_waiting] = waiting.fold(0, |mask, (_, bit, _)| mask | bit);
        device.set(self.pins.queue_take, false);
        let paused = self.pauses.iter().filter(|(_, cycles)| cycles.contains(&cycle));
        device[self.pins.xgmii_rx_pause] = paused.fold(0, |mask, (lane, _)| mask | 1 << lane);
        if device.is_high(self.pins.xgmii_rx_pause) {
            events.push(Event::Stalled { node: self.node });
        }
    }

    /// The frame whose turn it is. The MAC starts it at once.
    pub fn take(&mut self, device: &mut Device) -> Option<Vec<u8>> {
        let next = device[self.pins.queue_next];
        let chosen = (self.flows.iter_mut())
            .filter(|(flow, bit, _)| *bit == next && flow.cycles.contains(&self.cycle));
        let (flow, _, sent) = chosen.min_by_key(|(.., sent)| *sent)?;
        device.set(self.pins.queue_take, true);
        let mut frame = flow.frames[*sent % flow.frames.len()].clone();
        if let Some(number) = frame.last_chunk_mut() {
            *number = (*sent as u32).to_be_bytes();
        }
        *sent += 1;
        Some(frame)
    }
}
