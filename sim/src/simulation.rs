//! One run: a scenario's rows on a fabric, under the scoreboard.

use crate::issuer::Issuer;
use crate::scoreboard::Scoreboard;
use crate::{Cabled, Engine, Event, Fabric, Failure, Model, Report, Scenario, Taps};
use anyhow::Result;

/// Cycles that a run goes on after its work is done, besides trips along the cables, so that a stray
/// write, frame or completion shows.
const LINGER_CYCLES: u64 = 32;

/// Runs a scenario on its engine. If a check fails, the error is a [`Failure`].
pub fn simulate(scenario: &Scenario) -> Result<Report> {
    simulate_until(scenario, u64::MAX, u64::MAX)
}

/// The same, but no row is offered from cycle `stop` on, and the run ends before cycle `end`.
pub(crate) fn simulate_until(scenario: &Scenario, stop: u64, end: u64) -> Result<Report> {
    match scenario.engine {
        Engine::Model => Simulation::new(scenario, Model::new(scenario)?).complete(stop, end),
        _ => Simulation::new(scenario, Cabled::new(scenario, Taps::default())?).complete(stop, end),
    }
}

/// A run that can be watched a cycle at a time.
pub struct Simulation<'a, F> {
    scenario: &'a Scenario,
    fabric: F,
    issuer: Issuer<'a>,
    scoreboard: Scoreboard<'a>,
    events: Vec<Event>,
    cycle: u64,
    /// The first cycle with all work done.
    done_at: Option<u64>,
}

impl<'a, F: Fabric> Simulation<'a, F> {
    /// # Panics
    /// If a row belongs to a node that the scenario doesn't have.
    pub fn new(scenario: &'a Scenario, fabric: F) -> Self {
        let (issuer, scoreboard) = (Issuer::new(scenario), Scoreboard::new(scenario));
        Self { scenario, fabric, issuer, scoreboard, events: vec![], cycle: 0, done_at: None }
    }

    /// The cycle that the next step runs.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    pub fn fabric(&self) -> &F {
        &self.fabric
    }

    /// What happened in the last step.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Runs one cycle, and tells whether more remain. If a check fails, the error is a [`Failure`].
    pub fn step(&mut self) -> Result<bool> {
        for node in 0..self.scenario.nodes {
            if let Some((row, command)) = self.issuer.next(node, self.cycle) {
                self.scoreboard.offer(self.cycle, row, &command);
                self.fabric.offer(node, command);
            }
        }
        self.events.clear();
        self.fabric.step(&mut self.events)?;
        self.check()?;
        self.cycle += 1;
        if self.issuer.is_done() {
            self.fabric.wind_down();
            if !self.fabric.has_frames_to_send() && self.scoreboard.has_all_frames() {
                self.done_at.get_or_insert(self.cycle);
            }
        }
        let linger = LINGER_CYCLES + 2 * self.scenario.longest_delay();
        Ok(self.done_at.is_none_or(|done_at| self.cycle < done_at + linger))
    }

    /// Steps to the end.
    pub fn run(&mut self) -> Result<()> {
        while self.step()? {}
        Ok(())
    }

    /// Completes the fabric's files, and reports on the run so far.
    pub fn finish(mut self) -> Result<Report> {
        self.fabric.finish()?;
        let mut counters = self.fabric.counters();
        // Scripts rely on this name. A node that is built without recovery has no such pin.
        counters.entry("retransmissions".into()).or_default();
        Ok(self.scoreboard.into_report(self.done_at.unwrap_or(self.cycle), counters))
    }

    fn complete(mut self, stop: u64, end: u64) -> Result<Report> {
        while self.step()? && self.cycle < end {
            if self.cycle == stop {
                self.issuer.stop();
            }
        }
        self.finish()
    }

    fn check(&mut self) -> Result<(), Failure> {
        for event in &self.events {
            self.scoreboard.observe(self.cycle, event)?;
            match *event {
                Event::Taken { node } => self.issuer.taken(node),
                Event::Reset { node } => self.issuer.reset(node),
                Event::Completed { node, tag, .. } => self.issuer.completed(node, tag),
                _ => {}
            }
        }
        self.scoreboard.end_cycle(self.cycle)
    }
}
