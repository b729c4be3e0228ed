//! The slots that one port's eager writes wait in.

use super::EagerInput;
use super::moderator::Moderator;
use super::player::Slots;
use crate::Config;
use crate::link::{Advertiser, Lender};
use crate::prelude::*;
use crate::switch::matrix::many;
use crate::switch::timing::eager_batch;
use crate::wire::{EAGER_BLOCKS, EAGER_LANE, Opcode, Short, Start};

constants! {
    /// /MS/ and /MT/.
    EAGER_FRAMING = 2;
}

bus! {
    /// One source's part in the matching. Masks have a bit for each destination.
    pub struct Matching {
        waiting: Out = Word<32>,
        /// The destinations for which it has notified writes, and a short or overdue one among those.
        notified: In = Word<32>,
        notified_short: In = Word<32>,
        /// Those that have a read of it.
        reads: In = Word<32>,
        /// One-hot: the grant of the next cycle. Those for which it will go to a write.
        upcoming: In = Word<32>,
        writes_next: In = Word<32>,
        /// This cycle's grant goes to an eager write, of so many blocks.
        is_granted: Out = bool,
        blocks: Out = Word<6>,
    }
}

/// Gives each eager write a slot, shows its destination to the scheduler, and advertises the slots that
/// are free. A match serves that destination's oldest, so none waits for another destination.
///
/// An eager write and a notified one for the same destination take turns, but under SRPT a long one waits.
/// One is stale when it has seen two ticks, its link has fallen, or its tag is used again, so that no later
/// copy overtakes it. It is then dropped unless it has been matched, as it is if its destination goes dark.
///
/// Latency: 1 cycle from /MS/ to `waiting`.
#[derive(Default, LogicBlock, Settle)]
pub struct Stash {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub srpt: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    pub inbound: EagerInput,
    pub matching: Matching,
    pub credits: Source<Short>,
    pub slots: Slots,
    lender: Lender,
    moderator: Moderator,
    /// Masks of slots: those that wait for a match; for the crossbar; that hold anything.
    unmatched: Reg<Word<8>>,
    matched: Reg<Word<8>>,
    occupied: Reg<Word<8>>,
    /// Those that have seen a tick, and two.
    aged: Reg<Word<8>>,
    stale: Reg<Word<8>>,
    /// For each slot: its destination, its tag, its blocks, and the slots that were filled before it.
    destination: Vec<Reg<Word<32>>>,
    tag: Vec<Reg<Word<6>>>,
    length: Vec<Reg<Word<4>>>,
    older: Vec<Reg<Word<8>>>,
    /// The write that is arriving, whether or not it is kept, and its slot.
    receiving: Reg<bool>,
    filling: Reg<Word<8>>,
    refused: Reg<bool>,
    shown: Reg<Word<32>>,
    tags_held: Reg<Word<64>>,
    /// The destinations whose last write was an eager one.
    went_last: Reg<Word<32>>,
    granted: Reg<bool>,
    cost: Reg<Word<4>>,
    tags: Param<Word<7>>,
    every_slot: Param<Word<8>>,
    every_port: Param<Word<32>>,
    start: Signal<Local, Start>,
    target: Signal<Local, Word<32>>,
    starts: Signal<Local, bool>,
    is_reachable: Signal<Local, bool>,
    is_well_formed: Signal<Local, bool>,
    vacant: Signal<Local, Word<8>>,
    entering: Signal<Local, Word<8>>,
    wanted: Signal<Local, Word<8>>,
    oldest_wanted: Signal<Local, Word<8>>,
    oldest_matched: Signal<Local, Word<8>>,
    matched_destination: Signal<Local, Word<32>>,
    yields: Signal<Local, Word<32>>,
    claims: Signal<Local, bool>,
    claimed: Signal<Local, Word<8>>,
    claimed_length: Signal<Local, Word<4>>,
    superseded: Signal<Local, Word<8>>,
    held: Signal<Local, Word<64>>,
    abandoned: Signal<Local, Word<8>>,
    destinations: Signal<Local, Word<32>>,
    count: Signal<Local, Word<4>>,
}

