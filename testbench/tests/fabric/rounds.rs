//! A reduction is `ok` only with every member's command of the same round, and a group gets back in step by
//! itself. `key` is 0 throughout, and the rounds of a test have the same terms, so only their count can tell
//! them apart.

use crate::reduce::reducing;
use crate::support::*;
use edm_sim::Op::{
    Barrier, Broadcast, MaxI32, MaxI64, MinI32, MinI64, SumBf16, SumE4M3, SumE5M2, SumF16, SumF32,
    SumI32,
};
use edm_sim::Status::{Denied, Mismatch, Unreachable};
use edm_sim::{Core, End, Fault, Group, Op, Record, Report, Row, Scenario, Status, Tiers, Uplink};
use edm_testbench::seeded;
use rand::{Rng, RngCore};
use std::ops::Range;

const OK: Status = Status::Ok;
const PATIENCE: u64 = 300;
/// Elements in a vector: one for each member, and enough more to make several chunks of some.
const ELEMENTS: usize = 20;

/// Where the members are. In a tree they take turns between two leaves of two nodes, under two spines.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Switch,
    Tree,
}

const LAYOUTS: [Layout; 2] = [Layout::Switch, Layout::Tree];

/// Two leaves of two nodes, with the small chunks and short timers of these tests.
pub fn small_tree(rows: Vec<Row>) -> Scenario {
    let mut scenario = hasty(4, rows);
    scenario.spread(Tiers::new(2, 2)).unwrap();
    scenario.engine = quickest();
    scenario
}

fn hasty(nodes: usize, rows: Vec<Row>) -> Scenario {
    with(reducing(nodes, rows), |settings| {
        (settings.chunk_bytes, settings.max_length, settings.group_window) = (64, 256, 2);
        (settings.timeout, settings.retry_cycles) = (TIMEOUT as usize, 64);
        settings.ber_limit = 255;
    })
}

/// Rows whose vectors show their round, and the check of what comes back.
struct Program {
    layout: Layout,
    members: usize,
    rows: Vec<Row>,
    /// For each row.
    rounds: Vec<i64>,
    faults: Vec<Fault>,
}

fn vector(op: Op, values: impl Iterator<Item = i64>) -> Vec<u8> {
    let bytes = |value: i64| match op {
        SumF32 => (value as f32).to_le_bytes().to_vec(),
        // No narrow float of these bytes is a NaN or −0.
        SumBf16 | SumF16 | SumE4M3 | SumE5M2 => vec![value as u8 % 64, (value / 64) as u8, 0, 0],
        _ => value.to_le_bytes()[..op.element_bytes().max(4)].to_vec(),
    };
    values.take(if op == Barrier { 0 } else { ELEMENTS }).flat_map(bytes).collect()
}

impl Program {
    fn new(layout: Layout, members: usize) -> Self {
        Self { layout, members, rows: vec![], rounds: vec![], faults: vec![] }
    }

    fn node(&self, member: usize) -> usize {
        if self.layout == Layout::Tree { [0, 2, 1, 3][member] } else { member }
    }

    /// Each element has the round at one member, and at the others a value that leaves it unchanged.
    fn issue(&mut self, node: usize, op: Op, round: i64, cycle: u64) {
        let neutral = match op {
            Broadcast => round,
            MinI32 | MinI64 => i32::MAX.into(),
            MaxI32 | MaxI64 => -1,
            _ => 0,
        };
        let values = (0..).map(|at| if at % self.members == node { round } else { neutral });
        self.rows.push(
            Row::reduction(self.node(node), op, 0, 0).with_data(&vector(op, values)).at(cycle),
        );
        self.rounds.push(round);
    }

    fn issue_all(&mut self, op: Op, round: i64, cycle: u64) {
        (0..self.members).for_each(|node| self.issue(node, op, round, cycle));
    }

    fn reset(&mut self, core: Core, cycle: u64, loses_power: bool) {
        let core = match core {
            Core::Node(member) => Core::Node(self.node(member)),
            Core::Switch if self.layout == Layout::Tree => Core::Leaf(1),
            other => other,
        };
        self.faults.push(Fault::Reset { core, cycle, loses_power });
    }

    fn cut(&mut self, node: usize, cycles: Range<u64>) {
        for from in [End::Node, End::Switch].map(|end| end(self.node(node))) {
            self.faults.push(Fault::Cut { from, cycles: cycles.clone() });
        }
    }

