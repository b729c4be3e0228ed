//! An atomic's read, modify and write.

use super::records::{Reads, WriteJob};
use crate::node::ports::{MemoryWritePort, MemoryWriteSide};
use crate::prelude::*;
use crate::wire::Atomic;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Pass,
    Ask,
    Read,
    Modify,
    Compare,
    Write,
}

/// The atomics capability, as a stage on the memory's write port. It holds an atomic's burst up while it
/// reads the word, and then writes the new one, with no strobes if a comparison or the read failed. All
/// writes pass here one after another, so none comes between that read and that write.
///
/// Latency: none for other writes, and 3 cycles from the old word to the new. Back-pressure: the memory's.
#[derive(Default, LogicBlock, Settle)]
pub struct Atomics {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The chunk in `writes`. If it is an atomic, every earlier one is done.
    pub job: Signal<In, WriteJob>,
    pub writes: MemoryWriteSide,
    pub memory: MemoryWritePort,
    pub reads: Reads,
    /// It has zeros outside the atomic's bytes, and stands until the next atomic.
    pub old_value: Signal<Out, Word<64>>,
    phase: Reg<Phase>,
    old: Reg<Word<64>>,
    sum: Reg<Word<64>>,
    /// A bit for each half: it is not as expected.
    differs: Reg<Word<2>>,
    is_unread: Reg<bool>,
    is_asking: Reg<bool>,
    /// The expected value is taken; the new word is shown; it is the sum; it has no strobes.
    takes_expected: Reg<bool>,
    is_writing: Reg<bool>,
    writes_sum: Reg<bool>,
    writes_nothing: Reg<bool>,
    passes: Signal<Local, bool>,
}

impl Logic for Atomics {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, old, sum, differs, is_unread, is_asking, takes_expected);
        dff_setup!(self, clock, is_writing, writes_sum, writes_nothing);
        self.passes.next = !self.job.val().is_atomic || self.is_writing.q.val();
        self.memory.valid.next = self.writes.valid.val() && self.passes.val();
        self.memory.address.next = self.writes.address.val();
        self.memory.data.next = self.writes.data.val();
        if self.writes_sum.q.val() {
            self.memory.data.next = self.sum.q.val();
        }
        self.memory.strobe.next = self.writes.strobe.val();
        if self.writes_nothing.q.val() {
            self.memory.strobe.next = 0.into();
        }
        self.memory.last.next = self.writes.last.val();
        self.memory.following.next = self.writes.following.val();
        self.memory.node.next = self.writes.node.val();
        self.memory.tag.next = self.writes.tag.val();
        self.writes.ready.next =
            (self.memory.ready.val() && self.passes.val()) || self.takes_expected.q.val();
        self.writes.done.next = self.memory.done.val();
        self.writes.error.next = self.memory.error.val() || self.is_unread.q.val();
        if self.memory.done.val() {
            self.is_unread.d.next = false;
        }

        self.reads.valid.next = self.is_asking.q.val();
        self.reads.burst.next = 0.into();
        self.reads.burst.next.word_address = self.job.val().word_address;
        self.reads.burst.next.first_lane = self.job.val().first_lane;
        self.reads.burst.next.last_lane = self.job.val().last_lane;
        self.reads.word_ready.next = true;
        self.old_value.next = self.old.q.val();
        self.sum.d.next = self.old.q.val() + self.writes.data.val();
        self.differs.d.next = bits::<2>(
            self.old.q.val().get_bits::<32>(0) != self.writes.data.val().get_bits::<32>(0),
        ) | (bits::<2>(
            self.old.q.val().get_bits::<32>(32) != self.writes.data.val().get_bits::<32>(32),
        ) << 1);
        self.takes_expected.d.next = false;
        if self.reads.word_valid.val() {
            self.old.d.next = self.reads.word.val().data;
            self.is_unread.d.next = self.reads.word.val().error;
        }

        match self.phase.q.val() {
            Phase::Pass => {
                if self.writes.valid.val() && self.job.val().is_atomic {
                    self.is_asking.d.next = true;
                    self.phase.d.next = Phase::Ask;
                }
            }
            Phase::Ask => {
                if self.reads.ready.val() {
                    self.is_asking.d.next = false;
                    self.phase.d.next = Phase::Read;
                }
            }
            Phase::Read => {
                if self.reads.word_valid.val() {
                    self.phase.d.next = Phase::Modify;
                }
            }
            Phase::Modify => {
                self.takes_expected.d.next = self.job.val().atomic == Atomic::CompareSwap;
                self.phase.d.next = Phase::Compare;
            }
            Phase::Compare => {
                self.is_writing.d.next = true;
                self.writes_sum.d.next = self.job.val().atomic == Atomic::FetchAdd;
                self.writes_nothing.d.next = self.is_unread.q.val()
                    || (self.takes_expected.q.val()
                        && ((self.differs.q.val().get_bit(0)
                            && !self.job.val().first_lane.get_bit(2))
                            || (self.differs.q.val().get_bit(1)
                                && self.job.val().last_lane.get_bit(2))));
                self.phase.d.next = Phase::Write;
            }
            Phase::Write => {
                if self.writes.valid.val() && self.memory.ready.val() {
                    self.is_writing.d.next = false;
                    self.writes_sum.d.next = false;
                    self.writes_nothing.d.next = false;
                    self.phase.d.next = Phase::Pass;
                }
            }
        }
        if self.reset.val() {
            self.phase.d.next = Phase::Pass;
            self.is_unread.d.next = false;
            self.is_asking.d.next = false;
            self.is_writing.d.next = false;
            self.writes_sum.d.next = false;
            self.writes_nothing.d.next = false;
        }
    }
}
