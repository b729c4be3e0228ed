//! The credits for one port's eager writes.

use crate::Config;
use crate::link::{LaneCreditRx, MessageCreditRx};
use crate::prelude::*;
use crate::wire::{EAGER_LANE, Short};

constants! {
    /// A demand that stands for more cycles than this has had to wait.
    pub PROMPT_CYCLES = 10;
    /// An eager write that stands beside other demands for more than this is in a crowd.
    pub CROWDED_CYCLES = 31;
    /// Credits flow again when neither has happened for 2 to this power cycles.
    pub CALM_EXPONENT = 7;
}

/// Advertises a port's vacant slots. It holds those credits back from the time that one of the port's
/// short writes has to wait among others, until the port is calm.
///
/// An eager write takes its source's cable when the schedule doesn't expect it, and so makes granted chunks
/// late. Near saturation that costs a fifth of the throughput, so a busy node is left with grants alone.
///
/// Latency: 3 cycles to `credit`, and 3 from a demand. A credit's count may rise while it waits.
#[derive(Default, LogicBlock, Settle)]
pub struct EagerCredits {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// A credit or a report is received; an eager write starts. So many slots are vacant.
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub taken: Signal<In, bool>,
    pub vacant: Signal<In, Word<4>>,
    /// The source has a notified write that is short or overdue; any notified write or read; an eager write.
    pub has_short: Signal<In, bool>,
    pub has_demand: Signal<In, bool>,
    pub has_eager: Signal<In, bool>,
    pub credit: Source<Short>,
    credit_rx: MessageCreditRx,
    is_waiting: Reg<bool>,
    is_beside: Reg<bool>,
    waited: Reg<Word<4>>,
    crowded: Reg<Word<5>>,
    is_busy: Reg<bool>,
    /// Cycles since the port was last busy. The top bit stays set.
    calm: Reg<Word<8>>,
    is_calm: Signal<Local, bool>,
}

impl EagerCredits {
    pub fn new(config: &Config) -> Self {
        let lane_rx = LaneCreditRx::new(EAGER_LANE, 0, config.eager_slots.div_ceil(2));
        Self { credit_rx: MessageCreditRx::new(lane_rx.unrepeated(), 1), ..Self::default() }
    }
}

impl Logic for EagerCredits {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_waiting, is_beside, waited, crowded, is_busy, calm);
        clock!(self, clock, credit_rx);
        self.is_calm.next = self.calm.q.val().get_bit(CALM_EXPONENT);
        self.credit_rx.reset.next = self.reset.val();
        self.credit_rx.link_up.next = self.link_up.val();
        self.credit_rx.short_valid.next = self.short_valid.val();
        self.credit_rx.short.next = self.short.val();
        self.credit_rx.taken.next = self.taken.val();
        self.credit_rx.vacant.next = self.vacant.val();
        self.credit_rx.credit.ready.next = self.credit.ready.val() && self.is_calm.val();
        self.credit.valid.next = self.credit_rx.credit.valid.val() && self.is_calm.val();
        self.credit.data.next = self.credit_rx.credit.data.val();

        self.is_waiting.d.next =
            self.has_short.val() || (self.has_demand.val() && !self.is_calm.val());
        self.is_beside.d.next = self.has_eager.val() && self.has_demand.val();
        if !self.is_waiting.q.val() {
            self.waited.d.next = 0.into();
        } else if self.waited.q.val() != PROMPT_CYCLES {
            self.waited.d.next = self.waited.q.val() + 1;
        }
        if !self.is_beside.q.val() {
            self.crowded.d.next = 0.into();
        } else if self.crowded.q.val() != CROWDED_CYCLES {
            self.crowded.d.next = self.crowded.q.val() + 1;
        }
        self.is_busy.d.next = (self.is_waiting.q.val() && self.waited.q.val() == PROMPT_CYCLES)
            || (self.is_beside.q.val() && self.crowded.q.val() == CROWDED_CYCLES);
        if self.is_busy.q.val() {
            self.calm.d.next = 0.into();
        } else if !self.is_calm.val() {
            self.calm.d.next = self.calm.q.val() + 1;
        }
        // A node's first credit is never held.
        if self.reset.val() || !self.link_up.val() {
            self.calm.d.next = bits::<8>(true) << CALM_EXPONENT;
        }
    }
}
