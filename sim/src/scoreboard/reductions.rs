//! Follows each member's part in a reduction, and checks its result and its status.

use super::history::Last;
use super::part::Part;
use super::rounds::Rounds;
use super::{Failure, History};
use crate::report::status_name;
use crate::workload::blocks;
use crate::{Command, Event, Op, Record, Scenario, Status};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Cycles, besides trips along the cables, in which a healthy fabric brings a group's next chunk.
const BUSIEST_CYCLES: u64 = 4096;
/// The same for the news that a link has come or gone.
const NEWS_CYCLES: u64 = 1024;

pub struct Reductions<'a> {
    scenario: &'a Scenario,
    members: BTreeMap<usize, BTreeSet<usize>>,
    rounds: Rounds,
    /// By node, the command that it hasn't taken yet.
    waiting: BTreeMap<usize, Part<'a>>,
    /// In the order of their issue: those in flight, and those that ended with no result, beside them or
    /// in a round that another member has yet to finish.
    open: Vec<Part<'a>>,
    failed: Vec<(u64, Part<'a>)>,
    records: Vec<Record>,
}

impl<'a> Reductions<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let (rounds, waiting, open, failed, records) = Default::default();
        Self { scenario, members: scenario.members(), rounds, waiting, open, failed, records }
    }

    pub fn offer(&mut self, index: usize, command: &Command) {
        let row = &self.scenario.rows[index];
        self.waiting.insert(row.node, Part::new(index, row, command));
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &Part<'a>> {
        self.open.iter().chain(self.waiting.values())
    }

    /// Those of the rows that have been taken.
    pub fn into_records(self) -> impl Iterator<Item = Record> {
        let unfinished = self.open.into_iter().map(|part| Record { data: vec![], ..part.record });
        self.records.into_iter().chain(unfinished)
    }

    /// Tells whether the event was a reduction's alone.
    pub fn observe(
        &mut self,
        cycle: u64,
        event: &Event,
        history: &History,
    ) -> Result<bool, Failure> {
        let find = |node, tag| self.open.iter().position(|it| (it.row.node, it.tag) == (node, tag));
        match *event {
            Event::Taken { node } => {
                let Some(mut part) = self.waiting.remove(&node) else { return Ok(false) };
                part.record.issued = Some(cycle);
                part.round = self.rounds.take(part.row.target, node);
                self.open.push(part);
            }
            Event::Fetched { node, tag, offset } => {
                let Some(at) = find(node, tag) else { return Ok(false) };
                self.open[at].fetch(cycle, offset)?;
            }
            Event::Returned { node, tag, offset, strobe, data } => {
                let Some(at) = find(node, tag) else { return Ok(false) };
                self.open[at].receive(cycle, offset, strobe, data)?;
            }
            Event::Completed { node, tag, status } => {
                let Some(at) = find(node, tag) else { return Ok(false) };
                let record = &mut self.open[at].record;
                (record.status, record.completed) = (Some(status), Some(cycle));
                match status {
                    Status::Ok => self.check_result(cycle, at)?,
                    _ => self.check_cause(cycle, &self.open[at], status, history)?,
                }
                self.close(cycle, at);
            }
            Event::Reset { node } => {
                while let Some(at) = self.open.iter().position(|part| part.row.node == node) {
                    self.close(cycle, at);
                }
                self.members.keys().for_each(|group| self.rounds.reset(*group, node));
                return Ok(false);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn close(&mut self, cycle: u64, at: usize) {
        let mut part = self.open.remove(at);
        if part.record.status == Some(Status::Ok) {
            self.rounds.succeed(part.row.target, part.row.node);
            self.records.push(part.record);
        } else {
            part.record.data = vec![];
            self.records.push(part.record.clone());
            self.failed.push((cycle, part));
        }
        let oldest = self.open.first().map_or(u64::MAX, Part::issued);
        let mut failed = std::mem::take(&mut self.failed);
        failed.retain(|(ended, part)| *ended >= oldest || self.is_unfinished(part));
        self.failed = failed;
    }

    /// Whether a member has yet to issue or to complete the round of `part`.
    fn is_unfinished(&self, part: &Part) -> bool {
        let group = part.row.target;
        self.members(part).any(|node| self.rounds.latest(group, node) < part.round)
            || self.open.iter().any(|other| (other.row.target, other.round) == (group, part.round))
    }

    fn members(&self, part: &Part) -> impl Iterator<Item = usize> + use<'_, 'a> {
        self.members.get(&part.row.target).into_iter().flatten().copied()
    }

    fn is_member(&self, part: &Part) -> bool {
        self.members.get(&part.row.target).is_some_and(|nodes| nodes.contains(&part.row.node))
    }

    /// The parts of the same group that have been in flight with `part`, itself included.
    fn company(&self, part: &Part) -> impl Iterator<Item = &Part<'a>> {
        let (group, issued) = (part.row.target, part.issued());
        let failed = self.failed.iter().rev().filter(move |(ended, _)| *ended >= issued);
        let all = self.open.iter().chain(failed.map(|(_, part)| part));
        all.filter(move |other| other.row.target == group)
    }

    /// What the other members have issued in the round of `part`, and has not completed `ok`.
    fn partners<'b>(&'b self, part: &'b Part) -> impl Iterator<Item = &'b Part<'a>> {
        let all = self.open.iter().chain(self.failed.iter().map(|(_, part)| part));
        all.filter(move |other| {
            (other.row.target, other.round) == (part.row.target, part.round)
                && other.row.node != part.row.node
                && self.is_member(other)
        })
    }

    fn is_ambiguous(&self, part: &Part) -> bool {
        self.rounds.is_ambiguous(part.row.target, self.members(part))
    }

    fn parts_mut(&mut self, group: usize) -> impl Iterator<Item = &mut Part<'a>> {
        let all = self.open.iter_mut().chain(self.failed.iter_mut().map(|(_, part)| part));
        all.filter(move |part| part.row.target == group)
    }

    fn is_open(&self, part: &Part) -> bool {
        self.open.iter().any(|other| std::ptr::eq(other, part))
    }

    fn is_denied(&self, part: &Part) -> bool {
        part.row.check_reduction(&self.scenario.config).is_err()
            || !self.is_member(part)
            || part.row.op == Op::Broadcast
                && self.members(part).all(|node| node as u64 != part.row.address)
    }

    fn lacks_format(&self, part: &Part) -> bool {
        part.row.check_format(&self.scenario.config).is_err()
    }

    /// The result must be that of every member's command of this round, and of no other.
    fn check_result(&mut self, cycle: u64, at: usize) -> Result<(), Failure> {
        let part = &self.open[at];
        if let Some(result) = &part.agreed {
            return part.check(cycle, result);
        }
        if self.is_denied(part) || self.lacks_format(part) {
            return Err(Failure::new(cycle, part, "`denied`", "`ok`"));
        }
        if self.is_ambiguous(part) {
            if part.row.op == Op::Barrier {
                self.align(at);
            } else if !self.rounds.went_on(part.row.target, self.members(part)) {
                let expected = "`mismatch` until a barrier, as all were reset at different counts";
                return Err(Failure::new(cycle, part, expected, "`ok`"));
            }
        }
        let part = &self.open[at];
        let (group, round) = (part.row.target, part.round);
        let mut leaves = BTreeMap::<_, Vec<_>>::new();
        for node in self.members(part) {
            let vectors = leaves.entry(self.scenario.leaf_of(node)).or_default();
            let expected = match self.partners(part).find(|other| other.row.node == node) {
                _ if node == part.row.node => {
                    vectors.extend(part.row.gives().then_some(&*part.data));
                    continue;
                }
                Some(its) if its.terms() == part.terms() && its.may_have_counted() => {
                    vectors.extend(its.row.gives().then_some(&*its.data));
                    continue;
                }
                Some(its) if self.is_open(its) => {
                    format!("`mismatch`, as its round {round} is also {its}")
                }
                Some(its) => format!("no result, as its round {round} has failed in {its}"),
                None => format!("no result until node {node} has come to round {round}"),
            };
            return Err(Failure::new(cycle, part, expected, "`ok`"));
        }
        let result =
            Arc::<[u8]>::from(part.row.op.result_over(&Vec::from_iter(leaves.into_values())));
        part.check(cycle, &result)?;
        for other in self.parts_mut(group).filter(|other| other.round == round) {
            other.agreed = Some(result.clone());
        }
        Ok(())
    }

    /// Starts a common count at a barrier: each member's oldest command in flight, or else its last.
    fn align(&mut self, at: usize) {
        let group = self.open[at].row.target;
        let round = |node| {
            let is_its = |other: &&Part| (other.row.target, other.row.node) == (group, node);
            self.open.iter().find(is_its).map_or(self.rounds.latest(group, node), |it| it.round)
        };
        let rounds: Vec<_> = self.members(&self.open[at]).map(|node| (node, round(node))).collect();
        let common = rounds.iter().map(|(_, round)| *round).max().unwrap_or(0);
        for (node, round) in rounds {
            self.rounds.skip(group, node, common - round);
            for part in self.parts_mut(group).filter(|part| part.row.node == node) {
                part.round += common - round;
            }
        }
    }

    fn check_cause(
        &self,
        cycle: u64,
        part: &Part,
        status: Status,
        history: &History,
    ) -> Result<(), Failure> {
        let (scenario, patience) = (self.scenario, self.scenario.group_patience());
        let is_remote = |node| scenario.crosses(node, part.row.node);
        let spans_leaves = self.members(part).any(is_remote);
        let trips = if spans_leaves { 16 } else { 8 } * scenario.longest_delay();
        let first = self.company(part).map(Part::issued).min().unwrap_or(cycle);
        let since = Some(first.saturating_sub(NEWS_CYCLES + trips));
        let any_member = |when: fn(Last) -> Option<u64>| {
            self.members(part).any(|node| when(history.at(node)) >= since)
        };
        let lost_link = scenario.direct || history.at(part.row.node).link_down >= since;
        // A stall at a third node counts, as its chunk may hold a member's cable.
        let had_trouble = any_member(|last| last.damage) || history.last_stall() >= since;
        let was_slowed = had_trouble || patience < BUSIEST_CYCLES + trips;
        // A window of results may still be on its way, among other messages, when the patience begins.
        let config = &scenario.config;
        let lag = trips + 2 * blocks(config.group_window * config.chunk_bytes, config);
        let has_stopped = part.returned.is_none_or(|last| cycle - last + lag >= patience);
        let has_come = |node| {
            let is_early = |other: &Part| other.issued() + BUSIEST_CYCLES + trips < cycle;
            self.company(part).any(|other| other.row.node == node && is_early(other))
        };
        // Those who wait behind an earlier reduction may not have come, though they are issued.
        let is_one_each = self.company(part).count() <= self.members(part).count();
        let have_all_come = is_one_each && self.members(part).all(has_come);
        let is_overdue = cycle - first >= patience;
        let was_silent = cycle - part.issued() >= 6 * scenario.config.tick() as u64
            && history.last_trouble() >= since;
        // The switch may see a link go before its node does.
        let has_left = |other: &Part| {
            !self.is_open(other) || history.at(other.row.node).link_down >= Some(other.issued())
        };
        let has_timed_out = is_overdue && was_slowed && (had_trouble || has_stopped);
        let has_leaf_lost_link = self
            .members(part)
            .filter(|node| !is_remote(*node))
            .any(|node| history.at(node).link_down.max(history.at(node).uplink_lost) >= since);
        // Its leaf can't tell what the spine has made of a vector that has all gone up.
        let is_in_doubt = spans_leaves
            && (part.record.sent.is_some() || !part.row.gives())
            && (has_leaf_lost_link || has_timed_out);
        // A leaf with no member has a say in the choice of a spine.
        let may_lack_spine = spans_leaves && history.last_trouble() >= since;
        let has_cause = match status {
            Status::Denied => {
                let is_full = self.partners(part).count() + 1 == self.members(part).count();
                self.is_denied(part)
                    || self.lacks_format(part) && (is_full || self.is_ambiguous(part))
            }
            _ if !self.is_member(part) => {
                matches!(status, Status::Unreachable | Status::Unknown) && (lost_link || was_silent)
            }
            Status::Mismatch => {
                self.partners(part).any(|other| other.terms() != part.terms())
                    || self.is_ambiguous(part)
            }
            Status::Unreachable => {
                lost_link
                    || was_silent
                    || self.partners(part).any(has_left)
                    || is_overdue && (was_slowed || may_lack_spine || !have_all_come)
            }
            Status::Failed => {
                any_member(|last| last.link_down)
                    || spans_leaves && any_member(|last| last.uplink_lost)
                    || was_silent
                    || has_timed_out
            }
            Status::Unknown => lost_link || was_silent || is_in_doubt,
            _ => false,
        };
        if has_cause && (part.agreed.is_none() || part.may_have_counted()) {
            return Ok(());
        }
        let actual = format!("`{}`, without its cause ({})", status_name(status), part.progress());
        Err(Failure::new(cycle, part, "`ok`, or a status with a cause", actual))
    }
}
