//! One uplink's queues for one class of messages.

use crate::common::{Fifo, RoundRobin, many};
use crate::prelude::*;
use crate::wire::Beat;

bus! {
    /// The writing side of an uplink's crosspoints, from their side. Masks have a bit for each input.
    pub struct Inputs / InputsSide {
        push: In = Word<32>,
        /// Its queue would take another message.
        fits: Out = Word<32>,
        /// A block left its queue in the cycle before.
        popped: Out = Word<32>,
    }
}

/// A queue for each input: a node's port in a leaf, and an uplink in a spine. They are served a message at a
/// time, in turn, and a message may leave while it still enters.
///
/// Latency: 1 cycle. Back-pressure: `fits`, or the far end's credits.
#[derive(Default, LogicBlock, Settle)]
pub struct Crosspoints {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub inputs: Inputs,
    pub beats: Vec<Signal<In, Beat>>,
    /// A message waits. The uplink is free from the next cycle, and is given to this class.
    pub is_waiting: Signal<Out, bool>,
    pub is_free: Signal<In, bool>,
    pub is_chosen: Signal<In, bool>,
    /// Its data is zero unless a message of this class has the uplink.
    pub out: Source<Beat>,
    queues: Vec<Fifo<Beat>>,
    arbiter: RoundRobin,
    /// One-hot: the queue that is served.
    current: Reg<Word<32>>,
    /// The queues that have a block behind their head, so that the one which is served may be served again.
    has_more: Reg<Word<32>>,
    has_room: Reg<Word<32>>,
    has_popped: Reg<Word<32>>,
    limit: Param<Word<16>>,
    occupied: Signal<Local, Word<32>>,
    deep: Signal<Local, Word<32>>,
    roomy: Signal<Local, Word<32>>,
    waiting: Signal<Local, Word<32>>,
    head: Signal<Local, Beat>,
    chosen: Signal<Local, Beat>,
}

impl Crosspoints {
    /// Queues of `depth` blocks, whose `fits` leaves room for `margin` of them.
    pub fn new(inputs: usize, depth: usize, margin: usize) -> Self {
        let [current, has_more, has_room, has_popped] = [inputs; 4].map(Reg::narrow);
        Self {
            beats: many(inputs),
            queues: (0..inputs).map(|_| Fifo::new(depth)).collect(),
            arbiter: RoundRobin::new(inputs),
            current,
            has_more,
            has_room,
            has_popped,
            limit: Param::new(depth - margin),
            ..Self::default()
        }
    }
}

impl Logic for Crosspoints {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, current, has_more, has_room, has_popped);
        clock!(self, clock, arbiter);
        self.occupied.next = 0.into();
        self.deep.next = 0.into();
        self.roomy.next = 0.into();
        self.chosen.next = 0.into();
        for i in 0..self.queues.len() {
            clock!(self, clock, queues[i]);
            self.queues[i].reset.next = self.reset.val();
            self.queues[i].push.next = self.inputs.push.val().get_bit(i);
            self.queues[i].push_data.next = self.beats[i].val();
            self.queues[i].out.ready.next = self.current.q.val().get_bit(i) && self.out.ready.val();
            self.occupied.next = self.occupied.val().replace_bit(i, self.queues[i].out.valid.val());
            self.deep.next =
                self.deep.val().replace_bit(i, (self.queues[i].level.val() >> 1).any());
            self.roomy.next =
                self.roomy.val().replace_bit(i, self.queues[i].level.val() < self.limit.val());
            self.head.next = self.queues[i].out.data.val();
            if self.current.q.val().get_bit(i) {
                self.chosen.next.data = self.chosen.val().data | self.head.val().data;
                self.chosen.next.last = self.chosen.val().last
                    || (self.head.val().last && self.queues[i].out.valid.val());
            }
        }
        self.out.valid.next = (self.current.q.val() & self.occupied.val()).any();
        self.out.data.next = self.chosen.val();

        self.has_more.d.next = self.deep.val();
        self.waiting.next = self.has_more.q.val()
            | ((self.occupied.val() | self.inputs.push.val()) & !self.current.q.val());
        self.arbiter.requests.next = self.waiting.val();
        self.is_waiting.next = self.waiting.val().any();
        self.arbiter.advance.next = self.is_free.val() && self.is_chosen.val();
        if self.is_free.val() {
            self.current.d.next = 0.into();
            if self.is_chosen.val() {
                self.current.d.next = self.arbiter.winner.val();
            }
        }

        self.has_room.d.next = self.roomy.val();
        self.has_popped.d.next = 0.into();
        if self.out.ready.val() {
            self.has_popped.d.next = self.current.q.val() & self.occupied.val();
        }
        self.inputs.fits.next = self.has_room.q.val();
        self.inputs.popped.next = self.has_popped.q.val();
        if self.reset.val() {
            self.has_more.d.next = 0.into();
            self.current.d.next = 0.into();
        }
    }
}
