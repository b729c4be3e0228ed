//! Every operation and every fault at random, on the Verilog of the `default` node and switch with no setting
//! changed. The scoreboard checks each run, and `make coverage` measures what they reach.

use crate::random::ALL;
use crate::support::*;
use edm_hdl::Config;
use edm_sim::{Core, End, Fault, Op, Region, Row, Scenario, Status, UserPort, Verdict};
use edm_testbench::seeded;
use rand::Rng;
use rand::seq::SliceRandom;
use std::ops::Range;

const BUSY_CYCLES: u64 = 6000;
const USER_PORTS: [UserPort; 5] = [
    UserPort::MemoryWrite,
    UserPort::MemoryRead,
    UserPort::Fetch,
    UserPort::Done,
    UserPort::Application,
];

fn pick<T: Copy>(random: &mut impl Rng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

/// A busy fabric with no fault. Its rows lie in one random part of the address space, and a few are refused.
fn healthy(random: &mut impl Rng, nodes: usize, direct: bool) -> Scenario {
    let (base, key) = (random.gen_range(0..(1 << 20) - 1) << 20, random.r#gen());
    let longest = pick(random, &[64, 512, 4096, 65_536]);
    let mut rows = random_rows(random, nodes, if longest > 4096 { 40 } else { 300 }, longest, ALL);
    let gap = pick(random, &[0, BUSY_CYCLES / rows.len() as u64]);
    for (index, row) in rows.iter_mut().enumerate().filter(|(_, row)| row.op != Op::Fence) {
        (row.cycle, row.address, row.key) = (index as u64 * gap, row.address + base, key);
        match random.gen_range(0..40) {
            0 => row.key = random.r#gen(),
            1 => row.target = random.gen_range(nodes..1024),
            2 if matches!(row.op, Op::FetchAdd | Op::Swap) => {
                *row = Row::new(row.node, row.op, row.target, row.address + 4, 4)
                    .with_data(&random.r#gen::<[u8; 4]>())
                    .at(row.cycle);
                row.key = key;
            }
            _ => {}
        }
    }
    let mut scenario = Scenario::new(nodes, rows);
    (scenario.config, scenario.engine, scenario.direct) = (Config::default(), quickest(), direct);
    (scenario.seed, scenario.memory, scenario.srpt) =
        (random.r#gen(), base + (1 << 20), random.r#gen());
    for node in 0..nodes {
        let mut region = Region::open(node);
        (region.base, region.length, region.key) = (base, 1 << 20, key);
        region.slot = Some(random.gen_range(0..scenario.config.regions));
        let mut narrowed = region.clone();
        narrowed.cycle = random.gen_range(1..2 * BUSY_CYCLES);
        (narrowed.initiators, narrowed.atomic) = (random.r#gen::<u32>() | 1, random.r#gen());
        scenario.regions.extend([region, narrowed]);
    }
    scenario.link_delay = pick(random, &[0, 0, 5, 40, 300]);
    (scenario.memory_latency, scenario.consume_delay) =
        (pick(random, &[1, 1, 30]), pick(random, &[0, 300]));
    [scenario.memory_stall, scenario.user_stall] = [0; 2].map(|_| pick(random, &[0.0, 0.0, 0.6]));
    scenario.verdict = pick(random, &[Verdict::Commit, Verdict::Commit, Verdict::Reject]);
    if random.gen_ratio(1, 3) {
        scenario.frame_share = random.gen_range(0..12);
        scenario.load_with_frames(0.7);
    }
    scenario
}

/// The statuses of a run that passes the scoreboard.
fn checked(scenario: &Scenario) -> Vec<Status> {
    println!("{:?}", scenario.faults);
    run(scenario).operations.iter().filter_map(|record| record.status).collect()
}

/// The fault starts while rows are still falling due, or just after.
fn add_fault(random: &mut impl Rng, scenario: &mut Scenario, lasts: Range<u64>) {
    let last_due = scenario.rows.iter().map(|row| row.cycle).max().unwrap_or(0);
    let (node, cycle) = (random.gen_range(0..scenario.nodes), random.gen_range(0..last_due + 500));
    let cycles = cycle..cycle + random.gen_range(lasts);
    let at_switch = !scenario.direct && random.r#gen();
    let (from, core) = if at_switch {
        (End::Switch(node), Core::Switch)
    } else {
        (End::Node(node), Core::Node(node))
    };
    let bad = scenario.regions[0].base + random.gen_range(0..512);
    scenario.faults.push(match random.gen_range(0..8) {
        0 => Fault::Cut { from, cycles },
        1 => Fault::Loss { from, rate: pick(random, &[0.02, 0.3, 1.0]), cycles },
        2 => Fault::Noise { from, rate: pick(random, &[1e-4, 1e-3]), cycles },
        3 => Fault::Reset { core, cycle, loses_power: random.r#gen() },
        4 => Fault::BadMemory { node, addresses: bad..bad + 16 },
        5 => Fault::LoseCredits { from, every: 2, cycles },
        _ => Fault::Stall { node, port: pick(random, &USER_PORTS), cycles },
    });
}

#[test]
fn short_outages_leave_every_byte_and_status_right() {
    let mut random = seeded(200);
    let mut seen = vec![];
    for round in 0..if is_full() { 150 } else { 3 } {
        let direct = round % 3 == 2;
        let mut scenario = healthy(&mut random, if direct { 2 } else { 4 }, direct);
        (0..5).for_each(|_| add_fault(&mut random, &mut scenario, 1..3000));
        seen.extend(checked(&scenario));
    }
    for status in [Status::Ok, Status::Placed, Status::Denied, Status::Unreachable] {
        assert!(seen.contains(&status), "no operation was {status:?}");
    }
}

#[test]
#[ignore = "it is long, so it is left to `make verify`"]
fn outages_that_outlast_the_timers_leave_every_byte_and_status_right() {
    let (mut random, config) = (seeded(201), Config::default());
    let mut unknown = 0;
    for round in 0..24 {
        let direct = round % 4 == 3;
        let mut scenario = healthy(&mut random, if direct { 2 } else { 3 }, direct);
        scenario.rows.truncate(60);
        scenario.frames.clear();
        if round % 6 == 0 {
            scenario.verdict = Verdict::Silent;
            scenario.rows.truncate(20);
        }
        let ticks = if round % 4 == 1 { 9 } else { 2 };
        let lasts = ticks * config.tick() as u64;
        (0..3).for_each(|_| add_fault(&mut random, &mut scenario, lasts..lasts + 1000));
        unknown += checked(&scenario).iter().filter(|it| **it == Status::Unknown).count();
    }
    assert!(unknown > 0);
}
