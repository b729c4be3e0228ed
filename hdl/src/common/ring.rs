//! The ring buffer.

use super::Table;
use crate::prelude::*;

/// A queue in LUT RAM with no flags, for a user who knows from elsewhere what it holds.
///
/// Latency: 1 cycle from `push` to `head`. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Ring<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub push_data: Signal<In, T>,
    pub pop: Signal<In, bool>,
    pub head: Signal<Out, T>,
    memory: Table<T>,
    write_at: Reg<Word<16>>,
    read_at: Reg<Word<16>>,
}

impl<T: Synth> Ring<T> {
    /// A ring that holds at least `depth` values.
    pub fn new(depth: usize) -> Self {
        let bits = clog2(depth.max(2));
        let [write_at, read_at] = [bits; 2].map(Reg::narrow);
        Self { memory: Table::new(1 << bits), write_at, read_at, ..Self::default() }
    }
}

impl<T: Synth> Logic for Ring<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at);
        clock!(self, clock, memory);
        self.memory.write.next = self.push.val();
        self.memory.write_address.next = self.write_at.q.val();
        self.memory.write_data.next = self.push_data.val();
        self.memory.read_address.next = self.read_at.q.val();
        self.head.next = self.memory.read_data.val();
        if self.push.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        if self.pop.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
        }
        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
        }
    }
}
