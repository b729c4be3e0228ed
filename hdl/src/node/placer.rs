//! Write chunks, on their way into memory.

use super::ports::MemoryWritePort;
use super::records::{Guarding, Placement, Queuing};
use crate::Config;
use crate::common::{Expiry, Fifo};
use crate::prelude::*;
use crate::wire::{AckArgument, Atomic, Kind, Opcode, Short, Status, Strobe, WORD_EXPONENT};

layout! {
    /// What a chunk's acknowledgement needs.
    struct Receipt {
        node: Word<10>,
        tag: Word<6>,
        generation: Word<7>,
        chunk: Word<6>,
        status: Status,
        /// No acknowledgement is sent.
        silent: bool,
        is_last: bool,
        guard: Word<8>,
    }
}

/// Holds each write chunk until its CRC is known, asks the guards, writes it and acknowledges it.
/// Three chunks can be at those three steps at once. An atomic's operands leave like a write's data,
/// all at one address, and only when every earlier chunk is in memory.
///
/// Latency: the first word is offered 3 cycles after `placement_valid`. Back-pressure: none towards
/// the wire, as credits bound what is held. A chunk that has waited for two ticks is not written.
#[derive(Default, LogicBlock, Settle)]
pub struct Placer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub hold: Signal<In, bool>,
    pub hold_data: Signal<In, Word<64>>,
    pub placement_valid: Signal<In, bool>,
    pub placement: Signal<In, Placement>,
    /// The next chunk is to be treated as damaged.
    pub is_spurned: Signal<In, bool>,
    pub queuing: Queuing,
    pub chunk_freed: Signal<Out, bool>,
    /// The oldest chunk is in memory, or never will be.
    pub chunk_done: Signal<Out, bool>,
    pub guards: Guarding,
    pub memory: MemoryWritePort,
    /// The burst in `memory` is an atomic's operands, and which atomic's.
    pub is_atomic: Signal<Out, bool>,
    pub atomic: Signal<Out, Atomic>,
    pub ack: Source<Short>,
    words: Fifo<Word<64>>,
    placements: Fifo<Placement>,
    expiry: Expiry,
    strobe: Strobe,
    /// The guards have seen the next chunk.
    asked: Reg<bool>,
    /// A chunk is leaving the hold, and whether it goes into memory.
    draining: Reg<bool>,
    writes: Reg<bool>,
    literal: Reg<bool>,
    has_operands: Reg<bool>,
    operation: Reg<Atomic>,
    current: Reg<Receipt>,
    word_address: Reg<Word<37>>,
    left: Reg<Word<6>>,
    at_last: Reg<bool>,
    at_first: Reg<bool>,
    first_lane: Reg<Word<3>>,
    last_lane: Reg<Word<3>>,
    /// A chunk has left the hold, and whether the memory has yet to finish it.
    settling: Reg<bool>,
    unfinished: Reg<bool>,
    previous: Reg<Receipt>,
    freed: Reg<bool>,
    chunk_exponent: Param<Word<3>>,
    has_atomics: Param<bool>,
    has_regions: Param<bool>,
    /// The transport hears of every chunk: a damaged one is `denied`, and one that waited too long `unknown`.
    answers_all: Param<bool>,
    head: Signal<Local, Placement>,
    receipt: Signal<Local, Receipt>,
    argument: Signal<Local, AckArgument>,
    head_is_atomic: Signal<Local, bool>,
    is_answered: Signal<Local, bool>,
    offered: Signal<Local, bool>,
    moves: Signal<Local, bool>,
    finishes: Signal<Local, bool>,
    admits: Signal<Local, bool>,
    settles: Signal<Local, bool>,
}

