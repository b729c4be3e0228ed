//! How one member's reduction stands.

use super::member_context::Progress;
use crate::prelude::*;
use crate::wire::Standing;

/// A reduction waits from its first chunk, runs once all members have come, and is then served or ends for a cause.
///
/// Latency: 1 cycle. A leaf that asks to be let go is renumbered after 4, by when the group can no longer begin with it.
#[derive(Default, LogicBlock, Settle)]
pub struct MemberState {
    pub clock: Signal<In, Clock>,
    pub is_spine: Signal<In, bool>,
    pub is_member: Signal<In, bool>,
    pub progress: Signal<In, Progress>,
    /// The member brings a reduction, whose round is not of the group's count if `is_foreign`.
    pub joins: Signal<In, bool>,
    pub is_foreign: Signal<In, bool>,
    pub hears_withdrawal: Signal<In, bool>,
    /// As in a [`Membership`](super::member_context::Membership).
    pub ends: Signal<In, bool>,
    pub is_late: Signal<In, bool>,
    pub is_refused: Signal<In, bool>,
    pub is_renumbered: Signal<In, bool>,
    /// The member has greeted or has lost its link, or the switch is reset.
    pub is_gone: Signal<In, bool>,
    pub standing: Signal<Out, Standing>,
    pub is_cut_off: Signal<Out, bool>,
    /// It does either of the next two.
    pub is_busy: Signal<Out, bool>,
    pub waits: Signal<Out, bool>,
    pub runs: Signal<Out, bool>,
    /// It runs, or has been served.
    pub has_result: Signal<Out, bool>,
    pub withdraws: Signal<Out, bool>,
    /// It has just been refused or ended, and the member should be told.
    pub has_stopped: Signal<Out, bool>,
    state: Reg<Standing>,
    cut_off: Reg<bool>,
    busy: Reg<bool>,
    waiting: Reg<bool>,
    running: Reg<bool>,
    resulting: Reg<bool>,
    /// A row of ones that grows while it asks to be let go.
    withdrawal: Reg<Word<3>>,
    stopped: Reg<bool>,
    /// A leaf that comes to a spine names itself as a member, so it is never a stranger.
    belongs: Signal<Local, bool>,
    is_dismissed: Signal<Local, bool>,
    stops: Signal<Local, bool>,
}

impl Logic for MemberState {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, cut_off, busy, waiting, running, resulting);
        dff_setup!(self, clock, withdrawal, stopped);
        self.standing.next = self.state.q.val();
        self.is_cut_off.next = self.cut_off.q.val();
        self.is_busy.next = self.busy.q.val();
        self.waits.next = self.waiting.q.val();
        self.runs.next = self.running.q.val();
        self.has_result.next = self.resulting.q.val();
        self.withdraws.next = self.withdrawal.q.val().get_bit(0);
        self.has_stopped.next = self.stopped.q.val();

        self.withdrawal.d.next = 0.into();
        if self.is_spine.val() && self.waiting.q.val() {
            self.withdrawal.d.next = (self.withdrawal.q.val() << 1)
                | bits::<3>(self.withdrawal.q.val().get_bit(0) || self.hears_withdrawal.val());
        }
        self.belongs.next = self.is_member.val() || self.is_spine.val();
        self.is_dismissed.next = self.is_late.val()
            || self.is_refused.val()
            || self.is_renumbered.val()
            || (self.waiting.q.val() && self.withdrawal.q.val().get_bit(2));
        self.stops.next = self.is_dismissed.val()
            || (self.busy.q.val() && (self.ends.val() || !self.belongs.val()));
        self.stopped.d.next = self.stops.val() || (self.joins.val() && self.is_foreign.val());

        if self.progress.val().begins && self.waiting.q.val() && self.is_member.val() {
            self.waiting.d.next = false;
            self.running.d.next = true;
            self.resulting.d.next = true;
        }
        if self.progress.val().finishes && self.running.q.val() {
            self.state.d.next = Standing::Served;
            self.busy.d.next = false;
            self.running.d.next = false;
        }
        if self.joins.val() {
            self.busy.d.next = !self.is_foreign.val();
            self.waiting.d.next = !self.is_foreign.val();
            self.resulting.d.next = false;
            if !self.is_foreign.val() {
                self.state.d.next = Standing::Busy;
            } else if self.belongs.val() {
                self.state.d.next = Standing::Renumber;
            } else {
                self.state.d.next = Standing::Stranger;
            }
        }
        if self.stops.val() {
            self.cut_off.d.next = self.progress.val().is_cut_off;
            if !self.belongs.val() {
                self.state.d.next = Standing::Stranger;
            } else if self.is_late.val() {
                self.state.d.next = Standing::Absent;
            } else if self.is_refused.val() {
                self.state.d.next = Standing::Mismatch;
            } else if self.is_dismissed.val() {
                self.state.d.next = Standing::Renumber;
            } else {
                self.state.d.next = self.progress.val().cause;
            }
        }
        // A leaf may not have seen its link go, and the other leaves may have the result.
        if self.is_gone.val() {
            self.state.d.next = Standing::Broken;
            self.cut_off.d.next = self.is_spine.val();
        }
        if self.is_gone.val() || self.stops.val() {
            self.busy.d.next = false;
            self.waiting.d.next = false;
            self.running.d.next = false;
            self.resulting.d.next = false;
        }
    }
}
