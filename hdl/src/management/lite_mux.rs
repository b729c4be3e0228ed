//! Two managers on the registers' port.

use crate::prelude::*;
use crate::registers::{LiteChannels, LiteSide};

/// Gives the registers to one manager at a time, and to each in turn while both ask. It relies on their
/// carrying out one access at a time, and taking AW and W together.
///
/// Latency: none for `s_axil` while `cable` is quiet, and 1 cycle for `cable`.
#[derive(Default, LogicBlock, Settle)]
pub struct LiteMux {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub s_axil: LiteChannels,
    pub cable: LiteChannels,
    pub m_axil: LiteSide,
    serves_cable: Reg<bool>,
    /// An access has been offered, and its answer has not been taken.
    is_open: Reg<bool>,
    cable_asks: Signal<Local, bool>,
    is_asked: Signal<Local, bool>,
    ends: Signal<Local, bool>,
    stays: Signal<Local, bool>,
}

pins!(LiteMux: clock, reset, s_axil, cable, m_axil);

impl Logic for LiteMux {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, serves_cable, is_open);
        self.m_axil.awvalid.next = self.s_axil.awvalid.val();
        self.m_axil.awaddr.next = self.s_axil.awaddr.val();
        self.m_axil.wvalid.next = self.s_axil.wvalid.val();
        self.m_axil.wdata.next = self.s_axil.wdata.val();
        self.m_axil.wstrb.next = self.s_axil.wstrb.val();
        self.m_axil.bready.next = self.s_axil.bready.val();
        self.m_axil.arvalid.next = self.s_axil.arvalid.val();
        self.m_axil.araddr.next = self.s_axil.araddr.val();
        self.m_axil.rready.next = self.s_axil.rready.val();
        if self.serves_cable.q.val() {
            self.m_axil.awvalid.next = self.cable.awvalid.val();
            self.m_axil.awaddr.next = self.cable.awaddr.val();
            self.m_axil.wvalid.next = self.cable.wvalid.val();
            self.m_axil.wdata.next = self.cable.wdata.val();
            self.m_axil.wstrb.next = self.cable.wstrb.val();
            self.m_axil.bready.next = self.cable.bready.val();
            self.m_axil.arvalid.next = self.cable.arvalid.val();
            self.m_axil.araddr.next = self.cable.araddr.val();
            self.m_axil.rready.next = self.cable.rready.val();
        }

        self.s_axil.awready.next = self.m_axil.awready.val() && !self.serves_cable.q.val();
        self.s_axil.wready.next = self.m_axil.wready.val() && !self.serves_cable.q.val();
        self.s_axil.bvalid.next = self.m_axil.bvalid.val() && !self.serves_cable.q.val();
        self.s_axil.arready.next = self.m_axil.arready.val() && !self.serves_cable.q.val();
        self.s_axil.rvalid.next = self.m_axil.rvalid.val() && !self.serves_cable.q.val();
        self.s_axil.bresp.next = self.m_axil.bresp.val();
        self.s_axil.rresp.next = self.m_axil.rresp.val();
        self.s_axil.rdata.next = self.m_axil.rdata.val();
        self.cable.awready.next = self.m_axil.awready.val() && self.serves_cable.q.val();
        self.cable.wready.next = self.m_axil.wready.val() && self.serves_cable.q.val();
        self.cable.bvalid.next = self.m_axil.bvalid.val() && self.serves_cable.q.val();
        self.cable.arready.next = self.m_axil.arready.val() && self.serves_cable.q.val();
        self.cable.rvalid.next = self.m_axil.rvalid.val() && self.serves_cable.q.val();
        self.cable.bresp.next = self.m_axil.bresp.val();
        self.cable.rresp.next = self.m_axil.rresp.val();
        self.cable.rdata.next = self.m_axil.rdata.val();

        self.cable_asks.next = self.cable.awvalid.val() || self.cable.arvalid.val();
        self.is_asked.next =
            (self.m_axil.awvalid.val() && self.m_axil.wvalid.val()) || self.m_axil.arvalid.val();
        self.ends.next = (self.m_axil.bvalid.val() && self.m_axil.bready.val())
            || (self.m_axil.rvalid.val() && self.m_axil.rready.val());
        self.stays.next = (self.is_open.q.val() || self.is_asked.val()) && !self.ends.val();
        self.is_open.d.next = self.stays.val();
        if !self.stays.val() {
            self.serves_cable.d.next = self.cable_asks.val() && !self.serves_cable.q.val();
        }
        if self.reset.val() {
            self.serves_cable.d.next = false;
            self.is_open.d.next = false;
        }
    }
}
