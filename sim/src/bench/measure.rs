//! Latency, saturation and goodput: of a fabric, and of the ideal switch under the same messages.

use super::ideal;
use super::lab::few_nodes;
use crate::input::bad;
use crate::report::status_name;
use crate::split::Split;
use crate::workload::{Budget, Pattern, Traffic};
use crate::{Op, Record, Row, Scenario, Status, simulate};
use anyhow::{Result, bail, ensure};
use edm_hdl::Config;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A steady run leaves out one part in this many, at its start, while the queues fill.
pub const WARM_UP_PARTS: u64 = 4;
/// The load that keeps every tag busy.
const OVERLOAD: f64 = 2.0;
/// Each of a few lone messages is timed this often, as a credit or an idle block may delay one try, and on a
/// cable that outlasts a retry period the first waits for its session.
const LONE_TRIES: usize = 2;
const FEW_MESSAGES: usize = 4;

/// How a fabric did. A read is delivered when it completes, and a write when it is placed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measures {
    /// The messages that the latencies are of.
    pub messages: usize,
    /// Cycles from the one in which a message was due to its delivery.
    pub mean: f64,
    pub p99: u64,
    pub max: u64,
    /// The mean of those cycles beyond what the message takes alone.
    pub wait: f64,
    /// The delivered messages' budgeted blocks, over those that the links could carry.
    pub saturation: f64,
    /// Their payload, over 8 B a cycle a link.
    pub goodput: f64,
}

/// A fabric beside its limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Cycles until the last message completed.
    pub cycles: u64,
    pub edm: Measures,
    pub ideal: Measures,
}

/// Runs these reads and writes on the fabric of `fabric`, from empty queues until they are empty
/// again, and measures all of that.
pub fn burst(fabric: &Scenario, messages: &[Row]) -> Result<Comparison> {
    let run = Run::new(fabric, messages, Budget::BothWays)?;
    let whole = |deliveries: &[u64]| 0..deliveries.iter().max().map_or(0, |last| last + 1);
    run.compare(fabric.nodes as f64, 0..u64::MAX, [whole(&run.real), whole(&run.ideal)])
}

/// Runs generated traffic until all of it is delivered. The latencies are of the messages that fell
/// due after the first quarter, and the rates are of those cycles.
pub fn steady(fabric: &Scenario, traffic: &Traffic) -> Result<Comparison> {
    let messages = traffic.rows(fabric.nodes, &fabric.config, fabric.seed)?;
    let window = traffic.cycles / WARM_UP_PARTS..traffic.cycles;
    let run = Run::new(fabric, &messages, traffic.budget())?;
    run.compare(traffic.links(fabric.nodes), window.clone(), [window.clone(), window])
}

/// Offers twice what the links carry, for half of `traffic.cycles`, whatever `traffic.load` is. The
/// rates are of the time until the first node runs out of messages, without its first quarter;
/// the ideal switch's are of the middle half of `traffic.cycles`. The
/// latencies are those of a growing backlog, and mean little.
pub fn saturated(fabric: &Scenario, traffic: &Traffic) -> Result<Comparison> {
    if traffic.pattern == Pattern::HotSpot {
        return Err(bad("a hot spot has no one saturation, as its links fill at different loads"));
    }
    let ideal_window =
        traffic.cycles / WARM_UP_PARTS..traffic.cycles - traffic.cycles / WARM_UP_PARTS;
    let cycles = (traffic.cycles as f64 / OVERLOAD).ceil() as u64;
    let traffic = Traffic { load: OVERLOAD, cycles, ..*traffic };
    let messages = traffic.rows(fabric.nodes, &fabric.config, fabric.seed)?;
    let run = Run::new(fabric, &messages, traffic.budget())?;
    let last_issues: BTreeMap<_, _> =
        run.records.iter().map(|record| (record.node, record.issued)).collect();
    let end = last_issues.into_values().flatten().min().unwrap_or(0).max(cycles);
    run.compare(traffic.links(fabric.nodes), 0..cycles, [end / WARM_UP_PARTS..end, ideal_window])
}

/// The cycles that each of these reads and writes takes until it is delivered, with nothing in its way.
/// They go between two leaves if `crosses`, and else through one switch.
pub fn lone_latencies(
    fabric: &Scenario,
    messages: &[(Op, usize)],
    crosses: bool,
) -> Result<Vec<u64>> {
    let tries = if messages.len() > FEW_MESSAGES { 1 } else { LONE_TRIES };
    let mut scenario = few_nodes(fabric)?;
    let target = if crosses { scenario.leaf_nodes() } else { 1 % scenario.leaf_nodes() };
    let mut counts = vec![];
    for &(op, length) in messages.iter().flat_map(|message| std::iter::repeat_n(message, tries)) {
        let (_, transfers) =
            Split::new(&[Row::new(0, op, target, 0, length)], fabric.config.max_length);
        counts.push(transfers.len());
        scenario.rows.extend(transfers.into_iter().chain([Row::fence(0)]));
    }
    let records = run(scenario)?;
    let mut rest = &records[..];
    let latency = |count| {
        let transfers = rest.split_off(..count).expect("each transfer has a record");
        transfers.iter().filter_map(delivery).max().unwrap_or(0) - transfers[0].issued.unwrap_or(0)
    };
    let latencies: Vec<_> = counts.into_iter().map(latency).collect();
    Ok(latencies.chunks(tries).flat_map(|tries| tries.iter().copied().min()).collect())
}

