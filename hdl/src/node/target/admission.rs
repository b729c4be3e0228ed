//! Which write chunks go into memory.

use super::records::{Answer, Claim, LookupResult, Placement, Queuing, Receipt, Role, WriteJob};
use crate::Config;
use crate::common::{Queue, Stage};
use crate::node::records::Name;
use crate::prelude::*;
use crate::wire::{Kind, NO_SESSION, Opcode, ReceiptArgument, Short, Status, WORD_EXPONENT};

/// Queues the chunks whose words are held, and decides on each in turn: by its checks, by the guards, and
/// for a repair by the response cache. No other chunk can be a copy of one that came before, so no other
/// is looked up. A repair and an atomic wait until all earlier chunks are answered.
///
/// Latency: 2 cycles, or 3 when deep, in which it also takes one chunk. Back-pressure: none towards the
/// wire, as credits bound what is held.
#[derive(Default, LogicBlock, Settle)]
pub struct ChunkAdmission {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub plane: Signal<In, Word<2>>,
    pub placement_valid: Signal<In, bool>,
    pub placement: Signal<In, Placement>,
    pub queuing: Queuing,
    /// As in [`super::Guarding`].
    pub claim: Signal<Out, Claim>,
    pub conflict: Signal<In, bool>,
    pub own: Signal<In, Word<8>>,
    pub in_order: Signal<In, bool>,
    pub vacant: Signal<In, Word<8>>,
    pub admit: Signal<Out, Word<8>>,
    pub lookups: Source<Answer>,
    pub found: Signal<In, LookupResult>,
    /// Every chunk that it has let in has been answered.
    pub is_drained: Signal<In, bool>,
    /// Both are taken together, so each is offered only if both can be.
    pub jobs: Source<WriteJob>,
    pub receipts: Source<Receipt>,
    queue: Queue<Placement>,
    head_stage: Stage<Placement>,
    /// The head is in its stage; the guards have seen it.
    is_staged: Reg<bool>,
    is_judged: Reg<bool>,
    /// It needs no lookup, or has had one. That is being asked for; has been; has found this.
    is_cleared: Reg<bool>,
    is_asking: Reg<bool>,
    has_asked: Reg<bool>,
    result: Reg<LookupResult>,
    is_deep: Param<bool>,
    exponent: Param<Word<3>>,
    has_atomics: Param<bool>,
    has_regions: Param<bool>,
    recovers: Param<bool>,
    head: Signal<Local, Placement>,
    name: Signal<Local, Name>,
    argument: Signal<Local, ReceiptArgument>,
    message: Signal<Local, Short>,
    status: Signal<Local, Status>,
    guard: Signal<Local, Word<8>>,
    is_loaded: Signal<Local, bool>,
    is_unsound: Signal<Local, bool>,
    is_dropped: Signal<Local, bool>,
    is_atomic: Signal<Local, bool>,
    is_allowed: Signal<Local, bool>,
    writes: Signal<Local, bool>,
    may_go: Signal<Local, bool>,
    admits: Signal<Local, bool>,
}

