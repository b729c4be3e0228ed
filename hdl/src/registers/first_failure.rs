//! The first failure that software has not seen.

use crate::axi::Failures;
use crate::common::many;
use crate::prelude::*;
use crate::wire::Status;

/// The parts that report failures, in the order of their codes, each with the prefix of its pins.
pub(crate) const FAILURE_SOURCES: [&str; 4] =
    ["loads.failure_", "stores.failure_", "queue.descriptor_failure_", "queue.command_failure_"];

bus! {
    /// The fields of the `failure` registers. `clear` lasts one cycle.
    pub struct FailureRegisters {
        clear: In = bool,
        is_held: Out = bool,
        /// Others came while it was held, or together with it.
        has_more: Out = bool,
        source: Out = Word<2>,
        status: Out = Status,
        address: Out = Word<40>,
    }
}

/// Keeps one failure until it is cleared. Of several in one cycle it keeps the highest source's. One that comes
/// with `clear` counts as `has_more`, which then stays set.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct FirstFailure {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub source: Vec<Failures>,
    pub first: FailureRegisters,
    is_held: Reg<bool>,
    has_more: Reg<bool>,
    origin: Reg<Word<2>>,
    status: Reg<Status>,
    address: Reg<Word<40>>,
    one: Signal<Local, bool>,
    several: Signal<Local, bool>,
}

pins!(FirstFailure: clock, reset, source, first);

impl FirstFailure {
    pub fn new() -> Self {
        Self { source: many(FAILURE_SOURCES.len()), ..Self::default() }
    }
}

impl Logic for FirstFailure {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_held, has_more, origin, status, address);
        self.first.is_held.next = self.is_held.q.val();
        self.first.has_more.next = self.has_more.q.val();
        self.first.source.next = self.origin.q.val();
        self.first.status.next = self.status.q.val();
        self.first.address.next = self.address.q.val();

        // These follow source 0 while nothing is held, which keeps `valid` from their enables.
        if !self.is_held.q.val() {
            self.origin.d.next = 0.into();
            self.status.d.next = self.source[0].status.val();
            self.address.d.next = self.source[0].address.val();
        }
        self.one.next = self.source[0].valid.val();
        self.several.next = false;
        for s in 1..self.source.len() {
            self.several.next =
                self.several.val() || (self.one.val() && self.source[s].valid.val());
            self.one.next = self.one.val() || self.source[s].valid.val();
            if !self.is_held.q.val() && self.source[s].valid.val() {
                self.origin.d.next = s.into();
                self.status.d.next = self.source[s].status.val();
                self.address.d.next = self.source[s].address.val();
            }
        }
        self.is_held.d.next = self.one.val();
        if self.is_held.q.val() {
            self.is_held.d.next = !self.first.clear.val();
        }
        self.has_more.d.next = (self.has_more.q.val() && !self.first.clear.val())
            || self.several.val()
            || (self.is_held.q.val() && self.one.val());
        if self.reset.val() {
            self.is_held.d.next = false;
            self.has_more.d.next = false;
        }
    }
}
