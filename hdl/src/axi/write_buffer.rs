//! The data of write bursts, from W to the node's fetch port.

use super::burst::{SLOT_EXPONENT, Step, Walk};
use crate::common::{Fifo, OneHotIndex, Ram, Table};
use crate::node::FetchSide;
use crate::prelude::*;
use crate::wire::{Strobe, WORD_EXPONENT};

constants! {
    /// Fetches that may be unanswered, as a power of two.
    pub(crate) FETCHES_EXPONENT = 3;
}

/// Merges each burst's beats into its slot's words, notes which bytes they set, and answers fetches.
/// A word is known by bits 10:3 of its address. Strobes outside a beat's own lanes are ignored.
///
/// Latency: 3 cycles from a fetch to its data, and 1 from `look` to `strobes`. Back-pressure: W waits
/// for its burst's address, and a burst for the last beat of the one before.
#[derive(Default, LogicBlock, Settle)]
pub struct WriteBuffer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// Drops the fetches that have no answer yet.
    pub link_reset: Signal<In, bool>,
    pub valid: Signal<In, bool>,
    pub ready: Signal<Out, bool>,
    pub slot: Signal<In, Word<8>>,
    pub walk: Signal<In, Walk>,
    pub wvalid: Signal<In, bool>,
    pub wready: Signal<Out, bool>,
    pub wdata: Signal<In, Word<64>>,
    pub wstrb: Signal<In, Word<8>>,
    /// The slot whose last beat came in the cycle before.
    pub filled: Signal<Out, Word<8>>,
    /// With `filled`: every beat had all its strobes.
    pub gapless: Signal<Out, bool>,
    /// A slot's index and one of its words.
    pub look: Signal<In, Word<11>>,
    pub strobes: Signal<Out, Word<8>>,
    /// That word is the first of the slot's next command.
    pub aim: Signal<In, bool>,
    pub origin: Signal<In, Word<11>>,
    pub fetch: FetchSide,
    bytes: [Ram<Word<8>>; 8],
    written: Ram<Word<8>>,
    origins: Table<Word<8>>,
    answers: Fifo<Word<64>>,
    index: OneHotIndex,
    step: Step,
    own_lanes: Strobe,
    filling: Reg<bool>,
    ended: Reg<bool>,
    has_gap: Reg<bool>,
    current: Reg<Word<8>>,
    beat: Reg<Walk>,
    /// The strobes so far of the last beat's word, and of the first, to which a wrapping burst returns.
    recent_word: Reg<Word<8>>,
    recent: Reg<Word<8>>,
    opening_word: Reg<Word<8>>,
    opening: Reg<Word<8>>,
    unanswered: Reg<Word<4>>,
    /// The word that was fetched in the cycle before; a bit for a fetch then, and for one a cycle earlier.
    asked: Reg<Word<11>>,
    fetching: Reg<Word<2>>,
    first_tag: Param<Word<6>>,
    takes: Signal<Local, bool>,
    word: Signal<Local, Word<8>>,
    lanes: Signal<Local, Word<8>>,
    merged: Signal<Local, Word<8>>,
    asker: Signal<Local, Word<6>>,
    fetched: Signal<Local, Word<64>>,
}

impl WriteBuffer {
    /// For `count` slots, up to 8, with the tags from `first_tag`.
    pub fn new(count: usize, first_tag: usize) -> Self {
        Self {
            bytes: [count << SLOT_EXPONENT; 8].map(Ram::new),
            written: Ram::new(count << SLOT_EXPONENT),
            origins: Table::new(count),
            answers: Fifo::new(1 << FETCHES_EXPONENT),
            current: Reg::narrow(count),
            first_tag: Param::new(first_tag),
            ..Self::default()
        }
    }
}

