//! The ways of read requests, grants and replies.

use crate::switch::support::*;
use edm_hdl::Config;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::*;
use edm_hdl::wire::{Beat, GrantArgument, Kind, Notice, Opcode, Short, Start, Status, Topic};
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::collections::VecDeque;

#[test]
fn a_requests_body_follows_each_of_its_grants() {
    for (config, _) in pipelines() {
        let mut store = reset_bench!(RequestStore::new(&config));
        store.tag.next = 5.into();
        for (read, beat) in
            [(true, word(1, false)), (false, word(2, false)), (false, word(3, true))]
        {
            store.parsed.next = parsed(|it| (it.read, it.class.request) = (read, true));
            store.beat.next = beat;
            store.tick();
            assert_eq!(store.incomplete.val(), !beat.last);
        }
        store.parsed.next = Parsed::default();
        (store.next_tag.next, store.granted_tag.next) = (5.into(), 5.into());
        for is_void in [false, true, false] {
            store.tick();
            (store.granted.next, store.is_void.next) = (bit(2), is_void);
            let played = [0; 3].map(|_| {
                store.tick();
                store.granted.next = 0.into();
                (store.target.val() == bit::<32>(2)).then(|| store.body.val().get())
            });
            assert_eq!(played, if is_void { [None; 3] } else { [Some(2), Some(3), None] });
        }
    }
}

#[test]
fn a_granted_request_crosses_to_its_target_with_its_initiators_number() {
    let mut crossbar = Bench::unclocked(RequestCrossbar::new(&Config::default()));
    let grant = ChunkGrant { tag: 7.into(), ..ChunkGrant::default() };
    (crossbar.inputs[3].granted.next, crossbar.inputs[3].grant.next) = (bit(1), grant);
    (crossbar.inputs[0].target.next, crossbar.inputs[0].body.next) = (bit(2), 9.into());
    crossbar.settle();
    let seen = [1, 2].map(|port| {
        let output = &crossbar.outputs[port];
        let (tag, initiator) = (output.grant.val().tag.get(), output.initiator.val().get());
        (output.valid.val(), tag, initiator, output.body_valid.val(), output.body.val().get())
    });
    assert_eq!(seen, [(true, 7, 3, false, 0), (false, 0, 0, true, 9)]);
}

#[test]
fn grants_and_requests_leave_in_order_and_are_numbered_as_they_do() {
    let mut queue = reset_bench!(GrantQueue::new(&Config::default()));
    let chunk = |is_void| if is_void { 0x7FF.into() } else { 2.into() };
    let grant = |is_void| ChunkGrant { tag: 4.into(), chunk: chunk(is_void), is_void, ..0.into() };
    (queue.write_valid.next, queue.write.next) = (true, grant(false));
    queue.tick();
    queue.write_valid.next = false;
    for is_void in [false, true] {
        (queue.read.valid.next, queue.read.grant.next) = (true, grant(is_void));
        queue.read.initiator.next = 3.into();
        queue.tick();
        (queue.read.valid.next, queue.read.grant.next) = (false, 0.into());
        queue.read.initiator.next = 0.into();
        for body in [8, 9].into_iter().filter(|_| !is_void) {
            (queue.read.body_valid.next, queue.read.body.next) = (true, body.into());
            queue.tick();
        }
        (queue.read.body_valid.next, queue.read.body.next) = (false, 0.into());
    }

    (queue.grants.ready.next, queue.requests.ready.next) = (true, true);
    let (mut grants, mut beats) = (vec![], vec![]);
    for _ in 0..8 {
        let GrantArgument { ticket, chunk, .. } = queue.grants.data.val().argument.into();
        grants.extend(queue.grants.valid.val().then_some((ticket.get(), chunk.get())));
        beats.extend(queue.requests.valid.val().then(|| queue.requests.data.val()));
        queue.tick();
    }
    let request = Start { tag: 4.into(), chunk: 2.into(), ..start(Opcode::Read, 3, 1, 1) };
    assert_eq!(beats, [first(request), word(8, false), word(9, true)]);
    assert_eq!((grants, queue.next_ticket.val().get()), (vec![(0, 2), (2, 0x7FF)], 3));
}

