//! The sender's half of a lane's flow control.

use super::CreditTx;
use crate::prelude::*;
use crate::wire::{Kind, LANE_COUNT_BITS, LANE_QUEUES, LaneCredit, Short};

constants! {
    /// A report goes every 2 to this power cycles: while credit is short, and otherwise.
    pub EARLY_REPORT_EXPONENT = 6;
    pub REPORT_EXPONENT = 10;
    /// A far end that has given no credit in 2 to this power cycles has no such lane.
    pub NO_CREDIT_EXPONENT = 12;
}

/// Counts what a lane has sent against the last credit, and reports that count.
///
/// Latency: `open` allows for `spend` after 2 cycles, and for a credit after 2. `need` must cover
/// whatever is spent on the strength of one look at it.
#[derive(Default, LogicBlock, Settle)]
pub struct LaneCreditTx {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// The units that leave in this cycle.
    pub spend: Signal<In, Word<4>>,
    /// The receiver's queues that have room for `need` more units.
    pub open: Signal<Out, Word<16>>,
    /// The far end has given a credit; it keeps none on this lane.
    pub is_heard: Signal<Out, bool>,
    pub unlimited: Signal<Out, bool>,
    /// A report waits for `settled`: all that was spent is on the wire, and is in the count.
    pub report_due: Signal<Out, bool>,
    pub settled: Signal<In, bool>,
    pub report: Source<Short>,
    /// A report left in the cycle before.
    pub reported: Signal<Out, bool>,
    /// Its limit is the highest count at which `need` units still fit, in `queues`.
    counter: CreditTx<13>,
    queues: Reg<Word<16>>,
    opened: Reg<Word<16>>,
    short_of_credit: Reg<bool>,
    since_report: Reg<Word<11>>,
    due: Reg<bool>,
    has_reported: Reg<bool>,
    silence: Reg<Word<13>>,
    lane: Param<Word<2>>,
    need: Param<Word<13>>,
    credit: Signal<Local, LaneCredit>,
    ours: Signal<Local, LaneCredit>,
    is_credit: Signal<Local, bool>,
    fits: Signal<Local, bool>,
    is_silent: Signal<Local, bool>,
}

impl LaneCreditTx {
    /// For a `lane` whose sender commits itself to `need` units at a time.
    pub fn new(lane: usize, need: usize) -> Self {
        Self { lane: Param::new(lane), need: Param::new(need), ..Self::default() }
    }
}

impl Logic for LaneCreditTx {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, queues, opened, short_of_credit);
        dff_setup!(self, clock, since_report, due, has_reported, silence);
        clock!(self, clock, counter);
        self.credit.next = bits::<36>(self.short.val()).into();
        self.is_credit.next = self.short_valid.val()
            && self.credit.val().kind == Kind::Credit
            && self.credit.val().is_lane
            && !self.credit.val().is_report
            && self.credit.val().lane == self.lane.val();
        self.counter.reset.next = self.reset.val();
        self.counter.link_up.next = self.link_up.val();
        self.counter.credit_valid.next = self.is_credit.val();
        self.counter.credit.next = self.credit.val().count - self.need.val();
        self.counter.spend.next = bits::<13>(self.spend.val());
        if self.is_credit.val() {
            self.queues.d.next = bits::<16>(self.credit.val().open_low)
                | (bits::<16>(self.credit.val().open_high) << (LANE_QUEUES - 1));
        }
        self.fits.next =
            self.counter.is_known.val() && !self.counter.spare.val().get_bit(LANE_COUNT_BITS - 1);
        self.short_of_credit.d.next = !self.fits.val();
        self.opened.d.next = 0.into();
        if self.fits.val() {
            self.opened.d.next = self.queues.q.val();
        }
        self.open.next = self.opened.q.val();

        self.is_silent.next = self.silence.q.val().get_bit(NO_CREDIT_EXPONENT);
        self.silence.d.next = self.silence.q.val() + !self.is_silent.val();
        self.is_heard.next = self.counter.is_known.val();
        self.unlimited.next = self.is_silent.val();

        self.ours.next = 0.into();
        self.ours.next.kind = Kind::Credit;
        self.ours.next.is_lane = true;
        self.ours.next.count = self.counter.count.val();
        self.ours.next.is_report = true;
        self.ours.next.lane = self.lane.val();
        self.report_due.next = self.due.q.val() && !self.has_reported.q.val();
        self.report.valid.next = self.report_due.val() && self.settled.val();
        self.report.data.next = bits::<36>(self.ours.val()).into();
        self.since_report.d.next = self.since_report.q.val() + 1;
        self.reported.next = self.has_reported.q.val();
        if self.has_reported.q.val() {
            self.since_report.d.next = 1.into();
            self.due.d.next = false;
        } else if self.since_report.q.val().get_bit(REPORT_EXPONENT)
            || (self.since_report.q.val().get_bit(EARLY_REPORT_EXPONENT)
                && self.short_of_credit.q.val()
                && !self.is_silent.val())
        {
            self.due.d.next = true;
        }
        self.has_reported.d.next = self.report.valid.val() && self.report.ready.val();

        if self.reset.val() || !self.link_up.val() {
            self.opened.d.next = 0.into();
            self.due.d.next = false;
            self.has_reported.d.next = false;
            self.since_report.d.next = bits::<11>(true) << REPORT_EXPONENT;
        }
        if self.reset.val() || !self.link_up.val() || self.counter.is_known.val() {
            self.silence.d.next = 0.into();
        }
    }
}
