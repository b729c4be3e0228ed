//! Latency, saturation, fairness and failure in a fabric of leaves and spines.

use crate::bench::lab::{Lab, or};
use crate::bench::table::{Column, Format::*, Table};
use crate::bench::{
    Backlog, Permutation, bystander, crossing_pairs, lone_reads, saturated, spine_cut,
    with_fixed_routing, with_half_the_uplinks,
};
use crate::input::{bad, counted};
use crate::workload::{Mix, Pattern, Traffic, blocks};
use crate::{Engine, Op, Scenario};
use anyhow::Result;
use serde_json::json;

/// The usual run has time for so many messages on each link, and these cycles at least.
const MESSAGES: u64 = 240;
const LEAST_CYCLES: u64 = 6000;
/// The load under which a spine is cut. One of two spines can carry it.
const CUT_LOAD: f64 = 0.4;

const LATENCY_COLUMNS: &[Column] = &[
    ("link_delay", "Cycles a cable", Number(0)),
    ("size", "Bytes", Number(0)),
    ("lone_switch", "A lone switch", Number(0)),
    ("within_a_leaf", "Within a leaf", Number(0)),
    ("between_leaves", "Between leaves", Number(0)),
];

const UNIFORM_COLUMNS: &[Column] = &[
    ("op", "Operation", Text),
    ("size", "Bytes", Number(0)),
    ("adaptive", "Adaptive", Percent),
    ("fixed", "Fixed", Percent),
    ("ideal", "Ideal", Percent),
];

const PERMUTATION_COLUMNS: &[Column] = &[
    ("op", "Operation", Text),
    ("size", "Bytes", Number(0)),
    ("permutation", "Permutation", Text),
    ("adaptive", "Adaptive", Percent),
    ("adaptive_least", "Slowest pair", Percent),
    ("fixed", "Fixed", Percent),
    ("fixed_least", "Slowest pair", Percent),
];

const WORST_COLUMNS: &[Column] = &[
    ("op", "Operation", Text),
    ("size", "Bytes", Number(0)),
    ("adaptive", "Adaptive", Percent),
    ("adaptive_permutation", "Under", Text),
    ("fixed", "Fixed", Percent),
    ("fixed_permutation", "Under", Text),
];

const FAIRNESS_COLUMNS: &[Column] = &[
    ("op", "Operation", Text),
    ("size", "Bytes", Number(0)),
    ("pattern", "To", Text),
    ("saturation", "Mean", Percent),
    ("jain", "Jain's index", Number(3)),
    ("lost", "Lost", Number(0)),
    ("shares", "Each node", Percent),
];

const INCAST_COLUMNS: &[Column] = &[
    ("op", "Operation", Text),
    ("size", "Bytes", Number(0)),
    ("alone", "Alone", Percent),
    ("beside_incast", "Beside the incast", Percent),
    ("kept", "Kept", Percent),
    ("incast", "The incast", Percent),
];

const CUT_COLUMNS: &[Column] = &[
    ("operations", "Operations", Number(0)),
    ("failed", "Failed", Number(0)),
    ("retransmissions", "Sent again", Number(0)),
    ("cycles_to_leave", "Cycles to leave it", Number(0)),
    ("cycles_to_recover", "To recover", Number(0)),
];

/// Each operation in each size.
pub fn backlogs(lab: &Lab) -> Result<Vec<Backlog>> {
    let Lab { options, fabric } = lab;
    if fabric.leaf_nodes() < 2 {
        return Err(bad("the bench `tiers` needs two nodes or more on a leaf"));
    }
    let op = |mix: &Mix| match mix {
        Mix::Read => Ok(Op::Read),
        Mix::Write => Ok(Op::Write),
        Mix::Mixed => Err(bad("the bench `tiers` measures reads and writes apart, not `mixed`")),
    };
    let mut backlogs = vec![];
    for &size in or(&options.sizes, &[fabric.config.chunk_bytes]) {
        let usual = blocks(size, &fabric.config).saturating_mul(MESSAGES).max(LEAST_CYCLES);
        for mix in or(&options.ops, &[Mix::Read, Mix::Write]) {
            let backlog = Backlog { op: op(mix)?, size, cycles: options.cycles.unwrap_or(usual) };
            backlog.count(fabric)?;
            uniform(backlog).rate(fabric.nodes, &fabric.config)?;
            backlogs.push(backlog);
        }
    }
    Ok(backlogs)
}

