//! The benches. Each is one file here and one variant of [`Bench`], and `cable.rs` is a short example.

pub mod area;
mod cable;
mod eager;
mod formats;
mod load;
mod planes;
pub mod reduce;
mod reducer;
mod saturation;
mod scheduler;
mod stages;
mod tiers;
mod traces;
pub mod ycsb;

use super::lab::{Lab, Options, or};
use super::table::Table;
use crate::input::bad;
use crate::workload::{Mix, Pattern, Traffic};
use anyhow::Result;
use clap::ValueEnum;

pub use area::AreaRow;

/// Nanoseconds in a cycle, which is one 66-bit block, at 10.3125 and at 25.78125 Gbaud.
const NS_AT_10G: f64 = 6.4;
const NS_AT_25G: f64 = 2.56;
const USUAL_MOST_MESSAGES: f64 = 800_000.0;

/// Something to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
#[non_exhaustive]
pub enum Bench {
    /// Unloaded latency, stage by stage
    Stages,
    /// A lone write's latency against the cables' length
    Cable,
    /// Latency and goodput against load, in the steady state
    Load,
    /// The most load that is carried
    Saturation,
    /// Latency on each --trace, from empty queues until they are empty again
    Traces,
    /// Recovery against go-back-N, with 1% of messages lost (runs real cores)
    Loss,
    /// Goodput on up to four planes, and the time to move off one that fails (runs real cores)
    Planes,
    /// The scheduler's area and Fmax against its ports (needs yosys and nextpnr)
    Scheduler,
    /// An all-reduce in the switches against a ring of writes, and each format's rate and error (runs real cores)
    Reduce,
    /// The reducer's area and Fmax, and each format's area (needs yosys and nextpnr)
    Reducer,
    /// Each core's area and Fmax (needs yosys and nextpnr, and takes hours)
    Area,
    /// A key-value store under YCSB A, B and F (needs the tools of `edm run`)
    Ycsb,
    /// Leaves and spines: latency, routing, fairness, an incast and a cut spine [default: 4 of each, 16 nodes]
    Tiers,
}

impl Bench {
    pub(super) fn run(self, lab: &Lab) -> Result<Vec<Table>> {
        match self {
            Self::Stages => stages::run(lab),
            // No write to another leaf is eager.
            Self::Cable if lab.fabric.tiers.is_some() => cable::run(lab),
            Self::Cable => Ok(cable::run(lab)?.into_iter().chain([eager::run(lab)?]).collect()),
            Self::Load => load::run(lab),
            Self::Saturation => saturation::run(lab),
            Self::Traces => traces::run(lab),
            Self::Loss => planes::loss(lab),
            Self::Planes => planes::planes(lab),
            Self::Scheduler => scheduler::run(lab),
            Self::Reduce => reduce::run(lab),
            Self::Reducer => reducer::run(lab),
            Self::Area => area::run(lab),
            Self::Ycsb => ycsb::run(lab),
            Self::Tiers => tiers::run(lab),
        }
    }

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn takes_leaves(self) -> bool {
        matches!(
            self,
            Self::Cable | Self::Load | Self::Saturation | Self::Traces | Self::Reduce | Self::Tiers
        )
    }

    /// Refuses bad input that would otherwise show only after the benches before this one.
    pub(super) fn check(self, lab: &Lab) -> Result<()> {
        match self {
            Self::Traces => {
                lab.options.traces.iter().try_for_each(|path| traces::load(lab, path).map(drop))
            }
            Self::Load => load::curves(lab).map(drop),
            Self::Saturation => saturation::runs(lab).map(drop),
            Self::Loss | Self::Planes => planes::fabric(lab, 4).map(drop),
            Self::Scheduler => scheduler::configs(lab).map(drop),
            Self::Reduce => reduce::fabric(lab).map(drop),
            Self::Reducer => reducer::configs(lab).map(drop),
            Self::Area => area::rows(lab).map(drop),
            Self::Ycsb => ycsb::check(lab),
            Self::Tiers => tiers::backlogs(lab).map(drop),
            _ => Ok(()),
        }
    }

