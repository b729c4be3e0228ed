//! Which writes go with no grant.

use super::records::EntrySink;
use crate::Config;
use crate::link::Allowance;
use crate::prelude::*;
use crate::wire::{EAGER_EXPONENT, EAGER_LANE, Opcode, Short};

constants! {
    /// A switch gets a report every 2 to this power cycles. Without credit a write is announced, so
    /// the repair of a loss can wait, and leave the wire to the data.
    pub SWITCH_REPORT_EXPONENT = 13;
}

/// Keeps the credits for writes that have no grant. A plain one of up to 64 B and one chunk may leave
/// unannounced while there is a credit. A repair is always announced, so that no copy of a write
/// overtakes an earlier one.
///
/// Latency: none to `is_eager`, which allows for `spend` after 2 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct Eagerness {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// The far end is a node, for which every chunk of a write needs a credit.
    pub is_direct: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// The far end has given its first credit, or none is to be waited for.
    pub is_known: Signal<Out, bool>,
    pub has_credit: Signal<Out, bool>,
    /// The command that waits to be announced. It may be barred from taking the credit.
    pub entry: EntrySink,
    pub is_barred: Signal<In, bool>,
    pub is_eager: Signal<Out, bool>,
    /// The sender has taken on a write that needs a credit; it has yet to send a write's /MS/.
    pub spend: Signal<In, bool>,
    pub is_unsent: Signal<In, bool>,
    pub report: Source<Short>,
    allowance: Allowance,
    since_report: Reg<Word<14>>,
    is_enabled: Param<bool>,
    exponent: Param<Word<3>>,
    has_rested: Signal<Local, bool>,
}

impl Eagerness {
    pub fn new(config: &Config) -> Self {
        Self {
            allowance: Allowance::new(EAGER_LANE, 1),
            is_enabled: Param::new(config.eager),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for Eagerness {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, since_report);
        clock!(self, clock, allowance);
        self.allowance.reset.next = self.reset.val();
        self.allowance.link_up.next =
            self.link_up.val() && (self.is_enabled.val() || self.is_direct.val());
        self.allowance.short_valid.next = self.short_valid.val();
        self.allowance.short.next = self.short.val();
        self.allowance.spend.next = bits::<4>(self.spend.val());
        self.is_known.next = self.allowance.is_heard.val()
            || self.allowance.unlimited.val()
            || !(self.is_enabled.val() || self.is_direct.val());
        self.has_credit.next = self.allowance.open.val().get_bit(0);

        self.has_rested.next = self.since_report.q.val().get_bit(SWITCH_REPORT_EXPONENT);
        self.allowance.settled.next = !self.is_unsent.val()
            && (self.has_rested.val() || self.is_direct.val() || !self.allowance.is_heard.val());
        Source::<Short>::link(&mut self.report, &mut self.allowance.report);
        self.since_report.d.next = self.since_report.q.val() + !self.has_rested.val();
        if self.allowance.reported.val() {
            self.since_report.d.next = 1.into();
        }

        self.is_eager.next = self.is_enabled.val()
            && self.has_credit.val()
            && !self.is_barred.val()
            && !self.entry.is_repair.val()
            && self.entry.transfer.val().opcode == Opcode::Write
            && !(self.entry.header.val().extent >> EAGER_EXPONENT).any()
            && !(self.entry.span.val().get_bits::<4>(0) >> self.exponent.val()).any();
    }
}
