//! Who may do what, in which parts of this node's memory.

use super::records::Access;
use crate::Config;
use crate::common::{Backlog, LessThan, Table};
use crate::node::ports::RegionPort;
use crate::prelude::*;

constants! {
    /// A bank of initiators has 2 to this power nodes.
    BANK_EXPONENT = 5;
}

layout! {
    /// All of a region but its bounds and its initiators.
    struct Rights {
        key: Word<8>,
        read: bool,
        write: bool,
        atomic: bool,
        open: bool,
        /// It reaches the top of the address space, whatever its limit says.
        endless: bool,
    }
}

/// Holds one region, and judges each access against it.
///
/// Latency: `allows` describes the access of the cycle before.
#[derive(Default, LogicBlock, Settle)]
struct Region {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// Bank 0 comes with all the rest.
    pub load: Signal<In, bool>,
    pub bank: Signal<In, Word<4>>,
    pub new_initiators: Signal<In, Word<32>>,
    /// Its first address, and the first that is past it.
    pub new_base: Signal<In, Word<40>>,
    pub new_limit: Signal<In, Word<40>>,
    pub new_rights: Signal<In, Rights>,
    pub access: Signal<In, Access>,
    pub allows: Signal<Out, bool>,
    initiators: Table<Word<32>>,
    below_base: LessThan,
    below_limit: LessThan,
    banks: Reg<Word<16>>,
    base: Reg<Word<40>>,
    limit: Reg<Word<40>>,
    rights: Reg<Rights>,
    has_initiator: Reg<bool>,
    has_rights: Reg<bool>,
    starts_within: Reg<bool>,
    ends_within: Reg<bool>,
    was_endless: Reg<bool>,
    asked_bank: Signal<Local, Word<5>>,
}

impl Region {
    fn new(config: &Config) -> Self {
        let [base, limit] = [config.address_bits; 2].map(Reg::narrow);
        let banks = config.initiator_banks();
        let (initiators, banks) = (Table::new(banks), Reg::narrow(banks));
        Self { initiators, banks, base, limit, ..Self::default() }
    }
}

impl Logic for Region {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, banks, base, limit, rights, has_initiator, has_rights);
        dff_setup!(self, clock, starts_within, ends_within, was_endless);
        clock!(self, clock, initiators);
        self.asked_bank.next = self.access.val().node.get_bits::<5>(BANK_EXPONENT);
        self.initiators.read_address.next = bits::<16>(self.asked_bank.val());
        self.has_initiator.d.next =
            self.initiators.read_data.val().get_bit(self.access.val().node.get_bits::<5>(0));
        self.has_rights.d.next = self.rights.q.val().open
            && self.banks.q.val().get_bit(self.asked_bank.val())
            && self.access.val().key == self.rights.q.val().key
            && (self.rights.q.val().read || !self.access.val().read)
            && (self.rights.q.val().write || !self.access.val().write)
            && (self.rights.q.val().atomic || !self.access.val().atomic);
        self.below_base.left.next = bits::<41>(self.access.val().first);
        self.below_base.right.next = bits::<41>(self.base.q.val());
        self.starts_within.d.next = !self.below_base.holds.val();
        self.below_limit.left.next = bits::<41>(self.access.val().last);
        self.below_limit.right.next = bits::<41>(self.limit.q.val());
        self.ends_within.d.next = self.below_limit.holds.val();
        self.was_endless.d.next = self.rights.q.val().endless;
        self.allows.next = self.has_initiator.q.val()
            && self.has_rights.q.val()
            && self.starts_within.q.val()
            && (self.ends_within.q.val() || self.was_endless.q.val());

        self.initiators.write.next = self.load.val();
        self.initiators.write_address.next = bits::<16>(self.bank.val());
        self.initiators.write_data.next = self.new_initiators.val();
        if self.load.val() && self.bank.val().any() {
            self.banks.d.next = self.banks.q.val().replace_bit(self.bank.val(), true);
        } else if self.load.val() {
            self.banks.d.next = 1.into();
            self.base.d.next = self.new_base.val();
            self.limit.d.next = self.new_limit.val();
            self.rights.d.next = self.new_rights.val();
        }
        if self.reset.val() {
            self.rights.d.next.open = false;
        }
    }
}

