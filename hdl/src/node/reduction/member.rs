//! A node's place in one group.

use super::counter::RoundCounter;
use crate::Config;
use crate::link::reduction::{Incoming, Job, Share, VectorRx, VectorTx};
use crate::node::records::Completion;
use crate::prelude::*;
use crate::wire::{
    CUT_OFF, Chunking, Element, GroupCredit, Operator, ROUND_HIGH_AT, Remark, RoundCredit,
    Standing, Status, Strobe, Terms, Welcome,
};

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Free,
    /// It has a command, and the reducer has yet to answer a hello, or has just renumbered it.
    Greeting,
    Active,
    /// It has a status, and may still be fetching a chunk.
    Ending,
    /// Its completion waits for the user.
    Reported,
}

/// Carries out one reduction at a time: sends the chunks that the reducer grants, takes the result in
/// order, and grants more. The reducer's hello grants the first chunks of every reduction to come.
///
/// Latency: 1 cycle from `starts` to a job, and from the last CRC to `finish`. Back-pressure: it waits
/// for the link. After one to two retry periods with no progress it probes in each one. After seven to eight
/// ticks with no progress and no word that the reducer is still at work, it gives up.
#[derive(Default, LogicBlock, Settle)]
pub struct Member {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub retry_tick: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub node_id: Signal<In, Word<10>>,
    pub group: Signal<In, Word<10>>,
    pub is_free: Signal<Out, bool>,
    /// The node has taken a command for this group; the last that it took starts.
    pub counts: Signal<In, bool>,
    pub starts: Signal<In, bool>,
    pub new_tag: Signal<In, Word<6>>,
    pub new_terms: Signal<In, Terms>,
    pub own_tag: Signal<Out, Word<6>>,
    pub finish: Source<Completion>,
    /// The user takes the completion of this tag.
    pub done: Signal<In, bool>,
    pub done_tag: Signal<In, Word<6>>,
    pub job: Source<Job>,
    pub is_sending: Signal<In, bool>,
    pub incoming: Signal<In, Incoming>,
    /// The incoming word is the user's, in these lanes.
    pub shows: Signal<Out, bool>,
    pub lanes: Signal<Out, Word<8>>,
    pub hears: Signal<In, bool>,
    pub heard: Signal<In, GroupCredit>,
    pub hears_round: Signal<In, bool>,
    pub heard_round: Signal<In, Word<20>>,
    pub credit: Source<GroupCredit>,
    counter: RoundCounter,
    vector_tx: VectorTx,
    vector_rx: VectorRx,
    share: Share,
    contribution: Chunking,
    result: Chunking,
    strobe: Strobe,
    phase: Reg<Phase>,
    status: Reg<Status>,
    tag: Reg<Word<6>>,
    terms: Reg<Terms>,
    /// A hello has been sent since the last was forgotten; it has been answered, with this.
    greeted: Reg<bool>,
    welcomed: Reg<bool>,
    welcome: Reg<Welcome>,
    serial: Reg<Word<3>>,
    /// The contribution's first chunk that is not granted, and the result's that have come.
    limit: Reg<Word<9>>,
    received: Reg<Word<9>>,
    credit_due: Reg<bool>,
    remark: Reg<Remark>,
    /// It has seen a retry period end, and so many ticks, since it last moved on.
    quiet: Reg<bool>,
    silence: Reg<Word<3>>,
    is_active: Signal<Local, bool>,
    is_welcomed: Signal<Local, bool>,
    is_told: Signal<Local, bool>,
    is_refused: Signal<Local, bool>,
    hears_number: Signal<Local, bool>,
    succeeds: Signal<Local, bool>,
    sends_hello: Signal<Local, bool>,
    header: Signal<Local, Terms>,
    hello: Signal<Local, RoundCredit>,
    gives_up: Signal<Local, bool>,
    activates: Signal<Local, bool>,
    is_unknown_type: Signal<Local, bool>,
}

impl Member {
    pub fn new(config: &Config) -> Self {
        Self {
            vector_tx: VectorTx::new(true),
            contribution: Chunking::new(config),
            result: Chunking::new(config),
            tag: Reg::narrow(config.tag_bits()),
            ..Self::default()
        }
    }
}

