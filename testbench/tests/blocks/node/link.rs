//! A node's end of a cable.

use edm_hdl::node::inner::*;
use edm_hdl::wire::{
    Beat, CreditArgument, GrantArgument, Kind, NODE_NUMBERS, Opcode, Short, Start,
};
use edm_hdl::{Config, Pipeline};
use edm_testbench::Bench;

/// What node 3 sends for a write of two words to node 7, and a read request that waits beside it.
fn two_messages() -> Vec<Beat> {
    let mut sender = reset_bench!(Sender::new(&Config::default()));
    let to = |opcode, tag: usize, blocks: usize| Message {
        opcode,
        node: 7.into(),
        tag: tag.into(),
        blocks: blocks.into(),
        ..0.into()
    };
    let requests = &mut sender.requests;
    (requests.write.next, requests.read.next) = (to(Opcode::Write, 9, 3), to(Opcode::Read, 4, 1));
    (requests.write_valid.next, requests.read_valid.next) = (true, true);
    (requests.word_valid.next, requests.word.next) = (true, 0xABCD.into());
    (sender.node_id.next, sender.out.ready.next) = (3.into(), true);
    watch!(sender, 9, sender.out.valid.val().then(|| sender.out.data.val()))
}

#[test]
fn the_sender_gives_writes_and_requests_turns_with_no_gap() {
    let beats = two_messages();
    let starts = beats.iter().filter(|beat| beat.first).map(|beat| Start::from(beat.data).opcode);
    assert_eq!(starts.collect::<Vec<_>>(), [Opcode::Write, Opcode::Read]);
    assert_eq!(
        beats.iter().map(|beat| u8::from(beat.last)).collect::<Vec<_>>(),
        [0, 0, 0, 0, 1, 0, 0, 1]
    );
}

/// The tag of each message that node 7 receives, and whether its CRC holds, if they come from `source`.
fn receive(config: &Config, source: usize, beats: &[Beat]) -> Vec<(u64, bool)> {
    let mut receiver = reset_bench!(Receiver::new(config));
    receiver.node_id.next = 7.into();
    let relayed = |beat: &Beat| match beat.first {
        true => Beat { data: Start { node: source.into(), ..beat.data.into() }.into(), ..*beat },
        false => *beat,
    };
    let mut endings = vec![];
    for (at, beat) in beats.iter().map(relayed).enumerate() {
        (receiver.beat_valid.next, receiver.beat.next) = (true, beat);
        receiver.next_block.next = beats.get(at + 1).map_or(0.into(), |next| next.data);
        receiver.tick();
        let arrival = &receiver.arrival;
        endings
            .extend(arrival.ended.val().then(|| (arrival.tag.val().get(), arrival.intact.val())));
    }
    endings
}

#[test]
fn the_receiver_finds_intact_only_what_came_unchanged_from_its_sender() {
    let shallow = Config::default().with(|it| it.pipeline = Pipeline::Shallow).unwrap();
    for config in [Config::default(), shallow] {
        let mut beats = two_messages();
        assert_eq!(receive(&config, 3, &beats), [(9, true), (4, true)]);
        assert_eq!(receive(&config, 2, &beats), [(9, false), (4, false)]);
        beats[2].data = beats[2].data ^ 0x10;
        assert_eq!(receive(&config, 3, &beats), [(9, false), (4, true)]);
    }
}

#[test]
fn a_response_does_not_pass_a_grant_that_came_before_its_request() {
    let mut fifo = reset_bench!(GrantFifo::new(&Config::default()));
    fifo.arrival.short.next.argument = GrantArgument { ticket: 4.into(), ..0.into() }.into();
    fifo.request.next.ticket = 5.into();
    for is_grant in [true, false] {
        (fifo.arrival.class.next.grant, fifo.request_valid.next) = (is_grant, !is_grant);
        fifo.tick();
    }
    (fifo.request_valid.next, fifo.response.ready.next) = (false, true);
    fifo.ticks(6);
    assert!(fifo.grant.valid.val() && !fifo.response.valid.val());
    assert_eq!(fifo.grant.data.val().ticket, 4);
    fifo.grant.ready.next = true;
    let ticket = |fifo: &Bench<GrantFifo>| fifo.response.data.val().ticket.get();
    assert_eq!(watch!(fifo, 6, fifo.response.valid.val().then(|| ticket(&fifo))), [5]);
}

