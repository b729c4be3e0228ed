//! What leaves by one uplink.

use super::crosspoints::{Crosspoints, Inputs};
use super::occupancy::Occupancy;
use super::{CHUNK_CLASS, CLASSES, RELAY_CLASS, longest_message};
use crate::Config;
use crate::common::{Queue, many};
use crate::prelude::*;
use crate::wire::Beat;

constants! {
    /// The blocks that wait between the crosspoints and the link.
    pub SENDER_DEPTH = 4;
    /// The threshold, in chunks, while its pin is 0.
    pub USUAL_THRESHOLD = 4;
    /// The blocks that may be on their way to a crosspoint when its `fits` falls, beside one message.
    pub ENTERING_BLOCKS = 12;
}

layout! {
    struct Outgoing {
        data: Word<64>,
        last: bool,
        is_data: bool,
    }
}

/// Sends whole messages from the crosspoints, relays before chunks, while the far end has given credit for
/// the longest. An uplink that is down throws its messages away, so that none comes late.
///
/// It is *crowded* from the time that its chunks have more blocks than the threshold, until they have half
/// as many. With all ones for a threshold it never is.
///
/// Latency: 2 cycles. Back-pressure: the link's, and the credits.
#[derive(Default, LogicBlock, Settle)]
pub struct UplinkSender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// One of each for each class, and the beats of one class after those of the other.
    pub inputs: Vec<Inputs>,
    pub relays: Vec<Signal<In, Beat>>,
    pub chunks: Vec<Signal<In, Beat>>,
    /// With `groups`, one more input of chunks. Its `ready` is its crosspoint's `fits`, and each `valid` beat is pushed.
    pub reducer: Vec<Sink<Beat>>,
    pub is_up: Signal<In, bool>,
    /// Masks of classes: it has credit; one of its blocks left in the cycle before, and was a first.
    pub has_credit: Signal<In, Word<2>>,
    pub sent: Signal<Out, Word<2>>,
    pub started: Signal<Out, Word<2>>,
    pub out: Source<Beat>,
    pub threshold: Signal<In, Word<12>>,
    pub is_crowded: Signal<Out, bool>,
    classes: Vec<Crosspoints>,
    queue: Queue<Outgoing>,
    occupancy: Occupancy,
    /// A message is leaving its crosspoint; it is a chunk; it is thrown away.
    is_busy: Reg<bool>,
    is_chunk: Reg<bool>,
    discards: Reg<bool>,
    /// A message is open on the link.
    in_message: Reg<bool>,
    has_sent: Reg<Word<2>>,
    has_started: Reg<Word<2>>,
    has_entered: Reg<Word<32>>,
    limit: Reg<Word<16>>,
    crowded: Reg<bool>,
    usual: Param<Word<16>>,
    relay: Signal<Local, Beat>,
    chunk: Signal<Local, Beat>,
    allowed: Signal<Local, Word<2>>,
    sends_relay: Signal<Local, bool>,
    sends_chunk: Signal<Local, bool>,
    is_free: Signal<Local, bool>,
}

impl UplinkSender {
    pub fn new(config: &Config) -> Self {
        let (inputs, depth) = (config.ports.max(config.uplinks), config.uplink_queue);
        let reduces = usize::from(config.groups > 0);
        let class = |class| {
            let margin = longest_message(config, class) + ENTERING_BLOCKS;
            Crosspoints::new(inputs + if class == CHUNK_CLASS { reduces } else { 0 }, depth, margin)
        };
        Self {
            inputs: many(CLASSES),
            relays: many(inputs),
            chunks: many(inputs),
            reducer: many(reduces),
            classes: (0..CLASSES).map(class).collect(),
            queue: Queue::new(config, SENDER_DEPTH),
            occupancy: Occupancy::new(inputs + reduces, (inputs + reduces) * depth),
            has_entered: Reg::narrow(inputs + reduces),
            usual: Param::new(USUAL_THRESHOLD * longest_message(config, CHUNK_CLASS)),
            ..Self::default()
        }
    }
}

