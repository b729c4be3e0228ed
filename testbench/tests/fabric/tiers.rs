//! Leaves and spines. The scoreboard checks every byte, and that nothing is done twice.

use crate::random::run_on_both_engines;
use crate::recovery::*;
use crate::support::*;
use edm_hdl::Settings;
use edm_sim::{
    Core, End, Engine, Fault, Op, Report, Row, Scenario, Status, Tiers, Uplink, UserPort,
};
use edm_testbench::seeded;
use rand::Rng;

const FOREVER: u64 = u64::MAX;

fn spread(nodes: usize, tiers: Tiers, change: impl FnOnce(&mut Settings)) -> Scenario {
    let mut scenario = with(Scenario::new(nodes, vec![]), change);
    (scenario.engine, scenario.memory) = (quickest(), 1 << 30);
    scenario.spread(tiers).unwrap();
    scenario
}

/// Nodes 0 and 1 on one leaf, and 2 and 3 on another, with two spines and the timers of [`recovering`].
fn small(rows: Vec<Row>) -> Scenario {
    let timers = |settings: &mut Settings| *settings = (*recovering(vec![]).config).clone();
    let mut scenario = spread(4, Tiers::new(2, 2), timers);
    scenario.rows = rows;
    scenario
}

/// Random operations of every kind. In full they are among 16 nodes on 4 leaves of the default configuration.
fn loaded(random: &mut impl Rng, count: usize) -> Scenario {
    let mut scenario = if is_full() { spread(16, Tiers::new(4, 4), |_| ()) } else { small(vec![]) };
    scenario.rows = mixed_rows_among(random, scenario.nodes, count, 2048);
    scenario.seed = random.r#gen();
    scenario
}

fn chunks_by(report: &Report, spine: usize) -> u64 {
    report.counters[&format!("chunks_by_spine{spine}")]
}

#[test]
fn a_read_within_a_leaf_is_as_quick_as_on_one_switch_and_one_between_leaves_40_cycles_slower() {
    let fastest = |target| {
        let report = run(&small(in_turn(vec![Row::new(0, Op::Read, target, 0, 8); 4])));
        report.operations.iter().filter_map(|it| it.latency()).min().unwrap()
    };
    assert_eq!(fastest(1), LONE_READ);
    assert!(fastest(2) <= LONE_READ + 40, "{}", fastest(2));
}

#[test]
fn traffic_within_a_leaf_never_leaves_it() {
    let mut scenario = small(mixed_rows(&mut seeded(80), 300, 2048));
    scenario.add_noise((0, 0), 1e-4, 0..FOREVER);
    let report = run(&scenario);
    assert!(failures(&report) == 0 && report.counters["retransmissions"] > 0);
    assert_eq!(["uplink_chunks", "uplink_relays"].map(|name| report.counters[name]), [0, 0]);
}

#[test]
fn operations_of_every_kind_under_bit_errors_all_succeed() {
    let mut scenario = loaded(&mut seeded(81), if is_full() { 100_000 } else { 1500 });
    add_noise_everywhere(&mut scenario, 1e-5);
    let report = run(&scenario);
    println!("{} cycles: {:?}", report.cycles, report.counters);
    assert_eq!(failures(&report), 0);
    assert!(report.counters["retransmissions"] > 0 && report.counters["lost_admissions"] > 0);
}

#[test]
fn chunks_that_pass_each_other_on_different_spines_are_not_taken_for_lost() {
    let mut scenario = loaded(&mut seeded(82), if is_full() { 30_000 } else { 1000 });
    scenario.tiers.as_mut().unwrap().threshold = 4;
    let report = run(&scenario);
    println!("{} cycles: {:?}", report.cycles, report.counters);
    assert!(report.counters["spine_moves"] > 20);
    let losses = ["retransmissions", "lost_admissions"].map(|name| report.counters[name]);
    assert_eq!((failures(&report), losses), (0, [0, 0]));
}

#[test]
fn streams_that_have_a_spine_each_stay_on_it() {
    let stream = |node| vec![Row::new(node, Op::Write, (node + 2) % 4, 0, 8192); 8];
    let report = run(&small((0..4).flat_map(stream).collect()));
    assert_eq!(report.counters["spine_moves"], 0);
    assert_eq!(chunks_by(&report, 0), chunks_by(&report, 1));
}

