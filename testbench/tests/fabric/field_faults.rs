//! Outages that must neither hang a default node nor fail what could succeed.

use crate::support::*;
use edm_sim::Status::{Committed, Ok, Placed, Unknown, Unreachable};
use edm_sim::{Core, Fault, Op, Report, Row, Scenario, Status, UserPort};

/// Cycles in which a default fabric finds that an outage is over, and moves 8 KiB.
const SOON: u64 = 8000;

fn four_nodes(rows: Vec<Row>) -> Scenario {
    let mut scenario = Scenario::new(4, rows);
    scenario.engine = quickest();
    scenario
}

fn reset(node: usize, cycle: u64) -> Fault {
    Fault::Reset { core: Core::Node(node), cycle, loses_power: false }
}

fn assert_ends(scenario: &Scenario, expected: &[Status], by: u64) -> Report {
    let report = run(scenario);
    assert_eq!(statuses(&report), expected);
    assert!(report.cycles < by, "{} cycles", report.cycles);
    report
}

#[test]
fn a_write_to_a_memory_that_stalls_for_two_ticks_is_placed_soon_after() {
    let mut scenario = quick(vec![Row::new(1, Op::Write, 0, 0, 8).at(600)]);
    scenario.faults.push(Fault::Stall {
        node: 0,
        port: UserPort::MemoryWrite,
        cycles: 400..140_000,
    });
    assert_ends(&scenario, &[Placed], 140_000 + SOON);
}

#[test]
fn a_reset_that_was_missed_fails_no_later_write() {
    let later = [(Op::Read, 20_000), (Op::Write, 21_000), (Op::Write, 22_000)];
    let later = later.map(|(op, cycle)| remote(op, 0, 8).at(cycle));
    let mut scenario = quick([&[remote(Op::Write, 0, 8)], &later[..]].concat());
    scenario.cut_cable((0, 0), 100..2000);
    scenario.faults.push(reset(1, 500));
    assert_ends(&scenario, &[Placed, Ok, Placed, Placed], 22_100);
}

#[test]
fn transfers_outlast_a_long_cut() {
    let mut scenario = quick(vec![remote(Op::Write, 0, 4096), remote(Op::Read, 0x2000, 4096)]);
    scenario.cut_cable((1, 0), 100..70_000);
    assert_ends(&scenario, &[Placed, Ok], 70_000 + SOON);
}

#[test]
fn writes_to_a_node_that_is_reset_end_as_soon_as_that_is_known() {
    let writes = (1..=16).map(|index| remote(Op::Write, 1024 * index, 1024));
    let mut scenario = four_nodes(writes.chain([Row::new(0, Op::Read, 2, 0, 8)]).collect());
    scenario.faults.push(reset(1, 30));
    let report = run(&scenario);
    let found = statuses(&report);
    assert!(found[..16].iter().all(|it| [Placed, Unknown, Unreachable].contains(it)), "{found:?}");
    assert!(found[16] == Ok && report.cycles < SOON, "{found:?} in {}", report.cycles);
}

#[test]
fn a_read_of_a_node_that_is_reset_is_made_again() {
    let mut scenario = quick(vec![remote(Op::Read, 0, 4096)]);
    scenario.faults.push(reset(1, 100));
    assert_ends(&scenario, &[Ok], SOON);
}

#[test]
fn a_read_does_not_wait_behind_another_peers_session() {
    let reads = [1, 2].map(|target| Row::new(0, Op::Read, target, 0, 8).at(300));
    let mut scenario = four_nodes([&[remote(Op::WriteReflect, 0, 8)], &reads[..]].concat());
    scenario.consume_delay = 40_000;
    scenario.faults.push(reset(0, 100));
    let report = run(&scenario);
    let read = &report.operations[2];
    assert!(read.status == Some(Ok) && read.completed < Some(2000), "{read:?}");
}

#[test]
fn the_default_timers_suit_a_long_cable() {
    for (op, status) in [(Op::Write, Placed), (Op::Read, Ok), (Op::WriteReflect, Committed)] {
        let mut scenario = quick(vec![remote(op, 0, 4096)]);
        scenario.link_delay = 2000;
        let report = assert_ends(&scenario, &[status], 60_000);
        assert!(report.counters["retransmissions"] <= 1, "{op}: {:?}", report.counters);
    }
}

#[test]
fn a_plane_that_has_healed_takes_over_from_one_that_fails() {
    let rows = [(0, 4096), (2000, 4096), (5000, 8)];
    let rows = rows.map(|(cycle, length)| remote(Op::Write, 0, length).at(cycle));
    let mut scenario = with(Scenario::new(2, rows.into()), |settings| settings.planes = 2);
    scenario.cut(0, 100..1000);
    scenario.cut(1, 4000..u64::MAX);
    assert_ends(&scenario, &[Placed; 3], 5200);
}
