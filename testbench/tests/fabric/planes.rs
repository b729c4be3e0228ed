//! Several planes. The scoreboard sees to it that nothing is done twice, or after its completion.

use crate::random::run_on_both_engines;
use crate::recovery::*;
use crate::support::*;
use edm_sim::bench::{Stream, failover};
use edm_sim::{Core, End, Engine, Fault, Op, Report, Row, Scenario, Status, UserPort};
use edm_testbench::seeded;
use rand::Rng;

const SKEW: u64 = 40;
/// The slowest plane's round trip is some 600 cycles.
const LONG_BEAT: u64 = 1024;
const LONG_PATIENCE: u64 = 32 * LONG_BEAT;
const FOREVER: u64 = u64::MAX;

/// Two nodes on two planes, with the timers of [`recovering`].
fn twofold(rows: Vec<Row>) -> Scenario {
    let mut scenario = with(recovering(rows), |settings| settings.planes = 2);
    (scenario.skew, scenario.memory) = (5, 1 << 30);
    scenario
}

/// Two nodes on skewed planes, with buffers and a beat for the slowest of four.
fn skewed(planes: usize, rows: Vec<Row>) -> Scenario {
    let mut scenario = quick(rows);
    let config = scenario.config.with(|settings| {
        (settings.planes, settings.window, settings.room) = (planes, 15, 15);
        (settings.retry_cycles, settings.timeout) =
            (LONG_BEAT as usize, 8 * LONG_PATIENCE as usize);
    });
    (scenario.config, scenario.skew, scenario.memory) = (config.unwrap(), SKEW, 1 << 30);
    // A short run is over before Verilator has built four planes.
    if !is_full() {
        scenario.engine = Engine::Rtl;
    }
    scenario
}

fn grants(report: &Report, plane: usize) -> u64 {
    report.counters[&format!("grants_on_plane{plane}")]
}

/// Reads and writes of 1 KiB that keep every tag of node 0 busy.
fn busy_rows(count: usize) -> Vec<Row> {
    (0..count).map(|index| remote([Op::Read, Op::Write][index % 2], 0, 1024)).collect()
}

#[test]
fn a_lone_read_takes_six_cycles_more_than_on_one_plane() {
    let rows = in_turn(vec![remote(Op::Read, 0, 8); 4]);
    let fastest = |scenario| run(&scenario).operations.iter().filter_map(|it| it.latency()).min();
    let (one, two) = (fastest(recovering(rows.clone())), fastest(twofold(rows)));
    assert_eq!(two, one.map(|cycles| cycles + 6));
}

#[test]
fn four_skewed_planes_give_three_and_a_half_times_the_goodput_and_send_nothing_again() {
    let streams = [(Op::Read, 16_384, 14), (Op::Read, 65_536, 128), (Op::Write, 65_536, 128)];
    for (op, size, count) in streams.into_iter().take(if is_full() { 3 } else { 1 }) {
        let stream = Stream { op, size, count };
        let report = stream.run(&skewed(4, vec![])).unwrap();
        let one = Stream { count: 8, ..stream };
        let alone = one.goodput(one.run(&quick(vec![])).unwrap().cycles);
        let gain = stream.goodput(report.cycles) / alone;
        let shares = [0, 1, 2, 3].map(|plane| grants(&report, plane));
        println!("{stream:?}: {gain:.2} times {alone:.3}, in shares of {shares:?}");
        assert_eq!(report.counters["retransmissions"], 0);
        assert!(gain >= 3.5);
    }
}

#[test]
fn operations_of_every_kind_on_skewed_planes_are_never_sent_again() {
    let rows = mixed_rows(&mut seeded(70), if is_full() { 20_000 } else { 200 }, 4096);
    let report = run(&if is_full() { skewed(4, rows) } else { twofold(rows) });
    assert_eq!((failures(&report), report.counters["retransmissions"]), (0, 0));
}

#[test]
fn one_long_transfer_takes_every_plane() {
    for planes in 2..=if is_full() { 4 } else { 2 } {
        for op in [Op::Write, Op::Read] {
            let rows = vec![remote(op, 5, 6144 - 5)];
            let report = run(&if planes > 2 { skewed(planes, rows) } else { twofold(rows) });
            let shares: Vec<_> = (0..planes).map(|plane| grants(&report, plane)).collect();
            assert_eq!(shares, vec![24 / planes as u64; planes]);
        }
    }
}

