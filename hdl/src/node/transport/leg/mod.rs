//! Recovery on one plane.

mod bearing;
mod caller;
mod naming;
mod receipts;
mod repairs;
mod rounds;
mod sequences;
mod tracker;
mod vigil;
mod watch;

use super::records::{Candidate, Fate, Job, Paths, Question, RegisterSink, Surrender};
use crate::Config;
use crate::node::ports::ReadDataPort;
use crate::node::records::{ArrivalSink, Completion, Entry, EntrySink, HooksSink, Upcoming};
use crate::prelude::*;
use crate::wire::Short;
use caller::Caller;
use naming::Naming;
use receipts::Receipts;
use repairs::Repairs;
use rounds::{Loss, Rounds};
use sequences::Sequences;
use tracker::{Findings, Tracker};
use vigil::Vigil;

/// The transport's part for one plane. As an initiator it takes a *stripe*, which is a run of one
/// command's chunks, and sees it through or gives it up. As a target it prepares what the planes share.
#[derive(Default, LogicBlock, Settle)]
pub struct Leg {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub beat: Signal<In, bool>,
    /// Towards its plane.
    pub plane: Signal<In, Word<2>>,
    pub arrival: ArrivalSink,
    pub hooks: HooksSink,
    pub entry: Entry,
    pub acks: Sink<Short>,
    pub results: Sink<Short>,
    pub hellos: Source<Short>,
    pub losses: Source<Short>,
    pub probes: Source<Short>,
    pub rdata: ReadDataPort,
    /// The initiator's side. No stripe may enter during `hold`.
    pub stripe: EntrySink,
    pub upcoming: Signal<In, Upcoming>,
    pub hold: Signal<Out, bool>,
    pub announced: Signal<Out, bool>,
    pub usable: Signal<In, Word<64>>,
    pub progress: Signal<Out, Word<64>>,
    pub finish_valid: Signal<Out, bool>,
    pub finish: Signal<Out, Completion>,
    pub surrenders: Source<Surrender>,
    pub fences: Source<Short>,
    pub register: RegisterSink,
    pub paths: Paths,
    pub greeted: Signal<Out, bool>,
    pub called: Signal<Out, Word<32>>,
    pub absent: Signal<Out, Word<32>>,
    pub retransmission: Signal<Out, bool>,
    /// The target's side.
    pub known: Signal<In, Word<32>>,
    pub served: Signal<Out, Word<32>>,
    pub question_valid: Signal<Out, bool>,
    pub question: Signal<Out, Question>,
    pub arriving: Signal<Out, Candidate>,
    pub arrived: Signal<Out, Candidate>,
    pub fate_valid: Signal<In, bool>,
    pub fate: Signal<In, Fate>,
    pub is_sifted: Signal<Out, bool>,
    pub chunk_answered: Signal<Out, bool>,
    pub jobs: Source<Job>,
    caller: Caller,
    naming: Naming,
    tracker: Tracker,
    rounds: Rounds,
    repairs: Repairs,
    sequences: Sequences,
    vigil: Vigil,
    receipts: Receipts,
}

impl Leg {
    pub fn new(config: &Config) -> Self {
        Self {
            caller: Caller::new(config),
            naming: Naming::new(config),
            tracker: Tracker::new(config),
            rounds: Rounds::new(config),
            repairs: Repairs::new(config),
            sequences: Sequences::new(config),
            vigil: Vigil::new(config),
            receipts: Receipts::new(config),
            ..Self::default()
        }
    }
}