/// The records of a scenario's rows, all of which must succeed. The memories grow to hold them.
fn run(mut scenario: Scenario) -> Result<Vec<Record>> {
    let ends = scenario.rows.iter().map(|row| row.range().end);
    scenario.memory = ends.fold(scenario.memory, u64::max).min(1 << scenario.config.address_bits);
    let mut records = simulate(&scenario)?.operations;
    for record in &mut records {
        record.data = vec![];
        if !has_succeeded(record) {
            let status = record.status.map_or("never".into(), status_name);
            bail!("{} completed `{status}`, so nothing is measured", scenario.rows[record.row]);
        }
    }
    Ok(records)
}

pub fn has_succeeded(record: &Record) -> bool {
    matches!(record.status, Some(Status::Ok | Status::Placed))
}

/// The cycle in which a read completed, or a write was placed.
pub fn delivery(record: &Record) -> Option<u64> {
    record.placed.or(record.completed.filter(|_| has_succeeded(record)))
}

/// Messages that have all been delivered.
struct Run<'a> {
    config: &'a Config,
    messages: &'a [Row],
    records: Vec<Record>,
    budget: Budget,
    /// For each message, the cycles that it takes alone, and those of its deliveries.
    lone: Vec<u64>,
    real: Vec<u64>,
    ideal: Vec<u64>,
}

impl<'a> Run<'a> {
    fn new(fabric: &'a Scenario, messages: &'a [Row], budget: Budget) -> Result<Self> {
        let is_plain = |row: &Row| matches!(row.op, Op::Read | Op::Write);
        ensure!(messages.iter().all(is_plain), "only reads and writes are measured");
        let (split, transfers) = Split::new(messages, fabric.config.max_length);
        let mut scenario = fabric.clone();
        scenario.rows = transfers;
        let records = split.join(run(scenario)?);

        let kind = |row: &Row| (fabric.crosses(row.node, row.target), (row.op, row.length));
        let kinds: BTreeSet<_> = messages.iter().map(kind).collect();
        let mut lone = BTreeMap::new();
        for kinds in Vec::from_iter(kinds).chunk_by(|one, other| one.0 == other.0) {
            let messages: Vec<_> = kinds.iter().map(|(_, message)| *message).collect();
            lone.extend(kinds.iter().copied().zip(lone_latencies(fabric, &messages, kinds[0].0)?));
        }
        let lone: Vec<_> = messages.iter().map(|row| lone[&kind(row)]).collect();
        let real = records.iter().map(|it| delivery(it).expect("it has succeeded")).collect();
        let ideal = messages.iter().zip(&lone).zip(ideal::waits(messages, fabric, budget));
        let ideal = ideal.map(|((row, lone), wait)| row.cycle + lone + wait).collect();
        Ok(Self { config: &fabric.config, messages, records, budget, lone, real, ideal })
    }

    /// The latencies are of the messages that fall `due` in those cycles. The rates are of the
    /// `windows`: the real fabric's, and the ideal switch's.
    fn compare(&self, links: f64, due: Range<u64>, windows: [Range<u64>; 2]) -> Result<Comparison> {
        let edm = self.measure(&self.real, links, &due, &windows[0]);
        let ideal = self.measure(&self.ideal, links, &due, &windows[1]);
        let cycles = self.records.iter().filter_map(|record| record.completed).max();
        match (cycles, edm, ideal) {
            (Some(last), Some(edm), Some(ideal)) => Ok(Comparison { cycles: last + 1, edm, ideal }),
            _ => Err(bad("no message falls due in the cycles that are measured")),
        }
    }

    fn measure(
        &self,
        deliveries: &[u64],
        links: f64,
        due: &Range<u64>,
        window: &Range<u64>,
    ) -> Option<Measures> {
        let (mut latencies, mut alone, mut carried, mut bytes) = (vec![], 0, 0, 0);
        for ((row, lone), delivery) in self.messages.iter().zip(&self.lone).zip(deliveries) {
            if due.contains(&row.cycle) {
                latencies.push(delivery - row.cycle);
                alone += lone;
            }
            if window.contains(delivery) {
                carried += self.budget.blocks(row.op, row.length, self.config);
                bytes += row.length;
            }
        }
        latencies.sort_unstable();
        let (messages, max) = (latencies.len(), *latencies.last()?);
        let mean = latencies.iter().sum::<u64>() as f64 / messages as f64;
        let slots = links * (window.end - window.start) as f64;
        Some(Measures {
            messages,
            mean,
            p99: latencies[(messages * 99).div_ceil(100) - 1],
            max,
            wait: mean - alone as f64 / messages as f64,
            saturation: carried as f64 / slots,
            goodput: bytes as f64 / 8.0 / slots,
        })
    }
}
