//! A leaf's place in one group of its spine.

use super::session::SpineSession;
use crate::Config;
use crate::link::reduction::{Heard, Incoming, VectorRx};
use crate::prelude::*;
use crate::switch::reducer::chunk_sender::ChunkJob;
use crate::switch::reducer::group::{Downward, Upward};
use crate::switch::reducer::group_round::Ruling;
use crate::switch::reducer::outbox::Outbox;
use crate::wire::{Branch, CUT_OFF, GroupCredit, Remark, Stamp, Standing, Terms, WORD_EXPONENT};

/// To its spine, a leaf is one member: it sends its members' partial result as a contribution, takes the result in
/// order, and grants what all of them have granted. It probes as a node does.
///
/// While the spine has not begun, it asks to be let go if the leaf is moving to another, or has run out of patience. The
/// spine then renumbers it, to the round that it is in, so that no member gets a result after another has been told that
/// there is none. It gives up on an answer after two or three ticks.
///
/// Latency: 1 cycle each way. Back-pressure: the spine's grants, and the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct LeafMember {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub retry_tick: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub is_moving: Signal<In, bool>,
    pub is_active: Signal<Out, bool>,
    pub group: Signal<In, Word<3>>,
    /// The group's leaves, and this one, one-hot. That is zero in a spine.
    pub leaves: Signal<In, Word<32>>,
    pub own_leaf: Signal<In, Word<32>>,
    pub terms: Signal<In, Terms>,
    pub upward: Signal<In, Upward>,
    pub downward: Signal<Out, Downward>,
    pub job: Source<ChunkJob>,
    pub header: Signal<Out, Terms>,
    pub branch: Signal<Out, Branch>,
    pub is_sending: Signal<In, bool>,
    pub incoming: Signal<In, Incoming>,
    /// The open chunk's words are to be stored.
    pub is_taking: Signal<Out, bool>,
    pub heard: Signal<In, Heard>,
    pub credit: Source<GroupCredit>,
    session: SpineSession,
    outbox: Outbox,
    vector_rx: VectorRx,
    named: Reg<Word<32>>,
    last_named: Reg<Word<32>>,
    has_changed: Reg<bool>,
    /// There are other leaves. That is delayed until the group has ended what a change of them finds under way.
    spanning: Reg<Word<4>>,
    is_free: Reg<bool>,
    active: Reg<bool>,
    /// A row of ones that grows once it is active.
    age: Reg<Word<2>>,
    serial: Reg<Word<3>>,
    first_header: Reg<Terms>,
    second_header: Reg<Branch>,
    last_words: Reg<Word<6>>,
    limit: Reg<Word<9>>,
    rewinds: Reg<bool>,
    rewind_to: Reg<Word<9>>,
    /// The result's chunks that have come; the next is its last. The first that is not granted, and the cycles until
    /// the members have said whether they have room for that.
    received: Reg<Word<9>>,
    is_last: Reg<bool>,
    granted: Reg<Word<9>>,
    resting: Reg<Word<3>>,
    landed: Reg<bool>,
    finished: Reg<bool>,
    credit_due: Reg<bool>,
    remark: Reg<Remark>,
    /// It has seen a retry period end since it last moved on, and so many ticks since it became overdue.
    quiet: Reg<bool>,
    delay: Reg<Word<2>>,
    is_overdue: Reg<bool>,
    withdraws: Reg<bool>,
    ended: Reg<bool>,
    cause: Reg<Standing>,
    renumbers: Reg<bool>,
    round: Reg<Word<20>>,
    is_renumbered: Reg<bool>,
    /// The spine has ended the reduction, and nobody has its result.
    is_judged: Reg<bool>,
    window: Param<Word<9>>,
    exponent: Param<Word<3>>,
    below: Signal<Local, Upward>,
    told: Signal<Local, GroupCredit>,
    stamp: Signal<Local, Stamp>,
    ruling: Signal<Local, Ruling>,
    spans: Signal<Local, bool>,
    hears: Signal<Local, bool>,
    is_told: Signal<Local, bool>,
    is_numbered: Signal<Local, bool>,
    hears_verdict: Signal<Local, bool>,
    is_barred: Signal<Local, bool>,
    is_lost: Signal<Local, bool>,
    withdrawing: Signal<Local, bool>,
    grants: Signal<Local, bool>,
}