#[test]
fn a_node_answers_the_switchs_credit_and_reports_freed_room_in_batches() {
    let mut room = reset_bench!(RoomCredits::new(&Config::default()));
    (room.link_up.next, room.out.ready.next, room.is_fifo_empty.next) = (true, true, true);
    room.short.next = Short { kind: Kind::Credit, tag: 5.into(), ..0.into() };
    let mut after = |is_asked, is_seen, is_freed| {
        (room.short_valid.next, room.chunk_seen.next) = (is_asked, is_seen);
        room.chunk_freed.next = is_freed;
        let limit =
            |room: &Bench<RoomCredits>| CreditArgument::from(room.out.data.val().argument).chunks;
        watch!(room, 6, room.out.valid.val().then(|| limit(&room).get()), {
            (room.short_valid.next, room.chunk_seen.next, room.chunk_freed.next) =
                Default::default()
        })
    };
    assert_eq!(after(true, false, false), [8]);
    assert!((0..3).all(|_| after(false, true, false).is_empty()));
    assert_eq!([0; 3].map(|_| after(false, false, true)), [vec![], vec![10], vec![11]]);
}

#[test]
fn after_an_outage_the_window_is_shut_until_the_grant_fifo_has_emptied() {
    let mut room = reset_bench!(RoomCredits::new(&Config::default()));
    (room.link_up.next, room.out.ready.next, room.short_valid.next) = (true, true, true);
    room.short.next = Short { kind: Kind::Credit, tag: 5.into(), ..0.into() };
    room.tick();
    room.short_valid.next = false;
    let window =
        |room: &Bench<RoomCredits>| CreditArgument::from(room.out.data.val().argument).window;
    for (is_empty, expected) in [(false, vec![0]), (true, vec![8]), (false, vec![])] {
        room.is_fifo_empty.next = is_empty;
        assert_eq!(watch!(room, 10, room.out.valid.val().then(|| window(&room).get())), expected);
    }
}

#[test]
fn a_nodes_own_place_is_free_once_all_that_was_ahead_of_it_has_left() {
    for (is_request, level) in [(false, 3), (true, 5)] {
        let mut place = reset_bench!(OwnPlace::new(&Config::default()));
        (place.chunk_level.next, place.request_level.next) = (3.into(), 5.into());
        (place.taken.next, place.is_request.next) = (true, is_request);
        place.tick();
        place.taken.next = false;
        for _ in 0..level {
            // The other kind leaves in every cycle, and doesn't count.
            (place.chunk_freed.next, place.responded.next) = (is_request, !is_request);
            place.ticks(2);
            assert!(!place.is_free.val());
            (place.chunk_freed.next, place.responded.next) = (true, true);
            place.tick();
        }
        place.tick();
        assert!(place.is_free.val());
    }
}

#[test]
fn a_node_takes_its_id_from_a_switch_and_keeps_its_own_with_another_node() {
    let mut detector = Bench::new(PeerDetector::default(), |it, level| it.clock.next = level);
    (detector.given_id.next, detector.link_up.next) = (4.into(), true);
    for (greeted_as, expected) in [(9, (false, 9)), (NODE_NUMBERS + 9, (true, 4))] {
        detector.far_number.next = greeted_as.into();
        detector.ticks(2);
        assert_eq!((detector.ends.val().is_direct, detector.ends.val().own.get()), expected);
    }
}

#[test]
fn a_message_that_a_node_sends_itself_comes_back_in_its_own_name() {
    let write = |own: usize, far: usize, beat: Beat| {
        let mut writer = Bench::unclocked(SourceWriter::new());
        writer.ends.next = Ends { is_direct: true, is_up: true, own: own.into(), far: far.into() };
        writer.beat.next = beat;
        writer.settle();
        writer.written_beat.val()
    };
    let start = Start { node: 4.into(), ..0.into() };
    let sent = write(4, 9, Beat { data: start.into(), first: true, last: false });
    let mut queue = reset_bench!(LoopbackQueue::new(&Config::default()));
    (queue.valid.next, queue.block.next.beat) = (true, sent);
    queue.tick();
    assert!(queue.beats.valid.val() && !queue.shorts.valid.val());
    assert_eq!(Start::from(write(9, 4, queue.beats.data.val()).data), start);
}

#[test]
fn eager_writes_pause_for_256_cycles_after_a_long_chunk() {
    let mut pause = reset_bench!(EagerPause::default());
    for (blocks, cycles) in [(11, 0), (12, 256)] {
        pause.blocks.next = blocks.into();
        let paused =
            watch!(pause, 300, pause.is_paused.val().then_some(()), pause.blocks.next = 0.into());
        assert_eq!(paused.len(), cycles);
    }
}
