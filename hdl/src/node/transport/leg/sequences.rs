//! The numbers of chunks on a path.

use super::rounds::Loss;
use crate::Config;
use crate::common::{Backlog, Fifo, Ram, Table};
use crate::node::records::{ArrivalSink, Sending};
use crate::prelude::*;
use crate::wire::{End, Kind, Notice, Numbering, Opcode, Short, Topic};

constants! {
    /// The last 32 chunks to each peer are remembered.
    pub(crate) LOG_EXPONENT = 5;
    /// Negative acknowledgements that can wait.
    pub(crate) GAPS_HELD = 4;
}

layout! {
    struct Logged {
        tag: Word<6>,
        chunk: Word<9>,
        round: Word<4>,
        is_response: bool,
        number: Word<6>,
    }

    struct Missing {
        node: Word<10>,
        number: Word<6>,
        count: Word<4>,
    }
}

/// Numbers the chunks to each peer, and answers a gap in those from a peer with a negative
/// acknowledgement, behind the answers to the chunks before it. For one that it gets, it tells each chunk's initiator: the peer, or this node.
///
/// This only finds a loss sooner than a timer would. So a gap of over 15, or one that finds no room,
/// is let go, and the numbers need no agreement after a reset: each chunk sets the next one expected.
/// Eager writes keep no order, and have no number.
///
/// Latency: 3 cycles for each chunk that a negative acknowledgement names.
#[derive(Default, LogicBlock, Settle)]
pub struct Sequences {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub sending: Signal<In, Sending>,
    pub number: Signal<Out, Word<6>>,
    pub arrival: ArrivalSink,
    /// A chunk enters the placer, and the oldest one is answered.
    pub chunk_queued: Signal<In, bool>,
    pub chunk_answered: Signal<In, bool>,
    pub gaps: Source<Short>,
    pub lost_responses: Source<Short>,
    pub lost_writes: Source<Loss>,
    next_sent: Table<Word<6>>,
    expected: Table<Word<6>>,
    log: Ram<Logged>,
    reported: Fifo<Missing>,
    has_gap: Reg<bool>,
    gap: Reg<Missing>,
    found: Fifo<Missing>,
    /// The chunks that came before the oldest gap, once they have been marked.
    ahead: Backlog,
    is_marked: Reg<bool>,
    /// How many chunks of the oldest report have been told, and whether the next has been looked up.
    told: Reg<Word<4>>,
    looked: Reg<bool>,
    /// It has been compared too, and is a write's or a response's.
    compared: Reg<bool>,
    is_write: Reg<bool>,
    is_response: Reg<bool>,
    peers: Param<Word<10>>,
    logged: Signal<Local, Logged>,
    trailer: Signal<Local, End>,
    numbering: Signal<Local, Numbering>,
    skipped: Signal<Local, Word<6>>,
    notice: Signal<Local, Notice>,
    loss: Signal<Local, Notice>,
    heard: Signal<Local, Notice>,
    report: Signal<Local, Missing>,
    wanted: Signal<Local, Word<6>>,
    is_found: Signal<Local, bool>,
    is_told: Signal<Local, bool>,
    is_waiting: Signal<Local, bool>,
}

impl Sequences {
    pub fn new(config: &Config) -> Self {
        Self {
            next_sent: Table::new(config.peers),
            expected: Table::new(config.peers),
            log: Ram::new(config.peers << LOG_EXPONENT),
            reported: Fifo::new(GAPS_HELD),
            found: Fifo::new(GAPS_HELD),
            peers: Param::new(config.peers),
            ..Self::default()
        }
    }
}