fn uniform(Backlog { op, size, cycles }: Backlog) -> Traffic {
    let ops = if op == Op::Read { Mix::Read } else { Mix::Write };
    Traffic::new(Pattern::Uniform, ops, size).with_load(1.0).with_cycles(cycles)
}

/// Each of `firsts` with each of `seconds`.
fn product<'a, A: Copy, B>(firsts: &[A], seconds: &'a [B]) -> Vec<(A, &'a B)> {
    firsts.iter().flat_map(|first| seconds.iter().map(|second| (*first, second))).collect()
}

pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let backlogs = backlogs(lab)?;
    let routings = [lab.fabric.clone(), with_fixed_routing(&lab.fabric)?];
    let mut tables = vec![latency(lab)?, saturation(lab, &backlogs, &routings)?];
    tables.extend(permutations(lab, &backlogs, &routings)?);
    tables.extend([fairness(lab, &backlogs)?, incast(lab, &backlogs)?, cut(lab, backlogs[0])?]);
    Ok(tables)
}

fn latency(lab: &Lab) -> Result<Table> {
    let mut delays = vec![0, lab.fabric.link_delay];
    delays.dedup();
    let cases = product(&delays, &[8, 64]);
    let results = lab.each("reads", &cases, |&(link_delay, size)| {
        lone_reads(&Scenario { link_delay, ..lab.fabric.clone() }, *size)
    })?;
    let note = "Cycles until it completes. It crosses four cables, or eight between leaves.";
    let mut table = Table::new("tiers-latency", "A lone read", note, LATENCY_COLUMNS);
    for ((delay, size), it) in cases.iter().zip(results) {
        table.push(json!([delay, size, it.lone_switch, it.within_a_leaf, it.between_leaves]));
    }
    Ok(table)
}

fn saturation(lab: &Lab, backlogs: &[Backlog], routings: &[Scenario]) -> Result<Table> {
    let cases = product(backlogs, routings);
    let results = lab.each("uniform", &cases, |(it, fabric)| saturated(fabric, &uniform(*it)))?;
    let note = "Saturation, as in the bench `saturation`.";
    let mut table = Table::new("tiers-uniform", "Uniform traffic", note, UNIFORM_COLUMNS);
    for (Backlog { op, size, .. }, both) in backlogs.iter().zip(results.chunks(2)) {
        let [adaptive, fixed, ideal] =
            [both[0].edm, both[1].edm, both[0].ideal].map(|it| it.saturation);
        table.push(json!([op.to_string(), size, adaptive, fixed, ideal]));
    }
    Ok(table)
}

fn permutations(lab: &Lab, backlogs: &[Backlog], routings: &[Scenario]) -> Result<[Table; 2]> {
    let candidates = Permutation::candidates(&lab.fabric);
    let cases = product(&product(backlogs, &candidates), routings);
    let results = lab.each("permutations", &cases, |((backlog, permutation), fabric)| {
        backlog.shares(fabric, &permutation.pairs)
    })?;
    let note = "Saturation, while each node sends to one other on every tag.";
    let mut all = Table::new("tiers-permutations", "Permutations", note, PERMUTATION_COLUMNS);
    let note = "The least saturation of those above, for each kind of routing.";
    let mut worst = Table::new("tiers-worst", "The worst permutation", note, WORST_COLUMNS);
    for (backlog, results) in backlogs.iter().zip(results.chunks(2 * candidates.len())) {
        let (op, size) = (backlog.op.to_string(), backlog.size);
        let named = || candidates.iter().map(|it| &it.name).zip(results.chunks(2));
        for (name, both) in named() {
            let [adaptive, fixed] = [0, 1].map(|at| (both[at].mean(), both[at].least()));
            all.push(json!([op, size, name, adaptive.0, adaptive.1, fixed.0, fixed.1]));
        }
        let [adaptive, fixed] = [0, 1].map(|at| {
            let means = named().map(|(name, both)| (both[at].mean(), name));
            means.min_by(|one, other| one.0.total_cmp(&other.0)).expect("there is a shift")
        });
        worst.push(json!([op, size, adaptive.0, adaptive.1, fixed.0, fixed.1]));
    }
    Ok([all, worst])
}

