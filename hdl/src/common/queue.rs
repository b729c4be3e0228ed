//! The queue as a stage of a stream.

use super::{Fifo, Table, optional};
use crate::Config;
use crate::prelude::*;

/// A queue whose `ready` and `valid` both come from registers, so that it cuts every path of a stream.
///
/// In a deep pipeline its head is read straight from LUT RAM, and it spends no logic on the data. In a
/// shallow one, which may be on a part without that, it is a [`Fifo`]. With no depth it is wires.
///
/// Latency: 1 cycle. Back-pressure: while it is full, so a depth of 1 halves the rate.
#[derive(Default, LogicBlock, Settle)]
pub struct Queue<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub incoming: Sink<T>,
    pub out: Source<T>,
    pub is_empty: Signal<Out, bool>,
    in_luts: Vec<Table<T>>,
    in_block: Vec<Fifo<T>>,
    write_at: Reg<Word<9>>,
    read_at: Reg<Word<9>>,
    count: Reg<Word<9>>,
    occupied: Reg<bool>,
    full: Reg<bool>,
    depth: Param<Word<9>>,
    pushes: Signal<Local, bool>,
    pops: Signal<Local, bool>,
}

impl<T: Synth> Queue<T> {
    /// A queue of `depth` values, up to 256.
    pub fn new(config: &Config, depth: usize) -> Self {
        let in_luts = depth == 1 || (depth > 1 && config.is_deep());
        let [write_at, read_at] = [if in_luts { clog2(depth) } else { 0 }; 2].map(Reg::narrow);
        Self {
            in_luts: optional(in_luts, || Table::new(depth)),
            in_block: optional(depth > 0 && !in_luts, || Fifo::credited(depth)),
            write_at,
            read_at,
            count: Reg::narrow(if depth > 1 { clog2(depth + 1) } else { 0 }),
            depth: Param::new(depth),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for Queue<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, count, occupied, full);
        self.pushes.next = self.incoming.valid.val() && !self.full.q.val();
        self.incoming.ready.next = !self.full.q.val();
        self.is_empty.next = !self.occupied.q.val();
        if self.depth.val() == 0 {
            self.out.valid.next = self.incoming.valid.val();
            self.out.data.next = self.incoming.data.val();
            self.incoming.ready.next = self.out.ready.val();
        }
        // The free cell is written in every cycle, which keeps `valid` off the RAM.
        for i in 0..self.in_luts.len() {
            clock!(self, clock, in_luts[i]);
            self.in_luts[i].write.next = !self.full.q.val();
            self.in_luts[i].write_address.next = bits::<16>(self.write_at.q.val());
            self.in_luts[i].write_data.next = self.incoming.data.val();
            self.in_luts[i].read_address.next = bits::<16>(self.read_at.q.val());
            self.out.valid.next = self.occupied.q.val();
            self.out.data.next = self.in_luts[i].read_data.val();
        }
        for i in 0..self.in_block.len() {
            clock!(self, clock, in_block[i]);
            self.in_block[i].reset.next = self.reset.val();
            self.in_block[i].push.next = self.pushes.val();
            self.in_block[i].push_data.next = self.incoming.data.val();
            self.in_block[i].out.ready.next = self.out.ready.val();
            self.out.valid.next = self.in_block[i].out.valid.val();
            self.out.data.next = self.in_block[i].out.data.val();
        }

        self.pops.next = self.out.valid.val() && self.out.ready.val();
        if self.pushes.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        if self.pops.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
        }
        // The direction is taken from `pops`, which leaves only the enable to wait for `valid`.
        if self.depth.val() != 0 && self.pushes.val() != self.pops.val() {
            self.count.d.next = self.count.q.val() + 1;
            if self.pops.val() {
                self.count.d.next = self.count.q.val() - 1;
            }
            self.occupied.d.next = !self.pops.val() || self.count.q.val() > 1;
            self.full.d.next = !self.pops.val() && self.count.q.val() == self.depth.val() - 1;
        }
        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.count.d.next = 0.into();
            self.occupied.d.next = false;
            self.full.d.next = false;
        }
    }
}
