//! The boards' self-tests pass on working logic, and fail on broken logic.

use crate::{image, reset};
use edm_bsp::Board;
use edm_bsp::gateware::{ContentionFaults, FabricFaults, Image, Lights, PowerOn};
use edm_hdl::prelude::*;
use edm_testbench::{Bench, is_full};

/// Longer than a whole test, and than the watchdog's two periods.
const MOST_CYCLES: usize = 40_000;
const PASSED: Lights =
    Lights { pass: true, fail: false, started: true, hang: false, faults: Word::new(0) };

/// Ticks until the lights meet `condition` or show a failure.
fn run_until(bench: &mut Bench<Image>, condition: fn(Lights) -> bool) -> Lights {
    let shown = std::iter::repeat_with(|| {
        bench.tick();
        bench.lights.val()
    });
    let end = shown.take(MOST_CYCLES).find(|lights| condition(*lights) || lights.fail);
    end.expect("the lights should have changed by now")
}

fn loopback() -> Bench<Image> {
    image(Board::Cu, Board::SIMULATED_BIT_CYCLES)
}

/// The bits to try: a few, or under `EDM_FULL` one in each byte.
fn some_bits(few: &[usize]) -> Vec<usize> {
    if is_full() { (0..64).step_by(9).collect() } else { few.to_vec() }
}

#[test]
fn the_loopback_fails_when_a_cable_sticks_and_recovers_with_a_reset() {
    let mut bench = loopback();
    // A pass takes long here. The simulated board and the bitstream show one under `make test`.
    if is_full() {
        run_until(&mut bench, |lights| lights.pass);
    }
    bench.ticks(1000);
    assert_eq!(bench.lights.val(), Lights { pass: is_full(), ..PASSED });

    bench.stuck.down.next = Word::new(1 << 40);
    let lights = run_until(&mut bench, |_| false);
    assert!(lights.fail && !lights.pass, "{lights:?}");
    bench.stuck.down.next = 0.into();
    bench.ticks(500);
    assert!(bench.lights.val().fail && !bench.lights.val().pass);

    reset(&mut bench);
    bench.ticks(1500);
    assert_eq!(bench.lights.val(), Lights { pass: false, ..PASSED });
}

#[test]
#[ignore = "it is long, so it is left to `make verify`"]
fn the_loopback_shows_a_hang_when_a_dead_cable_keeps_the_link_down() {
    let mut bench = loopback();
    bench.stuck.up.next = Word::ones(64);
    let lights = run_until(&mut bench, |lights| lights.pass);
    assert!(lights.fail && lights.hang && !lights.started, "{lights:?}");
}

#[test]
fn the_loopback_fails_when_a_bit_sticks_on_the_way_to_the_switch() {
    for bit in some_bits(&[63]) {
        let mut bench = loopback();
        assert!(!run_until(&mut bench, |lights| lights.started).fail);
        bench.ticks(50);
        bench.stuck.up.next = Word::new(1 << bit);
        bench.stuck.level.next = bit % 2 == 1;
        let lights = run_until(&mut bench, |lights| lights.pass);
        let faults = FabricFaults::from(lights.faults);
        assert!(lights.fail && (faults.frame || faults.link), "bit {bit}: {lights:?}");
    }
}

#[test]
fn the_loopback_shows_a_wrong_frame_when_a_glitch_hits_one() {
    let mut bench = loopback();
    run_until(&mut bench, |lights| lights.started);
    bench.ticks(12);
    bench.stuck.up.next = Word::ones(40) << 16;
    bench.ticks(4);
    bench.stuck.up.next = 0.into();
    bench.ticks(20);
    assert!(FabricFaults::from(bench.lights.val().faults).frame);
}

#[test]
fn the_loopback_shows_a_link_fault_when_a_glitch_hits_a_message() {
    // A glitch between messages harms nothing, so several moments are tried.
    let shown = (40..400).step_by(17).any(|moment| {
        let mut bench = loopback();
        run_until(&mut bench, |lights| lights.started);
        bench.ticks(moment);
        bench.stuck.down.next = Word::ones(16);
        bench.tick();
        bench.stuck.down.next = 0.into();
        bench.ticks(40);
        FabricFaults::from(bench.lights.val().faults).link
    });
    assert!(shown);
}

#[test]
fn the_loopback_shows_a_wrong_completion_when_a_reflect_reads_back_other_data() {
    let mut bench = loopback();
    bench.stuck.memory.next = Word::new(1);
    let shown = (0..MOST_CYCLES).any(|_| {
        bench.tick();
        FabricFaults::from(bench.lights.val().faults).completion
    });
    assert!(shown);
}

#[test]
fn the_loopback_fails_when_a_bit_of_the_memory_sticks() {
    for bit in some_bits(&[29]) {
        for level in [false, true] {
            let mut bench = loopback();
            bench.stuck.memory.next = Word::new(1 << bit);
            bench.stuck.level.next = level;
            let lights = run_until(&mut bench, |lights| lights.pass);
            assert!(lights.fail && FabricFaults::from(lights.faults).data, "bit {bit}: {lights:?}");
        }
    }
}

/// Runs the scheduler's test with one grant line stuck from the start, or none.
fn run_contention(stuck: u64, level: bool) -> Lights {
    let mut bench = image(Board::CuScheduler, Board::SIMULATED_BIT_CYCLES);
    bench.stuck.grants.next = Word::new(stuck);
    bench.stuck.level.next = level;
    run_until(&mut bench, |lights| lights.pass);
    bench.ticks(1000);
    bench.lights.val()
}

#[test]
fn the_scheduler_passes_under_contention() {
    assert_eq!(run_contention(0, false), PASSED);
}

#[test]
fn a_grant_that_sticks_high_trips_every_check() {
    let lights = run_contention(1 << (8 * 2 + 1), true);
    let all = ContentionFaults { source: true, destination: true, unasked: true, unused: false };
    assert!(
        lights.fail && !lights.pass && ContentionFaults::from(lights.faults) == all,
        "{lights:?}"
    );
}

#[test]
fn a_grant_that_sticks_low_starves_its_pair_and_shows_a_hang() {
    let lights = run_contention(1 << (8 * 2 + 1), false);
    assert_eq!(lights, Lights { pass: false, fail: true, hang: true, ..PASSED });
}

#[test]
fn reset_lasts_its_time_after_the_clock_is_ready_and_returns_with_the_button() {
    let mut bench = Bench::new(PowerOn::new(100), |block, clock| block.clock.next = clock);
    for _ in 0..2 {
        bench.ready.next = false;
        bench.ticks(3);
        assert!(bench.reset.val());
        bench.ticks(300);
        bench.ready.next = true;
        for _ in 0..100 {
            bench.tick();
            assert!(bench.reset.val());
        }
        bench.ticks(40);
        for _ in 0..300 {
            bench.tick();
            assert!(!bench.reset.val());
        }
    }
}
