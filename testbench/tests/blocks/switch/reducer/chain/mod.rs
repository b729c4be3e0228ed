//! The reducer's data path, against the scoreboard's arithmetic.

mod float;
mod integer;
mod rig;
mod wide;

use edm_hdl::Format;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::Step;
use edm_sim::Op::{self, *};
use edm_sim::workload::Float;
use edm_testbench::{floats, is_full, seeded};
use rand::Rng;
use rand::seq::SliceRandom;
use rig::{Batch, Rig, Role, quick, replayed, run};

const NARROW: [Format; 4] = [Format::Bf16, Format::F16, Format::E4M3, Format::E5M2];

/// Names the first element that differs, and its terms.
fn assert_same(op: Op, result: &[u8], expected: &[u8], terms: &[&[u8]]) {
    assert_eq!(result.len(), expected.len(), "the length of {op:?}");
    if let Some(at) = result.iter().zip(expected).position(|(a, b)| a != b) {
        let size = op.element_bytes();
        let element = |vector: &[u8]| {
            vector[at / size * size..][..size].iter().rfold(0, |all, it| all << 8 | u64::from(*it))
        };
        let terms: Vec<_> = terms.iter().map(|vector| element(vector)).collect();
        panic!("{op:?} of {terms:x?} is {:x}, and not {:x}", element(expected), element(result));
    }
}

/// Checks all batches but a leaf's, whose sums stay wide, and gives the latency.
fn check(rig: &mut impl Rig, batches: &[Batch]) -> usize {
    let (results, latency) = run(rig, batches);
    for (batch, result) in batches.iter().zip(results).filter(|(it, _)| it.role != Role::Leaf) {
        let terms: Vec<_> = batch.vectors.iter().flatten().map(Vec::as_slice).collect();
        assert_same(batch.op, &result, &batch.op.result(terms.iter().copied()), &terms);
    }
    latency
}

/// Puts the vectors on some of the ports, in their order.
fn spread(random: &mut impl Rng, op: Op, role: Role, vectors: &[Vec<u8>], ports: usize) -> Batch {
    let mut gives: Vec<_> = (0..ports).map(|port| port < vectors.len()).collect();
    gives.shuffle(random);
    let mut vectors = vectors.iter().cloned();
    let vectors = gives.into_iter().map(|gives| gives.then(|| vectors.next()).flatten()).collect();
    Batch { op, role, vectors }
}

/// Each reduction that `formats` allows, `rounds` times, in any order and from any ports.
fn mixture(formats: &[Format], ports: usize, rounds: usize) -> Vec<Batch> {
    let mut random = seeded(ports as u64);
    let is_built = |op: &Op| op.format().is_none_or(|format| formats.contains(&format));
    let ops = Op::REDUCTIONS.into_iter().filter(|op| *op != Barrier).filter(is_built);
    let mut ops = ops.collect::<Vec<_>>().repeat(rounds);
    ops.shuffle(&mut random);
    let batch = |op| {
        let sources = if op == Broadcast { 1 } else { random.gen_range(1..=ports) };
        let length = 8 * random.gen_range(1..=4);
        let vectors = floats::vectors_for(&mut random, op, sources, length);
        let role = if random.gen_ratio(1, 8) { Role::Leaf } else { Role::Alone };
        spread(&mut random, op, role, &vectors, ports)
    };
    ops.into_iter().map(batch).collect()
}

/// Whole words of a format's values: all, or in a quick run of 16 bits the edges and one in `stride`.
fn some_values(format: Format, stride: u32) -> Vec<u32> {
    let count = 1 << (8 * Float(format).bytes());
    if is_full() || Float(format).bytes() == 1 {
        return (0..count).collect();
    }
    let mut values = floats::edges_of(format);
    values.extend((0..count).step_by(stride as usize + 1));
    values.resize(values.len().next_multiple_of(8), 0);
    values
}

/// Every pair of `values`, as two vectors of whole words.
fn pairs(format: Format, values: &[u32]) -> [Vec<u8>; 2] {
    let count = values.len().pow(2).next_multiple_of(8);
    [1, values.len()].map(|stride| {
        Float(format).vector((0..count).map(|index| values[index / stride % values.len()]))
    })
}

