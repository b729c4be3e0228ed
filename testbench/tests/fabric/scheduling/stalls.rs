//! A source that stalls in the middle of a chunk.

use crate::support::*;
use edm_sim::{Fault, Op, Row, Scenario, Status, UserPort};

/// The blocks of a full write chunk.
const CHUNK: u64 = 35;

/// Node 0 stalls in its write to node 1, while others write to that node, read from it and read from a third.
#[test]
fn it_costs_other_pairs_a_few_chunks_time_at_most() {
    let others = [
        Row::new(2, Op::Write, 1, 0x2000, 8),
        Row::new(2, Op::Read, 1, 0x3000, 8),
        Row::new(3, Op::Write, 1, 0x4000, 512),
        Row::new(2, Op::Read, 3, 0x3000, 8),
        Row::new(1, Op::Read, 3, 0x3000, 64),
    ];
    let rows = others.map(|row| row.at(200)).into_iter().chain([remote(Op::Write, 0, 4096)]);
    let mut scenario = Scenario::new(4, rows.collect());
    scenario.engine = quickest();
    let unhindered = run(&scenario).operations;
    for end in [1_500, 140_000].into_iter().take(if is_full() { 2 } else { 1 }) {
        scenario.faults = vec![Fault::Stall { node: 0, port: UserPort::Fetch, cycles: 100..end }];
        let report = run(&scenario);
        assert!(statuses(&report).iter().all(|it| [Status::Ok, Status::Placed].contains(it)));
        let (stalled, others) = report.operations.split_last().unwrap();
        assert!(stalled.completed > Some(end));
        for (other, usual) in others.iter().zip(&unhindered) {
            assert!(other.latency() <= usual.latency().map(|it| it + 5 * CHUNK), "{other:?}");
        }
    }
}

#[test]
fn it_gives_way_to_an_eager_write_for_the_last_of_the_targets_room() {
    let rows = vec![remote(Op::Write, 0, 512), Row::new(2, Op::Write, 1, 0x2000, 8).at(200)];
    let mut scenario = with(Scenario::new(3, rows), |settings| settings.room = 3);
    scenario.faults.push(Fault::Stall { node: 0, port: UserPort::Fetch, cycles: 35..700 });
    let eager = run(&scenario).operations.remove(1);
    assert!(eager.latency_to_placed().unwrap() <= LONE_EAGER_WRITE + 2 * CHUNK, "{eager:?}");
}
