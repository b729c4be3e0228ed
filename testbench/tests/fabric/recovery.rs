//! Recovery. The scoreboard sees to it that each byte and atomic takes effect once at most, and is right.

use crate::random::{ALL, run_on_both_engines};
use crate::support::*;
use edm_sim::bench::Stream;
use edm_sim::{
    Cabled, Core, End, Fault, Op, Report, Row, Scenario, Simulation, Status, Taps, UserPort,
};
use edm_testbench::seeded;
use rand::Rng;
use rand::seq::SliceRandom;
use std::io::BufWriter;

pub const RETRY_PERIOD: u64 = 128;
pub const PATIENCE: u64 = 32_768;
pub const LONGEST: usize = 8192;

/// Two nodes with recovery. Every test here has this one configuration, so it is built once.
pub fn recovering(rows: Vec<Row>) -> Scenario {
    with(quick(rows), |settings| {
        settings.retry_cycles = RETRY_PERIOD as usize;
        (settings.max_length, settings.timeout) = (LONGEST, PATIENCE as usize);
    })
}

pub fn failures(report: &Report) -> usize {
    let failed = [Status::Unknown, Status::Unreachable, Status::Failed];
    report.operations.iter().filter(|it| it.status.is_none_or(|it| failed.contains(&it))).count()
}

/// [`mixed_rows_among`] two nodes.
pub fn mixed_rows(random: &mut impl Rng, count: usize, longest: usize) -> Vec<Row> {
    mixed_rows_among(random, 2, count, longest)
}

/// Random operations of every kind. Each reflect has a range of its own, so that none makes a write fail.
pub fn mixed_rows_among(
    random: &mut impl Rng,
    nodes: usize,
    count: usize,
    longest: usize,
) -> Vec<Row> {
    let mut rows = random_rows(random, nodes, count, longest, ALL);
    let reflects = rows.iter_mut().filter(|row| matches!(row.op, Op::Reflect | Op::WriteReflect));
    for (index, row) in reflects.enumerate() {
        row.address += (2 * longest * (1 + index)) as u64;
    }
    rows
}

/// Adds work from `from` on that needs every tag, guard and buffer, and then a lone read. The work must
/// succeed, and the read be as fast as on a fresh fabric. Returns the report of what came before.
pub fn run_and_check_health(mut scenario: Scenario, from: u64) -> Report {
    let earlier = scenario.rows.iter().filter(|row| row.op != Op::Fence).count();
    scenario.memory = 1 << 39;
    let nodes = scenario.nodes;
    let opposite = |node| (node + nodes / 2) % nodes;
    for node in 0..nodes {
        let row = |op, at: u64| Row::new(node, op, opposite(node), (1 << 38) + 512 * at, 300);
        scenario.rows.push(Row::fence(node).at(from));
        scenario.rows.extend((0..20).map(|index| row([Op::Write, Op::Read][index % 2], 0)));
        scenario.rows.push(Row::fence(node));
        scenario.rows.extend((1..5).map(|index| row(Op::WriteReflect, index)));
    }
    let lone = Row::new(0, Op::Read, opposite(0), 0, 8);
    scenario.rows.extend(in_turn(vec![lone.clone().at(from + 4000); 8]));
    let mut report = run(&scenario);
    let later = report.operations.split_off(earlier);
    let good = [Status::Ok, Status::Placed, Status::Committed].map(Some);
    assert!(later.iter().all(|it| good.contains(&it.status)), "{later:?}\n{:?}", scenario.faults);
    // Some meet a credit, or take a slower plane.
    let fastest = later.iter().rev().take(8).filter_map(|it| it.latency()).min();
    (scenario.rows, scenario.faults) = (in_turn(vec![lone; 8]), vec![]);
    let mut fresh: Vec<_> = run(&scenario).operations.iter().map(|it| it.latency()).collect();
    fresh.sort_unstable();
    assert!(fresh[..fresh.len() - 1].contains(&fastest), "{fastest:?} against {fresh:?}");
    report
}

