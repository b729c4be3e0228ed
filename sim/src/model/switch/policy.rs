//! Who goes first: the size classes, and their ranks under each policy.

use crate::Scenario;
use edm_hdl::timing::{FIRST_BOUND, SIZE_BOUNDS};

#[derive(Clone, Copy)]
pub struct Policy {
    pub srpt: bool,
}

impl Policy {
    pub fn new(scenario: &Scenario) -> Self {
        Self { srpt: scenario.srpt }
    }

    /// The rank of a transfer of this size class. The lowest goes first.
    pub fn rank(self, size_class: u8) -> u8 {
        if self.srpt { size_class } else { 0 }
    }
}

/// How many of the size bounds so many words are over.
pub fn size_class(words: usize) -> u8 {
    (0..SIZE_BOUNDS).filter(|bound| words > 1 << (FIRST_BOUND + 2 * bound)).count() as u8
}
