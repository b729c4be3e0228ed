//! Acknowledgements, digests, verdicts and notices, which cross the switch ungranted.

use super::parser::Parsed;
use crate::Config;
use crate::common::Fifo;
use crate::prelude::*;
use crate::switch::reply_crossbar::Reply;
use crate::wire::{AckArgument, Kind, Notice, SessionValue, Short, Status, Topic};

constants! {
    /// With this many replies queued, their node is granted no more writes.
    pub REPLY_THRESHOLD = 4;
    /// One-block messages that a chunk can bring: its acknowledgement, two digest halves, a verdict.
    REPLIES_A_CHUNK = 4;
}

/// The replies that a port's queue holds.
pub fn reply_depth(config: &Config) -> usize {
    // An atomic's old value comes in quarters, so it brings one more. Any node may have atomics.
    let replies = REPLIES_A_CHUNK * (config.room + config.guards) + config.room;
    let questions = config.tags * (1 + usize::from(config.recovery));
    (REPLY_THRESHOLD + replies + questions).next_power_of_two()
}

/// Queues one node's replies apart from all data, and the switch's own answers to that node: `unreachable`,
/// and with `recovery` the answers to a probe whose demand it still holds and to a hello for an absent node.
///
/// Latency: 2 cycles. Back-pressure: it stops writes to its node while it could still hold the replies
/// to all that are under way. A node that sends more than it may loses the excess.
#[derive(Default, LogicBlock, Settle)]
pub struct ReplyQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub port_number: Signal<In, Word<10>>,
    pub links_up: Signal<In, Word<32>>,
    pub parsed: Signal<In, Parsed>,
    pub short: Signal<In, Short>,
    /// One-hot: the node that it names. Its tag has a demand in one of these places.
    pub peer: Signal<In, Word<32>>,
    pub queued: Signal<In, Word<3>>,
    pub fits: Signal<Out, bool>,
    pub dropped: Signal<Out, bool>,
    pub out: Source<Reply>,
    queue: Fifo<Reply>,
    /// Of the cycle before: there is something to pass on or to answer; it is a probe; its tag has a
    /// demand; it is answered whatever that is; the node that it names is one of the switch's.
    arrived: Reg<bool>,
    is_probe: Reg<bool>,
    is_queued: Reg<Word<3>>,
    is_refused: Reg<bool>,
    has_peer: Reg<bool>,
    reply: Reg<Reply>,
    is_low: Reg<bool>,
    recovers: Param<bool>,
    depth: Param<Word<16>>,
    every_port: Param<Word<32>>,
    notice: Signal<Local, Notice>,
    closed: Signal<Local, SessionValue>,
    no_node: Signal<Local, Notice>,
    refusal: Signal<Local, AckArgument>,
    is_notice: Signal<Local, bool>,
    is_closed: Signal<Local, bool>,
    is_waiting: Signal<Local, bool>,
    received: Signal<Local, Short>,
    sent: Signal<Local, Short>,
    answer: Signal<Local, Notice>,
    passed: Signal<Local, Reply>,
    is_stored: Signal<Local, bool>,
}

impl ReplyQueue {
    pub fn new(config: &Config) -> Self {
        let depth = reply_depth(config);
        Self {
            queue: Fifo::narrowed(depth, |kept: &mut Reply| {
                kept.destination = Word::ones(config.ports)
            }),
            recovers: Param::new(config.recovery),
            depth: Param::new(depth),
            every_port: Param::new(Word::ones(config.ports)),
            ..Self::default()
        }
    }
}

impl Logic for ReplyQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, arrived, is_probe, is_queued, is_refused, has_peer, reply, is_low);
        clock!(self, clock, queue);
        self.notice.next = self.short.val().argument.into();
        self.is_notice.next = self.recovers.val() && self.parsed.val().class.notice;
        self.is_closed.next = self.is_notice.val()
            && self.notice.val().topic == Topic::Hello
            && !(self.peer.val() & self.links_up.val()).any();
        self.arrived.d.next =
            self.parsed.val().class.reply || self.is_notice.val() || self.parsed.val().unreachable;
        self.is_probe.d.next = self.is_notice.val() && self.notice.val().topic == Topic::Probe;
        self.is_queued.d.next = self.queued.val();
        self.is_refused.d.next = self.is_closed.val() || self.parsed.val().unreachable;
        self.has_peer.d.next =
            self.peer.val().any() || self.is_closed.val() || self.parsed.val().unreachable;
        self.received.next = self.short.val();
        self.refusal.next = 0.into();
        self.refusal.next.status = Status::Unreachable;
        self.closed.next = 0.into();
        self.closed.next.flag = true;
        self.no_node.next = self.notice.val();
        self.no_node.next.topic = Topic::Closed;
        self.no_node.next.value = self.closed.val().into();
        if self.parsed.val().unreachable {
            self.received.next.kind = Kind::Ack;
            self.received.next.argument = self.refusal.val().into();
        } else if self.is_closed.val() {
            self.received.next.argument = self.no_node.val().into();
        }
        self.reply.d.next.message = self.received.val();
        self.reply.d.next.destination = self.peer.val();

        self.is_waiting.next = self.is_probe.q.val() && self.is_queued.q.val().any();
        self.passed.next = self.reply.q.val();
        self.sent.next = self.reply.q.val().message;
        self.answer.next = self.reply.q.val().message.argument.into();
        if self.is_waiting.val() {
            self.answer.next.topic = Topic::Queued;
        }
        self.sent.next.argument = self.answer.val().into();
        if self.is_refused.q.val() || self.is_waiting.val() {
            self.passed.next.destination =
                (bits::<32>(true) << self.port_number.val()) & self.every_port.val();
        }
        self.passed.next.message = self.sent.val();
        self.is_stored.next =
            self.has_peer.q.val() && !(self.queue.level.val() & self.depth.val()).any();
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = self.arrived.q.val() && self.is_stored.val();
        self.queue.push_data.next = self.passed.val();
        self.dropped.next = self.arrived.q.val() && !self.is_stored.val();
        self.is_low.d.next = self.queue.level.val() < REPLY_THRESHOLD;
        self.fits.next = self.is_low.q.val();
        Source::<Reply>::link(&mut self.out, &mut self.queue.out);
    }
}
