//! The switch's end of management.

use super::{Collector, RegisterAccess, VALUE_SPLIT};
use crate::Config;
use crate::axi::Response;
use crate::common::many;
use crate::link::ShortTap;
use crate::prelude::*;
use crate::registers::LiteSide;
use crate::wire::{Kind, ManagementBlock, Status};

constants! {
    REGISTER_EXPONENT = 2;
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Serving {
    /// It takes the request of the port whose turn it is, if that has one.
    Scan,
    Check,
    Ask,
    Await,
    SendLow,
    SendHigh,
    Advance,
}

/// Serves the ports' requests in turn, each as one AXI4-Lite access. That of a port which is not among the
/// `managers` is `denied`, and makes no access. One that gets an error response is `failed`.
///
/// Latency: 2 cycles for each port that it passes over, and 4 beside the access. Back-pressure: it waits for
/// the registers, and for the link to take the answer.
#[derive(Default, LogicBlock, Settle)]
pub struct Agent {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// A bit for each port whose node has the right.
    pub managers: Signal<In, Word<32>>,
    pub link: Vec<ShortTap>,
    pub m_axil: LiteSide,
    collectors: Vec<Collector>,
    state: Reg<Serving>,
    /// One-hot.
    turn: Reg<Word<32>>,
    /// The request, whose `data` becomes the answer's.
    request: Reg<RegisterAccess>,
    is_allowed: Reg<bool>,
    status: Reg<Status>,
    last_port: Param<Word<32>>,
    waiting: Signal<Local, Word<32>>,
    ready: Signal<Local, Word<32>>,
    offered: Signal<Local, RegisterAccess>,
    leaving: Signal<Local, ManagementBlock>,
    is_sending: Signal<Local, bool>,
}

pins!(Agent: clock, reset, managers, link, m_axil);

impl Agent {
    pub fn new(config: &Config) -> Self {
        Self {
            link: many(config.ports),
            collectors: many(config.ports),
            turn: Reg::narrow(config.ports),
            last_port: Param::new(1_usize << (config.ports - 1)),
            ..Self::default()
        }
    }
}

impl Logic for Agent {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, turn, request, is_allowed, status);
        self.is_sending.next =
            self.state.q.val() == Serving::SendLow || self.state.q.val() == Serving::SendHigh;
        self.leaving.next = 0.into();
        self.leaving.next.kind = Kind::Extended;
        self.leaving.next.is_answer = true;
        self.leaving.next.serial = self.request.q.val().serial;
        self.leaving.next.part = bits::<7>(self.status.q.val());
        self.leaving.next.half = bits::<16>(self.request.q.val().data);
        if self.state.q.val() == Serving::SendHigh {
            self.leaving.next.is_high = true;
            self.leaving.next.half = bits::<16>(self.request.q.val().data >> VALUE_SPLIT);
        }

        self.waiting.next = 0.into();
        self.ready.next = 0.into();
        self.offered.next = 0.into();
        for p in 0..self.link.len() {
            clock!(self, clock, collectors[p]);
            self.collectors[p].reset.next = self.reset.val();
            self.collectors[p].link_up.next = self.link[p].is_up.val();
            self.collectors[p].rx_valid.next = self.link[p].rx_valid.val();
            self.collectors[p].rx.next = self.link[p].rx.val();
            self.collectors[p].out.ready.next =
                self.turn.q.val().get_bit(p) && self.state.q.val() == Serving::Scan;
            self.waiting.next =
                self.waiting.val().replace_bit(p, self.collectors[p].out.valid.val());
            if self.turn.q.val().get_bit(p) {
                self.offered.next = self.collectors[p].out.data.val();
            }
            self.link[p].tx_valid.next = self.turn.q.val().get_bit(p) && self.is_sending.val();
            self.link[p].tx.next = bits::<36>(self.leaving.val()).into();
            self.ready.next = self.ready.val().replace_bit(p, self.link[p].tx_ready.val());
        }

        self.m_axil.awvalid.next =
            self.state.q.val() == Serving::Ask && self.request.q.val().is_write;
        self.m_axil.wvalid.next = self.m_axil.awvalid.val();
        self.m_axil.arvalid.next =
            self.state.q.val() == Serving::Ask && !self.request.q.val().is_write;
        self.m_axil.awaddr.next = bits::<16>(self.request.q.val().address) << REGISTER_EXPONENT;
        self.m_axil.araddr.next = self.m_axil.awaddr.val();
        self.m_axil.wdata.next = self.request.q.val().data;
        self.m_axil.wstrb.next = !bits::<4>(false);
        self.m_axil.bready.next = true;
        self.m_axil.rready.next = true;

        self.is_allowed.d.next = (self.turn.q.val() & self.managers.val()).any();
        match self.state.q.val() {
            Serving::Scan => {
                self.request.d.next = self.offered.val();
                self.state.d.next = Serving::Advance;
                if (self.turn.q.val() & self.waiting.val()).any() {
                    self.state.d.next = Serving::Check;
                }
            }
            Serving::Check => {
                self.status.d.next = Status::Denied;
                self.state.d.next = Serving::SendLow;
                if self.is_allowed.q.val() {
                    self.state.d.next = Serving::Ask;
                }
            }
            // The registers take AW and W together.
            Serving::Ask => {
                if self.m_axil.awready.val() || self.m_axil.arready.val() {
                    self.state.d.next = Serving::Await;
                }
            }
            Serving::Await => {
                self.request.d.next.data = self.m_axil.rdata.val();
                self.status.d.next = Status::Ok;
                if (self.m_axil.bvalid.val() && self.m_axil.bresp.val() != Response::Okay)
                    || (self.m_axil.rvalid.val() && self.m_axil.rresp.val() != Response::Okay)
                {
                    self.status.d.next = Status::Failed;
                }
                if self.m_axil.bvalid.val() || self.m_axil.rvalid.val() {
                    self.state.d.next = Serving::SendLow;
                }
            }
            Serving::SendLow => {
                if (self.turn.q.val() & self.ready.val()).any() {
                    self.state.d.next = Serving::SendHigh;
                }
            }
            Serving::SendHigh => {
                if (self.turn.q.val() & self.ready.val()).any() {
                    self.state.d.next = Serving::Advance;
                }
            }
            Serving::Advance => {
                self.turn.d.next = (self.turn.q.val() << 1)
                    | bits::<32>((self.turn.q.val() & self.last_port.val()).any());
                self.state.d.next = Serving::Scan;
            }
        }
        if self.reset.val() {
            self.turn.d.next = 1.into();
            self.state.d.next = Serving::Scan;
        }
    }
}
