//! The slots that one port's eager writes wait in.

use crate::Config;
use crate::common::{LowestSet, OneHotIndex};
use crate::prelude::*;
use crate::switch::port::EagerOffer;
use crate::switch::voq::Demand;

/// Gives each eager write a slot, and offers the oldest whose destination would take one. So none waits
/// for another destination.
///
/// One is stale when it has seen two ticks, its link has fallen, or its tag is used again, so that no later
/// copy overtakes it. It is then dropped unless it has begun to cross, as it is if its destination goes dark.
///
/// Latency: 1 cycle from /MS/ to `offer`. Back-pressure: none; one that finds no slot is dropped.
#[derive(Default, LogicBlock, Settle)]
pub struct EagerSlots {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    /// The destinations that would take one, and those that one waits for.
    pub open: Signal<In, Word<32>>,
    pub waiting: Signal<Out, Word<32>>,
    /// One starts to arrive, for the peer and with the tag of `demand`; a message ends; one has stalled.
    pub arrives: Signal<In, bool>,
    pub ends: Signal<In, bool>,
    pub is_stalled: Signal<In, bool>,
    pub supersede: Signal<In, bool>,
    pub demand: Signal<In, Demand>,
    /// It gets the slot `next_index`, or none.
    pub accepted: Signal<Out, bool>,
    pub dropped: Signal<Out, bool>,
    pub next_index: Signal<Out, Word<4>>,
    /// The tag of `demand` has a slot. So many are vacant.
    pub is_queued: Signal<Out, bool>,
    pub vacant: Signal<Out, Word<4>>,
    pub offer: EagerOffer,
    /// The one in slot `current` has begun to cross; has been withdrawn; is stale.
    pub current: Signal<In, Word<4>>,
    pub started: Signal<In, bool>,
    pub withdrawn: Signal<In, bool>,
    pub is_stale: Signal<Out, bool>,
    /// The one in slot `emptied` has wholly crossed.
    pub left: Signal<In, bool>,
    pub emptied: Signal<In, Word<4>>,
    first_vacant: LowestSet,
    vacant_index: OneHotIndex,
    oldest_index: OneHotIndex,
    /// Masks of slots: those that hold anything; wait to cross; could cross; are still arriving; is next.
    occupied: Reg<Word<8>>,
    unsent: Reg<Word<8>>,
    ready: Reg<Word<8>>,
    filling: Reg<Word<8>>,
    next_slot: Reg<Word<8>>,
    /// Those that have seen a tick, and are stale.
    aged: Reg<Word<8>>,
    stale: Reg<Word<8>>,
    /// For each slot: its destination, its tag, and the slots that were filled before it.
    destination: Vec<Reg<Word<32>>>,
    tag: Vec<Reg<Word<6>>>,
    older: Vec<Reg<Word<8>>>,
    wanted: Reg<Word<32>>,
    current_stale: Reg<bool>,
    entering: Signal<Local, Word<8>>,
    same_tag: Signal<Local, Word<8>>,
    admitted: Signal<Local, Word<8>>,
    dark: Signal<Local, Word<8>>,
    oldest: Signal<Local, Word<8>>,
    destinations: Signal<Local, Word<32>>,
    withheld: Signal<Local, Word<8>>,
    abandoned: Signal<Local, Word<8>>,
    expiring: Signal<Local, Word<8>>,
}

impl EagerSlots {
    pub fn new(config: &Config) -> Self {
        let (slots, ports) = (config.eager_slots, config.ports);
        let [occupied, unsent, ready, filling, next_slot, aged, stale] =
            [slots; 7].map(Reg::narrow);
        Self {
            occupied,
            unsent,
            ready,
            filling,
            next_slot,
            aged,
            stale,
            destination: (0..slots).map(|_| Reg::narrow(ports)).collect(),
            tag: (0..slots).map(|_| Reg::narrow(config.tag_bits())).collect(),
            older: (0..slots).map(|_| Reg::narrow(slots)).collect(),
            wanted: Reg::narrow(ports),
            ..Self::default()
        }
    }
}

