//! The room that a node advertises to its switch.

use crate::Config;
use crate::link::CreditRx;
use crate::prelude::*;
use crate::wire::{CreditArgument, Kind, Short};

/// The freed places, of so many, that a busy node reports at once.
pub fn batch(places: usize) -> usize {
    places.div_ceil(4)
}

/// Tells the switch how many write chunks and grants this node has room for.
///
/// It answers each credit from the switch, and reports freed room in batches, or as soon as it holds
/// no chunk. A switch with another chunk size is ignored, so the node never comes up.
///
/// A switch forgets its grants when the link drops, but a stalled memory can keep them in this node's
/// queue. So the window is 0 until those have left.
#[derive(Default, LogicBlock, Settle)]
pub struct RoomCredits {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub chunk_seen: Signal<In, bool>,
    pub chunk_freed: Signal<In, bool>,
    /// No grant or request is queued; none is being sent either.
    pub is_fifo_empty: Signal<In, bool>,
    pub drained: Signal<In, bool>,
    pub chunk_fits: Signal<Out, bool>,
    /// So many would; so many are held.
    pub vacant: Signal<Out, Word<4>>,
    pub level: Signal<Out, Word<5>>,
    /// The switch has been told of our room, so commands may leave.
    pub ready: Signal<Out, bool>,
    pub out: Source<Short>,
    counter: CreditRx<5>,
    /// Chunks that have room, and how much of it the switch doesn't know of.
    held: Reg<Word<5>>,
    unreported: Reg<Word<4>>,
    ticket: Reg<Word<5>>,
    /// The switch's credit, as it ages: two cycles bring the grants before it into `drained`.
    heard: Reg<Word<2>>,
    asked: Reg<bool>,
    due: Reg<bool>,
    was_drained: Reg<bool>,
    answered: Reg<bool>,
    /// The queue has been empty since the link came up; the switch has been told of the window.
    is_open: Reg<bool>,
    was_told: Reg<bool>,
    room: Param<Word<5>>,
    places: Param<Word<5>>,
    batch: Param<Word<4>>,
    window: Param<Word<4>>,
    exponent: Param<Word<6>>,
    from_switch: Signal<Local, CreditArgument>,
    argument: Signal<Local, CreditArgument>,
    message: Signal<Local, Short>,
    is_credit: Signal<Local, bool>,
}

impl RoomCredits {
    pub fn new(config: &Config) -> Self {
        Self {
            held: Reg::narrow(clog2(config.chunk_places() + 1)),
            unreported: Reg::narrow(clog2(config.room + 1)),
            room: Param::new(config.room),
            places: Param::new(config.chunk_places()),
            batch: Param::new(batch(config.room)),
            window: Param::new(config.window),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for RoomCredits {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, unreported, ticket, heard, asked, due, was_drained, answered);
        dff_setup!(self, clock, is_open, was_told);
        clock!(self, clock, counter);
        self.level.next = self.held.q.val();
        self.chunk_fits.next = self.held.q.val() != self.places.val();
        self.vacant.next = 0.into();
        if self.held.q.val() < self.room.val() {
            self.vacant.next = bits::<4>(self.room.val() - self.held.q.val());
        }
        self.ready.next = self.answered.q.val();
        self.held.d.next = self.held.q.val() + (self.chunk_seen.val() && self.chunk_fits.val())
            - self.chunk_freed.val();
        self.counter.received.next = bits::<5>(self.chunk_seen.val());
        self.counter.room.next = bits::<5>(self.vacant.val());
        self.was_drained.d.next = self.drained.val();
        self.is_open.d.next =
            self.is_fifo_empty.val() || (self.is_open.q.val() && self.link_up.val());

        self.argument.next = 0.into();
        self.argument.next.ticket = self.ticket.q.val();
        self.argument.next.chunks = self.counter.limit.val();
        if self.is_open.q.val() {
            self.argument.next.window = self.window.val();
        }
        self.argument.next.drained = self.asked.q.val() && self.was_drained.q.val();
        self.message.next.kind = Kind::Credit;
        self.message.next.node = 0.into();
        self.message.next.tag = self.exponent.val();
        self.message.next.argument = self.argument.val().into();
        self.out.valid.next = self.due.q.val();
        self.out.data.next = self.message.val();

        self.unreported.d.next = self.unreported.q.val() + self.chunk_freed.val();
        self.due.d.next = self.asked.q.val()
            || (self.answered.q.val()
                && (self.unreported.q.val() >= self.batch.val()
                    || (self.is_open.q.val() && !self.was_told.q.val())
                    || (self.unreported.q.val().any() && !self.held.q.val().any())));
        if self.due.q.val() && self.out.ready.val() {
            self.unreported.d.next = self.chunk_freed.val().into();
            self.due.d.next = false;
            self.asked.d.next = false;
            self.answered.d.next = true;
            self.was_told.d.next = self.is_open.q.val();
        }

        self.from_switch.next = self.short.val().argument.into();
        self.is_credit.next = self.short_valid.val()
            && self.short.val().kind == Kind::Credit
            && self.short.val().tag == self.exponent.val();
        self.heard.d.next = (self.heard.q.val() << 1) | bits::<2>(self.is_credit.val());
        if self.heard.q.val().get_bit(1) {
            self.asked.d.next = true;
        }
        self.counter.report_valid.next = self.is_credit.val();
        self.counter.report.next = self.from_switch.val().chunks;
        if self.is_credit.val() {
            self.ticket.d.next = self.from_switch.val().ticket;
        }

        if self.reset.val() || !self.link_up.val() {
            self.heard.d.next = 0.into();
            self.asked.d.next = false;
            self.due.d.next = false;
            self.answered.d.next = false;
        }
        if self.reset.val() {
            self.held.d.next = 0.into();
            self.unreported.d.next = 0.into();
        }
    }
}
