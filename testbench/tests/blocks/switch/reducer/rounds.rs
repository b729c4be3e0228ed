//! The blocks that count rounds, each alone.

use edm_hdl::node::RoundCounter;
use edm_hdl::switch::{GroupRound, PortRound};
use edm_hdl::wire::{Past, Stamp};
use edm_testbench::Bench;

const LAST_ROUND: usize = (1 << 20) - 1;

/// Holds these inputs high for one cycle.
macro_rules! pulse {
    ($bench:ident: $($input:ident),+) => {{
        $($bench.$input.next = true;)+
        $bench.tick();
        $($bench.$input.next = false;)+
    }};
}

fn counter() -> Bench<RoundCounter> {
    let mut counter = Bench::new(RoundCounter::default(), |it, level| it.clock.next = level);
    pulse!(counter: reset);
    counter
}

#[test]
fn a_node_counts_the_commands_that_never_start_and_keeps_its_count_through_a_reset() {
    let mut counter = counter();
    pulse!(counter: counts, starts);
    assert_eq!((counter.stamp.val().round.index(), counter.stamp.val().was_reset), (1, false));
    pulse!(counter: counts);
    assert_eq!(counter.stamp.val().round, 1);
    pulse!(counter: counts, reset);
    pulse!(counter: counts, starts);
    let stamp = counter.stamp.val();
    assert_eq!((stamp.round.index(), stamp.was_reset, stamp.past), (4, true, Past::New));
    pulse!(counter: succeeds);
    let stamp = counter.stamp.val();
    assert_eq!(
        (counter.at_reset.val().index(), stamp.was_reset, stamp.past),
        (3, false, Past::Met)
    );
}

#[test]
fn a_node_resumes_once_and_counts_on_from_a_new_number() {
    let mut counter = counter();
    counter.told.next = LAST_ROUND.into();
    pulse!(counter: counts, starts, resumes, is_restart);
    pulse!(counter: resumes);
    let stamp = counter.stamp.val();
    assert_eq!((stamp.round.index(), stamp.was_reset, stamp.past), (0, true, Past::Counted));
    assert_eq!(counter.at_reset.val(), LAST_ROUND);
    pulse!(counter: counts);
    counter.told.next = 50.into();
    pulse!(counter: renumbers);
    pulse!(counter: is_cut_off);
    pulse!(counter: starts);
    assert_eq!((counter.stamp.val().round.index(), counter.stamp.val().is_renumbered), (51, true));
    pulse!(counter: is_refused);
    assert!(!counter.stamp.val().is_renumbered);
}

#[test]
fn a_port_numbers_a_new_members_commands_from_its_admission_until_it_takes_that_up() {
    let mut port = Bench::new(PortRound::default(), |it, level| it.clock.next = level);
    let stamp = |round: usize, is_renumbered| Stamp {
        round: round.into(),
        is_renumbered,
        ..Stamp::default()
    };
    // Outside a group that does nothing, it keeps its node's count.
    port.stamp.next = stamp(3, false);
    pulse!(port: joins);
    port.group.next.closed = 9.into();
    port.ticks(2);
    assert_eq!((port.count.val().round.index(), port.is_foreign.val()), (3, false));
    port.group.next.is_waiting = true;
    port.ticks(2);
    port.is_member.next = true;
    (port.group.next.closed, port.group.next.open) = (10.into(), 11.into());
    for round in [10, 11] {
        pulse!(port: joins);
        assert_eq!((port.count.val().round.index(), port.is_foreign.val()), (round, true));
    }
    port.stamp.next = stamp(11, true);
    pulse!(port: joins);
    let count = port.count.val();
    assert!(count.is_current && count.is_trusted && !count.has_missed);
    pulse!(port: leaves);
    assert_eq!((port.count.val().round.index(), port.count.val().is_trusted), (11, false));
}

/// A group of three ports, whose `is_current` follows the open round.
struct Group(Bench<GroupRound>);

impl Group {
    fn new() -> Self {
        let mut group = Bench::new(GroupRound::new(3), |it, level| it.clock.next = level);
        group.members.next = 0b111.into();
        Self(group)
    }

    fn bring(&mut self, port: usize, round: usize, past: Past, at_reset: Option<usize>) {
        let count = &mut self.0.ports[port].next;
        (count.round, count.past, count.is_trusted) = (round.into(), past, at_reset.is_none());
        count.at_reset = at_reset.unwrap_or(0).into();
        self.0.waiting.next = self.0.waiting.next | 1 << port;
    }

    /// Runs for three visits to each port, and gives those that were late, renumbered and refused.
    fn judge(&mut self) -> [usize; 3] {
        let (group, mut seen) = (&mut self.0, [0; 3]);
        for _ in 0..40 {
            let open = group.count.val().open;
            group.ports.iter_mut().for_each(|port| port.next.is_current = port.next.round == open);
            group.tick();
            let masks = [&group.late, &group.renumbered, &group.refused].map(|it| it.val().index());
            seen.iter_mut().zip(masks).for_each(|(seen, mask)| *seen |= mask);
        }
        seen
    }
}

#[test]
fn the_member_that_is_furthest_ahead_opens_the_round_even_across_the_wrap() {
    let mut group = Group::new();
    for (port, round) in [LAST_ROUND, 1, LAST_ROUND - 5].into_iter().enumerate() {
        group.bring(port, round, Past::Met, None);
    }
    assert_eq!(group.judge(), [0b101, 0, 0]);
    assert!(!group.0.may_begin.val());
    [0, 2].into_iter().for_each(|port| group.bring(port, 1, Past::Met, None));
    assert_eq!(group.judge(), [0; 3]);
    assert!(group.0.may_begin.val());
}

#[test]
fn neither_a_node_with_no_past_nor_a_former_member_holds_the_count() {
    let mut group = Group::new();
    group.bring(0, 90, Past::New, None);
    group.judge();
    group.bring(1, 7, Past::Met, None);
    assert_eq!((group.judge(), group.0.count.val().open.index()), ([0, 0b001, 0], 7));
    group.bring(2, 50, Past::Met, None);
    group.judge();
    (group.0.members.next, group.0.waiting.next) = (0b011.into(), 0b011.into());
    group.judge();
    assert_eq!(group.0.count.val().open, 7);
}

#[test]
fn counts_that_cannot_be_compared_meet_only_in_barriers() {
    let mut group = Group::new();
    for (port, (round, at_reset)) in [(6, 5), (6, 4), (5, 4)].into_iter().enumerate() {
        assert_eq!(group.judge(), [0; 3]);
        group.bring(port, round, Past::Met, Some(at_reset));
    }
    group.0.barriers.next = 0b100.into();
    assert_eq!(group.judge(), [0, 0, 0b011]);
    group.0.barriers.next = 0b111.into();
    assert_eq!(group.judge(), [0, 0b100, 0]);
    group.bring(2, 6, Past::Met, Some(4));
    group.judge();
    assert!(group.0.may_begin.val());
    group.0.barriers.next = 0.into();
    group.judge();
    assert!(!group.0.may_begin.val());
}
