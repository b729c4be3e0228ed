//! The target's side of reflect.

use edm_hdl::node::inner::*;
use edm_hdl::prelude::*;
use edm_hdl::wire::{DigestArgument, Kind, ReceiptArgument, Status, digest};
use edm_hdl::{Config, Pipeline};
use edm_testbench::Bench;

#[test]
fn a_guard_keeps_others_out_of_its_range_and_takes_its_own_chunks_for_one_tick_at_least() {
    let mut guard = reset_bench!(Guard::new(&Config::default()));
    let own = Claim { node: 3.into(), first: 0x100.into(), last: 0x1FF.into(), ..0.into() };
    (guard.claim.next, guard.is_next.next, guard.admit.next) = (own, true, true);
    Bench::tick(&mut guard);
    (guard.is_next.next, guard.admit.next) = (false, false);
    let other = |first: usize| Claim { first: first.into(), last: (first + 7).into(), ..0.into() };
    let mut judge = |claim, tick| {
        (guard.claim.next, guard.tick.next) = (claim, tick);
        Bench::tick(&mut guard);
        (guard.overlaps.val(), guard.owns.val())
    };
    assert_eq!(judge(own, false), (true, true));
    let overlaps = [0xF8, 0xF9, 0x1FF, 0x200].map(|first| judge(other(first), false));
    assert_eq!(overlaps, [(false, false), (true, false), (true, false), (false, false)]);
    assert_eq!([judge(own, true), judge(own, true)], [(true, true), (true, false)]);
}

#[test]
fn each_guard_expects_the_digest_of_its_own_words() {
    let shallow = Config::default().with(|it| it.pipeline = Pipeline::Shallow).unwrap();
    for config in [Config::default(), shallow] {
        let mut digester = Bench::new(Digester::new(&config), |it, level| it.clock.next = level);
        digester.placing.next = true;
        for (guard, word, first) in [(1, 5, true), (2, 6, true), (1, 7, false)] {
            let (data, guard, strobe) = (word.into(), guard.into(), 0xFF.into());
            digester.placed.next = DigestWord { data, strobe, first, guard, literal: false };
            for is_valid in [true, false, false] {
                digester.placed_valid.next = is_valid;
                digester.tick();
            }
        }
        for (guard, words) in [(0, &[5, 7][..]), (1, &[6])] {
            digester.asked.next = guard.into();
            digester.settle();
            let bytes: Vec<_> = words.iter().copied().flat_map(u64::to_le_bytes).collect();
            assert_eq!(digester.expectation.val().get(), u64::from(digest(0, &bytes)));
        }
    }
}

/// The verdict on a word of 5 that is placed and reads back as `held`, and the digest that follows it.
fn reflect(held: u64, commit: bool) -> (Status, u64) {
    let mut reflector = reset_bench!(Reflector::new(&Config::default()));
    reflector.planes.claim.next = Claim { first: 0x100.into(), last: 0x107.into(), ..0.into() };
    reflector.ticks(3);
    let guard = reflector.planes.vacant.val();
    let word =
        DigestWord { data: 5.into(), strobe: 0xFF.into(), first: true, guard, literal: false };
    (reflector.reads.word.next.data, reflector.reads.strobe.next) = (Word::new(held), 0xFF.into());
    (reflector.reads.ready.next, reflector.reads.is_last.next) = (true, true);
    (reflector.app.ready.next, reflector.answers.ready.next) = (true, true);
    let mut sent = vec![];
    for cycle in 0..40 {
        let planes = &mut reflector.planes;
        let guard_in = |at| if cycle == at { guard } else { 0.into() };
        (planes.admit.next, planes.settle.next, planes.word.next) =
            (guard_in(0), guard_in(6), word);
        (planes.digesting.next, planes.word_valid.next) = (cycle == 3, cycle == 3);
        (planes.settled_well.next, planes.settled_last.next) = (true, true);
        reflector.settle();
        sent.extend(reflector.answers.valid.val().then(|| reflector.answers.data.val().message));
        let is_asked = reflector.reads.valid.val() && !reflector.reads.burst.val().is_void;
        let offer = (reflector.app.valid.val(), reflector.app.id.val());
        Bench::tick(&mut reflector);
        (reflector.reads.word_valid.next, reflector.app.answer_commit.next) = (is_asked, commit);
        (reflector.app.answer_valid.next, reflector.app.answer_id.next) = offer;
    }
    assert_eq!(
        sent.iter().map(|it| it.kind).collect::<Vec<_>>(),
        [Kind::Ack, Kind::Digest, Kind::Digest]
    );
    let [low, high] = [1, 2].map(|at| DigestArgument::from(sent[at].argument).half.get());
    (ReceiptArgument::from(sent[0].argument).status, high << 16 | low)
}

#[test]
fn a_verdict_is_the_applications_if_the_range_reads_back_right_and_brings_the_digest_that_was_read()
{
    for (held, commit, status) in
        [(5, true, Status::Committed), (5, false, Status::Rejected), (6, true, Status::Mismatch)]
    {
        assert_eq!(reflect(held, commit), (status, digest(0x100, &held.to_le_bytes()).into()));
    }
}
