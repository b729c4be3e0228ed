//! Sums of each format of float from C, against the bits of exact arithmetic.

use crate::{Folder, config_with, counters_of, programs};
use edm_hdl::Format;
use edm_sim::workload::Float;
use edm_testbench::{is_full, seeded};
use rand::Rng;
use rand::seq::SliceRandom;

/// More than one slot of the queue, and than one step in software. The last word is not full.
const LONG_BYTES: usize = 1028;
const SHORT_BYTES: usize = 60;
/// One in `shmem_init`, and two in `shmem_finalize`.
const BARRIERS: usize = 3;

/// Each PE's vector. The first elements are set cases, and the rest are edge values, near values and any bits in turn.
fn terms(float: Float, pes: usize, bytes: usize, random: &mut impl Rng) -> Vec<Vec<u8>> {
    let sign = 1 << (8 * float.bytes() - 1);
    let [one, beyond] = [1.0, f64::INFINITY].map(|value| float.round(value));
    let largest = beyond - 1;
    let half_step = float.round(0.5_f64.powi(float.precision() as i32));
    // The first has another sum in FP32 and BF16 if it is added leaf by leaf. Two are ties, and one just misses that.
    let cases = [
        [one, largest, sign | largest, one],
        [sign; 4],
        [one, sign | one, sign, sign],
        [one, half_step, 0, 0],
        [one + 1, 0, 0, half_step],
        [one, half_step, 0, 1],
        [sign | largest, 0, sign | largest, 0],
        [beyond, 0, 0, sign | beyond],
        [one, one, sign | beyond, one],
        [one, 2 * (sign - 1) + 1, one, one],
    ];
    let edges = [0, 1, one, largest, beyond];
    let mut term = |pe: usize, at: usize| {
        let size = match (cases.get(at), at % 3) {
            (Some(case), _) => return *case.get(pe).unwrap_or(&sign),
            (None, 0) => *edges.choose(random).unwrap(),
            (None, 1) => float.round(random.gen_range(0.0..4.0)),
            (None, _) => random.gen_range(0..sign),
        };
        size | (random.gen_range(0..2) * sign)
    };
    (0..pes).map(|pe| float.vector((0..bytes / float.bytes()).map(|at| term(pe, at)))).collect()
}

/// Runs `sums.c` on so many leaves, and gives the reductions that the switches have counted.
fn reductions(folder: &Folder, (pes, leaves): (usize, usize), bytes: usize, more: &str) -> usize {
    let (mut random, mut header) = (seeded(240), String::new());
    for float in Format::ALL.map(Float) {
        let terms = terms(float, pes, bytes, &mut random);
        let by_leaf = terms.chunks(pes.div_ceil(leaves));
        let by_leaf: Vec<_> = by_leaf.map(|it| it.iter().map(Vec::as_slice).collect()).collect();
        let list = |vector: &Vec<u8>| {
            format!(
                "{{{}}},\n",
                float.elements(vector).map(|it| format!("{it}u,")).collect::<String>()
            )
        };
        let rows: String = [float.sum(&by_leaf)].iter().chain(&terms).map(list).collect();
        let (bits, name, count) = (8 * float.bytes(), float.name(), bytes / float.bytes());
        header += &format!("static const uint{bits}_t {name}[][{count}] = {{\n{rows}}};\n");
    }
    folder.write("vectors.h", header);
    let tiers = if leaves > 1 { format!("--leaves {leaves} --spines 2") } else { String::new() };
    let counters = counters_of(folder, &format!("sums.c --nodes {pes} {tiers} {more}"), pes);
    counters.get("reductions").copied().unwrap_or(0)
}

#[test]
fn the_switches_sum_each_format_to_the_right_bits_on_one_switch_and_over_leaves() {
    let (folder, mut runs) = (programs(), vec![((4, 1), ""), ((4, 2), "")]);
    if is_full() {
        runs.extend([((3, 2), "--ber 1e-5"), ((8, 4), "--ber 1e-5 --link-delay 16"), ((1, 1), "")]);
    }
    for (shape, options) in runs {
        let expected = BARRIERS + 2 * Format::ALL.len();
        assert_eq!(reductions(&folder, shape, LONG_BYTES, options), expected, "{shape:?}");
    }
}

#[test]
fn the_pes_work_out_the_same_bits_with_no_reducer_or_one_that_lacks_the_format() {
    let folder = programs();
    assert_eq!(reductions(&folder, (4, 2), SHORT_BYTES, "-DSHMEMX_NO_REDUCER"), 0);
    if is_full() {
        folder.write("f16.toml", config_with("peers = 32\ngroups = 1\nformats = [\"f16\"]\n"));
        // FP16 takes two reductions, and each other format two steps between barriers.
        let expected = BARRIERS + 2 + 4 * 2 * 2;
        assert_eq!(reductions(&folder, (4, 1), LONG_BYTES, "--config f16.toml"), expected);
    }
}
