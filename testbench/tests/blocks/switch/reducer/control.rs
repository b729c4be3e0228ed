//! The blocks that steer the chain and the links, each alone.

use super::terms;
use edm_hdl::Config;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::*;
use edm_hdl::wire::{Branch, GroupCredit, LeafGreeting, Remark, Start, Welcome};
use edm_sim::Op::{self, *};
use edm_testbench::Bench;

macro_rules! bench {
    ($block:expr) => {
        Bench::new($block, |block, level| block.clock.next = level)
    };
}

/// Chunks have 8 words.
fn config(more: &str) -> Config {
    Config::from_toml(&format!("groups = 2\nchunk_bytes = 64\nuplinks = 3\n{more}")).unwrap()
}

fn batches(reduction: Op, length: usize, (comes_wide, leaves_wide): (bool, bool)) -> Vec<Batch> {
    let mut it = bench!(Batcher::new(&config("")));
    it.terms.next = terms(reduction, length);
    (it.comes_wide.next, it.leaves_wide.next) = (comes_wide, leaves_wide);
    (it.may_go.next, it.batch.ready.next) = (true, true);
    let mut all = vec![];
    for cycle in 0..80 {
        (it.begins.next, it.is_active.next) = (cycle == 1, cycle > 2);
        it.tick();
        all.extend(it.batch.valid.val().then_some(it.batch.data.val()));
    }
    all
}

#[test]
fn a_vector_is_cut_into_chunks_of_wide_words() {
    let cut = |reduction, length, role| -> Vec<_> {
        let describe = |it: Batch| {
            (it.read_offset.index(), it.write_offset.index(), it.steps.index() + 1, it.closes)
        };
        batches(reduction, length, role).into_iter().map(describe).collect()
    };
    assert_eq!(cut(SumI32, 68, (false, false)), [(0, 0, 8, true), (8, 8, 1, true)]);
    let leaf = [(0, 0, 8, false), (4, 8, 8, true), (8, 16, 2, true)];
    assert_eq!(cut(SumBf16, 66, (false, true)), leaf);
    let spine = [(0, 0, 8, false), (8, 2, 4, true)];
    assert_eq!(cut(SumE4M3, 17, (true, false)), spine);
}

/// The steps of one batch of each group, by cycle.
fn steps(pair: [Batch; 2]) -> Vec<(usize, Step)> {
    let mut it = bench!(Sequencer::new(&config("")));
    for (input, batch) in it.batches.iter_mut().zip(pair) {
        (input.valid.next, input.data.next) = (true, batch);
    }
    let mut all = vec![];
    for cycle in 0..40 {
        it.settle();
        let taken: Vec<_> = it.batches.iter().map(|input| input.ready.val()).collect();
        it.tick();
        it.batches.iter_mut().zip(taken).for_each(|(input, taken)| input.valid.next &= !taken);
        all.extend(it.step.val().valid.then_some((cycle, it.step.val())));
    }
    all
}

#[test]
fn only_a_plain_batch_behind_a_rounded_one_waits_for_the_rounding() {
    let [plain, rounded] = [SumI32, SumF16].map(|it| batches(it, 64, (false, false))[0]);
    let gap = |pair| {
        let steps = steps(pair);
        assert_eq!(steps.len(), 16);
        steps[8].0 - steps[7].0 - 1
    };
    assert_eq!([[plain; 2], [rounded; 2], [plain, rounded]].map(gap), [0; 3]);
    assert!((NARROWING_CYCLES..NARROWING_CYCLES + 4).contains(&gap([rounded, plain])));
}

#[test]
fn a_rounded_chunk_lands_with_its_last_word_and_a_plain_one_with_its_first() {
    let pair = [SumI32, SumF16].map(|it| batches(it, 16, (false, false))[0]);
    let seen = steps(pair).into_iter().map(|(_, Step { piece, place, .. })| {
        (piece.index(), place.read_offset.index(), place.lands && place.frees && place.finishes)
    });
    let rounded = (0..8).map(|step| (step % 4, step / 4, step == 7));
    assert!(seen.eq([(0, 0, true), (0, 1, false)].into_iter().chain(rounded)));
}

#[test]
fn members_agree_on_terms_and_leaves_and_a_leafs_finding_holds_for_all() {
    let mut it = bench!(Agreement::new(&config("formats = [\"f16\"]"), 3));
    it.members.next = 0b011.into();
    it.headers[2].next = terms(MinI64, 8);
    let usual = Branch { leaves: 0b011.into(), ..Branch::default() };
    for (reductions, branch, expected) in [
        ([SumF16; 2], usual, (false, false)),
        ([SumI32, MaxI32], usual, (true, false)),
        ([SumF32; 2], usual, (false, true)),
        ([SumE5M2; 2], usual, (false, true)),
        ([SumI32; 2], Branch { leaves: 0b111.into(), ..usual }, (true, false)),
        ([SumI32; 2], Branch { disagrees: true, ..usual }, (true, false)),
        ([SumI32; 2], Branch { lacks_format: true, ..usual }, (false, true)),
    ] {
        (0..2).for_each(|port| it.headers[port].next = terms(reductions[port], 8));
        (it.branches[0].next, it.branches[1].next) = (usual, branch);
        it.ticks(2);
        assert_eq!((it.disagrees.val(), it.lacks_format.val()), expected, "{reductions:?}");
    }
}

