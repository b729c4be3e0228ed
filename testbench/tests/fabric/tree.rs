//! Groups that span leaves: their statuses, and what becomes of them when a spine dies or heals. `rounds` has their
//! rounds, and `formats` their arithmetic.

use crate::reduce::{assert_all_reduced, at, parts, random_parts, tree_of};
use crate::rounds::small_tree;
use crate::support::*;
use edm_sim::Op::{Barrier, Broadcast, MaxI32, SumE5M2, SumF32, SumI32};
use edm_sim::Status::{Denied, Failed, Mismatch, Unknown, Unreachable};
use edm_sim::{Core, Fault, Group, Op, Report, Row, Scenario, Status, Uplink, UserPort};
use edm_testbench::seeded;
use rand::Rng;

const OK: Status = Status::Ok;
const ALL: [usize; 4] = [0, 1, 2, 3];
const FOREVER: u64 = u64::MAX;

/// Two leaves of two nodes, in the default configuration.
fn usual(rows: Vec<Row>) -> Scenario {
    let mut scenario = tree_of(2);
    scenario.rows = rows;
    scenario
}

fn chunks_by(report: &Report, spine: usize) -> u64 {
    report.counters[&format!("chunks_by_spine{spine}")]
}

#[test]
fn groups_that_span_leaves_and_groups_that_do_not_share_the_fabric_with_all_else() {
    let mut random = seeded(1);
    let (count, longest) = if is_full() { (600, 16_384) } else { (39, 2048) };
    for (other, rate) in [(&[0, 1][..], 0.0), (&[1, 3], 1e-5)] {
        let mut rows = vec![];
        for reduction in Op::REDUCTIONS.into_iter().cycle().take(count) {
            let group = [(&ALL[..], 0), (other, 1)][random.gen_range(0..2)];
            rows.extend(random_parts(&mut random, group, reduction, longest, (0, 1)));
            rows.extend(random_rows(&mut random, 4, 6, 2048, crate::random::ALL));
        }
        let mut scenario = usual(rows);
        (scenario.seed, scenario.user_stall) = (random.r#gen(), 0.1);
        add_noise_everywhere(&mut scenario, rate);
        let report = run(&scenario);
        assert_all_reduced(&report);
        assert!(rate > 0.0 || report.counters["dropped"] + report.counters["crc_errors"] == 0);
    }
}

#[test]
fn a_group_within_a_leaf_needs_no_spine() {
    let mut scenario = usual(at(200, parts(&[2, 3], SumE5M2, 1, 1000)));
    assert_eq!(run(&scenario).counters["uplink_chunks"], 0);
    (0..2).for_each(|spine| scenario.cut_spine((spine, 0), 0..FOREVER));
    assert_all_reduced(&run(&scenario));
}

#[test]
fn the_longest_vector_of_the_widest_partial_sums_wraps_the_counts_under_bit_errors() {
    let mut scenario = usual(parts(&ALL, SumE5M2, 0, 65_536));
    add_noise_everywhere(&mut scenario, 1e-5);
    let report = run(&scenario);
    assert_all_reduced(&report);
    assert!(report.counters["retransmissions"] > 0);
}

#[test]
fn losing_any_one_block_on_an_uplink_changes_no_result() {
    const SPACING: u64 = 700;
    let offsets = (20..220).step_by(if is_full() { 1 } else { 5 });
    let losses = offsets.flat_map(|offset| [(Uplink::LEAF, offset), (Uplink::SPINE, offset)]);
    let mut scenario = small_tree(vec![]);
    for ((from, offset), start) in losses.zip((0..).step_by(SPACING as usize)) {
        scenario.rows.extend(at(start, parts(&ALL, SumI32, 0, 136)));
        let loss = Fault::Drop { from, cycle: start + offset };
        scenario.faults.push(loss.on_uplink(Uplink { leaf: 1, spine: 0 }));
    }
    let report = run(&scenario);
    assert_all_reduced(&report);
    assert!(report.operations.iter().all(|record| record.latency() < Some(SPACING)));
    assert!(report.counters["retransmissions"] > 0);
}

#[test]
fn a_member_that_is_too_late_or_disagrees_ends_it_on_every_leaf() {
    let but_the_last = |last: Row| [parts(&[0, 1, 2], SumI32, 0, 256), vec![last]].concat();
    let from_a_stranger = parts(&[0, 2], Broadcast, 1, 8).into_iter().map(|mut row| {
        row.address = 3;
        row
    });
    let cases = [
        (but_the_last(Row::reduction(3, SumI32, 0, 252)), Mismatch),
        (but_the_last(Row::reduction(3, MaxI32, 0, 256)), Mismatch),
        ([parts(&[0, 1], SumI32, 0, 256), parts(&[2, 3], SumF32, 0, 256)].concat(), Mismatch),
        (parts(&[3], Barrier, 1, 0), Denied),
        (from_a_stranger.collect(), Denied),
        (but_the_last(Row::reduction(3, SumI32, 0, 256).at(700)), Unreachable),
    ];
    for (case, status) in cases {
        let expected: Vec<_> = case.iter().map(|_| status).chain([OK; 4]).collect();
        let mut scenario = small_tree([case, at(700, parts(&ALL, SumF32, 0, 64))].concat());
        (scenario.groups, scenario.patience) = (vec![Group::new(1, [0, 2])], 400);
        assert_eq!(statuses(&run(&scenario)), expected);
    }
}

#[test]
fn a_member_that_is_reset_or_stalls_ends_it_on_every_leaf_and_the_next_one_works() {
    let reset = Fault::Reset { core: Core::Node(1), cycle: 500, loses_power: true };
    let stall = Fault::Stall { node: 1, port: UserPort::Fetch, cycles: 500..2000 };
    for (fault, of_node_1) in [(reset, None), (stall, Some(Failed))] {
        let mut scenario =
            usual([parts(&ALL, SumI32, 0, 16_384), at(2500, parts(&ALL, SumI32, 0, 512))].concat());
        (scenario.faults, scenario.patience) = (vec![fault], 600);
        let statuses: Vec<_> = run(&scenario).operations.iter().map(|it| it.status).collect();
        assert_eq!(
            statuses,
            [[Some(Failed), of_node_1, Some(Failed), Some(Failed)], [Some(OK); 4]].concat()
        );
    }
}

#[test]
fn a_group_whose_spine_dies_ends_with_a_status_and_its_next_reduction_takes_another() {
    let rows = [parts(&ALL, SumF32, 0, 16_384), parts(&ALL, SumF32, 0, 1024)].concat();
    let mut scenario = usual(rows);
    scenario.cut_spine((0, 0), 1000..FOREVER);
    let report = run(&scenario);
    assert_eq!(statuses(&report), [[Failed; 4], [OK; 4]].concat());
    assert_eq!(chunks_by(&report, 1), 2 * 4);
    let [told, done] = [0, 4].map(|row| report.operations[row].completed.unwrap() - 1000);
    println!("failed {told} cycles after the cut, and the next was done after {done}");
    assert!(done < 600);
}

#[test]
fn whenever_a_spine_dies_nobody_is_told_that_it_failed_if_another_has_the_result() {
    const SPACING: u64 = 1600;
    let mut scenario = small_tree(vec![]);
    let offsets: Vec<_> = (0..200).step_by(if is_full() { 1 } else { 7 }).collect();
    for (offset, start) in offsets.iter().zip((0..).step_by(SPACING as usize)) {
        scenario.rows.extend(at(start + 40, parts(&ALL, SumI32, 0, 192)));
        scenario.rows.extend(at(start + 600, parts(&ALL, SumI32, 0, 8)));
        let cycles = start + offset..start + 900;
        let uplink = Uplink { leaf: (offset % 2) as usize, spine: 0 };
        scenario.harm_uplink((uplink, 0), |from| Fault::Cut { from, cycles: cycles.clone() });
    }
    let all = statuses(&run(&scenario));
    for round in all.chunks(8) {
        assert_eq!(round[4..], [OK; 4]);
        assert!(!(round[..4].contains(&OK) && round.contains(&Failed)), "{round:?}");
    }
    assert!(
        [OK, Failed, Unknown].iter().all(|it| all.chunks(8).any(|round| round[..4].contains(it)))
    );
}

#[test]
fn a_spine_that_heals_is_taken_back_between_two_reductions_and_none_fails() {
    for healing in (300..420).step_by(if is_full() { 1 } else { 24 }) {
        let mut rows = vec![];
        for _ in 0..12 {
            rows.extend([parts(&ALL, SumI32, 0, 128), parts(&[1, 2], Barrier, 1, 0)].concat());
        }
        let mut scenario = small_tree(at(200, rows));
        scenario.cut_spine((0, 0), 0..healing);
        let report = run(&scenario);
        assert_all_reduced(&report);
        assert!(chunks_by(&report, 0) > 0 && chunks_by(&report, 1) > 0);
    }
}

#[test]
fn a_leaf_that_waits_at_a_spine_follows_the_others_to_a_better_one() {
    let mut scenario = small_tree(
        [at(200, parts(&[0, 1], SumI32, 0, 256)), at(2000, parts(&[2, 3], SumI32, 0, 256))]
            .concat(),
    );
    scenario.patience = 3000;
    let mut other = scenario.clone();
    scenario.cut_spine((0, 0), 0..600);
    other.harm_uplink((Uplink { leaf: 1, spine: 0 }, 0), |from| Fault::Cut {
        from,
        cycles: 600..FOREVER,
    });
    [scenario, other].iter().for_each(|scenario| assert_all_reduced(&run(scenario)));
}

#[test]
fn with_no_spine_a_group_that_spans_leaves_is_unreachable_after_its_patience() {
    let rows = [at(200, parts(&ALL, Barrier, 0, 0)), at(2000, parts(&ALL, Barrier, 0, 0))];
    let mut scenario = small_tree(rows.concat());
    scenario.patience = 500;
    (0..2).for_each(|spine| scenario.cut_spine((spine, 0), 0..1000));
    let report = run(&scenario);
    assert_eq!(statuses(&report), [[Unreachable; 4], [OK; 4]].concat());
    assert!((500..600).contains(&report.operations[0].latency().unwrap()));
}
