//! A node's chunks for other leaves, between its cable and the uplinks.

use super::issuer::Cargo;
use super::spine_chooser::Routed;
use crate::Config;
use crate::common::Fifo;
use crate::prelude::*;
use crate::switch::port::{BufferRead, IngressBuffer, IngressReader, RemoteTicketsSide, Slot};
use crate::wire::{Beat, Envelope, FLUSH_TICKET, Opcode, PERMIT_SPLIT, SERIAL_SPLIT, Start};

constants! {
    /// The admissions that may wait for their chunks, beside those that are being routed.
    pub MOST_ROUTED = 24;
}

/// Sends one message for each admission, in their order: its chunk, or an empty one if it has none or the
/// node's was lost. Each gets its envelope here. A response may leave while it still arrives, and is withdrawn
/// if it stalls. A write waits until it is whole, as its destination has room for it only once.
///
/// Latency: 3 cycles. Back-pressure: `fits`, which keeps a ticket in use.
#[derive(Default, LogicBlock, Settle)]
pub struct Forwarder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tickets: RemoteTicketsSide,
    /// A ticket is given, which is `tickets.next_ticket`.
    pub grants: Signal<In, bool>,
    pub is_routed: Signal<In, bool>,
    pub routed: Signal<In, Routed>,
    pub has_space: Signal<Out, bool>,
    /// It waits for a chunk; that is a write's.
    pub is_waiting: Signal<Out, bool>,
    pub awaits_write: Signal<Out, bool>,
    /// `beat` is some chunk's; the message that is arriving has stalled.
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub is_stalled: Signal<In, bool>,
    /// Masks of uplinks: their crosspoint has room for a chunk; takes `out`.
    pub fits: Signal<In, Word<32>>,
    pub push: Signal<Out, Word<32>>,
    pub out: Signal<Out, Beat>,
    queue: Fifo<Routed>,
    buffer: IngressBuffer,
    reader: IngressReader,
    /// The next admission to start, and whether there is one; its slot, one-hot.
    upcoming: Reg<Routed>,
    has_next: Reg<bool>,
    next_slot: Reg<Word<16>>,
    /// Its chunk could start from the buffer; as it arrives; it has begun, and may yet be withdrawn.
    is_stored: Reg<bool>,
    is_expected: Reg<bool>,
    is_begun: Reg<bool>,
    /// A row that a one moves along while an empty chunk is sent for it.
    emptying: Reg<Word<3>>,
    /// Masks of slots: the chunk has begun to arrive; has ended; is lost; has left.
    arrived: Reg<Word<16>>,
    whole: Reg<Word<16>>,
    filling: Reg<Word<16>>,
    lost: Reg<Word<16>>,
    done: Reg<Word<16>>,
    /// The admission whose message is being read, and the block of it that is on the buffer's output.
    current: Reg<Routed>,
    fetched: Reg<Routed>,
    has_block: Reg<bool>,
    is_first: Reg<bool>,
    is_last: Reg<bool>,
    is_empty: Reg<bool>,
    is_blank: Reg<bool>,
    pushed: Reg<Word<32>>,
    block: Reg<Beat>,
    is_roomy: Reg<bool>,
    slot_mask: Param<Word<4>>,
    start: Signal<Local, Start>,
    /// That of the chunk that arrives, and that of the next admission.
    slot: Signal<Local, Slot>,
    wanted: Signal<Local, Slot>,
    head: Signal<Local, Routed>,
    envelope: Signal<Local, Envelope>,
    entering: Signal<Local, Word<16>>,
    renewed: Signal<Local, Word<16>>,
    has_ticket: Signal<Local, bool>,
    is_ready: Signal<Local, bool>,
    starts: Signal<Local, bool>,
    retires: Signal<Local, bool>,
    loads: Signal<Local, bool>,
}

impl Forwarder {
    pub fn new(config: &Config) -> Self {
        let slots = config.window.next_power_of_two();
        let [next_slot, arrived, whole, filling, lost, done] = [slots; 6].map(Reg::narrow);
        let granted = config.with(|settings| settings.eager = false).expect("any core can lack it");
        Self {
            queue: Fifo::narrowed(MOST_ROUTED + 8, |kept: &mut Routed| {
                kept.uplinks = Word::ones(config.uplinks);
            }),
            buffer: IngressBuffer::new(&granted),
            reader: IngressReader::new(config),
            next_slot,
            arrived,
            whole,
            filling,
            lost,
            done,
            pushed: Reg::narrow(config.uplinks),
            slot_mask: Param::new(slots - 1),
            ..Self::default()
        }
    }
}

