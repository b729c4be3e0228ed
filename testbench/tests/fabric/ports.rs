//! A fabric whose ports have their own clocks, gearboxes and MAC adapters.

use crate::random::run_on_both_engines;
use crate::support::*;
use edm_hdl::Config;
use edm_sim::{Core, End, Fault, Frames, Op, Row, Scenario, Status};
use edm_testbench::seeded;

const ERRORS: [&str; 7] =
    ["bad_blocks", "crc_errors", "dropped", "link_flaps", "rx_drops", "tx_drops", "underruns"];

fn drifting(mut scenario: Scenario, config: Config, seed: u64) -> Scenario {
    let change = |settings: &mut edm_hdl::Settings| (settings.ports, settings.crossing) = (2, true);
    (scenario.config, scenario.ppm, scenario.seed) = (config.with(change).unwrap(), 100.0, seed);
    scenario
}

/// Node 0 and the switch are 200 ppm apart, and each is the faster one in turn.
#[test]
fn saturating_transfers_and_frames_lose_nothing_at_100_ppm_either_way() {
    let transfers = if is_full() { 13 } else { 1 };
    for (seed, preset) in [(0, "default"), (1, "drop-in")] {
        let write = |node| Row::new(node, Op::Write, 1 - node, 0, 48 << 10);
        let rows = (0..2 * transfers).map(|index| write(index % 2)).collect();
        let fabric = if is_full() { quick(rows) } else { Scenario::new(2, rows) };
        let mut scenario = drifting(fabric, Config::preset(preset).unwrap(), seed);
        scenario.frame_share = seed;
        scenario.load_with_frames(1.0);
        let report = run(&scenario);
        assert!(statuses(&report).iter().all(|status| *status == Status::Placed));
        assert!(report.frames.received == report.frames.sent && report.frames.sent > 0);
        assert_eq!(ERRORS.map(|name| report.counters[name]), [0; 7]);
        // Each way, a chunk takes 35 blocks, and the grant, acknowledgement and credit of one going back.
        let blocks = transfers as u64 * 192 * 38 * 16 / (16 - scenario.frame_share);
        let last = report.operations.iter().filter_map(|record| record.completed).max().unwrap();
        assert!(last < blocks * 21 / 20, "the line was not saturated: {last} cycles for {blocks}");
    }
}

#[test]
fn four_crossings_add_8_to_12_cycles_to_a_read_and_8_more_when_deep() {
    let read = Scenario::new(2, vec![remote(Op::Read, 0, 8)]);
    let latency = |scenario: &Scenario| run(scenario).operations[0].latency().unwrap();
    for (read, expected) in [(shallow(read.clone()), 8..=12), (read, 16..=20)] {
        for seed in 0..3 {
            let added =
                latency(&drifting(read.clone(), read.config.clone(), seed)) - latency(&read);
            assert!(expected.contains(&added), "{added} cycles with seed {seed}");
        }
    }
}

#[test]
fn random_traffic_and_jumbo_frames_cross_gearboxes_crossings_and_adapters() {
    let ops = [Op::Read, Op::Write, Op::WriteReflect];
    let rows = random_rows(&mut seeded(1), 2, 40, 1024, &ops);
    let config = Config::preset("drop-in").unwrap().with(|settings| settings.gearbox = true);
    let mut scenario = drifting(Scenario::new(2, rows), config.unwrap(), 2);
    let frames = [9_014, 60, 1_514].map(|length| vec![0x5A; length]).into();
    scenario.frames.insert(End::Switch(0), Frames::Listed { from: 0, frames });
    scenario.load_with_frames(0.5);
    let report = if is_full() { run_on_both_engines(&scenario) } else { run(&scenario) };
    assert!(!statuses(&report).contains(&Status::Unknown));
    assert_eq!(report.frames.received, report.frames.sent);
    assert_eq!(ERRORS.map(|name| report.counters[name]), [0; 7]);
}

/// Each reset breaks off the frames that are on their way, and the scoreboard judges how they end.
#[test]
fn resets_among_frames_at_full_rate_end_them_as_bad_and_later_ones_arrive() {
    let (presets, resets) = if is_full() { (Config::PRESETS, 30) } else { (&["full"][..], 2) };
    for preset in presets {
        // The links are back long before the next reset, which falls on another part of a frame.
        let cycle = |number: u64| 500 + number * 701;
        let mut scenario = Scenario::new(2, vec![remote(Op::Read, 0, 8).at(cycle(resets))]);
        scenario.config = Config::preset(preset).unwrap().with(|it| it.ports = 2).unwrap();
        scenario.memory = 2048;
        scenario.load_with_frames(1.0);
        let cores = [Core::Node(0), Core::Switch, Core::Node(1)].into_iter().cycle();
        for (number, core) in (0..resets).zip(cores) {
            scenario.faults.push(Fault::Reset { core, cycle: cycle(number), loses_power: false });
        }
        let report = run(&scenario);
        assert!(report.frames.lost > 0 && report.frames.received > 2 * resets, "{preset}");
        assert_eq!(statuses(&report), [Status::Ok], "{preset}");
    }
}
