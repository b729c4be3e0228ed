//! A target keeps enough reads and writes open to hide a pipelined memory's latency.

use crate::support::*;
use edm_sim::bench::Stream;
use edm_sim::{Op, Row, Scenario};

/// The least share of their rate with a one-cycle memory that transfers of 64 B and 4 KiB keep.
fn share_kept(fabric: &Scenario, latency: u64) -> f64 {
    let streams = [(64, 600), (4096, 30)].into_iter();
    let streams = streams
        .flat_map(|(size, count)| [Op::Read, Op::Write].map(|op| Stream { op, size, count }));
    let share = |stream: Stream| {
        let [quick, slow] = [1, latency].map(|latency| {
            let mut fabric = fabric.clone();
            fabric.memory_latency = latency;
            stream.goodput(stream.run(&fabric).unwrap().cycles)
        });
        println!("{stream:?}: {quick:.3} of the line, and {slow:.3} after {latency} cycles");
        slow / quick
    };
    streams.map(share).fold(1.0, f64::min)
}

#[test]
fn the_default_node_keeps_95_percent_of_its_rate_at_30_cycles() {
    assert!(share_kept(&quick(vec![]), 30) >= 0.95);
}

#[test]
fn a_node_with_the_most_room_keeps_95_percent_of_its_rate_at_100_cycles() {
    let roomy = with(quick(vec![]), |it| (it.window, it.room, it.tags) = (15, 15, 32));
    assert!(share_kept(&roomy, 100) >= 0.95);
}

#[test]
fn a_node_that_waits_for_its_memory_sends_its_own_requests_meanwhile() {
    let own = Row::new(1, Op::Write, 0, 0, 8).at(60);
    let mut scenario = quick([vec![remote(Op::Read, 0, 64); 8], vec![own]].concat());
    scenario.memory_latency = 100;
    let placed = run(&scenario).operations[8].latency_to_placed();
    // A credit may be in its way.
    assert!(placed.unwrap() <= LONE_EAGER_WRITE + 1, "{placed:?}");
}
