//! The target's side of sessions, paths and probes.

use super::records::{Call, CallKind, Received};
use crate::Config;
use crate::common::{Ram, many};
use crate::node::records::Name;
use crate::node::target::{Answer, Gate, GateUpdate, Presence, Query, Role};
use crate::prelude::*;
use crate::wire::{Fence, Handshake, Notice, SessionValue, Short, Topic};

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Accepting {
    Clear,
    Take,
    Read,
    Fetch,
    Judge,
    Close,
    Wait,
    Ask,
    Search,
    Decide,
    Open,
    Answer,
    CallBack,
}

/// Answers hellos, fences and probes, one at a time.
///
/// A hello that asks for a new session names the one that it replaces, so a copy of it changes nothing. The
/// old session's gates close at once, and the new one's open when nothing of that peer is left in the target.
/// A fence closes one phase of a path likewise. Until then neither is answered, and the initiator asks again.
///
/// Latency: 6 cycles, and one for each chunk that is searched. It takes a cycle a peer after reset.
#[derive(Default, LogicBlock, Settle)]
pub struct Acceptor {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub notices: Sink<Received>,
    /// One of each for each plane.
    pub updates: Vec<Signal<Out, GateUpdate>>,
    pub presence: Vec<Signal<In, Presence>>,
    pub has_gates: Signal<Out, bool>,
    pub query: Signal<Out, Query>,
    pub is_owed: Signal<In, bool>,
    pub answers: Source<Answer>,
    pub calls: Source<Call>,
    tables: Vec<Ram<Gate>>,
    gates: Vec<Reg<Gate>>,
    step: Reg<Accepting>,
    message: Reg<Short>,
    plane: Reg<Word<2>>,
    /// Counts the peers that have been cleared, and the cycles of a wait.
    counter: Reg<Word<10>>,
    is_ready: Reg<bool>,
    writes: Reg<bool>,
    starts: Reg<bool>,
    /// The peer's epoch as the notice came; the hello asks to replace it; to confirm it, and may.
    epoch: Reg<Word<3>>,
    opens: Reg<bool>,
    confirms: Reg<bool>,
    /// Masks of planes: still being searched, and with a chunk of the peer or the operation.
    searching: Reg<Word<4>>,
    occupied: Reg<Word<4>>,
    is_waiting: Reg<bool>,
    is_answering: Reg<bool>,
    peer_bits: Param<Word<4>>,
    peers: Param<Word<10>>,
    plane_mask: Param<Word<4>>,
    name: Signal<Local, Name>,
    hello: Signal<Local, Handshake>,
    fence: Signal<Local, Fence>,
    notice: Signal<Local, Notice>,
    probe: Signal<Local, SessionValue>,
    gate: Signal<Local, Gate>,
    changed: Signal<Local, Gate>,
    next_gates: Vec<Signal<Local, Gate>>,
    update: Signal<Local, GateUpdate>,
    found: Signal<Local, Presence>,
    welcome: Signal<Local, Handshake>,
    fenced: Signal<Local, Fence>,
    queued: Signal<Local, Notice>,
    reply: Signal<Local, Short>,
    fence_planes: Signal<Local, Word<4>>,
    fence_phases: Signal<Local, Word<4>>,
    still_searching: Signal<Local, Word<4>>,
    has_chunks: Signal<Local, Word<4>>,
    has_request: Signal<Local, bool>,
    is_barred: Signal<Local, bool>,
    is_hello: Signal<Local, bool>,
    is_probe: Signal<Local, bool>,
}

impl Acceptor {
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        let [searching, occupied] = [planes; 2].map(Reg::narrow);
        Self {
            updates: many(planes),
            presence: many(planes),
            tables: (0..planes).map(|_| Ram::new(config.peers)).collect(),
            gates: many(planes),
            next_gates: many(planes),
            plane: Reg::narrow(clog2(planes)),
            counter: Reg::narrow(config.peer_bits() + 1),
            searching,
            occupied,
            peer_bits: Param::new(config.peer_bits()),
            peers: Param::new(config.peers),
            plane_mask: Param::new(Word::ones(planes)),
            ..Self::default()
        }
    }
}

