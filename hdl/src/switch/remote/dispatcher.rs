//! The relays that come to one port.

use super::refusal::Refusal;
use crate::Config;
use crate::common::{Queue, RoundRobin, many};
use crate::prelude::*;
use crate::switch::uplink::RelayWord;
use crate::wire::{
    AdmissionArgument, Kind, Notice, REFUSED_READ, Relay, SessionValue, Short, Topic,
};

constants! {
    /// The relays that each of its queues holds.
    pub DISPATCH_DEPTH = 4;
}

bus! {
    /// The head of one uplink's inbox, from a port's side.
    pub struct InboxHead {
        valid: In = bool,
        word: In = RelayWord,
    }
}

/// Takes the relays for its port from each uplink in turn. Admissions and queries go to the
/// [issuer](super::Issuer), notifies and the probes for them to the [admitter](super::Admitter), and the rest
/// to the node. While the node's link is down it refuses announcements and hellos.
///
/// Latency: 2 cycles to `items`, and 3 to the others. It takes a relay in every third cycle.
/// Back-pressure: that of `writes` and `replies`. A refusal that finds its queue full is dropped.
#[derive(Default, LogicBlock, Settle)]
pub struct RelayDispatcher {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// The tags whose latest announcement is a read.
    pub live_reads: Signal<In, Word<64>>,
    pub inboxes: Vec<InboxHead>,
    /// One-hot: the inbox whose head it takes.
    pub takes: Signal<Out, Word<32>>,
    /// `item` is a word of any relay; of one for the issuer.
    pub has_word: Signal<Out, bool>,
    pub has_item: Signal<Out, bool>,
    pub item: Signal<Out, RelayWord>,
    pub writes: Source<Short>,
    pub replies: Source<Short>,
    pub refusals: Source<Relay>,
    arbiter: RoundRobin,
    refusal: Refusal,
    write_queue: Queue<Short>,
    reply_queue: Queue<Short>,
    refusal_queue: Queue<Relay>,
    /// One-hot: the inbox that is served. There is one.
    current: Reg<Word<32>>,
    is_busy: Reg<bool>,
    took_word: Reg<bool>,
    word: Reg<RelayWord>,
    /// A relay waits for its queue, and which.
    held: Reg<Relay>,
    has_write: Reg<bool>,
    has_reply: Reg<bool>,
    has_refusal: Reg<bool>,
    port: Param<Word<4>>,
    wanted: Signal<Local, Word<32>>,
    head: Signal<Local, RelayWord>,
    chosen: Signal<Local, RelayWord>,
    has_chosen: Signal<Local, bool>,
    relay: Signal<Local, Relay>,
    notice: Signal<Local, Notice>,
    probe: Signal<Local, SessionValue>,
    admitted: Signal<Local, AdmissionArgument>,
    answer: Signal<Local, Short>,
    is_item: Signal<Local, bool>,
    is_write: Signal<Local, bool>,
    is_clear: Signal<Local, bool>,
}

impl RelayDispatcher {
    pub fn new(config: &Config, port: usize) -> Self {
        Self {
            inboxes: many(config.uplinks),
            arbiter: RoundRobin::new(config.uplinks),
            write_queue: Queue::new(config, DISPATCH_DEPTH),
            reply_queue: Queue::new(config, DISPATCH_DEPTH),
            refusal_queue: Queue::new(config, 16),
            current: Reg::narrow(config.uplinks),
            port: Param::new(port),
            ..Self::default()
        }
    }
}

