//! The initiator: from a command to its completion.
//!
//! Each plane has an [`Initiator`], and the [`SharedInitiator`] serves them all.

mod activity;
mod commands;
mod completions;
mod context;
mod fetcher;
mod grant_check;
mod issue;
mod local_grant;
mod read_data;
mod records;
mod retry_engine;
mod retry_policy;
mod retry_timer;
mod shared;
mod timeouts;
mod tracker;

pub use activity::Activity;
pub use commands::Commands;
pub use completions::{Completions, Retirement};
pub use context::ProgressUpdate;
pub(crate) use fetcher::FETCH_AHEAD;
pub use fetcher::Fetcher;
pub use grant_check::GrantCheck;
pub use issue::Issue;
pub use local_grant::{LocalGrant, Run};
pub use read_data::ReadData;
pub use records::*;
pub use retry_engine::{Report, RetryEngine};
pub use retry_policy::{Action, RetryPolicy};
pub use retry_timer::{RETRY_AGE, RetryTimer};
pub use shared::SharedInitiator;
pub use timeouts::Timeouts;
pub use tracker::Tracker;

use super::link::Ends;
use super::ports::{FetchPort, ReadDataPort};
use super::records::{ArrivalSink, Completion, Grant, Message, Requests, SendCredits, TagEvent};
use super::transport::{Call, Loss};
use crate::Config;
use crate::common::optional;
use crate::prelude::*;
use crate::wire::Short;

bus! {
    /// What a plane tells the blocks that serve all planes, and what they tell it.
    pub struct Outcomes / OutcomesSink {
        /// The tags that may still send, and those that are not to be tried again.
        usable: In = Word<64>,
        exhausted: In = Word<64>,
        /// A chunk has been answered; one has left, and whether that is sent again.
        gained: Out = TagEvent,
        gained_node: Out = Word<10>,
        sent: Out = TagEvent,
        is_repeat: Out = bool,
        /// An answer has ended a stripe. This can't be held up.
        finish_valid: Out = bool,
        finish: Out = Completion,
        /// Chunks to this peer have been lost.
        loss_valid: Out = bool,
        loss_node: Out = Word<10>,
        retransmission: Out = bool,
    }
}

/// One plane's part of the initiator: a pipeline that announces, fetches and tracks, and with recovery an
/// engine for all that goes otherwise. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Initiator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub stripes: StripesSink,
    pub outcomes: Outcomes,
    pub fetch: FetchPort,
    pub rdata: ReadDataPort,
    // To the link.
    pub link_up: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    pub arrival: ArrivalSink,
    pub requests: Requests,
    pub grant: Sink<Grant>,
    pub credits: SendCredits,
    pub notify: Source<Short>,
    pub drained: Signal<In, bool>,
    // To recovery.
    pub period: Signal<In, bool>,
    pub paths: Signal<In, PathUpdate>,
    pub losses: Sink<Loss>,
    pub probes: Source<Short>,
    pub calls: Source<Call>,
    pub reports: Source<Report>,
    issue: Issue,
    local: Vec<LocalGrant>,
    grants: GrantCheck,
    fetcher: Fetcher,
    tracker: Tracker,
    read_data: ReadData,
    activity: Vec<Activity>,
    retries: Vec<RetryEngine>,
    /// That changes only while the link is down, and its loads are far from the link.
    is_direct: Reg<bool>,
    has_direct: Param<bool>,
    recovers: Param<bool>,
    launched: Signal<Local, TagEvent>,
    building: Signal<Local, TagEvent>,
    frozen: Signal<Local, TagEvent>,
    waiting: Signal<Local, TagEvent>,
    /// The chunk that was taken on last is an eager write, which takes a credit.
    spends: Signal<Local, bool>,
}

