//! When a node with credits sends no eager write.

use crate::prelude::*;

constants! {
    /// A chunk of so many /MD/ blocks is long. No write that could be eager has as many.
    pub LONG_BLOCKS = 12;
    /// Eager writes resume 2 to this power cycles after a long chunk.
    pub PAUSE_EXPONENT = 8;
}

/// Has short writes announced while the node is sending long chunks. An eager write that waits in the switch for
/// its destination holds up its source's granted chunks, and with them their destinations.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct EagerPause {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The /MD/ blocks of the message that is being built, or 0 if none is.
    pub blocks: Signal<In, Word<6>>,
    pub is_paused: Signal<Out, bool>,
    /// Cycles since the last long chunk. The top bit stays set.
    since: Reg<Word<9>>,
}

impl Logic for EagerPause {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, since);
        self.is_paused.next = !self.since.q.val().get_bit(PAUSE_EXPONENT);
        if self.is_paused.val() {
            self.since.d.next = self.since.q.val() + 1;
        }
        if self.blocks.val() >= LONG_BLOCKS {
            self.since.d.next = 0.into();
        }
        if self.reset.val() {
            self.since.d.next = bits::<9>(true) << PAUSE_EXPONENT;
        }
    }
}
