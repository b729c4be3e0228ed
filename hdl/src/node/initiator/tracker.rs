//! What the answers say of each round.

use super::context::{ContextTable, ProgressUpdate};
use super::records::{Command, ContextWritesSink, Hole, Progress, Round};
use crate::Config;
use crate::common::{Stage, optional};
use crate::node::records::{ArrivalSink, Completion, TagEvent};
use crate::prelude::*;
use crate::wire::{
    DigestArgument, End, Kind, NO_SESSION, Opcode, Outcome, PLACED_IN_TURN, READ_BACK_FAILED,
    ReceiptArgument, Status,
};

constants! {
    /// A stripe remembers 2 to this power holes.
    pub(crate) HOLE_EXPONENT = 5;
    /// The bits of a chunk's index that an acknowledgement has.
    ACK_CHUNK_MASK = 0x1FF;
}

layout! {
    /// What the arriving block's tag has.
    struct Context {
        command: Command,
        round: Round,
    }

    /// What that block is to the round. `is_held` and `is_peer` say whether any of it counts.
    struct Judgement {
        tag: Word<6>,
        node: Word<10>,
        is_held: bool,
        is_peer: bool,
        /// It starts a response; it ends one of this round; the CRC holds; that has no data.
        is_start: bool,
        is_end: bool,
        intact: bool,
        is_empty: bool,
        /// It acknowledges a chunk of this round, is its verdict, or is a part of a value.
        is_ack: bool,
        is_verdict: bool,
        is_part: bool,
        is_high_part: bool,
        /// It is the switch's `unreachable`, or a target's refusal of a chunk that has no session.
        is_bounce: bool,
        is_refusal: bool,
        status: Status,
        /// Its chunk is the round's first; its last; not past that.
        at_first: bool,
        at_last: bool,
        in_round: bool,
        /// It leaves no chunk out; it lies beyond the one that is due; it follows that of the block before.
        is_due: bool,
        is_ahead: bool,
        follows: bool,
        /// The chunk after it, and the last that it leaves out.
        after: Word<11>,
        before: Word<9>,
        /// The operation's chunks may come in any order; it is an atomic; a reflect; in its first round.
        may_skip: bool,
        is_atomic: bool,
        reflects: bool,
        is_first_round: bool,
    }

    /// The update of the cycle before, and whether the blocks now in the two stages have its tag.
    struct Forwarded {
        progress: Progress,
        to_judge: bool,
        to_decide: bool,
        /// It gained a chunk for the block that is being decided on.
        gained: bool,
    }

    struct Findings {
        tag: Word<6>,
        finished: bool,
        status: Status,
    }

    struct Events {
        tag: Word<6>,
        node: Word<10>,
        gained: bool,
        heard: bool,
        is_holed: bool,
        hole: Hole,
    }
}