    fn scenario(&self) -> Scenario {
        let mut scenario = match self.layout {
            Layout::Switch => hasty(self.members, self.rows.clone()),
            Layout::Tree => small_tree(self.rows.clone()),
        };
        scenario.groups = vec![Group::new(0, (0..self.members).map(|member| self.node(member)))];
        (scenario.faults, scenario.patience) = (self.faults.clone(), PATIENCE as u32);
        scenario
    }

    fn run(&self) -> Report {
        self.checked(run(&self.scenario()))
    }

    /// With no help from the scoreboard: an `ok` follows every member's command of its round, and has
    /// that round in every element.
    fn checked(&self, report: Report) -> Report {
        for (record, round) in report.operations.iter().zip(&self.rounds) {
            if record.status == Some(OK) {
                let expected = vector(record.op, std::iter::repeat(*round));
                assert_eq!(record.data, expected, "row {} mixes rounds", record.row);
                let has_come = |other: &&Record| other.issued < record.completed;
                let come = self.records(&report, *round).filter(has_come).count();
                assert!(come >= self.members, "row {} is ahead of its round", record.row);
            }
        }
        report
    }

    fn records<'a>(&self, report: &'a Report, round: i64) -> impl Iterator<Item = &'a Record> {
        report.operations.iter().zip(&self.rounds).filter(move |it| *it.1 == round).map(|it| it.0)
    }

    /// Shows what led up to a round.
    fn print_history(&self, report: &Report, round: i64) {
        for earlier in round - 10..=round {
            for Record { node, op, issued, completed, status, .. } in self.records(report, earlier)
            {
                println!(
                    "round {earlier}: node {node}'s {op}, {issued:?} to {completed:?}: {status:?}"
                );
            }
        }
        println!("{:?}", self.faults);
    }

    #[track_caller]
    fn assert_ends(&self, report: &Report, round: i64, status: Status) {
        let statuses: Vec<_> = self.records(report, round).map(|it| it.status).collect();
        if statuses.iter().any(|it| *it != Some(status)) {
            self.print_history(report, round);
        }
        assert_eq!(
            statuses,
            vec![Some(status); self.members],
            "round {round} in a {:?}",
            self.layout
        );
    }
}

#[test]
fn a_command_that_found_no_link_was_a_round() {
    let part = |node, cycle, value| {
        Row::reduction(node, SumI32, 0, 0).with_data(&[value, 0, 0, 0]).at(cycle)
    };
    let rows = [(1, 100, 0x10), (0, 400, 1), (0, 1000, 2), (1, 1000, 0x20)];
    let mut scenario =
        reducing(2, rows.map(|(node, cycle, value)| part(node, cycle, value)).into());
    scenario.cut(0, 50..70);
    let report = run(&scenario);
    assert_eq!(statuses(&report), [Unreachable, Unreachable, OK, OK]);
    assert_eq!(report.operations[2].data, [0x22, 0, 0, 0]);
}

#[test]
fn a_malformed_command_was_a_round() {
    for layout in LAYOUTS {
        let mut program = Program::new(layout, 2);
        (1..=2).for_each(|round| program.issue_all(SumI32, round, 0));
        program.rows[0] = Row::reduction(0, SumI32, 0, 6);
        let report = program.run();
        assert_eq!(statuses(&report), [Denied, Unreachable, OK, OK]);
        assert!(report.cycles < PATIENCE);
    }
}

#[test]
fn a_late_member_fails_at_once_until_it_has_caught_up() {
    for layout in LAYOUTS {
        for spacing in [0, PATIENCE / 2, PATIENCE - 20] {
            let mut program = Program::new(layout, 3);
            for round in 1..=8 {
                for (node, delay) in [0, 0, 2 * PATIENCE + 100].into_iter().enumerate() {
                    program.issue(node, SumI32, round, (spacing * (round as u64 - 1)).max(delay));
                }
            }
            let report = program.run();
            (1..=2).for_each(|round| program.assert_ends(&report, round, Unreachable));
            (3..=8).for_each(|round| program.assert_ends(&report, round, OK));
            assert!(report.operations[5].latency() < Some(PATIENCE / 2));
        }
    }
}