#[test]
fn patience_counts_from_the_last_progress_and_is_half_of_the_timeout_unless_it_is_set() {
    let mut it =
        bench!(Patience::new(&config("timeout = 2048\nmax_length = 512\nretry_cycles = 64")));
    for (cycles, expected) in [(30, 30), (0, 1024)] {
        (it.cycles.next, it.clears.next) = (cycles.into(), true);
        it.ticks(3);
        it.clears.next = false;
        it.ticks(expected + 1);
        assert!(!it.has_expired.val());
        it.tick();
        assert!(it.has_expired.val());
    }
}

#[test]
fn an_outbox_offers_what_has_landed_past_the_wrap_and_goes_back_when_it_is_told() {
    const CHUNKS: usize = 520;
    let mut it = bench!(Outbox::new(&config("")));
    (it.is_open.next, it.last_words.next) = (true, 3.into());
    let mut jobs = vec![];
    for cycle in 0..3 * CHUNKS + 40 {
        it.lands.next = cycle % 3 == 0 && cycle < 3 * CHUNKS;
        (it.finishes.next, it.job.ready.next) = (cycle == 3 * (CHUNKS - 1), cycle % 3 == 2);
        (it.rewind.next, it.rewind_to.next) = (cycle == 3 * CHUNKS + 9, 6.into());
        it.settle();
        let ChunkJob { chunk, words, is_repeat, .. } = it.job.data.val();
        if it.job.valid.val() && it.job.ready.val() {
            jobs.push((chunk.index(), words.index(), is_repeat));
        }
        it.tick();
    }
    let first = (0..CHUNKS).map(|at| (at % 512, if at + 1 == CHUNKS { 3 } else { 8 }, false));
    assert_eq!(jobs, Vec::from_iter(first.chain([(6, 8, true), (7, 3, true)])));
}

#[test]
fn a_leafs_chunks_leave_whole_with_their_own_headers_however_long_the_link_stalls() {
    let mut it = bench!(ChunkSender::new(&config(""), true));
    for group in 0..2 {
        it.headers[group].next = terms(SumI32, 8 + group);
        it.branches[group].next.leaves = (3 << group).into();
        it.jobs[group].data.next =
            ChunkJob { chunk: 1.into(), words: (8 * group).into(), ..ChunkJob::default() };
        it.jobs[group].valid.next = true;
    }
    let (mut reads, mut sent) = (vec![0; 2], vec![]);
    for cycle in 0..80 {
        it.out.ready.next = cycle >= 30;
        it.read.data.next = reads[cycle].into();
        it.settle();
        reads.push(it.read.offset.val().index());
        sent.extend((it.out.valid.val() && it.out.ready.val()).then_some(it.out.data.val()));
        it.tick();
    }
    for (group, message) in (0..2).cycle().zip(sent.split_inclusive(|beat| beat.last)).take(4) {
        let start = Start::from(message[0].data);
        assert_eq!((start.node.index(), start.blocks.index()), (group, message.len() - 2));
        let headers = [terms(SumI32, 8 + group).pack() as u64, 3 << group];
        let between = message[1..message.len() - 1].iter().map(|beat| beat.data.get());
        assert!(between.eq(headers.into_iter().chain(8..8 + 8 * group as u64)));
    }
    assert!(sent.len() == 50);
}

#[test]
fn the_first_spine_that_reaches_most_is_chosen_once_nothing_is_under_way() {
    let mut it = bench!(SpineChoice::new(&config("")));
    it.wanted.next = 0b101.into();
    for (reach, is_busy, chosen) in [
        ([0b111; 3], false, 0b001),
        ([0b011, 0b111, 0b111], true, 0b001),
        ([0b011, 0b111, 0b111], false, 0b010),
        ([0, 0b011, 0b101], false, 0b100),
        ([0, 0b011, 0b110], false, 0b010),
        ([0; 3], false, 0),
    ] {
        it.reach.iter_mut().zip(reach).for_each(|(input, leaves)| input.next = leaves.into());
        it.is_busy.next = is_busy;
        it.ticks(30);
        assert_eq!((it.chosen.val().index(), it.is_moving.val()), (chosen, is_busy));
    }
}

#[test]
fn a_leaf_greets_afresh_only_on_a_new_link_and_asks_for_trust_when_a_member_comes() {
    let mut it = bench!(SpineSession::new(&config("")));
    (it.link_up.next, it.spans.next, it.hello.ready.next) = (true, true, true);
    // Answers the next hello, and gives what that said.
    let answer = |it: &mut Bench<SpineSession>, window: usize, is_trusted| {
        it.ticks(1);
        let hello = (0..10).find_map(|_| {
            it.tick();
            it.hello.valid.val().then_some(it.hello.data.val())
        });
        it.tick();
        let welcome = Welcome { window: window.into(), is_trusted, ..Welcome::default() };
        it.heard.next =
            GroupCredit { remark: Remark::Hello, limit: welcome.into(), ..GroupCredit::default() };
        it.hears.next = true;
        it.tick();
        it.hears.next = false;
        LeafGreeting::from(hello.expect("it greets").serial)
    };
    assert!(answer(&mut it, 4, false).is_fresh && !it.is_open.val());
    it.retry_tick.next = true;
    it.tick();
    it.retry_tick.next = false;
    assert!(answer(&mut it, 8, false).is_fresh && it.is_open.val());
    for is_trusted in [false, true] {
        it.below.next.is_engaged = false;
        it.ticks(4);
        it.below.next.is_engaged = true;
        assert!(it.is_awaited.val() && !answer(&mut it, 8, is_trusted).is_fresh);
        assert_eq!([it.vouches.val(), it.is_awaited.val()], [is_trusted; 2]);
    }
}
