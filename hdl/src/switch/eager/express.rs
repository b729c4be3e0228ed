//! Eager writes on their way out.

use super::EagerOutput;
use crate::common::{OneHotIndex, RoundRobin};
use crate::prelude::*;
use crate::wire::{Beat, Start};

/// Takes whole eager writes from the sources that ask for this destination, in turn, and puts them among
/// its read requests. A request goes first.
///
/// Latency: 1 cycle from a source's request to its first block. Back-pressure: the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct Express {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// Masks of sources: those that want this destination, that have a block, and whose block is /MT/.
    pub sources: Signal<In, Word<32>>,
    pub offers: Signal<In, Word<32>>,
    pub lasts: Signal<In, Word<32>>,
    /// The source whose turn it is, its block, and that source again if a block would be taken.
    pub route: Signal<Out, Word<32>>,
    pub data: Signal<In, Word<64>>,
    pub taking: Signal<Out, Word<32>>,
    /// In both, `first` is low in mid-message alone, with or without `valid`.
    pub requests: Sink<Beat>,
    pub out: Source<Beat>,
    pub outbound: EagerOutput,
    arbiter: RoundRobin,
    source_index: OneHotIndex,
    owner: Reg<Word<32>>,
    owned: Reg<bool>,
    open: Reg<bool>,
    passed: Reg<bool>,
    start: Signal<Local, Start>,
    has_link: Signal<Local, bool>,
    is_offered: Signal<Local, bool>,
    is_last: Signal<Local, bool>,
    moves: Signal<Local, bool>,
}

impl Express {
    pub fn new(ports: usize) -> Self {
        Self { arbiter: RoundRobin::new(ports), owner: Reg::narrow(ports), ..Self::default() }
    }
}

impl Logic for Express {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owner, owned, open, passed);
        clock!(self, clock, arbiter);
        self.route.next = self.owner.q.val();
        self.source_index.mask.next = bits::<64>(self.owner.q.val());
        self.start.next = self.data.val().into();
        if !self.open.q.val() {
            self.start.next.node = bits::<10>(self.source_index.position.val());
        }
        self.is_offered.next = (self.owner.q.val() & self.offers.val()).any();
        self.is_last.next = (self.owner.q.val() & self.lasts.val()).any();
        self.has_link.next = self.open.q.val()
            || (self.owned.q.val() && self.requests.data.val().first && !self.requests.valid.val());
        self.requests.ready.next = self.out.ready.val() && !self.has_link.val();
        self.out.valid.next = self.requests.valid.val();
        self.out.data.next = self.requests.data.val();
        self.taking.next = 0.into();
        if self.has_link.val() {
            self.out.valid.next = self.is_offered.val();
            self.out.data.next.data = self.start.val().into();
            self.out.data.next.first = !self.open.q.val();
            self.out.data.next.last = self.is_last.val();
            if self.out.ready.val() {
                self.taking.next = self.owner.q.val();
            }
        }
        self.moves.next = self.has_link.val() && self.out.ready.val() && self.is_offered.val();
        self.passed.d.next = self.moves.val();
        self.outbound.starts.next = self.moves.val() && !self.open.q.val();
        self.outbound.is_open.next = self.open.q.val();
        self.outbound.is_near.next = self.owned.q.val();
        self.outbound.passed.next = self.passed.q.val();

        self.arbiter.requests.next = self.sources.val();
        self.arbiter.advance.next = !self.owned.q.val();
        if !self.owned.q.val() {
            self.owner.d.next = self.arbiter.winner.val();
            self.owned.d.next = self.sources.val().any();
        }
        if self.moves.val() {
            self.open.d.next = !self.is_last.val();
        }
        if self.reset.val() || (self.moves.val() && self.is_last.val()) {
            self.owner.d.next = 0.into();
            self.owned.d.next = false;
            self.open.d.next = false;
        }
    }
}