#[test]
fn a_late_member_fails_at_once_though_nobody_is_waiting() {
    for layout in LAYOUTS {
        let mut program = Program::new(layout, 2);
        program.issue(0, SumI32, 1, 0);
        program.issue(1, SumI32, 1, 2 * PATIENCE);
        let report = program.run();
        program.assert_ends(&report, 1, Unreachable);
        let soon = if layout == Layout::Tree { PATIENCE / 2 } else { PATIENCE / 4 };
        assert!(report.operations[1].latency() < Some(soon));
    }
}

#[test]
fn a_member_that_opens_a_later_round_as_the_patience_ends_is_not_ended_with_the_old_one() {
    const SPACING: u64 = 3 * PATIENCE;
    let mut program = Program::new(Layout::Switch, 2);
    let offsets = PATIENCE - 16..PATIENCE;
    for (offset, index) in offsets.clone().zip(0..) {
        let (start, round) = (SPACING * index as u64, 2 * index);
        (1..=2).for_each(|step| program.issue(1, SumI32, round + step, start));
        program.issue(0, SumI32, round + 1, start);
        *program.rows.last_mut().unwrap() = Row::reduction(0, SumI32, 0, 6).at(start);
        program.issue(0, SumI32, round + 2, start + offset);
    }
    let report = program.run();
    (1..=offsets.count() as i64).for_each(|index| program.assert_ends(&report, 2 * index, OK));
}

#[test]
fn a_command_counts_however_soon_a_reset_follows_it() {
    for layout in LAYOUTS {
        let mut program = Program::new(layout, 2);
        let offsets = if is_full() { (0..80).collect() } else { vec![0, 1, 2, 3, 20] };
        for (index, offset) in (0..).zip(&offsets) {
            let (start, round) = (1200 * index as u64, 3 * index);
            // The second waits in the node's input register.
            (1..=2).for_each(|step| program.issue_all(SumI32, round + step, start));
            program.reset(Core::Node(0), start + offset, false);
            program.issue_all(SumI32, round + 3, start + 1000);
        }
        let report = program.run();
        (1..=offsets.len() as i64).for_each(|index| program.assert_ends(&report, 3 * index, OK));
    }
}

#[test]
fn a_member_that_lost_power_in_a_round_is_not_put_in_that_round_again() {
    for layout in LAYOUTS {
        for earlier in [0, 2] {
            let mut program = Program::new(layout, 2);
            (1..=earlier).for_each(|round| program.issue_all(SumI32, round, 0));
            program.issue(1, SumI32, earlier + 1, 300);
            program.reset(Core::Node(1), 400, true);
            program.issue(0, SumI32, earlier + 1, 1200);
            program.issue_all(SumI32, earlier + 2, 1200);
            program.assert_ends(&program.run(), earlier + 2, OK);
        }
    }
}

#[test]
fn a_member_that_lost_power_with_its_switch_takes_up_the_count_of_the_others() {
    for layout in LAYOUTS {
        for delays in [[0, 100], [100, 0]] {
            let mut program = Program::new(layout, 2);
            (1..=3).for_each(|round| program.issue_all(SumI32, round, 0));
            program.reset(Core::Node(1), 400, true);
            program.reset(Core::Switch, 400, true);
            for round in 4..=5 {
                (0..2).for_each(|node| program.issue(node, SumI32, round, 1200 + delays[node]));
            }
            let report = program.run();
            (1..=5).for_each(|round| program.assert_ends(&report, round, OK));
        }
    }
}

/// Two rounds, and `ahead` more of node 0 alone. Then all are reset.
fn all_reset(layout: Layout, members: usize, ahead: i64, loses_power: bool) -> Program {
    let mut program = Program::new(layout, members);
    (1..=2).for_each(|round| program.issue_all(SumI32, round, 0));
    (1..=ahead).for_each(|round| program.issue(0, SumI32, 2 + round, 300));
    (0..members).for_each(|node| program.reset(Core::Node(node), 400, loses_power));
    program
}

#[test]
fn members_that_were_all_reset_at_the_same_count_go_on_even_if_one_is_then_late() {
    for layout in LAYOUTS {
        for loses_power in [false, true] {
            let mut program = all_reset(layout, 2, 0, loses_power);
            program.issue(0, SumI32, 3, 1200);
            program.issue(1, SumI32, 3, 1300 + PATIENCE);
            program.issue_all(SumI32, 4, 1300 + PATIENCE);
            let report = program.run();
            program.assert_ends(&report, 3, Unreachable);
            program.assert_ends(&report, 4, OK);
        }
    }
}

