//! The switch's half of flow control towards one node.

use crate::Config;
use crate::common::optional;
use crate::link::CreditTx;
use crate::prelude::*;
use crate::switch::eager::EagerAdmission;
use crate::wire::{CreditArgument, Kind, Short};

constants! {
    /// Room for so many writes covers those that the scheduler and the crossbar may take unseen by each other.
    pub PLENTY = 3;
}

bus! {
    /// A target's part in the accounts of room, from its side.
    pub struct TargetRoom / TargetRoomSide {
        /// A write chunk for it has been granted; will never come.
        promise: In = bool,
        refund: In = bool,
        /// Some source has an eager write for it; a notified write; a demand that could be matched.
        eager_wanted: In = bool,
        write_wanted: In = bool,
        grant_wanted: In = bool,
        /// It may be granted a write; would take an eager one; has been promised more than it has room for.
        has_room: Out = bool,
        eager_open: Out = bool,
        overdrawn: Out = bool,
    }
}

/// Counts the write chunks that have been promised to a node against the limit that it advertises,
/// and sends it the counts from which it repairs its own after a loss. A write that is withdrawn has
/// taken room, and needs it again.
///
/// Latency: `has_room` allows for a promise after 3 cycles. Until the node has answered there is no room.
#[derive(Default, LogicBlock, Settle)]
pub struct TargetCredits {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// When to send a credit: while the node has not answered, and after that.
    pub often: Signal<In, bool>,
    pub seldom: Signal<In, bool>,
    /// `short` is some credit; it is the node's for chunks, with this argument.
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub credit_valid: Signal<Out, bool>,
    pub credit: Signal<Out, CreditArgument>,
    pub room: TargetRoom,
    /// From the crossbar: an eager write has started; a granted one has been withdrawn. What is crossing.
    pub eager_started: Signal<In, bool>,
    pub write_withdrawn: Signal<In, bool>,
    pub is_eager: Signal<In, bool>,
    pub is_active: Signal<In, bool>,
    /// The switch can take the acknowledgements that more chunks would bring.
    pub replies_fit: Signal<In, bool>,
    /// A write chunk started to leave in the cycle before.
    pub write_sent: Signal<In, bool>,
    pub next_ticket: Signal<In, Word<5>>,
    /// No chunk may start to leave, so that the credit counts exactly those ahead of it.
    pub pause: Signal<Out, bool>,
    pub out: Source<Short>,
    admission: Vec<EagerAdmission>,
    promised: CreditTx<5>,
    /// The change in its count, from -1 to 2.
    change: Reg<Word<3>>,
    was_up: Reg<bool>,
    /// The node has room for one more write; for plenty; not for all that it has been promised.
    has_any: Reg<bool>,
    has_plenty: Reg<bool>,
    is_overdrawn: Reg<bool>,
    sent: Reg<Word<5>>,
    ticket: Reg<Word<5>>,
    /// A credit is due; it has been for a cycle, so its counts stand still.
    due: Reg<bool>,
    is_ready: Reg<bool>,
    exponent: Param<Word<6>>,
    is_covered: Signal<Local, bool>,
    is_grantable: Signal<Local, bool>,
    argument: Signal<Local, CreditArgument>,
}

impl TargetCredits {
    pub fn new(config: &Config) -> Self {
        Self {
            admission: optional(config.eager, EagerAdmission::default),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for TargetCredits {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, change, has_any, has_plenty, is_overdrawn);
        dff_setup!(self, clock, sent, ticket, due, is_ready, was_up);
        clock!(self, clock, promised);
        self.credit_valid.next =
            self.short_valid.val() && self.short.val().tag == self.exponent.val();
        self.credit.next = self.short.val().argument.into();
        self.promised.reset.next = self.reset.val();
        self.promised.link_up.next = self.link_up.val();
        self.promised.credit_valid.next = self.credit_valid.val();
        self.promised.credit.next = self.credit.val().chunks;

        // One chunk crosses at a time, so none starts as another is withdrawn.
        self.change.d.next = bits::<3>(self.room.promise.val())
            + (self.eager_started.val() || self.write_withdrawn.val())
            - self.room.refund.val();
        self.promised.spend.next = bits::<5>(self.change.q.val());
        if self.change.q.val().get_bit(2) {
            self.promised.spend.next = !bits::<5>(false);
        }
        self.is_overdrawn.d.next =
            self.promised.is_known.val() && self.promised.spare.val().get_bit(4);
        self.is_covered.next =
            self.promised.is_known.val() && !self.promised.spare.val().get_bit(4);
        self.has_any.d.next = self.is_covered.val() && self.promised.spare.val().any();
        self.has_plenty.d.next = self.is_covered.val() && self.promised.spare.val() >= PLENTY;
        self.is_grantable.next = self.has_any.q.val();
        self.room.eager_open.next = false;
        for i in 0..self.admission.len() {
            clock!(self, clock, admission[i]);
            self.admission[i].reset.next = self.reset.val();
            self.admission[i].has_room.next = self.has_any.q.val();
            self.admission[i].has_plenty.next = self.has_plenty.q.val();
            self.admission[i].replies_fit.next = self.replies_fit.val();
            self.admission[i].eager_wanted.next = self.room.eager_wanted.val();
            self.admission[i].write_wanted.next = self.room.write_wanted.val();
            self.admission[i].grant_wanted.next = self.room.grant_wanted.val();
            self.admission[i].started.next = self.eager_started.val();
            self.admission[i].is_eager.next = self.is_eager.val();
            self.admission[i].is_active.next = self.is_active.val();
            self.room.eager_open.next = self.admission[i].open.val();
            self.is_grantable.next = self.has_plenty.q.val()
                || (self.has_any.q.val() && self.admission[i].grants_last.val());
        }
        self.room.has_room.next = self.is_grantable.val() && self.replies_fit.val();
        self.room.overdrawn.next = self.is_overdrawn.q.val();

        self.sent.d.next = self.sent.q.val() + self.write_sent.val();
        if !self.is_ready.q.val() {
            self.ticket.d.next = self.next_ticket.val();
        }
        self.argument.next = 0.into();
        self.argument.next.ticket = self.ticket.q.val();
        self.argument.next.chunks = self.sent.q.val();
        self.pause.next = self.due.q.val();
        self.out.valid.next = self.is_ready.q.val();
        self.out.data.next.kind = Kind::Credit;
        self.out.data.next.node = 0.into();
        self.out.data.next.tag = self.exponent.val();
        self.out.data.next.argument = self.argument.val().into();
        self.is_ready.d.next = self.due.q.val();
        if self.is_ready.q.val() && self.out.ready.val() {
            self.due.d.next = false;
            self.is_ready.d.next = false;
        } else if self.link_up.val()
            && (self.seldom.val()
                || !self.was_up.q.val()
                || (self.often.val() && !self.promised.is_known.val()))
        {
            self.due.d.next = true;
        }
        self.was_up.d.next = self.link_up.val();

        if self.reset.val() {
            self.sent.d.next = 0.into();
        }
    }
}
