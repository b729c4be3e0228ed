//! The measures of a fabric of two tiers. Each takes a scenario that has been spread over leaves.

use super::backlog::{Backlog, Pair};
use super::measure::{has_succeeded, lone_latencies};
use crate::workload::Traffic;
use crate::{Cabled, Op, Scenario, Simulation, Taps, Tiers};
use anyhow::{Context, Result};

/// The cycles of a lone read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LoneReads {
    /// Through a switch of the same configuration that has no uplinks.
    pub lone_switch: u64,
    pub within_a_leaf: u64,
    pub between_leaves: u64,
}

/// What an incast does to a flow that shares its spines. The rates are as in [`super::Shares`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Bystander {
    pub alone: f64,
    pub beside_incast: f64,
    /// That of the incast's flows together.
    pub incast: f64,
}

/// What the loss of a spine cost.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpineCut {
    pub operations: usize,
    pub failed: usize,
    pub retransmissions: u64,
    /// Cycles from the cut until no leaf has that uplink in use.
    pub cycles_to_leave: u64,
    /// Cycles from the cut until every operation that was issued before then has completed.
    pub cycles_to_recover: u64,
}

fn tiers(fabric: &Scenario) -> Result<Tiers> {
    fabric.tiers.context("the fabric has no leaves")
}

/// The same fabric, in which each pair keeps to its first spine.
pub fn with_fixed_routing(fabric: &Scenario) -> Result<Scenario> {
    let tiers = Some(Tiers { threshold: Tiers::FIXED_ROUTING, ..tiers(fabric)? });
    Ok(Scenario { tiers, ..fabric.clone() })
}

/// The same nodes, on leaves that are built with half as many uplinks as they have nodes.
pub fn with_half_the_uplinks(fabric: &Scenario) -> Result<Scenario> {
    let spines = fabric.leaf_nodes().div_ceil(2).min(edm_hdl::MOST_LEAVES);
    let config = fabric.config.with(|settings| settings.uplinks = spines)?;
    Ok(Scenario { tiers: Some(Tiers { spines, ..tiers(fabric)? }), config, ..fabric.clone() })
}

/// Every pair whose data crosses a spine.
pub fn crossing_pairs(fabric: &Scenario) -> Vec<Pair> {
    let all = (0..fabric.nodes).flat_map(|source| (0..fabric.nodes).map(move |to| (source, to)));
    all.filter(|(source, destination)| fabric.crosses(*source, *destination)).collect()
}

pub fn lone_reads(fabric: &Scenario, size: usize) -> Result<LoneReads> {
    let nodes = fabric.config.ports.max(2);
    let config = fabric.config.with(|settings| (settings.ports, settings.uplinks) = (nodes, 0))?;
    let lone = Scenario { nodes, config, tiers: None, ..fabric.clone() };
    let read =
        |fabric, crosses| anyhow::Ok(lone_latencies(fabric, &[(Op::Read, size)], crosses)?[0]);
    Ok(LoneReads {
        lone_switch: read(&lone, false)?,
        within_a_leaf: read(fabric, false)?,
        between_leaves: read(fabric, true)?,
    })
}

/// The flow goes from the last node to node 1, and the incast from every other node outside leaf 0 to node 0.
/// So both come down the same cables from the spines. Leaf 0 must have two nodes or more.
pub fn bystander(fabric: &Scenario, backlog: Backlog) -> Result<Bystander> {
    let flow = (fabric.nodes - 1, 1);
    let incast = (fabric.leaf_nodes()..flow.0).map(|source| (source, 0));
    let both = backlog.shares(fabric, &incast.chain([flow]).collect::<Vec<_>>())?.rates;
    let node = backlog.initiator(flow);
    Ok(Bystander {
        alone: backlog.shares(fabric, &[flow])?.rates[node],
        beside_incast: both[node],
        incast: both.iter().sum::<f64>() - both[node],
    })
}

/// Runs this traffic on real cores, while every cable of spine 0 goes dark half way through and stays so.
pub fn spine_cut(fabric: &Scenario, traffic: &Traffic) -> Result<SpineCut> {
    let (leaves, cut) = (tiers(fabric)?.leaves, traffic.cycles / 2);
    let rows = traffic.rows(fabric.nodes, &fabric.config, fabric.seed)?;
    let mut scenario = Scenario { rows, ..fabric.clone() };
    scenario.cut_spine((0, 0), cut..u64::MAX);
    let mut simulation = Simulation::new(&scenario, Cabled::new(&scenario, Taps::default())?);
    let mut left_at = None;
    while simulation.step()? {
        // The leaves' pins come before the spines'.
        let masks = simulation.fabric().pins().filter(|(name, _)| name.ends_with("_uplink_up"));
        let has_left = || masks.take(leaves).all(|(_, uplinks)| uplinks & 1 == 0);
        if left_at.is_none() && simulation.cycle() > cut && has_left() {
            left_at = Some(simulation.cycle());
        }
    }
    let left_at = left_at.context("the run ended before every leaf had left the spine")?;
    let report = simulation.finish()?;
    let caught = report.operations.iter().filter(|record| record.issued < Some(left_at));
    let recovered_at = caught.filter_map(|record| record.completed).fold(left_at, u64::max);
    Ok(SpineCut {
        operations: report.operations.len(),
        failed: report.operations.iter().filter(|record| !has_succeeded(record)).count(),
        retransmissions: report.counters["retransmissions"],
        cycles_to_leave: left_at - cut,
        cycles_to_recover: recovered_at - cut,
    })
}
