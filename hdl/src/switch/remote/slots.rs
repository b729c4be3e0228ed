//! The chunks that have been admitted to one node.

use crate::Config;
use crate::common::{LowestSet, OneHotIndex, Table, many};
use crate::prelude::*;
use crate::wire::Permit;

layout! {
    /// What a slot is given for.
    pub struct Admitted {
        permit: Permit,
        source: Word<10>,
        tag: Word<6>,
        /// The chunk's words, less one.
        span: Word<5>,
        is_write: bool,
    }
}

bus! {
    /// The giving of slots, from the admitter's side.
    pub struct Allocation / AllocationSide {
        /// A slot is vacant, and the permit for it. It is low in the cycle after `allocates`.
        has_slot: In = bool,
        permit: In = Permit,
        /// An operation. A cycle later: its source may have no further slot; it has one itself.
        source: Out = Word<10>,
        tag: Out = Word<6>,
        is_write: Out = bool,
        has_share: In = bool,
        has_operation: In = bool,
        /// That operation takes a slot. Its source has stood for two cycles.
        allocates: Out = bool,
        admitted: Out = Admitted,
    }
}

layout! {
    /// What happens to slots in this cycle, as masks.
    pub struct SlotEvents {
        /// Its chunk starts to arrive; has wholly arrived; is withdrawn.
        started: Word<16>,
        ended: Word<16>,
        withdrawn: Word<16>,
        /// Its chunk will never come.
        voided: Word<16>,
    }

    /// How the slots stand, as masks.
    pub struct SlotStates {
        occupied: Word<16>,
        /// Its chunk has yet to come; is wholly there; will never come; was withdrawn while it was taken.
        awaited: Word<16>,
        whole: Word<16>,
        lost: Word<16>,
        revoked: Word<16>,
        /// No earlier chunk from its source is still to be delivered; and its own has begun to arrive.
        first: Word<16>,
        ready: Word<16>,
    }
}

/// Each admitted chunk has a slot until it has been delivered, so it never waits in a spine for its
/// destination. A slot follows the earlier ones of its source, which puts the chunks of a pair of nodes back in
/// order, whichever spines they took. Those of different sources pass each other.
///
/// The last quarter of the slots is for sources that have none, so that one which is slow can't take all.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Slots {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub allocation: AllocationSide,
    pub events: Signal<In, SlotEvents>,
    /// Masks: the slots that are being delivered, and those that fall vacant.
    pub taken: Signal<In, Word<16>>,
    pub freed: Signal<In, Word<16>>,
    pub states: Signal<Out, SlotStates>,
    /// The chunk of this permit is given up.
    pub gives_up: Signal<In, bool>,
    pub given_up: Signal<In, Permit>,
    first_vacant: LowestSet,
    vacant_index: OneHotIndex,
    occupied: Reg<Word<16>>,
    awaited: Reg<Word<16>>,
    arrived: Reg<Word<16>>,
    whole: Reg<Word<16>>,
    lost: Reg<Word<16>>,
    revoked: Reg<Word<16>>,
    /// The slots that their followers wait for, and those that wait for none.
    undelivered: Reg<Word<16>>,
    unblocked: Reg<Word<16>>,
    /// For each slot: its operation, and the slots that it follows.
    sources: Vec<Reg<Word<10>>>,
    tags: Vec<Reg<Word<7>>>,
    earlier: Vec<Reg<Word<16>>>,
    /// The slots of the source that is asked about, and those of its tag.
    same_source: Reg<Word<16>>,
    same_tag: Reg<Word<16>>,
    /// The lowest vacant slot; there is one; it is one of the last.
    next_slot: Reg<Word<4>>,
    has_vacancy: Reg<bool>,
    is_scarce: Reg<bool>,
    /// They are scarce, and that source has one of the lower eight; one of the upper.
    has_low_share: Reg<bool>,
    has_high_share: Reg<bool>,
    serial: Reg<Word<8>>,
    losses: Table<Word<4>>,
    every_slot: Param<Word<16>>,
    common_slots: Param<Word<16>>,
    operation: Signal<Local, Word<7>>,
    entering: Signal<Local, Word<16>>,
    from_source: Signal<Local, Word<16>>,
    of_tag: Signal<Local, Word<16>>,
    leading: Signal<Local, Word<16>>,
}

impl Slots {
    pub fn new(config: &Config) -> Self {
        let count = config.admissions;
        let [occupied, awaited, arrived, whole, lost, revoked] = [count; 6].map(Reg::narrow);
        let [undelivered, unblocked, same_source, same_tag] = [count; 4].map(Reg::narrow);
        let states = Self { occupied, awaited, arrived, whole, lost, revoked, ..Self::default() };
        Self {
            undelivered,
            unblocked,
            sources: (0..count).map(|_| Reg::narrow(config.peer_bits())).collect(),
            tags: (0..count).map(|_| Reg::narrow(config.tag_bits() + 1)).collect(),
            earlier: many(count),
            same_source,
            losses: Table::new(count),
            same_tag,
            every_slot: Param::new(Word::ones(count)),
            common_slots: Param::new(Word::ones(config.common_admissions())),
            ..states
        }
    }
}

