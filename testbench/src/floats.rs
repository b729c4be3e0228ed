//! Floats that an adder gets wrong, as their bits.

use rand::Rng;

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
