//! Whether a completion's status is true, and had a cause.

use super::flight::{Flight, Offer};
use super::history::Last;
use super::{Failure, History};
use crate::report::status_name;
use crate::sparse::Sparse;
use crate::{Op, Scenario, Status};
use edm_hdl::wire::digest;

/// Cycles, besides trips along the cables, for which a node may think a link down after it is back.
const RECOVERY_CYCLES: u64 = 1024;

/// An operation at its completion.
pub struct Judge<'a> {
    pub scenario: &'a Scenario,
    pub history: &'a History,
    /// The target's, if there is such a node.
    pub memory: Option<&'a Sparse>,
    pub flight: &'a Flight<'a>,
    pub cycle: u64,
}

impl Judge<'_> {
    pub fn check(&self, status: Status) -> Result<(), Failure> {
        let (flight, cycle) = (self.flight, self.cycle);
        let claim = || format!("`{}`", status_name(status));
        if !self.allows(status) {
            let allowed = STATUSES.into_iter().filter(|status| self.allows(*status));
            let mut names: Vec<_> =
                allowed.map(|status| format!("`{}`", status_name(status))).collect();
            if names.is_empty() {
                names.push("no completion yet".into());
            }
            let actual = format!("{}, without its cause ({})", claim(), flight.progress());
            return Err(flight.failure(cycle, names.join(" or "), actual));
        }
        match (status, self.memory) {
            (Status::Ok, Some(memory)) => {
                flight.check_whole(cycle, status)?;
                if flight.row.op.is_atomic() {
                    return flight.check_old_value(cycle, memory.word(flight.row.address & !7));
                }
                flight.check_held(cycle, memory)
            }
            (Status::Placed, _) => flight.check_whole(cycle, status),
            (Status::Committed | Status::Rejected, _) => {
                if flight.row.op.writes() {
                    flight.check_whole(cycle, status)?;
                }
                self.check_digest(digest(flight.row.address, &flight.data))
            }
            (Status::Mismatch, Some(memory)) => self.check_mismatch(memory),
            (Status::Busy | Status::Denied | Status::Unreachable, _) if flight.written() > 0 => {
                let actual = format!("{} B were written", flight.written());
                Err(flight.failure(cycle, format!("nothing changed, as {} says", claim()), actual))
            }
            _ => Ok(()),
        }
    }

    /// Whether the operation, and what happened around it, can lead to this status.
    fn allows(&self, status: Status) -> bool {
        let (flight, op) = (self.flight, self.flight.row.op);
        let is_served = self.memory.is_some() && !self.is_denied() && flight.rights.was_allowed;
        let is_unoffered = flight.offer == Offer::None;
        let is_clean = is_served && !flight.memory_failed;
        // An operation that met damage or a stalled memory may have left its guard behind.
        let may_meet_guard =
            flight.met_guard || self.history.last_trouble() >= Some(self.long_before());
        match status {
            Status::Ok => is_clean && op.returns(),
            Status::Placed => is_clean && op == Op::Write,
            Status::Committed => is_clean && flight.offer == Offer::Answered { commit: true },
            Status::Rejected => is_clean && flight.offer == Offer::Answered { commit: false },
            Status::Mismatch => is_clean && op.reflects() && is_unoffered,
            Status::Busy => {
                let is_full = op.reflects() && flight.other_guards >= self.scenario.config.guards;
                is_served && is_unoffered && op != Op::Read && (may_meet_guard || is_full)
            }
            Status::Denied => self.is_denied() || flight.rights.was_forbidden,
            Status::Failed => {
                // A guard that starts or ends in mid-transfer changes rights, as a region does.
                let outlived_guard = op.reflects() && self.outlived_guard();
                let has_chunks =
                    op != Op::Reflect && 8 * flight.row.words() > self.scenario.config.chunk_bytes;
                let lost_rights =
                    has_chunks && (flight.rights.was_forbidden || op.writes() && may_meet_guard);
                is_served && (flight.memory_failed || lost_rights || outlived_guard)
            }
            Status::Unreachable => {
                let recovery = RECOVERY_CYCLES + 8 * self.scenario.longest_delay();
                let since = flight.issued.saturating_sub(recovery);
                // With recovery, a command waits up to four ticks for a session with its target.
                let config = &self.scenario.config;
                let had_no_session = config.recovery
                    && self.cycle - flight.issued >= 3 * config.tick() as u64
                    && self.history.last_trouble() >= Some(flight.issued);
                self.memory.is_none()
                    || self.either_end(|last| last.link_down) >= Some(since)
                    || had_no_session
            }
            Status::Unknown => self.may_time_out(),
            _ => false,
        }
    }

    fn is_denied(&self) -> bool {
        let (row, config) = (self.flight.row, &self.scenario.config);
        row.range().end > self.scenario.memory
            || !(1..=config.max_length).contains(&row.length)
            || row.op.reflects() && config.guards == 0
            || row.op.is_atomic() && !(config.atomics && row.is_aligned_atomic())
    }

    /// Time may run out after damage, behind a stall or other traffic, or at a slow application.
    fn may_time_out(&self) -> bool {
        let (flight, timeout) = (self.flight, self.scenario.config.timeout as u64);
        // A stall at a third node counts, as its chunk may hold the path. Damage there must not.
        let had_trouble = self.either_end(|last| last.damage).max(self.history.last_stall());
        let was_crowded = self.cycle - flight.issued >= timeout / 2
            && self.either_end(|last| last.traffic) > Some(flight.issued + timeout / 4);
        let is_too_far = 2 * self.scenario.longest_delay() >= self.scenario.config.tick() as u64;
        let was_answered = matches!(flight.offer, Offer::Answered { .. });
        had_trouble >= Some(self.long_before())
            || was_crowded
            || is_too_far
            || flight.row.op.reflects() && !was_answered && self.outlived_guard()
    }

    /// Whether the application, or the read-back with whatever slows it, can have taken a guard's life.
    fn outlived_guard(&self) -> bool {
        let (flight, life) = (self.flight, self.scenario.config.tick() as u64);
        let was_working = self.either_end(|last| last.traffic) > Some(flight.issued + life / 2);
        let was_held = self.either_end(|last| last.stall) >= Some(flight.issued);
        self.cycle - flight.issued >= life
            && (flight.offer != Offer::None || was_working || was_held)
    }

    /// The earliest cycle whose trouble the timers may not have cleared when this operation began.
    fn long_before(&self) -> u64 {
        self.flight.issued.saturating_sub(2 * self.scenario.config.timeout as u64)
    }

    fn either_end(&self, when: fn(Last) -> Option<u64>) -> Option<u64> {
        when(self.history.at(self.flight.row.node))
            .max(when(self.history.at(self.flight.row.target)))
    }

    fn check_digest(&self, expected: u32) -> Result<(), Failure> {
        if self.flight.digest == Some(expected) {
            return Ok(());
        }
        let actual = self.flight.digest.map_or("none".into(), |digest| format!("{digest:08x}"));
        Err(self.flight.failure(self.cycle, format!("the digest {expected:08x}"), actual))
    }

    fn check_mismatch(&self, memory: &Sparse) -> Result<(), Failure> {
        let (flight, row) = (self.flight, self.flight.row);
        let expected = digest(row.address, &flight.data);
        // If others wrote in the range, the target may have read any mix of old and new bytes.
        if flight.overwritten.is_empty() {
            self.check_digest(digest(row.address, &memory.bytes(row.address, row.length)))?;
        }
        if flight.digest.is_none_or(|digest| digest == expected) {
            let actual = "`mismatch`, though no other digest came back";
            return Err(flight.failure(self.cycle, "an offer to the application", actual));
        }
        Ok(())
    }
}

const STATUSES: [Status; 10] = [
    Status::Ok,
    Status::Placed,
    Status::Committed,
    Status::Rejected,
    Status::Mismatch,
    Status::Busy,
    Status::Denied,
    Status::Failed,
    Status::Unreachable,
    Status::Unknown,
];
