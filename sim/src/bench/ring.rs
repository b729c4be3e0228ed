//! An all-reduce in the switches, and the ring of writes that it is measured against.

use crate::report::status_name;
use crate::{
    Cabled, Command, Engine, Event, Fabric, Model, Op, Record, Row, Scenario, Status, Taps,
};
use anyhow::{Context, Result, ensure};
use std::collections::VecDeque;

/// Runs reductions that must all succeed.
pub fn reduce(fabric: &Scenario, rows: Vec<Row>) -> Result<Vec<Record>> {
    let records = crate::simulate(&Scenario { rows, ..fabric.clone() })?.operations;
    ensure!(records.iter().all(|it| it.status == Some(Status::Ok)), "a reduction failed");
    Ok(records)
}

/// Cycles from the first command of a reduction among all nodes to its last completion, for each length.
pub fn reduction_cycles(fabric: &Scenario, reduction: Op, lengths: &[usize]) -> Result<Vec<u64>> {
    let nodes = || 0..fabric.nodes;
    let parts = |length| nodes().map(move |node| Row::reduction(node, reduction, 0, length));
    let rows = lengths.iter().flat_map(|length| parts(*length).chain(nodes().map(Row::fence)));
    let records = reduce(fabric, rows.collect())?;
    let span = |parts: &[Record]| {
        let first = parts.iter().filter_map(|part| part.issued).min()?;
        Some(parts.iter().filter_map(|part| part.completed).max()? - first)
    };
    records.chunks(fabric.nodes).map(|parts| span(parts).context("no node took part")).collect()
}

/// The same for a ring, until its last byte is placed. In each of 2 × (nodes − 1) steps, every node writes
/// its share of `length` bytes to the next. It goes on in the cycle after its neighbour's share has been
/// placed, so additions and signals cost nothing.
pub fn ring_cycles(fabric: &Scenario, length: usize) -> Result<u64> {
    let mut scenario = fabric.clone();
    scenario.rows.clear();
    match scenario.engine {
        Engine::Model => ring(&scenario, Model::new(&scenario)?, length),
        _ => ring(&scenario, Cabled::new(&scenario, Taps::default())?, length),
    }
}

struct Station {
    free_tags: VecDeque<usize>,
    is_offering: bool,
    /// The steps that it has offered, and by step the bytes that it has been written.
    sent: usize,
    placed: Vec<usize>,
}

fn ring(scenario: &Scenario, mut fabric: impl Fabric, length: usize) -> Result<u64> {
    let (nodes, steps) = (scenario.nodes, 2 * (scenario.nodes - 1));
    let share = length.div_ceil(nodes);
    let stride = share.next_multiple_of(8);
    let station = |_| Station {
        free_tags: (0..scenario.config.tags).collect(),
        is_offering: false,
        sent: 0,
        placed: vec![0; steps],
    };
    let mut stations: Vec<_> = (0..nodes).map(station).collect();
    let (mut events, mut first) = (vec![], None);
    // Each write completes within the timeout, and one that fails ends the run.
    for cycle in 0.. {
        for (node, station) in stations.iter_mut().enumerate() {
            let step = station.sent;
            let is_due = step < steps && (step == 0 || station.placed[step - 1] == share);
            if is_due
                && !station.is_offering
                && let Some(tag) = station.free_tags.pop_front()
            {
                let address = (step * stride) as u64;
                let row = Row::new(node, Op::Write, (node + 1) % nodes, address, share);
                fabric.offer(node, Command::new(tag, &row));
                (station.sent, station.is_offering) = (step + 1, true);
            }
        }
        fabric.step(&mut events)?;
        for event in events.drain(..) {
            match event {
                Event::Taken { node } => {
                    stations[node].is_offering = false;
                    first.get_or_insert(cycle);
                }
                Event::Written { node, address, strobe, .. } => {
                    stations[node].placed[address as usize / stride] +=
                        strobe.count_ones() as usize;
                }
                Event::Completed { node, tag, status } => {
                    ensure!(
                        status == Status::Placed,
                        "a ring's write is `{}`",
                        status_name(status)
                    );
                    stations[node].free_tags.push_back(tag);
                }
                _ => {}
            }
        }
        if stations.iter().all(|station| station.placed.iter().all(|bytes| *bytes == share)) {
            return Ok(cycle - first.unwrap_or(0));
        }
    }
    unreachable!("the cycles don't run out")
}
