//! The timing of the cores' queues.

use edm_hdl::timing::{FIFO_BYPASS, FIFO_THROUGH_RAM};
use std::collections::VecDeque;

/// Values, each with the first cycle in which it can be the head. In a cycle, pop before you push.
pub struct Fifo<T>(VecDeque<(u64, T)>);

impl<T> Default for Fifo<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Copy> Fifo<T> {
    pub fn push(&mut self, now: u64, value: T) {
        let latency = if self.0.is_empty() { FIFO_BYPASS } else { FIFO_THROUGH_RAM };
        self.0.push_back((now + latency as u64, value));
    }

    pub fn head(&self, now: u64) -> Option<T> {
        self.0.front().filter(|(due, _)| *due <= now).map(|(_, value)| *value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn pop(&mut self) {
        self.0.pop_front();
    }

    /// The values in its RAM, if they are two or more.
    pub fn level(&self) -> usize {
        self.0.len().saturating_sub(FIFO_THROUGH_RAM - FIFO_BYPASS)
    }
}
