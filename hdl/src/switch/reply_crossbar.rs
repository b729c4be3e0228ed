//! The crossbar for one-block replies.

use crate::Config;
use crate::common::{Crossbar, RegSlice, RoundRobin, Transpose, many};
use crate::prelude::*;
use crate::wire::Short;

layout! {
    /// A one-block message, on its way between two ports.
    pub struct Reply {
        message: Short,
        /// One-hot.
        destination: Word<32>,
    }
}

/// Takes the replies for each node from the queues that have some, in turn. One that goes on to another
/// port names its sender. One that goes back to its own port still names the node that was asked for.
///
/// Latency: 2 cycles, and a reply every third cycle at most for each node. Back-pressure: the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct ReplyCrossbar {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// In a leaf, the id of each port's node.
    pub ids: Vec<Signal<In, Word<10>>>,
    pub inputs: Vec<Sink<Reply>>,
    pub outputs: Vec<Source<Short>>,
    requests: Transpose,
    messages: Crossbar<36>,
    arbiter: Vec<RoundRobin>,
    slice: Vec<RegSlice<Short>>,
    /// For each output, the input that it takes a reply from in this cycle, and whether there is one.
    route: Vec<Reg<Word<32>>>,
    routed: Vec<Reg<bool>>,
    has_ids: Param<bool>,
    /// The inputs that any output does.
    taken: Signal<Local, Word<32>>,
    offered: Signal<Local, Reply>,
    message: Signal<Local, Short>,
}

impl ReplyCrossbar {
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        Self {
            ids: many(config.leaf_ports()),
            has_ids: Param::new(config.uplinks > 0),
            inputs: many(ports),
            outputs: many(ports),
            requests: Transpose::new(ports),
            messages: Crossbar::new(ports),
            arbiter: (0..ports).map(|_| RoundRobin::new(ports)).collect(),
            slice: many(ports),
            route: (0..ports).map(|_| Reg::narrow(ports)).collect(),
            routed: many(ports),
            ..Self::default()
        }
    }
}

impl Logic for ReplyCrossbar {
    #[hdl_gen]
    fn update(&mut self) {
        self.taken.next = 0.into();
        for p in 0..self.inputs.len() {
            self.taken.next = self.taken.val() | self.route[p].q.val();
        }
        for p in 0..self.inputs.len() {
            self.offered.next = self.inputs[p].data.val();
            if !self.inputs[p].valid.val() {
                self.offered.next.destination = 0.into();
            }
            self.requests.rows[p].next = self.offered.val().destination;
            self.message.next = self.offered.val().message;
            self.message.next.node = p.into();
            if self.has_ids.val() {
                self.message.next.node = self.ids[p].val();
            }
            self.messages.inputs[p].next = self.message.val().into();
            self.inputs[p].ready.next = self.taken.val().get_bit(p);

            dff_setup!(self, clock, route[p], routed[p]);
            clock!(self, clock, arbiter[p], slice[p]);
            self.arbiter[p].requests.next = self.requests.columns[p].val();
            self.arbiter[p].advance.next =
                !self.routed[p].q.val() && self.slice[p].incoming.ready.val();
            self.route[p].d.next = 0.into();
            self.routed[p].d.next = false;
            if !self.routed[p].q.val() && self.slice[p].incoming.ready.val() && !self.reset.val() {
                self.route[p].d.next = self.arbiter[p].winner.val();
                self.routed[p].d.next = self.requests.columns[p].val().any();
            }
            self.messages.routes[p].next = self.route[p].q.val();
        }
        for p in 0..self.inputs.len() {
            self.message.next = self.messages.outputs[p].val().into();
            if self.route[p].q.val().get_bit(p) {
                self.message.next.node = self.inputs[p].data.val().message.node;
            }
            self.slice[p].reset.next = self.reset.val();
            self.slice[p].incoming.valid.next = self.routed[p].q.val();
            self.slice[p].incoming.data.next = self.message.val();
            Source::<Short>::link(&mut self.outputs[p], &mut self.slice[p].out);
        }
    }
}
