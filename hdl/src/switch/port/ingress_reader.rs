//! The chunk that is crossing from one source.

use super::ingress_buffer::{BufferReadSide, Slot};
use crate::Config;
use crate::prelude::*;
use crate::switch::crossbar::CrossbarInput;

/// Reads a chunk from its slot while the crossbar has it connected, even while it is still arriving.
///
/// One that has stalled and keeps others waiting is *withdrawn*: an /MT/ of zeros ends it at once, so that its
/// destination discards it. It stays in its slot, and crosses again when it is whole.
///
/// Latency: it reads in the cycle after `starts`. Back-pressure: `has_space`.
#[derive(Default, LogicBlock, Settle)]
pub struct IngressReader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub buffer: BufferReadSide,
    pub crossbar: CrossbarInput,
    /// The chunk that would start. With no request, it is the head's, as that comes.
    pub request: Signal<In, Word<32>>,
    pub is_requesting: Signal<In, bool>,
    pub slot: Signal<In, Slot>,
    pub is_write: Signal<In, bool>,
    pub expected: Signal<In, Word<32>>,
    pub arrives: Signal<In, bool>,
    pub is_stalled: Signal<In, bool>,
    /// The current chunk has waited too long, or been superseded, so its CRC is spoiled.
    pub is_stale: Signal<In, bool>,
    /// The chunk in `current` started in the cycle before; was withdrawn then. No chunk is crossing.
    pub current: Signal<Out, Slot>,
    pub started: Signal<Out, bool>,
    pub withdrawn: Signal<Out, bool>,
    pub is_idle: Signal<Out, bool>,
    /// That chunk is still arriving, so it may yet be withdrawn.
    pub is_following: Signal<Out, bool>,
    /// The chunk in `emptied` wholly left in the cycle before.
    pub left: Signal<Out, bool>,
    pub emptied: Signal<Out, Slot>,
    busy: Reg<bool>,
    reading: Reg<Slot>,
    writes: Reg<bool>,
    offset: Reg<Word<6>>,
    next_offset: Reg<Word<6>>,
    /// The block at `offset` is there; it is the last; the slot is still being filled.
    available: Reg<bool>,
    at_last: Reg<bool>,
    following: Reg<bool>,
    withdrawing: Reg<bool>,
    just_started: Reg<bool>,
    just_withdrawn: Reg<bool>,
    just_left: Reg<bool>,
    last_read: Reg<Slot>,
    ends: Signal<Local, bool>,
    pushed: Signal<Local, bool>,
    pushed_last: Signal<Local, bool>,
    caught_up: Signal<Local, bool>,
    withdraws: Signal<Local, bool>,
}

impl IngressReader {
    pub fn new(config: &Config) -> Self {
        let [offset, next_offset] = [config.offset_bits(); 2].map(Reg::narrow);
        Self { offset, next_offset, ..Self::default() }
    }
}

impl Logic for IngressReader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, busy, reading, writes, offset, next_offset, available, at_last);
        dff_setup!(self, clock, following, withdrawing, just_started, just_withdrawn, just_left);
        dff_setup!(self, clock, last_read);
        self.buffer.slot.next = self.reading.q.val();
        self.buffer.offset.next = self.offset.q.val();
        self.buffer.read.next = !self.crossbar.holds.val();
        self.current.next = self.reading.q.val();
        self.started.next = self.just_started.q.val();
        self.withdrawn.next = self.just_withdrawn.q.val();
        self.is_idle.next = !self.busy.q.val();
        self.is_following.next = self.busy.q.val() && self.following.q.val();
        self.left.next = self.just_left.q.val();
        self.emptied.next = self.last_read.q.val();

        self.ends.next = self.at_last.q.val() && self.crossbar.has_space.val();
        self.crossbar.request.next = self.request.val();
        self.crossbar.expected.next = 0.into();
        if !self.busy.q.val() && !self.is_requesting.val() {
            self.crossbar.expected.next = self.expected.val();
        }
        self.crossbar.arrives.next = self.arrives.val() && !self.is_requesting.val();
        self.crossbar.is_free.next = !self.busy.q.val() || self.ends.val();
        self.crossbar.moves.next = self.available.q.val() && self.crossbar.has_space.val();
        self.crossbar.ends.next = self.ends.val();
        self.crossbar.kind.next.is_write = self.writes.q.val();
        self.crossbar.kind.next.is_eager = self.reading.q.val().is_eager;
        self.crossbar.kind.next.is_stale = self.is_stale.val();
        self.crossbar.kind.next.is_withdrawn = self.withdrawing.q.val();
        self.crossbar.withdrew.next = self.just_withdrawn.q.val();

        self.pushed.next = self.following.q.val() && self.buffer.push.val();
        self.pushed_last.next = self.following.q.val() && self.buffer.push_last.val();
        self.caught_up.next = self.offset.q.val() == self.buffer.latest.val();
        self.withdraws.next = self.busy.q.val()
            && !self.available.q.val()
            && self.is_stalled.val()
            && (self.crossbar.is_contended.val() || self.is_requesting.val());
        self.following.d.next = self.following.q.val() && !self.buffer.push_last.val();
        if self.crossbar.is_free.val() {
            self.reading.d.next = self.slot.val();
            self.writes.d.next = self.is_write.val();
            self.offset.d.next = 0.into();
            self.next_offset.d.next = 1.into();
            self.available.d.next = true;
            self.at_last.d.next = false;
            self.withdrawing.d.next = false;
            self.following.d.next = !self.is_requesting.val()
                || (self.buffer.filling.val()
                    && self.buffer.fill_slot.val() == self.slot.val()
                    && !self.buffer.push_last.val());
        } else if !self.available.q.val() {
            self.available.d.next = self.pushed.val() || self.withdraws.val();
            self.at_last.d.next = self.pushed_last.val() || self.withdraws.val();
            self.withdrawing.d.next = self.withdraws.val();
        } else if self.crossbar.has_space.val() {
            self.offset.d.next = self.next_offset.q.val();
            self.next_offset.d.next = self.next_offset.q.val() + 1;
            if self.following.q.val() {
                self.available.d.next = self.pushed.val() || !self.caught_up.val();
                self.at_last.d.next = self.caught_up.val() && self.pushed_last.val();
            } else {
                self.at_last.d.next = self.next_offset.q.val() == self.buffer.latest.val();
            }
        }
        self.busy.d.next = self.crossbar.starts.val() || !self.crossbar.is_free.val();
        self.just_started.d.next = self.crossbar.starts.val();
        self.just_withdrawn.d.next = self.withdraws.val();
        self.just_left.d.next = self.ends.val() && !self.withdrawing.q.val();
        self.last_read.d.next = self.reading.q.val();

        if self.reset.val() {
            self.busy.d.next = false;
            self.at_last.d.next = false;
        }
    }
}
