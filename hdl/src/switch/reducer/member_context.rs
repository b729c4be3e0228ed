//! One port's place in one group.

use super::group_round::GroupCount;
use super::port_round::{PortCount, PortRound};
use crate::Config;
use crate::link::reduction::{Incoming, Job, Share, VectorRx, VectorTx};
use crate::prelude::*;
use crate::wire::{
    Chunking, GroupCredit, Operator, ROUND_HIGH_AT, Remark, RoundCredit, Standing, Terms,
};

bus! {
    /// Between a member's context and its group, from the member's side.
    pub struct Membership / MembershipSide {
        is_member: In = bool,
        /// It has a first chunk, of these terms, and its reduction has not begun.
        waits: Out = bool,
        terms: Out = Word<64>,
        gives: Out = bool,
        is_barrier: Out = bool,
        /// The member is to bring its reduction again, with a new number.
        returns: Out = bool,
        count: Out = PortCount,
        group_count: In = GroupCount,
        /// The member has left in the middle.
        deserts: Out = bool,
        /// All members have come.
        begins: In = bool,
        /// The next chunk to combine. This context has it, and its member has granted the result.
        chunk: In = Word<9>,
        is_ready: Out = bool,
        /// A chunk of the result is on its way into the buffer; it is the last.
        lands: In = bool,
        finishes: In = bool,
        /// The reduction is given up, for this cause.
        ends: In = bool,
        cause: In = Standing,
        /// For as long as the group has words in the chain: this port gives some, and gets the result.
        is_source: In = bool,
        is_audience: In = bool,
    }
}

/// Follows one member's reductions in one group: counts and grants its contribution, and sends it the
/// result until it brings its next. A chunk 0 with a new serial starts a reduction.
///
/// Latency: 1 cycle from a chunk's end to `waits`, and 2 from `lands` to a job. It has no timer, as the
/// member probes. Back-pressure: a credit that waits is sent with the latest counts. A chunk that is out
/// of turn or past the grant is dropped.
#[derive(Default, LogicBlock, Settle)]
pub struct MemberContext {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub member: Signal<In, Word<10>>,
    pub group: Signal<In, Word<10>>,
    pub incoming: Signal<In, Incoming>,
    pub header: Signal<In, Terms>,
    /// The open chunk's words are to be stored.
    pub is_taking: Signal<Out, bool>,
    pub hears: Signal<In, bool>,
    pub heard: Signal<In, GroupCredit>,
    pub hears_round: Signal<In, bool>,
    pub heard_round: Signal<In, Word<20>>,
    pub credit: Source<GroupCredit>,
    pub job: Source<Job>,
    pub membership: Membership,
    round: PortRound,
    vector_rx: VectorRx,
    vector_tx: VectorTx,
    share: Share,
    result: Chunking,
    granting: Chunking,
    standing: Reg<Standing>,
    running: Reg<bool>,
    serial: Reg<Word<3>>,
    terms: Reg<Terms>,
    /// The contribution's chunks that have come, and the first that is not granted.
    received: Reg<Word<9>>,
    limit: Reg<Word<9>>,
    /// The result's chunks that are there, and the first that is not granted.
    landed: Reg<Word<9>>,
    granted: Reg<Word<9>>,
    resume_due: Reg<bool>,
    hello_due: Reg<bool>,
    again_due: Reg<bool>,
    count_due: Reg<bool>,
    window: Param<Word<9>>,
    is_busy: Signal<Local, bool>,
    is_new: Signal<Local, bool>,
    joins: Signal<Local, bool>,
    is_asked: Signal<Local, bool>,
    is_greeted: Signal<Local, bool>,
    leaves: Signal<Local, bool>,
    number: Signal<Local, Word<20>>,
    numbered: Signal<Local, RoundCredit>,
    is_told: Signal<Local, bool>,
}

impl MemberContext {
    pub fn new(config: &Config) -> Self {
        Self {
            vector_tx: VectorTx::new(false),
            result: Chunking::new(config),
            granting: Chunking::new(config),
            window: Param::new(config.group_window),
            ..Self::default()
        }
    }
}

