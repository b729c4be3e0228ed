//! Names what is stuck when the fabric stops making progress.

use super::flight::Offer;
use super::operations::Operations;
use super::reductions::Reductions;
use super::{Failure, History};
use crate::{Event, Scenario};

/// Cycles, besides trips along the cables, for which a healthy fabric with work never stands still.
const QUIET_CYCLES: u64 = 4096;
const QUIET_TRIPS: u64 = 16;
/// How many stuck operations a failure lists.
const MOST_LISTED: usize = 8;

pub struct Watchdog<'a> {
    scenario: &'a Scenario,
    last_progress: u64,
    /// Words that may yet move through user ports and count as progress. Without this bound, a node
    /// that repeats itself for ever would never look stuck.
    words_left: usize,
}

impl<'a> Watchdog<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Self { scenario, last_progress: 0, words_left: 0 }
    }

    pub fn offer(&mut self, cycle: u64, row: usize, was_idle: bool) {
        if was_idle {
            (self.last_progress, self.words_left) = (cycle, 0);
        }
        // A word may be fetched twice, written and read back; the rest is margin.
        self.words_left += 8 * self.scenario.rows[row].words();
    }

    pub fn observe(&mut self, cycle: u64, event: &Event) {
        match event {
            Event::Fetched { .. }
            | Event::Returned { .. }
            | Event::Written { .. }
            | Event::Read { .. }
                if self.words_left > 0 =>
            {
                self.words_left -= 1;
            }
            Event::Taken { .. }
            | Event::Completed { .. }
            | Event::Offered { .. }
            | Event::Answered { .. }
            | Event::Expired { .. }
            | Event::Stalled { .. } => {}
            _ => return,
        }
        self.last_progress = cycle;
    }

    pub fn check(
        &self,
        cycle: u64,
        work: &Operations,
        reductions: &Reductions,
        history: &History,
    ) -> Result<(), Failure> {
        let quiet = cycle - self.last_progress;
        let mut limit = QUIET_CYCLES + QUIET_TRIPS * self.scenario.longest_delay();
        let is_reducing = reductions.unfinished().next().is_some();
        if quiet <= limit || work.is_idle() && !is_reducing {
            return Ok(());
        }
        if is_reducing {
            limit += self.scenario.group_patience();
        }
        // After a fault, or behind an application, the hardware's own timers have the first word.
        let is_reflecting = work.in_flight().any(|flight| {
            matches!(flight.offer, Offer::Open(_) | Offer::Expired)
                || flight.row.op.reflects() && flight.met_guard
        });
        let is_too_far = 16 * self.scenario.longest_delay() >= self.scenario.config.timeout as u64;
        if is_reflecting || is_too_far || history.last_trouble().is_some() {
            limit += 2 * self.scenario.config.timeout as u64;
        }
        if quiet <= limit {
            return Ok(());
        }
        let mut in_flight: Vec<_> = work.in_flight().collect();
        in_flight.sort_by_key(|flight| flight.issued);
        let in_flight = in_flight.into_iter().map(|flight| (flight.to_string(), flight.progress()));
        let waiting =
            work.waiting().map(|flight| (flight.to_string(), "its command is not taken".into()));
        let parts = reductions.unfinished().map(|part| (part.to_string(), part.progress()));
        let stuck: Vec<_> = in_flight.chain(parts).chain(waiting).collect();
        let (oldest, progress) = &stuck[0];
        let mut actual = format!("stuck: nothing since cycle {} ({progress})", self.last_progress);
        for (flight, progress) in stuck.iter().take(MOST_LISTED).skip(1) {
            actual += &format!("\n  also stuck: {flight}: {progress}");
        }
        if stuck.len() > MOST_LISTED {
            actual += &format!("\n  and {} more", stuck.len() - MOST_LISTED);
        }
        let failure =
            Failure::new(cycle, oldest, format!("progress within {limit} cycles"), actual);
        Err(Failure { focus: self.last_progress, ..failure })
    }
}
