//! Two ends whose clocks differ.

use super::greeting::assert_works;
use super::rig::*;
use edm_hdl::Config;
use edm_hdl::prelude::Word;
use edm_testbench::clause49::*;
use edm_testbench::{is_full, seeded};
use rand::Rng;

/// The edges of two clocks, of which the first is faster by some parts per million.
struct Edges {
    next: [i64; 2],
    periods: [i64; 2],
}

impl Edges {
    fn new(ppm: i64) -> Self {
        Self { next: [0, 300_000], periods: [1_000_000 - ppm / 2, 1_000_000 + ppm / 2] }
    }

    /// Whether the next edge is the first clock's.
    fn is_first(&mut self) -> bool {
        let clock = usize::from(self.next[1] < self.next[0]);
        self.next[clock] += self.periods[clock];
        clock == 0
    }

    /// One edge on a link with no cable, on which A has the first clock.
    fn step(&mut self, link: &mut Link) {
        let (near, far) =
            if self.is_first() { (&mut link.a, &mut link.b) } else { (&mut link.b, &mut link.a) };
        far.hear(near.output());
        near.advance();
    }
}

fn crossing(frame_buffer: usize) -> Config {
    config(|settings| (settings.crossing, settings.frame_buffer) = (true, frame_buffer))
}

/// What an end receives of these words from a stock peer whose clock is faster by `ppm`.
fn from_stock(config: &Config, ppm: i64, words: &[Lanes], drain: usize) -> Record {
    let ((mut end, mut peer), mut edges) = (End::facing_stock(config), Edges::new(ppm));
    for block in transmit(words).into_iter().chain(vec![Block::IDLE; drain]) {
        while !edges.is_first() {
            end.advance();
        }
        end.hear(peer.scramble(block));
    }
    std::mem::take(&mut end.seen)
}

#[test]
fn saturating_memory_traffic_at_200_ppm_loses_nothing_in_either_direction() {
    // Without deletion, the crossing would overflow after 40,000 blocks; in the quick case, 17,000.
    let (blocks, ppm) = if is_full() { (100_000, 200) } else { (22_000, 460) };
    let (mut random, mut link) = (seeded(1), Link::up_with(&crossing(0), 0));
    let loads = [&mut link.a, &mut link.b].map(|end| {
        let mut load = Load::default();
        while end.beats.len() < blocks {
            let blocks = random.gen_range(0..64);
            load.messages.push(random_message(&mut random, blocks));
            end.beats.extend(beats(load.messages.last().unwrap()));
        }
        load
    });
    let mut edges = Edges::new(ppm);
    while !link.a.is_drained() || !link.b.is_drained() {
        edges.step(&mut link);
    }
    (0..30).for_each(|_| edges.step(&mut link));
    loads[0].assert_arrived(&link.b.seen);
    loads[1].assert_arrived(&link.a.seen);
    let busy = link.a.seen.wire.iter().filter(|block| **block != Block::IDLE).count();
    assert!(busy * 1000 > link.a.seen.wire.len() * 994, "the line was not saturated");
}

#[test]
fn frames_and_memory_traffic_share_a_drifting_link_with_either_kind_of_mac() {
    let (mut random, count) = (seeded(2), if is_full() { 2_000 } else { 100 });
    for frame_buffer in [0, 2048] {
        let (mut link, mut edges) = (Link::up_with(&crossing(frame_buffer), 0), Edges::new(400));
        let loads = [&mut link.a, &mut link.b].map(|end| {
            end.phy.pins.cfg_frame_share.next = Word::new(8);
            end.load(&mut random, count, 3)
        });
        while !link.a.is_drained() || !link.b.is_drained() {
            edges.step(&mut link);
        }
        (0..400).for_each(|_| edges.step(&mut link));
        loads[0].assert_arrived(&link.b.seen);
        loads[1].assert_arrived(&link.a.seen);
    }
}

/// At 68 B and a gap of 12, no block is all idle from lane 4, and from lane 0 the only such block
/// is one that the gap needs.
#[test]
fn frames_of_ours_at_full_rate_with_no_idle_to_spare_cross_to_a_slower_clock() {
    let (mut random, count) = (seeded(3), if is_full() { 12_000 } else { 700 });
    for (lane, ppm) in [(0, if is_full() { 200 } else { 2_000 }), (4, 400)] {
        let (mut link, mut edges) = (Link::up_with(&crossing(2048), 0), Edges::new(ppm));
        let frames = (0..count).map(|_| random_frame(&mut random, 7 + 68)).collect();
        let load = Load { frames, ..Load::default() };
        link.a.words.extend(frame_words(&load.frames, lane, 12));
        while !link.a.is_drained() {
            edges.step(&mut link);
        }
        (0..400).for_each(|_| edges.step(&mut link));
        load.assert_arrived(&link.b.seen);
        assert!(link.b.seen.gaps().iter().all(|gap| *gap >= 5));
    }
}

/// Long frames leave no room for a keepalive, and have the idle that is due in their midst.
#[test]
fn jumbo_frames_of_ours_with_no_memory_traffic_cross_to_a_slower_clock_however_long_they_last() {
    let (mut link, mut edges) = (Link::up_with(&crossing(0), 0), Edges::new(400));
    let frames = vec![random_frame(&mut seeded(11), 7 + 9_004); if is_full() { 100 } else { 32 }];
    link.a.words.extend(frame_words(&frames, 4, 12));
    while !link.a.is_drained() {
        edges.step(&mut link);
    }
    (0..100).for_each(|_| edges.step(&mut link));
    Load { frames, ..Load::default() }.assert_arrived(&link.b.seen);
}

