//! The switch's half of flow control towards one node.

use crate::Config;
use crate::prelude::*;
use crate::wire::{CreditArgument, Kind, Short};

/// Counts the write chunks that have been promised to a node against the limit that it advertises,
/// and sends it the counts from which it repairs its own after a loss.
///
/// Latency: `room` allows for a grant after 2 cycles. Until the node has answered there is no room.
#[derive(Default, LogicBlock, Settle)]
pub struct Room {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// When to send a credit: while the node has not answered, and after that.
    pub often: Signal<In, bool>,
    pub seldom: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// The node's credit, for the ledger.
    pub credit_valid: Signal<Out, bool>,
    pub credit: Signal<Out, CreditArgument>,
    /// A write chunk for this node has been granted, will never come, or has been sent.
    pub promise: Signal<In, bool>,
    pub refund: Signal<In, bool>,
    pub write_sent: Signal<In, bool>,
    /// No chunk starts in this cycle, so that a credit counts exactly those ahead of it.
    pub settled: Signal<In, bool>,
    pub next_ticket: Signal<In, Word<5>>,
    /// The switch can take the acknowledgements that more chunks would bring.
    pub replies_fit: Signal<In, bool>,
    /// The node has room for a chunk; the switch has it for its replies too.
    pub space: Signal<Out, bool>,
    pub room: Signal<Out, bool>,
    pub out: Source<Short>,
    promised: Reg<Word<5>>,
    sent: Reg<Word<5>>,
    limit: Reg<Word<5>>,
    known: Reg<bool>,
    has_space: Reg<bool>,
    has_room: Reg<bool>,
    due: Reg<bool>,
    exponent: Param<Word<6>>,
    spare: Signal<Local, Word<5>>,
    fits: Signal<Local, bool>,
    argument: Signal<Local, CreditArgument>,
}

impl Room {
    pub fn new(config: &Config) -> Self {
        Self { exponent: Param::new(config.chunk_exponent()), ..Self::default() }
    }
}

impl Logic for Room {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, promised, sent, limit, known, has_space, has_room, due);
        self.credit_valid.next = self.short_valid.val()
            && self.short.val().kind == Kind::Credit
            && self.short.val().tag == self.exponent.val();
        self.credit.next = self.short.val().argument.into();
        if self.credit_valid.val() {
            self.limit.d.next = self.credit.val().chunks;
            self.known.d.next = true;
        }
        self.promised.d.next = self.promised.q.val() + self.promise.val() - self.refund.val();
        self.sent.d.next = self.sent.q.val() + self.write_sent.val();
        // A node advertises 15 at most, so a difference with its top bit set is negative.
        self.spare.next = self.limit.q.val() - self.promised.q.val();
        self.fits.next =
            self.known.q.val() && self.spare.val().any() && !self.spare.val().get_bit(4);
        self.has_space.d.next = self.fits.val();
        self.has_room.d.next = self.fits.val() && self.replies_fit.val();
        self.space.next = self.has_space.q.val();
        self.room.next = self.has_room.q.val();

        self.argument.next = 0.into();
        self.argument.next.ticket = self.next_ticket.val();
        self.argument.next.chunks = self.sent.q.val();
        // A credit goes ahead of any chunk, so one that was always due would stop a dark port draining.
        self.out.valid.next = self.due.q.val() && self.settled.val() && self.link_up.val();
        self.out.data.next.kind = Kind::Credit;
        self.out.data.next.node = 0.into();
        self.out.data.next.tag = self.exponent.val();
        self.out.data.next.argument = self.argument.val().into();
        if self.seldom.val() || (self.often.val() && !self.known.q.val()) {
            self.due.d.next = true;
        } else if self.out.valid.val() && self.out.ready.val() {
            self.due.d.next = false;
        }

        if self.reset.val() || !self.link_up.val() {
            self.known.d.next = false;
            self.due.d.next = true;
        }
        if self.reset.val() {
            self.promised.d.next = 0.into();
            self.sent.d.next = 0.into();
        }
    }
}
