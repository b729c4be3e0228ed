//! Scenarios and shorthands that the tests share.

use edm_hdl::{Pipeline, Settings};
use edm_sim::{End, Engine, Fault, Op, Report, Row, Scenario, Status};
use edm_testbench::have_tool;
use rand::Rng;

pub use edm_testbench::is_full;

/// The timeout of [`impatient`], the least that a configuration may have.
pub const TIMEOUT: u64 = 2048;

/// The cycles of 8 B alone: a read until it completes, and an eager and a granted write until it is placed.
pub const LONE_READ: u64 = 36;
pub const LONE_EAGER_WRITE: u64 = 24;
pub const LONE_GRANTED_WRITE: u64 = 41;

/// Both ends of both cables of two nodes.
pub const ENDS: [End; 4] = [End::Node(0), End::Switch(0), End::Node(1), End::Switch(1)];

/// Runs a scenario that must pass the scoreboard.
pub fn run(scenario: &Scenario) -> Report {
    edm_sim::simulate(scenario).unwrap_or_else(|error| panic!("{error:#}"))
}

pub fn statuses(report: &Report) -> Vec<Status> {
    report.operations.iter().map(|record| record.status.expect("it completed")).collect()
}

/// The scenario, with some of its configuration changed.
pub fn with(mut scenario: Scenario, change: impl FnOnce(&mut Settings)) -> Scenario {
    scenario.config = scenario.config.with(change).unwrap();
    scenario
}

/// The default fabric of two nodes, without recovery.
pub fn unrecovering(rows: Vec<Row>) -> Scenario {
    with(Scenario::new(2, rows), |settings| settings.recovery = false)
}

/// A fabric without recovery, whose timers run out soon. Its transfers have 512 B at most.
pub fn impatient(nodes: usize, rows: Vec<Row>) -> Scenario {
    with(Scenario::new(nodes, rows), |settings| {
        (settings.max_length, settings.timeout) = (512, TIMEOUT as usize);
        settings.recovery = false;
    })
}

/// The quickest engine that is installed.
pub fn quickest() -> Engine {
    if have_tool("verilator") { Engine::Verilator } else { Engine::Rtl }
}

/// The default fabric of two nodes on the quickest engine that is installed.
pub fn quick(rows: Vec<Row>) -> Scenario {
    let mut scenario = Scenario::new(2, rows);
    scenario.engine = quickest();
    scenario
}

/// Node 0's operation on node 1.
pub fn remote(op: Op, address: u64, length: usize) -> Row {
    Row::new(0, op, 1, address, length)
}

/// The rows, each of which waits for its node's earlier ones.
pub fn in_turn(rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    rows.into_iter().flat_map(|row| [Row::fence(row.node), row]).collect()
}

/// Operations between any two nodes, or a node and itself. Each power of two up to `longest` is as
/// likely as any other, and the addresses are so close that many overlap.
pub fn random_rows(
    random: &mut impl Rng,
    nodes: usize,
    count: usize,
    longest: usize,
    ops: &[Op],
) -> Vec<Row> {
    let mut rows = vec![];
    for _ in 0..count {
        let (node, target) = (random.gen_range(0..nodes), random.gen_range(0..nodes));
        let scale = 1 << random.gen_range(0..=longest.ilog2());
        let length = random.gen_range(scale / 2 + 1..=scale);
        let address = random.gen_range(0..longest as u64);
        rows.push(match ops[random.gen_range(0..ops.len())] {
            // Few words and small values, so that atomics meet and comparisons can hold.
            op @ (Op::FetchAdd | Op::Swap | Op::CompareSwap) => {
                let operands = [0; 2].map(|_| random.gen_range(0..3));
                let operands = &operands[..if op == Op::CompareSwap { 2 } else { 1 }];
                Row::atomic(node, op, target, address % 4 * (longest as u64 / 32 * 8), operands)
            }
            op => Row::new(node, op, target, address, length),
        });
        if random.gen_ratio(1, 16) {
            rows.push(Row::fence(node));
        }
    }
    rows
}

/// Has each bit on every cable of plane 0 flip with this chance, uplinks included.
pub fn add_noise_everywhere(scenario: &mut Scenario, rate: f64) {
    (0..scenario.nodes).for_each(|node| scenario.add_noise((node, 0), rate, 0..u64::MAX));
    for uplink in scenario.uplinks().filter(|_| rate > 0.0) {
        scenario.harm_uplink((uplink, 0), |from| Fault::Noise { from, rate, cycles: 0..u64::MAX });
    }
}

/// The scenario, with every write announced and granted.
pub fn granted(scenario: Scenario) -> Scenario {
    with(scenario, |settings| settings.eager = false)
}

/// The scenario, on cores without their optional pipeline registers.
pub fn shallow(scenario: Scenario) -> Scenario {
    with(scenario, |settings| settings.pipeline = Pipeline::Shallow)
}
