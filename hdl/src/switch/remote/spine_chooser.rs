//! Adaptive routing.

use super::issuer::{Cargo, Issued};
use crate::Config;
use crate::common::{RoundRobin, Table, many};
use crate::prelude::*;
use crate::switch::uplink::LeafDecoder;

constants! {
    /// The chunks that a port spreads over the spines, from the last that met crowding.
    pub SPREAD_CHUNKS = 64;
}

bus! {
    /// What one uplink is to a port's choice of spines. Masks have a bit for each leaf.
    pub struct Way {
        /// The leaves that it reaches, those that this port's relays take it to, and those to which it is crowded.
        reach: In = Word<32>,
        home: In = Word<32>,
        crowding: In = Word<32>,
    }
}

layout! {
    /// An admission with its way.
    pub struct Routed {
        issued: Issued,
        /// One-hot, or zero if there is no path. A flush has every uplink that reaches its leaf.
        uplinks: Word<32>,
    }
}

/// Chooses the uplink for each of a node's chunks. A pair of nodes starts on the uplink that its relays take,
/// and keeps to one until that is crowded, in this leaf or in the spine. Pairs that only moved on then would meet
/// again elsewhere. So the port's next chunks take the uplinks that are not crowded in turn, and each pair then
/// keeps to the last that it had.
///
/// Latency: 4 cycles, for one admission at a time.
#[derive(Default, LogicBlock, Settle)]
pub struct SpineChooser {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub ways: Vec<Way>,
    pub issues: Signal<In, bool>,
    pub issued: Signal<In, Issued>,
    pub is_routed: Signal<Out, bool>,
    pub routed: Signal<Out, Routed>,
    /// With `is_routed`: its pair has moved.
    pub has_moved: Signal<Out, bool>,
    decoder: LeafDecoder,
    /// For each destination, one-hot: the uplink that its pair last moved to. Any value is safe.
    table: Table<Word<32>>,
    arbiter: RoundRobin,
    /// A bit for each stage that has an admission, and that admission.
    stages: Reg<Word<4>>,
    first: Reg<Issued>,
    second: Reg<Issued>,
    leaf: Reg<Word<32>>,
    stored: Reg<Word<32>>,
    /// Masks of uplinks: they reach the leaf; and are not crowded; the pair would keep to it; it takes it.
    usable: Reg<Word<32>>,
    calm: Reg<Word<32>>,
    kept: Reg<Word<32>>,
    chosen: Reg<Word<32>>,
    /// That is not the one that its pair had.
    moves: Reg<bool>,
    /// The chunks that are still to be spread.
    spreading: Reg<Word<6>>,
    reaching: Signal<Local, Word<32>>,
    crowded: Signal<Local, Word<32>>,
    home: Signal<Local, Word<32>>,
    is_calm: Signal<Local, bool>,
}

impl SpineChooser {
    pub fn new(config: &Config) -> Self {
        let uplinks = config.uplinks;
        let [stored, usable, calm, kept, chosen] = [uplinks; 5].map(Reg::narrow);
        Self {
            ways: many(uplinks),
            decoder: LeafDecoder::new(config),
            table: Table::keeping(config.peers, Word::ones(uplinks)),
            arbiter: RoundRobin::new(uplinks),
            leaf: Reg::narrow(config.leaves()),
            stored,
            usable,
            calm,
            kept,
            chosen,
            ..Self::default()
        }
    }
}

impl Logic for SpineChooser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stages, first, second, leaf, stored, usable, calm, kept, chosen);
        dff_setup!(self, clock, moves, spreading);
        clock!(self, clock, table, arbiter);
        // Admissions are three cycles apart or more, so each of two registers serves two stages.
        self.stages.d.next = (self.stages.q.val() << 1) | bits::<4>(self.issues.val());
        if self.issues.val() {
            self.first.d.next = self.issued.val();
        }
        if self.stages.q.val().get_bit(1) {
            self.second.d.next = self.first.q.val();
        }

        self.decoder.node.next = self.first.q.val().node;
        self.leaf.d.next = self.decoder.leaf.val();
        self.table.read_address.next = bits::<16>(self.first.q.val().node);
        self.stored.d.next = self.table.read_data.val();

        self.reaching.next = 0.into();
        self.crowded.next = 0.into();
        self.home.next = 0.into();
        for u in 0..self.ways.len() {
            self.reaching.next = self
                .reaching
                .val()
                .replace_bit(u, (self.ways[u].reach.val() & self.leaf.q.val()).any());
            self.crowded.next = self
                .crowded
                .val()
                .replace_bit(u, (self.ways[u].crowding.val() & self.leaf.q.val()).any());
            self.home.next =
                self.home.val().replace_bit(u, (self.ways[u].home.val() & self.leaf.q.val()).any());
        }
        self.usable.d.next = self.reaching.val();
        self.calm.d.next = self.reaching.val() & !self.crowded.val();
        self.kept.d.next = self.home.val();
        if (self.stored.q.val() & self.reaching.val()).any() {
            self.kept.d.next = self.stored.q.val();
        }

        self.is_calm.next = (self.kept.q.val() & self.calm.q.val()).any();
        self.moves.d.next = false;
        self.chosen.d.next = self.kept.q.val();
        self.arbiter.requests.next = self.calm.q.val();
        self.arbiter.advance.next = false;
        if self.second.q.val().cargo == Cargo::Flush {
            self.chosen.d.next = self.usable.q.val();
        } else if self.stages.q.val().get_bit(2) {
            self.spreading.d.next = self.spreading.q.val() - self.spreading.q.val().any();
            if !self.is_calm.val() && self.usable.q.val().any() {
                self.spreading.d.next = (SPREAD_CHUNKS - 1).into();
            }
            if self.calm.q.val().any() && (!self.is_calm.val() || self.spreading.q.val().any()) {
                self.chosen.d.next = self.arbiter.winner.val();
                self.arbiter.advance.next = true;
                self.moves.d.next = !(self.arbiter.winner.val() & self.kept.q.val()).any();
            }
        }
        if self.reset.val() {
            self.spreading.d.next = 0.into();
        }

        self.table.write.next = self.moves.q.val();
        self.table.write_address.next = bits::<16>(self.second.q.val().node);
        self.table.write_data.next = self.chosen.q.val();
        self.is_routed.next = self.stages.q.val().get_bit(3);
        self.routed.next.issued = self.second.q.val();
        self.routed.next.uplinks = self.chosen.q.val();
        self.has_moved.next = self.moves.q.val();
    }
}
