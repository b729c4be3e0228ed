//! The initiator's front end.

use super::ports::{CommandPort, Operation};
use super::records::{Completion, Entry, Transfer, Upcoming};
use crate::Config;
use crate::common::Table;
use crate::prelude::*;
use crate::wire::{ATOMIC_BYTES, Atomic, Opcode, Status, WORD_EXPONENT};

/// Takes commands, claims their tags, and has them announced.
///
/// Latency: 1 cycle. Back-pressure: a command waits until its tag has been free for a cycle, and then for
/// the wire. The next is taken once it has left, which keeps the wire's handshake off `cmd`. One that
/// this configuration can't carry, or an atomic that is not one aligned word, completes `denied`, and
/// one without a link `unreachable`.
#[derive(Default, LogicBlock, Settle)]
pub struct Commands {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub cmd: CommandPort,
    /// Tags that the user may not reuse yet, and those whose operation is under way.
    pub owned: Signal<In, Word<64>>,
    pub usable: Signal<In, Word<64>>,
    /// Holds the waiting command, also while it is not `valid`.
    pub entry: Entry,
    /// That command could start, but for its tag and for `may_start`.
    pub could_start: Signal<Out, bool>,
    pub upcoming: Signal<Out, Upcoming>,
    /// The waiting command may start. If not, it is refused, or waits on while `hold` is high.
    pub may_start: Signal<In, bool>,
    pub hold: Signal<In, bool>,
    pub announced: Signal<In, bool>,
    pub refusal: Source<Completion>,
    waiting: Reg<bool>,
    entered: Reg<bool>,
    invalid: Reg<bool>,
    /// The waiting command's tag was free a cycle ago. `Counts` needs that cycle to count a completion.
    is_free: Reg<bool>,
    opcode: Reg<Opcode>,
    atomic: Reg<Atomic>,
    key: Reg<Word<8>>,
    tag: Reg<Word<6>>,
    node: Reg<Word<10>>,
    address: Reg<Word<40>>,
    extent: Reg<Word<16>>,
    /// The last byte's distance from the start of the first word.
    reach: Reg<Word<17>>,
    generations: Table<Word<7>>,
    generation: Reg<Word<7>>,
    tags: Param<Word<7>>,
    max_length: Param<Word<17>>,
    address_bits: Param<Word<6>>,
    has_atomics: Param<bool>,
    transfer: Signal<Local, Transfer>,
    unclaimed: Signal<Local, bool>,
    announcing: Signal<Local, bool>,
    leaving: Signal<Local, bool>,
    is_atomic: Signal<Local, bool>,
}

impl Commands {
    pub fn new(config: &Config) -> Self {
        Self {
            address: Reg::narrow(config.address_bits),
            extent: Reg::narrow(config.extent_bits()),
            reach: Reg::narrow(config.extent_bits() + 1),
            generations: Table::new(config.tags),
            tags: Param::new(config.tags),
            max_length: Param::new(config.max_length),
            address_bits: Param::new(config.address_bits),
            has_atomics: Param::new(config.atomics),
            ..Self::default()
        }
    }
}

