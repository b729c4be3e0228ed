//! The integer unit, against Rust's integers.

use edm_hdl::prelude::*;
use edm_hdl::switch::inner::IntegerUnit;
use edm_hdl::wire::Operator;
use edm_testbench::{Bench, is_full, seeded};
use rand::Rng;
use rand::seq::SliceRandom;
use std::collections::VecDeque;

const LATENCY: usize = 4;
const EDGES: [u32; 6] = [0, 1, 0x1FFF_FFFF, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF];

fn combine(operator: Operator, a: i64, b: i64) -> i64 {
    match operator {
        Operator::Min => a.min(b),
        Operator::Max => a.max(b),
        _ => a.wrapping_add(b),
    }
}

#[test]
fn words_and_halves_are_added_and_compared_and_flags_are_ored() {
    let mut random = seeded(5);
    let mut unit = Bench::new(IntegerUnit::default(), |unit, level| unit.clock.next = level);
    let mut due = VecDeque::new();
    for _ in 0..if is_full() { 50_000 } else { 1500 } {
        let mut half = || match random.gen_range(0..=EDGES.len()) {
            0 => random.r#gen::<u32>().into(),
            edge => u64::from(EDGES[edge - 1]),
        };
        let (a, b) = (half() << 32 | half(), half() << 32 | half());
        let operator = *[Operator::Sum, Operator::Min, Operator::Max].choose(&mut random).unwrap();
        let is_whole = random.r#gen();
        let flags = match (operator == Operator::Sum && random.r#gen(), is_whole) {
            (false, _) => 0,
            (true, true) => 7 << 61,
            (true, false) => 7 << 61 | 7 << 29,
        };
        let of_half = |at: u32| {
            let [a, b] = [a, b].map(|word| i64::from((word >> at) as i32));
            u64::from(combine(operator, a, b) as u32) << at
        };
        let whole = combine(operator, a as i64, b as i64) as u64;
        let number = if is_whole { whole } else { of_half(32) | of_half(0) };
        due.push_back((number & !flags | (a | b) & flags, operator, a, b));

        (unit.a.next, unit.b.next) = (Word::new(a), Word::new(b));
        (unit.operator.next, unit.is_whole.next) = (operator, is_whole);
        unit.flag_mask.next = Word::new(flags);
        unit.tick();
        if due.len() == LATENCY {
            let (expected, operator, a, b) = due.pop_front().unwrap();
            assert_eq!(unit.result.val().get(), expected, "{operator:?} of {a:x} and {b:x}");
        }
    }
}
