//! The credits for one port's eager writes, which a busy port holds back.

use super::demands::Load;
use super::room::Room;
use crate::model::link::Block;
use edm_hdl::Config;
use edm_hdl::timing::{CALM_EXPONENT, CROWDED_CYCLES, PROMPT_CYCLES};

pub struct EagerThrottle {
    /// The node has reported its count, and is owed a credit.
    pub is_asked: bool,
    slots: u64,
    advertised: u64,
    /// Cycles for which a demand has stood, and an eager write beside one.
    waited: usize,
    crowded: usize,
    calm_from: u64,
    is_calm: bool,
}

impl EagerThrottle {
    pub fn new(config: &Config) -> Self {
        let slots = config.eager_slots as u64;
        Self {
            is_asked: false,
            slots,
            advertised: 0,
            waited: 0,
            crowded: 0,
            calm_from: 0,
            is_calm: true,
        }
    }

    pub fn step(&mut self, now: u64, load: Load, has_eager: bool) {
        self.is_calm = now >= self.calm_from;
        let is_waiting = load.short_writes > 0 || (load.all > 0 && !self.is_calm);
        self.waited = if is_waiting { self.waited + 1 } else { 0 };
        self.crowded = if has_eager && load.all > 0 { self.crowded + 1 } else { 0 };
        if self.waited > PROMPT_CYCLES || self.crowded > CROWDED_CYCLES {
            self.calm_from = now + (1 << CALM_EXPONENT);
        }
    }

    /// The next credit, once half of the slots have been freed.
    pub fn credit(&mut self, room: &Room) -> Option<Block> {
        let freed = room.eager_left.get();
        let is_due = self.is_asked || freed >= self.advertised + self.slots.div_ceil(2);
        (self.is_calm && is_due).then(|| {
            (self.advertised, self.is_asked) = (freed, false);
            Block::EagerRoom(freed + self.slots)
        })
    }
}
