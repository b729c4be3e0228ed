//! End-to-end recovery, on one plane or several. `docs/design/recovery.md` describes the protocol.

mod admissions;
mod answers;
mod bar;
mod counts;
mod leg;
mod recall;
mod records;
mod sessions;
mod sieve;
mod spread;
pub mod timing;
mod turnstile;

use super::NODE_INPUTS;
use super::ports::ReadDataPort;
use super::records::{ArrivalSink, Completion, Entry, EntrySink, HooksSink, Upcoming};
use crate::Config;
use crate::common::{Gather, Pulses, Ticker, many, optional};
use crate::prelude::*;
use crate::wire::{Short, Status};
use admissions::Admissions;
use answers::Answers;
use counts::Counts;
use leg::Leg;
use records::{Job, Paths, Question, Register, Surrender};
use sessions::Sessions;
use sieve::Sieve;
use spread::Spread;
use turnstile::Turnstile;

constants! {
    /// What each plane sends, most urgent first. A hello says whether its sender has been reset, so no
    /// welcome may overtake it.
    pub(crate) HELLO_OUTPUT = 0;
    pub(crate) ANSWER_OUTPUT = 1;
    pub(crate) LOSS_OUTPUT = 2;
    pub(crate) PROBE_OUTPUT = 3;
    /// The jobs of [`Answers`], most urgent first. The legs' come last, one after another.
    pub(crate) QUESTION_JOBS = 0;
    pub(crate) FENCE_JOBS = 1;
    pub(crate) LEG_JOBS = 2;
}

/// The recovery capability. It stands between the commands and the planes, in the place of `Replies`.
///
/// Latency: it adds none to a read on one plane and 1 cycle on several, and 2 or 3 to each answer of a target.
#[derive(Default, LogicBlock, Settle)]
pub struct Transport {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    /// The node has a new id, which ends its sessions as a reset does.
    pub renumbered: Signal<In, bool>,
    pub greeted: Signal<Out, Word<4>>,
    /// Towards `Commands`.
    pub command: EntrySink,
    pub command_waits: Signal<In, bool>,
    pub command_replaced: Signal<In, bool>,
    pub upcoming: Signal<In, Upcoming>,
    pub hold: Signal<Out, bool>,
    pub may_start: Signal<Out, bool>,
    pub announced: Signal<Out, bool>,
    /// Towards `Tags`.
    pub usable: Signal<In, Word<64>>,
    pub progress: Signal<Out, Word<64>>,
    pub finish_valid: Signal<Out, bool>,
    pub finish: Signal<Out, Completion>,
    pub done: Signal<In, bool>,
    pub done_tag: Signal<In, Word<6>>,
    pub done_status: Signal<In, Status>,
    pub done_is_timeout: Signal<In, bool>,
    /// Towards each plane, and the planes whose placer's next chunk has been judged.
    pub entry: Vec<Entry>,
    pub arrival: Vec<ArrivalSink>,
    pub hooks: Vec<HooksSink>,
    pub acks: Vec<Sink<Short>>,
    pub results: Vec<Sink<Short>>,
    pub to_send: Vec<Source<Short>>,
    pub rdata: Vec<ReadDataPort>,
    pub sifted: Signal<Out, Word<4>>,
    /// From the guards.
    pub digests: Sink<Short>,
    pub verdicts: Sink<Short>,
    pub owed: Signal<In, Word<32>>,
    /// An answer leaves for the first time.
    pub answered: Signal<Out, bool>,
    pub answer: Signal<Out, Short>,
    pub retransmission: Signal<Out, bool>,
    pub path_left: Signal<Out, bool>,
    pub path_returned: Signal<Out, bool>,
    pub stripe_moved: Signal<Out, bool>,
    beats: Ticker,
    inbox: Gather<Question>,
    sessions: Sessions,
    counts: Counts,
    admissions: Admissions,
    sieve: Sieve,
    answers: Answers,
    retransmissions: Pulses,
    leg: Vec<Leg>,
    spread: Vec<Spread>,
    turnstile: Vec<Turnstile>,
    has_planes: Param<bool>,
    judged: Signal<Local, Word<4>>,
    settled: Signal<Local, Word<4>>,
    resent: Signal<Local, Word<4>>,
    absent: Signal<Local, Word<32>>,
    served: Signal<Local, Word<32>>,
    is_linked: Signal<Local, bool>,
    is_sent: Signal<Local, bool>,
}

