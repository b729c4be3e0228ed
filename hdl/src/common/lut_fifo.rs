//! The short queue, in LUT RAM.

use super::Table;
use crate::prelude::*;

/// A queue whose head is read straight from its memory, so that `ready` moves a pointer and no data.
///
/// Latency: none while it is empty, as a value then falls through.
/// Back-pressure: none. The writer keeps within the depth by watching `level`.
#[derive(Default, LogicBlock, Settle)]
pub struct LutFifo<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub push_data: Signal<In, T>,
    pub out: Source<T>,
    /// How many values it held in the cycle before.
    pub level: Signal<Out, Word<8>>,
    /// It will hold one in the next cycle.
    pub will_hold: Signal<Out, bool>,
    memory: Table<T>,
    /// Each has one bit more than an address.
    write_at: Reg<Word<8>>,
    read_at: Reg<Word<8>>,
    read_next: Reg<Word<8>>,
    held: Reg<Word<8>>,
    occupied: Reg<bool>,
}

impl<T: Synth> LutFifo<T> {
    /// A queue of `depth` values, a power of two up to 128.
    pub fn new(depth: usize) -> Self {
        let [write_at, read_at, read_next, held] = [clog2(depth) + 1; 4].map(Reg::narrow);
        Self { memory: Table::new(depth), write_at, read_at, read_next, held, ..Self::default() }
    }
}

impl<T: Synth> Logic for LutFifo<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, read_next, held, occupied);
        clock!(self, clock, memory);
        self.memory.write.next = self.push.val();
        self.memory.write_address.next = bits::<16>(self.write_at.q.val());
        self.memory.write_data.next = self.push_data.val();
        self.memory.read_address.next = bits::<16>(self.read_at.q.val());
        self.out.valid.next = self.occupied.q.val() || self.push.val();
        self.out.data.next = self.memory.read_data.val();
        if !self.occupied.q.val() {
            self.out.data.next = self.push_data.val();
        }
        self.held.d.next = self.write_at.q.val() - self.read_at.q.val();
        self.level.next = self.held.q.val();

        if self.push.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        self.will_hold.next = self.occupied.q.val() || self.push.val();
        if self.out.valid.val() && self.out.ready.val() {
            self.read_at.d.next = self.read_next.q.val();
            self.read_next.d.next = self.read_next.q.val() + 1;
            self.will_hold.next = self.occupied.q.val()
                && (self.push.val() || self.read_next.q.val() != self.write_at.q.val());
        }
        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.read_next.d.next = 1.into();
            self.will_hold.next = false;
        }
        self.occupied.d.next = self.will_hold.val();
    }
}
