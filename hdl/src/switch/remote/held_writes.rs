//! The writes of one node that are known to wait at another leaf.

use crate::Config;
use crate::prelude::*;
use crate::switch::port::Parsed;
use crate::switch::uplink::RelayWord;
use crate::switch::voq::Demand;
use crate::wire::{Beat, HELD_WRITE, Kind, Relay, Start};

/// Once a write's destination has said that it holds the demand, this leaf answers that write's probes itself. So the
/// probes of an incast don't grow with its queue. It forgets a write as it is admitted or announced anew, and all
/// of them when one could have been lost: at a query, and at `forgets`.
///
/// Latency: 1 cycle from `upcoming` to `is_held`.
#[derive(Default, LogicBlock, Settle)]
pub struct HeldWrites {
    pub clock: Signal<In, Clock>,
    pub forgets: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub demand: Signal<In, Demand>,
    /// A word of any relay for this port.
    pub has_word: Signal<In, bool>,
    pub word: Signal<In, RelayWord>,
    /// The block that the parser shows in the next cycle; its tag's write is held.
    pub upcoming: Signal<In, Beat>,
    pub is_held: Signal<Out, bool>,
    held: Reg<Word<64>>,
    /// The tag of the latest relay; that is held; is admitted. All are forgotten.
    tag: Reg<Word<6>>,
    sets: Reg<bool>,
    clears: Reg<bool>,
    empties: Reg<bool>,
    found: Reg<bool>,
    relay: Signal<Local, Relay>,
    start: Signal<Local, Start>,
    has_relay: Signal<Local, bool>,
}

impl HeldWrites {
    pub fn new(config: &Config) -> Self {
        Self { held: Reg::narrow(config.tags), ..Self::default() }
    }
}

impl Logic for HeldWrites {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, tag, sets, clears, empties, found);
        self.relay.next = self.word.val().data.get_bits::<62>(0).into();
        self.has_relay.next = self.has_word.val() && self.word.val().first;
        self.tag.d.next = self.relay.val().message.tag;
        self.sets.d.next = self.has_relay.val()
            && self.relay.val().message.kind == Kind::Extended
            && (self.relay.val().permit & HELD_WRITE).any();
        self.clears.d.next = self.has_relay.val() && self.relay.val().message.kind == Kind::Grant;
        self.empties.d.next = self.forgets.val()
            || (self.has_relay.val() && self.relay.val().message.kind == Kind::End);

        self.held.d.next = (self.held.q.val()
            | (bits::<64>(self.sets.q.val()) << self.tag.q.val()))
            & !(bits::<64>(self.clears.q.val()) << self.tag.q.val())
            & !(bits::<64>(self.parsed.val().supersede) << self.demand.val().tag);
        if self.empties.q.val() {
            self.held.d.next = 0.into();
        }
        self.start.next = self.upcoming.val().data.into();
        self.found.d.next = self.held.q.val().get_bit(self.start.val().tag);
        self.is_held.next = self.found.q.val();
    }
}
