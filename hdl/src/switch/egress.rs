//! One destination's messages, on their way out.

use super::outbox::{Outbox, Piece};
use super::timing::is_contended;
use crate::Config;
use crate::common::{OneHotIndex, RoundRobin, optional};
use crate::prelude::*;
use crate::wire::{Beat, Start};

/// Sends whole chunks from the ingresses that ask for it and are allowed to, in turn, and read requests between them.
///
/// Latency: 1 cycle from a request to its first block, and none for the rest. Back-pressure: the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct Egress {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// Masks of sources: those that want this egress next, that have a block for it, whose block is
    /// an /MT/, and whose chunk is a write's.
    pub requests: Signal<In, Word<32>>,
    pub offers: Signal<In, Word<32>>,
    pub lasts: Signal<In, Word<32>>,
    pub writes: Signal<In, Word<32>>,
    /// The sources whose request it may answer, and whether the one whose turn it is keeps it waiting.
    pub allowed: Signal<In, Word<32>>,
    pub is_late: Signal<In, bool>,
    /// In the cycle before, it was wanted and had no source.
    pub unowned: Signal<Out, bool>,
    /// The source whose turn it is, its block, and that source again if the block is taken.
    pub route: Signal<Out, Word<32>>,
    pub data: Signal<In, Word<64>>,
    pub taking: Signal<Out, Word<32>>,
    /// That source, if the block is a chunk's first.
    pub starting: Signal<Out, Word<32>>,
    /// Its `first` is low in mid-request alone, with or without `valid`.
    pub read_requests: Sink<Beat>,
    pub out: Source<Beat>,
    /// A write chunk starts to leave.
    pub write_sent: Signal<Out, bool>,
    /// No chunk can start in this cycle.
    pub settled: Signal<Out, bool>,
    /// A one-block message has the link.
    pub short_valid: Signal<In, bool>,
    pub stalled: Signal<Out, bool>,
    arbiter: RoundRobin,
    source_index: OneHotIndex,
    outbox: Vec<Outbox>,
    has_outbox: Param<bool>,
    owner: Reg<Word<32>>,
    owned: Reg<bool>,
    was_unowned: Reg<bool>,
    /// A chunk is open on the link.
    in_chunk: Reg<bool>,
    lost_cycle: Reg<bool>,
    /// With two ports: a chunk's /MS/ left in the cycle before.
    opened: Vec<Reg<bool>>,
    /// What the crossbar shows, whether that is in mid-chunk, and what the link is shown.
    start: Signal<Local, Start>,
    crossing: Signal<Local, Piece>,
    is_offered: Signal<Local, bool>,
    has_begun: Signal<Local, bool>,
    piece: Signal<Local, Piece>,
    has_piece: Signal<Local, bool>,
    passes_request: Signal<Local, bool>,
    may_send: Signal<Local, bool>,
    may_take: Signal<Local, bool>,
    ends: Signal<Local, bool>,
    is_clear: Signal<Local, bool>,
    vacant: Signal<Local, bool>,
}

impl Egress {
    pub fn new(config: &Config) -> Self {
        let has_outbox = is_contended(config.ports);
        Self {
            arbiter: RoundRobin::new(config.ports),
            outbox: has_outbox.then(Outbox::new).into_iter().collect(),
            has_outbox: Param::new(has_outbox),
            opened: optional(!has_outbox, Reg::default),
            owner: Reg::narrow(config.ports),
            ..Self::default()
        }
    }
}

