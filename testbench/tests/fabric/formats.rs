//! Sums of floats in every format, on one switch and over a tree. The scoreboard checks each result against exact
//! arithmetic, and the first tests here check that arithmetic.

use crate::reduce::{assert_all_reduced, compiled, random_parts, reducing, tree_of};
use crate::support::*;
use edm_hdl::Format::{self, Bf16, E4M3, E5M2, F16, F32};
use edm_sim::bench::{reduction_cycles, ring_cycles};
use edm_sim::workload::Float;
use edm_sim::{Cabled, Op, Report, Row, Scenario, Simulation, Status, Taps};
use edm_testbench::{floats, seeded};
use rand::Rng;
use rand::seq::SliceRandom;
use std::collections::BTreeSet;

fn tree() -> Scenario {
    tree_of(if is_full() { 4 } else { 2 })
}

fn fabrics() -> [Scenario; 2] {
    [compiled(reducing(if is_full() { 8 } else { 3 }, vec![])), tree()]
}

fn sum(format: Format, terms: &[u32]) -> u32 {
    let vectors: Vec<_> = terms.iter().map(|term| Float(format).vector([*term])).collect();
    let result = Op::sum_of(format).result(vectors.iter().map(Vec::as_slice));
    Float(format).elements(&result).next().unwrap()
}

/// The sign bit of a narrow format.
fn sign(format: Format) -> u32 {
    1 << (8 * Float(format).bytes() - 1)
}

#[test]
fn the_reference_rounds_once_at_every_boundary_between_two_numbers() {
    for (format, greatest, overflow) in
        [(Bf16, 0x7F7F, 0x7F80), (F16, 0x7BFF, 0x7C00), (E4M3, 0x7E, 0x7F), (E5M2, 0x7B, 0x7C)]
    {
        let float = Float(format);
        for below in 0..=greatest {
            let step =
                float.value(below.min(greatest - 1) + 1) - float.value(below.min(greatest - 1));
            let tie = float.value(below) + step / 2.0;
            let above = if below == greatest { overflow } else { below + 1 };
            let even = if below % 2 == 0 { below } else { above };
            for (value, expected) in [
                (float.value(below), below),
                (tie.next_down(), below),
                (tie, even),
                (tie.next_up(), above),
            ] {
                let negative = if float.value(expected).is_nan() { 0 } else { sign(format) };
                let rounded = [value, -value].map(|value| float.round(value));
                assert_eq!(rounded, [expected, expected | negative], "{value} in {format:?}");
            }
        }
    }
}

#[test]
fn the_reference_gives_the_sums_that_the_manual_states() {
    for (format, terms, expected) in [
        // 65,504 twice and its negative; then 2,048 + 1 + 2⁻²⁴, which an FP32 would make a tie.
        (F16, &[0x7BFF, 0x7BFF, 0xFBFF][..], 0x7BFF),
        (F16, &[0x6800, 0x3C00, 0x0001], 0x6801),
        (F16, &[0x6800, 0x3C00], 0x6800),
        (F16, &[0x7C00, 0xFC00], 0x7E00),
        (F16, &[0xFC00, 0x7BFF], 0xFC00),
        (F16, &[0x8000, 0x8000], 0x8000),
        (F16, &[0x8000, 0x8001, 0x0001], 0),
        // 448 + 16, and the least subnormal more.
        (E4M3, &[0x7E, 0x58], 0x7E),
        (E4M3, &[0x7E, 0x58, 0x01], 0x7F),
        (E4M3, &[0xFE, 0xFE], 0x7F),
        (E4M3, &[0xFF], 0x7F),
        // 57,344 + 4,096, and the least subnormal less.
        (E5M2, &[0x7B, 0x6C], 0x7C),
        (E5M2, &[0x7B, 0x6C, 0x81], 0x7B),
        (E5M2, &[0xFD, 0x00], 0x7E),
        // 256 + 1 + 1; and 2²⁴ + 1 − 2²⁴, whose 1 is lost in FP32.
        (Bf16, &[0x4380, 0x3F80, 0x3F80], 0x4381),
        (Bf16, &[0x4B80, 0x3F80, 0xCB80], 0),
        (Bf16, &[0xFFC1], 0x7FC0),
    ] {
        assert_eq!(sum(format, terms), expected, "{terms:x?} in {format:?}");
    }
}

