//! The blocks that take one round from its announcement to its last answer.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_hdl::prelude::*;
use edm_hdl::wire::{Kind, Opcode, ReceiptArgument, Short, Start, Status};
use edm_testbench::Bench;

const TAG: usize = 2;
const PEER: usize = 5;
const GENERATION: usize = 0x13;

/// A write of 70 words, so three chunks, and its round.
fn record(writes: &mut ContextWritesSink) {
    let (span, last) = (69.into(), 2.into());
    writes.command.next =
        Command { opcode: Opcode::Write, node: PEER.into(), span, last, ..0.into() };
    writes.round.next =
        Round { last, span, generation: GENERATION.into(), stamp: true, ..0.into() };
    (writes.command_valid.next, writes.command_tag.next) = (true, TAG.into());
    (writes.round_valid.next, writes.round_tag.next) = (true, TAG.into());
}

#[test]
fn a_read_is_announced_by_its_request_a_short_write_by_itself_and_the_rest_by_a_notify() {
    let mut issue = reset_bench!(Issue::new(&Config::default()));
    let path = Path { is_up: true, ..0.into() };
    (issue.paths.next, issue.stripes.valid.next) =
        (PathUpdate { valid: true, path, ..0.into() }, true);
    issue.ticks(2);
    for (is_read, is_short, may_be_eager, expected) in [
        (true, false, true, [true, false, false]),
        (false, true, true, [false, true, false]),
        (false, true, false, [false, false, true]),
        (false, false, true, [false, false, true]),
    ] {
        issue.stripes.stripe.next = Stripe { is_read, is_short, ..0.into() };
        issue.may_be_eager.next = may_be_eager;
        issue.settle();
        let offers = [issue.request.valid.val(), issue.eager.valid.val(), issue.notify.valid.val()];
        assert!(offers == expected && !issue.stripes.ready.val());
    }
    issue.paths.next.path.is_up = false;
    issue.ticks(2);
    let is_parked = issue.stripes.ready.val() && issue.writes.round.val().is_parked;
    assert!(is_parked && !issue.notify.valid.val(), "with no path");
}

#[test]
fn a_grant_gives_its_chunk_unless_it_is_of_another_round_or_past_the_last() {
    let mut check = reset_bench!(GrantCheck::new(&Config::default()));
    record(&mut check.writes);
    (check.held.next, check.chunk.ready.next) = (Word::new(1 << TAG), true);
    check.tick();
    for (chunk, round, blocks) in [(0, 3, Some(33)), (2, 3, Some(7)), (3, 3, None), (0, 2, None)] {
        let grant = Grant { tag: TAG.into(), chunk: chunk.into(), round: round.into(), ..0.into() };
        (check.grant.valid.next, check.grant.data.next) = (true, grant);
        let offered = watch!(check, 2, check.chunk.valid.val().then(|| check.chunk.data.val()));
        assert_eq!(offered.first().map(|message| message.blocks.get()), blocks, "{grant:?}");
    }
}

#[test]
fn the_fetcher_asks_for_each_word_of_a_granted_chunk_before_the_sender_takes_it() {
    let mut fetcher = reset_bench!(Fetcher::new(&Config::default()));
    let chunk = Message { opcode: Opcode::Write, chunk: 2.into(), blocks: 4.into(), ..0.into() };
    (fetcher.granted.valid.next, fetcher.granted.data.next) = (true, chunk);
    (fetcher.usable.next, fetcher.fetch.ready.next) = (Word::ones(64), true);
    let offsets = watch!(fetcher, 8, fetcher.fetch.valid.val().then(|| fetcher.fetch.offset.val()));
    assert_eq!(offsets, [64, 65, 66]);
    assert!(fetcher.write.valid.val() && !fetcher.granted.ready.val());
    assert_eq!(fetcher.write.data.val(), chunk);
    fetcher.usable.next = 0.into();
    fetcher.tick();
    assert!(fetcher.write.data.val().is_void, "its operation has timed out");
}

#[test]
fn with_no_switch_the_rounds_get_a_chunk_each_in_turn() {
    let mut local = reset_bench!(LocalGrant::new(&Config::default()));
    (local.has_chunk_credit.next, local.is_live.next) = (true, true);
    for tag in [1, 2] {
        (local.runs.valid.next, local.runs.data.next) = (true, Run { tag: tag.into(), ..0.into() });
        local.tick();
    }
    (local.runs.valid.next, local.grant.ready.next) = (false, true);
    let grants = watch!(local, 30, local.grant.valid.val().then(|| local.grant.data.val()), {
        local.is_last.next = local.grant.data.val().chunk == 1
    });
    let grants: Vec<_> = grants.iter().map(|grant| (grant.tag.get(), grant.chunk.get())).collect();
    assert_eq!(grants, [(1, 0), (2, 0), (1, 1), (2, 1)]);
}

