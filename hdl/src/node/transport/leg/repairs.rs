//! What an initiator sends again on one plane.

use super::tracker::{FindingsSink, Hole, Reach, hole_bits};
use super::watch::Watch;
use crate::Config;
use crate::common::{Ram, Table};
use crate::node::records::{Entry, EntrySink, Sending, Transfer};
use crate::node::transport::records::{Evidence, Paths, RegisterSink, RunSpan, Surrender};
use crate::prelude::*;
use crate::wire::{ABOUT_FENCE, Generation, Kind, Notice, Opcode, SessionValue, Short, Topic};

constants! {
    /// What a loss adds to its path's debt. It doubles, twice, with each silence in a row.
    pub(crate) LOSS_DEBT = 8;
    pub(crate) MOST_DOUBLINGS = 2;
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Chore {
    Scan,
    Load,
    Decide,
    /// The stripe is frozen, and its last answer on its way into the tables.
    Settle,
    Peek,
    Plan,
    Measure,
    Enter,
    Announce,
    Probe,
    Fence,
    Surrender,
}

layout! {
    struct Visited {
        transfer: Transfer,
        /// Counts the holes that have been announced.
        head: Word<7>,
    }
}

/// Visits each stripe whose timer, round or path needs it. It probes, or announces what is left of the
/// round, or else the oldest hole. If nothing is missing, a probe asks for the answer again.
///
/// A stripe whose path is out is frozen. It goes on if the path comes back, and is given up for another
/// plane once its target has fenced the path off.
///
/// Latency: a cycle for each tag that is passed over, 3 to a probe and 8 to a repair.
#[derive(Default, LogicBlock, Settle)]
pub struct Repairs {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub beat: Signal<In, bool>,
    pub plane: Signal<In, Word<2>>,
    pub link_up: Signal<In, bool>,
    pub register: RegisterSink,
    pub paths: Paths,
    pub absent: Signal<In, Word<32>>,
    /// Each round that begins, and for the tracker its `head`.
    pub entry: EntrySink,
    pub head: Signal<Out, Word<7>>,
    pub found: FindingsSink,
    /// Masks of tags: under way; under way here, and not frozen; and as [`super::rounds::Rounds`] gives them.
    pub usable: Signal<In, Word<64>>,
    pub active: Signal<Out, Word<64>>,
    pub granted: Signal<In, Word<64>>,
    pub over: Signal<In, Word<64>>,
    pub sending: Signal<In, Sending>,
    pub repair: Entry,
    pub announced: Signal<In, bool>,
    pub probes: Source<Short>,
    pub fences: Source<Short>,
    pub surrenders: Source<Surrender>,
    pub retransmission: Signal<Out, bool>,
    watch: Watch,
    stripes: Table<Visited>,
    reaches: Table<Reach>,
    holes: Ram<Hole>,
    epochs: Table<Word<3>>,
    run: RunSpan,
    /// Masks of tags: with a stripe here, with one that is not frozen, and with a round that showed life.
    held: Reg<Word<64>>,
    flowing: Reg<Word<64>>,
    shown: Reg<Word<64>>,
    chore: Reg<Chore>,
    /// It is `Enter`; it is that or `Announce`. Every command's path starts at these.
    enters: Reg<bool>,
    announces: Reg<bool>,
    scan: Reg<Word<6>>,
    transfer: Reg<Transfer>,
    next_head: Reg<Word<7>>,
    reach: Reg<Reach>,
    span: Reg<Word<14>>,
    was_up: Reg<bool>,
    is_stranded: Reg<bool>,
    /// What the retry says of the path: nothing if it was cut off, and more the longer its silence.
    is_loss: Reg<bool>,
    timed_out: Reg<bool>,
    doublings: Reg<Word<2>>,
    /// Retransmissions that `retransmission` has yet to show.
    uncounted: Reg<Word<10>>,
    hole_bits: Param<Word<3>>,
    next_chore: Signal<Local, Chore>,
    one: Signal<Local, Word<64>>,
    visited: Signal<Local, Word<64>>,
    entering: Signal<Local, Word<64>>,
    starting: Signal<Local, Word<64>>,
    leaving: Signal<Local, Word<64>>,
    freezing: Signal<Local, Word<64>>,
    thawing: Signal<Local, Word<64>>,
    stirred: Signal<Local, Word<64>>,
    generation: Signal<Local, Generation>,
    node: Signal<Local, Word<5>>,
    hole_mask: Signal<Local, Word<16>>,
    notice: Signal<Local, Notice>,
    session: Signal<Local, SessionValue>,
    evidence: Signal<Local, Evidence>,
    resent: Signal<Local, Word<10>>,
    is_lit: Signal<Local, bool>,
    is_unfinished: Signal<Local, bool>,
}

impl Repairs {
    pub fn new(config: &Config) -> Self {
        let [held, flowing, shown] = [config.tags; 3].map(Reg::narrow);
        Self {
            watch: Watch::new(config),
            stripes: Table::new(config.tags),
            reaches: Table::new(config.tags),
            holes: Ram::new(config.tags << hole_bits(config)),
            epochs: Table::new(config.peers),
            run: RunSpan::new(config),
            held,
            flowing,
            shown,
            scan: Reg::narrow(config.tag_bits()),
            span: Reg::narrow(config.span_bits()),
            hole_bits: Param::new(hole_bits(config)),
            ..Self::default()
        }
    }
}

impl Logic for Repairs {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, held, flowing, shown, chore, scan, transfer, next_head, reach, span
        );
        dff_setup!(self, clock, was_up, is_stranded, is_loss, timed_out, doublings, uncounted);
        dff_setup!(self, clock, enters, announces);
        clock!(self, clock, watch, stripes, reaches, holes, epochs);
        self.head.next = 0.into();
        if self.entry.is_repair.val() {
            self.head.next = self.next_head.q.val();
        }
        self.stripes.write.next = self.entry.valid.val();
        self.stripes.write_address.next = bits::<16>(self.entry.tag.val());
        self.stripes.write_data.next.transfer = self.entry.transfer.val();
        self.stripes.write_data.next.head = self.head.val();
        self.stripes.read_address.next = bits::<16>(self.scan.q.val());
        self.reaches.write.next = self.found.stores.val();
        self.reaches.write_address.next = bits::<16>(self.found.tag.val());
        self.reaches.write_data.next = self.found.reach.val();
        self.reaches.read_address.next = bits::<16>(self.scan.q.val());
        self.hole_mask.next = !(!bits::<16>(false) << self.hole_bits.val());
        self.holes.write.next = self.found.is_holed.val();
        self.holes.write_address.next = (bits::<16>(self.found.tag.val()) << self.hole_bits.val())
            | (bits::<16>(self.found.reach.val().tail - 1) & self.hole_mask.val());
        self.holes.write_data.next = self.found.hole.val();
        self.holes.read.next = true;
        self.holes.read_address.next = (bits::<16>(self.scan.q.val()) << self.hole_bits.val())
            | (bits::<16>(self.next_head.q.val()) & self.hole_mask.val());
        self.node.next = self.transfer.q.val().node.get_bits::<5>(0);
        self.generation.next = self.transfer.q.val().generation.into();
        self.epochs.write.next = self.register.opens.val();
        self.epochs.write_address.next = bits::<16>(self.register.node.val());
        self.epochs.write_data.next = self.register.epoch.val();
        self.epochs.read_address.next = bits::<16>(self.node.val());
        self.is_lit.next = self.link_up.val() && self.paths.lit.val().get_bit(self.node.val());
        self.was_up.d.next = self.link_up.val();

        self.one.next = 1.into();
        self.visited.next = self.one.val() << self.scan.q.val();
        self.entering.next = bits::<64>(self.entry.valid.val()) << self.entry.tag.val();
        self.starting.next = self.entering.val();
        if self.entry.is_repair.val() {
            self.starting.next = 0.into();
        }
        self.stirred.next =
            self.granted.val() | (bits::<64>(self.found.stirred.val()) << self.found.tag.val());
        self.shown.d.next = (self.shown.q.val() | self.stirred.val()) & !self.entering.val();
        self.watch.beat.next = self.beat.val();
        self.watch.alarm.next = self.paths.alarm.val() || self.was_up.q.val() != self.link_up.val();
        self.watch.usable.next = self.held.q.val();
        self.watch.entering.next = self.starting.val();
        self.watch.renewed.next = self.entering.val();
        self.watch.stirred.next =
            self.stirred.val() | (bits::<64>(self.entry.announcing.val()) << self.entry.tag.val());
        self.watch.advanced.next = bits::<64>(self.found.gained.val()) << self.found.tag.val();
        self.watch.over.next =
            self.over.val() | (bits::<64>(self.found.is_over.val()) << self.found.tag.val());
        self.watch.tag.next = self.scan.q.val();
        self.watch.load.next = self.chore.q.val() == Chore::Load;
        self.watch.decide.next = self.chore.q.val() == Chore::Decide;
        self.watch.connected.next =
            self.is_lit.val() && self.register.open.val().get_bit(self.node.val());
        self.watch.outlived.next = self.epochs.read_data.val() != self.generation.val().epoch;
        self.watch.was_cut.next = !self.flowing.q.val().get_bit(self.scan.q.val());

        // What is sent.
        self.run.transfer.next = self.transfer.q.val();
        self.span.d.next = self.run.span.val();
        self.repair.valid.next = self.enters.q.val();
        self.repair.announcing.next = self.announces.q.val();
        self.repair.is_repair.next = true;
        self.repair.tag.next = self.scan.q.val();
        self.repair.transfer.next = self.transfer.q.val();
        self.repair.span.next = self.span.q.val();
        self.repair.header.next = 0.into();
        self.session.next = 0.into();
        self.session.next.epoch = self.generation.val().epoch;
        self.session.next.flag = self.transfer.q.val().opcode == Opcode::Read;
        self.session.next.count = self.transfer.q.val().count;
        self.notice.next.topic = Topic::Probe;
        self.notice.next.detail = self.generation.val().round;
        self.notice.next.value = self.session.val().into();
        if self.chore.q.val() == Chore::Fence {
            self.notice.next.topic = Topic::Hello;
            self.notice.next.detail = bits::<4>(self.plane.val()) | ABOUT_FENCE;
        }
        self.probes.valid.next = self.chore.q.val() == Chore::Probe;
        self.probes.data.next.kind = Kind::Extended;
        self.probes.data.next.node = self.transfer.q.val().node;
        self.probes.data.next.tag = self.scan.q.val();
        self.probes.data.next.argument = self.notice.val().into();
        self.fences.valid.next = self.chore.q.val() == Chore::Fence;
        self.fences.data.next = self.probes.data.val();
        self.surrenders.valid.next = self.chore.q.val() == Chore::Surrender;
        self.surrenders.data.next.tag = self.scan.q.val();
        self.surrenders.data.next.first = self.reach.q.val().sound;
        self.surrenders.data.next.has_prefix = self.reach.q.val().has_prefix;

        // What is learned of the paths.
        self.is_unfinished.next = self.reach.q.val().due <= self.transfer.q.val().last;
        self.paths.link_up.next = self.link_up.val();
        self.paths.dark.next =
            self.absent.val() | (bits::<32>(self.found.bounced.val()) << self.found.node.val());
        self.paths.evidence_valid.next = self.found.gained.val();
        self.evidence.next = 0.into();
        self.evidence.next.node = self.found.node.val();
        if self.found.is_holed.val() {
            self.evidence.next.debt = LOSS_DEBT.into();
        }
        if self.chore.q.val() == Chore::Plan
            && self.is_loss.q.val()
            && (self.timed_out.q.val() || self.is_unfinished.val())
        {
            self.paths.evidence_valid.next = true;
            self.evidence.next.node = self.node.val();
            self.evidence.next.debt = bits::<6>(LOSS_DEBT) << self.doublings.q.val();
            self.evidence.next.is_silence = self.doublings.q.val() == MOST_DOUBLINGS;
        }
        self.paths.evidence.next = self.evidence.val();

        self.leaving.next = bits::<64>(self.found.finished.val()) << self.found.tag.val();
        self.freezing.next = 0.into();
        self.thawing.next = self.entering.val();
        self.resent.next = 0.into();
        self.next_chore.next = self.chore.q.val();
        match self.chore.q.val() {
            Chore::Scan => {
                if self.watch.pending.val().get_bit(self.scan.q.val()) {
                    self.next_chore.next = Chore::Load;
                } else if self.watch.pending.val().any() {
                    self.scan.d.next = self.scan.q.val() + 1;
                }
            }
            Chore::Load => {
                self.transfer.d.next = self.stripes.read_data.val().transfer;
                self.next_head.d.next = self.stripes.read_data.val().head;
                self.next_chore.next = Chore::Decide;
            }
            Chore::Decide => {
                self.is_stranded.d.next = !self.is_lit.val();
                self.is_loss.d.next = self.is_lit.val() && !self.watch.was_cut.val();
                self.timed_out.d.next = self.watch.timed_out.val();
                self.doublings.d.next = 0.into();
                if self.watch.timed_out.val() {
                    self.doublings.d.next = self.watch.tries.val().get_bits::<2>(0);
                    if self.watch.tries.val() > MOST_DOUBLINGS {
                        self.doublings.d.next = MOST_DOUBLINGS.into();
                    }
                }
                self.next_chore.next = Chore::Scan;
                if self.watch.retries.val() || !self.is_lit.val() {
                    self.freezing.next = self.visited.val();
                    self.next_chore.next = Chore::Settle;
                } else if self.watch.probes.val() {
                    self.next_chore.next = Chore::Probe;
                }
            }
            Chore::Settle => self.next_chore.next = Chore::Peek,
            Chore::Peek => {
                self.reach.d.next = self.reaches.read_data.val();
                if !self.found.answered.val().get_bit(self.scan.q.val()) {
                    self.reach.d.next = 0.into();
                    self.reach.d.next.sound = self.transfer.q.val().first;
                }
                if !self.found.resumed.val().get_bit(self.scan.q.val()) {
                    self.reach.d.next.due = self.transfer.q.val().first;
                }
                self.next_chore.next = Chore::Plan;
            }
            Chore::Plan => {
                self.next_chore.next = Chore::Measure;
                if self.is_stranded.q.val() {
                    self.next_chore.next = Chore::Surrender;
                    if !self.paths.fenced.val().get_bit(self.node.val()) {
                        self.next_chore.next = Chore::Fence;
                    } else if self.sending.val().fetching
                        && self.sending.val().tag == self.scan.q.val()
                    {
                        // The user keeps its data no longer than until the completion.
                        self.next_chore.next = Chore::Scan;
                    }
                } else if self.is_unfinished.val() {
                    self.transfer.d.next.first = self.reach.q.val().due;
                } else if self.reach.q.val().tail != self.next_head.q.val() {
                    self.transfer.d.next.first = self.holes.read_data.val().first;
                    self.transfer.d.next.last = self.holes.read_data.val().last;
                    self.next_head.d.next = self.next_head.q.val() + 1;
                } else {
                    self.thawing.next = self.entering.val() | self.visited.val();
                    self.next_chore.next = Chore::Probe;
                }
            }
            // If a round drew nothing at all, only its announcement is sent twice.
            Chore::Measure => {
                self.resent.next = 1.into();
                if self.shown.q.val().get_bit(self.scan.q.val()) {
                    self.resent.next =
                        bits::<10>(self.transfer.q.val().last - self.transfer.q.val().first) + 1;
                }
                self.next_chore.next = Chore::Enter;
            }
            Chore::Probe => {
                if self.probes.ready.val() {
                    self.next_chore.next = Chore::Scan;
                }
            }
            Chore::Fence => {
                if self.fences.ready.val() {
                    self.next_chore.next = Chore::Scan;
                }
            }
            Chore::Surrender => {
                if self.surrenders.ready.val() {
                    self.leaving.next = self.leaving.val() | self.visited.val();
                    self.resent.next = 1.into();
                    self.next_chore.next = Chore::Scan;
                }
            }
            _ => {
                self.next_chore.next = Chore::Announce;
                if self.announced.val() {
                    self.next_chore.next = Chore::Scan;
                }
            }
        }
        self.retransmission.next = self.uncounted.q.val().any();
        self.uncounted.d.next =
            self.uncounted.q.val() + self.resent.val() - self.retransmission.val();
        self.held.d.next =
            (self.held.q.val() & self.usable.val() & !self.leaving.val()) | self.starting.val();
        self.flowing.d.next = self.starting.val()
            | ((self.flowing.q.val() | self.thawing.val())
                & self.held.q.val()
                & !self.leaving.val()
                & !self.freezing.val());
        self.active.next = self.flowing.q.val() & self.usable.val();
        if self.reset.val() || !self.held.q.val().get_bit(self.scan.q.val()) {
            self.next_chore.next = Chore::Scan;
        }
        self.chore.d.next = self.next_chore.val();
        self.enters.d.next = self.next_chore.val() == Chore::Enter;
        self.announces.d.next =
            self.next_chore.val() == Chore::Enter || self.next_chore.val() == Chore::Announce;
        if self.reset.val() {
            self.held.d.next = 0.into();
            self.uncounted.d.next = 0.into();
        }
    }
}
