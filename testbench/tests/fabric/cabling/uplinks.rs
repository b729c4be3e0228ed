//! Leaves and spines whose cables lead to the wrong places.

use super::lab::*;
use edm_hdl::Config;
use edm_hdl::node::Operation::Read;
use edm_hdl::wire::LaneDownReason::{self, *};
use edm_hdl::wire::Status;

/// The lab's numbers for the two uplinks of a switch with two ports.
const UPLINKS: [usize; 2] = [2, 3];
/// Cycles in which a link has its verdict.
const VERDICT: usize = 700;

fn tiered() -> Config {
    config(|it| (it.uplinks, it.peers) = (2, 4))
}

fn leaf(lab: &mut Lab, config: &Config, number: u64) -> usize {
    lab.strapped_switch(config, &[("tier0_cfg_leaf", number)])
}

fn spine(lab: &mut Lab, config: &Config) -> usize {
    lab.strapped_switch(config, &[("tier0_cfg_is_spine", 1)])
}

fn reasons(lab: &mut Lab, ends: [Port; 2]) -> [LaneDownReason; 2] {
    lab.plug(ends[0], ends[1]);
    lab.run(VERDICT);
    ends.map(|end| lab.reason(end))
}

#[test]
fn a_cable_within_a_tier_is_a_loop() {
    let (mut lab, config) = (Lab::default(), tiered());
    let leaves = [0, 1].map(|number| leaf(&mut lab, &config, number));
    let spines = [(); 2].map(|()| spine(&mut lab, &config));
    let cables = [
        leaves.map(|leaf| (leaf, UPLINKS[0])),
        spines.map(|spine| (spine, UPLINKS[0])),
        [(leaves[0], UPLINKS[1]); 2],
    ];
    cables.iter().for_each(|[a, b]| lab.plug(*a, *b));
    lab.run(VERDICT);
    assert!(cables.iter().flatten().all(|end| lab.reason(*end) == Looped));
    assert!(lab.cores.iter().all(|core| core.get("tier0_uplink_up") == 0));
}

#[test]
fn a_leaf_on_the_wrong_uplink_is_refused_at_both_ends_until_it_is_moved() {
    let (mut lab, config) = (Lab::default(), tiered());
    let leaves = [0, 1].map(|number| leaf(&mut lab, &config, number));
    let (spine, nodes) = (spine(&mut lab, &config), [(); 2].map(|()| lab.node(&config)));
    for at in 0..2 {
        lab.plug((nodes[at], 0), (leaves[at], 1));
        lab.plug((leaves[at], UPLINKS[0]), (spine, UPLINKS[1 - at]));
    }
    lab.await_up(&nodes);
    lab.run(VERDICT);
    // Each end shows whom it has met: a leaf by its number, and a spine by 32 more than its uplink's.
    for (at, leaf) in leaves.into_iter().enumerate() {
        let ends = [(leaf, UPLINKS[0]), (spine, UPLINKS[1 - at])];
        assert_eq!(ends.map(|end| lab.reason(end)), [Miscabled; 2]);
        assert_eq!(lab.cores[leaf].get("uplink_peer0"), 33 - at as u64);
        assert_eq!(lab.cores[spine].get(&format!("uplink_peer{}", 1 - at)), at as u64);
    }
    assert_eq!(nodes.map(|node| lab.cores[node].get("node_id")), [1, 3]);
    assert_eq!(lab.command(nodes[0], Read, 3, &[0]), Status::Unreachable);

    UPLINKS.into_iter().for_each(|uplink| lab.unplug((spine, uplink)));
    lab.run(200);
    (0..2).for_each(|at| lab.plug((leaves[at], UPLINKS[0]), (spine, UPLINKS[at])));
    lab.within(3_000, |lab| leaves.iter().all(|it| lab.cores[*it].get("tier0_leaves_up") == 3));
    lab.assert_reaches(nodes[0], (3, nodes[1]));
}

#[test]
fn only_an_uplink_is_let_onto_an_uplink_so_no_node_can_speak_for_others() {
    let (mut lab, config) = (Lab::default(), tiered());
    let (leaf, spine) = (leaf(&mut lab, &config, 0), spine(&mut lab, &config));
    let nodes = [(); 2].map(|()| lab.node(&config));
    let cables = [
        [(nodes[0], 0), (spine, UPLINKS[0])],
        [(nodes[1], 0), (spine, 0)],
        [(leaf, 0), (spine, UPLINKS[1])],
    ];
    cables.iter().for_each(|[a, b]| lab.plug(*a, *b));
    lab.run(VERDICT);
    assert_eq!(cables.map(|[_, end]| lab.reason(end)), [Role; 3]);
    assert!(lab.cores.iter().all(|core| core.get("link_up") == 0));
}

#[test]
fn uplinks_that_disagree_in_a_key_name_it() {
    let others = [
        (tiered().with(|it| it.admissions = 8), Admissions),
        (tiered().with(|it| it.tags = 8), Tags),
        (tiered().with(|it| it.ports = 1), Ports),
    ];
    for (other, reason) in others {
        let (mut lab, other) = (Lab::default(), other.unwrap());
        let ends =
            [(leaf(&mut lab, &tiered(), 0), UPLINKS[0]), (spine(&mut lab, &other), other.ports)];
        assert_eq!(reasons(&mut lab, ends), [reason; 2]);
    }
}