#[test]
fn the_hard_vectors_have_every_kind_of_sum() {
    let mut random = seeded(1);
    for format in [Bf16, F16, E4M3, E5M2] {
        let float = Float(format);
        let vectors = floats::vectors_of(&mut random, format, 4, 2048);
        let terms: Vec<Vec<_>> = vectors.iter().map(|it| float.elements(it).collect()).collect();
        let mut kinds = BTreeSet::new();
        for index in 0..terms[0].len() {
            let terms: Vec<_> = terms.iter().map(|vector| vector[index]).collect();
            let values = || terms.iter().map(|term| float.value(*term));
            let (bits, exact) = (sum(format, &terms), values().sum::<f64>());
            let (result, are_finite) = (float.value(bits), values().all(f64::is_finite));
            let found = [
                ("a NaN in", values().any(f64::is_nan)),
                ("overflow", are_finite && !result.is_finite()),
                ("-0", bits == sign(format)),
                ("cancellation", bits == 0 && values().any(|value| value != 0.0)),
                ("a subnormal", (1..1 << (float.precision() - 1)).contains(&bits)),
                (
                    "a tie",
                    are_finite
                        && float.round(exact * (1.0 + 1e-15)) != float.round(exact * (1.0 - 1e-15)),
                ),
            ];
            kinds.extend(found.into_iter().filter_map(|(kind, is_it)| is_it.then_some(kind)));
        }
        assert_eq!(kinds.len(), 6, "{format:?} has only {kinds:?}");
    }
}

/// Runs it with bit errors at this rate on every cable.
fn run_with_noise(mut scenario: Scenario, rate: f64, random: &mut impl Rng) -> Report {
    scenario.seed = random.r#gen();
    add_noise_everywhere(&mut scenario, rate);
    let report = run(&scenario);
    assert_all_reduced(&report);
    let [reductions, errors, repeats] =
        ["reductions", "crc_errors", "retransmissions"].map(|name| report.counters[name]);
    let nodes = scenario.nodes;
    println!("{nodes} at {rate}: {reductions} reductions, {errors} CRC errors, {repeats} repeats");
    assert_eq!((reductions as usize * nodes, errors > 0), (scenario.rows.len(), rate > 0.0));
    report
}

#[test]
fn every_pair_of_8_bit_values_sums_exactly_under_bit_errors() {
    let mut random = seeded(2);
    let all: Vec<_> = (0..=u16::MAX).map(u16::to_le_bytes).collect();
    for mut scenario in fabrics() {
        // In full, each pair meets within a leaf and then in the spine. The other members bring -0.
        let others = [scenario.nodes - 1, 1];
        let meetings = &others[..if is_full() && scenario.tiers.is_some() { 2 } else { 1 }];
        for (format, other) in
            [E4M3, E5M2].into_iter().flat_map(|it| meetings.iter().map(move |at| (it, *at)))
        {
            let pairs: Vec<_> =
                all.choose_multiple(&mut random, if is_full() { all.len() } else { 512 }).collect();
            for node in 0..scenario.nodes {
                let side = [0, other].iter().position(|it| *it == node);
                let vector: Vec<_> =
                    pairs.iter().map(|pair| side.map_or(0x80, |at| pair[at])).collect();
                let row = Row::reduction(node, Op::sum_of(format), 0, 0).with_data(&vector);
                scenario.rows.push(row.at(random.gen_range(0..120)));
            }
        }
        run_with_noise(scenario, if is_full() { 1e-5 } else { 1e-4 }, &mut random);
    }
}

#[test]
fn hard_vectors_of_each_format_sum_as_the_reference_does_in_any_order_and_under_bit_errors() {
    let mut random = seeded(3);
    let (rounds, longest, rates) = match is_full() {
        true => (8, 16_384, &[0.0, 1e-5, 1e-4][..]),
        false => (2, 1024, &[1e-4][..]),
    };
    for fabric in fabrics() {
        let nodes: Vec<_> = (0..fabric.nodes).collect();
        for rate in rates {
            let mut scenario = fabric.clone();
            for format in Format::ALL.repeat(rounds) {
                // Each starts when the last has ended, so that the members come in the order that was drawn.
                let start = scenario
                    .rows
                    .last()
                    .map_or(0, |last| last.cycle + 400 + 2 * last.length as u64);
                let op = Op::sum_of(format);
                scenario.rows.extend(random_parts(
                    &mut random,
                    (&nodes, 0),
                    op,
                    longest,
                    (start, 120),
                ));
            }
            run_with_noise(scenario, *rate, &mut random);
        }
    }
}

