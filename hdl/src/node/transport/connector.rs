//! The initiator's side of sessions and paths.

use super::path_rules::{PathEvents, PathRules};
use super::peer_sweep::Visit;
use super::records::{Call, CallKind, Received};
use crate::Config;
use crate::common::{Ram, many};
use crate::node::initiator::{Path, PathUpdate};
use crate::node::link::Ends;
use crate::node::target::Answer;
use crate::prelude::*;
use crate::wire::{Fence, Handshake, Kind, Short, Topic};

constants! {
    /// The bits of a hello's time that stand before its topic.
    TIME_LOW_BITS = 6;
}

layout! {
    struct Session {
        is_open: bool,
        /// The one that is open or asked for, and the one that the target is thought to have until then.
        epoch: Word<3>,
        current: Word<3>,
    }

    /// What has happened to a peer. At most one of the first three is high.
    struct Job {
        is_notice: bool,
        is_call: bool,
        is_visit: bool,
        kind: CallKind,
        plane: Word<2>,
    }

    /// What an answer to a hello says of the session.
    struct Findings {
        is_absent: bool,
        is_answered: bool,
        opens: bool,
        ends: bool,
        is_confirmed: bool,
        is_unconfirmed: bool,
        is_fence: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Connecting {
    Take,
    Read,
    Fetch,
    Judge,
    Act,
    Apply,
    Choose,
    Send,
}

/// Keeps the session with each peer and the path to it on each plane, one event at a time: an answer, a
/// call from an operation, or the sweep's visit. It has no timer of its own for a hello that is lost, since an
/// operation that needs one calls again in each retry period.
///
/// Each hello carries the time, so its answer measures the round trip that the retry timers follow.
///
/// Latency: 6 cycles to `updates`, and 2 more for each hello.
#[derive(Default, LogicBlock, Settle)]
pub struct Connector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub period: Signal<In, bool>,
    /// A bit for each plane.
    pub link_up: Signal<In, Word<4>>,
    pub ends: Signal<In, Ends>,
    pub notices: Sink<Received>,
    pub calls: Sink<Call>,
    pub visits: Sink<Visit>,
    pub updates: Vec<Signal<Out, PathUpdate>>,
    pub out: Source<Answer>,
    /// A hello has left; an answer to one has been dealt with; it has nothing to do.
    pub has_called: Signal<Out, bool>,
    pub has_heard: Signal<Out, bool>,
    pub is_idle: Signal<Out, bool>,
    sessions: Ram<Session>,
    tables: Vec<Ram<Path>>,
    paths: Vec<Reg<Path>>,
    rules: Vec<PathRules>,
    step: Reg<Connecting>,
    job: Reg<Job>,
    node: Reg<Word<10>>,
    notice: Reg<Short>,
    visit: Reg<Visit>,
    session: Reg<Session>,
    findings: Reg<Findings>,
    /// Retry periods: so far, and since the hello that is answered. That as a power of two.
    now: Reg<Word<10>>,
    elapsed: Reg<Word<10>>,
    scale: Reg<Word<4>>,
    /// The epoch after the session's. The peer is one that a cable with no switch leads to, or there is a switch.
    successor: Reg<Word<3>>,
    is_there: Reg<bool>,
    writes: Reg<bool>,
    /// Masks of planes that a hello and a fence are still to go by, and the one that is sent.
    hellos: Reg<Word<4>>,
    fences: Reg<Word<4>>,
    plane: Reg<Word<2>>,
    is_fencing: Reg<bool>,
    is_sending: Reg<bool>,
    answer: Signal<Local, Handshake>,
    closure: Signal<Local, Fence>,
    closed: Signal<Local, Word<4>>,
    closed_phases: Signal<Local, Word<4>>,
    greeted: Signal<Local, Word<4>>,
    found: Signal<Local, Findings>,
    is_ours: Signal<Local, bool>,
    is_welcome: Signal<Local, bool>,
    is_here: Signal<Local, bool>,
    path: Signal<Local, Path>,
    events: Signal<Local, PathEvents>,
    update: Signal<Local, PathUpdate>,
    calling: Signal<Local, Word<4>>,
    wants_fence: Signal<Local, bool>,
    fencing: Signal<Local, Word<4>>,
    phases: Signal<Local, Word<4>>,
    blocked: Signal<Local, Word<4>>,
    waiting: Signal<Local, Word<4>>,
    hello: Signal<Local, Handshake>,
    fence: Signal<Local, Fence>,
}

impl Connector {
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        Self {
            updates: many(planes),
            sessions: Ram::new(config.peers),
            tables: (0..planes).map(|_| Ram::new(config.peers)).collect(),
            paths: many(planes),
            rules: (0..planes).map(|_| PathRules::new(planes)).collect(),
            hellos: Reg::narrow(planes),
            fences: Reg::narrow(if planes > 1 { planes } else { 0 }),
            plane: Reg::narrow(clog2(planes)),
            ..Self::default()
        }
    }
}

