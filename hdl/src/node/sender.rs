//! The node's messages, on their way out.

use super::cropper::Cropper;
use super::ports::{FetchPort, MemoryReadPort};
use super::records::{EntrySink, Order, Sending, Transfer};
use crate::Config;
use crate::common::{Fifo, Table};
use crate::prelude::*;
use crate::wire::{
    Beat, Chunking, End, Header, Kind, MessageCrc, NotifyArgument, Numbering, Opcode, Outcome,
    Short, Start, WORD_EXPONENT,
};

/// The block of the current message that goes next.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Part {
    Nothing,
    Start,
    Header,
    Data,
    End,
}

/// Announces each entry, a read by its request, an eager write by itself and the rest by /N/. Sends one chunk
/// for each order, in the order in which they came: a write's data from the user, a response's from memory.
///
/// Latency: /MS/ leaves 1 cycle after a request or a read's order, and 2 after a grant. An idle sender
/// sends it while it asks for the first word, so a response then has a gap behind /MS/. A busy one's
/// messages follow one another with no gap while the memory answers in 1 cycle and the user in 2.
/// Back-pressure: stalls show as gaps in the message. A grant that matches no live command is skipped.
#[derive(Default, LogicBlock, Settle)]
pub struct Sender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub node_id: Signal<In, Word<10>>,
    pub entry: EntrySink,
    pub usable: Signal<In, Word<64>>,
    pub announced: Signal<Out, bool>,
    pub notify: Source<Short>,
    /// The entry is to leave as an eager write.
    pub is_eager: Signal<In, bool>,
    /// A write was taken on in the cycle before; one has yet to send its /MS/.
    pub took_write: Signal<Out, bool>,
    pub withholds: Signal<Out, bool>,
    /// In the cycle before, an order left the queue: a write's, served or skipped, or a read's.
    pub took_grant: Signal<Out, bool>,
    pub took_request: Signal<Out, bool>,
    pub order_valid: Signal<In, bool>,
    pub order: Signal<In, Order>,
    pub order_fits: Signal<Out, bool>,
    pub drained: Signal<Out, bool>,
    /// The oldest order has been served or skipped.
    pub order_done: Signal<Out, bool>,
    pub progress: Signal<Out, Word<64>>,
    pub fetch: FetchPort,
    pub memory: MemoryReadPort,
    /// Words of a response are still to come from memory.
    pub reading: Signal<Out, bool>,
    pub sending: Signal<Out, Sending>,
    /// That message's number on its path, if it is a chunk.
    pub number: Signal<In, Word<6>>,
    pub out: Source<Beat>,
    /// That is the /MS/ of a read request.
    pub opens_request: Signal<Out, bool>,
    orders: Fifo<Order>,
    transfers: Table<Transfer>,
    headers: Table<Header>,
    chunking: Chunking,
    part: Reg<Part>,
    opcode: Reg<Opcode>,
    node: Reg<Word<10>>,
    tag: Reg<Word<6>>,
    ticket: Reg<Word<5>>,
    chunk: Reg<Word<11>>,
    generation: Reg<Word<7>>,
    outcome: Reg<Outcome>,
    /// What a request's /MT/ has for `sequence`, and what a chunk's has beside its number.
    sequence: Reg<Word<8>>,
    /// The next word to ask for: its address in memory, or its offset in a write.
    position: Reg<Word<37>>,
    to_ask: Reg<Word<6>>,
    /// The blocks before /MT/ that are still to be built, but for /MS/.
    to_send: Reg<Word<6>>,
    /// The order at the head of the queue is a write's, and has been looked up.
    looked: Reg<bool>,
    granted: Reg<bool>,
    write: Reg<Transfer>,
    write_words: Reg<Word<6>>,
    write_chunk: Reg<Word<11>>,
    /// A write was taken on one cycle ago, and two.
    write_started: Reg<bool>,
    write_counted: Reg<bool>,
    /// The last message was a request, so a waiting order goes next.
    after_request: Reg<bool>,
    serving: Reg<bool>,
    eager: Reg<bool>,
    /// The order at the head of the queue was taken in the cycle before, and leaves it now.
    popped: Reg<bool>,
    beat_valid: Reg<bool>,
    /// /MS/ is not held here, but read from the registers above.
    beat: Reg<Beat>,
    is_request_start: Reg<bool>,
    crc: MessageCrc,
    cropper: Vec<Cropper>,
    crops: Param<bool>,
    window: Param<Word<16>>,
    exponent: Param<Word<3>>,
    /// An announcement may be for a part of its transfer.
    has_runs: Param<bool>,
    run: Signal<Local, Transfer>,
    argument: Signal<Local, NotifyArgument>,
    numbering: Signal<Local, Numbering>,
    eager_numbering: Signal<Local, Numbering>,
    chunk_index: Signal<Local, Word<11>>,
    is_request: Signal<Local, bool>,
    head: Signal<Local, Order>,
    start: Signal<Local, Start>,
    trailer: Signal<Local, End>,
    leaving: Signal<Local, Beat>,
    is_queued: Signal<Local, bool>,
    has_order: Signal<Local, bool>,
    /// The message that is taken on can show its /MS/ in the next cycle.
    is_prompt: Signal<Local, bool>,
    begins: Signal<Local, bool>,
    from_memory: Signal<Local, bool>,
    advance: Signal<Local, bool>,
    vacant: Signal<Local, bool>,
    takes_word: Signal<Local, bool>,
    has_word: Signal<Local, bool>,
    request_goes: Signal<Local, bool>,
    takes_order: Signal<Local, bool>,
    has_turn: Signal<Local, bool>,
    order_goes: Signal<Local, bool>,
}

