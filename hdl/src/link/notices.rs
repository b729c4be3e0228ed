//! The small part in recovery of a switch, and of what stands in for one.

use crate::prelude::*;
use crate::wire::{Kind, Notice, SessionValue, Short, Topic};

/// Has one node's notices relayed like its replies, but answers two itself: a probe whose demand the
/// switch still holds, and a hello to a node that isn't there.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Notices {
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// The node's tags that have a demand, and the ports that have a node.
    pub queued: Signal<In, Word<64>>,
    pub links_up: Signal<In, Word<32>>,
    /// `message` goes on, or goes back.
    pub relays: Signal<Out, bool>,
    pub returns: Signal<Out, bool>,
    pub message: Signal<Out, Short>,
    notice: Signal<Local, Notice>,
    refusal: Signal<Local, SessionValue>,
    is_notice: Signal<Local, bool>,
}

impl Logic for Notices {
    #[hdl_gen]
    fn update(&mut self) {
        self.notice.next = self.short.val().argument.into();
        self.is_notice.next = self.short_valid.val() && self.short.val().kind == Kind::Extended;
        self.refusal.next = 0.into();
        self.refusal.next.flag = true;
        self.returns.next = false;
        if self.is_notice.val() {
            if self.notice.val().topic == Topic::Probe
                && self.queued.val().get_bit(self.short.val().tag)
            {
                self.returns.next = true;
                self.notice.next.topic = Topic::Queued;
            } else if self.notice.val().topic == Topic::Hello
                && !((bits::<32>(true) << self.short.val().node) & self.links_up.val()).any()
            {
                self.returns.next = true;
                self.notice.next.topic = Topic::Closed;
                self.notice.next.value = self.refusal.val().into();
            }
        }
        self.relays.next = self.is_notice.val() && !self.returns.val();
        self.message.next = self.short.val();
        self.message.next.argument = self.notice.val().into();
    }
}
