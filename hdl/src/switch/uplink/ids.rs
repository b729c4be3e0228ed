//! Between a node's id and its leaf.

use crate::Config;
use crate::common::many;
use crate::prelude::*;

constants! {
    /// A division by a leaf's ports is a product with 2 to this power over that.
    LEAF_EXPONENT = 14;
}

/// Finds the leaf that an id belongs to. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct LeafDecoder {
    pub node: Signal<In, Word<10>>,
    /// One-hot, or zero for an id that is past `peers`.
    pub leaf: Signal<Out, Word<32>>,
    reciprocal: Param<Word<15>>,
    peers: Param<Word<10>>,
    every_leaf: Param<Word<32>>,
    wide: Signal<Local, Word<24>>,
    product: Signal<Local, Word<24>>,
}

impl LeafDecoder {
    pub fn new(config: &Config) -> Self {
        Self {
            reciprocal: Param::new((1_usize << LEAF_EXPONENT).div_ceil(config.ports)),
            peers: Param::new(config.peers),
            every_leaf: Param::new(Word::ones(config.leaves())),
            ..Self::default()
        }
    }
}

impl Logic for LeafDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        self.wide.next = bits::<24>(self.node.val());
        self.product.next = 0.into();
        for i in 0..(LEAF_EXPONENT + 1) {
            if self.reciprocal.val().get_bit(i) {
                self.product.next = self.product.val() + (self.wide.val() << i);
            }
        }
        self.leaf.next = (bits::<32>(self.node.val() < self.peers.val())
            << self.product.val().get_bits::<10>(LEAF_EXPONENT))
            & self.every_leaf.val();
    }
}

/// The ids of a leaf's nodes, which start at its number times its `ports`. Latency: 2 cycles at most.
#[derive(Default, LogicBlock, Settle)]
pub struct NodeIds {
    pub clock: Signal<In, Clock>,
    pub leaf: Signal<In, Word<5>>,
    pub ids: Vec<Signal<Out, Word<10>>>,
    first: Reg<Word<10>>,
    /// There are none if `ports` is a power of two, so that synthesis sees the low bits of each id.
    sums: Vec<Reg<Word<10>>>,
    ports: Param<Word<5>>,
    wide: Signal<Local, Word<10>>,
    product: Signal<Local, Word<10>>,
}

impl NodeIds {
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        let sums = many(if ports.is_power_of_two() { 0 } else { ports });
        Self { ids: many(ports), sums, ports: Param::new(ports), ..Self::default() }
    }
}

impl Logic for NodeIds {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first);
        self.wide.next = bits::<10>(self.leaf.val());
        self.product.next = 0.into();
        for i in 0..5 {
            if self.ports.val().get_bit(i) {
                self.product.next = self.product.val() + (self.wide.val() << i);
            }
        }
        self.first.d.next = self.product.val();
        for p in 0..self.ids.len() {
            self.ids[p].next = self.first.q.val() | p;
        }
        for p in 0..self.sums.len() {
            dff_setup!(self, clock, sums[p]);
            self.sums[p].d.next = self.first.q.val() + p;
            self.ids[p].next = self.sums[p].q.val();
        }
    }
}
