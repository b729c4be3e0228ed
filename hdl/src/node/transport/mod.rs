//! End-to-end recovery, on one plane or several. `docs/design/recovery.md` describes the protocol.
//!
//! Each plane's retry engine is in its initiator. This is what all planes share.

mod acceptor;
mod connector;
mod counts;
mod notices;
mod path_rules;
mod peer_sweep;
mod records;
mod response_cache;
mod sequence;

pub use acceptor::Acceptor;
pub use connector::Connector;
pub use counts::Counts;
pub use notices::Notices;
pub use path_rules::{PathEvents, PathRules};
pub use peer_sweep::{PeerSweep, Visit};
pub use records::*;
pub use response_cache::ResponseCache;
pub use sequence::{GapDetector, SendLog};

use super::initiator::PathUpdate;
use super::link::Ends;
use super::target::{Answer, GateUpdate, Presence, Query};
use crate::Config;
use crate::common::{Gather, Merge, Ticker, many};
use crate::prelude::*;
use crate::wire::{Fence, Notice, Short, Topic};

bus! {
    /// One plane's part in recovery, from that plane's side.
    pub struct Recovery / RecoverySide {
        /// Its link is up; and the sessions' tables can be used; a retry period ends.
        link_up: Out = bool,
        is_usable: In = bool,
        period: In = bool,
        /// A notice has come; one is given back, as it is about that plane's losses.
        notice_valid: Out = bool,
        notice: Out = Short,
        loss_valid: In = bool,
        loss_ready: Out = bool,
        loss: In = Short,
        call_valid: Out = bool,
        call_ready: In = bool,
        call: Out = Call,
        paths: In = PathUpdate,
        gates: In = GateUpdate,
        has_gates: In = bool,
        query: In = Query,
        presence: Out = Presence,
    }
}

constants! {
    /// The connector's callers, most urgent first. The planes come last, one after another.
    CHECK_CALLER = 0;
    pub(super) RENEWAL_CALLER = 0;
    pub(super) STRIPER_CALLER = 1;
    PLANE_CALLERS = 3;
}

/// The sessions and the paths, on the initiator's side and on the target's, and the queue of the notices that
/// they answer. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Sessions {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The node has a new id, which ends its sessions as a reset does.
    pub renumbered: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    pub node_id: Signal<In, Word<10>>,
    pub planes: Vec<RecoverySide>,
    /// From the counts, and from the striper.
    pub calls: Vec<Sink<Call>>,
    /// A bit for each plane: commands may use it; its greeting has been answered.
    pub usable: Signal<Out, Word<4>>,
    pub greeted: Signal<Out, Word<4>>,
    pub query: Signal<Out, Query>,
    pub is_owed: Signal<In, bool>,
    pub hellos: Source<Answer>,
    pub answers: Source<Answer>,
    periods: Ticker,
    inbox: Gather<Short>,
    acceptor: Acceptor,
    callers: Merge<Call>,
    connector: Connector,
    sweep: PeerSweep,
    peers: Param<Word<10>>,
    received: Signal<Local, Received>,
    notice: Signal<Local, Notice>,
    fence: Signal<Local, Fence>,
    call: Signal<Local, Call>,
    link_up: Signal<Local, Word<4>>,
    is_loss: Signal<Local, bool>,
    is_question: Signal<Local, bool>,
    is_answer: Signal<Local, bool>,
    is_taken: Signal<Local, bool>,
    forgets: Signal<Local, bool>,
}

impl Sessions {
    pub fn new(config: &Config) -> Self {
        Self {
            planes: many(config.planes),
            calls: many(PLANE_CALLERS - 1),
            periods: Ticker::new(config.retry_cycles),
            inbox: Gather::new(config.planes, (4 * config.peers).max(2 * config.tags).min(512)),
            acceptor: Acceptor::new(config),
            callers: Merge::new(PLANE_CALLERS + config.planes).spaced(),
            connector: Connector::new(config),
            sweep: PeerSweep::new(config),
            peers: Param::new(config.peers),
            ..Self::default()
        }
    }
}

