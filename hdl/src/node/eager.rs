//! Which writes go with no grant.

use super::records::Transfer;
use crate::Config;
use crate::link::Allowance;
use crate::prelude::*;
use crate::wire::{EAGER_BYTES, EAGER_LANE, Header, Opcode, Short};

/// Lets a plain write of up to 64 B and one chunk leave unannounced, while the switch has a slot for it.
/// A repair is always announced, so that no copy of a write overtakes an earlier one.
///
/// Latency: none to `is_eager`, which allows for `spend` after 2 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct Eagerness {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// The switch has given its first credit, or is known to give none.
    pub is_known: Signal<Out, bool>,
    /// The command that waits to be announced.
    pub transfer: Signal<In, Transfer>,
    pub header: Signal<In, Header>,
    pub is_repair: Signal<In, bool>,
    pub is_eager: Signal<Out, bool>,
    /// The sender takes an eager write on; it has yet to send one's /MS/.
    pub spend: Signal<In, bool>,
    pub is_unsent: Signal<In, bool>,
    pub report: Source<Short>,
    allowance: Allowance,
    chunk_bytes: Param<Word<9>>,
}

impl Eagerness {
    pub fn new(config: &Config) -> Self {
        // Without credit a write is announced, so it is in no hurry to have a loss repaired.
        let allowance = Allowance::new(EAGER_LANE, 1).unhurried();
        Self { allowance, chunk_bytes: Param::new(config.chunk_bytes), ..Self::default() }
    }
}

impl Logic for Eagerness {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, allowance);
        self.allowance.reset.next = self.reset.val();
        self.allowance.link_up.next = self.link_up.val();
        self.allowance.short_valid.next = self.short_valid.val();
        self.allowance.short.next = self.short.val();
        self.allowance.spend.next = bits::<4>(self.spend.val());
        self.allowance.settled.next = !self.is_unsent.val();
        Source::<Short>::link(&mut self.report, &mut self.allowance.report);
        self.is_known.next = self.allowance.is_heard.val() || self.allowance.unlimited.val();
        self.is_eager.next = self.allowance.open.val().get_bit(0)
            && self.transfer.val().opcode == Opcode::Write
            && self.header.val().extent < EAGER_BYTES
            && bits::<9>(self.header.val().extent.get_bits::<6>(0))
                + bits::<9>(self.header.val().address.get_bits::<3>(0))
                < self.chunk_bytes.val()
            && !self.is_repair.val();
    }
}
