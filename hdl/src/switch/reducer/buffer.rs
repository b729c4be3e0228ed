//! One port's chunks, in either direction.

use crate::Config;
use crate::common::Ram;
use crate::prelude::*;

/// A ring of `group_window` chunks for each group, in one RAM. An offset in a vector wraps round it.
///
/// Latency: as [`Ram`].
#[derive(Default, LogicBlock, Settle)]
pub struct Buffer {
    pub clock: Signal<In, Clock>,
    pub write: Signal<In, bool>,
    pub write_group: Signal<In, Word<3>>,
    pub write_offset: Signal<In, Word<9>>,
    pub write_data: Signal<In, Word<64>>,
    pub read: Signal<In, bool>,
    pub read_group: Signal<In, Word<3>>,
    pub read_offset: Signal<In, Word<9>>,
    pub read_data: Signal<Out, Word<64>>,
    ram: Ram<Word<64>>,
    /// The words of a ring, as a power of two and as a mask.
    exponent: Param<Word<4>>,
    mask: Param<Word<9>>,
}

impl Buffer {
    pub fn new(config: &Config) -> Self {
        let words = config.group_window * config.chunk_words();
        Self {
            ram: Ram::new(config.groups * words),
            exponent: Param::new(clog2(words)),
            mask: Param::new(words - 1),
            ..Self::default()
        }
    }
}

impl Logic for Buffer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, ram);
        self.ram.write.next = self.write.val();
        self.ram.write_address.next = (bits::<16>(self.write_group.val()) << self.exponent.val())
            | bits::<16>(self.write_offset.val() & self.mask.val());
        self.ram.write_data.next = self.write_data.val();
        self.ram.read.next = self.read.val();
        self.ram.read_address.next = (bits::<16>(self.read_group.val()) << self.exponent.val())
            | bits::<16>(self.read_offset.val() & self.mask.val());
        self.read_data.next = self.ram.read_data.val();
    }
}
