//! The writes of one node that are known to wait at another leaf.

use crate::Config;
use crate::prelude::*;
use crate::switch::port::Parsed;
use crate::switch::uplink::RelayWord;
use crate::switch::voq::Demand;
use crate::wire::{Beat, HELD_WRITE, Kind, Relay, Start};

/// Once a write's destination has said that it holds the demand, this leaf answers that write's probes itself. So the
/// probes of an incast don't grow with its queue. While other writes are being admitted it answers the first one
/// too, since waiting is then far likelier than loss.
///
/// It forgets a write as that is admitted or announced anew, and all of them when one could have been lost: at a
/// query, and at `forgets`.
///
/// Latency: 1 cycle from `upcoming` to `is_held`.
#[derive(Default, LogicBlock, Settle)]
pub struct HeldWrites {
    pub clock: Signal<In, Clock>,
    pub forgets: Signal<In, bool>,
    /// A retry period has passed.
    pub period: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub demand: Signal<In, Demand>,
    /// A word of any relay for this port.
    pub has_word: Signal<In, bool>,
    pub word: Signal<In, RelayWord>,
    /// The block that the parser shows in the next cycle; its tag's write is held.
    pub upcoming: Signal<In, Beat>,
    pub is_held: Signal<Out, bool>,
    /// Masks of tags: their write is held; has been neither admitted nor probed.
    held: Reg<Word<64>>,
    fresh: Reg<Word<64>>,
    /// A write has been admitted in this retry period; in this one or the last.
    was_admitted: Reg<bool>,
    is_busy: Reg<bool>,
    /// The tag of the latest relay; that is held; is admitted. All are forgotten.
    tag: Reg<Word<6>>,
    sets: Reg<bool>,
    clears: Reg<bool>,
    empties: Reg<bool>,
    /// Those two masks, at the tag of `upcoming`.
    is_confirmed: Reg<bool>,
    is_fresh: Reg<bool>,
    relay: Signal<Local, Relay>,
    start: Signal<Local, Start>,
    has_relay: Signal<Local, bool>,
    admitted: Signal<Local, Word<64>>,
    announced: Signal<Local, Word<64>>,
}

impl HeldWrites {
    pub fn new(config: &Config) -> Self {
        let [held, fresh] = [config.tags; 2].map(Reg::narrow);
        Self { held, fresh, ..Self::default() }
    }
}

impl Logic for HeldWrites {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, fresh, was_admitted, is_busy, tag, sets, clears, empties);
        dff_setup!(self, clock, is_confirmed, is_fresh);
        self.relay.next = self.word.val().data.get_bits::<62>(0).into();
        self.has_relay.next = self.has_word.val() && self.word.val().first;
        self.tag.d.next = self.relay.val().message.tag;
        self.sets.d.next = self.has_relay.val()
            && self.relay.val().message.kind == Kind::Extended
            && (self.relay.val().permit & HELD_WRITE).any();
        self.clears.d.next = self.has_relay.val() && self.relay.val().message.kind == Kind::Grant;
        self.empties.d.next = self.forgets.val()
            || (self.has_relay.val() && self.relay.val().message.kind == Kind::End);

        self.admitted.next = bits::<64>(self.clears.q.val()) << self.tag.q.val();
        self.announced.next = bits::<64>(self.parsed.val().supersede) << self.demand.val().tag;
        self.held.d.next = (self.held.q.val()
            | (bits::<64>(self.sets.q.val()) << self.tag.q.val()))
            & !self.admitted.val()
            & !self.announced.val();
        self.fresh.d.next = self.announced.val()
            | (self.fresh.q.val()
                & !self.admitted.val()
                & !(bits::<64>(self.parsed.val().class.notice) << self.demand.val().tag));
        if self.empties.q.val() {
            self.held.d.next = 0.into();
            self.fresh.d.next = 0.into();
        }
        self.was_admitted.d.next =
            self.clears.q.val() || (self.was_admitted.q.val() && !self.period.val());
        self.is_busy.d.next =
            self.was_admitted.q.val() || (self.is_busy.q.val() && !self.period.val());

        self.start.next = self.upcoming.val().data.into();
        self.is_confirmed.d.next = self.held.q.val().get_bit(self.start.val().tag);
        self.is_fresh.d.next =
            self.fresh.q.val().get_bit(self.start.val().tag) && self.is_busy.q.val();
        self.is_held.next = self.is_confirmed.q.val() || self.is_fresh.q.val();
    }
}
