//! Reductions in the switch. The scoreboard checks each result against its own arithmetic.

use crate::random::{ALL, run_on_both_engines};
use crate::support::*;
use edm_sim::Op::{Barrier, Broadcast, MaxI32, MaxI64, MinI32, SumF32, SumI32, SumI64};
use edm_sim::Status::{Denied, Failed, Mismatch, Unknown, Unreachable};
use edm_sim::bench::{reduction_cycles, ring_cycles};
use edm_sim::{
    Core, End, Engine, Fault, Group, Op, Report, Row, Scenario, Status, Tiers, UserPort,
};
use edm_testbench::{floats, have_tool, seeded};
use rand::Rng;

const OK: Status = Status::Ok;

pub fn reducing(nodes: usize, rows: Vec<Row>) -> Scenario {
    with(Scenario::new(nodes, rows), |settings| settings.groups = 2)
}

/// So many leaves and spines, and nodes on each leaf.
pub fn tree_of(side: usize) -> Scenario {
    let mut scenario = reducing(side * side, vec![]);
    scenario.spread(Tiers::new(side, side)).unwrap();
    scenario.engine = quickest();
    scenario
}

/// For the large cases, which all share one pair of compiled cores.
pub fn compiled(scenario: Scenario) -> Scenario {
    if !is_full() || !have_tool("verilator") {
        return scenario;
    }
    let mut scenario = with(scenario, |settings| settings.ports = 8);
    scenario.engine = Engine::Verilator;
    scenario
}

fn parts(nodes: &[usize], reduction: Op, group: usize, length: usize) -> Vec<Row> {
    nodes.iter().map(|node| Row::reduction(*node, reduction, group, length)).collect()
}

fn at(cycle: u64, rows: Vec<Row>) -> Vec<Row> {
    rows.into_iter().map(|row| row.at(cycle)).collect()
}

/// One reduction of hard vectors, whose members come in any order within `spread` cycles of `cycle`.
pub fn random_parts(
    random: &mut impl Rng,
    (nodes, group): (&[usize], usize),
    reduction: Op,
    longest: usize,
    (cycle, spread): (u64, u64),
) -> Vec<Row> {
    let (size, scale) = (reduction.element_bytes(), 1 << random.gen_range(3..=longest.ilog2()));
    let length = if reduction == Barrier { 0 } else { size * random.gen_range(1..=scale / size) };
    let root = nodes[random.gen_range(0..nodes.len())] as u64;
    let vectors = floats::vectors_for(random, reduction, nodes.len(), length);
    let part = |(row, vector): (Row, Vec<u8>)| {
        let mut row = row.with_data(&vector).at(cycle + random.gen_range(0..spread));
        row.address = root;
        row
    };
    parts(nodes, reduction, group, length).into_iter().zip(vectors).map(part).collect()
}

#[track_caller]
pub fn assert_all_reduced(report: &Report) {
    for record in report.operations.iter().filter(|record| record.op.is_reduction()) {
        assert_eq!(record.status, Some(OK), "row {}", record.row);
    }
}

#[test]
fn random_vectors_in_any_order_give_rusts_results_with_and_without_bit_errors() {
    let mut random = seeded(1);
    let (counts, rounds, longest, rates) = match is_full() {
        true => (&[2, 3, 4, 5, 6, 7, 8][..], 20, 65_536, &[0.0, 1e-5, 1e-4][..]),
        false => (&[2, 3][..], 1, 1024, &[0.0, 1e-4][..]),
    };
    for (count, rate) in counts.iter().flat_map(|count| rates.iter().map(|rate| (*count, *rate))) {
        let nodes: Vec<_> = (0..count).collect();
        let reductions = Op::REDUCTIONS.into_iter().chain([SumF32; 3]).cycle().take(16 * rounds);
        let reduce = |(reduction, index): (Op, u64)| {
            random_parts(&mut random, (&nodes, 0), reduction, longest, (150 * index, 120))
        };
        let mut scenario =
            compiled(reducing(count, reductions.zip(0..).flat_map(reduce).collect()));
        scenario.seed = random.r#gen();
        nodes.iter().for_each(|node| scenario.add_noise((*node, 0), rate, 0..u64::MAX));
        let report = run(&scenario);
        assert_all_reduced(&report);
        let [reductions, errors, repeats] =
            ["reductions", "crc_errors", "retransmissions"].map(|name| report.counters[name]);
        println!(
            "{count} at {rate}: {reductions} reductions, {errors} CRC errors, {repeats} repeats"
        );
        assert_eq!((reductions, errors > 0), (16 * rounds as u64, rate > 0.0));
    }
}

