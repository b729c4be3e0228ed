//! The blocks with which two ends that have greeted each other find out whether memory blocks cross
//! their cable, and whether their settings agree. `docs/design/link.md` explains them.

use super::Kind;
use crate::Config;
use crate::prelude::*;

constants! {
    /// A link probe is a one-block message whose CRC-16 is XORed with this, so no message can pass for one.
    pub PROBE_CHECK_MASK = 0xFFFF;
}

codes! {
    /// What is at one end of a cable.
    pub enum LinkRole {
        /// A PHY alone, whose user has a protocol of its own.
        Phy,
        Switch,
        Node,
        /// A node with `direct`.
        DirectNode,
    }

    /// Why a port carries no memory traffic. Frames pass under every reason but `NoLink`.
    pub enum LaneDownReason {
        /// The memory lane is up.
        Up,
        /// There is no good signal, or either end has a fault.
        NoLink,
        /// The far end doesn't greet, so it is a stock Ethernet port.
        NoGreeting,
        /// It greets with another version of the wire format.
        Version,
        /// Greetings cross the cable and memory blocks don't, in one direction or both.
        Blocked,
        /// Both ends are switches, or both are nodes and one lacks `direct`.
        Role,
        /// The two ends disagree in the configuration's key of this name.
        ChunkBytes,
        Recovery,
        Tags,
        MaxLength,
        Timeout,
        Room,
        Guards,
        Planes,
        BridgeFrame,
        /// This node's id is not below its `peers`.
        Peers,
        /// This node is not on the port that it expects.
        Miscabled,
        /// This node is taking a new id, and waits for the operations that it began under the old one.
        Draining,
        /// The far end has one of the three reasons above.
        Refused,
        /// Two uplinks disagree in the configuration's key of this name.
        Ports,
        Admissions,
        /// An uplink leads to a switch of its own tier, or to its own switch.
        Looped,
        Reserved22,
        Reserved23,
        Reserved24,
        Reserved25,
        Reserved26,
        Reserved27,
        Reserved28,
        Reserved29,
        Reserved30,
        Reserved31,
    }
}

layout! {
    /// The first link probe: the settings of its sender. Both probes are of [`Kind::Extended`].
    pub struct SettingsProbe {
        kind: Kind,
        /// 0
        is_status: bool,
        /// A PHY alone sends zeros behind this
        role: LinkRole,
        /// The base-2 logarithm of the words in a chunk
        chunk_exponent: Word<3>,
        /// That setting
        recovery: bool,
        /// `tags`, less one
        last_tag: Word<6>,
        /// The base-2 logarithm of the words in `max_length`
        length_exponent: Word<4>,
        /// That of `timeout`
        timeout_exponent: Word<5>,
        /// That setting
        room: Word<4>,
        /// That setting
        guards: Word<4>,
        /// `planes`, less one
        last_plane: Word<2>,
        /// The sender is an uplink. It has `ports` and `admissions`, each less one, in `room` and `guards`.
        is_uplink: bool,
    }

    /// The second link probe: how far its sender has come. It is also the keepalive of a lane that is up.
    pub struct StatusProbe {
        kind: Kind,
        /// 1
        is_status: bool,
        /// As in the greeting
        number: Word<10>,
        /// The sender has received both of the other end's probes.
        received: bool,
        /// It also agrees with them, and takes memory blocks.
        accepted: bool,
        /// It wants the other end's status at once.
        asks: bool,
        /// That setting, or 0 without `bridge`
        bridge_frame: Word<14>,
        reserved: Word<5>,
    }
}

const _: () = assert!(SettingsProbe::BITS == super::Short::BITS);
const _: () = assert!(StatusProbe::BITS == super::Short::BITS);

impl SettingsProbe {
    /// A PHY alone has only its role, as no rule applies to it.
    pub(crate) fn new(config: &Config, role: LinkRole) -> Self {
        let blank = Self { kind: Kind::Extended, role, ..Self::default() };
        if role == LinkRole::Phy {
            return blank;
        }
        Self {
            chunk_exponent: config.chunk_exponent().into(),
            recovery: config.recovery,
            last_tag: (config.tags - 1).into(),
            length_exponent: clog2(config.max_length / 8).into(),
            timeout_exponent: clog2(config.timeout).into(),
            room: config.room.into(),
            guards: config.guards.into(),
            last_plane: (config.planes - 1).into(),
            ..blank
        }
    }

    pub(crate) fn of_uplink(config: &Config) -> Self {
        Self {
            room: (config.ports - 1).into(),
            guards: (config.admissions - 1).into(),
            is_uplink: true,
            ..Self::new(config, LinkRole::Switch)
        }
    }
}

impl StatusProbe {
    /// The fields that never change.
    pub(crate) fn new(config: &Config) -> Self {
        let bridge_frame = if config.bridge { config.bridge_frame } else { 0 }.into();
        Self { kind: Kind::Extended, is_status: true, bridge_frame, ..Self::default() }
    }
}