fn fairness(lab: &Lab, backlogs: &[Backlog]) -> Result<Table> {
    let fabric = with_half_the_uplinks(&lab.fabric)?;
    let patterns = [
        ("the next leaf", Permutation::shift(&fabric, fabric.leaf_nodes()).pairs),
        ("all other leaves", crossing_pairs(&fabric)),
    ];
    let cases = product(backlogs, &patterns);
    let results = lab
        .each("fairness", &cases, |(backlog, (_, pairs))| backlog.drained_shares(&fabric, pairs))?;
    let note = format!(
        "Each leaf has {}, and all data crosses a spine. A node's share is the saturation of the messages \
         that it issues.\nLost are operations that failed, and anything that was dropped, given up or sent again.",
        counted(fabric.config.uplinks, "uplink")
    );
    let mut table = Table::new("tiers-fairness", "Half as many uplinks", &note, FAIRNESS_COLUMNS);
    for ((Backlog { op, size, .. }, (name, _)), it) in cases.iter().zip(results) {
        table.push(json!([
            op.to_string(),
            size,
            name,
            it.mean(),
            it.fairness(),
            it.lost,
            it.rates
        ]));
    }
    Ok(table)
}

fn incast(lab: &Lab, backlogs: &[Backlog]) -> Result<Table> {
    let results = lab.each("incast", backlogs, |backlog| bystander(&lab.fabric, *backlog))?;
    let note = "Budgeted blocks a cycle from the last node to node 1, while every other node outside leaf 0 \
                sends to node 0.\nThe data goes one way and its control blocks the other, so a rate may pass 100%.";
    let mut table = Table::new("tiers-incast", "A flow beside an incast", note, INCAST_COLUMNS);
    for (Backlog { op, size, .. }, it) in backlogs.iter().zip(results) {
        let kept = it.beside_incast / it.alone;
        table.push(json!([op.to_string(), size, it.alone, it.beside_incast, kept, it.incast]));
    }
    Ok(table)
}

fn cut(lab: &Lab, Backlog { size, cycles, .. }: Backlog) -> Result<Table> {
    let table = |note: &str| Table::new("tiers-cut", "A spine is cut", note, CUT_COLUMNS);
    if lab.fabric.engine == Engine::Model {
        return Ok(table("Not measured, as the model has no faults. Use --engine verilator."));
    } else if lab.fabric.tiers.is_some_and(|tiers| tiers.spines == 1) {
        return Ok(table("Not measured, as there is no other spine to move to."));
    }
    let traffic =
        Traffic::new(Pattern::Uniform, Mix::Mixed, size).with_load(CUT_LOAD).with_cycles(cycles);
    let mut table = table(&format!(
        "Uniform reads and writes of {size} B at a load of {CUT_LOAD}, while spine 0 goes dark for good. It has \
         been left once no leaf has that uplink in use.\nThe fabric has recovered once all that was issued until \
         then has completed."
    ));
    for it in lab.each("cut", &[traffic], |traffic| spine_cut(&lab.fabric, traffic))? {
        let (left, recovered) = (it.cycles_to_leave, it.cycles_to_recover);
        table.push(json!([it.operations, it.failed, it.retransmissions, left, recovered]));
    }
    Ok(table)
}