#[test]
fn floats_are_added_in_rising_order_of_node_whoever_comes_first() {
    let values =
        [[1e8, -0.0, f32::INFINITY], [-1e8, -0.0, f32::NEG_INFINITY], [1.0, -0.0, 1.0_f32]];
    let orders = [[0, 40, 80], [80, 40, 0], [40, 0, 80], [0, 80, 40]];
    let mut rows = vec![];
    for (order, start) in orders.into_iter().zip((0..).step_by(200)) {
        for (node, vector) in values.iter().enumerate() {
            let row = Row::reduction(node, SumF32, 0, 0).at(start + order[node]);
            rows.push(row.with_data(vector.map(f32::to_le_bytes).as_flattened()));
        }
    }
    let expected = [1.0_f32.to_bits(), 0x8000_0000, 0x7FC0_0000].map(u32::to_le_bytes);
    for record in run(&reducing(3, rows)).operations {
        assert_eq!(record.data, expected.as_flattened());
    }
}

#[test]
fn losing_any_one_block_changes_no_result() {
    // Three chunks, of which the last needs a grant each way.
    const SPACING: u64 = 450;
    let offsets = (0..110).step_by(if is_full() { 1 } else { 9 });
    let losses = offsets.flat_map(|offset| [(End::Node(0), offset), (End::Switch(0), offset)]);
    let mut scenario = with(reducing(2, vec![]), |settings| {
        (settings.chunk_bytes, settings.max_length) = (64, 256);
        (settings.group_window, settings.retry_cycles) = (2, 128);
        settings.ber_limit = 255;
    });
    for ((from, offset), start) in losses.zip((0..).step_by(SPACING as usize)) {
        scenario.rows.extend(at(start, parts(&[0, 1], SumI64, 0, 136)));
        scenario.faults.push(Fault::Drop { from, cycle: start + offset });
    }
    let report = run(&scenario);
    assert_all_reduced(&report);
    assert!(report.operations.iter().all(|record| record.latency() < Some(SPACING)));
    assert!(report.counters["retransmissions"] > 0);
}

#[test]
fn a_member_that_is_too_late_or_disagrees_ends_it_for_all_and_frees_the_switch() {
    let all = [0, 1, 2];
    let but_the_last = |last: Row| [parts(&[0, 1], SumI32, 0, 512), vec![last]].concat();
    let from_a_stranger = parts(&[0, 1], Broadcast, 1, 8).into_iter().map(|mut row| {
        row.address = 2;
        row
    });
    let cases = [
        (
            [parts(&[0, 1], SumI32, 0, 4096), at(500, parts(&[2], SumI32, 0, 4096))].concat(),
            Unreachable,
        ),
        (but_the_last(Row::reduction(2, SumI32, 0, 508)), Mismatch),
        (but_the_last(Row::reduction(2, SumF32, 0, 512)), Mismatch),
        (but_the_last(Row::reduction(2, MaxI32, 0, 512)), Mismatch),
        (but_the_last(Row::reduction(2, SumI32, 0, 512).with_key(1)), Mismatch),
        (parts(&[2], Barrier, 1, 0), Denied),
        (from_a_stranger.collect(), Denied),
        (parts(&all, SumI64, 0, 12), Denied),
    ];
    let (mut rows, mut expected) = (vec![], vec![]);
    for (index, (case, status)) in cases.into_iter().enumerate() {
        let start = if index == 0 { 0 } else { 400 + 250 * index as u64 };
        expected.extend(case.iter().map(|_| status).chain([OK; 3]));
        rows.extend(if index == 0 { case } else { at(start, case) });
        rows.extend(at(if index == 0 { 500 } else { start }, parts(&all, SumF32, 0, 64)));
    }
    let mut scenario = reducing(3, rows);
    (scenario.groups, scenario.patience) = (vec![Group::new(1, [0, 1])], 400);
    let report = run(&scenario);
    assert_eq!(statuses(&report), expected);
    assert!((400..500).contains(&report.operations[0].latency().unwrap()));
    assert_eq!(report.counters["failed_reductions"], 6);
}