impl Logic for Forwarder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, upcoming, has_next, next_slot, is_stored, is_expected, is_begun);
        dff_setup!(self, clock, emptying, arrived, whole, filling, lost, done, current, fetched);
        dff_setup!(self, clock, has_block, is_first, is_last, is_empty, is_blank, pushed, block);
        dff_setup!(self, clock, is_roomy);
        clock!(self, clock, queue, buffer, reader);

        // Each ticket has a slot, as in the port's own buffer.
        self.start.next = self.beat.val().data.into();
        self.slot.next.is_eager = false;
        self.slot.next.index = bits::<4>(self.start.val().ticket) & self.slot_mask.val();
        self.buffer.reset.next = self.reset.val();
        self.buffer.port_number.next = 0.into();
        self.buffer.beat_valid.next = self.beat_valid.val();
        self.buffer.beat.next = self.beat.val();
        self.buffer.starts.next = self.tickets.accepted.val();
        self.buffer.slot.next = self.slot.val();
        BufferRead::join(&mut self.buffer.reader, &mut self.reader.buffer);
        self.entering.next = bits::<16>(self.tickets.accepted.val()) << self.slot.val().index;
        self.renewed.next = bits::<16>(self.grants.val())
            << (self.tickets.next_ticket.val().get_bits::<4>(0) & self.slot_mask.val());
        self.arrived.d.next = (self.arrived.q.val() | self.entering.val()) & !self.renewed.val();
        self.filling.d.next = self.filling.q.val() | self.entering.val();
        self.whole.d.next = self.whole.q.val() & !self.renewed.val();
        if self.buffer.reader.push_last.val() {
            self.filling.d.next = 0.into();
            self.whole.d.next = (self.whole.q.val() | self.filling.q.val()) & !self.renewed.val();
        }
        self.lost.d.next = (self.lost.q.val() | self.tickets.lost.val()) & !self.renewed.val();
        self.tickets.done.next = self.done.q.val();

        // The next admission. It stays until its chunk can no longer be withdrawn.
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = self.is_routed.val();
        self.queue.push_data.next = self.routed.val();
        self.is_roomy.d.next = self.queue.level.val() < MOST_ROUTED;
        self.has_space.next = self.is_roomy.q.val();
        self.head.next = self.queue.out.data.val();
        self.loads.next = !self.has_next.q.val();
        self.queue.out.ready.next = self.loads.val();
        self.retires.next = self.emptying.q.val().get_bit(2)
            || (self.is_begun.q.val()
                && !self.reader.is_following.val()
                && !self.reader.withdrawn.val());
        if self.loads.val() {
            self.upcoming.d.next = self.head.val();
            self.has_next.d.next = self.queue.out.valid.val();
            self.next_slot.d.next =
                bits::<16>(true) << (self.head.val().issued.ticket & self.slot_mask.val());
        } else if self.retires.val() {
            self.has_next.d.next = false;
        }
        self.has_ticket.next = self.upcoming.q.val().issued.cargo == Cargo::Response
            || self.upcoming.q.val().issued.cargo == Cargo::Write;
        self.is_waiting.next = self.has_next.q.val();
        self.awaits_write.next =
            self.has_next.q.val() && self.upcoming.q.val().issued.cargo == Cargo::Write;

        self.wanted.next.is_eager = false;
        self.wanted.next.index = self.upcoming.q.val().issued.ticket & self.slot_mask.val();
        self.starts.next = (self.is_stored.q.val() && self.reader.crossbar.is_free.val())
            || (self.is_expected.q.val()
                && self.tickets.accepted.val()
                && self.slot.val().index == self.wanted.val().index);
        self.is_ready.next = self.has_next.q.val()
            && !self.is_begun.q.val()
            && !self.starts.val()
            && !self.emptying.q.val().any()
            && !(self.upcoming.q.val().uplinks & !self.fits.val()).any();
        self.is_stored.d.next = self.is_ready.val()
            && self.has_ticket.val()
            && ((self.next_slot.q.val() & self.whole.q.val() & !self.lost.q.val()).any()
                || ((self.next_slot.q.val() & self.arrived.q.val() & !self.lost.q.val()).any()
                    && self.upcoming.q.val().issued.cargo == Cargo::Response
                    && !self.is_stalled.val()));
        self.is_expected.d.next = self.is_ready.val()
            && self.upcoming.q.val().issued.cargo == Cargo::Response
            && self.reader.is_idle.val()
            && !(self.next_slot.q.val() & (self.arrived.q.val() | self.lost.q.val())).any();
        self.emptying.d.next = (self.emptying.q.val() << 1)
            | bits::<3>(
                self.is_ready.val()
                    && self.reader.is_idle.val()
                    && !self.is_stored.q.val()
                    && !self.is_expected.q.val()
                    && (!self.has_ticket.val()
                        || (self.next_slot.q.val() & self.lost.q.val()).any()),
            );
        self.is_begun.d.next = self.starts.val()
            || (self.is_begun.q.val() && !self.retires.val() && !self.reader.withdrawn.val());

        self.reader.reset.next = self.reset.val();
        self.reader.request.next = 0.into();
        self.reader.is_requesting.next = self.is_stored.q.val();
        self.reader.slot.next = self.wanted.val();
        self.reader.is_write.next = false;
        self.reader.expected.next = 0.into();
        self.reader.arrives.next = false;
        self.reader.is_stalled.next = self.is_stalled.val();
        self.reader.is_stale.next = false;
        self.reader.crossbar.starts.next = self.starts.val();
        self.reader.crossbar.has_space.next = true;
        self.reader.crossbar.is_contended.next = true;
        self.reader.crossbar.holds.next = false;
        self.done.d.next = (self.done.q.val()
            | (bits::<16>(self.reader.left.val()) << self.reader.emptied.val().index))
            & !self.renewed.val();
        if self.emptying.q.val().get_bit(0) && self.has_ticket.val() {
            self.done.d.next = (self.done.q.val() | self.next_slot.q.val()) & !self.renewed.val();
        }

        // The envelope.
        if self.reader.crossbar.is_free.val() {
            self.current.d.next = self.upcoming.q.val();
        }
        self.fetched.d.next = self.current.q.val();
        self.has_block.d.next = (!self.reader.is_idle.val() && self.reader.crossbar.moves.val())
            || self.emptying.q.val().get_bits::<2>(0).any();
        self.is_first.d.next = self.reader.started.val() || self.emptying.q.val().get_bit(0);
        self.is_last.d.next = self.reader.crossbar.ends.val() || self.emptying.q.val().get_bit(1);
        self.is_empty.d.next = self.emptying.q.val().get_bit(0);
        self.is_blank.d.next = self.emptying.q.val().get_bits::<2>(0).any()
            || (!self.reader.is_idle.val() && self.reader.crossbar.kind.val().is_withdrawn);
        self.envelope.next = self.buffer.data.val().into();
        if self.is_blank.q.val() {
            self.envelope.next = 0.into();
        }
        if self.is_first.q.val() {
            self.envelope.next.node = bits::<9>(self.fetched.q.val().issued.node);
            self.envelope.next.permit_low =
                self.fetched.q.val().issued.permit.get_bits::<PERMIT_SPLIT>(0);
            self.envelope.next.permit_high =
                self.fetched.q.val().issued.permit.get_bits::<2>(PERMIT_SPLIT);
            self.envelope.next.is_empty = self.is_empty.q.val();
        }
        if self.is_empty.q.val() {
            self.envelope.next.opcode = Opcode::Response;
            self.envelope.next.chunk =
                bits::<9>(self.fetched.q.val().issued.permit >> SERIAL_SPLIT);
            if self.fetched.q.val().issued.cargo == Cargo::Flush {
                self.envelope.next.ticket = FLUSH_TICKET.into();
            }
        }
        self.block.d.next.data = self.envelope.val().into();
        self.block.d.next.first = self.is_first.q.val();
        self.block.d.next.last = self.is_last.q.val();
        self.pushed.d.next = 0.into();
        if self.has_block.q.val() {
            self.pushed.d.next = self.fetched.q.val().uplinks;
        }
        self.push.next = self.pushed.q.val();
        self.out.next = self.block.q.val();
        if self.reset.val() {
            self.has_next.d.next = false;
            self.is_begun.d.next = false;
            self.emptying.d.next = 0.into();
            self.filling.d.next = 0.into();
        }
    }
}
