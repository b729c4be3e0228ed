//! The measures of recovery and of several planes. Node 0 does all the work, on node 1.

use super::go_back_n::{self, Conditions};
use super::measure::has_succeeded;
use crate::scenario::Draw;
use crate::{Op, Report, Row, Scenario, simulate};
use anyhow::{Result, ensure};
use edm_hdl::timing::{RETRY_AGE, WRITE_OVERHEAD};

/// What it took to move some transfers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Effort {
    /// Messages of any kind that the cables lost.
    pub losses: u64,
    pub retransmissions: u64,
    /// Chunks that arrived whole, and were sent again all the same.
    pub needless: u64,
    /// Payload over 8 B a cycle, so that one plane gives 1 at most.
    pub goodput: f64,
    /// Cycles from issue to completion.
    pub mean: f64,
    pub p99: u64,
}

/// `count` transfers of `size` bytes, each issued as soon as there is a tag for it.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub op: Op,
    pub size: usize,
    pub count: usize,
}

impl Stream {
    /// Runs it on a fabric, whose own rows are left out. Every transfer must succeed.
    pub fn run(self, fabric: &Scenario) -> Result<Report> {
        let mut scenario = fabric.clone();
        let places = (fabric.memory / self.size as u64).max(1);
        let row = |index| Row::new(0, self.op, 1, index % places * self.size as u64, self.size);
        scenario.rows = (0..self.count as u64).map(row).collect();
        let report = simulate(&scenario)?;
        ensure!(report.operations.iter().all(has_succeeded), "a transfer has failed");
        Ok(report)
    }

    /// Runs it while each cable loses each message with this chance.
    pub fn effort(self, fabric: &Scenario, loss: f64) -> Result<Effort> {
        let mut lossy = fabric.clone();
        lossy.add_loss(loss, 0..u64::MAX);
        let Report { operations, counters, cycles, .. } = self.run(&lossy)?;
        let latencies = operations.iter().filter_map(|it| it.latency()).collect();
        let arrived = counters["sent_chunks"] - counters["lost_chunks"];
        let counts = [counters["lost_messages"], counters["retransmissions"], arrived];
        Ok(self.sum_up(fabric, counts, cycles, latencies))
    }

    /// The same for go-back-N on the fabric's first `planes` planes, as writes. Its round trip is
    /// measured on the fabric, and its window, tags and timer are the fabric's.
    pub fn effort_of_go_back_n(
        self,
        fabric: &Scenario,
        loss: f64,
        planes: usize,
    ) -> Result<Effort> {
        let config = &fabric.config;
        let mut near = fabric.clone();
        near.skew = 0;
        let lone = &Stream { op: Op::Write, size: 8, count: 1 }.run(&near)?.operations[0];
        let round_trip = lone.completed.zip(lone.sent).map_or(0, |(end, sent)| end - sent);
        let conditions = Conditions {
            round_trips: (0..planes as u64).map(|at| round_trip + 4 * at * fabric.skew).collect(),
            loss,
            window: config.room * planes,
            tags: config.tags,
            timer: ((RETRY_AGE - 1) * config.retry_cycles) as u64,
        };
        let chunk =
            |at: usize| (self.size - at).min(config.chunk_bytes).div_ceil(8) + WRITE_OVERHEAD;
        let blocks: Vec<_> =
            (0..self.size).step_by(config.chunk_bytes).map(|at| chunk(at) as u64).collect();
        let mut random = fabric.random(Draw::Loss, 0);
        let run = go_back_n::run(&conditions, &blocks, self.count, &mut random);
        let again = run.sent_chunks - self.chunks(fabric);
        let counts = [run.lost_messages, again, run.sent_chunks - run.lost_chunks];
        Ok(self.sum_up(fabric, counts, run.cycles, run.latencies))
    }

    pub fn goodput(self, cycles: u64) -> f64 {
        (self.size * self.count) as f64 / 8.0 / cycles as f64
    }

    fn chunks(self, fabric: &Scenario) -> u64 {
        (self.count * self.size.div_ceil(fabric.config.chunk_bytes)) as u64
    }

    fn sum_up(
        self,
        fabric: &Scenario,
        [losses, retransmissions, arrived]: [u64; 3],
        cycles: u64,
        mut latencies: Vec<u64>,
    ) -> Effort {
        latencies.sort_unstable();
        Effort {
            losses,
            retransmissions,
            needless: arrived - self.chunks(fabric),
            goodput: self.goodput(cycles),
            mean: latencies.iter().sum::<u64>() as f64 / latencies.len() as f64,
            p99: latencies[(99 * latencies.len()).div_ceil(100) - 1],
        }
    }
}

/// What the loss of a plane cost.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Failover {
    /// Stripes that were moved, and cycles from the fault until the last of them was.
    pub moves: u64,
    pub cycles: u64,
}

/// Runs a scenario in which a plane fails in cycle `from`, and times the moves off it.
pub fn failover(scenario: &Scenario, from: u64) -> Result<(Report, Failover)> {
    let fabric = crate::Cabled::new(scenario, crate::Taps::default())?;
    let mut simulation = crate::Simulation::new(scenario, fabric);
    let mut failover = Failover { moves: 0, cycles: 0 };
    while simulation.step()? {
        let moves = simulation.fabric().count("stripe_moves");
        if moves > failover.moves {
            failover = Failover { moves, cycles: simulation.cycle().saturating_sub(from) };
        }
    }
    Ok((simulation.finish()?, failover))
}
