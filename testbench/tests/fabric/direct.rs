//! Two nodes, cabled back to back.

use crate::random::{ALL, run_on_both_engines};
use crate::support::*;
use edm_sim::{Core, End, Fault, Op, Record, Row, Scenario, Status, UserPort};
use edm_testbench::seeded;

fn direct(mut scenario: Scenario) -> Scenario {
    scenario.direct = true;
    scenario
}

/// Random operations, each on the other node.
fn crossing_rows(seed: u64, count: usize, longest: usize) -> Vec<Row> {
    let mut rows = random_rows(&mut seeded(seed), 2, count, longest, ALL);
    rows.iter_mut().for_each(|row| row.target = 1 - row.node);
    rows
}

fn assert_all_end_well(statuses: &[Status]) {
    let failures = [Status::Unknown, Status::Unreachable];
    assert!(!statuses.iter().any(|status| failures.contains(status)), "{statuses:?}");
}

#[test]
fn a_write_of_any_length_crosses_the_cable_once_and_a_read_twice() {
    for delay in [0, 25] {
        let rows = [(Op::Write, 8), (Op::Write, 256), (Op::Read, 8)];
        let mut scenario = direct(quick(in_turn(rows.map(|(op, length)| remote(op, 0, length)))));
        scenario.link_delay = delay;
        let [short, long, read] = &run(&scenario).operations[..] else { panic!() };
        let cycles = [short.latency_to_placed(), long.latency_to_placed(), read.latency()];
        assert_eq!(cycles.map(Option::unwrap), [15 + delay, 81 + delay, 25 + 2 * delay]);
    }
}

#[test]
fn every_operation_and_frame_crosses_under_stalls_and_the_engines_agree() {
    let (count, longest) = if is_full() { (400, 16_384) } else { (70, 1024) };
    let mut scenario = direct(Scenario::new(2, crossing_rows(91, count, longest)));
    (scenario.memory_stall, scenario.user_stall, scenario.link_delay) = (0.2, 0.2, 5);
    scenario.load_with_frames(0.4);
    let report = run_on_both_engines(&scenario);
    assert_all_end_well(&statuses(&report));
    assert!(report.frames.sent > 0 && report.frames.received == report.frames.sent);
    assert_eq!([report.counters["dropped"], report.counters["crc_errors"]], [0, 0]);
}

#[test]
fn any_other_node_is_unreachable_and_the_node_itself_is_not() {
    let kinds = [(Op::Read, 8), (Op::Write, 8), (Op::Write, 300)];
    let to = |target| kinds.map(|(op, length)| Row::new(0, op, target, 0, length));
    let rows = [2, 33, 0, 1].map(to).concat();
    for scenario in [quick(rows.clone()), unrecovering(rows)] {
        let statuses = statuses(&run(&direct(scenario)));
        assert_eq!(statuses[..6], [Status::Unreachable; 6]);
        assert_eq!(statuses[6..], [Status::Ok, Status::Placed, Status::Placed].repeat(2));
    }
}

#[test]
fn two_nodes_share_a_counter_in_the_memory_of_one() {
    let rows = (0..40).map(|index| Row::atomic(index % 2, Op::FetchAdd, 0, 0x40, &[1]));
    let report = run(&direct(quick(rows.collect())));
    let mut old: Vec<_> = report.operations.iter().map(|record| record.data[0]).collect();
    old.sort_unstable();
    assert_eq!(old, Vec::from_iter(0..40));
}

#[test]
fn a_command_for_nobody_holds_nothing_up_for_long_while_the_cable_is_full() {
    let stray = Row::new(0, Op::Write, 5, 0, 8).at(300);
    let rows = vec![remote(Op::Read, 0, 32_768), stray, Row::new(1, Op::Write, 0, 0, 8).at(310)];
    let report = run(&direct(quick(rows)));
    assert_eq!(statuses(&report), [Status::Ok, Status::Unreachable, Status::Placed]);
    assert!(report.operations[1..].iter().all(|it| it.latency() < Some(150)), "{report:?}");
}

