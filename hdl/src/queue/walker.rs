//! From a range of bytes to its words.

use super::records::{Access, Purpose, Transfer};
use crate::prelude::*;
use crate::wire::{Strobe, WORD_EXPONENT};

constants! {
    /// No burst has more than 2 to this power words.
    FOLLOWING_EXPONENT = 5;
}

/// Gives each aligned word of memory that a transfer touches, with its strobes and its place in the buffer.
///
/// Latency: 1 cycle, and no gap between two transfers. Back-pressure: a transfer waits for the last word of
/// the one before.
#[derive(Default, LogicBlock, Settle)]
pub struct Walker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub transfers: Sink<Transfer>,
    pub words: Source<Access>,
    strobe: Strobe,
    is_busy: Reg<bool>,
    is_first: Reg<bool>,
    is_last: Reg<bool>,
    word_address: Reg<Word<37>>,
    position: Reg<Word<16>>,
    left: Reg<Word<10>>,
    first_lane: Reg<Word<3>>,
    last_lane: Reg<Word<3>>,
    purpose: Reg<Purpose>,
    is_done: Signal<Local, bool>,
    lane: Signal<Local, Word<3>>,
    /// The last byte, counted from the first word.
    reach: Signal<Local, Word<13>>,
}

impl Logic for Walker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_busy, is_first, is_last, word_address, position, left);
        dff_setup!(self, clock, first_lane, last_lane, purpose);
        self.strobe.is_first.next = self.is_first.q.val();
        self.strobe.first_lane.next = self.first_lane.q.val();
        self.strobe.is_last.next = self.is_last.q.val();
        self.strobe.last_lane.next = self.last_lane.q.val();
        self.words.valid.next = self.is_busy.q.val();
        self.words.data.next.word_address = self.word_address.q.val();
        self.words.data.next.following = bits::<6>(self.left.q.val())
            .replace_bit(FOLLOWING_EXPONENT, (self.left.q.val() >> FOLLOWING_EXPONENT).any());
        self.words.data.next.is_last = self.is_last.q.val();
        self.words.data.next.strobe = self.strobe.lanes.val();
        self.words.data.next.position = self.position.q.val();
        self.words.data.next.purpose = self.purpose.q.val();

        self.is_done.next = !self.is_busy.q.val() || self.is_last.q.val();
        self.transfers.ready.next =
            !self.is_busy.q.val() || (self.is_last.q.val() && self.words.ready.val());
        self.lane.next = self.transfers.data.val().address.get_bits::<3>(0);
        self.reach.next =
            bits::<13>(self.transfers.data.val().extent) + bits::<13>(self.lane.val());
        if !self.is_busy.q.val() || self.words.ready.val() {
            self.is_first.d.next = self.is_done.val();
            if self.is_done.val() {
                self.is_busy.d.next = self.transfers.valid.val();
                self.is_last.d.next = !(self.transfers.data.val().extent >> WORD_EXPONENT).any()
                    && !self.reach.val().get_bit(WORD_EXPONENT);
                self.word_address.d.next =
                    self.transfers.data.val().address.get_bits::<37>(WORD_EXPONENT);
                self.position.d.next =
                    self.transfers.data.val().position - bits::<16>(self.lane.val());
                self.left.d.next = self.reach.val().get_bits::<10>(WORD_EXPONENT);
                self.first_lane.d.next = self.lane.val();
                self.last_lane.d.next = self.reach.val().get_bits::<3>(0);
                self.purpose.d.next = self.transfers.data.val().purpose;
            } else {
                self.is_last.d.next = self.left.q.val() == 1;
                self.word_address.d.next = self.word_address.q.val() + 1;
                self.position.d.next = self.position.q.val() + 8;
                self.left.d.next = self.left.q.val() - 1;
            }
        }
        if self.reset.val() {
            self.is_busy.d.next = false;
        }
    }
}