impl Sender {
    pub fn new(config: &Config) -> Self {
        Self {
            orders: Fifo::narrowed(config.window, |kept: &mut Order| {
                kept.chunk = Word::ones(config.chunk_bits());
                kept.word_address = Word::ones(config.address_bits - WORD_EXPONENT);
                kept.words = Word::ones(config.count_bits());
                if config.regions == 0 {
                    (kept.first_lane, kept.last_lane) = Default::default();
                }
            }),
            transfers: Table::new(config.tags),
            headers: Table::new(config.tags),
            chunking: Chunking::new(config),
            chunk: Reg::narrow(config.span_bits() - WORD_EXPONENT),
            position: Reg::narrow((config.address_bits - WORD_EXPONENT).max(config.span_bits())),
            to_ask: Reg::narrow(config.count_bits()),
            to_send: Reg::narrow(clog2(config.chunk_words() + 2)),
            write_words: Reg::narrow(config.count_bits()),
            write_chunk: Reg::narrow(if config.recovery { config.chunk_bits() } else { 0 }),
            sequence: Reg::narrow(if config.recovery { 8 } else { 0 }),
            exponent: Param::new(config.chunk_exponent()),
            has_runs: Param::new(config.recovery),
            crc: MessageCrc::new(),
            cropper: (config.regions > 0).then(Cropper::default).into_iter().collect(),
            crops: Param::new(config.regions > 0),
            window: Param::new(config.window),
            ..Self::default()
        }
    }
}