impl Logic for MemberContext {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, standing, running, serial, terms, received, limit, landed, granted);
        dff_setup!(self, clock, resume_due, hello_due, again_due, count_due);
        clock!(self, clock, round, vector_rx, vector_tx);
        self.is_busy.next = self.standing.q.val() == Standing::Busy;
        self.membership.waits.next = self.is_busy.val() && !self.running.q.val();
        self.share.terms.next = self.terms.q.val();
        self.share.member.next = self.member.val();
        self.is_asked.next = self.hears.val() && self.heard.val().remark == Remark::Hello;
        self.is_greeted.next = self.is_asked.val() || self.hears_round.val();
        self.leaves.next = self.reset.val() || self.is_greeted.val() || !self.link_up.val();
        self.is_told.next = self.hears.val()
            && self.heard.val().remark != Remark::Hello
            && self.heard.val().serial == self.serial.q.val();

        // Credits.
        self.credit.valid.next = self.resume_due.q.val()
            || self.hello_due.q.val()
            || self.again_due.q.val()
            || self.count_due.q.val();
        self.credit.data.next = 0.into();
        self.credit.data.next.group = self.group.val().get_bits::<3>(0);
        self.credit.data.next.serial = self.serial.q.val();
        self.credit.data.next.limit = self.limit.q.val();
        self.credit.data.next.count = self.received.q.val();
        self.credit.data.next.standing = self.standing.q.val();
        self.credit.data.next.remark = Remark::Count;
        self.numbered.next = 0.into();
        self.numbered.next.group = self.group.val().get_bits::<3>(0);
        self.numbered.next.serial = self.serial.q.val();
        self.numbered.next.standing = Standing::Renumber;
        self.number.next = self.round.count.val().round;
        if self.resume_due.q.val() {
            self.numbered.next.standing = Standing::Resume;
            self.numbered.next.serial = bits::<3>(self.membership.group_count.val().has_waited);
            if self.round.count.val().has_missed {
                self.numbered.next.serial = 0.into();
                self.number.next = 0.into();
            }
        }
        self.numbered.next.round_low = self.number.val().get_bits::<9>(0);
        self.numbered.next.round_high = self.number.val().get_bits::<11>(ROUND_HIGH_AT);
        if self.hello_due.q.val() {
            self.credit.data.next.standing = Standing::Broken;
            self.credit.data.next.remark = Remark::Hello;
            self.credit.data.next.limit = self.window.val();
        } else if self.resume_due.q.val() || self.standing.q.val() == Standing::Renumber {
            self.credit.data.next = bits::<36>(self.numbered.val()).into();
        } else if self.again_due.q.val() {
            self.credit.data.next.remark = Remark::Again;
        }
        self.count_due.d.next = self.count_due.q.val() && !self.credit.ready.val();
        self.resume_due.d.next =
            self.is_asked.val() || (self.resume_due.q.val() && !self.credit.ready.val());
        self.hello_due.d.next =
            self.hears_round.val() || (self.hello_due.q.val() && !self.credit.ready.val());
        self.again_due.d.next = self.vector_rx.complains.val()
            || (self.hears.val() && self.heard.val().remark == Remark::Probe)
            || (self.again_due.q.val() && !self.credit.ready.val());

        // The contribution. Until a new one's first CRC holds, the last result can still be sent again.
        self.is_new.next = self.incoming.val().serial != self.serial.q.val();
        self.vector_rx.reset.next = self.reset.val() || self.is_greeted.val();
        self.vector_rx.incoming.next = self.incoming.val();
        self.vector_rx.is_meant.next = self.incoming.val().group == self.group.val()
            && self.is_new.val() != self.is_busy.val();
        self.vector_rx.expected.next = self.received.q.val();
        if self.is_new.val() {
            self.vector_rx.expected.next = 0.into();
        }
        self.vector_rx.fits.next = self.is_new.val() || self.received.q.val() != self.limit.q.val();
        self.is_taking.next = self.vector_rx.is_taking.val();
        self.received.d.next = self.received.q.val() + self.vector_rx.gains.val();
        self.joins.next = self.vector_rx.gains.val() && self.is_new.val();

        // The result.
        self.vector_tx.restart.next = self.reset.val() || self.membership.waits.val();
        self.vector_tx.limit.next = self.landed.q.val();
        self.vector_tx.is_beyond.next = false;
        self.vector_tx.rewind.next = self.is_told.val() && self.heard.val().remark != Remark::Count;
        self.vector_tx.rewind_to.next = self.heard.val().count;
        self.result.span.next = self.share.span.val();
        self.result.chunk.next = bits::<11>(self.vector_tx.chunk.val());
        self.job.valid.next = self.vector_tx.wants.val()
            && (self.running.q.val() || self.standing.q.val() == Standing::Served);
        self.job.data.next = 0.into();
        self.job.data.next.serial = self.serial.q.val();
        self.job.data.next.chunk = self.vector_tx.chunk.val();
        self.job.data.next.words = self.result.words.val();
        self.job.data.next.is_repeat = self.vector_tx.is_repeat.val();
        self.vector_tx.taken.next = self.job.valid.val() && self.job.ready.val();
        if self.is_told.val() {
            self.granted.d.next = self.heard.val().limit;
        }

        // The round.
        self.round.is_member.next = self.membership.is_member.val();
        self.round.group.next = self.membership.group_count.val();
        self.round.is_busy.next = self.is_busy.val();
        self.round.joins.next = self.joins.val();
        self.round.stamp.next = self.header.val().reserved.into();
        self.round.renumbers.next =
            self.membership.ends.val() && self.membership.cause.val() == Standing::Renumber;
        self.round.leaves.next = self.leaves.val();
        self.round.greets.next = self.hears_round.val();
        self.round.at_reset.next = self.heard_round.val();
        self.membership.count.next = self.round.count.val();
        self.membership.returns.next = self.standing.q.val() == Standing::Renumber;
        self.membership.is_barrier.next = self.terms.q.val().operator == Operator::Barrier;

        // The group.
        self.membership.terms.next = self.terms.q.val().into();
        self.membership.gives.next = self.share.gives.val();
        self.membership.is_ready.next = self.granted.q.val() > self.membership.chunk.val()
            && (self.received.q.val() > self.membership.chunk.val()
                || !self.membership.is_source.val());
        self.membership.deserts.next =
            self.is_busy.val() && (self.is_greeted.val() || !self.link_up.val());
        self.granting.span.next = self.share.span.val();
        self.granting.chunk.next = bits::<11>(self.limit.q.val());
        if self.membership.begins.val() && self.is_busy.val() {
            self.running.d.next = true;
        }
        if self.membership.lands.val() && self.running.q.val() {
            self.landed.d.next = self.landed.q.val() + 1;
            self.limit.d.next = self.limit.q.val() + 1;
            if self.membership.is_source.val() && !self.granting.beyond.val() {
                self.count_due.d.next = true;
            }
        }
        if self.leaves.val() {
            self.standing.d.next = Standing::Broken;
            self.running.d.next = false;
        } else if self.joins.val() && self.round.is_foreign.val() {
            self.standing.d.next = Standing::Stranger;
            if self.membership.is_member.val() {
                self.standing.d.next = Standing::Renumber;
            }
            self.count_due.d.next = true;
        } else if self.joins.val() {
            self.standing.d.next = Standing::Busy;
        } else if self.is_busy.val()
            && (self.membership.ends.val() || !self.membership.is_member.val())
        {
            self.standing.d.next = Standing::Stranger;
            if self.membership.is_member.val() {
                self.standing.d.next = self.membership.cause.val();
            }
            self.running.d.next = false;
            self.count_due.d.next = true;
        } else if self.membership.finishes.val() && self.running.q.val() {
            self.standing.d.next = Standing::Served;
            self.running.d.next = false;
        }
        // The last result needs only its length, so the other terms don't wait for the CRC.
        if !self.is_busy.val() {
            self.terms.d.next = self.header.val();
            self.terms.d.next.reserved = 0.into();
            self.terms.d.next.extent = self.terms.q.val().extent;
        }
        if self.joins.val() {
            self.serial.d.next = self.incoming.val().serial;
            self.terms.d.next.extent = self.header.val().extent;
            self.received.d.next = 1.into();
            self.limit.d.next = self.window.val();
            self.landed.d.next = 0.into();
            self.granted.d.next = self.window.val();
        }

        if self.reset.val() {
            self.resume_due.d.next = false;
            self.hello_due.d.next = false;
            self.again_due.d.next = false;
            self.count_due.d.next = false;
        }
    }
}
