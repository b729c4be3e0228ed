//! The end of starvation.

use super::is_contended;
use crate::Config;
use crate::common::Ticker;
use crate::prelude::*;

/// Cycles between one contender's turn and the next one's, in a switch of any number of ports.
pub fn patience(config: &Config, ports: usize) -> usize {
    config.patience().min(config.tick() / 2 / ports.next_power_of_two()).max(1)
}

/// The same for a pair under FCFS. A busy port serves each of its partners in turn, and a round of
/// turns must outlast that several times, or every pair is overdue and keeps its ports idle.
pub fn fcfs_patience(config: &Config, ports: usize) -> usize {
    let serving_all = config.chunk_words() * ports.min(config.tags);
    let scaled = (4 * serving_all).div_ceil(ports).next_power_of_two();
    let wanted = if is_contended(ports) { scaled.min(patience(config, ports)) } else { 0 };
    wanted.max(config.chunk_words())
}

/// Gives each contender a turn in rotation: one bit of `turn` is high for one cycle in each period.
#[derive(Default, LogicBlock, Settle)]
pub struct Turns {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub turn: Signal<Out, Word<32>>,
    ticker: Ticker,
    token: Reg<Word<32>>,
}

impl Turns {
    pub fn new(contenders: usize, period: usize) -> Self {
        Self { ticker: Ticker::new(period), token: Reg::narrow(contenders), ..Self::default() }
    }
}

impl Logic for Turns {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, token);
        clock!(self, clock, ticker);
        self.ticker.reset.next = self.reset.val();
        self.turn.next = 0.into();
        if self.ticker.tick.val() {
            self.turn.next = self.token.q.val();
            self.token.d.next = self.token.q.val() << 1;
        }
        if self.reset.val() || !self.token.q.val().any() {
            self.token.d.next = 1.into();
        }
    }
}

/// Finds contenders that have waited, unserved, from one of their turns to the next.
///
/// Latency: 1 cycle. A contender stays `overdue` until it is served or stops waiting.
#[derive(Default, LogicBlock, Settle)]
pub struct Aging {
    pub clock: Signal<In, Clock>,
    pub turn: Signal<In, Word<32>>,
    pub waiting: Signal<In, Word<32>>,
    pub served: Signal<In, Word<32>>,
    pub overdue: Signal<Out, Word<32>>,
    once: Reg<Word<32>>,
    twice: Reg<Word<32>>,
    unserved: Signal<Local, Word<32>>,
}

impl Aging {
    pub fn new(contenders: usize) -> Self {
        Self { once: Reg::narrow(contenders), twice: Reg::narrow(contenders), ..Self::default() }
    }
}

impl Logic for Aging {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, once, twice);
        self.unserved.next = self.waiting.val() & !self.served.val();
        self.once.d.next = (self.once.q.val() | self.turn.val()) & self.unserved.val();
        self.twice.d.next =
            (self.twice.q.val() | (self.once.q.val() & self.turn.val())) & self.unserved.val();
        self.overdue.next = self.twice.q.val();
    }
}
