//! The head of the chain.

use crate::Config;
use crate::common::{RoundRobin, many};
use crate::prelude::*;
use crate::wire::{Element, Operator};

layout! {
    /// A chunk that every member of a group has brought, and has granted the result of.
    pub struct Batch {
        chunk: Word<9>,
        words: Word<6>,
        is_final: bool,
        operator: Operator,
        element: Element,
    }

    /// One word of it, on its way along the chain.
    pub struct Step {
        valid: bool,
        first: bool,
        last: bool,
        /// Its chunk is the vector's last.
        is_final: bool,
        group: Word<3>,
        /// The low bits of its offset in the vector.
        offset: Word<9>,
        operator: Operator,
        element: Element,
    }
}

/// Sends the groups' batches along the chain, whole and in turn.
///
/// Latency: 1 cycle. One word a cycle, with no gap between batches. Back-pressure: a batch waits for
/// the one before it.
#[derive(Default, LogicBlock, Settle)]
pub struct Sequencer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub batches: Vec<Sink<Batch>>,
    pub step: Signal<Out, Step>,
    arbiter: RoundRobin,
    current: Reg<Step>,
    /// The words that follow that one.
    left: Reg<Word<6>>,
    exponent: Param<Word<3>>,
    waiting: Signal<Local, Word<32>>,
    chosen: Signal<Local, Batch>,
    group: Signal<Local, Word<3>>,
    vacant: Signal<Local, bool>,
}

impl Sequencer {
    pub fn new(config: &Config) -> Self {
        Self {
            batches: many(config.groups),
            arbiter: RoundRobin::new(config.groups),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, current, left);
        clock!(self, clock, arbiter);
        self.step.next = self.current.q.val();
        self.vacant.next = !self.current.q.val().valid || self.current.q.val().last;
        self.waiting.next = 0.into();
        for g in 0..self.batches.len() {
            self.waiting.next = self.waiting.val().replace_bit(g, self.batches[g].valid.val());
        }
        self.arbiter.requests.next = self.waiting.val();
        self.arbiter.advance.next = self.vacant.val();
        self.chosen.next = self.batches[0].data.val();
        self.group.next = 0.into();
        for g in 0..self.batches.len() {
            self.batches[g].ready.next = self.vacant.val() && self.arbiter.winner.val().get_bit(g);
            if self.arbiter.winner.val().get_bit(g) {
                self.chosen.next = self.batches[g].data.val();
                self.group.next = g.into();
            }
        }

        self.current.d.next.first = self.vacant.val();
        if self.vacant.val() {
            self.current.d.next.valid = self.waiting.val().any();
            self.current.d.next.last = self.chosen.val().words == 1;
            self.current.d.next.is_final = self.chosen.val().is_final;
            self.current.d.next.group = self.group.val();
            self.current.d.next.offset = self.chosen.val().chunk << self.exponent.val();
            self.current.d.next.operator = self.chosen.val().operator;
            self.current.d.next.element = self.chosen.val().element;
            self.left.d.next = self.chosen.val().words - 1;
        } else {
            self.current.d.next.last = self.left.q.val() == 1;
            self.current.d.next.offset = self.current.q.val().offset + 1;
            self.left.d.next = self.left.q.val() - 1;
        }
        if self.reset.val() {
            self.current.d.next.valid = false;
        }
    }
}
