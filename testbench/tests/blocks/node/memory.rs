//! The target's engines, and the queue that they are built of.

use edm_hdl::common::Queue;
use edm_hdl::node::inner::*;
use edm_hdl::prelude::*;
use edm_hdl::{Config, Pipeline};
use edm_testbench::seeded;
use rand::Rng;
use std::collections::VecDeque;

fn shallow() -> Config {
    Config::default().with(|it| it.pipeline = Pipeline::Shallow).unwrap()
}

#[test]
fn a_queue_keeps_order_and_holds_exactly_its_depth() {
    let mut random = seeded(120);
    for (config, depth) in [(Config::default(), 1), (Config::default(), 5), (shallow(), 5)] {
        let mut queue = reset_bench!(Queue::<Word<12>>::new(&config, depth));
        let (mut held, mut fullest) = (VecDeque::new(), 0);
        for cycle in 0..300 {
            let value = Word::new(random.r#gen());
            (queue.incoming.valid.next, queue.incoming.data.next) = (random.gen_bool(0.6), value);
            queue.out.ready.next = random.gen_bool(if cycle < 150 { 0.3 } else { 0.9 });
            queue.settle();
            assert_eq!(queue.incoming.ready.val(), held.len() < depth);
            assert_eq!(queue.is_empty.val(), held.is_empty());
            if queue.out.valid.val() && queue.out.ready.next {
                assert_eq!(Some(queue.out.data.val()), held.pop_front());
            }
            held.extend((queue.incoming.valid.next && queue.incoming.ready.val()).then_some(value));
            fullest = fullest.max(held.len());
            queue.tick();
        }
        assert_eq!(fullest, depth);
    }
}

#[test]
fn the_read_engine_asks_for_every_burst_before_any_answer_and_masks_their_ends() {
    let mut engine = reset_bench!(ReadEngine::new(&Config::default()));
    let burst = |word: usize| Burst {
        word_address: word.into(),
        following: 1.into(),
        first_lane: 2.into(),
        last_lane: 0.into(),
        is_void: false,
    };
    let (mut bursts, mut asked) = (VecDeque::from([0x10, 0x20, 0x30]), vec![]);
    (engine.memory.ready.next, engine.clients[0].word_ready.next) = (true, true);
    for _ in 0..12 {
        engine.clients[0].valid.next = !bursts.is_empty();
        engine.clients[0].burst.next = burst(bursts.front().copied().unwrap_or(0));
        engine.settle();
        asked.extend(engine.memory.valid.val().then(|| engine.memory.address.val().get() / 8));
        if engine.clients[0].ready.val() {
            bursts.pop_front();
        }
        engine.tick();
    }
    assert_eq!(asked, [0x10, 0x11, 0x20, 0x21, 0x30, 0x31]);
    (engine.memory.data_valid.next, engine.memory.data.next) = (true, Word::ones(64));
    for expected in [!0xFFFF, 0xFF].repeat(3) {
        engine.settle();
        assert!(engine.clients[0].word_valid.val() && !engine.clients[1].word_valid.val());
        assert_eq!(engine.clients[0].word.val().data.get(), expected);
        engine.tick();
    }
    engine.settle();
    let is_dropped = engine.memory.data_ready.val() && !engine.clients[0].word_valid.val();
    assert!(is_dropped, "a word that nothing awaits");
}

#[test]
fn the_write_engine_gives_no_strobes_to_words_that_an_earlier_copy_placed() {
    let mut engine = reset_bench!(WriteEngine::new(&Config::default()));
    engine.memory.ready.next = true;
    for word in 1..=3 {
        (engine.hold.next, engine.hold_data.next) = (true, word.into());
        engine.chunk_queued.next = word == 3;
        engine.tick();
    }
    (engine.hold.next, engine.chunk_queued.next) = (false, false);
    let (words, placed, last_lane) = (3.into(), 1.into(), 3.into());
    let job = WriteJob { words, placed, last_lane, writes: true, is_last: true, ..0.into() };
    (engine.jobs.valid.next, engine.jobs.data.next) = (true, job);
    let mut written = vec![];
    for _ in 0..8 {
        engine.tick();
        engine.jobs.valid.next = false;
        let memory = &engine.memory;
        let word = (memory.data.val().get(), memory.strobe.val().get(), memory.last.val());
        written.extend(memory.valid.val().then_some(word));
    }
    assert_eq!(written, [(1, 0, false), (2, 0xFF, false), (3, 0x0F, true)]);
}

#[test]
fn the_names_in_flight_are_found_until_they_leave() {
    let mut names = reset_bench!(InFlight::new(8));
    let name = |node: usize, tag: usize| Name { node: node.into(), tag: tag.into() };
    for entering in [name(1, 5), name(2, 6)] {
        (names.enter.next, names.name.next) = (true, entering);
        names.tick();
        names.enter.next = false;
        names.ticks(2);
    }
    names.leave.next = true;
    names.tick();
    names.leave.next = false;
    for (name, any_tag, expected) in [
        (name(1, 5), false, false),
        (name(2, 6), false, true),
        (name(2, 7), false, false),
        (name(2, 7), true, true),
    ] {
        names.query.next = Query { starts: true, name, any_tag };
        names.tick();
        names.query.next.starts = false;
        names.ticks(5);
        assert_eq!((names.is_searching.val(), names.is_found.val()), (false, expected));
    }
}
