//! An Ethernet MAC on a port's XGMII.

use super::queues::Queues;
use crate::device::{Device, pin_set};
use crate::fabric::MARKED_BAD;
use crate::scenario::Draw;
use crate::{End, Event, Frames, Scenario};
use anyhow::Result;
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use std::collections::VecDeque;
use std::sync::Arc;

/// One lane of XGMII.
#[derive(Clone, Copy, PartialEq)]
enum Character {
    Data(u8),
    Control(u8),
}

const IDLE: Character = Character::Control(0x07);
const START: Character = Character::Control(0xFB);
const TERMINATE: Character = Character::Control(0xFD);
const ERROR: Character = Character::Control(0xFE);
/// What follows the start character, which stands for the preamble's first byte.
const PREAMBLE: [u8; 7] = [0x55, 0x55, 0x55, 0x55, 0x55, 0x55, 0xD5];
/// The mean gap between frames, the terminate character included.
const GAP: usize = 12;
/// A frame starts in the first lane of a column of so many.
const COLUMN: usize = 4;
const FCS: usize = 4;
const SHORTEST: usize = 60;
const LONGEST_GENERATED: usize = 1514;
/// IEEE 802's first EtherType for local experiments.
const ETHER_TYPE: [u8; 2] = [0x88, 0xB5];

pin_set!(struct Xgmii { txd, txc, tx_ready, tx_hold, rxd, rxc, rx_valid });
pin_set!(struct Stats { rx_drops });

enum Source {
    Listed { from: u64, frames: VecDeque<Vec<u8>> },
    Load { share: f64, due: f64, random: Box<ChaCha8Rng> },
}

const SILENT: Source = Source::Listed { from: 0, frames: VecDeque::new() };

/// Sends frames with a preamble, padding and an FCS, starting in lane 0 or 4, and checks those it receives.
pub struct Mac {
    end: End,
    pins: Xgmii,
    stats: Stats,
    source: Source,
    queues: Queues,
    /// Whom generated frames are for.
    partner: End,
    sending: VecDeque<Character>,
    /// Clause 46's deficit idle count: the idles by which the gaps so far fall short.
    deficit: usize,
    receiving: Option<Vec<u8>>,
}

impl Mac {
    pub fn new(scenario: &Scenario, end: End, plane: usize, device: &Device) -> Result<Self> {
        // A bridge stands where the switch's MACs would, and takes each node's frames to the next node.
        let is_bridged = scenario.config.bridge;
        let next = End::Node((end.cable() + 1) % scenario.nodes);
        let partner = if is_bridged { next } else { scenario.far(end) };
        let source = match scenario.frames.get(&end).filter(|_| plane == 0) {
            _ if is_bridged && matches!(end, End::Switch(_)) => SILENT,
            Some(Frames::Listed { from, frames }) => {
                Source::Listed { from: *from, frames: frames.clone().into() }
            }
            Some(&Frames::Load(share)) if share > 0.0 => {
                let draw = match end {
                    End::Node(_) => Draw::NodeFrames,
                    End::Switch(_) => Draw::SwitchFrames,
                };
                Source::Load { share, due: 0.0, random: scenario.random(draw, end.cable()).into() }
            }
            _ => SILENT,
        };
        let pins = Xgmii::find(device, &(scenario.port(end, plane).prefix + "xgmii_"))?;
        let stats = Stats::find(device, &(scenario.port(end, plane).prefix + "stat_"))?;
        let queues = Queues::new(scenario, end, plane, device)?;
        Ok(Self {
            end,
            pins,
            stats,
            source,
            queues,
            partner,
            sending: VecDeque::new(),
            deficit: 0,
            receiving: None,
        })
    }

    pub fn wind_down(&mut self) {
        if matches!(self.source, Source::Load { .. }) {
            self.source = SILENT;
        }
    }

    pub fn has_frames_to_send(&self) -> bool {
        matches!(&self.source, Source::Listed { frames, .. } if !frames.is_empty())
            || self.queues.has_frames_to_send()
    }

