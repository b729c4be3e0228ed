//! The initiator's blocks that serve all planes.

use edm_hdl::Config;
use edm_hdl::node::Operation;
use edm_hdl::node::inner::*;
use edm_hdl::prelude::*;
use edm_hdl::wire::Status;
use edm_testbench::{Bench, seeded};
use rand::Rng;

fn commands() -> Bench<Commands> {
    let mut commands = reset_bench!(Commands::new(&Config::default()));
    (commands.link_up.next, commands.usable.next) = (true, Word::ones(64));
    (commands.stripes.ready.next, commands.refusal.ready.next) = (true, true);
    commands
}

/// The stripe that a command becomes, or the status that refuses it.
fn give(
    commands: &mut Bench<Commands>,
    (op, node): (Operation, usize),
    address: usize,
    length: usize,
) -> Result<Stripe, Status> {
    let cmd = &mut commands.cmd;
    (cmd.valid.next, cmd.op.next, cmd.node.next) = (true, op, node.into());
    (cmd.address.next, cmd.length.next) = (address.into(), length.into());
    commands.tick();
    commands.cmd.valid.next = false;
    let (stripes, refusal) = (&commands.stripes, &commands.refusal);
    assert_ne!(stripes.valid.val(), refusal.valid.val());
    let outcome =
        stripes.valid.val().then(|| stripes.stripe.val()).ok_or(refusal.data.val().status);
    commands.tick();
    outcome
}

#[test]
fn a_commands_span_and_last_lane_follow_from_its_address_and_length() {
    let (mut random, mut commands) = (seeded(130), commands());
    let edges = [1, 7, 8, 9, 64, 65, 4096, 65_529, 65_536];
    let lengths = edges.into_iter().chain([0; 20].map(|_| random.gen_range(1..=65_536)));
    for (length, lane) in lengths.flat_map(|length| (0..8).map(move |lane| (length, lane))) {
        let stripe = give(&mut commands, (Operation::Write, 1), 0x100 + lane, length).unwrap();
        let last = lane + length - 1;
        let found = (stripe.span.index(), stripe.command.last_lane.index(), stripe.is_short);
        assert_eq!(found, (last / 8, last % 8, length <= 64), "{length} B from lane {lane}");
    }
}

#[test]
fn a_command_that_cant_be_carried_is_refused_with_its_cause() {
    use Operation::*;
    let mut commands = commands();
    for (what, address, length, refusal) in [
        ((Read, 1), 0, 0, Some(Status::Denied)),
        ((Read, 1), 0, 65_537, Some(Status::Denied)),
        ((Reserved9, 1), 0, 8, Some(Status::Denied)),
        ((Swap, 1), 4, 8, Some(Status::Denied)),
        ((Swap, 1), 4, 4, None),
        ((Read, 16), 0, 8, Some(Status::Unreachable)),
    ] {
        assert_eq!(give(&mut commands, what, address, length).err(), refusal, "{what:?}");
    }
}

#[test]
fn completions_wait_in_order_and_a_tag_is_owned_until_the_user_has_taken_its_own() {
    let mut queue = reset_bench!(Completions::new(&Config::default()));
    for tag in [3, 5] {
        queue.started.next = TagEvent { valid: true, tag: tag.into() };
        queue.tick();
    }
    queue.started.next.valid = false;
    for tag in [5, 3] {
        queue.finish_valid.next = true;
        queue.finish.next = Completion { tag: tag.into(), status: Status::Placed };
        queue.tick();
    }
    queue.finish_valid.next = false;
    queue.ticks(4);
    assert_eq!(queue.owned.val(), 0b10_1000);
    queue.done.ready.next = true;
    let tags = watch!(queue, 8, queue.done.valid.val().then(|| queue.done.tag.val().get()));
    assert_eq!((tags, queue.owned.val().get()), (vec![5, 3], 0));
}

#[test]
fn each_operation_has_the_next_count_and_two_timeouts_in_a_row_renew_the_session() {
    let mut counts = reset_bench!(Counts::new(&Config::default()));
    let (node, tag) = (7.into(), 2.into());
    (counts.upcoming.next, counts.node.next) = (Name { node, tag }, node);
    for (count, is_timeout, renews) in [(0, false, false), (1, true, false), (2, true, true)] {
        counts.ticks(2);
        assert_eq!(counts.count.val(), count);
        counts.started.next = TagEvent { valid: true, tag };
        counts.tick();
        counts.started.next.valid = false;
        let completion = Completion { tag, status: Status::Unknown };
        counts.retired.next = Retirement { valid: true, completion, is_timeout, ..0.into() };
        counts.tick();
        counts.retired.next.valid = false;
        assert_eq!(counts.calls.valid.val(), renews);
    }
    assert_eq!(
        (counts.calls.data.val().kind, counts.calls.data.val().node),
        (CallKind::Renew, node)
    );
}
