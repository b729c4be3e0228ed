//! The initiator's limits and rules.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_testbench::Bench;

/// Ticks until tag 2 is exhausted, and until it expires, if it sends a chunk again after each of the first few.
fn ticks_until_its_end(repeats: usize) -> (usize, usize) {
    let mut timeouts =
        reset_bench!(Timeouts::new(&Config::default().with(|it| it.tags = 4).unwrap()));
    let event = TagEvent { valid: true, tag: 2.into() };
    (timeouts.started.next, timeouts.is_repeat[0].next) = (event, true);
    timeouts.tick();
    timeouts.started.next.valid = false;
    let mut exhausted = None;
    for ticks in 1..30 {
        timeouts.tick.next = true;
        Bench::tick(&mut timeouts);
        timeouts.tick.next = false;
        timeouts.ticks(14);
        if timeouts.exhausted.val().get_bit(2) {
            exhausted.get_or_insert(ticks);
        }
        if timeouts.expiry.valid.val() {
            assert!(timeouts.expiry.data.val().tag == 2 && !timeouts.usable.val().any());
            return (exhausted.unwrap(), ticks);
        }
        timeouts.sent[0].next = TagEvent { valid: ticks <= repeats, ..event };
        Bench::tick(&mut timeouts);
        timeouts.sent[0].next.valid = false;
    }
    panic!("it never expires")
}

#[test]
fn an_operation_is_tried_for_seven_ticks_and_ends_eight_after_its_last_chunk() {
    assert_eq!([0, 5].map(ticks_until_its_end), [(7, 8), (7, 13)]);
}

#[test]
fn the_policy_gives_up_only_what_cant_succeed() {
    let mut policy =
        Bench::new(RetryPolicy::new(&Config::default()), |block, level| block.clock.next = level);
    let up = Path { is_open: true, is_up: true, epoch: 1.into(), ..0.into() };
    let (down, renewed) = (Path { is_up: false, ..up }, Path { epoch: 2.into(), ..up });
    let absent = Path { is_absent: true, ..down };
    let parked = Round { generation: 0x10.into(), is_parked: true, ..0.into() };
    let sent = Round { was_announced: true, was_sent: true, ..parked };
    policy.link_up.next = true;
    for (round, path, action) in [
        (parked, down, Action::Call),
        (parked, absent, Action::GiveUp),
        (parked, renewed, Action::Repair),
        (sent, absent, Action::Call),
        (sent, up, Action::Repair),
        (sent, renewed, Action::GiveUp),
    ] {
        (policy.round.next, policy.path.next) = (round, path);
        policy.tick();
        assert_eq!(policy.action.val(), action, "{round:?} on {path:?}");
    }
}

#[test]
fn a_path_comes_back_in_its_other_phase_at_once_but_not_twice() {
    let mut rules = Bench::unclocked(PathRules::new(2));
    rules.is_open.next = true;
    rules.path.next = Path { is_up: true, ..0.into() };
    for is_second in [false, true] {
        let phase = rules.path.next.phase;
        for events in [
            PathEvents { is_fenced: true, ..0.into() },
            PathEvents { is_closed: true, closed_phase: phase, ..0.into() },
            PathEvents { is_answered: true, is_confirmed: true, phase: !phase, ..0.into() },
        ] {
            rules.events.next = events;
            rules.settle();
            rules.path.next = rules.changed.val();
        }
        assert_eq!((rules.path.next.phase, rules.path.next.is_up), (!phase, !is_second));
    }
}
