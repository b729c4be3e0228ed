//! The first-in, first-out queue.

use super::Ram;
use crate::prelude::*;

/// A queue in RAM whose output is a register, and which bypasses the RAM while that is empty.
///
/// Latency: 1 cycle through the bypass, 3 through the RAM; one value a cycle either way.
/// Back-pressure: none. The writer keeps within the depth, by credits or by watching `level`.
#[derive(Default, LogicBlock, Settle)]
pub struct Fifo<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub push_data: Signal<In, T>,
    pub out: Source<T>,
    /// Nothing is held anywhere.
    pub empty: Signal<Out, bool>,
    /// How many values are in the RAM; up to two more are on their way out.
    pub level: Signal<Out, Word<16>>,
    ram: Ram<T>,
    write_at: Reg<Word<16>>,
    read_at: Reg<Word<16>>,
    stored: Reg<Word<16>>,
    /// `stored` is not zero.
    occupied: Reg<bool>,
    /// The RAM's output holds a value.
    fetched: Reg<bool>,
    head_valid: Reg<bool>,
    head: Reg<T>,
    advance: Signal<Local, bool>,
    store: Signal<Local, bool>,
    fetch: Signal<Local, bool>,
}

impl<T: Synth> Fifo<T> {
    /// A queue that holds at least `depth` values.
    pub fn new(depth: usize) -> Self {
        let bits = clog2(depth.max(2));
        Self {
            ram: Ram::new(1 << bits),
            write_at: Reg::narrow(bits),
            read_at: Reg::narrow(bits),
            stored: Reg::narrow(bits + 1),
            ..Self::default()
        }
    }

    /// The same, for a writer that keeps to `depth` values in all. If those are two, one register takes
    /// the place of the RAM, as the other value is at the head.
    pub fn credited(depth: usize) -> Self {
        match depth {
            ..=2 => Self { ram: Ram::register(), ..Self::new(depth) },
            _ => Self::new(depth),
        }
    }
}

impl<T: Synth + Pack> Fifo<T> {
    /// A queue for values that never have a bit which `narrow` clears.
    pub fn narrowed(depth: usize, narrow: impl FnOnce(&mut T)) -> Self {
        let mut kept = T::unpack(u128::MAX);
        narrow(&mut kept);
        Self { ram: Ram::keeping(depth.max(2), kept), ..Self::new(depth) }
    }
}

impl<T: Synth> Logic for Fifo<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, stored, occupied, fetched, head_valid, head);
        clock!(self, clock, ram);
        self.out.valid.next = self.head_valid.q.val();
        self.out.data.next = self.head.q.val();
        self.empty.next =
            !self.head_valid.q.val() && !self.fetched.q.val() && !self.occupied.q.val();
        self.level.next = self.stored.q.val();

        self.advance.next = !self.head_valid.q.val() || self.out.ready.val();
        self.store.next = self.push.val()
            && (!self.advance.val() || self.fetched.q.val() || self.occupied.q.val());
        self.fetch.next = self.occupied.q.val() && (self.advance.val() || !self.fetched.q.val());

        // A bypassed value is written too, to a cell that stays free, which keeps `ready` off the RAM.
        self.ram.write.next = self.push.val();
        self.ram.write_address.next = self.write_at.q.val();
        self.ram.write_data.next = self.push_data.val();
        self.ram.read.next = self.fetch.val();
        self.ram.read_address.next = self.read_at.q.val();

        if self.advance.val() {
            self.head_valid.d.next =
                self.fetched.q.val() || (self.push.val() && !self.occupied.q.val());
            self.fetched.d.next = false;
            if self.fetched.q.val() {
                self.head.d.next = self.ram.read_data.val();
            } else {
                self.head.d.next = self.push_data.val();
            }
        }
        if self.fetch.val() {
            self.fetched.d.next = true;
            self.read_at.d.next = self.read_at.q.val() + 1;
        }
        if self.store.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        // The direction is taken from `push`, which leaves only the enable to wait for `ready`.
        if self.store.val() != self.fetch.val() {
            self.stored.d.next = self.stored.q.val() - 1;
            self.occupied.d.next = self.push.val() || self.stored.q.val() != 1;
            if self.push.val() {
                self.stored.d.next = self.stored.q.val() + 1;
            }
        }

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.stored.d.next = 0.into();
            self.occupied.d.next = false;
            self.fetched.d.next = false;
            self.head_valid.d.next = false;
        }
    }
}
