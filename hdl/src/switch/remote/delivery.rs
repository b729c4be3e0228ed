//! From the slots to the node's cable.

use super::chunk_store::StoreReadSide;
use super::slots::{Admitted, SlotStates};
use crate::Config;
use crate::common::{OneHotIndex, Queue, RoundRobin, Table, many};
use crate::prelude::*;
use crate::wire::{Beat, End, Envelope, Start};

layout! {
    /// What a chunk's envelope leaves out.
    struct Origin {
        source: Word<10>,
        tag: Word<6>,
        is_write: bool,
    }

    /// A block that is being read.
    struct Fetched {
        valid: bool,
        first: bool,
        /// It is the last that its admission allows for; an /MT/ of zeros takes its place; its CRC is to be spoiled.
        is_final: bool,
        is_withdrawal: bool,
        is_stale: bool,
    }

    struct Delivered {
        data: Word<64>,
        last: bool,
        is_write: bool,
    }
}

/// Sends the node each chunk that is ready, in turn, even while it is still arriving. It puts the source and the
/// tag of the admission in /MS/, so a chunk from any other node fails its CRC. If the source's leaf withdraws
/// the chunk, so does this one.
///
/// Latency: 4 cycles from `ready`. Back-pressure: the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct Delivery {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub allocates: Signal<In, bool>,
    pub admitted: Signal<In, Admitted>,
    pub states: Signal<In, SlotStates>,
    /// Masks of slots: too old, so that their CRC is spoiled; being delivered; done with.
    pub stale: Signal<In, Word<16>>,
    pub taken: Signal<Out, Word<16>>,
    pub freed: Signal<Out, Word<16>>,
    pub stores: Vec<StoreReadSide>,
    pub out: Source<Beat>,
    /// A write chunk started to leave in the cycle before.
    pub write_sent: Signal<Out, bool>,
    origins: Table<Origin>,
    /// Each slot's words, less one, with one more for a write's header.
    spans: Table<Word<6>>,
    arbiter: RoundRobin,
    picked_index: OneHotIndex,
    queue: Queue<Delivered>,
    /// One-hot: the next slot, and the one that is being read. All that are either, or have just been.
    picked: Reg<Word<16>>,
    has_pick: Reg<bool>,
    current: Reg<Word<16>>,
    finished: Reg<Word<16>>,
    is_busy: Reg<bool>,
    slot: Reg<Word<4>>,
    /// One-hot: the store of that slot, and of the block that is being read.
    store: Reg<Word<32>>,
    fetched_store: Reg<Word<32>>,
    offset: Reg<Word<6>>,
    next_offset: Reg<Word<6>>,
    /// The block at `offset` is there; is the last but one; the last; its chunk has been withdrawn.
    is_available: Reg<bool>,
    near_last: Reg<bool>,
    at_last: Reg<bool>,
    is_revoked: Reg<bool>,
    fetched: Reg<Fetched>,
    origin: Reg<Origin>,
    /// The chunk has ended before its admission did.
    has_ended: Reg<bool>,
    in_chunk: Reg<bool>,
    has_sent_write: Reg<bool>,
    holders: Signal<Local, Word<32>>,
    filled: Signal<Local, Word<6>>,
    block: Signal<Local, Beat>,
    stored: Signal<Local, Beat>,
    envelope: Signal<Local, Envelope>,
    start: Signal<Local, Start>,
    trailer: Signal<Local, End>,
    candidates: Signal<Local, Word<16>>,
    advances: Signal<Local, bool>,
    moves: Signal<Local, bool>,
    is_free: Signal<Local, bool>,
    is_last: Signal<Local, bool>,
}

