//! The chunks that come to one node by one uplink.

use super::slots::{Admitted, SlotEvents};
use crate::Config;
use crate::common::{Ram, Table};
use crate::prelude::*;
use crate::switch::uplink::{CHUNK_CLASS, longest_message};
use crate::wire::{Beat, Envelope, FLUSH_TICKET, PERMIT_SPLIT, Permit, SERIAL_SPLIT};

bus! {
    /// The reading side of a store, from its side. Masks have a bit for each slot.
    pub struct StoreRead / StoreReadSide {
        /// The slots whose chunk came by this uplink, and how many blocks its latest has so far.
        held: Out = Word<16>,
        filled: Out = Word<6>,
        /// Reads a block, which is on `beat` from the next cycle.
        read: In = bool,
        slot: In = Word<4>,
        offset: In = Word<6>,
        beat: Out = Beat,
    }
}

/// A RAM with room for each slot's chunk, so that all uplinks can bring one at once. It takes only a chunk
/// whose permit is that of a slot which awaits it, though the first block is written before that is known.
///
/// Latency: 1 cycle to `events`, and a block can be read in the cycle after that. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct ChunkStore {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub allocates: Signal<In, bool>,
    pub admitted: Signal<In, Admitted>,
    pub awaited: Signal<In, Word<16>>,
    pub occupied: Signal<In, Word<16>>,
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub is_withdrawal: Signal<In, bool>,
    pub events: Signal<Out, SlotEvents>,
    /// The slots whose flush has come by this uplink.
    pub flushed: Signal<Out, Word<16>>,
    pub reader: StoreRead,
    permits: Table<Permit>,
    blocks: Ram<Beat>,
    has_block: Reg<bool>,
    block: Reg<Beat>,
    withdraws: Reg<bool>,
    /// The latest message's slot, as a number and one-hot. A slot that was vacant has no bit, as it had an old permit.
    slot: Reg<Word<4>>,
    slot_mask: Reg<Word<16>>,
    /// `block` has that slot's permit, and starts a chunk; an empty one, which must have its serial too.
    is_chunk: Reg<bool>,
    is_empty: Reg<bool>,
    has_serial: Reg<bool>,
    /// The message is being kept.
    is_open: Reg<bool>,
    offset: Reg<Word<6>>,
    has_chunk: Reg<Word<16>>,
    has_flush: Reg<Word<16>>,
    /// Slots are 2 to this power cells apart.
    stride: Param<Word<3>>,
    envelope: Signal<Local, Envelope>,
    permit: Signal<Local, Permit>,
    is_permitted: Signal<Local, bool>,
    opening: Signal<Local, Envelope>,
    is_flush: Signal<Local, bool>,
    starts: Signal<Local, bool>,
    continues: Signal<Local, bool>,
}

impl ChunkStore {
    pub fn new(config: &Config) -> Self {
        let (slots, stride) = (config.admissions, clog2(longest_message(config, CHUNK_CLASS)));
        let [slot_mask, has_chunk, has_flush] = [slots; 3].map(Reg::narrow);
        Self {
            permits: Table::new(slots),
            blocks: Ram::new(slots << stride),
            slot_mask,
            offset: Reg::narrow(stride),
            has_chunk,
            has_flush,
            stride: Param::new(stride),
            ..Self::default()
        }
    }
}

impl Logic for ChunkStore {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_block, block, withdraws, slot, slot_mask, is_chunk, is_empty);
        dff_setup!(self, clock, has_serial, is_open, offset, has_chunk, has_flush);
        clock!(self, clock, permits, blocks);
        self.permits.write.next = self.allocates.val();
        self.permits.write_address.next = bits::<16>(self.admitted.val().permit.slot);
        self.permits.write_data.next = self.admitted.val().permit;

        self.envelope.next = self.beat.val().data.into();
        self.permit.next = (bits::<16>(self.envelope.val().permit_low)
            | (bits::<16>(self.envelope.val().permit_high) << PERMIT_SPLIT)
            | (bits::<16>(self.envelope.val().chunk) << SERIAL_SPLIT))
            .into();
        self.permits.read_address.next = bits::<16>(self.permit.val().slot);
        self.is_permitted.next = self.beat_valid.val()
            && self.beat.val().first
            && self.permits.read_data.val().losses == self.permit.val().losses;
        self.is_chunk.d.next = self.is_permitted.val() && !self.envelope.val().is_empty;
        self.is_empty.d.next = self.is_permitted.val() && self.envelope.val().is_empty;
        self.has_serial.d.next = self.permits.read_data.val().serial == self.permit.val().serial;
        if self.beat.val().first {
            self.slot.d.next = self.permit.val().slot;
            self.slot_mask.d.next =
                (bits::<16>(true) << self.permit.val().slot) & self.occupied.val();
        }
        self.has_block.d.next = self.beat_valid.val();
        self.block.d.next = self.beat.val();
        self.withdraws.d.next = self.is_withdrawal.val();

        self.starts.next =
            self.is_chunk.q.val() && (self.slot_mask.q.val() & self.awaited.val()).any();
        self.continues.next = self.is_open.q.val() && self.has_block.q.val();
        self.events.next = 0.into();
        if self.is_chunk.q.val() {
            self.events.next.started = self.slot_mask.q.val() & self.awaited.val();
        }
        self.opening.next = self.block.q.val().data.into();
        self.is_flush.next = (self.opening.val().ticket & FLUSH_TICKET).any();
        if self.is_empty.q.val() && self.has_serial.q.val() && !self.is_flush.val() {
            self.events.next.voided = self.slot_mask.q.val();
        }
        self.is_open.d.next = self.starts.val() || self.is_open.q.val();
        if self.continues.val() && self.block.q.val().last {
            self.is_open.d.next = false;
            if self.withdraws.q.val() {
                self.events.next.withdrawn = self.slot_mask.q.val();
            } else {
                self.events.next.ended = self.slot_mask.q.val();
            }
        }
        if self.has_block.q.val() {
            self.offset.d.next = self.offset.q.val() + 1;
            if self.block.q.val().last {
                self.offset.d.next = 0.into();
            }
        }
        self.blocks.write.next = self.is_chunk.q.val() || self.continues.val();
        self.blocks.write_address.next =
            (bits::<16>(self.slot.q.val()) << self.stride.val()) | bits::<16>(self.offset.q.val());
        self.blocks.write_data.next = self.block.q.val();

        self.has_chunk.d.next =
            self.events.val().started | (self.has_chunk.q.val() & self.occupied.val());
        self.has_flush.d.next = self.has_flush.q.val() & self.occupied.val();
        if self.is_empty.q.val() && self.has_serial.q.val() && self.is_flush.val() {
            self.has_flush.d.next =
                (self.has_flush.q.val() | self.slot_mask.q.val()) & self.occupied.val();
        }
        self.flushed.next = self.has_flush.q.val();
        self.reader.held.next = self.has_chunk.q.val();
        self.reader.filled.next = self.offset.q.val();
        self.blocks.read.next = self.reader.read.val();
        self.blocks.read_address.next = (bits::<16>(self.reader.slot.val()) << self.stride.val())
            | bits::<16>(self.reader.offset.val());
        self.reader.beat.next = self.blocks.read_data.val();
        if self.reset.val() {
            self.is_open.d.next = false;
            self.offset.d.next = 0.into();
        }
    }
}
