//! Whether two ends' settings let them work together.

use crate::Config;
use crate::prelude::*;
use crate::wire::{LaneDownReason, LinkRole, SettingsProbe, Short, StatusProbe};

layout! {
    /// A bit for each rule that the far end breaks.
    struct Differences {
        role: bool,
        chunk_bytes: bool,
        recovery: bool,
        tags: bool,
        max_length: bool,
        timeout: bool,
        room: bool,
        guards: bool,
        planes: bool,
        bridge_frame: bool,
    }
}

/// Holds the far end's latest link probes to the rules in `docs/reference/config.md`. Both ends of a cable come to the
/// same verdict. A PHY alone has no settings but `bridge_frame`.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct SettingsCheck {
    pub clock: Signal<In, Clock>,
    pub is_probe: Signal<In, bool>,
    pub probe: Signal<In, Short>,
    pub agrees: Signal<Out, bool>,
    /// The first rule that is broken, or `Up`.
    pub difference: Signal<Out, LaneDownReason>,
    /// The far end has `bridge`.
    pub has_bridge: Signal<Out, bool>,
    differences: Reg<Differences>,
    far_bridge: Reg<bool>,
    own_settings: Param<Word<36>>,
    own_bridge_frame: Param<Word<14>>,
    is_uplink: Param<bool>,
    fields: Signal<Local, Word<36>>,
    ours: Signal<Local, SettingsProbe>,
    theirs: Signal<Local, SettingsProbe>,
    status: Signal<Local, StatusProbe>,
    /// The switch's settings and the node's, on a cable that has one of each.
    switch: Signal<Local, SettingsProbe>,
    node: Signal<Local, SettingsProbe>,
    found: Signal<Local, Differences>,
    broken: Signal<Local, Word<10>>,
}

impl SettingsCheck {
    pub fn new(config: &Config, settings: SettingsProbe) -> Self {
        Self {
            own_settings: Param::new(settings),
            is_uplink: Param::new(settings.is_uplink),
            own_bridge_frame: Param::new(StatusProbe::new(config).bridge_frame),
            ..Self::default()
        }
    }
}

impl Logic for SettingsCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, differences, far_bridge);
        self.has_bridge.next = self.far_bridge.q.val();
        self.fields.next = self.probe.val().into();
        self.ours.next = self.own_settings.val().into();
        self.theirs.next = self.fields.val().into();
        self.status.next = self.fields.val().into();
        self.switch.next = self.theirs.val();
        self.node.next = self.ours.val();
        if self.ours.val().role == LinkRole::Switch {
            self.switch.next = self.ours.val();
            self.node.next = self.theirs.val();
        }

        self.found.next = 0.into();
        if self.ours.val().role != LinkRole::Phy && self.theirs.val().role != LinkRole::Phy {
            self.found.next.chunk_bytes =
                self.ours.val().chunk_exponent != self.theirs.val().chunk_exponent;
            self.found.next.recovery = self.ours.val().recovery != self.theirs.val().recovery;
            self.found.next.max_length =
                self.ours.val().length_exponent != self.theirs.val().length_exponent;
            self.found.next.timeout =
                self.ours.val().timeout_exponent != self.theirs.val().timeout_exponent;
            if self.switch.val().role == LinkRole::Switch {
                self.found.next.role = self.node.val().role == LinkRole::Switch;
                self.found.next.tags = self.switch.val().last_tag < self.node.val().last_tag;
                self.found.next.room = self.switch.val().room < self.node.val().room;
                self.found.next.guards = self.switch.val().guards < self.node.val().guards;
            } else {
                self.found.next.role = self.ours.val().role == LinkRole::Node
                    || self.theirs.val().role == LinkRole::Node;
                self.found.next.planes = self.ours.val().last_plane != self.theirs.val().last_plane;
            }
            // A target keeps a record for each tag of every initiator, so all need the same.
            if self.ours.val().recovery {
                self.found.next.tags = self.ours.val().last_tag != self.theirs.val().last_tag;
            }
        }
        if self.is_uplink.val() {
            self.found.next.role = !self.theirs.val().is_uplink;
            self.found.next.room = self.ours.val().room != self.theirs.val().room;
            self.found.next.guards = self.ours.val().guards != self.theirs.val().guards;
        }
        self.found.next.bridge_frame = self.differences.q.val().bridge_frame;
        if self.is_probe.val() && self.status.val().is_status {
            self.far_bridge.d.next = self.status.val().bridge_frame.any();
            self.differences.d.next.bridge_frame = self.own_bridge_frame.val().any()
                && self.status.val().bridge_frame.any()
                && self.status.val().bridge_frame != self.own_bridge_frame.val();
        } else if self.is_probe.val() {
            self.differences.d.next = self.found.val();
        }

        self.broken.next = self.differences.q.val().into();
        self.agrees.next = !self.broken.val().any();
        if self.differences.q.val().role {
            self.difference.next = LaneDownReason::Role;
        } else if self.differences.q.val().chunk_bytes {
            self.difference.next = LaneDownReason::ChunkBytes;
        } else if self.differences.q.val().recovery {
            self.difference.next = LaneDownReason::Recovery;
        } else if self.differences.q.val().tags {
            self.difference.next = LaneDownReason::Tags;
        } else if self.differences.q.val().max_length {
            self.difference.next = LaneDownReason::MaxLength;
        } else if self.differences.q.val().timeout {
            self.difference.next = LaneDownReason::Timeout;
        } else if self.differences.q.val().room {
            self.difference.next = LaneDownReason::Room;
            if self.is_uplink.val() {
                self.difference.next = LaneDownReason::Ports;
            }
        } else if self.differences.q.val().guards {
            self.difference.next = LaneDownReason::Guards;
            if self.is_uplink.val() {
                self.difference.next = LaneDownReason::Admissions;
            }
        } else if self.differences.q.val().planes {
            self.difference.next = LaneDownReason::Planes;
        } else if self.differences.q.val().bridge_frame {
            self.difference.next = LaneDownReason::BridgeFrame;
        } else {
            self.difference.next = LaneDownReason::Up;
        }
    }
}
