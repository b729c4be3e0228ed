//! What the targets of all planes share.

use super::answer_mux::{AnswerMux, PLANE_ANSWERS, Tally, VERDICT_ANSWERS};
use super::records::{Answer, Guarding, GuardingSink, LookupResult, Query, QueuingSink, Reads};
use super::reflect::Reflector;
use super::turns::Turns;
use crate::Config;
use crate::common::{many, optional};
use crate::node::ports::ApplicationPort;
use crate::node::transport::ResponseCache;
use crate::prelude::*;
use crate::wire::Short;

/// The guards, the planes' turns at them, and the way out for every answer, which with recovery leads through
/// the response cache. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct SharedTarget {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub app: ApplicationPort,
    pub read_back: Reads,
    /// As [`Turns`] has it.
    pub link_up: Vec<Signal<In, Word<4>>>,
    /// One of each for each plane.
    pub queuing: Vec<QueuingSink>,
    pub guards: Vec<GuardingSink>,
    pub out: Vec<Source<Short>>,
    pub answers: Vec<Sink<Answer>>,
    /// With recovery: each plane's lookups; the acceptor's answers and the hellos.
    pub lookups: Vec<Sink<Answer>>,
    pub handshakes: Vec<Sink<Answer>>,
    pub found: Signal<Out, LookupResult>,
    pub query: Signal<In, Query>,
    pub is_owed: Signal<Out, bool>,
    pub tally: Signal<Out, Tally>,
    turns: Turns,
    reflector: Vec<Reflector>,
    mux: AnswerMux,
    cache: Vec<ResponseCache>,
    reflects: Param<bool>,
    recovers: Param<bool>,
    /// There is one plane.
    is_alone: Param<bool>,
    is_taken: Signal<Local, bool>,
}

impl SharedTarget {
    pub fn new(config: &Config) -> Self {
        let (planes, reflects) = (config.planes, config.guards > 0);
        let (lookups, handshakes) = if config.recovery { (planes, 2) } else { (0, 0) };
        Self {
            link_up: many(usize::from(planes > 1)),
            queuing: many(planes),
            guards: many(planes),
            out: many(planes),
            answers: many(planes),
            lookups: many(lookups),
            handshakes: many(handshakes),
            turns: Turns::new(planes),
            reflector: optional(reflects, || Reflector::new(config)),
            mux: AnswerMux::new(PLANE_ANSWERS + planes + lookups),
            cache: optional(config.recovery, || ResponseCache::new(config)),
            reflects: Param::new(reflects),
            recovers: Param::new(config.recovery),
            is_alone: Param::new(config.planes == 1),
            ..Self::default()
        }
    }
}

impl Logic for SharedTarget {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns, mux);
        self.turns.reset.next = self.reset.val();
        for i in 0..self.link_up.len() {
            self.turns.link_up[i].next = self.link_up[i].val();
        }
        for i in 0..self.queuing.len() {
            QueuingSink::link(&mut self.queuing[i], &mut self.turns.queuing[i]);
            GuardingSink::link(&mut self.guards[i], &mut self.turns.planes[i]);
        }
        self.mux.reset.next = self.reset.val();
        self.tally.next = self.mux.tally.val();
        for i in 0..self.answers.len() {
            Sink::<Answer>::link(&mut self.answers[i], &mut self.mux.inputs[PLANE_ANSWERS + 2 * i]);
        }

        if self.reflects.val() {
            clock!(self, clock, reflector[0]);
            self.reflector[0].reset.next = self.reset.val();
            self.reflector[0].tick.next = self.tick.val();
            ApplicationPort::link(&mut self.app, &mut self.reflector[0].app);
            Guarding::join(&mut self.turns.guards, &mut self.reflector[0].planes);
            Reads::link(&mut self.read_back, &mut self.reflector[0].reads);
            Source::<Answer>::join(
                &mut self.reflector[0].answers,
                &mut self.mux.inputs[VERDICT_ANSWERS],
            );
            self.mux.expects_verdict.next = self.reflector[0].has_upcoming.val();
            self.reflector[0].query.next = self.query.val();
            self.is_owed.next = self.reflector[0].is_owed.val();
        } else {
            self.turns.guards.conflict.next = false;
            self.turns.guards.own.next = 0.into();
            self.turns.guards.in_order.next = false;
            self.turns.guards.vacant.next = 0.into();
            self.read_back.valid.next = false;
            self.read_back.burst.next = 0.into();
            self.read_back.word_ready.next = false;
            self.is_owed.next = false;
            self.mux.expects_verdict.next = false;
            self.mux.inputs[VERDICT_ANSWERS].valid.next = false;
            self.mux.inputs[VERDICT_ANSWERS].data.next = self.answers[0].data.val();
            self.app.valid.next = false;
            self.app.id.next = 0.into();
            self.app.node.next = 0.into();
            self.app.tag.next = 0.into();
            self.app.address.next = 0.into();
            self.app.length.next = 0.into();
            self.app.answer_refused.next = false;
            self.app.expired_valid.next = false;
            self.app.expired_id.next = 0.into();
        }

        if self.recovers.val() {
            clock!(self, clock, cache[0]);
            self.cache[0].reset.next = self.reset.val();
            Source::<Answer>::join(&mut self.mux.out, &mut self.cache[0].answers);
            for i in 0..self.handshakes.len() {
                Sink::<Answer>::link(&mut self.handshakes[i], &mut self.mux.inputs[i]);
            }
            for i in 0..self.lookups.len() {
                Sink::<Answer>::link(
                    &mut self.lookups[i],
                    &mut self.mux.inputs[PLANE_ANSWERS + 2 * i + 1],
                );
            }
            self.found.next = self.cache[0].found.val();
            self.is_taken.next = false;
            for i in 0..self.out.len() {
                self.out[i].valid.next = self.cache[0].out.valid.val()
                    && (self.is_alone.val() || self.cache[0].plane.val() == i);
                self.out[i].data.next = self.cache[0].out.data.val();
                if i == 0 || self.cache[0].plane.val() == i {
                    self.is_taken.next = self.out[i].ready.val();
                }
            }
            self.cache[0].out.ready.next = self.is_taken.val();
        } else {
            for i in 0..VERDICT_ANSWERS {
                self.mux.inputs[i].valid.next = false;
                self.mux.inputs[i].data.next = self.answers[0].data.val();
            }
            self.found.next = 0.into();
            self.is_taken.next = self.out[0].ready.val();
            self.out[0].valid.next = self.mux.out.valid.val();
            self.out[0].data.next = self.mux.out.data.val().message;
            self.mux.out.ready.next = self.is_taken.val();
        }
    }
}
