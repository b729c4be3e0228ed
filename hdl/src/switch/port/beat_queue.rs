//! The queue of a deep switch's grants and read requests.

use crate::common::Table;
use crate::prelude::*;
use crate::wire::Beat;

/// A queue in LUT RAM whose `valid` and `first` are registers, since the link's choice of a block waits
/// for them. Its `ready` comes late, and moves only those and a pointer. It doesn't keep `last`.
///
/// Latency: 1 cycle. Back-pressure: none. The writer keeps within the depth.
#[derive(Default, LogicBlock, Settle)]
pub struct BeatQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub push_data: Signal<In, Beat>,
    pub out: Source<Beat>,
    blocks: Table<Word<64>>,
    firsts: Table<bool>,
    write_at: Reg<Word<16>>,
    read_at: Reg<Word<16>>,
    read_next: Reg<Word<16>>,
    occupied: Reg<bool>,
    head_first: Reg<bool>,
}

impl BeatQueue {
    /// A queue that holds at least `depth` beats.
    pub fn new(depth: usize) -> Self {
        let bits = clog2(depth.max(2));
        let [write_at, read_at, read_next] = [bits; 3].map(Reg::narrow);
        let (blocks, firsts) = (Table::new(1 << bits), Table::new(1 << bits));
        Self { blocks, firsts, write_at, read_at, read_next, ..Self::default() }
    }
}

impl Logic for BeatQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, read_next, occupied, head_first);
        clock!(self, clock, blocks, firsts);
        self.blocks.write.next = self.push.val();
        self.blocks.write_address.next = self.write_at.q.val();
        self.blocks.write_data.next = self.push_data.val().data;
        self.blocks.read_address.next = self.read_at.q.val();
        self.firsts.write.next = self.push.val();
        self.firsts.write_address.next = self.write_at.q.val();
        self.firsts.write_data.next = self.push_data.val().first;
        self.firsts.read_address.next = self.read_next.q.val();
        self.out.valid.next = self.occupied.q.val();
        self.out.data.next.data = self.blocks.read_data.val();
        self.out.data.next.first = self.head_first.q.val();
        self.out.data.next.last = false;

        if self.push.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        if self.occupied.q.val() && self.out.ready.val() {
            self.read_at.d.next = self.read_next.q.val();
            self.read_next.d.next = self.read_next.q.val() + 1;
            self.head_first.d.next = self.firsts.read_data.val();
        }
        if !self.occupied.q.val()
            || (self.out.ready.val() && self.read_next.q.val() == self.write_at.q.val())
        {
            self.occupied.d.next = self.push.val();
            self.head_first.d.next = self.push_data.val().first;
        }
        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.read_next.d.next = 1.into();
            self.occupied.d.next = false;
        }
    }
}
