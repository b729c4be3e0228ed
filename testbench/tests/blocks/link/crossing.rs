//! The queue between two clocks, alone.

use edm_hdl::common::Crossing;
use edm_hdl::prelude::Word;
use edm_testbench::{Bench, is_full, seeded};
use rand::Rng;

/// The writer sends a count. Either clock stops at random, and either side is reset in one of
/// `reset_odds` cycles. Returns the share of the values that arrived.
fn checked_run(reset_odds: u32) -> f64 {
    let (mut random, mut crossing) = (seeded(1), Bench::unclocked(Crossing::<Word<32>>::default()));
    let (mut count, mut expected, mut stopped) = (0, None, [0; 2]);
    // Values below this were written before the crossing was last seen closed.
    let (mut oldest_allowed, mut delivered, mut openings) = (0, 0, 0);
    for edge in 0..if is_full() { 400_000 } else { 60_000 } {
        let side = edge % 2;
        if random.gen_ratio(1, 400) {
            stopped[side] = random.gen_range(1..40);
        }
        if stopped[side] > 0 {
            stopped[side] -= 1;
            continue;
        }
        let is_reset = random.gen_ratio(1, if stopped[1 - side] > 0 { 20 } else { reset_odds });
        if side == 0 {
            let push = !crossing.crowded.val() || random.gen_bool(0.9);
            (crossing.source_good.next, crossing.push.next) = (!is_reset, push);
            crossing.push_data.next = Word::new(count);
            count += u64::from(push);
        } else {
            crossing.reset.next = is_reset;
            if !crossing.open.val() {
                (expected, oldest_allowed) = (None, count);
            }
            if crossing.valid.val() {
                let value = crossing.data.val().get();
                assert!(value >= oldest_allowed, "{value} is stale at edge {edge}");
                assert_eq!(expected.unwrap_or(value), value, "at edge {edge}");
                openings += usize::from(expected.is_none());
                (expected, delivered) = (Some(value + 1), delivered + 1);
            }
        }
        for level in [false, true] {
            let clock = if side == 0 { &mut crossing.source_clock } else { &mut crossing.clock };
            clock.next = level.into();
            crossing.settle();
        }
    }
    assert!(openings > 100, "{openings} openings");
    f64::from(delivered) / count as f64
}

#[test]
fn values_are_lost_only_while_it_is_closed_and_none_outlives_a_closing() {
    let arrived = checked_run(500);
    assert!(arrived > 0.5, "{arrived}");
}

#[test]
fn resets_in_the_middle_of_the_handshake_let_no_old_value_through() {
    checked_run(20);
}
