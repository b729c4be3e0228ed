//! The initiator's front end.

use super::records::Stripes;
use crate::Config;
use crate::node::link::Ends;
use crate::node::ports::{CommandPort, Operation};
use crate::node::records::{Completion, Name, TagEvent};
use crate::prelude::*;
use crate::wire::{
    ATOMIC_BYTES, Atomic, EAGER_BYTES, HALF_ATOMIC_BYTES, Opcode, Status, WORD_EXPONENT,
};

/// Takes commands, checks them, and offers each as one stripe.
///
/// Latency: 1 cycle. Back-pressure: a command waits until its tag is free, and then for the wire. The next
/// is taken once it has left, which keeps the wire's handshake off `cmd`. One that this configuration can't
/// carry, or an atomic that is not aligned, completes `denied`, and one with no way to its node `unreachable`.
#[derive(Default, LogicBlock, Settle)]
pub struct Commands {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub cmd: CommandPort,
    pub link_up: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    /// Tags that the user may not reuse yet, and those whose operation may still send.
    pub owned: Signal<In, Word<64>>,
    pub usable: Signal<In, Word<64>>,
    /// That of the command which was upcoming in the cycle before.
    pub count: Signal<In, Word<2>>,
    /// The first cycle in which a command is offered.
    pub started: Signal<Out, TagEvent>,
    pub stripes: Stripes,
    pub refusal: Source<Completion>,
    waiting: Reg<bool>,
    has_started: Reg<bool>,
    has_lapsed: Reg<bool>,
    is_free: Reg<bool>,
    is_invalid: Reg<bool>,
    is_reachable: Reg<bool>,
    is_read: Reg<bool>,
    is_short: Reg<bool>,
    opcode: Reg<Opcode>,
    atomic: Reg<Atomic>,
    key: Reg<Word<8>>,
    tag: Reg<Word<6>>,
    node: Reg<Word<10>>,
    address: Reg<Word<40>>,
    extent: Reg<Word<16>>,
    span: Reg<Word<14>>,
    last_lane: Reg<Word<3>>,
    tags: Param<Word<7>>,
    nodes: Param<Word<11>>,
    max_length: Param<Word<17>>,
    address_bits: Param<Word<6>>,
    exponent: Param<Word<3>>,
    has_atomics: Param<bool>,
    has_eager: Param<bool>,
    /// An unaligned write that is short enough to be eager may not fit one chunk.
    has_short_chunks: Param<bool>,
    upcoming: Signal<Local, Name>,
    /// The length less one; its low bits with the first byte's lane; the words that it touches, less one.
    shortened: Signal<Local, Word<17>>,
    reach: Signal<Local, Word<4>>,
    words: Signal<Local, Word<14>>,
    lane: Signal<Local, Word<3>>,
    command: Signal<Local, super::records::Command>,
    is_atomic: Signal<Local, bool>,
    leaves: Signal<Local, bool>,
}

impl Commands {
    pub fn new(config: &Config) -> Self {
        Self {
            address: Reg::narrow(config.address_bits),
            extent: Reg::narrow(config.extent_bits()),
            span: Reg::narrow(config.span_bits()),
            tags: Param::new(config.tags),
            nodes: Param::new(if config.recovery { config.peers } else { 1 << 10 }),
            max_length: Param::new(config.max_length),
            address_bits: Param::new(config.address_bits),
            exponent: Param::new(config.chunk_exponent()),
            has_atomics: Param::new(config.atomics),
            has_eager: Param::new(config.eager),
            has_short_chunks: Param::new(config.chunk_bytes == EAGER_BYTES),
            ..Self::default()
        }
    }
}