#[test]
fn every_operation_outlives_a_spine_or_an_uplink_that_fails_under_load() {
    type Failure = fn(&mut Scenario, Uplink, u64);
    let kinds: [(&str, Failure); 5] = [
        ("a dark spine", |it, uplink, from| it.cut_spine((uplink.spine, 0), from..FOREVER)),
        ("a dark uplink", |it, uplink, cycle| {
            it.harm_uplink((uplink, 0), |from| Fault::Cut { from, cycles: cycle..FOREVER });
        }),
        ("one dark direction", |it, uplink, from| {
            let cut = Fault::Cut { from: Uplink::SPINE, cycles: from..FOREVER };
            it.faults.push(cut.on_uplink(uplink));
        }),
        ("a spine's reset", |it, Uplink { spine, .. }, cycle| {
            it.faults.push(Fault::Reset { core: Core::Spine(spine), cycle, loses_power: true });
        }),
        ("a silent uplink", |it, uplink, from| {
            let loss = Fault::Loss { from: Uplink::LEAF, rate: 1.0, cycles: from..FOREVER };
            it.faults.push(loss.on_uplink(uplink));
        }),
    ];
    let mut random = seeded(83);
    for (name, fail) in kinds.repeat(if is_full() { 4 } else { 1 }) {
        let mut scenario = loaded(&mut random, if is_full() { 3000 } else { 400 });
        let uplinks: Vec<_> = scenario.uplinks().collect();
        let (uplink, from) =
            (uplinks[random.gen_range(0..uplinks.len())], random.gen_range(100..900));
        fail(&mut scenario, uplink, from);
        let report = run(&scenario);
        println!("{name}, {uplink:?} at {from}: {} cycles, {:?}", report.cycles, report.counters);
        assert_eq!(failures(&report), 0);
    }
}

#[test]
fn a_spine_that_heals_is_taken_back() {
    let chunks = |healed| {
        let stream = |node| vec![Row::new(node, Op::Read, (node + 2) % 4, 0, 8192); 12];
        let mut scenario = small((0..4).flat_map(stream).collect());
        scenario.cut_spine((1, 0), 100..healed);
        let report = run(&scenario);
        assert_eq!(failures(&report), 0);
        [0, 1].map(|spine| chunks_by(&report, spine))
    };
    let (dead, healed) = (chunks(FOREVER), chunks(2000));
    assert!(20 * dead[1] < dead[0] && 2 * healed[1] > healed[0], "{dead:?} {healed:?}");
}

#[test]
fn a_node_that_no_path_leads_to_is_unreachable() {
    let rows = |target| {
        [Op::Read, Op::Write, Op::WriteReflect].map(|op| Row::new(0, op, target, 0, 8).at(2000))
    };
    // Node 3's cable is dark, and no leaf has a node 4.
    let mut scenario = small([rows(3), rows(4)].concat());
    scenario.cut_cable((3, 0), 0..FOREVER);
    assert_eq!(statuses(&run(&scenario)), [Status::Unreachable; 6]);

    let mut scenario = small([rows(2), rows(1)].concat());
    (0..2).for_each(|spine| scenario.cut_spine((spine, 0), 0..FOREVER));
    let within = [Status::Ok, Status::Placed, Status::Committed];
    assert_eq!(statuses(&run(&scenario)), [[Status::Unreachable; 3], within].concat());
}

#[test]
fn a_region_tells_a_node_from_the_one_on_the_same_port_of_another_leaf() {
    let rows = [Op::Read, Op::Write, Op::Swap].map(|op| {
        [0, 1, 2, 3].map(|node| match op {
            Op::Swap => Row::atomic(node, op, 1, 0, &[1]),
            _ => Row::new(node, op, 1, 0, 300),
        })
    });
    let mut scenario = small(rows.concat());
    scenario.regions.push("node=1,from=2".parse().unwrap());
    let allowed = run(&scenario)
        .operations
        .iter()
        .map(|it| it.status != Some(Status::Denied))
        .collect::<Vec<_>>();
    assert_eq!(allowed, [false, false, true, false].repeat(3));
}

#[test]
fn each_plane_may_have_two_tiers() {
    let mut random = seeded(84);
    let mut scenario = with(small(vec![]), |settings| settings.planes = 2);
    scenario.rows = mixed_rows_among(&mut random, 4, if is_full() { 5000 } else { 300 }, 2048);
    scenario.cut_spine((0, 0), 200..FOREVER);
    // Plane 1 keeps its nodes' links, and loses every path between its leaves.
    (0..2).for_each(|spine| scenario.cut_spine((spine, 1), 600..FOREVER));
    let report = run(&scenario);
    assert!(failures(&report) == 0 && report.counters["stripe_moves"] > 0);
}

