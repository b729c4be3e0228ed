//! The model beside the RTL: exact for a lone operation, and under load within 2% of its throughput and 5%
//! of its mean latency.

use edm_hdl::timing::{CREDIT_PERIOD, SWITCH_REPORT_EXPONENT};
use edm_hdl::{Config, Pipeline, Settings};
use edm_sim::bench::{saturated, steady};
use edm_sim::workload::{Mix, Pattern, Traffic};
use edm_sim::{Cabled, Engine, Op, Record, Row, Scenario, Simulation, Taps, simulate};
use edm_testbench::{is_full, seeded};
use rand::Rng;
use std::iter::repeat;

fn config(change: impl FnOnce(&mut Settings)) -> Config {
    Config::default().with(change).unwrap()
}

/// Little room, and short chunks.
pub fn tight() -> Config {
    config(|it| (it.tags, it.window, it.room, it.chunk_bytes, it.max_length) = (8, 3, 2, 64, 4096))
}

/// The cycles from an operation's issue to its first fetch, its first and last word in memory, and its end.
fn stages(record: &Record) -> [Option<u64>; 4] {
    let stages = [record.granted, record.checked, record.placed, record.completed];
    stages.map(|cycle| Some(cycle? - record.issued?))
}

/// The model has no reset, so its rows come later by the cores' bring-up, and meet the same periodic blocks.
pub fn assert_exact(scenario: &Scenario) {
    let cores = Cabled::new(scenario, Taps::default()).unwrap();
    let mut twin = scenario.clone();
    twin.rows.iter_mut().for_each(|row| row.cycle += cores.bring_up_cycles());
    twin.engine = Engine::Model;
    let mut rtl = Simulation::new(scenario, cores);
    rtl.run().unwrap();
    let (rtl, model) = (rtl.finish().unwrap(), simulate(&twin).unwrap());
    assert_eq!(model.counters["grants"], rtl.counters["grants"]);
    for (rtl, model) in rtl.operations.iter().zip(&model.operations) {
        assert_eq!(stages(model), stages(rtl), "{}", scenario.rows[rtl.row]);
    }
}

/// Reads and writes of any alignment, each of which has the fabric to itself.
fn lone(random: &mut impl Rng, config: &Config, count: usize, longest: usize) -> Scenario {
    let mut scenario = Scenario::new(2, vec![]);
    (scenario.config, scenario.srpt) = (config.clone(), random.r#gen());
    scenario.link_delay = [0, 1, 5, 16][random.gen_range(0..4)];
    scenario.memory_latency = [1, 2, 30][random.gen_range(0..3)];
    let (trip, mut cycle) = (60 + 4 * scenario.link_delay + scenario.memory_latency, 100);
    for index in 0..count {
        let scale: usize = 1 << random.gen_range(0..=longest.ilog2());
        let (address, length) = (random.gen_range(0..64), random.gen_range(scale / 2..scale) + 1);
        let row = Row::new(0, [Op::Read, Op::Write][index % 2], 1, address, length);
        scenario.rows.push(row.at(cycle));
        cycle +=
            trip * (3 + (length / config.chunk_bytes / config.room) as u64) + length as u64 / 7;
    }
    println!("{} cycles a cable, {} a memory", scenario.link_delay, scenario.memory_latency);
    scenario
}

#[test]
fn a_lone_operation_takes_the_same_cycles() {
    let mut random = seeded(41);
    let shallow = config(|it| it.pipeline = Pipeline::Shallow);
    let plain = config(|it| (it.ports, it.eager, it.recovery) = (2, false, false));
    for config in [Config::default(), shallow, plain, tight()] {
        for _ in 0..if is_full() { 10 } else { 1 } {
            assert_exact(&lone(&mut random, &config, 14, 1024));
        }
    }
}

/// The credit and its answer can each split a request or a chunk, at either end of a cable.
#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn so_does_one_that_meets_the_periodic_credit() {
    // Each case has one operation at each credit, and ends before a node first reports its eager writes.
    const PERIOD: i64 = CREDIT_PERIOD as i64;
    const CREDITS: usize = (1 << SWITCH_REPORT_EXPONENT) / CREDIT_PERIOD - 1;
    let shallow = config(|it| it.pipeline = Pipeline::Shallow);
    let (configs, ops, phases, engine) = if is_full() {
        let phases = (-90..20).collect();
        (vec![shallow, Config::default()], vec![Op::Read, Op::Write], phases, Engine::Verilator)
    } else {
        (vec![shallow], vec![Op::Read], vec![-8, 8], Engine::Rtl)
    };
    for config in configs {
        let mut scenario = Scenario::new(2, vec![]);
        (scenario.config, scenario.engine) = (config, engine);
        let start = Cabled::new(&scenario, Taps::default()).unwrap().bring_up_cycles();
        for (op, phases) in ops.iter().flat_map(|op| repeat(*op).zip(phases.chunks(CREDITS))) {
            let row = |(credit, phase)| {
                Row::new(0, op, 1, 0x33, 67).at((credit * PERIOD + phase) as u64 - start)
            };
            scenario.rows = (1..).zip(phases).map(row).collect();
            assert_exact(&scenario);
        }
    }
}

