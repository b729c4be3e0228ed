//! The digest unit.

use crate::Config;
use crate::common::{Crc, OneHotIndex, Stage, Table};
use crate::node::target::records::DigestWord;
use crate::prelude::*;
use crate::wire::{DIGEST_POLYNOMIAL, DIGEST_SEED};

constants! {
    pub(crate) BYTE_MASK = 0xFF;
}

/// Keeps the digest that each guard expects, and the one that is being read back, on one CRC network.
/// A write-reflect expects the digest of the words that it brought, taken as they are placed.
///
/// Latency: 2 cycles from a word to `actual`, and from `compare` to `compared`.
#[derive(Default, LogicBlock, Settle)]
pub struct Digester {
    pub clock: Signal<In, Clock>,
    /// The write engine has the unit in this cycle, and else the read-back.
    pub placing: Signal<In, bool>,
    pub placed_valid: Signal<In, bool>,
    pub placed: Signal<In, DigestWord>,
    pub read_valid: Signal<In, bool>,
    /// Its `guard` stands from the cycle before its first word.
    pub read: Signal<In, DigestWord>,
    /// Compare `actual` with what `read.guard` expects.
    pub compare: Signal<In, bool>,
    pub actual: Signal<Out, Word<32>>,
    pub compared: Signal<Out, bool>,
    pub equal: Signal<Out, bool>,
    /// The number of any guard, and the digest that it expects.
    pub asked: Signal<In, Word<6>>,
    pub expectation: Signal<Out, Word<32>>,
    for_verdicts: Table<Word<32>>,
    expected: Table<Word<32>>,
    crc: Crc<32, 64>,
    placed_index: OneHotIndex,
    read_index: OneHotIndex,
    read_slot: Stage<Word<6>>,
    /// The word that is being summed, and the sum before it. For a comparison that is the expected digest.
    data: Reg<Word<64>>,
    state: Reg<Word<32>>,
    slot: Reg<Word<6>>,
    first: Reg<bool>,
    literal: Reg<bool>,
    is_placed: Reg<bool>,
    is_read: Reg<bool>,
    comparing: Reg<Word<2>>,
    running: Reg<Word<32>>,
    /// The sum of the last word that was placed, on its way into the tables.
    latest: Reg<Word<32>>,
    latest_slot: Reg<Word<6>>,
    matched: Reg<bool>,
    is_deep: Param<bool>,
    word: Signal<Local, DigestWord>,
    word_slot: Signal<Local, Word<6>>,
    digest: Signal<Local, Word<32>>,
    awaited: Signal<Local, Word<32>>,
    stores: Signal<Local, bool>,
    stored_slot: Signal<Local, Word<16>>,
    stored: Signal<Local, Word<32>>,
    lanes: Signal<Local, Word<8>>,
    masked: Signal<Local, Word<64>>,
}

impl Digester {
    pub fn new(config: &Config) -> Self {
        let (guards, is_deep) = (config.guards, Param::new(config.is_deep()));
        let [expected, for_verdicts] = [guards; 2].map(Table::new);
        let [slot, latest_slot] = [clog2(guards); 2].map(Reg::narrow);
        let crc = Crc::new(DIGEST_POLYNOMIAL);
        let read_slot = Stage::new(config.is_deep());
        Self {
            expected,
            for_verdicts,
            slot,
            latest_slot,
            read_slot,
            crc,
            is_deep,
            ..Self::default()
        }
    }
}

impl Logic for Digester {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, data, state, slot, literal, is_placed, is_read, comparing, running);
        dff_setup!(self, clock, first, latest, latest_slot, matched);
        clock!(self, clock, expected, for_verdicts, read_slot);
        self.placed_index.mask.next = bits::<64>(self.placed.val().guard);
        self.read_index.mask.next = bits::<64>(self.read.val().guard);
        self.read_slot.d.next = self.read_index.position.val();
        self.word.next = self.read.val();
        self.word_slot.next = self.read_slot.q.val();
        if self.placing.val() {
            self.word.next = self.placed.val();
            self.word_slot.next = self.placed_index.position.val();
        }
        self.lanes.next = self.word.val().strobe;
        self.masked.next = self.word.val().data;
        for lane in 0..8 {
            if !self.lanes.val().get_bit(lane) && !self.word.val().literal {
                self.masked.next = self.masked.val() & !(bits::<64>(BYTE_MASK) << (8 * lane));
            }
        }
        self.data.d.next = self.masked.val();
        self.slot.d.next = self.word_slot.val();
        self.first.d.next = self.word.val().first;
        self.literal.d.next = self.word.val().literal;
        self.is_placed.d.next = self.placed_valid.val();
        self.is_read.d.next = self.read_valid.val();
        self.comparing.d.next = (self.comparing.q.val() << 1) | bits::<2>(self.compare.val());

        // A deep pipeline finds the sum before a word a cycle ahead. Two words in a row that are placed
        // are of one chunk.
        self.crc.data.next = self.data.q.val();
        if self.is_deep.val() {
            self.expected.read_address.next = bits::<16>(self.word_slot.val());
            self.crc.state.next = self.state.q.val();
            self.awaited.next = self.state.q.val();
        } else {
            self.expected.read_address.next = bits::<16>(self.slot.q.val());
            self.awaited.next = self.expected.read_data.val();
            self.crc.state.next = self.expected.read_data.val();
            if self.first.q.val() {
                self.crc.state.next = DIGEST_SEED.into();
            } else if self.is_read.q.val() {
                self.crc.state.next = self.running.q.val();
            }
        }
        self.state.d.next = self.expected.read_data.val();
        if self.word.val().first && !self.compare.val() {
            self.state.d.next = DIGEST_SEED.into();
        } else if (self.placing.val() && self.is_placed.q.val())
            || (!self.placing.val() && self.is_read.q.val() && !self.compare.val())
        {
            self.state.d.next = self.crc.result.val();
        } else if !self.placing.val() && !self.compare.val() {
            self.state.d.next = self.running.q.val();
        } else if self.placing.val() && self.latest_slot.q.val() == self.placed_index.position.val()
        {
            self.state.d.next = self.latest.q.val();
        }

        self.digest.next = self.crc.result.val();
        if self.literal.q.val() {
            self.digest.next = self.data.q.val().get_bits::<32>(0);
        }
        if self.is_placed.q.val() {
            self.latest_slot.d.next = self.slot.q.val();
            self.latest.d.next = self.digest.val();
        }
        self.stores.next = self.is_deep.val() || self.is_placed.q.val();
        self.stored_slot.next = bits::<16>(self.slot.q.val());
        self.stored.next = self.digest.val();
        if self.is_deep.val() {
            self.stored_slot.next = bits::<16>(self.latest_slot.q.val());
            self.stored.next = self.latest.q.val();
        }
        self.expected.write.next = self.stores.val();
        self.expected.write_address.next = self.stored_slot.val();
        self.expected.write_data.next = self.stored.val();
        self.for_verdicts.write.next = self.stores.val();
        self.for_verdicts.write_address.next = self.stored_slot.val();
        self.for_verdicts.write_data.next = self.stored.val();
        self.for_verdicts.read_address.next = bits::<16>(self.asked.val());
        self.expectation.next = self.for_verdicts.read_data.val();

        if self.is_read.q.val() {
            self.running.d.next = self.crc.result.val();
        }
        self.matched.d.next = self.running.q.val() == self.awaited.val();
        self.actual.next = self.running.q.val();
        self.compared.next = self.comparing.q.val().get_bit(1);
        self.equal.next = self.matched.q.val();
    }
}
