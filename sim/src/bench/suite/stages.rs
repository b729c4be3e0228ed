//! Where a lone operation's cycles go, from the blocks on the cables of real cores.

use super::{NS_AT_10G, NS_AT_25G};
use crate::bench::lab::{Lab, few_nodes};
use crate::bench::table::{Column, Format::*, Table};
use crate::block::Block;
use crate::wave::Monitor;
use crate::{Cabled, End, Engine, Event, Op, Row, Scenario, Simulation, Taps};
use Mark::*;
use anyhow::{Context, Result};
use serde_json::json;

/// By now the monitors have found their place in the scrambled streams.
const START: u64 = 4;

/// What ends a stage.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    /// A block of this kind is on the cable from this end.
    Sent(End, &'static str),
    MemoryRead,
    Written,
    Returned,
    Completed,
}

type Stages = &'static [(&'static str, Mark)];

const READ: Stages = &[
    ("Initiator: command to request", Sent(End::Node(0), "MS")),
    ("Switch: hold, match and pass it on", Sent(End::Switch(1), "MS")),
    ("Target: check it, ask the memory", MemoryRead),
    ("Target: memory to response", Sent(End::Node(1), "MS")),
    ("Switch: cut through", Sent(End::Switch(0), "MS")),
    ("Initiator: first data to the user", Returned),
    ("Initiator: the rest, CRC, completion", Completed),
];

const WRITE: Stages = &[
    ("Initiator: command to notify", Sent(End::Node(0), "N")),
    ("Switch: match and grant", Sent(End::Switch(0), "G")),
    ("Initiator: grant to chunk", Sent(End::Node(0), "MS")),
    ("Switch: cut through", Sent(End::Switch(1), "MS")),
    ("Target: hold, CRC, place", Written),
];

const EAGER_WRITE: Stages = &[
    ("Initiator: command to chunk", Sent(End::Node(0), "MS")),
    ("Switch: give it a slot, and pass it on", Sent(End::Switch(1), "MS")),
    ("Target: hold, CRC, place", Written),
];

/// What follows either kind of write.
const ACKNOWLEDGEMENT: Stages = &[
    ("Target: acknowledge", Sent(End::Node(1), "ack")),
    ("Switch: relay", Sent(End::Switch(0), "ack")),
    ("Initiator: completion", Completed),
];

/// An operation, and the way that it takes.
#[derive(Clone, Copy)]
struct Way {
    name: &'static str,
    title: &'static str,
    op: Op,
    is_eager: bool,
    stages: [Stages; 2],
}

const WAYS: [Way; 3] = [
    Way { name: "read", title: "read", op: Op::Read, is_eager: false, stages: [READ, &[]] },
    Way {
        name: "write",
        title: "granted write",
        op: Op::Write,
        is_eager: false,
        stages: [WRITE, ACKNOWLEDGEMENT],
    },
    Way {
        name: "eager",
        title: "eager write",
        op: Op::Write,
        is_eager: true,
        stages: [EAGER_WRITE, ACKNOWLEDGEMENT],
    },
];

const COLUMNS: &[Column] = &[
    ("stage", "Stage", Text),
    ("cycles", "Cycles", Number(0)),
    ("total", "Total", Number(0)),
    ("ns_at_10g", "ns at 10G", Number(1)),
    ("ns_at_25g", "ns at 25G", Number(1)),
];

pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let mut fabric = few_nodes(&lab.fabric)?;
    fabric.link_delay = 0;
    if fabric.engine == Engine::Model {
        fabric.engine = Engine::Rtl;
    }
    let ways = WAYS.into_iter().filter(|way| fabric.config.eager || !way.is_eager);
    let runs: Vec<_> = [8, 64].into_iter().flat_map(|it| ways.clone().zip([it; 3])).collect();
    lab.each("stages", &runs, |&(Way { name, title, op, is_eager, stages }, length)| {
        let mut scenario = fabric.clone();
        scenario.config = scenario.config.with(|settings| settings.eager = is_eager)?;
        scenario.rows = vec![Row::new(0, op, 1, 0, length).at(START)];
        let (issued, marks) = watch(&scenario)?;
        let title = format!("A lone {title} of {length} B");
        let note = "On the real cores, with no cable delay. A stage includes its PCS passes. The times are \
                    projections from the total.";
        let mut table = Table::new(&format!("stages-{name}-{length}"), &title, note, COLUMNS);
        let mut before = 0;
        for (stage, mark) in stages.into_iter().flatten() {
            let mut cycles = marks.iter().filter(|(seen, _)| seen == mark).map(|(_, cycle)| cycle);
            let cycle = if *mark == Written { cycles.next_back() } else { cycles.next() };
            let total = cycle.with_context(|| format!("`{stage}` never ended"))? - issued;
            let [slow, fast] = [NS_AT_10G, NS_AT_25G].map(|ns| total as f64 * ns);
            table.push(json!([stage, total as i64 - before as i64, total, slow, fast]));
            before = total;
        }
        Ok(table)
    })
}

/// The cycle in which the command was taken, and every mark with its cycle.
fn watch(scenario: &Scenario) -> Result<(u64, Vec<(Mark, u64)>)> {
    let mut simulation = Simulation::new(scenario, Cabled::new(scenario, Taps::default())?);
    // The pins come in this order.
    let ends =
        (0..scenario.nodes).map(End::Node).chain((0..scenario.config.ports).map(End::Switch));
    let mut monitors: Vec<_> = ends.map(|end| (end, Monitor::default())).collect();
    let (mut issued, mut marks) = (0, vec![]);
    while simulation.step()? {
        let next = simulation.cycle();
        for event in simulation.events() {
            match event {
                Event::Taken { .. } => issued = next - 1,
                Event::Read { .. } => marks.push((MemoryRead, next - 1)),
                Event::Written { .. } => marks.push((Written, next - 1)),
                Event::Returned { .. } => marks.push((Returned, next - 1)),
                Event::Completed { .. } => marks.push((Completed, next - 1)),
                _ => {}
            }
        }
        let pins = |name| simulation.fabric().pins().filter(move |(pin, _)| pin.ends_with(name));
        let blocks = pins("serdes_tx_hdr").zip(pins("serdes_tx_data"));
        for ((end, monitor), ((_, header), (_, payload))) in monitors.iter_mut().zip(blocks) {
            monitor.follow(Block { header: header as u8, payload });
            marks.extend((next > START).then(|| (Sent(*end, monitor.seen.kind()), next)));
        }
    }
    Ok((issued, marks))
}
