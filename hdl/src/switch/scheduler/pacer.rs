//! When a port may be matched again.

use super::is_contended;
use crate::Config;
use crate::prelude::*;

constants! {
    /// The count of an idle port. It counts on below this while the port is held, so that a chunk's
    /// time runs from its match.
    pub IDLE_COUNT = 8;
    /// It stops here, so that a chunk which is booked late keeps the rest of its time.
    pub LEAST_COUNT = 3;
    /// A port is free at this count, so that its next match comes as the count falls idle.
    pub RELEASE_COUNT = IDLE_COUNT + 3;
    /// Bits in the count of lost cycles that a port may make up for later.
    pub DEBT_BITS = 3;
    /// Blocks of a write chunk beside its data.
    pub WRITE_OVERHEAD = 3;
}

/// Under SRPT a switch of more than so many ports may run up so much debt during a long transfer. With more
/// partners to wait for, it would otherwise lose a point of saturation.
pub const FEW_PORTS: usize = 4;
pub const LONG_DEBT: usize = 2;

/// Counts down the blocks that one direction of one port has been granted, and releases it early, so
/// that its next chunk follows this one with no gap.
///
/// The count pauses for each cycle that the wire loses to something else. The first few are only noted
/// as a debt, which idle cycles pay off: waiting for a partner is then not lost as well. Under SRPT a
/// short transfer would wait for that debt, so a port runs up little or none during a long one.
///
/// A matched port is held until its grant is booked. Latency: 2 cycles from `booked` to `free`.
#[derive(Default, LogicBlock, Settle)]
pub struct Pacer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// Hardly run ahead of a long transfer: the queue that this leaves would hold up short ones.
    pub favours_short: Signal<In, bool>,
    pub matched: Signal<In, bool>,
    /// The match costs so many blocks, for a long transfer or a short one.
    pub booked: Signal<In, bool>,
    pub cost: Signal<In, Word<6>>,
    pub long: Signal<In, bool>,
    /// This cycle on the wire went to something else.
    pub stalled: Signal<In, bool>,
    /// The port is kept for an overdue pair.
    pub reserved: Signal<In, bool>,
    pub held: Signal<Out, bool>,
    /// No chunk from before its match is left to count.
    pub caught_up: Signal<Out, bool>,
    /// It may be matched for any pair; for a short transfer; for an overdue pair. The last two may
    /// queue behind one chunk, because two busy ports need never fall free together.
    pub free: Signal<Out, bool>,
    pub yielding: Signal<Out, bool>,
    pub open: Signal<Out, bool>,
    holding: Reg<bool>,
    backlog: Reg<Word<7>>,
    debt: Reg<Word<3>>,
    /// It was matched in the midst of a chunk, and must count all of that.
    queued: Reg<bool>,
    was_long: Reg<bool>,
    is_free: Reg<bool>,
    is_yielding: Reg<bool>,
    is_open: Reg<bool>,
    one_chunk: Param<Word<7>>,
    is_contended: Param<bool>,
    long_debt: Param<Word<3>>,
    is_idle: Signal<Local, bool>,
    borrows: Signal<Local, bool>,
    unmatched: Signal<Local, bool>,
    /// The count after this cycle, but for a booking.
    counted: Signal<Local, Word<7>>,
    counts: Signal<Local, bool>,
    nearly_done: Signal<Local, bool>,
    within_chunk: Signal<Local, bool>,
}

impl Pacer {
    pub fn new(config: &Config) -> Self {
        let one_chunk = Param::new(IDLE_COUNT + config.chunk_words() + WRITE_OVERHEAD);
        let is_contended = Param::new(is_contended(config.ports));
        let long_debt = Param::new(if config.ports > FEW_PORTS { LONG_DEBT } else { 0 });
        Self { one_chunk, is_contended, long_debt, ..Self::default() }
    }
}

impl Logic for Pacer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            holding,
            backlog,
            debt,
            queued,
            was_long,
            is_free,
            is_yielding,
            is_open
        );
        self.held.next = self.holding.q.val();
        self.free.next = self.is_free.q.val();
        self.yielding.next = self.is_yielding.q.val();
        self.open.next = self.is_open.q.val();

        self.caught_up.next = !self.is_contended.val()
            || self.backlog.q.val() <= LEAST_COUNT
            || (!self.queued.q.val() && self.backlog.q.val() < IDLE_COUNT);
        self.queued.d.next = self.favours_short.val()
            && self.holding.q.val()
            && (self.queued.q.val() || self.backlog.q.val() > RELEASE_COUNT);

        // Offers to a port that has just been matched would be wasted.
        self.unmatched.next =
            !(self.holding.q.val() || (self.is_contended.val() && self.matched.val()));
        self.nearly_done.next = self.unmatched.val() && self.backlog.q.val() <= RELEASE_COUNT;
        self.within_chunk.next =
            self.unmatched.val() && self.backlog.q.val() <= self.one_chunk.val();
        self.is_free.d.next = self.nearly_done.val() && !self.reserved.val();
        self.is_yielding.d.next = !self.reserved.val()
            && (self.nearly_done.val() || (self.within_chunk.val() && self.was_long.q.val()));
        self.is_open.d.next = self.within_chunk.val();

        self.holding.d.next = self.matched.val() || (self.holding.q.val() && !self.booked.val());
        self.is_idle.next = !self.holding.q.val() && self.backlog.q.val() <= IDLE_COUNT;
        self.borrows.next = self.is_contended.val() && !self.debt.q.val().all();
        if self.favours_short.val() && self.was_long.q.val() {
            self.borrows.next = self.debt.q.val() < self.long_debt.val();
        }
        if !self.is_contended.val() {
            self.debt.d.next = 0.into();
        } else if self.is_idle.val() {
            self.debt.d.next = self.debt.q.val() - (!self.stalled.val() && self.debt.q.val().any());
        } else {
            self.debt.d.next = self.debt.q.val() + (self.stalled.val() && self.borrows.val());
        }
        self.counts.next =
            (!self.stalled.val() || self.borrows.val()) && self.backlog.q.val() > LEAST_COUNT;
        // `booked` and `stalled` come late, so they pick among finished sums.
        self.counted.next = self.backlog.q.val();
        self.backlog.d.next = self.backlog.q.val() + bits::<7>(self.cost.val());
        if self.counts.val() {
            self.counted.next = self.backlog.q.val() - 1;
            self.backlog.d.next = (self.backlog.q.val() - 1) + bits::<7>(self.cost.val());
        }
        if self.booked.val() {
            self.was_long.d.next = self.long.val();
        } else {
            self.backlog.d.next = self.counted.val();
        }
        if self.is_idle.val() {
            self.backlog.d.next = IDLE_COUNT.into();
        }
        if self.reset.val() {
            self.holding.d.next = false;
            self.backlog.d.next = 0.into();
            self.debt.d.next = 0.into();
        }
    }
}
