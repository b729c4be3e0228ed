//! The receiving side of one vector.

use super::Incoming;
use crate::prelude::*;
use crate::wire::CHUNK_SIGN_AT;

/// Takes the chunks of a vector in order, and counts each only once its CRC has held.
///
/// Latency: `is_taking` is there for a chunk's first word, and `gains` comes with its end.
/// Back-pressure: none. A repeat is ignored. A damaged chunk draws a complaint, and so does a gap, once.
#[derive(Default, LogicBlock, Settle)]
pub struct VectorRx {
    pub clock: Signal<In, Clock>,
    /// Take no more of the open chunk, and forget any complaint.
    pub reset: Signal<In, bool>,
    pub incoming: Signal<In, Incoming>,
    /// As a chunk opens: it is of this vector; the one that is due; that could be taken as it comes.
    pub is_meant: Signal<In, bool>,
    pub expected: Signal<In, Word<9>>,
    pub fits: Signal<In, bool>,
    pub is_taking: Signal<Out, bool>,
    pub gains: Signal<Out, bool>,
    pub complains: Signal<Out, bool>,
    taking: Reg<bool>,
    complained: Reg<bool>,
    opens: Signal<Local, bool>,
    ends: Signal<Local, bool>,
}

impl Logic for VectorRx {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, taking, complained);
        self.opens.next = self.incoming.val().opened && self.is_meant.val();
        self.ends.next = self.incoming.val().ended && self.taking.q.val();
        self.is_taking.next = self.taking.q.val();
        self.gains.next = self.ends.val() && self.incoming.val().intact;
        self.complains.next = (self.ends.val() && !self.incoming.val().intact)
            || (self.opens.val()
                && (self.expected.val() - self.incoming.val().chunk).get_bit(CHUNK_SIGN_AT)
                && !self.complained.q.val());
        self.taking.d.next = (self.taking.q.val() && !self.incoming.val().ended)
            || (self.opens.val()
                && self.incoming.val().chunk == self.expected.val()
                && self.fits.val());
        self.complained.d.next =
            self.complains.val() || (self.complained.q.val() && !self.gains.val());
        if self.reset.val() {
            self.taking.d.next = false;
            self.complained.d.next = false;
        }
    }
}
