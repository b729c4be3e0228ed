//! Who may do what, in which parts of this node's memory.

mod region;

use super::ports::RegionPort;
use super::records::Access;
use crate::Config;
use crate::common::Backlog;
use crate::prelude::*;
use region::{Grant, Region};

/// The protection capability: allows an access that lies wholly within one region, has its key, and
/// comes from one of its initiators with the rights that it needs. After reset it allows nothing.
///
/// Latency: `allowed` describes the access of the cycle before, and a change counts from the next cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Regions {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub user: RegionPort,
    pub access: Signal<In, Access>,
    pub allowed: Signal<Out, bool>,
    /// An order or a write chunk joins its queue, or the oldest is done with the memory.
    pub order_queued: Signal<In, bool>,
    pub order_done: Signal<In, bool>,
    pub chunk_queued: Signal<In, bool>,
    pub chunk_done: Signal<In, bool>,
    region: Vec<Region>,
    orders: Backlog,
    chunks: Backlog,
    /// A change, as it ages. What is queued in the cycle after it was still judged by the old rights.
    changed: Reg<Word<2>>,
    address_bits: Param<Word<6>>,
    limit: Signal<Local, Word<42>>,
    grant: Signal<Local, Grant>,
}

impl Regions {
    pub fn new(config: &Config) -> Self {
        Self {
            region: (0..config.regions).map(|_| Region::new(config)).collect(),
            address_bits: Param::new(config.address_bits),
            ..Self::default()
        }
    }
}

impl Logic for Regions {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, changed);
        clock!(self, clock, orders, chunks);
        // A region stores only the address bits of its configuration, and must not wrap round.
        self.limit.next = bits::<42>(self.user.base.val()) + bits::<42>(self.user.length.val());
        self.grant.next.key = self.user.key.val();
        self.grant.next.initiators = self.user.initiators.val();
        self.grant.next.read = self.user.read.val();
        self.grant.next.write = self.user.write.val();
        self.grant.next.atomic = self.user.atomic.val();
        self.grant.next.open = !(self.user.base.val() >> self.address_bits.val()).any();
        self.grant.next.endless = (self.limit.val() >> self.address_bits.val()).any();

        self.allowed.next = false;
        for i in 0..self.region.len() {
            clock!(self, clock, region[i]);
            self.region[i].reset.next = self.reset.val();
            self.region[i].load.next = self.user.valid.val() && self.user.slot.val() == i;
            self.region[i].new_base.next = self.user.base.val();
            self.region[i].new_limit.next = self.limit.val().get_bits::<40>(0);
            self.region[i].new_grant.next = self.grant.val();
            self.region[i].access.next = self.access.val();
            if self.region[i].allows.val() {
                self.allowed.next = true;
            }
        }

        self.changed.d.next = (self.changed.q.val() << 1) | bits::<2>(self.user.valid.val());
        self.orders.reset.next = self.reset.val();
        self.orders.enter.next = self.order_queued.val();
        self.orders.leave.next = self.order_done.val();
        self.orders.mark.next = self.changed.q.val().get_bit(1);
        self.chunks.reset.next = self.reset.val();
        self.chunks.enter.next = self.chunk_queued.val();
        self.chunks.leave.next = self.chunk_done.val();
        self.chunks.mark.next = self.changed.q.val().get_bit(1);
        self.user.settling.next =
            self.changed.q.val().any() || self.orders.marked.val() || self.chunks.marked.val();
        if self.reset.val() {
            self.changed.d.next = 0.into();
        }
    }
}
