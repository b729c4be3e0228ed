//! Fetch-add, swap and compare-swap.

use crate::support::*;
use edm_sim::Status::*;
use edm_sim::{Cabled, Command, Event, Fabric, Fault, Op, Record, Row, Scenario, Taps, UserPort};

const WORD: u64 = 0x100;

fn atomic(op: Op, operands: &[u64]) -> Row {
    Row::atomic(0, op, 1, WORD, operands)
}

fn value(record: &Record) -> u64 {
    u64::from_le_bytes(record.data[..].try_into().expect("one word came back"))
}

#[test]
fn each_atomic_returns_the_old_value_and_leaves_the_new() {
    let first = 0x0123_4567_FFFF_FFFF;
    let rows = [
        atomic(Op::Swap, &[first]),
        atomic(Op::FetchAdd, &[1]),
        atomic(Op::CompareSwap, &[(first + 1) ^ 1 << 63, 5]),
        atomic(Op::CompareSwap, &[first + 1, u64::MAX]),
        atomic(Op::FetchAdd, &[3]),
        remote(Op::Read, WORD, 8),
    ];
    let report = run(&Scenario::new(2, in_turn(rows)));
    assert_eq!(statuses(&report), [Ok; 6]);
    let values: Vec<_> = report.operations.iter().map(value).collect();
    assert_eq!(values, [0, first, first + 1, first + 1, u64::MAX, 2]);
    assert_eq!(report.counters["atomics"], 5);
}

#[test]
fn eight_nodes_that_add_to_one_counter_see_every_old_value_once() {
    let each = if is_full() { 500 } else { 6 };
    let adds = (0..8 * each).map(|n| Row::atomic(n % 8, Op::FetchAdd, 3, WORD, &[1]));
    let report = run(&Scenario::new(8, adds.collect()));
    let mut seen: Vec<_> = report.operations.iter().map(value).collect();
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..8 * each as u64));
}

/// Each node spins on a lock, and while it holds it adds one to a counter with a plain read and write.
#[test]
fn a_compare_swap_lock_never_has_two_holders() {
    const COUNTER: u64 = WORD + 8;
    let (nodes, turns) = if is_full() { (8, 10) } else { (3, 2) };
    let mut scenario = Scenario::new(nodes, vec![]);
    scenario.memory_stall = 0.2;
    let mut fabric = Cabled::new(&scenario, Taps::default()).unwrap();
    let lock = |node| Row::atomic(node, Op::CompareSwap, 0, WORD, &[0, node as u64 + 1]);
    let offer = |fabric: &mut Cabled, row: Row| {
        fabric.offer(row.node, Command::new(0, &row));
        (row.op, 0)
    };
    // By node: its operation, and what has come back.
    let mut doing: Vec<_> = (0..nodes).map(|node| offer(&mut fabric, lock(node))).collect();
    let (mut holder, mut held, mut refusals) = (None, vec![0; nodes], 0);
    let (mut released, mut cycles, mut events) = (0, 0, vec![]);
    while released < nodes * turns {
        cycles += 1;
        assert!(cycles < 1000 * nodes * turns, "the lock is stuck");
        fabric.step(&mut events).unwrap();
        for event in events.drain(..) {
            if let Event::Returned { node, strobe, data, .. } = event {
                let lanes = (0..8).filter(|lane| strobe >> lane & 1 == 1);
                doing[node].1 |= lanes.map(|lane| data & 0xFF << (8 * lane)).sum::<u64>();
            }
            let Event::Completed { node, status, .. } = event else { continue };
            assert!([Ok, Placed].contains(&status), "{status:?}");
            let next = match doing[node] {
                (Op::CompareSwap, 0) => {
                    assert_eq!(holder.replace(node), None, "node {node} holds the lock too");
                    Row::new(node, Op::Read, 0, COUNTER, 8)
                }
                (Op::CompareSwap, _) => {
                    refusals += 1;
                    lock(node)
                }
                (Op::Read, count) => {
                    assert_eq!(count, held.iter().sum::<usize>() as u64);
                    Row::new(node, Op::Write, 0, COUNTER, 8).with_data(&(count + 1).to_le_bytes())
                }
                (Op::Write, _) => {
                    (holder, held[node]) = (None, held[node] + 1);
                    Row::atomic(node, Op::Swap, 0, WORD, &[0])
                }
                (_, owner) => {
                    assert_eq!(owner, node as u64 + 1);
                    released += 1;
                    if held[node] == turns {
                        continue;
                    }
                    lock(node)
                }
            };
            doing[node] = offer(&mut fabric, next);
        }
    }
    assert!(refusals > nodes * turns, "the lock was hardly contended");
}

