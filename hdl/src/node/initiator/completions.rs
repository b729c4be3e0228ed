//! The end of each command.

use crate::Config;
use crate::common::{Fifo, Stage, many};
use crate::node::ports::CompletionPort;
use crate::node::records::{Completion, TagEvent};
use crate::prelude::*;

constants! {
    /// The completions that can wait, most urgent first.
    pub TIMEOUT_ENDING = 0;
    pub RECOVERY_ENDING = 1;
    pub REDUCTION_ENDING = 2;
}

layout! {
    /// An operation that had started has got its completion.
    pub struct Retirement {
        valid: bool,
        completion: Completion,
        is_timeout: bool,
        is_reduction: bool,
    }
}

/// Queues the completions, and keeps each tag from its command until the user has taken its completion.
///
/// Latency: none from `finish` to `done`, and 1 cycle from the other inputs. Back-pressure: none on
/// `finish`, as there is room for every tag.
#[derive(Default, LogicBlock, Settle)]
pub struct Completions {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub started: Signal<In, TagEvent>,
    pub finish_valid: Signal<In, bool>,
    pub finish: Signal<In, Completion>,
    pub others: Vec<Sink<Completion>>,
    /// A command that never started. It has the tag of `started`.
    pub refusal: Sink<Completion>,
    pub owned: Signal<Out, Word<64>>,
    pub retired: Signal<Out, Retirement>,
    pub done: CompletionPort,
    queue: Fifo<Completion>,
    retirement: Stage<Retirement>,
    taken: Stage<TagEvent>,
    claimed: Reg<Word<64>>,
    ending: Signal<Local, Retirement>,
    passes: Signal<Local, bool>,
    refuses: Signal<Local, bool>,
    shown: Signal<Local, Completion>,
}

impl Completions {
    pub fn new(config: &Config) -> Self {
        Self {
            others: many(REDUCTION_ENDING + usize::from(config.groups > 0)),
            queue: Fifo::narrowed(config.tags, |kept: &mut Completion| {
                kept.tag = Word::ones(config.tag_bits());
            }),
            retirement: Stage::new(config.is_deep()),
            taken: Stage::new(config.is_deep()),
            claimed: Reg::narrow(config.tags),
            ..Self::default()
        }
    }
}

impl Logic for Completions {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, claimed);
        clock!(self, clock, queue, retirement, taken);
        self.ending.next.valid = self.finish_valid.val();
        self.ending.next.completion = self.finish.val();
        self.ending.next.is_timeout =
            !self.finish_valid.val() && self.others[TIMEOUT_ENDING].valid.val();
        self.ending.next.is_reduction = false;
        for i in 0..self.others.len() {
            self.others[i].ready.next = !self.ending.val().valid;
            if !self.ending.val().valid {
                self.ending.next.completion = self.others[i].data.val();
                self.ending.next.is_reduction = i == REDUCTION_ENDING;
            }
            self.ending.next.valid = self.ending.val().valid || self.others[i].valid.val();
        }
        self.retirement.d.next = self.ending.val();
        self.retired.next = self.retirement.q.val();

        // A refused tag may be out of range, so it takes the one spare place: the head of an empty queue.
        self.refusal.ready.next = self.queue.empty.val() && !self.ending.val().valid;
        self.refuses.next = self.refusal.valid.val() && self.refusal.ready.val();
        self.passes.next = self.finish_valid.val() && self.queue.empty.val();
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = (self.ending.val().valid
            && !(self.passes.val() && self.done.ready.val()))
            || self.refuses.val();
        self.queue.push_data.next = self.ending.val().completion;
        if !self.ending.val().valid {
            self.queue.push_data.next = self.refusal.data.val();
        }
        self.queue.out.ready.next = self.done.ready.val();
        self.shown.next = self.finish.val();
        if self.queue.out.valid.val() {
            self.shown.next = self.queue.out.data.val();
        }
        self.done.valid.next = self.queue.out.valid.val() || self.passes.val();
        self.done.tag.next = self.shown.val().tag;
        self.done.status.next = self.shown.val().status;

        self.taken.d.next.valid = self.done.valid.val() && self.done.ready.val();
        self.taken.d.next.tag = self.shown.val().tag;
        self.owned.next = self.claimed.q.val();
        self.claimed.d.next = (self.claimed.q.val()
            & !(bits::<64>(self.taken.q.val().valid) << self.taken.q.val().tag))
            | (bits::<64>(self.started.val().valid || self.refuses.val())
                << self.started.val().tag);
        if self.reset.val() {
            self.claimed.d.next = 0.into();
        }
    }
}