#[test]
fn members_that_were_all_reset_at_different_counts_mismatch_until_a_barrier() {
    for layout in LAYOUTS {
        for (restarts, loses_power) in [(false, false), (true, false), (false, true), (true, true)]
        {
            let mut program = all_reset(layout, 2, 1, loses_power);
            if !restarts {
                program.issue(1, SumI32, 3, 1200);
            }
            for (round, op) in (4..).zip([SumI32, SumI32, Barrier, SumI32, SumI32]) {
                program.issue_all(op, round, 1200);
            }
            let report = program.run();
            (4..=5).for_each(|round| program.assert_ends(&report, round, Mismatch));
            (6..=8).for_each(|round| program.assert_ends(&report, round, OK));
        }
    }
}

#[test]
fn members_that_are_reset_one_after_the_other_go_on_though_no_round_succeeds_between() {
    for layout in LAYOUTS {
        let mut program = Program::new(layout, 2);
        program.issue_all(SumI32, 1, 0);
        program.reset(Core::Node(0), 200, false);
        program.issue(1, SumI32, 2, 210);
        (2..=3).for_each(|round| program.issue(0, SumI32, round, 600 + PATIENCE));
        program.reset(Core::Node(1), 700 + PATIENCE, false);
        program.issue(1, SumI32, 3, 1200 + 2 * PATIENCE);
        program.issue_all(SumI32, 4, 1200 + 2 * PATIENCE);
        let report = program.run();
        (2..=3).for_each(|round| program.assert_ends(&report, round, Unreachable));
        program.assert_ends(&report, 4, OK);
    }
}

#[test]
fn a_leaf_whose_members_were_reset_at_different_counts_goes_on_only_if_another_leaf_was_not() {
    for is_other_reset in [false, true] {
        // Members 0 and 2 share a leaf.
        let mut program = Program::new(Layout::Tree, 3);
        (1..=2).for_each(|round| program.issue_all(SumI32, round, 0));
        program.issue(0, SumI32, 3, 500);
        let reset = [0, 2].into_iter().chain(is_other_reset.then_some(1));
        reset.for_each(|member| program.reset(Core::Node(member), 600, false));
        (1..=2).for_each(|member| program.issue(member, SumI32, 3, 1400));
        let ops = if is_other_reset { [Barrier; 3] } else { [SumI32; 3] };
        for (round, op) in (4..).zip(ops.into_iter().chain([SumI32; 2])) {
            program.issue_all(op, round, 1400 + 1000 * (round as u64 - 3) * u64::from(round < 7));
        }
        let report = program.run();
        (if is_other_reset { 7 } else { 5 }..=8)
            .for_each(|round| program.assert_ends(&report, round, OK));
    }
}

#[test]
fn a_member_that_is_reset_while_it_waits_vouches_for_nobody() {
    for layout in LAYOUTS {
        let mut program = Program::new(layout, 2);
        program.issue_all(SumI32, 1, 0);
        program.reset(Core::Node(0), 1000, true);
        program.reset(Core::Node(1), 1270, false);
        (2..=6).for_each(|round| program.issue_all(SumI32, round, 1010));
        assert!(program.run().operations[2..].iter().all(|it| it.status != Some(OK)));
    }
}

/// The rounds of an episode meet its faults in these cycles.
const TROUBLE: u64 = 1300;

/// Two more rounds at this cycle of an episode must be `ok`.
const CALM: u64 = 2000;
/// The same, where a member may first have to wait out each round's patience: in a tree, and when counts can't be compared.
const LATE_CALM: u64 = CALM + 8 * PATIENCE;
const EPISODE: u64 = LATE_CALM + 1200;

