//! What makes a switch a leaf: its uplinks, and what each port has for other leaves.

mod admitter;
mod chooser;
mod claim;
mod forwarder;
mod issuer;
mod port;
mod relays;
mod slots;

use super::Switch;
use crate::Scenario;
use crate::model::tiers::Uplink;
use edm_hdl::switch::inner::CHUNK_CLASS;
use edm_hdl::timing::{SwitchTiming, TierTiming};
use port::RemotePort;
use relays::{Inbox, Relay};
use std::ops::Range;

pub struct Leaf {
    timing: TierTiming,
    pub ports: Vec<RemotePort>,
    uplinks: Vec<Uplink>,
    inboxes: Vec<Inbox>,
}

impl Leaf {
    pub fn new(
        scenario: &Scenario,
        timing: &SwitchTiming,
        nodes: Range<usize>,
        spines: usize,
    ) -> Self {
        Self {
            timing: TierTiming::new(&scenario.config),
            uplinks: (0..spines).map(|_| Uplink::new(scenario, nodes.len(), false)).collect(),
            ports: nodes.map(|id| RemotePort::new(scenario, timing, id, spines)).collect(),
            inboxes: (0..spines).map(|_| Inbox::default()).collect(),
        }
    }
}

impl Switch {
    pub fn uplinks(&self) -> &[Uplink] {
        self.leaf.as_ref().map_or(&[], |leaf| &leaf.uplinks)
    }

    pub fn uplinks_mut(&mut self) -> &mut [Uplink] {
        self.leaf.as_mut().map_or(&mut [], |leaf| &mut leaf.uplinks)
    }

    pub fn spine_moves(&self) -> u64 {
        self.leaf.iter().flat_map(|leaf| &leaf.ports).map(|port| port.chooser.moves).sum()
    }

    /// A leaf's part of a cycle, once its ports have taken what their nodes sent.
    pub(super) fn step_leaf(&mut self, now: u64) {
        let Some(Leaf { timing, ports, uplinks, inboxes }) = &mut self.leaf else { return };
        for (uplink, inbox) in uplinks.iter_mut().zip(inboxes.iter_mut()) {
            let Some(flit) = uplink.receive(now) else { continue };
            if flit.class == CHUNK_CLASS {
                let port = &mut ports[usize::from(flit.destination) - self.nodes.start];
                port.slots.receive(now, timing, flit.slot, flit.block);
                uplink.free(now, CHUNK_CLASS);
            } else if let Some(relay) = Relay::ending_with(flit) {
                inbox.relays.push(now + timing.inbox - relay.blocks(), relay);
            }
        }
        for (number, port) in ports.iter_mut().enumerate() {
            let (room, egress) = (&mut self.rooms[number], &mut self.egresses[number]);
            port.dispatch(now, inboxes, uplinks, egress);
            let is_wanted = self.demands.wants_write_room(number)
                || self.crossbar.wants_eager_room(now, number);
            port.admit(now, uplinks, room, is_wanted);
            port.slots.step(now, timing, &mut egress.remote_chunks);
            if port.issue(now, uplinks, room, egress, self.demands.of_source(number).all > 0) {
                self.granted += 1;
                self.crossbar.expect_remote(number);
            }
            if port.forward(now, uplinks) {
                self.crossbar.remote_left(number, now + timing.ticket_done);
            }
            if self.crossbar.give_up_remote(now, number, timing.ticket_interval) {
                room.left.raise(now + timing.ticket_freed);
            }
        }
        uplinks.iter_mut().for_each(|uplink| uplink.choose(now));
    }
}
