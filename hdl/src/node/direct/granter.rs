//! A node's grants to itself.

use super::Orders;
use super::rota::{Demand, Rota};
use crate::Config;
use crate::prelude::*;

/// Holds each notify, and has the sender send a chunk of it for each credit. One such order waits in the
/// sender's queue at most, so the credit that it was given for is still there when its turn comes.
///
/// Latency: 4 cycles from a notify to its order. The far node's requests go first.
#[derive(Default, LogicBlock, Settle)]
pub struct Granter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub usable: Signal<In, Word<64>>,
    pub announce: Signal<In, bool>,
    pub tag: Signal<In, Word<6>>,
    pub demand: Signal<In, Demand>,
    pub waiting: Signal<Out, Word<64>>,
    pub has_credit: Signal<In, bool>,
    /// The next credit is spoken for, so no eager write may take it.
    pub is_busy: Signal<Out, bool>,
    pub orders: Orders,
    rota: Rota,
    is_queued: Reg<bool>,
    may_order: Reg<bool>,
    busy: Reg<bool>,
}

impl Granter {
    pub fn new(config: &Config) -> Self {
        Self { rota: Rota::new(config), ..Self::default() }
    }
}

impl Logic for Granter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_queued, may_order, busy);
        clock!(self, clock, rota);
        self.rota.usable.next = self.usable.val();
        self.rota.announce.next = self.announce.val();
        self.rota.tag.next = self.tag.val();
        self.rota.demand.next = self.demand.val();
        self.waiting.next = self.rota.waiting.val();

        // `has_credit` allows for a write by the time that its /MS/ has left.
        self.may_order.d.next =
            self.has_credit.val() && !(self.is_queued.q.val() || self.orders.is_unsent.val());
        self.rota.turn.ready.next =
            self.may_order.q.val() && self.orders.fits.val() && !self.orders.has_arrived.val();
        self.orders.valid.next = self.orders.fits.val()
            && (self.orders.has_arrived.val()
                || (self.may_order.q.val() && self.rota.turn.valid.val()));
        self.orders.order.next = self.orders.arriving.val();
        if !self.orders.has_arrived.val() {
            self.orders.order.next.is_write = true;
            self.orders.order.next.tag = self.rota.turn.data.val().tag;
            self.orders.order.next.chunk = self.rota.turn.data.val().chunk;
            self.orders.order.next.generation = bits::<7>(self.rota.turn.data.val().generation);
        }
        if self.orders.took_grant.val() || self.reset.val() {
            self.is_queued.d.next = false;
        }
        if self.rota.turn.valid.val() && self.rota.turn.ready.val() {
            self.is_queued.d.next = !self.reset.val();
        }
        self.busy.d.next = self.announce.val()
            || self.rota.waiting.val().any()
            || self.rota.turn.valid.val()
            || self.is_queued.q.val();
        self.is_busy.next = self.busy.q.val();
    }
}