/// What the tracker makes of these acknowledgements, as chunk and round: how it ends, and its holes.
fn track(acks: &[(usize, usize)]) -> (Vec<Status>, Vec<(u64, u64)>) {
    let mut tracker = reset_bench!(Tracker::new(&Config::default()));
    record(&mut tracker.writes);
    tracker.held.next = Word::new(1 << TAG);
    (tracker.arrival.upcoming_tag.next, tracker.arrival.tag.next) = (TAG.into(), TAG.into());
    tracker.ticks(2);
    let (mut endings, mut holes) = (vec![], vec![]);
    for ack in acks.iter().map(Some).flat_map(|ack| [ack, None, None]) {
        let &(chunk, round) = ack.unwrap_or(&(0, 0));
        let (status, chunk, round) = (Status::Placed, chunk.into(), round.into());
        let argument = ReceiptArgument { status, round, chunk }.into();
        let arrival = &mut tracker.arrival;
        arrival.short.next =
            Short { kind: Kind::Ack, node: PEER.into(), tag: TAG.into(), argument };
        (arrival.short_valid.next, arrival.class.next.reply) = (ack.is_some(), ack.is_some());
        tracker.tick();
        endings.extend(tracker.finish_valid.val().then(|| tracker.finish.val().status));
        let hole = tracker.hole.val();
        holes.extend(tracker.hole_valid.val().then(|| (hole.first.get(), hole.last.get())));
    }
    (endings, holes)
}

#[test]
fn a_round_ends_once_with_its_last_answer_unless_it_has_a_hole() {
    assert_eq!(track(&[(0, 3), (1, 3), (2, 3), (2, 3)]), (vec![Status::Placed], vec![]));
    assert_eq!(track(&[(0, 3), (2, 3)]), (vec![], vec![(1, 1)]));
    assert_eq!(track(&[(0, 3), (1, 3), (2, 2)]), (vec![], vec![]), "the last is of another round");
}

#[test]
fn read_data_stops_at_the_end_of_its_chunk_and_has_the_strobes_of_its_transfer() {
    let mut data = reset_bench!(ReadData::new(&Config::default()));
    let (first_lane, last_lane) = (1.into(), 2.into());
    data.command.next = Command { span: 1.into(), first_lane, last_lane, ..0.into() };
    (data.held.next, data.accepts.next, data.arrival.opened.next) = (1.into(), true, true);
    data.arrival.start.next = Start { opcode: Opcode::Response, ..0.into() };
    data.tick();
    (data.arrival.opened.next, data.arrival.word_valid.next) = (false, true);
    let seen =
        |data: &Bench<ReadData>| (data.rdata.offset.val().get(), data.rdata.strobe.val().get());
    assert_eq!(
        watch!(data, 6, data.rdata.valid.val().then(|| seen(&data))),
        [(0, 0xFE), (1, 0x07)]
    );
    assert!(data.is_whole.val());
}

#[test]
fn a_stripe_shows_life_from_its_grant_until_its_chunk_is_taken_on() {
    let mut activity =
        Bench::new(Activity::new(&Config::default()), |it, level| it.clock.next = level);
    (activity.arrival.class.next.grant, activity.arrival.tag.next) = (true, TAG.into());
    activity.tick();
    activity.arrival.class.next.grant = false;
    activity.ticks(20);
    assert_eq!(activity.active.val(), 1 << TAG);
    activity.loaded.next = TagEvent { valid: true, tag: TAG.into() };
    activity.tick();
    assert_eq!(activity.active.val(), 0);
}

/// One retry period, and the engine's visit to tag 0 in it. Tells whether that is to be probed, and tried again.
fn visit(timer: &mut Bench<RetryTimer>) -> (bool, bool) {
    for step in 0..9 {
        (timer.period.next, timer.sweeps.next) = (step == 0, step == 1);
        (timer.load.next, timer.count.next) = (step == 2, step == 6);
        timer.tick();
    }
    (timer.alarm.val().probes, timer.alarm.val().retries)
}

#[test]
fn a_silent_stripe_is_probed_twice_and_then_tried_again() {
    let mut timer = reset_bench!(RetryTimer::new(&Config::default()));
    (timer.starting.next, timer.is_up.next) = (1.into(), true);
    timer.tick();
    timer.starting.next = 0.into();
    let (quiet, probes, retries) = ((false, false), (true, false), (false, true));
    assert_eq!([0; 5].map(|_| visit(&mut timer)), [quiet, probes, probes, quiet, retries]);
    timer.active.next = 1.into();
    assert_eq!(visit(&mut timer), quiet, "after a sign of life");
}
