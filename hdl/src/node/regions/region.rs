//! One region.

use crate::Config;
use crate::node::records::Access;
use crate::prelude::*;

layout! {
    /// All of a region but its bounds.
    pub struct Grant {
        key: Word<8>,
        /// A bit for each node.
        initiators: Word<32>,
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
pub struct Region {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub load: Signal<In, bool>,
    /// Its first address, and the first that is past it.
    pub new_base: Signal<In, Word<40>>,
    pub new_limit: Signal<In, Word<40>>,
    pub new_grant: Signal<In, Grant>,
    pub access: Signal<In, Access>,
    pub allows: Signal<Out, bool>,
    base: Reg<Word<40>>,
    limit: Reg<Word<40>>,
    grant: Reg<Grant>,
    is_allowed: Reg<bool>,
    initiators: Signal<Local, Word<32>>,
}

impl Region {
    pub fn new(config: &Config) -> Self {
        let [base, limit] = [config.address_bits; 2].map(Reg::narrow);
        Self { base, limit, ..Self::default() }
    }
}

impl Logic for Region {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, base, limit, grant, is_allowed);
        self.initiators.next = self.grant.q.val().initiators;
        self.is_allowed.d.next = self.grant.q.val().open
            && self.access.val().key == self.grant.q.val().key
            && self.initiators.val().get_bit(self.access.val().node)
            && (self.grant.q.val().read || !self.access.val().read)
            && (self.grant.q.val().write || !self.access.val().write)
            && (self.grant.q.val().atomic || !self.access.val().atomic)
            && self.access.val().first >= self.base.q.val()
            && (self.access.val().last < self.limit.q.val() || self.grant.q.val().endless);
        self.allows.next = self.is_allowed.q.val();
        if self.load.val() {
            self.base.d.next = self.new_base.val();
            self.limit.d.next = self.new_limit.val();
            self.grant.d.next = self.new_grant.val();
        }
        if self.reset.val() {
            self.grant.d.next.open = false;
        }
    }
}
