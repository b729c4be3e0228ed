//! Cycles through one switch, with every PCS pass.

use crate::support::*;
use edm_hdl::Pipeline;
use edm_sim::{End, Engine, Frames, Op, Record, Row, Scenario};

fn lone(op: Op, length: usize) -> Scenario {
    Scenario::new(4, vec![remote(op, 0x100, length)])
}

/// Cycles until the one operation is placed, if it writes, and until it completes.
fn cycles(scenario: &Scenario) -> (Option<u64>, u64) {
    let record = run(scenario).operations.remove(0);
    (record.latency_to_placed(), record.latency().unwrap())
}

#[test]
fn a_lone_read_completes_in_36_cycles_or_31_when_shallow() {
    let reads = [8, 64].map(|length| lone(Op::Read, length));
    assert_eq!(reads.each_ref().map(|read| cycles(read).1), [36, 43]);
    assert_eq!(reads.map(|read| cycles(&shallow(read)).1), [31, 38]);
}

#[test]
fn a_lone_write_is_placed_in_24_cycles_if_it_is_eager_and_else_in_41() {
    let writes = [8, 64].map(|length| lone(Op::Write, length));
    assert_eq!(writes.each_ref().map(cycles), [(Some(24), 48), (Some(38), 62)]);
    assert_eq!(cycles(&shallow(writes[0].clone())), (Some(21), 41));
    assert_eq!(writes.map(|write| cycles(&granted(write))), [(Some(41), 65), (Some(55), 79)]);
}

#[test]
fn a_lone_write_reflect_and_a_lone_atomic_take_their_cycles() {
    assert_eq!(cycles(&lone(Op::WriteReflect, 64)), (Some(38), 86));
    let atomic = Scenario::new(4, vec![Row::atomic(0, Op::FetchAdd, 1, 0x100, &[1])]);
    assert_eq!(cycles(&atomic), (Some(48), 84));
}

#[test]
fn a_read_crosses_four_cables() {
    let mut scenario = lone(Op::Read, 8);
    scenario.link_delay = 25;
    assert_eq!(cycles(&scenario).1, LONE_READ + 4 * 25);
}

/// In 10,000 cycles, clocks that are 100 ppm apart pass through every phase.
#[test]
fn with_crossings_at_100_ppm_a_read_takes_under_42_cycles_on_average_and_55_when_deep() {
    let (reads, seeds) = if is_full() { (200, 8) } else { (20, 1) };
    let means = [(Pipeline::Shallow, 38.0..42.0), (Pipeline::Deep, 51.0..55.0)];
    for (seed, (pipeline, expected)) in
        (0..seeds).flat_map(|seed| means.clone().map(|it| (seed, it)))
    {
        let rows = (0..reads).map(|index| remote(Op::Read, 0x100, 8).at(101 * index));
        let mut scenario = with(quick(rows.collect()), |settings| {
            (settings.crossing, settings.pipeline) = (true, pipeline)
        });
        (scenario.ppm, scenario.seed) = (100.0, seed);
        if !is_full() {
            scenario.engine = Engine::Rtl;
        }
        let report = run(&scenario);
        let each: Vec<_> = report.operations.iter().filter_map(Record::latency).collect();
        let mean = each.iter().sum::<u64>() as f64 / reads as f64;
        println!("seed {seed}: {mean} cycles, {:?} to {:?}", each.iter().min(), each.iter().max());
        assert!(expected.contains(&mean), "{mean} cycles with seed {seed}");
    }
}

#[test]
fn a_transfer_of_64_kib_carries_over_90_percent() {
    for (nodes, expected) in [(2, [8_754, 9_071]), (4, [8_754, 9_070])] {
        let long = |op| {
            let mut scenario = Scenario::new(nodes, vec![remote(op, 0, 65_536)]);
            scenario.engine = quickest();
            cycles(&scenario).1
        };
        assert_eq!([Op::Read, Op::Write].map(long), expected, "{nodes} nodes");
    }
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