impl Logic for Leg {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, caller, naming, tracker, rounds, repairs, sequences, vigil, receipts);
        self.caller.reset.next = self.reset.val();
        self.caller.beat.next = self.beat.val();
        self.caller.link_up.next = self.hooks.link_up.val();
        ArrivalSink::link(&mut self.arrival, &mut self.caller.arrival);
        RegisterSink::link(&mut self.register, &mut self.caller.register);
        self.caller.known.next = self.known.val();
        self.caller.lit.next = self.paths.lit.val();
        Source::<Short>::link(&mut self.hellos, &mut self.caller.out);
        self.greeted.next = self.caller.greeted.val();
        self.called.next = self.caller.called.val();
        self.absent.next = self.caller.absent.val();

        // A stripe is announced, as its repairs are.
        EntrySink::link(&mut self.stripe, &mut self.naming.stripe);
        Entry::join(&mut self.repairs.repair, &mut self.naming.repair);
        self.naming.upcoming.next = self.upcoming.val();
        self.naming.announced.next = self.hooks.announced.val();
        self.announced.next = self.naming.stripe_announced.val();
        self.hold.next = self.repairs.repair.announcing.val();
        Entry::link(&mut self.entry, &mut self.naming.named);
        Entry::join(&mut self.naming.named, &mut self.tracker.entry);
        Entry::join(&mut self.naming.named, &mut self.rounds.entry);
        Entry::join(&mut self.naming.named, &mut self.repairs.entry);
        self.hooks.usable.next = self.repairs.active.val();

        // Its answers are gathered, and what is missing is asked for again.
        self.tracker.reset.next = self.reset.val();
        self.tracker.head.next = self.repairs.head.val();
        self.tracker.usable.next = self.repairs.active.val();
        ArrivalSink::link(&mut self.arrival, &mut self.tracker.arrival);
        ReadDataPort::link(&mut self.rdata, &mut self.tracker.rdata);
        self.progress.next = self.tracker.progress.val() | self.hooks.sent.val();
        self.finish_valid.next = self.tracker.found.finished.val();
        self.finish.next = self.tracker.finish.val();
        ArrivalSink::link(&mut self.arrival, &mut self.rounds.arrival);
        Source::<Loss>::join(&mut self.sequences.lost_writes, &mut self.rounds.lost);
        self.rounds.order_valid.next = self.hooks.order_valid.val();
        self.rounds.order.next = self.hooks.order.val();
        self.rounds.sending.next = self.hooks.sending.val();
        self.rounds.drained.next = self.hooks.drained.val();
        self.repairs.reset.next = self.reset.val();
        self.repairs.beat.next = self.beat.val();
        self.repairs.plane.next = self.plane.val();
        self.repairs.link_up.next = self.hooks.link_up.val();
        RegisterSink::link(&mut self.register, &mut self.repairs.register);
        Paths::link(&mut self.paths, &mut self.repairs.paths);
        self.repairs.absent.next = self.caller.vanished.val();
        Findings::join(&mut self.tracker.found, &mut self.repairs.found);
        self.repairs.usable.next = self.usable.val();
        self.repairs.granted.next = self.rounds.granted.val() | self.hooks.waiting.val();
        self.repairs.over.next = self.rounds.over.val();
        self.repairs.sending.next = self.hooks.sending.val();
        self.repairs.announced.next = self.hooks.announced.val();
        Source::<Short>::link(&mut self.probes, &mut self.repairs.probes);
        Source::<Short>::link(&mut self.fences, &mut self.repairs.fences);
        Source::<Surrender>::link(&mut self.surrenders, &mut self.repairs.surrenders);
        self.retransmission.next = self.repairs.retransmission.val();
        self.sequences.reset.next = self.reset.val();
        self.sequences.sending.next = self.hooks.sending.val();
        self.hooks.number.next = self.sequences.number.val();
        ArrivalSink::link(&mut self.arrival, &mut self.sequences.arrival);
        self.sequences.chunk_queued.next = self.hooks.chunk_queued.val();
        self.sequences.chunk_answered.next = self.receipts.chunk_answered.val();
        Source::<Short>::link(&mut self.losses, &mut self.sequences.lost_responses);

        // The target.
        self.vigil.reset.next = self.reset.val();
        ArrivalSink::link(&mut self.arrival, &mut self.vigil.arrival);
        self.vigil.chunk_queued.next = self.hooks.chunk_queued.val();
        self.vigil.order_queued.next = self.hooks.order_valid.val();
        self.vigil.is_request.next = !self.hooks.order.val().is_write;
        self.vigil.chunk_answered.next = self.receipts.chunk_answered.val();
        self.vigil.order_done.next = self.hooks.order_done.val();
        self.question_valid.next = self.vigil.question_valid.val();
        self.question.next = self.vigil.question.val();
        self.served.next = self.vigil.served.val();
        self.receipts.reset.next = self.reset.val();
        self.receipts.plane.next = self.plane.val();
        ArrivalSink::link(&mut self.arrival, &mut self.receipts.arrival);
        self.hooks.chunk.next = self.receipts.chunk.val();
        self.receipts.is_damaged.next = self.hooks.is_damaged.val();
        self.receipts.is_last.next = self.hooks.is_last.val();
        self.arriving.next = self.receipts.arriving.val();
        self.arrived.next = self.receipts.arrived.val();
        self.receipts.fate_valid.next = self.fate_valid.val();
        self.receipts.fate.next = self.fate.val();
        self.is_sifted.next = self.receipts.is_sifted.val();
        self.hooks.is_spurned.next = self.receipts.is_spurned.val();
        self.receipts.chunk_taken.next = self.hooks.chunk_taken.val();
        self.chunk_answered.next = self.receipts.chunk_answered.val();
        Sink::<Short>::link(&mut self.acks, &mut self.receipts.acks);
        Sink::<Short>::link(&mut self.results, &mut self.receipts.results);
        Source::<Short>::join(&mut self.sequences.gaps, &mut self.receipts.gaps);
        Source::<Job>::link(&mut self.jobs, &mut self.receipts.jobs);
    }
}
