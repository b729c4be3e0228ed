//! The generators.

use edm_hdl::Config;
use edm_sim::workload::{Mix, Pattern, Traffic, blocks};
use edm_sim::{Op, Row};

const NODES: usize = 8;
const CYCLES: u64 = 400_000;

fn rows(pattern: Pattern, ops: Mix, cycles: u64, seed: u64) -> Vec<Row> {
    let traffic = Traffic::new(pattern, ops, 64).with_load(0.6).with_cycles(cycles);
    traffic.rows(NODES, &Config::default(), seed).unwrap()
}

/// The share of a link that the data from each source to each destination asks for.
fn loads(pattern: Pattern) -> [[f64; NODES]; NODES] {
    let mut loads = [[0.0; NODES]; NODES];
    for row in rows(pattern, Mix::Mixed, CYCLES, 1) {
        let (source, destination) =
            if row.op == Op::Read { (row.target, row.node) } else { (row.node, row.target) };
        assert_ne!(source, destination);
        loads[source][destination] += blocks(row.length, &Config::default()) as f64 / CYCLES as f64;
    }
    loads
}

#[test]
fn each_pattern_loads_the_links_that_it_should() {
    let cases = [
        (Pattern::Uniform, 0.6, 0.6, 0.02),
        (Pattern::Permutation, 0.6, 0.6, 0.02),
        // The hot link carries 10 or 11 of each message's 13 blocks.
        (Pattern::Incast, 0.6 * 13.0 / 10.5, 0.0, 0.02),
        (Pattern::HotSpot, 0.6, 0.15, 0.02),
        (Pattern::HeavyTailed, 0.6, 0.6, 0.12),
    ];
    for (pattern, first, others, margin) in cases {
        let loads = loads(pattern);
        for destination in 0..NODES {
            let load: f64 = loads.iter().map(|row| row[destination]).sum();
            let expected = if destination == 0 { first } else { others };
            assert!((load - expected).abs() < margin, "{pattern} into {destination}: {load}");
        }
    }
}

#[test]
fn a_source_has_one_destination_in_a_permutation_and_all_in_uniform_traffic() {
    for (pattern, count) in [(Pattern::Permutation, 1), (Pattern::Uniform, NODES - 1)] {
        for row in loads(pattern) {
            assert_eq!(row.iter().filter(|load| **load > 0.0).count(), count, "{pattern}");
        }
    }
}

#[test]
fn most_heavy_tailed_messages_are_short_and_most_bytes_are_in_the_others() {
    let rows = rows(Pattern::HeavyTailed, Mix::Write, CYCLES, 1);
    let (short, long): (Vec<_>, Vec<_>) = rows.iter().map(|row| row.length).partition(|n| *n < 512);
    assert!(short.len() > 8 * long.len());
    assert!(long.iter().sum::<usize>() > short.iter().sum());
    assert_eq!((short.iter().min(), long.iter().max()), (Some(&64), Some(&65_536)));
}

#[test]
fn the_seed_decides_the_messages_and_the_mix_their_operations() {
    let draw = |ops, seed| rows(Pattern::Uniform, ops, 500, seed);
    assert_eq!(draw(Mix::Mixed, 1), draw(Mix::Mixed, 1));
    assert_ne!(draw(Mix::Mixed, 1), draw(Mix::Mixed, 2));
    let has = |ops, op| draw(ops, 1).iter().any(|row| row.op == op);
    let both = |ops| (has(ops, Op::Read), has(ops, Op::Write));
    let expected = [(true, false), (false, true), (true, true)];
    assert_eq!([Mix::Read, Mix::Write, Mix::Mixed].map(both), expected);
    assert!(draw(Mix::Read, 1).is_sorted_by_key(|row| row.cycle));
}
