//! A leaf's hello to its spine, in one group.

use crate::Config;
use crate::prelude::*;
use crate::switch::reducer::group::Upward;
use crate::wire::{
    GroupCredit, LeafGreeting, ROUND_HIGH_AT, Remark, RoundCredit, Standing, Welcome,
};

/// Greets the spine, and again whenever what that knows of this leaf's members is out of date. The hello says whether
/// one of them is trusted, and what their counts were at reset. The welcome says whether a member anywhere is trusted,
/// so a leaf that trusts none of its own asks again when one comes to a round, and lets nothing begin until it knows.
///
/// Latency: 3 cycles from a cause to its hello, which is repeated in each retry period until it is answered.
/// Back-pressure: a hello lets this leaf's chunks leave first, for two of those periods at most. It ignores the welcome of a
/// spine with another `group_window`.
#[derive(Default, LogicBlock, Settle)]
pub struct SpineSession {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub retry_tick: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub is_sending: Signal<In, bool>,
    pub group: Signal<In, Word<3>>,
    pub spans: Signal<In, bool>,
    pub below: Signal<In, Upward>,
    pub restarts: Signal<In, bool>,
    pub hello: Source<GroupCredit>,
    pub hears: Signal<In, bool>,
    pub heard: Signal<In, GroupCredit>,
    /// The welcome is being heard; it has been.
    pub is_answered: Signal<Out, bool>,
    pub is_open: Signal<Out, bool>,
    /// As in a [`Ruling`](crate::switch::reducer::group_round::Ruling).
    pub vouches: Signal<Out, bool>,
    pub is_awaited: Signal<Out, bool>,
    greeted: Reg<bool>,
    welcomed: Reg<bool>,
    /// It has been welcomed since the link came up.
    is_known: Reg<bool>,
    /// Rows of ones that grow while a hello waits: in each cycle, and in each retry period.
    cycles: Reg<Word<2>>,
    periods: Reg<Word<2>>,
    is_due: Reg<bool>,
    was_trusted: Reg<bool>,
    was_engaged: Reg<bool>,
    /// None of its members is trusted, and some are in a round; that was so a cycle ago too.
    doubts: Reg<bool>,
    has_asked: Reg<bool>,
    /// The spine has answered that none is trusted. If one is, a row of bits lasts until the members here are too.
    is_confirmed: Reg<bool>,
    vouching: Reg<Word<3>>,
    window: Param<Word<5>>,
    greeting: Signal<Local, LeafGreeting>,
    resume: Signal<Local, RoundCredit>,
    welcome: Signal<Local, Welcome>,
    is_welcome: Signal<Local, bool>,
    is_stale: Signal<Local, bool>,
}

impl SpineSession {
    pub fn new(config: &Config) -> Self {
        Self { window: Param::new(config.group_window), ..Self::default() }
    }
}

impl Logic for SpineSession {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, greeted, welcomed, is_known, cycles, periods, is_due, was_trusted);
        dff_setup!(self, clock, was_engaged, doubts, has_asked, is_confirmed, vouching);
        self.greeting.next.is_fresh = !self.is_known.q.val();
        self.greeting.next.is_trusted = self.below.val().is_trusted;
        self.greeting.next.differs = self.below.val().summary.differs;
        self.resume.next = 0.into();
        self.resume.next.group = self.group.val();
        self.resume.next.serial = self.greeting.val().into();
        self.resume.next.standing = Standing::Resume;
        self.resume.next.round_low = self.below.val().summary.at_reset.get_bits::<9>(0);
        self.resume.next.round_high =
            self.below.val().summary.at_reset.get_bits::<11>(ROUND_HIGH_AT);
        self.hello.data.next = bits::<36>(self.resume.val()).into();
        self.hello.valid.next = self.is_due.q.val();

        self.cycles.d.next = (self.cycles.q.val() << 1) | 1;
        if self.retry_tick.val() {
            self.periods.d.next = (self.periods.q.val() << 1) | 1;
        }
        self.is_due.d.next =
            self.cycles.q.val().all() && (!self.is_sending.val() || self.periods.q.val().all());
        if self.is_due.q.val() && self.hello.ready.val() {
            self.greeted.d.next = true;
            self.is_due.d.next = false;
        }
        if self.greeted.q.val() && !self.welcomed.q.val() && self.retry_tick.val() {
            self.greeted.d.next = false;
        }

        self.welcome.next = self.heard.val().limit.into();
        self.is_welcome.next = self.hears.val()
            && self.heard.val().remark == Remark::Hello
            && self.welcome.val().window == self.window.val()
            && self.greeted.q.val()
            && !self.welcomed.q.val();
        self.is_answered.next = self.is_welcome.val();
        self.is_open.next = self.welcomed.q.val();
        self.vouching.d.next = self.vouching.q.val() << 1;
        if self.is_welcome.val() {
            self.greeted.d.next = true;
            self.welcomed.d.next = true;
            self.is_known.d.next = true;
            self.is_confirmed.d.next = !self.welcome.val().is_trusted;
            self.vouching.d.next =
                bits::<3>(self.welcome.val().is_trusted && self.has_asked.q.val());
        }
        self.vouches.next = self.vouching.q.val().any();
        self.is_awaited.next = self.spans.val() && !self.is_confirmed.q.val();

        self.was_trusted.d.next = self.below.val().is_trusted;
        // A member's own word that it is trusted shows a cycle after it has come.
        self.was_engaged.d.next = self.below.val().is_engaged;
        self.doubts.d.next =
            self.spans.val() && !self.below.val().is_trusted && self.was_engaged.q.val();
        self.has_asked.d.next = self.doubts.q.val();
        self.is_stale.next = self.restarts.val()
            || self.below.val().has_news
            || (self.was_trusted.q.val() && !self.below.val().is_trusted)
            || (self.doubts.q.val() && !self.has_asked.q.val());
        if self.reset.val() || !self.link_up.val() {
            self.is_known.d.next = false;
        }
        if self.reset.val() || !self.link_up.val() || self.is_stale.val() {
            self.greeted.d.next = false;
            self.welcomed.d.next = false;
        }
        if self.greeted.q.val() || self.reset.val() || !self.link_up.val() || self.is_stale.val() {
            self.cycles.d.next = 0.into();
            self.periods.d.next = 0.into();
            self.is_due.d.next = false;
        }
        if !self.has_asked.q.val() || (!self.welcomed.q.val() && !self.is_welcome.val()) {
            self.is_confirmed.d.next = false;
        }
    }
}