#[test]
fn leaves_of_any_size_work_with_any_number_of_spines() {
    let shapes = [(3, 3, 1), (8, 3, 2), (6, 2, 4)];
    let mut random = seeded(85);
    for (nodes, leaves, spines) in shapes.into_iter().take(if is_full() { 3 } else { 1 }) {
        let mut scenario = spread(nodes, Tiers::new(leaves, spines), |_| ());
        let (count, longest) = if is_full() { (3000, 2048) } else { (40, 512) };
        scenario.rows = mixed_rows_among(&mut random, nodes, count, longest);
        if !is_full() {
            scenario.engine = Engine::Rtl;
        }
        let report = run(&scenario);
        assert_eq!((failures(&report), report.counters["retransmissions"]), (0, 0));
    }
}

/// Something that goes wrong for a while, within the first 5,000 cycles.
fn random_fault(random: &mut impl Rng, scenario: &Scenario) -> Fault {
    let (cycle, node) = (random.gen_range(0..5000), random.gen_range(0..scenario.nodes));
    let cycles = cycle..cycle + random.gen_range(1..3000);
    let uplink = scenario.uplinks().nth(random.gen_range(0..scenario.uplinks().count())).unwrap();
    let is_on_uplink = random.gen_ratio(2, 3);
    let cable = if is_on_uplink { 0 } else { node };
    let from = [End::Node(cable), End::Switch(cable)][random.gen_range(0..2)];
    let harm = match random.gen_range(0..8) {
        0 | 1 => Fault::Cut { from, cycles },
        2 | 3 => Fault::Loss { from, rate: random.gen_range(0.0..=1.0), cycles },
        4 | 5 => Fault::Noise { from, rate: 2e-4, cycles },
        6 => {
            let ports = [UserPort::MemoryWrite, UserPort::MemoryRead, UserPort::Fetch];
            return Fault::Stall { node, port: ports[random.gen_range(0..3)], cycles };
        }
        _ => {
            let cores = [Core::Node(node), Core::Leaf(uplink.leaf), Core::Spine(uplink.spine)];
            let core = cores[random.gen_range(0..3)];
            return Fault::Reset { core, cycle, loses_power: true };
        }
    };
    if is_on_uplink { harm.on_uplink(uplink) } else { harm }
}

/// Random traffic, stalls and faults, after which the fabric must be as good as new.
fn soak(fabric: &Scenario, seed: u64, rounds: usize, faults: usize) {
    let mut random = seeded(seed);
    for round in 0..rounds {
        let mut scenario = fabric.clone();
        scenario.rows = mixed_rows_among(&mut random, fabric.nodes, 100 * fabric.nodes, 2048);
        (scenario.seed, scenario.srpt) = (random.r#gen(), random.r#gen());
        scenario.link_delay = [0, 0, 3, 16][random.gen_range(0..4)];
        scenario.tiers.as_mut().unwrap().threshold = [0, 1, 4095][random.gen_range(0..3)];
        scenario.faults = (0..faults).map(|_| random_fault(&mut random, fabric)).collect();
        println!("round {round}: delay {}, {:?}", scenario.link_delay, scenario.faults);
        if random.r#gen() {
            (scenario.memory_stall, scenario.user_stall) = (0.5, 0.2);
            scenario.load_with_frames(0.5);
            let report = run(&scenario);
            assert!(faults > 0 || failures(&report) == 0);
        } else {
            let report = run_and_check_health(scenario, 3 * PATIENCE);
            assert!(faults > 0 || failures(&report) == 0);
        }
    }
}

#[test]
fn a_soak_in_which_everything_fails_doubles_nothing_and_leaks_nothing() {
    soak(&small(vec![]), 86, if is_full() { 150 } else { 2 }, 5);
}

#[test]
fn a_soak_with_the_least_buffers_never_deadlocks() {
    let least = |settings: &mut Settings| {
        (settings.admissions, settings.uplink_queue) = (2, 128);
        (settings.window, settings.room, settings.eager_slots) = (2, 1, 1);
        (settings.max_length, settings.timeout) = (LONGEST, PATIENCE as usize);
    };
    if is_full() {
        let fabric = spread(8, Tiers::new(4, 1), least);
        soak(&fabric, 87, 30, 0);
        soak(&fabric, 88, 30, 3);
    } else {
        let mut scenario = spread(4, Tiers::new(2, 1), least);
        scenario.rows = mixed_rows_among(&mut seeded(87), 4, 60, 1024);
        scenario.engine = Engine::Rtl;
        assert_eq!(failures(&run(&scenario)), 0);
    }
}

#[test]
fn the_engines_agree_while_a_spine_fails() {
    let count = if is_full() { 400 } else { 40 };
    let mut scenario = small(mixed_rows_among(&mut seeded(89), 4, count, 1024));
    scenario.engine = Engine::Rtl;
    add_noise_everywhere(&mut scenario, 2e-5);
    scenario.cut_spine((1, 0), 100..FOREVER);
    assert!(run_on_both_engines(&scenario).counters["lost_admissions"] > 0);
}