/// It outlasts many periodic credits, and the longest time without an idle block.
#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn a_lone_long_transfer_takes_the_same_cycles() {
    for op in [Op::Write, Op::Read] {
        let mut scenario = Scenario::new(4, vec![Row::new(0, op, 1, 0, 65_536).at(100)]);
        scenario.engine = Engine::Verilator;
        assert_exact(&scenario);
    }
}

/// Fabrics on the Verilog, each with the generated traffic that it is to carry.
fn loaded() -> impl Iterator<Item = (Scenario, Traffic)> {
    use {Mix::*, Pattern::*};
    let traffics = [
        (Uniform, Read, 64, false),
        (Uniform, Write, 8, false),
        (Uniform, Mixed, 64, false),
        (Uniform, Mixed, 1024, true),
        (Incast, Write, 64, false),
        (Permutation, Mixed, 256, false),
    ];
    let fabrics = [(4, 0, 1), (4, 16, 30), (8, 5, 1), (16, 0, 1)];
    let fabrics = fabrics.into_iter().take(if is_full() { 4 } else { 2 });
    fabrics.flat_map(move |(nodes, link_delay, memory_latency)| {
        traffics.map(|(pattern, ops, size, srpt)| {
            let mut fabric = Scenario::new(nodes, vec![]);
            (fabric.engine, fabric.config) = (Engine::Verilator, config(|it| it.ports = nodes));
            (fabric.link_delay, fabric.memory_latency, fabric.srpt) =
                (link_delay, memory_latency, srpt);
            (fabric, Traffic::new(pattern, ops, size).with_cycles(16_000 + 24 * size as u64))
        })
    })
}

pub fn throughput(fabric: &Scenario, traffic: Traffic) -> f64 {
    saturated(fabric, &traffic).unwrap().edm.saturation
}

pub fn mean_latency(fabric: &Scenario, traffic: Traffic) -> f64 {
    steady(fabric, &traffic.with_load(0.6)).unwrap().edm.mean
}

/// Holds one measure of the model to the RTL's, in each of these fabrics.
pub fn assert_within(
    tolerance: f64,
    measure: impl Fn(&Scenario, Traffic) -> f64,
    loaded: impl Iterator<Item = (Scenario, Traffic)>,
) {
    let mut worst = 0.0_f64;
    for (mut fabric, traffic) in loaded {
        let rtl = measure(&fabric, traffic);
        fabric.engine = Engine::Model;
        let error = measure(&fabric, traffic) / rtl - 1.0;
        let (Scenario { nodes, link_delay, .. }, Traffic { pattern, ops, size, .. }) =
            (&fabric, traffic);
        println!(
            "{nodes} nodes, {link_delay} cycles a cable, {pattern} {ops} of {size} B: {rtl:.3}, {:+.1}%",
            100.0 * error
        );
        assert!(error.is_finite());
        worst = worst.max(error.abs());
    }
    assert!(worst <= tolerance);
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn under_load_the_throughput_is_within_2_percent() {
    assert_within(0.02, throughput, loaded());
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn under_load_the_mean_latency_is_within_5_percent() {
    assert_within(0.05, mean_latency, loaded());
}
