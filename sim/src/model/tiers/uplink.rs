//! One end of the cable between a leaf and a spine, with the crosspoints before it.

use super::credits::{Credits, Notice};
use crate::model::delay::{Delay, Lagged};
use crate::model::link::{Block, Transmitter};
use crate::model::turns::Turns;
use crate::{Scenario, Tiers};
use edm_hdl::switch::inner::{ADVERT_PERIOD, CHUNK_CLASS, CLASSES, GREETING_PERIOD, RELAY_CLASS};
use edm_hdl::timing::{CREDIT_PERIOD, TierTiming};
use std::mem::take;

/// A block of a relay or of a chunk.
#[derive(Clone, Copy)]
pub struct Flit {
    pub class: usize,
    pub destination: u16,
    /// That of its admission.
    pub slot: u8,
    pub block: Block,
    pub is_last: bool,
}

/// What crosses the cable.
#[derive(Clone, Copy)]
enum Sent {
    Flit(Flit),
    Notice(usize, Notice),
    Reach,
    Crowding(u32),
}

/// The queues of one class, one for each input.
struct Crosspoints {
    queues: Vec<Delay<Flit>>,
    blocks: u64,
    turns: Turns,
    credits: Credits,
}

pub struct Uplink {
    timing: TierTiming,
    is_in_spine: bool,
    classes: [Crosspoints; CLASSES],
    /// The class and the input that are served, and those whose message ended in this cycle.
    current: Option<(usize, usize)>,
    ended: Option<(usize, usize)>,
    queue: Delay<Flit>,
    transmitter: Transmitter<Sent>,
    arriving: Delay<Sent>,
    threshold: u64,
    was_crowded: bool,
    crowded: Lagged,
    /// The adverts that are due. A bit for each leaf to which the spine is crowded, as the leaf is told.
    is_reach_due: bool,
    is_crowding_due: bool,
    pub crowding: u32,
    /// The messages of each class that have started to leave.
    pub started: [u64; CLASSES],
}

impl Uplink {
    pub fn new(scenario: &Scenario, inputs: usize, is_in_spine: bool) -> Self {
        let timing = TierTiming::new(&scenario.config);
        let crosspoints = |_| Crosspoints {
            queues: (0..inputs).map(|_| Delay::default()).collect(),
            blocks: 0,
            turns: Turns::default(),
            credits: Credits::new(&timing),
        };
        Self {
            timing,
            is_in_spine,
            classes: std::array::from_fn(crosspoints),
            current: None,
            ended: None,
            queue: Delay::default(),
            transmitter: Transmitter::default(),
            arriving: Delay::default(),
            threshold: match scenario.tiers.map_or(0, |tiers| tiers.threshold) {
                0 => timing.usual_threshold,
                Tiers::FIXED_ROUTING => u64::MAX,
                blocks => blocks,
            },
            was_crowded: false,
            crowded: Lagged::new(0),
            is_reach_due: false,
            is_crowding_due: false,
            crowding: 0,
            started: [0; CLASSES],
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.crowded.get() == 1
    }

    /// Whether an input may start another message.
    pub fn fits(&self, class: usize, input: usize) -> bool {
        self.classes[class].queues[input].len() <= self.timing.fitting[class]
    }

    pub fn push(&mut self, now: u64, input: usize, flit: Flit) {
        let crosspoints = &mut self.classes[flit.class];
        crosspoints.queues[input].push_through_ram(now, flit);
        crosspoints.blocks += 1;
    }

    /// A block that came by this uplink has left its buffer.
    pub fn free(&mut self, now: u64, class: usize) {
        self.classes[class].credits.freed.raise(now + self.timing.freed);
    }

    /// Starts a cycle: sends a block to the `far` end, and takes one from a crosspoint, whose class and input it
    /// returns. A spine is crowded to the leaves in `crowding`.
    pub fn send(
        &mut self,
        now: u64,
        crowding: u32,
        far: &mut Self,
        delay: u64,
    ) -> Option<(usize, usize)> {
        self.keep_time(now, crowding);
        let has_space = self.queue.len() < self.timing.sender_depth;
        let flit = self.transmitter.takes_beat(now).then(|| self.queue.pop(now)).flatten();
        let short = self.transmitter.takes_short().then(|| self.short(now)).flatten();
        if let Some(sent) = self.transmitter.send(now, short, flit.map(Sent::Flit)) {
            far.arriving.push(now + delay, sent);
        }
        let (class, input) = self.current.filter(|_| has_space)?;
        let crosspoints = &mut self.classes[class];
        let flit = crosspoints.queues[input].pop(now)?;
        crosspoints.blocks -= 1;
        crosspoints.credits.sent += 1;
        self.queue.push(now + 1, flit);
        self.ended = self.current.take_if(|_| flit.is_last);
        Some((class, input))
    }

    fn keep_time(&mut self, now: u64, crowding: u32) {
        let is_at = |period: usize, offset| now % period as u64 == offset;
        if is_at(CREDIT_PERIOD, self.timing.report) {
            self.classes.iter_mut().for_each(|class| class.credits.is_report_due = true);
        }
        if is_at(ADVERT_PERIOD, self.timing.advert) {
            (self.is_reach_due, self.is_crowding_due) = (true, self.is_in_spine);
        }
        if self.is_in_spine && is_at(GREETING_PERIOD, self.timing.news) {
            self.is_crowding_due |= crowding != self.crowding;
            self.crowding = crowding;
        }
    }

    fn short(&mut self, now: u64) -> Option<Sent> {
        let notice = self.classes.iter_mut().enumerate().find_map(|(class, it)| {
            Some(Sent::Notice(class, it.credits.notice(now, &self.timing)?))
        });
        notice
            .or_else(|| take(&mut self.is_reach_due).then_some(Sent::Reach))
            .or_else(|| take(&mut self.is_crowding_due).then_some(Sent::Crowding(self.crowding)))
    }

    /// The block of a message that arrives in this cycle.
    pub fn receive(&mut self, now: u64) -> Option<Flit> {
        match self.arriving.pop(now)? {
            Sent::Flit(flit) => return Some(flit),
            Sent::Notice(class, notice) => {
                self.classes[class].credits.receive(now, &self.timing, notice);
            }
            Sent::Crowding(leaves) => self.crowding = leaves,
            Sent::Reach => {}
        }
        None
    }

    /// Ends a cycle. Relays go before chunks and inputs take turns. Only a long queue follows itself without a gap.
    pub fn choose(&mut self, now: u64) {
        let ended = self.ended.take();
        for class in [RELAY_CLASS, CHUNK_CLASS] {
            let Crosspoints { queues, blocks, turns, credits } = &mut self.classes[class];
            if self.current.is_none()
                && *blocks > 0
                && credits.covers(now, self.timing.needed[class])
            {
                let waits = |input: &usize| match &queues[*input] {
                    queue if ended == Some((class, *input)) => queue.has_second(now + 1),
                    queue => queue.len() > 0,
                };
                self.current =
                    turns.next((0..queues.len()).filter(waits)).map(|input| (class, input));
                self.started[class] += u64::from(self.current.is_some());
            }
        }
        let limit = if self.was_crowded { self.threshold / 2 } else { self.threshold };
        if self.was_crowded != (self.classes[CHUNK_CLASS].blocks > limit) {
            self.was_crowded = !self.was_crowded;
            self.crowded.set(now + self.timing.crowding, self.was_crowded.into());
        }
        self.crowded.advance(now);
    }
}