impl Logic for Acceptor {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, message, plane, counter, is_ready, writes, starts, epoch);
        dff_setup!(self, clock, opens, confirms, searching, occupied, is_waiting, is_answering);
        self.hello.next = bits::<36>(self.message.q.val()).into();
        self.fence.next = bits::<36>(self.message.q.val()).into();
        self.fence_planes.next = self.fence.val().planes;
        self.fence_phases.next = self.fence.val().phases;
        self.notice.next = self.message.q.val().argument.into();
        self.probe.next = self.notice.val().value.into();
        self.is_hello.next = self.notice.val().topic == Topic::Hello;
        self.is_probe.next = self.notice.val().topic == Topic::Probe;
        self.has_gates.next = self.is_ready.q.val();
        self.notices.ready.next = self.step.q.val() == Accepting::Take;
        self.name.next.node = self.message.q.val().node;
        self.name.next.tag = self.message.q.val().tag;
        self.query.next.starts = self.starts.q.val();
        self.query.next.name = self.name.val();
        self.query.next.any_tag = !self.is_probe.val();

        self.is_barred.next = false;
        self.still_searching.next = 0.into();
        self.has_chunks.next = 0.into();
        self.has_request.next = false;
        for i in 0..self.gates.len() {
            dff_setup!(self, clock, gates[i]);
            clock!(self, clock, tables[i]);
            self.gate.next = self.gates[i].q.val();
            self.update.next.valid = self.writes.q.val();
            self.update.next.node = self.message.q.val().node;
            self.update.next.gate = self.gate.val();
            self.updates[i].next = self.update.val();
            self.tables[i].write.next = self.writes.q.val();
            self.tables[i].write_address.next = bits::<16>(self.message.q.val().node);
            self.tables[i].write_data.next = self.gate.val();
            self.tables[i].read.next = true;
            self.tables[i].read_address.next = bits::<16>(self.message.q.val().node);
            if self.plane.q.val() == i {
                self.is_barred.next = (self.gate.val().is_fenced
                    && self.gate.val().phase == self.hello.val().phase)
                    || (self.gate.val().is_open && self.gate.val().phase != self.hello.val().phase);
            }
            self.found.next = self.presence[i].val();
            self.still_searching.next =
                self.still_searching.val().replace_bit(i, self.found.val().is_searching);
            self.has_chunks.next = self.has_chunks.val().replace_bit(i, self.found.val().has_write);
            self.has_request.next = self.has_request.val() || self.found.val().has_read;

            self.changed.next = self.gate.val();
            match self.step.q.val() {
                Accepting::Clear => self.changed.next = 0.into(),
                Accepting::Fetch => self.changed.next = self.tables[i].read_data.val(),
                Accepting::Close => {
                    if self.is_hello.val() {
                        self.changed.next.is_open = false;
                    } else if self.fence_planes.val().get_bit(i)
                        && !(self.gate.val().is_open
                            && self.gate.val().phase != self.fence_phases.val().get_bit(i))
                    {
                        self.changed.next.is_open = false;
                        self.changed.next.is_fenced = true;
                        self.changed.next.phase = self.fence_phases.val().get_bit(i);
                    }
                }
                Accepting::Open => {
                    self.changed.next.epoch = self.hello.val().epoch;
                    if self.opens.q.val() || self.plane.q.val() == i {
                        self.changed.next.is_open = self.plane.q.val() == i;
                        self.changed.next.is_fenced = false;
                        self.changed.next.phase = self.hello.val().phase;
                    }
                }
                _ => {}
            }
            self.next_gates[i].next = self.changed.val();
            self.gates[i].d.next = self.next_gates[i].val();
        }

        self.welcome.next = self.hello.val();
        self.welcome.next.topic = Topic::Closed;
        if self.opens.q.val() || self.confirms.q.val() {
            self.welcome.next.topic = Topic::Welcome;
        }
        self.welcome.next.current = self.epoch.q.val();
        self.fenced.next = self.fence.val();
        self.fenced.next.planes = self.fence_planes.val() & !self.occupied.q.val();
        self.fenced.next.is_answer = true;
        self.queued.next = self.notice.val();
        self.queued.next.topic = Topic::Queued;
        self.answers.valid.next = self.is_answering.q.val();
        self.answers.data.next = 0.into();
        self.reply.next = self.message.q.val();
        if self.is_hello.val() {
            self.reply.next = bits::<36>(self.welcome.val()).into();
            if self.opens.q.val() {
                self.answers.data.next.role = Role::Forget;
            }
        } else if !self.is_probe.val() {
            self.reply.next = bits::<36>(self.fenced.val()).into();
        } else if self.is_waiting.q.val() {
            self.reply.next.argument = self.queued.val().into();
        } else {
            self.answers.data.next.role = Role::Probe;
        }
        self.answers.data.next.message = self.reply.val();
        self.answers.data.next.plane = self.plane.q.val();
        self.answers.data.next.count = self.probe.val().count;
        self.calls.valid.next = self.step.q.val() == Accepting::CallBack;
        self.calls.data.next.kind = CallKind::Check;
        self.calls.data.next.node = self.message.q.val().node;
        self.calls.data.next.plane = self.plane.q.val();

        self.writes.d.next = false;
        self.starts.d.next = false;
        match self.step.q.val() {
            Accepting::Clear => {
                self.message.d.next.node = self.counter.q.val();
                self.counter.d.next = self.counter.q.val() + 1;
                self.writes.d.next = true;
                if self.counter.q.val().get_bit(self.peer_bits.val()) {
                    self.writes.d.next = false;
                    self.is_ready.d.next = true;
                    self.step.d.next = Accepting::Take;
                }
            }
            Accepting::Take => {
                self.message.d.next = self.notices.data.val().message;
                self.plane.d.next = self.notices.data.val().plane;
                if self.notices.valid.val() {
                    self.step.d.next = Accepting::Read;
                }
            }
            Accepting::Read => {
                self.step.d.next = Accepting::Fetch;
                if self.message.q.val().node >= self.peers.val() {
                    self.step.d.next = Accepting::Take;
                } else if self.is_probe.val() {
                    self.starts.d.next = true;
                    self.step.d.next = Accepting::Ask;
                }
            }
            Accepting::Fetch => {
                self.epoch.d.next = self.tables[0].read_data.val().epoch;
                self.step.d.next = Accepting::Judge;
            }
            Accepting::Judge => {
                self.opens.d.next = false;
                self.confirms.d.next = false;
                self.step.d.next = Accepting::Take;
                if !self.is_hello.val() {
                    if self.fence.val().epoch == self.epoch.q.val() {
                        self.step.d.next = Accepting::Close;
                    }
                } else if self.hello.val().current != self.epoch.q.val() {
                    self.is_answering.d.next = true;
                    self.step.d.next = Accepting::Answer;
                } else if self.hello.val().epoch != self.epoch.q.val() {
                    // With no session there is nothing to wait for.
                    self.opens.d.next = true;
                    self.step.d.next = Accepting::Open;
                    if self.epoch.q.val().any() {
                        self.step.d.next = Accepting::Close;
                    }
                } else if !self.is_barred.val() {
                    self.confirms.d.next = true;
                    self.step.d.next = Accepting::Open;
                }
            }
            // A chunk that has just passed its gate takes some cycles to show in the queue.
            Accepting::Close => {
                self.writes.d.next = true;
                self.counter.d.next = 0.into();
                self.step.d.next = Accepting::Wait;
            }
            Accepting::Wait => {
                self.counter.d.next = self.counter.q.val() + 1;
                if self.counter.q.val().get_bits::<2>(0).all() {
                    self.starts.d.next = true;
                    self.step.d.next = Accepting::Ask;
                }
            }
            Accepting::Ask => {
                self.searching.d.next = self.plane_mask.val();
                self.step.d.next = Accepting::Search;
            }
            Accepting::Search => {
                self.searching.d.next = self.searching.q.val() & self.still_searching.val();
                self.occupied.d.next = self.has_chunks.val();
                self.is_waiting.d.next = self.has_chunks.val().any() || self.is_owed.val();
                if self.is_probe.val() && self.probe.val().flag {
                    self.is_waiting.d.next = self.has_request.val();
                }
                if !self.searching.q.val().any() {
                    self.step.d.next = Accepting::Decide;
                }
            }
            Accepting::Decide => {
                if self.is_hello.val() && !self.is_waiting.q.val() {
                    self.step.d.next = Accepting::Open;
                } else if self.is_hello.val() && self.hello.val().is_first {
                    self.step.d.next = Accepting::CallBack;
                } else if self.is_hello.val()
                    || (self.is_probe.val() && self.probe.val().flag && !self.is_waiting.q.val())
                {
                    self.step.d.next = Accepting::Take;
                } else {
                    self.is_answering.d.next = true;
                    self.step.d.next = Accepting::Answer;
                }
            }
            Accepting::Open => {
                self.writes.d.next = true;
                self.is_answering.d.next = true;
                self.step.d.next = Accepting::Answer;
            }
            Accepting::Answer => {
                if self.answers.ready.val() {
                    self.is_answering.d.next = false;
                    self.step.d.next = Accepting::Take;
                    if self.is_hello.val() && self.hello.val().is_first {
                        self.step.d.next = Accepting::CallBack;
                    }
                }
            }
            Accepting::CallBack => {
                if self.calls.ready.val() {
                    self.step.d.next = Accepting::Take;
                }
            }
        }
        if self.reset.val() {
            self.step.d.next = Accepting::Clear;
            self.counter.d.next = 0.into();
            self.is_ready.d.next = false;
            self.is_answering.d.next = false;
        }
    }
}