impl Transport {
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        Self {
            entry: many(planes),
            arrival: many(planes),
            hooks: many(planes),
            acks: many(planes),
            results: many(planes),
            to_send: many(planes * NODE_INPUTS),
            rdata: many(planes),
            beats: Ticker::new(config.retry_cycles),
            inbox: Gather::new(planes, timing::inbox_depth(config)),
            sessions: Sessions::new(config),
            counts: Counts::new(config),
            admissions: Admissions::new(config),
            sieve: Sieve::new(config),
            answers: Answers::new(config, LEG_JOBS + planes),
            retransmissions: Pulses::new(planes),
            leg: (0..planes).map(|_| Leg::new(config)).collect(),
            spread: optional(planes > 1, || Spread::new(config)),
            turnstile: optional(planes > 1, || Turnstile::new(config)),
            has_planes: Param::new(planes > 1),
            ..Self::default()
        }
    }
}

impl Logic for Transport {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, beats, inbox, sessions, counts, admissions, sieve, answers);
        clock!(self, clock, retransmissions);
        self.beats.reset.next = self.reset.val();

        // Chunks come to the sieve straight from the one plane, or else in turn.
        if self.has_planes.val() {
            clock!(self, clock, turnstile[0], spread[0]);
            self.turnstile[0].reset.next = self.reset.val();
            self.sieve.candidate.next = self.turnstile[0].candidate.val();
            self.sieve.judge.next = self.turnstile[0].judge.val();
            self.admissions.candidate.next = self.turnstile[0].candidate.val();
            self.admissions.candidate_plane.next = self.turnstile[0].plane.val();
            self.judged.next = 0.into();
            if self.turnstile[0].judge.val() {
                self.judged.next = bits::<4>(true) << self.turnstile[0].plane.val();
            }
        } else {
            self.sieve.candidate.next = self.leg[0].arriving.val();
            self.sieve.judge.next = self.hooks[0].chunk_queued.val();
            self.admissions.candidate.next = self.leg[0].arriving.val();
            self.admissions.candidate_plane.next = 0.into();
            self.judged.next = bits::<4>(self.hooks[0].chunk_queued.val());
        }

        self.greeted.next = 0.into();
        self.sifted.next = 0.into();
        self.settled.next = 0.into();
        self.resent.next = 0.into();
        self.progress.next = 0.into();
        self.absent.next = !bits::<32>(false);
        self.served.next = self.sieve.served.val();
        self.is_linked.next = false;
        self.is_sent.next = false;
        for i in 0..self.leg.len() {
            clock!(self, clock, leg[i]);
            self.leg[i].reset.next = self.reset.val();
            self.leg[i].beat.next = self.beats.tick.val();
            self.leg[i].plane.next = i.into();
            ArrivalSink::link(&mut self.arrival[i], &mut self.leg[i].arrival);
            HooksSink::link(&mut self.hooks[i], &mut self.leg[i].hooks);
            Entry::link(&mut self.entry[i], &mut self.leg[i].entry);
            Sink::<Short>::link(&mut self.acks[i], &mut self.leg[i].acks);
            Sink::<Short>::link(&mut self.results[i], &mut self.leg[i].results);
            ReadDataPort::link(&mut self.rdata[i], &mut self.leg[i].rdata);
            Source::<Short>::link(
                &mut self.to_send[i * NODE_INPUTS + HELLO_OUTPUT],
                &mut self.leg[i].hellos,
            );
            Source::<Short>::link(
                &mut self.to_send[i * NODE_INPUTS + LOSS_OUTPUT],
                &mut self.leg[i].losses,
            );
            Source::<Short>::link(
                &mut self.to_send[i * NODE_INPUTS + PROBE_OUTPUT],
                &mut self.leg[i].probes,
            );
            self.to_send[i * NODE_INPUTS + ANSWER_OUTPUT].valid.next =
                self.answers.out.valid.val() && self.answers.plane.val() == i;
            self.to_send[i * NODE_INPUTS + ANSWER_OUTPUT].data.next = self.answers.out.data.val();
            if self.answers.plane.val() == i {
                self.is_sent.next = self.to_send[i * NODE_INPUTS + ANSWER_OUTPUT].ready.val();
            }
            self.leg[i].upcoming.next = self.upcoming.val();
            self.leg[i].usable.next = self.usable.val();
            Register::join(&mut self.sessions.register, &mut self.leg[i].register);
            self.leg[i].known.next = self.admissions.known.val();
            self.inbox.push[i].next = self.leg[i].question_valid.val();
            self.inbox.push_data[i].next = self.leg[i].question.val();
            self.leg[i].fate_valid.next = self.judged.val().get_bit(i);
            self.leg[i].fate.next = self.sieve.fate.val();
            Source::<Job>::join(&mut self.leg[i].jobs, &mut self.answers.inputs[LEG_JOBS + i]);
            self.greeted.next = self.greeted.val().replace_bit(i, self.leg[i].greeted.val());
            self.sifted.next = self.sifted.val().replace_bit(i, self.leg[i].is_sifted.val());
            self.settled.next = self.settled.val().replace_bit(i, self.leg[i].chunk_answered.val());
            self.resent.next = self.resent.val().replace_bit(i, self.leg[i].retransmission.val());
            self.progress.next = self.progress.val() | self.leg[i].progress.val();
            self.absent.next = self.absent.val() & self.leg[i].absent.val();
            self.served.next = self.served.val() | self.leg[i].served.val();
            self.is_linked.next = self.is_linked.val() || self.hooks[i].link_up.val();
            if self.has_planes.val() {
                self.turnstile[0].push[i].next = self.hooks[i].chunk_queued.val();
                self.turnstile[0].arrived[i].next = self.leg[i].arrived.val();
                Entry::join(&mut self.spread[0].stripe[i], &mut self.leg[i].stripe);
                self.spread[0].held[i].next = self.leg[i].hold.val();
                self.spread[0].announced[i].next = self.leg[i].announced.val();
                self.spread[0].finished[i].next = self.leg[i].finish_valid.val();
                self.spread[0].results[i].next = self.leg[i].finish.val();
                Source::<Surrender>::join(
                    &mut self.leg[i].surrenders,
                    &mut self.spread[0].surrenders[i],
                );
                Source::<Short>::join(&mut self.leg[i].fences, &mut self.spread[0].to_fence[i]);
                Paths::join(&mut self.leg[i].paths, &mut self.spread[0].paths[i]);
            }
        }
        self.retransmissions.reset.next = self.reset.val();
        self.retransmissions.events.next = self.resent.val();
        self.retransmission.next = self.retransmissions.out.val();

        // A command gets its session and its count.
        self.sessions.reset.next = self.reset.val() || self.renumbered.val();
        self.sessions.tick.next = self.tick.val();
        self.sessions.beat.next = self.beats.tick.val();
        self.sessions.link_up.next = self.is_linked.val();
        self.sessions.absent.next = self.absent.val();
        self.sessions.called.next = self.leg[0].called.val();
        self.sessions.notice_valid.next =
            self.inbox.out.valid.val() && self.admissions.inbox.ready.val();
        self.sessions.notice.next = self.inbox.out.data.val().message;
        self.sessions.notice_plane.next = self.inbox.origin.val();
        self.sessions.overrun.next = self.counts.overrun.val();
        self.sessions.waiting.next = self.command_waits.val();
        self.sessions.replaced.next = self.command_replaced.val();
        self.sessions.node.next = self.command.transfer.val().node;
        self.sessions.upcoming_node.next = self.upcoming.val().node;
        self.counts.reset.next = self.reset.val();
        EntrySink::link(&mut self.command, &mut self.counts.unnamed);
        self.counts.epoch.next = self.sessions.epoch.val();
        self.counts.done.next = self.done.val();
        self.counts.is_timeout.next = self.done_is_timeout.val();
        self.counts.done_tag.next = self.done_tag.val();
        self.counts.done_status.next = self.done_status.val();

        // It is the one plane's stripe, or else is spread over the planes.
        if self.has_planes.val() {
            self.spread[0].reset.next = self.reset.val();
            Entry::join(&mut self.counts.named, &mut self.spread[0].command);
            self.hold.next = self.sessions.hold.val() || self.spread[0].hold.val();
            self.may_start.next = self.sessions.reachable.val()
                && self.spread[0].has_path.val()
                && !self.spread[0].hold.val();
            self.announced.next = true;
            self.spread[0].usable.next = self.usable.val();
            self.finish_valid.next = self.spread[0].finish_valid.val();
            self.finish.next = self.spread[0].finish.val();
            self.spread[0].open.next = self.sessions.register.open.val();
            self.spread[0].welcomed.next = self.sessions.welcomed.val();
            self.spread[0].notice.next = self.sessions.welcome.val();
            self.spread[0].notice_plane.next = self.sessions.welcome_plane.val();
            Source::<Job>::join(&mut self.spread[0].fences, &mut self.answers.inputs[FENCE_JOBS]);
            self.path_left.next = self.spread[0].path_left.val();
            self.path_returned.next = self.spread[0].path_returned.val();
            self.stripe_moved.next = self.spread[0].stripe_moved.val();
        } else {
            Entry::join(&mut self.counts.named, &mut self.leg[0].stripe);
            self.hold.next = self.sessions.hold.val() || self.leg[0].hold.val();
            self.may_start.next = self.sessions.reachable.val() && !self.leg[0].hold.val();
            self.announced.next = self.leg[0].announced.val();
            self.finish_valid.next = self.leg[0].finish_valid.val();
            self.finish.next = self.leg[0].finish.val();
            self.leg[0].surrenders.ready.next = false;
            self.leg[0].fences.ready.next = true;
            self.leg[0].paths.lit.next = !bits::<32>(false);
            self.leg[0].paths.fenced.next = 0.into();
            self.leg[0].paths.alarm.next = false;
            self.answers.inputs[FENCE_JOBS].valid.next = false;
            self.answers.inputs[FENCE_JOBS].data.next = 0.into();
            self.path_left.next = false;
            self.path_returned.next = false;
            self.stripe_moved.next = false;
        }

        // The target.
        self.inbox.reset.next = self.reset.val();
        Source::<Question>::join(&mut self.inbox.out, &mut self.admissions.inbox);
        self.admissions.inbox_plane.next = self.inbox.origin.val();
        self.admissions.reset.next = self.reset.val();
        self.admissions.forget.next = self.renumbered.val();
        self.admissions.tick.next = self.tick.val();
        self.admissions.served.next = self.served.val();
        self.admissions.owed.next = self.owed.val();
        self.admissions.judged.next = self.judged.val();
        self.admissions.answered.next = self.settled.val();
        self.sieve.has_session.next = self.admissions.has_session.val();
        self.sieve.is_barred.next = self.admissions.is_barred.val();
        self.answers.reset.next = self.reset.val();
        Sink::<Short>::link(&mut self.digests, &mut self.answers.digests);
        Sink::<Short>::link(&mut self.verdicts, &mut self.answers.verdicts);
        Source::<Job>::join(&mut self.admissions.out, &mut self.answers.inputs[QUESTION_JOBS]);
        Source::<Word<16>>::join(&mut self.answers.forget, &mut self.sieve.forget);
        self.answers.out.ready.next = self.is_sent.val();
        self.answered.next =
            self.answers.out.valid.val() && self.is_sent.val() && self.answers.is_original.val();
        self.answer.next = self.answers.out.data.val();
    }
}
