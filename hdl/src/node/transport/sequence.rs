//! The numbers of the chunks on each path, by which a receiver finds that one has vanished.

use super::records::Loss;
use crate::Config;
use crate::common::Ram;
use crate::node::records::{ArrivalSink, Message};
use crate::prelude::*;
use crate::wire::{End, Kind, Notice, Numbering, Opcode, Short, Topic};

constants! {
    /// Bits in a chunk's number.
    NUMBER_BITS = 4;
}

layout! {
    /// A chunk that has been sent.
    struct Logged {
        tag: Word<6>,
        round: Word<4>,
        chunk: Word<9>,
        is_response: bool,
    }

    /// A numbered chunk has ended.
    struct Ended {
        valid: bool,
        intact: bool,
        node: Word<10>,
        number: Word<4>,
        expected: Word<4>,
    }
}

/// Compares the number of each granted chunk with the one that its path should bring next, and tells the
/// sender of those that are missing or damaged. The notice is only a hint, and is dropped if one is waiting.
///
/// Latency: 2 cycles from an /MT/. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct GapDetector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub arrival: ArrivalSink,
    pub gaps: Source<Short>,
    expected: Ram<Word<4>>,
    ended: Reg<Ended>,
    has_gap: Reg<bool>,
    node: Reg<Word<10>>,
    first: Reg<Word<4>>,
    count: Reg<Word<4>>,
    peers: Param<Word<10>>,
    trailer: Signal<Local, End>,
    numbering: Signal<Local, Numbering>,
    notice: Signal<Local, Notice>,
}

impl GapDetector {
    pub fn new(config: &Config) -> Self {
        Self {
            expected: Ram::new(config.peers),
            peers: Param::new(config.peers),
            ..Self::default()
        }
    }
}