/// The protection capability: allows an access that lies wholly within one region, has its key, and
/// comes from one of its initiators with the rights that it needs. After reset it allows nothing.
///
/// Latency: `allowed` describes the access of the cycle before, and a change counts from the next cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Regions {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub user: RegionPort,
    /// `user.initiators` starts at 32 times this.
    pub bank: Signal<In, Word<4>>,
    pub access: Signal<In, Access>,
    pub allowed: Signal<Out, bool>,
    /// A read request or a write chunk joins its queue, or the oldest is done with the memory.
    pub request_queued: Signal<In, bool>,
    pub request_done: Signal<In, bool>,
    pub chunk_queued: Signal<In, bool>,
    pub chunk_done: Signal<In, bool>,
    region: Vec<Region>,
    requests: Backlog,
    chunks: Backlog,
    /// A change, as it ages. What is queued in the cycle after it was still judged by the old rights.
    changed: Reg<Word<2>>,
    address_bits: Param<Word<6>>,
    banks: Param<Word<5>>,
    limit: Signal<Local, Word<42>>,
    rights: Signal<Local, Rights>,
}

impl Regions {
    pub fn new(config: &Config) -> Self {
        Self {
            region: (0..config.regions).map(|_| Region::new(config)).collect(),
            address_bits: Param::new(config.address_bits),
            banks: Param::new(config.initiator_banks()),
            ..Self::default()
        }
    }
}

impl Logic for Regions {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, changed);
        clock!(self, clock, requests, chunks);
        // A region stores only the address bits of its configuration, and must not wrap round.
        self.limit.next = bits::<42>(self.user.base.val()) + bits::<42>(self.user.length.val());
        self.rights.next.key = self.user.key.val();
        self.rights.next.read = self.user.read.val();
        self.rights.next.write = self.user.write.val();
        self.rights.next.atomic = self.user.atomic.val();
        self.rights.next.open = !(self.user.base.val() >> self.address_bits.val()).any();
        self.rights.next.endless = (self.limit.val() >> self.address_bits.val()).any();
        self.allowed.next = false;
        for i in 0..self.region.len() {
            clock!(self, clock, region[i]);
            self.region[i].reset.next = self.reset.val();
            self.region[i].load.next = self.user.valid.val()
                && self.user.slot.val() == i
                && bits::<5>(self.bank.val()) < self.banks.val();
            self.region[i].bank.next = self.bank.val();
            self.region[i].new_initiators.next = self.user.initiators.val();
            self.region[i].new_base.next = self.user.base.val();
            self.region[i].new_limit.next = self.limit.val().get_bits::<40>(0);
            self.region[i].new_rights.next = self.rights.val();
            self.region[i].access.next = self.access.val();
            if self.region[i].allows.val() {
                self.allowed.next = true;
            }
        }

        self.changed.d.next = (self.changed.q.val() << 1) | bits::<2>(self.user.valid.val());
        self.requests.reset.next = self.reset.val();
        self.requests.enter.next = self.request_queued.val();
        self.requests.leave.next = self.request_done.val();
        self.requests.mark.next = self.changed.q.val().get_bit(1);
        self.chunks.reset.next = self.reset.val();
        self.chunks.enter.next = self.chunk_queued.val();
        self.chunks.leave.next = self.chunk_done.val();
        self.chunks.mark.next = self.changed.q.val().get_bit(1);
        self.user.settling.next =
            self.changed.q.val().any() || self.requests.marked.val() || self.chunks.marked.val();
        if self.reset.val() {
            self.changed.d.next = 0.into();
        }
    }
}
