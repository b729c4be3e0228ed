//! Grants for a node that has no switch.

use crate::Config;
use crate::common::Queue;
use crate::node::records::{Grant, TagEvent};
use crate::prelude::*;

constants! {
    /// A chunk waits for the sender for 2 to this power cycles, and then lets the others have a turn.
    TURN_EXPONENT = 6;
}

layout! {
    /// A round that has chunks left to send.
    pub struct Run {
        tag: Word<6>,
        round: Word<3>,
        chunk: Word<11>,
        is_read: bool,
        /// It is for this node itself.
        is_own: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Granting {
    Take,
    Weigh,
    Offer,
    Requeue,
}

/// Gives the rounds a chunk each in turn, as far as the far node has room. A node sends itself one chunk
/// at a time, for which it keeps a place. A round that has no credit is still looked up, so that one which
/// has ended leaves the queue, and the others count as waiting and not as lost.
///
/// Latency: 3 cycles to a grant, and 5 from one to the next. Back-pressure: while the queue is full.
#[derive(Default, LogicBlock, Settle)]
pub struct LocalGrant {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub runs: Sink<Run>,
    pub has_chunk_credit: Signal<In, bool>,
    pub has_request_credit: Signal<In, bool>,
    pub has_own_place: Signal<In, bool>,
    pub spend_chunk: Signal<Out, bool>,
    pub spend_request: Signal<Out, bool>,
    /// The stripes that the plane has; one that has had an answer; one that has a new round.
    pub held: Signal<In, Word<64>>,
    pub gained: Signal<In, TagEvent>,
    pub launched: Signal<In, TagEvent>,
    pub grant: Source<Grant>,
    pub is_trial: Signal<Out, bool>,
    pub is_live: Signal<In, bool>,
    pub is_last: Signal<In, bool>,
    pub waiting: Signal<Out, TagEvent>,
    pub is_idle: Signal<Out, bool>,
    queue: Queue<Run>,
    step: Reg<Granting>,
    run: Reg<Run>,
    has_credit: Reg<bool>,
    waited: Reg<Word<7>>,
    /// The grant was for a live round; it was used; the round has chunks left.
    was_live: Reg<bool>,
    was_used: Reg<bool>,
    goes_on: Reg<bool>,
    /// The tag whose chunk to this node is unanswered; it is that of `run`.
    looping: Reg<TagEvent>,
    is_looping: Reg<bool>,
    was_idle: Reg<bool>,
    chunk_mask: Param<Word<11>>,
    rest: Signal<Local, Run>,
    requeues: Signal<Local, bool>,
}

impl LocalGrant {
    pub fn new(config: &Config) -> Self {
        Self {
            queue: Queue::new(config, 2 * config.tags),
            chunk_mask: Param::new(Word::ones(config.chunk_bits())),
            ..Self::default()
        }
    }
}

impl Logic for LocalGrant {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, run, has_credit, waited, was_live, was_used, goes_on);
        dff_setup!(self, clock, looping, is_looping, was_idle);
        clock!(self, clock, queue);
        // A round keeps its place until it is decided on, so that there is room to put it back.
        self.rest.next = self.run.q.val();
        self.rest.next.chunk =
            (self.run.q.val().chunk + self.was_used.q.val()) & self.chunk_mask.val();
        self.requeues.next = self.step.q.val() == Granting::Requeue;
        self.queue.reset.next = self.reset.val();
        self.queue.incoming.valid.next = self.runs.valid.val();
        self.queue.incoming.data.next = self.runs.data.val();
        if self.requeues.val() {
            self.queue.incoming.valid.next = self.goes_on.q.val();
            self.queue.incoming.data.next = self.rest.val();
        }
        self.runs.ready.next = self.queue.incoming.ready.val() && !self.requeues.val();
        self.queue.out.ready.next = self.step.q.val() == Granting::Offer && self.grant.ready.val();

        self.grant.valid.next = self.step.q.val() == Granting::Offer;
        self.grant.data.next.tag = self.run.q.val().tag;
        self.grant.data.next.ticket = 0.into();
        self.grant.data.next.chunk = self.run.q.val().chunk;
        self.grant.data.next.round = self.run.q.val().round;
        self.is_trial.next = !self.has_credit.q.val();
        self.spend_chunk.next = self.requeues.val()
            && self.was_used.q.val()
            && !self.run.q.val().is_own
            && !self.run.q.val().is_read;
        self.spend_request.next = self.requeues.val()
            && self.was_used.q.val()
            && !self.run.q.val().is_own
            && self.run.q.val().is_read;
        self.waiting.next.valid =
            self.requeues.val() && self.was_live.q.val() && !self.is_looping.q.val();
        self.waiting.next.tag = self.run.q.val().tag;
        self.was_idle.d.next = self.queue.is_empty.val() && self.step.q.val() == Granting::Take;
        self.is_idle.next = self.was_idle.q.val() && self.queue.is_empty.val();

        if !self.held.val().get_bit(self.looping.q.val().tag)
            || (self.gained.val().valid && self.gained.val().tag == self.looping.q.val().tag)
            || (self.launched.val().valid && self.launched.val().tag == self.looping.q.val().tag)
        {
            self.looping.d.next.valid = false;
        }
        match self.step.q.val() {
            Granting::Take => {
                self.run.d.next = self.queue.out.data.val();
                if self.queue.out.valid.val() {
                    self.step.d.next = Granting::Weigh;
                }
            }
            Granting::Weigh => {
                self.waited.d.next = 0.into();
                self.is_looping.d.next =
                    self.looping.q.val().valid && self.looping.q.val().tag == self.run.q.val().tag;
                if self.run.q.val().is_own {
                    self.has_credit.d.next =
                        self.has_own_place.val() && !self.looping.q.val().valid;
                } else if self.run.q.val().is_read {
                    self.has_credit.d.next = self.has_request_credit.val();
                } else {
                    self.has_credit.d.next = self.has_chunk_credit.val();
                }
                self.step.d.next = Granting::Offer;
            }
            Granting::Offer => {
                self.waited.d.next = self.waited.q.val() + 1;
                if self.waited.q.val().get_bit(TURN_EXPONENT) {
                    self.has_credit.d.next = false;
                }
                self.was_live.d.next = self.is_live.val();
                self.was_used.d.next = self.is_live.val() && self.has_credit.q.val();
                self.goes_on.d.next =
                    self.is_live.val() && !(self.has_credit.q.val() && self.is_last.val());
                if self.grant.ready.val() {
                    self.step.d.next = Granting::Requeue;
                }
            }
            Granting::Requeue => {
                if self.was_used.q.val() && self.run.q.val().is_own {
                    self.looping.d.next.valid = true;
                    self.looping.d.next.tag = self.run.q.val().tag;
                }
                self.step.d.next = Granting::Take;
            }
        }
        if self.reset.val() {
            self.step.d.next = Granting::Take;
        }
    }
}
