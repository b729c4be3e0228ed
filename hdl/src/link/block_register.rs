//! The block that the transmitter has chosen.

use super::checks::{Checks, SHORT_CHECK_AT, START_CHECK_AT};
use crate::Config;
use crate::common::{many, optional};
use crate::prelude::*;
use crate::wire::IDLE_BLOCK_TYPE;

constants! {
    /// The candidates: the MAC's word, a beat, and a one-block message or a block of the negotiation.
    pub(super) FRAME_BLOCK = 0;
    pub(super) BEAT_BLOCK = 1;
    pub(super) CONTROL_BLOCK = 2;
    CANDIDATES = 3;
}

layout! {
    /// What is to be sent.
    pub struct Choice {
        /// One-hot among the candidates. With none, it is an idle block.
        candidate: Word<3>,
        is_data: bool,
        /// It needs the check of /MS/; that of a one-block message.
        is_start: bool,
        is_short: bool,
    }
}

/// Registers the chosen one of three blocks, and adds its check behind the register.
///
/// The choice comes late, and has 64 loads. So a deep pipeline registers all three and the choice, and
/// picks behind them. The blocks and their timing are the same either way.
///
/// Latency: 1 cycle. While `enable` is low, nothing changes.
#[derive(Default, LogicBlock, Settle)]
pub struct BlockRegister {
    pub clock: Signal<In, Clock>,
    pub enable: Signal<In, bool>,
    pub choice: Signal<In, Choice>,
    pub candidates: Vec<Signal<In, Word<64>>>,
    pub payload: Signal<Out, Word<64>>,
    pub is_data: Signal<Out, bool>,
    pub is_idle: Signal<Out, bool>,
    start_checks: Checks,
    short_checks: Checks,
    chosen: Reg<Choice>,
    /// All candidates, or else the one that is chosen.
    all: Vec<Reg<Word<64>>>,
    one: Vec<Reg<Word<64>>>,
    /// What is picked from, by what, and the result.
    offered: Vec<Signal<Local, Word<64>>>,
    pick: Signal<Local, Word<3>>,
    picked: Signal<Local, Word<64>>,
    /// The registered block, and the registers that hold it if it is /MS/ or a one-block message.
    held: Signal<Local, Word<64>>,
    start: Signal<Local, Word<64>>,
    short: Signal<Local, Word<64>>,
}

impl BlockRegister {
    pub fn new(config: &Config) -> Self {
        Self {
            candidates: many(CANDIDATES),
            all: many(if config.is_deep() { CANDIDATES } else { 0 }),
            one: optional(!config.is_deep(), Reg::default),
            offered: many(CANDIDATES),
            ..Self::default()
        }
    }
}

impl Logic for BlockRegister {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, chosen);
        if self.enable.val() {
            self.chosen.d.next = self.choice.val();
        }
        self.pick.next = self.choice.val().candidate;
        for i in 0..CANDIDATES {
            self.offered[i].next = self.candidates[i].val();
        }
        for i in 0..self.all.len() {
            dff_setup!(self, clock, all[i]);
            if self.enable.val() {
                self.all[i].d.next = self.candidates[i].val();
            }
            self.offered[i].next = self.all[i].q.val();
            self.pick.next = self.chosen.q.val().candidate;
        }
        self.picked.next = 0.into();
        if !self.pick.val().any() {
            self.picked.next = IDLE_BLOCK_TYPE.into();
        }
        for i in 0..CANDIDATES {
            if self.pick.val().get_bit(i) {
                self.picked.next = self.picked.val() | self.offered[i].val();
            }
        }

        self.held.next = self.picked.val();
        self.start.next = self.offered[BEAT_BLOCK].val();
        self.short.next = self.offered[CONTROL_BLOCK].val();
        for i in 0..self.one.len() {
            dff_setup!(self, clock, one[i]);
            if self.enable.val() {
                self.one[i].d.next = self.picked.val();
            }
            self.held.next = self.one[i].q.val();
            self.start.next = self.one[i].q.val();
            self.short.next = self.one[i].q.val();
        }
        self.start_checks.payload.next = self.start.val();
        self.short_checks.payload.next = self.short.val();
        self.is_data.next = self.chosen.q.val().is_data;
        self.is_idle.next =
            !self.chosen.q.val().is_data && self.held.val().get_bits::<8>(0) == IDLE_BLOCK_TYPE;
        self.payload.next = self.held.val();
        if self.chosen.q.val().is_short {
            self.payload.next =
                self.payload.val() ^ (bits::<64>(self.short_checks.short.val()) << SHORT_CHECK_AT);
        }
        if self.chosen.q.val().is_start {
            self.payload.next =
                self.payload.val() ^ (bits::<64>(self.start_checks.start.val()) << START_CHECK_AT);
        }
    }
}