/// The clocks differ a hundred times more than they may, so that few frames see many deletions.
#[test]
fn a_stock_peer_at_full_rate_loses_no_frame_and_no_gap_falls_below_five() {
    let mut random = seeded(4);
    let (mut frames, mut words) = (vec![], vec![]);
    for (length, lane) in (64..72).flat_map(|length| [(length, 0), (length, 4)]) {
        let run: Vec<_> = (0..60).map(|_| random_frame(&mut random, 7 + length)).collect();
        words.extend(frame_words(&run, lane, 9));
        frames.extend(run);
    }
    let lengths: Vec<_> = (0..300).map(|_| 7 + random.gen_range(64..80)).collect();
    let mixed: Vec<_> = lengths.iter().map(|length| random_frame(&mut random, *length)).collect();
    words.extend(frame_words(&mixed, 0, 9));
    frames.extend(mixed);
    // Gaps that a device on the way has already shrunk, among some that are long.
    for count in 1..200 {
        let length = random.gen_range(100..200);
        frames.push(random_frame(&mut random, length));
        words.extend(frame_words(&frames[frames.len() - 1..], 4 * random.gen_range(0..2), 5));
        words.extend(vec![[IDLE; 8]; if count % 10 == 0 { 3 } else { 0 }]);
    }
    for (frame_buffer, ppm) in [(0, 20_000), (0, -20_000), (2048, 20_000)] {
        let seen = from_stock(&crossing(frame_buffer), ppm, &words, 200);
        assert_eq!(seen.errors(), [], "{ppm} ppm");
        assert!(seen.frames() == good(&frames), "the frames differ at {ppm} ppm");
        assert!(seen.gaps().iter().all(|gap| *gap >= 5));
    }
}

#[test]
fn jumbo_frames_from_a_stock_peer_cross_at_200_ppm_either_way() {
    let (mut random, count) = (seeded(5), if is_full() { 100 } else { 5 });
    let frames: Vec<_> = (0..count).map(|_| random_frame(&mut random, 7 + 9_020)).collect();
    for ppm in [200, -200] {
        let seen = from_stock(&crossing(0), ppm, &frame_words(&frames, 4, 12), 20);
        assert!(seen.errors().is_empty() && seen.frames() == good(&frames));
    }
}

#[test]
fn a_long_run_of_faults_from_a_faster_peer_stays_one_remote_fault() {
    let half = std::array::from_fn(|lane| if lane < 4 { REMOTE_FAULT[lane] } else { IDLE });
    for word in [REMOTE_FAULT, half] {
        let seen = from_stock(&crossing(0), 20_000, &[word; 1_500], 0);
        assert!(seen.words[20..].iter().all(|seen| *seen == word));
        assert_eq!(seen.errors(), [("flaps", 1)]);
    }
}

#[test]
fn a_stock_frame_that_ends_in_idles_is_marked_and_costs_no_other() {
    let frames = [(); 2].map(|()| random_frame(&mut seeded(6), 71));
    let (mut end, mut peer) = End::facing_stock(&crossing(0));
    end.play(&mut peer, &transmit(&frame_words(&frames[..1], 0, 12))[..5]);
    end.play(&mut peer, &transmit(&frame_words(&frames[1..], 0, 12)));
    assert_eq!(end.seen.frames(), [None, Some(frames[1].clone())]);
}

#[test]
fn the_crossing_adds_four_to_five_cycles_however_long_the_clocks_drift() {
    let (mut random, mut link) = (seeded(7), Link::up_with(&crossing(0), 0));
    let mut edges = Edges::new(5_000);
    for _ in 0..60 {
        link.a.shorts.push_back(Some(random_short(&mut random)));
        link.forget();
        while link.a.seen.wire.is_empty() {
            edges.step(&mut link);
        }
        link.forget();
        while link.b.seen.shorts.is_empty() {
            edges.step(&mut link);
        }
        // B's edges after the one of A's that took the block, up to the one that takes it from the lane.
        let edges_of_b = link.b.seen.wire.len();
        assert!((7..=9).contains(&edges_of_b), "{edges_of_b}");
    }
}

#[test]
fn a_reset_of_either_side_while_the_other_clock_is_stopped_lets_no_old_block_out() {
    let (mut random, mut link) = (seeded(8), Link::up_with(&crossing(0), 0));
    for (stops_receiver, stop) in [(true, 5), (true, 60), (false, 5), (false, 60)] {
        link.a.shorts.extend((0..40 + stop).map(|_| Some(random_short(&mut random))));
        link.run(20);
        for cycle in 0..stop {
            let Link { a, b, .. } = &mut link;
            if stops_receiver {
                b.phy.rst.next = cycle == stop - 1;
                b.advance();
            } else {
                b.phy.pins.rx_rst.next = cycle == stop - 1;
                b.hear(a.output());
            }
            a.step(b.output());
        }
        (link.b.phy.rst.next, link.b.phy.pins.rx_rst.next) = (false, false);
        assert!(!stops_receiver || !link.b.has_link());
        // What had already reached the side that was stopped is on its way out, and not old to it.
        link.run(if stops_receiver { 0 } else { 5 });
        link.forget();
        link.run(50);
        assert_eq!((link.b.seen.shorts.len(), link.b.is_up()), (0, false));
        link.await_up();
        assert_works(&mut link);
    }
}

#[test]
fn a_recovered_clock_that_stops_drops_the_link() {
    let mut link = Link::up_with(&crossing(0), 0);
    for _ in 0..60 {
        link.a.step(link.b.output());
        link.b.advance();
    }
    assert!(!link.b.has_link() && !link.b.phy.pins.rx_block_lock.val() && !link.a.has_link());
    assert_eq!(link.b.seen.words.last(), Some(&LOCAL_FAULT));
    link.await_up();
    assert_works(&mut link);
}
