//! The credits for what a node sends with no grant.

use crate::Config;
use crate::link::LaneCreditTx;
use crate::prelude::*;
use crate::wire::Short;

constants! {
    /// A switch gets a report every 2 to this power cycles. Without credit a write is announced, so
    /// the repair of a loss can wait, and leave the wire to the data.
    pub SWITCH_REPORT_EXPONENT = 13;
}

/// Keeps the credits of one lane: a switch's slots for eager writes, or the far node's room.
///
/// Latency: `has_credit` allows for `spend` after 2 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct MessageCreditTx {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub is_direct: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// The far end has given its first credit, or none is to be waited for.
    pub is_known: Signal<Out, bool>,
    pub has_credit: Signal<Out, bool>,
    pub spend: Signal<In, bool>,
    /// A message that has been paid for has yet to send its /MS/.
    pub is_unsent: Signal<In, bool>,
    pub report: Source<Short>,
    lane_tx: LaneCreditTx,
    since_report: Reg<Word<14>>,
    may_report: Reg<bool>,
    /// The lane is used with a switch too.
    with_switch: Param<bool>,
    is_used: Signal<Local, bool>,
    has_rested: Signal<Local, bool>,
}

impl MessageCreditTx {
    pub fn new(config: &Config, lane: usize) -> Self {
        let with_switch = config.eager && lane == crate::wire::EAGER_LANE;
        Self {
            lane_tx: LaneCreditTx::new(lane, 1),
            since_report: Reg::narrow(if with_switch { SWITCH_REPORT_EXPONENT + 1 } else { 0 }),
            with_switch: Param::new(with_switch),
            ..Self::default()
        }
    }
}

impl Logic for MessageCreditTx {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, since_report, may_report);
        clock!(self, clock, lane_tx);
        self.is_used.next = self.with_switch.val() || self.is_direct.val();
        self.lane_tx.reset.next = self.reset.val();
        self.lane_tx.link_up.next = self.link_up.val() && self.is_used.val();
        self.lane_tx.short_valid.next = self.short_valid.val();
        self.lane_tx.short.next = self.short.val();
        self.lane_tx.spend.next = bits::<4>(self.spend.val());
        self.is_known.next =
            self.lane_tx.is_heard.val() || self.lane_tx.unlimited.val() || !self.is_used.val();
        self.has_credit.next = self.lane_tx.open.val().get_bit(0);

        self.has_rested.next = self.since_report.q.val().get_bit(SWITCH_REPORT_EXPONENT);
        self.may_report.d.next =
            self.has_rested.val() || self.is_direct.val() || !self.lane_tx.is_heard.val();
        self.lane_tx.settled.next = !self.is_unsent.val() && self.may_report.q.val();
        Source::<Short>::link(&mut self.report, &mut self.lane_tx.report);
        self.since_report.d.next = self.since_report.q.val() + !self.has_rested.val();
        if self.lane_tx.reported.val() {
            self.since_report.d.next = 1.into();
        }
    }
}
