//! Random mixes of cuts, resets, stalls and loss. Beside the scoreboard's checks, every command ends in time,
//! each that could succeed does, and a healthy pair hardly notices a sick node.

use crate::random::ALL;
use crate::recovery::{LONGEST, PATIENCE, RETRY_PERIOD};
use crate::support::*;
use edm_sim::{Core, End, Fault, Op, Record, Report, Row, Scenario, Status, UserPort};
use edm_testbench::seeded;
use rand::Rng;
use rand::seq::SliceRandom;

/// Nodes 0 and 1 are the healthy pair. Node 2 has much work with the sick node, and node 1 a little.
const SICK: usize = 3;
const BUSY_CYCLES: u64 = 4000;
/// Shorter than a guard's life, so that no outage excuses a failure.
const LONGEST_OUTAGE: u64 = 900;
const PROBES: usize = 80;

fn workload(random: &mut impl Rng) -> Vec<Row> {
    let probe = |index: usize| {
        let row = Row::new(1, [Op::Read, Op::Write][index % 2], 0, 0, 64);
        row.at(index as u64 * BUSY_CYCLES / PROBES as u64)
    };
    let mut rows: Vec<_> = (0..PROBES).map(probe).collect();
    for (index, mut row) in random_rows(random, 2, 160, 1024, ALL).into_iter().enumerate() {
        (row.node, row.target) = (row.node + 2, row.target + 2);
        // A range of its own, so that no guard makes a write fail.
        row.address += if row.op.reflects() { 2048 * (1 + index as u64) } else { 0 };
        rows.push(row.at(index as u64 * BUSY_CYCLES / 200));
    }
    rows.extend((0..8).map(|index| Row::new(1, Op::Write, SICK, 0, 8).at(index * 500 + 25)));
    rows
}

fn outage(random: &mut impl Rng, planes: usize, may_reset_switch: bool) -> Fault {
    let start = random.gen_range(0..BUSY_CYCLES);
    let cycles = start..start + random.gen_range(1..LONGEST_OUTAGE);
    let from = [End::Node(SICK), End::Switch(SICK)][random.gen_range(0..2)];
    let reset = |core, loses_power| Fault::Reset { core, cycle: start, loses_power };
    let ports = [UserPort::Fetch, UserPort::Done, UserPort::MemoryWrite, UserPort::MemoryRead];
    let fault = match random.gen_range(0..5 + u8::from(may_reset_switch)) {
        0 => Fault::Cut { from, cycles },
        1 => Fault::Loss { from, rate: random.gen_range(0.0..=1.0), cycles },
        2 => Fault::Noise { from, rate: 2e-4, cycles },
        3 => Fault::Stall { node: SICK, port: *ports.choose(random).unwrap(), cycles },
        4 => return reset(Core::Node(SICK), random.r#gen()),
        _ => reset(Core::Switch, random.r#gen()),
    };
    fault.on(random.gen_range(0..planes))
}

fn mean_probe(report: &Report) -> f64 {
    let probes = report.operations.iter().filter(|it| (it.node, it.target) == (1, 0));
    probes.filter_map(Record::latency).sum::<u64>() as f64 / PROBES as f64
}

fn fuzz(seed: u64, planes: usize) {
    let mut random = seeded(seed);
    let mut scenario = with(Scenario::new(4, workload(&mut random)), |settings| {
        (settings.planes, settings.retry_cycles) = (planes, RETRY_PERIOD as usize);
        (settings.max_length, settings.timeout) = (LONGEST, PATIENCE as usize);
    });
    scenario.rows.sort_by_key(|row| row.cycle);
    (scenario.engine, scenario.seed, scenario.memory) = (quickest(), random.r#gen(), 1 << 30);
    let usual = mean_probe(&run(&scenario));

    let may_reset_switch = random.gen_ratio(1, 4);
    scenario.faults = (0..4).map(|_| outage(&mut random, planes, may_reset_switch)).collect();
    println!("{planes} planes: {:?}", scenario.faults);
    let report = run(&scenario);
    let was_reset = scenario.faults.iter().any(|fault| matches!(fault, Fault::Reset { .. }));
    for record in &report.operations {
        assert!(record.latency() < Some(2 * PATIENCE), "{record:?}");
        // The scoreboard has found the cause of each `unreachable`, which changes nothing.
        let is_lost = matches!(record.status, None | Some(Status::Unknown | Status::Failed));
        let may_be_lost =
            was_reset && (record.node == SICK || record.target == SICK && record.op != Op::Read);
        assert!(!is_lost || may_be_lost, "{record:?}");
    }
    let sick = mean_probe(&report);
    assert!(may_reset_switch || sick <= 1.1 * usual, "{sick} cycles against {usual}");
}

#[test]
fn on_one_plane() {
    (0..if is_full() { 400 } else { 12 }).for_each(|round| fuzz(1000 + round, 1));
}

#[test]
fn on_two_planes() {
    (0..if is_full() { 200 } else { 4 }).for_each(|round| fuzz(2000 + round, 2));
}
