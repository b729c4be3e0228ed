//! The chunks that await their memory's `done`.

use super::records::{Answer, Drained, Receipt, Role};
use crate::Config;
use crate::common::{Queue, Stage};
use crate::prelude::*;
use crate::wire::{
    DigestArgument, Kind, NO_SESSION, Notice, ReceiptArgument, Short, Status, Topic,
};

layout! {
    /// A chunk is finished.
    pub struct Settlement {
        valid: bool,
        guard: Word<8>,
        is_well: bool,
        is_last: bool,
    }
}

/// Keeps each chunk from its admission until it is in memory, and then acknowledges it. Behind the
/// acknowledgement of an atomic come the four parts of its old value.
///
/// Latency: 1 cycle from `done` to the answer, or 2 when deep. Back-pressure: on `receipts`, while as many
/// are open as it has room for.
#[derive(Default, LogicBlock, Settle)]
pub struct OpenWrites {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub plane: Signal<In, Word<2>>,
    pub receipts: Sink<Receipt>,
    pub drained_valid: Signal<In, bool>,
    pub drained: Signal<In, Drained>,
    pub done: Signal<In, bool>,
    pub error: Signal<In, bool>,
    /// That of the last atomic.
    pub old_value: Signal<In, Word<64>>,
    pub answers: Source<Answer>,
    pub settlement: Signal<Out, Settlement>,
    /// Every chunk has been answered.
    pub is_empty: Signal<Out, bool>,
    open: Queue<Receipt>,
    departures: Queue<Drained>,
    errors: Queue<bool>,
    slice: Queue<Answer>,
    settled: Stage<Settlement>,
    /// The oldest chunk has been acknowledged, and this part of its old value goes next.
    in_parts: Reg<bool>,
    part: Reg<Word<2>>,
    /// When deep, the oldest chunk leaves the queues a cycle after it is answered.
    is_leaving: Reg<bool>,
    /// The chunk that leaves was written, so its `done` leaves `errors` with it.
    takes_done: Stage<bool>,
    is_deep: Param<bool>,
    has_atomics: Param<bool>,
    recovers: Param<bool>,
    oldest: Signal<Local, Receipt>,
    argument: Signal<Local, ReceiptArgument>,
    notice: Signal<Local, Notice>,
    quarter: Signal<Local, DigestArgument>,
    message: Signal<Local, Short>,
    answer: Signal<Local, Answer>,
    is_finished: Signal<Local, bool>,
    is_stale: Signal<Local, bool>,
    has_failed: Signal<Local, bool>,
    is_silent: Signal<Local, bool>,
    has_value: Signal<Local, bool>,
    steps: Signal<Local, bool>,
    leaves: Signal<Local, bool>,
}

