//! The answer for a node that can't be reached.

use crate::prelude::*;
use crate::wire::{AckArgument, Kind, Notice, SessionValue, Short, Status, Topic};

/// Answers an announcement `unreachable`, and a hello `closed`, as a lone switch does. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Refusal {
    /// Its kind is `start` for a read request.
    pub message: Signal<In, Short>,
    pub is_answered: Signal<Out, bool>,
    pub answer: Signal<Out, Short>,
    notice: Signal<Local, Notice>,
    no_node: Signal<Local, SessionValue>,
    unreachable: Signal<Local, AckArgument>,
}

impl Logic for Refusal {
    #[hdl_gen]
    fn update(&mut self) {
        self.notice.next = self.message.val().argument.into();
        self.is_answered.next = self.message.val().kind == Kind::Start
            || self.message.val().kind == Kind::Notify
            || (self.message.val().kind == Kind::Extended
                && self.notice.val().topic == Topic::Hello);
        self.no_node.next = 0.into();
        self.no_node.next.flag = true;
        self.notice.next.topic = Topic::Closed;
        self.notice.next.value = self.no_node.val().into();
        self.unreachable.next = 0.into();
        self.unreachable.next.status = Status::Unreachable;
        self.answer.next = self.message.val();
        if self.message.val().kind == Kind::Extended {
            self.answer.next.argument = self.notice.val().into();
        } else {
            self.answer.next.kind = Kind::Ack;
            self.answer.next.argument = self.unreachable.val().into();
        }
    }
}