impl Delivery {
    pub fn new(config: &Config) -> Self {
        let slots = config.admissions;
        let [picked, current, finished] = [slots; 3].map(Reg::narrow);
        let [store, fetched_store] = [config.uplinks; 2].map(Reg::narrow);
        Self {
            stores: many(config.uplinks),
            origins: Table::new(slots),
            spans: Table::new(slots),
            arbiter: RoundRobin::new(slots),
            queue: Queue::new(config, 4),
            picked,
            current,
            finished,
            store,
            fetched_store,
            ..Self::default()
        }
    }
}

impl Logic for Delivery {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, picked, has_pick, current, finished, is_busy, slot, store);
        dff_setup!(self, clock, fetched_store, offset, next_offset, is_available, near_last);
        dff_setup!(self, clock, at_last, is_revoked, fetched, origin, has_ended, in_chunk);
        dff_setup!(self, clock, has_sent_write);
        clock!(self, clock, origins, spans, arbiter, queue);
        self.origins.write.next = self.allocates.val();
        self.origins.write_address.next = bits::<16>(self.admitted.val().permit.slot);
        self.origins.write_data.next.source = self.admitted.val().source;
        self.origins.write_data.next.tag = self.admitted.val().tag;
        self.origins.write_data.next.is_write = self.admitted.val().is_write;
        self.origins.read_address.next = bits::<16>(self.slot.q.val());
        self.spans.write.next = self.allocates.val();
        self.spans.write_address.next = bits::<16>(self.admitted.val().permit.slot);
        self.spans.write_data.next =
            bits::<6>(self.admitted.val().span) + self.admitted.val().is_write;
        self.spans.read_address.next = bits::<16>(self.slot.q.val());

        self.advances.next = !self.fetched.q.val().valid || self.queue.incoming.ready.val();
        self.moves.next = self.is_busy.q.val() && self.is_available.q.val() && self.advances.val();
        self.is_last.next = self.at_last.q.val() || self.is_revoked.q.val();
        self.is_free.next = !self.is_busy.q.val() || (self.moves.val() && self.is_last.val());
        self.holders.next = 0.into();
        self.filled.next = 0.into();
        self.block.next = 0.into();
        for u in 0..self.stores.len() {
            self.stores[u].read.next = self.advances.val();
            self.stores[u].slot.next = self.slot.q.val();
            self.stores[u].offset.next = self.offset.q.val();
            self.holders.next = self
                .holders
                .val()
                .replace_bit(u, (self.stores[u].held.val() & self.picked.q.val()).any());
            if self.store.q.val().get_bit(u) {
                self.filled.next = self.filled.val() | self.stores[u].filled.val();
            }
            self.stored.next = self.stores[u].beat.val();
            if self.fetched_store.q.val().get_bit(u) {
                self.block.next.data = self.block.val().data | self.stored.val().data;
                self.block.next.last = self.block.val().last || self.stored.val().last;
            }
        }

        // The next slot is picked while this one is read.
        self.taken.next = self.picked.q.val() | self.current.q.val() | self.finished.q.val();
        self.candidates.next =
            self.states.val().ready & !self.current.q.val() & !self.finished.q.val();
        self.arbiter.requests.next = bits::<32>(self.candidates.val());
        self.arbiter.advance.next = !self.has_pick.q.val();
        if !self.has_pick.q.val() {
            self.picked.d.next = bits::<16>(self.arbiter.winner.val());
            self.has_pick.d.next = self.candidates.val().any();
        } else if self.is_free.val() {
            self.picked.d.next = 0.into();
            self.has_pick.d.next = false;
        }

        self.picked_index.mask.next = bits::<64>(self.picked.q.val());
        self.finished.d.next = 0.into();
        if self.moves.val() && self.at_last.q.val() && !self.is_revoked.q.val() {
            self.finished.d.next = self.current.q.val();
        }
        self.freed.next = self.finished.q.val();
        if self.is_free.val() {
            self.current.d.next = self.picked.q.val();
            self.is_busy.d.next = self.has_pick.q.val();
            self.slot.d.next = bits::<4>(self.picked_index.position.val());
            self.store.d.next = self.holders.val();
            self.offset.d.next = 0.into();
            self.next_offset.d.next = 1.into();
            self.is_available.d.next = true;
            self.near_last.d.next = false;
            self.at_last.d.next = false;
            self.is_revoked.d.next = false;
        } else if self.moves.val() {
            self.offset.d.next = self.next_offset.q.val();
            self.next_offset.d.next = self.next_offset.q.val() + 1;
            self.near_last.d.next = self.offset.q.val() == self.spans.read_data.val();
            self.at_last.d.next = self.near_last.q.val();
            self.is_revoked.d.next = (self.current.q.val() & self.states.val().revoked).any();
            self.is_available.d.next = self.next_offset.q.val() < self.filled.val()
                || (self.current.q.val() & (self.states.val().whole | self.states.val().revoked))
                    .any();
        } else if self.offset.q.val().any() {
            self.is_revoked.d.next = (self.current.q.val() & self.states.val().revoked).any();
            self.is_available.d.next = self.offset.q.val() < self.filled.val()
                || (self.current.q.val() & (self.states.val().whole | self.states.val().revoked))
                    .any();
        }

        if self.advances.val() {
            self.fetched.d.next.valid = self.moves.val();
            self.fetched.d.next.first = !self.offset.q.val().any();
            self.fetched.d.next.is_final = self.is_last.val();
            self.fetched.d.next.is_withdrawal = self.is_revoked.q.val();
            self.fetched.d.next.is_stale =
                self.at_last.q.val() && (self.current.q.val() & self.stale.val()).any();
            self.fetched_store.d.next = self.store.q.val();
            if self.is_revoked.q.val() {
                self.fetched_store.d.next = 0.into();
            }
            self.origin.d.next = self.origins.read_data.val();
        }
        self.start.next = self.block.val().data.into();
        self.envelope.next = self.block.val().data.into();
        if self.fetched.q.val().first {
            self.start.next.node = self.origin.q.val().source;
            self.start.next.tag = self.origin.q.val().tag;
            self.start.next.chunk = bits::<11>(self.envelope.val().chunk);
        }
        self.trailer.next = bits::<64>(self.start.val()).into();
        self.trailer.next.crc_low = self.trailer.val().crc_low
            ^ bits::<4>(self.fetched.q.val().is_stale && !self.fetched.q.val().is_withdrawal);
        self.queue.reset.next = self.reset.val();
        self.queue.incoming.valid.next = self.fetched.q.val().valid && !self.has_ended.q.val();
        self.queue.incoming.data.next.data = self.trailer.val().into();
        self.queue.incoming.data.next.last = self.block.val().last || self.fetched.q.val().is_final;
        self.queue.incoming.data.next.is_write = self.origin.q.val().is_write;
        if self.fetched.q.val().valid && self.queue.incoming.ready.val() {
            self.has_ended.d.next =
                !self.fetched.q.val().is_final && (self.has_ended.q.val() || self.block.val().last);
        }

        self.queue.out.ready.next = self.out.ready.val();
        self.out.valid.next = self.queue.out.valid.val();
        self.out.data.next.data = self.queue.out.data.val().data;
        self.out.data.next.first = !self.in_chunk.q.val();
        self.out.data.next.last = self.queue.out.data.val().last;
        self.has_sent_write.d.next = false;
        if self.queue.out.valid.val() && self.out.ready.val() {
            self.in_chunk.d.next = !self.queue.out.data.val().last;
            self.has_sent_write.d.next =
                !self.in_chunk.q.val() && self.queue.out.data.val().is_write;
        }
        self.write_sent.next = self.has_sent_write.q.val();
        if self.reset.val() {
            self.picked.d.next = 0.into();
            self.has_pick.d.next = false;
            self.current.d.next = 0.into();
            self.is_busy.d.next = false;
            self.fetched.d.next.valid = false;
            self.has_ended.d.next = false;
            self.in_chunk.d.next = false;
        }
    }
}
