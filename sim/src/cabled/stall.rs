//! When a user port holds its node up.

use crate::scenario::Draw;
use crate::{Event, Fault, Scenario, UserPort};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use std::collections::VecDeque;
use std::ops::Range;

/// The random and the planned stalls of one port.
pub struct Stalls {
    node: usize,
    chance: f64,
    random: ChaCha8Rng,
    planned: Vec<Range<u64>>,
}

impl Stalls {
    pub fn new(scenario: &Scenario, node: usize, plane: usize, port: UserPort) -> Self {
        let planned = scenario.faults_on(plane).filter_map(|fault| match fault {
            Fault::Stall { node: at, port: on, cycles } if (*at, *on) == (node, port) => {
                Some(cycles.clone())
            }
            _ => None,
        });
        let chance = match port {
            UserPort::MemoryWrite | UserPort::MemoryRead => scenario.memory_stall,
            UserPort::Fetch | UserPort::Done | UserPort::Application => scenario.user_stall,
        };
        let random = scenario.random(Draw::Stalls, plane << 24 | node << 8 | port as usize);
        Self { node, chance, random, planned: planned.collect() }
    }

    /// Whether the port takes a request in this cycle.
    pub fn is_ready(&mut self, cycle: u64, events: &mut Vec<Event>) -> bool {
        let is_planned = self.planned.iter().any(|cycles| cycles.contains(&cycle));
        if is_planned {
            events.push(Event::Stalled { node: self.node });
        }
        self.is_prompt() && !is_planned
    }

    /// Whether an answer that is due comes in this cycle.
    pub fn is_prompt(&mut self) -> bool {
        self.chance == 0.0 || !self.random.gen_bool(self.chance)
    }
}

/// Answers in the order of their requests. Each shows after a latency or more, and stays until it is taken.
pub struct Answers<T> {
    /// Each with the cycle from which it may show.
    queue: VecDeque<(u64, T)>,
    latency: u64,
    cycle: u64,
    is_shown: bool,
}

impl<T: Copy> Answers<T> {
    pub fn after(latency: u64) -> Self {
        Self { queue: VecDeque::new(), latency, cycle: 0, is_shown: false }
    }

    pub fn clear(&mut self) {
        *self = Self::after(self.latency);
    }

    /// One place more than the latency gives a word a cycle, with a `ready` that doesn't depend on this
    /// cycle's `data_ready`.
    pub fn has_room(&self) -> bool {
        self.queue.len() as u64 <= self.latency
    }

    pub fn push(&mut self, answer: T) {
        self.queue.push_back((self.cycle + self.latency, answer));
    }

    /// Starts a cycle, and gives the answer to show in it.
    pub fn show(&mut self, stalls: &mut Stalls) -> Option<T> {
        self.cycle += 1;
        let due = self.queue.front().filter(|(from, _)| *from <= self.cycle);
        self.is_shown = due.is_some() && (self.is_shown || stalls.is_prompt());
        due.map(|&(_, answer)| answer).filter(|_| self.is_shown)
    }

    /// Ends a cycle in which the node was ready for an answer.
    pub fn take(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            self.queue.pop_front();
        }
    }
}
