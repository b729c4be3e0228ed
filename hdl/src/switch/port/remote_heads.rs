//! A leaf's tickets for chunks that go to other leaves.

use super::grant_table::{GrantHead, GrantHeadSide};
use crate::Config;
use crate::common::many;
use crate::prelude::*;
use crate::wire::Start;

bus! {
    /// Those tickets, from the side of the port's ingress. Masks have a bit for each slot.
    pub struct RemoteTickets / RemoteTicketsSide {
        /// The next one to be given. The chunk that starts to arrive has one.
        next_ticket: Out = Word<5>,
        accepted: Out = bool,
        /// The chunk will never come; it has left, or a void has in its place.
        lost: Out = Word<16>,
        done: In = Word<16>,
    }
}

/// A stage between the grant table and the head tracker. To the table, all nodes of other leaves are one
/// destination, `ports`. The tracker never sees such a head, which is given up here once its chunk has left.
///
/// Latency: 3 cycles a ticket.
#[derive(Default, LogicBlock, Settle)]
pub struct RemoteHeads {
    pub clock: Signal<In, Clock>,
    pub ids: Vec<Signal<In, Word<10>>>,
    /// An /MS/, and the same with its destination as the table numbers that.
    pub start: Signal<In, Start>,
    pub numbered: Signal<Out, Start>,
    pub table: GrantHeadSide,
    pub tracker: GrantHead,
    /// No chunk is crossing, or asks to.
    pub is_idle: Signal<In, bool>,
    pub lost: Signal<Out, Word<16>>,
    pub done: Signal<In, Word<16>>,
    /// The head is for another leaf, and was so in the cycle before; its chunk has left; is lost.
    is_settled: Reg<bool>,
    is_done: Reg<bool>,
    is_lost: Reg<bool>,
    discarding: Reg<bool>,
    elsewhere: Param<Word<5>>,
    slot_mask: Param<Word<5>>,
    is_remote: Signal<Local, bool>,
}

impl RemoteHeads {
    pub fn new(config: &Config) -> Self {
        Self {
            ids: many(config.ports),
            elsewhere: Param::new(config.ports),
            slot_mask: Param::new(config.window.next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for RemoteHeads {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_settled, is_done, is_lost, discarding);
        self.numbered.next = self.start.val();
        self.numbered.next.node = bits::<10>(self.elsewhere.val());
        for p in 0..self.ids.len() {
            if self.start.val().node == self.ids[p].val() {
                self.numbered.next.node = p.into();
            }
        }

        self.is_remote.next = self.table.grant.val().destination == self.elsewhere.val();
        self.tracker.ticket.next = self.table.ticket.val();
        self.tracker.grant.next = self.table.grant.val();
        self.tracker.exists.next = self.table.exists.val() && !self.is_remote.val();
        self.tracker.is_awaited.next = self.table.is_awaited.val();
        self.tracker.is_overtaken.next = self.table.is_overtaken.val();
        self.tracker.is_latest.next = self.table.is_latest.val();
        self.tracker.arrives.next = self.table.arrives.val();
        self.table.condemned.next = self.tracker.condemned.val();
        self.table.discard.next = self.tracker.discard.val() || self.discarding.q.val();
        self.table.advance.next = self.tracker.advance.val();
        self.table.rewind.next = self.tracker.rewind.val();

        self.is_settled.d.next = self.table.exists.val()
            && self.is_remote.val()
            && !self.discarding.q.val()
            && !self.tracker.rewind.val();
        self.is_done.d.next =
            self.done.val().get_bit(self.table.ticket.val() & self.slot_mask.val());
        self.is_lost.d.next = self.table.is_awaited.val() && self.table.is_overtaken.val();
        self.lost.next = bits::<16>(self.is_settled.q.val() && self.is_lost.q.val())
            << (self.table.ticket.val() & self.slot_mask.val());
        self.discarding.d.next = self.is_settled.q.val()
            && self.is_done.q.val()
            && self.is_idle.val()
            && !self.discarding.q.val();
    }
}