impl Initiator {
    pub fn new(config: &Config) -> Self {
        Self {
            issue: Issue::new(config),
            local: optional(config.direct, || LocalGrant::new(config)),
            grants: GrantCheck::new(config),
            fetcher: Fetcher::new(config),
            tracker: Tracker::new(config),
            read_data: ReadData::new(config),
            activity: optional(config.recovery, || Activity::new(config)),
            retries: optional(config.recovery, || RetryEngine::new(config)),
            has_direct: Param::new(config.direct),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for Initiator {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, issue, grants, fetcher, tracker, read_data);
        dff_setup!(self, clock, is_direct);
        self.is_direct.d.next = self.has_direct.val() && self.ends.val().is_direct;
        self.launched.next.valid = self.issue.launched.val().valid;
        self.launched.next.tag = self.issue.launched.val().name.tag;
        self.building.next.valid = self.requests.is_building.val();
        self.building.next.tag = self.requests.tag.val();
        self.frozen.next = 0.into();
        for i in 0..self.retries.len() {
            self.frozen.next = self.retries[i].frozen.val();
        }

        // The way out.
        self.issue.reset.next = self.reset.val();
        StripesSink::link(&mut self.stripes, &mut self.issue.stripes);
        self.issue.paths.next = self.paths.val();
        self.issue.update.next = self.tracker.update.val();
        self.issue.is_direct.next = self.is_direct.q.val();
        self.issue.far_id.next = self.ends.val().far.get_bits::<5>(0);
        self.issue.header_tag.next = self.requests.tag.val();
        self.requests.header.next = self.issue.header.val();
        Source::<Short>::link(&mut self.notify, &mut self.issue.notify);
        self.requests.read_valid.next = self.issue.request.valid.val();
        self.requests.read.next = self.issue.request.data.val();
        self.issue.request.ready.next = self.requests.read_ready.val();
        self.issue.usable.next = self.outcomes.usable.val();
        self.issue.finished.next.valid = self.tracker.finish_valid.val();
        self.issue.finished.next.tag = self.tracker.finish.val().tag;

        self.grants.reset.next = self.reset.val();
        ContextWrites::join(&mut self.issue.writes, &mut self.grants.writes);
        self.grants.held.next = self.issue.held.val();
        self.grants.frozen.next = self.frozen.val();
        self.grants.is_direct.next = self.is_direct.q.val();
        self.spends.next = self.fetcher.loaded.val().valid && self.fetcher.is_eager.val();
        self.waiting.next = 0.into();
        if self.has_direct.val() {
            clock!(self, clock, local[0]);
            self.local[0].reset.next = self.reset.val();
            Source::<Run>::join(&mut self.issue.local, &mut self.local[0].runs);
            self.local[0].has_chunk_credit.next = self.credits.has_chunk.val();
            self.local[0].has_request_credit.next = self.credits.has_request.val();
            self.local[0].has_own_place.next = self.credits.has_own_place.val();
            self.local[0].held.next = self.issue.held.val();
            self.local[0].gained.next = self.tracker.gained.val();
            self.local[0].launched.next = self.launched.val();
            self.local[0].is_live.next = self.grants.is_live.val();
            self.local[0].is_last.next = self.grants.is_last.val();
            self.local[0].grant.ready.next =
                self.grants.grant.ready.val() || !self.is_direct.q.val();
            self.grant.ready.next = self.grants.grant.ready.val() || self.is_direct.q.val();
            self.waiting.next = self.local[0].waiting.val();
            self.credits.spend_chunk.next = self.spends.val() || self.local[0].spend_chunk.val();
            self.credits.spend_request.next = self.local[0].spend_request.val();
            self.issue.may_be_eager.next =
                self.credits.has_chunk.val() && self.local[0].is_idle.val();
            self.grants.is_trial.next = self.is_direct.q.val() && self.local[0].is_trial.val();
            if self.is_direct.q.val() {
                self.grants.grant.valid.next = self.local[0].grant.valid.val();
                self.grants.grant.data.next = self.local[0].grant.data.val();
            } else {
                self.grants.grant.valid.next = self.grant.valid.val();
                self.grants.grant.data.next = self.grant.data.val();
            }
        } else {
            self.issue.local.ready.next = false;
            self.issue.may_be_eager.next = self.credits.has_chunk.val();
            self.credits.spend_chunk.next = self.spends.val();
            self.credits.spend_request.next = false;
            self.grants.is_trial.next = false;
            Sink::<Grant>::link(&mut self.grant, &mut self.grants.grant);
        }

        self.fetcher.reset.next = self.reset.val();
        self.fetcher.usable.next = self.outcomes.usable.val();
        Source::<Message>::join(&mut self.grants.chunk, &mut self.fetcher.granted);
        self.fetcher.granted_is_repeat.next = self.grants.is_repeat.val();
        Source::<Message>::join(&mut self.issue.eager, &mut self.fetcher.eager);
        self.fetcher.is_building.next = self.requests.is_building.val();
        FetchPort::link(&mut self.fetch, &mut self.fetcher.fetch);
        self.requests.write_valid.next = self.fetcher.write.valid.val();
        self.requests.write.next = self.fetcher.write.data.val();
        self.fetcher.write.ready.next = self.requests.write_ready.val();
        self.requests.is_granted.next = !self.fetcher.is_eager.val() && !self.is_direct.q.val();
        self.requests.word_valid.next = self.fetcher.words.valid.val();
        self.requests.word.next = self.fetcher.words.data.val();
        self.fetcher.words.ready.next = self.requests.word_ready.val();
        self.outcomes.sent.next = self.fetcher.sent.val();
        self.outcomes.is_repeat.next = self.fetcher.is_repeat.val();

        // The way in.
        self.tracker.reset.next = self.reset.val();
        ArrivalSink::link(&mut self.arrival, &mut self.tracker.arrival);
        ContextWrites::join(&mut self.issue.writes, &mut self.tracker.writes);
        self.tracker.held.next = self.issue.held.val();
        self.tracker.frozen.next = self.frozen.val();
        self.tracker.is_shown.next = self.read_data.is_shown.val();
        self.tracker.is_whole.next = self.read_data.is_whole.val();
        self.outcomes.finish_valid.next = self.tracker.finish_valid.val();
        self.outcomes.finish.next = self.tracker.finish.val();
        self.outcomes.gained.next = self.tracker.gained.val();
        self.outcomes.gained_node.next = self.tracker.gained_node.val();
        self.read_data.reset.next = self.reset.val();
        ArrivalSink::link(&mut self.arrival, &mut self.read_data.arrival);
        self.read_data.held.next = self.issue.held.val();
        self.read_data.command.next = self.tracker.command.val();
        self.read_data.accepts.next = self.tracker.accepts.val();
        self.read_data.part_valid.next = self.tracker.part_valid.val();
        self.read_data.part.next = self.tracker.part.val();
        ReadDataPort::link(&mut self.rdata, &mut self.read_data.rdata);

        if self.recovers.val() {
            clock!(self, clock, activity[0], retries[0]);
            ArrivalSink::link(&mut self.arrival, &mut self.activity[0].arrival);
            self.activity[0].answered.next = self.tracker.heard.val();
            self.activity[0].loaded.next = self.fetcher.loaded.val();
            self.activity[0].fetching.next = self.fetcher.busy.val();
            self.activity[0].building.next = self.building.val();
            self.activity[0].waiting.next = self.waiting.val();
            self.activity[0].drained.next = self.drained.val();
            self.retries[0].reset.next = self.reset.val();
            self.retries[0].period.next = self.period.val();
            self.retries[0].link_up.next = self.link_up.val();
            ContextWrites::join(&mut self.issue.writes, &mut self.retries[0].writes);
            self.retries[0].update.next = self.tracker.update.val();
            self.retries[0].paths.next = self.paths.val();
            self.retries[0].hole_valid.next = self.tracker.hole_valid.val();
            self.retries[0].hole.next = self.tracker.hole.val();
            self.retries[0].held.next = self.issue.held.val();
            self.retries[0].exhausted.next = self.outcomes.exhausted.val();
            self.retries[0].launched.next = self.launched.val();
            self.retries[0].is_new.next = self.issue.launched.val().is_new;
            self.retries[0].active.next = self.activity[0].active.val();
            self.retries[0].loaded.next = self.fetcher.loaded.val();
            self.retries[0].fetching.next = self.fetcher.busy.val();
            Sink::<Loss>::link(&mut self.losses, &mut self.retries[0].losses);
            Source::<Short>::link(&mut self.probes, &mut self.retries[0].probes);
            Source::<Call>::link(&mut self.calls, &mut self.retries[0].calls);
            Source::<Report>::link(&mut self.reports, &mut self.retries[0].reports);
            Source::<Repair>::join(&mut self.retries[0].repairs, &mut self.issue.repairs);
            self.issue.released.next = self.retries[0].released.val();
            self.outcomes.loss_valid.next = self.retries[0].loss_valid.val();
            self.outcomes.loss_node.next = self.retries[0].loss_node.val();
            self.outcomes.retransmission.next = self.retries[0].retransmission.val();
        } else {
            self.issue.repairs.valid.next = false;
            self.issue.repairs.data.next = 0.into();
            self.issue.released.next = 0.into();
            self.losses.ready.next = false;
            self.probes.valid.next = false;
            self.probes.data.next = 0.into();
            self.calls.valid.next = false;
            self.calls.data.next = 0.into();
            self.reports.valid.next = false;
            self.reports.data.next = 0.into();
            self.outcomes.loss_valid.next = false;
            self.outcomes.loss_node.next = 0.into();
            self.outcomes.retransmission.next = false;
        }
    }
}