impl Logic for Sender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, part, opcode, node, tag, ticket, chunk, generation, outcome, position
        );
        dff_setup!(
            self,
            clock,
            to_ask,
            to_send,
            looked,
            granted,
            write,
            write_words,
            write_started
        );
        dff_setup!(self, clock, after_request, serving, beat_valid, beat, sequence, write_chunk);
        dff_setup!(self, clock, eager, popped, is_request_start, write_counted);
        clock!(self, clock, orders, transfers, headers, crc);
        self.transfers.write.next = self.entry.valid.val();
        self.transfers.write_address.next = bits::<16>(self.entry.tag.val());
        self.run.next = self.entry.transfer.val();
        self.run.next.span = self.entry.span.val();
        self.transfers.write_data.next = self.run.val();
        self.headers.write.next = self.entry.valid.val() && !self.entry.is_repair.val();
        self.headers.write_address.next = bits::<16>(self.entry.tag.val());
        self.headers.write_data.next = self.entry.header.val();
        self.headers.read_address.next = bits::<16>(self.tag.q.val());
        self.orders.reset.next = self.reset.val();
        self.orders.push.next = self.order_valid.val();
        self.orders.push_data.next = self.order.val();
        self.order_fits.next = self.orders.level.val() != self.window.val();
        self.drained.next = self.orders.empty.val()
            && self.part.q.val() == Part::Nothing
            && !self.beat_valid.q.val();

        self.is_request.next = self.run.val().opcode == Opcode::Read || self.is_eager.val();
        self.argument.next.span = self.run.val().span;
        self.argument.next.generation = self.run.val().generation.get_bits::<3>(0);
        self.notify.valid.next = self.entry.announcing.val() && !self.is_request.val();
        self.notify.data.next.kind = Kind::Notify;
        self.notify.data.next.node = self.run.val().node;
        self.notify.data.next.tag = self.entry.tag.val();
        self.notify.data.next.argument = self.argument.val().into();

        // An order that finds the queue empty is seen as it enters.
        self.orders.out.ready.next = self.popped.q.val();
        self.is_queued.next = self.orders.out.valid.val() && !self.popped.q.val();
        self.has_order.next =
            self.is_queued.val() || (self.orders.empty.val() && self.order_valid.val());
        self.head.next = self.order.val();
        if self.orders.out.valid.val() {
            self.head.next = self.orders.out.data.val();
        }

        // Look up the command that a write's grant is for. The switch counts a run's chunks from 0.
        self.transfers.read_address.next = bits::<16>(self.head.val().tag);
        self.chunking.span.next = self.transfers.read_data.val().span;
        self.chunking.chunk.next = self.head.val().chunk;
        self.write.d.next = self.transfers.read_data.val();
        self.write_words.d.next = self.chunking.words.val();
        self.write_chunk.d.next =
            self.head.val().chunk + bits::<11>(self.transfers.read_data.val().first);
        self.granted.d.next = self.usable.val().get_bit(self.head.val().tag)
            && self.transfers.read_data.val().opcode != Opcode::Read
            && self.transfers.read_data.val().generation.get_bits::<3>(0)
                == self.head.val().generation.get_bits::<3>(0)
            && !self.chunking.beyond.val();

        // Ask for the current message's words.
        self.from_memory.next = self.opcode.q.val() == Opcode::Response;
        self.reading.next = self.from_memory.val() && self.to_send.q.val().any();
        self.memory.valid.next = self.from_memory.val() && self.to_ask.q.val().any();
        self.memory.address.next = bits::<40>(self.position.q.val()) << WORD_EXPONENT;
        self.memory.following.next = self.to_ask.q.val() - 1;
        self.fetch.valid.next = !self.from_memory.val() && self.to_ask.q.val().any();
        self.fetch.tag.next = self.tag.q.val();
        self.fetch.offset.next = self.position.q.val().get_bits::<14>(0);
        if (self.memory.valid.val() && self.memory.ready.val())
            || (self.fetch.valid.val() && self.fetch.ready.val())
        {
            self.position.d.next = self.position.q.val() + 1;
            self.to_ask.d.next = self.to_ask.q.val() - 1;
        }

        // Build its next block.
        self.start.next = 0.into();
        self.start.next.kind = Kind::Start;
        self.start.next.node = self.node.q.val();
        self.start.next.tag = self.tag.q.val();
        self.start.next.ticket = self.ticket.q.val();
        self.start.next.chunk = self.chunk.q.val();
        if self.eager.q.val() {
            self.start.next.chunk = !bits::<11>(false);
        }
        self.start.next.opcode = self.opcode.q.val();
        self.start.next.blocks = self.to_send.q.val();
        self.trailer.next = 0.into();
        self.trailer.next.kind = Kind::End;
        self.trailer.next.outcome = self.outcome.q.val();
        self.trailer.next.sequence = self.sequence.q.val();
        if self.opcode.q.val() != Opcode::Read {
            self.trailer.next.sequence = self.sequence.q.val() | bits::<8>(self.number.val());
        }
        self.trailer.next.generation = self.generation.q.val();
        self.advance.next = !self.beat_valid.q.val() || self.out.ready.val();
        self.sending.next.fetching = self.part.q.val() != Part::Nothing && !self.from_memory.val();
        self.sending.next.starting = self.beat.q.val().first;
        self.sending.next.sealing = self.part.q.val() == Part::End && self.advance.val();
        self.sending.next.is_eager = self.eager.q.val();
        self.sending.next.opcode = self.opcode.q.val();
        self.sending.next.node = self.node.q.val();
        self.sending.next.tag = self.tag.q.val();
        self.sending.next.chunk = self.chunk.q.val();
        self.sending.next.generation = self.generation.q.val();
        self.takes_word.next = self.advance.val() && self.part.q.val() == Part::Data;
        self.memory.data_ready.next = self.takes_word.val() && self.from_memory.val();
        self.fetch.data_ready.next = self.takes_word.val() && !self.from_memory.val();
        self.has_word.next = self.fetch.data_valid.val();
        if self.from_memory.val() {
            self.has_word.next = self.memory.data_valid.val();
        }
        if self.advance.val() {
            self.beat_valid.d.next = self.part.q.val() != Part::Nothing;
            self.beat.d.next.first = self.part.q.val() == Part::Start;
            self.is_request_start.d.next =
                self.part.q.val() == Part::Start && self.opcode.q.val() == Opcode::Read;
            self.beat.d.next.last = self.part.q.val() == Part::End;
            self.beat.d.next.data = self.trailer.val().into();
            match self.part.q.val() {
                Part::Start => {
                    self.part.d.next = Part::End;
                    if !self.from_memory.val() {
                        self.part.d.next = Part::Header;
                    } else if self.to_send.q.val().any() {
                        self.part.d.next = Part::Data;
                    }
                }
                Part::Header => {
                    self.beat.d.next.data = self.headers.read_data.val().into();
                    self.to_send.d.next = self.to_send.q.val() - 1;
                    self.part.d.next = Part::Data;
                    if self.to_send.q.val() == 1 {
                        self.part.d.next = Part::End;
                    }
                }
                Part::Data => {
                    self.beat_valid.d.next = self.has_word.val();
                    self.beat.d.next.data = self.fetch.data.val();
                    if self.from_memory.val() {
                        self.beat.d.next.data = self.memory.data.val();
                        if self.crops.val() {
                            self.beat.d.next.data = self.cropper[0].cropped.val();
                        }
                        if self.memory.data_valid.val() && self.memory.error.val() {
                            self.outcome.d.next = Outcome::Failed;
                        }
                    }
                    if self.has_word.val() {
                        self.to_send.d.next = self.to_send.q.val() - 1;
                        if self.to_send.q.val() == 1 {
                            self.part.d.next = Part::End;
                        }
                    }
                }
                _ => {}
            }
        }

        // Take on the next message as this one's /MT/ is built. Requests and orders take turns.
        self.vacant.next = self.part.q.val() == Part::Nothing
            || (self.part.q.val() == Part::End && self.advance.val());
        // `vacant` comes late, so what goes next is worked out without it.
        self.has_turn.next = !(self.after_request.q.val() && self.is_queued.val());
        self.request_goes.next =
            self.entry.announcing.val() && self.is_request.val() && self.has_turn.val();
        self.order_goes.next = !self.request_goes.val()
            && self.has_order.val()
            && (!self.head.val().is_write || self.looked.q.val());
        self.announced.next = self.notify.ready.val();
        if self.is_request.val() {
            self.announced.next = self.vacant.val() && self.has_turn.val();
        }
        // It stays high until the credits allow for the write.
        self.write_counted.d.next = self.write_started.q.val();
        self.withholds.next = self.write_counted.q.val()
            || (!self.from_memory.val()
                && self.opcode.q.val() != Opcode::Read
                && (self.part.q.val() == Part::Start || self.part.q.val() == Part::Header));
        if self.vacant.val() && self.request_goes.val() {
            self.after_request.d.next = true;
        } else if self.popped.q.val() {
            self.after_request.d.next = false;
        }
        self.takes_order.next = self.vacant.val() && self.order_goes.val();
        self.looked.d.next = self.has_order.val() && !self.takes_order.val();
        self.write_started.d.next = self.vacant.val()
            && ((self.request_goes.val() && self.is_eager.val())
                || (self.order_goes.val() && self.head.val().is_write && self.granted.q.val()));
        self.took_write.next = self.write_started.q.val();
        self.popped.d.next = self.takes_order.val();
        self.took_grant.next = self.popped.q.val() && !self.from_memory.val();
        self.took_request.next = self.popped.q.val() && self.from_memory.val();
        self.progress.next = bits::<64>(self.write_started.q.val()) << self.tag.q.val();
        self.order_done.next = self.serving.q.val() && self.vacant.val();
        self.chunk_index.next = self.head.val().chunk;
        if self.has_runs.val() && self.head.val().is_write {
            self.chunk_index.next = self.write_chunk.q.val();
        }
        self.eager_numbering.next.number = 0.into();
        self.eager_numbering.next.count = self.run.val().count;
        self.numbering.next.number = 0.into();
        self.numbering.next.count = self.write.q.val().count;
        if self.vacant.val() {
            self.serving.d.next = self.order_goes.val();
            self.eager.d.next = self.request_goes.val() && self.is_eager.val();
            self.part.d.next = Part::Nothing;
            self.tag.d.next = self.head.val().tag;
            self.ticket.d.next = self.head.val().ticket;
            self.chunk.d.next = self.chunk_index.val();
            self.outcome.d.next = Outcome::Ok;
            self.sequence.d.next = 0.into();
            if self.head.val().is_write {
                self.sequence.d.next = self.numbering.val().into();
                self.opcode.d.next = self.write.q.val().opcode;
                self.outcome.d.next = bits::<2>(self.write.q.val().atomic).into();
                self.node.d.next = self.write.q.val().node;
                self.generation.d.next = self.write.q.val().generation;
                self.position.d.next = bits::<37>(self.chunk_index.val()) << self.exponent.val();
                if self.order_goes.val() && self.granted.q.val() {
                    self.to_ask.d.next = self.write_words.q.val();
                    self.to_send.d.next = self.write_words.q.val() + 1;
                }
            } else {
                self.opcode.d.next = Opcode::Response;
                self.node.d.next = self.head.val().node;
                self.generation.d.next = self.head.val().generation;
                self.position.d.next = self.head.val().word_address;
                if self.order_goes.val() {
                    self.to_ask.d.next = self.head.val().words;
                    self.to_send.d.next = self.head.val().words;
                    if !self.head.val().words.any() {
                        self.outcome.d.next = Outcome::Denied;
                    }
                }
            }
            if self.request_goes.val() {
                self.to_send.d.next = 1.into();
                self.opcode.d.next = Opcode::Read;
                self.outcome.d.next = self.run.val().first.get_bits::<2>(8).into();
                self.sequence.d.next = self.run.val().first.get_bits::<8>(0);
                self.node.d.next = self.run.val().node;
                self.tag.d.next = self.entry.tag.val();
                self.ticket.d.next = bits::<5>(self.run.val().span.get_bits::<3>(0));
                self.chunk.d.next = self.run.val().span.get_bits::<11>(3);
                self.generation.d.next = self.run.val().generation;
            }
            if self.request_goes.val() && self.is_eager.val() {
                self.opcode.d.next = Opcode::Write;
                self.outcome.d.next = Outcome::Ok;
                self.sequence.d.next = self.eager_numbering.val().into();
                self.ticket.d.next = 0.into();
                self.chunk.d.next = 0.into();
                self.position.d.next = 0.into();
                self.to_ask.d.next = bits::<6>(self.run.val().span.get_bits::<4>(0)) + 1;
                self.to_send.d.next = bits::<6>(self.run.val().span.get_bits::<4>(0)) + 2;
            }
        }
        self.begins.next = self.request_goes.val()
            || (self.order_goes.val() && (!self.head.val().is_write || self.granted.q.val()));
        self.is_prompt.next = self.part.q.val() == Part::Nothing && self.advance.val();
        if self.is_prompt.val() && self.begins.val() {
            self.beat_valid.d.next = true;
            self.beat.d.next.first = true;
            self.is_request_start.d.next = self.request_goes.val() && !self.is_eager.val();
            self.part.d.next = Part::End;
            if self.request_goes.val() || self.head.val().is_write {
                self.part.d.next = Part::Header;
            } else if self.head.val().words.any() {
                self.part.d.next = Part::Data;
            }
        } else if self.vacant.val() && self.begins.val() {
            self.part.d.next = Part::Start;
        }

        if self.crops.val() {
            clock!(self, clock, cropper[0]);
            self.cropper[0].load.next = self.vacant.val();
            self.cropper[0].first_lane.next = self.head.val().first_lane;
            self.cropper[0].last_lane.next = self.head.val().last_lane;
            self.cropper[0].word.next = self.memory.data.val();
            self.cropper[0].is_last.next = self.to_send.q.val() == 1;
            self.cropper[0].taken.next = self.takes_word.val() && self.has_word.val();
        }

        // Seal it as it leaves.
        self.leaving.next = self.beat.q.val();
        if self.beat.q.val().first {
            self.leaving.next.data = self.start.val().into();
        }
        self.crc.beat.next = self.leaving.val();
        self.crc.advance.next = self.beat_valid.q.val() && self.out.ready.val();
        self.crc.source.next = self.node_id.val();
        self.crc.destination.next = self.node.q.val();
        self.opens_request.next = self.is_request_start.q.val();
        self.out.valid.next = self.beat_valid.q.val();
        self.out.data.next = self.crc.sealed.val();

        if self.reset.val() {
            self.part.d.next = Part::Nothing;
            self.to_ask.d.next = 0.into();
            self.to_send.d.next = 0.into();
            self.looked.d.next = false;
            self.popped.d.next = false;
            self.serving.d.next = false;
            self.beat_valid.d.next = false;
            self.beat.d.next.first = false;
        }
    }
}