impl Logic for Egress {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owner, owned, was_unowned, in_chunk, lost_cycle);
        clock!(self, clock, arbiter);
        self.passes_request.next = !self.read_requests.data.val().first
            || (self.read_requests.valid.val() && !self.in_chunk.q.val());
        self.may_send.next = self.out.ready.val() && !self.passes_request.val();
        self.read_requests.ready.next = self.out.ready.val() && !self.in_chunk.q.val();

        // The owner's block, with its source's number in /MS/.
        self.route.next = self.owner.q.val();
        self.source_index.mask.next = bits::<64>(self.owner.q.val());
        self.has_begun.next = self.in_chunk.q.val();
        if self.has_outbox.val() {
            self.has_begun.next = self.outbox[0].in_chunk.val();
        }
        self.start.next = self.data.val().into();
        if !self.has_begun.val() {
            self.start.next.node = bits::<10>(self.source_index.position.val());
        }
        self.is_offered.next = (self.owner.q.val() & self.offers.val()).any();
        self.crossing.next.data = self.start.val().into();
        self.crossing.next.last = (self.owner.q.val() & self.offers.val() & self.lasts.val()).any();
        self.crossing.next.is_write =
            (self.owner.q.val() & self.offers.val() & self.writes.val()).any();

        if self.has_outbox.val() {
            clock!(self, clock, outbox[0]);
            self.outbox[0].reset.next = self.reset.val();
            self.outbox[0].entering.valid.next = self.is_offered.val();
            self.outbox[0].entering.data.next = self.crossing.val();
            self.outbox[0].leaving.ready.next = self.may_send.val();
            self.has_piece.next = self.outbox[0].leaving.valid.val();
            self.piece.next = self.outbox[0].leaving.data.val();
            self.may_take.next = self.outbox[0].entering.ready.val();
            self.ends.next = self.crossing.val().last && self.may_take.val();
            self.is_clear.next = !self.owned.q.val() && self.outbox[0].empty.val();
        } else {
            self.has_piece.next = self.is_offered.val();
            self.piece.next = self.crossing.val();
            self.may_take.next = self.may_send.val();
            // An /MT/ is never a first block, so no read request stands in its way.
            self.ends.next = self.crossing.val().last && self.out.ready.val();
            self.is_clear.next = !self.owned.q.val();
        }
        self.taking.next = 0.into();
        self.starting.next = 0.into();
        if self.may_take.val() {
            self.taking.next = self.owner.q.val();
            if !self.has_begun.val() {
                self.starting.next = self.owner.q.val() & self.offers.val();
            }
        }

        // The next owner.
        self.vacant.next = !self.owned.q.val() || self.ends.val();
        self.arbiter.requests.next = self.requests.val() & self.allowed.val();
        self.arbiter.advance.next = self.vacant.val();
        if self.vacant.val() {
            self.owner.d.next = self.arbiter.winner.val();
            self.owned.d.next = (self.requests.val() & self.allowed.val()).any();
        }
        self.was_unowned.d.next = !self.owned.q.val() && self.requests.val().any();
        self.unowned.next = self.was_unowned.q.val();

        // The link.
        if self.passes_request.val() {
            self.out.valid.next = self.read_requests.valid.val();
            self.out.data.next = self.read_requests.data.val();
        } else {
            self.out.valid.next = self.has_piece.val();
            self.out.data.next.data = self.piece.val().data;
            self.out.data.next.first = !self.in_chunk.q.val();
            self.out.data.next.last = self.piece.val().last;
        }
        if self.may_send.val() && self.has_piece.val() {
            self.in_chunk.d.next = !self.piece.val().last;
        }
        self.write_sent.next =
            self.may_send.val() && !self.in_chunk.q.val() && self.piece.val().is_write;
        self.settled.next = self.in_chunk.q.val() || self.is_clear.val();
        self.lost_cycle.d.next = self.short_valid.val()
            || self.passes_request.val()
            || ((self.in_chunk.q.val() || self.is_late.val()) && !self.has_piece.val());
        // An idle node leaves a gap behind /MS/. With no debt to absorb it, waiting for that gap would leave
        // the node idle for its next chunk too, and so on for ever.
        for i in 0..self.opened.len() {
            dff_setup!(self, clock, opened[i]);
            self.opened[i].d.next =
                self.may_send.val() && self.has_piece.val() && !self.in_chunk.q.val();
            if self.opened[i].q.val() {
                self.lost_cycle.d.next = self.short_valid.val() || self.passes_request.val();
            }
        }
        self.stalled.next = self.lost_cycle.q.val();

        if self.reset.val() {
            self.owner.d.next = 0.into();
            self.owned.d.next = false;
            self.in_chunk.d.next = false;
        }
    }
}