impl Placer {
    pub fn new(config: &Config) -> Self {
        Self {
            words: Fifo::new(config.room * config.chunk_words()),
            placements: Fifo::credited(config.room, |kept: &mut Placement| {
                kept.claim.first = Word::ones(config.address_bits);
                kept.claim.last = Word::ones(config.address_bits);
                kept.chunk = Word::ones(config.chunk_bits());
                kept.words = Word::ones(config.count_bits());
                if !config.atomics {
                    kept.atomic = Atomic::FetchAdd;
                }
            }),
            expiry: Expiry::new(config.room),
            word_address: Reg::narrow(config.address_bits - WORD_EXPONENT),
            left: Reg::narrow(config.count_bits()),
            chunk_exponent: Param::new(config.chunk_exponent()),
            has_atomics: Param::new(config.atomics),
            has_regions: Param::new(config.regions > 0),
            answers_all: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for Placer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            asked,
            draining,
            writes,
            literal,
            current,
            word_address,
            left,
            at_last
        );
        dff_setup!(
            self, clock, at_first, first_lane, last_lane, settling, unfinished, previous, freed
        );
        dff_setup!(self, clock, has_operands, operation);
        clock!(self, clock, words, placements, expiry);
        self.words.reset.next = self.reset.val();
        self.words.push.next = self.hold.val();
        self.words.push_data.next = self.hold_data.val();
        self.placements.reset.next = self.reset.val();
        self.placements.push.next = self.placement_valid.val();
        self.placements.push_data.next = self.placement.val();
        self.expiry.reset.next = self.reset.val();
        self.expiry.tick.next = self.tick.val();
        self.expiry.enter.next = self.placement_valid.val();

        // Acknowledge the previous chunk.
        self.argument.next.status = self.previous.q.val().status;
        self.is_answered.next = self.answers_all.val() || !self.previous.q.val().silent;
        if self.answers_all.val() && self.previous.q.val().silent {
            self.argument.next.status = Status::Unknown;
        }
        self.argument.next.generation = self.previous.q.val().generation;
        self.argument.next.chunk = self.previous.q.val().chunk;
        self.ack.data.next.kind = Kind::Ack;
        self.ack.data.next.node = self.previous.q.val().node;
        self.ack.data.next.tag = self.previous.q.val().tag;
        self.ack.data.next.argument = self.argument.val().into();
        self.ack.valid.next =
            self.settling.q.val() && !self.unfinished.q.val() && self.is_answered.val();
        self.settles.next = self.settling.q.val()
            && !self.unfinished.q.val()
            && (!self.is_answered.val() || self.ack.ready.val());
        self.chunk_done.next = self.settles.val();
        self.guards.settle.next = 0.into();
        self.guards.settled_well.next =
            self.previous.q.val().status == Status::Placed && !self.previous.q.val().silent;
        self.guards.settled_last.next = self.previous.q.val().is_last;
        if self.settles.val() {
            self.guards.settle.next = self.previous.q.val().guard;
            self.settling.d.next = false;
            self.previous.d.next.guard = 0.into();
        }
        if self.unfinished.q.val() && self.memory.done.val() {
            self.unfinished.d.next = false;
            if self.memory.error.val() {
                self.previous.d.next.status = Status::Failed;
            }
        }

        // Drain the current one. Its last word waits until the previous one has settled.
        self.is_atomic.next = self.has_atomics.val() && self.has_operands.q.val();
        self.atomic.next = self.operation.q.val();
        self.offered.next = self.draining.q.val()
            && (self.words.out.valid.val() || !self.left.q.val().any())
            && !((self.at_last.q.val() || self.is_atomic.val()) && self.settling.q.val());
        self.moves.next = self.offered.val() && (!self.writes.q.val() || self.memory.ready.val());
        self.finishes.next = self.moves.val() && self.at_last.q.val();
        self.words.out.ready.next = self.moves.val() && self.left.q.val().any();
        self.expiry.leave.next = self.finishes.val();
        self.freed.d.next = self.finishes.val();
        self.chunk_freed.next = self.freed.q.val();
        self.strobe.is_first.next = self.at_first.q.val();
        self.strobe.first_lane.next = self.first_lane.q.val();
        self.strobe.is_last.next = self.at_last.q.val() && self.current.q.val().is_last;
        self.strobe.last_lane.next = self.last_lane.q.val();
        self.memory.valid.next = self.offered.val() && self.writes.q.val();
        self.memory.address.next = bits::<40>(self.word_address.q.val()) << WORD_EXPONENT;
        self.memory.data.next = self.words.out.data.val();
        self.memory.strobe.next = self.strobe.lanes.val();
        if self.expiry.stale.val() {
            self.memory.strobe.next = 0.into();
        }
        self.memory.last.next = self.at_last.q.val();
        self.memory.following.next = self.left.q.val() - 1;
        self.memory.node.next = self.current.q.val().node;
        self.memory.tag.next = self.current.q.val().tag;
        self.guards.pinned.next = self.current.q.val().guard | self.previous.q.val().guard;
        self.guards.digesting.next = self.current.q.val().guard.any();
        self.guards.word_valid.next = self.moves.val() && self.guards.digesting.val();
        self.guards.word.next.data = self.words.out.data.val();
        self.guards.word.next.strobe = self.strobe.lanes.val();
        self.guards.word.next.first = self.at_first.q.val();
        self.guards.word.next.literal = self.literal.q.val();
        self.guards.word.next.guard = self.current.q.val().guard;
        if self.moves.val() && !self.is_atomic.val() {
            self.word_address.d.next = self.word_address.q.val() + 1;
        }
        if self.moves.val() {
            self.left.d.next = self.left.q.val() - 1;
            self.at_last.d.next = self.left.q.val() == 2;
            self.at_first.d.next = false;
        }
        if self.finishes.val() {
            self.draining.d.next = false;
            self.current.d.next.guard = 0.into();
            self.settling.d.next = true;
            self.unfinished.d.next = self.writes.q.val();
            self.previous.d.next = self.current.q.val();
            self.previous.d.next.silent = self.current.q.val().silent || self.expiry.stale.val();
        }

        // Decide on the next.
        self.head.next = self.placements.out.data.val();
        self.head.next.discard = self.placements.out.data.val().discard || self.is_spurned.val();
        self.guards.claim.next = self.head.val().claim;
        self.receipt.next.node = self.head.val().claim.node;
        self.receipt.next.tag = self.head.val().claim.tag;
        self.receipt.next.generation = self.head.val().claim.generation;
        self.receipt.next.chunk = self.head.val().chunk.get_bits::<6>(0);
        self.receipt.next.silent = self.head.val().discard && !self.answers_all.val();
        self.receipt.next.is_last = self.head.val().is_last;
        self.receipt.next.status = Status::Busy;
        self.receipt.next.guard = 0.into();
        self.head_is_atomic.next =
            self.has_atomics.val() && self.head.val().opcode == Opcode::Atomic;
        if self.head.val().denied || self.head.val().discard {
            self.receipt.next.status = Status::Denied;
            // A write-reflect that loses its rights gives its guard back with its last chunk.
            if self.has_regions.val() && !self.head.val().discard {
                self.receipt.next.guard = self.guards.own.val();
            }
        } else if self.head_is_atomic.val() {
            if !self.guards.conflict.val() {
                self.receipt.next.status = Status::Ok;
            }
        } else if self.head.val().opcode == Opcode::Write {
            if !self.guards.conflict.val() {
                self.receipt.next.status = Status::Placed;
            }
        } else if self.head.val().chunk.any() {
            if self.guards.own.val().any() {
                self.receipt.next.status = Status::Placed;
                self.receipt.next.guard = self.guards.own.val();
            }
        } else if !self.guards.conflict.val() && self.guards.vacant.val().any() {
            self.receipt.next.status = Status::Placed;
            self.receipt.next.guard = self.guards.vacant.val();
        }
        self.admits.next =
            self.asked.q.val() && !self.draining.q.val() && self.queuing.may_take.val();
        self.asked.d.next =
            self.placements.out.valid.val() && !self.admits.val() && self.queuing.has_turn.val();
        self.queuing.wants.next =
            self.placements.out.valid.val() && (!self.draining.q.val() || self.finishes.val());
        self.queuing.is_exclusive.next = self.head.val().opcode != Opcode::Write;
        self.queuing.is_busy.next = self.draining.q.val() || self.settling.q.val();
        self.queuing.takes.next = self.admits.val();
        self.placements.out.ready.next = self.admits.val();
        self.guards.admit.next = 0.into();
        if self.admits.val() {
            self.guards.admit.next = self.receipt.val().guard;
            self.draining.d.next = true;
            self.current.d.next = self.receipt.val();
            self.literal.d.next = self.head.val().opcode == Opcode::Reflect;
            self.writes.d.next = self.receipt.val().status == Status::Ok
                || (self.receipt.val().status == Status::Placed
                    && self.head.val().opcode != Opcode::Reflect);
            self.has_operands.d.next = self.head_is_atomic.val();
            self.operation.d.next = self.head.val().atomic;
            self.word_address.d.next = self.head.val().claim.first.get_bits::<37>(WORD_EXPONENT)
                + (bits::<37>(self.head.val().chunk) << self.chunk_exponent.val());
            self.left.d.next = self.head.val().words;
            self.at_last.d.next = self.head.val().words <= 1;
            self.at_first.d.next = !self.head.val().chunk.any();
            self.first_lane.d.next = self.head.val().claim.first.get_bits::<3>(0);
            self.last_lane.d.next = self.head.val().claim.last.get_bits::<3>(0);
        }

        if self.reset.val() {
            self.asked.d.next = false;
            self.draining.d.next = false;
            self.current.d.next.guard = 0.into();
            self.settling.d.next = false;
            self.unfinished.d.next = false;
            self.previous.d.next.guard = 0.into();
        }
    }
}