/// Adds an episode's rows and faults, and gives its last round.
fn episode(program: &mut Program, random: &mut impl Rng, op: Op, start: u64, before: i64) -> i64 {
    let members = program.members;
    let (mut delays, mut are_reset) = (vec![0; members], vec![false; members]);
    // A count outlives the loss of a node's power in its switch, and that of the switch's in its node.
    let powerless = random.gen_range(0..2 * members);
    if powerless < members && before > 0 {
        program.reset(Core::Node(powerless), start, true);
        are_reset[powerless] = true;
    }
    for _ in 0..random.gen_range(1..=3) {
        let (node, cycle) = (random.gen_range(0..members), start + random.gen_range(10..700));
        match random.gen_range(0..7) {
            0 | 1 => delays[node] = random.gen_range(PATIENCE - 50..3 * PATIENCE),
            2 | 3 => program.cut(node, cycle..cycle + random.gen_range(20..300)),
            4 => program.reset(Core::Switch, cycle, powerless >= members && random.r#gen()),
            // Once all are reset, any barriers that meet are one round.
            _ if op == Barrier && are_reset.iter().filter(|it| **it).count() == members - 1 => {}
            // A leaf whose members are all reset may ask for a barrier while other leaves' members were not.
            _ if program.layout == Layout::Tree && are_reset.get(node ^ 2) == Some(&true) => {}
            _ => {
                program.reset(Core::Node(node), cycle, false);
                are_reset[node] = true;
            }
        }
    }
    let harm = |random: &mut dyn RngCore, from| {
        let cycles = start..start + TROUBLE;
        match random.gen_range(0..4) {
            0 => Some(Fault::Noise { from, rate: 1e-4, cycles }),
            1 => Some(Fault::Loss { from, rate: 0.1, cycles }),
            _ => None,
        }
    };
    for node in 0..members {
        let ends = [End::Node, End::Switch].map(|end| end(program.node(node)));
        program.faults.extend(ends.into_iter().filter_map(|from| harm(random, from)));
    }
    if program.layout == Layout::Tree {
        let uplink = Uplink { leaf: random.gen_range(0..2), spine: random.gen_range(0..2) };
        let cycle = start + random.gen_range(10..700);
        for from in [Uplink::LEAF, Uplink::SPINE] {
            let cut = Fault::Cut { from, cycles: cycle..cycle + 200 };
            let fault = if random.gen_bool(0.3) { Some(cut) } else { harm(random, from) };
            program.faults.extend(fault.map(|fault| fault.on_uplink(uplink)));
        }
        if random.gen_bool(0.3) {
            program.reset(Core::Spine(random.gen_range(0..2)), cycle, random.r#gen());
        }
    }
    let (spacing, mut round) = ([0, 80, 200][random.gen_range(0..3)], before);
    for index in 0..8 {
        round += 1;
        for (node, delay) in delays.iter().enumerate() {
            let cycle = (spacing * index).max(*delay) + random.gen_range(0..40);
            program.issue(node, op, round, start + cycle);
        }
    }
    let barrier = are_reset.iter().all(|it| *it).then_some(Barrier);
    let calm = if barrier.is_some() || program.layout == Layout::Tree { LATE_CALM } else { CALM };
    for op in barrier.into_iter().chain([op; 2]) {
        round += 1;
        program.issue_all(op, round, start + calm);
    }
    round
}

#[test]
fn dropouts_resets_and_late_members_mix_no_rounds_and_the_group_recovers_each_time() {
    let mut random = seeded(1);
    let (runs, episodes) = if is_full() { (30, 45) } else { (3, 3) };
    let mut ops = Op::REDUCTIONS.into_iter().cycle();
    let (mut succeeded, mut failed) = (0, 0);
    let sizes = [2, 3, 4].into_iter().cycle().take(runs);
    for (layout, members) in
        LAYOUTS.into_iter().flat_map(|it| sizes.clone().map(move |size| (it, size)))
    {
        let (mut program, mut lasts) = (Program::new(layout, members), vec![0]);
        for (index, op) in (0..episodes).zip(&mut ops) {
            let start = EPISODE * index;
            lasts.push(episode(&mut program, &mut random, op, start, lasts[index as usize]));
        }
        let mut scenario = program.scenario();
        scenario.seed = random.r#gen();
        if is_full() && layout == Layout::Switch {
            scenario = with(scenario, |settings| (settings.ports, settings.peers) = (4, 4));
            scenario.engine = quickest();
        }
        let report = program.checked(run(&scenario));
        for round in lasts[1..].iter().flat_map(|last| [last - 1, *last]) {
            program.assert_ends(&report, round, OK);
        }
        let count = report.operations.iter().filter(|it| it.status == Some(OK)).count();
        (succeeded, failed) = (succeeded + count, failed + report.operations.len() - count);
    }
    println!("{succeeded} commands were ok, and {failed} were not");
    assert!(succeeded > failed / 2 && failed > succeeded / 10);
}
