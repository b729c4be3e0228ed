//! What this end tells the far one, and when.

use super::{NegotiationTx, Progress};
use crate::Config;
use crate::link::checks::LOW_FREE_BITS;
use crate::prelude::*;
use crate::wire::*;

constants! {
    /// A tick comes every 2 to this power cycles.
    TICK_EXPONENT = 10;
}

/// Cycles between the keepalives that take an idle's place, and between greetings to a stock peer.
pub const KEEPALIVE_PERIOD: usize = 1 << TICK_EXPONENT;

/// The next block of an end whose lane is down.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Step {
    Greeting,
    Settings,
    Status,
    /// A device that decodes the probes makes errors of them, and a frame may not follow an error.
    Idle,
}

/// Offers the transmitter greetings and link probes.
///
/// While the lane is down it greets at each step of the negotiation, when it is asked, and by a timer:
/// every 16 cycles during a fault and for eight greetings after a step, and else at each tick. Once the
/// far end is heard, both probes and an idle follow a greeting, but only every eighth of those at a tick.
///
/// A port that knows of no faults greets a stock peer every 16 cycles.
///
/// While the lane is up it sends only its status: when it is asked, at each tick if an idle can be
/// spared, and at each tick while the far end is overdue, to ask for that end's.
///
/// Latency: 1 cycle to `due`. Back-pressure: what is due waits, and leaves with the latest state.
#[derive(Default, LogicBlock, Settle)]
pub struct NegotiationSender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub lock: Signal<In, bool>,
    pub has_fault: Signal<In, bool>,
    pub port_number: Signal<In, Word<10>>,
    pub progress: Signal<In, Progress>,
    pub asked: Signal<In, bool>,
    pub overdue: Signal<In, bool>,
    pub tx: NegotiationTx,
    pub tick: Signal<Out, bool>,
    timer: Reg<Word<TICK_EXPONENT>>,
    step: Reg<Step>,
    owed: Reg<bool>,
    probes_owed: Reg<bool>,
    keepalive_owed: Reg<bool>,
    /// The timer's greetings since the last step. The top bit stays set.
    repeats: Reg<Word<4>>,
    /// The status that is owed asks for an answer.
    asking: Reg<bool>,
    /// `lock` in each of the last two cycles. It is registered first, as its wire from the receiver is long.
    had_lock: Reg<Word<2>>,
    last_progress: Reg<Progress>,
    /// The port knows of faults, and so of when a new peer may have come.
    knows_faults: Param<bool>,
    settings: Param<Word<36>>,
    blank_status: Param<Word<36>>,
    is_up: Signal<Local, bool>,
    checked: Signal<Local, Word<12>>,
    greeting: Signal<Local, Greeting>,
    status: Signal<Local, StatusProbe>,
    fields: Signal<Local, Word<36>>,
    probe: Signal<Local, ShortBlock>,
    has_moved: Signal<Local, bool>,
    is_fast: Signal<Local, bool>,
}

