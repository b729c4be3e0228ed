//! The initiator's receiving side on one plane.

use super::bearing::{Bearing, Place};
use crate::Config;
use crate::common::Table;
use crate::node::ports::ReadDataPort;
use crate::node::records::{ArrivalSink, Completion, EntrySink, Transfer};
use crate::node::replies::QUARTERS;
use crate::node::streamer::{LOW_HALF_LANES, Streamer};
use crate::prelude::*;
use crate::wire::{
    DigestArgument, End, Kind, Notice, Opcode, Outcome, PLACED_IN_TURN, ReceiptArgument, Status,
    Topic, WHOLE_OPERATION,
};

constants! {
    /// Where a stripe's reach is: on its way to the table, in it, or at the start of its round.
    FROM_LATEST = 0;
    FROM_TABLE = 1;
    FROM_START = 2;
}

/// The holes that a stripe may have, as a power of two. There is a chunk between any two.
pub fn hole_bits(config: &Config) -> usize {
    (config.chunk_bits() - 2).clamp(1, 6)
}

layout! {
    /// How far a stripe has come.
    pub struct Reach {
        /// The first chunk of its round that is neither answered nor in a hole.
        due: Word<9>,
        /// Counts its holes.
        tail: Word<7>,
        /// All its chunks before this one went well, and whether there are any.
        sound: Word<9>,
        has_prefix: bool,
    }

    /// A run of chunks that a later one's answer has shown to be missing.
    pub struct Hole {
        first: Word<9>,
        last: Word<9>,
    }

    struct Gathered {
        reach: Reach,
        /// A chunk has been missed or has gone wrong, so `sound` stays.
        is_marred: bool,
        has_status: bool,
        status: Status,
        /// Of its old value or digest: the parts that came in turn, and the bytes that were told again.
        parts: Word<3>,
        bytes: Word<8>,
    }

    struct Announced {
        transfer: Transfer,
        /// Counts the holes that have been announced.
        head: Word<7>,
        is_repair: bool,
    }
}

bus! {
    /// What the arrival of the cycle before did to its stripe.
    pub struct Findings / FindingsSink {
        tag: Out = Word<6>,
        node: Out = Word<5>,
        /// It changed `reach`, gained a chunk, and left `hole`, which is the last that `reach` counts.
        stores: Out = bool,
        reach: Out = Reach,
        gained: Out = bool,
        is_holed: Out = bool,
        hole: Out = Hole,
        /// It was a sign of life, the end of the round, the end of the stripe, or the switch's refusal.
        stirred: Out = bool,
        is_over: Out = bool,
        finished: Out = bool,
        bounced: Out = bool,
        /// The tags that have a `reach`, and those whose round has one.
        answered: Out = Word<64>,
        resumed: Out = Word<64>,
    }
}