impl OpenWrites {
    pub fn new(config: &Config) -> Self {
        let depth = config.open_writes();
        Self {
            open: Queue::new(config, depth),
            departures: Queue::new(config, depth),
            errors: Queue::new(config, depth),
            slice: Queue::new(config, config.if_deep(1)),
            settled: Stage::new(config.is_deep()),
            takes_done: Stage::new(config.is_deep()),
            is_deep: Param::new(config.is_deep()),
            has_atomics: Param::new(config.atomics),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for OpenWrites {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_parts, part, is_leaving);
        clock!(self, clock, open, departures, errors, slice, settled, takes_done);
        self.open.reset.next = self.reset.val();
        Sink::<Receipt>::link(&mut self.receipts, &mut self.open.incoming);
        self.departures.reset.next = self.reset.val();
        self.departures.incoming.valid.next = self.drained_valid.val();
        self.departures.incoming.data.next = self.drained.val();
        self.errors.reset.next = self.reset.val();
        self.errors.incoming.valid.next = self.done.val() && !self.open.is_empty.val();
        self.errors.incoming.data.next = self.error.val();
        self.is_empty.next = self.open.is_empty.val() && self.slice.is_empty.val();

        self.oldest.next = self.open.out.data.val();
        self.is_finished.next = self.open.out.valid.val()
            && !self.is_leaving.q.val()
            && self.departures.out.valid.val()
            && (self.errors.out.valid.val() || !self.oldest.val().writes);
        self.is_stale.next = self.departures.out.data.val().is_stale;
        self.has_failed.next = self.oldest.val().writes && self.errors.out.data.val();
        self.is_silent.next =
            self.oldest.val().is_silent || (self.is_stale.val() && !self.recovers.val());
        self.has_value.next = self.has_atomics.val()
            && self.oldest.val().writes
            && self.oldest.val().code == bits::<4>(Status::Ok)
            && !self.is_stale.val()
            && !self.has_failed.val();

        self.argument.next.status = self.oldest.val().code.into();
        if self.has_failed.val() {
            self.argument.next.status = Status::Failed;
        }
        self.argument.next.round = self.oldest.val().round;
        self.argument.next.chunk = self.oldest.val().chunk;
        self.notice.next.topic = Topic::Lost;
        self.notice.next.detail = self.oldest.val().round;
        self.notice.next.value = self.oldest.val().chunk;
        self.quarter.next.half = self.old_value.val().get_bits::<16>(0);
        for i in 1..4 {
            if self.part.q.val() == i {
                self.quarter.next.half = self.old_value.val().get_bits::<16>(16 * i);
            }
        }
        self.quarter.next.high = self.part.q.val().get_bit(0);
        self.message.next.node = self.oldest.val().name.node;
        self.message.next.tag = self.oldest.val().name.tag;
        self.message.next.kind = Kind::Ack;
        self.message.next.argument = self.argument.val().into();
        self.answer.next.role = Role::Chunk;
        self.answer.next.continues = self.has_value.val() && !self.part.q.val().all();
        if self.in_parts.q.val() {
            self.message.next.kind = Kind::Digest;
            self.message.next.argument = self.quarter.val().into();
            self.answer.next.role = Role::Part;
        } else if self.recovers.val() && (self.oldest.val().is_lost || self.is_stale.val()) {
            self.message.next.kind = Kind::Extended;
            self.message.next.argument = self.notice.val().into();
            self.answer.next.role = Role::Pass;
            if self.oldest.val().writes {
                self.answer.next.role = Role::Interrupted;
            }
        } else if self.recovers.val() && self.oldest.val().code == NO_SESSION {
            self.answer.next.role = Role::Pass;
        }
        self.answer.next.message = self.message.val();
        self.answer.next.plane = self.plane.val();
        self.answer.next.count = self.oldest.val().count;
        self.answer.next.is_last = self.oldest.val().is_last;
        self.answer.next.placed = self.departures.out.data.val().placed;
        self.slice.reset.next = self.reset.val();
        self.slice.incoming.valid.next = self.is_finished.val() && !self.is_silent.val();
        self.slice.incoming.data.next = self.answer.val();
        Source::<Answer>::link(&mut self.answers, &mut self.slice.out);

        self.steps.next =
            self.is_finished.val() && (self.slice.incoming.ready.val() || self.is_silent.val());
        self.leaves.next = self.steps.val() && !self.answer.val().continues;
        if self.has_atomics.val() && self.steps.val() {
            self.in_parts.d.next = self.answer.val().continues;
            self.part.d.next = self.part.q.val() + self.in_parts.q.val();
        }
        self.is_leaving.d.next = self.is_deep.val() && self.leaves.val();
        self.takes_done.d.next = self.leaves.val() && self.oldest.val().writes;
        self.open.out.ready.next = self.settled.q.val().valid;
        self.departures.out.ready.next = self.settled.q.val().valid;
        self.errors.out.ready.next = self.takes_done.q.val();
        self.settled.d.next.valid = self.leaves.val() && !self.reset.val();
        self.settled.d.next.guard = self.oldest.val().guard;
        self.settled.d.next.is_well = self.oldest.val().code == bits::<4>(Status::Placed)
            && !self.has_failed.val()
            && !self.is_stale.val();
        self.settled.d.next.is_last = self.oldest.val().is_last;
        self.settlement.next = self.settled.q.val();
        if self.reset.val() {
            self.in_parts.d.next = false;
            self.part.d.next = 0.into();
        }
    }
}
