//! The builder of the node's messages.

use crate::Config;
use crate::common::Crc;
use crate::node::records::{Message, RequestsSink, ResponsesSink};
use crate::prelude::*;
use crate::wire::{Beat, End, Kind, MESSAGE_POLYNOMIAL, Opcode, Outcome, Start};

layout! {
    /// One-hot: the block that is built next.
    struct Part {
        start: bool,
        header: bool,
        fetched: bool,
        read: bool,
        looped: bool,
        trailer: bool,
    }

    /// One-hot: the source of the next message, unless a write goes first.
    struct Turn {
        request: bool,
        response: bool,
        looped: bool,
    }
}

/// Builds read requests, write chunks and responses, one block a cycle, and seals each with its CRC. The
/// three take turns. A response starts only once its first word has come, so a slow memory holds no cable.
///
/// Latency: /MS/ leaves 1 cycle after a write is offered, a request comes to an idle sender, or a response's
/// first word comes. Messages follow one another with no gap. Back-pressure: stalls show as gaps in a message.
#[derive(Default, LogicBlock, Settle)]
pub struct Sender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub node_id: Signal<In, Word<10>>,
    pub requests: RequestsSink,
    pub response: Sink<Message>,
    pub responses: ResponsesSink,
    /// Whole messages, which are sent as they are.
    pub looped: Sink<Beat>,
    /// The message that is being built, from the cycle after its /MS/; its number, a cycle later.
    pub current: Signal<Out, Message>,
    pub number: Signal<In, Word<4>>,
    /// It has that number now; it has used it, in the cycle before.
    pub is_numbering: Signal<Out, bool>,
    pub numbered: Signal<Out, bool>,
    /// Its /MD/ blocks, or 0 between messages.
    pub blocks: Signal<Out, Word<6>>,
    /// No message is being built or shown; an /MS/ is shown.
    pub is_idle: Signal<Out, bool>,
    pub is_starting: Signal<Out, bool>,
    pub out: Source<Beat>,
    crc: Crc<32, 64>,
    part: Reg<Part>,
    turn: Reg<Turn>,
    /// A write may go first; the last message was a write; the last other one was a request.
    favours_write: Reg<bool>,
    after_write: Reg<bool>,
    after_request: Reg<bool>,
    message: Reg<Message>,
    /// The /MD/ blocks that are still to be built, and whether that is one.
    left: Reg<Word<6>>,
    at_last: Reg<bool>,
    beat_valid: Reg<bool>,
    beat: Reg<Beat>,
    /// The beat is a request's /MS/, whose span the CRC leaves out; it is an /MT/ that needs its CRC.
    has_span: Reg<bool>,
    needs_crc: Reg<bool>,
    running: Reg<Word<32>>,
    was_numbering: Reg<bool>,
    was_numbered: Reg<bool>,
    has_responded: Reg<bool>,
    advance: Signal<Local, bool>,
    picks_write: Signal<Local, bool>,
    may_start: Signal<Local, bool>,
    response_is_ready: Signal<Local, bool>,
    is_offered: Signal<Local, bool>,
    has_block: Signal<Local, bool>,
    chosen: Signal<Local, Message>,
    start: Signal<Local, Start>,
    trailer: Signal<Local, End>,
    block: Signal<Local, Word<64>>,
    covered: Signal<Local, Start>,
    sealed: Signal<Local, End>,
}

impl Sender {
    pub fn new(config: &Config) -> Self {
        let left = Reg::narrow(clog2(config.chunk_words() + 2));
        Self { crc: Crc::new(MESSAGE_POLYNOMIAL), left, ..Self::default() }
    }
}

