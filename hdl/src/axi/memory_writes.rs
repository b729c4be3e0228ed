//! The write channels of the manager port.

use super::memory_request::{MEMORY_CACHE, MEMORY_PROTECTION, MemoryBurst, MemoryRequest};
use super::{BurstKind, Response};
use crate::Config;
use crate::common::{Queue, RegSlice};
use crate::node::MemoryWriteSide;
use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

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

layout! {
    struct WriteBeat {
        data: Word<64>,
        strobe: Word<8>,
        last: bool,
    }
}

/// Places the node's chunks with AXI bursts, straight from its CRC hold. W has a queue of two beats, which
/// keeps WREADY from the node and a waiting beat's strobes from changing. A chunk is done when its last burst is answered.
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
    addresses: RegSlice<MemoryBurst>,
    beats: Queue<WriteBeat>,
    /// For each burst without a response, the newest in bit 1: whether it ends a chunk.
    endings: Reg<Word<17>>,
    unanswered: Reg<Word<5>>,
    done: Reg<bool>,
    failed: Reg<bool>,
    takes: Signal<Local, bool>,
    answered: Signal<Local, bool>,
}

pins!(MemoryWrites: clock, reset, mem_write, m_axi);

impl MemoryWrites {
    pub fn new(config: &Config) -> Self {
        Self { beats: Queue::new(config, 2), ..Self::default() }
    }
}

impl Logic for MemoryWrites {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, endings, unanswered, done, failed);
        clock!(self, clock, request, addresses, beats);
        self.mem_write.ready.next = self.beats.incoming.ready.val() && self.request.ready.val();
        self.takes.next = self.mem_write.valid.val() && self.mem_write.ready.val();
        self.request.reset.next = self.reset.val();
        self.request.valid.next = self.mem_write.valid.val() && self.beats.incoming.ready.val();
        self.request.address.next = self.mem_write.address.val();
        self.request.following.next = self.mem_write.following.val();
        self.request.may_start.next = self.unanswered.q.val() < MOST_UNANSWERED;
        self.addresses.reset.next = self.reset.val();
        Source::<MemoryBurst>::join(&mut self.request.bursts, &mut self.addresses.incoming);
        self.m_axi.awvalid.next = self.addresses.out.valid.val();
        self.addresses.out.ready.next = self.m_axi.awready.val();
        self.m_axi.awid.next = false;
        self.m_axi.awaddr.next =
            bits::<40>(self.addresses.out.data.val().word_address) << WORD_EXPONENT;
        self.m_axi.awlen.next = bits::<8>(self.addresses.out.data.val().beats);
        self.m_axi.awsize.next = WORD_EXPONENT.into();
        self.m_axi.awburst.next = BurstKind::Incrementing;
        self.m_axi.awcache.next = MEMORY_CACHE.into();
        self.m_axi.awprot.next = MEMORY_PROTECTION.into();

        self.beats.reset.next = self.reset.val();
        self.beats.incoming.valid.next = self.mem_write.valid.val() && self.request.ready.val();
        self.beats.incoming.data.next.data = self.mem_write.data.val();
        self.beats.incoming.data.next.strobe = self.mem_write.strobe.val();
        self.beats.incoming.data.next.last = self.request.is_last.val();
        self.m_axi.wvalid.next = self.beats.out.valid.val();
        self.beats.out.ready.next = self.m_axi.wready.val();
        self.m_axi.wdata.next = self.beats.out.data.val().data;
        self.m_axi.wstrb.next = self.beats.out.data.val().strobe;
        self.m_axi.wlast.next = self.beats.out.data.val().last;

        self.m_axi.bready.next = true;
        self.answered.next = self.m_axi.bvalid.val() && self.unanswered.q.val().any();
        self.unanswered.d.next = self.unanswered.q.val() - self.answered.val();
        if self.takes.val() && self.request.is_last.val() {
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
            self.done.d.next = false;
            self.failed.d.next = false;
        }
    }
}