impl Logic for GapDetector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ended, has_gap, node, first, count);
        clock!(self, clock, expected);
        self.expected.read.next = true;
        self.expected.read_address.next = bits::<16>(self.arrival.start.val().node);
        self.trailer.next = self.arrival.data.val().into();
        self.numbering.next = self.trailer.val().sequence.into();
        self.ended.d.next.valid = self.arrival.ended.val()
            && !self.arrival.withdrawn.val()
            && !self.arrival.is_eager.val()
            && self.arrival.start.val().opcode != Opcode::Read
            && self.arrival.start.val().blocks.any()
            && self.arrival.start.val().node < self.peers.val();
        self.ended.d.next.intact = self.arrival.intact.val();
        self.ended.d.next.node = self.arrival.start.val().node;
        self.ended.d.next.number = self.numbering.val().number;
        self.ended.d.next.expected = self.expected.read_data.val();

        self.expected.write.next = self.ended.q.val().valid;
        self.expected.write_address.next = bits::<16>(self.ended.q.val().node);
        self.expected.write_data.next = self.ended.q.val().expected + 1;
        if self.ended.q.val().intact {
            self.expected.write_data.next = self.ended.q.val().number + 1;
        }
        if !self.has_gap.q.val() {
            self.has_gap.d.next = self.ended.q.val().valid
                && (!self.ended.q.val().intact
                    || self.ended.q.val().number != self.ended.q.val().expected);
            self.node.d.next = self.ended.q.val().node;
            self.first.d.next = self.ended.q.val().expected;
            self.count.d.next = 1.into();
            if self.ended.q.val().intact {
                self.count.d.next = self.ended.q.val().number - self.ended.q.val().expected;
            }
        } else if self.gaps.ready.val() {
            self.has_gap.d.next = false;
        }

        self.notice.next.topic = Topic::Gap;
        self.notice.next.detail = self.count.q.val();
        self.notice.next.value = bits::<9>(self.first.q.val());
        self.gaps.valid.next = self.has_gap.q.val();
        self.gaps.data.next.kind = Kind::Extended;
        self.gaps.data.next.node = self.node.q.val();
        self.gaps.data.next.tag = 0.into();
        self.gaps.data.next.argument = self.notice.val().into();
        if self.reset.val() {
            self.has_gap.d.next = false;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Recall {
    Wait,
    Read,
    Fetch,
    Tell,
}

/// Numbers the granted chunks on each path, and remembers the last 16. For each that a receiver misses, it
/// tells the chunk's initiator: this node for a write, and that receiver for a response.
///
/// Latency: `number` follows `current` by 1 cycle; 3 cycles for each missing chunk.
#[derive(Default, LogicBlock, Settle)]
pub struct SendLog {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub current: Signal<In, Message>,
    pub number: Signal<Out, Word<4>>,
    /// A chunk is logged as it starts, since its receiver may find it damaged before it ends.
    pub is_numbering: Signal<In, bool>,
    pub numbered: Signal<In, bool>,
    /// Gaps, and a peer's notices of a loss.
    pub notices: Sink<Short>,
    pub losses: Source<Loss>,
    pub lost_responses: Source<Short>,
    numbers: Ram<Word<4>>,
    log: Ram<Logged>,
    step: Reg<Recall>,
    node: Reg<Word<10>>,
    missing: Reg<Word<4>>,
    left: Reg<Word<4>>,
    entry: Reg<Logged>,
    received: Signal<Local, Notice>,
    notice: Signal<Local, Notice>,
}

impl SendLog {
    pub fn new(config: &Config) -> Self {
        let (numbers, log) = (Ram::new(config.peers), Ram::new(config.peers << NUMBER_BITS));
        Self { numbers, log, ..Self::default() }
    }
}

impl Logic for SendLog {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, node, missing, left, entry);
        clock!(self, clock, numbers, log);
        self.numbers.read.next = true;
        self.numbers.read_address.next = bits::<16>(self.current.val().node);
        self.number.next = self.numbers.read_data.val();
        self.numbers.write.next = self.numbered.val();
        self.numbers.write_address.next = bits::<16>(self.current.val().node);
        self.numbers.write_data.next = self.numbers.read_data.val() + 1;
        self.log.write.next = self.is_numbering.val();
        self.log.write_address.next = (bits::<16>(self.current.val().node) << NUMBER_BITS)
            | bits::<16>(self.numbers.read_data.val());
        self.log.write_data.next.tag = self.current.val().tag;
        self.log.write_data.next.round = self.current.val().generation.get_bits::<4>(0);
        self.log.write_data.next.chunk = self.current.val().chunk.get_bits::<9>(0);
        self.log.write_data.next.is_response = self.current.val().opcode == Opcode::Response;
        self.log.read.next = true;
        self.log.read_address.next =
            (bits::<16>(self.node.q.val()) << NUMBER_BITS) | bits::<16>(self.missing.q.val());

        self.losses.valid.next =
            self.step.q.val() == Recall::Tell && !self.entry.q.val().is_response;
        self.losses.data.next.node = self.node.q.val();
        self.losses.data.next.tag = self.entry.q.val().tag;
        self.losses.data.next.round = self.entry.q.val().round;
        self.losses.data.next.chunk = self.entry.q.val().chunk;
        self.notice.next.topic = Topic::Lost;
        self.notice.next.detail = self.entry.q.val().round;
        self.notice.next.value = self.entry.q.val().chunk;
        self.lost_responses.valid.next =
            self.step.q.val() == Recall::Tell && self.entry.q.val().is_response;
        self.lost_responses.data.next.kind = Kind::Extended;
        self.lost_responses.data.next.node = self.node.q.val();
        self.lost_responses.data.next.tag = self.entry.q.val().tag;
        self.lost_responses.data.next.argument = self.notice.val().into();

        self.received.next = self.notices.data.val().argument.into();
        self.notices.ready.next = self.step.q.val() == Recall::Wait;
        match self.step.q.val() {
            Recall::Wait => {
                self.node.d.next = self.notices.data.val().node;
                self.missing.d.next = self.received.val().value.get_bits::<4>(0);
                self.left.d.next = self.received.val().detail;
                self.entry.d.next.tag = self.notices.data.val().tag;
                self.entry.d.next.round = self.received.val().detail;
                self.entry.d.next.chunk = self.received.val().value;
                self.entry.d.next.is_response = false;
                if self.notices.valid.val() && self.received.val().topic == Topic::Gap {
                    self.step.d.next = Recall::Read;
                } else if self.notices.valid.val() {
                    self.left.d.next = 1.into();
                    self.step.d.next = Recall::Tell;
                }
            }
            Recall::Read => self.step.d.next = Recall::Fetch,
            Recall::Fetch => {
                self.entry.d.next = self.log.read_data.val();
                self.step.d.next = Recall::Tell;
            }
            Recall::Tell => {
                if (self.losses.valid.val() && self.losses.ready.val())
                    || (self.lost_responses.valid.val() && self.lost_responses.ready.val())
                {
                    self.missing.d.next = self.missing.q.val() + 1;
                    self.left.d.next = self.left.q.val() - 1;
                    self.step.d.next = Recall::Read;
                    if self.left.q.val() <= 1 {
                        self.step.d.next = Recall::Wait;
                    }
                }
            }
        }
        if self.reset.val() {
            self.step.d.next = Recall::Wait;
        }
    }
}
