//! The round of all peers.

use crate::Config;
use crate::prelude::*;

constants! {
    /// Retry periods after which a plane is shown as up, whether or not its hellos have been answered.
    GREETING_PERIODS = 4;
}

layout! {
    /// What is to be done about each peer in this round.
    pub struct Visit {
        node: Word<10>,
        /// It is the round after reset; a retry period has passed; a tick has.
        clears: bool,
        is_timed: bool,
        is_tick: bool,
        /// The planes whose link has come up.
        greeted: Word<4>,
    }
}

/// Has the connector visit every peer: after reset, in each retry period, and when a link comes up. Each
/// node takes the peers in an order of its own, so that their hellos don't all meet at one port.
///
/// A plane is shown as up once its greeting has been answered, so that the first commands find their sessions.
///
/// Latency: that of the connector for each peer.
#[derive(Default, LogicBlock, Settle)]
pub struct PeerSweep {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub period: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub node_id: Signal<In, Word<10>>,
    /// A bit for each plane: its link is up; the same, once the tables have been cleared; once it is greeted.
    pub link_up: Signal<In, Word<4>>,
    pub usable: Signal<Out, Word<4>>,
    pub greeted: Signal<Out, Word<4>>,
    pub visits: Source<Visit>,
    pub has_called: Signal<In, bool>,
    pub has_heard: Signal<In, bool>,
    pub is_idle: Signal<In, bool>,
    round: Reg<Visit>,
    is_sweeping: Reg<bool>,
    is_offering: Reg<bool>,
    count: Reg<Word<10>>,
    own: Reg<Word<10>>,
    is_cleared: Reg<bool>,
    /// What the next round is to do.
    has_period: Reg<bool>,
    has_tick: Reg<bool>,
    /// Masks of planes: up in the cycle before, still to be greeted, and shown as up.
    was_up: Reg<Word<4>>,
    ungreeted: Reg<Word<4>>,
    shown: Reg<Word<4>>,
    /// Since the last link came up: the hellos that have no answer, and the retry periods.
    unanswered: Reg<Word<12>>,
    waited: Reg<Word<3>>,
    peer_bits: Param<Word<4>>,
    peers: Param<Word<10>>,
    up: Signal<Local, Word<4>>,
    rising: Signal<Local, Word<4>>,
    starts: Signal<Local, bool>,
}

impl PeerSweep {
    pub fn new(config: &Config) -> Self {
        let [was_up, ungreeted, shown] = [config.planes; 3].map(Reg::narrow);
        Self {
            count: Reg::narrow(config.peer_bits() + 1),
            own: Reg::narrow(config.peer_bits()),
            was_up,
            ungreeted,
            shown,
            unanswered: Reg::narrow(config.peer_bits() + 3),
            peer_bits: Param::new(config.peer_bits()),
            peers: Param::new(config.peers),
            ..Self::default()
        }
    }
}

impl Logic for PeerSweep {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            round,
            is_sweeping,
            is_offering,
            count,
            own,
            is_cleared,
            has_period
        );
        dff_setup!(self, clock, has_tick, was_up, ungreeted, shown, unanswered, waited);
        self.up.next = 0.into();
        if self.is_cleared.q.val() {
            self.up.next = self.link_up.val();
        }
        self.was_up.d.next = self.up.val();
        self.usable.next = self.was_up.q.val();
        self.rising.next = self.up.val() & !self.was_up.q.val();
        self.starts.next = !self.is_sweeping.q.val()
            && (self.has_period.q.val()
                || self.ungreeted.q.val().any()
                || !self.is_cleared.q.val());
        self.has_period.d.next =
            self.period.val() || (self.has_period.q.val() && !self.starts.val());
        self.has_tick.d.next = self.tick.val() || (self.has_tick.q.val() && !self.starts.val());
        self.ungreeted.d.next = self.ungreeted.q.val() | self.rising.val();

        self.visits.valid.next = self.is_offering.q.val();
        self.visits.data.next = self.round.q.val();
        if self.starts.val() {
            self.round.d.next.clears = !self.is_cleared.q.val();
            self.round.d.next.is_timed = self.has_period.q.val();
            self.round.d.next.is_tick = self.has_tick.q.val();
            self.round.d.next.greeted = self.ungreeted.q.val();
            self.ungreeted.d.next = self.rising.val();
            self.own.d.next = self.node_id.val();
            self.count.d.next = 0.into();
            self.is_sweeping.d.next = true;
        } else if self.is_offering.q.val() {
            self.is_offering.d.next = !self.visits.ready.val();
        } else if self.count.q.val().get_bit(self.peer_bits.val()) {
            self.is_sweeping.d.next = false;
            self.is_cleared.d.next = true;
            self.round.d.next.clears = false;
            self.round.d.next.greeted = 0.into();
        } else if self.is_sweeping.q.val() {
            self.round.d.next.node = self.count.q.val() ^ self.own.q.val();
            self.is_offering.d.next = (self.count.q.val() ^ self.own.q.val()) < self.peers.val();
            self.count.d.next = self.count.q.val() + 1;
        }

        if self.has_called.val() {
            self.unanswered.d.next = self.unanswered.q.val() + 1;
        } else if self.has_heard.val() && self.unanswered.q.val().any() {
            self.unanswered.d.next = self.unanswered.q.val() - 1;
        }
        self.waited.d.next =
            self.waited.q.val() + (self.period.val() && self.waited.q.val() != GREETING_PERIODS);
        self.shown.d.next = self.shown.q.val() & self.up.val();
        if self.waited.q.val() == GREETING_PERIODS
            || (self.is_idle.val()
                && !self.unanswered.q.val().any()
                && !(self.ungreeted.q.val() | self.round.q.val().greeted).any())
        {
            self.shown.d.next = self.was_up.q.val() & self.up.val();
        }
        if self.rising.val().any() {
            self.waited.d.next = 0.into();
            if !self.was_up.q.val().any() {
                self.unanswered.d.next = 0.into();
            }
        }
        self.greeted.next = self.shown.q.val();

        if self.reset.val() {
            self.is_cleared.d.next = false;
            self.is_sweeping.d.next = false;
            self.is_offering.d.next = false;
            self.round.d.next.clears = true;
            self.was_up.d.next = 0.into();
            self.shown.d.next = 0.into();
        }
    }
}
