//! Each status, from its cause.

use crate::support::*;
use edm_hdl::wire::digest;
use edm_sim::Status::*;
use edm_sim::{End, Fault, Op, Row, Scenario, UserPort, Verdict};

const RECORD: &[u8] = b"thirteen byte";

fn with_record(op: Op, address: u64) -> Row {
    remote(op, address, 0).with_data(RECORD)
}

fn read_record(address: u64) -> Row {
    remote(Op::Read, address, RECORD.len())
}

#[test]
fn a_read_after_a_placed_write_returns_its_bytes_and_no_others() {
    let report = run(&Scenario::new(
        2,
        in_turn([with_record(Op::Write, 0x103), remote(Op::Read, 0x101, 17)]),
    ));
    assert_eq!(statuses(&report), [Placed, Ok]);
    assert_eq!(report.operations[1].data, [&[0, 0], RECORD, &[0, 0]].concat());
}

#[test]
fn a_node_reaches_its_own_memory() {
    let rows = [Row::new(1, Op::Write, 1, 5, 0).with_data(RECORD), Row::new(1, Op::Read, 1, 5, 13)];
    assert_eq!(run(&Scenario::new(2, in_turn(rows))).operations[1].data, RECORD);
}

#[test]
fn a_reflect_is_committed_or_rejected_as_the_application_says() {
    for (verdict, status) in [(Verdict::Commit, Committed), (Verdict::Reject, Rejected)] {
        let rows = [with_record(Op::WriteReflect, 3), with_record(Op::Reflect, 3), read_record(3)];
        let mut scenario = Scenario::new(2, in_turn(rows));
        scenario.verdict = verdict;
        let report = run(&scenario);
        assert_eq!(statuses(&report), [status, status, Ok]);
        assert_eq!(report.operations[1].data, digest(3, RECORD).to_le_bytes());
        assert_eq!(report.operations[2].data, RECORD);
    }
}

#[test]
fn a_reflect_of_other_bytes_is_a_mismatch_and_returns_their_digest() {
    let report = run(&Scenario::new(2, vec![with_record(Op::Reflect, 3)]));
    assert_eq!((statuses(&report), report.counters["mismatches"]), (vec![Mismatch], 1));
    assert_eq!(report.operations[0].data, digest(3, &[0; 13]).to_le_bytes());
}

#[test]
fn a_slow_consumer_makes_its_range_busy_and_holds_up_nothing_else() {
    let others = [remote(Op::Write, 0x10C, 4), remote(Op::Write, 0x10D, 4), read_record(0x100)];
    let rows =
        [with_record(Op::WriteReflect, 0x100)].into_iter().chain(others.map(|row| row.at(100)));
    let mut scenario = Scenario::new(2, rows.collect());
    scenario.consume_delay = 300;
    let report = run(&scenario);
    assert_eq!(statuses(&report), [Committed, Busy, Placed, Ok]);
    assert_eq!(report.counters["busy"], 1);
    assert_eq!(report.operations[3].data, RECORD);
    assert!(report.operations[0].latency().unwrap() > 300);
    assert!(report.operations[1..].iter().all(|record| record.latency().unwrap() < 100));
}

#[test]
fn a_reflect_with_every_guard_in_use_is_busy() {
    let mut scenario =
        Scenario::new(2, (0..5).map(|n| with_record(Op::WriteReflect, 64 * n)).collect());
    scenario.consume_delay = 200;
    assert_eq!(statuses(&run(&scenario)), [Committed, Committed, Committed, Committed, Busy]);
}

#[test]
fn a_range_that_ends_beyond_the_memory_is_denied_whole() {
    let beyond =
        [Op::Write, Op::Read, Op::WriteReflect, Op::Reflect].map(|op| remote(op, 401, 600));
    let edges =
        [remote(Op::Write, 999, 1), remote(Op::Read, (1 << 40) - 1, 2), remote(Op::Read, 400, 600)];
    let mut scenario = Scenario::new(2, in_turn(beyond.into_iter().chain(edges)));
    scenario.memory = 1000;
    let report = run(&scenario);
    assert_eq!(statuses(&report), [Denied, Denied, Denied, Denied, Placed, Denied, Ok]);
    assert_eq!(report.operations[6].data[..599], [0; 599]);
}

#[test]
fn the_top_of_the_address_space_is_memory_too() {
    let top = (1 << 40) - RECORD.len() as u64;
    let rows = [with_record(Op::Write, top), read_record(top), read_record(top + 1)];
    let mut scenario = Scenario::new(2, in_turn(rows));
    scenario.memory = 1 << 40;
    let report = run(&scenario);
    assert_eq!(statuses(&report), [Placed, Ok, Denied]);
    assert_eq!(report.operations[1].data, RECORD);
}

#[test]
fn a_memory_error_fails_the_operations_that_touch_it() {
    let reflect = remote(Op::Reflect, 0, 0).with_data(&[0; 600]);
    let touching = [Op::Read, Op::Write, Op::WriteReflect].map(|op| remote(op, 0, 600));
    let rows = [reflect].into_iter().chain(touching).chain([remote(Op::Read, 0, 296)]);
    let mut scenario = Scenario::new(2, in_turn(rows));
    scenario.faults.push(Fault::BadMemory { node: 1, addresses: 300..301 });
    assert_eq!(statuses(&run(&scenario)), [Failed, Failed, Failed, Failed, Ok]);
}