impl Logic for WriteBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, filling, ended, has_gap, current, beat, unanswered, fetching);
        dff_setup!(self, clock, recent_word, recent, opening_word, opening, asked);
        clock!(self, clock, written, origins, answers);
        self.ready.next = !self.filling.q.val();
        self.wready.next = self.filling.q.val() && !self.reset.val();
        self.takes.next = self.filling.q.val() && self.wvalid.val();
        self.gapless.next = !self.has_gap.q.val();
        self.filled.next = 0.into();
        if self.ended.q.val() {
            self.filled.next = self.current.q.val();
        }

        self.word.next = self.beat.q.val().position.get_bits::<8>(WORD_EXPONENT);
        self.own_lanes.is_first.next = true;
        self.own_lanes.is_last.next = true;
        self.own_lanes.first_lane.next = self.beat.q.val().position.get_bits::<3>(0);
        self.own_lanes.last_lane.next =
            self.beat.q.val().position.get_bits::<3>(0) | self.beat.q.val().lanes;
        self.lanes.next = self.wstrb.val() & self.own_lanes.lanes.val();
        self.merged.next = self.lanes.val();
        if self.word.val() == self.opening_word.q.val() {
            self.merged.next = self.lanes.val() | self.opening.q.val();
        } else if self.word.val() == self.recent_word.q.val() {
            self.merged.next = self.lanes.val() | self.recent.q.val();
        }
        self.index.mask.next = bits::<64>(self.current.q.val());
        self.written.write.next = self.takes.val();
        self.written.write_address.next =
            (bits::<16>(self.index.position.val()) << SLOT_EXPONENT) | bits::<16>(self.word.val());
        self.written.write_data.next = self.merged.val();
        self.written.read.next = true;
        self.written.read_address.next = bits::<16>(self.look.val());
        self.strobes.next = self.written.read_data.val();

        self.step.from.next = self.beat.q.val();
        self.ended.d.next = self.takes.val() && !self.beat.q.val().left.any();
        if self.takes.val() {
            self.filling.d.next = self.beat.q.val().left.any();
            self.has_gap.d.next =
                self.has_gap.q.val() || self.lanes.val() != self.own_lanes.lanes.val();
            self.beat.d.next = self.step.to.val();
            self.recent_word.d.next = self.word.val();
            self.recent.d.next = self.merged.val();
            if self.word.val() == self.opening_word.q.val() {
                self.opening.d.next = self.merged.val();
            }
        } else if self.valid.val() && self.ready.val() {
            self.filling.d.next = true;
            self.has_gap.d.next = false;
            self.current.d.next = self.slot.val();
            self.beat.d.next = self.walk.val();
            self.opening_word.d.next = self.walk.val().position.get_bits::<8>(WORD_EXPONENT);
            self.opening.d.next = 0.into();
        }

        self.origins.write.next = self.aim.val();
        self.origins.write_address.next = bits::<16>(self.origin.val() >> SLOT_EXPONENT);
        self.origins.write_data.next = self.origin.val().get_bits::<8>(0);
        self.asker.next = self.fetch.tag.val() - self.first_tag.val();
        self.origins.read_address.next = bits::<16>(self.asker.val());
        self.asked.d.next = (bits::<11>(self.asker.val()) << SLOT_EXPONENT)
            | bits::<11>(self.origins.read_data.val() + self.fetch.offset.val().get_bits::<8>(0));
        self.fetched.next = 0.into();
        for lane in 0..8 {
            clock!(self, clock, bytes[lane]);
            self.bytes[lane].write.next = self.takes.val() && self.lanes.val().get_bit(lane);
            self.bytes[lane].write_address.next = self.written.write_address.val();
            self.bytes[lane].write_data.next = self.wdata.val().get_bits::<8>(8 * lane);
            self.bytes[lane].read.next = true;
            self.bytes[lane].read_address.next = bits::<16>(self.asked.q.val());
            self.fetched.next = self.fetched.val()
                | (self.bytes[lane].read_data.val().get_bits::<64>(0) << (8 * lane));
        }
        self.fetch.ready.next = !self.unanswered.q.val().get_bit(FETCHES_EXPONENT);
        self.fetching.d.next = (self.fetching.q.val() << 1)
            | bits::<2>(self.fetch.valid.val() && self.fetch.ready.val());
        self.unanswered.d.next = self.unanswered.q.val()
            + (self.fetch.valid.val() && self.fetch.ready.val())
            - (self.answers.out.valid.val() && self.fetch.data_ready.val());
        self.answers.reset.next = self.reset.val() || self.link_reset.val();
        self.answers.push.next = self.fetching.q.val().get_bit(1);
        self.answers.push_data.next = self.fetched.val();
        self.answers.out.ready.next = self.fetch.data_ready.val();
        self.fetch.data_valid.next = self.answers.out.valid.val();
        self.fetch.data.next = self.answers.out.data.val();

        if self.reset.val() {
            self.filling.d.next = false;
            self.ended.d.next = false;
        }
        if self.reset.val() || self.link_reset.val() {
            self.unanswered.d.next = 0.into();
            self.fetching.d.next = 0.into();
        }
    }
}
