//! Read data, on its way to the user.

use super::records::Command;
use crate::Config;
use crate::common::Stage;
use crate::node::ports::ReadDataPort;
use crate::node::records::ArrivalSink;
use crate::prelude::*;
use crate::wire::{DigestArgument, Opcode, Strobe};

constants! {
    /// The lanes of a value's first part.
    PART_LANES = 0b11;
}

layout! {
    /// The arriving block, with where it lies in its transfer if it starts a response.
    struct Shown {
        opened: bool,
        word_valid: bool,
        is_part: bool,
        tag: Word<6>,
        chunk: Word<11>,
        in_first: bool,
        in_last: bool,
        /// The words of the transfer's last chunk, less one.
        tail: Word<5>,
        first_lane: Word<3>,
        last_lane: Word<3>,
        is_atomic: bool,
    }
}

/// Shows the words of each response that the tracker accepts, and the parts of old values and digests.
/// It stops at the end of the chunk, whatever the response has, and when the stripe leaves the plane.
///
/// Latency: 1 cycle from `arrival`, or none when shallow. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct ReadData {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub arrival: ArrivalSink,
    pub held: Signal<In, Word<64>>,
    /// As the [tracker](super::tracker::Tracker) has them.
    pub command: Signal<In, Command>,
    pub accepts: Signal<In, bool>,
    pub part_valid: Signal<In, bool>,
    pub part: Signal<In, Word<2>>,
    pub is_shown: Signal<Out, bool>,
    pub is_whole: Signal<Out, bool>,
    pub rdata: ReadDataPort,
    stage: Stage<Shown>,
    word: Stage<Word<64>>,
    strobe: Strobe,
    is_wanted: Reg<bool>,
    is_done: Reg<bool>,
    tag: Reg<Word<6>>,
    offset: Reg<Word<14>>,
    /// The words of the chunk after this one; there are none; it is the transfer's first; in its last chunk.
    left: Reg<Word<5>>,
    at_end: Reg<bool>,
    at_first: Reg<bool>,
    in_last: Reg<bool>,
    first_lane: Reg<Word<3>>,
    last_lane: Reg<Word<3>>,
    exponent: Param<Word<3>>,
    full: Param<Word<5>>,
    has_atomics: Param<bool>,
    digest: Signal<Local, DigestArgument>,
    halves: Signal<Local, Word<64>>,
    shown: Signal<Local, Shown>,
    streams: Signal<Local, bool>,
    is_own_half: Signal<Local, bool>,
}

impl ReadData {
    pub fn new(config: &Config) -> Self {
        Self {
            stage: Stage::new(config.is_deep()),
            word: Stage::new(config.is_deep()),
            tag: Reg::narrow(config.tag_bits()),
            offset: Reg::narrow(config.span_bits()),
            left: Reg::narrow(config.chunk_exponent()),
            exponent: Param::new(config.chunk_exponent()),
            full: Param::new(config.chunk_words() - 1),
            has_atomics: Param::new(config.atomics),
            ..Self::default()
        }
    }
}

impl Logic for ReadData {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_wanted, is_done, tag, offset, left, at_end, at_first, in_last);
        dff_setup!(self, clock, first_lane, last_lane);
        clock!(self, clock, stage, word);
        self.stage.d.next.opened = self.arrival.opened.val();
        self.stage.d.next.word_valid = self.arrival.word_valid.val();
        self.stage.d.next.is_part = self.arrival.short_valid.val();
        self.stage.d.next.tag = self.arrival.tag.val();
        self.stage.d.next.chunk = self.arrival.start.val().chunk;
        self.stage.d.next.in_first = !self.arrival.start.val().chunk.any();
        self.stage.d.next.in_last = self.arrival.start.val().chunk
            == self.command.val().span.get_bits::<11>(self.exponent.val());
        self.stage.d.next.tail = self.command.val().span.get_bits::<5>(0) & self.full.val();
        self.stage.d.next.first_lane = self.command.val().first_lane;
        self.stage.d.next.last_lane = self.command.val().last_lane;
        self.stage.d.next.is_atomic = self.command.val().opcode == Opcode::Atomic;
        self.digest.next = self.arrival.short.val().argument.into();
        self.halves.next =
            (bits::<64>(self.digest.val().half) << 16) | bits::<64>(self.digest.val().half);
        self.word.d.next = self.arrival.data.val();
        if self.arrival.short_valid.val() {
            self.word.d.next = ((self.arrival.data.val() >> 32) << 32) | self.halves.val();
            if self.has_atomics.val() {
                self.word.d.next = (self.halves.val() << 32) | self.halves.val();
            }
        }

        self.shown.next = self.stage.q.val();
        self.is_shown.next = self.is_wanted.q.val();
        self.is_whole.next = self.is_done.q.val();
        self.streams.next = self.shown.val().word_valid && !self.is_done.q.val();
        if self.shown.val().opened {
            self.is_wanted.d.next = self.accepts.val();
            self.is_done.d.next = false;
            self.tag.d.next = self.shown.val().tag;
            self.offset.d.next = bits::<14>(self.shown.val().chunk) << self.exponent.val();
            self.left.d.next = self.full.val();
            if self.shown.val().in_last {
                self.left.d.next = self.shown.val().tail;
            }
            self.at_end.d.next = self.shown.val().in_last && !self.shown.val().tail.any();
            self.at_first.d.next = self.shown.val().in_first;
            self.in_last.d.next = self.shown.val().in_last;
            self.first_lane.d.next = self.shown.val().first_lane;
            self.last_lane.d.next = self.shown.val().last_lane;
        } else {
            self.is_wanted.d.next =
                self.is_wanted.q.val() && self.held.val().get_bit(self.tag.q.val());
            if self.streams.val() {
                self.is_done.d.next = self.at_end.q.val();
                self.offset.d.next = self.offset.q.val() + 1;
                self.left.d.next = self.left.q.val() - 1;
                self.at_end.d.next = self.left.q.val() == 1;
                self.at_first.d.next = false;
            }
        }

        self.strobe.is_first.next = self.at_first.q.val();
        self.strobe.first_lane.next = self.first_lane.q.val();
        self.strobe.is_last.next = self.in_last.q.val() && self.at_end.q.val();
        self.strobe.last_lane.next = self.last_lane.q.val();
        // An atomic of half a word has all four parts too.
        self.is_own_half.next = !self.shown.val().is_atomic
            || self.shown.val().first_lane.get_bit(2) == self.part.val().get_bit(1)
            || self.shown.val().last_lane.get_bit(2) == self.part.val().get_bit(1);
        self.rdata.valid.next = (self.streams.val() && self.is_wanted.q.val())
            || (self.part_valid.val() && self.is_own_half.val());
        self.rdata.data.next = self.word.q.val();
        if self.shown.val().is_part {
            self.rdata.tag.next = self.shown.val().tag;
            self.rdata.offset.next = 0.into();
            self.rdata.strobe.next = bits::<8>(PART_LANES) << (bits::<3>(self.part.val()) << 1);
        } else {
            self.rdata.tag.next = self.tag.q.val();
            self.rdata.offset.next = self.offset.q.val();
            self.rdata.strobe.next = self.strobe.lanes.val();
        }

        if self.reset.val() {
            self.is_wanted.d.next = false;
        }
    }
}
