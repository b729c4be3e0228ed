//! Which cables the reducer's links are, in a switch with uplinks.

use crate::Config;
use crate::common::many;
use crate::prelude::*;
use crate::switch::reducer::link::{Received, ReducerLink, ReducerLinkSide};

/// In a leaf, the members' links are the ports, and the leaf's own is the chosen uplink. In a spine, the members' links are the uplinks.
///
/// Latency: 1 cycle for what is received, and none for what is sent. Back-pressure: the cables'.
#[derive(Default, LogicBlock, Settle)]
pub struct LinkMux {
    pub clock: Signal<In, Clock>,
    pub is_spine: Signal<In, bool>,
    pub chosen: Signal<In, Word<32>>,
    pub ports: Vec<ReducerLink>,
    pub uplinks: Vec<ReducerLink>,
    /// There are as many as there are of the more numerous of those.
    pub members: Vec<ReducerLinkSide>,
    pub to_spine: ReducerLinkSide,
    from_members: Vec<Reg<Received>>,
    ids: Vec<Reg<Word<10>>>,
    from_spine: Reg<Received>,
    own_number: Reg<Word<10>>,
    heard: Signal<Local, Received>,
    is_ready: Signal<Local, bool>,
    is_short_ready: Signal<Local, bool>,
}

impl LinkMux {
    pub fn new(config: &Config) -> Self {
        let members = config.reducer_ports();
        Self {
            ports: many(config.ports),
            uplinks: many(config.uplinks),
            members: many(members),
            from_members: many(members),
            ids: many(members),
            ..Self::default()
        }
    }
}

impl Logic for LinkMux {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, from_spine, own_number);
        for m in 0..self.members.len() {
            dff_setup!(self, clock, from_members[m], ids[m]);
            self.from_members[m].d.next = 0.into();
            self.ids[m].d.next = m.into();
            self.members[m].received.next = self.from_members[m].q.val();
            self.members[m].member.next = self.ids[m].q.val();
            self.members[m].tx_ready.next = true;
            self.members[m].tx_short_ready.next = true;
        }
        for p in 0..self.ports.len() {
            self.ports[p].tx_valid.next = self.members[p].tx_valid.val() && !self.is_spine.val();
            self.ports[p].tx.next = self.members[p].tx.val();
            self.ports[p].tx_short_valid.next =
                self.members[p].tx_short_valid.val() && !self.is_spine.val();
            self.ports[p].tx_short.next = self.members[p].tx_short.val();
            if !self.is_spine.val() {
                self.from_members[p].d.next = self.ports[p].received.val();
                self.ids[p].d.next = self.ports[p].member.val();
                self.members[p].tx_ready.next = self.ports[p].tx_ready.val();
                self.members[p].tx_short_ready.next = self.ports[p].tx_short_ready.val();
            }
        }

        self.heard.next = self.uplinks[0].received.val();
        self.is_ready.next = true;
        self.is_short_ready.next = true;
        for u in 0..self.uplinks.len() {
            if self.chosen.val().get_bit(u) {
                self.heard.next = self.uplinks[u].received.val();
                self.is_ready.next = self.uplinks[u].tx_ready.val();
                self.is_short_ready.next = self.uplinks[u].tx_short_ready.val();
            }
            if self.is_spine.val() {
                self.from_members[u].d.next = self.uplinks[u].received.val();
                self.members[u].tx_ready.next = self.uplinks[u].tx_ready.val();
                self.members[u].tx_short_ready.next = self.uplinks[u].tx_short_ready.val();
                self.uplinks[u].tx_valid.next = self.members[u].tx_valid.val();
                self.uplinks[u].tx.next = self.members[u].tx.val();
                self.uplinks[u].tx_short_valid.next = self.members[u].tx_short_valid.val();
                self.uplinks[u].tx_short.next = self.members[u].tx_short.val();
            } else {
                self.uplinks[u].tx_valid.next =
                    self.to_spine.tx_valid.val() && self.chosen.val().get_bit(u);
                self.uplinks[u].tx.next = self.to_spine.tx.val();
                self.uplinks[u].tx_short_valid.next =
                    self.to_spine.tx_short_valid.val() && self.chosen.val().get_bit(u);
                self.uplinks[u].tx_short.next = self.to_spine.tx_short.val();
            }
        }
        self.from_spine.d.next = self.heard.val();
        if !self.chosen.val().any() {
            self.from_spine.d.next.link_up = false;
        }
        self.own_number.d.next = self.uplinks[0].member.val();
        self.to_spine.received.next = self.from_spine.q.val();
        self.to_spine.member.next = self.own_number.q.val();
        self.to_spine.tx_ready.next = self.is_ready.val();
        self.to_spine.tx_short_ready.next = self.is_short_ready.val();
    }
}
