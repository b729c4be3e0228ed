//! The ring in which software finds its completions.

use super::records::{ENTRY_EXPONENT, Entry, MOST_OPEN, Outcome, Purpose, Transfer};
use crate::Config;
use crate::axi::FailuresSide;
use crate::common::Queue;
use crate::prelude::*;
use crate::wire::Status;

constants! {
    ENTRY_EXTENT = (1 << ENTRY_EXPONENT) - 1;
}

/// Has an entry written for each descriptor that has ended, in the order in which they end.
///
/// Latency: 2 cycles from `outcome` to `writes`, and one entry every 2. Back-pressure: none on `outcome`.
#[derive(Default, LogicBlock, Settle)]
pub struct CompletionRing {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The counts start again from 0.
    pub restart: Signal<In, bool>,
    pub base: Signal<In, Word<40>>,
    /// The ring's places, less one.
    pub mask: Signal<In, Word<16>>,
    pub outcome_valid: Signal<In, bool>,
    pub outcome: Signal<In, Outcome>,
    pub writes: Source<Transfer>,
    /// An entry has reached memory; so many have.
    pub written: Signal<In, bool>,
    pub completed: Signal<Out, Word<16>>,
    /// Its address is the descriptor's number.
    pub failure: FailuresSide,
    waiting: Queue<Outcome>,
    begun: Reg<Word<16>>,
    ended: Reg<Word<16>>,
    /// Where the next entry goes, and its phase.
    place: Reg<Word<16>>,
    phase: Reg<bool>,
    is_asking: Reg<bool>,
    has_failed: Reg<bool>,
    address: Reg<Word<40>>,
    purpose: Reg<Purpose>,
    entry: Signal<Local, Entry>,
    asked: Signal<Local, Entry>,
}

impl CompletionRing {
    pub fn new(config: &Config) -> Self {
        Self { waiting: Queue::new(config, MOST_OPEN), ..Self::default() }
    }
}

impl Logic for CompletionRing {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, begun, ended, place, phase, is_asking, address, purpose);
        dff_setup!(self, clock, has_failed);
        clock!(self, clock, waiting);
        self.waiting.reset.next = self.reset.val();
        self.waiting.incoming.valid.next = self.outcome_valid.val();
        self.waiting.incoming.data.next = self.outcome.val();
        self.waiting.out.ready.next = !self.is_asking.q.val();

        self.place.d.next = self.begun.q.val() & self.mask.val();
        self.phase.d.next =
            !(self.begun.q.val() & !self.mask.val() & ((self.mask.val() << 1) | 1)).any();
        self.entry.next = 0.into();
        self.entry.next.number = self.waiting.out.data.val().number;
        self.entry.next.status = self.waiting.out.data.val().status;
        self.entry.next.phase = self.phase.q.val();
        self.is_asking.d.next = !self.writes.ready.val();
        if !self.is_asking.q.val() {
            self.is_asking.d.next = self.waiting.out.valid.val();
            self.begun.d.next = self.begun.q.val() + self.waiting.out.valid.val();
            self.address.d.next =
                self.base.val() + (bits::<40>(self.place.q.val()) << ENTRY_EXPONENT);
            self.purpose.d.next.is_ring = true;
            self.purpose.d.next.name = bits::<6>(self.waiting.out.data.val().record);
            self.purpose.d.next.entry = self.entry.val();
        }
        self.writes.valid.next = self.is_asking.q.val();
        self.writes.data.next.address = self.address.q.val();
        self.writes.data.next.extent = ENTRY_EXTENT.into();
        self.writes.data.next.position = 0.into();
        self.writes.data.next.purpose = self.purpose.q.val();

        self.has_failed.d.next = !self.is_asking.q.val()
            && self.waiting.out.valid.val()
            && bits::<4>(self.entry.val().status) > bits::<4>(Status::Committed);
        self.asked.next = self.purpose.q.val().entry;
        self.failure.valid.next = self.has_failed.q.val();
        self.failure.status.next = self.asked.val().status;
        self.failure.address.next = bits::<40>(self.asked.val().number);

        self.ended.d.next = self.ended.q.val() + self.written.val();
        self.completed.next = self.ended.q.val();
        if self.restart.val() || self.reset.val() {
            self.begun.d.next = 0.into();
            self.ended.d.next = 0.into();
        }
        if self.reset.val() {
            self.is_asking.d.next = false;
            self.has_failed.d.next = false;
        }
    }
}
