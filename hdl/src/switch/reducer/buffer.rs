//! One link's chunks, in either direction.

use crate::Config;
use crate::common::Ram;
use crate::prelude::*;

layout! {
    /// A word to be stored.
    pub struct Stored {
        valid: bool,
        group: Word<3>,
        offset: Word<9>,
        data: Word<64>,
    }
}

/// A ring of `group_window` chunks for each group, in one RAM. An offset in a vector wraps round it.
///
/// Latency: 1 cycle, or 2 with an output register.
#[derive(Default, LogicBlock, Settle)]
pub struct Buffer {
    pub clock: Signal<In, Clock>,
    pub write: Signal<In, Stored>,
    pub read_group: Signal<In, Word<3>>,
    pub read_offset: Signal<In, Word<9>>,
    pub read_data: Signal<Out, Word<64>>,
    ram: Ram<Word<64>>,
    /// The words of a ring, as a power of two and as a mask.
    exponent: Param<Word<4>>,
    mask: Param<Word<9>>,
}

impl Buffer {
    pub fn new(config: &Config, has_output_register: bool) -> Self {
        let words = config.group_window * config.chunk_words();
        Self {
            ram: Ram::new(config.groups * words).with_output_register(has_output_register),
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
        self.ram.write.next = self.write.val().valid;
        self.ram.write_address.next = (bits::<16>(self.write.val().group) << self.exponent.val())
            | bits::<16>(self.write.val().offset & self.mask.val());
        self.ram.write_data.next = self.write.val().data;
        self.ram.read.next = true;
        self.ram.read_address.next = (bits::<16>(self.read_group.val()) << self.exponent.val())
            | bits::<16>(self.read_offset.val() & self.mask.val());
        self.read_data.next = self.ram.read_data.val();
    }
}
