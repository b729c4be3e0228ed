//! Writes that leave with no grant.

use crate::random::{ALL, run_on_both_engines};
use crate::support::*;
use edm_sim::{
    Cabled, Core, End, Engine, Fault, Op, Row, Scenario, Simulation, Status, Taps, UserPort,
};
use edm_testbench::seeded;

/// Between two of a node's reports to its switch.
const REPORT_CYCLES: u64 = 1 << edm_hdl::timing::SWITCH_REPORT_EXPONENT;

fn placed(scenario: &Scenario) -> Vec<u64> {
    run(scenario).operations.iter().map(|it| it.latency_to_placed().unwrap()).collect()
}

#[test]
fn a_lone_eager_write_is_placed_in_24_cycles_and_two_cables() {
    for delay in [0, 25] {
        let mut scenario = Scenario::new(3, vec![remote(Op::Write, 0x100, 8)]);
        scenario.link_delay = delay;
        assert_eq!(placed(&scenario), [LONE_EAGER_WRITE + 2 * delay]);
    }
}

#[test]
fn a_write_that_is_too_long_or_has_no_credit_is_announced() {
    let cables_crossed = |rows: Vec<Row>| {
        let mut scenario = Scenario::new(3, rows);
        scenario.config = scenario.config.with(|settings| settings.retry_cycles = 1024).unwrap();
        let [near, far] = [100, 200].map(|delay| {
            scenario.link_delay = delay;
            placed(&scenario)
        });
        near.iter().zip(far).map(|(near, far)| (far - near + 50) / 100).collect::<Vec<_>>()
    };
    let sizes = [(0, 64), (7, 64), (0, 65)].map(|(at, length)| remote(Op::Write, at, length));
    assert_eq!(cables_crossed(in_turn(sizes)), [2, 2, 4]);
    let burst = (0..6).map(|index| remote(Op::Write, 8 * index, 8)).collect();
    assert_eq!(cables_crossed(burst), [2, 2, 2, 2, 4, 4]);
}

#[test]
fn one_that_waits_for_a_full_target_holds_up_no_other_and_is_given_up_in_time() {
    // Node 1 has room for one chunk and its memory takes nothing, so the second write waits in the switch.
    let rows = [(1, 0), (1, 0), (2, 0), (2, 60)].into_iter().enumerate();
    let rows = rows.map(|(at, (to, cycle))| Row::new(0, Op::Write, to, 8 * at as u64, 8).at(cycle));
    let scenario = with(impatient(3, rows.collect()), |settings| settings.room = 1);
    let stalled = |cycles| {
        let mut scenario = scenario.clone();
        scenario.faults.push(Fault::Stall { node: 1, port: UserPort::MemoryWrite, cycles });
        run(&scenario)
    };
    let report = stalled(0..150);
    assert_eq!(statuses(&report), [Status::Placed; 4]);
    let latencies: Vec<_> = report.operations.iter().map(|it| it.latency_to_placed()).collect();
    assert!(latencies[1] > Some(140) && latencies[2] < Some(40), "{latencies:?}");
    assert_eq!(latencies[3], Some(LONE_EAGER_WRITE));

    if is_full() {
        let late = &stalled(0..TIMEOUT / 2).operations[1];
        assert_eq!((late.status, late.placed), (Some(Status::Unknown), None));
    }
}

#[test]
fn one_for_a_node_that_is_not_there_is_unreachable_and_keeps_no_slot() {
    let absent = (0..8).map(|index| Row::new(0, Op::Write, 2 + 40 * (index % 2), 0, 8));
    let mut scenario = Scenario::new(3, in_turn(absent.chain([remote(Op::Write, 0, 8)])));
    scenario.nodes = 2;
    let report = run(&scenario);
    assert_eq!(statuses(&report)[..8], [Status::Unreachable; 8]);
    assert_eq!(report.operations[8].latency_to_placed(), Some(LONE_EAGER_WRITE));
}

#[test]
fn the_engines_agree_on_eager_writes_among_other_traffic_and_stalls() {
    let ops = [ALL, &[Op::Write; 9]].concat();
    let mut scenario = impatient(2, random_rows(&mut seeded(83), 2, 60, 128, &ops));
    (scenario.memory_stall, scenario.user_stall, scenario.link_delay) = (0.2, 0.3, 3);
    let report = if is_full() { run_on_both_engines(&scenario) } else { run(&scenario) };
    assert!(!statuses(&report).contains(&Status::Unknown));
    assert_eq!(report.counters["dropped"], 0);
}

