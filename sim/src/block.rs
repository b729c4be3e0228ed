//! What crosses a cable in one cycle.

use std::fmt;

/// A 66-bit block, as the transceiver's pins carry it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Block {
    pub header: u8,
    pub payload: u64,
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:02b} {:016x}", self.header, self.payload)
    }
}

/// The header of a data block.
pub const DATA_HEADER: u8 = 0b10;
