//! The adder of floats, against Rust's.

use edm_hdl::prelude::*;
use edm_hdl::switch::FloatAdder;
use edm_testbench::{Bench, floats, is_full, seeded};
use rand::Rng;
use std::collections::VecDeque;

const LATENCY: usize = 4;

/// `add` gives the adder a pair and a clock edge, and returns what it then shows.
fn check(pairs: impl Iterator<Item = (u32, u32)>, mut add: impl FnMut(u32, u32) -> u32) {
    let mut given = VecDeque::new();
    for (a, b) in pairs.chain([(0, 0); LATENCY - 1]) {
        given.push_back((a, b));
        let sum = add(a, b);
        if given.len() == LATENCY {
            let (a, b) = given.pop_front().unwrap();
            let expected = f32::from_bits(a) + f32::from_bits(b);
            let expected = if expected.is_nan() { 0x7FC0_0000 } else { expected.to_bits() };
            assert_eq!(sum, expected, "{a:08x} + {b:08x} is {expected:08x}, and not {sum:08x}");
        }
    }
}

fn hard_pairs(seed: u64) -> impl Iterator<Item = (u32, u32)> {
    let mut random = seeded(seed);
    std::iter::repeat_with(move || {
        let start = random.r#gen();
        let a = floats::near(&mut random, start);
        (a, floats::near(&mut random, a))
    })
}

fn edge_pairs() -> impl Iterator<Item = (u32, u32)> {
    floats::edges().into_iter().flat_map(|a| floats::edges().into_iter().map(move |b| (a, b)))
}

#[test]
fn floats_add_as_rusts_do_bit_for_bit() {
    let mut adder = FloatAdder::default();
    let count = if is_full() { 50_000_000 } else { 500_000 };
    check(edge_pairs().chain(hard_pairs(1).take(count)), |a, b| {
        (adder.a.next, adder.b.next) = (Word::new(a.into()), Word::new(b.into()));
        for level in [false, true] {
            adder.clock.next = level.into();
            adder.settle();
        }
        adder.sum.val().get() as u32
    });
}

#[test]
fn the_adders_verilog_gives_the_same() {
    let mut adder = Bench::new(FloatAdder::default(), |adder, level| adder.clock.next = level);
    let edges = edge_pairs().step_by(if is_full() { 1 } else { 13 });
    check(edges.chain(hard_pairs(2).take(if is_full() { 50_000 } else { 1400 })), |a, b| {
        (adder.a.next, adder.b.next) = (Word::new(a.into()), Word::new(b.into()));
        adder.tick();
        adder.sum.val().get() as u32
    });
}
