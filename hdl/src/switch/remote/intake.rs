//! What a node sends to other leaves, but for its chunks.

use super::refusal::Refusal;
use crate::Config;
use crate::common::Fifo;
use crate::prelude::*;
use crate::switch::port::{Parsed, reply_depth};
use crate::switch::uplink::LeafDecoder;
use crate::switch::voq::Demand;
use crate::wire::{
    Beat, End, Generation, Kind, Notice, NotifyArgument, Relay, SessionValue, Short, Start, Topic,
};

layout! {
    struct Taken {
        /// A read request is of the kind `start`, with its span for an argument.
        message: Short,
        /// It goes on, and else is answered here. It is a probe for a write that is held.
        goes_on: bool,
        is_held: bool,
        /// It is a read request, or a probe for one.
        is_read: bool,
    }
}

/// Queues a node's announcements, replies and notices for other leaves. Its reads wait at this leaf, so they go
/// to the [admitter](super::Admitter), and the rest is relayed. What is for a leaf that has no path is refused,
/// and a probe for a [held write](super::HeldWrites) is answered.
///
/// Nothing leaves a leaf before it is admitted. So an eager write counts as a notify, and its data is sent
/// again under the grant.
///
/// Latency: 1 cycle. Back-pressure: it stops writes to its node while it could still hold their replies. A
/// notice that finds it half full is dropped.
#[derive(Default, LogicBlock, Settle)]
pub struct Intake {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub own_id: Signal<In, Word<10>>,
    pub leaves_up: Signal<In, Word<32>>,
    /// The block that the parser shows in the next cycle. A cycle later: its tag has a held write.
    pub upcoming: Signal<In, Beat>,
    pub is_held: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub beat: Signal<In, Beat>,
    pub short: Signal<In, Short>,
    pub demand: Signal<In, Demand>,
    /// In the cycle before, the node announced this write.
    pub has_notified: Signal<Out, bool>,
    pub notify: Signal<Out, Short>,
    pub fits: Signal<Out, bool>,
    pub dropped: Signal<Out, bool>,
    pub reads: Source<Short>,
    pub relays: Source<Relay>,
    pub answers: Source<Short>,
    decoder: LeafDecoder,
    queue: Fifo<Taken>,
    refusal: Refusal,
    is_reachable: Reg<bool>,
    /// An eager write is arriving, which will be this.
    in_eager: Reg<bool>,
    eager: Reg<Taken>,
    eager_span: Reg<Word<6>>,
    was_notify: Reg<bool>,
    last_message: Reg<Short>,
    is_low: Reg<bool>,
    is_half_full: Reg<bool>,
    is_full: Reg<bool>,
    was_dropped: Reg<bool>,
    depth: Param<Word<16>>,
    coming: Signal<Local, Start>,
    start: Signal<Local, Start>,
    trailer: Signal<Local, End>,
    generation: Signal<Local, Generation>,
    notice: Signal<Local, Notice>,
    probe: Signal<Local, SessionValue>,
    announced: Signal<Local, NotifyArgument>,
    message: Signal<Local, Short>,
    eager_notify: Signal<Local, Short>,
    relayed: Signal<Local, Short>,
    arriving: Signal<Local, Taken>,
    entry: Signal<Local, Taken>,
    head: Signal<Local, Taken>,
    is_remote: Signal<Local, bool>,
    ends_eager: Signal<Local, bool>,
    is_needed: Signal<Local, bool>,
    is_notice: Signal<Local, bool>,
    is_probe: Signal<Local, bool>,
    queued: Signal<Local, Notice>,
    answer: Signal<Local, Short>,
}

impl Intake {
    pub fn new(config: &Config) -> Self {
        let depth = 2 * reply_depth(config);
        Self {
            decoder: LeafDecoder::new(config),
            queue: Fifo::new(depth),
            depth: Param::new(depth),
            ..Self::default()
        }
    }
}

