//! The reducer, and the node's part in reductions.

mod chain;
mod control;
mod lane;
mod rig;
mod rounds;
mod tree;

use edm_hdl::assembly::Assembly;
use edm_hdl::node::{Node, Operation};
use edm_hdl::prelude::*;
use edm_hdl::wire::{Element, Operator, Status, Terms};
use edm_hdl::{Config, verilog};
use edm_sim::Op::{self, *};
use edm_testbench::{Bench, floats, is_full, seeded};
use rand::Rng;
use rig::Rig;

const ROOT: usize = 1;

fn terms(reduction: Op, length: usize) -> Terms {
    let operator = match reduction {
        MinI32 | MinI64 => Operator::Min,
        MaxI32 | MaxI64 => Operator::Max,
        Broadcast => Operator::Broadcast,
        Barrier => Operator::Barrier,
        _ => Operator::Sum,
    };
    let (element, root) = match reduction {
        SumF32 => (Element::F32, ROOT),
        SumI64 | MinI64 | MaxI64 => (Element::I64, ROOT),
        SumBf16 => (Element::Narrow, 0),
        SumF16 => (Element::Narrow, 1),
        SumE4M3 => (Element::Narrow, 2),
        SumE5M2 => (Element::Narrow, 3),
        _ => (Element::I32, ROOT),
    };
    let extent = length.saturating_sub(1).into();
    Terms { operator, element, extent, root: root.into(), ..Terms::default() }
}

/// Starts a reduction at these ports, and gives the result that each should get.
fn start(rig: &mut Rig, ports: &[usize], group: usize, reduction: Op, most: usize) -> Vec<u8> {
    let size = reduction.element_bytes();
    let length =
        if reduction == Barrier { 0 } else { size * rig.random.gen_range(1..=most / size) };
    let vectors = floats::vectors_for(&mut rig.random, reduction, ports.len(), length);
    for (port, vector) in ports.iter().zip(&vectors).rev() {
        rig.start(*port, group, terms(reduction, length), vector);
    }
    let givers = ports.iter().zip(&vectors).filter(|it| reduction != Broadcast || *it.0 == ROOT);
    reduction.result(givers.map(|(_, vector)| &vector[..]))
}

#[test]
fn two_groups_share_the_chain_and_the_links_through_damage_and_stalls() {
    let mut rig = Rig::new(3, seeded(1));
    let groups = [&[0, 1, 2][..], &[1, 2]];
    rig.reducers[0].group[1].cfg_members.next = 0b110.into();
    (rig.damage, rig.stalls, rig.natives) = (0.02, 0.1, 0.05);
    for round in 0..if is_full() { 130 } else { 13 } {
        let reduction = |group| Op::REDUCTIONS[(round + 4 * group) % Op::REDUCTIONS.len()];
        let results = [0, 1].map(|at| start(&mut rig, groups[at], at, reduction(at), 256));
        for (group, result) in results.into_iter().enumerate() {
            for port in groups[group] {
                let expected = (Status::Ok, result.clone());
                assert_eq!(rig.finish(*port, group), expected, "{:?}", reduction(group));
            }
        }
    }
    assert!(rig.native_messages() > 10);
}

#[test]
fn a_change_of_members_ends_what_is_being_combined_and_holds_for_the_next() {
    let mut rig = Rig::new(3, seeded(2));
    // The members greet the reducer.
    rig.run(30);
    for port in 0..2 {
        rig.start(port, 0, terms(SumI32, 512), &[1; 512]);
    }
    rig.run(40);
    assert_eq!(rig.reducers[0].group[0].waiting.val(), 0b011);
    rig.start(2, 0, terms(SumI32, 512), &[1; 512]);
    rig.run(40);
    assert!(rig.reducers[0].group[0].running.val());
    rig.reducers[0].group[0].cfg_members.next = 0b011.into();
    let statuses = [0, 1, 2].map(|port| rig.finish(port, 0).0);
    assert_eq!(statuses, [Status::Failed, Status::Failed, Status::Denied]);
    let result = start(&mut rig, &[0, 1], 0, SumF32, 64);
    assert_eq!(
        [0, 1].map(|port| rig.finish(port, 0)),
        [0; 2].map(|_| (Status::Ok, result.clone()))
    );
}

#[test]
fn a_node_denies_a_narrow_float_to_a_reducer_that_would_add_it_as_integers() {
    let mut rig = Rig::new(2, seeded(5));
    rig.down(0).hides_narrow = true;
    rig.reducers[0].group[0].cfg_members.next = 1.into();
    for (reduction, status) in [(SumF16, Status::Denied), (SumI32, Status::Ok)] {
        rig.start(0, 0, terms(reduction, 4), &[1; 4]);
        assert_eq!(rig.finish(0, 0).0, status);
    }
}

