//! The cycles that a source's cable loses.

use super::parser::Parsed;
use crate::prelude::*;
use crate::wire::Beat;

constants! {
    /// A message has stalled once it has had 2 to this power cycles of gaps.
    pub STALL_EXPONENT = 6;
}

/// Tells the scheduler of each cycle that the cable from a node loses to granted chunks, and finds a
/// message that has stalled. That costs the scheduler no more cycles, as its source is then left out.
///
/// Latency: 1 cycle. `is_stalled` lasts until the message ends.
#[derive(Default, LogicBlock, Settle)]
pub struct GapMonitor {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub beat: Signal<In, Beat>,
    pub lost_cycle: Signal<Out, bool>,
    pub is_stalled: Signal<Out, bool>,
    /// A message is open; it is a granted chunk; it started in the cycle before.
    open: Reg<bool>,
    in_chunk: Reg<bool>,
    just_started: Reg<bool>,
    missed: Reg<Word<7>>,
    lost: Reg<bool>,
    is_other_beat: Signal<Local, bool>,
    is_beat: Signal<Local, bool>,
    is_short: Signal<Local, bool>,
}

impl Logic for GapMonitor {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, open, in_chunk, just_started, missed, lost);
        self.is_stalled.next = self.missed.q.val().get_bit(STALL_EXPONENT);
        self.lost_cycle.next = self.lost.q.val();
        self.is_other_beat.next = self.parsed.val().class.request
            || self.parsed.val().class.eager
            || self.parsed.val().class.reduction;
        self.is_beat.next = self.parsed.val().class.chunk || self.is_other_beat.val();
        self.is_short.next = self.parsed.val().class.notify
            || self.parsed.val().class.reply
            || self.parsed.val().class.credit
            || self.parsed.val().class.notice;
        if self.is_beat.val() {
            self.open.d.next = !self.beat.val().last;
            self.in_chunk.d.next = self.parsed.val().class.chunk && !self.beat.val().last;
        } else if !self.is_stalled.val() {
            self.missed.d.next = self.missed.q.val() + 1;
        }
        if !self.open.q.val() || (self.is_beat.val() && self.beat.val().last) {
            self.missed.d.next = 0.into();
        }

        // The gap that an idle node leaves behind /MS/ delays nothing.
        self.just_started.d.next = self.parsed.val().class.chunk && self.beat.val().first;
        self.lost.d.next = !self.is_stalled.val()
            && (self.is_short.val()
                || self.is_other_beat.val()
                || (self.in_chunk.q.val()
                    && !self.parsed.val().class.chunk
                    && !self.just_started.q.val()));
        if self.reset.val() {
            self.open.d.next = false;
            self.in_chunk.d.next = false;
        }
    }
}
