//! A node's room for writes from other leaves.

use super::claim::{Claim, ClaimDelays};
use crate::prelude::*;
use crate::switch::port::{TargetRoom, TargetRoomSide};

/// A stage between a target's credits and the allocator. While a write from another leaf waits, it keeps
/// one place of the target's room promised, for the next admission. It gives back a place that is no longer
/// wanted, and that of each admitted write which will never come.
///
/// Latency: 6 cycles from `wants` to `has_place`, unless this leaf's own nodes want the room too.
#[derive(Default, LogicBlock, Settle)]
pub struct RoomReserve {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub allocator: TargetRoom,
    pub credits: TargetRoomSide,
    pub eager_started: Signal<In, bool>,
    pub wants: Signal<In, bool>,
    pub has_place: Signal<Out, bool>,
    pub uses: Signal<In, bool>,
    /// A write will never come. This may be high in one cycle of four.
    pub gives_back: Signal<In, bool>,
    claim: Claim,
    is_wanted: Reg<bool>,
    is_reserved: Reg<bool>,
    promises: Reg<bool>,
    /// Places that are yet to be given back.
    refunds: Reg<Word<5>>,
    is_refunding: Reg<bool>,
    takes: Signal<Local, bool>,
    releases: Signal<Local, bool>,
    pays: Signal<Local, bool>,
    rival_wants: Signal<Local, bool>,
}

impl RoomReserve {
    pub fn new() -> Self {
        Self { claim: Claim::new(ClaimDelays::OF_ROOM), ..Self::default() }
    }
}

impl Logic for RoomReserve {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_wanted, is_reserved, promises, refunds, is_refunding);
        clock!(self, clock, claim);
        self.rival_wants.next =
            self.allocator.write_wanted.val() || self.allocator.eager_wanted.val();
        self.is_wanted.d.next = self.wants.val();
        self.claim.reset.next = self.reset.val();
        self.claim.has_room.next = self.credits.has_room.val();
        self.claim.wants.next =
            self.is_wanted.q.val() && (!self.is_reserved.q.val() || self.uses.val());
        self.claim.rival_wants.next = self.rival_wants.val();
        self.claim.rival_takes.next = self.allocator.promise.val() || self.eager_started.val();
        self.claim.rival_is_active.next = self.allocator.promise.val()
            || self.eager_started.val()
            || (self.rival_wants.val() && !self.claim.holds.val());
        self.takes.next = self.claim.may_take.val();
        self.claim.takes.next = self.takes.val();
        self.promises.d.next = self.takes.val();
        self.releases.next = self.is_reserved.q.val()
            && !self.is_wanted.q.val()
            && !self.wants.val()
            && !self.uses.val()
            && !self.gives_back.val();
        self.is_reserved.d.next = self.takes.val()
            || (self.is_reserved.q.val() && !self.uses.val() && !self.releases.val());
        self.has_place.next = self.is_reserved.q.val();

        // A refund waits for a cycle that the sources leave free.
        self.is_refunding.d.next = self.refunds.q.val().any();
        if self.is_refunding.q.val() {
            self.is_refunding.d.next = self.allocator.refund.val();
        }
        self.pays.next = self.refunds.q.val().any() && !self.is_refunding.q.val();
        if (self.gives_back.val() || self.releases.val()) != self.pays.val() {
            self.refunds.d.next = self.refunds.q.val() + 1;
            if self.pays.val() {
                self.refunds.d.next = self.refunds.q.val() - 1;
            }
        }

        self.credits.promise.next = self.allocator.promise.val() || self.promises.q.val();
        self.credits.refund.next = self.allocator.refund.val() || self.is_refunding.q.val();
        self.credits.eager_wanted.next = self.allocator.eager_wanted.val();
        self.credits.write_wanted.next =
            self.allocator.write_wanted.val() || self.is_wanted.q.val();
        self.credits.grant_wanted.next = self.allocator.grant_wanted.val();
        self.allocator.has_room.next = self.credits.has_room.val() && !self.claim.holds.val();
        self.allocator.eager_open.next = self.credits.eager_open.val() && !self.claim.holds.val();
        self.allocator.overdrawn.next = self.credits.overdrawn.val();
        if self.reset.val() {
            self.is_reserved.d.next = false;
            self.refunds.d.next = 0.into();
            self.is_refunding.d.next = false;
        }
    }
}
