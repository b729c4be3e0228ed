//! Which of a source's chunks asks for the crossbar next.

use super::head_tracker::Offer;
use super::ingress_buffer::Slot;
use crate::Config;
use crate::prelude::*;

bus! {
    /// The eager write that could cross next, from the side of the slots.
    pub struct EagerOffer / EagerOfferSide {
        /// One-hot, and zero if there is none. Its slot.
        destination: Out = Word<32>,
        index: Out = Word<4>,
        /// The slots that could cross.
        ready: Out = Word<8>,
        /// One has been asked for, or has only just begun, so no slot may be dropped.
        is_claimed: In = bool,
    }
}

/// Asks one destination at a time for the crossbar: for an eager write if one could cross, and else for
/// the oldest granted chunk. A request stands until a chunk starts or its own may no longer cross, and
/// there is a cycle with none before the next.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct InputArbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub granted: Signal<In, Offer>,
    pub ticket: Signal<In, Word<5>>,
    pub eager: Vec<EagerOfferSide>,
    /// A chunk began to cross in the cycle before.
    pub started: Signal<In, bool>,
    /// One-hot. With none, the other outputs are those of the oldest grant.
    pub request: Signal<Out, Word<32>>,
    pub is_requesting: Signal<Out, bool>,
    pub slot: Signal<Out, Slot>,
    pub is_write: Signal<Out, bool>,
    destination: Reg<Word<32>>,
    standing: Reg<bool>,
    chosen: Reg<Slot>,
    writes: Reg<bool>,
    /// The offers don't yet allow for the chunk that has started.
    is_settling: Reg<bool>,
    slot_mask: Param<Word<4>>,
    wanted: Signal<Local, Word<32>>,
    is_void: Signal<Local, bool>,
}

impl InputArbiter {
    pub fn new(config: &Config) -> Self {
        Self {
            eager: crate::common::many(config.eager.into()),
            destination: Reg::narrow(config.ports),
            slot_mask: Param::new(config.window.next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for InputArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, destination, standing, chosen, writes, is_settling);
        self.request.next = self.destination.q.val();
        self.is_requesting.next = self.standing.q.val();
        self.slot.next = self.chosen.q.val();
        self.is_write.next = self.writes.q.val();
        self.is_settling.d.next = self.started.val();

        self.wanted.next = self.granted.val().destination;
        self.is_void.next = !self.granted.val().destination.any();
        if !self.standing.q.val() {
            self.chosen.d.next.is_eager = false;
            self.chosen.d.next.index = bits::<4>(self.ticket.val()) & self.slot_mask.val();
            self.writes.d.next = self.granted.val().is_write;
        }
        for i in 0..self.eager.len() {
            self.eager[i].is_claimed.next =
                self.started.val() || (self.standing.q.val() && self.chosen.q.val().is_eager);
            if self.chosen.q.val().is_eager {
                self.is_void.next = !self.eager[i].ready.val().get_bit(self.chosen.q.val().index);
            }
            if !self.standing.q.val() && self.eager[i].ready.val().any() {
                self.wanted.next = self.eager[i].destination.val();
                self.chosen.d.next.is_eager = true;
                self.chosen.d.next.index = self.eager[i].index.val();
                self.writes.d.next = true;
            }
        }
        if !self.standing.q.val() {
            self.destination.d.next = self.wanted.val();
            self.standing.d.next = self.wanted.val().any();
        }
        if self.reset.val()
            || self.started.val()
            || self.is_settling.q.val()
            || (self.standing.q.val() && self.is_void.val())
        {
            self.destination.d.next = 0.into();
            self.standing.d.next = false;
        }
    }
}