impl Logic for UplinkSender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_busy, is_chunk, discards, in_message, has_sent, has_started);
        dff_setup!(self, clock, has_entered, limit, crowded);
        clock!(self, clock, queue, occupancy);
        for i in 0..self.relays.len() {
            self.classes[RELAY_CLASS].beats[i].next = self.relays[i].val();
            self.classes[CHUNK_CLASS].beats[i].next = self.chunks[i].val();
        }
        self.relay.next = self.classes[RELAY_CLASS].out.data.val();
        self.chunk.next = self.classes[CHUNK_CLASS].out.data.val();
        self.is_free.next = !self.is_busy.q.val()
            || (self.queue.incoming.ready.val()
                && (self.relay.val().last || self.chunk.val().last));
        for c in 0..CLASSES {
            clock!(self, clock, classes[c]);
            self.classes[c].reset.next = self.reset.val();
            Inputs::link(&mut self.inputs[c], &mut self.classes[c].inputs);
            self.classes[c].is_free.next = self.is_free.val();
            self.classes[c].out.ready.next = self.queue.incoming.ready.val();
        }

        self.allowed.next = self.has_credit.val();
        if !self.is_up.val() {
            self.allowed.next = 3.into();
        }
        self.sends_relay.next =
            self.classes[RELAY_CLASS].is_waiting.val() && self.allowed.val().get_bit(RELAY_CLASS);
        self.sends_chunk.next = !self.sends_relay.val()
            && self.classes[CHUNK_CLASS].is_waiting.val()
            && self.allowed.val().get_bit(CHUNK_CLASS);
        self.classes[RELAY_CLASS].is_chosen.next = self.sends_relay.val();
        self.classes[CHUNK_CLASS].is_chosen.next = self.sends_chunk.val();
        if self.is_free.val() {
            self.is_busy.d.next = self.sends_relay.val() || self.sends_chunk.val();
            self.is_chunk.d.next = !self.sends_relay.val();
            self.discards.d.next = !self.is_up.val();
        }

        self.queue.reset.next = self.reset.val();
        self.queue.incoming.valid.next = !self.discards.q.val()
            && (self.classes[RELAY_CLASS].out.valid.val()
                || self.classes[CHUNK_CLASS].out.valid.val());
        self.queue.incoming.data.next.data = self.relay.val().data | self.chunk.val().data;
        self.queue.incoming.data.next.last = self.relay.val().last || self.chunk.val().last;
        self.queue.incoming.data.next.is_data = self.is_chunk.q.val();
        self.queue.out.ready.next = self.out.ready.val();
        self.out.valid.next = self.queue.out.valid.val();
        self.out.data.next.data = self.queue.out.data.val().data;
        self.out.data.next.first = !self.in_message.q.val();
        self.out.data.next.last = self.queue.out.data.val().last;
        self.has_sent.d.next = 0.into();
        self.has_started.d.next = 0.into();
        if self.queue.out.valid.val() && self.out.ready.val() {
            self.in_message.d.next = !self.queue.out.data.val().last;
            self.has_sent.d.next = bits::<2>(true) << bits::<1>(self.queue.out.data.val().is_data);
            self.has_started.d.next =
                bits::<2>(!self.in_message.q.val()) << bits::<1>(self.queue.out.data.val().is_data);
        }
        self.sent.next = self.has_sent.q.val();
        self.started.next = self.has_started.q.val();

        self.has_entered.d.next = self.inputs[CHUNK_CLASS].push.val();
        for i in 0..self.reducer.len() {
            for at in self.chunks.len()..(self.chunks.len() + 1) {
                self.classes[CHUNK_CLASS].beats[at].next = self.reducer[i].data.val();
                self.classes[CHUNK_CLASS].inputs.push.next =
                    self.inputs[CHUNK_CLASS].push.val().replace_bit(at, self.reducer[i].valid.val());
                self.has_entered.d.next =
                    self.inputs[CHUNK_CLASS].push.val().replace_bit(at, self.reducer[i].valid.val());
                self.reducer[i].ready.next = self.classes[CHUNK_CLASS].inputs.fits.val().get_bit(at);
            }
        }
        self.occupancy.reset.next = self.reset.val();
        self.occupancy.entering.next = self.has_entered.q.val();
        self.occupancy.leaving.next = self.classes[CHUNK_CLASS].inputs.popped.val();
        self.limit.d.next = bits::<16>(self.threshold.val());
        if !self.threshold.val().any() {
            self.limit.d.next = self.usual.val();
        } else if self.threshold.val().all() {
            self.limit.d.next = 0xFFFF.into();
        }
        self.crowded.d.next = self.occupancy.blocks.val() > self.limit.q.val();
        if self.crowded.q.val() {
            self.crowded.d.next = self.occupancy.blocks.val() > (self.limit.q.val() >> 1);
        }
        self.is_crowded.next = self.crowded.q.val();
        if self.reset.val() {
            self.is_busy.d.next = false;
            self.in_message.d.next = false;
        }
    }
}
