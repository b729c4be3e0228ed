//! The blocks of one port's eager writes.

use crate::Config;
use crate::common::{OneHotIndex, Ram};
use crate::prelude::*;
use crate::wire::{Beat, EAGER_BLOCKS, End};

constants! {
    /// A slot has 2 to this power cells.
    STASH_EXPONENT = 4;
}

const _: () = assert!(EAGER_BLOCKS < 1 << STASH_EXPONENT);

layout! {
    struct Kept {
        data: Word<64>,
        last: bool,
    }
}

bus! {
    /// Between a stash and its player. Slots are one-hot.
    pub struct Slots / PlayerSlots {
        beat_valid: Out = bool,
        /// The slot that a write would get if it started now, and the one whose write is arriving.
        vacant: Out = Word<8>,
        filling: Out = Word<8>,
        /// The slot to play next, and where to. An idle player takes it.
        due_valid: Out = bool,
        due: Out = Word<8>,
        destination: Out = Word<32>,
        is_idle: In = bool,
        /// The slots that have waited for two ticks, and the one whose /MT/ leaves.
        stale: Out = Word<8>,
        played: In = Word<8>,
    }
}

/// Stores each eager write in its slot, and plays it to the crossbar once it is matched, even while it
/// is still arriving. One that has waited for two ticks leaves with its CRC spoiled.
///
/// Latency: none from `due` to `request`, and 1 cycle to /MS/. Back-pressure: `taken`.
#[derive(Default, LogicBlock, Settle)]
pub struct Player {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub slots: PlayerSlots,
    /// One-hot: the destination.
    pub request: Signal<Out, Word<32>>,
    pub valid: Signal<Out, bool>,
    pub data: Signal<Out, Word<64>>,
    pub last: Signal<Out, bool>,
    /// The destination would take a block.
    pub taken: Signal<In, bool>,
    blocks: Ram<Kept>,
    write_index: OneHotIndex,
    read_index: OneHotIndex,
    write_at: Reg<Word<4>>,
    read_at: Reg<Word<4>>,
    busy: Reg<bool>,
    current: Reg<Word<8>>,
    target: Reg<Word<32>>,
    shown: Reg<bool>,
    is_stale: Reg<bool>,
    arriving: Signal<Local, Kept>,
    trailer: Signal<Local, End>,
    ends: Signal<Local, bool>,
    has_next: Signal<Local, bool>,
}

impl Player {
    pub fn new(config: &Config) -> Self {
        Self {
            blocks: Ram::new(config.eager_slots << STASH_EXPONENT),
            current: Reg::narrow(config.eager_slots),
            target: Reg::narrow(config.ports),
            ..Self::default()
        }
    }
}

impl Logic for Player {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, busy, current, target, shown, is_stale);
        clock!(self, clock, blocks);

        // Whatever arrives is written to the next cell of the write, or to the first of a vacant slot.
        self.arriving.next.data = self.beat.val().data;
        self.arriving.next.last = self.beat.val().last;
        self.blocks.write_data.next = self.arriving.val();
        self.blocks.write.next = self.slots.filling.val().any() || self.slots.vacant.val().any();
        self.write_index.mask.next = bits::<64>(self.slots.vacant.val());
        self.blocks.write_address.next =
            bits::<16>(self.write_index.position.val()) << STASH_EXPONENT;
        self.write_at.d.next = 1.into();
        if self.slots.filling.val().any() {
            self.write_index.mask.next = bits::<64>(self.slots.filling.val());
            self.blocks.write_address.next = (bits::<16>(self.write_index.position.val())
                << STASH_EXPONENT)
                | bits::<16>(self.write_at.q.val());
            self.write_at.d.next = self.write_at.q.val() + self.slots.beat_valid.val();
        }

        self.valid.next = self.shown.q.val();
        self.last.next = self.blocks.read_data.val().last;
        self.trailer.next = self.blocks.read_data.val().data.into();
        if self.blocks.read_data.val().last && self.is_stale.q.val() {
            self.trailer.next.crc_low = self.trailer.val().crc_low ^ 1;
        }
        self.data.next = self.trailer.val().into();
        self.is_stale.d.next = (self.current.q.val() & self.slots.stale.val()).any();
        self.ends.next = self.shown.q.val() && self.blocks.read_data.val().last && self.taken.val();
        self.slots.is_idle.next = !self.busy.q.val();
        self.slots.played.next = 0.into();
        if self.ends.val() {
            self.slots.played.next = self.current.q.val();
        }

        self.has_next.next = !(self.current.q.val() & self.slots.filling.val()).any()
            || self.read_at.q.val() != self.write_at.q.val();
        self.blocks.read.next = !self.shown.q.val() || self.taken.val();
        self.request.next = self.target.q.val();
        self.read_index.mask.next = bits::<64>(self.current.q.val());
        self.blocks.read_address.next = (bits::<16>(self.read_index.position.val())
            << STASH_EXPONENT)
            | bits::<16>(self.read_at.q.val());
        if !self.busy.q.val() {
            self.request.next = 0.into();
            if self.slots.due_valid.val() {
                self.request.next = self.slots.destination.val();
            }
            self.read_index.mask.next = bits::<64>(self.slots.due.val());
            self.blocks.read_address.next =
                bits::<16>(self.read_index.position.val()) << STASH_EXPONENT;
            self.busy.d.next = self.slots.due_valid.val();
            self.shown.d.next = self.slots.due_valid.val();
            self.current.d.next = self.slots.due.val();
            self.target.d.next = self.slots.destination.val();
            self.read_at.d.next = 1.into();
        } else if self.ends.val() {
            self.busy.d.next = false;
            self.shown.d.next = false;
        } else if !self.shown.q.val() || self.taken.val() {
            self.shown.d.next = self.has_next.val();
            self.read_at.d.next = self.read_at.q.val() + self.has_next.val();
        }
        if self.reset.val() {
            self.busy.d.next = false;
            self.shown.d.next = false;
        }
    }
}