/// Follows each round through its answers, which keep their order, and decides how each stripe ends. With
/// recovery an answer may leave chunks out, which become a hole. The parts of an old value or a digest name
/// neither their place nor their round, so they count only behind the answer that does.
///
/// It looks up, judges and decides in three stages, which a shallow pipeline folds into one.
///
/// Latency: 2 cycles from `arrival` to `finish`, or none when shallow. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Tracker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub arrival: ArrivalSink,
    pub writes: ContextWritesSink,
    pub held: Signal<In, Word<64>>,
    /// The tag whose round is about to be replaced.
    pub frozen: Signal<In, TagEvent>,
    pub update: Signal<Out, ProgressUpdate>,
    /// To the read data: the command of the arriving block, and a stage later what becomes of that.
    pub command: Signal<Out, Command>,
    pub accepts: Signal<Out, bool>,
    pub part_valid: Signal<Out, bool>,
    pub part: Signal<Out, Word<2>>,
    /// The open response has been shown to the user; all its words have.
    pub is_shown: Signal<In, bool>,
    pub is_whole: Signal<In, bool>,
    pub finish_valid: Signal<Out, bool>,
    pub finish: Signal<Out, Completion>,
    /// A chunk has been answered; that, or a response has started.
    pub gained: Signal<Out, TagEvent>,
    pub heard: Signal<Out, TagEvent>,
    pub gained_node: Signal<Out, Word<10>>,
    pub hole_valid: Signal<Out, bool>,
    pub hole: Signal<Out, Hole>,
    contexts: ContextTable,
    looked_up: Stage<Context>,
    stored: Stage<Progress>,
    judgement: Stage<Judgement>,
    judged_progress: Stage<Progress>,
    forwarded: Vec<Reg<Forwarded>>,
    findings: Stage<Findings>,
    events: Stage<Events>,
    recovers: Param<bool>,
    is_deep: Param<bool>,
    /// No other plane could take a stripe that the switch has refused.
    is_only_plane: Param<bool>,
    chunk_mask: Param<Word<11>>,
    latest: Signal<Local, Forwarded>,
    forward: Signal<Local, Forwarded>,
    found: Signal<Local, Context>,
    known: Signal<Local, Progress>,
    receipt: Signal<Local, ReceiptArgument>,
    digest: Signal<Local, DigestArgument>,
    trailer: Signal<Local, End>,
    code: Signal<Local, Word<4>>,
    chunk: Signal<Local, Word<11>>,
    is_answer: Signal<Local, bool>,
    is_current: Signal<Local, bool>,
    is_response: Signal<Local, bool>,
    has_verdict: Signal<Local, bool>,
    in_turn: Signal<Local, bool>,
    judging: Signal<Local, Judgement>,
    judged: Signal<Local, Judgement>,
    state: Signal<Local, Progress>,
    changed: Signal<Local, Progress>,
    hole_found: Signal<Local, Hole>,
    merged: Signal<Local, Status>,
    is_live: Signal<Local, bool>,
    is_open: Signal<Local, bool>,
    in_order: Signal<Local, bool>,
    skips: Signal<Local, bool>,
    fits: Signal<Local, bool>,
    is_whole_chunk: Signal<Local, bool>,
    gains: Signal<Local, bool>,
    has_all: Signal<Local, bool>,
    ends_here: Signal<Local, bool>,
    has_parts: Signal<Local, bool>,
    finishes: Signal<Local, bool>,
}

impl Tracker {
    pub fn new(config: &Config) -> Self {
        let is_deep = config.is_deep();
        Self {
            contexts: ContextTable::new(config),
            looked_up: Stage::new(is_deep),
            stored: Stage::new(is_deep),
            judgement: Stage::new(is_deep),
            judged_progress: Stage::new(is_deep),
            forwarded: optional(is_deep, Reg::default),
            findings: Stage::new(is_deep),
            events: Stage::new(is_deep),
            recovers: Param::new(config.recovery),
            is_deep: Param::new(is_deep),
            is_only_plane: Param::new(config.planes == 1),
            chunk_mask: Param::new(Word::ones(config.chunk_bits())),
            ..Self::default()
        }
    }
}