impl Stash {
    pub fn new(config: &Config) -> Self {
        let (slots, ports) = (config.eager_slots, config.ports);
        let [unmatched, matched, occupied, aged, stale, filling] = [slots; 6].map(Reg::narrow);
        Self {
            lender: Lender::new(
                Advertiser::new(EAGER_LANE, 0, eager_batch(config)).unrepeated(),
                1,
            ),
            unmatched,
            matched,
            occupied,
            aged,
            stale,
            filling,
            destination: (0..slots).map(|_| Reg::narrow(ports)).collect(),
            tag: (0..slots).map(|_| Reg::narrow(config.tag_bits())).collect(),
            tags_held: Reg::narrow(config.tags),
            tags: Param::new(config.tags),
            length: many(slots),
            older: (0..slots).map(|_| Reg::narrow(slots)).collect(),
            shown: Reg::narrow(ports),
            went_last: Reg::narrow(ports),
            every_slot: Param::new(Word::ones(slots)),
            every_port: Param::new(Word::ones(ports)),
            ..Self::default()
        }
    }
}

impl Logic for Stash {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unmatched, matched, occupied, aged, stale, receiving, filling);
        dff_setup!(self, clock, refused, shown, went_last, granted, cost, tags_held);
        clock!(self, clock, lender, moderator);

        // What arrives.
        self.start.next = self.inbound.beat.val().data.into();
        self.starts.next = self.inbound.beat_valid.val()
            && self.inbound.beat.val().first
            && self.start.val().opcode == Opcode::Write
            && self.start.val().chunk.all();
        self.target.next = (bits::<32>(true) << self.start.val().node) & self.every_port.val();
        self.is_reachable.next = (self.target.val() & self.links_up.val()).any();
        self.is_well_formed.next = self.start.val().blocks <= EAGER_BLOCKS - EAGER_FRAMING
            && bits::<7>(self.start.val().tag) < self.tags.val();
        self.inbound.replaces.next = self.starts.val() && self.is_well_formed.val();
        self.vacant.next =
            !self.occupied.q.val() & (self.occupied.q.val() + 1) & self.every_slot.val();
        self.entering.next = 0.into();
        if self.starts.val() && self.is_reachable.val() && self.is_well_formed.val() {
            self.entering.next = self.vacant.val();
        }
        self.inbound.is_eager.next = self.starts.val() || self.receiving.q.val();
        self.inbound.unreachable.next = self.starts.val() && !self.is_reachable.val();
        self.refused.d.next =
            self.starts.val() && !(self.is_well_formed.val() && self.vacant.val().any());
        self.inbound.dropped.next = self.refused.q.val();
        if self.starts.val() {
            self.receiving.d.next = true;
            self.filling.d.next = self.entering.val();
        } else if self.inbound.beat_valid.val() && self.inbound.beat.val().last {
            self.receiving.d.next = false;
            self.filling.d.next = 0.into();
        }
        self.slots.vacant.next = self.vacant.val();
        self.slots.filling.next = self.filling.q.val();
        self.slots.beat_valid.next = self.inbound.beat_valid.val();

        // What a match would serve, and what is played next.
        self.wanted.next = 0.into();
        self.abandoned.next = self.stale.q.val() & !self.filling.q.val();
        self.destinations.next = 0.into();
        self.count.next = 0.into();
        self.superseded.next = 0.into();
        self.held.next = 0.into();
        for slot in 0..self.older.len() {
            dff_setup!(self, clock, destination[slot], tag[slot], length[slot], older[slot]);
            if self.unmatched.q.val().get_bit(slot) {
                self.destinations.next = self.destinations.val() | self.destination[slot].q.val();
                if (self.destination[slot].q.val() & self.matching.upcoming.val()).any() {
                    self.wanted.next = self.wanted.val().replace_bit(slot, true);
                }
            }
            if !self.inbound.link_up.val()
                || ((self.inbound.is_announced.val() || self.starts.val())
                    && self.tag[slot].q.val() == self.inbound.tag.val())
            {
                self.superseded.next = self.superseded.val().replace_bit(slot, true);
            }
            if self.occupied.q.val().get_bit(slot) {
                self.held.next = self.held.val().replace_bit(self.tag[slot].q.val(), true);
            }
            if !(self.destination[slot].q.val() & self.links_up.val()).any()
                && !self.filling.q.val().get_bit(slot)
            {
                self.abandoned.next = self.abandoned.val().replace_bit(slot, true);
            }
            self.count.next = self.count.val() + !self.occupied.q.val().get_bit(slot);
            // A vacant slot follows whatever arrives, which keeps the checks off these registers.
            self.older[slot].d.next = self.older[slot].q.val() & self.occupied.q.val();
            if !self.occupied.q.val().get_bit(slot) {
                self.destination[slot].d.next = self.target.val();
                self.tag[slot].d.next = self.start.val().tag;
                self.length[slot].d.next = bits::<4>(self.start.val().blocks) + EAGER_FRAMING;
                self.older[slot].d.next = self.occupied.q.val();
            }
        }
        self.oldest_wanted.next = 0.into();
        self.oldest_matched.next = 0.into();
        self.matched_destination.next = 0.into();
        self.claimed_length.next = 0.into();
        for slot in 0..self.older.len() {
            if self.wanted.val().get_bit(slot)
                && !(self.wanted.val() & self.older[slot].q.val()).any()
            {
                self.oldest_wanted.next = self.oldest_wanted.val().replace_bit(slot, true);
                self.claimed_length.next = self.claimed_length.val() | self.length[slot].q.val();
            }
            if self.matched.q.val().get_bit(slot)
                && !(self.matched.q.val() & self.older[slot].q.val()).any()
            {
                self.oldest_matched.next = self.oldest_matched.val().replace_bit(slot, true);
                self.matched_destination.next =
                    self.matched_destination.val() | self.destination[slot].q.val();
            }
        }
        self.yields.next = self.went_last.q.val() & self.matching.notified.val();
        if self.srpt.val() {
            self.yields.next = self.went_last.q.val()
                & self.matching.notified.val()
                & self.matching.notified_short.val();
        }
        self.claims.next = self.wanted.val().any()
            && (self.matching.upcoming.val()
                & self.matching.writes_next.val()
                & !self.yields.val())
            .any();
        self.claimed.next = 0.into();
        self.went_last.d.next = self.went_last.q.val()
            & !(self.matching.upcoming.val() & self.matching.writes_next.val());
        if self.claims.val() {
            self.claimed.next = self.oldest_wanted.val();
            self.went_last.d.next = self.went_last.q.val() | self.matching.upcoming.val();
        }
        self.cost.d.next = self.claimed_length.val();
        self.granted.d.next = self.claims.val();
        self.matching.is_granted.next = self.granted.q.val();
        self.matching.blocks.next = bits::<6>(self.cost.q.val());
        self.matching.waiting.next = self.shown.q.val();
        self.shown.d.next = self.destinations.val();
        if self.entering.val().any() {
            self.shown.d.next = self.destinations.val() | self.target.val();
        }

        self.slots.due_valid.next = self.matched.q.val().any() || self.claims.val();
        self.slots.due.next = self.oldest_wanted.val();
        self.slots.destination.next = self.matching.upcoming.val();
        if self.matched.q.val().any() {
            self.slots.due.next = self.oldest_matched.val();
            self.slots.destination.next = self.matched_destination.val();
        }
        self.slots.stale.next = self.stale.q.val();
        self.matched.d.next = self.matched.q.val() | self.claimed.val();
        if self.slots.is_idle.val() {
            self.matched.d.next =
                (self.matched.q.val() | self.claimed.val()) & !self.slots.due.val();
        }
        self.unmatched.d.next = self.entering.val()
            | (self.unmatched.q.val() & !self.claimed.val() & !self.abandoned.val());
        self.occupied.d.next = self.entering.val()
            | (self.occupied.q.val()
                & !self.slots.played.val()
                & !(self.unmatched.q.val() & self.abandoned.val() & !self.claimed.val()));
        self.aged.d.next = self.aged.q.val() & self.occupied.q.val();
        self.stale.d.next = (self.stale.q.val() | self.superseded.val()) & self.occupied.q.val();
        if self.tick.val() {
            self.aged.d.next = self.occupied.q.val();
            self.stale.d.next = (self.stale.q.val() | self.superseded.val() | self.aged.q.val())
                & self.occupied.q.val();
        }
        self.tags_held.d.next = self.held.val();
        self.inbound.queued.next = self.tags_held.q.val();

        self.lender.reset.next = self.reset.val();
        self.lender.link_up.next = self.inbound.link_up.val();
        self.lender.short_valid.next = self.inbound.short_valid.val();
        self.lender.short.next = self.inbound.short.val();
        self.lender.taken.next = self.starts.val();
        self.lender.vacant.next = self.count.val();
        self.moderator.reset.next = self.reset.val() || !self.inbound.link_up.val();
        self.moderator.has_short.next = self.matching.notified_short.val().any();
        self.moderator.has_demand.next =
            (self.matching.notified.val() | self.matching.reads.val()).any();
        self.moderator.has_eager.next = self.shown.q.val().any();
        Source::<Short>::join(&mut self.lender.credit, &mut self.moderator.credits);
        Source::<Short>::link(&mut self.credits, &mut self.moderator.out);

        if self.reset.val() {
            self.unmatched.d.next = 0.into();
            self.matched.d.next = 0.into();
            self.occupied.d.next = 0.into();
            self.receiving.d.next = false;
            self.filling.d.next = 0.into();
            self.shown.d.next = 0.into();
            self.granted.d.next = false;
        }
    }
}
