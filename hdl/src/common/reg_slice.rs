//! The register slice.

use crate::prelude::*;

/// Cuts every path of a stream: `valid`, its data and `ready` all leave from registers. It holds one
/// value, so it passes one in every second cycle at most.
///
/// Latency: 1 cycle. Back-pressure: while it is full.
#[derive(Default, LogicBlock, Settle)]
pub struct RegSlice<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub incoming: Sink<T>,
    pub out: Source<T>,
    full: Reg<bool>,
    value: Reg<T>,
}

impl<T: Synth> Logic for RegSlice<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, full, value);
        self.incoming.ready.next = !self.full.q.val();
        self.out.valid.next = self.full.q.val();
        self.out.data.next = self.value.q.val();
        self.full.d.next = !self.out.ready.val();
        if !self.full.q.val() {
            self.full.d.next = self.incoming.valid.val();
            self.value.d.next = self.incoming.data.val();
        }
        if self.reset.val() {
            self.full.d.next = false;
        }
    }
}
