//! The answers that a target has given.

use super::recall::{Progress, Recall, Recalled, Slot, Told};
use super::records::{Job, Role, Row, rows};
use crate::Config;
use crate::common::{Merge, Ram, many};
use crate::prelude::*;
use crate::wire::{
    DigestArgument, Kind, Notice, PLACED_IN_TURN, ReceiptArgument, Short, Status, Topic,
    WHOLE_OPERATION,
};

constants! {
    /// The inputs that the reflector has, ahead of the others.
    pub(crate) HALF_JOBS = 0;
    pub(crate) VERDICT_JOBS = 1;
    pub(crate) REFLECT_JOBS = 2;
    /// The bytes of an old value, and of a digest.
    pub(crate) VALUE_BYTES = 8;
    pub(crate) DIGEST_BYTES = 4;
    pub(crate) SLOT_MASK = 0xFFFF;
}

/// Every answer of a target leaves through here, in order, and what it tells an initiator is kept. A
/// chunk that came before is given the status of those that were let in. A probe gets the last
/// acknowledgement again, "still queued" while the application has the range, or the value and verdict.
///
/// Latency: 3 cycles, or 2 for the same row as the last; a message every third cycle, or every other for one row. Back-pressure: the links'.
#[derive(Default, LogicBlock, Settle)]
pub struct Answers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub digests: Sink<Short>,
    pub verdicts: Sink<Short>,
    /// The most urgent first.
    pub inputs: Vec<Sink<Job>>,
    pub forget: Source<Word<16>>,
    pub out: Source<Short>,
    pub plane: Signal<Out, Word<2>>,
    /// `out` is not being told again.
    pub is_original: Signal<Out, bool>,
    jobs: Merge<Job>,
    recall: Recall,
    row_of: Row,
    rows: Ram<Told>,
    /// The next job's row has been read.
    loaded: Reg<bool>,
    /// The job at hand, and how many of its bytes or rows have been dealt with. Its row stays for the next.
    is_busy: Reg<bool>,
    current: Reg<Job>,
    address: Reg<Word<16>>,
    told: Reg<Told>,
    recalled: Reg<Recalled>,
    is_kept: Reg<bool>,
    step: Reg<Word<7>>,
    last_tag: Param<Word<7>>,
    plane_mask: Param<Word<2>>,
    job: Signal<Local, Job>,
    message: Signal<Local, Short>,
    row: Signal<Local, Told>,
    updated: Signal<Local, Told>,
    given: Signal<Local, ReceiptArgument>,
    receipt: Signal<Local, ReceiptArgument>,
    part: Signal<Local, DigestArgument>,
    notice: Signal<Local, Notice>,
    slot: Signal<Local, Slot>,
    new_slot: Signal<Local, Slot>,
    slot_place: Signal<Local, Word<6>>,
    count_bit: Signal<Local, Word<4>>,
    bytes: Signal<Local, Word<7>>,
    lane: Signal<Local, Word<6>>,
    is_same: Signal<Local, bool>,
    is_guarded: Signal<Local, bool>,
    acknowledges: Signal<Local, bool>,
    speaks: Signal<Local, bool>,
    continues: Signal<Local, bool>,
    records: Signal<Local, bool>,
    is_same_row: Signal<Local, bool>,
    takes: Signal<Local, bool>,
    target: Signal<Local, Word<16>>,
    upcoming: Signal<Local, Short>,
    moves: Signal<Local, bool>,
    finishes: Signal<Local, bool>,
}

