//! Floats that an adder gets wrong, as their bits.

use edm_hdl::Format;
use edm_sim::Op;
use edm_sim::workload::Float;
use rand::Rng;
use rand::seq::SliceRandom;

const FRACTIONS: [u32; 6] = [0, 1, 2, 0x40_0000, 0x7F_FFFE, 0x7F_FFFF];
/// Subnormals, the distances at which a bit becomes guard, round or sticky, and the top.
const EXPONENTS: [u32; 12] = [0, 1, 2, 3, 24, 25, 26, 27, 28, 253, 254, 255];

/// Zeros, subnormals, the least and greatest numbers, infinities and NaNs, with both signs.
pub fn edges() -> Vec<u32> {
    let positive = EXPONENTS.into_iter().flat_map(|high| FRACTIONS.map(|low| high << 23 | low));
    positive.flat_map(|bits| [bits, bits | 1 << 31]).collect()
}

/// A float whose sum with `other` is likely to tie, cancel, carry, underflow or overflow.
pub fn near(random: &mut impl Rng, other: u32) -> u32 {
    let sign = random.r#gen::<u32>() & 1 << 31;
    let reach = [1, 3, 28][random.gen_range(0..3)];
    let exponent = (other >> 23 & 0xFF).saturating_add_signed(random.gen_range(-reach..=reach));
    let run = (u32::MAX >> random.gen_range(9..32)) << random.gen_range(0..23);
    let fraction = match random.gen_range(0..8) {
        0 => return random.r#gen(),
        1 => return sign | other.wrapping_add_signed(random.gen_range(-2..=2)) & !(1 << 31),
        2 => return sign | pick(random, &EXPONENTS) << 23 | pick(random, &FRACTIONS),
        3 => run,
        4 => other ^ run,
        _ => random.r#gen(),
    };
    sign | exponent.min(254) << 23 | fraction & 0x7F_FFFF
}

fn pick(random: &mut impl Rng, values: &[u32]) -> u32 {
    values[random.gen_range(0..values.len())]
}

/// A vector of `length` bytes for each of `count` members. Each 32 bits are [`near`] the same of the
/// member before, which also gives integers that tie in one half, carry and differ in sign.
pub fn vectors(random: &mut impl Rng, count: usize, length: usize) -> Vec<Vec<u8>> {
    let mut elements: Vec<u32> = (0..length.div_ceil(4)).map(|_| random.r#gen()).collect();
    let vector = |_| {
        elements.iter_mut().for_each(|element| *element = near(random, *element));
        elements.iter().flat_map(|element| element.to_le_bytes()).take(length).collect()
    };
    (0..count).map(vector).collect()
}

/// The bits of a format's fraction, and its sign bit.
fn shape(format: Format) -> (u32, u32) {
    (Float(format).precision() - 1, 1 << (8 * Float(format).bytes() - 1))
}

/// The same as [`edges`], in any format.
pub fn edges_of(format: Format) -> Vec<u32> {
    let (bits, sign) = shape(format);
    let (top, full) = ((sign >> bits) - 1, (1 << bits) - 1);
    let exponents = [0, 1, 2, bits + 1, bits + 2, top / 2, top - bits - 2, top - 1, top];
    let fractions = [0, 1, 1 << (bits - 1), full - 1, full];
    let positive = exponents.into_iter().flat_map(|high| fractions.map(|low| high << bits | low));
    let mut edges: Vec<_> = positive.flat_map(|bits| [bits, bits | sign]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// One element of each of `count` members, in any order, whose sum is hard to get right.
fn terms(random: &mut impl Rng, format: Format, edges: &[u32], count: usize) -> Vec<u32> {
    let ((bits, sign), float) = (shape(format), Float(format));
    // The greatest finite number.
    let greatest = sign - 1 - if format == Format::E4M3 { 1 } else { 1 << bits };
    let first = random.gen_range(0..=greatest);
    let half_step = |below: u32| float.round((float.value(below + 1) - float.value(below)) / 2.0);
    let mut signed = |magnitudes: std::ops::RangeInclusive<u32>, count: usize| -> Vec<u32> {
        (0..count)
            .map(|_| random.gen_range(magnitudes.clone()) | random.r#gen::<u32>() & sign)
            .collect()
    };
    let [kind, speck, flip] = [9, 1, 0].map(|most| signed(0..=most, 1)[0]);
    let mut terms = match kind & !sign {
        // A tie, or one that the least of terms breaks; and the same where it decides on overflow.
        0 | 1 => vec![first.min(greatest - 1), half_step(first.min(greatest - 1)), speck],
        2 => vec![greatest, half_step(greatest - 1), speck],
        // All cancels, or all but a speck.
        3 => vec![first, first | sign, speck],
        4 => signed(0..=2 << bits, count),
        5 => signed(greatest - (2 << bits)..=greatest, count),
        6 => signed(first.saturating_sub(3 << bits)..=first, count),
        7 => signed(0..=greatest, count),
        // Zeros, of one sign but for one at most.
        8 => [vec![speck & sign], vec![0; count - 1]].concat(),
        _ => (0..count.min(3)).map(|_| pick(random, edges)).collect(),
    };
    // The other members cancel in pairs, though a sum of some of them may overflow.
    while terms.len() + 2 <= count {
        let most = pick(random, &[first, greatest]);
        let term = random.gen_range(0..=most);
        terms.extend([term, term | sign]);
    }
    terms.resize(count, 0);
    terms.shuffle(random);
    terms.into_iter().map(|term| term ^ flip).collect()
}

/// A vector of `length` bytes for each of `count` members, with ties, overflow, cancellation, subnormals, signed
/// zeros, infinities and NaNs in their sum.
pub fn vectors_of(
    random: &mut impl Rng,
    format: Format,
    count: usize,
    length: usize,
) -> Vec<Vec<u8>> {
    let (float, edges) = (Float(format), edges_of(format));
    let sums: Vec<_> =
        (0..length / float.bytes()).map(|_| terms(random, format, &edges, count)).collect();
    (0..count).map(|member| float.vector(sums.iter().map(|terms| terms[member]))).collect()
}

/// Those that are hard for this reduction.
pub fn vectors_for(random: &mut impl Rng, op: Op, count: usize, length: usize) -> Vec<Vec<u8>> {
    match op.format() {
        None | Some(Format::F32) => vectors(random, count, length),
        Some(format) => vectors_of(random, format, count, length),
    }
}