/// Follows each round through its answers, which keep their order, notes the holes between them,
/// streams read data to the user, and decides how each stripe ends.
///
/// A response to a chunk that has come before is not shown, as it could be damaged, and spoil what was
/// good. The parts of a value name neither their place nor their operation, so they count only if all
/// come. Otherwise the target is asked to tell it again, in bytes that name both.
///
/// Latency: 1 cycle. Back-pressure: none. With no room for another hole, the rest of a round is ignored.
#[derive(Default, LogicBlock, Settle)]
pub struct Tracker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub entry: EntrySink,
    pub head: Signal<In, Word<7>>,
    pub usable: Signal<In, Word<64>>,
    pub arrival: ArrivalSink,
    pub rdata: ReadDataPort,
    pub progress: Signal<Out, Word<64>>,
    pub found: Findings,
    pub finish: Signal<Out, Completion>,
    rounds: Table<Announced>,
    rows: Table<Gathered>,
    streamer: Streamer,
    answered: Reg<Word<64>>,
    resumed: Reg<Word<64>>,
    tag: Reg<Word<6>>,
    node: Reg<Word<5>>,
    /// The row of `tag`, on its way to `rows`. Judging a reply and storing it is too long a path.
    latest: Reg<Gathered>,
    stores: Reg<bool>,
    hole: Reg<Hole>,
    holed: Reg<bool>,
    started: Reg<bool>,
    gained: Reg<bool>,
    alive: Reg<bool>,
    over: Reg<bool>,
    finished: Reg<bool>,
    bounced: Reg<bool>,
    result: Reg<Status>,
    bearing: Vec<Bearing>,
    place: Signal<Local, Place>,
    recent: Signal<Local, Reach>,
    tabled: Signal<Local, Reach>,
    receipt: Signal<Local, ReceiptArgument>,
    notice: Signal<Local, Notice>,
    digest: Signal<Local, DigestArgument>,
    trailer: Signal<Local, End>,
    chunk: Signal<Local, Word<11>>,
    round: Signal<Local, Announced>,
    transfer: Signal<Local, Transfer>,
    stored: Signal<Local, Gathered>,
    row: Signal<Local, Gathered>,
    updated: Signal<Local, Gathered>,
    reach: Signal<Local, Reach>,
    reached: Signal<Local, Reach>,
    reported: Signal<Local, Status>,
    merged: Signal<Local, Status>,
    just_stored: Signal<Local, Word<64>>,
    entering: Signal<Local, Word<64>>,
    is_recent: Signal<Local, bool>,
    is_fresh: Signal<Local, bool>,
    is_live: Signal<Local, bool>,
    is_in_turn: Signal<Local, bool>,
    is_due: Signal<Local, bool>,
    skips: Signal<Local, bool>,
    fits: Signal<Local, bool>,
    at_end: Signal<Local, bool>,
    is_last_round: Signal<Local, bool>,
    returns_value: Signal<Local, bool>,
    has_value: Signal<Local, bool>,
    is_response: Signal<Local, bool>,
    is_ours: Signal<Local, bool>,
    is_notice: Signal<Local, bool>,
    is_ack: Signal<Local, bool>,
    is_bounce: Signal<Local, bool>,
    is_answer: Signal<Local, bool>,
    is_receipt: Signal<Local, bool>,
    is_verdict: Signal<Local, bool>,
    is_current: Signal<Local, bool>,
    got_start: Signal<Local, bool>,
    got_chunk: Signal<Local, bool>,
    got_all: Signal<Local, bool>,
    got_part: Signal<Local, bool>,
    got_byte: Signal<Local, bool>,
}