impl Logic for Member {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, status, tag, terms, greeted, welcomed, welcome, serial);
        dff_setup!(self, clock, limit, received, credit_due, remark, quiet, silence);
        clock!(self, clock, counter, vector_tx, vector_rx);
        self.is_free.next = self.phase.q.val() == Phase::Free;
        self.own_tag.next = self.tag.q.val();
        self.is_active.next = self.phase.q.val() == Phase::Active;
        self.share.terms.next = self.terms.q.val();
        self.share.member.next = self.node_id.val();
        self.is_welcomed.next = self.hears.val() && self.heard.val().remark == Remark::Hello;
        self.is_told.next = self.hears.val()
            && self.heard.val().remark != Remark::Hello
            && self.heard.val().serial == self.serial.q.val();
        self.is_refused.next = self.is_told.val()
            && self.heard.val().standing != Standing::Busy
            && self.heard.val().standing != Standing::Served;
        self.hears_number.next =
            self.hears_round.val() && self.heard.val().standing == Standing::Renumber;

        // The contribution. A reducer that names an earlier serial has had none of it.
        self.contribution.span.next = 0.into();
        if self.share.gives.val() {
            self.contribution.span.next = self.share.span.val();
        }
        self.contribution.chunk.next = bits::<11>(self.vector_tx.chunk.val());
        self.vector_tx.restart.next = !self.is_active.val();
        self.vector_tx.limit.next = self.limit.q.val();
        self.vector_tx.is_beyond.next = self.contribution.beyond.val();
        self.vector_tx.rewind.next = self.hears_number.val()
            || (self.hears.val() && self.heard.val().remark == Remark::Again);
        self.vector_tx.rewind_to.next = 0.into();
        if self.is_told.val() {
            self.vector_tx.rewind_to.next = self.heard.val().count;
            self.limit.d.next = self.heard.val().limit;
        }
        // A reducer that doesn't know narrow floats would add them as integers.
        self.is_unknown_type.next = self.terms.q.val().element == Element::Narrow
            && self.terms.q.val().operator == Operator::Sum
            && !self.welcome.q.val().knows_narrow;
        self.job.valid.next =
            self.is_active.val() && self.vector_tx.wants.val() && !self.is_unknown_type.val();
        self.job.data.next.serial = self.serial.q.val();
        self.job.data.next.chunk = self.vector_tx.chunk.val();
        self.job.data.next.words = 0.into();
        if self.share.gives.val() {
            self.job.data.next.words = self.contribution.words.val();
        }
        self.job.data.next.is_repeat = self.vector_tx.is_repeat.val();
        self.vector_tx.taken.next = self.job.valid.val() && self.job.ready.val();
        self.job.data.next.tag = self.tag.q.val();
        self.header.next = self.terms.q.val();
        self.header.next.reserved = self.counter.stamp.val().into();
        self.job.data.next.terms = self.header.val();

        // The result.
        self.result.span.next = self.share.span.val();
        self.result.chunk.next = bits::<11>(self.received.q.val());
        self.vector_rx.reset.next = !self.is_active.val();
        self.vector_rx.incoming.next = self.incoming.val();
        self.vector_rx.is_meant.next = self.incoming.val().group == self.group.val()
            && self.incoming.val().serial == self.serial.q.val();
        self.vector_rx.expected.next = self.received.q.val();
        self.vector_rx.fits.next = self.incoming.val().blocks == self.result.words.val();
        self.received.d.next = self.received.q.val() + self.vector_rx.gains.val();
        self.shows.next = self.is_active.val()
            && self.vector_rx.is_taking.val()
            && self.incoming.val().word_valid
            && self.terms.q.val().operator != Operator::Barrier;
        self.strobe.is_first.next = false;
        self.strobe.first_lane.next = 0.into();
        self.strobe.is_last.next = self.incoming.val().offset == self.share.span.val();
        self.strobe.last_lane.next = self.terms.q.val().extent.get_bits::<3>(0);
        self.lanes.next = self.strobe.lanes.val();

        // Credits. A hello ends what the reducer has of this member, so no chunk may come behind it.
        self.sends_hello.next =
            self.link_up.val() && !self.greeted.q.val() && !self.is_sending.val();
        self.credit.valid.next =
            self.sends_hello.val() || (self.credit_due.q.val() && self.is_active.val());
        self.credit.data.next = 0.into();
        self.credit.data.next.group = self.group.val().get_bits::<3>(0);
        self.credit.data.next.serial = self.serial.q.val();
        self.credit.data.next.count = self.received.q.val();
        self.credit.data.next.limit =
            self.received.q.val() + bits::<9>(self.welcome.q.val().window);
        self.credit.data.next.remark = self.remark.q.val();
        self.hello.next = 0.into();
        self.hello.next.group = self.group.val().get_bits::<3>(0);
        self.hello.next.standing = Standing::Resume;
        self.hello.next.round_low = self.counter.at_reset.val().get_bits::<9>(0);
        self.hello.next.round_high = self.counter.at_reset.val().get_bits::<11>(ROUND_HIGH_AT);
        if self.sends_hello.val() {
            self.credit.data.next.remark = Remark::Hello;
            if self.counter.is_resumed.val() {
                self.credit.data.next = bits::<36>(self.hello.val()).into();
            }
            self.greeted.d.next = self.credit.ready.val();
        }
        if self.credit.ready.val() || !self.is_active.val() {
            self.credit_due.d.next = false;
            self.remark.d.next = Remark::Count;
        }
        if self.is_active.val() {
            if self.retry_tick.val() && self.quiet.q.val() {
                self.credit_due.d.next = true;
                self.remark.d.next = Remark::Probe;
            } else if self.vector_rx.complains.val() {
                self.credit_due.d.next = true;
                self.remark.d.next = Remark::Again;
            } else if self.vector_rx.gains.val() {
                self.credit_due.d.next = true;
            }
        }
        if self.phase.q.val() == Phase::Greeting && self.retry_tick.val() && !self.welcomed.q.val()
        {
            self.greeted.d.next = false;
        }
        if self.is_welcomed.val() && !self.welcomed.q.val() && self.greeted.q.val() {
            self.greeted.d.next = true;
            self.welcomed.d.next = true;
            self.welcome.d.next = self.heard.val().limit.into();
            self.serial.d.next = self.heard.val().serial;
        }

        // Timers.
        self.quiet.d.next = (self.quiet.q.val() || self.retry_tick.val())
            && self.is_active.val()
            && !self.is_sending.val()
            && !self.vector_rx.is_taking.val();
        self.silence.d.next = self.silence.q.val() + self.tick.val();
        if self.is_free.val()
            || self.vector_rx.gains.val()
            || (self.is_told.val() && self.heard.val().standing == Standing::Busy)
        {
            self.silence.d.next = 0.into();
        }
        self.gives_up.next = !self.link_up.val() || (self.tick.val() && self.silence.q.val().all());

        // The round. After power-up one hello asks for the count, and a second is welcomed.
        self.succeeds.next = self.vector_rx.gains.val() && self.result.is_last.val();
        self.counter.reset.next = self.reset.val();
        self.counter.counts.next = self.counts.val();
        self.counter.starts.next = self.starts.val();
        self.counter.resumes.next =
            self.hears_round.val() && self.heard.val().standing == Standing::Resume;
        self.counter.is_restart.next = self.heard.val().serial.any();
        self.counter.renumbers.next = self.is_active.val()
            && self.hears_number.val()
            && self.heard.val().serial == self.serial.q.val();
        self.counter.told.next = self.heard_round.val();
        self.counter.succeeds.next = self.is_active.val() && self.succeeds.val();
        self.counter.is_refused.next = self.is_active.val() && self.is_refused.val();
        self.counter.is_cut_off.next = self.is_active.val()
            && (self.reset.val()
                || self.gives_up.val()
                || (self.is_told.val() && self.heard.val().standing == Standing::Broken));
        if self.counter.resumes.val() && !self.counter.is_resumed.val() {
            self.greeted.d.next = false;
        }

        self.finish.valid.next = self.phase.q.val() == Phase::Ending && !self.is_sending.val();
        self.finish.data.next.tag = self.tag.q.val();
        self.finish.data.next.status = self.status.q.val();
        self.activates.next = self.welcomed.q.val()
            && self.link_up.val()
            && (self.starts.val() || self.phase.q.val() == Phase::Greeting);
        match self.phase.q.val() {
            Phase::Free => {
                self.tag.d.next = self.new_tag.val();
                self.terms.d.next = self.new_terms.val();
                if self.starts.val() {
                    self.phase.d.next = Phase::Greeting;
                }
            }
            Phase::Greeting => {
                self.status.d.next = Status::Unreachable;
                if self.gives_up.val() {
                    self.phase.d.next = Phase::Ending;
                }
            }
            Phase::Active => {
                if self.is_unknown_type.val() {
                    self.phase.d.next = Phase::Ending;
                    self.status.d.next = Status::Denied;
                    self.greeted.d.next = false;
                    self.welcomed.d.next = false;
                } else if self.succeeds.val() {
                    self.phase.d.next = Phase::Ending;
                    self.status.d.next = Status::Ok;
                } else if self.gives_up.val() {
                    self.phase.d.next = Phase::Ending;
                    self.status.d.next = Status::Unknown;
                    self.greeted.d.next = false;
                    self.welcomed.d.next = false;
                } else if self.counter.renumbers.val() {
                    self.phase.d.next = Phase::Greeting;
                } else if self.is_refused.val() {
                    self.phase.d.next = Phase::Ending;
                    match self.heard.val().standing {
                        Standing::Mismatch => self.status.d.next = Status::Mismatch,
                        Standing::Absent => self.status.d.next = Status::Unreachable,
                        Standing::Stranger => self.status.d.next = Status::Denied,
                        _ => {
                            self.status.d.next = Status::Failed;
                            if self.heard.val().count == CUT_OFF {
                                self.status.d.next = Status::Unknown;
                            }
                        }
                    }
                }
            }
            _ => {
                if self.finish.valid.val() && self.finish.ready.val() {
                    self.phase.d.next = Phase::Reported;
                }
                // The user can take a completion in the cycle in which it is reported.
                if self.done.val() && self.done_tag.val() == self.tag.q.val() {
                    self.phase.d.next = Phase::Free;
                }
            }
        }
        if self.activates.val() {
            self.phase.d.next = Phase::Active;
            self.serial.d.next = self.serial.q.val() + 1;
            self.limit.d.next = bits::<9>(self.welcome.q.val().window);
            self.received.d.next = 0.into();
        }

        if self.reset.val() || !self.link_up.val() {
            self.greeted.d.next = false;
            self.welcomed.d.next = false;
        }
        if self.reset.val() {
            self.phase.d.next = Phase::Free;
        }
    }
}