    /// Those that are named, or else all that need no file and no tool, with those that an option is
    /// for. An option that no named bench reads is refused.
    pub(super) fn chosen(options: &Options) -> Result<Vec<Self>> {
        let generated: &[_] = &[Self::Load, Self::Saturation];
        let sized: &[_] = &[Self::Load, Self::Saturation, Self::Tiers];
        let fitted: &[_] = &[Self::Scheduler, Self::Reducer];
        let uses = [
            ("--traffic", !options.patterns.is_empty(), generated),
            ("--ops", !options.ops.is_empty(), sized),
            ("--size", !options.sizes.is_empty(), sized),
            ("--cycles", options.cycles.is_some(), sized),
            ("--loads", !options.loads.is_empty(), &[Self::Load]),
            ("--trace", !options.traces.is_empty(), &[Self::Traces]),
            ("--ports", !options.ports.is_empty(), fitted),
            ("--device", options.device.is_some(), fitted),
            ("--rows", !options.rows.is_empty(), &[Self::Area]),
            ("--seeds", options.seeds.is_some(), &[Self::Area]),
        ];
        let usual = [Self::Stages, Self::Cable, Self::Load, Self::Saturation];
        let usual = &usual[usize::from(options.tiers.is_some())..];
        let mut benches = or(&options.benches, usual).to_vec();
        for (option, _, readers) in uses.into_iter().filter(|(_, is_used, _)| *is_used) {
            // `area` takes hours, so no slip such as --seeds for --seed may start it.
            if options.benches.is_empty() && readers != [Self::Area] {
                let is_implied = |reader: &&Self| !matches!(reader, Self::Reducer | Self::Tiers);
                benches.extend(readers.iter().filter(is_implied));
            } else if !readers.iter().any(|reader| benches.contains(reader)) {
                let name = readers[0].name();
                return Err(bad(format!(
                    "{option} is for benches such as `{name}`, and none is named"
                )));
            }
        }
        if benches.contains(&Self::Traces) && options.traces.is_empty() {
            return Err(bad("the bench `traces` needs --trace FILE"));
        }
        if let Some(bench) = benches.iter().find(|it| options.tiers.is_some() && !it.takes_leaves())
        {
            return Err(bad(format!(
                "the bench `{}` is of one switch, so it can't run with --leaves or beside `tiers`",
                bench.name()
            )));
        }
        benches.sort_unstable();
        benches.dedup();
        Ok(benches)
    }
}

/// Each combination of the patterns, operations and sizes that the arguments name. If they name none,
/// it is each of `usual` that the configuration can carry. `cycles` gives the usual length of a run.
fn traffics(
    lab: &Lab,
    usual: &[(Pattern, Mix, usize)],
    most_load: f64,
    cycles: impl Fn(&Traffic) -> u64,
) -> Result<Vec<Traffic>> {
    let Options { patterns, ops, sizes, .. } = lab.options;
    let (first, mut kinds) = (Traffic::default(), vec![]);
    if patterns.is_empty() && ops.is_empty() && sizes.is_empty() {
        kinds.extend(usual.iter().filter(|(.., size)| *size <= lab.fabric.config.max_length));
    } else {
        for pattern in or(patterns, &[first.pattern]) {
            for size in or(sizes, &[first.size]) {
                kinds.extend(or(ops, &[first.ops]).iter().map(|ops| (*pattern, *ops, *size)));
            }
        }
    }
    let traffic = |(pattern, ops, size)| {
        let traffic = Traffic { pattern, ops, size, ..first };
        let (nodes, config) = (lab.fabric.nodes, &lab.fabric.config);
        // A usual run keeps within the limit on messages, however many nodes there are.
        let rate = Traffic { load: most_load, cycles: 1, ..traffic }.rate(nodes, config)?;
        let usual = cycles(&traffic).min((USUAL_MOST_MESSAGES / rate) as u64);
        let traffic =
            Traffic { load: most_load, cycles: lab.options.cycles.unwrap_or(usual), ..traffic };
        traffic.rate(nodes, config).map(|_| traffic)
    };
    kinds.into_iter().map(traffic).collect()
}