#[test]
fn every_reduction_is_right_from_any_ports_and_after_any_other() {
    for ports in [1, 2, 4] {
        let batches = mixture(&Format::ALL, ports, if is_full() { 5000 } else { 60 });
        let latency = check(&mut quick(&Format::ALL, ports), &batches);
        assert_eq!(latency, 5 + 5 * (ports.max(2) - 1));
    }
}

#[test]
fn the_chains_verilog_gives_the_same() {
    let batches = mixture(&Format::ALL, 3, if is_full() { 100 } else { 3 });
    check(&mut replayed(&Format::ALL, 3), &batches);
}

#[test]
fn each_format_can_be_built_alone_and_only_narrow_ones_add_cycles() {
    for formats in Format::ALL.chunks(1).chain([&[][..]]) {
        let batches = mixture(formats, 2, if is_full() { 50 } else { 10 });
        let latency = if is_full() {
            check(&mut replayed(formats, 2), &batches)
        } else {
            check(&mut quick(formats, 2), &batches)
        };
        assert_eq!(latency, if formats.iter().any(|it| NARROW.contains(it)) { 10 } else { 7 });
    }
}

#[test]
fn a_lone_value_is_widened_and_rounded_to_itself_or_to_the_one_nan() {
    for format in NARROW {
        let values = some_values(format, 16);
        let batch = Batch::new(Op::sum_of(format), Role::Alone, &[Float(format).vector(values)]);
        check(&mut quick(&Format::ALL, 1), &[batch]);
    }
}

#[test]
fn pairs_of_values_are_summed_and_rounded_once() {
    for format in NARROW {
        let is_exhaustive = is_full() && Float(format).bytes() == 1;
        let values =
            if is_exhaustive { (0..=u8::MAX.into()).collect() } else { floats::edges_of(format) };
        let batch = Batch::new(Op::sum_of(format), Role::Alone, &pairs(format, &values));
        check(&mut quick(&Format::ALL, 2), &[batch]);
    }
}

#[test]
fn a_spine_rounds_what_its_leaves_have_summed() {
    let (mut random, mut rig) = (seeded(4), quick(&Format::ALL, 4));
    for op in NARROW.map(Op::sum_of).repeat(if is_full() { 300 } else { 4 }) {
        let sizes: Vec<_> = (0..random.gen_range(1..=4)).map(|_| random.gen_range(1..=4)).collect();
        let vectors = floats::vectors_for(&mut random, op, sizes.iter().sum(), 128);
        let mut rest = vectors.as_slice();
        let leaves: Vec<_> = sizes.iter().map(|size| rest.split_off(..*size).unwrap()).collect();
        let batches: Vec<_> =
            leaves.iter().map(|leaf| spread(&mut random, op, Role::Leaf, leaf, 4)).collect();
        let (partial, _) = run(&mut rig, &batches);
        let (result, _) = run(&mut rig, &[spread(&mut random, op, Role::Spine, &partial, 4)]);
        let leaves: Vec<Vec<_>> =
            leaves.iter().map(|leaf| leaf.iter().map(Vec::as_slice).collect()).collect();
        assert_same(op, &result[0], &op.result_over(&leaves), &leaves.concat());
    }
}

#[test]
fn a_barrier_gives_zero() {
    let (mut rig, mut step) = (quick(&Format::ALL, 2), Step::default());
    (step.valid, step.arithmetic) = (true, rig::arithmetic(Barrier, Role::Alone));
    rig.step.next = step;
    rig.words.iter_mut().for_each(|word| word.next = !Word::new(0));
    (0..10).for_each(|_| rig.tick());
    assert_eq!((rig.result_step.val(), rig.result.val().get()), (step, 0));
}

#[test]
fn a_reset_drops_every_step_on_its_way() {
    for op in [SumI32, SumF16] {
        let mut rig = quick(&Format::ALL, 4);
        let arithmetic = rig::arithmetic(op, Role::Alone);
        rig.step.next = Step { valid: true, arithmetic, is_last_piece: true, ..Step::default() };
        (0..30).for_each(|_| rig.tick());
        assert!(rig.result_step.val().valid);
        rig.reset.next = true;
        rig.tick();
        (rig.reset.next, rig.step.next) = (false, Step::default());
        for _ in 0..30 {
            rig.clock(false);
            assert!(!rig.result_step.val().valid && !rig.landing.val().valid);
            assert!(rig.reads.iter().all(|read| !read.val().valid));
            rig.clock(true);
        }
    }
}