impl Logic for Connector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, job, node, notice, visit, session, findings, now, elapsed);
        dff_setup!(self, clock, scale, successor, is_there, writes, hellos, fences, plane);
        dff_setup!(self, clock, is_fencing, is_sending);
        clock!(self, clock, sessions);
        self.now.d.next = self.now.q.val() + self.period.val();
        self.sessions.read.next = true;
        self.sessions.read_address.next = bits::<16>(self.node.q.val());
        self.sessions.write.next = self.writes.q.val();
        self.sessions.write_address.next = bits::<16>(self.node.q.val());
        self.sessions.write_data.next = self.session.q.val();
        self.answer.next = bits::<36>(self.notice.q.val()).into();
        self.closure.next = bits::<36>(self.notice.q.val()).into();
        self.closed.next = self.closure.val().planes;
        self.closed_phases.next = self.closure.val().phases;
        self.greeted.next = 0.into();
        if self.job.q.val().is_visit {
            self.greeted.next = self.visit.q.val().greeted;
        }
        self.found.next = self.findings.q.val();

        // A round trip of under two periods counts as none.
        self.elapsed.d.next = self.now.q.val()
            - (bits::<10>(self.answer.val().time_low)
                | (bits::<10>(self.answer.val().time_high) << TIME_LOW_BITS));
        self.scale.d.next = 0.into();
        for i in 1..10 {
            if self.elapsed.q.val().get_bit(i) {
                self.scale.d.next = (i + 1).into();
            }
        }
        self.is_there.d.next = !self.ends.val().is_up
            || self.node.q.val() == self.ends.val().far
            || self.node.q.val() == self.ends.val().own;

        self.calling.next = 0.into();
        self.wants_fence.next = false;
        self.fencing.next = 0.into();
        self.phases.next = 0.into();
        self.blocked.next = 0.into();
        for i in 0..self.paths.len() {
            dff_setup!(self, clock, paths[i]);
            clock!(self, clock, tables[i]);
            self.path.next = self.paths[i].q.val();
            self.update.next.valid = self.writes.q.val();
            self.update.next.node = self.node.q.val();
            self.update.next.path = self.path.val();
            self.updates[i].next = self.update.val();
            self.tables[i].read.next = true;
            self.tables[i].read_address.next = bits::<16>(self.node.q.val());
            self.tables[i].write.next = self.writes.q.val();
            self.tables[i].write_address.next = bits::<16>(self.node.q.val());
            self.tables[i].write_data.next = self.path.val();
            self.fencing.next = self.fencing.val().replace_bit(i, self.path.val().is_fencing);
            self.phases.next = self.phases.val().replace_bit(i, self.path.val().phase);
            self.blocked.next = self.blocked.val().replace_bit(i, self.path.val().is_blocked);

            self.is_here.next = self.job.q.val().plane == i;
            self.events.next.is_timed = self.job.q.val().is_visit && self.visit.q.val().is_timed;
            self.events.next.is_tick = self.job.q.val().is_visit && self.visit.q.val().is_tick;
            self.events.next.is_greeted = self.greeted.val().get_bit(i);
            self.events.next.is_wanted =
                self.job.q.val().is_call && self.job.q.val().kind == CallKind::Open;
            self.events.next.is_doubted = self.is_here.val()
                && self.job.q.val().is_call
                && self.job.q.val().kind == CallKind::Doubt;
            self.events.next.is_checked = self.is_here.val()
                && self.job.q.val().is_call
                && self.job.q.val().kind == CallKind::Check;
            self.events.next.is_fenced = self.is_here.val()
                && self.job.q.val().is_call
                && self.job.q.val().kind == CallKind::Fence;
            self.events.next.is_absent = self.is_here.val() && self.found.val().is_absent;
            self.events.next.is_answered = self.is_here.val() && self.found.val().is_answered;
            self.events.next.is_confirmed = self.is_here.val() && self.found.val().is_confirmed;
            self.events.next.is_unconfirmed = self.is_here.val() && self.found.val().is_unconfirmed;
            self.events.next.phase = self.answer.val().phase;
            self.events.next.scale = self.scale.q.val();
            self.events.next.is_closed = self.found.val().is_fence && self.closed.val().get_bit(i);
            self.events.next.closed_phase = self.closed_phases.val().get_bit(i);
            self.events.next.has_opened = self.found.val().opens;
            self.events.next.has_ended = self.found.val().ends;
            self.rules[i].path.next = self.path.val();
            self.rules[i].events.next = self.events.val();
            self.rules[i].is_open.next = self.session.q.val().is_open;
            self.rules[i].epoch.next = self.session.q.val().epoch;
            self.calling.next = self.calling.val().replace_bit(i, self.rules[i].calls.val());
            self.wants_fence.next = self.wants_fence.val() || self.rules[i].fences.val();
            if self.step.q.val() == Connecting::Fetch {
                self.paths[i].d.next = self.tables[i].read_data.val();
            } else if self.step.q.val() == Connecting::Apply {
                self.paths[i].d.next = self.rules[i].changed.val();
            }
            if self.job.q.val().is_visit && self.visit.q.val().clears {
                self.paths[i].d.next = 0.into();
            }
        }

        // What is sent. A path that must not come up yet is asked for in the phase that has been closed.
        self.hello.next = 0.into();
        self.hello.next.kind = Kind::Extended;
        self.hello.next.node = self.node.q.val();
        self.hello.next.topic = Topic::Hello;
        self.hello.next.time_low = self.now.q.val().get_bits::<TIME_LOW_BITS>(0);
        self.hello.next.time_high = self.now.q.val().get_bits::<4>(TIME_LOW_BITS);
        self.hello.next.epoch = self.session.q.val().epoch;
        self.hello.next.current = self.session.q.val().current;
        self.hello.next.phase =
            (self.phases.val() ^ self.blocked.val()).get_bit(self.plane.q.val());
        self.hello.next.is_first = self.greeted.val().get_bit(self.plane.q.val());
        self.fence.next = 0.into();
        self.fence.next.kind = Kind::Extended;
        self.fence.next.node = self.node.q.val();
        self.fence.next.topic = Topic::Fence;
        self.fence.next.planes = self.fencing.val();
        self.fence.next.phases = self.phases.val();
        self.fence.next.epoch = self.session.q.val().epoch;
        self.out.valid.next = self.is_sending.q.val();
        self.out.data.next = 0.into();
        self.out.data.next.plane = self.plane.q.val();
        self.out.data.next.message = bits::<36>(self.hello.val()).into();
        if self.is_fencing.q.val() {
            self.out.data.next.message = bits::<36>(self.fence.val()).into();
        }
        self.has_called.next = self.step.q.val() == Connecting::Choose
            && self.hellos.q.val().any()
            && !self.fences.q.val().any();
        self.has_heard.next = self.step.q.val() == Connecting::Apply && self.job.q.val().is_notice;
        self.is_idle.next = self.step.q.val() == Connecting::Take && !self.calls.valid.val();

        // The tables are cleared before anything else reads them.
        self.notices.ready.next =
            self.step.q.val() == Connecting::Take && !self.visits.data.val().clears;
        self.calls.ready.next = self.notices.ready.val() && !self.notices.valid.val();
        self.visits.ready.next = self.step.q.val() == Connecting::Take
            && (self.visits.data.val().clears
                || (!self.notices.valid.val() && !self.calls.valid.val()));
        self.is_welcome.next = self.answer.val().topic == Topic::Welcome;
        self.is_ours.next = self.job.q.val().is_notice
            && self.answer.val().topic != Topic::Fence
            && self.answer.val().epoch == self.session.q.val().epoch;
        self.waiting.next = self.hellos.q.val();
        if self.fences.q.val().any() {
            self.waiting.next = self.fences.q.val();
        }
        self.writes.d.next = false;
        match self.step.q.val() {
            Connecting::Take => {
                self.job.d.next.is_notice = self.notices.valid.val() && self.notices.ready.val();
                self.job.d.next.is_call = self.calls.valid.val() && self.calls.ready.val();
                self.job.d.next.is_visit = self.visits.valid.val() && self.visits.ready.val();
                self.job.d.next.kind = self.calls.data.val().kind;
                self.job.d.next.plane = self.calls.data.val().plane;
                self.notice.d.next = self.notices.data.val().message;
                self.visit.d.next = self.visits.data.val();
                self.node.d.next = self.calls.data.val().node;
                if self.visits.ready.val() {
                    self.node.d.next = self.visits.data.val().node;
                } else if self.notices.valid.val() {
                    self.node.d.next = self.notices.data.val().message.node;
                    self.job.d.next.plane = self.notices.data.val().plane;
                }
                if self.notices.valid.val() || self.calls.valid.val() || self.visits.valid.val() {
                    self.step.d.next = Connecting::Read;
                }
            }
            Connecting::Read => {
                self.step.d.next = Connecting::Fetch;
                if self.job.q.val().is_visit && self.visit.q.val().clears {
                    self.session.d.next = 0.into();
                    self.session.d.next.epoch = 1.into();
                    self.writes.d.next = true;
                    self.hellos.d.next = 0.into();
                    self.fences.d.next = 0.into();
                    self.step.d.next = Connecting::Choose;
                }
            }
            Connecting::Fetch => {
                self.session.d.next = self.sessions.read_data.val();
                self.step.d.next = Connecting::Judge;
            }
            Connecting::Judge => {
                self.findings.d.next.is_absent = self.job.q.val().is_notice
                    && self.answer.val().topic == Topic::Closed
                    && !self.answer.val().epoch.any();
                self.findings.d.next.is_fence = self.job.q.val().is_notice
                    && self.answer.val().topic == Topic::Fence
                    && self.session.q.val().is_open
                    && self.closure.val().epoch == self.session.q.val().epoch;
                self.findings.d.next.is_answered = self.is_ours.val();
                self.findings.d.next.opens = self.is_ours.val()
                    && !self.session.q.val().is_open
                    && self.is_welcome.val()
                    && self.answer.val().current == self.session.q.val().current;
                self.findings.d.next.is_confirmed = self.is_ours.val()
                    && self.is_welcome.val()
                    && self.answer.val().current == self.session.q.val().current;
                self.findings.d.next.is_unconfirmed = self.is_ours.val()
                    && self.session.q.val().is_open
                    && !self.is_welcome.val()
                    && self.answer.val().current == self.session.q.val().current;
                self.findings.d.next.ends = (self.is_ours.val()
                    && self.answer.val().current != self.session.q.val().current
                    && (self.session.q.val().is_open || !self.is_welcome.val()))
                    || (self.job.q.val().is_call
                        && self.job.q.val().kind == CallKind::Renew
                        && self.session.q.val().is_open);
                self.successor.d.next = self.session.q.val().epoch + 1;
                if self.session.q.val().epoch.all() {
                    self.successor.d.next = 1.into();
                }
                self.step.d.next = Connecting::Act;
            }
            Connecting::Act => {
                if self.found.val().opens {
                    self.session.d.next.is_open = true;
                    self.session.d.next.current = self.session.q.val().epoch;
                } else if self.found.val().ends {
                    self.session.d.next.is_open = false;
                    self.session.d.next.epoch = self.successor.q.val();
                    if self.job.q.val().is_notice && !self.is_welcome.val() {
                        self.session.d.next.current = self.answer.val().current;
                        if self.successor.q.val() == self.answer.val().current {
                            self.session.d.next.epoch = self.successor.q.val() + 1;
                            if self.successor.q.val().all() {
                                self.session.d.next.epoch = 1.into();
                            }
                        }
                    }
                }
                self.step.d.next = Connecting::Apply;
            }
            Connecting::Apply => {
                self.writes.d.next = true;
                self.hellos.d.next = 0.into();
                self.fences.d.next = 0.into();
                if self.is_there.q.val() {
                    self.hellos.d.next = self.calling.val() & self.link_up.val();
                }
                if self.wants_fence.val() {
                    self.fences.d.next = self.link_up.val();
                }
                self.step.d.next = Connecting::Choose;
            }
            Connecting::Choose => {
                self.is_fencing.d.next = self.fences.q.val().any();
                for i in 0..self.paths.len() {
                    if self.waiting.val().get_bit(i) {
                        self.plane.d.next = i.into();
                    }
                }
                self.step.d.next = Connecting::Take;
                if self.waiting.val().any() {
                    self.is_sending.d.next = true;
                    self.step.d.next = Connecting::Send;
                }
            }
            Connecting::Send => {
                if self.out.ready.val() {
                    if self.is_fencing.q.val() {
                        self.fences.d.next =
                            self.fences.q.val().replace_bit(self.plane.q.val(), false);
                    } else {
                        self.hellos.d.next =
                            self.hellos.q.val().replace_bit(self.plane.q.val(), false);
                    }
                    self.is_sending.d.next = false;
                    self.step.d.next = Connecting::Choose;
                }
            }
        }
        if self.reset.val() {
            self.step.d.next = Connecting::Take;
            self.is_sending.d.next = false;
        }
    }
}