impl Logic for Sessions {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, periods, inbox, acceptor, callers, connector, sweep);
        self.forgets.next = self.reset.val() || self.renumbered.val();
        self.periods.reset.next = self.reset.val();
        self.inbox.reset.next = self.forgets.val();
        self.received.next.message = self.inbox.out.data.val();
        self.received.next.plane = self.inbox.origin.val();
        self.notice.next = self.inbox.out.data.val().argument.into();
        self.fence.next = bits::<36>(self.inbox.out.data.val()).into();
        self.is_loss.next =
            self.notice.val().topic == Topic::Gap || self.notice.val().topic == Topic::Lost;
        self.is_question.next = self.notice.val().topic == Topic::Probe
            || self.notice.val().topic == Topic::Hello
            || (self.notice.val().topic == Topic::Fence && !self.fence.val().is_answer);
        self.is_answer.next = self.inbox.out.data.val().node < self.peers.val()
            && (self.notice.val().topic == Topic::Welcome
                || self.notice.val().topic == Topic::Closed
                || (self.notice.val().topic == Topic::Fence && self.fence.val().is_answer));
        self.is_taken.next = true;
        if self.is_question.val() {
            self.is_taken.next = self.acceptor.notices.ready.val();
        } else if self.is_answer.val() {
            self.is_taken.next = self.connector.notices.ready.val();
        }

        self.link_up.next = 0.into();
        for i in 0..self.planes.len() {
            self.link_up.next = self.link_up.val().replace_bit(i, self.planes[i].link_up.val());
            self.planes[i].is_usable.next = self.sweep.usable.val().get_bit(i);
            self.planes[i].period.next = self.periods.tick.val();
            self.inbox.push[i].next = self.planes[i].notice_valid.val();
            self.inbox.push_data[i].next = self.planes[i].notice.val();
            self.planes[i].loss_valid.next =
                self.inbox.out.valid.val() && self.is_loss.val() && self.inbox.origin.val() == i;
            self.planes[i].loss.next = self.inbox.out.data.val();
            if self.is_loss.val() && self.inbox.origin.val() == i {
                self.is_taken.next = self.planes[i].loss_ready.val();
            }
            self.call.next = self.planes[i].call.val();
            self.call.next.plane = i.into();
            self.callers.inputs[PLANE_CALLERS + i].valid.next = self.planes[i].call_valid.val();
            self.callers.inputs[PLANE_CALLERS + i].data.next = self.call.val();
            self.planes[i].call_ready.next = self.callers.inputs[PLANE_CALLERS + i].ready.val();
            self.planes[i].paths.next = self.connector.updates[i].val();
            self.planes[i].gates.next = self.acceptor.updates[i].val();
            self.planes[i].has_gates.next = self.acceptor.has_gates.val();
            self.planes[i].query.next = self.acceptor.query.val();
            self.acceptor.presence[i].next = self.planes[i].presence.val();
        }
        self.inbox.out.ready.next = self.is_taken.val();

        self.acceptor.reset.next = self.forgets.val();
        self.acceptor.notices.valid.next = self.inbox.out.valid.val() && self.is_question.val();
        self.acceptor.notices.data.next = self.received.val();
        self.query.next = self.acceptor.query.val();
        self.acceptor.is_owed.next = self.is_owed.val();
        Source::<Answer>::link(&mut self.answers, &mut self.acceptor.answers);

        self.callers.reset.next = self.forgets.val();
        Source::<Call>::join(&mut self.acceptor.calls, &mut self.callers.inputs[CHECK_CALLER]);
        for i in 0..self.calls.len() {
            Sink::<Call>::link(&mut self.calls[i], &mut self.callers.inputs[i + 1]);
        }
        self.connector.reset.next = self.forgets.val();
        self.connector.period.next = self.periods.tick.val();
        self.connector.link_up.next = self.sweep.usable.val();
        self.connector.ends.next = self.ends.val();
        self.connector.notices.valid.next = self.inbox.out.valid.val() && self.is_answer.val();
        self.connector.notices.data.next = self.received.val();
        Source::<Call>::join(&mut self.callers.out, &mut self.connector.calls);
        Source::<Visit>::join(&mut self.sweep.visits, &mut self.connector.visits);
        Source::<Answer>::link(&mut self.hellos, &mut self.connector.out);

        self.sweep.reset.next = self.forgets.val();
        self.sweep.period.next = self.periods.tick.val();
        self.sweep.tick.next = self.tick.val();
        self.sweep.node_id.next = self.node_id.val();
        self.sweep.link_up.next = self.link_up.val();
        self.sweep.has_called.next = self.connector.has_called.val();
        self.sweep.has_heard.next = self.connector.has_heard.val();
        self.sweep.is_idle.next = self.connector.is_idle.val();
        self.usable.next = self.sweep.usable.val();
        self.greeted.next = self.sweep.greeted.val();
    }
}