/// Each block but the idles that is sent while a lone operation runs, by its sender and its cycle from the start.
fn blocks_of(row: Row) -> Vec<(End, u64)> {
    const IDLE: u64 = 0x1E;
    let files = ENDS.map(|_| tempfile::NamedTempFile::new().unwrap());
    let mut taps = Taps::default();
    for (end, file) in ENDS.into_iter().zip(&files) {
        taps.wires.push((end, Box::new(BufWriter::new(file.reopen().unwrap()))));
    }
    let scenario = recovering(vec![row.clone()]);
    let fabric = Cabled::new(&scenario, taps).unwrap();
    let before = (fabric.bring_up_cycles() + row.cycle - 1) as usize;
    let mut simulation = Simulation::new(&scenario, fabric);
    simulation.run().unwrap();
    let cycles = simulation.finish().unwrap().operations[0].latency().unwrap();
    let mut blocks = vec![];
    for (end, file) in ENDS.into_iter().zip(&files) {
        let text = std::fs::read_to_string(file).unwrap();
        let payload = |line: &str| u128::from_str_radix(&line[3..], 16).unwrap();
        let scrambled: Vec<_> = text.lines().skip(before).map(payload).collect();
        for (cycle, pair) in (0..cycles).zip(scrambled.windows(2)) {
            let line = pair[1] << 64 | pair[0];
            if ((line ^ line << 39 ^ line << 58) >> 64) as u64 != IDLE {
                blocks.push((end, cycle));
            }
        }
    }
    blocks
}

#[test]
fn with_no_faults_a_read_takes_no_longer_and_nothing_is_sent_again() {
    let rows = in_turn([8, 64, 700].into_iter().flat_map(|n| vec![remote(Op::Read, 0, n); 3]));
    let [plain, recovered] = [unrecovering, recovering].map(|fabric| {
        let report = run(&fabric(rows.clone()));
        // Some meet a credit.
        let fastest = |three: &[edm_sim::Record]| three.iter().map(|it| it.latency()).min();
        report.operations.chunks(3).map(fastest).collect::<Vec<_>>()
    });
    assert_eq!(plain, recovered);
    // With the default beat. Under this load a chunk can wait in the switch for two of `RETRY_PERIOD`.
    let mut scenario = quick(mixed_rows(&mut seeded(60), 1000, 2048));
    scenario.memory = 1 << 30;
    let report = run(&scenario);
    assert_eq!((failures(&report), report.counters["retransmissions"]), (0, 0));
}

#[test]
fn damage_to_any_one_block_leaves_the_right_data_and_one_effect() {
    // The credits' period, so that each copy of an operation meets them at the same moment.
    const SPACING: u64 = 1024;
    let kinds = [
        (remote(Op::Read, 3, 8), Status::Ok),
        (remote(Op::Write, 3, 8), Status::Placed),
        (remote(Op::WriteReflect, 3, 8), Status::Committed),
        (remote(Op::Reflect, 3, 8).with_data(&[0; 8]), Status::Committed),
        (Row::atomic(0, Op::FetchAdd, 1, 8, &[0x0123_4567_89AB_CDEF]), Status::Ok),
        (Row::atomic(0, Op::Swap, 1, 8, &[0x0123_4567_89AB_CDEF]), Status::Ok),
        (Row::atomic(0, Op::CompareSwap, 1, 8, &[0, 0]), Status::Ok),
        (remote(Op::Read, 3, 264), Status::Ok),
        (remote(Op::Write, 3, 264), Status::Placed),
        (remote(Op::WriteReflect, 3, 264), Status::Committed),
    ];
    let mut random = seeded(61);
    for (row, status) in kinds {
        let mut scenario = recovering(vec![]);
        if row.op == Op::Read {
            scenario.rows.push(remote(Op::Write, 0, 1024));
        }
        let mut blocks = blocks_of(row.clone().at(SPACING));
        if !is_full() {
            blocks = blocks.choose_multiple(&mut random, 2).copied().collect();
        }
        let mut copies = 0;
        for (from, block) in blocks {
            for bit in [random.gen_range(0..2), random.gen_range(2..66)] {
                copies += 1;
                scenario.rows.extend([Row::fence(0), row.clone().at(copies * SPACING)]);
                scenario.faults.push(Fault::Flip { from, cycle: copies * SPACING + block, bit });
            }
        }
        let report = run(&scenario);
        let [again, atomics, commits] =
            ["retransmissions", "atomics", "commits"].map(|name| report.counters[name]);
        let slowest = report.operations.iter().filter_map(|it| it.latency()).max().unwrap();
        println!(
            "{row}: {copies} damaged copies, {again} retransmissions, {slowest} cycles at most"
        );
        let found = statuses(&report);
        assert_eq!(found[found.len() - copies as usize..], vec![status; copies as usize], "{row}");
        assert_eq!(atomics + commits, copies * u64::from(!matches!(row.op, Op::Read | Op::Write)));
        assert!(again > 0 || !is_full(), "no flip hit {row}");
    }
}