impl Logic for EagerSlots {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, occupied, unsent, ready, filling, next_slot, aged, stale, wanted);
        dff_setup!(self, clock, current_stale);
        self.vacant_index.mask.next = bits::<64>(self.next_slot.q.val());
        self.next_index.next = bits::<4>(self.vacant_index.position.val());
        self.accepted.next = self.arrives.val() && self.next_slot.q.val().any();
        self.dropped.next = self.arrives.val() && !self.next_slot.q.val().any();
        self.entering.next = 0.into();
        if self.arrives.val() {
            self.entering.next = self.next_slot.q.val();
            self.filling.d.next = self.next_slot.q.val();
        } else if self.ends.val() {
            self.filling.d.next = 0.into();
        }

        self.same_tag.next = 0.into();
        self.admitted.next = 0.into();
        self.dark.next = 0.into();
        self.oldest.next = 0.into();
        self.destinations.next = 0.into();
        self.offer.destination.next = 0.into();
        self.vacant.next = 0.into();
        for slot in 0..self.older.len() {
            dff_setup!(self, clock, destination[slot], tag[slot], older[slot]);
            self.same_tag.next = self
                .same_tag
                .val()
                .replace_bit(slot, self.tag[slot].q.val() == self.demand.val().tag);
            self.admitted.next = self
                .admitted
                .val()
                .replace_bit(slot, (self.destination[slot].q.val() & self.open.val()).any());
            self.dark.next = self
                .dark
                .val()
                .replace_bit(slot, !(self.destination[slot].q.val() & self.links_up.val()).any());
            if self.unsent.q.val().get_bit(slot) && !self.stale.q.val().get_bit(slot) {
                self.destinations.next = self.destinations.val() | self.destination[slot].q.val();
            }
            if self.ready.q.val().get_bit(slot)
                && !(self.ready.q.val() & self.older[slot].q.val()).any()
            {
                self.oldest.next = self.oldest.val().replace_bit(slot, true);
                self.offer.destination.next =
                    self.offer.destination.val() | self.destination[slot].q.val();
            }
            // A vacant slot follows whatever arrives, which keeps the checks off these registers.
            self.older[slot].d.next = self.older[slot].q.val() & self.occupied.q.val();
            if !self.occupied.q.val().get_bit(slot) {
                self.destination[slot].d.next = self.demand.val().peer;
                self.tag[slot].d.next = self.demand.val().tag;
                self.older[slot].d.next = self.occupied.q.val();
            }
            self.vacant.next = self.vacant.val() + !self.occupied.q.val().get_bit(slot);
        }
        // A slot past the last looks vacant, but `next_slot` has no bit for it.
        self.first_vacant.mask.next = bits::<32>(!self.occupied.q.val());
        self.next_slot.d.next = bits::<8>(self.first_vacant.lowest.val());
        self.wanted.d.next = self.destinations.val();
        self.waiting.next = self.wanted.q.val();
        self.is_queued.next = (self.same_tag.val() & self.occupied.q.val()).any();
        self.oldest_index.mask.next = bits::<64>(self.oldest.val());
        self.offer.index.next = bits::<4>(self.oldest_index.position.val());
        self.offer.ready.next = self.ready.q.val();

        self.withheld.next = self.stale.q.val();
        if self.is_stalled.val() {
            self.withheld.next = self.stale.q.val() | self.filling.q.val();
        }
        self.ready.d.next = self.unsent.q.val() & self.admitted.val() & !self.withheld.val();
        if (self.demand.val().peer & self.open.val()).any() {
            self.ready.d.next = (self.unsent.q.val() & self.admitted.val() & !self.withheld.val())
                | self.entering.val();
        }
        self.abandoned.next = 0.into();
        if !self.offer.is_claimed.val() {
            self.abandoned.next = self.unsent.q.val()
                & self.stale.q.val()
                & !self.filling.q.val()
                & !self.ready.q.val();
        }
        self.unsent.d.next = (self.entering.val()
            | (self.unsent.q.val() & !self.abandoned.val())
            | (bits::<8>(self.withdrawn.val()) << self.current.val()))
            & !(bits::<8>(self.started.val()) << self.current.val());
        self.occupied.d.next = self.entering.val()
            | (self.occupied.q.val()
                & !self.abandoned.val()
                & !(bits::<8>(self.left.val()) << self.emptied.val()));

        self.aged.d.next = self.aged.q.val() & self.occupied.q.val();
        self.expiring.next = self.dark.val();
        if self.tick.val() {
            self.aged.d.next = self.occupied.q.val();
            self.expiring.next = self.expiring.val() | self.aged.q.val();
        }
        if self.supersede.val() {
            self.expiring.next = self.expiring.val() | self.same_tag.val();
        }
        self.stale.d.next = self.occupied.q.val();
        if self.link_up.val() {
            self.stale.d.next = self.occupied.q.val() & (self.stale.q.val() | self.expiring.val());
        }
        self.current_stale.d.next = self.stale.q.val().get_bit(self.current.val());
        self.is_stale.next = self.current_stale.q.val();

        if self.reset.val() {
            self.occupied.d.next = 0.into();
            self.unsent.d.next = 0.into();
            self.ready.d.next = 0.into();
            self.filling.d.next = 0.into();
        }
    }
}