/// Gives group 0 these members, by way of none.
fn form(rig: &mut Rig, ports: &[usize]) {
    for members in [0, ports.iter().map(|port| 1 << port).sum::<usize>()] {
        rig.reducers[0].group[0].cfg_members.next = members.into();
        rig.run(4);
    }
}

#[test]
fn a_new_member_takes_up_the_groups_count_through_damage() {
    let mut rig = Rig::new(4, seeded(3));
    rig.damage = 0.15;
    let groups = [&[0, 1][..], &[1, 2], &[0, 2], &[1, 3], &[0, 1, 2, 3]];
    for (index, ports) in
        groups.into_iter().cycle().take(if is_full() { 50 } else { 5 }).enumerate()
    {
        form(&mut rig, ports);
        for _ in 0..=index % 2 {
            let result = start(&mut rig, ports, 0, SumI32, 8);
            for port in ports {
                assert_eq!(rig.finish(*port, 0), (Status::Ok, result.clone()), "{ports:?}");
            }
        }
    }
}

#[test]
fn a_member_stays_late_while_the_members_are_set_again_and_a_new_one_can_be_late_too() {
    let mut rig = Rig::new(3, seeded(4));
    rig.reducers[0].group[0].cfg_patience.next = 100.into();
    for (other, is_set_again) in [(1, true), (2, false)] {
        form(&mut rig, &[0, other]);
        for port in [0, other] {
            rig.start(port, 0, terms(SumI32, 4), &[1; 4]);
            assert_eq!(rig.finish(port, 0).0, Status::Unreachable);
            if port == 0 {
                if is_set_again {
                    form(&mut rig, &[0, other]);
                }
                rig.start(0, 0, terms(SumI32, 4), &[2; 4]);
            }
        }
        rig.start(other, 0, terms(SumI32, 4), &[2; 4]);
        for port in [0, other] {
            assert_eq!(rig.finish(port, 0), (Status::Ok, vec![4; 4]));
        }
    }
}

#[test]
fn a_node_denies_a_malformed_reduction_and_finds_a_sound_one_unreachable_with_no_link() {
    let config = Config::from_toml("groups = 2").unwrap();
    let mut node = Bench::new(Node::new(&config), |node, level| node.clk.next = level);
    (node.rst.next, node.done.ready.next) = (true, true);
    node.ticks(4);
    node.rst.next = false;
    let address = |reduction| terms(reduction, 0).pack() as usize;
    let least_float = Terms { operator: Operator::Min, ..terms(SumF32, 0) }.pack() as usize;
    for (tag, group, address, length, status) in [
        (0, 1, address(SumI32), 4, Status::Unreachable),
        (0, 0, address(Broadcast), 3, Status::Unreachable),
        (1, 0, address(Barrier), 0, Status::Unreachable),
        (1, 2, address(SumI32), 4, Status::Denied),
        (1, 8, address(SumI32), 4, Status::Denied),
        (16, 0, address(SumI32), 4, Status::Denied),
        (2, 0, address(SumI32), 0, Status::Denied),
        (2, 0, address(SumF32), 6, Status::Denied),
        (2, 0, address(MaxI64), 12, Status::Denied),
        (2, 0, address(SumI64), 65_544, Status::Denied),
        (0, 0, address(SumE4M3), 3, Status::Unreachable),
        (0, 0, address(SumBf16), 2, Status::Unreachable),
        (2, 0, address(SumF16), 3, Status::Denied),
        (2, 0, address(SumF16) + 4 * 32, 2, Status::Denied),
        (2, 0, address(SumF16) + Operator::Max as usize, 2, Status::Denied),
        (2, 0, least_float, 4, Status::Denied),
        (2, 0, Operator::Reserved5 as usize, 4, Status::Denied),
        (2, 0, 1 << 20, 4, Status::Denied),
    ] {
        (node.cmd.valid.next, node.cmd.op.next) = (true, Operation::Reduce);
        (node.cmd.tag.next, node.cmd.node.next) = (tag.into(), group.into());
        (node.cmd.address.next, node.cmd.length.next) = (address.into(), length.into());
        node.settle();
        assert!(node.cmd.ready.val());
        let mut completions = vec![];
        for _ in 0..8 {
            node.tick();
            node.cmd.valid.next = false;
            let done = (node.done.tag.val().index(), node.done.status.val());
            completions.extend(node.done.valid.val().then_some(done));
        }
        assert_eq!(completions, [(tag, status)], "{length} B of {address:#x} in group {group}");
    }
}

#[test]
fn cores_without_groups_have_no_trace_of_reductions() {
    let config = Config::default();
    for core in [Assembly::node(&config), Assembly::switch(&config)] {
        let text = verilog::export(&core, "core").unwrap();
        for word in
            ["group", "reducer", "reduction", "command_demux", "reduction_engine", "reduction_bus"]
        {
            assert!(!text.contains(word), "the Verilog has `{word}`");
        }
    }
}