#[test]
fn a_long_transfer_fills_the_cable_and_a_short_one_passes_it() {
    for op in [Op::Read, Op::Write] {
        let rows = vec![remote(op, 0, 65_536), remote(op, 0x1_0000, 8).at(1000)];
        let report = run(&direct(quick(rows)));
        let [long, short] = [0, 1].map(|row| report.operations[row].latency().unwrap());
        println!("{op}: {long} cycles for 64 KiB, and {short} for 8 B beside it");
        assert!(8192 * 100 / long >= 90 && short < 400);
        assert_eq!(report.counters["retransmissions"], 0);
    }
}

#[test]
fn a_memory_that_takes_nothing_for_long_costs_no_retry_and_stops_no_read() {
    let mut rows: Vec<_> = (0..4).map(|index| remote(Op::Write, 4096 * index, 4096)).collect();
    rows.push(remote(Op::Read, 0x8000, 4096));
    let mut scenario = direct(quick(rows));
    scenario.faults.push(Fault::Stall { node: 1, port: UserPort::MemoryWrite, cycles: 0..5000 });
    let report = run(&scenario);
    assert!(report.operations[0].placed > Some(5000));
    assert!(report.operations[4].completed < Some(1500));
    assert_eq!([report.counters["retransmissions"], report.counters["dropped"]], [0, 0]);
}

#[test]
fn lost_credits_and_bit_errors_overflow_nothing_and_leave_the_credits_whole() {
    let (count, until) = if is_full() { (20_000, 2_000_000) } else { (400, 40_000) };
    let mut scenario = direct(quick(crossing_rows(92, count, 1024)));
    scenario.link_delay = 30;
    for node in 0..2 {
        scenario.add_noise((node, 0), 2e-5, 0..until);
        let from = End::Node(node);
        scenario.faults.push(Fault::LoseCredits { from, every: 10, cycles: 0..until });
    }
    // Afterwards, each of these bursts uses every credit of its kind at once.
    let bursts = [(Op::Write, scenario.config.room), (Op::Read, scenario.config.window - 1)];
    let burst = |((op, count), at): ((Op, usize), u64)| {
        (0..count as u64).map(move |index| remote(op, 0x8000 + 8 * index, 8).at(at))
    };
    let bursts: Vec<_> =
        bursts.into_iter().zip([until + 3000, until + 4000]).flat_map(burst).collect();
    scenario.rows.extend(bursts.clone());
    let report = run(&scenario);
    assert_all_end_well(&statuses(&report));
    assert!(report.counters["retransmissions"] > 5);
    assert_eq!(report.counters["dropped"], 0);

    let mut fresh =
        direct(quick(bursts.iter().map(|row| row.clone().at(row.cycle - until)).collect()));
    fresh.link_delay = scenario.link_delay;
    let slowest = |records: &[Record]| records.iter().filter_map(Record::latency).max().unwrap();
    let last = &report.operations[report.operations.len() - bursts.len()..];
    let room = scenario.config.room;
    for (worn, fresh) in last.chunks(room).zip(run(&fresh).operations.chunks(room)) {
        // One that had to wait for a credit would be later by a round trip.
        assert!(slowest(worn) < slowest(fresh) + scenario.link_delay, "{worn:?}");
    }
}

#[test]
fn the_link_comes_back_after_a_cut_and_after_either_node_is_reset() {
    let mut rows = crossing_rows(93, 90, 512);
    rows.iter_mut().zip(0..).for_each(|(row, index)| row.cycle = 60 * index);
    rows.extend([0, 1].map(|node| Row::new(node, Op::Read, 1 - node, 0, 512).at(8000)));
    let mut scenario = direct(quick(rows));
    scenario.cut(0, 500..900);
    for (node, cycle) in [(0, 2500), (1, 4000)] {
        scenario.faults.push(Fault::Reset {
            core: Core::Node(node),
            cycle,
            loses_power: node == 1,
        });
    }
    let report = run(&scenario);
    assert!(report.operations.iter().rev().take(2).all(|it| it.status == Some(Status::Ok)));
    assert_eq!(report.counters["dropped"], 0);
}

#[test]
fn two_cables_share_the_work_on_separate_clocks_and_one_is_enough() {
    let mut scenario = with(direct(Scenario::new(2, crossing_rows(94, 30, 2048))), |it| {
        (it.planes, it.crossing) = (2, true)
    });
    scenario.ppm = 100.0;
    scenario.cut(0, 150..u64::MAX);
    assert_all_end_well(&statuses(&run(&scenario)));
}