impl Logic for RelayDispatcher {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, current, is_busy, took_word, word, held, has_write, has_reply);
        dff_setup!(self, clock, has_refusal);
        clock!(self, clock, arbiter, write_queue, reply_queue, refusal_queue);
        self.takes.next = self.current.q.val();
        self.wanted.next = 0.into();
        self.chosen.next = 0.into();
        self.has_chosen.next = false;
        for u in 0..self.inboxes.len() {
            self.head.next = self.inboxes[u].word.val();
            self.wanted.next = self.wanted.val().replace_bit(
                u,
                self.inboxes[u].valid.val() && self.head.val().port.get_bit(self.port.val()),
            );
            if self.current.q.val().get_bit(u) {
                self.has_chosen.next = self.has_chosen.val() || self.inboxes[u].valid.val();
                self.chosen.next.data = self.chosen.val().data | self.head.val().data;
                self.chosen.next.first = self.chosen.val().first || self.head.val().first;
                self.chosen.next.last =
                    self.chosen.val().last || (self.head.val().last && self.inboxes[u].valid.val());
            }
        }

        // The next relay is taken only once the last one's queue has room for that.
        self.is_clear.next = !self.is_busy.q.val()
            && (!self.has_write.q.val() || self.write_queue.incoming.ready.val())
            && (!self.has_reply.q.val() || self.reply_queue.incoming.ready.val())
            && (!self.took_word.q.val() || !self.word.q.val().first);
        self.arbiter.requests.next = self.wanted.val();
        self.arbiter.advance.next = self.is_clear.val();
        if self.is_clear.val() {
            self.current.d.next = self.arbiter.winner.val();
            self.is_busy.d.next = self.wanted.val().any();
        } else if self.chosen.val().last {
            self.current.d.next = 0.into();
            self.is_busy.d.next = false;
        }
        self.took_word.d.next = self.has_chosen.val();
        self.word.d.next = self.chosen.val();

        self.relay.next = self.word.q.val().data.get_bits::<62>(0).into();
        self.notice.next = self.relay.val().message.argument.into();
        self.probe.next = self.notice.val().value.into();
        self.admitted.next = self.relay.val().message.argument.into();
        self.is_item.next = self.relay.val().message.kind == Kind::Start
            || self.relay.val().message.kind == Kind::Grant
            || self.relay.val().message.kind == Kind::End;
        self.has_item.next =
            self.took_word.q.val() && (self.is_item.val() || !self.word.q.val().first);
        self.has_word.next = self.took_word.q.val();
        self.item.next = self.word.q.val();

        self.is_write.next = self.relay.val().message.kind == Kind::Notify
            || (self.relay.val().message.kind == Kind::Extended
                && self.notice.val().topic == Topic::Probe
                && !self.probe.val().flag);
        self.has_write.d.next = self.has_write.q.val() && !self.write_queue.incoming.ready.val();
        self.has_reply.d.next = self.has_reply.q.val() && !self.reply_queue.incoming.ready.val();
        self.has_refusal.d.next = false;
        if self.took_word.q.val() && self.word.q.val().first {
            self.held.d.next = self.relay.val();
            if !self.link_up.val() {
                // A read is refused once, though each of its chunks comes here.
                self.has_refusal.d.next = self.relay.val().message.kind != Kind::Start
                    || !self.admitted.val().chunk.any();
            } else if self.is_write.val() {
                self.has_write.d.next = true;
            } else if !self.is_item.val() {
                // A read's refusal could be late enough to meet a write under its tag.
                self.has_reply.d.next = !(self.relay.val().permit & REFUSED_READ).any()
                    || self.live_reads.val().get_bit(self.relay.val().message.tag);
            }
        }

        self.write_queue.reset.next = self.reset.val();
        self.write_queue.incoming.valid.next = self.has_write.q.val();
        self.write_queue.incoming.data.next = self.held.q.val().message;
        Source::<Short>::link(&mut self.writes, &mut self.write_queue.out);
        self.reply_queue.reset.next = self.reset.val();
        self.reply_queue.incoming.valid.next = self.has_reply.q.val();
        self.reply_queue.incoming.data.next = self.held.q.val().message;
        Source::<Short>::link(&mut self.replies, &mut self.reply_queue.out);
        self.refusal.message.next = self.held.q.val().message;
        self.answer.next = self.refusal.answer.val();
        self.answer.next.node = self.held.q.val().node;
        self.refusal_queue.reset.next = self.reset.val();
        self.refusal_queue.incoming.valid.next = self.has_refusal.q.val()
            && self.refusal.is_answered.val()
            && self.refusal_queue.incoming.ready.val();
        self.refusal_queue.incoming.data.next.message = self.answer.val();
        self.refusal_queue.incoming.data.next.permit =
            bits::<16>(self.held.q.val().message.kind == Kind::Start);
        self.refusal_queue.incoming.data.next.node = self.held.q.val().message.node;
        Source::<Relay>::link(&mut self.refusals, &mut self.refusal_queue.out);
        if self.reset.val() {
            self.current.d.next = 0.into();
            self.is_busy.d.next = false;
            self.has_write.d.next = false;
            self.has_reply.d.next = false;
        }
    }
}