impl Logic for Sequences {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_gap, gap, is_marked, told, looked);
        dff_setup!(self, clock, compared, is_write, is_response);
        clock!(self, clock, next_sent, expected, log, reported, found, ahead);
        self.next_sent.read_address.next = bits::<16>(self.sending.val().node);
        self.number.next = self.next_sent.read_data.val();
        self.next_sent.write.next = self.sending.val().sealing
            && self.sending.val().opcode != Opcode::Read
            && !self.sending.val().is_eager;
        self.next_sent.write_address.next = bits::<16>(self.sending.val().node);
        self.next_sent.write_data.next = self.number.val() + 1;
        self.logged.next.tag = self.sending.val().tag;
        self.logged.next.chunk = self.sending.val().chunk.get_bits::<9>(0);
        self.logged.next.is_response = self.sending.val().opcode == Opcode::Response;
        self.logged.next.round = self.sending.val().generation.get_bits::<4>(0);
        self.logged.next.number = self.number.val();
        // A chunk that breaks off early can be reported before its end has left.
        self.log.write.next =
            self.sending.val().starting && self.sending.val().opcode != Opcode::Read;
        self.log.write_address.next = (bits::<16>(self.sending.val().node) << LOG_EXPONENT)
            | bits::<16>(self.number.val().get_bits::<LOG_EXPONENT>(0));
        self.log.write_data.next = self.logged.val();

        // A damaged chunk is taken to be the next. The tracker sees a damaged response for itself.
        self.trailer.next = self.arrival.data.val().into();
        self.numbering.next = self.trailer.val().sequence.into();
        self.expected.read_address.next = bits::<16>(self.arrival.start.val().node);
        self.expected.write.next = self.arrival.ended.val()
            && !self.arrival.withdrawn.val()
            && !self.arrival.is_eager.val()
            && self.arrival.start.val().opcode != Opcode::Read
            && self.arrival.start.val().node < self.peers.val();
        self.expected.write_address.next = bits::<16>(self.arrival.start.val().node);
        self.expected.write_data.next = self.expected.read_data.val() + 1;
        if self.arrival.intact.val() {
            self.expected.write_data.next = self.numbering.val().number + 1;
        }
        self.skipped.next = self.numbering.val().number - self.expected.read_data.val();
        self.has_gap.d.next =
            self.expected.write.val() && self.arrival.start.val().opcode != Opcode::Response;
        self.gap.d.next.node = self.arrival.start.val().node;
        self.gap.d.next.number = self.expected.read_data.val();
        self.gap.d.next.count = 1.into();
        if self.arrival.intact.val() {
            self.has_gap.d.next = self.expected.write.val()
                && self.skipped.val().any()
                && !(self.skipped.val() >> 4).any();
            self.gap.d.next.count = self.skipped.val().get_bits::<4>(0);
        }
        self.found.reset.next = self.reset.val();
        self.found.push.next = self.has_gap.q.val() && self.found.level.val() != GAPS_HELD;
        self.found.push_data.next = self.gap.q.val();
        self.ahead.reset.next = self.reset.val();
        self.ahead.enter.next = self.chunk_queued.val();
        self.ahead.leave.next = self.chunk_answered.val();
        self.ahead.mark.next = self.found.out.valid.val() && !self.is_marked.q.val();
        self.notice.next.topic = Topic::Gap;
        self.notice.next.detail = self.found.out.data.val().count;
        self.notice.next.value = bits::<9>(self.found.out.data.val().number);
        self.gaps.valid.next = self.is_marked.q.val() && !self.ahead.marked.val();
        self.found.out.ready.next = self.gaps.valid.val() && self.gaps.ready.val();
        self.is_marked.d.next =
            self.found.out.valid.val() && !(self.gaps.valid.val() && self.gaps.ready.val());
        self.gaps.data.next.kind = Kind::Extended;
        self.gaps.data.next.node = self.found.out.data.val().node;
        self.gaps.data.next.tag = 0.into();
        self.gaps.data.next.argument = self.notice.val().into();

        // What a peer has missed.
        self.heard.next = self.arrival.short.val().argument.into();
        self.reported.reset.next = self.reset.val();
        self.reported.push.next = self.arrival.short_valid.val()
            && self.arrival.short.val().kind == Kind::Extended
            && self.heard.val().topic == Topic::Gap
            && self.reported.level.val() != GAPS_HELD;
        self.reported.push_data.next.node = self.arrival.short.val().node;
        self.reported.push_data.next.number = self.heard.val().value.get_bits::<6>(0);
        self.reported.push_data.next.count = self.heard.val().detail;
        self.report.next = self.reported.out.data.val();
        self.wanted.next = self.report.val().number + bits::<6>(self.told.q.val());
        self.log.read.next = !self.looked.q.val();
        self.log.read_address.next = (bits::<16>(self.report.val().node) << LOG_EXPONENT)
            | bits::<16>(self.wanted.val().get_bits::<LOG_EXPONENT>(0));
        self.is_found.next = self.log.read_data.val().number == self.wanted.val();
        self.lost_writes.valid.next = self.is_write.q.val();
        self.lost_writes.data.next.node = self.report.val().node;
        self.lost_writes.data.next.round = self.log.read_data.val().round;
        self.lost_writes.data.next.tag = self.log.read_data.val().tag;
        self.lost_writes.data.next.chunk = self.log.read_data.val().chunk;
        self.loss.next.topic = Topic::Lost;
        self.loss.next.detail = self.log.read_data.val().round;
        self.loss.next.value = self.log.read_data.val().chunk;
        self.lost_responses.valid.next = self.is_response.q.val();
        self.lost_responses.data.next.kind = Kind::Extended;
        self.lost_responses.data.next.node = self.report.val().node;
        self.lost_responses.data.next.tag = self.log.read_data.val().tag;
        self.lost_responses.data.next.argument = self.loss.val().into();
        self.is_told.next = self.compared.q.val()
            && (!self.lost_writes.valid.val() || self.lost_writes.ready.val())
            && (!self.lost_responses.valid.val() || self.lost_responses.ready.val());
        self.looked.d.next = self.reported.out.valid.val() && !self.is_told.val();
        self.is_waiting.next = self.looked.q.val() && !self.is_told.val() && !self.reset.val();
        self.compared.d.next = self.is_waiting.val();
        self.is_write.d.next =
            self.is_waiting.val() && self.is_found.val() && !self.log.read_data.val().is_response;
        self.is_response.d.next =
            self.is_waiting.val() && self.is_found.val() && self.log.read_data.val().is_response;
        self.reported.out.ready.next =
            self.is_told.val() && self.told.q.val() + 1 == self.report.val().count;
        if self.is_told.val() {
            self.told.d.next = self.told.q.val() + 1;
        }

        if self.reset.val() || self.reported.out.ready.val() {
            self.told.d.next = 0.into();
        }
        if self.reset.val() {
            self.has_gap.d.next = false;
            self.is_marked.d.next = false;
            self.looked.d.next = false;
        }
    }
}