#[test]
fn lost_writes_credits_and_bit_errors_overflow_nothing_and_leave_every_slot_usable() {
    let slots = edm_hdl::Config::default().eager_slots as u64;
    let (count, rate) = if is_full() { (20_000, 2e-5) } else { (300, 1e-4) };
    let mut rows = random_rows(&mut seeded(84), 2, count, 64, &[Op::Write]);
    // Slowly enough for most to find a credit.
    rows.iter_mut().zip(0..).for_each(|(row, index)| row.cycle = 40 * index);
    let until = rows.last().unwrap().cycle;
    let rest = until + 2 * REPORT_CYCLES;
    rows.extend((0..slots).map(|index| remote(Op::Write, 8 * index, 8).at(rest)));
    let mut scenario = quick(rows);
    scenario.link_delay = 30;
    scenario.add_noise((0, 0), rate, 0..until);
    for from in [End::Node(0), End::Switch(0)] {
        scenario.faults.push(Fault::LoseCredits { from, every: 10, cycles: 0..until });
    }
    let report = run(&scenario);
    assert!(report.counters["retransmissions"] > 5);
    for write in report.operations.iter().rev().take(slots as usize) {
        assert!(write.latency_to_placed().unwrap() < 4 * 30, "{write:?}");
    }
    assert_eq!(report.counters["dropped"], 0);
}

#[test]
fn with_recovery_each_takes_effect_once_whatever_is_lost() {
    let (count, rate) = if is_full() { (20_000, 2e-5) } else { (80, 2e-4) };
    let ops = [ALL, &[Op::Write; 18]].concat();
    let mut scenario = quick(random_rows(&mut seeded(85), 2, count, 128, &ops));
    assert!(scenario.config.recovery);
    if !is_full() {
        scenario.engine = Engine::Rtl;
    }
    for from in ENDS {
        // The short run's rate is so high that the link would fall if it lasted.
        let cycles = if is_full() { 0..u64::MAX } else { 0..600 };
        scenario.faults.push(Fault::Noise { from, rate, cycles });
    }
    let report = run(&scenario);
    assert!(report.counters["retransmissions"] > 0);
    assert!(!statuses(&report).contains(&Status::Unknown));
}

#[test]
fn a_match_whose_read_has_gone_sends_no_write_to_a_full_target() {
    // Node 1's write waits for node 2, which is full. Node 2's read of node 1 goes with node 1's link.
    let write = |node, cycle| Row::new(node, Op::Write, 2, 0, 8).at(cycle);
    let rows = vec![write(0, 0), write(1, 5), Row::new(2, Op::Read, 1, 0, 8).at(40)];
    let mut stalled = with(impatient(3, rows), |settings| settings.room = 1);
    stalled.faults.push(Fault::Stall { node: 2, port: UserPort::MemoryWrite, cycles: 0..1000 });
    for cycle in 38..48 {
        let mut scenario = stalled.clone();
        scenario.faults.push(Fault::Reset { core: Core::Node(1), cycle, loses_power: false });
        let fabric = Cabled::new(&scenario, Taps::default()).unwrap();
        let mut simulation = Simulation::new(&scenario, fabric);
        while simulation.cycle() < 90 {
            simulation.step().unwrap_or_else(|error| panic!("reset in {cycle}: {error:#}"));
        }
    }
}

#[test]
fn after_a_burst_a_light_load_is_soon_eager_again() {
    let burst = (0..8).map(|index| remote(Op::Write, 8 * index, 8));
    let trickle = (1..8).map(|index| remote(Op::Write, 0, 8).at(100 * index));
    let latencies = placed(&Scenario::new(2, burst.chain(trickle).collect()));
    assert_eq!(latencies[11..], [LONE_EAGER_WRITE; 4], "{latencies:?}");
}

#[test]
fn a_node_that_is_reset_gets_credits_at_once_however_busy_its_port_is() {
    let burst = (0..16).map(|index| remote(Op::Write, 64 * index, 64));
    let reads = (0..100).map(|index| Row::new(1, Op::Read, 0, 0, 64).at(8 * index));
    let mut scenario = impatient(2, burst.chain(reads).collect());
    scenario.rows.push(remote(Op::Write, 0, 8).at(200));
    scenario.faults.push(Fault::Reset { core: Core::Node(0), cycle: 150, loses_power: false });
    let last = run(&scenario).operations.pop().unwrap();
    assert!(last.issued < Some(300), "{last:?}");
}
