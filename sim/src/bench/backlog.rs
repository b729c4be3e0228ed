//! The rates of nodes that always have another message to issue.

use super::measure::{WARM_UP_PARTS, delivery, has_succeeded};
use crate::input::{bad, within};
use crate::scenario::Draw;
use crate::simulation::simulate_until;
use crate::workload::{MOST_ROWS, blocks};
use crate::{Op, Record, Row, Scenario};
use anyhow::{Result, ensure};
use rand::seq::SliceRandom;

/// The counters of anything that was lost or sent twice.
const LOSS_COUNTERS: [&str; 4] = ["dropped", "lost_admissions", "retransmissions", "timeouts"];

/// The source and the destination of some data.
pub type Pair = (usize, usize);

/// Reads or writes of `size` bytes on every tag, for so many cycles.
#[derive(Clone, Copy, Debug)]
pub struct Backlog {
    pub op: Op,
    pub size: usize,
    pub cycles: u64,
}

/// How a fabric shared itself out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shares {
    /// For each node, the budgeted blocks of the messages that it issued, over those that its link could carry.
    /// The first quarter of the cycles is left out.
    pub rates: Vec<f64>,
    /// Operations that failed, and all that the hardware counted as dropped, given up or sent again.
    pub lost: u64,
}

impl Shares {
    pub fn mean(&self) -> f64 {
        self.rates.iter().sum::<f64>() / self.rates.len() as f64
    }

    pub fn least(&self) -> f64 {
        self.rates.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// Jain's index: 1 if all rates are equal, and 1/n if one of n nodes has everything.
    pub fn fairness(&self) -> f64 {
        let squares = self.rates.iter().map(|rate| rate * rate).sum::<f64>();
        self.mean().powi(2) * self.rates.len() as f64 / squares
    }
}

impl Backlog {
    /// A pair's writes are issued by its source, and its reads by its destination.
    pub fn initiator(self, (source, destination): Pair) -> usize {
        if self.op == Op::Read { destination } else { source }
    }

    /// Runs it between these pairs, and stops with its last cycle. No message may fail.
    pub fn shares(self, fabric: &Scenario, pairs: &[Pair]) -> Result<Shares> {
        let (shares, failed) = self.run(fabric, pairs, self.cycles)?;
        ensure!(failed == 0, "{failed} messages have failed, so nothing is measured");
        Ok(shares)
    }

    /// The same, but every message that was issued runs to its end, so that any loss shows.
    pub fn drained_shares(self, fabric: &Scenario, pairs: &[Pair]) -> Result<Shares> {
        Ok(self.run(fabric, pairs, u64::MAX)?.0)
    }

    /// The messages that keep a node busy. A value out of range is bad input.
    pub(super) fn count(self, fabric: &Scenario) -> Result<usize> {
        let config = &fabric.config;
        within("--size", self.size, 1..=config.max_length.min(fabric.memory as usize))?;
        within("--cycles", self.cycles, WARM_UP_PARTS..=u32::MAX.into())?;
        // No message takes less of a cable than its words and two blocks.
        let count = self.cycles as usize / (self.size.div_ceil(8) + 2) + config.tags + 1;
        if count * fabric.nodes > MOST_ROWS {
            return Err(bad(format!(
                "this traffic has {} messages, and the limit is {MOST_ROWS}; ask for fewer --cycles",
                count * fabric.nodes
            )));
        }
        Ok(count)
    }

    /// A node that has several pairs draws one for each message.
    fn rows(self, fabric: &Scenario, pairs: &[Pair]) -> Result<Vec<Row>> {
        let mut targets = vec![vec![]; fabric.nodes];
        for &(source, destination) in pairs {
            let node = self.initiator((source, destination));
            targets[node].push(if node == source { destination } else { source });
        }
        let (count, stride) = (self.count(fabric)?, self.size.next_multiple_of(8) as u64);
        let places = (fabric.memory / stride).max(1);
        let mut rows = vec![];
        for (node, targets) in targets.iter().enumerate() {
            let mut random = fabric.random(Draw::Targets, node);
            for target in (0..count).map_while(|_| targets.choose(&mut random)) {
                let address = rows.len() as u64 % places * stride;
                rows.push(Row::new(node, self.op, *target, address, self.size));
            }
        }
        Ok(rows)
    }

    /// Also gives the messages that failed.
    fn run(self, fabric: &Scenario, pairs: &[Pair], end: u64) -> Result<(Shares, u64)> {
        let scenario = Scenario { rows: self.rows(fabric, pairs)?, ..fabric.clone() };
        let report = simulate_until(&scenario, self.cycles, end)?;
        let window = self.cycles / WARM_UP_PARTS..self.cycles;
        let share = blocks(self.size, &fabric.config) as f64 / (window.end - window.start) as f64;
        let mut rates = vec![0.0; fabric.nodes];
        for record in &report.operations {
            if delivery(record).is_some_and(|cycle| window.contains(&cycle)) {
                rates[record.node] += share;
            }
        }
        let has_failed = |record: &&Record| record.status.is_some() && !has_succeeded(record);
        let failed = report.operations.iter().filter(has_failed).count() as u64;
        let counted = LOSS_COUNTERS.iter().filter_map(|name| report.counters.get(*name));
        Ok((Shares { rates, lost: failed + counted.sum::<u64>() }, failed))
    }
}
