//! One direction of a cable.

use super::credit_loss::CreditLoss;
use super::message_loss::{LossCounts, MessageLoss};
use super::noise::Noise;
use crate::block::Block;
use crate::device::{Device, Pin, pin_set};
use crate::scenario::{Direction, Draw, Port};
use crate::{Fault, Scenario};
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

pin_set!(struct Serdes { hdr, data });

/// Wires from one port's transmitter to another's receiver, with a delay and planned damage.
///
/// Blocks arrive aligned, so a receiver's requests to slip are ignored.
pub struct Cable {
    tx: Serdes,
    rx: Serdes,
    /// The receiver has one with `crossing`.
    rx_clock: Option<Pin>,
    in_flight: VecDeque<Block>,
    /// What left the cable in the last cycle that ended.
    arrived: Block,
    /// By cycle, the bits that flip: the header's two, then the payload's.
    flips: HashMap<u64, u128>,
    drops: HashSet<u64>,
    cuts: Vec<Range<u64>>,
    noises: Vec<Noise>,
    credit_losses: Vec<CreditLoss>,
    message_loss: Option<MessageLoss>,
}

impl Cable {
    /// That direction, between two of `devices`.
    pub fn new(scenario: &Scenario, direction: &Direction, devices: &[Device]) -> Result<Self> {
        let Direction { sender, receiver, from, plane, .. } = direction.clone();
        let (mut flips, mut drops) = (HashMap::new(), HashSet::new());
        let mut credit_losses = vec![];
        let (mut cuts, mut noises, mut message_loss) = (vec![], vec![], None);
        let stream = direction.stream();
        for fault in scenario.faults_of(direction) {
            match fault {
                Fault::Flip { from: end, cycle, bit } if *end == from => {
                    *flips.entry(*cycle).or_default() ^= 1 << (bit % 66);
                }
                Fault::Cut { from: end, cycles } if *end == from => cuts.push(cycles.clone()),
                Fault::Drop { from: end, cycle } if *end == from => {
                    drops.insert(*cycle);
                }
                Fault::Noise { from: end, rate, cycles } if *end == from => {
                    let random = scenario.random(Draw::Noise, noises.len() << 16 | stream);
                    noises.push(Noise::new(*rate, cycles.clone(), random));
                }
                Fault::LoseCredits { from: end, every, cycles } if *end == from => {
                    credit_losses.push(CreditLoss::new(*every, cycles.clone()));
                }
                Fault::Loss { from: end, rate, cycles } if *end == from => {
                    let random = scenario.random(Draw::Loss, stream);
                    message_loss = Some(MessageLoss::new(*rate, cycles.clone(), random));
                }
                _ => {}
            }
        }
        let extra = scenario.extra_delay.get(&from.cable()).filter(|_| direction.uplink.is_none());
        let delay = scenario.link_delay + plane as u64 * scenario.skew + extra.unwrap_or(&0);
        let pins =
            |port: &Port, name| Serdes::find(&devices[port.device], &(port.prefix.clone() + name));
        Ok(Self {
            tx: pins(&sender, "serdes_tx_")?,
            rx: pins(&receiver, "serdes_rx_")?,
            rx_clock: devices[receiver.device].pin(&(receiver.prefix + "rx_clk")).ok(),
            in_flight: vec![Block::default(); delay as usize].into(),
            arrived: Block::default(),
            flips,
            drops,
            cuts,
            noises,
            credit_losses,
            message_loss,
        })
    }

    /// What has been lost here, if the scenario loses messages.
    pub fn counts(&self) -> Option<LossCounts> {
        self.message_loss.as_ref().map(MessageLoss::counts)
    }

    /// What the sender puts on the cable now.
    pub fn sent(&self, sender: &Device) -> Block {
        Block { header: sender[self.tx.hdr] as u8, payload: sender[self.tx.data] }
    }

    /// Drives the receiver's pins, and tells whether that changed them.
    pub fn deliver(&self, cycle: Option<u64>, sent: Block, receiver: &mut Device) -> bool {
        let block = self.in_flight.front().copied().unwrap_or_else(|| self.damage(cycle, sent));
        self.show(block, receiver)
    }

    fn show(&self, block: Block, receiver: &mut Device) -> bool {
        let before = (receiver[self.rx.hdr], receiver[self.rx.data]);
        (receiver[self.rx.hdr], receiver[self.rx.data]) = (block.header.into(), block.payload);
        before != (block.header.into(), block.payload)
    }

    /// Gives the block of the cycle that has just ended to a receiver that recovers the sender's clock.
    pub fn clock(&self, receiver: &mut Device) -> Result<()> {
        self.show(self.arrived, receiver);
        receiver.pulse(self.rx_clock.context("the receiver has no clock of its own")?)
    }

    /// Ends a cycle, and tells whether its block was damaged.
    pub fn advance(&mut self, cycle: Option<u64>, sent: Block) -> bool {
        let block = self.damage(cycle, sent);
        let mut is_damaged = block != sent;
        if let Some(message_loss) = &mut self.message_loss {
            let (passed, lost) =
                (message_loss.pass(cycle, sent), message_loss.counts().lost_messages);
            message_loss.advance(cycle, sent);
            is_damaged = block != passed || message_loss.counts().lost_messages != lost;
        }
        self.noises.iter_mut().for_each(Noise::advance);
        self.credit_losses.iter_mut().for_each(|loss| loss.advance(sent));
        self.in_flight.push_back(block);
        self.arrived = self.in_flight.pop_front().unwrap_or(block);
        is_damaged
    }

    fn damage(&self, cycle: Option<u64>, block: Block) -> Block {
        let block = self
            .message_loss
            .as_ref()
            .map_or(block, |message_loss| message_loss.pass(cycle, block));
        let Some(cycle) = cycle else { return block };
        if self.cuts.iter().any(|cut| cut.contains(&cycle)) {
            return Block::default();
        }
        if self.drops.contains(&cycle) {
            return Block { header: 0, ..block };
        }
        let spoiled = self.credit_losses.iter().fold(0, |all, loss| all | loss.flips(cycle, block));
        let planned = self.flips.get(&cycle).copied().unwrap_or(0) ^ u128::from(spoiled) << 2;
        let flips = self.noises.iter().fold(planned, |flips, noise| flips ^ noise.flips(cycle));
        Block {
            header: block.header ^ flips as u8 & 0b11,
            payload: block.payload ^ (flips >> 2) as u64,
        }
    }
}
