//! A destination takes its chunks in the order of their grants, and doesn't wait long for any.

use crate::support::*;
use edm_sim::{End, Fault, Op, Row, Status};

/// The cycles for which the switch of [`impatient`] waits for a chunk, and what giving up takes.
const PATIENCE: u64 = 32;
const GIVING_UP: u64 = 8;
/// What a chunk takes more when it has to ask for the crossbar, as its destination doesn't expect it.
const LATE_START: u64 = 3;

fn write(node: usize, cycle: u64) -> Row {
    Row::new(node, Op::Write, 0, 0, 8).at(cycle)
}

#[test]
fn a_near_node_waits_for_a_far_one_that_was_granted_first_unless_that_is_very_far() {
    for (cable, goes_first) in [(15, false), (60, true)] {
        let mut scenario = granted(impatient(3, vec![write(1, 100), write(2, 104 + cable)]));
        scenario.extra_delay.insert(1, cable);
        let [far, near] = &run(&scenario).operations[..] else { unreachable!() };
        assert_eq!(near.placed < far.placed, goes_first, "{far:?}\n{near:?}");
        assert!(
            far.latency_to_placed().unwrap() <= LONE_GRANTED_WRITE + 3 * cable + LATE_START,
            "{far:?}"
        );
        assert!(near.latency_to_placed().unwrap() <= LONE_GRANTED_WRITE + 4 + PATIENCE + GIVING_UP);
    }
}

#[test]
fn a_lost_grant_delays_one_chunk_once() {
    let mut scenario = granted(impatient(3, vec![write(1, 100), write(2, 200), write(2, 400)]));
    scenario.faults.push(Fault::Cut { from: End::Switch(1), cycles: 110..118 });
    let report = run(&scenario);
    assert_eq!(statuses(&report), [Status::Unknown, Status::Placed, Status::Placed]);
    let waits =
        [1, 2].map(|row| report.operations[row].latency_to_placed().unwrap() - LONE_GRANTED_WRITE);
    assert!((PATIENCE..=PATIENCE + GIVING_UP).contains(&waits[0]) && waits[1] == 0, "{waits:?}");
}
