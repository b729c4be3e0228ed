//! The bursts of the manager port.

use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

constants! {
    /// AxCACHE: normal memory, and not bufferable, so that B comes from the memory itself.
    pub(crate) MEMORY_CACHE = 0b0010;
    /// AxPROT: unprivileged, non-secure data.
    pub(crate) MEMORY_PROTECTION = 0b010;
}

layout! {
    /// An INCR burst of whole words.
    pub struct MemoryBurst {
        word_address: Word<37>,
        /// Less one.
        beats: Word<5>,
    }
}

/// Starts a burst with the first of the node's words that no burst covers yet. A burst ends with the
/// node's, or at a multiple of 256 bytes, so it has 32 beats at most and stays in its page.
///
/// Latency: none. Back-pressure: a word that starts a burst waits for `bursts.ready`, and for `may_start`.
#[derive(Default, LogicBlock, Settle)]
pub struct MemoryRequest {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The node's word, and how many follow it.
    pub valid: Signal<In, bool>,
    pub ready: Signal<Out, bool>,
    pub address: Signal<In, Word<40>>,
    pub following: Signal<In, Word<6>>,
    pub may_start: Signal<In, bool>,
    /// The word is the last of its burst.
    pub is_last: Signal<Out, bool>,
    /// An offer that is not taken at once may be withdrawn, so it must go to a register or a skid buffer.
    pub bursts: Source<MemoryBurst>,
    in_burst: Reg<bool>,
    to_boundary: Signal<Local, Word<5>>,
}

impl Logic for MemoryRequest {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_burst);
        self.to_boundary.next = !self.address.val().get_bits::<5>(WORD_EXPONENT);
        self.is_last.next = !self.following.val().any() || !self.to_boundary.val().any();
        self.ready.next =
            self.in_burst.q.val() || (self.may_start.val() && self.bursts.ready.val());
        self.bursts.valid.next = self.valid.val() && self.may_start.val() && !self.in_burst.q.val();
        self.bursts.data.next.word_address = self.address.val().get_bits::<37>(WORD_EXPONENT);
        self.bursts.data.next.beats = self.to_boundary.val();
        if self.following.val() < bits::<6>(self.to_boundary.val()) {
            self.bursts.data.next.beats = self.following.val().get_bits::<5>(0);
        }
        if self.valid.val() && self.ready.val() {
            self.in_burst.d.next = !self.is_last.val();
        }
        if self.reset.val() {
            self.in_burst.d.next = false;
        }
    }
}