impl Tracker {
    pub fn new(config: &Config) -> Self {
        let [answered, resumed] = [config.tags; 2].map(Reg::narrow);
        Self {
            rounds: Table::new(config.tags),
            rows: Table::new(config.tags),
            streamer: Streamer::new(config),
            answered,
            resumed,
            tag: Reg::narrow(config.tag_bits()),
            bearing: (FROM_LATEST..FROM_START + 1).map(|_| Bearing::new(config)).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Tracker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, answered, resumed, tag, node, latest, stores, hole, holed);
        dff_setup!(self, clock, started, gained, alive, over, finished, bounced, result);
        clock!(self, clock, rounds, rows, streamer);
        self.rounds.write.next = self.entry.valid.val();
        self.rounds.write_address.next = bits::<16>(self.entry.tag.val());
        self.rounds.write_data.next.transfer = self.entry.transfer.val();
        self.rounds.write_data.next.head = self.head.val();
        self.rounds.write_data.next.is_repair = self.entry.is_repair.val();
        self.receipt.next = self.arrival.short.val().argument.into();
        self.notice.next = self.arrival.short.val().argument.into();
        self.digest.next = self.arrival.short.val().argument.into();
        self.trailer.next = self.arrival.data.val().into();

        // What is known of the tag that has arrived.
        self.rounds.read_address.next = bits::<16>(self.arrival.tag.val());
        self.rows.read_address.next = bits::<16>(self.arrival.tag.val());
        self.round.next = self.rounds.read_data.val();
        self.transfer.next = self.round.val().transfer;
        self.is_recent.next = self.stores.q.val() && self.tag.q.val() == self.arrival.tag.val();
        self.is_fresh.next =
            !self.answered.q.val().get_bit(self.arrival.tag.val()) && !self.is_recent.val();
        self.stored.next = self.rows.read_data.val();
        if self.is_recent.val() {
            self.stored.next = self.latest.q.val();
        }
        self.row.next = self.stored.val();
        self.reach.next = self.stored.val().reach;
        if self.is_fresh.val() {
            self.row.next = 0.into();
            self.reach.next = 0.into();
            self.reach.next.sound = self.transfer.val().first;
        }
        if !self.resumed.q.val().get_bit(self.arrival.tag.val()) && !self.is_recent.val() {
            self.reach.next.due = self.transfer.val().first;
        }
        // `usable` is a cycle late for a tag that has just finished.
        self.is_live.next = self.usable.val().get_bit(self.arrival.tag.val())
            && !(self.finished.q.val() && self.tag.q.val() == self.arrival.tag.val());
        self.returns_value.next = self.transfer.val().opcode != Opcode::Read
            && self.transfer.val().opcode != Opcode::Write;
        self.has_value.next =
            self.row.val().parts == 2 || self.row.val().bytes.get_bits::<4>(0).all();
        if self.transfer.val().opcode == Opcode::Atomic {
            self.has_value.next = self.row.val().parts == QUARTERS || self.row.val().bytes.all();
        }

        // Where its chunk lies in the round.
        self.chunk.next = self.arrival.start.val().chunk;
        if self.arrival.short_valid.val() {
            self.chunk.next = bits::<11>(self.receipt.val().chunk);
        }
        self.is_in_turn.next = self.arrival.short_valid.val()
            && bits::<4>(self.receipt.val().status) == PLACED_IN_TURN;
        self.recent.next = self.latest.q.val().reach;
        self.tabled.next = self.rows.read_data.val().reach;
        for i in 0..self.bearing.len() {
            self.bearing[i].chunk.next = self.chunk.val();
            self.bearing[i].is_in_turn.next = self.is_in_turn.val();
            self.bearing[i].previous.next = self.receipt.val().chunk - 1;
            self.bearing[i].last.next = self.transfer.val().last;
            self.bearing[i].head.next = self.round.val().head;
        }
        self.bearing[FROM_LATEST].due.next = self.recent.val().due;
        self.bearing[FROM_LATEST].tail.next = self.recent.val().tail;
        self.bearing[FROM_TABLE].due.next = self.tabled.val().due;
        self.bearing[FROM_TABLE].tail.next = self.tabled.val().tail;
        self.bearing[FROM_START].due.next = self.transfer.val().first;
        self.bearing[FROM_START].tail.next = 0.into();
        if self.answered.q.val().get_bit(self.arrival.tag.val()) {
            self.bearing[FROM_START].tail.next = self.tabled.val().tail;
        }
        self.place.next = self.bearing[FROM_START].place.val();
        if self.is_recent.val() {
            self.place.next = self.bearing[FROM_LATEST].place.val();
        } else if self.resumed.q.val().get_bit(self.arrival.tag.val()) {
            self.place.next = self.bearing[FROM_TABLE].place.val();
        }
        self.is_due.next =
            self.place.val().is_ahead && self.chunk.val() <= bits::<11>(self.transfer.val().last);
        self.hole.d.next.first = self.reach.val().due;
        self.hole.d.next.last = self.chunk.val().get_bits::<9>(0) - 1 - self.is_in_turn.val();
        self.skips.next = self.place.val().skips;
        self.fits.next = !self.skips.val() || self.place.val().has_room;
        self.at_end.next = self.chunk.val() == bits::<11>(self.transfer.val().last);
        self.is_last_round.next = self.place.val().is_last_round;

        // What it is to that stripe.
        self.is_response.next = self.arrival.start.val().opcode == Opcode::Response
            && self.is_live.val()
            && self.transfer.val().opcode == Opcode::Read
            && self.arrival.start.val().node == self.transfer.val().node;
        self.is_current.next = self.trailer.val().generation == self.transfer.val().generation;
        self.is_ours.next = self.arrival.short_valid.val()
            && self.is_live.val()
            && self.arrival.short.val().node == self.transfer.val().node;
        self.is_notice.next = self.is_ours.val() && self.arrival.short.val().kind == Kind::Extended;
        self.is_ack.next = self.is_ours.val() && self.arrival.short.val().kind == Kind::Ack;
        self.is_bounce.next = self.is_ack.val() && self.receipt.val().status == Status::Unreachable;
        self.is_answer.next = self.is_ack.val()
            && self.transfer.val().opcode != Opcode::Read
            && self.receipt.val().status != Status::Unreachable
            && self.receipt.val().round == self.transfer.val().generation.get_bits::<4>(0);
        self.is_receipt.next = self.is_answer.val() && self.is_due.val();
        // A verdict shows that a chunk of this round came. That must be the only one still unanswered.
        self.is_verdict.next = self.is_answer.val()
            && self.receipt.val().chunk == WHOLE_OPERATION
            && self.returns_value.val()
            && self.is_last_round.val()
            && (self.place.val().is_through
                || self.transfer.val().first == self.transfer.val().last);
        self.got_start.next = self.arrival.opened.val()
            && self.is_response.val()
            && self.is_due.val()
            && self.fits.val();
        self.got_chunk.next = (self.is_receipt.val() && self.fits.val())
            || (self.arrival.ended.val()
                && self.streamer.is_wanted.val()
                && self.is_live.val()
                && self.arrival.intact.val()
                && self.is_current.val()
                && (self.streamer.is_whole.val() || self.trailer.val().outcome != Outcome::Ok));
        self.got_all.next = self.got_chunk.val()
            && self.at_end.val()
            && !self.skips.val()
            && self.is_last_round.val();
        self.got_part.next = self.is_ours.val()
            && self.returns_value.val()
            && self.arrival.short.val().kind == Kind::Digest
            && !self.has_value.val()
            && self.digest.val().high == self.row.val().parts.get_bit(0);
        self.got_byte.next = self.is_notice.val()
            && self.returns_value.val()
            && !bits::<4>(self.notice.val().topic).get_bit(3)
            && self.notice.val().detail == self.transfer.val().generation.get_bits::<4>(0);

        // What follows from it. The row is stored only if the arrival is one of those.
        self.reported.next = Status::Failed;
        if self.is_in_turn.val() {
            self.reported.next = Status::Placed;
        } else if self.arrival.short_valid.val() {
            self.reported.next = self.receipt.val().status;
        } else if self.trailer.val().outcome == Outcome::Ok {
            self.reported.next = Status::Ok;
        } else if self.trailer.val().outcome == Outcome::Denied {
            self.reported.next = Status::Denied;
        }
        self.merged.next = self.reported.val();
        if self.row.val().has_status && self.reported.val() != self.row.val().status {
            self.merged.next = Status::Failed;
        }
        self.updated.next = self.row.val();
        self.reached.next = self.reach.val();
        if self.arrival.short_valid.val() && self.arrival.short.val().kind == Kind::Digest {
            self.updated.next.parts = self.row.val().parts + 1;
        } else if self.arrival.short_valid.val() && self.arrival.short.val().kind == Kind::Extended
        {
            self.updated.next.bytes =
                self.row.val().bytes | (bits::<8>(true) << bits::<3>(self.notice.val().topic));
        } else {
            self.updated.next.has_status = true;
            self.updated.next.status = self.merged.val();
            self.reached.next.due = self.chunk.val().get_bits::<9>(0) + 1;
            if self.skips.val() {
                self.reached.next.tail = self.reach.val().tail + 1;
            }
            if self.row.val().is_marred
                || self.skips.val()
                || (self.reported.val() != Status::Ok && self.reported.val() != Status::Placed)
            {
                self.updated.next.is_marred = true;
            } else {
                self.reached.next.sound = self.chunk.val().get_bits::<9>(0) + 1;
                self.reached.next.has_prefix = true;
            }
        }
        self.updated.next.reach = self.reached.val();
        self.latest.d.next = self.updated.val();
        self.stores.d.next = self.got_chunk.val() || self.got_part.val() || self.got_byte.val();
        self.holed.d.next = self.got_chunk.val() && self.skips.val();
        self.rows.write.next = self.stores.q.val();
        self.rows.write_address.next = bits::<16>(self.tag.q.val());
        self.rows.write_data.next = self.latest.q.val();
        self.just_stored.next = bits::<64>(self.stores.q.val()) << self.tag.q.val();
        self.entering.next = bits::<64>(self.entry.valid.val()) << self.entry.tag.val();
        self.resumed.d.next =
            (self.resumed.q.val() | self.just_stored.val()) & !self.entering.val();
        self.answered.d.next = self.answered.q.val() | self.just_stored.val();
        if !self.entry.is_repair.val() {
            self.answered.d.next =
                (self.answered.q.val() | self.just_stored.val()) & !self.entering.val();
        }

        // A guard that expires before its read-back ends says `unknown`, with no digest first. The
        // switch's `unreachable` is true of the first announcement alone.
        self.result.d.next = self.merged.val();
        if self.arrival.short_valid.val()
            && (self.receipt.val().chunk == WHOLE_OPERATION
                || self.receipt.val().status == Status::Unreachable)
        {
            self.result.d.next = self.receipt.val().status;
        }
        self.finished.d.next =
            self.is_bounce.val() && self.is_fresh.val() && !self.round.val().is_repair;
        self.over.d.next = self.at_end.val()
            && (self.is_receipt.val()
                || (self.arrival.ended.val()
                    && !self.arrival.withdrawn.val()
                    && self.is_response.val()
                    && self.is_due.val()
                    && (self.is_current.val() || !self.arrival.intact.val())));
        if self.is_verdict.val() {
            self.finished.d.next = self.has_value.val() || self.reported.val() == Status::Unknown;
            self.over.d.next = true;
        } else if self.got_all.val() {
            self.finished.d.next = !self.returns_value.val()
                || (self.merged.val() != Status::Placed
                    && (self.merged.val() != Status::Ok || self.has_value.val()));
            // A first round's verdict is still to come. A repair's may have been missed.
            self.over.d.next = self.round.val().is_repair || self.merged.val() != Status::Placed;
        }
        self.tag.d.next = self.arrival.tag.val();
        self.node.d.next = self.transfer.val().node.get_bits::<5>(0);
        self.started.d.next = self.got_start.val();
        self.gained.d.next = self.got_chunk.val();
        self.bounced.d.next = self.is_bounce.val();
        self.alive.d.next = self.is_receipt.val()
            || (self.arrival.opened.val() && self.is_response.val())
            || (self.is_notice.val()
                && (self.notice.val().topic == Topic::Queued
                    || self.notice.val().topic == Topic::Lost));
        self.progress.next =
            bits::<64>(self.started.q.val() || self.gained.q.val()) << self.tag.q.val();
        self.found.tag.next = self.tag.q.val();
        self.found.node.next = self.node.q.val();
        self.found.stores.next = self.stores.q.val();
        self.found.reach.next = self.latest.q.val().reach;
        self.found.gained.next = self.gained.q.val();
        self.found.is_holed.next = self.holed.q.val();
        self.found.hole.next = self.hole.q.val();
        self.found.stirred.next = self.alive.q.val();
        self.found.is_over.next = self.over.q.val() && !self.finished.q.val();
        self.found.finished.next = self.finished.q.val();
        self.found.bounced.next = self.bounced.q.val();
        self.found.answered.next = self.answered.q.val();
        self.found.resumed.next = self.resumed.q.val();
        self.finish.next.tag = self.tag.q.val();
        self.finish.next.status = self.result.q.val();

        self.streamer.reset.next = self.reset.val();
        ArrivalSink::link(&mut self.arrival, &mut self.streamer.arrival);
        ReadDataPort::link(&mut self.rdata, &mut self.streamer.rdata);
        self.streamer.accept.next = self.got_start.val();
        self.streamer.transfer.next = self.transfer.val();
        self.streamer.chunk.next = self.arrival.start.val().chunk;
        self.streamer.cut.next = !self.usable.val().get_bit(self.arrival.start.val().tag);
        self.streamer.part_valid.next = self.got_part.val() || self.got_byte.val();
        self.streamer.part.next = self.digest.val().half;
        self.streamer.part_lanes.next = bits::<8>(LOW_HALF_LANES) << (self.row.val().parts << 1);
        if self.arrival.short.val().kind == Kind::Extended {
            self.streamer.part.next = (bits::<16>(self.notice.val().value) << 8)
                | bits::<16>(self.notice.val().value.get_bits::<8>(0));
            self.streamer.part_lanes.next = bits::<8>(true) << bits::<3>(self.notice.val().topic);
        }
        if self.reset.val() {
            self.finished.d.next = false;
        }
    }
}
