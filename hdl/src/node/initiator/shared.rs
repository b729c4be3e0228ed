//! What the initiators of all planes share.

use super::OutcomesSink;
use super::commands::Commands;
use super::completions::{Completions, RECOVERY_ENDING, REDUCTION_ENDING, TIMEOUT_ENDING};
use super::records::{PathUpdate, Stripes};
use super::retry_engine::Report;
use super::timeouts::Timeouts;
use crate::Config;
use crate::common::{many, optional};
use crate::node::link::Ends;
use crate::node::multipath::Striper;
use crate::node::ports::{CommandPort, CompletionPort};
use crate::node::records::{Completion, TagEvent};
use crate::node::transport::{Call, Counts, RENEWAL_CALLER, STRIPER_CALLER};
use crate::prelude::*;

/// The commands, their timeouts and their completions, and with several planes the striper. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct SharedInitiator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub cmd: CommandPort,
    pub done: CompletionPort,
    /// A bit for each plane.
    pub link_up: Signal<In, Word<4>>,
    pub ends: Signal<In, Ends>,
    /// The tags that its commands hold, and all that the user may not reuse yet.
    pub claimed: Signal<Out, Word<64>>,
    pub owned: Signal<In, Word<64>>,
    pub is_busy: Signal<Out, bool>,
    /// One of each for each plane.
    pub stripes: Vec<Stripes>,
    pub outcomes: Vec<OutcomesSink>,
    pub reports: Vec<Sink<Report>>,
    pub paths: Vec<Signal<In, PathUpdate>>,
    /// With recovery: those of the counts and of the striper.
    pub calls: Vec<Source<Call>>,
    /// The completions of commands that another block has taken.
    pub others: Vec<Sink<Completion>>,
    pub timed_out: Signal<Out, bool>,
    pub path_left: Signal<Out, bool>,
    pub path_returned: Signal<Out, bool>,
    pub stripe_moved: Signal<Out, bool>,
    commands: Commands,
    timeouts: Timeouts,
    completions: Completions,
    counts: Vec<Counts>,
    striper: Vec<Striper>,
    recovers: Param<bool>,
    has_planes: Param<bool>,
    report: Signal<Local, Report>,
    gained: Signal<Local, TagEvent>,
}

impl SharedInitiator {
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        Self {
            stripes: many(planes),
            outcomes: many(planes),
            reports: many(planes),
            paths: many(planes),
            calls: many(if config.recovery { STRIPER_CALLER + 1 } else { 0 }),
            others: many(usize::from(config.groups > 0)),
            commands: Commands::new(config),
            timeouts: Timeouts::new(config),
            completions: Completions::new(config),
            counts: optional(config.recovery, || Counts::new(config)),
            striper: optional(planes > 1, || Striper::new(config)),
            recovers: Param::new(config.recovery),
            has_planes: Param::new(planes > 1),
            ..Self::default()
        }
    }
}

