//! When a port may be matched again.

use edm_hdl::timing::{IDLE_COUNT, LEAST_COUNT, RELEASE_COUNT, SwitchTiming, WRITE_OVERHEAD};

/// What a port may be matched for: any pair; a short transfer; an overdue pair.
#[derive(Clone, Copy, Default)]
pub struct Readiness {
    pub is_free: bool,
    pub is_yielding: bool,
    pub is_open: bool,
}

/// Counts down the blocks that one direction of one port has been granted. The count pauses for each cycle
/// that the wire loses, except for the first few, which are a debt that idle cycles pay off.
#[derive(Clone, Default)]
pub struct Pacer {
    /// The wire lost the last cycle to something else.
    pub is_stalled: bool,
    /// The pairs that keep it for themselves.
    pub overdue_pairs: usize,
    pub readiness: Readiness,
    /// It is matched, and its chunk has yet to be counted; that queues behind another.
    pub is_held: bool,
    is_queued: bool,
    backlog: usize,
    debt: usize,
    was_long: bool,
}

impl Pacer {
    /// No chunk from before its match is left to count.
    pub fn has_caught_up(&self) -> bool {
        self.backlog <= LEAST_COUNT || (!self.is_queued && self.backlog < IDLE_COUNT)
    }

    /// Ends a cycle in which it may have been matched.
    pub fn step(&mut self, timing: &SwitchTiming, srpt: bool, is_matched: bool) {
        let is_unmatched = !(self.is_held || (is_matched && timing.is_contended));
        let is_nearly_done = is_unmatched && self.backlog <= RELEASE_COUNT;
        let is_open =
            is_unmatched && self.backlog <= IDLE_COUNT + timing.chunk_words + WRITE_OVERHEAD;
        let is_reserved = self.overdue_pairs > 0;
        self.readiness = Readiness {
            is_free: is_nearly_done && !is_reserved,
            is_yielding: (is_nearly_done || (is_open && self.was_long)) && !is_reserved,
            is_open,
        };
        self.is_queued = srpt && self.is_held && (self.is_queued || self.backlog > RELEASE_COUNT);

        let most_debt = if srpt && self.was_long { timing.long_debt } else { timing.most_debt };
        if !self.is_held && self.backlog <= IDLE_COUNT {
            self.backlog = IDLE_COUNT;
            self.debt -= usize::from(!self.is_stalled && self.debt > 0);
        } else if !self.is_stalled || self.debt < most_debt {
            self.debt += usize::from(self.is_stalled);
            self.backlog -= usize::from(self.backlog > LEAST_COUNT);
        }
        self.is_held |= is_matched;
    }

    /// Adds the chunk that it was matched for.
    pub fn book(&mut self, blocks: usize, is_long: bool) {
        (self.backlog, self.was_long, self.is_held) = (self.backlog + blocks, is_long, false);
    }
}