#[test]
fn a_reply_goes_on_to_the_node_that_it_names_and_the_switch_answers_what_it_can_itself() {
    let mut queue = reset_bench!(ReplyQueue::new(&Config::default()));
    (queue.port_number.next, queue.links_up.next) = (1.into(), 0b0111.into());
    queue.out.ready.next = true;
    let notice = |topic| Notice { topic, ..Notice::default() }.pack() as usize;
    let mut pass = |kind, node: usize, argument: usize, queued: usize| {
        queue.parsed.next = parsed(|it| {
            (it.class.reply, it.class.notice) = (kind == Kind::Ack, kind == Kind::Extended);
            it.unreachable = kind == Kind::Notify;
        });
        queue.short.next =
            Short { kind, node: node.into(), tag: 6.into(), argument: argument.into() };
        (queue.peer.next, queue.queued.next) = (bit::<32>(node) & 15, queued.into());
        queue.tick();
        let dropped = queue.dropped.val();
        queue.parsed.next = Parsed::default();
        queue.tick();
        assert_eq!(queue.out.valid.val(), !dropped);
        let Reply { message, destination } = queue.out.data.val();
        let code = message.argument.index() & 15;
        (!dropped).then(|| (destination.get().ilog2(), message.kind, message.node.get(), code))
    };
    let (probe, hello) = (notice(Topic::Probe), notice(Topic::Hello));
    assert_eq!(pass(Kind::Ack, 2, 5, 0), Some((2, Kind::Ack, 2, 5)));
    assert_eq!(pass(Kind::Ack, 9, 5, 0), None);
    assert_eq!(pass(Kind::Notify, 9, 5, 0), Some((1, Kind::Ack, 9, Status::Unreachable as usize)));
    assert_eq!(pass(Kind::Extended, 2, probe, 0), Some((2, Kind::Extended, 2, probe)));
    assert_eq!(
        pass(Kind::Extended, 2, probe, 4),
        Some((1, Kind::Extended, 2, notice(Topic::Queued)))
    );
    assert_eq!(pass(Kind::Extended, 2, hello, 0), Some((2, Kind::Extended, 2, hello)));
    assert_eq!(
        pass(Kind::Extended, 3, hello, 0),
        Some((1, Kind::Extended, 3, notice(Topic::Closed)))
    );
}

#[test]
fn every_reply_crosses_once_in_its_sources_order_and_names_that_source_unless_it_goes_back() {
    const EACH: usize = 40;
    const NAMED: usize = 700;
    let (mut random, mut crossbar) =
        (seeded(130), reset_bench!(ReplyCrossbar::new(&Config::default())));
    let destinations = [0; 4].map(|_| [0; EACH].map(|_| random.gen_range(0..4)));
    let (mut sent, mut received) = ([0; 4], vec![]);
    for _ in 0..700 {
        for port in 0..4 {
            let message = Short { node: NAMED.into(), tag: sent[port].into(), ..Short::default() };
            crossbar.inputs[port].valid.next = sent[port] < EACH;
            crossbar.inputs[port].data.next =
                Reply { message, destination: bit(destinations[port][sent[port] % EACH]) };
            crossbar.outputs[port].ready.next = random.gen_bool(0.6);
        }
        crossbar.settle();
        for port in 0..4 {
            sent[port] += usize::from(crossbar.inputs[port].ready.val());
            let (output, message) = (&crossbar.outputs[port], crossbar.outputs[port].data.val());
            let moves = output.valid.val() && output.ready.next;
            received.extend(moves.then_some((port, message.node.index(), message.tag.index())));
        }
        crossbar.tick();
    }
    received.sort_by_key(|(to, from, _)| (*to, *from));
    let all = (0..4).flat_map(|from| (0..EACH).map(move |at| (destinations[from][at], from, at)));
    let named = |(to, from, at)| (to, if to == from { NAMED } else { from }, at);
    let mut expected: Vec<_> = all.map(named).collect();
    expected.sort();
    assert_eq!(received, expected);
}

#[test]
fn a_beat_queue_holds_its_whole_depth_and_shows_its_oldest_beat_from_the_cycle_after_it_came() {
    let (mut random, mut held, mut fullest) = (seeded(103), VecDeque::new(), 0);
    let mut queue = reset_bench!(BeatQueue::new(8));
    for cycle in 0..600 {
        let push = held.len() < 8 && random.gen_bool([0.2, 0.5, 0.9][cycle / 200]);
        let beat = Beat { data: Word::new(random.r#gen()), first: random.r#gen(), last: false };
        (queue.push.next, queue.push_data.next) = (push, beat);
        queue.out.ready.next = random.gen_bool(0.5);
        held.drain(..usize::from(queue.out.ready.next && !held.is_empty()));
        held.extend(push.then_some(beat));
        fullest = fullest.max(held.len());
        queue.tick();
        assert_eq!(queue.out.valid.val().then(|| queue.out.data.val()), held.front().copied());
    }
    assert_eq!(fullest, 8);
}
