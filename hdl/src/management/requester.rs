//! A node's end of management.

use super::{ADDRESS_SPLIT, VALUE_SPLIT};
use crate::Config;
use crate::common::Ticker;
use crate::link::ShortTap;
use crate::prelude::*;
use crate::wire::{Kind, ManagementBlock, Status};

bus! {
    /// The fields of the `switch` registers. `data` must stand while it is busy. `start` lasts one cycle.
    pub struct SwitchRegisters {
        start: In = bool,
        /// In words.
        address: In = Word<14>,
        is_write: In = bool,
        data: In = Word<32>,
        is_busy: Out = bool,
        status: Out = Status,
        /// A start came while it was busy, and did nothing.
        has_overrun: Out = bool,
        value: Out = Word<32>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Requesting {
    Idle,
    SendLow,
    SendHigh,
    AwaitLow,
    AwaitHigh,
}

/// Sends one request at a time, and waits a tick for both blocks of its answer. It never repeats one, so a
/// request ends `unknown` if any of the four blocks is lost.
///
/// Latency: 1 cycle from `start` to the first block, and 2 from the last block of the answer.
#[derive(Default, LogicBlock, Settle)]
pub struct Requester {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub switch: SwitchRegisters,
    pub link: ShortTap,
    timer: Ticker,
    state: Reg<Requesting>,
    serial: Reg<Word<6>>,
    address: Reg<Word<14>>,
    is_write: Reg<bool>,
    status: Reg<Status>,
    has_overrun: Reg<bool>,
    low: Reg<Word<16>>,
    high: Reg<Word<16>>,
    /// The block of the cycle before, and whether it answers this request.
    answer: Reg<ManagementBlock>,
    is_answered: Reg<bool>,
    arriving: Signal<Local, ManagementBlock>,
    leaving: Signal<Local, ManagementBlock>,
    is_idle: Signal<Local, bool>,
}

pins!(Requester: clock, reset, switch, link);

impl Requester {
    pub fn new(config: &Config) -> Self {
        Self { timer: Ticker::new(config.tick()), ..Self::default() }
    }
}

impl Logic for Requester {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, serial, address, is_write, status, has_overrun, low, high);
        dff_setup!(self, clock, answer, is_answered);
        clock!(self, clock, timer);
        self.is_idle.next = self.state.q.val() == Requesting::Idle;
        self.timer.reset.next = self.is_idle.val();
        self.switch.is_busy.next = !self.is_idle.val();
        self.switch.status.next = self.status.q.val();
        self.switch.has_overrun.next = self.has_overrun.q.val();
        self.switch.value.next =
            (bits::<32>(self.high.q.val()) << VALUE_SPLIT) | bits::<32>(self.low.q.val());
        if self.switch.start.val() {
            self.has_overrun.d.next = !self.is_idle.val();
        }

        self.arriving.next = bits::<36>(self.link.rx.val()).into();
        self.answer.d.next = self.arriving.val();
        self.is_answered.d.next = self.link.rx_valid.val()
            && self.arriving.val().kind == Kind::Extended
            && !self.arriving.val().is_notice
            && self.arriving.val().is_answer
            && self.arriving.val().serial == self.serial.q.val();

        self.leaving.next = 0.into();
        self.leaving.next.kind = Kind::Extended;
        self.leaving.next.is_write = self.is_write.q.val();
        self.leaving.next.serial = self.serial.q.val();
        self.leaving.next.half = bits::<16>(self.switch.data.val());
        self.leaving.next.part = bits::<7>(self.address.q.val());
        self.link.tx_valid.next = false;
        match self.state.q.val() {
            Requesting::Idle => {
                if self.switch.start.val() {
                    self.address.d.next = self.switch.address.val();
                    self.is_write.d.next = self.switch.is_write.val();
                    self.status.d.next = Status::Unreachable;
                    if self.link.is_up.val() {
                        self.serial.d.next = self.serial.q.val() + 1;
                        self.status.d.next = Status::Unknown;
                        self.state.d.next = Requesting::SendLow;
                    }
                }
            }
            Requesting::SendLow => {
                self.link.tx_valid.next = true;
                if self.link.tx_ready.val() {
                    self.state.d.next = Requesting::SendHigh;
                }
            }
            Requesting::SendHigh => {
                self.link.tx_valid.next = true;
                self.leaving.next.is_high = true;
                self.leaving.next.half = bits::<16>(self.switch.data.val() >> VALUE_SPLIT);
                self.leaving.next.part = bits::<7>(self.address.q.val() >> ADDRESS_SPLIT);
                if self.link.tx_ready.val() {
                    self.state.d.next = Requesting::AwaitLow;
                }
            }
            Requesting::AwaitLow => {
                if self.is_answered.q.val() && !self.answer.q.val().is_high {
                    self.low.d.next = self.answer.q.val().half;
                    self.state.d.next = Requesting::AwaitHigh;
                }
            }
            Requesting::AwaitHigh => {
                if self.is_answered.q.val() {
                    self.high.d.next = self.answer.q.val().half;
                    self.status.d.next = bits::<4>(self.answer.q.val().part).into();
                    self.state.d.next = Requesting::Idle;
                }
            }
        }
        self.link.tx.next = bits::<36>(self.leaving.val()).into();
        if self.timer.tick.val() || self.reset.val() {
            self.state.d.next = Requesting::Idle;
        }
        if self.reset.val() {
            self.status.d.next = Status::Ok;
            self.has_overrun.d.next = false;
        }
    }
}
