//! Numbers that are handed out and given back.

use crate::Config;
use crate::common::Queue;
use crate::prelude::*;
use std::ops::Range;

/// Offers each of a range of numbers, and then each that has been given back.
///
/// Latency: 1 cycle from `freed`. After reset it gains a number a cycle. Back-pressure: none on `frees`.
#[derive(Default, LogicBlock, Settle)]
pub struct FreeList {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub out: Source<Word<6>>,
    pub frees: Signal<In, bool>,
    pub freed: Signal<In, Word<6>>,
    vacant: Queue<Word<6>>,
    /// The next number that has never been offered, if there is one.
    unused: Reg<Word<6>>,
    is_filled: Reg<bool>,
    first: Param<Word<6>>,
    last: Param<Word<6>>,
}

impl FreeList {
    pub fn new(config: &Config, numbers: Range<usize>) -> Self {
        Self {
            vacant: Queue::new(config, numbers.len().next_power_of_two()),
            first: Param::new(numbers.start),
            last: Param::new(numbers.end - 1),
            ..Self::default()
        }
    }
}

impl Logic for FreeList {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unused, is_filled);
        clock!(self, clock, vacant);
        self.vacant.reset.next = self.reset.val();
        Source::<Word<6>>::link(&mut self.out, &mut self.vacant.out);
        self.vacant.incoming.valid.next = self.frees.val() || !self.is_filled.q.val();
        self.vacant.incoming.data.next = self.freed.val();
        if !self.frees.val() && !self.is_filled.q.val() {
            self.vacant.incoming.data.next = self.unused.q.val();
            self.unused.d.next = self.unused.q.val() + 1;
            self.is_filled.d.next = self.unused.q.val() == self.last.val();
        }
        if self.reset.val() {
            self.unused.d.next = self.first.val();
            self.is_filled.d.next = false;
        }
    }
}