#[test]
fn a_long_transfer_sends_again_only_the_chunk_that_was_lost() {
    for (op, from) in [(Op::Write, End::Node(0)), (Op::Read, End::Switch(0))] {
        let mut scenario = recovering(vec![remote(op, 0, LONGEST)]);
        let clean = run(&scenario).operations[0].latency().unwrap();
        scenario.faults.push(Fault::Drop { from, cycle: 310 });
        let report = run(&scenario);
        assert_eq!((failures(&report), report.counters["retransmissions"]), (0, 1));
        assert!(
            report.operations[0].latency().unwrap() < clean + 2 * RETRY_PERIOD,
            "no timer is needed"
        );
    }
}

#[test]
fn a_gap_in_the_numbers_finds_a_chunk_that_vanished_before_any_timer_does() {
    // On the last cable, a chunk that loses its /MS/ leaves no trace but its number. The chunk behind it
    // is too long to be eager, so it has one too.
    for (op, from, first) in [(Op::Write, End::Switch(1), 23), (Op::Read, End::Switch(0), 20)] {
        let mut scenario = recovering(vec![]);
        for (at, block) in (2048..).step_by(2048).zip(first..first + 12) {
            scenario.rows.extend([remote(op, 0, 256).at(at), remote(op, 256, 72).at(at + 60)]);
            scenario.faults.push(Fault::Drop { from, cycle: at + block });
        }
        let report = run(&scenario);
        let [again, damaged] = ["retransmissions", "crc_errors"].map(|name| report.counters[name]);
        assert_eq!(again, damaged + 1, "one chunk lost its /MS/");
        let slowest = report.operations.iter().filter_map(|it| it.latency()).max().unwrap();
        assert!(slowest < 3 * RETRY_PERIOD, "{op}: {slowest} cycles");
    }
}

#[test]
fn waiting_in_the_switch_or_for_a_user_port_spends_no_try() {
    let mut queued = recovering(vec![remote(Op::Read, 0, LONGEST); 16]);
    queued.srpt = true;
    let mut guarded = recovering(vec![remote(Op::WriteReflect, 0, 64)]);
    guarded.consume_delay = 30 * RETRY_PERIOD;
    let ports = [(1, UserPort::MemoryWrite), (1, UserPort::MemoryRead), (0, UserPort::Fetch)];
    let stalled = ports.map(|(node, port)| {
        let op = if port == UserPort::MemoryRead { Op::Read } else { Op::Write };
        let mut scenario = recovering(vec![remote(op, 0, 600); 4]);
        scenario.faults.push(Fault::Stall { node, port, cycles: 0..25 * RETRY_PERIOD });
        scenario
    });
    for scenario in [queued, guarded].into_iter().chain(stalled) {
        let report = run(&scenario);
        assert_eq!((failures(&report), report.counters["retransmissions"]), (0, 0));
    }
}

#[test]
fn an_operation_that_is_never_answered_spends_its_tries_and_ends_unknown() {
    let mut scenario = recovering(vec![remote(Op::Write, 0, 8)]);
    scenario.faults.push(Fault::Loss { from: End::Node(1), rate: 1.0, cycles: 0..2 * PATIENCE });
    scenario.faults.push(Fault::Loss { from: End::Switch(1), rate: 1.0, cycles: 0..2 * PATIENCE });
    let report = run_and_check_health(scenario.clone(), 3 * PATIENCE);
    assert_eq!(statuses(&report), [Status::Unknown]);
    assert!((1..=scenario.config.tries as u64).contains(&report.counters["retransmissions"]));
}

#[test]
fn a_soak_under_bit_errors_loses_nothing_and_leaks_nothing() {
    let count = if is_full() { 250_000 } else { 1000 };
    for (seed, rate) in (62..).zip([1e-7, 1e-6, 1e-5, 1e-4]) {
        let mut scenario = recovering(mixed_rows(&mut seeded(seed), count, 512));
        scenario.seed = seed;
        let until = if rate > 1e-5 { 24 * count + 6000 } else { 15 * count + 8000 } as u64;
        (0..2).for_each(|cable| scenario.add_noise((cable, 0), rate, 0..until));
        let report = run_and_check_health(scenario, until + PATIENCE / 4);
        let last = report.operations.iter().filter_map(|it| it.completed).max().unwrap();
        let (failures, again) = (failures(&report), report.counters["retransmissions"]);
        println!("{rate:e}: {last} cycles, {again} retransmissions, {failures} failures");
        assert!(last < until, "the noise ended before the work");
        assert_eq!(failures, 0);
        assert!(again > 0 || rate < 1e-5);
    }
}

