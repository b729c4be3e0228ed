//! A cable that picks on credits.

use crate::block::Block;
use edm_hdl::prelude::*;
use edm_hdl::wire::{Kind, LaneCredit, MEMORY_O_CODE, SET_BLOCK_TYPE, SYNC_CONTROL, ShortBlock};
use std::ops::Range;

/// A bit of the block type. The descrambler's two echoes of it stay within the block.
const SPOILED_BIT: u64 = 1 << 5;

/// Reads the blocks that go by, and spoils every so many of the virtual lanes' credits and reports.
pub struct CreditLoss {
    every: u64,
    cycles: Range<u64>,
    seen: u64,
    previous: u64,
}

impl CreditLoss {
    pub fn new(every: u64, cycles: Range<u64>) -> Self {
        Self { every, cycles, seen: 0, previous: 0 }
    }

    fn is_credit(&self, block: Block) -> bool {
        let line = u128::from(block.payload) << 64 | u128::from(self.previous);
        let plain = ShortBlock::unpack((line ^ line << 39 ^ line << 58) >> 64);
        let credit = LaneCredit::unpack(plain.high.pack() << 24 | plain.low.pack());
        usize::from(block.header) == SYNC_CONTROL
            && plain.block_type == SET_BLOCK_TYPE
            && plain.o_code == MEMORY_O_CODE
            && credit.kind == Kind::Credit
            && credit.is_lane
    }

    /// The bits of this block's payload that flip.
    pub fn flips(&self, cycle: u64, block: Block) -> u64 {
        let is_next = (self.seen + 1).is_multiple_of(self.every) && self.cycles.contains(&cycle);
        if is_next && self.is_credit(block) { SPOILED_BIT } else { 0 }
    }

    pub fn advance(&mut self, block: Block) {
        self.seen += u64::from(self.is_credit(block));
        self.previous = block.payload;
    }
}
