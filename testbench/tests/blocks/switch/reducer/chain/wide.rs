//! The wide forms as the wire has them: what an operand makes of a float, and what a narrower makes of a sum.

use super::rig::{Role, arithmetic, pieces};
use super::{NARROW, some_values};
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::{NARROWING_CYCLES, Narrower, Operand, Step};
use edm_hdl::{Config, Format};
use edm_sim::Op;
use edm_sim::workload::Float;
use edm_testbench::{Bench, floats, seeded};
use rand::Rng;

const OPERAND_CYCLES: usize = 4;
const MOST_MEMBERS: f64 = 512.0;

fn wide_bits(format: Format) -> usize {
    if matches!(format, Format::Bf16 | Format::E4M3) { 32 } else { 64 }
}

fn unit(format: Format) -> f64 {
    2.0_f64.powi(if format == Format::E4M3 { -9 } else { -24 })
}

/// A value's wide form, and those of its bits that have a meaning.
fn wide(format: Format, value: f64) -> (u64, u64) {
    let (all, flags_at) = (u64::MAX >> (64 - wide_bits(format)), wide_bits(format) - 3);
    if format == Format::Bf16 {
        let known = if value.is_nan() { 0x7F80_0000 } else { all };
        return (u64::from((value as f32).to_bits()), known);
    }
    let flags = u64::from(value.is_nan() || value == f64::INFINITY) << 2
        | u64::from(value.is_nan() || value == f64::NEG_INFINITY) << 1
        | u64::from(value != 0.0 || value.is_sign_positive());
    let number = (value / unit(format)) as i64 as u64 & all >> 3;
    (flags << flags_at | number, if value.is_finite() { all } else { 7 << flags_at })
}

/// The pieces that hold these values, each with its step and the bits that have a meaning.
fn widened(format: Format, role: Role, values: &[f64]) -> Vec<(Step, u64, u64)> {
    let (op, bits) = (Op::sum_of(format), wide_bits(format));
    let piece = |(index, values): (usize, &[f64])| {
        let (piece, is_last_piece) = ((index % pieces(op)).into(), (index + 1) % pieces(op) == 0);
        let arithmetic = arithmetic(op, role);
        let step = Step { valid: true, arithmetic, piece, is_last_piece, ..Step::default() };
        values.iter().enumerate().fold((step, 0, 0), |(step, word, known), (at, value)| {
            let (form, meant) = wide(format, *value);
            (step, word | form << (bits * at), known | meant << (bits * at))
        })
    };
    values.chunks(64 / bits).enumerate().map(piece).collect()
}

#[test]
fn each_value_takes_its_wide_form() {
    for format in NARROW {
        let operand = Operand::new(&Config::default());
        let mut operand = Bench::new(operand, |operand, level| operand.clock.next = level);
        let (float, codes) = (Float(format), some_values(format, 128));
        let values: Vec<_> = codes.iter().map(|code| float.value(*code)).collect();
        let (words, due) = (float.vector(codes), widened(format, Role::Leaf, &values));
        operand.is_source.next = true;
        for cycle in 0..due.len() + OPERAND_CYCLES - 1 {
            operand.step.next = due.get(cycle).map_or(Step::default(), |(step, ..)| *step);
            operand.tick();
            if let Some(word) = words.as_chunks().0.get(cycle / pieces(Op::sum_of(format))) {
                operand.word.next = Word::new(u64::from_le_bytes(*word));
            }
            if let Some(index) = cycle.checked_sub(OPERAND_CYCLES - 1) {
                let ((step, expected, known), value) = (due[index], operand.value.val().get());
                assert_eq!(operand.value_step.val(), step);
                assert_eq!(value & known, expected & known, "piece {index} of {format:?}");
            }
        }
    }
}

/// Values of the format, the ties above them and their neighbours, and sums of up to 512 of the greatest.
fn sums(format: Format) -> Vec<f64> {
    let (float, mut random) = (Float(format), seeded(6));
    let finite = floats::edges_of(format).into_iter().map(|code| float.value(code));
    let greatest = finite.filter(|value| value.is_finite()).fold(0.0, f64::max);
    // The nearest that a sum can be.
    let snap = |value: f64| match format {
        Format::Bf16 if value.is_nan() => f64::NAN,
        Format::Bf16 => f64::from(value as f32),
        _ => (value / float.value(1)).trunc() * float.value(1),
    };
    let mut sums = vec![];
    for code in some_values(format, 1024) {
        let value = float.value(code);
        let step = value - float.value(code ^ 1);
        let tie = value + step.abs().copysign(value) / 2.0;
        let speck = if format == Format::Bf16 { step / 65536.0 } else { float.value(1) };
        sums.extend([value, tie, tie - speck, tie + speck].map(snap));
    }
    for sign in [1.0, -1.0] {
        sums.extend([MOST_MEMBERS, 2.0].map(|members| snap(sign * members * greatest)));
        sums.extend((0..62).map(|_| snap(sign * greatest * MOST_MEMBERS.powf(random.r#gen()))));
    }
    sums
}

#[test]
fn each_sum_is_rounded_to_nearest_even_and_packed() {
    for format in NARROW {
        let narrower = Narrower::new(&Config::default());
        let mut narrower = Bench::new(narrower, |narrower, level| narrower.clock.next = level);
        let (float, sums) = (Float(format), sums(format));
        let (given, mut packed) = (widened(format, Role::Spine, &sums), vec![]);
        for cycle in 0..given.len() + 2 + NARROWING_CYCLES {
            narrower.step.next = given.get(cycle).map_or(Step::default(), |(step, ..)| *step);
            if let Some((_, sum, _)) = given.get(cycle.wrapping_sub(2)) {
                narrower.sum.next = Word::new(*sum);
            }
            narrower.tick();
            if narrower.result_step.val().valid {
                packed.extend(narrower.result.val().get().to_le_bytes());
            }
        }
        assert_eq!(packed.len(), sums.len() * float.bytes());
        for (code, sum) in float.elements(&packed).zip(sums) {
            assert_eq!(code, float.round(sum), "{sum:e} as {format:?}");
        }
    }
}
