//! Two sources of commands on one command port.

use crate::node::{CommandPort, CommandSide};
use crate::prelude::*;

/// Passes on the commands of two sources, which take turns when both have one. Whose turn it is comes from
/// a register, and an idle arbiter expects the first.
///
/// Latency: none for the first; 1 cycle for the second, or none after `expects_second`. Back-pressure: a
/// source waits for `out_ready`, and for its turn.
#[derive(Default, LogicBlock, Settle)]
pub struct Arbiter {
    pub clock: Signal<In, Clock>,
    pub first: CommandPort,
    pub second: CommandPort,
    /// The second source may have a command in the next cycle.
    pub expects_second: Signal<In, bool>,
    pub out: CommandSide,
    /// Either value is safe, so it needs no reset.
    serves_second: Reg<bool>,
}

pins!(Arbiter: clock, first, second, expects_second, out);

impl Logic for Arbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, serves_second);
        self.first.ready.next = self.out.ready.val() && !self.serves_second.q.val();
        self.second.ready.next = self.out.ready.val() && self.serves_second.q.val();
        self.out.valid.next = self.first.valid.val();
        self.out.op.next = self.first.op.val();
        self.out.tag.next = self.first.tag.val();
        self.out.node.next = self.first.node.val();
        self.out.key.next = self.first.key.val();
        self.out.address.next = self.first.address.val();
        self.out.length.next = self.first.length.val();
        if self.serves_second.q.val() {
            self.out.valid.next = self.second.valid.val();
            self.out.op.next = self.second.op.val();
            self.out.tag.next = self.second.tag.val();
            self.out.node.next = self.second.node.val();
            self.out.key.next = self.second.key.val();
            self.out.address.next = self.second.address.val();
            self.out.length.next = self.second.length.val();
        }
        if !self.out.valid.val() || self.out.ready.val() {
            self.serves_second.d.next = !self.serves_second.q.val()
                && (self.second.valid.val() || self.expects_second.val());
        }
    }
}
