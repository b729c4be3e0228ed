//! When a source's oldest granted chunk may cross.

use super::grant_table::GrantHeadSide;
use crate::Config;
use crate::common::{Table, optional};
use crate::prelude::*;
use crate::switch::crossbar::{OrderPort, PLACE_BITS};
use crate::switch::scheduler::is_contended;

layout! {
    /// A chunk that asks to cross, or is expected to.
    pub struct Offer {
        /// One-hot, and zero if there is none.
        destination: Word<32>,
        is_write: bool,
    }
}

/// Follows the head of the grant table. Its chunk is *due* once its destination has taken, or has stopped
/// waiting for, every chunk that was granted before it. A head that is lost is discarded in its turn, and
/// its room at the destination is refunded.
///
/// Latency: 4 cycles from a change of head to `offer`, and 1 from its chunk's arrival.
#[derive(Default, LogicBlock, Settle)]
pub struct HeadTracker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// A grant is made, with this ticket.
    pub is_granted: Signal<In, bool>,
    pub next_ticket: Signal<In, Word<5>>,
    pub head: GrantHeadSide,
    pub order: OrderPort,
    /// The latest chunk has stalled on its way in, so it waits until it is whole.
    pub is_stalled: Signal<In, bool>,
    /// The chunk before the head may yet be withdrawn. The head can be here then only if it came out of order.
    pub is_blocked: Signal<In, bool>,
    /// The destinations that lack room for a write which was withdrawn, and is to be sent again.
    pub overdrawn: Signal<In, Word<32>>,
    /// The head's chunk is here and due; it is next at its destination, and may cross as it comes.
    pub offer: Signal<Out, Offer>,
    pub expected: Signal<Out, Word<32>>,
    pub arrives: Signal<Out, bool>,
    /// The head began to cross in the cycle before; that chunk was withdrawn; nothing is crossing.
    pub started: Signal<In, bool>,
    pub withdrawn: Signal<In, bool>,
    pub is_idle: Signal<In, bool>,
    /// Sources hand room back one at a time, and this one may in this cycle.
    pub may_refund: Signal<In, bool>,
    /// One-hot: a write chunk will not come to this destination.
    pub refund: Signal<Out, Word<32>>,
    /// Each slot's place at its destination. Two ports keep no order.
    places: Vec<Table<Word<6>>>,
    /// A row of ones that grows while the head stays the same, as the registers below catch up.
    settled: Reg<Word<3>>,
    destination: Reg<Word<32>>,
    is_write: Reg<bool>,
    place: Reg<Word<6>>,
    is_present: Reg<bool>,
    is_due: Reg<bool>,
    is_punctual: Reg<bool>,
    is_replay: Reg<bool>,
    /// A row of ones that grows while the head is lost. A chunk that was being judged ends it.
    lost: Reg<Word<3>>,
    discarding: Reg<bool>,
    turn_used: Reg<Word<32>>,
    kept_waiting: Reg<Word<32>>,
    refunded: Reg<Word<32>>,
    changes: Signal<Local, bool>,
    overtaken: Signal<Local, Word<6>>,
    is_known: Signal<Local, bool>,
}

impl HeadTracker {
    pub fn new(config: &Config) -> Self {
        let [destination, turn_used, kept_waiting, refunded] = [config.ports; 4].map(Reg::narrow);
        Self {
            places: optional(is_contended(config.ports), || Table::new(config.window)),
            destination,
            turn_used,
            kept_waiting,
            refunded,
            ..Self::default()
        }
    }
}

impl Logic for HeadTracker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, settled, destination, is_write, place, is_present, is_due);
        dff_setup!(self, clock, is_punctual, is_replay, lost, discarding);
        dff_setup!(self, clock, turn_used, kept_waiting, refunded);
        self.head.advance.next = self.started.val();
        self.head.rewind.next = self.withdrawn.val();
        self.head.discard.next = self.discarding.q.val();
        self.head.condemned.next = self.lost.q.val().get_bit(0) || self.discarding.q.val();
        self.changes.next = self.started.val() || self.withdrawn.val() || self.discarding.q.val();
        self.settled.d.next = (self.settled.q.val() << 1) | bits::<3>(self.head.exists.val());
        self.is_known.next = self.settled.q.val().get_bit(2);
        self.destination.d.next = bits::<32>(true) << self.head.grant.val().destination;
        self.is_write.d.next = self.head.grant.val().is_write;
        self.is_present.d.next = self.head.arrives.val()
            || !(self.head.is_awaited.val()
                || self.is_blocked.val()
                || (self.is_stalled.val() && self.head.is_latest.val()));

        self.order.head.next = self.destination.q.val();
        self.overtaken.next = 0.into();
        for i in 0..self.places.len() {
            clock!(self, clock, places[i]);
            self.places[i].write.next = self.is_granted.val();
            self.places[i].write_address.next = bits::<16>(self.next_ticket.val());
            self.places[i].write_data.next = self.order.place.val();
            self.places[i].read_address.next = bits::<16>(self.head.ticket.val());
            self.place.d.next = self.places[i].read_data.val();
            self.overtaken.next = self.order.serving.val() - self.place.q.val();
        }
        self.is_due.d.next = self.settled.q.val().get_bit(1)
            && (self.is_due.q.val() || !self.overtaken.val().get_bit(PLACE_BITS - 1));
        self.is_punctual.d.next = self.order.serving.val() == self.place.q.val();

        self.offer.next.is_write = self.is_write.q.val();
        self.offer.next.destination = 0.into();
        if self.is_due.q.val() && self.is_present.q.val() {
            self.offer.next.destination = self.destination.q.val();
            if self.is_replay.q.val() && self.is_write.q.val() {
                self.offer.next.destination = self.destination.q.val() & !self.overdrawn.val();
            }
        }
        self.expected.next = 0.into();
        if self.is_due.q.val() && self.is_punctual.q.val() {
            self.expected.next = self.destination.q.val();
        }
        self.arrives.next = self.head.arrives.val() && self.is_known.val();

        self.lost.d.next = 0.into();
        if self.is_known.val() && self.head.is_awaited.val() && self.head.is_overtaken.val() {
            self.lost.d.next = (self.lost.q.val() << 1) | 1;
        }
        self.discarding.d.next = self.lost.q.val().all()
            && self.is_due.q.val()
            && self.is_idle.val()
            && self.may_refund.val()
            && !self.changes.val();

        self.turn_used.d.next = 0.into();
        if (self.started.val() || self.discarding.q.val()) && self.is_punctual.q.val() {
            self.turn_used.d.next = self.destination.q.val();
        }
        self.kept_waiting.d.next = 0.into();
        if self.is_known.val()
            && !self.is_due.q.val()
            && (self.is_present.q.val() || self.lost.q.val().get_bit(0))
        {
            self.kept_waiting.d.next = self.destination.q.val();
        }
        self.refunded.d.next = 0.into();
        if self.discarding.q.val() && self.is_write.q.val() {
            self.refunded.d.next = self.destination.q.val();
        }
        self.order.advance.next = self.turn_used.q.val();
        self.order.waiting.next = self.kept_waiting.q.val();
        self.refund.next = self.refunded.q.val();

        if self.changes.val() || self.reset.val() {
            self.settled.d.next = 0.into();
            self.is_due.d.next = false;
            self.lost.d.next = 0.into();
            self.is_replay.d.next = self.withdrawn.val();
        }
    }
}
