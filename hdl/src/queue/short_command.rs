//! The command that software gives in registers.

use super::records::Request;
use crate::Config;
use crate::axi::{Completions, FailuresSide};
use crate::common::many;
use crate::node::{Operation, ReadDataSide};
use crate::prelude::*;
use crate::wire::Status;

constants! {
    WORD_BYTES = 8;
}

bus! {
    /// The fields of the `short` registers. The operands must stand while it is busy. `start` lasts one cycle.
    pub struct ShortRegisters {
        start: In = bool,
        op: In = Operation,
        length: In = Word<4>,
        key: In = Word<8>,
        node: In = Word<10>,
        address: In = Word<40>,
        /// Like the result, these are in the byte lanes of the remote address.
        operand: In = Word<64>,
        second: In = Word<64>,
        is_busy: Out = bool,
        status: Out = Status,
        /// A start came while it was busy, and did nothing.
        has_overrun: Out = bool,
        result: Out = Word<64>,
    }
}

/// Runs one command of up to a word at a time, on a tag of its own, with no memory access. One that doesn't lie
/// in one word is `denied`.
///
/// Latency: 1 cycle from `start` to `request`, and 1 from the completion. Back-pressure: none on the node.
#[derive(Default, LogicBlock, Settle)]
pub struct ShortCommand {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub registers: ShortRegisters,
    pub request: Source<Request>,
    pub rdata: ReadDataSide,
    pub done: Completions,
    /// Commands that the node will never complete.
    pub abort: Completions,
    /// It has ended in the cycle before.
    pub has_ended: Signal<Out, bool>,
    pub failure: FailuresSide,
    is_busy: Reg<bool>,
    is_asking: Reg<bool>,
    is_refused: Reg<bool>,
    was_ended: Reg<bool>,
    has_overrun: Reg<bool>,
    command: Reg<Request>,
    status: Reg<Status>,
    /// The read data of the cycle before, and the lanes of it that are ours.
    word: Reg<Word<64>>,
    lanes: Reg<Word<8>>,
    bytes: Vec<Reg<Word<8>>>,
    tag: Param<Word<6>>,
    lane: Signal<Local, Word<3>>,
    fits: Signal<Local, bool>,
    gathered: Signal<Local, Word<64>>,
}

impl ShortCommand {
    pub fn new(config: &Config) -> Self {
        let tag = Param::new(config.ring_tags().end);
        Self { bytes: many(WORD_BYTES), tag, ..Self::default() }
    }
}

impl Logic for ShortCommand {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_busy, is_asking, is_refused, was_ended, has_overrun, status);
        dff_setup!(self, clock, command, word, lanes);
        self.request.valid.next = self.is_asking.q.val();
        self.request.data.next = self.command.q.val();
        if !self.is_busy.q.val() {
            self.command.d.next.op = self.registers.op.val();
            self.command.d.next.tag = self.tag.val();
            self.command.d.next.node = self.registers.node.val();
            self.command.d.next.key = self.registers.key.val();
            self.command.d.next.address = self.registers.address.val();
            self.command.d.next.length = bits::<17>(self.registers.length.val());
        }

        self.lane.next = bits::<3>(self.registers.address.val());
        if self.registers.op.val() == Operation::Reduce {
            self.lane.next = 0.into();
        }
        self.fits.next =
            bits::<5>(self.lane.val()) + bits::<5>(self.registers.length.val()) <= WORD_BYTES;
        self.is_asking.d.next = self.is_asking.q.val() && !self.request.ready.val();
        self.is_refused.d.next = false;
        if self.registers.start.val() {
            self.has_overrun.d.next = self.is_busy.q.val();
            if !self.is_busy.q.val() {
                self.is_busy.d.next = true;
                self.is_asking.d.next = self.fits.val();
                self.is_refused.d.next = !self.fits.val();
            }
        }

        self.was_ended.d.next = true;
        if self.done.valid.val() && self.done.tag.val() == self.tag.val() {
            self.status.d.next = self.done.status.val();
        } else if self.abort.valid.val() && self.abort.tag.val() == self.tag.val() {
            self.status.d.next = self.abort.status.val();
        } else if self.is_refused.q.val() {
            self.status.d.next = Status::Denied;
        } else {
            self.was_ended.d.next = false;
        }
        if self.was_ended.q.val() {
            self.is_busy.d.next = false;
        }
        self.has_ended.next = self.was_ended.q.val();
        self.registers.is_busy.next = self.is_busy.q.val() && !self.was_ended.q.val();
        self.registers.status.next = self.status.q.val();
        self.registers.has_overrun.next = self.has_overrun.q.val();
        self.failure.valid.next =
            self.was_ended.q.val() && bits::<4>(self.status.q.val()) > bits::<4>(Status::Committed);
        self.failure.status.next = self.status.q.val();
        self.failure.address.next = self.command.q.val().address;

        self.word.d.next = self.rdata.data.val();
        self.lanes.d.next = 0.into();
        if self.rdata.valid.val() && self.rdata.tag.val() == self.tag.val() {
            self.lanes.d.next = self.rdata.strobe.val();
        }
        self.gathered.next = 0.into();
        for lane in 0..8 {
            dff_setup!(self, clock, bytes[lane]);
            if self.lanes.q.val().get_bit(lane) {
                self.bytes[lane].d.next = self.word.q.val().get_bits::<8>(8 * lane);
            }
            self.gathered.next =
                self.gathered.val() | (self.bytes[lane].q.val().get_bits::<64>(0) << (8 * lane));
        }
        self.registers.result.next = self.gathered.val();

        if self.reset.val() {
            self.is_busy.d.next = false;
            self.is_asking.d.next = false;
            self.is_refused.d.next = false;
            self.was_ended.d.next = false;
            self.has_overrun.d.next = false;
            self.status.d.next = Status::Ok;
        }
    }
}
