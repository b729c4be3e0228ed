//! One source's chunks, between its cable and the crossbar.

use crate::Config;
use crate::common::{Ram, Table};
use crate::prelude::*;
use crate::switch::scheduler::WRITE_OVERHEAD;
use crate::wire::{Beat, EAGER_BLOCKS, Start};

layout! {
    /// Room for one chunk.
    pub struct Slot {
        is_eager: bool,
        index: Word<4>,
    }
}

bus! {
    /// The reading side of an ingress buffer, from the buffer's side.
    pub struct BufferRead / BufferReadSide {
        /// The slot that is being filled, if one is. A block enters it in this cycle; that is its last.
        filling: Out = bool,
        fill_slot: Out = Slot,
        push: Out = bool,
        push_last: Out = bool,
        /// The offset of the latest block in `slot`, within the cycle.
        slot: In = Slot,
        latest: Out = Word<6>,
        /// Reads the block at `offset`.
        read: In = bool,
        offset: In = Word<6>,
    }
}

/// A RAM with a slot for each outstanding grant, and one for each eager write. Those lie behind the
/// former, in the cells that a chunk leaves of a power of two. It puts its own port's number in /MS/.
///
/// Latency: a block can be read in the cycle after it came, and is on `data` 1 cycle later.
/// Back-pressure: none, as each chunk was given its slot.
#[derive(Default, LogicBlock, Settle)]
pub struct IngressBuffer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub port_number: Signal<In, Word<10>>,
    /// `beat` is a chunk's or an eager write's; it starts one that is to be kept, in `slot`.
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub starts: Signal<In, bool>,
    pub slot: Signal<In, Slot>,
    pub reader: BufferRead,
    pub data: Signal<Out, Word<64>>,
    blocks: Ram<Word<64>>,
    ends: Table<Word<6>>,
    open: Reg<bool>,
    open_slot: Reg<Slot>,
    offset: Reg<Word<6>>,
    /// Slots are 2 to this power cells apart.
    stride: Param<Word<3>>,
    eager_base: Param<Word<16>>,
    start: Signal<Local, Start>,
    written: Signal<Local, Slot>,
    write_base: Signal<Local, Word<16>>,
    read_base: Signal<Local, Word<16>>,
    pushes: Signal<Local, bool>,
}

impl IngressBuffer {
    pub fn new(config: &Config) -> Self {
        let (eager_slots, eager_cells) = match config.eager {
            true => (config.eager_slots, EAGER_BLOCKS.next_power_of_two()),
            false => (0, 0),
        };
        let cells = (config.chunk_words() + WRITE_OVERHEAD + eager_cells).next_power_of_two();
        let slots = config.window.max(eager_slots).next_power_of_two();
        Self {
            blocks: Ram::new(slots * cells),
            ends: Table::new(2 * slots),
            offset: Reg::narrow(config.offset_bits()),
            stride: Param::new(clog2(cells)),
            eager_base: Param::new((cells - eager_cells) % cells),
            ..Self::default()
        }
    }
}

impl Logic for IngressBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, open, open_slot, offset);
        clock!(self, clock, blocks, ends);
        self.reader.filling.next = self.open.q.val();
        self.reader.fill_slot.next = self.open_slot.q.val();
        self.reader.push.next = self.beat_valid.val();
        self.reader.push_last.next = self.beat_valid.val() && self.beat.val().last;

        self.start.next = self.beat.val().data.into();
        if self.open.q.val() {
            self.written.next = self.open_slot.q.val();
            self.pushes.next = self.beat_valid.val();
            self.open.d.next = !self.reader.push_last.val();
        } else {
            self.start.next.node = self.port_number.val();
            self.written.next = self.slot.val();
            self.pushes.next = self.starts.val();
            self.open.d.next = self.starts.val();
        }
        self.open_slot.d.next = self.written.val();
        if self.pushes.val() {
            self.offset.d.next = self.offset.q.val() + 1;
        }
        if self.reader.push_last.val() || self.reset.val() {
            self.offset.d.next = 0.into();
        }
        if self.reset.val() {
            self.open.d.next = false;
        }

        self.write_base.next = bits::<16>(self.written.val().index) << self.stride.val();
        if self.written.val().is_eager {
            self.write_base.next = self.write_base.val() | self.eager_base.val();
        }
        self.blocks.write.next = self.pushes.val();
        self.blocks.write_address.next = self.write_base.val() | bits::<16>(self.offset.q.val());
        self.blocks.write_data.next = self.start.val().into();
        self.ends.write.next = self.pushes.val();
        self.ends.write_address.next = bits::<16>(self.written.val());
        self.ends.write_data.next = self.offset.q.val();

        self.read_base.next = bits::<16>(self.reader.slot.val().index) << self.stride.val();
        if self.reader.slot.val().is_eager {
            self.read_base.next = self.read_base.val() | self.eager_base.val();
        }
        self.blocks.read.next = self.reader.read.val();
        self.blocks.read_address.next = self.read_base.val() | bits::<16>(self.reader.offset.val());
        self.data.next = self.blocks.read_data.val();
        self.ends.read_address.next = bits::<16>(self.reader.slot.val());
        self.reader.latest.next = self.ends.read_data.val();
    }
}
