//! One port's accounts of room: in its own ingress buffer, and in its node.

use crate::model::delay::{Delay, Lagged};
use edm_hdl::Config;
use edm_hdl::timing::{EAGER_PHASE, GRANTED_PHASE, PHASE_EXPONENT, PLENTY, SwitchTiming};

pub struct Room {
    window: u64,
    /// Its node's granted chunks, and those of them and of its eager writes that have left the buffer.
    pub granted: u64,
    pub left: Lagged,
    pub eager_left: Lagged,
    /// The write chunks for its node, and the count that the node lets them reach.
    pub promised: u64,
    pub limit: Lagged,
    /// The latest granted ones and eager ones, which the other kind doesn't allow for yet.
    recent: [Delay<()>; 2],
    /// A chunk is crossing to its node.
    pub is_filling: bool,
    /// In a leaf, chunks between leaves hide the window, and the node's room, from the rest of the switch.
    pub is_window_claimed: bool,
    pub is_place_claimed: bool,
    /// Eager and granted writes take turns at the last of the node's room, if there are eager ones.
    turns: Option<usize>,
    /// A bit for each recent cycle in which granted writes wanted room; eager ones did; either could have had it.
    history: [u8; 3],
}

impl Room {
    pub fn new(config: &Config) -> Self {
        Self {
            window: config.window as u64,
            granted: 0,
            left: Lagged::new(0),
            eager_left: Lagged::new(0),
            promised: 0,
            limit: Lagged::new(config.room as u64),
            recent: Default::default(),
            is_filling: false,
            is_window_claimed: false,
            is_place_claimed: false,
            turns: config.eager.then_some(0),
            history: [0; 3],
        }
    }

    pub fn may_be_granted(&self) -> bool {
        self.has_window() && !self.is_window_claimed
    }

    pub fn has_window(&self) -> bool {
        self.granted < self.left.get() + self.window
    }

    pub fn takes_granted_write(&self) -> bool {
        self.has_place() && !self.is_place_claimed
    }

    pub fn has_place(&self) -> bool {
        self.has_room_in(GRANTED_PHASE, self.recent[1].len())
    }

    pub fn takes_eager_write(&self) -> bool {
        self.has_room_in(EAGER_PHASE, self.recent[0].len()) && !self.is_place_claimed
    }

    /// Takes room for a write, which the other kind learns of in cycle `known_from`.
    pub fn promise(&mut self, is_eager: bool, known_from: u64) {
        self.promised += 1;
        self.recent[usize::from(is_eager)].push(known_from, ());
    }

    /// A write from another leaf wants room in the cycle that starts next. That is known a cycle later, as it
    /// passes no queue of demands.
    pub fn note_remote_write(&mut self, timing: &SwitchTiming) {
        self.history[0] |= 1 << (timing.room_turn[0] - 2);
    }

    /// Starts a cycle in which granted writes and eager ones may want the node's room.
    pub fn step(&mut self, now: u64, timing: &SwitchTiming, wants: [bool; 2]) {
        for count in [&mut self.left, &mut self.eager_left, &mut self.limit] {
            count.advance(now);
        }
        self.recent.iter_mut().for_each(|recent| _ = recent.pop(now));
        let latest = [wants[0], wants[1], self.promised < self.limit.get() && !self.is_filling];
        let [granted_wants, eager_wants, is_usable] = [0, 1, 2].map(|which| {
            self.history[which] = self.history[which] << 1 | u8::from(latest[which]);
            self.history[which] >> timing.room_turn[which] & 1 == 1
        });
        let Some(phase) = self.phase() else { return };
        let (owner_wants, other_wants) = if phase == GRANTED_PHASE {
            (granted_wants, eager_wants)
        } else {
            (eager_wants, granted_wants)
        };
        // A turn runs out only while its owner could use it.
        if phase % 2 == 1 || (other_wants && (!owner_wants || is_usable)) {
            self.turns = self.turns.map(|cycles| cycles + 1);
        }
    }

    fn phase(&self) -> Option<usize> {
        self.turns.map(|cycles| (cycles >> PHASE_EXPONENT) % 4)
    }

    fn has_room_in(&self, turn: usize, unseen: usize) -> bool {
        let needed = if self.phase().is_none_or(|phase| phase == turn) { 1 } else { PLENTY };
        self.promised + needed as u64 <= self.limit.get() + unseen as u64
    }
}
