//! The node's `stat_` pulses.

use crate::common::{Pulses, many};
use crate::prelude::*;

layout! {
    /// What a plane reports, or the node as a whole.
    pub struct Events {
        crc_error: bool,
        dropped: bool,
        denied: bool,
        retransmission: bool,
    }
}

constants! {
    EVENT_KINDS = 4;
}

/// Gives each plane's events a pulse of their own, even if several come in one cycle.
///
/// Latency: that of [`Pulses`].
#[derive(Default, LogicBlock, Settle)]
pub struct Statistics {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// Each has the bits of [`Events`].
    pub planes: Vec<Signal<In, Word<4>>>,
    pub out: Signal<Out, Events>,
    pulses: Vec<Pulses>,
    events: Signal<Local, Word<4>>,
    merged: Signal<Local, Word<4>>,
}

impl Statistics {
    pub fn new(planes: usize) -> Self {
        let pulses = (0..EVENT_KINDS).map(|_| Pulses::new(planes)).collect();
        Self { planes: many(planes), pulses, ..Self::default() }
    }
}

impl Logic for Statistics {
    #[hdl_gen]
    fn update(&mut self) {
        self.merged.next = 0.into();
        for kind in 0..self.pulses.len() {
            clock!(self, clock, pulses[kind]);
            self.events.next = 0.into();
            for i in 0..self.planes.len() {
                self.events.next =
                    self.events.val().replace_bit(i, self.planes[i].val().get_bit(kind));
            }
            self.pulses[kind].reset.next = self.reset.val();
            self.pulses[kind].events.next = self.events.val();
            self.merged.next = self.merged.val().replace_bit(kind, self.pulses[kind].out.val());
        }
        self.out.next = self.merged.val().into();
    }
}
