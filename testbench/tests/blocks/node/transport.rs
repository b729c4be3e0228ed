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
