//! The blocks for eager writes.

use crate::switch::support::*;
use edm_hdl::Config;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::*;
use edm_hdl::wire::{EAGER_LANE, Kind, LaneCredit};
use edm_testbench::Bench;

/// Slots that hold a write for each of these peers, with the tags from 0.
fn slots_for(peers: &[usize]) -> Bench<EagerSlots> {
    let mut slots = reset_bench!(EagerSlots::new(&Config::default()));
    (slots.link_up.next, slots.links_up.next) = (true, Word::ones(4));
    slots.tick();
    for (tag, peer) in peers.iter().enumerate() {
        (slots.arrives.next, slots.demand.next) = (true, demand(tag, *peer, 0));
        slots.settle();
        assert_eq!((slots.accepted.val(), slots.dropped.val()), (tag < 4, tag >= 4));
        slots.tick();
        (slots.arrives.next, slots.ends.next) = (false, true);
        slots.tick();
        slots.ends.next = false;
    }
    slots
}

#[test]
fn the_oldest_write_whose_destination_is_open_is_offered() {
    let mut slots = slots_for(&[1, 2, 3, 2, 2]);
    assert!(slots.vacant.val() == 0 && slots.waiting.val() == 0b1110);
    slots.open.next = 0b1100.into();
    for (index, peer) in [(1, 2), (2, 3), (3, 2)] {
        slots.tick();
        assert!(
            slots.offer.index.val() == index && slots.offer.destination.val() == bit::<32>(peer)
        );
        (slots.current.next, slots.emptied.next) = (index.into(), index.into());
        slots.started.next = true;
        slots.tick();
        (slots.started.next, slots.left.next) = (false, true);
        slots.tick();
        slots.left.next = false;
    }
    assert!(slots.vacant.val() == 3 && slots.offer.ready.val() == 0);
}

#[test]
fn a_write_is_dropped_at_its_tags_next_use_with_its_peers_link_and_at_its_second_tick() {
    let mut slots = slots_for(&[1, 2, 3]);
    slots.demand.next = demand(1, 0, 0);
    type Change = fn(&mut EagerSlots);
    let changes: [(Change, usize); 4] = [
        (|it| it.supersede.next = true, 0b1010),
        (|it| it.links_up.next = 0b0111.into(), 0b0010),
        (|it| it.tick.next = true, 0b0010),
        (|it| it.tick.next = true, 0),
    ];
    for (change, waiting) in changes {
        change(&mut slots);
        slots.tick();
        (slots.supersede.next, slots.tick.next) = (false, false);
        slots.ticks(2);
        assert!(slots.waiting.val() == waiting && !slots.is_queued.val());
        assert_eq!(slots.vacant.val(), 4 - waiting.count_ones() as usize);
    }
}

#[test]
fn eager_and_granted_writes_take_turns_at_the_last_room_with_time_between_them() {
    let mut admission = reset_bench!(EagerAdmission::default());
    (admission.has_room.next, admission.replies_fit.next) = (true, true);
    (admission.eager_wanted.next, admission.write_wanted.next) = (true, true);
    let mut owners = String::new();
    for _ in 0..64 {
        admission.tick();
        owners.push(match (admission.open.val(), admission.grants_last.val()) {
            (true, true) => '!',
            (true, false) => 'e',
            (false, true) => 'g',
            (false, false) => '.',
        });
    }
    assert_eq!(owners, "eeeeeeee.......gggggggg.........".repeat(2));
}

#[test]
fn admission_closes_at_each_start_and_behind_an_eager_write_while_a_grant_is_wanted() {
    let mut admission = reset_bench!(EagerAdmission::default());
    (admission.has_plenty.next, admission.replies_fit.next) = (true, true);
    (admission.started.next, admission.is_eager.next) = (true, true);
    let open = [0; 5].map(|_| {
        admission.tick();
        admission.started.next = false;
        admission.open.val()
    });
    assert_eq!(open, [false, false, false, true, true]);
    admission.grant_wanted.next = true;
    admission.tick();
    assert!(!admission.open.val());
}

#[test]
fn credits_are_held_from_a_short_writes_wait_until_the_port_is_calm() {
    for (waits, is_held) in [(10, false), (11, true)] {
        let mut credits = reset_bench!(EagerCredits::new(&Config::default()));
        (credits.link_up.next, credits.has_short.next) = (true, true);
        (credits.vacant.next, credits.credit.ready.next) = (4.into(), true);
        credits.ticks(waits);
        let (kind, lane) = (Kind::Credit, EAGER_LANE.into());
        let report = LaneCredit { kind, is_lane: true, is_report: true, lane, ..0.into() };
        (credits.short_valid.next, credits.short.next) = (true, Pack::unpack(report.pack()));
        credits.has_short.next = false;
        let mut cycles = 0;
        while !credits.credit.valid.val() {
            credits.tick();
            credits.short_valid.next = false;
            cycles += 1;
        }
        assert_eq!(cycles > 128, is_held, "{cycles}");
        assert!(cycles < 135 && LaneCredit::unpack(credits.credit.data.val().pack()).count == 4);
    }
}
