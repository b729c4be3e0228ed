//! The chunks that have been admitted to one node, from their admission to its cable.

use crate::model::delay::Delay;
use crate::model::link::Block;
use crate::model::turns::Turns;
use edm_hdl::Config;
use edm_hdl::timing::TierTiming;

#[derive(Default)]
struct Slot {
    source: u16,
    /// The cycle of its admission, and that from which it may be given again.
    admitted_at: u64,
    vacant_from: u64,
    blocks: Delay<Block>,
    arrived_at: Option<u64>,
    whole_at: Option<u64>,
    picked_at: Option<u64>,
}

/// A source's chunks leave in the order of their admissions, and those of different sources in turn.
pub struct Slots {
    slots: Vec<Slot>,
    /// The first so many are for any source, and the rest for those that have none.
    common: usize,
    /// Chunks that have begun to arrive and are yet to be picked.
    waiting: usize,
    turns: Turns,
    picked: Option<usize>,
    current: Option<usize>,
}

impl Slots {
    pub fn new(config: &Config) -> Self {
        Self {
            slots: (0..config.admissions).map(|_| Slot::default()).collect(),
            common: config.common_admissions(),
            waiting: 0,
            turns: Turns::default(),
            picked: None,
            current: None,
        }
    }

    fn vacancy(&self, now: u64) -> Option<usize> {
        self.slots.iter().position(|slot| now >= slot.vacant_from)
    }

    pub fn has_vacancy(&self, now: u64) -> bool {
        self.vacancy(now).is_some()
    }

    /// Gives a source a slot, unless it has its share.
    pub fn allocate(&mut self, now: u64, source: u16) -> Option<u8> {
        let has_one = self.slots.iter().any(|slot| now < slot.vacant_from && slot.source == source);
        let index = self.vacancy(now).filter(|index| *index < self.common || !has_one)?;
        self.slots[index] =
            Slot { source, admitted_at: now, vacant_from: u64::MAX, ..Slot::default() };
        Some(index as u8)
    }

    pub fn receive(&mut self, now: u64, timing: &TierTiming, slot: u8, block: Block) {
        let slot = &mut self.slots[usize::from(slot)];
        slot.blocks.push(now + timing.readable, block);
        match block {
            Block::Start(_) => (slot.arrived_at, self.waiting) = (Some(now), self.waiting + 1),
            Block::End => slot.whole_at = Some(now + timing.pick),
            _ => {}
        }
    }

    /// Reads a block for the cable, and picks the next slot meanwhile.
    pub fn step(&mut self, now: u64, timing: &TierTiming, out: &mut Delay<Block>) {
        if let Some(slot) = self.current.map(|index| &mut self.slots[index])
            && out.len() < timing.delivery_depth
            && let Some(block) = slot.blocks.pop(now)
        {
            out.push(now + timing.delivery, block);
            if let Block::End = block {
                (slot.vacant_from, self.current) = (now + timing.vacancy, None);
            }
        }
        if self.picked.is_some() {
            self.current = self.current.or_else(|| self.picked.take());
        } else if self.waiting > 0 {
            let ready = (0..self.slots.len()).filter(|at| is_ready(now, timing, &self.slots, *at));
            self.picked = self.turns.next(ready);
            if let Some(index) = self.picked {
                (self.slots[index].picked_at, self.waiting) = (Some(now + 1), self.waiting - 1);
            }
        }
    }
}

/// Its chunk has begun to arrive, and every earlier one of its source is whole and on its way.
fn is_ready(now: u64, timing: &TierTiming, slots: &[Slot], index: usize) -> bool {
    let slot = &slots[index];
    let is_ahead =
        |other: &&Slot| other.source == slot.source && other.admitted_at < slot.admitted_at;
    let has_left = |other: &Slot| match (other.picked_at, other.whole_at) {
        (Some(picked), Some(whole)) => now >= picked.max(whole) + timing.follower,
        _ => now >= other.vacant_from,
    };
    slot.picked_at.is_none()
        && slot.arrived_at.is_some_and(|cycle| now >= cycle + timing.pick)
        && slots.iter().filter(is_ahead).all(has_left)
}
