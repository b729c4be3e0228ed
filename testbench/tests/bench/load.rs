//! The switch's Verilog under load, with the benches' usual settings.

use edm_sim::bench::{rack, saturated, steady};
use edm_sim::workload::{Mix, Pattern, Traffic};
use edm_sim::{Engine, Scenario};
use edm_testbench::is_full;

/// For each size of switch, the least saturation: with 64 B, with 256 B, and with 256 B under SRPT.
const FLOORS: [(usize, [f64; 3]); 3] =
    [(4, [0.955, 0.938, 0.921]), (8, [0.957, 0.949, 0.932]), (16, [0.957, 0.956, 0.933])];

/// The rows of `FLOORS` that this run has time for.
fn sizes() -> &'static [(usize, [f64; 3])] {
    if is_full() { &FLOORS } else { &FLOORS[..1] }
}

fn fabric(nodes: usize) -> Scenario {
    let mut fabric = rack(nodes, 16).unwrap();
    fabric.engine = Engine::Verilator;
    fabric
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn mixed_traffic_saturates_above_its_floor() {
    for (nodes, floors) in sizes() {
        let runs = [(64, 12_000, false), (256, 15_200, false), (256, 15_200, true)];
        for ((size, cycles, srpt), floor) in runs.into_iter().zip(floors) {
            let mut fabric = fabric(*nodes);
            fabric.srpt = srpt;
            let traffic = Traffic::new(Pattern::Uniform, Mix::Mixed, size).with_cycles(cycles);
            let saturation = saturated(&fabric, &traffic).unwrap().edm.saturation;
            println!("{nodes} nodes, {size} B, SRPT {srpt}: {:.1}%", 100.0 * saturation);
            assert!(saturation >= *floor);
        }
    }
}

#[test]
#[cfg_attr(not(has_verilator), ignore = "it needs Verilator")]
fn eager_writes_cost_no_latency_in_an_incast_near_full_load() {
    let traffic = Traffic::new(Pattern::Incast, Mix::Write, 64).with_load(0.9).with_cycles(60_000);
    for (nodes, _) in sizes() {
        let [eager, granted] = [true, false].map(|eager| {
            let mut fabric = fabric(*nodes);
            fabric.config = fabric.config.with(|settings| settings.eager = eager).unwrap();
            steady(&fabric, &traffic).unwrap().edm.mean
        });
        println!("{nodes} nodes: {eager:.1} cycles with eager writes, and {granted:.1} without");
        assert!(eager <= granted);
    }
}
