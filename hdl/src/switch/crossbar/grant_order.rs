//! The order in which granted chunks cross.

use super::OrderPortSide;
use crate::Config;
use crate::common::{Crossbar, many};
use crate::prelude::*;

constants! {
    /// Bits in a grant's place at its destination. Places that are half their range apart are mistaken,
    /// which costs only time.
    pub PLACE_BITS = 6;
    /// A skip takes effect within 2 to this power cycles.
    SKIP_EXPONENT = 3;
}

/// Cycles for which chunks wait for one that was granted before them. A power of two.
pub fn order_patience(config: &Config) -> usize {
    (config.tick() / 8).min(128)
}

/// Numbers each destination's grants, so that it takes its chunks in that order.
///
/// The grants of any moment form a matching, so in that order no chunk waits for long behind another
/// in its ingress. In the order of arrival one late chunk makes others late, until half of the
/// crossbar stands still. A chunk that has not come when others have waited for [`order_patience`]
/// loses its place, and may go whenever it does come.
///
/// Latency: none to `place`, and 1 cycle to `serving`.
#[derive(Default, LogicBlock, Settle)]
pub struct GrantOrder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// For each source, one-hot: the destination that it is granted.
    pub grants: Vec<Signal<In, Word<32>>>,
    pub port: Vec<OrderPortSide>,
    /// Masks of destinations: a granted chunk is crossing to it; its chunks wait for one that is late.
    pub crossing: Signal<In, Word<32>>,
    pub late: Signal<Out, Word<32>>,
    issued_to: Crossbar<6>,
    serving_to: Crossbar<6>,
    /// For each destination: the place to give next, and the one whose turn it is.
    issued: Vec<Reg<Word<6>>>,
    serving: Vec<Reg<Word<6>>>,
    /// Cycles that its chunks have waited. The top bit stays set.
    waited: Vec<Reg<Word<8>>>,
    /// For each source, the turn at its head's destination.
    shown: Vec<Reg<Word<6>>>,
    /// Masks of destinations.
    was_granted: Reg<Word<32>>,
    is_late: Reg<Word<32>>,
    skipping: Reg<Word<32>>,
    patience: Param<Word<8>>,
    granted: Signal<Local, Word<32>>,
    advanced: Signal<Local, Word<32>>,
    waiting: Signal<Local, Word<32>>,
    late_next: Signal<Local, Word<32>>,
    skips: Signal<Local, Word<32>>,
}

impl GrantOrder {
    pub fn new(config: &Config) -> Self {
        let (ports, patience) = (config.ports, order_patience(config));
        let [was_granted, is_late, skipping] = [ports; 3].map(Reg::narrow);
        Self {
            grants: many(ports),
            port: many(ports),
            issued_to: Crossbar::new(ports),
            serving_to: Crossbar::new(ports),
            issued: many(ports),
            serving: many(ports),
            waited: (0..ports).map(|_| Reg::narrow(clog2(patience) + 1)).collect(),
            shown: many(ports),
            was_granted,
            is_late,
            skipping,
            patience: Param::new(patience),
            ..Self::default()
        }
    }
}

impl Logic for GrantOrder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_granted, is_late, skipping);
        self.granted.next = 0.into();
        self.advanced.next = self.skipping.q.val();
        self.waiting.next = 0.into();
        for s in 0..self.port.len() {
            dff_setup!(self, clock, shown[s]);
            self.granted.next = self.granted.val() | self.grants[s].val();
            self.advanced.next = self.advanced.val() | self.port[s].advance.val();
            self.waiting.next = self.waiting.val() | self.port[s].waiting.val();
            self.issued_to.routes[s].next = self.grants[s].val();
            self.port[s].place.next = self.issued_to.outputs[s].val();
            self.serving_to.routes[s].next = self.port[s].head.val();
            self.shown[s].d.next = self.serving_to.outputs[s].val();
            self.port[s].serving.next = self.shown[s].q.val();
        }
        self.was_granted.d.next = self.granted.val();

        self.late_next.next = 0.into();
        self.skips.next = 0.into();
        for d in 0..self.port.len() {
            dff_setup!(self, clock, issued[d], serving[d], waited[d]);
            self.issued_to.inputs[d].next = self.issued[d].q.val();
            self.serving_to.inputs[d].next = self.serving[d].q.val();
            if self.was_granted.q.val().get_bit(d) {
                self.issued[d].d.next = self.issued[d].q.val() + 1;
            }
            if self.advanced.val().get_bit(d) {
                self.serving[d].d.next = self.serving[d].q.val() + 1;
            }
            self.waited[d].d.next = 0.into();
            if self.waiting.val().get_bit(d) && !self.crossing.val().get_bit(d) {
                self.waited[d].d.next =
                    (self.waited[d].q.val() + 1) | (self.waited[d].q.val() & self.patience.val());
            }
            self.late_next.next = self.late_next.val().replace_bit(d, self.waited[d].q.val().any());
            self.skips.next = self.skips.val().replace_bit(
                d,
                (self.waited[d].q.val() & self.patience.val()).any()
                    && !self.waited[d].q.val().get_bits::<SKIP_EXPONENT>(0).any(),
            );
            if self.reset.val() {
                self.issued[d].d.next = 0.into();
                self.serving[d].d.next = 0.into();
            }
        }
        self.is_late.d.next = self.late_next.val();
        self.skipping.d.next = self.skips.val();
        self.late.next = self.is_late.q.val();
    }
}
