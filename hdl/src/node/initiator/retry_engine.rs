//! Everything that is not the expected case, for one stripe at a time.

use super::context::{ContextTable, ProgressUpdate};
use super::records::{
    Command, ContextWritesSink, History, Hole, Path, PathUpdate, Progress, Repair, Round, RunSpan,
};
use super::retry_policy::{Action, RetryPolicy};
use super::retry_timer::RetryTimer;
use super::tracker::HOLE_EXPONENT;
use crate::Config;
use crate::common::Ram;
use crate::node::records::TagEvent;
use crate::node::transport::{Call, CallKind, Loss};
use crate::prelude::*;
use crate::wire::{Generation, Kind, Notice, Opcode, SessionValue, Short, Status, Topic};

layout! {
    /// A stripe leaves its plane: finished, or with chunks left for another.
    pub struct Report {
        tag: Word<6>,
        has_status: bool,
        status: Status,
        is_returned: bool,
        first: Word<9>,
        last: Word<9>,
        history: History,
    }

    struct Span {
        first: Word<9>,
        last: Word<9>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Visit {
    Scan,
    Load,
    /// The path is read, the timer is counted, and the policy decides.
    Weigh,
    Decide,
    /// The stripe is frozen, and its last answer and its last grant are on their way into the tables.
    Freeze,
    Plan,
    Measure,
    Launch,
    Probe,
    Call,
    Report,
    Leave,
}

constants! {
    /// Cycles in `Weigh`: that in which the timer is counted, and the last.
    COUNT_DELAY = 4;
    WEIGH_DELAY = 6;
    FREEZE_DELAY = 3;
    /// The cycle of `Weigh` by which a stripe that was frozen in `Load` has stopped changing.
    SETTLED_DELAY = FREEZE_DELAY + 1;
}

/// Visits the plane's stripes in turn, and at once one whose loss is known. It does what the
/// [policy](RetryPolicy) says: it probes, calls for a path, ends the stripe, hands it back, or starts a new
/// round. That has what is left of the last round, or else the latest hole. If nothing is missing but a
/// verdict or a value, it has the last chunk again, which the target answers from its cache.
///
/// A stripe is frozen before it is changed, and then weighed again. With several planes, one that is parked or has
/// no link is likely to leave and expects no answer, so it is frozen from the start of its visit and weighed once.
///
/// Latency: a cycle for each tag that is passed over, 10 for a visit, and 25 for a new round.
#[derive(Default, LogicBlock, Settle)]
pub struct RetryEngine {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub period: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub writes: ContextWritesSink,
    pub update: Signal<In, ProgressUpdate>,
    pub paths: Signal<In, PathUpdate>,
    pub hole_valid: Signal<In, bool>,
    pub hole: Signal<In, Hole>,
    pub held: Signal<In, Word<64>>,
    pub exhausted: Signal<In, Word<64>>,
    /// A round has started, and whether it is its stripe's first here.
    pub launched: Signal<In, TagEvent>,
    pub is_new: Signal<In, bool>,
    /// The tags that show life; one whose chunk is taken on; one whose data is still to be fetched.
    pub active: Signal<In, Word<64>>,
    pub loaded: Signal<In, TagEvent>,
    pub fetching: Signal<In, TagEvent>,
    pub losses: Sink<Loss>,
    pub frozen: Signal<Out, TagEvent>,
    pub released: Signal<Out, TagEvent>,
    pub repairs: Source<Repair>,
    pub probes: Source<Short>,
    pub calls: Source<Call>,
    pub reports: Source<Report>,
    /// For one cycle: a round to this peer has lost chunks.
    pub loss_valid: Signal<Out, bool>,
    pub loss_node: Signal<Out, Word<10>>,
    pub retransmission: Signal<Out, bool>,
    contexts: ContextTable,
    path_table: Ram<Path>,
    holes: Ram<Span>,
    timer: RetryTimer,
    policy: RetryPolicy,
    run: RunSpan,
    /// The tags whose round has sent a chunk.
    sent: Reg<Word<64>>,
    step: Reg<Visit>,
    delay: Reg<Word<3>>,
    pointer: Reg<Word<6>>,
    tag: Reg<Word<6>>,
    sweeps: Reg<bool>,
    is_frozen: Reg<bool>,
    /// The visit is for `losses`, which names the round's last chunk.
    is_hinted: Reg<bool>,
    is_lost: Reg<bool>,
    command: Reg<Command>,
    round: Reg<Round>,
    progress: Reg<Progress>,
    path: Reg<Path>,
    is_read: Reg<bool>,
    is_held: Reg<bool>,
    has_sent: Reg<bool>,
    is_exhausted: Reg<bool>,
    is_fetching: Reg<bool>,
    is_unfinished: Reg<bool>,
    action: Reg<Action>,
    repairing: Reg<bool>,
    has_released: Reg<bool>,
    /// Retransmissions that are about to be counted, and that `retransmission` has yet to show.
    resent: Reg<Word<9>>,
    uncounted: Reg<Word<10>>,
    is_counting: Reg<bool>,
    last_tag: Param<Word<6>>,
    has_planes: Param<bool>,
    generation: Signal<Local, Generation>,
    history: Signal<Local, History>,
    notice: Signal<Local, Notice>,
    question: Signal<Local, SessionValue>,
    is_parking: Signal<Local, bool>,
}

impl RetryEngine {
    pub fn new(config: &Config) -> Self {
        let [pointer, tag] = [config.tag_bits(); 2].map(Reg::narrow);
        Self {
            contexts: ContextTable::new(config),
            path_table: Ram::new(config.peers),
            holes: Ram::new(config.tags << HOLE_EXPONENT),
            timer: RetryTimer::new(config),
            policy: RetryPolicy::new(config),
            run: RunSpan::new(config),
            sent: Reg::narrow(config.tags),
            pointer,
            tag,
            last_tag: Param::new(config.tags - 1),
            has_planes: Param::new(config.planes > 1),
            ..Self::default()
        }
    }
}

impl Logic for RetryEngine {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sent, step, delay, pointer, tag, sweeps, is_frozen, is_hinted);
        dff_setup!(self, clock, is_lost, command, round, progress, path, is_held, has_sent);
        dff_setup!(self, clock, is_exhausted, is_fetching, is_unfinished, action, repairing);
        dff_setup!(self, clock, is_read, has_released, resent, uncounted, is_counting);
        clock!(self, clock, contexts, path_table, holes, timer, policy);

        // What is known of the stripe.
        ContextWritesSink::link(&mut self.writes, &mut self.contexts.writes);
        self.contexts.update.next = self.update.val();
        self.contexts.tag.next = self.tag.q.val();
        self.path_table.write.next = self.paths.val().valid;
        self.path_table.write_address.next = bits::<16>(self.paths.val().node);
        self.path_table.write_data.next = self.paths.val().path;
        self.path_table.read.next = true;
        self.path_table.read_address.next = bits::<16>(self.command.q.val().node);
        self.holes.write.next = self.hole_valid.val();
        self.holes.write_address.next = (bits::<16>(self.hole.val().tag) << HOLE_EXPONENT)
            | bits::<16>(self.hole.val().place.get_bits::<HOLE_EXPONENT>(0));
        self.holes.write_data.next.first = self.hole.val().first;
        self.holes.write_data.next.last = self.hole.val().last;
        self.holes.read.next = true;
        // A stripe that is handed back goes on from its lowest hole, which is the first.
        self.holes.read_address.next = bits::<16>(self.tag.q.val()) << HOLE_EXPONENT;
        if self.action.q.val() != Action::HandBack {
            self.holes.read_address.next = (bits::<16>(self.tag.q.val()) << HOLE_EXPONENT)
                | bits::<16>((self.progress.q.val().holes - 1).get_bits::<HOLE_EXPONENT>(0));
        }
        self.sent.d.next = (self.sent.q.val()
            & !(bits::<64>(self.launched.val().valid) << self.launched.val().tag))
            | (bits::<64>(self.loaded.val().valid) << self.loaded.val().tag);
        self.is_held.d.next = self.held.val().get_bit(self.tag.q.val());
        self.is_exhausted.d.next = self.exhausted.val().get_bit(self.tag.q.val());
        self.is_fetching.d.next =
            self.fetching.val().valid && self.fetching.val().tag == self.tag.q.val();
        self.is_unfinished.d.next = self.progress.q.val().due <= self.round.q.val().last;
        self.generation.next = self.round.q.val().generation.into();
        self.is_lost.d.next = self.is_hinted.q.val()
            && self.losses.data.val().node == self.command.q.val().node
            && self.losses.data.val().round == self.generation.val().round
            && bits::<11>(self.losses.data.val().chunk) == self.round.q.val().last;

        self.timer.reset.next = self.reset.val();
        self.timer.period.next = self.period.val();
        self.timer.sweeps.next = self.sweeps.q.val();
        self.timer.starting.next =
            bits::<64>(self.launched.val().valid && self.is_new.val()) << self.launched.val().tag;
        self.timer.active.next = self.active.val();
        self.timer.tag.next = self.tag.q.val();
        self.timer.load.next = self.step.q.val() == Visit::Load && !self.is_frozen.q.val();
        self.timer.count.next = self.step.q.val() == Visit::Weigh
            && self.delay.q.val() == COUNT_DELAY
            && !self.is_frozen.q.val()
            && !self.is_hinted.q.val();
        self.timer.scale.next = self.path.q.val().scale;
        self.timer.is_up.next = self.path.q.val().is_up;
        self.timer.restart.next = self.step.q.val() == Visit::Measure;
        self.timer.has_gained.next = self.progress.q.val().has_gained;

        self.is_read.d.next = self.command.q.val().opcode == Opcode::Read;
        self.policy.is_read.next = self.is_read.q.val();
        self.policy.round.next = self.round.q.val();
        self.policy.progress.next = self.progress.q.val();
        self.policy.path.next = self.path.q.val();
        self.policy.alarm.next = self.timer.alarm.val();
        self.policy.link_up.next = self.link_up.val();
        self.policy.has_sent.next = self.has_sent.q.val();
        self.policy.is_lost.next = self.is_lost.q.val();
        self.policy.is_exhausted.next = self.is_exhausted.q.val();
        self.history.next = self.policy.history.val();

        // What is sent.
        self.frozen.next.valid = self.is_frozen.q.val();
        self.frozen.next.tag = self.tag.q.val();
        self.released.next.valid = self.has_released.q.val();
        self.released.next.tag = self.tag.q.val();
        self.repairs.valid.next = self.repairing.q.val();
        self.repairs.data.next.tag = self.tag.q.val();
        self.repairs.data.next.node = self.command.q.val().node;
        self.repairs.data.next.is_read = self.is_read.q.val();
        self.repairs.data.next.round = self.round.q.val();
        self.question.next = 0.into();
        self.question.next.flag = self.is_read.q.val();
        self.question.next.count = self.command.q.val().count;
        self.notice.next.topic = Topic::Probe;
        self.notice.next.detail = self.generation.val().round;
        self.notice.next.value = self.question.val().into();
        self.probes.valid.next = self.step.q.val() == Visit::Probe;
        self.probes.data.next.kind = Kind::Extended;
        self.probes.data.next.node = self.command.q.val().node;
        self.probes.data.next.tag = self.tag.q.val();
        self.probes.data.next.argument = self.notice.val().into();
        self.calls.valid.next = self.step.q.val() == Visit::Call;
        self.calls.data.next.node = self.command.q.val().node;
        self.calls.data.next.plane = 0.into();
        match self.action.q.val() {
            Action::Doubt => self.calls.data.next.kind = CallKind::Doubt,
            Action::Fence => self.calls.data.next.kind = CallKind::Fence,
            _ => self.calls.data.next.kind = CallKind::Open,
        }
        self.reports.valid.next = self.step.q.val() == Visit::Report;
        self.reports.data.next.tag = self.tag.q.val();
        self.reports.data.next.has_status = self.round.q.val().has_status;
        self.reports.data.next.status = self.round.q.val().status;
        self.reports.data.next.is_returned = self.action.q.val() == Action::HandBack;
        self.reports.data.next.first = self.round.q.val().first.get_bits::<9>(0);
        self.reports.data.next.last = self.command.q.val().last.get_bits::<9>(0);
        self.reports.data.next.history = self.history.val();
        self.losses.ready.next = self.step.q.val() == Visit::Leave && self.is_hinted.q.val();
        self.loss_valid.next = self.step.q.val() == Visit::Measure
            && self.action.q.val() == Action::Repair
            && self.round.q.val().was_announced;
        self.loss_node.next = self.command.q.val().node;
        self.run.whole.next = self.command.q.val().span;
        self.run.first.next = self.round.q.val().first;
        self.run.last.next = self.round.q.val().last;

        self.delay.d.next = 0.into();
        self.sweeps.d.next = false;
        self.has_released.d.next = false;
        self.resent.d.next = 0.into();
        self.is_parking.next = self.action.q.val() != Action::Repair;
        match self.step.q.val() {
            Visit::Scan => {
                self.is_frozen.d.next = false;
                self.is_hinted.d.next = self.losses.valid.val();
                if self.losses.valid.val() {
                    self.tag.d.next = self.losses.data.val().tag;
                    self.step.d.next = Visit::Load;
                } else if self.held.val().any() {
                    self.tag.d.next = self.pointer.q.val();
                    self.sweeps.d.next = !self.pointer.q.val().any();
                    self.pointer.d.next = self.pointer.q.val() + 1;
                    if self.pointer.q.val() == self.last_tag.val() {
                        self.pointer.d.next = 0.into();
                    }
                    if self.held.val().get_bit(self.pointer.q.val()) {
                        self.step.d.next = Visit::Load;
                    }
                } else {
                    // So that a new stripe is not charged with time from before it.
                    self.sweeps.d.next = true;
                }
            }
            Visit::Load => {
                self.command.d.next = self.contexts.command.val();
                self.round.d.next = self.contexts.round.val();
                self.progress.d.next = self.contexts.progress.val();
                self.has_sent.d.next = self.sent.q.val().get_bit(self.tag.q.val());
                self.step.d.next = Visit::Weigh;
                if self.has_planes.val()
                    && (!self.link_up.val() || self.contexts.round.val().is_parked)
                {
                    self.is_frozen.d.next = true;
                }
            }
            Visit::Weigh => {
                self.delay.d.next = self.delay.q.val() + 1;
                if self.delay.q.val() == 1 {
                    self.path.d.next = self.path_table.read_data.val();
                }
                if self.has_planes.val()
                    && self.is_frozen.q.val()
                    && self.delay.q.val() == SETTLED_DELAY
                {
                    self.round.d.next = self.contexts.round.val();
                    self.progress.d.next = self.contexts.progress.val();
                    self.has_sent.d.next = self.sent.q.val().get_bit(self.tag.q.val());
                }
                self.action.d.next = self.policy.action.val();
                if !self.is_held.q.val() {
                    self.step.d.next = Visit::Leave;
                } else if self.delay.q.val() == WEIGH_DELAY {
                    self.step.d.next = Visit::Decide;
                }
            }
            Visit::Decide => match self.action.q.val() {
                Action::Nothing => self.step.d.next = Visit::Leave,
                Action::Probe => self.step.d.next = Visit::Probe,
                Action::Call => self.step.d.next = Visit::Call,
                Action::Fence => self.step.d.next = Visit::Call,
                _ => {
                    self.is_frozen.d.next = true;
                    if !self.is_frozen.q.val() {
                        self.step.d.next = Visit::Freeze;
                    } else if self.action.q.val() == Action::Doubt {
                        self.step.d.next = Visit::Call;
                    } else {
                        self.step.d.next = Visit::Plan;
                    }
                }
            },
            Visit::Freeze => {
                self.delay.d.next = self.delay.q.val() + 1;
                if self.delay.q.val() == FREEZE_DELAY {
                    self.step.d.next = Visit::Load;
                }
            }
            Visit::Plan => {
                self.round.d.next.has_status = self.progress.q.val().has_status;
                self.round.d.next.status = self.progress.q.val().status;
                self.round.d.next.holes = self.progress.q.val().holes;
                self.step.d.next = Visit::Measure;
                if self.action.q.val() == Action::HandBack
                    && (!self.has_planes.val()
                        || self.round.q.val().is_parked
                        || self.progress.q.val().holes.any())
                {
                    if self.progress.q.val().holes.any() {
                        self.round.d.next.first = bits::<11>(self.holes.read_data.val().first);
                    }
                } else if self.is_unfinished.q.val() && !self.progress.q.val().awaits_parts {
                    self.round.d.next.first = self.progress.q.val().due;
                } else if self.progress.q.val().holes.any() {
                    self.round.d.next.first = bits::<11>(self.holes.read_data.val().first);
                    self.round.d.next.last = bits::<11>(self.holes.read_data.val().last);
                    self.round.d.next.holes = self.progress.q.val().holes - 1;
                } else {
                    self.round.d.next.first = self.round.q.val().last;
                    self.round.d.next.has_status = false;
                }
                if self.action.q.val() == Action::GiveUp {
                    self.round.d.next.has_status = true;
                    self.round.d.next.status = Status::Unreachable;
                    if self.history.val().was_sent {
                        self.round.d.next.status = Status::Unknown;
                    }
                }
                // The user keeps its data no longer than until the completion.
                if self.action.q.val() == Action::GiveUp || self.action.q.val() == Action::HandBack
                {
                    self.step.d.next = Visit::Report;
                    if self.is_fetching.q.val() {
                        self.step.d.next = Visit::Leave;
                    }
                } else {
                    self.round.d.next.was_announced = self.history.val().was_announced;
                    self.round.d.next.was_sent = self.history.val().was_sent;
                }
            }
            Visit::Measure => {
                self.round.d.next.span = self.run.span.val();
                self.round.d.next.is_parked = self.is_parking.val();
                self.round.d.next.generation = bits::<7>(self.generation.val().round + 1)
                    | (bits::<7>(self.generation.val().epoch) << 4);
                if !self.is_parking.val() {
                    self.round.d.next.phase = self.path.q.val().phase;
                    self.round.d.next.generation = bits::<7>(self.generation.val().round + 1)
                        | (bits::<7>(self.path.q.val().epoch) << 4);
                }
                // If a round drew nothing at all, only its announcement is sent twice.
                if self.loss_valid.val() {
                    self.resent.d.next = 1.into();
                    if self.has_sent.q.val() || self.progress.q.val().has_gained {
                        self.resent.d.next =
                            bits::<9>(self.round.q.val().last - self.round.q.val().first) + 1;
                    }
                }
                self.repairing.d.next = true;
                self.step.d.next = Visit::Launch;
            }
            Visit::Launch => {
                if self.repairs.ready.val() || !self.is_held.q.val() {
                    self.repairing.d.next = false;
                }
                // A local grant for the new round is looked up 3 cycles after it is taken.
                if !self.repairing.q.val() {
                    self.is_frozen.d.next = false;
                    self.step.d.next = Visit::Leave;
                }
            }
            Visit::Probe => {
                if self.probes.ready.val() {
                    self.step.d.next = Visit::Leave;
                }
            }
            Visit::Call => {
                if self.calls.ready.val() {
                    self.step.d.next = Visit::Leave;
                    if self.action.q.val() == Action::Doubt {
                        self.step.d.next = Visit::Plan;
                    }
                }
            }
            Visit::Report => {
                if self.reports.ready.val() {
                    self.has_released.d.next = true;
                    self.resent.d.next = bits::<9>(
                        self.action.q.val() == Action::HandBack && self.history.val().was_announced,
                    );
                    self.step.d.next = Visit::Leave;
                }
            }
            Visit::Leave => self.step.d.next = Visit::Scan,
        }

        self.retransmission.next = self.is_counting.q.val();
        self.is_counting.d.next = self.uncounted.q.val().any() && !self.resent.q.val().any();
        if self.resent.q.val().any() {
            self.uncounted.d.next = self.uncounted.q.val() + bits::<10>(self.resent.q.val());
        } else if self.uncounted.q.val().any() {
            self.uncounted.d.next = self.uncounted.q.val() - 1;
        }
        if self.reset.val() {
            self.step.d.next = Visit::Scan;
            self.repairing.d.next = false;
            self.uncounted.d.next = 0.into();
        }
    }
}
