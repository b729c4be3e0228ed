//! Why a group gives up a reduction.

use super::group::Downward;
use super::patience::Patience;
use crate::Config;
use crate::prelude::*;
use crate::wire::Standing;

/// Ends a reduction for all members if their terms differ, if a broadcast's root is not among them, if the reducer lacks their
/// format, if one leaves, if the members are changed, or if the patience runs out. A leaf leaves the first three to its spine,
/// and a spine leaves the last to its leaves. A reduction whose last chunk is landing is past all of them.
///
/// Latency: 1 cycle, and 2 from `lacks_root` and `deserts`.
#[derive(Default, LogicBlock, Settle)]
pub struct Verdict {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub is_spine: Signal<In, bool>,
    pub cfg_patience: Signal<In, Word<32>>,
    pub is_active: Signal<In, bool>,
    pub begins: Signal<In, bool>,
    /// A chunk of the result lands; it is the last.
    pub lands: Signal<In, bool>,
    pub finishes: Signal<In, bool>,
    pub above: Signal<In, Downward>,
    /// Nobody waits in the open round; a later one opens, whose members must not be given the last one's expiry.
    pub is_idle: Signal<In, bool>,
    pub advances: Signal<In, bool>,
    pub disagrees: Signal<In, bool>,
    pub lacks_format: Signal<In, bool>,
    pub lacks_root: Signal<In, bool>,
    pub deserts: Signal<In, bool>,
    pub is_changing: Signal<In, bool>,
    pub has_expired: Signal<Out, bool>,
    /// It has expired while the spine may yet begin, so only the spine can end the wait.
    pub is_overdue: Signal<Out, bool>,
    /// For one cycle.
    pub ends: Signal<Out, bool>,
    pub cause: Signal<Out, Standing>,
    patience: Patience,
    has_result: Reg<bool>,
    is_rootless: Reg<bool>,
    deserted: Reg<bool>,
    ended: Reg<bool>,
    reason: Reg<Standing>,
    judges: Signal<Local, bool>,
    found: Signal<Local, Standing>,
}

impl Verdict {
    pub fn new(config: &Config) -> Self {
        Self { patience: Patience::new(config), ..Self::default() }
    }
}

impl Logic for Verdict {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_result, is_rootless, deserted, ended, reason);
        clock!(self, clock, patience);
        self.patience.cycles.next = self.cfg_patience.val();
        self.patience.clears.next = self.reset.val()
            || self.is_spine.val()
            || self.ended.q.val()
            || (self.begins.val() && !self.above.val().spans)
            || (self.is_active.val() && self.lands.val())
            || (!self.is_active.val() && self.advances.val());
        self.patience.restarts.next = !self.is_active.val() && self.is_idle.val();
        self.has_expired.next = self.patience.has_expired.val();
        self.has_result.d.next =
            self.is_active.val() && (self.has_result.q.val() || self.lands.val());
        self.is_overdue.next = self.is_active.val()
            && self.above.val().spans
            && self.patience.has_expired.val()
            && !self.has_result.q.val();
        self.is_rootless.d.next = self.lacks_root.val() && self.is_active.val();
        self.deserted.d.next = self.deserts.val() && !self.ended.q.val() && !self.finishes.val();

        self.judges.next = self.is_active.val() && !self.above.val().spans;
        self.found.next = Standing::Busy;
        if self.is_active.val() && self.above.val().ends {
            self.found.next = self.above.val().cause;
        } else if self.judges.val() && self.disagrees.val() {
            self.found.next = Standing::Mismatch;
        } else if self.judges.val() && (self.is_rootless.q.val() || self.lacks_format.val()) {
            self.found.next = Standing::Stranger;
        } else if self.deserted.q.val()
            || (self.is_active.val()
                && (self.is_changing.val()
                    || (self.patience.has_expired.val() && !self.is_overdue.val())))
        {
            self.found.next = Standing::Broken;
        } else if self.patience.has_expired.val() && !self.is_active.val() && !self.begins.val() {
            self.found.next = Standing::Absent;
        }
        self.reason.d.next = self.found.val();
        self.ended.d.next = self.found.val() != Standing::Busy && !self.ended.q.val();
        if self.reset.val() || (self.is_active.val() && self.finishes.val()) {
            self.ended.d.next = false;
        }
        self.ends.next = self.ended.q.val();
        self.cause.next = self.reason.q.val();
    }
}
