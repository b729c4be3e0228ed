//! What the cable from a node carries.

use crate::prelude::*;
use crate::switch::port::Parsed;
use crate::switch::voq::Demand;
use crate::wire::Beat;

/// The scheduler and the [issuer](super::Issuer) each count the cable's time, and must leave out the cycles that
/// go to the other. Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct CableUse {
    pub clock: Signal<In, Clock>,
    pub parsed: Signal<In, Parsed>,
    pub beat: Signal<In, Beat>,
    pub demand: Signal<In, Demand>,
    /// It carried a block of a chunk for another leaf; any other memory block.
    pub is_remote: Signal<Out, bool>,
    pub is_other: Signal<Out, bool>,
    /// The latest message is for another leaf.
    in_remote: Reg<bool>,
    was_remote: Reg<bool>,
    was_used: Reg<bool>,
    leaves: Signal<Local, bool>,
}

impl Logic for CableUse {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_remote, was_remote, was_used);
        self.leaves.next = self.in_remote.q.val();
        if self.beat.val().first {
            self.leaves.next = !self.demand.val().peer.any();
        }
        self.in_remote.d.next = self.leaves.val();
        self.was_remote.d.next = self.parsed.val().class.chunk && self.leaves.val();
        self.was_used.d.next = bits::<9>(self.parsed.val().class).any();
        self.is_remote.next = self.was_remote.q.val();
        self.is_other.next = self.was_used.q.val() && !self.was_remote.q.val();
    }
}