impl Logic for Sender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, part, turn, favours_write, after_write, after_request, message);
        dff_setup!(self, clock, left, at_last, beat_valid, beat, has_span, needs_crc, running);
        dff_setup!(self, clock, was_numbering, was_numbered, has_responded);
        self.advance.next = !self.beat_valid.q.val() || self.out.ready.val();

        // Whose turn it is. That is settled a cycle ahead, and an idle sender expects a request.
        self.response_is_ready.next = self.response.valid.val()
            && (self.responses.has_data.val() || self.response.data.val().outcome.any());
        self.favours_write.d.next = !self.after_write.q.val()
            || !(self.requests.read_valid.val()
                || self.response_is_ready.val()
                || self.looped.valid.val());
        self.turn.d.next = 0.into();
        if self.looped.valid.val() {
            self.turn.d.next.looped = true;
        } else if self.response.valid.val()
            && (!self.requests.read_valid.val()
                || (self.after_request.q.val() && self.response_is_ready.val()))
        {
            self.turn.d.next.response = true;
        } else {
            self.turn.d.next.request = true;
        }
        self.picks_write.next = self.requests.write_valid.val() && self.favours_write.q.val();
        self.chosen.next = self.requests.read.val();
        if self.picks_write.val() {
            self.chosen.next = self.requests.write.val();
        } else if self.turn.q.val().response {
            self.chosen.next = self.response.data.val();
        }
        self.is_offered.next = self.picks_write.val()
            || (self.turn.q.val().request && self.requests.read_valid.val())
            || (self.turn.q.val().response && self.response_is_ready.val());
        self.may_start.next = self.part.q.val().start && self.advance.val();
        self.requests.write_ready.next = self.may_start.val() && self.favours_write.q.val();
        self.requests.read_ready.next =
            self.may_start.val() && self.turn.q.val().request && !self.picks_write.val();
        self.response.ready.next = self.may_start.val()
            && self.turn.q.val().response
            && self.response_is_ready.val()
            && !self.picks_write.val();

        // The next block. The CRC covers the source's id, in the fields that the PHY fills in later.
        self.start.next = 0.into();
        self.start.next.block_type = self.node_id.val().get_bits::<8>(0);
        self.start.next.o_code = self.node_id.val().get_bits::<4>(8);
        self.start.next.node = self.chosen.val().node;
        self.start.next.tag = self.chosen.val().tag;
        self.start.next.ticket = self.chosen.val().ticket;
        self.start.next.chunk = self.chosen.val().chunk;
        self.start.next.opcode = self.chosen.val().opcode;
        self.start.next.blocks = self.chosen.val().blocks;
        self.trailer.next = 0.into();
        self.trailer.next.kind = Kind::End;
        self.trailer.next.outcome = self.message.q.val().outcome.into();
        self.trailer.next.generation = self.message.q.val().generation;
        self.trailer.next.sequence = self.message.q.val().sequence;
        if self.message.q.val().is_numbered {
            self.trailer.next.sequence =
                self.message.q.val().sequence | bits::<8>(self.number.val());
        }
        self.block.next = 0.into();
        if self.part.q.val().start {
            self.block.next = self.start.val().into();
        }
        if self.part.q.val().header {
            self.block.next = self.block.val() | self.requests.header.val();
        }
        if self.part.q.val().fetched {
            self.block.next = self.block.val() | self.requests.word.val();
        }
        if self.part.q.val().read {
            self.block.next = self.block.val() | self.responses.word.val().data;
        }
        if self.part.q.val().looped {
            self.block.next = self.block.val() | self.looped.data.val().data;
        }
        if self.part.q.val().trailer {
            self.block.next = self.block.val() | bits::<64>(self.trailer.val());
        }
        self.has_block.next = self.part.q.val().header
            || (self.part.q.val().fetched && self.requests.word_valid.val())
            || (self.part.q.val().read && self.responses.word_valid.val());
        self.requests.word_ready.next = self.part.q.val().fetched && self.advance.val();
        self.responses.word_ready.next = self.part.q.val().read && self.advance.val();
        self.looped.ready.next = self.part.q.val().looped && self.advance.val();

        if self.part.q.val().start {
            self.message.d.next = self.chosen.val();
            self.left.d.next = self.chosen.val().blocks;
            self.at_last.d.next = self.chosen.val().blocks == 1;
        } else if self.has_block.val() && self.advance.val() {
            self.left.d.next = self.left.q.val() - 1;
            self.at_last.d.next = self.left.q.val() == 2;
        }
        if self.part.q.val().read
            && self.responses.word_valid.val()
            && self.responses.word.val().error
        {
            self.message.d.next.outcome = bits::<2>(Outcome::Failed);
        }
        if self.advance.val() {
            self.beat.d.next.data = self.block.val();
            self.beat.d.next.first = self.part.q.val().start
                || (self.part.q.val().looped && self.looped.data.val().first);
            self.beat.d.next.last = self.part.q.val().trailer
                || (self.part.q.val().looped && self.looped.data.val().last);
            self.has_span.d.next =
                self.part.q.val().start && self.chosen.val().opcode == Opcode::Read;
            self.needs_crc.d.next = self.part.q.val().trailer;
            self.beat_valid.d.next =
                (self.part.q.val().start && self.is_offered.val() && !self.chosen.val().is_void)
                    || ((self.has_block.val() || self.part.q.val().trailer)
                        && !self.message.q.val().is_void)
                    || (self.part.q.val().looped && self.looped.valid.val());

            self.part.d.next.start = (self.part.q.val().start
                && !self.is_offered.val()
                && !(self.turn.q.val().looped && self.looped.valid.val()))
                || self.part.q.val().trailer
                || (self.part.q.val().looped
                    && self.looped.valid.val()
                    && self.looped.data.val().last);
            self.part.d.next.header = self.part.q.val().start
                && (self.picks_write.val()
                    || (self.turn.q.val().request && self.requests.read_valid.val()));
            self.part.d.next.fetched = (self.part.q.val().header && !self.at_last.q.val())
                || (self.part.q.val().fetched
                    && !(self.requests.word_valid.val() && self.at_last.q.val()));
            self.part.d.next.read = (self.part.q.val().start
                && !self.picks_write.val()
                && self.turn.q.val().response
                && self.response.valid.val()
                && self.responses.has_data.val()
                && !self.response.data.val().outcome.any())
                || (self.part.q.val().read
                    && !(self.responses.word_valid.val() && self.at_last.q.val()));
            self.part.d.next.looped = (self.part.q.val().start
                && !self.picks_write.val()
                && self.turn.q.val().looped
                && self.looped.valid.val())
                || (self.part.q.val().looped
                    && !(self.looped.valid.val() && self.looped.data.val().last));
            self.part.d.next.trailer = (self.has_block.val() && self.at_last.q.val())
                || (self.part.q.val().start
                    && !self.picks_write.val()
                    && self.turn.q.val().response
                    && self.response.valid.val()
                    && self.response.data.val().outcome.any());
        }
        if self.part.q.val().looped {
            self.after_write.d.next = false;
        } else if !self.part.q.val().start {
            self.after_write.d.next = self.message.q.val().opcode != Opcode::Read
                && self.message.q.val().opcode != Opcode::Response;
            if self.message.q.val().opcode == Opcode::Read {
                self.after_request.d.next = true;
            } else if self.message.q.val().opcode == Opcode::Response {
                self.after_request.d.next = false;
            }
        }

        self.current.next = self.message.q.val();
        self.blocks.next = self.message.q.val().blocks;
        if self.part.q.val().start {
            self.blocks.next = 0.into();
        }
        self.requests.tag.next = self.message.q.val().tag;
        self.requests.is_building.next = self.part.q.val().header || self.part.q.val().fetched;
        self.is_idle.next = self.part.q.val().start && !self.beat_valid.q.val();
        self.is_starting.next = self.beat_valid.q.val() && self.beat.q.val().first;
        self.was_numbered.d.next = self.part.q.val().trailer
            && self.advance.val()
            && self.message.q.val().is_numbered
            && !self.message.q.val().is_void;
        self.was_numbering.d.next = !self.part.q.val().start
            && !self.part.q.val().looped
            && self.message.q.val().is_numbered;
        self.is_numbering.next = self.was_numbering.q.val();
        self.numbered.next = self.was_numbered.q.val();
        self.has_responded.d.next = self.part.q.val().trailer
            && self.advance.val()
            && self.message.q.val().opcode == Opcode::Response;
        self.responses.finished.next = self.has_responded.q.val();

        // Seal it as it leaves.
        self.covered.next = self.beat.q.val().data.into();
        if self.has_span.q.val() {
            self.covered.next.ticket = 0.into();
            self.covered.next.chunk = 0.into();
        }
        self.crc.state.next = self.running.q.val();
        self.crc.data.next = self.covered.val().into();
        self.sealed.next = self.beat.q.val().data.into();
        if self.needs_crc.q.val() {
            self.sealed.next.crc_low = self.crc.result.val().get_bits::<4>(0);
            self.sealed.next.crc_high = self.crc.result.val().get_bits::<28>(4);
        }
        self.out.valid.next = self.beat_valid.q.val();
        self.out.data.next = self.beat.q.val();
        self.out.data.next.data = self.sealed.val().into();
        if self.beat_valid.q.val() && self.out.ready.val() {
            self.running.d.next = self.crc.result.val();
        }
        if self.may_start.val() {
            self.running.d.next = !bits::<32>(false);
        }

        if self.reset.val() {
            self.part.d.next = 1.into();
            self.beat_valid.d.next = false;
            self.was_numbered.d.next = false;
            self.has_responded.d.next = false;
        }
    }
}
