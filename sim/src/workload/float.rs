//! What a sum of floats should be, by exact arithmetic and by the conversions of `half` and `float8`.

use edm_hdl::Format;
use float8::{F8E4M3, F8E5M2};
use half::{bf16, f16};
use num_rational::Rational64;
use num_traits::ToPrimitive;

/// Every finite FP16, E4M3 and E5M2 is a multiple of one over this, FP16's least subnormal.
const DENOMINATOR: i64 = 1 << 24;

/// The arithmetic of one format. An element is given as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float(pub Format);

impl Float {
    pub fn bytes(self) -> usize {
        match self.0 {
            Format::F32 => 4,
            Format::Bf16 | Format::F16 => 2,
            Format::E4M3 | Format::E5M2 => 1,
        }
    }

    /// The significant bits of a normal number.
    pub fn precision(self) -> u32 {
        match self.0 {
            Format::F32 => 24,
            Format::Bf16 => 8,
            Format::F16 => 11,
            Format::E4M3 => 4,
            Format::E5M2 => 3,
        }
    }

    /// As the configuration's `formats` has it.
    pub fn name(self) -> &'static str {
        match self.0 {
            Format::F32 => "f32",
            Format::Bf16 => "bf16",
            Format::F16 => "f16",
            Format::E4M3 => "e4m3",
            Format::E5M2 => "e5m2",
        }
    }

    pub fn elements(self, vector: &[u8]) -> impl Iterator<Item = u32> {
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |all, byte| all << 8 | u32::from(*byte));
        vector.chunks_exact(self.bytes()).map(bits)
    }

    pub fn vector(self, elements: impl IntoIterator<Item = u32>) -> Vec<u8> {
        elements
            .into_iter()
            .flat_map(|it| it.to_le_bytes().into_iter().take(self.bytes()))
            .collect()
    }

    pub fn value(self, bits: u32) -> f64 {
        match self.0 {
            Format::F32 => f32::from_bits(bits).into(),
            Format::Bf16 => bf16::from_bits(bits as u16).to_f64(),
            Format::F16 => f16::from_bits(bits as u16).to_f64(),
            Format::E4M3 => F8E4M3::from_bits(bits as u8).to_f64(),
            Format::E5M2 => F8E5M2::from_bits(bits as u8).to_f64(),
        }
    }

    /// Rounds once, to nearest with ties to even.
    pub fn round(self, value: f64) -> u32 {
        // `float8` saturates. Half of the value rounds in the same way, and shows whether it had to.
        let unsaturated = |round: fn(f64) -> u8, greatest: u32| {
            let bits = u32::from(round(value));
            let overflows =
                2.0 * self.value(round(value.abs() / 2.0).into()) > self.value(greatest);
            bits + u32::from(overflows)
        };
        let bits = match self.0 {
            Format::F32 => (value as f32).to_bits(),
            Format::Bf16 => bf16::from_f32(rounded_to_odd(value)).to_bits().into(),
            Format::F16 => f16::from_f32(rounded_to_odd(value)).to_bits().into(),
            _ if value.is_nan() => self.nan(),
            Format::E4M3 => unsaturated(|it| F8E4M3::from_f64(it).to_bits(), 0x7E),
            Format::E5M2 => unsaturated(|it| F8E5M2::from_f64(it).to_bits(), 0x7B),
        };
        if self.value(bits).is_nan() { self.nan() } else { bits }
    }

    /// The one NaN that a sum gives.
    fn nan(self) -> u32 {
        match self.0 {
            Format::F32 => 0x7FC0_0000,
            Format::Bf16 => 0x7FC0,
            Format::F16 => 0x7E00,
            Format::E4M3 => 0x7F,
            Format::E5M2 => 0x7E,
        }
    }

    /// The sum of the vectors of each leaf's members. Both are in rising order, and no leaf is empty.
    pub fn sum(self, leaves: &[Vec<&[u8]>]) -> Vec<u8> {
        let values = |vector: &&[u8]| self.elements(vector).map(|bits| self.value(bits)).collect();
        let leaves: Vec<Vec<Vec<f64>>> =
            leaves.iter().map(|leaf| leaf.iter().map(values).collect()).collect();
        let sum = |index: usize| {
            let leaves = leaves.iter().map(|leaf| leaf.iter().map(move |vector| vector[index]));
            self.round(match self.0 {
                Format::F32 | Format::Bf16 => sum_in_f32(leaves.map(sum_in_f32)),
                _ => exact_sum(leaves.flatten()),
            })
        };
        self.vector((0..leaves.first().map_or(0, |leaf| leaf[0].len())).map(sum))
    }
}

fn sum_in_f32(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(-0.0_f32, |sum, term| sum + term as f32).into()
}

/// The sum of up to 8,192 such terms has 53 bits at most, so an `f64` holds it unrounded.
fn exact_sum(terms: impl Iterator<Item = f64>) -> f64 {
    // What no rational can be is left to IEEE 754: infinities, NaNs and the sign of a zero.
    let (mut sum, mut rest) = (Rational64::ZERO, -0.0);
    for term in terms {
        if term.is_finite() && term != 0.0 {
            sum += Rational64::new_raw((term * DENOMINATOR as f64) as i64, DENOMINATOR);
            rest += 0.0;
        } else {
            rest += term;
        }
    }
    if sum == Rational64::ZERO { rest } else { rest + sum.to_f64().expect("it is a number") }
}

/// `half` drops the low bits of an `f64` before it rounds. An `f32` whose last bit is set if any were lost rounds
/// to a format of 22 bits or fewer as the `f64` itself would.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if value.is_nan() || f64::from(nearest) == value {
        return nearest;
    }
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(truncated | 1)
}