#[expect(clippy::nonminimal_bool, reason = "each term is one condition")]
impl Logic for Tracker {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, contexts, looked_up, stored, judgement, judged_progress);
        clock!(self, clock, findings, events);
        self.latest.next = 0.into();
        for i in 0..self.forwarded.len() {
            self.latest.next = self.forwarded[i].q.val();
        }

        // Look up.
        ContextWritesSink::link(&mut self.writes, &mut self.contexts.writes);
        if self.is_deep.val() {
            self.contexts.tag.next = self.arrival.upcoming_tag.val();
        } else {
            self.contexts.tag.next = self.arrival.tag.val();
        }
        self.looked_up.d.next.command = self.contexts.command.val();
        self.looked_up.d.next.round = self.contexts.round.val();
        self.stored.d.next = self.contexts.progress.val();

        // Judge.
        self.found.next = self.looked_up.q.val();
        self.command.next = self.found.val().command;
        self.known.next = self.stored.q.val();
        if self.latest.val().to_judge {
            self.known.next = self.latest.val().progress;
        }
        self.judged.next = self.judgement.q.val();
        self.receipt.next = self.arrival.short.val().argument.into();
        self.digest.next = self.arrival.short.val().argument.into();
        self.trailer.next = self.arrival.data.val().into();
        self.code.next = bits::<4>(self.receipt.val().status);
        self.chunk.next = self.arrival.start.val().chunk;
        self.judging.next.is_peer = self.arrival.start.val().node == self.found.val().command.node;
        if self.arrival.short_valid.val() {
            // Without recovery a transfer may have more chunks than an acknowledgement can name.
            self.chunk.next = bits::<11>(self.receipt.val().chunk)
                | (self.known.val().due & !bits::<11>(ACK_CHUNK_MASK));
            self.judging.next.is_peer =
                self.arrival.short.val().node == self.found.val().command.node;
        }
        self.judging.next.node = self.found.val().command.node;
        self.judging.next.tag = self.arrival.tag.val();
        self.judging.next.is_held = self.held.val().get_bit(self.arrival.tag.val())
            && !self.reset.val()
            && !self.found.val().round.is_parked
            && !(self.frozen.val().valid && self.frozen.val().tag == self.arrival.tag.val());
        self.is_response.next = self.arrival.start.val().opcode == Opcode::Response
            && self.found.val().command.opcode == Opcode::Read;
        self.judging.next.is_start = self.arrival.opened.val() && self.is_response.val();
        self.judging.next.is_end = self.arrival.ended.val()
            && self.is_response.val()
            && self.trailer.val().generation == self.found.val().round.generation;
        self.judging.next.intact = self.arrival.intact.val();
        self.judging.next.is_empty = self.trailer.val().outcome == Outcome::Denied;
        self.judging.next.reflects = self.found.val().command.opcode == Opcode::Reflect
            || self.found.val().command.opcode == Opcode::WriteReflect;
        self.judging.next.is_atomic = self.found.val().command.opcode == Opcode::Atomic;
        self.judging.next.may_skip = self.recovers.val()
            && (self.found.val().command.opcode == Opcode::Read
                || self.found.val().command.opcode == Opcode::Write);
        self.judging.next.is_first_round = !self.found.val().round.was_announced;
        self.is_answer.next =
            self.arrival.class.val().reply && self.arrival.short.val().kind == Kind::Ack;
        self.is_current.next = self.is_answer.val()
            && self.found.val().command.opcode != Opcode::Read
            && self.receipt.val().round == self.found.val().round.generation.get_bits::<4>(0);
        self.has_verdict.next = self.receipt.val().status == Status::Committed
            || self.receipt.val().status == Status::Rejected
            || self.receipt.val().status == Status::Mismatch
            || self.receipt.val().status == Status::Unknown
            || self.code.val() == READ_BACK_FAILED;
        self.in_turn.next = self.recovers.val()
            && self.arrival.short_valid.val()
            && self.code.val() == PLACED_IN_TURN;
        self.judging.next.is_ack = self.is_current.val()
            && !self.has_verdict.val()
            && (self.code.val() <= bits::<4>(Status::Failed) || self.in_turn.val());
        self.judging.next.is_verdict =
            self.is_current.val() && self.has_verdict.val() && self.judging.val().reflects;
        self.judging.next.is_refusal =
            self.recovers.val() && self.is_current.val() && self.code.val() == NO_SESSION;
        self.judging.next.is_bounce =
            self.is_answer.val() && self.receipt.val().status == Status::Unreachable;
        self.judging.next.is_part =
            self.arrival.class.val().reply && self.arrival.short.val().kind == Kind::Digest;
        self.judging.next.is_high_part = self.digest.val().high;
        self.judging.next.status = Status::Failed;
        if self.in_turn.val() {
            self.judging.next.status = Status::Placed;
        } else if self.arrival.short_valid.val() {
            if self.code.val() != READ_BACK_FAILED {
                self.judging.next.status = self.receipt.val().status;
            }
        } else if self.trailer.val().outcome == Outcome::Ok {
            self.judging.next.status = Status::Ok;
        } else if self.trailer.val().outcome == Outcome::Denied {
            self.judging.next.status = Status::Denied;
        }
        self.judging.next.after = (self.chunk.val() + 1) & self.chunk_mask.val();
        self.judging.next.before = self.chunk.val().get_bits::<9>(0) - 1 - self.in_turn.val();
        self.judging.next.at_first = self.chunk.val() == self.found.val().round.first;
        self.judging.next.at_last = self.chunk.val() == self.found.val().round.last;
        self.judging.next.in_round = self.chunk.val() <= self.found.val().round.last;
        self.judging.next.is_due = self.chunk.val() == self.known.val().due
            || (self.in_turn.val()
                && self.receipt.val().chunk - 1 == self.known.val().due.get_bits::<9>(0));
        self.judging.next.is_ahead = self.recovers.val() && self.chunk.val() > self.known.val().due;
        self.judging.next.follows =
            self.is_deep.val() && self.chunk.val() == self.judged.val().after;
        self.judgement.d.next = self.judging.val();
        self.judged_progress.d.next = self.known.val();

        // Decide. Right behind an answer that gained a chunk, only the next chunk is taken.
        self.state.next = self.judged_progress.q.val();
        if self.latest.val().to_decide {
            self.state.next = self.latest.val().progress;
        }
        self.is_live.next = self.judged.val().is_held && self.judged.val().is_peer;
        self.is_open.next = self.is_live.val() && !self.state.val().is_closed;
        self.in_order.next = self.judged.val().is_due;
        self.skips.next = self.judged.val().is_ahead
            && !self.judged.val().is_due
            && self.judged.val().may_skip
            && !self.judged_progress.q.val().holes.get_bit(HOLE_EXPONENT);
        if self.latest.val().gained {
            self.in_order.next = self.judged.val().follows;
            self.skips.next = false;
        }
        self.fits.next = self.judged.val().in_round && (self.in_order.val() || self.skips.val());
        self.accepts.next = self.is_open.val() && self.judged.val().is_start && self.fits.val();
        self.is_whole_chunk.next = self.judged.val().is_ack
            || (self.judged.val().is_end
                && self.judged.val().intact
                && self.is_shown.val()
                && (self.is_whole.val() || self.judged.val().is_empty));
        self.gains.next = self.is_whole_chunk.val() && self.fits.val();
        self.has_all.next =
            self.judged.val().at_last && self.in_order.val() && !self.state.val().holes.any();
        self.merged.next = self.judged.val().status;
        if self.state.val().has_status
            && self.state.val().status != self.judged.val().status
            && !self.judged.val().is_verdict
        {
            self.merged.next = Status::Failed;
        }
        // A reflect that is placed goes on to its verdict, and an atomic that was done to its old value.
        self.ends_here.next = self.judged.val().is_verdict
            || (self.is_whole_chunk.val()
                && self.has_all.val()
                && !(self.judged.val().reflects && self.merged.val() == Status::Placed));
        self.has_parts.next = self.judged.val().status == Status::Committed
            || self.judged.val().status == Status::Rejected
            || self.judged.val().status == Status::Mismatch
            || (self.judged.val().is_atomic && self.judged.val().status == Status::Ok);
        self.part_valid.next = self.is_open.val()
            && self.judged.val().is_part
            && self.state.val().awaits_parts
            && self.judged.val().is_high_part == self.state.val().parts.get_bit(0);
        self.part.next = self.state.val().parts;
        self.finishes.next = (self.ends_here.val() && !self.has_parts.val())
            || (self.judged.val().is_bounce
                && self.judged.val().is_first_round
                && self.is_only_plane.val()
                && !self.state.val().has_status)
            || (self.judged.val().is_part
                && self.state.val().awaits_parts
                && self.judged.val().is_high_part
                && self.state.val().parts.get_bit(0)
                && self.state.val().parts.get_bit(1) == self.judged.val().is_atomic);

        self.changed.next = self.state.val();
        self.changed.next.is_closed =
            self.is_deep.val() && (self.state.val().is_closed || self.finishes.val());
        if self.gains.val() {
            self.changed.next.due = self.judged.val().after;
            self.changed.next.has_gained = self.recovers.val();
            if self.skips.val() {
                self.changed.next.holes = self.judged_progress.q.val().holes + 1;
            }
        }
        if self.gains.val() || self.judged.val().is_verdict {
            self.changed.next.has_status = true;
            self.changed.next.status = self.merged.val();
        }
        if self.ends_here.val() {
            self.changed.next.awaits_parts = true;
        }
        if self.judged.val().is_part
            && self.state.val().awaits_parts
            && self.judged.val().is_high_part == self.state.val().parts.get_bit(0)
        {
            self.changed.next.parts = self.state.val().parts + 1;
        }
        if self.recovers.val() {
            self.changed.next.is_over = self.state.val().is_over
                || ((self.judged.val().is_ack
                    || (self.judged.val().is_end && self.judged.val().intact))
                    && self.judged.val().at_last
                    && (self.in_order.val() || self.judged.val().is_ahead)
                    && !(self.has_all.val() && self.is_whole_chunk.val()));
            self.changed.next.is_bounced =
                self.state.val().is_bounced || self.judged.val().is_bounce;
            self.changed.next.is_refused =
                self.state.val().is_refused || self.judged.val().is_refusal;
            self.changed.next.is_void = self.state.val().is_void
                || (self.judged.val().is_refusal && self.judged.val().at_first);
        }
        self.update.next.valid = self.is_live.val()
            && (self.judged.val().is_ack
                || self.judged.val().is_end
                || self.judged.val().is_verdict
                || self.judged.val().is_part
                || self.judged.val().is_bounce
                || self.judged.val().is_refusal);
        self.update.next.tag = self.judged.val().tag;
        self.update.next.progress = self.changed.val();
        self.contexts.update.next = self.update.val();
        self.forward.next.progress = self.changed.val();
        self.forward.next.to_judge =
            self.update.val().valid && self.judged.val().tag == self.arrival.upcoming_tag.val();
        self.forward.next.to_decide =
            self.update.val().valid && self.judged.val().tag == self.arrival.tag.val();
        self.forward.next.gained = self.forward.val().to_decide && self.gains.val();
        for i in 0..self.forwarded.len() {
            dff_setup!(self, clock, forwarded[i]);
            self.forwarded[i].d.next = self.forward.val();
        }

        self.findings.d.next.tag = self.judged.val().tag;
        self.findings.d.next.finished =
            self.is_open.val() && self.finishes.val() && !self.reset.val();
        if self.judged.val().is_part {
            self.findings.d.next.status = self.state.val().status;
        } else {
            self.findings.d.next.status = self.merged.val();
        }
        self.finish_valid.next = self.findings.q.val().finished;
        self.finish.next.tag = self.findings.q.val().tag;
        self.finish.next.status = self.findings.q.val().status;

        self.hole_found.next.tag = self.judged.val().tag;
        self.hole_found.next.place = self.judged_progress.q.val().holes;
        self.hole_found.next.first = self.judged_progress.q.val().due.get_bits::<9>(0);
        self.hole_found.next.last = self.judged.val().before;
        self.events.d.next.node = self.judged.val().node;
        self.events.d.next.tag = self.judged.val().tag;
        self.events.d.next.gained = self.is_live.val() && self.gains.val();
        self.events.d.next.heard = self.is_live.val()
            && (self.judged.val().is_start || self.judged.val().is_verdict || self.gains.val());
        self.events.d.next.is_holed = self.is_live.val() && self.gains.val() && self.skips.val();
        self.events.d.next.hole = self.hole_found.val();
        self.gained.next.valid = self.events.q.val().gained;
        self.gained.next.tag = self.events.q.val().tag;
        self.gained_node.next = self.events.q.val().node;
        self.heard.next.valid = self.events.q.val().heard;
        self.heard.next.tag = self.events.q.val().tag;
        self.hole_valid.next = self.events.q.val().is_holed;
        self.hole.next = self.events.q.val().hole;
    }
}
