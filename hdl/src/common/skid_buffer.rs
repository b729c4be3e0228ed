//! The skid buffer.

use crate::prelude::*;

/// Cuts the path of a stream's `ready`, and no other: a value passes straight through, and is caught in a
/// register if it is not taken.
///
/// Latency: none. Back-pressure: while it holds a value.
#[derive(Default, LogicBlock, Settle)]
pub struct SkidBuffer<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub incoming: Sink<T>,
    pub out: Source<T>,
    full: Reg<bool>,
    value: Reg<T>,
}

impl<T: Synth> Logic for SkidBuffer<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, full, value);
        self.incoming.ready.next = !self.full.q.val();
        self.out.valid.next = self.full.q.val() || self.incoming.valid.val();
        self.out.data.next = self.value.q.val();
        if !self.full.q.val() {
            self.out.data.next = self.incoming.data.val();
            self.value.d.next = self.incoming.data.val();
        }
        self.full.d.next = self.out.valid.val() && !self.out.ready.val() && !self.reset.val();
    }
}
