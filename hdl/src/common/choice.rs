//! Choosing one of many, on one-hot masks.

use crate::prelude::*;

constants! {
    pub(crate) INDEX_BIT0 = 0xAAAA_AAAA_AAAA_AAAA;
    pub(crate) INDEX_BIT1 = 0xCCCC_CCCC_CCCC_CCCC;
    pub(crate) INDEX_BIT2 = 0xF0F0_F0F0_F0F0_F0F0;
    pub(crate) INDEX_BIT3 = 0xFF00_FF00_FF00_FF00;
    pub(crate) INDEX_BIT4 = 0xFFFF_0000_FFFF_0000;
    pub(crate) INDEX_BIT5 = 0xFFFF_FFFF_0000_0000;
}

/// The position of the one bit that is set, or 0 if none is. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct OneHotIndex {
    pub mask: Signal<In, Word<64>>,
    pub position: Signal<Out, Word<6>>,
}

impl Logic for OneHotIndex {
    #[hdl_gen]
    fn update(&mut self) {
        self.position.next = bits::<6>((self.mask.val() & INDEX_BIT0).any())
            | (bits::<6>((self.mask.val() & INDEX_BIT1).any()) << 1)
            | (bits::<6>((self.mask.val() & INDEX_BIT2).any()) << 2)
            | (bits::<6>((self.mask.val() & INDEX_BIT3).any()) << 3)
            | (bits::<6>((self.mask.val() & INDEX_BIT4).any()) << 4)
            | (bits::<6>((self.mask.val() & INDEX_BIT5).any()) << 5);
    }
}

/// The lowest bit that is set, and all bits above that one. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct LowestSet {
    pub mask: Signal<In, Word<32>>,
    pub lowest: Signal<Out, Word<32>>,
    pub above: Signal<Out, Word<32>>,
}

impl Logic for LowestSet {
    #[hdl_gen]
    fn update(&mut self) {
        self.above.next = self.mask.val() << 1;
        for step in 0..5 {
            self.above.next = self.above.val() | (self.above.val() << (1_usize << step));
        }
        self.lowest.next = self.mask.val() & !self.above.val();
    }
}

/// A round-robin arbiter. Latency: none; `advance` makes this cycle's winner the last in line.
#[derive(Default, LogicBlock, Settle)]
pub struct RoundRobin {
    pub clock: Signal<In, Clock>,
    pub requests: Signal<In, Word<32>>,
    pub advance: Signal<In, bool>,
    pub winner: Signal<Out, Word<32>>,
    /// The requesters above the last winner, which go first. Any value is safe, so it needs no reset.
    favoured: Reg<Word<32>>,
    first: LowestSet,
    contenders: Signal<Local, Word<32>>,
}

impl RoundRobin {
    /// An arbiter among `count` requesters.
    pub fn new(count: usize) -> Self {
        Self { favoured: Reg::narrow(if count > 1 { count } else { 0 }), ..Self::default() }
    }
}

impl Logic for RoundRobin {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, favoured);
        self.contenders.next = self.requests.val();
        if (self.requests.val() & self.favoured.q.val()).any() {
            self.contenders.next = self.requests.val() & self.favoured.q.val();
        }
        self.first.mask.next = self.contenders.val();
        self.winner.next = self.first.lowest.val();
        if self.advance.val() && self.requests.val().any() {
            self.favoured.d.next = self.first.above.val();
        }
    }
}

/// Merges streams into one register; the first input that has a value goes first.
///
/// Latency: 1 cycle. Back-pressure: an input waits while the register is full and not being taken.
#[derive(Default, LogicBlock, Settle)]
pub struct Merge<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub inputs: Vec<Sink<T>>,
    pub out: Source<T>,
    full: Reg<bool>,
    value: Reg<T>,
    is_spaced: Param<bool>,
    open: Signal<Local, bool>,
    offered: Signal<Local, bool>,
    chosen: Signal<Local, T>,
}

impl<T: Synth> Merge<T> {
    /// A merge of `count` streams.
    pub fn new(count: usize) -> Self {
        Self { inputs: (0..count).map(|_| Sink::default()).collect(), ..Self::default() }
    }

    /// The same, which takes a value only while its register is empty. That halves its rate, and keeps
    /// the output's `ready` from the inputs.
    pub(crate) fn spaced(self) -> Self {
        Self { is_spaced: Param::new(true), ..self }
    }
}

impl<T: Synth> Logic for Merge<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, full, value);
        self.out.valid.next = self.full.q.val();
        self.out.data.next = self.value.q.val();
        self.open.next = !self.full.q.val() || (self.out.ready.val() && !self.is_spaced.val());
        self.offered.next = false;
        self.chosen.next = self.inputs[0].data.val();
        for i in 0..self.inputs.len() {
            self.inputs[i].ready.next = self.open.val() && !self.offered.val();
            if !self.offered.val() {
                self.chosen.next = self.inputs[i].data.val();
            }
            self.offered.next = self.offered.val() || self.inputs[i].valid.val();
        }
        if self.is_spaced.val() && self.out.ready.val() {
            self.full.d.next = false;
        }
        if self.open.val() {
            self.full.d.next = self.offered.val();
            self.value.d.next = self.chosen.val();
        }
        if self.reset.val() {
            self.full.d.next = false;
        }
    }
}