impl LeafMember {
    pub fn new(config: &Config) -> Self {
        let [named, last_named] = [config.leaves(); 2].map(Reg::narrow);
        Self {
            session: SpineSession::new(config),
            outbox: Outbox::new(config),
            named,
            last_named,
            window: Param::new(config.group_window),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for LeafMember {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, named, last_named, has_changed, spanning, is_free);
        dff_setup!(self, clock, active, age, serial, first_header, second_header);
        dff_setup!(self, clock, last_words, limit, rewinds, rewind_to, received, is_last);
        dff_setup!(self, clock, granted, resting, landed, finished, credit_due, remark);
        dff_setup!(self, clock, quiet, delay, is_overdue, withdraws, ended, cause);
        dff_setup!(self, clock, renumbers, round, is_renumbered, is_judged);
        clock!(self, clock, session, outbox, vector_rx);
        self.below.next = self.upward.val();
        self.is_active.next = self.active.q.val();

        self.named.d.next = self.leaves.val() | self.own_leaf.val();
        self.last_named.d.next = self.named.q.val();
        self.has_changed.d.next = self.named.q.val() != self.last_named.q.val();
        self.spanning.d.next = (self.spanning.q.val() << 1)
            | bits::<4>(
                self.own_leaf.val().any() && (self.named.q.val() & !self.own_leaf.val()).any(),
            );
        self.spans.next = self.spanning.q.val().get_bit(3);

        self.told.next = self.heard.val().credit;
        self.hears.next = self.heard.val().counts_for.get_bit(self.group.val());
        self.is_told.next = self.hears.val()
            && self.told.val().remark != Remark::Hello
            && self.told.val().serial == self.serial.q.val();
        self.is_numbered.next = self.heard.val().round_for.get_bit(self.group.val())
            && self.told.val().standing == Standing::Renumber
            && self.told.val().serial == self.serial.q.val();
        self.hears_verdict.next = self.is_told.val()
            && self.told.val().standing != Standing::Busy
            && self.told.val().standing != Standing::Served;

        // The contribution. A leaf that gives nothing sends one chunk, of just its headers.
        self.stamp.next = 0.into();
        self.stamp.next.round = self.below.val().round;
        self.stamp.next.past = self.below.val().summary.past;
        self.stamp.next.was_reset = !self.below.val().is_trusted;
        self.stamp.next.is_renumbered = self.is_renumbered.q.val();
        if self.below.val().starts {
            self.first_header.d.next = self.terms.val();
            self.first_header.d.next.reserved = self.stamp.val().into();
            self.second_header.d.next.leaves = self.last_named.q.val();
            self.second_header.d.next.gives = self.below.val().gives
                && !self.below.val().disagrees
                && !self.below.val().lacks_format;
            self.second_header.d.next.disagrees = self.below.val().disagrees;
            self.second_header.d.next.lacks_format = self.below.val().lacks_format;
        }
        // A serial is not the spine's last, nor one of a chunk that may still be on its way.
        if self.below.val().starts
            || (self.session.is_answered.val() && self.told.val().serial == self.serial.q.val() + 1)
        {
            self.serial.d.next = self.serial.q.val() + 1;
        }
        self.header.next = self.first_header.q.val();
        self.branch.next = self.second_header.q.val();
        self.age.d.next = (self.age.q.val() << 1) | 1;
        self.outbox.restart.next = !self.active.q.val();
        self.outbox.is_open.next = self.active.q.val();
        self.outbox.serial.next = self.serial.q.val();
        if self.second_header.q.val().gives {
            self.outbox.lands.next = self.below.val().lands;
            self.outbox.finishes.next = self.below.val().finishes;
            self.last_words.d.next = self.below.val().last_words;
        } else {
            self.outbox.lands.next = self.age.q.val() == 1;
            self.outbox.finishes.next = true;
            self.last_words.d.next = 0.into();
        }
        self.outbox.last_words.next = self.last_words.q.val();
        // A spine that names an earlier serial has had none of it.
        self.rewinds.d.next = self.hears.val() && self.told.val().remark == Remark::Again;
        self.rewind_to.d.next = 0.into();
        if self.is_told.val() {
            self.rewind_to.d.next = self.told.val().count;
            self.limit.d.next = self.told.val().limit;
        }
        self.outbox.rewind.next = self.rewinds.q.val();
        self.outbox.rewind_to.next = self.rewind_to.q.val();
        Source::<ChunkJob>::link(&mut self.job, &mut self.outbox.job);

        // The result.
        self.vector_rx.reset.next = !self.active.q.val();
        self.vector_rx.incoming.next = self.incoming.val();
        self.vector_rx.is_meant.next = self.incoming.val().group == bits::<10>(self.group.val())
            && self.incoming.val().serial == self.serial.q.val();
        self.vector_rx.expected.next = self.received.q.val();
        self.vector_rx.fits.next = self.received.q.val() != self.granted.q.val();
        self.is_taking.next = self.vector_rx.is_taking.val();
        if self.vector_rx.gains.val() {
            self.received.d.next = self.received.q.val() + 1;
        }
        self.is_last.d.next = self.received.q.val()
            == (self.first_header.q.val().extent >> WORD_EXPONENT)
                .get_bits::<9>(self.exponent.val());
        self.landed.d.next = self.vector_rx.gains.val() && self.active.q.val();
        self.finished.d.next =
            self.vector_rx.gains.val() && self.active.q.val() && self.is_last.q.val();
        self.grants.next = self.below.val().has_room && !self.resting.q.val().any();
        self.resting.d.next = (self.resting.q.val() << 1) | bits::<3>(self.grants.val());
        if self.grants.val() {
            self.granted.d.next = self.granted.q.val() + 1;
        }

        // Credits.
        self.is_overdue.d.next = self.below.val().is_overdue;
        self.withdrawing.next = self.is_moving.val() || self.is_overdue.q.val();
        self.withdraws.d.next = self.withdrawing.val();
        self.session.reset.next = self.reset.val();
        self.session.retry_tick.next = self.retry_tick.val();
        self.session.link_up.next = self.link_up.val();
        self.session.is_sending.next = self.is_sending.val();
        self.session.group.next = self.group.val();
        self.session.below.next = self.below.val();
        self.session.spans.next = self.spans.val();
        self.session.hears.next = self.hears.val();
        self.session.heard.next = self.told.val();
        self.session.hello.ready.next = self.credit.ready.val();
        self.credit.valid.next =
            self.session.hello.valid.val() || (self.credit_due.q.val() && self.active.q.val());
        self.credit.data.next = 0.into();
        self.credit.data.next.group = self.group.val();
        self.credit.data.next.serial = self.serial.q.val();
        self.credit.data.next.count = self.received.q.val();
        self.credit.data.next.limit = self.granted.q.val();
        self.credit.data.next.remark = self.remark.q.val();
        if self.withdraws.q.val() {
            self.credit.data.next.standing = Standing::Absent;
        }
        if self.session.hello.valid.val() {
            self.credit.data.next = self.session.hello.data.val();
        }
        if self.credit.ready.val() {
            self.credit_due.d.next = false;
            self.remark.d.next = Remark::Count;
        }
        if self.retry_tick.val() && self.quiet.q.val() {
            self.credit_due.d.next = true;
            self.remark.d.next = Remark::Probe;
        } else if self.vector_rx.complains.val() {
            self.credit_due.d.next = true;
            self.remark.d.next = Remark::Again;
        } else if self.grants.val() || (self.withdrawing.val() && !self.withdraws.q.val()) {
            self.credit_due.d.next = true;
        }
        self.quiet.d.next = (self.quiet.q.val() || self.retry_tick.val())
            && !(self.job.valid.val() || self.vector_rx.is_taking.val());

        // The end.
        self.delay.d.next = 0.into();
        if self.is_overdue.q.val() {
            self.delay.d.next = self.delay.q.val() + self.tick.val();
        }
        // A chunk that this leaf gave up may have come behind its hello, and then bars the next reduction.
        self.is_barred.next = self.hears.val()
            && self.told.val().remark == Remark::Again
            && self.told.val().standing == Standing::Busy
            && self.told.val().serial != self.serial.q.val();
        self.is_lost.next =
            self.is_barred.val() || !self.session.is_open.val() || self.delay.q.val().all();
        self.ended.d.next = self.active.q.val()
            && (self.is_lost.val() || self.hears_verdict.val() || self.is_numbered.val());
        self.renumbers.d.next =
            self.active.q.val() && self.is_numbered.val() && !self.is_overdue.q.val();
        self.round.d.next = self.heard.val().round;
        self.cause.d.next = Standing::Broken;
        if self.is_numbered.val() && self.is_overdue.q.val() {
            self.cause.d.next = Standing::Absent;
        } else if self.is_numbered.val() || self.hears_verdict.val() {
            self.cause.d.next = self.told.val().standing;
        }
        if self.renumbers.q.val() {
            self.is_renumbered.d.next = true;
        } else if self.finished.q.val() || (self.active.q.val() && self.hears_verdict.val()) {
            self.is_renumbered.d.next = false;
        }
        if (self.hears_verdict.val() && self.told.val().count != CUT_OFF)
            || (self.is_numbered.val() && !self.is_overdue.q.val())
        {
            self.is_judged.d.next = true;
        }
        // A hello tells the spine that this leaf has left the round.
        self.session.restarts.next =
            self.active.q.val() && self.below.val().ends && !self.is_judged.q.val();
        self.active.d.next = (self.active.q.val() || self.below.val().starts)
            && !self.below.val().ends
            && !self.finished.q.val()
            && !self.reset.val();
        self.is_free.d.next = self.session.is_open.val()
            && (self.below.val().is_trusted || !self.session.is_awaited.val())
            && !self.is_moving.val()
            && !self.active.q.val();
        if !self.active.q.val() {
            self.age.d.next = 0.into();
            self.limit.d.next = self.window.val();
            self.received.d.next = 0.into();
            self.granted.d.next = self.window.val();
            self.resting.d.next = !bits::<3>(false);
            self.credit_due.d.next = false;
            self.remark.d.next = Remark::Count;
            self.quiet.d.next = false;
            self.is_judged.d.next = false;
        }

        self.ruling.next.vouches = self.session.vouches.val();
        self.ruling.next.is_awaited = self.session.is_awaited.val();
        self.ruling.next.renumbers = self.renumbers.q.val();
        self.ruling.next.round = self.round.q.val();
        self.downward.next.spans = self.spans.val();
        self.downward.next.has_changed = self.has_changed.q.val();
        self.downward.next.is_free = self.is_free.q.val();
        self.downward.next.limit = self.limit.q.val();
        self.downward.next.wanted = self.granted.q.val();
        self.downward.next.lands = self.landed.q.val();
        self.downward.next.finishes = self.finished.q.val();
        self.downward.next.ends = self.ended.q.val();
        self.downward.next.cause = self.cause.q.val();
        self.downward.next.is_complete = self.outbox.is_complete.val() && !self.is_judged.q.val();
        self.downward.next.ruling = self.ruling.val();
    }
}
