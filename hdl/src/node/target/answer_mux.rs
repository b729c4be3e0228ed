//! One stream of answers from several.

use super::records::{Answer, Role};
use crate::common::{RoundRobin, many};
use crate::prelude::*;
use crate::wire::{ReceiptArgument, Status};

constants! {
    /// The inputs: two of handshakes, the verdicts, and then each plane's answers and its lookups.
    pub(super) VERDICT_ANSWERS = 2;
    pub(super) PLANE_ANSWERS = 3;
}

layout! {
    /// A pulse for each original acknowledgement or verdict that has this status.
    pub struct Tally {
        ok: bool,
        busy: bool,
        committed: bool,
        rejected: bool,
        mismatch: bool,
        unknown: bool,
    }
}

/// Serves its inputs in turn, and keeps an answer and its parts together. An idle one expects the first
/// plane. A verdict never passes the acknowledgement of its own last chunk.
///
/// Latency: none for that input, and else 1 cycle. Back-pressure: that of `out`.
#[derive(Default, LogicBlock, Settle)]
pub struct AnswerMux {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub inputs: Vec<Sink<Answer>>,
    pub expects_verdict: Signal<In, bool>,
    pub out: Source<Answer>,
    pub tally: Signal<Out, Tally>,
    turns: RoundRobin,
    /// One-hot: the input that is served. It has left an answer unfinished.
    selected: Reg<Word<32>>,
    is_locked: Reg<bool>,
    /// The answers that were waiting before a verdict was.
    elders: Reg<Word<32>>,
    /// An answer left in the cycle before; it was an original one, with this status.
    has_moved: Reg<bool>,
    was_original: Reg<bool>,
    status: Reg<Status>,
    has_verdict: Signal<Local, bool>,
    wishes: Signal<Local, Word<32>>,
    offers: Signal<Local, Word<32>>,
    argument: Signal<Local, ReceiptArgument>,
    moves: Signal<Local, bool>,
    is_free: Signal<Local, bool>,
}

impl AnswerMux {
    /// For so many inputs.
    pub fn new(count: usize) -> Self {
        let (turns, [selected, elders]) = (RoundRobin::new(count), [count; 2].map(Reg::narrow));
        Self { inputs: many(count), turns, selected, elders, ..Self::default() }
    }
}

impl Logic for AnswerMux {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, selected, elders, is_locked, has_moved, was_original, status);
        clock!(self, clock, turns);
        self.offers.next = 0.into();
        self.out.data.next = self.inputs[0].data.val();
        for i in 0..self.inputs.len() {
            self.offers.next = self.offers.val().replace_bit(i, self.inputs[i].valid.val());
            self.inputs[i].ready.next =
                self.out.ready.val() && self.selected.q.val().get_bit(i) && !self.has_moved.q.val();
            if i != 0 && self.selected.q.val().get_bit(i) {
                self.out.data.next = self.inputs[i].data.val();
            }
        }
        self.out.valid.next =
            (self.offers.val() & self.selected.q.val()).any() && !self.has_moved.q.val();
        self.moves.next = self.out.valid.val() && self.out.ready.val();
        self.has_moved.d.next = self.moves.val();
        if self.moves.val() {
            self.is_locked.d.next = self.out.data.val().continues;
        }

        // The next input is chosen in the cycle after an answer, so that `ready` has no part in that.
        self.is_free.next = !self.is_locked.q.val() && !self.out.valid.val();
        self.has_verdict.next =
            self.expects_verdict.val() || self.offers.val().get_bit(VERDICT_ANSWERS);
        if !self.has_verdict.val() {
            self.elders.d.next = (self.offers.val() >> PLANE_ANSWERS) << PLANE_ANSWERS;
        } else {
            self.elders.d.next = self.elders.q.val() & self.offers.val();
            if self.has_moved.q.val() {
                self.elders.d.next = self.elders.q.val() & !self.selected.q.val();
            }
        }
        self.wishes.next = self
            .offers
            .val()
            .replace_bit(VERDICT_ANSWERS, self.has_verdict.val() && !self.elders.q.val().any());
        self.turns.requests.next = self.wishes.val();
        self.turns.advance.next = self.is_free.val();
        if self.is_free.val() {
            self.selected.d.next =
                self.turns.winner.val() | (bits::<32>(!self.wishes.val().any()) << PLANE_ANSWERS);
        }

        self.argument.next = self.out.data.val().message.argument.into();
        self.was_original.d.next =
            self.out.data.val().role == Role::Chunk || self.out.data.val().role == Role::Verdict;
        self.status.d.next = self.argument.val().status;
        self.tally.next = 0.into();
        if self.has_moved.q.val() && self.was_original.q.val() {
            self.tally.next.ok = self.status.q.val() == Status::Ok;
            self.tally.next.busy = self.status.q.val() == Status::Busy;
            self.tally.next.committed = self.status.q.val() == Status::Committed;
            self.tally.next.rejected = self.status.q.val() == Status::Rejected;
            self.tally.next.mismatch = self.status.q.val() == Status::Mismatch;
            self.tally.next.unknown = self.status.q.val() == Status::Unknown;
        }
        if self.reset.val() {
            self.is_locked.d.next = false;
            self.has_moved.d.next = false;
        }
    }
}
