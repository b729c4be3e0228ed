//! What the scheduler does for whole transfers: their pace, and their order.

mod grant_order;
mod incast;
mod srpt;
mod stalls;

use crate::support::*;
use edm_sim::{Op, Row, Scenario};

fn completions(nodes: usize, srpt: bool, rows: Vec<Row>) -> Vec<u64> {
    let mut scenario = Scenario::new(nodes, rows);
    scenario.srpt = srpt;
    run(&scenario).operations.iter().map(|record| record.completed.unwrap()).collect()
}

#[test]
fn messages_follow_one_another_with_no_gap() {
    // A write's notify takes a block of the same cable.
    for (op, length, blocks) in [(Op::Read, 64, 10), (Op::Write, 64, 12), (Op::Read, 256, 34)] {
        let rows = (0..44).map(|index| remote(op, 256 * index, length)).collect();
        let mut scenario = Scenario::new(2, rows);
        // Those that wait for over a beat draw probes, which take blocks too.
        let [probed, unprobed] = [256, 1024].map(|beat| {
            scenario.config = scenario.config.with(|it| it.retry_cycles = beat).unwrap();
            // The first writes are eager, and may overtake those that are not.
            let records = run(&scenario).operations;
            let mut done: Vec<_> = records.iter().map(|it| it.completed.unwrap()).collect();
            done.sort();
            // The switch's periodic credit takes a block among one of these tens at most.
            (done[22] - done[12]).min(done[32] - done[22])
        });
        assert_eq!(unprobed, 10 * blocks, "{op:?} of {length} B");
        assert!(probed <= unprobed + unprobed / 25, "{op:?} of {length} B: {probed}");
    }
}

#[test]
fn srpt_finishes_the_shortest_transfer_first_and_fcfs_shares_the_cable() {
    let rows = vec![remote(Op::Read, 0, 8192), remote(Op::Read, 0, 2048), remote(Op::Read, 0, 768)];
    let [fcfs, srpt] = [false, true].map(|srpt| completions(2, srpt, rows.clone()));
    let chunk = 34;
    assert!(srpt[2] <= LONE_READ + 5 * chunk + 1 && srpt[1] < 14 * chunk, "{srpt:?}");
    assert!(fcfs[2] > 9 * chunk && fcfs[1] > 19 * chunk, "{fcfs:?}");
    assert!(fcfs[0].abs_diff(srpt[0]) < chunk, "the last ends as late either way");
}

#[test]
fn a_short_read_between_two_long_transfers_waits_a_chunk_at_each_hop_at_most() {
    let long = [Row::new(0, Op::Read, 1, 0, 4096), Row::new(2, Op::Read, 3, 0, 4096).at(17)];
    let short = Row::new(0, Op::Read, 3, 0, 64).at(200);
    let lone = completions(4, true, vec![short.clone()])[0];
    for srpt in [false, true] {
        let done = completions(4, srpt, [&long[..], std::slice::from_ref(&short)].concat());
        assert!(
            done[2] <= lone + 2 * 34 && done[2] < done[0].min(done[1]),
            "{done:?}, alone {lone}"
        );
    }
}

#[test]
fn any_port_count_carries_traffic_to_its_last_port() {
    let counts: &[usize] = if is_full() { &[3, 5, 13, 31, 32] } else { &[5] };
    for &nodes in counts {
        let write = |node| Row::new(node, Op::Write, nodes - 1 - node, 0x103, 20);
        let rows =
            (0..nodes).flat_map(|node| [write(node), Row::new(node, Op::Read, nodes - 1, 0, 8)]);
        let report = run(&Scenario::new(nodes, rows.collect()));
        assert_eq!(statuses(&report), [edm_sim::Status::Placed, edm_sim::Status::Ok].repeat(nodes));
    }
}

#[test]
fn a_stream_of_a_nodes_own_requests_does_not_hold_up_its_responses() {
    let polls = (0..120).map(|_| Row::new(1, Op::Read, 7, 0, 8));
    let done = completions(2, false, polls.chain([remote(Op::Read, 0, 8).at(60)]).collect());
    assert!(done[120] <= 60 + 45 && done[119] > 300, "{done:?}");
}
