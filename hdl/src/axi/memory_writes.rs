//! The write channels of the manager port.

use super::memory_request::MemoryRequest;
use super::{BurstKind, Response};
use crate::node::MemoryWriteSide;
use crate::prelude::*;

constants! {
    /// Bursts that may await their response.
    pub(crate) MOST_UNANSWERED = 16;
}

bus! {
    /// AW, W and B, as a manager with one ID has them.
    pub struct MemoryWriteChannels {
        awvalid: Out = bool,
        awready: In = bool,
        awid: Out = bool,
        awaddr: Out = Word<40>,
        awlen: Out = Word<8>,
        awsize: Out = Word<3>,
        awburst: Out = BurstKind,
        awcache: Out = Word<4>,
        awprot: Out = Word<3>,
        wvalid: Out = bool,
        wready: In = bool,
        wdata: Out = Word<64>,
        wstrb: Out = Word<8>,
        wlast: Out = bool,
        bvalid: In = bool,
        bready: Out = bool,
        bid: In = bool,
        bresp: In = Response,
    }
}

/// Places the node's chunks with AXI bursts, straight from its CRC hold. W has one register, as AXI
/// forbids the strobes of a waiting beat to change. A chunk is done when its last burst is answered.
/// A response that comes while none is awaited is dropped.
///
/// Latency: 1 cycle to AW and W, which never wait for each other, and 1 from B.
/// Back-pressure: the node's word waits for W.
#[derive(Default, LogicBlock, Settle)]
pub struct MemoryWrites {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub mem_write: MemoryWriteSide,
    pub m_axi: MemoryWriteChannels,
    request: MemoryRequest,
    /// For each burst without a response, the newest in bit 1: whether it ends a chunk.
    endings: Reg<Word<17>>,
    unanswered: Reg<Word<5>>,
    beat_valid: Reg<bool>,
    data: Reg<Word<64>>,
    strobe: Reg<Word<8>>,
    last: Reg<bool>,
    done: Reg<bool>,
    failed: Reg<bool>,
    vacant: Signal<Local, bool>,
    answered: Signal<Local, bool>,
}

pins!(MemoryWrites: clock, reset, mem_write, m_axi);

impl Logic for MemoryWrites {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, endings, unanswered, beat_valid, data, strobe, last, done, failed);
        clock!(self, clock, request);
        self.vacant.next = !self.beat_valid.q.val() || self.m_axi.wready.val();
        self.mem_write.ready.next = self.vacant.val() && self.request.ready.val();
        self.request.reset.next = self.reset.val();
        self.request.address.next = self.mem_write.address.val();
        self.request.following.next = self.mem_write.following.val();
        self.request.may_start.next = self.unanswered.q.val() < MOST_UNANSWERED;
        self.request.take.next = self.mem_write.valid.val() && self.mem_write.ready.val();
        self.m_axi.awvalid.next = self.request.axvalid.val();
        self.request.axready.next = self.m_axi.awready.val();
        self.m_axi.awid.next = false;
        self.m_axi.awaddr.next = self.request.axaddr.val();
        self.m_axi.awlen.next = self.request.axlen.val();
        self.m_axi.awsize.next = self.request.axsize.val();
        self.m_axi.awburst.next = self.request.axburst.val();
        self.m_axi.awcache.next = self.request.axcache.val();
        self.m_axi.awprot.next = self.request.axprot.val();

        self.m_axi.wvalid.next = self.beat_valid.q.val();
        self.m_axi.wdata.next = self.data.q.val();
        self.m_axi.wstrb.next = self.strobe.q.val();
        self.m_axi.wlast.next = self.last.q.val();
        if self.vacant.val() {
            self.beat_valid.d.next = self.request.take.val();
            self.data.d.next = self.mem_write.data.val();
            self.strobe.d.next = self.mem_write.strobe.val();
            self.last.d.next = self.request.is_last.val();
        }

        self.m_axi.bready.next = true;
        self.answered.next = self.m_axi.bvalid.val() && self.unanswered.q.val().any();
        self.unanswered.d.next = self.unanswered.q.val() - self.answered.val();
        if self.request.take.val() && self.request.is_last.val() {
            self.endings.d.next =
                (self.endings.q.val() | bits::<17>(self.mem_write.last.val())) << 1;
            self.unanswered.d.next = self.unanswered.q.val() + !self.answered.val();
        }
        self.done.d.next =
            self.answered.val() && self.endings.q.val().get_bit(self.unanswered.q.val());
        self.failed.d.next = (self.failed.q.val() && !self.done.q.val())
            || (self.answered.val() && self.m_axi.bresp.val() != Response::Okay);
        self.mem_write.done.next = self.done.q.val();
        self.mem_write.error.next = self.failed.q.val();

        if self.reset.val() {
            self.unanswered.d.next = 0.into();
            self.beat_valid.d.next = false;
            self.done.d.next = false;
            self.failed.d.next = false;
        }
    }
}
