//! One port's eager writes, in their slots and on their way to the crossbar.

use crate::model::credit::Advertiser;
use crate::model::link::{Block, Label};
use edm_hdl::Config;
use edm_hdl::timing::WRITE_OVERHEAD;
use std::mem::take;

struct Slot {
    label: Label,
    /// Those that have arrived.
    blocks: Vec<Block>,
    entered: u64,
    matched: Option<u64>,
}

impl Slot {
    fn destination(&self) -> usize {
        self.label.peer.into()
    }
}

/// The slot that is being played, its next block, and whether the one before that is shown.
#[derive(Clone, Copy)]
struct Player {
    slot: usize,
    read_at: usize,
    is_shown: bool,
}

pub struct Stash {
    capacity: usize,
    /// The oldest first.
    slots: Vec<Slot>,
    is_receiving: bool,
    /// The tags that had a slot in the cycle before, and in this one.
    held: [u64; 2],
    /// The destinations that the scheduler sees.
    shown: Vec<usize>,
    player: Option<Player>,
    pub advertiser: Advertiser,
    /// In this cycle, the link has taken the block that is shown, and the credit.
    pub is_taken: bool,
    pub has_advertised: bool,
}

impl Stash {
    pub fn new(config: &Config) -> Self {
        let (slots, is_receiving, shown, player, is_taken, has_advertised) = Default::default();
        let (capacity, advertiser) = (config.eager_slots, Advertiser::new(config));
        Self {
            held: [0; 2],
            capacity,
            slots,
            is_receiving,
            shown,
            player,
            advertiser,
            is_taken,
            has_advertised,
        }
    }

    pub fn stuck_since(&self) -> Option<u64> {
        self.slots.first().map(|slot| slot.entered)
    }

    pub fn is_shown(&self) -> bool {
        !self.shown.is_empty()
    }

    pub fn has(&self, tag: u8) -> bool {
        self.held[0] >> tag & 1 == 1
    }

    /// Matches the oldest write for a destination, and gives its blocks.
    pub fn claim(&mut self, now: u64, destination: usize) -> Option<usize> {
        let waits = |slot: &&mut Slot| slot.matched.is_none() && slot.destination() == destination;
        let slot = self.slots.iter_mut().find(waits)?;
        slot.matched = Some(now);
        Some(usize::from(slot.label.span) + 1 + WRITE_OVERHEAD)
    }

    /// The slot that is being played, or that is to be.
    fn due(&self, now: u64) -> Option<usize> {
        let earlier = |slot: &Slot| slot.matched.is_some_and(|at| at < now);
        let current = self.player.map(|player| player.slot);
        (current.or_else(|| self.slots.iter().position(earlier)))
            .or_else(|| self.slots.iter().position(|slot| slot.matched.is_some()))
    }

    pub fn request(&self, now: u64) -> Option<usize> {
        self.due(now).map(|slot| self.slots[slot].destination())
    }

    pub fn offer(&self) -> Option<Block> {
        let player = self.player.filter(|player| player.is_shown)?;
        Some(self.slots[player.slot].blocks[player.read_at - 1])
    }

    /// Ends a cycle, and tells whether `arrival` is an eager write's. `show` hears of each destination
    /// that starts or stops waiting.
    pub fn step(&mut self, now: u64, arrival: Block, mut show: impl FnMut(usize, bool)) -> bool {
        self.held =
            [self.held[1], self.slots.iter().fold(0, |tags, slot| tags | 1 << slot.label.tag)];
        let vacancies = self.capacity - self.slots.len();
        self.advertiser.step(arrival, take(&mut self.has_advertised), vacancies);
        if self.slots.is_empty() && self.shown.is_empty() && !matches!(arrival, Block::Eager(_)) {
            return false;
        }
        self.play(now);
        let is_ours = match arrival {
            Block::Eager(label) => {
                let blocks = vec![Block::Start(label)];
                self.slots.push(Slot { label, blocks, entered: now, matched: None });
                true
            }
            Block::Header(_) | Block::Data(_) | Block::End if self.is_receiving => {
                self.slots.last_mut().expect("it has a slot").blocks.push(arrival);
                true
            }
            _ => false,
        };
        if is_ours {
            self.is_receiving = !matches!(arrival, Block::End);
        }
        let waiting = self.slots.iter().filter(|slot| slot.matched.is_none_or(|at| at == now));
        let waiting = waiting.map(Slot::destination);
        if !waiting.clone().eq(self.shown.iter().copied()) {
            self.shown.drain(..).for_each(|destination| show(destination, false));
            self.shown.extend(waiting.inspect(|destination| show(*destination, true)));
        }
        is_ours
    }

    fn play(&mut self, now: u64) {
        let is_taken = take(&mut self.is_taken);
        match self.player {
            None => {
                self.player = self.due(now).map(|slot| Player { slot, read_at: 1, is_shown: true });
            }
            Some(Player { slot, .. }) if is_taken && matches!(self.offer(), Some(Block::End)) => {
                self.slots.remove(slot);
                self.player = None;
            }
            Some(Player { slot, read_at, is_shown }) if is_taken || !is_shown => {
                let is_shown = read_at < self.slots[slot].blocks.len();
                self.player =
                    Some(Player { slot, read_at: read_at + usize::from(is_shown), is_shown });
            }
            Some(_) => {}
        }
    }
}
