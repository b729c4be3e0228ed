//! The receiver's half of a lane's flow control.

use super::CreditRx;
use crate::prelude::*;
use crate::wire::{Kind, LANE_COUNT_BITS, LANE_QUEUES, LaneCredit, Short};

constants! {
    /// A credit is repeated after 2 to this power cycles.
    REPEAT_EXPONENT = 9;
    /// A change too small for a credit of its own waits for 2 to this power cycles after the last.
    LULL_EXPONENT = 4;
}

/// Counts what a lane has received, and advertises that count plus the room. It is silent until the
/// sender has reported its own count, and answers each report.
///
/// A credit goes when the limit has moved by `batch` units, or the open queues have changed.
///
/// Latency: 2 cycles to `credit`. It never promises more than `base` + `room` units beyond those that
/// it was told of before that cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct LaneCreditRx {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// Units that are known to have been sent on this lane. Leaving some out is safe.
    pub received: Signal<In, Word<13>>,
    /// `received` has told of all that came before the last report, and of nothing since.
    pub settled: Signal<In, bool>,
    /// The queues that have room for `base` + `room` more units.
    pub open: Signal<In, Word<16>>,
    pub room: Signal<In, Word<13>>,
    pub credit: Source<Short>,
    /// Its count is the units so far, plus `base`.
    counter: CreditRx<13>,
    reported: Reg<Word<13>>,
    adopting: Reg<bool>,
    /// That count is the sender's, and has been for a cycle.
    known: Reg<bool>,
    limit_known: Reg<bool>,
    answering: Reg<bool>,
    limit: Reg<Word<13>>,
    queues: Reg<Word<16>>,
    /// From the last credit: the limit that is worth another, and its queues.
    next_limit: Reg<Word<13>>,
    told_queues: Reg<Word<16>>,
    since_credit: Reg<Word<10>>,
    due: Reg<bool>,
    lane: Param<Word<2>>,
    base: Param<Word<13>>,
    batch: Param<Word<13>>,
    is_unrepeated: Param<bool>,
    /// The sign bit of `gain`.
    sign: Param<Word<4>>,
    report: Signal<Local, LaneCredit>,
    ours: Signal<Local, LaneCredit>,
    gain: Signal<Local, Word<13>>,
}

impl LaneCreditRx {
    /// For a `lane` that always has `base` units of room in its open queues.
    pub fn new(lane: usize, base: usize, batch: usize) -> Self {
        let [base, batch] = [base, batch].map(Param::new);
        let sign = Param::new(LANE_COUNT_BITS - 1);
        Self { lane: Param::new(lane), base, batch, sign, ..Self::default() }
    }

    /// The same, for a `room` of under 2 to the power `exponent`. Fewer bits then show how far the limit has moved.
    pub(super) fn with_room_bits(self, exponent: usize) -> Self {
        Self { next_limit: Reg::narrow(exponent + 2), sign: Param::new(exponent + 1), ..self }
    }

    /// The same, which leaves a lost credit to the next one, or to the answer to a report.
    pub(crate) fn unrepeated(self) -> Self {
        Self { is_unrepeated: Param::new(true), ..self }
    }
}

impl Logic for LaneCreditRx {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reported, adopting, known, limit_known, answering);
        dff_setup!(self, clock, limit, queues, next_limit, told_queues, since_credit, due);
        clock!(self, clock, counter);
        self.counter.received.next = self.received.val();
        self.counter.report_valid.next = self.adopting.q.val() && self.settled.val();
        self.counter.report.next = self.reported.q.val();
        self.counter.room.next = self.room.val();
        self.answering.d.next = self.adopting.q.val() && self.settled.val();
        if self.adopting.q.val() && self.settled.val() {
            self.adopting.d.next = false;
            self.known.d.next = true;
        }
        self.report.next = bits::<36>(self.short.val()).into();
        if self.short_valid.val()
            && self.report.val().kind == Kind::Credit
            && self.report.val().is_lane
            && self.report.val().is_report
            && self.report.val().lane == self.lane.val()
        {
            self.reported.d.next = self.report.val().count + self.base.val();
            self.adopting.d.next = true;
        }
        self.limit.d.next = self.counter.limit.val();
        self.limit_known.d.next = self.known.q.val();
        self.queues.d.next = self.open.val();

        self.ours.next.kind = Kind::Credit;
        self.ours.next.open_low = self.queues.q.val().get_bits::<15>(0);
        self.ours.next.is_lane = true;
        self.ours.next.open_high = self.queues.q.val().get_bit(LANE_QUEUES - 1);
        self.ours.next.count = self.limit.q.val();
        self.ours.next.is_report = false;
        self.ours.next.lane = self.lane.val();
        self.credit.valid.next = self.due.q.val() && self.limit_known.q.val();
        self.credit.data.next = bits::<36>(self.ours.val()).into();

        self.gain.next = self.limit.q.val() - self.next_limit.q.val();
        self.since_credit.d.next = self.since_credit.q.val() + 1;
        if !self.gain.val().get_bit(self.sign.val())
            || (self.since_credit.q.val().get_bit(REPEAT_EXPONENT) && !self.is_unrepeated.val())
            || ((self.since_credit.q.val() >> LULL_EXPONENT).any()
                && self.queues.q.val() != self.told_queues.q.val())
        {
            self.due.d.next = true;
        }
        if self.credit.valid.val() && self.credit.ready.val() {
            self.due.d.next = false;
            self.next_limit.d.next = self.limit.q.val() + self.batch.val();
            self.told_queues.d.next = self.queues.q.val();
            self.since_credit.d.next = 0.into();
        }
        if self.answering.q.val() {
            self.due.d.next = true;
        }

        if self.reset.val() || !self.link_up.val() {
            self.adopting.d.next = false;
            self.known.d.next = false;
            self.limit_known.d.next = false;
        }
    }
}
