//! The receive classifier.

use crate::Config;
use crate::prelude::*;
use crate::wire::{Beat, Kind, NOTICE_BIT, Opcode, Short, Start};

layout! {
    /// Which client the received block is for. At most one of these is high.
    pub struct RxClass {
        /// A beat of a read request, of a granted chunk, of an eager write, or of a reduction.
        request: bool,
        chunk: bool,
        eager: bool,
        reduction: bool,
        /// A one-block message. A reply is an acknowledgement or a digest.
        notify: bool,
        grant: bool,
        reply: bool,
        credit: bool,
        notice: bool,
    }
}

/// Decodes each block of a [`Lane`](super::Lane) once, and names the one client that it is for. A
/// message belongs to the client of its /MS/. Without `eager` or `groups`, those messages count as chunks.
///
/// Latency: none. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct RxClassifier {
    pub clock: Signal<In, Clock>,
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub class: Signal<Out, RxClass>,
    /// The client of the last message to start.
    open: Reg<RxClass>,
    has_eager: Param<bool>,
    reduces: Param<bool>,
    manages: Param<bool>,
    start: Signal<Local, Start>,
    owner: Signal<Local, RxClass>,
}

impl RxClassifier {
    pub fn new(config: &Config) -> Self {
        let [has_eager, reduces, manages] =
            [config.eager, config.groups > 0, config.management].map(Param::new);
        Self { has_eager, reduces, manages, ..Self::default() }
    }
}

impl Logic for RxClassifier {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, open);
        self.start.next = self.beat.val().data.into();
        self.owner.next = 0.into();
        if !self.beat.val().first {
            self.owner.next.request = self.open.q.val().request;
            self.owner.next.chunk = self.open.q.val().chunk;
            self.owner.next.eager = self.has_eager.val() && self.open.q.val().eager;
            self.owner.next.reduction = self.reduces.val() && self.open.q.val().reduction;
        } else if self.start.val().opcode == Opcode::Read {
            self.owner.next.request = true;
        } else if self.reduces.val() && self.start.val().opcode == Opcode::Reduce {
            self.owner.next.reduction = true;
        } else if self.has_eager.val()
            && self.start.val().opcode == Opcode::Write
            && self.start.val().chunk.all()
        {
            self.owner.next.eager = true;
        } else {
            self.owner.next.chunk = true;
        }
        self.open.d.next = self.owner.val();

        self.class.next.request = self.beat_valid.val() && self.owner.val().request;
        self.class.next.chunk = self.beat_valid.val() && self.owner.val().chunk;
        self.class.next.eager = self.beat_valid.val() && self.owner.val().eager;
        self.class.next.reduction = self.beat_valid.val() && self.owner.val().reduction;
        self.class.next.notify = self.short_valid.val() && self.short.val().kind == Kind::Notify;
        self.class.next.grant = self.short_valid.val() && self.short.val().kind == Kind::Grant;
        self.class.next.reply = self.short_valid.val()
            && (self.short.val().kind == Kind::Ack || self.short.val().kind == Kind::Digest);
        self.class.next.credit = self.short_valid.val() && self.short.val().kind == Kind::Credit;
        self.class.next.notice = self.short_valid.val()
            && self.short.val().kind == Kind::Extended
            && (!self.manages.val() || self.short.val().argument.get_bit(NOTICE_BIT));
    }
}
