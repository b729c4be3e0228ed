//! Cycles through one switch, with every PCS pass.

use crate::support::*;
use edm_sim::{End, Frames, Op, Record, Scenario};

fn lone(op: Op, link_delay: u64) -> Record {
    let mut scenario = Scenario::new(4, vec![remote(op, 0x100, 8)]);
    scenario.link_delay = link_delay;
    run(&if op == Op::Write { granted(scenario) } else { scenario }).operations.remove(0)
}

#[test]
fn a_lone_read_completes_within_42_cycles() {
    let cycles = lone(Op::Read, 0).latency().unwrap();
    println!("{cycles} cycles");
    assert!(cycles <= 42, "{cycles} cycles");
}

#[test]
fn a_lone_granted_write_is_placed_within_41_cycles() {
    let cycles = lone(Op::Write, 0).latency_to_placed().unwrap();
    println!("{cycles} cycles");
    assert!(cycles <= 41, "{cycles} cycles");
}

#[test]
fn a_read_crosses_four_cables() {
    let [near, far] = [0, 25].map(|delay| lone(Op::Read, delay).latency().unwrap());
    assert_eq!(far - near, 4 * 25);
}

#[test]
fn a_message_that_cuts_into_9000_byte_frames_is_at_most_a_cycle_slower() {
    let rows = vec![remote(Op::Read, 0, 8).at(100), remote(Op::Write, 0, 64).at(400)];
    let idle = Scenario::new(2, rows);
    let mut busy = idle.clone();
    for end in [End::Node(0), End::Switch(0), End::Node(1), End::Switch(1)] {
        let frame = (0..=u8::MAX).cycle().take(9000).collect();
        busy.frames.insert(end, Frames::Listed { from: 0, frames: vec![frame] });
    }
    let (idle, busy) = (run(&idle), run(&busy));
    for (idle, busy) in idle.operations.iter().zip(&busy.operations) {
        assert!(busy.latency().unwrap() <= idle.latency().unwrap() + 1, "{idle:?}\n{busy:?}");
    }
    let (frame_arrived, frame) = &busy.first_cable_frames[0];
    assert_eq!(frame.len(), 9000);
    assert!(busy.operations[1].completed.unwrap() < *frame_arrived);
    assert_eq!(busy.frames.received, 4);
    assert!(busy.counters["preemptions"] >= 8);
}
