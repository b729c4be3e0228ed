//! The registers of a switch with uplinks.

use super::description::{PORT_STRIDE, PORTS, phy};
use super::map::Access::{ReadOnly, ReadWrite};
use super::map::{Group, Origin, VALUE, field};
use crate::Config;
use crate::prelude::clog2;
use crate::wire::SPINE_NUMBERS;

const UPLINKS: usize = 0x4000;

/// There are none without `uplinks`.
pub(super) fn groups(config: &Config) -> Vec<Group> {
    if config.uplinks == 0 {
        return vec![];
    }
    vec![
        tier(config),
        remote().times(config.ports, PORT_STRIDE),
        uplink(config).times(config.uplinks, PORT_STRIDE),
    ]
}

fn tier(config: &Config) -> Group {
    let place = [
        field("is_spine", 0, 1, Origin::Strap("tier0_cfg_is_spine"), "The pin `cfg_is_spine`"),
        field("leaf", 8, 5, Origin::Strap("tier0_cfg_leaf"), "The pin `cfg_leaf`"),
    ];
    let threshold = "The blocks above which an uplink is crowded. 0 means 4 chunks, and 4,095 fixed \
                     routing. It may change at any time.";
    let uplinks = "A bit for each uplink that carries traffic both ways";
    let leaves = "In a leaf, a bit for each leaf that it has a path to";
    let spine = "One-hot: the uplink whose spine combines the leaves' reductions. Needs `groups`.";
    let group = Group::new("tier", 0x300, "The switch as a leaf or a spine. Needs `uplinks`.")
        .add(ReadOnly, "place", place)
        .add(ReadWrite, "threshold", [field(VALUE, 0, 12, "tier0_cfg_threshold", threshold)])
        .add(ReadOnly, "uplinks_up", [field(VALUE, 0, 32, "tier0_uplink_up", uplinks)])
        .add(ReadOnly, "leaves_up", [field(VALUE, 0, 32, "tier0_leaves_up", leaves)])
        .constant("uplinks", config.uplinks, "That setting")
        .constant("admissions", config.admissions, "That setting")
        .constant("uplink_queue", config.uplink_queue, "That setting")
        .constant("peers", config.peers, "That setting");
    if config.groups == 0 {
        return group;
    }
    group.add(ReadOnly, "tree_uplink", [field(VALUE, 0, 32, "tree0_uplink", spine)])
}

fn remote() -> Group {
    Group::new("remote", PORTS + 0xC0, "Each port's traffic with other leaves. Needs `uplinks`.")
        .counter(
            "spine_moves",
            Origin::BitOf("tier0_stat_spine_moves"),
            "Times that one of this source's pairs moved to another spine",
        )
        .counter(
            "lost_admissions",
            Origin::BitOf("tier0_stat_lost_admissions"),
            "Chunks that were admitted to this destination, and given up",
        )
}

fn uplink(config: &Config) -> Group {
    let about = "Each uplink, with the same registers for its PHY as a port. `peer` keeps what the \
                 far end last said, even if the cable was refused. Needs `uplinks`.";
    let leaf_bits = clog2(SPINE_NUMBERS);
    let peer = [
        field(
            "is_spine",
            0,
            1,
            Origin::Pin("uplink_peer#", leaf_bits),
            "The far end is a spine, and else a leaf",
        ),
        field("number", 8, leaf_bits, "uplink_peer#", "That spine's uplink, or that leaf's number"),
    ];
    phy(&config.of_uplink(), "uplink", UPLINKS, about)
        .at(UPLINKS + 0x80)
        .add(ReadOnly, "peer", peer)
        .counter(
            "chunks",
            Origin::BitOf("tier0_stat_uplink_chunks"),
            "Chunks, voids and flushes that have left by it",
        )
        .counter("relays", Origin::BitOf("tier0_stat_uplink_relays"), "Relays that have left by it")
}