impl ChunkAdmission {
    pub fn new(config: &Config) -> Self {
        Self {
            queue: Queue::new(config, config.chunk_places()),
            head_stage: Stage::new(config.is_deep()),
            is_deep: Param::new(config.is_deep()),
            exponent: Param::new(config.chunk_exponent()),
            has_atomics: Param::new(config.atomics),
            has_regions: Param::new(config.regions > 0),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for ChunkAdmission {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_staged, is_judged, is_cleared, is_asking, has_asked, result);
        clock!(self, clock, queue, head_stage);
        self.queue.reset.next = self.reset.val();
        self.queue.incoming.valid.next = self.placement_valid.val();
        self.queue.incoming.data.next = self.placement.val();
        self.head_stage.d.next = self.queue.out.data.val();
        self.head.next = self.head_stage.q.val();
        self.claim.next = self.head.val().claim;
        self.name.next.node = self.head.val().claim.node;
        self.name.next.tag = self.head.val().claim.tag;
        self.is_loaded.next = self.queue.out.valid.val();
        if self.is_deep.val() {
            self.is_loaded.next = self.is_staged.q.val();
        }
        self.is_atomic.next = self.has_atomics.val() && self.head.val().opcode == Opcode::Atomic;
        self.is_unsound.next = self.head.val().is_damaged
            || (self.head.val().is_misshapen && !self.head.val().is_denied);
        self.is_dropped.next = self.is_unsound.val() || self.head.val().is_refused;

        // A repair asks the cache, which acknowledges it if it is a copy.
        self.argument.next.status = Status::Placed;
        self.argument.next.round = self.head.val().claim.generation.get_bits::<4>(0);
        self.argument.next.chunk = self.head.val().claim.chunk.get_bits::<9>(0);
        self.message.next.kind = Kind::Ack;
        self.message.next.node = self.head.val().claim.node;
        self.message.next.tag = self.head.val().claim.tag;
        self.message.next.argument = self.argument.val().into();
        self.lookups.valid.next = self.is_asking.q.val();
        self.lookups.data.next = 0.into();
        self.lookups.data.next.message = self.message.val();
        self.lookups.data.next.role = Role::Lookup;
        self.lookups.data.next.plane = self.plane.val();
        self.lookups.data.next.count = self.head.val().claim.count;
        self.lookups.data.next.is_last = self.head.val().is_last;
        self.is_asking.d.next = self.is_asking.q.val() && !self.lookups.ready.val();
        if self.recovers.val()
            && self.is_loaded.val()
            && self.head.val().is_repair
            && !self.is_dropped.val()
            && self.is_drained.val()
            && !self.has_asked.q.val()
        {
            self.is_asking.d.next = true;
            self.has_asked.d.next = true;
        }
        if self.found.val().valid && self.found.val().plane == self.plane.val() {
            self.result.d.next = self.found.val();
        }
        self.is_cleared.d.next = self.is_loaded.val()
            && (!self.head.val().is_repair || self.is_dropped.val() || self.result.q.val().valid)
            && (!self.is_atomic.val() || self.is_drained.val());
        self.is_judged.d.next = self.is_loaded.val() && self.queuing.has_turn.val();

        // The decision.
        self.status.next = Status::Busy;
        self.guard.next = 0.into();
        self.is_allowed.next = !self.is_dropped.val() && !self.result.q.val().is_duplicate;
        if self.head.val().is_denied {
            self.status.next = Status::Denied;
            // A write-reflect that loses its rights gives its guard back.
            if self.has_regions.val() {
                self.guard.next = self.own.val();
            }
        } else if self.is_atomic.val() {
            if !self.conflict.val() {
                self.status.next = Status::Ok;
            }
        } else if self.head.val().opcode == Opcode::Write {
            if !self.conflict.val() {
                self.status.next = Status::Placed;
            }
        } else if self.head.val().claim.chunk.any() {
            if self.in_order.val() {
                self.status.next = Status::Placed;
                self.guard.next = self.own.val();
            }
        } else if !self.conflict.val() && self.vacant.val().any() {
            self.status.next = Status::Placed;
            self.guard.next = self.vacant.val();
        }
        if !self.is_allowed.val() {
            self.guard.next = 0.into();
        }
        self.writes.next = self.is_allowed.val()
            && self.head.val().opcode != Opcode::Reflect
            && (self.status.val() == Status::Ok || self.status.val() == Status::Placed);

        self.may_go.next =
            self.is_cleared.q.val() && self.jobs.ready.val() && self.receipts.ready.val();
        self.admits.next =
            self.may_go.val() && self.is_judged.q.val() && self.queuing.may_take.val();
        self.queuing.wants.next = self.may_go.val();
        self.queuing.is_exclusive.next = self.head.val().opcode != Opcode::Write;
        self.queuing.is_busy.next = !self.is_drained.val();
        self.queuing.takes.next = self.admits.val();
        self.queue.out.ready.next = self.admits.val();
        self.admit.next = 0.into();
        if self.admits.val() {
            self.admit.next = self.guard.val();
        }

        self.jobs.valid.next = self.admits.val();
        self.jobs.data.next.name = self.name.val();
        self.jobs.data.next.word_address =
            self.head.val().claim.first.get_bits::<37>(WORD_EXPONENT)
                + (bits::<37>(self.head.val().claim.chunk) << self.exponent.val());
        self.jobs.data.next.words = self.head.val().words;
        self.jobs.data.next.placed = self.result.q.val().placed;
        self.jobs.data.next.writes = self.writes.val();
        self.jobs.data.next.at_first = !self.head.val().claim.chunk.any();
        self.jobs.data.next.is_last = self.head.val().is_last;
        self.jobs.data.next.first_lane = self.head.val().claim.first.get_bits::<3>(0);
        self.jobs.data.next.last_lane = self.head.val().claim.last.get_bits::<3>(0);
        self.jobs.data.next.guard = self.guard.val();
        self.jobs.data.next.is_digest = self.head.val().opcode == Opcode::Reflect;
        self.jobs.data.next.is_atomic = self.is_atomic.val();
        self.jobs.data.next.atomic = self.head.val().atomic;

        // An eager write has no number, so only its target can tell that it came damaged.
        self.receipts.valid.next = self.admits.val();
        self.receipts.data.next.name = self.name.val();
        self.receipts.data.next.round = self.argument.val().round;
        self.receipts.data.next.chunk = self.argument.val().chunk;
        self.receipts.data.next.count = self.head.val().claim.count;
        self.receipts.data.next.code = bits::<4>(self.status.val());
        if self.head.val().is_refused {
            self.receipts.data.next.code = NO_SESSION.into();
        }
        self.receipts.data.next.is_silent = self.result.q.val().is_duplicate
            || (self.is_unsound.val() && !self.head.val().is_eager);
        self.receipts.data.next.is_lost = self.recovers.val() && self.is_unsound.val();
        self.receipts.data.next.writes = self.writes.val();
        self.receipts.data.next.is_last = self.head.val().is_last;
        self.receipts.data.next.guard = self.guard.val();

        self.is_staged.d.next = self.queue.out.valid.val();
        if self.admits.val() || self.reset.val() {
            self.is_staged.d.next = false;
            self.is_judged.d.next = false;
            self.is_cleared.d.next = false;
            self.is_asking.d.next = false;
            self.has_asked.d.next = false;
            self.result.d.next = 0.into();
        }
    }
}