impl Logic for Intake {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_eager, eager, was_notify, last_message, is_low, is_half_full);
        dff_setup!(self, clock, is_full, was_dropped, is_reachable, eager_span);
        clock!(self, clock, queue);
        // /MS/ and a one-block message have their node and tag in the same bits.
        self.coming.next = self.upcoming.val().data.into();
        self.decoder.node.next = self.coming.val().node;
        self.is_reachable.d.next = (self.decoder.leaf.val() & self.leaves_up.val()).any();
        self.start.next = self.beat.val().data.into();
        self.is_remote.next = !self.demand.val().peer.any();
        self.notice.next = self.short.val().argument.into();
        self.probe.next = self.notice.val().value.into();
        self.message.next = self.short.val();
        if self.parsed.val().class.request {
            self.message.next.argument = bits::<17>(self.demand.val().span);
        }
        self.arriving.next.message = self.message.val();
        self.is_probe.next =
            self.parsed.val().class.notice && self.notice.val().topic == Topic::Probe;
        self.arriving.next.is_held =
            self.is_probe.val() && !self.probe.val().flag && self.is_held.val();
        self.arriving.next.goes_on = self.is_reachable.q.val()
            && !(self.is_probe.val() && !self.probe.val().flag && self.is_held.val());
        self.arriving.next.is_read =
            self.parsed.val().class.request || (self.is_probe.val() && self.probe.val().flag);

        // An eager write names its round in its /MT/.
        self.ends_eager.next =
            self.in_eager.q.val() && self.parsed.val().class.eager && self.beat.val().last;
        if !self.in_eager.q.val() {
            self.eager.d.next = self.arriving.val();
            self.eager_span.d.next = self.start.val().blocks - 2;
            self.in_eager.d.next = self.parsed.val().supersede
                && self.parsed.val().class.eager
                && self.is_remote.val();
        } else if self.ends_eager.val() {
            self.in_eager.d.next = false;
        }
        self.trailer.next = self.beat.val().data.into();
        self.generation.next = self.trailer.val().generation.into();
        self.announced.next.span = bits::<14>(self.eager_span.q.val());
        self.announced.next.generation = self.generation.val().round.get_bits::<3>(0);
        self.eager_notify.next = self.eager.q.val().message;
        self.eager_notify.next.kind = Kind::Notify;
        self.eager_notify.next.argument = self.announced.val().into();
        self.entry.next = self.arriving.val();
        if self.parsed.val().class.eager {
            self.entry.next = self.eager.q.val();
            self.entry.next.message = self.eager_notify.val();
        }

        self.is_needed.next = self.ends_eager.val()
            || (self.is_remote.val()
                && (self.parsed.val().class.reply
                    || (self.parsed.val().supersede && !self.parsed.val().class.eager)));
        self.is_notice.next = self.is_remote.val() && self.parsed.val().class.notice;
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = (self.is_needed.val() && !self.is_full.q.val())
            || (self.is_notice.val() && !self.is_half_full.q.val());
        self.queue.push_data.next = self.entry.val();
        self.was_dropped.d.next = (self.is_needed.val() && self.is_full.q.val())
            || (self.is_notice.val() && self.is_half_full.q.val());
        self.is_low.d.next = self.queue.level.val() < (self.depth.val() >> 2);
        self.is_half_full.d.next = self.queue.level.val() >= (self.depth.val() >> 1);
        self.is_full.d.next = self.queue.level.val() >= self.depth.val() - 2;
        self.fits.next = self.is_low.q.val();
        self.dropped.next = self.was_dropped.q.val();
        self.was_notify.d.next =
            self.is_needed.val() && self.entry.val().message.kind == Kind::Notify;
        self.last_message.d.next = self.entry.val().message;
        self.has_notified.next = self.was_notify.q.val();
        self.notify.next = self.last_message.q.val();

        self.head.next = self.queue.out.data.val();
        self.refusal.message.next = self.head.val().message;
        self.answers.valid.next = self.queue.out.valid.val()
            && !self.head.val().goes_on
            && (self.head.val().is_held || self.refusal.is_answered.val());
        self.queued.next = self.head.val().message.argument.into();
        self.queued.next.topic = Topic::Queued;
        self.answer.next = self.refusal.answer.val();
        if self.head.val().is_held {
            self.answer.next.argument = self.queued.val().into();
        }
        self.answers.data.next = self.answer.val();
        self.reads.valid.next =
            self.queue.out.valid.val() && self.head.val().goes_on && self.head.val().is_read;
        self.reads.data.next = self.head.val().message;
        self.relayed.next = self.head.val().message;
        self.relayed.next.node = self.own_id.val();
        self.relays.valid.next =
            self.queue.out.valid.val() && self.head.val().goes_on && !self.head.val().is_read;
        self.relays.data.next.message = self.relayed.val();
        self.relays.data.next.permit = 0.into();
        self.relays.data.next.node = self.head.val().message.node;
        if !self.head.val().goes_on {
            self.queue.out.ready.next = self.answers.ready.val();
        } else if self.head.val().is_read {
            self.queue.out.ready.next = self.reads.ready.val();
        } else {
            self.queue.out.ready.next = self.relays.ready.val();
        }
        if self.reset.val() {
            self.in_eager.d.next = false;
        }
    }
}
