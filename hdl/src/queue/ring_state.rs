//! The settings and the state that both rings share.

use super::records::RingRegisters;
use crate::prelude::*;

/// Turns the registers into what the rings need, and the rings' counts into the registers' flags. The rings'
/// size changes, and their counts start again, only while the queue is disabled and idle.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct RingState {
    pub clock: Signal<In, Clock>,
    pub registers: RingRegisters,
    /// The descriptors that have been begun, and those whose completion is in memory.
    pub begun: Signal<In, Word<16>>,
    pub completed: Signal<In, Word<16>>,
    /// A ring's places, less one.
    pub mask: Signal<Out, Word<16>>,
    /// Descriptors may be read; the counts start again.
    pub is_running: Signal<Out, bool>,
    pub restart: Signal<Out, bool>,
    places: Reg<Word<16>>,
    /// `enable` in each of the last four cycles, by the last of which all that follows from it has settled.
    enabled: Reg<Word<4>>,
    is_idle: Reg<bool>,
    has_unread: Reg<bool>,
    is_stopped: Reg<bool>,
    runs: Reg<bool>,
}

impl Logic for RingState {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, places, enabled, is_idle, has_unread, is_stopped, runs);
        if self.is_stopped.q.val() {
            self.places.d.next = !(!bits::<16>(false) << self.registers.exponent.val());
        }
        self.enabled.d.next = (self.enabled.q.val() << 1) | bits::<4>(self.registers.enable.val());
        self.is_idle.d.next = self.begun.val() == self.completed.val();
        // Software may read an entry before the memory has answered its write.
        self.has_unread.d.next = self.registers.enable.val()
            && (self.registers.consumed.val() - self.completed.val()).get_bit(15);
        self.runs.d.next = self.enabled.q.val().all();
        self.is_stopped.d.next = !self.enabled.q.val().any() && self.is_idle.q.val();
        self.mask.next = self.places.q.val();
        self.is_running.next = self.runs.q.val();
        self.restart.next = self.is_stopped.q.val() && self.registers.restart.val();
        self.registers.completed.next = self.completed.val();
        self.registers.has_unread.next = self.has_unread.q.val();
        self.registers.is_idle.next =
            self.is_stopped.q.val() || (self.is_idle.q.val() && self.runs.q.val());
    }
}
