//! Who is at each end of the cable.

use crate::prelude::*;
use crate::wire::NODE_NUMBERS;

layout! {
    /// The two ends of a plane's cable.
    pub struct Ends {
        /// The far end is a node; it is one, and the lane is up.
        is_direct: bool,
        is_up: bool,
        own: Word<10>,
        far: Word<10>,
    }
}

/// Greets as a node, and tells from the far end's greeting whether that is one too. A switch gives this node
/// its id. Two nodes each keep the one that they are given, and greet again when it changes.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct PeerDetector {
    pub clock: Signal<In, Clock>,
    pub given_id: Signal<In, Word<10>>,
    pub link_up: Signal<In, bool>,
    pub far_number: Signal<In, Word<10>>,
    pub own_number: Signal<Out, Word<10>>,
    /// The PHY is to be reset.
    pub restarts: Signal<Out, bool>,
    pub ends: Signal<Out, Ends>,
    id: Reg<Word<5>>,
    restarting: Reg<bool>,
    known: Reg<Ends>,
    is_node: Signal<Local, bool>,
}

impl Logic for PeerDetector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, id, restarting, known);
        self.id.d.next = self.given_id.val().get_bits::<5>(0);
        self.own_number.next = bits::<10>(self.id.q.val()) | NODE_NUMBERS;
        self.is_node.next = self.far_number.val() >= NODE_NUMBERS;
        self.restarting.d.next =
            self.is_node.val() && self.id.q.val() != self.given_id.val().get_bits::<5>(0);
        self.restarts.next = self.restarting.q.val();

        self.known.d.next.is_direct = self.is_node.val();
        self.known.d.next.is_up = self.is_node.val() && self.link_up.val();
        self.known.d.next.far = bits::<10>(self.far_number.val().get_bits::<5>(0));
        self.known.d.next.own = self.far_number.val();
        if self.is_node.val() {
            self.known.d.next.own = bits::<10>(self.id.q.val());
        }
        self.ends.next = self.known.q.val();
    }
}
