//! The read-back of a guarded range.

use super::guards::{GuardViewSink, Guarded};
use crate::Config;
use crate::common::{OneHotIndex, RoundRobin, Table};
use crate::node::target::records::{DigestWord, Reads};
use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

constants! {
    /// A burst has up to 2 to this power words. At twice the longest response, the read-back keeps over
    /// half of the memory's port under any load, and so outruns its guard's expiry.
    BURST_EXPONENT = 6;
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Checking {
    Choose,
    Load,
    Read,
    Compare,
    /// A digest that differs stays in the digest unit until its verdict has left.
    Keep,
}

/// Reads placed ranges back one after another, and has their digests compared. A range whose guard expires
/// is given up once the memory has answered what was asked.
///
/// Latency: 2 cycles to the first burst, and 1 from the last word to `compare`. Back-pressure: the memory's,
/// and the write engine's use of the digest unit.
#[derive(Default, LogicBlock, Settle)]
pub struct ReadBack {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub view: GuardViewSink,
    pub reads: Reads,
    /// The write engine has the digest unit.
    pub placing: Signal<In, bool>,
    pub word_valid: Signal<Out, bool>,
    pub word: Signal<Out, DigestWord>,
    pub compare: Signal<Out, bool>,
    pub compared: Signal<In, bool>,
    /// One-hot: the guard that it is reading; that whose comparison is done.
    pub reading: Signal<Out, Word<8>>,
    pub checked: Signal<Out, Word<8>>,
    pub has_failed: Signal<Out, bool>,
    ranges: Table<Guarded>,
    arbiter: RoundRobin,
    chosen_index: OneHotIndex,
    step: Reg<Checking>,
    chosen: Reg<Word<8>>,
    word_address: Reg<Word<37>>,
    /// The words of the range after that one. The first burst is the short one.
    rest: Reg<Word<14>>,
    first_lane: Reg<Word<3>>,
    last_lane: Reg<Word<3>>,
    is_asking: Reg<bool>,
    /// A burst was taken in the cycle before; the bursts that are not answered in full.
    has_asked: Reg<bool>,
    open: Reg<Word<5>>,
    at_first: Reg<bool>,
    failed: Reg<bool>,
    is_wanted: Reg<bool>,
    has_more: Signal<Local, bool>,
}

impl ReadBack {
    pub fn new(config: &Config) -> Self {
        let bursts = 1 << config.span_bits().saturating_sub(BURST_EXPONENT);
        Self {
            ranges: Table::new(config.guards),
            arbiter: RoundRobin::new(config.guards),
            chosen: Reg::narrow(config.guards),
            word_address: Reg::narrow(config.address_bits - WORD_EXPONENT),
            rest: Reg::narrow(config.span_bits()),
            open: Reg::narrow(clog2(bursts.min(config.window + 8) + 1)),
            ..Self::default()
        }
    }
}

impl Logic for ReadBack {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, chosen, word_address, rest, first_lane, last_lane, is_asking);
        dff_setup!(self, clock, has_asked, open, at_first, failed, is_wanted);
        clock!(self, clock, ranges, arbiter);
        self.ranges.write.next = self.view.write.val();
        self.ranges.write_address.next = self.view.index.val();
        self.ranges.write_data.next = self.view.guarded.val();
        self.chosen_index.mask.next = bits::<64>(self.chosen.q.val());
        self.ranges.read_address.next = bits::<16>(self.chosen_index.position.val());
        self.arbiter.requests.next = bits::<32>(self.view.placed.val());
        self.arbiter.advance.next = self.step.q.val() == Checking::Choose;
        self.is_wanted.d.next = (self.chosen.q.val() & self.view.placed.val()).any();

        self.has_more.next = (self.rest.q.val() >> BURST_EXPONENT).any();
        // A void burst asks only for the turn, a cycle ahead.
        self.reads.valid.next = self.is_asking.q.val() || self.step.q.val() == Checking::Load;
        self.reads.burst.next.word_address = self.word_address.q.val();
        self.reads.burst.next.following = self.rest.q.val().get_bits::<6>(0);
        self.reads.burst.next.first_lane = self.first_lane.q.val();
        self.reads.burst.next.last_lane = self.last_lane.q.val();
        if self.has_more.val() {
            self.reads.burst.next.last_lane = !bits::<3>(false);
        }
        self.reads.burst.next.is_void = !self.is_asking.q.val();
        self.has_asked.d.next = self.is_asking.q.val() && self.reads.ready.val();
        if self.reads.ready.val() {
            self.is_asking.d.next = false;
        }
        if self.has_asked.q.val() && self.has_more.val() {
            self.word_address.d.next =
                self.word_address.q.val() + bits::<37>(self.rest.q.val().get_bits::<6>(0)) + 1;
            self.rest.d.next =
                (self.rest.q.val() - (1_usize << BURST_EXPONENT)) | bits::<14>(!bits::<6>(false));
            self.first_lane.d.next = 0.into();
            self.is_asking.d.next = self.is_wanted.q.val();
        }

        self.reads.word_ready.next = !self.placing.val();
        self.word_valid.next = self.reads.word_valid.val() && !self.placing.val();
        self.word.next.data = self.reads.word.val().data;
        self.word.next.strobe = self.reads.strobe.val();
        self.word.next.first = self.at_first.q.val();
        self.word.next.literal = false;
        self.word.next.guard = self.chosen.q.val();
        self.open.d.next = self.open.q.val() + self.has_asked.q.val()
            - (self.word_valid.val() && self.reads.is_last.val());
        if self.word_valid.val() {
            self.at_first.d.next = false;
            self.failed.d.next = self.failed.q.val() || self.reads.word.val().error;
        }
        self.has_failed.next = self.failed.q.val();
        self.compare.next = self.step.q.val() == Checking::Read
            && !self.is_asking.q.val()
            && !self.has_asked.q.val()
            && !self.open.q.val().any()
            && !self.placing.val();
        self.reading.next = 0.into();
        if self.step.q.val() != Checking::Choose && self.step.q.val() != Checking::Keep {
            self.reading.next = self.chosen.q.val();
        }
        self.checked.next = 0.into();
        if self.compared.val() {
            self.checked.next = self.chosen.q.val();
        }

        match self.step.q.val() {
            Checking::Choose => {
                self.chosen.d.next = self.arbiter.winner.val().get_bits::<8>(0);
                if self.view.placed.val().any() {
                    self.step.d.next = Checking::Load;
                }
            }
            Checking::Load => {
                self.word_address.d.next =
                    self.ranges.read_data.val().address.get_bits::<37>(WORD_EXPONENT);
                self.rest.d.next = self.ranges.read_data.val().span;
                self.first_lane.d.next = self.ranges.read_data.val().address.get_bits::<3>(0);
                self.last_lane.d.next = self.ranges.read_data.val().last_lane;
                self.is_asking.d.next = true;
                self.at_first.d.next = true;
                self.failed.d.next = false;
                self.step.d.next = Checking::Read;
            }
            Checking::Read => {
                if self.compare.val() {
                    self.step.d.next = Checking::Compare;
                }
            }
            Checking::Compare => {
                if self.compared.val() {
                    self.step.d.next = Checking::Keep;
                }
            }
            Checking::Keep => {
                if !(self.chosen.q.val() & self.view.decided.val()).any() {
                    self.step.d.next = Checking::Choose;
                }
            }
        }
        if self.reset.val() {
            self.step.d.next = Checking::Choose;
            self.is_asking.d.next = false;
            self.has_asked.d.next = false;
            self.open.d.next = 0.into();
        }
    }
}
