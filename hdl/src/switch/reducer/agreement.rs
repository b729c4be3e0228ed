//! Whether a group's members ask for the same thing, and for one that the reducer has.

use crate::common::many;
use crate::prelude::*;
use crate::wire::{Branch, Element, Operator, Terms};
use crate::{Config, Format};

/// Compares the members' headers. In a spine, it also takes in what each leaf has found among its own.
///
/// Latency: 1 cycle to `terms`, and 2 to the verdicts. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Agreement {
    pub clock: Signal<In, Clock>,
    pub members: Signal<In, Word<32>>,
    /// Keep what they have said.
    pub holds: Signal<In, bool>,
    /// One of each for each port.
    pub headers: Vec<Signal<In, Terms>>,
    pub branches: Vec<Signal<In, Branch>>,
    pub terms: Signal<Out, Terms>,
    pub disagrees: Signal<Out, bool>,
    pub lacks_format: Signal<Out, bool>,
    /// The bits that some member has set, and that some member has clear.
    ones: Reg<Terms>,
    zeros: Reg<Terms>,
    branch_ones: Reg<Branch>,
    leaf_zeros: Reg<Word<32>>,
    differ: Reg<bool>,
    lacks: Reg<bool>,
    has_f32: Param<bool>,
    /// A bit for the code of each narrow float that it has.
    narrow: Param<Word<4>>,
    all_ones: Signal<Local, Word<64>>,
    all_zeros: Signal<Local, Word<64>>,
    all_branches: Signal<Local, Word<64>>,
    no_leaves: Signal<Local, Word<32>>,
}

impl Agreement {
    pub fn new(config: &Config, ports: usize) -> Self {
        let narrow = Format::ALL[1..].iter().rfold(0, |mask, it| mask << 1 | usize::from(config.sums(*it)));
        Self {
            headers: many(ports),
            branches: many(ports),
            leaf_zeros: Reg::narrow(config.uplinks),
            has_f32: Param::new(config.sums(Format::F32)),
            narrow: Param::new(narrow),
            ..Self::default()
        }
    }
}

impl Logic for Agreement {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ones, zeros, branch_ones, leaf_zeros, differ, lacks);
        self.all_ones.next = 0.into();
        self.all_zeros.next = 0.into();
        self.all_branches.next = 0.into();
        self.no_leaves.next = 0.into();
        for p in 0..self.headers.len() {
            if self.members.val().get_bit(p) {
                self.all_ones.next = self.all_ones.val() | bits::<64>(self.headers[p].val());
                self.all_zeros.next = self.all_zeros.val() | !bits::<64>(self.headers[p].val());
                self.all_branches.next = self.all_branches.val() | bits::<64>(self.branches[p].val());
                self.no_leaves.next = self.no_leaves.val() | !self.branches[p].val().leaves;
            }
        }
        if !self.holds.val() {
            self.ones.d.next = self.all_ones.val().into();
            self.zeros.d.next = self.all_zeros.val().into();
            self.branch_ones.d.next = self.all_branches.val().into();
            self.leaf_zeros.d.next = self.no_leaves.val();
        }
        self.differ.d.next = (bits::<64>(self.ones.q.val()) & bits::<64>(self.zeros.q.val())).any()
            || (self.branch_ones.q.val().leaves & self.leaf_zeros.q.val()).any()
            || self.branch_ones.q.val().disagrees;
        self.lacks.d.next = self.branch_ones.q.val().lacks_format
            || (self.ones.q.val().operator == Operator::Sum
                && ((self.ones.q.val().element == Element::F32 && !self.has_f32.val())
                    || (self.ones.q.val().element == Element::Narrow
                        && !self.narrow.val().get_bit(self.ones.q.val().root.get_bits::<2>(0)))));
        self.terms.next = self.ones.q.val();
        self.disagrees.next = self.differ.q.val();
        self.lacks_format.next = self.lacks.q.val();
    }
}
