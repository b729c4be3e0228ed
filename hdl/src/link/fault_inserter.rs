//! What a port sends during a link fault.

use crate::prelude::*;
use crate::wire::*;

/// Stands between the encoder and the transmitter, and answers a fault in place of the MAC's words:
/// remote faults for a local one, idles for a remote one, and local faults during a reset. The MAC's
/// words are still taken, and pass again from the next gap between frames. A MAC that sends local
/// faults has failed, and those go out as if this end were reset.
///
/// A MAC that answers faults itself goes on for longer than a greeting takes. So once the far end has
/// greeted, the MAC's remote faults become idles.
#[derive(Default, LogicBlock, Settle)]
pub struct FaultInserter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub enable: Signal<In, bool>,
    pub local_fault: Signal<In, bool>,
    pub remote_fault: Signal<In, bool>,
    pub heard: Signal<In, bool>,
    pub word: Signal<In, XgmiiWord>,
    pub in_frame: Signal<In, bool>,
    /// `payload` replaces the MAC's word; it replaced the last one.
    pub mute: Signal<Out, bool>,
    pub muted: Signal<Out, bool>,
    pub payload: Signal<Out, Word<64>>,
    /// Local faults are being sent. A greeting among them would bring the link up.
    pub failing: Signal<Out, bool>,
    /// One pulse for each frame that is lost, in whole or in part.
    pub dropped: Signal<Out, bool>,
    wanted: Reg<bool>,
    /// In the last cycle this end was reset, or its MAC sent a local fault.
    has_failed: Reg<bool>,
    was_muted: Reg<bool>,
    was_losing: Reg<bool>,
    drop: Reg<bool>,
    /// The word starts with an ordered set; which is a local fault.
    is_set: Signal<Local, bool>,
    fails: Signal<Local, bool>,
    muting: Signal<Local, bool>,
    data: Signal<Local, Word<64>>,
    flags: Signal<Local, Word<8>>,
}

impl Logic for FaultInserter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, wanted, has_failed, was_muted, was_losing, drop);
        self.data.next = self.word.val().data;
        self.flags.next = self.word.val().flags;
        self.is_set.next = self.flags.val().get_bits::<4>(0) == 1;
        self.fails.next =
            self.is_set.val() && self.data.val().get_bits::<32>(0) == XGMII_LOCAL_FAULT;
        self.has_failed.d.next = self.reset.val() || self.fails.val();
        self.failing.next = self.has_failed.q.val();
        self.wanted.d.next = self.reset.val()
            || self.fails.val()
            || self.local_fault.val()
            || self.remote_fault.val()
            || (self.heard.val()
                && self.is_set.val()
                && self.data.val().get_bits::<32>(0) == XGMII_REMOTE_FAULT);
        self.muting.next = self.wanted.q.val() || (self.was_muted.q.val() && self.in_frame.val());
        self.mute.next = self.muting.val();
        self.muted.next = self.was_muted.q.val();
        if self.has_failed.q.val() {
            self.payload.next = LOCAL_FAULT_PAYLOAD.into();
        } else if self.local_fault.val() {
            self.payload.next = REMOTE_FAULT_PAYLOAD.into();
        } else {
            self.payload.next = IDLE_BLOCK_TYPE.into();
        }

        self.drop.d.next = false;
        if self.enable.val() {
            self.was_muted.d.next = self.muting.val();
            self.was_losing.d.next = self.muting.val() && self.in_frame.val();
            self.drop.d.next = self.muting.val() && self.in_frame.val() && !self.was_losing.q.val();
        }
        self.dropped.next = self.drop.q.val();
    }
}
