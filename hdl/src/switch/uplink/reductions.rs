//! The reducer as a client of one uplink.

use crate::prelude::*;
use crate::switch::reducer::{Received, ReducerLinkSide};
use crate::wire::{Beat, Kind, Short};

/// The reducer's chunks have a crosspoint of their own among the other chunks, so they take their turn, and count
/// towards crowding. Its credits cross as grants, since the uplink's own are of the kind `credit`.
///
/// Latency: 1 cycle for a beat that is sent, and none for anything else. Back-pressure: the crosspoint's `fits`.
#[derive(Default, LogicBlock, Settle)]
pub struct ReducerClient {
    pub clock: Signal<In, Clock>,
    pub reducer: ReducerLinkSide,
    pub is_up: Signal<In, bool>,
    pub leaf: Signal<In, Word<5>>,
    pub rx_beat_valid: Signal<In, bool>,
    pub rx_beat: Signal<In, Beat>,
    pub rx_broken: Signal<In, bool>,
    pub rx_short_valid: Signal<In, bool>,
    pub rx_short: Signal<In, Short>,
    pub fits: Signal<In, bool>,
    pub push: Signal<Out, bool>,
    pub beat: Signal<Out, Beat>,
    pub shorts: Source<Short>,
    pushes: Reg<bool>,
    pushed: Reg<Beat>,
    received: Signal<Local, Received>,
    credit: Signal<Local, Short>,
}

impl Logic for ReducerClient {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, pushes, pushed);
        self.reducer.member.next = bits::<10>(self.leaf.val());
        self.credit.next = self.rx_short.val();
        self.credit.next.kind = Kind::Credit;
        self.received.next.link_up = self.is_up.val();
        self.received.next.beat_valid = self.rx_beat_valid.val();
        self.received.next.beat = self.rx_beat.val();
        self.received.next.broken = self.rx_broken.val();
        self.received.next.short_valid =
            self.rx_short_valid.val() && self.rx_short.val().kind == Kind::Grant;
        self.received.next.short = self.credit.val();
        self.reducer.received.next = self.received.val();

        self.reducer.tx_ready.next = self.fits.val();
        self.pushes.d.next = self.reducer.tx_valid.val() && self.fits.val();
        self.pushed.d.next = self.reducer.tx.val();
        self.push.next = self.pushes.q.val();
        self.beat.next = self.pushed.q.val();
        self.shorts.valid.next = self.reducer.tx_short_valid.val();
        self.shorts.data.next = self.reducer.tx_short.val();
        self.shorts.data.next.kind = Kind::Grant;
        self.reducer.tx_short_ready.next = self.shorts.ready.val();
    }
}
