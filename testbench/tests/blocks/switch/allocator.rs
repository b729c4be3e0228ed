//! What stands between the ports and the scheduler.

use crate::switch::support::*;
use edm_hdl::Config;
use edm_hdl::switch::inner::Timing;
use edm_hdl::switch::inner::*;

#[test]
fn a_pairs_writes_and_reads_take_turns_unless_srpt_favours_one_or_the_target_is_full() {
    for (srpt, room, writes) in [(false, 1, 2), (true, 1, 4), (true, 0, 0)] {
        let mut pairs = bench!(Pairs::new(4));
        (pairs.srpt.next, pairs.source_room.next) = (srpt, true);
        (pairs.writes.next, pairs.reads.next, pairs.write_room.next) =
            (1.into(), 1.into(), room.into());
        pairs.writes_within.iter_mut().for_each(|within| within.next = 1.into());
        let mut written = 0;
        for _ in 0..4 {
            pairs.ticks(4);
            assert!(pairs.waiting.val() == 1 && pairs.over[0].val().get_bit(0) == (room == 0));
            pairs.upcoming.next = 1.into();
            pairs.settle();
            let read = pairs.upcoming_read.val();
            pairs.tick();
            pairs.upcoming.next = 0.into();
            assert_eq!(read ^ pairs.write_grant.val(), 1);
            written += pairs.write_grant.val().get();
        }
        assert_eq!(written, writes);
        pairs.source_room.next = false;
        pairs.tick();
        assert_eq!(pairs.waiting.val(), 0);
    }
}

#[test]
fn a_matched_demand_is_selected_at_the_port_that_holds_it_and_its_room_is_promised() {
    for is_read in [false, true] {
        let mut allocator = reset_bench!(Allocator::new(&Config::default()));
        (allocator.sources[1].has_room.next, allocator.targets[3].has_room.next) = (true, true);
        allocator.ticks(2);
        // Data is to flow from port 1 to port 3.
        if is_read {
            allocator.reads[3].waiting.next = bit(1);
        } else {
            allocator.writes[1].waiting.next = bit(3);
        }
        allocator.ticks(2);
        assert_eq!(allocator.reads[3].select.val(), bit::<32>(1));
        allocator.tick();
        assert_eq!(allocator.writes[1].select.val(), bit::<32>(3));
        assert_eq!(allocator.reads[3].matched.val().get_bit(1), is_read);
        allocator.tick();
        assert_eq!(allocator.sources[1].grant.val(), bit::<32>(3));
        assert_eq!(allocator.writes[1].matched.val().get_bit(3), !is_read);
        assert_eq!(allocator.targets[3].promise.val(), !is_read);
        assert!(allocator.targets[3].grant_wanted.val());
    }
}

#[test]
fn many_contenders_take_turns_within_the_shortest_class() {
    let mut priority = bench!(Priority::new(20));
    priority.candidates.next = (1 << 2 | 1 << 7 | 1 << 19).into();
    priority.over.iter_mut().take(2).for_each(|over| over.next = bit(7));
    for (srpt, order) in [(false, [2, 7, 19, 2]), (true, [19, 2, 19, 2])] {
        priority.srpt.next = srpt;
        let winners = order.map(|_| {
            priority.served.next = 0.into();
            priority.tick();
            priority.served.next = priority.winner.val();
            priority.tick();
            priority.served.next.get().ilog2()
        });
        assert_eq!(winners, order);
    }
}

#[test]
fn the_ports_reset_lasts_a_cycle_longer_than_the_switchs_and_each_timer_has_its_period() {
    let mut timers = reset_bench!(Timers::new(&Config::default()));
    timers.settle();
    assert!(timers.timing.val().reset);
    let mut pulses = [0; 4];
    for _ in 0..2048 {
        timers.tick();
        let Timing { reset, often, seldom, turn, .. } = timers.timing.val();
        pulses.iter_mut().zip([reset, often, seldom, turn]).for_each(|(sum, it)| *sum += it as u32);
    }
    assert_eq!(pulses, [4, 64, 2, 8]);
}
