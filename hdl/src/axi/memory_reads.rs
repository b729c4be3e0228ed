//! The read channels of the manager port.

use super::memory_request::MemoryRequest;
use super::{BurstKind, Response};
use crate::common::Fifo;
use crate::node::MemoryReadSide;
use crate::prelude::*;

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
/// Latency: 1 cycle to AR, and none from R while nothing waits. Back-pressure: on requests alone.
#[derive(Default, LogicBlock, Settle)]
pub struct MemoryReads {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub mem_read: MemoryReadSide,
    pub m_axi: MemoryReadChannels,
    request: MemoryRequest,
    waiting: Fifo<Answer>,
    /// The node's requests that have no answer yet.
    owed: Reg<Word<9>>,
    is_owed: Reg<bool>,
    has_room: Reg<bool>,
    gives: Signal<Local, bool>,
    answer: Signal<Local, Answer>,
    takes: Signal<Local, bool>,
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
        clock!(self, clock, request, waiting);
        self.request.reset.next = self.reset.val();
        self.request.address.next = self.mem_read.address.val();
        self.request.following.next = self.mem_read.following.val();
        self.has_room.d.next = self.owed.q.val() < READ_ROOM - MOST_BEATS - 1;
        self.request.may_start.next = self.has_room.q.val();
        self.request.take.next = self.mem_read.valid.val() && self.request.ready.val();
        self.mem_read.ready.next = self.request.ready.val();
        self.m_axi.arvalid.next = self.request.axvalid.val();
        self.request.axready.next = self.m_axi.arready.val();
        self.m_axi.arid.next = false;
        self.m_axi.araddr.next = self.request.axaddr.val();
        self.m_axi.arlen.next = self.request.axlen.val();
        self.m_axi.arsize.next = self.request.axsize.val();
        self.m_axi.arburst.next = self.request.axburst.val();
        self.m_axi.arcache.next = self.request.axcache.val();
        self.m_axi.arprot.next = self.request.axprot.val();

        self.m_axi.rready.next = true;
        self.answer.next.data = self.m_axi.rdata.val();
        self.answer.next.error = self.m_axi.rresp.val() != Response::Okay;
        self.takes.next = self.is_owed.q.val() && self.mem_read.data_ready.val();
        self.waiting.reset.next = self.reset.val();
        self.waiting.push.next = self.m_axi.rvalid.val()
            && self.is_owed.q.val()
            && !(self.waiting.empty.val() && self.takes.val());
        self.waiting.push_data.next = self.answer.val();
        self.waiting.out.ready.next = self.takes.val();
        self.mem_read.data_valid.next = self.is_owed.q.val()
            && (self.waiting.out.valid.val()
                || (self.waiting.empty.val() && self.m_axi.rvalid.val()));
        self.mem_read.data.next = self.answer.val().data;
        self.mem_read.error.next = self.answer.val().error;
        if self.waiting.out.valid.val() {
            self.mem_read.data.next = self.waiting.out.data.val().data;
            self.mem_read.error.next = self.waiting.out.data.val().error;
        }
        self.gives.next = self.mem_read.data_valid.val() && self.mem_read.data_ready.val();
        self.owed.d.next = self.owed.q.val() + self.request.take.val() - self.gives.val();
        self.is_owed.d.next = self.request.take.val()
            || self.owed.q.val() > 1
            || (self.is_owed.q.val() && !self.gives.val());

        if self.reset.val() {
            self.owed.d.next = 0.into();
            self.is_owed.d.next = false;
        }
    }
}