#[test]
fn every_operation_outlives_a_plane_that_fails_under_load() {
    type Failure = fn(&mut Scenario, usize, u64);
    // The limits, in retry periods, are for nine runs in ten and for all: a path that is little used is
    // found out late, unless the node's own link tells.
    let kinds: [(&str, [u64; 2], Failure); 4] = [
        ("dark", [4, 4], |it, plane, from| it.cut(plane, from..FOREVER)),
        ("one cable cut", [24, 64], |it, plane, from| {
            it.faults.push(Fault::Cut { from: End::Node(1), cycles: from..FOREVER }.on(plane));
        }),
        ("its switch reset", [4, 4], |it, plane, cycle| {
            it.faults.push(Fault::Reset { core: Core::Switch, cycle, loses_power: true }.on(plane));
        }),
        ("silent", [64, 128], |it, plane, from| {
            let loss = |end| Fault::Loss { from: end, rate: 1.0, cycles: from..FOREVER }.on(plane);
            it.faults.extend([End::Switch(0), End::Switch(1)].map(loss));
        }),
    ];
    let mut random = seeded(71);
    let (runs, mut idle, mut slow) = (if is_full() { 50 } else { 1 }, [0; 4], [0; 4]);
    for (kind, (name, [usual, most], fail)) in kinds.into_iter().enumerate().cycle().take(4 * runs)
    {
        let mut scenario = twofold(mixed_rows(&mut random, 300, 2048));
        (scenario.seed, scenario.consume_delay) = (random.r#gen(), random.gen_range(0..200));
        let (plane, from) = (random.gen_range(0..2), random.gen_range(100..600));
        fail(&mut scenario, plane, from);
        let (report, failover) = failover(&scenario, from).unwrap();
        println!("plane {plane} {name} at {from}: {failover:?}");
        assert_eq!(failures(&report), 0);
        idle[kind] += usize::from(failover.moves == 0);
        slow[kind] += usize::from(failover.cycles >= usual * RETRY_PERIOD);
        assert!(failover.cycles < most * RETRY_PERIOD);
    }
    // A plane may have no stripe when it fails.
    assert!(idle.iter().chain(&slow).all(|count| 10 * count <= runs), "{idle:?} {slow:?}");
}

#[test]
fn a_peer_that_no_plane_has_is_unreachable() {
    let mut scenario = twofold(in_turn(vec![remote(Op::Write, 0, 1024).at(500); 3]));
    let cut = |plane| Fault::Cut { from: End::Node(1), cycles: 0..FOREVER }.on(plane);
    scenario.faults.extend([0, 1].map(cut));
    scenario.rows.push(Row::new(0, Op::Read, 9, 0, 8));
    assert_eq!(statuses(&run(&scenario)), [Status::Unreachable; 4]);
}

#[test]
fn a_lossy_plane_is_left_once_and_taken_back_once_it_has_healed() {
    const HEALED: u64 = 20_000;
    let lossy = |count| {
        let mut scenario = twofold(busy_rows(count));
        scenario.seed = seeded(72).r#gen();
        (0..2).for_each(|cable| scenario.add_noise((cable, 1), 1e-4, 0..HEALED));
        let report = run(&scenario);
        assert_eq!(failures(&report), 0);
        println!("{} cycles: {:?}", report.cycles, report.counters);
        report
    };
    let changes =
        |report: &Report| ["path_leaves", "path_returns"].map(|name| report.counters[name]);
    let (sick, healed) = (lossy(160), lossy(1000));
    assert!(sick.cycles < HEALED && 5 * grants(&sick, 1) < grants(&sick, 0));
    assert_eq!((changes(&sick), changes(&healed)), ([1, 0], [1, 1]));
    assert!(4 * grants(&healed, 1) > grants(&healed, 0));
}

#[test]
fn a_plane_with_a_backlog_gets_no_more_than_its_threshold_or_its_share() {
    for (spacing, most) in [(40, 4), (0, 9)] {
        let rows = (0..100).map(|index| remote(Op::Write, 0, 64).at(spacing * index));
        let mut scenario = twofold(rows.collect());
        let stall = Fault::Stall { node: 1, port: UserPort::MemoryWrite, cycles: 0..4000 };
        scenario.faults.push(stall.on(1));
        let report = run(&scenario);
        let waited = report.operations.iter().filter(|it| it.latency() > Some(1000)).count();
        assert!((4..=most).contains(&waited), "{waited} waited");
        assert_eq!(report.counters["retransmissions"], 0);
    }
}

#[test]
fn a_copy_that_comes_late_by_a_path_that_was_given_up_changes_nothing() {
    // Plane 1's cables are so long that its chunks come after the operations that followed theirs.
    let mut random = seeded(73);
    for _ in 0..if is_full() { 40 } else { 2 } {
        let add = Row::atomic(0, Op::FetchAdd, 1, 0, &[1]).at(4000);
        let rows = (0..200).map(|index| {
            if index % 3 > 0 { add.clone() } else { remote(Op::Write, 64, 8).at(4000) }
        });
        let mut scenario = twofold(rows.collect());
        scenario.skew = 150;
        let from = 4000 + random.gen_range(220..460);
        scenario
            .faults
            .push(Fault::Cut { from: End::Switch(0), cycles: from - 150..FOREVER }.on(1));
        let report = run(&scenario);
        assert_eq!((failures(&report), report.counters["atomics"]), (0, 133));
        assert!(report.counters["stripe_moves"] > 0);
    }
}

#[test]
fn a_chunk_of_a_session_that_a_reset_has_ended_is_not_taken_for_the_next_sessions() {
    // The read takes the fast plane, so the session's first chunk is on the slow one at the reset.
    for cycle in (130..170).step_by(if is_full() { 1 } else { 4 }) {
        let mut scenario =
            twofold(vec![Row::new(0, Op::Read, 0, 0, 8), remote(Op::Write, 0, 8).at(4)]);
        scenario.rows.extend((1..=16).map(|word| remote(Op::Write, 8 * word, 8).at(200)));
        scenario.skew = 60;
        scenario.faults.push(Fault::Reset { core: Core::Node(0), cycle, loses_power: false });
        let report = run(&scenario);
        assert!(report.operations[2..].iter().all(|it| it.status == Some(Status::Placed)));
    }
}

#[test]
fn a_command_that_meets_a_path_as_it_comes_back_is_done_whole_or_not_at_all() {
    let status = |cycle| {
        let mut scenario = twofold(vec![remote(Op::Write, 0, 512).at(cycle)]);
        scenario.cut(1, 0..400);
        scenario.faults.push(Fault::Cut { from: End::Node(1), cycles: 100..FOREVER });
        statuses(&run(&scenario))[0]
    };
    let found: Vec<_> = (300..640).step_by(if is_full() { 1 } else { 6 }).map(status).collect();
    assert!(found.contains(&Status::Unreachable) && found.contains(&Status::Placed), "{found:?}");
}

#[test]
fn a_soak_on_planes_that_fail_in_every_way_doubles_nothing_and_leaks_nothing() {
    let mut random = seeded(74);
    for round in 0..if is_full() { 300 } else { 2 } {
        let mut scenario = twofold(mixed_rows(&mut random, 500, 2048));
        (scenario.seed, scenario.skew) = (random.r#gen(), random.gen_range(0..60));
        scenario.memory_stall = [0.0, 0.3][random.gen_range(0..2)];
        for _ in 0..4 {
            let (plane, from) = (random.gen_range(0..2), random.gen_range(0..5000));
            let (cycles, node) = (from..from + random.gen_range(1..3000), random.gen_range(0..2));
            let from = [End::Node(node), End::Switch(node)][random.gen_range(0..2)];
            let fault = match random.gen_range(0..5) {
                0 => Fault::Cut { from, cycles },
                1 => Fault::Loss { from, rate: random.gen_range(0.0..=1.0), cycles },
                2 => Fault::Noise { from, rate: 2e-4, cycles },
                3 => Fault::Reset { core: Core::Switch, cycle: cycles.start, loses_power: true },
                _ => Fault::Reset {
                    core: Core::Node(node),
                    cycle: cycles.start,
                    loses_power: node == 0,
                },
            };
            scenario.faults.push(fault.on(plane));
        }
        println!("round {round}: skew {}, {:?}", scenario.skew, scenario.faults);
        let mut healthy = scenario.clone();
        healthy.memory_stall = 0.0;
        run(&scenario);
        run_and_check_health(healthy, 3 * PATIENCE);
    }
}

#[test]
fn bit_errors_on_every_plane_fail_no_operation() {
    let count = if is_full() { 100_000 } else { 500 };
    let mut scenario = twofold(mixed_rows(&mut seeded(75), count, 1024));
    for cable in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        scenario.add_noise(cable, 1e-5, 0..FOREVER);
    }
    let report = run(&scenario);
    assert!(failures(&report) == 0 && report.counters["retransmissions"] > 0);
}

#[test]
fn the_engines_agree_while_a_plane_fails() {
    let mut scenario = twofold(mixed_rows(&mut seeded(76), if is_full() { 400 } else { 40 }, 1024));
    scenario.engine = Engine::Rtl;
    scenario.add_noise((0, 0), 1e-4, 0..FOREVER);
    scenario.cut(1, 100..FOREVER);
    assert!(run_on_both_engines(&scenario).counters["stripe_moves"] > 0);
}
