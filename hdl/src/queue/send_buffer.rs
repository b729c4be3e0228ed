//! The data that the node fetches.

use super::byte_buffer::ByteBuffer;
use super::records::{BufferWrite, Transfer};
use crate::Config;
use crate::common::{Queue, Table};
use crate::node::FetchSide;
use crate::prelude::*;
use crate::wire::{Strobe, WORD_EXPONENT};

constants! {
    /// 2 to this power fetches may await their answers.
    ANSWERS_EXPONENT = 3;
}

layout! {
    /// The first and the last byte that a slot holds.
    struct Bounds {
        first: Word<3>,
        last: Word<12>,
    }

    struct Fetch {
        is_short: bool,
        offset: Word<9>,
        bounds: Bounds,
    }
}

/// Keeps each segment's source in its tag's slot, and answers the node's fetches from there. The lanes
/// outside a source are zero, so what the slot held before never reaches the wire. It answers the short
/// command's fetches with its operands.
///
/// Latency: 3 cycles from a fetch to its data. Back-pressure: a fetch waits while 8 have no answer.
#[derive(Default, LogicBlock, Settle)]
pub struct SendBuffer {
    pub clock: Signal<In, Clock>,
    /// Drops the fetches that have no answer yet.
    pub reset: Signal<In, bool>,
    /// A slot is about to be filled.
    pub source_valid: Signal<In, bool>,
    pub source: Signal<In, Transfer>,
    pub write: Signal<In, BufferWrite>,
    pub first_operand: Signal<In, Word<64>>,
    pub second_operand: Signal<In, Word<64>>,
    pub fetch: FetchSide,
    buffer: ByteBuffer,
    bounds: Table<Bounds>,
    strobe: Strobe,
    answers: Queue<Word<64>>,
    unanswered: Reg<Word<4>>,
    was_answered: Reg<bool>,
    /// A bit for a fetch in each of the last two cycles. The later one, and what the earlier one keeps and adds.
    fetching: Reg<Word<2>>,
    asked: Reg<Fetch>,
    kept: Reg<Word<8>>,
    operand: Reg<Word<64>>,
    short_tag: Param<Word<6>>,
    slot_exponent: Param<Word<4>>,
    asks: Signal<Local, bool>,
    word: Signal<Local, Word<64>>,
}

impl SendBuffer {
    pub fn new(config: &Config) -> Self {
        Self {
            buffer: ByteBuffer::new(config.queue_buffer_bytes()),
            bounds: Table::new(config.queue_tags),
            answers: Queue::new(config, 1 << ANSWERS_EXPONENT),
            short_tag: Param::new(config.ring_tags().end),
            slot_exponent: Param::new(clog2(config.queue_slot)),
            ..Self::default()
        }
    }
}

impl Logic for SendBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unanswered, was_answered, fetching, asked, kept, operand);
        clock!(self, clock, buffer, bounds, answers);
        self.buffer.write.next = self.write.val();
        self.bounds.write.next = self.source_valid.val();
        self.bounds.write_address.next = bits::<16>(self.source.val().purpose.name);
        self.bounds.write_data.next.first = bits::<3>(self.source.val().position);
        self.bounds.write_data.next.last =
            self.source.val().extent + bits::<12>(bits::<3>(self.source.val().position));

        self.fetch.ready.next = !self.unanswered.q.val().get_bit(ANSWERS_EXPONENT);
        self.asks.next = self.fetch.valid.val() && self.fetch.ready.val();
        self.fetching.d.next = (self.fetching.q.val() << 1) | bits::<2>(self.asks.val());
        self.was_answered.d.next = self.answers.out.valid.val() && self.fetch.data_ready.val();
        self.unanswered.d.next =
            self.unanswered.q.val() + self.asks.val() - self.was_answered.q.val();
        self.buffer.read_position.next = (bits::<16>(self.fetch.tag.val())
            << self.slot_exponent.val())
            | (bits::<16>(self.fetch.offset.val()) << WORD_EXPONENT);
        self.bounds.read_address.next = bits::<16>(self.fetch.tag.val());
        self.asked.d.next.is_short = self.fetch.tag.val() == self.short_tag.val();
        self.asked.d.next.offset = bits::<9>(self.fetch.offset.val());
        self.asked.d.next.bounds = self.bounds.read_data.val();

        self.strobe.is_first.next = !self.asked.q.val().offset.any();
        self.strobe.first_lane.next = self.asked.q.val().bounds.first;
        self.strobe.is_last.next = self.asked.q.val().offset
            == self.asked.q.val().bounds.last.get_bits::<9>(WORD_EXPONENT);
        self.strobe.last_lane.next = bits::<3>(self.asked.q.val().bounds.last);
        self.kept.d.next = self.strobe.lanes.val();
        self.operand.d.next = 0.into();
        if self.asked.q.val().is_short {
            self.kept.d.next = 0.into();
            self.operand.d.next = self.first_operand.val();
            if self.asked.q.val().offset.get_bit(0) {
                self.operand.d.next = self.second_operand.val();
            }
        }

        self.word.next = self.operand.q.val();
        for lane in 0..8 {
            if self.kept.q.val().get_bit(lane) {
                self.word.next = self.word.val()
                    | (self.buffer.read_data.val().get_bits::<8>(8 * lane).get_bits::<64>(0)
                        << (8 * lane));
            }
        }
        self.answers.reset.next = self.reset.val();
        self.answers.incoming.valid.next = self.fetching.q.val().get_bit(1);
        self.answers.incoming.data.next = self.word.val();
        self.answers.out.ready.next = self.fetch.data_ready.val();
        self.fetch.data_valid.next = self.answers.out.valid.val();
        self.fetch.data.next = self.answers.out.data.val();

        if self.reset.val() {
            self.unanswered.d.next = 0.into();
            self.was_answered.d.next = false;
            self.fetching.d.next = 0.into();
        }
    }
}
