//! How one path changes.

use crate::node::initiator::Path;
use crate::prelude::*;

constants! {
    /// Ticks that outlast any chunk which was on its way when its path was fenced.
    QUARANTINE_TICKS = 4;
}

layout! {
    /// What has happened to a peer, as one of its paths sees it.
    pub struct PathEvents {
        /// A retry period has passed; a tick has; this plane's link has come up.
        is_timed: bool,
        is_tick: bool,
        is_greeted: bool,
        /// An operation wants a path; this one is doubted; it is to be tested; to be fenced.
        is_wanted: bool,
        is_doubted: bool,
        is_checked: bool,
        is_fenced: bool,
        /// Through this plane: the switch says that there is no such node; the target has answered.
        is_absent: bool,
        is_answered: bool,
        /// That answer confirms the path in this phase, or else only the session.
        is_confirmed: bool,
        is_unconfirmed: bool,
        phase: bool,
        scale: Word<4>,
        /// The target has closed it in this phase.
        is_closed: bool,
        closed_phase: bool,
        /// The session has begun, and so the other paths are to be confirmed; it has ended.
        has_opened: bool,
        has_ended: bool,
    }
}

/// A path is up once the target has confirmed it in the present session. A fence takes it down, and when
/// that is confirmed it may come up in its other phase: at once, unless that one was fenced lately too.
///
/// A path that has no stripe when it goes down needs no fence.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct PathRules {
    pub path: Signal<In, Path>,
    pub events: Signal<In, PathEvents>,
    /// The session, as it now is.
    pub is_open: Signal<In, bool>,
    pub epoch: Signal<In, Word<3>>,
    pub changed: Signal<Out, Path>,
    /// A hello is to go this way; a fence is to go every way.
    pub calls: Signal<Out, bool>,
    pub fences: Signal<Out, bool>,
    has_planes: Param<bool>,
    old: Signal<Local, Path>,
    event: Signal<Local, PathEvents>,
    is_usable: Signal<Local, bool>,
}

impl PathRules {
    pub fn new(planes: usize) -> Self {
        Self { has_planes: Param::new(planes > 1), ..Self::default() }
    }
}

impl Logic for PathRules {
    #[hdl_gen]
    fn update(&mut self) {
        self.old.next = self.path.val();
        self.event.next = self.events.val();
        self.is_usable.next = !self.old.val().is_fencing && !self.old.val().is_blocked;
        self.calls.next = self.event.val().is_greeted
            || self.event.val().is_doubted
            || self.event.val().is_checked
            || self.event.val().has_ended
            || (self.event.val().has_opened && !self.event.val().is_answered)
            || (!self.old.val().is_up
                && ((self.event.val().is_wanted && !self.old.val().is_calling)
                    || (self.event.val().is_unconfirmed && self.is_usable.val())
                    || (self.has_planes.val() && self.event.val().is_timed && self.is_open.val())));
        self.fences.next = self.has_planes.val()
            && self.is_open.val()
            && (self.event.val().is_fenced
                || (self.event.val().is_timed && self.old.val().is_fencing));

        self.changed.next = self.old.val();
        self.changed.next.is_open = self.is_open.val();
        self.changed.next.epoch = self.epoch.val();
        self.changed.next.is_calling =
            self.calls.val() || (self.old.val().is_calling && !self.event.val().is_timed);
        self.changed.next.is_absent = self.event.val().is_absent
            || (self.old.val().is_absent
                && !self.event.val().is_timed
                && !self.event.val().is_checked
                && !self.event.val().is_answered);
        if self.event.val().is_answered {
            self.changed.next.scale = self.event.val().scale;
        }
        if self.event.val().is_confirmed
            && self.is_usable.val()
            && self.event.val().phase == self.old.val().phase
        {
            self.changed.next.is_up = true;
        }
        if self.event.val().is_doubted
            || self.event.val().is_fenced
            || self.event.val().is_absent
            || self.event.val().has_ended
        {
            self.changed.next.is_up = false;
        }

        if self.has_planes.val() {
            if self.event.val().is_tick && self.old.val().quarantine.any() {
                self.changed.next.quarantine = self.old.val().quarantine - 1;
                self.changed.next.is_blocked =
                    self.old.val().is_blocked && self.old.val().quarantine != 1;
            }
            if self.event.val().is_fenced && self.is_open.val() {
                self.changed.next.is_fencing = true;
            }
            if self.event.val().is_closed
                && self.old.val().is_fencing
                && self.event.val().closed_phase == self.old.val().phase
            {
                self.changed.next.is_fencing = false;
                self.changed.next.phase = !self.old.val().phase;
                self.changed.next.is_blocked = self.old.val().quarantine.any();
                self.changed.next.quarantine = QUARANTINE_TICKS.into();
            }
            if self.event.val().has_ended {
                self.changed.next.is_fencing = false;
                self.changed.next.is_blocked = false;
                self.changed.next.quarantine = 0.into();
            }
        }
    }
}
