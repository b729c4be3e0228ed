//! Issues each node's rows in order, within its tags and its fences.

use crate::scenario::Draw;
use crate::{Command, Op, Scenario};
use rand::Rng;
use std::collections::VecDeque;

struct Queue {
    rows: VecDeque<usize>,
    /// The tag that has been free for longest comes first.
    free_tags: VecDeque<usize>,
    /// The tag of the command that waits to be taken.
    offering: Option<usize>,
}

pub struct Issuer<'a> {
    scenario: &'a Scenario,
    queues: Vec<Queue>,
}

impl<'a> Issuer<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let queue = |_| Queue {
            rows: VecDeque::new(),
            free_tags: (0..scenario.config.tags).collect(),
            offering: None,
        };
        let mut queues: Vec<_> = (0..scenario.nodes).map(queue).collect();
        for (index, row) in scenario.rows.iter().enumerate() {
            queues[row.node].rows.push_back(index);
        }
        Self { scenario, queues }
    }

    /// The row that a node can offer from this cycle on, and its command.
    pub fn next(&mut self, node: usize, cycle: u64) -> Option<(usize, Command)> {
        let queue = &mut self.queues[node];
        loop {
            let index = *queue.rows.front()?;
            let row = &self.scenario.rows[index];
            let is_held = row.op == Op::Fence && queue.free_tags.len() < self.scenario.config.tags;
            if queue.offering.is_some() || cycle < row.cycle || is_held {
                return None;
            }
            if row.op == Op::Fence {
                queue.rows.pop_front();
                continue;
            }
            let tag = queue.free_tags.pop_front()?;
            queue.rows.pop_front();
            queue.offering = Some(tag);
            let data = row.payload(|data| self.scenario.random(Draw::Data, index).fill(data));
            return Some((index, Command::carrying(tag, row, data)));
        }
    }

    pub fn taken(&mut self, node: usize) {
        self.queues[node].offering = None;
    }

    pub fn completed(&mut self, node: usize, tag: usize) {
        self.queues[node].free_tags.push_back(tag);
    }

    /// A node has been reset, and has forgotten the commands that it had taken.
    pub fn reset(&mut self, node: usize) {
        let queue = &mut self.queues[node];
        let tags = 0..self.scenario.config.tags;
        queue.free_tags = tags.filter(|tag| Some(*tag) != queue.offering).collect();
    }

    /// Forgets the rows that have yet to be offered.
    pub fn stop(&mut self) {
        self.queues.iter_mut().for_each(|queue| queue.rows.clear());
    }

    /// Whether every row has been issued and has completed.
    pub fn is_done(&self) -> bool {
        let tags = self.scenario.config.tags;
        self.queues.iter().all(|queue| queue.rows.is_empty() && queue.free_tags.len() == tags)
    }
}