impl NegotiationSender {
    pub fn new(config: &Config, settings: SettingsProbe) -> Self {
        Self {
            knows_faults: Param::new(config.link_faults),
            settings: Param::new(settings),
            blank_status: Param::new(StatusProbe::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for NegotiationSender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, timer, step, owed, probes_owed, keepalive_owed, repeats, asking);
        dff_setup!(self, clock, had_lock, last_progress);
        self.is_up.next = self.progress.val().up;

        // The blocks.
        self.checked.next =
            bits::<12>(self.port_number.val()) | (bits::<12>(self.progress.val().heard) << 10);
        self.greeting.next = 0.into();
        self.greeting.next.block_type = SET_BLOCK_TYPE.into();
        self.greeting.next.number = self.port_number.val();
        self.greeting.next.heard = self.progress.val().heard;
        self.greeting.next.check = self.checked.val().get_bits::<4>(0)
            ^ self.checked.val().get_bits::<4>(4)
            ^ self.checked.val().get_bits::<4>(8);
        self.greeting.next.mark = GREETING_MARK.into();
        self.greeting.next.version = GREETING_VERSION.into();
        self.greeting.next.o_code = SEQUENCE_O_CODE.into();
        self.status.next = self.blank_status.val().into();
        self.status.next.number = self.port_number.val();
        self.status.next.received = self.progress.val().received;
        self.status.next.accepted = self.progress.val().accepted;
        self.status.next.asks = self.asking.q.val() || !self.progress.val().received;
        self.fields.next = self.status.val().into();
        if self.step.q.val() == Step::Settings && !self.is_up.val() {
            self.fields.next = self.settings.val();
        }
        self.probe.next = 0.into();
        self.probe.next.block_type = SET_BLOCK_TYPE.into();
        self.probe.next.low = self.fields.val().get_bits::<24>(0);
        self.probe.next.o_code = MEMORY_O_CODE.into();
        self.probe.next.high = self.fields.val().get_bits::<12>(LOW_FREE_BITS);
        self.probe.next.check = PROBE_CHECK_MASK.into();
        self.tx.is_probe.next = self.is_up.val()
            || self.step.q.val() == Step::Settings
            || self.step.q.val() == Step::Status;
        if self.tx.is_probe.val() {
            self.tx.block.next = self.probe.val().into();
        } else if self.step.q.val() == Step::Greeting {
            self.tx.block.next = self.greeting.val().into();
        } else {
            self.tx.block.next = IDLE_BLOCK_TYPE.into();
        }
        self.tx.due.next = self.owed.q.val() || self.step.q.val() != Step::Greeting;
        self.tx.may_hold.next = self.progress.val().heard || self.step.q.val() != Step::Greeting;
        self.tx.wants_idle.next = self.keepalive_owed.q.val();

        // Their order.
        if self.tx.sent.val() || self.tx.took_idle.val() {
            self.keepalive_owed.d.next = false;
        }
        if self.tx.sent.val() {
            self.asking.d.next = false;
            match self.step.q.val() {
                Step::Greeting => {
                    self.owed.d.next = false;
                    self.probes_owed.d.next = false;
                    if self.probes_owed.q.val() && self.progress.val().heard {
                        self.step.d.next = Step::Settings;
                    }
                }
                Step::Settings => self.step.d.next = Step::Status,
                Step::Status => self.step.d.next = Step::Idle,
                Step::Idle => self.step.d.next = Step::Greeting,
            }
        }
        if self.is_up.val() || self.reset.val() {
            self.step.d.next = Step::Greeting;
        }

        // Their times.
        self.timer.d.next = self.timer.q.val() + 1;
        self.tick.next = self.timer.q.val().all();
        self.had_lock.d.next = (self.had_lock.q.val() << 1) | bits::<2>(self.lock.val());
        self.last_progress.d.next = self.progress.val();
        self.has_moved.next = self.had_lock.q.val().xor()
            || self.progress.val().heard != self.last_progress.q.val().heard
            || self.progress.val().accepted != self.last_progress.q.val().accepted
            || self.is_up.val() != self.last_progress.q.val().up;
        self.is_fast.next = !self.knows_faults.val();
        if self.progress.val().heard {
            self.is_fast.next = !self.repeats.q.val().get_bit(3);
        }
        if self.is_up.val() {
            if self.tick.val() {
                self.keepalive_owed.d.next = true;
            }
            if self.tick.val() && self.overdue.val() {
                self.asking.d.next = true;
            }
            if self.asked.val() || (self.tick.val() && self.overdue.val()) {
                self.owed.d.next = true;
            }
        } else if self.has_moved.val() || self.asked.val() {
            self.owed.d.next = true;
            self.probes_owed.d.next = true;
        } else if self.tick.val()
            || (self.timer.q.val().get_bits::<4>(0).all()
                && (self.is_fast.val() || self.has_fault.val()))
        {
            self.owed.d.next = true;
            if self.is_fast.val() || self.repeats.q.val().all() {
                self.probes_owed.d.next = true;
            }
            self.repeats.d.next = self.repeats.q.val() + 1;
            if self.repeats.q.val().get_bit(3) {
                self.repeats.d.next = (self.repeats.q.val() + 1) | 0b1000;
            }
        }
        if self.has_moved.val() {
            self.repeats.d.next = 0.into();
        }

        if self.reset.val() {
            self.owed.d.next = true;
            self.keepalive_owed.d.next = false;
            self.timer.d.next = 0.into();
        }
    }
}
