//! What this end knows of the far one.

use super::{NegotiationRx, Progress};
use crate::prelude::*;
use crate::wire::*;

/// Follows the far end's greetings and link probes. A fault, or a greeting from an end that has not heard
/// this one, starts the negotiation again. So does the watchdog.
///
/// Latency: 1 cycle from a block to `heard` and `up`, 4 from the second probe to `accepted`, and 1 more
/// to `reason`. A greeting that is damaged or of another version is not one.
#[derive(Default, LogicBlock, Settle)]
pub struct NegotiationState {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub expired: Signal<In, bool>,
    pub lock: Signal<In, bool>,
    pub local_fault: Signal<In, bool>,
    pub remote_fault: Signal<In, bool>,
    pub rx: NegotiationRx,
    /// The verdicts on the far end's settings, and on its number.
    pub agrees: Signal<In, bool>,
    pub difference: Signal<In, LaneDownReason>,
    pub refusal: Signal<In, LaneDownReason>,
    pub progress: Signal<Out, Progress>,
    pub peer_number: Signal<Out, Word<10>>,
    pub reason: Signal<Out, LaneDownReason>,
    /// The far end has shown that it lacks something that this end has sent.
    pub asked: Signal<Out, bool>,
    /// The block is a memory block, or a greeting while the lane is down.
    pub is_alive: Signal<Out, bool>,
    heard: Reg<bool>,
    other_version: Reg<bool>,
    has_settings: Reg<bool>,
    /// A row of ones that grows once both probes have come, to give `refusal` its time.
    received: Reg<Word<3>>,
    accepted: Reg<bool>,
    up: Reg<bool>,
    /// From the far end's latest status.
    peer: Reg<Word<10>>,
    far_received: Reg<bool>,
    far_accepted: Reg<bool>,
    was_asked: Reg<bool>,
    cause: Reg<LaneDownReason>,
    greeting: Signal<Local, Greeting>,
    fields: Signal<Local, Word<36>>,
    status: Signal<Local, StatusProbe>,
    is_status: Signal<Local, bool>,
    forgets: Signal<Local, bool>,
    restarts: Signal<Local, bool>,
}

impl Logic for NegotiationState {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, heard, other_version, has_settings, received, accepted, up, peer);
        dff_setup!(self, clock, far_received, far_accepted, was_asked, cause);
        self.progress.next.heard = self.heard.q.val();
        self.progress.next.received = self.received.q.val().get_bit(2);
        self.progress.next.accepted = self.accepted.q.val();
        self.progress.next.up = self.up.q.val();
        self.peer_number.next = self.peer.q.val();
        self.reason.next = self.cause.q.val();
        self.asked.next = self.was_asked.q.val();

        // Greetings.
        self.greeting.next = self.rx.payload.val().into();
        self.rx.says_heard.next = self.greeting.val().heard;
        self.forgets.next = self.reset.val() || !self.lock.val() || self.expired.val();
        if self.forgets.val() || self.local_fault.val() {
            self.heard.d.next = false;
            self.other_version.d.next = false;
        }
        if self.rx.is_any_greeting.val() && !self.forgets.val() {
            self.other_version.d.next = !self.rx.is_greeting.val();
        }
        if self.rx.is_greeting.val() && !self.forgets.val() {
            self.heard.d.next = true;
        }

        // Probes.
        self.fields.next = self.rx.probe.val().into();
        self.status.next = self.fields.val().into();
        self.is_status.next = self.rx.is_probe.val() && self.status.val().is_status;
        if self.is_status.val() {
            self.peer.d.next = self.status.val().number;
            self.far_received.d.next = self.status.val().received;
            self.far_accepted.d.next = self.status.val().accepted;
        } else if self.rx.is_probe.val() {
            self.has_settings.d.next = true;
        }
        self.received.d.next = (self.received.q.val() << 1)
            | bits::<3>(
                self.received.q.val().get_bit(0)
                    || (self.is_status.val() && self.has_settings.q.val()),
            );
        self.accepted.d.next = self.received.q.val().get_bit(2)
            && self.agrees.val()
            && self.refusal.val() == LaneDownReason::Up;
        self.up.d.next = self.accepted.q.val() && self.far_accepted.q.val();
        if self.is_status.val() {
            self.up.d.next = self.accepted.q.val() && self.status.val().accepted;
        }
        self.restarts.next = self.forgets.val()
            || !self.heard.q.val()
            || self.local_fault.val()
            || self.remote_fault.val()
            || (self.rx.is_greeting.val() && !self.greeting.val().heard);
        if self.restarts.val() {
            self.has_settings.d.next = false;
            self.received.d.next = 0.into();
            self.accepted.d.next = false;
            self.up.d.next = false;
        }

        self.was_asked.d.next = self.heard.q.val()
            && ((self.is_status.val() && self.status.val().asks)
                || (self.rx.is_greeting.val() && (!self.greeting.val().heard || self.up.q.val())));
        self.is_alive.next = self.rx.is_probe.val()
            || self.rx.is_traffic.val()
            || (self.rx.is_any_greeting.val() && !self.up.q.val());

        if self.up.q.val() {
            self.cause.d.next = LaneDownReason::Up;
        } else if self.other_version.q.val() {
            self.cause.d.next = LaneDownReason::Version;
        } else if !self.lock.val() || self.local_fault.val() || self.remote_fault.val() {
            self.cause.d.next = LaneDownReason::NoLink;
        } else if !self.heard.q.val() {
            self.cause.d.next = LaneDownReason::NoGreeting;
        } else if !self.received.q.val().get_bit(2) {
            self.cause.d.next = LaneDownReason::Blocked;
        } else if !self.agrees.val() {
            self.cause.d.next = self.difference.val();
        } else if self.refusal.val() != LaneDownReason::Up {
            self.cause.d.next = self.refusal.val();
        } else if self.far_received.q.val() && !self.far_accepted.q.val() {
            self.cause.d.next = LaneDownReason::Refused;
        } else {
            self.cause.d.next = LaneDownReason::Blocked;
        }
    }
}
