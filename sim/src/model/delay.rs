//! The queue that every part of the model is made of.

use std::collections::VecDeque;

const RAM_LATENCY: u64 = 3;

/// Values in order, each with the first cycle in which it may leave.
pub struct Delay<T>(VecDeque<(u64, T)>);

impl<T> Default for Delay<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Delay<T> {
    pub fn push(&mut self, due: u64, value: T) {
        self.0.push_back((due, value));
    }

    /// Adds a value as a queue in RAM does, which it passes by only while that is empty.
    pub fn push_through_ram(&mut self, now: u64, value: T) {
        self.push(now + if self.0.is_empty() { 1 } else { RAM_LATENCY }, value);
    }

    /// The oldest value, if it is due.
    pub fn head(&self, now: u64) -> Option<&T> {
        self.0.front().filter(|(due, _)| *due <= now).map(|(_, value)| value)
    }

    /// Whether the value behind the oldest is due.
    pub fn has_second(&self, now: u64) -> bool {
        self.0.get(1).is_some_and(|(due, _)| *due <= now)
    }

    pub fn pop(&mut self, now: u64) -> Option<T> {
        self.head(now)?;
        self.0.pop_front().map(|(_, value)| value)
    }

    /// Takes the oldest value, and keeps the next from leaving for `interval` cycles.
    pub fn pop_spaced(&mut self, now: u64, interval: u64, free_at: &mut u64) -> Option<T> {
        let value = if now >= *free_at { self.pop(now)? } else { return None };
        *free_at = now + interval;
        Some(value)
    }

    /// Takes the oldest value. If the next is due already, it has had to queue, which makes it `penalty` later.
    pub fn pop_queued(&mut self, now: u64, penalty: u64) -> Option<T> {
        let value = self.pop(now)?;
        if let Some((due, _)) = self.0.front_mut().filter(|(due, _)| *due <= now) {
            *due += penalty;
        }
        Some(value)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// A count that its owner learns of late, such as a limit that the far end has advertised.
pub struct Lagged {
    value: u64,
    changes: Delay<u64>,
}

impl Lagged {
    pub fn new(value: u64) -> Self {
        Self { value, changes: Delay::default() }
    }

    pub fn set(&mut self, due: u64, value: u64) {
        self.changes.push(due, value);
    }

    /// Adds one to what it will be.
    pub fn raise(&mut self, due: u64) {
        let latest = self.changes.0.back().map_or(self.value, |(_, value)| *value);
        self.set(due, latest + 1);
    }

    /// Brings it up to cycle `now`.
    pub fn advance(&mut self, now: u64) {
        while let Some(value) = self.changes.pop(now) {
            self.value = value;
        }
    }

    pub fn get(&self) -> u64 {
        self.value
    }
}
