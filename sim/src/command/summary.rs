//! The report of `edm sim`, as text and as JSON.

use super::Policy;
use crate::input::counted;
use crate::report::status_name;
use crate::stages::Stages;
use crate::workload::Traffic;
use crate::{Engine, Failure, FrameCounts, Op, Record, Report, Scenario, Tiers};
use edm_hdl::Config;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

/// Up to this many operations are listed one by one.
const MOST_LISTED: usize = 20;

#[derive(Serialize)]
pub struct Summary<'a> {
    engine: Engine,
    nodes: usize,
    direct: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    tiers: Option<Tiers>,
    seed: u64,
    policy: Policy,
    link_delay: u64,
    ppm: f64,
    frame_share: f64,
    memory: u64,
    config: &'a Config,
    pub traffic: Option<Traffic>,
    pub bring_up_cycles: u64,
    cycles: u64,
    operations: usize,
    /// More than the operations, if a trace's messages were split.
    pub transfers: usize,
    statuses: BTreeMap<String, usize>,
    latency: Vec<Latency>,
    pub stages: Vec<Stages>,
    frames: FrameCounts,
    counters: &'a BTreeMap<String, u64>,
    pub warnings: Vec<String>,
    /// The commands that open the waveform.
    pub viewers: Vec<String>,
    pub failure: Option<&'a Failure>,
    pub replay: Option<String>,
    #[serde(skip)]
    records: &'a [Record],
}

/// The cycles that one kind of operation took between two of its moments.
#[derive(Serialize)]
struct Latency {
    op: &'static str,
    from: &'static str,
    to: &'static str,
    count: usize,
    min: u64,
    median: u64,
    mean: f64,
    p99: u64,
    max: u64,
}

type Span = (&'static str, &'static str, fn(&Record) -> Option<u64>);

const SPANS: [Span; 3] = [
    ("issued", "placed", Record::latency_to_placed),
    ("issued", "completed", Record::latency),
    ("cycle", "completed", |record| Some(record.completed? - record.cycle)),
];

impl Latency {
    fn of(records: &[Record], op: Op, (from, to, measure): Span) -> Option<Self> {
        let records = records.iter().filter(|record| record.op == op);
        let mut cycles: Vec<_> = records.filter_map(measure).collect();
        cycles.sort_unstable();
        let (count, min, max) = (cycles.len(), *cycles.first()?, *cycles.last()?);
        let percentile = |percent: usize| cycles[(count * percent).div_ceil(100) - 1];
        let (median, p99) = (percentile(50), percentile(99));
        let mean = cycles.iter().sum::<u64>() as f64 / count as f64;
        Some(Self { op: op.name(), from, to, count, min, median, mean, p99, max })
    }
}

impl<'a> Summary<'a> {
    pub fn new(scenario: &'a Scenario, report: &'a Report) -> Self {
        let records = &report.operations[..];
        let mut statuses = BTreeMap::new();
        for status in records.iter().filter_map(|record| record.status) {
            *statuses.entry(status_name(status)).or_default() += 1;
        }
        let latencies =
            |op| SPANS.into_iter().filter_map(move |span| Latency::of(records, op, span));
        Self {
            engine: scenario.engine,
            nodes: scenario.nodes,
            direct: scenario.direct,
            tiers: scenario.tiers,
            seed: scenario.seed,
            policy: if scenario.srpt { Policy::Srpt } else { Policy::Fcfs },
            link_delay: scenario.link_delay,
            ppm: scenario.ppm,
            frame_share: scenario.frame_share as f64 / 16.0,
            memory: scenario.memory,
            config: &scenario.config,
            traffic: None,
            bring_up_cycles: 0,
            cycles: report.cycles,
            operations: records.len(),
            transfers: records.len(),
            statuses,
            latency: Op::all().flat_map(latencies).collect(),
            stages: vec![],
            frames: report.frames,
            counters: &report.counters,
            warnings: vec![],
            viewers: vec![],
            failure: None,
            replay: None,
            records,
        }
    }

