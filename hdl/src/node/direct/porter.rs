//! One-block messages on their way to the far node.

use super::rota::Demand;
use super::{Ends, Stray};
use crate::link::Notices;
use crate::prelude::*;
use crate::wire::{AckArgument, Kind, NotifyArgument, Short, Status};

/// Picks out notifies, and passes replies and notices with their source in the place of their
/// destination. What is for another node than the far one gets the answer that a switch would give for
/// an empty port. Towards a switch, all pass as they are.
///
/// Those and the notifies still leave, as notifies, which a node ignores. Holding them back would put this
/// block's comparisons ahead of the link's handshake.
///
/// Latency: none, and 1 cycle to `answer`. Back-pressure: the link's, and all wait while `answer` does.
#[derive(Default, LogicBlock, Settle)]
pub struct Porter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    pub shorts: Sink<Short>,
    pub out: Source<Short>,
    /// A notify for the far node, whose tag is that of `shorts`.
    pub announces: Signal<Out, bool>,
    pub demand: Signal<Out, Demand>,
    pub stray: Sink<Stray>,
    /// For this node's own receiver.
    pub answer: Source<Short>,
    notices: Notices,
    answering: Reg<bool>,
    answered: Reg<Short>,
    notify: Signal<Local, NotifyArgument>,
    refusal: Signal<Local, AckArgument>,
    moves: Signal<Local, bool>,
    is_routed: Signal<Local, bool>,
    is_notify: Signal<Local, bool>,
    is_for_far: Signal<Local, bool>,
}

impl Logic for Porter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, answering, answered);
        self.is_routed.next =
            self.ends.val().is_direct && self.shorts.data.val().kind != Kind::Credit;
        self.is_notify.next = self.shorts.data.val().kind == Kind::Notify;
        self.is_for_far.next = self.shorts.data.val().node == self.ends.val().far;
        self.shorts.ready.next = self.out.ready.val() && !self.answering.q.val();
        self.moves.next =
            self.shorts.valid.val() && self.shorts.ready.val() && self.is_routed.val();
        self.out.valid.next = self.shorts.valid.val() && !self.answering.q.val();
        self.out.data.next = self.shorts.data.val();
        if self.is_routed.val() {
            self.out.data.next.node = self.ends.val().own;
            if !self.is_for_far.val() {
                self.out.data.next.kind = Kind::Notify;
            }
        }
        self.notify.next = self.shorts.data.val().argument.into();
        self.announces.next = self.moves.val() && self.is_notify.val() && self.is_for_far.val();
        self.demand.next.span = self.notify.val().span;
        self.demand.next.generation = self.notify.val().generation;

        self.notices.short_valid.next = self.moves.val();
        self.notices.short.next = self.shorts.data.val();
        self.notices.queued.next = 0.into();
        self.notices.links_up.next = bits::<32>(true) << self.ends.val().far;
        self.refusal.next = 0.into();
        self.refusal.next.status = Status::Unreachable;
        self.answer.valid.next = self.answering.q.val();
        self.answer.data.next = self.answered.q.val();
        self.stray.ready.next = !self.answering.q.val() && !self.shorts.valid.val();
        if self.answering.q.val() {
            self.answering.d.next = !self.answer.ready.val();
        } else {
            self.answering.d.next = self.notices.returns.val()
                || (self.moves.val() && self.is_notify.val() && !self.is_for_far.val())
                || (self.stray.valid.val() && self.stray.ready.val());
            self.answered.d.next = self.notices.message.val();
            if self.stray.ready.val() {
                self.answered.d.next.node = self.stray.data.val().node;
                self.answered.d.next.tag = self.stray.data.val().tag;
            }
            if self.stray.ready.val() || self.is_notify.val() {
                self.answered.d.next.kind = Kind::Ack;
                self.answered.d.next.argument = self.refusal.val().into();
            }
        }
        if self.reset.val() {
            self.answering.d.next = false;
        }
    }
}
