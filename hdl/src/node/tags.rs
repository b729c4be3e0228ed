//! The life of each tag.

use super::ports::CompletionPort;
use super::records::Completion;
use crate::Config;
use crate::common::Fifo;
use crate::prelude::*;
use crate::wire::Status;

layout! {
    struct Ended {
        completion: Completion,
        is_timeout: bool,
    }
}

/// Tracks each tag from its command to its completion, times it out, and queues the completions.
///
/// An operation that sees seven ticks without progress is no longer `usable`, and completes `unknown`
/// at the eighth. By then every block that it sent has been acted on or discarded.
///
/// Latency: none from `finish` to `done`. Back-pressure: completions wait; there is room for all.
#[derive(Default, LogicBlock, Settle)]
pub struct Tags {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub enter: Signal<In, bool>,
    pub enter_tag: Signal<In, Word<6>>,
    /// Tags whose operation has just moved on.
    pub progress: Signal<In, Word<64>>,
    pub finish_valid: Signal<In, bool>,
    pub finish: Signal<In, Completion>,
    /// A command that never started. It has the tag `enter_tag`.
    pub refusal: Sink<Completion>,
    pub owned: Signal<Out, Word<64>>,
    pub usable: Signal<Out, Word<64>>,
    pub done: CompletionPort,
    /// Nothing decided the operation that `done` shows.
    pub is_timeout: Signal<Out, bool>,
    pub timed_out: Signal<Out, bool>,
    claimed: Reg<Word<64>>,
    live: Reg<Word<64>>,
    /// The three bits of each tag's age in ticks.
    age0: Reg<Word<64>>,
    age1: Reg<Word<64>>,
    age2: Reg<Word<64>>,
    /// Timed out, and waiting for the scan to find them.
    expired: Reg<Word<64>>,
    scan: Reg<Word<6>>,
    found: Reg<bool>,
    reported: Reg<bool>,
    queue: Fifo<Ended>,
    one: Signal<Local, Word<64>>,
    entering: Signal<Local, Word<64>>,
    ending: Signal<Local, Word<64>>,
    aging: Signal<Local, Word<64>>,
    overdue: Signal<Local, Word<64>>,
    counting: Signal<Local, Word<64>>,
    dying: Signal<Local, Word<64>>,
    report: Signal<Local, bool>,
    completion: Signal<Local, Completion>,
    shown: Signal<Local, Completion>,
    passes: Signal<Local, bool>,
}

impl Tags {
    pub fn new(config: &Config) -> Self {
        let [claimed, live, age0, age1, age2, expired] = [config.tags; 6].map(Reg::narrow);
        let (scan, queue) = (Reg::narrow(config.tag_bits()), Fifo::new(config.tags));
        Self { claimed, live, age0, age1, age2, expired, scan, queue, ..Self::default() }
    }
}

impl Logic for Tags {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, claimed, live, age0, age1, age2, expired, scan, found, reported);
        clock!(self, clock, queue);
        self.one.next = 1.into();
        self.owned.next = self.claimed.q.val();

        // A refused tag may be out of range, so it takes the one spare place: the head of an empty queue.
        self.report.next = self.found.q.val() && !self.finish_valid.val();
        self.refusal.ready.next =
            self.queue.empty.val() && !self.finish_valid.val() && !self.found.q.val();
        self.completion.next = self.refusal.data.val();
        if self.finish_valid.val() {
            self.completion.next = self.finish.val();
        } else if self.found.q.val() {
            self.completion.next.tag = self.scan.q.val();
            self.completion.next.status = Status::Unknown;
        }
        self.queue.reset.next = self.reset.val();
        self.passes.next = self.finish_valid.val() && self.queue.empty.val();
        self.queue.push.next = (self.finish_valid.val()
            && !(self.passes.val() && self.done.ready.val()))
            || self.report.val()
            || (self.refusal.valid.val() && self.refusal.ready.val());
        self.queue.push_data.next.completion = self.completion.val();
        self.queue.push_data.next.is_timeout = self.report.val();
        self.queue.out.ready.next = self.done.ready.val();
        self.shown.next = self.finish.val();
        if self.queue.out.valid.val() {
            self.shown.next = self.queue.out.data.val().completion;
        }
        self.done.valid.next = self.queue.out.valid.val() || self.passes.val();
        self.done.tag.next = self.shown.val().tag;
        self.done.status.next = self.shown.val().status;
        self.is_timeout.next = self.queue.out.valid.val() && self.queue.out.data.val().is_timeout;

        self.entering.next = 0.into();
        if self.enter.val() || (self.refusal.valid.val() && self.refusal.ready.val()) {
            self.entering.next = self.one.val() << self.enter_tag.val();
        }
        self.claimed.d.next = self.claimed.q.val() | self.entering.val();
        if self.done.valid.val() && self.done.ready.val() {
            self.claimed.d.next = (self.claimed.q.val() | self.entering.val())
                & !(self.one.val() << self.shown.val().tag);
        }
        self.ending.next = 0.into();
        if self.finish_valid.val() {
            self.ending.next = self.one.val() << self.finish.val().tag;
        }

        // Progress that was under way as a tag fell overdue still restarts its count.
        self.overdue.next = self.age0.q.val() & self.age1.q.val() & self.age2.q.val();
        self.usable.next = self.live.q.val() & !self.overdue.val();
        self.aging.next = 0.into();
        if self.tick.val() {
            self.aging.next = self.live.q.val();
        }
        self.counting.next = self.live.q.val() & !self.progress.val();
        self.age0.d.next = (self.age0.q.val() ^ self.aging.val()) & self.counting.val();
        self.age1.d.next =
            (self.age1.q.val() ^ (self.aging.val() & self.age0.q.val())) & self.counting.val();
        self.age2.d.next = (self.age2.q.val()
            ^ (self.aging.val() & self.age0.q.val() & self.age1.q.val()))
            & self.counting.val();
        self.dying.next = self.aging.val() & self.overdue.val();
        self.live.d.next = self.live.q.val() & !self.ending.val() & !self.dying.val();
        if self.enter.val() {
            self.live.d.next = (self.live.q.val() & !self.ending.val() & !self.dying.val())
                | (self.one.val() << self.enter_tag.val());
        }

        self.expired.d.next = self.expired.q.val() | self.dying.val();
        self.reported.d.next = self.report.val();
        self.timed_out.next = self.reported.q.val();
        if self.report.val() {
            self.found.d.next = false;
            self.expired.d.next =
                (self.expired.q.val() | self.dying.val()) & !(self.one.val() << self.scan.q.val());
        } else if self.expired.q.val().get_bit(self.scan.q.val()) {
            self.found.d.next = true;
        } else if self.expired.q.val().any() {
            self.scan.d.next = self.scan.q.val() + 1;
        }

        if self.reset.val() {
            self.claimed.d.next = 0.into();
            self.live.d.next = 0.into();
            self.expired.d.next = 0.into();
            self.found.d.next = false;
        }
    }
}
