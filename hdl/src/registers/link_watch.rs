//! Changes of a node's links.

use crate::prelude::*;

/// Tells when the link of any plane has come up or gone down. Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct LinkWatch {
    pub clock: Signal<In, Clock>,
    pub links: Signal<In, Word<4>>,
    pub link_changed: Signal<Out, bool>,
    before: Reg<Word<4>>,
    changed: Reg<bool>,
}

pins!(LinkWatch: clock, links, link_changed);

impl Logic for LinkWatch {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, before, changed);
        self.before.d.next = self.links.val();
        self.changed.d.next = self.links.val() != self.before.q.val();
        self.link_changed.next = self.changed.q.val();
    }
}