/// The scoreboard holds each sum against the word that it replaces, whoever wrote that.
#[test]
fn no_write_comes_between_an_atomics_read_and_its_write() {
    let round = |n: usize| {
        [
            Row::atomic(0, Op::FetchAdd, 1, WORD, &[1 << 32 | 1]),
            Row::new(1, Op::Write, 1, WORD - 3, 5 + n % 7),
            Row::new(n % 2, Op::Read, 1, WORD - 64, 128),
        ]
    };
    let mut scenario = Scenario::new(2, (0..20).flat_map(round).collect());
    scenario.memory_stall = 0.5;
    assert_eq!(statuses(&run(&scenario)), [Ok, Placed, Ok].repeat(20));
}

#[test]
fn an_atomic_of_four_bytes_carries_nothing_into_the_other_half_of_its_word() {
    let half = |op, offset, operands: &[u32]| {
        let mut row = remote(op, WORD + offset, 4);
        row.data = operands.iter().flat_map(|operand| operand.to_le_bytes()).collect();
        row
    };
    let rows = [
        half(Op::Swap, 0, &[u32::MAX]),
        half(Op::Swap, 4, &[7]),
        half(Op::FetchAdd, 0, &[2]),
        half(Op::CompareSwap, 4, &[7, u32::MAX]),
        half(Op::CompareSwap, 0, &[7, 9]),
        half(Op::FetchAdd, 4, &[6]),
        remote(Op::Read, WORD, 8),
    ];
    let report = run(&Scenario::new(2, in_turn(rows)));
    let returned = report.operations.iter().flat_map(|record| record.data.as_chunks().0);
    let halves: Vec<_> = returned.map(|half| u32::from_le_bytes(*half)).collect();
    assert_eq!(halves, [0, 0, u32::MAX, 7, 1, u32::MAX, 1, 5]);
}

#[test]
fn an_atomic_that_cant_be_done_says_why_and_changes_nothing() {
    let add = |address| Row::atomic(0, Op::FetchAdd, 1, address, &[1]);
    let guard = Row::new(1, Op::Reflect, 1, WORD + 7, 1).with_data(&[0]);
    let odd = [add(WORD + 4), remote(Op::Swap, WORD + 2, 4), remote(Op::CompareSwap, WORD, 16)];
    let absent = Row::atomic(0, Op::Swap, 2, WORD, &[1]);
    let rows = [add(WORD).at(60), add(1000), add(0), absent].into_iter().chain(odd);
    let rows = rows.chain([add(WORD + 8), remote(Op::Read, WORD, 8)]);
    let mut scenario = Scenario::new(2, [vec![guard], in_turn(rows)].concat());
    (scenario.memory, scenario.consume_delay) = (1007, 100);
    scenario.faults.push(Fault::BadMemory { node: 1, addresses: 0..1 });
    let report = run(&scenario);
    let expected = [Committed, Busy, Denied, Failed, Unreachable, Denied, Denied, Denied, Ok, Ok];
    assert_eq!(statuses(&report), expected);
    assert!(report.operations[..8].iter().all(|record| record.placed.is_none()));
    assert_eq!(value(&report.operations[9]), 0);
}

#[test]
fn an_atomic_whose_memory_stalls_past_the_timeout_is_unknown_and_never_happens() {
    for port in [UserPort::MemoryRead, UserPort::MemoryWrite] {
        let rows = [atomic(Op::FetchAdd, &[7]), atomic(Op::Swap, &[9]), remote(Op::Read, WORD, 8)];
        let mut scenario = impatient(2, in_turn(rows));
        // The next atomic has the same tag, and waits in the target when the memory wakes.
        scenario.config = scenario.config.with(|settings| settings.tags = 1).unwrap();
        scenario.faults.push(Fault::Stall { node: 1, port, cycles: 0..TIMEOUT + 20 });
        let report = run(&scenario);
        assert_eq!(statuses(&report), [Unknown, Ok, Ok], "{port:?}");
        assert!(report.operations[1].issued.unwrap() + 50 < TIMEOUT + 20);
        assert_eq!([value(&report.operations[1]), value(&report.operations[2])], [0, 9]);
    }
}

#[test]
fn atomics_work_in_the_smallest_node_and_are_denied_by_one_without_them() {
    for (atomics, guards, status) in [(true, 0, Ok), (false, 0, Denied), (false, 1, Denied)] {
        let rows = [atomic(Op::FetchAdd, &[7]), atomic(Op::CompareSwap, &[7, 8])];
        let mut scenario = Scenario::new(2, in_turn(rows));
        let config = edm_hdl::Config::preset("cu").unwrap();
        let config = config.with(|it| (it.atomics, it.guards) = (atomics, guards));
        (scenario.config, scenario.memory) = (config.unwrap(), 1024);
        assert_eq!(statuses(&run(&scenario)), [status; 2]);
    }
}
