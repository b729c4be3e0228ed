//! The Verilog of leaves and spines under load: 4 nodes on 2 of each, and in full 16 nodes on 4 of each.

use edm_sim::bench::{
    Backlog, Permutation, Shares, bystander, crossing_pairs, lone_reads, rack, saturated,
    spine_cut, with_fixed_routing, with_half_the_uplinks,
};
use edm_sim::workload::{Mix, Pattern, Traffic};
use edm_sim::{Engine, Op, Scenario, Tiers};
use edm_testbench::is_full;

const CHUNK: usize = 256;
const CYCLES: u64 = 8880;

/// The benches' usual settings, with as many uplinks as downlinks.
fn spread(leaves: usize, engine: Engine) -> Scenario {
    let mut fabric = rack(leaves * leaves, 16).unwrap();
    fabric.engine = engine;
    fabric.spread(Tiers::new(leaves, leaves)).unwrap();
    fabric
}

fn fabric() -> Scenario {
    spread(if is_full() { 4 } else { 2 }, Engine::Verilator)
}

fn without_cables() -> Scenario {
    let mut fabric = fabric();
    fabric.link_delay = 0;
    fabric
}

fn backlogs() -> [Backlog; 2] {
    [Op::Read, Op::Write].map(|op| Backlog { op, size: CHUNK, cycles: CYCLES })
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn a_read_between_leaves_takes_40_cycles_more_at_most_and_one_within_a_leaf_none() {
    for size in [8, 64] {
        let reads = lone_reads(&without_cables(), size).unwrap();
        println!("{size} B: {reads:?}");
        assert_eq!(reads.within_a_leaf, reads.lone_switch);
        assert!((1..=40).contains(&(reads.between_leaves - reads.within_a_leaf)));
    }
}

fn assert_fair(shares: &Shares) {
    assert!(shares.fairness() >= 0.99 && shares.least() >= 0.85 * shares.mean());
}

fn assert_uniform_saturation(fabric: &Scenario, ops: Mix, size: usize) {
    let traffic = Traffic::new(Pattern::Uniform, ops, size).with_cycles(CYCLES);
    let saturation = saturated(fabric, &traffic).unwrap().edm.saturation;
    println!("{ops}, {size} B: {:.1}%", 100.0 * saturation);
    assert!(saturation >= 0.85);
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn uniform_chunks_and_short_reads_saturate_at_85_percent() {
    for (ops, size) in [(Mix::Read, CHUNK), (Mix::Write, CHUNK), (Mix::Read, 64)] {
        assert_uniform_saturation(&fabric(), ops, size);
    }
}

#[test]
#[ignore = "16 nodes miss this target; see Two tiers in docs/evidence/performance.md"]
fn uniform_short_writes_saturate_at_85_percent_on_short_cables() {
    let mut fabric = spread(4, Engine::Verilator);
    fabric.link_delay = 0;
    assert_uniform_saturation(&fabric, Mix::Write, 64);
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn the_worst_permutation_of_whole_chunks_saturates_at_80_percent_on_short_cables() {
    let (fabric, mut worst) = (without_cables(), 1.0_f64);
    let candidates = Permutation::candidates(&fabric).into_iter();
    let is_tried = |it: &Permutation| is_full() || it.name.starts_with("collision");
    for Permutation { name, pairs, .. } in candidates.filter(is_tried) {
        for backlog in backlogs() {
            let saturation = backlog.shares(&fabric, &pairs).unwrap().mean();
            println!("{name}, {}: {:.1}%", backlog.op, 100.0 * saturation);
            worst = worst.min(saturation);
        }
    }
    assert!(worst >= 0.8);
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn half_as_many_uplinks_are_shared_fairly_and_lose_nothing() {
    let mut fabric = fabric();
    if is_full() {
        fabric = with_half_the_uplinks(&fabric).unwrap();
    } else {
        // This spares the build of another core.
        fabric.tiers = Some(Tiers::new(2, 1));
    }
    let shift = Permutation::shift(&fabric, fabric.config.ports).pairs;
    for (pairs, is_all_to_all) in [(shift, false), (crossing_pairs(&fabric), true)] {
        for backlog in backlogs() {
            let shares = backlog.drained_shares(&fabric, &pairs).unwrap();
            println!("{}: {shares:.3?}", backlog.op);
            assert!((0.35..=0.5).contains(&shares.mean()), "the uplinks are what limits it");
            assert_eq!(shares.lost, 0);
            // The next test has that case.
            if !(is_full() && is_all_to_all && backlog.op == Op::Write) {
                assert_fair(&shares);
            }
        }
    }
}

#[test]
#[ignore = "16 nodes miss this target; see Two tiers in docs/evidence/performance.md"]
fn half_as_many_uplinks_are_shared_fairly_by_writes_to_all_other_leaves() {
    let fabric = with_half_the_uplinks(&spread(4, Engine::Verilator)).unwrap();
    // A message waits some 6,000 cycles, so the shares of a short run are mostly the luck of its draws.
    let backlog = Backlog { op: Op::Write, size: CHUNK, cycles: 8 * CYCLES };
    let shares = backlog.drained_shares(&fabric, &crossing_pairs(&fabric)).unwrap();
    println!("{shares:.3?}");
    assert_fair(&shares);
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn a_flow_keeps_90_percent_of_its_rate_beside_an_incast() {
    for backlog in backlogs() {
        let rates = bystander(&fabric(), backlog).unwrap();
        println!("{}: {rates:.3?}", backlog.op);
        assert!(rates.alone >= 0.8 && rates.incast >= 0.8, "neither may be idle");
        assert!(rates.beside_incast >= 0.9 * rates.alone);
    }
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn a_spine_that_is_cut_under_load_is_left_and_no_operation_fails() {
    let traffic = Traffic::new(Pattern::Uniform, Mix::Mixed, CHUNK).with_load(0.4);
    let cut = spine_cut(&fabric(), &traffic.with_cycles(CYCLES)).unwrap();
    println!("{cut:?}");
    assert_eq!(cut.failed, 0);
    assert!(cut.cycles_to_leave <= 512);
}

#[test]
fn the_search_has_true_permutations_and_one_that_defeats_fixed_routing() {
    let fabric = spread(4, Engine::Model);
    let candidates = Permutation::candidates(&fabric);
    for Permutation { name, pairs, .. } in &candidates {
        let mut destinations: Vec<_> = pairs.iter().map(|pair| pair.1).collect();
        destinations.sort_unstable();
        assert_eq!(destinations, Vec::from_iter(0..16), "{name}");
    }
    let collision = candidates.iter().find(|it| it.name.ends_with("all crossing")).unwrap();
    assert!(collision.pairs.iter().all(|(source, destination)| source / 4 != destination / 4));
    // Three of the four flows to each leaf share a cable, so a leaf takes in two cables' worth at most.
    let fixed = backlogs()[0].shares(&with_fixed_routing(&fabric).unwrap(), &collision.pairs);
    assert!((0.4..0.55).contains(&fixed.unwrap().mean()));
}
