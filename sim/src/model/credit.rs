//! The credits for eager writes. With nothing lost, only their timing matters.

use super::link::Block;
use crate::model::switch::constants::{CALM_CYCLES, PROMPT_CYCLES, eager_batch};
use edm_hdl::Config;
use edm_hdl::timing::{
    CROWDED_CYCLES, EARLY_REPORT_EXPONENT, NO_CREDIT_EXPONENT, REPORT_EXPONENT,
    SWITCH_REPORT_EXPONENT,
};
use std::mem::replace;

/// A node's half.
#[derive(Default)]
pub struct Allowance {
    up: u64,
    sent: u64,
    is_spending: bool,
    limit: Option<u64>,
    pub is_open: bool,
    was_heard: bool,
    since_report: u64,
    is_due: bool,
}

impl Allowance {
    /// For a link that comes up in cycle `up`.
    pub fn new(up: u64) -> Self {
        Self { up, since_report: 1 << REPORT_EXPONENT, ..Self::default() }
    }

    /// Whether it has a report to send.
    pub fn reports(&self) -> bool {
        match self.limit {
            Some(_) => self.since_report >> SWITCH_REPORT_EXPONENT != 0,
            None => self.is_due,
        }
    }

    pub fn is_known(&self, now: u64) -> bool {
        self.limit.is_some() || self.is_silent(now)
    }

    fn is_silent(&self, now: u64) -> bool {
        !self.was_heard && now >= self.up + (1 << NO_CREDIT_EXPONENT)
    }

    /// Ends a cycle in which a report was `sent`, and a credit was `spent`.
    pub fn step(&mut self, now: u64, arrival: Block, sent: bool, spent: bool) {
        if now < self.up {
            return;
        }
        let has_bit = |bit: usize| self.since_report >> bit & 1 == 1;
        let is_early = has_bit(EARLY_REPORT_EXPONENT) && !self.was_heard && !self.is_silent(now);
        self.is_due = !sent && (self.is_due || has_bit(REPORT_EXPONENT) || is_early);
        self.since_report = if sent { 0 } else { self.since_report + 1 };
        self.is_open = self.limit.is_some_and(|limit| self.sent < limit);
        self.was_heard = self.limit.is_some();
        self.sent += u64::from(replace(&mut self.is_spending, spent));
        if let Block::Allowed(limit) = arrival {
            self.limit = Some(limit);
        }
    }
}

/// The switch's half.
#[derive(Default)]
pub struct Advertiser {
    batch: u64,
    received: bool,
    count: u64,
    vacancies: u64,
    limit: u64,
    next_limit: u64,
    /// The node's reports, as they age.
    reports: u8,
    is_known: bool,
    /// Cycles for which credits are still held back.
    holding: usize,
    /// Cycles for which a demand has stood, and an eager write beside one.
    waited: usize,
    crowded: usize,
    is_due: bool,
}

impl Advertiser {
    pub fn new(config: &Config) -> Self {
        let (batch, slots) = (eager_batch(config) as u64, config.eager_slots as u64);
        Self { batch, vacancies: slots, limit: slots, is_due: true, ..Self::default() }
    }

    pub fn credit(&self) -> Option<Block> {
        (self.is_due && self.is_known && self.holding == 0).then_some(Block::Allowed(self.limit))
    }

    /// Ends a cycle in which the source has a short write that was announced, any demand, and an eager write.
    pub fn moderate(&mut self, [has_short, has_demand]: [bool; 2], has_eager: bool) {
        let outlasts = |cycles: &mut usize, holds: bool, most: usize| {
            *cycles = if holds { *cycles + 1 } else { 0 };
            *cycles > most
        };
        let stands = has_short || (has_demand && self.holding > 0);
        let is_busy = outlasts(&mut self.waited, stands, PROMPT_CYCLES)
            | outlasts(&mut self.crowded, has_eager && has_demand, CROWDED_CYCLES);
        self.holding = if is_busy { CALM_CYCLES } else { self.holding.saturating_sub(1) };
    }

    /// Ends a cycle that began with so many slots vacant, and in which a credit was `sent`.
    pub fn step(&mut self, arrival: Block, sent: bool, vacancies: usize) {
        let has_news = self.limit >= self.next_limit;
        let answers = self.reports >> 1 & 1 == 1;
        self.is_due = answers || (!sent && (self.is_due || has_news));
        self.is_known |= answers;
        if sent {
            self.next_limit = self.limit + self.batch;
        }
        self.reports = self.reports << 1 | u8::from(matches!(arrival, Block::Report));
        self.limit = self.count + replace(&mut self.vacancies, vacancies as u64);
        self.count += u64::from(replace(&mut self.received, matches!(arrival, Block::Eager(_))));
    }
}