#[test]
fn f32_and_bf16_are_added_leaf_by_leaf_and_the_exact_formats_alike_on_any_tree() {
    let mut scenario = tree();
    let last = scenario.nodes - 1;
    // In the order of the nodes these give 1, and leaf by leaf 0, unless they are summed exactly.
    let terms = [(1, 1.0), (last - 1, -1.0), (last, 0.0)];
    for (format, large, small, expected) in [
        (F32, 1e9, 1.0, 0.0),
        (Bf16, 1e9, 1.0, 0.0),
        (F16, 32_768.0, 0.5_f64.powi(24), 0.5_f64.powi(24)),
        (E5M2, 32_768.0, 0.5_f64.powi(16), 0.5_f64.powi(16)),
        (E4M3, 448.0, 0.5_f64.powi(9), 0.5_f64.powi(9)),
    ] {
        let float = Float(format);
        let part = |node| {
            let term = terms.iter().find(|(its, _)| *its == node);
            let value = term.map_or(0.0, |(_, it)| if node == last { small } else { it * large });
            Row::reduction(node, Op::sum_of(format), 0, 0)
                .with_data(&float.vector([float.round(value)]))
        };
        scenario.rows = (0..scenario.nodes).map(part).collect();
        for record in run(&scenario).operations {
            assert_eq!(record.data, float.vector([float.round(expected)]), "{format:?}");
        }
    }
}

#[test]
fn a_format_that_the_reducer_lacks_is_denied_and_the_next_sum_works() {
    let parts = |format| [0, 1].map(|node| Row::reduction(node, Op::sum_of(format), 0, 16));
    let scenario = reducing(2, Format::ALL.into_iter().flat_map(parts).collect());
    let report = run(&with(scenario, |settings| settings.formats = vec![Bf16, E5M2]));
    let [denied, ok] = [[Status::Denied; 2], [Status::Ok; 2]];
    assert_eq!(statuses(&report), [denied, ok, denied, denied, ok].as_flattened());
}

#[test]
fn a_tree_beats_a_ring_of_writes_over_the_same_fabric() {
    // A ring of four has only 6 steps, and each node sends its vector 1.5 times.
    let cases = if is_full() { [(64, 5.0), (65_536, 1.5)] } else { [(64, 2.0), (4096, 1.5)] };
    let fabric = tree();
    let reductions = reduction_cycles(&fabric, Op::SumF32, &cases.map(|(length, _)| length));
    for ((length, gain), cycles) in cases.into_iter().zip(reductions.unwrap()) {
        let ring = ring_cycles(&fabric, length).unwrap();
        println!("{length} B: {cycles} cycles over the tree, and {ring} round a ring");
        assert!(ring as f64 >= gain * cycles as f64);
    }
}

#[test]
fn each_leaf_sends_one_copy_up_one_uplink_and_gets_one_back() {
    let length = if is_full() { 65_536 } else { 2048 };
    for (format, widening) in [(F32, 1), (Bf16, 2), (F16, 4), (E4M3, 4), (E5M2, 8)] {
        let mut scenario = tree();
        let part = |node| Row::reduction(node, Op::sum_of(format), 0, length);
        scenario.rows = (0..scenario.nodes).map(part).collect();
        let fabric = Cabled::new(&scenario, Taps::default()).unwrap();
        let mut simulation = Simulation::new(&scenario, fabric);
        simulation.run().unwrap();
        // Each chunk on its way up has two headers.
        let (words, chunk) = (length as u64 / 8, scenario.config.chunk_bytes as u64 / 8);
        let copy = [widening * (words + 2 * words / chunk), words];
        for uplink in scenario.uplinks() {
            let blocks = simulation.fabric().data_blocks(uplink);
            assert_eq!(
                blocks,
                if uplink.spine == 0 { copy } else { [0; 2] },
                "{format:?} on {uplink:?}"
            );
        }
        assert_all_reduced(&simulation.finish().unwrap());
    }
}