impl Logic for Commands {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, waiting, has_started, has_lapsed, is_free, is_invalid);
        dff_setup!(self, clock, is_reachable, is_short, opcode, atomic, key, tag, node);
        dff_setup!(self, clock, is_read, address, extent, span, last_lane);
        self.upcoming.next.node = self.cmd.node.val();
        self.upcoming.next.tag = self.cmd.tag.val();
        self.stripes.upcoming_is_read.next = self.cmd.op.val() == Operation::Read;
        if self.waiting.q.val() {
            self.upcoming.next.node = self.node.q.val();
            self.upcoming.next.tag = self.tag.q.val();
            self.stripes.upcoming_is_read.next = self.is_read.q.val();
        }
        self.stripes.upcoming.next = self.upcoming.val();

        self.stripes.valid.next = self.waiting.q.val()
            && self.is_free.q.val()
            && self.is_reachable.q.val()
            && !self.is_invalid.q.val();
        self.started.next.valid = self.stripes.valid.val() && !self.has_started.q.val();
        self.started.next.tag = self.tag.q.val();
        self.refusal.valid.next = self.waiting.q.val()
            && self.is_free.q.val()
            && (self.is_invalid.q.val() || !self.is_reachable.q.val());
        self.refusal.data.next.tag = self.tag.q.val();
        self.refusal.data.next.status = Status::Unreachable;
        if self.is_invalid.q.val() {
            self.refusal.data.next.status = Status::Denied;
        }
        // Once a command has been offered or refused, that stands.
        if !(self.waiting.q.val() && self.is_free.q.val()) {
            self.is_free.d.next = !self.owned.val().get_bit(self.upcoming.val().tag);
            self.is_reachable.d.next = self.link_up.val()
                && bits::<11>(self.upcoming.val().node) < self.nodes.val()
                && (!self.ends.val().is_up
                    || self.upcoming.val().node == self.ends.val().far
                    || self.upcoming.val().node == self.ends.val().own);
        }

        self.command.next.opcode = self.opcode.q.val();
        self.command.next.atomic = self.atomic.q.val();
        self.command.next.node = self.node.q.val();
        self.command.next.span = self.span.q.val();
        self.command.next.first_lane = self.address.q.val().get_bits::<3>(0);
        self.command.next.last_lane = self.last_lane.q.val();
        self.command.next.last = self.span.q.val().get_bits::<11>(self.exponent.val());
        self.command.next.count = self.count.val();
        self.stripes.stripe.next.tag = self.tag.q.val();
        self.stripes.stripe.next.command = self.command.val();
        self.stripes.stripe.next.first = 0.into();
        self.stripes.stripe.next.span = self.span.q.val();
        self.stripes.stripe.next.is_read = self.is_read.q.val();
        self.stripes.stripe.next.is_short = self.is_short.q.val();
        self.stripes.stripe.next.is_moved = false;
        self.stripes.stripe.next.history = 0.into();
        self.stripes.header.next.address = self.address.q.val();
        self.stripes.header.next.extent = self.extent.q.val();
        self.stripes.header.next.key = self.key.q.val();

        // A command that times out before the wire is free never leaves.
        self.has_started.d.next = self.stripes.valid.val();
        self.has_lapsed.d.next = self.waiting.q.val()
            && self.has_started.q.val()
            && !self.usable.val().get_bit(self.tag.q.val());
        self.leaves.next = (self.stripes.valid.val() && self.stripes.ready.val())
            || (self.refusal.valid.val() && self.refusal.ready.val())
            || self.has_lapsed.q.val();
        self.cmd.ready.next = !self.reset.val() && !self.waiting.q.val();
        self.waiting.d.next = !self.leaves.val();

        self.lane.next = self.cmd.address.val().get_bits::<3>(0);
        self.shortened.next = self.cmd.length.val() - 1;
        self.reach.next =
            bits::<4>(self.shortened.val().get_bits::<3>(0)) + bits::<4>(self.lane.val());
        // The short sum picks among finished ones, which is quicker than a carry through them.
        self.words.next = self.shortened.val().get_bits::<14>(WORD_EXPONENT);
        if self.reach.val().get_bit(WORD_EXPONENT) {
            self.words.next = self.cmd.length.val().get_bits::<14>(WORD_EXPONENT);
            if self.cmd.length.val().get_bits::<3>(0).any() {
                self.words.next = self.cmd.length.val().get_bits::<14>(WORD_EXPONENT) + 1;
            }
        }
        self.is_atomic.next = self.has_atomics.val()
            && (self.cmd.op.val() == Operation::FetchAdd
                || self.cmd.op.val() == Operation::Swap
                || self.cmd.op.val() == Operation::CompareSwap)
            && !self.lane.val().get_bits::<2>(0).any()
            && (self.cmd.length.val() == HALF_ATOMIC_BYTES
                || (self.cmd.length.val() == ATOMIC_BYTES && !self.lane.val().any()));
        if !self.waiting.q.val() {
            self.waiting.d.next = self.cmd.valid.val();
            self.tag.d.next = self.cmd.tag.val();
            self.node.d.next = self.cmd.node.val();
            self.is_read.d.next = self.cmd.op.val() == Operation::Read;
            self.key.d.next = self.cmd.key.val();
            self.address.d.next = self.cmd.address.val();
            self.extent.d.next = bits::<16>(self.shortened.val());
            self.span.d.next = self.words.val();
            self.last_lane.d.next = self.reach.val().get_bits::<3>(0);
            self.is_short.d.next = self.has_eager.val()
                && (self.cmd.op.val() == Operation::Write
                    || self.cmd.op.val() == Operation::WriteReflect)
                && self.cmd.length.val() <= EAGER_BYTES
                && (!self.has_short_chunks.val()
                    || self.words.val() < (EAGER_BYTES >> WORD_EXPONENT));
            self.is_invalid.d.next = !self.cmd.length.val().any()
                || self.cmd.length.val() > self.max_length.val()
                || bits::<7>(self.cmd.tag.val()) >= self.tags.val()
                || (self.cmd.address.val() >> self.address_bits.val()).any()
                || (bits::<4>(self.cmd.op.val()) > bits::<4>(Operation::Reflect)
                    && !self.is_atomic.val());
            self.opcode.d.next = Opcode::Reflect;
            self.atomic.d.next = Atomic::FetchAdd;
            match self.cmd.op.val() {
                Operation::Read => self.opcode.d.next = Opcode::Read,
                Operation::Write => self.opcode.d.next = Opcode::Write,
                Operation::WriteReflect => self.opcode.d.next = Opcode::WriteReflect,
                Operation::Reflect => self.span.d.next = 0.into(),
                _ => {
                    if self.has_atomics.val() {
                        self.opcode.d.next = Opcode::Atomic;
                    }
                }
            }
            if self.has_atomics.val() && self.cmd.op.val() == Operation::Swap {
                self.atomic.d.next = Atomic::Swap;
            }
            if self.has_atomics.val() && self.cmd.op.val() == Operation::CompareSwap {
                self.atomic.d.next = Atomic::CompareSwap;
                self.span.d.next = 1.into();
            }
        }

        if self.reset.val() {
            self.waiting.d.next = false;
        }
    }
}
