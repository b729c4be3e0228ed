//! What to do about a stripe.

use super::records::{History, Path, Progress, Round};
use super::retry_timer::Alarm;
use crate::Config;
use crate::prelude::*;
use crate::wire::Generation;

/// What the retry engine is to do.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Action {
    Nothing,
    Probe,
    /// Ask for the path; ask the target to close it.
    Call,
    Fence,
    /// Start a new round, and announce it.
    Repair,
    /// Start one that waits for its path; the same, and have that path tested.
    Park,
    Doubt,
    /// Leave the stripe to another plane; end it, as it can't succeed.
    HandBack,
    GiveUp,
}

layout! {
    struct Findings {
        is_up: bool,
        /// The path has the round's session; it has another.
        same_session: bool,
        new_session: bool,
        /// The switch or the target has turned the round away, or its path has long been silent.
        is_troubled: bool,
        /// Nothing more is to be expected of it.
        is_over: bool,
        history: History,
    }
}

/// The rules of recovery. A stripe is tried until it is exhausted, through any outage. It is given up only
/// when that is certain: if it never left and its peer is absent, or if a chunk of it may have reached a
/// target that has since forgotten its session. It leaves a plane only once no chunk of it can arrive by that.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct RetryPolicy {
    pub clock: Signal<In, Clock>,
    pub is_read: Signal<In, bool>,
    pub round: Signal<In, Round>,
    pub progress: Signal<In, Progress>,
    pub path: Signal<In, Path>,
    pub alarm: Signal<In, Alarm>,
    pub link_up: Signal<In, bool>,
    /// The round has sent a chunk; its last chunk is known to be lost; the operation is out of time.
    pub has_sent: Signal<In, bool>,
    pub is_lost: Signal<In, bool>,
    pub is_exhausted: Signal<In, bool>,
    pub action: Signal<Out, Action>,
    /// That of the stripe's next round.
    pub history: Signal<Out, History>,
    findings: Reg<Findings>,
    has_planes: Param<bool>,
    generation: Signal<Local, Generation>,
    past: Signal<Local, History>,
    found: Signal<Local, Findings>,
    never_left: Signal<Local, bool>,
    is_absent: Signal<Local, bool>,
}

impl RetryPolicy {
    pub fn new(config: &Config) -> Self {
        Self { has_planes: Param::new(config.planes > 1), ..Self::default() }
    }
}

impl Logic for RetryPolicy {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, findings);
        // The switch's refusal names no round, so it is known to be of this one only if that is the first.
        self.generation.next = self.round.val().generation.into();
        self.never_left.next = self.round.val().is_parked
            || (self.progress.val().is_bounced
                && !self.round.val().was_announced
                && !self.progress.val().has_status);
        self.past.next.was_announced = self.round.val().was_announced || !self.never_left.val();
        self.past.next.was_sent = self.round.val().was_sent
            || (self.has_sent.val()
                && !self.is_read.val()
                && !self.never_left.val()
                && !self.progress.val().is_void);
        self.past.next.epoch = self.generation.val().epoch;
        self.findings.d.next.history = self.past.val();
        self.findings.d.next.is_up = self.link_up.val() && self.path.val().is_up;
        self.findings.d.next.same_session =
            self.path.val().is_open && self.path.val().epoch == self.generation.val().epoch;
        self.findings.d.next.new_session =
            self.path.val().is_open && self.path.val().epoch != self.generation.val().epoch;
        self.findings.d.next.is_troubled = self.progress.val().is_refused
            || self.progress.val().is_bounced
            || (self.has_planes.val() && self.alarm.val().is_silent);
        self.findings.d.next.is_over =
            self.progress.val().is_over || self.is_lost.val() || self.alarm.val().retries;

        self.found.next = self.findings.q.val();
        self.history.next = self.found.val().history;
        self.is_absent.next = !self.link_up.val() || self.path.val().is_absent;
        self.action.next = Action::Nothing;
        if self.progress.val().is_closed {
            self.action.next = Action::Nothing;
        } else if self.found.val().history.was_sent && self.found.val().new_session {
            // Its refusal may still be on its way, if there is a link.
            if self.alarm.val().is_quiet
                || self.round.val().is_parked
                || (self.has_planes.val() && !self.link_up.val())
            {
                self.action.next = Action::GiveUp;
            }
        } else if self.round.val().is_parked
            || (self.has_planes.val()
                && !self.link_up.val()
                && (!self.found.val().history.was_sent || self.found.val().same_session))
        {
            // With no link a round can send nothing more, so it needn't be parked before it leaves.
            if self.found.val().is_up {
                if !self.is_exhausted.val() {
                    self.action.next = Action::Repair;
                }
            } else if self.has_planes.val()
                && (!self.found.val().history.was_sent
                    || (self.found.val().same_session
                        && self.path.val().phase != self.round.val().phase))
            {
                self.action.next = Action::HandBack;
            } else if self.has_planes.val() && self.found.val().same_session {
                if !self.path.val().is_fencing {
                    self.action.next = Action::Fence;
                }
            } else if self.is_absent.val() && !self.found.val().history.was_announced {
                self.action.next = Action::GiveUp;
            } else if !self.path.val().is_calling {
                self.action.next = Action::Call;
            }
        } else if self.found.val().is_troubled {
            self.action.next = Action::Park;
            if self.found.val().is_up && self.found.val().same_session {
                self.action.next = Action::Doubt;
            }
        } else if !self.found.val().is_up {
            if self.found.val().is_over
                || self.alarm.val().is_quiet
                || self.is_absent.val()
                || self.path.val().is_fencing
            {
                self.action.next = Action::Park;
            }
        } else if !self.is_exhausted.val() {
            if self.found.val().is_over {
                self.action.next = Action::Repair;
            } else if self.alarm.val().probes {
                self.action.next = Action::Probe;
            }
        }
    }
}
