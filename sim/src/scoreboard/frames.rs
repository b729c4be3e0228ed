//! Each frame arrives once, whole and in order, unless a fault touched it or a message inside it.

use super::{Failure, History};
use crate::{End, Event, FrameCounts, Scenario};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// Cycles for which damage is still inside a receiver, and can touch a frame that starts.
const DAMAGE_CYCLES: u64 = 64;
/// Cycles on a quiet cable, after a frame's own, by which it has arrived if it ever will.
const PATIENCE_CYCLES: u64 = 512;

struct Sent {
    number: u64,
    cycle: u64,
    frame: Arc<[u8]>,
}

#[derive(Default)]
struct Direction {
    started: u64,
    on_the_way: VecDeque<Sent>,
    /// A frame may wait in an adapter's buffer until the one before it has arrived.
    last_arrival: u64,
}

pub struct Frames<'a> {
    scenario: &'a Scenario,
    round_trip: u64,
    excuses: Excuses,
    directions: BTreeMap<End, Direction>,
    pub counts: FrameCounts,
    /// The good frames that came from node 0, and their cycles.
    pub first_cable: Vec<(u64, Vec<u8>)>,
}

impl<'a> Frames<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let (directions, counts, first_cable) = Default::default();
        let round_trip = 2 * scenario.longest_delay();
        let on_cable = DAMAGE_CYCLES + round_trip;
        let excuses =
            Excuses { on_cable, in_switch: on_cable + scenario.config.timeout as u64 / 4 };
        Self { scenario, round_trip, excuses, directions, counts, first_cable }
    }

    pub fn is_idle(&self) -> bool {
        self.directions.values().all(|direction| direction.on_the_way.is_empty())
    }

    pub fn observe(&mut self, cycle: u64, event: &Event, history: &History) -> Result<(), Failure> {
        match event {
            Event::FrameStarted { from, frame } => {
                let direction = self.directions.entry(*from).or_default();
                let sent = Sent { number: direction.started, cycle, frame: frame.clone() };
                direction.on_the_way.push_back(sent);
                direction.started += 1;
                self.counts.sent += 1;
                Ok(())
            }
            Event::FrameArrived { at, frame } => {
                self.arrive(cycle, self.scenario.far(*at), frame, history)
            }
            _ => Ok(()),
        }
    }

    fn arrive(
        &mut self,
        cycle: u64,
        from: End,
        frame: &Result<Vec<u8>, &str>,
        history: &History,
    ) -> Result<(), Failure> {
        let path = (from, self.scenario.far(from));
        let direction = self.directions.entry(from).or_default();
        direction.last_arrival = cycle;
        let queue = &mut direction.on_the_way;
        let was_touched = |since| self.excuses.cover(history, from, since);
        let Ok(frame) = frame else {
            // The frame that this was is written off when a later one arrives, or when it is overdue.
            if was_touched(queue.front().map_or(cycle, |sent| sent.cycle)) {
                return Ok(());
            }
            let actual = format!("a frame with {}", frame.as_ref().unwrap_err());
            return Err(unexpected(cycle, path, queue.front(), actual));
        };
        let position = queue.iter().position(|sent| *sent.frame == **frame);
        let excused = |count: &usize| queue.iter().take(*count).all(|sent| was_touched(sent.cycle));
        let Some(lost) = position.filter(excused) else {
            let sent = queue.front().map_or(&[][..], |sent| &sent.frame);
            let same = sent.iter().zip(frame).take_while(|(sent, got)| sent == got).count();
            let actual = format!("a good frame of {} B that differs from byte {same}", frame.len());
            return Err(unexpected(cycle, path, queue.front(), actual));
        };
        queue.drain(..=lost);
        self.counts.lost += lost as u64;
        self.counts.received += 1;
        if from == End::Node(0) {
            self.first_cable.push((cycle, frame.clone()));
        }
        Ok(())
    }

    /// A message holds a frame up for as long as its source, which may be any node, takes to send it.
    /// So only cycles in which the whole fabric is quiet count against a frame.
    pub fn check_overdue(&mut self, cycle: u64, history: &History) -> Result<(), Failure> {
        for (from, direction) in &mut self.directions {
            let Some(sent) = direction.on_the_way.front() else { continue };
            let quiet_from =
                sent.cycle.max(direction.last_arrival).max(history.last_activity().unwrap_or(0));
            let patience = sent.frame.len() as u64 / 4 + PATIENCE_CYCLES + self.round_trip;
            if cycle <= quiet_from + patience {
                continue;
            }
            if !self.excuses.cover(history, *from, sent.cycle) {
                let actual =
                    format!("it is stuck: no end since it started in cycle {}", sent.cycle);
                let failure =
                    unexpected(cycle, (*from, self.scenario.far(*from)), Some(sent), actual);
                return Err(Failure { focus: quiet_from, ..failure });
            }
            direction.on_the_way.pop_front();
            self.counts.lost += 1;
        }
        Ok(())
    }
}

/// For how many cycles a fault can still cost a frame that starts after it.
struct Excuses {
    on_cable: u64,
    in_switch: u64,
}

impl Excuses {
    /// A message that is damaged or stalls for too long takes the frame around it along: on its own
    /// cable, and on whichever the switch passes it to.
    fn cover(&self, history: &History, from: End, started: u64) -> bool {
        let is_recent = |fault: Option<u64>, reach| fault.is_some_and(|at| at + reach >= started);
        let own = history.at(from.cable());
        is_recent(own.damage.max(own.stall), self.on_cable)
            || matches!(from, End::Switch(_)) && is_recent(history.last_trouble(), self.in_switch)
    }
}

fn unexpected(cycle: u64, (from, to): (End, End), next: Option<&Sent>, actual: String) -> Failure {
    let path = format!("from {from} to {to}");
    match next {
        Some(Sent { number, frame, .. }) => {
            let expected = format!("its {} B, as they were sent", frame.len());
            Failure::new(cycle, format!("frame {number} {path}"), expected, actual)
        }
        None => Failure::new(cycle, format!("the frames {path}"), "no frame", actual),
    }
}