#[test]
fn with_one_message_in_a_hundred_lost_little_more_than_that_is_sent_again() {
    let mut fabric = recovering(vec![]);
    (fabric.seed, fabric.link_delay) = (seeded(68).r#gen(), 8);
    let (mut our_needless, mut their_needless) = (0, 0);
    for (op, size) in [(Op::Write, 4096), (Op::Write, 64), (Op::Read, 4096)] {
        let chunks = if is_full() { 40_000 } else { 4000 };
        let stream = Stream { op, size, count: chunks / size.div_ceil(256) };
        let ours = stream.effort(&fabric, 0.01).unwrap();
        let theirs = stream.effort_of_go_back_n(&fabric, 0.01, 1).unwrap();
        println!("{stream:?}\n  {ours:?}\n  {theirs:?}");
        assert!(ours.losses > 30 && 10 * ours.retransmissions <= 12 * ours.losses);
        // A long write repeats a chunk whose acknowledgement is lost, if the next one's fails to come.
        assert!(!is_full() || 50 * ours.needless <= theirs.needless);
        our_needless += ours.needless;
        their_needless += theirs.needless;
    }
    // The small case has some ten of ours, too few to tell 99% fewer from 98%.
    let times = if is_full() { 100 } else { 50 };
    assert!(times * our_needless <= their_needless, "{our_needless} against {their_needless}");
}

#[test]
fn with_no_loss_the_baseline_is_no_slower_than_the_fabric() {
    let (fabric, stream) = (recovering(vec![]), Stream { op: Op::Write, size: 4096, count: 32 });
    let ours = stream.effort(&fabric, 0.0).unwrap();
    let theirs = stream.effort_of_go_back_n(&fabric, 0.0, 1).unwrap();
    assert_eq!([ours.retransmissions, ours.needless, theirs.retransmissions], [0; 3]);
    assert!((1.0..1.05).contains(&(theirs.goodput / ours.goodput)), "{ours:?}\n{theirs:?}");
}

#[test]
fn the_engines_agree_under_bit_errors() {
    let count = if is_full() { 400 } else { 20 };
    let mut scenario = recovering(mixed_rows(&mut seeded(66), count, 512));
    scenario.engine = edm_sim::Engine::Rtl;
    (0..2).for_each(|cable| scenario.add_noise((cable, 0), 2e-4, 0..10 * count as u64));
    assert!(run_on_both_engines(&scenario).counters["retransmissions"] > 0);
}

#[test]
fn a_reset_in_mid_traffic_doubles_nothing_and_the_fabric_recovers() {
    let mut random = seeded(67);
    for round in 0..if is_full() { 120 } else { 3 } {
        let mut scenario = recovering(mixed_rows(&mut random, 100, 1024));
        scenario.seed = random.r#gen();
        scenario.consume_delay = random.gen_range(0..400);
        let core = [Core::Node(0), Core::Node(1), Core::Switch][round % 3];
        let cycle = random.gen_range(20..500);
        scenario.faults.push(Fault::Reset { core, cycle, loses_power: round % 2 == 0 });
        (0..2).for_each(|cable| scenario.add_noise((cable, 0), 2e-5, 0..cycle));
        println!("round {round}: {:?}", scenario.faults);
        let report = run_and_check_health(scenario, 2 * PATIENCE);
        let is_unknown = |it: &edm_sim::Record| it.status == Some(Status::Unknown);
        assert!(core != Core::Switch || !report.operations.iter().any(is_unknown));
    }
}

#[test]
fn a_count_that_would_come_round_unheard_ends_the_session_first() {
    // Each tag is used once, then three times in vain, and then with its first count again.
    let add = Row::atomic(0, Op::FetchAdd, 1, 0, &[1]);
    let (from, to) = (1000, 1000 + 3 * PATIENCE);
    let batch = |at| [vec![Row::fence(0)], vec![add.clone().at(at); 16]].concat();
    let mut scenario = recovering([0, from, from, from, to + PATIENCE / 4].map(batch).concat());
    scenario.faults.push(Fault::Loss { from: End::Switch(1), rate: 1.0, cycles: from..to });
    let report = run(&scenario);
    let expected = [vec![Status::Ok; 16], vec![Status::Unknown; 48], vec![Status::Ok; 16]];
    assert_eq!((statuses(&report), report.counters["atomics"]), (expected.concat(), 32));
}

#[test]
fn a_tag_that_comes_round_while_its_peer_is_away_is_not_taken_for_a_repeat() {
    // Each tag is used once, then fifteen times in vain, and then with its first count again.
    let add = Row::atomic(0, Op::FetchAdd, 1, 0, &[1]);
    let mut rows = vec![add.clone(); 16];
    rows.extend(vec![add.clone().at(2000); 15 * 16]);
    rows.extend(vec![add.at(12_000); 16]);
    let mut scenario = recovering(in_turn(rows));
    scenario.faults.push(Fault::Cut { from: End::Node(1), cycles: 1500..11_000 });
    let report = run(&scenario);
    let expected = [vec![Status::Ok; 16], vec![Status::Unreachable; 240], vec![Status::Ok; 16]];
    assert_eq!((statuses(&report), report.counters["atomics"]), (expected.concat(), 32));
}

/// Forgetting 64 tags takes a target a beat, so hellos are repeated. Those wait in its inbox, or are
/// overtaken in the switch, while the first operations arrive.
#[test]
fn a_repeated_hello_does_not_end_the_session_that_it_asked_for() {
    const NODES: usize = 4;
    let slow_to_welcome = |rows| {
        with(Scenario::new(NODES, rows), |settings| {
            (settings.tags, settings.retry_cycles) = (64, 64);
            (settings.max_length, settings.timeout) = (256, 2048);
        })
    };
    let writes =
        (0..36).map(|index| Row::new(index % 3, Op::Write, 3, 64 * (index as u64 % 3), 20));
    let report = run_on_both_engines(&slow_to_welcome(writes.collect()));
    assert_eq!(statuses(&report), [Status::Placed; 36]);

    let mut random = seeded(7);
    for _ in 0..if is_full() { 100 } else { 3 } {
        let rows = random_rows(&mut random, NODES, 24, 200, &[Op::Read, Op::Write]);
        let mut scenario = slow_to_welcome(rows);
        scenario.extra_delay = (0..NODES).map(|node| (node, random.gen_range(0..16))).collect();
        assert_eq!(failures(&run(&scenario)), 0);
    }
}

/// Node 3's hellos from before and after its second reset both wait in node 7's inbox.
#[test]
fn a_hello_from_before_a_reset_counts_as_the_first_of_two() {
    let writes = (1..=16).map(|index| Row::new(3, Op::Write, 7, 8 * index, 8).at(100 * index));
    let mut scenario = with(Scenario::new(8, writes.collect()), |settings| {
        (settings.tags, settings.peers, settings.retry_cycles) = (64, 8, 1024);
        (settings.max_length, settings.timeout) = (256, 32_768);
    });
    let reset = |node, cycle| Fault::Reset { core: Core::Node(node), cycle, loses_power: false };
    scenario.faults.extend((0..8).map(|node| reset(node, 0)).chain([reset(3, 220)]));
    assert_eq!(statuses(&run(&scenario))[3..], [Status::Placed; 13]);
}

#[test]
fn a_command_calls_a_peer_that_its_greeting_did_not_reach() {
    let writes = [3000, 3600, 3700].map(|cycle| remote(Op::Write, 0, 8).at(cycle));
    let mut scenario = with(Scenario::new(2, writes.into()), |settings| {
        (settings.peers, settings.retry_cycles, settings.ber_window) = (2, 512, 256);
        (settings.max_length, settings.timeout) = (256, 16_384);
    });
    scenario.faults.push(Fault::Reset { core: Core::Node(0), cycle: 10, loses_power: false });
    scenario.faults.push(Fault::Loss { from: End::Switch(1), rate: 1.0, cycles: 0..1200 });
    let report = run_on_both_engines(&scenario);
    assert_eq!(statuses(&report), [Status::Placed; 3]);
    assert!(report.operations[0].latency() > report.operations[1].latency(), "it had to ask");
}

/// The reset meets a match, a grant and a request at each stage of their way.
#[test]
fn a_switch_that_is_reset_for_one_cycle_under_load_keeps_nothing() {
    let both = |index: u64| [Op::Write, Op::Read].map(|op| remote(op, 0x1000 * index, 200));
    for cycle in 0..if is_full() { 120 } else { 24 } {
        let mut scenario = recovering((0..4).flat_map(both).collect());
        scenario.faults.push(Fault::Reset { core: Core::Switch, cycle, loses_power: false });
        run_and_check_health(scenario, 4000);
    }
}
