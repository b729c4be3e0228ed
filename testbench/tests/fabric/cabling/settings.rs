//! Each rule under "Cores that share a fabric" in `docs/reference/config.md`: the cores work together, or they stay
//! down and both say why.

use super::lab::*;
use edm_hdl::node::Operation::{FetchAdd, Write};
use edm_hdl::wire::LaneDownReason::{self, *};
use edm_hdl::wire::Status;
use edm_hdl::{Config, Settings};
use edm_testbench::frames::{address, frame, sealed};

type Change = fn(&mut Settings);

const NONE: Change = |_| {};
const PLAIN: Change = |it| it.recovery = false;

/// A node on port 0 of a switch.
fn node_and_switch(node: &Config, switch: &Config) -> Lab {
    let mut lab = Lab::default();
    let ends = [lab.node(node), lab.switch(switch)];
    lab.plug((ends[0], 0), (ends[1], 0));
    lab
}

#[track_caller]
fn assert_down(lab: &mut Lab, ends: [Port; 2], reasons: [LaneDownReason; 2]) {
    for _ in 0..200 {
        lab.run(1);
        assert!(ends.iter().all(|(core, _)| !lab.is_up(*core)), "{reasons:?}");
    }
    assert_eq!(ends.map(|end| lab.reason(end)), reasons);
}

#[test]
fn a_node_and_a_switch_that_disagree_carry_only_frames_and_name_the_setting() {
    let cases: [(Change, Change, LaneDownReason); 11] = [
        (|it| (it.chunk_bytes, it.max_length) = (128, 4096), |it| it.max_length = 4096, ChunkBytes),
        (PLAIN, NONE, Recovery),
        (NONE, PLAIN, Recovery),
        (|it| it.tags = 17, NONE, Tags),
        (|it| it.tags = 8, NONE, Tags),
        (|it| (it.recovery, it.tags) = (false, 17), PLAIN, Tags),
        (|it| it.max_length = 4096, NONE, MaxLength),
        (|it| (it.recovery, it.max_length) = (false, 4096), PLAIN, MaxLength),
        (|it| it.timeout = 1 << 20, NONE, Timeout),
        (|it| it.room = 9, NONE, Room),
        (|it| it.guards = 5, NONE, Guards),
    ];
    for (node, switch, reason) in cases {
        let mut lab = node_and_switch(&config(node), &config(switch));
        assert_down(&mut lab, [(0, 0), (1, 0)], [reason; 2]);
        assert_eq!(lab.command(0, Write, 0, &[1]), Status::Unreachable);
        lab.assert_frames_cross([(0, 0), (1, 0)], &frames(4));
    }
    let bridged = |bytes| config(|it| (it.bridge, it.bridge_frame) = (true, bytes));
    let mut lab = node_and_switch(&bridged(1522), &bridged(1518));
    assert_down(&mut lab, [(0, 0), (1, 0)], [BridgeFrame; 2]);
}

#[test]
fn two_cores_that_are_not_a_node_and_a_switch_say_what_keeps_them_apart() {
    let cases: [(Change, LaneDownReason); 5] = [
        (|it| it.direct = false, Role),
        (|it| it.planes = 2, Planes),
        (|it| it.tags = 8, Tags),
        (PLAIN, Recovery),
        (|it| it.timeout = 1 << 20, Timeout),
    ];
    for (change, reason) in cases {
        let mut lab = Lab::default();
        let ends = [NONE, change].map(|change| (lab.node(&config(change)), 0));
        lab.plug(ends[0], ends[1]);
        assert_down(&mut lab, ends, [reason; 2]);
    }
    let mut lab = Lab::default();
    let ends = [(); 2].map(|()| (lab.switch(&config(NONE)), 0));
    lab.plug(ends[0], ends[1]);
    assert_down(&mut lab, ends, [Role; 2]);
}

#[test]
fn a_core_with_lanes_for_frames_sends_them_at_once_to_one_without() {
    let mut lab = node_and_switch(&config(|it| it.bridge = true), &config(NONE));
    lab.await_up(&[0]);
    let frames = [60, 1514].map(|length| sealed(&frame(address(1), address(0), length)));
    lab.assert_frames_cross([(0, 0), (1, 0)], &frames);
}

#[test]
fn a_node_on_a_port_past_its_peers_stays_down() {
    let (mut lab, config) = (Lab::default(), config(|it| (it.ports, it.peers) = (3, 2)));
    let ends = [(lab.node(&config), 0), (lab.switch(&config), 2)];
    lab.plug(ends[0], ends[1]);
    assert_down(&mut lab, ends, [Peers, Refused]);
}

/// Nodes 0 and 1, and as many switches as the first has planes. The second is cabled on those that it has.
fn fabric(nodes: [Change; 2], switch: Change) -> Lab {
    let (mut lab, configs) = (Lab::default(), nodes.map(config));
    let places = configs.each_ref().map(|config| lab.node(config));
    for plane in 0..configs[0].planes {
        let switch = lab.switch(&config(switch));
        for node in places.into_iter().filter(|node| plane < configs[*node].planes) {
            lab.plug((node, plane), (switch, node));
        }
    }
    lab.await_up(&places);
    lab
}

#[test]
fn cores_that_differ_in_any_other_way_work_together() {
    let cases: [([Change; 2], Change); 6] = [
        ([NONE, |it| (it.eager, it.direct) = (false, false)], NONE),
        ([NONE, |it| (it.window, it.room, it.guards) = (2, 1, 0)], |it| it.window = 4),
        ([NONE, |it| (it.groups, it.bridge, it.peers) = (1, true, 2)], |it| it.atomics = false),
        ([PLAIN, |it| (it.recovery, it.tags) = (false, 2)], PLAIN),
        ([|it| it.planes = 2, NONE], NONE),
        ([|it| it.planes = 3, |it| it.planes = 2], NONE),
    ];
    for (index, (nodes, switch)) in cases.into_iter().enumerate() {
        println!("case {index}");
        let mut lab = fabric(nodes, switch);
        for (node, other) in [(0, 1), (1, 0)] {
            lab.assert_reaches(node, (other as u64, other));
            let long: Vec<_> = (0..128).map(|word| 1000 * node as u64 + word).collect();
            assert_eq!(lab.command(node, Write, other as u64, &long), Status::Placed);
            assert!(lab.cores[other].memory.values().eq(&long));
            assert_eq!(lab.command(node, FetchAdd, other as u64, &[5]), Status::Ok);
            assert_eq!(
                (lab.cores[node].returned[&0], lab.cores[other].memory[&0]),
                (long[0], long[0] + 5)
            );
        }
    }
}
