//! The crossbar for read requests.

use crate::Config;
use crate::common::{Crossbar, OneHotIndex, Transpose, many, optional};
use crate::prelude::*;
use crate::switch::port::ForwardedSide;
use crate::switch::voq::ChunkGrant;

bus! {
    /// The read requests that one initiator's port passes on, from that port's side.
    pub struct Forwarding / ForwardingSide {
        /// One-hot: the target that a read has been granted for.
        granted: Out = Word<32>,
        grant: Out = ChunkGrant,
        /// One-hot: the target of a block of its body.
        target: Out = Word<32>,
        body: Out = Word<64>,
    }
}

/// Takes each granted read request from its initiator's port to its target's. The scheduler has matched
/// the two, so nothing is arbitrated.
///
/// Latency: none. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct RequestCrossbar {
    /// In a leaf, the id of each port's node.
    pub ids: Vec<Signal<In, Word<10>>>,
    pub inputs: Vec<ForwardingSide>,
    pub outputs: Vec<ForwardedSide>,
    grant_routes: Transpose,
    body_routes: Transpose,
    grants: Crossbar<28>,
    bodies: Crossbar<64>,
    /// A lone switch has the first of these, and a leaf the second.
    initiator: Vec<OneHotIndex>,
    initiators: Vec<Crossbar<10>>,
    has_ids: Param<bool>,
}

impl RequestCrossbar {
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        Self {
            inputs: many(ports),
            outputs: many(ports),
            grant_routes: Transpose::new(ports),
            body_routes: Transpose::new(ports),
            grants: Crossbar::new(ports),
            bodies: Crossbar::new(ports),
            ids: many(config.leaf_ports()),
            initiator: many(ports - config.leaf_ports()),
            initiators: optional(config.uplinks > 0, || Crossbar::new(ports)),
            has_ids: Param::new(config.uplinks > 0),
        }
    }
}

impl Logic for RequestCrossbar {
    #[hdl_gen]
    fn update(&mut self) {
        for p in 0..self.inputs.len() {
            self.grant_routes.rows[p].next = self.inputs[p].granted.val();
            self.body_routes.rows[p].next = self.inputs[p].target.val();
            self.grants.inputs[p].next = self.inputs[p].grant.val().into();
            self.bodies.inputs[p].next = self.inputs[p].body.val();
            self.grants.routes[p].next = self.grant_routes.columns[p].val();
            self.bodies.routes[p].next = self.body_routes.columns[p].val();
            if self.has_ids.val() {
                self.initiators[0].inputs[p].next = self.ids[p].val();
                self.initiators[0].routes[p].next = self.grant_routes.columns[p].val();
            } else {
                self.initiator[p].mask.next = self.grant_routes.columns[p].val().get_bits::<64>(0);
            }
            self.outputs[p].valid.next = self.grant_routes.columns[p].val().any();
            self.outputs[p].grant.next = self.grants.outputs[p].val().into();
            if self.has_ids.val() {
                self.outputs[p].initiator.next = self.initiators[0].outputs[p].val();
            } else {
                self.outputs[p].initiator.next = self.initiator[p].position.val().get_bits::<10>(0);
            }
            self.outputs[p].body_valid.next = self.body_routes.columns[p].val().any();
            self.outputs[p].body.next = self.bodies.outputs[p].val();
        }
    }
}
