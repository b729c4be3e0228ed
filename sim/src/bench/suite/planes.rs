//! Recovery against go-back-N, and what several planes give. Both run on real cores.

use crate::bench::lab::Lab;
use crate::bench::measure::has_succeeded;
use crate::bench::table::{Column, Format::*, Table};
use crate::bench::{Stream, failover};
use crate::command::check_cable;
use crate::input::bad;
use crate::{End, Engine, Fault, Op, Row, Scenario};
use anyhow::Result;
use serde_json::json;

const SKEW: u64 = 40;
const LOSS: f64 = 0.01;
const CHUNKS: usize = 16_384;
const FAULT_CYCLE: u64 = 3000;

const LOSS_COLUMNS: &[Column] = &[
    ("planes", "Planes", Number(0)),
    ("size", "Bytes", Number(0)),
    ("transport", "Transport", Text),
    ("losses", "Lost", Number(0)),
    ("retransmissions", "Sent again", Number(0)),
    ("needless", "Needlessly", Number(0)),
    ("goodput", "Goodput", Percent),
    ("mean", "Mean", Number(0)),
    ("p99", "99th", Number(0)),
];

const GOODPUT_COLUMNS: &[Column] = &[
    ("planes", "Planes", Number(0)),
    ("op", "Operation", Text),
    ("goodput", "Goodput", Percent),
    ("gain", "Times one plane", Number(2)),
    ("retransmissions", "Sent again", Number(0)),
];

const FAILOVER_COLUMNS: &[Column] = &[
    ("fault", "Plane 1 of 4", Text),
    ("moves", "Stripes moved", Number(0)),
    ("cycles", "Cycles to the last move", Number(0)),
    ("failures", "Failed", Number(0)),
];

/// Two nodes of the bench's configuration on so many planes.
pub fn fabric(lab: &Lab, planes: usize) -> Result<Scenario> {
    let mut fabric = lab.fabric.clone();
    if !fabric.config.recovery {
        return Err(bad("the benches `loss` and `planes` need a configuration with `recovery`"));
    }
    fabric.config =
        fabric.config.with(|settings| (settings.ports, settings.planes) = (2, planes))?;
    (fabric.nodes, fabric.skew) = (2, SKEW);
    if fabric.engine == Engine::Model {
        fabric.engine = if Engine::has_verilator() { Engine::Verilator } else { Engine::Rtl };
    }
    check_cable(&fabric).map(|()| fabric)
}

fn stream(fabric: &Scenario, op: Op, size: usize) -> Stream {
    let size = size.min(fabric.config.max_length);
    Stream { op, size, count: CHUNKS / size.div_ceil(fabric.config.chunk_bytes) }
}

pub fn loss(lab: &Lab) -> Result<Vec<Table>> {
    let cases: Vec<_> =
        [1, 4].into_iter().flat_map(|k| [64, 4096, 65_536].map(|size| (k, size))).collect();
    let results = lab.each("loss", &cases, |&(planes, size)| {
        let fabric = fabric(lab, planes)?;
        let stream = stream(&fabric, Op::Write, size);
        let mut efforts = vec![("selective", stream.effort(&fabric, LOSS)?)];
        efforts.push(("go-back-N", stream.effort_of_go_back_n(&fabric, LOSS, planes)?));
        if planes > 1 {
            efforts.push(("go-back-N on plane 0", stream.effort_of_go_back_n(&fabric, LOSS, 1)?));
        }
        Ok((stream.size, efforts))
    })?;
    let note = format!(
        "Writes from one of two nodes, {CHUNKS} chunks in all, while each cable loses 1% of all messages. \
         Plane p's cables are {SKEW}p cycles longer. Times are cycles from issue to completion. Ours \
         runs on the cores; go-back-N is a model."
    );
    let mut table = Table::new("loss", "Recovery against go-back-N", &note, LOSS_COLUMNS);
    for ((planes, _), (size, efforts)) in cases.iter().zip(results) {
        for (name, it) in efforts {
            let (losses, again) = (it.losses, it.retransmissions);
            table.push(json!([
                planes,
                size,
                name,
                losses,
                again,
                it.needless,
                it.goodput,
                it.mean,
                it.p99
            ]));
        }
    }
    Ok(vec![table])
}

pub fn planes(lab: &Lab) -> Result<Vec<Table>> {
    let cases: Vec<_> =
        [Op::Read, Op::Write].into_iter().flat_map(|op| [1, 2, 4].map(|k| (op, k))).collect();
    let results = lab.each("planes", &cases, |&(op, planes)| {
        let fabric = fabric(lab, planes)?;
        let stream = stream(&fabric, op, usize::MAX);
        let report = stream.run(&fabric)?;
        Ok((stream.goodput(report.cycles), report.counters["retransmissions"]))
    })?;
    let note = format!(
        "The longest transfers, {CHUNKS} chunks in all, from one of two nodes. Plane p's cables are \
         {SKEW}p cycles longer, and each plane has its own 64-bit data ports."
    );
    let mut table = Table::new("planes", "Goodput against planes", &note, GOODPUT_COLUMNS);
    let mut alone = 0.0;
    for ((op, planes), (goodput, again)) in cases.iter().zip(results) {
        alone = if *planes == 1 { goodput } else { alone };
        table.push(json!([planes, op.to_string(), goodput, goodput / alone, again]));
    }
    Ok(vec![table, failovers(lab)?])
}

fn failovers(lab: &Lab) -> Result<Table> {
    type Failure = fn(&mut Scenario);
    let faults: [(&str, Failure); 3] = [
        ("goes dark", |it| it.cut(1, FAULT_CYCLE..u64::MAX)),
        ("loses the target's cable", |it| {
            let cut = |from| Fault::Cut { from, cycles: FAULT_CYCLE..u64::MAX }.on(1);
            it.faults.extend([End::Node(1), End::Switch(1)].map(cut));
        }),
        ("keeps its links and drops all", |it| {
            let loss = |from| Fault::Loss { from, rate: 1.0, cycles: FAULT_CYCLE..u64::MAX }.on(1);
            it.faults.extend([End::Switch(0), End::Switch(1)].map(loss));
        }),
    ];
    let results = lab.each("failover", &faults, |(_, fail)| {
        let mut scenario = fabric(lab, 4)?;
        let size = scenario.config.max_length.min(4096);
        let row = |index: usize| Row::new(0, [Op::Read, Op::Write][index % 2], 1, 0, size);
        scenario.rows = (0..512).map(row).collect();
        fail(&mut scenario);
        failover(&scenario, FAULT_CYCLE)
    })?;
    let note = "Reads and writes of 4 KiB on every tag, until the last stripe that the plane had is on another.";
    let mut table = Table::new("failover", "Moving off a plane", note, FAILOVER_COLUMNS);
    for ((name, _), (report, failover)) in faults.iter().zip(results) {
        let failures = report.operations.iter().filter(|it| !has_succeeded(it)).count();
        table.push(json!([name, failover.moves, failover.cycles, failures]));
    }
    Ok(table)
}