impl Answers {
    pub fn new(config: &Config, inputs: usize) -> Self {
        Self {
            inputs: many(inputs),
            jobs: Merge::new(REFLECT_JOBS + inputs).spaced(),
            row_of: Row::new(config),
            rows: Ram::new(rows(config)),
            address: Reg::narrow(clog2(rows(config))),
            last_tag: Param::new(Word::ones(config.tag_bits())),
            recall: Recall::new(config),
            plane_mask: Param::new(config.planes.next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for Answers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, loaded, is_busy, current, address, told, recalled, is_kept, step);
        clock!(self, clock, jobs, rows);
        self.jobs.reset.next = self.reset.val();
        self.jobs.inputs[HALF_JOBS].valid.next = self.digests.valid.val();
        self.jobs.inputs[HALF_JOBS].data.next = 0.into();
        self.jobs.inputs[HALF_JOBS].data.next.message = self.digests.data.val();
        self.jobs.inputs[HALF_JOBS].data.next.role = Role::Half;
        self.digests.ready.next = self.jobs.inputs[HALF_JOBS].ready.val();
        self.jobs.inputs[VERDICT_JOBS].valid.next = self.verdicts.valid.val();
        self.jobs.inputs[VERDICT_JOBS].data.next = 0.into();
        self.jobs.inputs[VERDICT_JOBS].data.next.message = self.verdicts.data.val();
        self.jobs.inputs[VERDICT_JOBS].data.next.role = Role::Verdict;
        self.verdicts.ready.next = self.jobs.inputs[VERDICT_JOBS].ready.val();
        for i in 0..self.inputs.len() {
            Sink::<Job>::link(&mut self.inputs[i], &mut self.jobs.inputs[REFLECT_JOBS + i]);
        }

        self.upcoming.next = self.jobs.out.data.val().message;
        self.row_of.node.next = self.upcoming.val().node;
        self.row_of.tag.next = self.upcoming.val().tag;
        self.rows.read.next = true;
        self.rows.read_address.next = self.row_of.address.val();
        self.is_same_row.next =
            self.is_kept.q.val() && self.row_of.address.val() == self.address.q.val();
        self.takes.next = self.jobs.out.valid.val()
            && !self.is_busy.q.val()
            && (self.loaded.q.val() || self.is_same_row.val());
        self.jobs.out.ready.next = self.takes.val();
        // What is read while rows are being forgotten may be out of date.
        self.loaded.d.next = self.jobs.out.valid.val()
            && !self.takes.val()
            && (!self.is_busy.q.val() || self.is_kept.q.val());

        self.job.next = self.current.q.val();
        self.message.next = self.job.val().message;
        self.row.next = self.told.q.val();
        self.given.next = self.message.val().argument.into();
        self.part.next = self.message.val().argument.into();
        self.slot_place.next = bits::<6>(self.job.val().plane & self.plane_mask.val()) << 4;
        self.slot.next = self.row.val().value.get_bits::<16>(self.slot_place.val()).into();
        self.count_bit.next = bits::<4>(true) << self.job.val().count;
        self.is_same.next = self.recalled.q.val().is_same;
        self.speaks.next = self.recalled.q.val().speaks;
        self.is_guarded.next = self.row.val().progress == Progress::Guarded;
        self.bytes.next = DIGEST_BYTES.into();
        self.lane.next = self.step.q.val().get_bits::<6>(0) | DIGEST_BYTES;
        if self.row.val().verdict == Status::Ok {
            self.bytes.next = VALUE_BYTES.into();
            self.lane.next = self.step.q.val().get_bits::<6>(0);
        } else if self.row.val().verdict == Status::Unknown {
            self.bytes.next = 0.into();
        }
        self.new_slot.next = 0.into();
        self.new_slot.next.chunk = self.given.val().chunk;
        self.new_slot.next.round = self.given.val().round;
        self.new_slot.next.is_placed = self.given.val().status == Status::Placed;
        if self.job.val().role == Role::Repeat {
            self.new_slot.next.is_placed = self.row.val().status == Status::Placed;
        }
        self.new_slot.next.is_in_turn = self.recalled.q.val().is_in_turn;

        self.updated.next = self.row.val();
        self.receipt.next = self.given.val();
        self.notice.next = self.message.val().argument.into();
        self.plane.next = self.job.val().plane & self.plane_mask.val();
        self.acknowledges.next = false;
        self.continues.next = false;
        self.records.next = false;
        match self.job.val().role {
            Role::Pass => {}
            Role::Quarter => self.records.next = true,
            Role::Half => {
                self.plane.next = self.row.val().plane & self.plane_mask.val();
                self.records.next = self.is_guarded.val();
            }
            Role::Verdict => {
                self.plane.next = self.row.val().plane & self.plane_mask.val();
                self.acknowledges.next = true;
                self.records.next = self.is_guarded.val();
                self.receipt.next.round = self.row.val().round;
                self.receipt.next.chunk = WHOLE_OPERATION.into();
                self.updated.next.progress = Progress::Decided;
                self.updated.next.verdict = self.given.val().status;
            }
            Role::Probe => {
                self.notice.next.topic = Topic::Queued;
                self.notice.next.detail = self.row.val().round;
                if self.row.val().progress == Progress::Placing {
                    self.acknowledges.next = true;
                    self.receipt.next.round = self.slot.val().round;
                    self.receipt.next.chunk = self.slot.val().chunk;
                    self.receipt.next.status = Status::Placed;
                    if self.slot.val().is_in_turn {
                        self.receipt.next.status = bits::<4>(PLACED_IN_TURN).into();
                    }
                } else if !self.is_guarded.val() {
                    self.acknowledges.next = self.step.q.val() == self.bytes.val();
                    self.continues.next = self.speaks.val() && !self.acknowledges.val();
                    self.notice.next.topic = self.step.q.val().get_bits::<4>(0).into();
                    self.notice.next.value = bits::<9>(
                        (self.row.val().value >> (self.lane.val() << 3)).get_bits::<8>(0),
                    );
                    self.receipt.next.status = self.row.val().verdict;
                    self.receipt.next.round = self.row.val().round;
                    self.receipt.next.chunk = WHOLE_OPERATION.into();
                }
            }
            Role::Forget => {
                self.continues.next = !self.speaks.val();
                self.records.next = self.continues.val();
                self.updated.next.progress = Progress::Blank;
                self.updated.next.spoiled = 0.into();
            }
            _ => {
                self.acknowledges.next = true;
                self.records.next = true;
                if self.job.val().role == Role::Repeat {
                    self.records.next = self.speaks.val();
                    self.receipt.next.status = self.row.val().status;
                } else if self.speaks.val() {
                    self.updated.next.count = self.job.val().count;
                    self.updated.next.status = self.given.val().status;
                    if !self.is_same.val() {
                        self.updated.next.spoiled = self.row.val().spoiled & self.count_bit.val();
                        if self.given.val().status != Status::Ok {
                            self.updated.next.value = 0.into();
                        }
                    } else if self.row.val().status != self.given.val().status {
                        self.updated.next.status = Status::Failed;
                    }
                    self.updated.next.verdict = Status::Ok;
                    self.updated.next.progress = Progress::Placing;
                    if self.updated.val().status == Status::Ok {
                        self.updated.next.progress = Progress::Decided;
                    } else if self.updated.val().status == Status::Placed
                        && self.job.val().awaits_verdict
                    {
                        self.updated.next.progress = Progress::Guarded;
                    }
                } else {
                    self.updated.next.spoiled = self.row.val().spoiled | self.count_bit.val();
                }
                if self.speaks.val() {
                    self.updated.next.round = self.given.val().round;
                    self.updated.next.plane = self.job.val().plane;
                    if self.updated.val().progress == Progress::Placing {
                        self.updated.next.value = (self.updated.val().value
                            & !(bits::<64>(SLOT_MASK) << self.slot_place.val()))
                            | (bits::<64>(self.new_slot.val()) << self.slot_place.val());
                    }
                }
                if self.new_slot.val().is_placed && self.new_slot.val().is_in_turn {
                    self.receipt.next.status = bits::<4>(PLACED_IN_TURN).into();
                }
            }
        }
        if self.job.val().role == Role::Quarter || self.job.val().role == Role::Half {
            self.updated.next.value =
                (self.row.val().value >> 16) | (bits::<64>(self.part.val().half) << 48);
        }
        self.out.data.next = self.message.val();
        self.out.data.next.argument = self.notice.val().into();
        if self.acknowledges.val() {
            self.out.data.next.kind = Kind::Ack;
            self.out.data.next.argument = self.receipt.val().into();
        }
        self.is_original.next =
            self.job.val().role != Role::Repeat && self.job.val().role != Role::Probe;
        self.out.valid.next = self.is_busy.q.val() && self.speaks.val();
        self.forget.valid.next =
            self.is_busy.q.val() && self.job.val().role == Role::Forget && self.continues.val();
        self.target.next = self.address.q.val();
        if self.job.val().role == Role::Forget {
            self.target.next = self.address.q.val() | bits::<16>(self.step.q.val());
        }
        self.forget.data.next = self.target.val();
        self.moves.next = self.is_busy.q.val()
            && (self.out.ready.val() || !self.speaks.val())
            && (self.forget.ready.val() || !self.forget.valid.val());
        self.finishes.next = self.moves.val() && !self.continues.val();
        if self.moves.val() {
            self.step.d.next = self.step.q.val() + 1;
        }
        // `told` changes only as the job ends, so writing the row again while it waits changes nothing.
        self.rows.write.next = self.is_busy.q.val() && self.records.val();
        self.rows.write_address.next = self.target.val();
        self.rows.write_data.next = self.updated.val();
        self.recall.job.next = self.jobs.out.data.val();
        self.recall.row.next = self.rows.read_data.val();
        if self.is_same_row.val() {
            self.recall.row.next = self.told.q.val();
        }
        if !self.is_busy.q.val() {
            self.current.d.next = self.jobs.out.data.val();
            self.recalled.d.next = self.recall.recalled.val();
        } else if self.forget.valid.val()
            && self.forget.ready.val()
            && self.step.q.val() == self.last_tag.val()
        {
            self.recalled.d.next.speaks = true;
        }
        if self.takes.val() {
            self.is_busy.d.next = true;
            self.address.d.next = self.row_of.address.val();
            self.is_kept.d.next = self.jobs.out.data.val().role != Role::Forget;
            self.told.d.next = self.recall.row.val();
        } else if self.finishes.val() && self.records.val() {
            self.told.d.next = self.updated.val();
        }

        if self.reset.val() || self.finishes.val() {
            self.step.d.next = 0.into();
            self.is_busy.d.next = false;
        }
        if self.reset.val() {
            self.loaded.d.next = false;
        }
    }
}
