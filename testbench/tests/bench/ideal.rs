//! The ideal switch, and the measures that stand beside it.

use edm_hdl::Config;
use edm_sim::bench::{burst, ideal_waits, ideal_waits_in, saturated, steady};
use edm_sim::workload::{self, Mix, Pattern, Traffic};
use edm_sim::{Engine, Op, Row, Scenario, Tiers};
use edm_testbench::shared;

fn waits(rows: &[Row]) -> Vec<u64> {
    ideal_waits(rows, &Config::default())
}

fn write(node: usize, target: usize, length: usize) -> Row {
    Row::new(node, Op::Write, target, 0, length)
}

fn mean(cycles: &[u64]) -> f64 {
    cycles.iter().sum::<u64>() as f64 / cycles.len() as f64
}

#[test]
fn a_message_waits_at_its_source_and_at_its_destination_and_nowhere_else() {
    assert_eq!(waits(&[write(0, 1, 64), write(1, 0, 64), write(2, 3, 70_000)]), [0, 0, 0]);
    assert_eq!(waits(&[write(0, 1, 64), write(0, 2, 64).at(3)]), [0, 10]);
    assert_eq!(waits(&[write(0, 2, 64), write(1, 2, 64), write(3, 2, 64).at(20)]), [0, 13, 6]);
    // A read's data comes from its target.
    assert_eq!(waits(&[write(0, 1, 64), Row::new(2, Op::Read, 0, 0, 64)]), [0, 13]);
    // A message that waits at the output doesn't hold up its source's next.
    assert_eq!(waits(&[write(0, 2, 64), write(1, 2, 64), write(1, 3, 64)]), [0, 13, 13]);
}

#[test]
fn between_leaves_a_message_also_waits_until_any_uplink_is_free() {
    let waits = |spines, rows: &[Row]| {
        let mut fabric = Scenario::new(9, vec![]);
        fabric.spread(Tiers::new(3, spines)).unwrap();
        ideal_waits_in(rows, &fabric)
    };
    let rising = [write(0, 3, 64), write(1, 6, 64), write(2, 4, 64)];
    assert_eq!([1, 2, 3].map(|spines| waits(spines, &rising)), [[0, 13, 26], [0, 0, 13], [0; 3]]);
    // From two leaves into a third, beside one that stays within it.
    let falling = [write(3, 0, 64), write(6, 1, 64), write(0, 2, 64)];
    assert_eq!([1, 2].map(|spines| waits(spines, &falling)), [[0, 13, 0], [0; 3]]);
}

#[test]
fn a_short_message_waits_for_one_chunk_of_a_long_one() {
    assert_eq!(waits(&[write(0, 2, 4096), write(1, 2, 64).at(1)]), [13, 36]);
}

#[test]
fn an_incast_waits_as_queueing_theory_says() {
    // So many sources that they hardly queue: M/D/1, with 13 cycles of service.
    let traffic = Traffic::new(Pattern::Incast, Mix::Read, 64).with_cycles(1_000_000);
    for load in [0.3, 0.7] {
        // An incast's load counts the 10 blocks of a response.
        let rows = traffic.with_load(load * 10.0 / 13.0).rows(500, &Config::default(), 1).unwrap();
        let (wait, theory) = (mean(&waits(&rows)), 13.0 * load / (2.0 * (1.0 - load)));
        assert!((wait / theory - 1.0).abs() < 0.05, "{wait} at {load}, and {theory} in theory");
    }
}

#[test]
#[cfg_attr(not(has_shared), ignore = "it needs the reference material beside the checkout")]
fn the_waits_on_the_authors_traces_are_those_of_two_plain_queues_in_a_row() {
    for (label, expected) in [("0.2", 3.3465), ("0.6", 29.3785), ("0.9", 58.682)] {
        let path = shared(&format!("traces/read-64B-{label}.csv")).unwrap();
        let wait = mean(&waits(&workload::load(&path).unwrap().rows));
        assert!((wait - expected).abs() < 1e-9, "{label}: {wait}");
    }
}

#[test]
fn latency_counts_from_the_cycle_in_which_a_message_was_due() {
    // With one tag, each read waits at its node for the one before.
    let mut fabric = Scenario::new(2, vec![]);
    fabric.config = fabric.config.with(|settings| settings.tags = 1).unwrap();
    let read = Row::new(0, Op::Read, 1, 0, 64).at(10);
    let lone = burst(&fabric, std::slice::from_ref(&read)).unwrap().edm;
    assert_eq!((lone.wait, lone.messages), (0.0, 1));
    let three = burst(&fabric, &vec![read; 3]).unwrap();
    assert!(three.edm.max >= 3 * lone.max && three.edm.wait >= lone.mean, "{three:?}");
    assert_eq!((three.ideal.wait, three.ideal.max), (13.0, lone.max + 26));
    let slots = 2.0 * three.cycles as f64;
    assert_eq!((three.edm.saturation, three.edm.goodput), (39.0 / slots, 24.0 / slots));
}

#[test]
fn a_fabric_carries_a_light_load_and_less_than_its_links_under_a_heavy_one() {
    let fabric = Scenario::new(2, vec![]);
    let traffic = Traffic::default().with_load(0.4).with_cycles(1200);
    let light = steady(&fabric, &traffic).unwrap();
    assert!((light.edm.saturation - light.ideal.saturation).abs() < 0.03, "{light:?}");
    let heavy = saturated(&fabric, &traffic).unwrap();
    assert!((0.8..1.02).contains(&heavy.edm.saturation), "{heavy:?}");
    assert!((0.98..1.02).contains(&heavy.ideal.saturation), "{heavy:?}");
}

fn modelled(nodes: usize, link_delay: u64) -> Scenario {
    let mut fabric = Scenario::new(nodes, vec![]);
    (fabric.engine, fabric.link_delay) = (Engine::Model, link_delay);
    fabric
}

#[test]
fn a_slow_fabric_is_measured_and_does_not_lower_the_ideal() {
    let traffic = Traffic::new(Pattern::Uniform, Mix::Write, 64).with_cycles(6000);
    let [quick, slow] = [0, 128].map(|delay| {
        let mut fabric = modelled(8, delay);
        // A beat must outlast the round trip.
        fabric.config = fabric.config.with(|settings| settings.retry_cycles = 1024).unwrap();
        saturated(&fabric, &traffic).unwrap()
    });
    assert!(slow.edm.saturation < 0.3 && quick.edm.saturation > 0.7, "{slow:?}\n{quick:?}");
    assert!(slow.ideal.saturation > 0.9 && quick.ideal.saturation > 0.9, "{slow:?}\n{quick:?}");
}

#[test]
fn no_incast_beats_the_ideal_or_its_link() {
    for ops in [Mix::Read, Mix::Write] {
        let traffic = Traffic::new(Pattern::Incast, ops, 64).with_load(0.9).with_cycles(8000);
        let loaded = steady(&modelled(8, 0), &traffic).unwrap();
        assert!(loaded.ideal.mean <= loaded.edm.mean, "{loaded:?}");
        let full = saturated(&modelled(8, 0), &traffic).unwrap().edm.saturation;
        assert!((0.9..1.005).contains(&full), "{ops}: {full}");
    }
}

#[test]
fn a_message_that_fails_is_not_measured() {
    let error = burst(&Scenario::new(2, vec![]), &[write(0, 5, 8)]).unwrap_err().to_string();
    assert!(error.contains("`unreachable`, so nothing is measured"), "{error}");
}