#[test]
fn a_barrier_after_a_failure_is_the_same_round_for_all() {
    let round = |node, key| Row::reduction(node, SumI32, 0, 4).with_key(key);
    let barrier = |node| Row::reduction(node, Barrier, 0, 0).with_key(255);
    let early = [round(0, 1), barrier(0), round(0, 2)];
    let late = [round(1, 1).at(200), barrier(1), round(1, 2)];
    let mut scenario = reducing(2, early.into_iter().chain(late).collect());
    scenario.patience = 150;
    assert_eq!(statuses(&run(&scenario)), [Unreachable, OK, OK, Unreachable, OK, OK]);
}

#[test]
fn a_stranger_is_denied_even_as_the_group_fails() {
    let mut scenario = reducing(3, vec![]);
    scenario.groups = vec![Group::new(1, [0, 1])];
    for late in 0..5_u64 {
        let parts = [(0, SumI32, 0), (1, MinI32, 0), (2, SumI32, late)];
        let row = |(node, op, after)| Row::reduction(node, op, 1, 8).at(80 * late + after);
        scenario.rows.extend(parts.map(row));
    }
    assert_eq!(statuses(&run(&scenario)), [[Mismatch, Mismatch, Denied]; 5].as_flattened());
}

#[test]
fn a_reduction_that_ends_with_the_patience_counts_once() {
    for patience in 2..10 {
        let mut scenario = reducing(2, parts(&[0, 1], SumI32, 0, 8));
        scenario.patience = patience;
        let counters = run(&scenario).counters;
        assert_eq!(counters["reductions"] + counters["failed_reductions"], 1, "{patience}");
    }
}

#[test]
fn a_reset_a_cut_cable_or_a_stall_ends_it_for_all_and_the_next_one_works() {
    let reset = |core| Fault::Reset { core, cycle: 200, loses_power: true };
    let stall = Fault::Stall { node: 1, port: UserPort::Fetch, cycles: 200..1000 };
    for (fault, expected) in [
        (reset(Core::Node(1)), [Some(Failed), None]),
        (reset(Core::Switch), [Some(Unknown); 2]),
        (Fault::Cut { from: End::Node(1), cycles: 200..400 }, [Some(Failed), Some(Unknown)]),
        (stall, [Some(Failed); 2]),
    ] {
        let rows = [parts(&[0, 1], SumI32, 0, 8192), at(2500, parts(&[0, 1], SumI32, 0, 512))];
        let mut scenario = reducing(2, rows.concat());
        (scenario.faults, scenario.patience) = (vec![fault.clone()], 500);
        let report = run(&scenario);
        let statuses: Vec<_> = report.operations.iter().map(|record| record.status).collect();
        assert_eq!(statuses, [expected, [Some(OK); 2]].concat(), "{fault:?}");
    }
}

#[test]
fn a_member_waits_for_as_long_as_the_switch_does_and_gives_up_on_one_that_is_silent() {
    let rows = [parts(&[0], Barrier, 0, 0), at(3000, parts(&[1], Barrier, 0, 0))].concat();
    let mut scenario = with(reducing(2, rows), |settings| {
        (settings.max_length, settings.timeout, settings.retry_cycles) = (512, 2048, 64);
    });
    scenario.patience = 4000;
    scenario.rows.extend(at(3200, parts(&[0], Barrier, 0, 0)));
    scenario.faults.push(Fault::Loss { from: End::Switch(0), rate: 1.0, cycles: 3200..6000 });
    assert_eq!(statuses(&run(&scenario)), [OK, OK, Unknown]);
}

#[test]
fn one_group_goes_on_while_another_waits_and_both_share_the_line_rate() {
    let waiting = [parts(&[0], SumI32, 0, 64), parts(&[0, 1], MaxI64, 1, 64)].concat();
    let late = at(300, parts(&[1], SumI32, 0, 64));
    let together =
        at(500, [parts(&[0, 1], SumF32, 0, 4096), parts(&[0, 1], MinI32, 1, 4096)].concat());
    let report = run(&reducing(2, [waiting, late, together].concat()));
    assert_all_reduced(&report);
    let completed: Vec<_> = report.operations.iter().map(|it| it.completed.unwrap()).collect();
    assert!(completed[1] < 100 && completed[0] > 300, "{completed:?}");
    // A chunk takes 36 blocks of a cable: its 32 words, a header, /MS/, /MT/ and a grant.
    let end = 500 + 2 * 16 * 36;
    assert!(
        completed[4..].iter().all(|cycle| (end - 36..end + 80).contains(cycle)),
        "{completed:?}"
    );
}

