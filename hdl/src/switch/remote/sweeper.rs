//! Admitted chunks that don't come.

use super::slots::{Admitted, SlotStates};
use crate::Config;
use crate::common::{Table, many};
use crate::prelude::*;
use crate::switch::uplink::LeafDecoder;
use crate::wire::{Kind, Permit, Relay, Short};

layout! {
    struct Awaited {
        permit: Permit,
        source: Word<10>,
        is_write: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Sweeping {
    Read,
    Locate,
    Judge,
    Act,
}

/// Visits the slots in turn. No timer can tell a lost chunk from one that waits, so it *queries* the source's
/// leaf, which answers with a *flush* by every spine, behind all that it has sent. A chunk that has not come
/// when those have is lost. Its slot is freed, and a write's room is given back.
///
/// In each retry period it queries one chunk that has been awaited for a period. After a loss, or the loss of
/// a path, it queries all. A slot that has seen two ticks, or its node's link fall, is *stale*, and is given
/// up with no query.
///
/// Latency: 4 cycles a slot. Back-pressure: a query that finds the last one waiting is put off.
#[derive(Default, LogicBlock, Settle)]
pub struct Sweeper {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub own_id: Signal<In, Word<10>>,
    pub link_up: Signal<In, bool>,
    pub period: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub has_lost_path: Signal<In, bool>,
    pub allocates: Signal<In, bool>,
    pub admitted: Signal<In, Admitted>,
    pub states: Signal<In, SlotStates>,
    /// For each uplink: the leaves that it reaches, and the slots whose flush it has brought.
    pub reach: Vec<Signal<In, Word<32>>>,
    pub flushed: Vec<Signal<In, Word<16>>>,
    /// Masks of slots.
    pub stale: Signal<Out, Word<16>>,
    pub voided: Signal<Out, Word<16>>,
    pub freed: Signal<Out, Word<16>>,
    /// With `voided`: it gives up the chunk of this permit.
    pub gives_up: Signal<Out, bool>,
    pub given_up: Signal<Out, Permit>,
    /// A lost chunk's slot is freed; it was a write's.
    pub has_lost: Signal<Out, bool>,
    pub gives_back: Signal<Out, bool>,
    pub queries: Source<Relay>,
    table: Table<Awaited>,
    decoder: LeafDecoder,
    /// Masks of slots: they have seen one retry period, and two; one tick, and two.
    seen: Reg<Word<16>>,
    aged: Reg<Word<16>>,
    ticked: Reg<Word<16>>,
    expired: Reg<Word<16>>,
    /// They are to be queried at once; have had their turn at the period's query.
    suspect: Reg<Word<16>>,
    asked: Reg<Word<16>>,
    may_ask: Reg<bool>,
    is_alarmed: Reg<bool>,
    step: Reg<Sweeping>,
    slot: Reg<Word<4>>,
    visited: Reg<Word<16>>,
    entry: Reg<Awaited>,
    leaf: Reg<Word<32>>,
    /// Of the visited slot: it has been awaited since `entry` was read; was lost then; is stale.
    is_awaited: Reg<bool>,
    is_lost: Reg<bool>,
    is_stale: Reg<bool>,
    /// It is due for a query; for the period's; the uplinks that have brought its flush; all have.
    is_suspect: Reg<bool>,
    is_overdue: Reg<bool>,
    has_flush: Reg<Word<32>>,
    is_flushed: Reg<bool>,
    voiding: Reg<Word<16>>,
    freeing: Reg<Word<16>>,
    is_voiding: Reg<bool>,
    is_freeing: Reg<bool>,
    is_querying: Reg<bool>,
    query: Reg<Relay>,
    last_slot: Param<Word<4>>,
    flushes: Signal<Local, Word<32>>,
    paths: Signal<Local, Word<32>>,
    relay: Signal<Local, Relay>,
    message: Signal<Local, Short>,
}

impl Sweeper {
    pub fn new(config: &Config) -> Self {
        let slots = config.admissions;
        let [seen, aged, ticked, expired, suspect, asked] = [slots; 6].map(Reg::narrow);
        let [visited, voiding, freeing] = [slots; 3].map(Reg::narrow);
        let masks = Self { seen, aged, ticked, expired, suspect, asked, ..Self::default() };
        Self {
            reach: many(config.uplinks),
            flushed: many(config.uplinks),
            table: Table::new(slots),
            decoder: LeafDecoder::new(config),
            slot: Reg::narrow(clog2(slots)),
            visited,
            leaf: Reg::narrow(config.leaves()),
            has_flush: Reg::narrow(config.uplinks),
            voiding,
            freeing,
            last_slot: Param::new(slots - 1),
            ..masks
        }
    }
}

impl Logic for Sweeper {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, seen, aged, ticked, expired, suspect, asked, may_ask, is_alarmed);
        dff_setup!(self, clock, step, slot, visited, entry, leaf, is_awaited, is_lost, is_stale);
        dff_setup!(self, clock, is_suspect, is_overdue, has_flush, is_flushed, voiding, freeing);
        dff_setup!(self, clock, is_voiding, is_freeing, is_querying, query);
        clock!(self, clock, table);
        self.table.write.next = self.allocates.val();
        self.table.write_address.next = bits::<16>(self.admitted.val().permit.slot);
        self.table.write_data.next.permit = self.admitted.val().permit;
        self.table.write_data.next.source = self.admitted.val().source;
        self.table.write_data.next.is_write = self.admitted.val().is_write;
        self.table.read_address.next = bits::<16>(self.slot.q.val());

        // Ages.
        self.seen.d.next = self.seen.q.val() & self.states.val().occupied;
        self.aged.d.next = self.aged.q.val() & self.states.val().occupied;
        self.asked.d.next = self.asked.q.val() & self.states.val().occupied;
        if self.period.val() {
            self.seen.d.next = self.states.val().occupied;
            self.aged.d.next = self.seen.q.val() & self.states.val().occupied;
            self.may_ask.d.next = true;
            if self.may_ask.q.val() {
                self.asked.d.next = 0.into();
            }
        }
        self.ticked.d.next = self.ticked.q.val() & self.states.val().occupied;
        self.expired.d.next = self.expired.q.val() & self.states.val().occupied;
        if self.tick.val() || !self.link_up.val() {
            self.ticked.d.next = self.states.val().occupied;
            self.expired.d.next = self.ticked.q.val() & self.states.val().occupied;
        }
        self.stale.next = self.expired.q.val();
        self.suspect.d.next = self.suspect.q.val() & self.states.val().awaited;
        if self.is_alarmed.q.val() {
            self.suspect.d.next = self.states.val().awaited;
        }
        self.is_alarmed.d.next = self.has_lost_path.val() || self.is_voiding.q.val();

        // The visit.
        self.flushes.next = 0.into();
        self.paths.next = 0.into();
        for u in 0..self.reach.len() {
            self.flushes.next = self
                .flushes
                .val()
                .replace_bit(u, (self.flushed[u].val() & self.visited.q.val()).any());
            self.paths.next =
                self.paths.val().replace_bit(u, (self.reach[u].val() & self.leaf.q.val()).any());
        }
        self.decoder.node.next = self.entry.q.val().source;
        self.leaf.d.next = self.decoder.leaf.val();
        self.has_flush.d.next = self.flushes.val();
        self.is_flushed.d.next = !(self.paths.val() & !self.has_flush.q.val()).any();
        self.is_awaited.d.next = (self.states.val().awaited & self.visited.q.val()).any()
            && (self.is_awaited.q.val() || self.step.q.val() == Sweeping::Read);
        self.is_stale.d.next = (self.expired.q.val() & self.visited.q.val()).any();
        self.is_suspect.d.next = (self.suspect.q.val() & self.visited.q.val()).any();
        self.is_overdue.d.next = self.may_ask.q.val()
            && (self.aged.q.val()
                & self.states.val().first
                & !self.asked.q.val()
                & self.visited.q.val())
            .any();

        self.message.next = 0.into();
        self.message.next.kind = Kind::End;
        self.message.next.node = self.own_id.val();
        self.relay.next.message = self.message.val();
        self.relay.next.permit = self.entry.q.val().permit.into();
        self.relay.next.node = self.entry.q.val().source;
        if !self.is_querying.q.val() {
            self.query.d.next = self.relay.val();
        } else if self.queries.ready.val() {
            self.is_querying.d.next = false;
        }
        self.queries.valid.next = self.is_querying.q.val();
        self.queries.data.next = self.query.q.val();

        self.voiding.d.next = 0.into();
        self.freeing.d.next = 0.into();
        self.is_voiding.d.next = false;
        self.is_freeing.d.next = false;
        match self.step.q.val() {
            Sweeping::Read => {
                self.entry.d.next = self.table.read_data.val();
                self.is_lost.d.next = (self.states.val().lost & self.visited.q.val()).any();
                self.step.d.next = Sweeping::Locate;
            }
            Sweeping::Locate => self.step.d.next = Sweeping::Judge,
            Sweeping::Judge => self.step.d.next = Sweeping::Act,
            Sweeping::Act => {
                if self.is_lost.q.val() {
                    self.freeing.d.next = self.visited.q.val();
                    self.is_freeing.d.next = true;
                } else if self.is_awaited.q.val()
                    && (self.is_stale.q.val() || self.is_flushed.q.val())
                {
                    self.voiding.d.next = self.visited.q.val();
                    self.is_voiding.d.next = true;
                } else if self.is_awaited.q.val()
                    && !self.is_querying.q.val()
                    && (self.is_suspect.q.val() || self.is_overdue.q.val())
                {
                    self.is_querying.d.next = true;
                    self.may_ask.d.next = false;
                    self.suspect.d.next = self.suspect.q.val() & !self.visited.q.val();
                    self.asked.d.next = self.asked.q.val() | self.visited.q.val();
                }
                self.slot.d.next = self.slot.q.val() + 1;
                self.visited.d.next = self.visited.q.val() << 1;
                if self.slot.q.val() == self.last_slot.val() {
                    self.visited.d.next = 1.into();
                }
                self.step.d.next = Sweeping::Read;
            }
        }
        self.voided.next = self.voiding.q.val();
        self.gives_up.next = self.is_voiding.q.val();
        self.given_up.next = self.entry.q.val().permit;
        self.freed.next = self.freeing.q.val();
        self.has_lost.next = self.is_freeing.q.val();
        self.gives_back.next = self.is_freeing.q.val() && self.entry.q.val().is_write;
        if self.reset.val() {
            self.step.d.next = Sweeping::Read;
            self.slot.d.next = 0.into();
            self.visited.d.next = 1.into();
            self.is_querying.d.next = false;
        }
    }
}
