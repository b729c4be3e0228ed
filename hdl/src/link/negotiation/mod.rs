//! Link negotiation: what two ends settle before either sends a memory message. `docs/design/link.md` has the protocol.

mod sender;
mod settings_check;
mod state;
mod watchdog;

use crate::Config;
use crate::prelude::*;
use crate::wire::{LaneDownReason, LinkRole, SettingsProbe, Short};
pub use sender::KEEPALIVE_PERIOD;
use sender::NegotiationSender;
use settings_check::SettingsCheck;
use state::NegotiationState;
use watchdog::LaneWatchdog;

bus! {
    /// A node's say in whether its lane comes up, from the PHY's side.
    pub struct Admission {
        /// The far end's number is known.
        has_peer: Out = bool,
        /// `Up` lets the lane come up. It must allow for a new number within 2 cycles.
        refusal: In = LaneDownReason,
    }
}

bus! {
    /// What the receiver tells the negotiation of each block, and what it hears back, from the negotiation's side.
    pub struct NegotiationRx {
        payload: In = Word<64>,
        /// It is a control block; a greeting whose check holds; one of this version.
        is_control: In = bool,
        is_any_greeting: In = bool,
        is_greeting: In = bool,
        /// It is a link probe whose check holds, with these fields.
        is_probe: In = bool,
        probe: In = Short,
        /// It belongs to a memory message, or one is open.
        is_traffic: In = bool,
        /// That greeting says that the far end has heard this one.
        says_heard: Out = bool,
    }
}

bus! {
    /// The blocks that the negotiation has for the transmitter, from the negotiation's side.
    pub struct NegotiationTx / NegotiationTxSide {
        block: Out = Word<64>,
        /// The block is a link probe, and has yet to be given its CRC-16.
        is_probe: Out = bool,
        /// It is to be sent. While the lane is down it waits for an idle word of the MAC's, or with
        /// `may_hold` for a gap between frames.
        due: Out = bool,
        may_hold: Out = bool,
        /// It may take the place of an idle that nothing needs.
        wants_idle: Out = bool,
        /// It is sent because it was due.
        sent: In = bool,
        /// It is sent in the place of such an idle, which settles only the keepalive.
        took_idle: In = bool,
        /// A block of a memory message has left.
        memory_sent: In = bool,
    }
}

layout! {
    /// How far this end has come.
    pub struct Progress {
        /// The far end has greeted; both its probes have come; they suit this end; and ours suit it.
        heard: bool,
        received: bool,
        accepted: bool,
        up: bool,
    }
}

/// Brings the memory lane up once memory blocks are seen to cross the cable both ways and the two ends'
/// settings agree, and takes it down when they no longer cross.
///
/// Latency: `up` follows the far end's acceptance by 1 cycle, so it is there for the block behind that.
#[derive(Default, LogicBlock, Settle)]
pub struct Negotiation {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The receiver has a good signal.
    pub lock: Signal<In, bool>,
    /// Fault sequences say that this end can't hear the far one, or that it can't be heard.
    pub local_fault: Signal<In, bool>,
    pub remote_fault: Signal<In, bool>,
    pub port_number: Signal<In, Word<10>>,
    pub refusal: Signal<In, LaneDownReason>,
    pub rx: NegotiationRx,
    pub tx: NegotiationTx,
    pub progress: Signal<Out, Progress>,
    pub peer_number: Signal<Out, Word<10>>,
    /// The lane is up, and the far end keeps credits for frames.
    pub frame_credits: Signal<Out, bool>,
    pub reason: Signal<Out, LaneDownReason>,
    check: SettingsCheck,
    state: NegotiationState,
    watchdog: LaneWatchdog,
    sender: NegotiationSender,
}

impl Negotiation {
    pub fn new(config: &Config, role: LinkRole) -> Self {
        Self::with_settings(config, SettingsProbe::new(config, role))
    }

    pub(crate) fn with_settings(config: &Config, settings: SettingsProbe) -> Self {
        Self {
            check: SettingsCheck::new(config, settings),
            watchdog: LaneWatchdog::new(settings.role),
            sender: NegotiationSender::new(config, settings),
            ..Self::default()
        }
    }
}

impl Logic for Negotiation {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, check, state, watchdog, sender);
        self.check.is_probe.next = self.rx.is_probe.val();
        self.check.probe.next = self.rx.probe.val();

        self.state.reset.next = self.reset.val();
        self.state.expired.next = self.watchdog.expired.val();
        self.state.lock.next = self.lock.val();
        self.state.local_fault.next = self.local_fault.val();
        self.state.remote_fault.next = self.remote_fault.val();
        self.state.agrees.next = self.check.agrees.val();
        self.state.difference.next = self.check.difference.val();
        self.state.refusal.next = self.refusal.val();
        NegotiationRx::link(&mut self.rx, &mut self.state.rx);
        self.progress.next = self.state.progress.val();
        self.peer_number.next = self.state.peer_number.val();
        self.frame_credits.next = self.state.progress.val().up && self.check.has_bridge.val();
        self.reason.next = self.state.reason.val();

        self.watchdog.reset.next = self.reset.val();
        self.watchdog.tick.next = self.sender.tick.val();
        self.watchdog.up.next = self.state.progress.val().up;
        self.watchdog.is_alive.next = self.state.is_alive.val();
        self.watchdog.is_control.next = self.rx.is_control.val();
        self.watchdog.payload.next = self.rx.payload.val();
        self.watchdog.memory_sent.next = self.tx.memory_sent.val();

        self.sender.overdue.next = self.watchdog.overdue.val();
        self.sender.reset.next = self.reset.val();
        self.sender.lock.next = self.lock.val();
        self.sender.has_fault.next = self.local_fault.val() || self.remote_fault.val();
        self.sender.port_number.next = self.port_number.val();
        self.sender.progress.next = self.state.progress.val();
        self.sender.asked.next = self.state.asked.val();
        NegotiationTx::link(&mut self.tx, &mut self.sender.tx);
    }
}
