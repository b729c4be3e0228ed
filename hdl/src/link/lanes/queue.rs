//! The frames of one lane, from one port to another.

use super::LaneSizes;
use super::parser::FrameWrites;
use super::sizes::QUEUE_MARGIN;
use crate::common::Ram;
use crate::prelude::*;

/// Stores every frame that its source receives, and at the end keeps it or takes it back. A kept frame
/// is its summary and then its words. One that finds the queue full is lost whole.
///
/// Latency: 2 cycles from `close` to `waiting`, 1 from `read` to `data`, and 2 from a word to `open`.
#[derive(Default, LogicBlock, Settle)]
pub struct FrameQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub frame_writes: Signal<In, FrameWrites>,
    /// It has room for a window of words, beyond the frame that is coming in.
    pub open: Signal<Out, bool>,
    pub lost: Signal<Out, bool>,
    /// It holds a frame that the reader has not claimed.
    pub waiting: Signal<Out, bool>,
    pub claim: Signal<In, bool>,
    /// While `advance` is low, `data` holds.
    pub advance: Signal<In, bool>,
    pub read: Signal<In, bool>,
    pub data: Signal<Out, Word<64>>,
    ram: Ram<Word<64>>,
    /// The cells of the incoming frame's summary and of its next word.
    base: Reg<Word<16>>,
    write_at: Reg<Word<16>>,
    read_at: Reg<Word<16>>,
    level: Reg<Word<16>>,
    full: Reg<bool>,
    overflowed: Reg<bool>,
    is_open: Reg<bool>,
    frames: Reg<Word<10>>,
    has_frames: Reg<bool>,
    was_lost: Reg<bool>,
    is_high: Param<bool>,
    threshold: Param<Word<16>>,
    most: Param<Word<16>>,
    wanted: Signal<Local, bool>,
    keeps: Signal<Local, bool>,
}

impl FrameQueue {
    pub fn new(sizes: LaneSizes, is_high: bool) -> Self {
        let [base, write_at, read_at, level] = [clog2(sizes.queue) + 1; 4].map(Reg::narrow);
        Self {
            ram: Ram::new(sizes.queue),
            base,
            write_at,
            read_at,
            level,
            // A frame has more than 8 words.
            frames: Reg::narrow(clog2(sizes.queue / 8)),
            is_high: Param::new(is_high),
            threshold: Param::new(sizes.threshold),
            most: Param::new(sizes.queue - QUEUE_MARGIN),
            ..Self::default()
        }
    }
}

impl Logic for FrameQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, base, write_at, read_at, level, full, overflowed, is_open);
        dff_setup!(self, clock, frames, has_frames, was_lost);
        clock!(self, clock, ram);
        self.level.d.next = self.write_at.q.val() - self.read_at.q.val();
        self.full.d.next = self.level.q.val() >= self.most.val();
        self.is_open.d.next =
            self.level.q.val() <= self.threshold.val() && !self.overflowed.q.val();
        self.open.next = self.is_open.q.val();

        // The cell at the write pointer is always free, which keeps `write` off the RAM.
        self.ram.write.next = true;
        self.ram.write_data.next = self.frame_writes.val().data;
        self.ram.write_address.next = self.write_at.q.val();
        self.wanted.next =
            self.frame_writes.val().keep && self.frame_writes.val().is_high == self.is_high.val();
        self.keeps.next = self.wanted.val() && !self.overflowed.q.val();
        self.was_lost.d.next = self.wanted.val() && self.overflowed.q.val();
        self.lost.next = self.was_lost.q.val();
        if self.frame_writes.val().close {
            self.ram.write_address.next = self.base.q.val();
            self.overflowed.d.next = false;
            self.write_at.d.next = self.base.q.val() + 1;
            if self.keeps.val() {
                self.base.d.next = self.write_at.q.val();
                self.write_at.d.next = self.write_at.q.val() + 1;
            } else {
                // The words that are taken back must not cost the next frame its room.
                self.level.d.next = self.base.q.val() - self.read_at.q.val() + 1;
                self.full.d.next = false;
            }
        } else if self.frame_writes.val().write {
            if self.full.q.val() {
                self.overflowed.d.next = true;
            } else {
                self.write_at.d.next = self.write_at.q.val() + 1;
            }
        }

        self.frames.d.next = self.frames.q.val() + self.keeps.val() - self.claim.val();
        self.has_frames.d.next = self.frames.q.val().any();
        self.waiting.next = self.has_frames.q.val();
        self.ram.read.next = self.advance.val();
        self.ram.read_address.next = self.read_at.q.val();
        self.read_at.d.next = self.read_at.q.val() + (self.read.val() && self.advance.val());
        self.data.next = self.ram.read_data.val();

        if self.reset.val() {
            self.base.d.next = 0.into();
            self.write_at.d.next = 1.into();
            self.read_at.d.next = 0.into();
            self.overflowed.d.next = false;
            self.frames.d.next = 0.into();
            self.has_frames.d.next = false;
        }
    }
}
