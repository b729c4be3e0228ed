//! Damaged cables and long stalls. The scoreboard refuses wrong data, a wrong frame, and a loss far from the damage.

use crate::support::*;
use edm_sim::{Core, End, Engine, Fault, Op, Row, Scenario, Status, UserPort};
use edm_testbench::{have_tool, seeded};
use rand::Rng;

const OPS: &[Op] = &[
    Op::Read,
    Op::Read,
    Op::Write,
    Op::Write,
    Op::WriteReflect,
    Op::WriteReflect,
    Op::FetchAdd,
    Op::CompareSwap,
];

/// Adds work that must succeed once the timers have cleared up after the damage. It needs every tag,
/// and more room than a node has, so a leak shows.
fn check_recovery(mut scenario: Scenario, from: u64) -> usize {
    let earlier = scenario.rows.iter().filter(|row| row.op != Op::Fence).count();
    for node in 0..2 {
        scenario.rows.push(Row::fence(node).at(from));
        let ops = [Op::Write, Op::Read].into_iter().cycle().take(20);
        scenario.rows.extend(ops.map(|op| Row::new(node, op, 1 - node, 0x4000, 24)));
    }
    if is_full() && have_tool("verilator") {
        scenario.engine = Engine::Verilator;
    }
    let statuses: Vec<_> = run(&scenario).operations.iter().map(|record| record.status).collect();
    let is_good = |status: &Option<Status>| matches!(status, Some(Status::Ok | Status::Placed));
    assert!(statuses[earlier..].iter().all(is_good), "{:?} after {:?}", statuses, scenario.faults);
    statuses[..earlier]
        .iter()
        .filter(|status| matches!(status, None | Some(Status::Unknown)))
        .count()
}

#[test]
fn flipped_bits_never_give_wrong_data_and_later_operations_work() {
    let mut random = seeded(20);
    let mut lost = 0;
    for round in 0..if is_full() { 500 } else { 3 } {
        let mut scenario = impatient(2, random_rows(&mut random, 2, 30, 512, OPS));
        scenario.seed = random.r#gen();
        scenario.load_with_frames(0.3);
        for _ in 0..8 {
            let (from, cycle) = (ENDS[random.gen_range(0..4)], random.gen_range(0..200));
            scenario.faults.push(Fault::Flip { from, cycle, bit: random.gen_range(0..66) });
        }
        println!("round {round}: {:?}", scenario.faults);
        lost += check_recovery(scenario, 2 * TIMEOUT);
    }
    assert!(lost > 0, "no flip hit a message");
}

#[test]
fn bit_errors_and_resets_without_recovery_lose_operations_and_nothing_else() {
    let mut random = seeded(23);
    let mut lost = 0;
    for round in 0..if is_full() { 300 } else { 1 } {
        let mut scenario = impatient(2, random_rows(&mut random, 2, 30, 512, crate::random::ALL));
        scenario.seed = random.r#gen();
        (0..2).for_each(|cable| scenario.add_noise((cable, 0), 1e-4, 0..400));
        let core = [Core::Node(0), Core::Node(1), Core::Switch][round % 3];
        let cycle = random.gen_range(20..150);
        scenario.faults.push(Fault::Reset { core, cycle, loses_power: round % 2 == 1 });
        println!("round {round}: {:?}", scenario.faults);
        lost += check_recovery(scenario, 2 * TIMEOUT);
    }
    assert!(lost > 0, "no fault hit a message");
}

#[test]
fn a_cable_that_is_cut_under_load_recovers() {
    let mut random = seeded(21);
    let mut lost = 0;
    for round in 0..if is_full() { 300 } else { 2 } {
        let mut scenario = impatient(2, random_rows(&mut random, 2, 30, 512, OPS));
        scenario.load_with_frames(0.3);
        let (start, length) = (random.gen_range(20..100), [3, 200][round % 2]);
        let from = ENDS[random.gen_range(0..4)];
        scenario.faults.push(Fault::Cut { from, cycles: start..start + length });
        println!("round {round}: {:?}", scenario.faults);
        lost += check_recovery(scenario, 2 * TIMEOUT);
    }
    assert!(lost > 0, "no cut hit a message");
}

#[test]
fn a_port_that_stalls_for_long_under_load_recovers() {
    use UserPort::*;
    let mut random = seeded(22);
    let mut lost = 0;
    for round in 0..if is_full() { 300 } else { 1 } {
        let mut scenario = impatient(2, random_rows(&mut random, 2, 30, 512, OPS));
        scenario.load_with_frames(0.3);
        let port = [MemoryRead, MemoryWrite, Fetch, Application, Done][round % 5];
        let (node, start) = (random.gen_range(0..2), random.gen_range(0..100));
        let cycles = start..start + random.gen_range(TIMEOUT / 4..TIMEOUT * 3 / 2);
        scenario.faults.push(Fault::Stall { node, port, cycles });
        println!("round {round}: {:?}", scenario.faults);
        lost += check_recovery(scenario, 2 * TIMEOUT);
    }
    assert!(lost > 0, "no stall outlasted a timer");
}

#[test]
fn a_flip_in_a_chunk_is_counted_once_and_changes_no_memory() {
    let rows = in_turn([remote(Op::Write, 0, 256), remote(Op::Read, 0, 256)]);
    let mut scenario = impatient(2, rows);
    // The chunk's 35 blocks leave some 20 cycles after the command.
    scenario.faults.push(Fault::Flip { from: End::Node(0), cycle: 40, bit: 4 });
    let report = run(&scenario);
    assert_eq!(statuses(&report), [Status::Unknown, Status::Ok]);
    assert_eq!(report.operations[1].data, [0; 256]);
    assert_eq!((report.counters["crc_errors"], report.counters["timeouts"]), (1, 1));
}

#[test]
fn a_flip_in_a_frame_costs_that_frame_alone() {
    let mut scenario = Scenario::new(2, vec![remote(Op::Read, 0, 8).at(150)]);
    let frames = (1..=3).map(|byte| vec![byte; 800]).collect();
    scenario.frames.insert(End::Node(0), edm_sim::Frames::Listed { from: 0, frames });
    scenario.faults.push(Fault::Flip { from: End::Node(0), cycle: 130, bit: 30 });
    let report = run(&scenario);
    let received: Vec<_> = report.first_cable_frames.iter().map(|(_, frame)| frame[0]).collect();
    assert_eq!((received, report.frames.lost), (vec![1, 3], 1));
    assert_eq!(statuses(&report), [Status::Ok]);
}

#[test]
fn a_node_that_is_unplugged_in_mid_chunk_holds_up_no_other() {
    let rows = vec![Row::new(1, Op::Write, 0, 0, 512), Row::new(1, Op::Write, 2, 0, 8).at(150)];
    let starts = if is_full() { 10..50 } else { 25..26 };
    // The short write is granted, as it follows long chunks, and may wait for one of those on its own cable.
    let longest = run(&impatient(3, rows.clone())).operations[1].latency().unwrap() + 35;
    for from in [End::Node(0), End::Switch(0)] {
        for start in starts.clone().step_by(3) {
            let mut scenario = impatient(3, rows.clone());
            scenario.faults.push(Fault::Cut { from, cycles: start..3 * TIMEOUT });
            let report = run(&scenario);
            assert_eq!(statuses(&report), [Status::Unknown, Status::Placed], "{from:?} at {start}");
            assert!(report.operations[1].latency().unwrap() <= longest, "{from:?} at {start}");
        }
    }
}