#[test]
fn a_group_uses_the_plane_that_its_number_names() {
    let rows = [parts(&[0, 1], SumF32, 0, 600), at(600, parts(&[0, 1], SumF32, 9, 600))];
    let mut scenario = with(reducing(2, rows.concat()), |settings| settings.planes = 2);
    scenario.cut(0, 300..u64::MAX);
    assert_eq!(statuses(&run(&scenario)), [OK; 4]);
}

#[test]
fn reductions_share_the_members_ports_and_cables_with_all_else() {
    let mut random = seeded(2);
    let (count, longest, seeds) =
        if is_full() { (60, 4096, 6) } else { (Op::REDUCTIONS.len(), 512, 1) };
    for seed in 0..seeds {
        let mut rows = vec![];
        for index in 0..count {
            let group = [(&[0, 1, 2][..], 0), (&[0, 2], 1)][random.gen_range(0..2)];
            let reduction = Op::REDUCTIONS[index % Op::REDUCTIONS.len()];
            rows.extend(random_parts(&mut random, group, reduction, longest, (0, 1)));
            rows.extend(random_rows(&mut random, 3, 6, longest, ALL));
        }
        let mut scenario = reducing(3, rows);
        (scenario.seed, scenario.srpt) = (random.r#gen(), seed % 2 == 1);
        (scenario.user_stall, scenario.memory_stall) = (0.2, 0.1);
        scenario.load_with_frames(0.3);
        let report = if is_full() { run_on_both_engines(&scenario) } else { run(&scenario) };
        assert_all_reduced(&report);
        assert_eq!(report.counters["dropped"] + report.counters["crc_errors"], 0);
    }
}

#[test]
fn reads_between_other_nodes_keep_their_latency() {
    let length = if is_full() { 65_536 } else { 4096 };
    let reads = (0..length as u64 / 512).map(|at| Row::new(2, Op::Read, 3, 0, 8).at(64 * at));
    let reads: Vec<_> = reads.collect();
    let latencies = |scenario: Scenario| {
        let report = run(&scenario);
        assert_all_reduced(&report);
        report.operations[..reads.len()].iter().map(|it| it.latency().unwrap()).collect::<Vec<_>>()
    };
    let beside = [reads.clone(), parts(&[0, 1], SumF32, 1, length)].concat();
    let (alone, beside) =
        (latencies(Scenario::new(4, reads.clone())), latencies(reducing(4, beside)));
    assert_eq!(beside, alone);
    assert_eq!(beside.iter().min(), Some(&LONE_READ));
}

#[test]
fn a_members_own_read_waits_for_one_chunk_on_each_cable_at_most() {
    let reads = (0..12).map(|at| Row::new(0, Op::Read, 1, 0, 8).at(100 + 173 * at));
    let rows = parts(&[0, 1], SumI32, 0, 16_384).into_iter().chain(reads).collect();
    let report = run(&reducing(2, rows));
    assert_all_reduced(&report);
    let slowest = report.operations[2..].iter().filter_map(|it| it.latency()).max().unwrap();
    println!("{slowest} cycles");
    assert!(slowest <= 30 + 4 * 36);
}

#[test]
fn with_no_switch_a_reduction_is_unreachable_and_reads_go_on() {
    let rows = [parts(&[0, 1], SumI32, 0, 8), vec![Row::new(0, Op::Read, 1, 0, 600)]];
    let mut scenario = reducing(2, rows.concat());
    scenario.direct = true;
    assert_eq!(statuses(&run(&scenario)), [Unreachable, Unreachable, OK]);
}

#[test]
fn eight_members_beat_a_ring_of_writes() {
    let cases = [(64, 4.0), (if is_full() { 65_536 } else { 4096 }, 1.5)];
    let fabric = compiled(reducing(8, vec![]));
    let reductions = reduction_cycles(&fabric, SumF32, &cases.map(|(length, _)| length)).unwrap();
    let mut writing = Scenario::new(8, vec![]);
    writing.engine = Engine::Model;
    for ((length, gain), cycles) in cases.into_iter().zip(reductions) {
        let ring = ring_cycles(&writing, length).unwrap();
        println!("{length} B: {cycles} cycles in the switch, and {ring} round a ring");
        assert!(ring as f64 >= gain * cycles as f64);
    }
}
