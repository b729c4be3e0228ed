//! The numbers of the model's switch that the cores don't share.

use edm_hdl::Config;
use edm_hdl::timing::{FIRST_BOUND, SIZE_BOUNDS};

/// The most words of a transfer that counts as short, less one.
pub const SHORT_SPAN: usize = 7;
/// An egress holds 2 to this power blocks.
pub const OUTBOX_EXPONENT: usize = 4;
/// A skip in the order of grants takes effect within 2 to this power cycles.
pub const SKIP_EXPONENT: usize = 2;
/// A demand that stands for more cycles than this has had to wait.
pub const PROMPT_CYCLES: usize = 7;
/// Credits for eager writes flow again when their port has been calm for so long.
pub const CALM_CYCLES: usize = 128;
/// The size class of the longest transfers, and of a pair that has none.
pub const LARGEST_CLASS: u8 = SIZE_BOUNDS as u8;

/// The size class of a transfer with `span` + 1 words left.
pub fn size_class(span: usize) -> u8 {
    (0..SIZE_BOUNDS).filter(|bound| span >> (FIRST_BOUND + 2 * bound) != 0).count() as u8
}

/// Freed slots for eager writes that are advertised at once.
pub fn eager_batch(config: &Config) -> usize {
    config.eager_slots.div_ceil(2)
}