impl Logic for Slots {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, occupied, awaited, arrived, whole, lost, revoked, undelivered);
        dff_setup!(self, clock, unblocked, same_source, same_tag, next_slot, has_vacancy);
        dff_setup!(self, clock, is_scarce, has_low_share, has_high_share, serial);
        clock!(self, clock, losses);
        self.losses.write.next = self.gives_up.val();
        self.losses.write_address.next = bits::<16>(self.given_up.val().slot);
        self.losses.write_data.next = self.given_up.val().losses + 1;
        self.losses.read_address.next = bits::<16>(self.next_slot.q.val());
        self.first_vacant.mask.next = bits::<32>(!self.occupied.q.val() & self.every_slot.val());
        self.vacant_index.mask.next = bits::<64>(self.first_vacant.lowest.val());
        self.next_slot.d.next = bits::<4>(self.vacant_index.position.val());
        self.has_vacancy.d.next = (!self.occupied.q.val() & self.every_slot.val()).any()
            && !self.allocation.allocates.val();
        self.is_scarce.d.next = !(!self.occupied.q.val() & self.common_slots.val()).any();
        self.serial.d.next = self.serial.q.val() + self.allocation.allocates.val();
        self.allocation.has_slot.next = self.has_vacancy.q.val();
        self.allocation.permit.next.slot = self.next_slot.q.val();
        self.allocation.permit.next.losses = self.losses.read_data.val();
        self.allocation.permit.next.serial = self.serial.q.val();
        self.allocation.has_share.next = self.has_low_share.q.val() || self.has_high_share.q.val();
        self.allocation.has_operation.next =
            (self.same_source.q.val() & self.same_tag.q.val() & !self.lost.q.val()).any();

        self.entering.next = bits::<16>(self.allocation.allocates.val())
            << self.allocation.admitted.val().permit.slot;
        self.operation.next =
            (bits::<7>(self.allocation.tag.val()) << 1) | bits::<7>(self.allocation.is_write.val());
        self.from_source.next = 0.into();
        self.of_tag.next = 0.into();
        self.leading.next = 0.into();
        for s in 0..self.earlier.len() {
            dff_setup!(self, clock, sources[s], tags[s], earlier[s]);
            self.from_source.next = self
                .from_source
                .val()
                .replace_bit(s, self.sources[s].q.val() == self.allocation.source.val());
            self.of_tag.next =
                self.of_tag.val().replace_bit(s, self.tags[s].q.val() == self.operation.val());
            self.leading.next = self
                .leading
                .val()
                .replace_bit(s, !(self.earlier[s].q.val() & self.undelivered.q.val()).any());
            // A vacant slot follows whatever is asked about, which keeps `allocates` off these registers.
            self.earlier[s].d.next = self.earlier[s].q.val() & self.occupied.q.val();
            if !self.occupied.q.val().get_bit(s) {
                self.sources[s].d.next = self.allocation.source.val();
                self.tags[s].d.next = self.operation.val();
                self.earlier[s].d.next = self.same_source.q.val().replace_bit(s, false);
            }
        }
        self.from_source.next = self.from_source.val() & self.occupied.q.val();
        self.same_source.d.next = self.from_source.val();
        self.has_low_share.d.next =
            self.is_scarce.q.val() && self.from_source.val().get_bits::<8>(0).any();
        self.has_high_share.d.next =
            self.is_scarce.q.val() && self.from_source.val().get_bits::<8>(8).any();
        self.same_tag.d.next = self.of_tag.val();
        self.unblocked.d.next = self.leading.val();
        self.undelivered.d.next = self.occupied.q.val()
            & !self.lost.q.val()
            & !(self.taken.val() & self.whole.q.val() & !self.revoked.q.val());

        self.occupied.d.next = self.entering.val() | (self.occupied.q.val() & !self.freed.val());
        self.awaited.d.next = self.entering.val()
            | self.events.val().withdrawn
            | (self.awaited.q.val() & !self.events.val().started & !self.events.val().voided);
        self.arrived.d.next = self.events.val().started
            | (self.arrived.q.val() & !self.events.val().withdrawn & !self.freed.val());
        self.whole.d.next = self.events.val().ended | (self.whole.q.val() & self.occupied.q.val());
        self.lost.d.next = (self.lost.q.val() & !self.freed.val())
            | (self.events.val().voided & self.awaited.q.val() & !self.events.val().started);
        self.revoked.d.next =
            self.events.val().withdrawn | (self.revoked.q.val() & self.taken.val());
        self.states.next.occupied = self.occupied.q.val();
        self.states.next.awaited = self.awaited.q.val();
        self.states.next.whole = self.whole.q.val();
        self.states.next.lost = self.lost.q.val();
        self.states.next.revoked = self.revoked.q.val();
        self.states.next.first = self.unblocked.q.val();
        self.states.next.ready = self.unblocked.q.val() & self.arrived.q.val();
        if self.reset.val() {
            self.occupied.d.next = 0.into();
            self.awaited.d.next = 0.into();
            self.arrived.d.next = 0.into();
            self.lost.d.next = 0.into();
        }
    }
}
