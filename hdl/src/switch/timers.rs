//! What all ports of a switch share.

use crate::Config;
use crate::common::{Replica, Ticker};
use crate::prelude::*;

/// Cycles between credits to a node that has not answered yet, and to one that has.
pub const GREETING_PERIOD: usize = 32;
pub const CREDIT_PERIOD: usize = 1024;

layout! {
    /// The levels and slow pulses that every port is given. A cycle's delay changes nothing.
    pub struct Timing {
        /// It lasts two cycles or more, so that it also empties a pipeline register that has no reset.
        reset: bool,
        srpt: bool,
        /// The fabric's tick; the times for a credit; the end of a tag's turn to grow overdue.
        tick: bool,
        often: bool,
        seldom: bool,
        turn: bool,
        /// It stays last, as a replica leaves out the bits of absent ports.
        links_up: Word<32>,
    }
}

/// The register in which one part of a deep switch has its own copy of the timing.
pub fn timing_replica(config: &Config) -> Replica<Timing> {
    let unused_links = Word::<32>::BITS - config.ports;
    Replica::new(config.is_deep(), Timing::BITS - unused_links)
}

/// The switch's timers. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Timers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub srpt: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    pub timing: Signal<Out, Timing>,
    ticks: Ticker,
    often: Ticker,
    seldom: Ticker,
    turn: Ticker,
    /// A bit for each further cycle of reset. Pipeline registers have no reset of their own, so it lasts until
    /// the longest row of them, from a match or a lost grant to its accounts, has emptied.
    resetting: Reg<Word<5>>,
}

impl Timers {
    pub fn new(config: &Config) -> Self {
        let [ticks, often, seldom, turn] =
            [config.tick(), GREETING_PERIOD, CREDIT_PERIOD, config.patience()].map(Ticker::new);
        Self { ticks, often, seldom, turn, ..Self::default() }
    }
}

impl Logic for Timers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, resetting);
        clock!(self, clock, ticks, often, seldom, turn);
        self.resetting.d.next = self.resetting.q.val() >> 1;
        if self.reset.val() {
            self.resetting.d.next = 0x1F.into();
        }
        self.ticks.reset.next = self.reset.val();
        self.often.reset.next = self.reset.val();
        self.seldom.reset.next = self.reset.val();
        self.turn.reset.next = self.reset.val();
        self.timing.next.reset = self.reset.val() || self.resetting.q.val().get_bit(0);
        self.timing.next.srpt = self.srpt.val();
        self.timing.next.links_up = self.links_up.val();
        self.timing.next.tick = self.ticks.tick.val();
        self.timing.next.often = self.often.tick.val();
        self.timing.next.seldom = self.seldom.tick.val();
        self.timing.next.turn = self.turn.tick.val();
    }
}
