//! The read channels of the manager port.

use super::memory_request::{MEMORY_CACHE, MEMORY_PROTECTION, MemoryBurst, MemoryRequest};
use super::{BurstKind, Response};
use crate::common::{Fifo, SkidBuffer};
use crate::node::MemoryReadSide;
use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

constants! {
    /// Words that may be asked for and not yet passed on.
    pub(crate) READ_ROOM = 256;
    /// Beats in the longest burst.
    pub(crate) MOST_BEATS = 32;
}

bus! {
    /// AR and R, as a manager with one ID has them.
    pub struct MemoryReadChannels {
        arvalid: Out = bool,
        arready: In = bool,
        arid: Out = bool,
        araddr: Out = Word<40>,
        arlen: Out = Word<8>,
        arsize: Out = Word<3>,
        arburst: Out = BurstKind,
        arcache: Out = Word<4>,
        arprot: Out = Word<3>,
        rvalid: In = bool,
        rready: Out = bool,
        rid: In = bool,
        rdata: In = Word<64>,
        rresp: In = Response,
        rlast: In = bool,
    }
}

layout! {
    struct Answer {
        data: Word<64>,
        error: bool,
    }
}

/// Serves the node's memory reads with AXI bursts.
///
/// The node may leave read data waiting until a write is taken, and a memory that serves one burst at
/// a time would then never take it. So there is room for all that was asked for, and RREADY stays high.
/// A beat that comes while nothing is asked for is dropped.
///
/// Latency: none to AR, and 1 cycle from R while nothing waits. Back-pressure: on requests alone.
#[derive(Default, LogicBlock, Settle)]
pub struct MemoryReads {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub mem_read: MemoryReadSide,
    pub m_axi: MemoryReadChannels,
    request: MemoryRequest,
    addresses: SkidBuffer<MemoryBurst>,
    waiting: Fifo<Answer>,
    /// The node's requests that have no answer yet.
    owed: Reg<Word<9>>,
    is_owed: Reg<bool>,
    has_room: Reg<bool>,
    asks: Signal<Local, bool>,
    gives: Signal<Local, bool>,
}

pins!(MemoryReads: clock, reset, mem_read, m_axi);

impl MemoryReads {
    pub fn new() -> Self {
        Self { waiting: Fifo::new(READ_ROOM), ..Self::default() }
    }
}

impl Logic for MemoryReads {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owed, is_owed, has_room);
        clock!(self, clock, request, addresses, waiting);
        self.request.reset.next = self.reset.val();
        self.request.valid.next = self.mem_read.valid.val();
        self.mem_read.ready.next = self.request.ready.val();
        self.request.address.next = self.mem_read.address.val();
        self.request.following.next = self.mem_read.following.val();
        self.has_room.d.next = self.owed.q.val() < READ_ROOM - MOST_BEATS - 1;
        self.request.may_start.next = self.has_room.q.val();
        self.addresses.reset.next = self.reset.val();
        Source::<MemoryBurst>::join(&mut self.request.bursts, &mut self.addresses.incoming);
        self.m_axi.arvalid.next = self.addresses.out.valid.val();
        self.addresses.out.ready.next = self.m_axi.arready.val();
        self.m_axi.arid.next = false;
        self.m_axi.araddr.next =
            bits::<40>(self.addresses.out.data.val().word_address) << WORD_EXPONENT;
        self.m_axi.arlen.next = bits::<8>(self.addresses.out.data.val().beats);
        self.m_axi.arsize.next = WORD_EXPONENT.into();
        self.m_axi.arburst.next = BurstKind::Incrementing;
        self.m_axi.arcache.next = MEMORY_CACHE.into();
        self.m_axi.arprot.next = MEMORY_PROTECTION.into();

        self.m_axi.rready.next = true;
        self.waiting.reset.next = self.reset.val();
        self.waiting.push.next = self.m_axi.rvalid.val() && self.is_owed.q.val();
        self.waiting.push_data.next.data = self.m_axi.rdata.val();
        self.waiting.push_data.next.error = self.m_axi.rresp.val() != Response::Okay;
        self.waiting.out.ready.next = !self.is_owed.q.val() || self.mem_read.data_ready.val();
        self.mem_read.data_valid.next = self.is_owed.q.val() && self.waiting.out.valid.val();
        self.mem_read.data.next = self.waiting.out.data.val().data;
        self.mem_read.error.next = self.waiting.out.data.val().error;
        self.asks.next = self.mem_read.valid.val() && self.request.ready.val();
        self.gives.next = self.mem_read.data_valid.val() && self.mem_read.data_ready.val();
        self.owed.d.next = self.owed.q.val() + self.asks.val() - self.gives.val();
        self.is_owed.d.next =
            self.asks.val() || self.owed.q.val() > 1 || (self.is_owed.q.val() && !self.gives.val());

        if self.reset.val() {
            self.owed.d.next = 0.into();
            self.is_owed.d.next = false;
        }
    }
}
