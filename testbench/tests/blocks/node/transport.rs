//! Sessions, and the numbers by which a lost chunk is found.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_hdl::prelude::*;
use edm_hdl::wire::{End, Handshake, Kind, Notice, Opcode, Short, Start, Topic};

#[test]
fn a_hello_opens_a_session_once_and_only_after_the_last_ones_chunks_are_done() {
    let mut acceptor = reset_bench!(Acceptor::new(&Config::default()));
    acceptor.answers.ready.next = true;
    acceptor.ticks(20);
    let mut greet = |epoch: usize, current: usize, has_write| {
        let (epoch, current, topic) = (epoch.into(), current.into(), Topic::Hello);
        let hello =
            Handshake { kind: Kind::Extended, node: 3.into(), topic, epoch, current, ..0.into() };
        (acceptor.notices.valid.next, acceptor.presence[0].next.has_write) = (true, has_write);
        acceptor.notices.data.next.message = Short::unpack(hello.pack());
        let answers = watch!(
            acceptor,
            20,
            acceptor.answers.valid.val().then(|| acceptor.answers.data.val()),
            acceptor.notices.valid.next = false
        );
        answers
            .first()
            .map(|it| (Handshake::unpack(it.message.pack()).topic, it.role == Role::Forget))
    };
    assert_eq!(greet(1, 0, false), Some((Topic::Welcome, true)));
    assert_eq!(greet(1, 0, false), Some((Topic::Closed, false)), "a copy");
    assert_eq!(greet(1, 1, false), Some((Topic::Welcome, false)));
    assert_eq!(greet(2, 1, true), None);
    assert_eq!(greet(2, 1, false), Some((Topic::Welcome, true)));
}

#[test]
fn a_gap_in_a_paths_numbers_names_the_chunks_that_are_missing() {
    let config = Config::default();
    let (mut log, mut detector) =
        (reset_bench!(SendLog::new(&config)), reset_bench!(GapDetector::new(&config)));
    let (node, opcode) = (3.into(), Opcode::Write);
    detector.arrival.start.next = Start { opcode, node, blocks: 2.into(), ..0.into() };
    detector.arrival.intact.next = true;
    for (chunk, is_lost) in [(10, false), (11, true), (12, true), (13, false)] {
        log.current.next = Message { opcode, node, chunk: chunk.into(), ..0.into() };
        for step in 0..4 {
            (log.is_numbering.next, log.numbered.next) = (step == 1, step == 2);
            detector.arrival.data.next =
                End { sequence: bits::<8>(log.number.val()), ..0.into() }.into();
            detector.arrival.ended.next = step == 2 && !is_lost;
            log.tick();
            detector.tick();
        }
        assert_eq!(detector.gaps.valid.val(), chunk == 13);
    }
    assert_eq!(Notice::from(detector.gaps.data.val().argument).topic, Topic::Gap);
    (log.notices.valid.next, log.notices.data.next) = (true, detector.gaps.data.val());
    log.losses.ready.next = true;
    let lost = watch!(
        log,
        12,
        log.losses.valid.val().then(|| log.losses.data.val().chunk),
        log.notices.valid.next = false
    );
    assert_eq!(lost, [11, 12]);
}

#[test]
fn the_sweep_clears_every_peer_greets_each_in_its_own_order_and_then_shows_the_plane() {
    let mut sweep = reset_bench!(PeerSweep::new(&Config::default()));
    (sweep.node_id.next, sweep.link_up.next) = (5.into(), 1.into());
    (sweep.visits.ready.next, sweep.is_idle.next) = (true, true);
    let visits = watch!(sweep, 80, {
        let visit = sweep.visits.data.val();
        assert!(!sweep.visits.valid.val() || !sweep.greeted.val().any(), "shown before {visit:?}");
        sweep.visits.valid.val().then_some((visit.node.get(), visit.clears, visit.greeted.get()))
    });
    let round = |clears, greeted| (0..16).map(move |count| (count ^ 5, clears, greeted));
    assert_eq!(visits, round(true, 0).chain(round(false, 1)).collect::<Vec<_>>());
    assert_eq!(sweep.greeted.val(), 1);
}

#[test]
fn the_connector_opens_a_session_on_a_welcome_and_asks_for_another_when_the_target_has_forgotten_it()
 {
    let mut connector = reset_bench!(Connector::new(&Config::default()));
    (connector.link_up.next, connector.out.ready.next) = (1.into(), true);
    let node = 3.into();
    // Each event gives the path as it is left, and the hello that is sent.
    let mut handle = |visit: Option<Visit>, answer: Option<Handshake>| {
        (connector.visits.valid.next, connector.notices.valid.next) =
            (visit.is_some(), answer.is_some());
        connector.visits.data.next = visit.unwrap_or_default();
        connector.notices.data.next.message = Short::unpack(answer.unwrap_or_default().pack());
        let (mut path, mut hello) = (None, None);
        for _ in 0..16 {
            connector.tick();
            (connector.visits.valid.next, connector.notices.valid.next) = (false, false);
            let (update, out) = (connector.updates[0].val(), connector.out.data.val());
            path = path.or(update.valid.then_some((update.path.is_up, update.path.epoch.get())));
            hello =
                hello.or(connector.out.valid.val().then(|| Handshake::unpack(out.message.pack())));
        }
        (path.expect("the path is written"), hello)
    };
    assert_eq!(handle(Some(Visit { node, clears: true, ..0.into() }), None), ((false, 0), None));
    let greeting = Visit { node, greeted: 1.into(), ..0.into() };
    let hello = handle(Some(greeting), None).1.expect("a greeting sends a hello");
    assert!(
        hello.topic == Topic::Hello && hello.node == node && hello.is_first && hello.epoch == 1
    );
    let stale = Handshake { topic: Topic::Welcome, epoch: 2.into(), ..hello };
    assert!(!handle(None, Some(stale)).0.0, "a welcome to another epoch opens nothing");
    assert_eq!(handle(None, Some(Handshake { topic: Topic::Welcome, ..hello })), ((true, 1), None));
    let ((is_up, _), again) = handle(None, Some(Handshake { topic: Topic::Closed, ..hello }));
    assert!(
        !is_up && again.is_some_and(|hello| hello.epoch == 2 && hello.current == 0),
        "{again:?}"
    );
}
