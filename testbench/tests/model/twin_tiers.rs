//! The model of leaves and spines beside the Verilog, to the standard of one switch.

use crate::twin::{assert_exact, assert_within, mean_latency, throughput, tight};
use edm_hdl::timing::CREDIT_PERIOD;
use edm_sim::bench::rack;
use edm_sim::workload::{Mix, Pattern, Traffic};
use edm_sim::{Cabled, Engine, Op, Row, Scenario, Taps, Tiers};
use edm_testbench::{is_full, seeded};
use rand::Rng;

/// The benches' usual settings, on as many leaves and spines as each leaf has nodes.
fn spread(leaves: usize, link_delay: u64) -> Scenario {
    let mut fabric = rack(leaves * leaves, link_delay).unwrap();
    fabric.engine = Engine::Verilator;
    fabric.spread(Tiers::new(leaves, leaves)).unwrap();
    fabric
}

/// Adds reads and writes of any alignment between any two nodes, each of which has the fabric to itself.
/// They start soon after the periodic credits. They do meet the uplinks' adverts.
fn add_lone(random: &mut impl Rng, scenario: &mut Scenario, count: usize) {
    scenario.link_delay = [0, 1, 5, 16][random.gen_range(0..4)];
    scenario.memory_latency = [1, 2, 30][random.gen_range(0..3)];
    let start = Cabled::new(scenario, Taps::default()).unwrap().bring_up_cycles();
    let (period, longest) = (CREDIT_PERIOD as u64, 4 * scenario.config.chunk_bytes);
    for index in 0..count {
        let scale: usize = 1 << random.gen_range(0..=longest.ilog2());
        let (address, length) = (random.gen_range(0..64), random.gen_range(scale / 2..scale) + 1);
        let [node, target] = [0; 2].map(|_| random.gen_range(0..scenario.nodes));
        let row = Row::new(node, [Op::Read, Op::Write][index % 2], target, address, length);
        let credit = (start / period + 1 + 2 * index as u64) * period;
        scenario.rows.push(row.at(credit + random.gen_range(100..300) - start));
    }
    println!("{} cycles a cable, {} a memory", scenario.link_delay, scenario.memory_latency);
}

fn assert_lone_operations_exact(fabric: &Scenario) {
    let mut random = seeded(43);
    for _ in 0..if is_full() { 6 } else { 2 } {
        let mut scenario = fabric.clone();
        add_lone(&mut random, &mut scenario, 96 / fabric.nodes);
        assert_exact(&scenario);
    }
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn a_lone_operation_takes_the_same_cycles_within_a_leaf_and_between_leaves() {
    assert_lone_operations_exact(&spread(2, 0));
    if is_full() {
        assert_lone_operations_exact(&spread(4, 0));
    }
}

#[test]
#[ignore = "the model misses this by a few cycles; see docs/evidence/model.md"]
fn so_does_one_that_waits_for_room_on_another_leaf() {
    let mut fabric = Scenario::new(4, vec![]);
    (fabric.config, fabric.engine) = (tight(), Engine::Verilator);
    fabric.spread(Tiers::new(2, 2)).unwrap();
    assert_lone_operations_exact(&fabric);
}

fn loaded() -> impl Iterator<Item = (Scenario, Traffic)> {
    use {Mix::*, Pattern::*};
    let traffics = [
        (Uniform, Mixed, 64),
        (Permutation, Mixed, 256),
        (Uniform, Read, 64),
        (Uniform, Write, 64),
        (Uniform, Mixed, 1024),
        (Incast, Write, 64),
    ];
    let (fabrics, count) = if is_full() { (2, traffics.len()) } else { (1, 2) };
    [2, 4].into_iter().take(fabrics).flat_map(move |leaves| {
        traffics.into_iter().take(count).map(move |(pattern, ops, size)| {
            let traffic = Traffic::new(pattern, ops, size).with_cycles(16_000 + 24 * size as u64);
            (spread(leaves, 16), traffic)
        })
    })
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn under_load_the_throughput_of_two_tiers_is_within_2_percent() {
    assert_within(0.02, throughput, loaded());
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn under_load_the_mean_latency_of_two_tiers_is_within_5_percent() {
    assert_within(0.05, mean_latency, loaded());
}