impl Logic for Commands {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, waiting, entered, invalid, opcode, tag, node, address, extent, reach
        );
        dff_setup!(self, clock, generation, atomic, key, is_free);
        clock!(self, clock, generations);
        self.upcoming.next.node = self.cmd.node.val();
        self.upcoming.next.tag = self.cmd.tag.val();
        self.upcoming.next.is_read = self.cmd.op.val() == Operation::Read;
        if self.waiting.q.val() {
            self.upcoming.next.node = self.node.q.val();
            self.upcoming.next.tag = self.tag.q.val();
            self.upcoming.next.is_read = self.opcode.q.val() == Opcode::Read;
        }
        self.is_free.d.next = !self.owned.val().get_bit(self.upcoming.val().tag);
        self.unclaimed.next = self.waiting.q.val() && !self.entered.q.val() && self.is_free.q.val();
        self.could_start.next =
            self.waiting.q.val() && !self.entered.q.val() && !self.invalid.q.val();
        self.entry.valid.next =
            self.unclaimed.val() && !self.invalid.q.val() && self.may_start.val();
        self.refusal.valid.next =
            self.unclaimed.val() && !self.hold.val() && !self.entry.valid.val();
        self.refusal.data.next.tag = self.tag.q.val();
        self.refusal.data.next.status = Status::Unreachable;
        if self.invalid.q.val() {
            self.refusal.data.next.status = Status::Denied;
        }

        self.generations.read_address.next = bits::<16>(self.tag.q.val());
        self.generations.write_address.next = bits::<16>(self.tag.q.val());
        self.generations.write.next = self.entry.valid.val();
        self.generations.write_data.next = self.generations.read_data.val() + 1;
        self.transfer.next = 0.into();
        self.transfer.next.opcode = self.opcode.q.val();
        self.transfer.next.node = self.node.q.val();
        self.transfer.next.generation = self.generations.read_data.val();
        if self.entered.q.val() {
            self.transfer.next.generation = self.generation.q.val();
        }
        self.transfer.next.span = self.reach.q.val().get_bits::<14>(WORD_EXPONENT);
        self.transfer.next.first_lane = self.address.q.val().get_bits::<3>(0);
        self.transfer.next.last_lane = self.reach.q.val().get_bits::<3>(0);
        if self.opcode.q.val() == Opcode::Reflect {
            self.transfer.next.span = 0.into();
        }
        if self.has_atomics.val() {
            self.transfer.next.atomic = self.atomic.q.val();
            if self.atomic.q.val() == Atomic::CompareSwap {
                self.transfer.next.span = 1.into();
            }
        }
        self.generation.d.next = self.transfer.val().generation;
        self.entry.tag.next = self.tag.q.val();
        self.entry.transfer.next = self.transfer.val();
        self.entry.span.next = self.transfer.val().span;
        self.entry.is_repair.next = false;
        self.entry.header.next.address = self.address.q.val();
        self.entry.header.next.extent = self.extent.q.val();
        self.entry.header.next.key = self.key.q.val();

        self.announcing.next = self.entry.valid.val() || self.entered.q.val();
        self.entry.announcing.next = self.announcing.val();
        self.leaving.next = (self.announcing.val() && self.announced.val())
            || (self.refusal.valid.val() && self.refusal.ready.val());
        self.cmd.ready.next = !self.reset.val() && !self.waiting.q.val();
        self.waiting.d.next = !self.leaving.val();
        self.entered.d.next = self.announcing.val() && !self.leaving.val();
        // A command that times out before the wire is free never leaves.
        if self.entered.q.val() && !self.usable.val().get_bit(self.tag.q.val()) {
            self.entered.d.next = false;
            self.waiting.d.next = false;
        }
        self.is_atomic.next = self.has_atomics.val()
            && (self.cmd.op.val() == Operation::FetchAdd
                || self.cmd.op.val() == Operation::Swap
                || self.cmd.op.val() == Operation::CompareSwap)
            && self.cmd.length.val() == ATOMIC_BYTES
            && !self.cmd.address.val().get_bits::<3>(0).any();
        if !self.waiting.q.val() {
            self.waiting.d.next = self.cmd.valid.val();
            self.tag.d.next = self.cmd.tag.val();
            self.node.d.next = self.cmd.node.val();
            self.key.d.next = self.cmd.key.val();
            self.address.d.next = self.cmd.address.val();
            self.extent.d.next = bits::<16>(self.cmd.length.val()) - 1;
            self.reach.d.next =
                self.cmd.length.val() + (bits::<17>(self.cmd.address.val().get_bits::<3>(0)) - 1);
            self.invalid.d.next = !self.cmd.length.val().any()
                || self.cmd.length.val() > self.max_length.val()
                || bits::<7>(self.cmd.tag.val()) >= self.tags.val()
                || (self.cmd.address.val() >> self.address_bits.val()).any();
            match self.cmd.op.val() {
                Operation::Read => self.opcode.d.next = Opcode::Read,
                Operation::Write => self.opcode.d.next = Opcode::Write,
                Operation::WriteReflect => self.opcode.d.next = Opcode::WriteReflect,
                Operation::Reflect => self.opcode.d.next = Opcode::Reflect,
                _ => {
                    if self.is_atomic.val() {
                        self.opcode.d.next = Opcode::Atomic;
                    } else {
                        self.invalid.d.next = true;
                    }
                }
            }
            match self.cmd.op.val() {
                Operation::Swap => self.atomic.d.next = Atomic::Swap,
                Operation::CompareSwap => self.atomic.d.next = Atomic::CompareSwap,
                _ => self.atomic.d.next = Atomic::FetchAdd,
            }
        }

        if self.reset.val() {
            self.waiting.d.next = false;
            self.entered.d.next = false;
        }
    }
}