    /// Puts the next word on the pins. No frame starts before cycle 0.
    pub fn drive(&mut self, cycle: Option<u64>, device: &mut Device, events: &mut Vec<Event>) {
        if let Some(cycle) = cycle {
            self.queues.drive(cycle, device, events);
        }
        if self.sending.len() < 8 {
            let cycle = cycle.filter(|_| !device.is_high(self.pins.tx_hold));
            if let Some(frame) =
                cycle.and_then(|cycle| self.next_frame(cycle).or_else(|| self.queues.take(device)))
            {
                self.start(frame, events);
            } else {
                self.sending.resize(8, IDLE);
            }
        }
        let (mut data, mut control) = ([0; 8], 0);
        for (lane, character) in self.sending.iter().take(8).enumerate() {
            let (Character::Data(byte) | Character::Control(byte)) = character;
            data[lane] = *byte;
            control |= u64::from(matches!(character, Character::Control(_))) << lane;
        }
        device[self.pins.txd] = u64::from_le_bytes(data);
        device[self.pins.txc] = control;
    }

    pub fn sample(&mut self, device: &Device, events: &mut Vec<Event>) {
        if device.is_high(self.pins.tx_ready) {
            self.sending.drain(..8);
        }
        if device.is_high(self.stats.rx_drops) {
            events.push(Event::FrameDropped { at: self.end });
        }
        if device.is_high(self.pins.rx_valid) {
            for (lane, byte) in device[self.pins.rxd].to_le_bytes().into_iter().enumerate() {
                let is_control = device[self.pins.rxc] >> lane & 1 == 1;
                let character = if is_control { Character::Control } else { Character::Data };
                if let Some(frame) = self.receive(character(byte)) {
                    events.push(Event::FrameArrived { at: self.end, frame });
                }
            }
        }
    }

    fn next_frame(&mut self, cycle: u64) -> Option<Vec<u8>> {
        match &mut self.source {
            Source::Listed { from, frames } if cycle >= *from => frames.pop_front(),
            Source::Load { share, due, random } if cycle as f64 >= due.floor() => {
                let mut frame = vec![0; random.gen_range(SHORTEST..=LONGEST_GENERATED)];
                random.fill(&mut frame[..]);
                let address = |end: End| {
                    [0x02, 0, 0, 0, matches!(end, End::Switch(_)).into(), end.cable() as u8]
                };
                let header = [&address(self.partner)[..], &address(self.end), &ETHER_TYPE];
                frame[..14].copy_from_slice(&header.concat());
                *due += (1 + PREAMBLE.len() + frame.len() + FCS + GAP) as f64 / 8.0 / *share;
                Some(frame)
            }
            _ => None,
        }
    }

    fn start(&mut self, mut frame: Vec<u8>, events: &mut Vec<Event>) {
        frame.resize(frame.len().max(SHORTEST), 0);
        let fcs = crc32fast::hash(&frame).to_le_bytes();
        let bytes = PREAMBLE.iter().chain(&frame).chain(&fcs);
        self.sending.push_back(START);
        self.sending.extend(bytes.copied().map(Character::Data));
        self.sending.push_back(TERMINATE);
        let due = self.sending.len() + GAP - 1 + self.deficit;
        self.deficit = due % COLUMN;
        self.sending.resize(due - self.deficit, IDLE);
        events.push(Event::FrameStarted { from: self.end, frame: Arc::from(frame) });
    }

    /// Takes one character, and gives the frame that it ends.
    fn receive(&mut self, character: Character) -> Option<Result<Vec<u8>, &'static str>> {
        if let Character::Data(byte) = character {
            self.receiving.as_mut()?.push(byte);
            return None;
        }
        let next = (character == START).then(Vec::new);
        let bytes = std::mem::replace(&mut self.receiving, next)?;
        Some(match character {
            TERMINATE => check(&bytes),
            ERROR => Err(MARKED_BAD),
            _ => Err("no terminate character"),
        })
    }
}

fn check(bytes: &[u8]) -> Result<Vec<u8>, &'static str> {
    let rest = bytes.strip_prefix(&PREAMBLE).ok_or("a wrong preamble")?;
    let (frame, fcs) = rest.split_last_chunk::<FCS>().ok_or("no FCS")?;
    let is_good = frame.len() >= SHORTEST && crc32fast::hash(frame).to_le_bytes() == *fcs;
    is_good.then(|| frame.to_vec()).ok_or("a wrong FCS")
}