    fn list_operations(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{:55}cycles from issue to", "")?;
        writeln!(
            f,
            "row  operation       path      bytes  status      issued   placed  completed"
        )?;
        let cell = |cycles: Option<u64>| cycles.map_or("-".into(), |cycles| cycles.to_string());
        for record in self.records {
            let Record { row, op, length, .. } = record;
            let group = if op.is_reduction() { "g" } else { "" };
            let path = format!("{} > {group}{}", record.node, record.target);
            let status = record.status.map_or("-".into(), status_name);
            let [issued, placed, completed] =
                [record.issued, record.latency_to_placed(), record.latency()].map(cell);
            write!(f, "{row:>3}  {op:16}{path:9}{length:>6}  {status:11}")?;
            writeln!(f, "{issued:>7}{placed:>9}{completed:>11}")?;
        }
        Ok(())
    }

    fn list_latencies(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = 1 + self.latency.iter().map(|it| it.op.len()).fold(14, usize::max);
        write!(f, "{:1$}", "latency in cycles", width + 22)?;
        writeln!(
            f,
            "{:>8}{:>8}{:>8}{:>10}{:>8}{:>8}",
            "count", "min", "median", "mean", "p99", "max"
        )?;
        for Latency { op, from, to, count, min, median, mean, p99, max } in &self.latency {
            let span = format!("{from} to {to}");
            writeln!(
                f,
                "{op:width$}{span:22}{count:>8}{min:>8}{median:>8}{mean:>10.1}{p99:>8}{max:>8}"
            )?;
        }
        Ok(())
    }
}

/// The counts that are not zero.
fn list<T: fmt::Display + Default + PartialEq>(counts: &BTreeMap<String, T>) -> String {
    let counts = counts.iter().filter(|(_, count)| **count != T::default());
    let counts: Vec<_> = counts.map(|(name, count)| format!("{name} {count}")).collect();
    if counts.is_empty() { "none".into() } else { counts.join(", ") }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { engine, nodes, seed, config, cycles, operations, .. } = self;
        let (switch, on_each) = match self.tiers {
            Some(Tiers { leaves, spines, .. }) => (
                format!("on {leaves} leaves and {}", counted(spines, "spine")),
                nodes.div_ceil(leaves),
            ),
            None => (format!("on a {}-port switch", config.ports.max(*nodes)), *nodes),
        };
        // The model has a port for each node, whatever the configuration says.
        let is_widened = on_each > config.ports;
        let settings =
            edm_bsp::describe(config) + if is_widened { ", and widened by the model" } else { "" };
        writeln!(
            f,
            "{nodes} nodes {}, {engine} engine, seed {seed}\nConfiguration: {settings}\n",
            if self.direct { "back to back" } else { &switch },
        )?;
        if *operations > MOST_LISTED {
            self.list_latencies(f)?;
            writeln!(f)?;
        } else if *operations > 0 {
            self.list_operations(f)?;
            writeln!(f)?;
        }
        self.stages.iter().try_for_each(|stages| writeln!(f, "{stages}"))?;
        let FrameCounts { sent, received, .. } = self.frames;
        writeln!(f, "Statuses  {}", list(&self.statuses))?;
        if self.transfers > *operations {
            writeln!(f, "Split     into {} transfers", self.transfers)?;
        }
        writeln!(f, "Frames    {sent} sent, {received} received")?;
        writeln!(f, "Counters  {}", list(self.counters))?;
        for (label, viewer) in ["Waveform", "      or"].iter().zip(&self.viewers) {
            writeln!(f, "{label}  {viewer}")?;
        }
        match self.failure {
            Some(failure) => writeln!(f, "FAILED in cycle {}.", failure.cycle),
            None => writeln!(
                f,
                "Passed: {} in {cycles} cycles, with every byte and frame checked.",
                counted(*operations, "operation")
            ),
        }
    }
}
