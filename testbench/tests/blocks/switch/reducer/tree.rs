//! The reducers of leaves and spines, while their settings change.

use super::rig::{Rig, TICK};
use super::{start, terms};
use edm_hdl::wire::Status;
use edm_sim::Op::{self, *};
use edm_testbench::{is_full, seeded};

/// Gives group 0 these nodes, on leaves of two.
fn form(rig: &mut Rig, nodes: &[usize]) {
    let leaves = nodes.iter().fold(0, |mask, node| mask | 1 << (node / 2));
    let all = nodes.iter().fold(0, |mask, node| mask | 1 << node);
    for (leaf, reducer) in rig.reducers.iter_mut().enumerate() {
        reducer.group[0].cfg_members.next = (all >> (2 * leaf) & 3).into();
        reducer.leaves[0].next = leaves.into();
    }
    rig.run(8);
}

#[track_caller]
fn reduce(rig: &mut Rig, nodes: &[usize], reduction: Op) {
    let result = start(rig, nodes, 0, reduction, 128);
    for node in nodes {
        assert_eq!(
            rig.finish(*node, 0),
            (Status::Ok, result.clone()),
            "{reduction:?} of {nodes:?}"
        );
    }
}

#[test]
fn exact_sums_cross_two_leaves_through_damage_and_stalls() {
    let mut rig = Rig::tree(2, 2, seeded(1));
    (rig.damage, rig.stalls, rig.natives) = (0.01, 0.1, 0.02);
    let reductions = [SumE4M3, Broadcast, SumF16, MinI64, SumE5M2, Barrier];
    for reduction in reductions.into_iter().cycle().take(if is_full() { 60 } else { 3 }) {
        reduce(&mut rig, &[0, 1, 2, 3], reduction);
    }
}

#[test]
fn a_leaf_that_is_added_or_added_again_takes_up_the_groups_count() {
    let mut rig = Rig::tree(3, 2, seeded(2));
    let groups = [&[0, 2][..], &[0, 2, 4], &[0, 5], &[1, 2, 5], &[0, 1], &[0, 1, 3, 4]];
    for (index, nodes) in
        groups.into_iter().cycle().take(if is_full() { 30 } else { 4 }).enumerate()
    {
        form(&mut rig, nodes);
        (0..=index % 2).for_each(|_| reduce(&mut rig, nodes, MaxI32));
    }
}

#[test]
fn leaves_that_come_in_the_same_cycle_wait_for_one_that_has_just_been_added() {
    let mut rig = Rig::tree(3, 2, seeded(6));
    form(&mut rig, &[0, 2]);
    reduce(&mut rig, &[0, 2], Barrier);
    form(&mut rig, &[0, 2, 4]);
    for nodes in [&[0, 2][..], &[4]] {
        rig.run(80);
        nodes.iter().for_each(|node| rig.offer(*node, 0, terms(SumI32, 4), &[1; 4]));
    }
    rig.step();
    assert_eq!([0, 2, 4].map(|node| rig.finish(node, 0)), [0; 3].map(|_| (Status::Ok, vec![3; 4])));
}

#[test]
fn leaves_that_name_different_leaves_get_no_result() {
    let mut rig = Rig::tree(3, 2, seeded(3));
    form(&mut rig, &[0, 2]);
    rig.reducers[0].leaves[0].next = 0b111.into();
    rig.run(60);
    for node in [0, 2] {
        rig.start(node, 0, terms(SumI32, 4), &[1; 4]);
        rig.run(100);
    }
    assert_eq!([0, 2].map(|node| rig.finish(node, 0).0), [Status::Mismatch; 2]);
}

#[test]
fn a_change_of_leaves_ends_what_is_being_combined() {
    let mut rig = Rig::tree(2, 2, seeded(4));
    rig.run(60);
    (0..4).for_each(|node| rig.start(node, 0, terms(SumI32, 1024), &[1; 1024]));
    rig.run(150);
    form(&mut rig, &[0, 1]);
    let statuses = [0, 1, 2, 3].map(|node| rig.finish(node, 0).0);
    assert_eq!(statuses, [Status::Failed, Status::Failed, Status::Denied, Status::Denied]);
    reduce(&mut rig, &[0, 1], SumF32);
}

#[test]
fn a_leaf_whose_spine_never_takes_its_chunk_gives_up_within_three_ticks_of_its_patience() {
    let mut rig = Rig::tree(2, 1, seeded(5));
    rig.reducers[0].group[0].cfg_patience.next = 100.into();
    rig.run(60);
    rig.uplinks[0][0][0].loses_chunks = true;
    rig.start(0, 0, terms(SumI32, 4), &[1; 4]);
    rig.run(100 + 2 * TICK - 60);
    assert!(rig.reducers[0].group[0].running.val());
    assert_eq!(rig.finish(0, 0).0, Status::Unknown);
}