impl Logic for SharedInitiator {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, commands, timeouts, completions);
        self.commands.reset.next = self.reset.val();
        CommandPort::link(&mut self.cmd, &mut self.commands.cmd);
        self.commands.link_up.next = self.link_up.val().any();
        self.commands.ends.next = self.ends.val();
        self.commands.owned.next = self.owned.val();
        self.commands.usable.next = self.timeouts.usable.val();

        self.timeouts.reset.next = self.reset.val();
        self.timeouts.tick.next = self.tick.val();
        self.timeouts.started.next = self.commands.started.val();
        self.timeouts.retired.next.valid = self.completions.retired.val().valid;
        self.timeouts.retired.next.tag = self.completions.retired.val().completion.tag;
        self.is_busy.next = self.timeouts.usable.val().any();
        self.timed_out.next = self.timeouts.timed_out.val();
        for i in 0..self.outcomes.len() {
            self.outcomes[i].usable.next = self.timeouts.usable.val();
            self.outcomes[i].exhausted.next = self.timeouts.exhausted.val();
            self.timeouts.gained[i].next = self.outcomes[i].gained.val();
            self.timeouts.sent[i].next = self.outcomes[i].sent.val();
            self.timeouts.is_repeat[i].next = self.outcomes[i].is_repeat.val();
        }

        self.completions.reset.next = self.reset.val();
        self.completions.started.next = self.commands.started.val();
        Source::<Completion>::join(&mut self.commands.refusal, &mut self.completions.refusal);
        Source::<Completion>::join(
            &mut self.timeouts.expiry,
            &mut self.completions.others[TIMEOUT_ENDING],
        );
        for i in 0..self.others.len() {
            Sink::<Completion>::link(
                &mut self.others[i],
                &mut self.completions.others[REDUCTION_ENDING + i],
            );
        }
        self.claimed.next = self.completions.owned.val();
        CompletionPort::link(&mut self.done, &mut self.completions.done);

        if self.recovers.val() {
            clock!(self, clock, counts[0]);
            self.counts[0].reset.next = self.reset.val();
            self.counts[0].upcoming.next = self.commands.stripes.upcoming.val();
            self.commands.count.next = self.counts[0].count.val();
            self.counts[0].started.next = self.commands.started.val();
            self.counts[0].node.next = self.commands.stripes.stripe.val().command.node;
            self.counts[0].is_read.next = self.commands.stripes.stripe.val().is_read;
            self.counts[0].retired.next = self.completions.retired.val();
            Source::<Call>::link(&mut self.calls[RENEWAL_CALLER], &mut self.counts[0].calls);
        } else {
            self.commands.count.next = 0.into();
        }

        self.gained.next = 0.into();
        self.report.next = self.reports[0].data.val();
        self.completions.others[RECOVERY_ENDING].data.next.tag = self.report.val().tag;
        self.completions.others[RECOVERY_ENDING].data.next.status = self.report.val().status;
        if self.has_planes.val() {
            clock!(self, clock, striper[0]);
            self.striper[0].reset.next = self.reset.val();
            Stripes::join(&mut self.commands.stripes, &mut self.striper[0].commands);
            self.striper[0].usable.next = self.timeouts.usable.val();
            self.striper[0].link_up.next = self.link_up.val();
            for i in 0..self.outcomes.len() {
                Stripes::link(&mut self.stripes[i], &mut self.striper[0].stripes[i]);
                Sink::<Report>::link(&mut self.reports[i], &mut self.striper[0].reports[i]);
                self.striper[0].news[i].paths.next = self.paths[i].val();
                self.striper[0].news[i].finish_valid.next = self.outcomes[i].finish_valid.val();
                self.striper[0].news[i].finish.next = self.outcomes[i].finish.val();
                self.gained.next = self.outcomes[i].gained.val();
                self.striper[0].news[i].gained.next = self.gained.val().valid;
                self.striper[0].news[i].gained_node.next = self.outcomes[i].gained_node.val();
                self.striper[0].news[i].lost.next = self.outcomes[i].loss_valid.val();
                self.striper[0].news[i].lost_node.next = self.outcomes[i].loss_node.val();
            }
            Source::<Call>::link(&mut self.calls[STRIPER_CALLER], &mut self.striper[0].calls);
            self.completions.finish_valid.next = self.striper[0].finish_valid.val();
            self.completions.finish.next = self.striper[0].finish.val();
            self.completions.others[RECOVERY_ENDING].valid.next = false;
            self.path_left.next = self.striper[0].path_left.val();
            self.path_returned.next = self.striper[0].path_returned.val();
            self.stripe_moved.next = self.striper[0].stripe_moved.val();
        } else {
            Stripes::link(&mut self.stripes[0], &mut self.commands.stripes);
            self.completions.finish_valid.next = self.outcomes[0].finish_valid.val();
            self.completions.finish.next = self.outcomes[0].finish.val();
            self.completions.others[RECOVERY_ENDING].valid.next = self.reports[0].valid.val();
            self.reports[0].ready.next = self.completions.others[RECOVERY_ENDING].ready.val();
            for i in STRIPER_CALLER..self.calls.len() {
                self.calls[i].valid.next = false;
                self.calls[i].data.next = 0.into();
            }
            self.path_left.next = false;
            self.path_returned.next = false;
            self.stripe_moved.next = false;
        }
    }
}
