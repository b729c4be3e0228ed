//! How many nodes a run has.

use super::{Options, about_row};
use crate::input::bad;
use crate::workload::Workload;
use crate::{Engine, Model, Op, Row, Tiers};
use anyhow::Result;
use edm_hdl::Config;
use std::ops::RangeInclusive;

pub const NODES: RangeInclusive<usize> = 2..=32;

/// The most nodes that an engine runs. The model gives any configuration a port for each.
pub fn most_nodes(engine: Engine, config: Option<&Config>, tiers: Option<Tiers>) -> usize {
    match (engine, tiers) {
        (Engine::Model, _) | (_, Some(_)) => Model::MOST_NODES,
        _ => config.map_or(*NODES.end(), |config| config.ports),
    }
}

/// The highest node that a row names.
fn highest(row: &Row) -> usize {
    match row.op {
        Op::Broadcast => row.node.max(row.address as usize),
        op if op == Op::Fence || op.is_reduction() => row.node,
        _ => row.node.max(row.target),
    }
}

/// Refuses an option that names a node beyond the first `count`.
pub fn check_named_nodes<'a>(
    mut named: impl Iterator<Item = (&'a str, usize)>,
    count: usize,
) -> Result<()> {
    named.find(|(_, node)| *node >= count).map_or(Ok(()), |(option, node)| {
        Err(bad(format!("{option} names node {node}, and the last is {}", count - 1)))
    })
}

pub fn count_nodes(
    options: &Options,
    workload: &mut Workload,
    config: Option<&Config>,
) -> Result<usize> {
    let ports = if options.direct { 2 } else { most_nodes(options.engine, config, options.tiers) };
    let limit = match config {
        _ if options.direct => "--direct joins nodes 0 and 1".into(),
        _ if options.engine == Engine::Model => format!("the model has {ports} ports at most"),
        _ if options.tiers.is_some() => format!("a fabric has {ports} nodes at most"),
        Some(_) => format!("the configuration's switch has {ports} ports"),
        None => format!("a switch has {ports} ports at most, but on --engine model"),
    };
    if let Some(nodes) = options.nodes.filter(|nodes| *nodes > ports) {
        return Err(bad(format!("--nodes is {nodes}, and {limit}")));
    }
    let mut rows = workload.rows.iter().zip(&workload.lines);
    if options.nodes.is_none()
        && let Some((row, line)) = rows.find(|(row, _)| highest(row) >= ports)
    {
        let may_be_absent =
            row.node < ports && options.engine != Engine::Model && row.op != Op::Broadcast;
        let hint = format!("; to see it complete `unreachable`, add --nodes with {ports} or fewer");
        let hint = if may_be_absent { &hint } else { "" };
        let cause = format!("the row names node {}, and {limit}{hint}", highest(row));
        return Err(about_row(options, *line, cause));
    }
    let senders = options.captures().map(|(node, _)| ("--frames", node));
    let senders = senders.chain(options.regions.iter().map(|region| ("--region", region.node)));
    let listed = options.groups.iter().filter(|group| group.members != u32::MAX);
    let members = listed.filter_map(|group| group.members.checked_ilog2());
    let senders = senders.chain(members.map(|last| ("--group", last as usize)));
    let senders = senders.chain(options.faults.nodes());
    let cables: Vec<_> =
        senders.chain(options.wire_from.map(|e| ("--wire-from", e.cable()))).collect();
    check_named_nodes(cables.iter().copied(), options.nodes.unwrap_or(ports))?;
    if let Some(nodes) = options.nodes {
        return Ok(nodes);
    }
    let last_in_rows = workload.rows.iter().map(highest).fold(*NODES.start() - 1, usize::max);
    // Every leaf gets as many.
    let filled =
        |last: usize| (last + 1).next_multiple_of(options.tiers.map_or(1, |it| it.leaves.max(1)));
    let beyond = cables.into_iter().filter(|(_, node)| *node > last_in_rows);
    let Some((option, last)) = beyond.max_by_key(|(_, node)| *node) else {
        return Ok(filled(last_in_rows));
    };
    if options.workload.is_some() {
        workload.warnings.push(format!(
            "{option} names node {last}, which no row does, so this run has {} nodes",
            filled(last)
        ));
    }
    Ok(filled(last))
}