#[test]
fn a_port_without_a_node_and_a_node_without_a_port_are_unreachable() {
    let ops = [Op::Read, Op::Write, Op::WriteReflect, Op::Reflect];
    let absent =
        [2, 4, 5, 1023].into_iter().flat_map(|to| ops.map(|op| Row::new(0, op, to, 0, 300)));
    let mut scenario = Scenario::new(4, absent.chain([read_record(0)]).collect());
    scenario.nodes = 2;
    assert_eq!(statuses(&run(&scenario)), [&[Unreachable; 16][..], &[Ok]].concat());
}

#[test]
fn a_node_is_unreachable_while_its_cable_is_cut_and_returns_with_it() {
    let during = [read_record(0).at(300), Row::new(1, Op::Write, 0, 0, 8).at(300)];
    let after = [read_record(0).at(1500), Row::new(1, Op::Write, 0, 0, 8).at(1500)];
    let mut scenario = impatient(2, [during, after].concat());
    let cut = |from| Fault::Cut { from, cycles: 10..400 };
    scenario.faults = vec![cut(End::Node(1)), cut(End::Switch(1))];
    assert_eq!(statuses(&run(&scenario)), [Unreachable, Unreachable, Ok, Placed]);
}

#[test]
fn an_application_that_is_late_or_silent_loses_its_guard() {
    for verdict in [Verdict::Silent, Verdict::Commit] {
        let rows =
            [with_record(Op::WriteReflect, 0), remote(Op::Write, 0, 8), read_record(0).at(900)];
        let mut scenario = impatient(2, in_turn(rows));
        (scenario.verdict, scenario.consume_delay) = (verdict, TIMEOUT / 4 + 100);
        assert_eq!(statuses(&run(&scenario)), [Unknown, Placed, Ok]);
    }
}

#[test]
fn a_port_that_stalls_briefly_only_delays() {
    use UserPort::*;
    for (node, port) in [(0, Fetch), (0, Done), (1, MemoryWrite), (1, MemoryRead), (1, Application)]
    {
        let rows = vec![remote(Op::WriteReflect, 1, 300), remote(Op::Read, 0x1000, 300)];
        let mut scenario = Scenario::new(2, rows);
        scenario.faults.push(Fault::Stall { node, port, cycles: 0..400 });
        let report = run(&scenario);
        assert_eq!(statuses(&report), [Committed, Ok], "{port:?}");
        assert!(report.operations[0].completed.unwrap() >= 400, "{port:?}");
    }
}

#[test]
fn a_port_that_stalls_past_the_timeout_gives_unknown_and_nothing_happens_later() {
    let end = TIMEOUT + 300;
    let cases = [
        (1, UserPort::MemoryWrite, Op::Write),
        (1, UserPort::MemoryRead, Op::Read),
        (0, UserPort::Fetch, Op::Write),
    ];
    for (node, port, op) in cases {
        let later = [remote(Op::Read, 0, 300).at(end + 200), with_record(Op::Write, 0)];
        let mut scenario = impatient(2, in_turn([remote(op, 0, 300)].into_iter().chain(later)));
        scenario.faults.push(Fault::Stall { node, port, cycles: 0..end });
        let report = run(&scenario);
        assert_eq!(statuses(&report), [Unknown, Ok, Placed], "{port:?}");
        assert_eq!(report.operations[1].data, [0; 300], "{port:?}");
        assert_eq!(report.counters["timeouts"], 1, "{port:?}");
    }
}

/// Node 0's reflects of zeroed ranges at node 1, which node 0 then reads without pause.
fn reflects_under_reads(guards: usize, length: usize, reads: usize, timeout: usize) -> Scenario {
    let reflect = |n| remote(Op::Reflect, (n * length) as u64, length).with_data(&vec![0; length]);
    let reads = (0..reads).map(|_| remote(Op::Read, 0x8000, length).at(60));
    with(Scenario::new(2, (0..guards).map(reflect).chain(reads).collect()), |settings| {
        (settings.guards, settings.max_length, settings.timeout) = (guards, length, timeout);
        settings.retry_cycles = settings.retry_cycles.min(timeout / 32);
    })
}

#[test]
fn every_guard_is_read_back_in_time_under_a_full_load_of_reads() {
    let report = run(&reflects_under_reads(4, 1024, 12, 8192));
    assert_eq!(statuses(&report)[..4], [Committed; 4]);
}

#[test]
fn a_guard_that_waits_too_long_for_its_read_back_expires_and_frees_its_range() {
    let mut scenario = reflects_under_reads(8, 512, 12, TIMEOUT as usize);
    scenario.memory_stall = 0.4;
    scenario.rows.extend(in_turn((0..8).map(|n| remote(Op::Write, n * 512, 8))));
    let report = run(&scenario);
    let (reflects, statuses) = (&report.operations[..8], statuses(&report));
    assert!(statuses[..8].contains(&Committed) && statuses[..8].contains(&Unknown), "{statuses:?}");
    assert_eq!(statuses[20..], [Placed; 8]);
    assert!(
        reflects.iter().all(|reflect| reflect.latency().unwrap() < TIMEOUT / 2),
        "the target says so"
    );
}
