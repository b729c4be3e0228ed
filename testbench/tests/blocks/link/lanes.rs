//! One port's lanes, looped back on themselves through a cable that loses credits.

use edm_hdl::Config;
use edm_hdl::link::Endpoint;
use edm_hdl::prelude::*;
use edm_hdl::wire::{Short, XgmiiWord};
use edm_testbench::clause49::*;
use edm_testbench::frames::*;
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::collections::VecDeque;

const TICK: usize = 8192;

/// The cycles that the cable takes, and whether the port has greeted itself through it.
struct Cable {
    cycles: usize,
    is_greeted: bool,
}

const SHORT: Cable = Cable { cycles: 8, is_greeted: true };
const STOCK: Cable = Cable { is_greeted: false, ..SHORT };

fn word(lanes: Lanes) -> XgmiiWord {
    let (data, flags) = to_pins(lanes);
    XgmiiWord { data: Word::new(data), flags: Word::new(flags.into()) }
}

/// Sends `words`, and gives those that come back. `is_lost` judges each credit, and `pause` each cycle.
fn loop_back(
    cable: Cable,
    words: Vec<Lanes>,
    cycles: usize,
    mut is_lost: impl FnMut() -> bool,
    pause: impl Fn(usize) -> u64,
) -> Vec<Lanes> {
    let config = Config::default().with(|it| {
        (it.bridge_queue, it.bridge_frame) = (2048, 300);
        (it.timeout, it.max_length) = (8 * TICK, 512);
    });
    let mut port = Bench::new(Endpoint::new(&config.unwrap()), |it, clock| it.clock.next = clock);
    port.reset.next = true;
    port.tick();
    (port.reset.next, port.shorts.tx_ready.next) = (false, true);
    port.shorts.link_up.next = cable.is_greeted;
    let mut words = VecDeque::from(words);
    let mut cable: VecDeque<(Option<Short>, Option<XgmiiWord>)> =
        vec![(None, None); cable.cycles].into();
    let mut received = vec![];
    for cycle in 0..cycles {
        let (short, arriving) = cable.pop_front().unwrap();
        (port.shorts.rx_valid.next, port.shorts.rx.next) =
            (short.is_some(), short.unwrap_or_default());
        (port.link_rx_valid.next, port.link_rx.next) =
            (arriving.is_some(), arriving.unwrap_or_default());
        port.mac_tx.next = word(words.front().copied().unwrap_or([IDLE; 8]));
        port.pause.next = Word::new(pause(cycle));
        let has_short = port.shorts.tx_valid.val();
        port.link_tx_ready.next = !has_short;
        port.settle();
        let short = (has_short && !is_lost()).then(|| port.shorts.tx.val());
        cable.push_back((short, (!has_short).then(|| port.link_tx.val())));
        if port.mac_tx_ready.val() {
            words.pop_front();
        }
        assert!(!port.lost.val() && !port.bad.val(), "cycle {cycle}");
        let XgmiiWord { data, flags } = port.mac_rx.val();
        received.push(from_pins(data.get(), flags.get() as u8));
        port.tick();
    }
    received
}

#[test]
fn a_mac_that_pauses_loses_nothing_though_credits_are_lost() {
    let mut random = seeded(82);
    let next = |number| {
        let plain = frame(address(1), address(0), random.gen_range(60..=296));
        sealed(&if number % 3 == 0 { tagged(&plain, 4) } else { plain })
    };
    let frames: Vec<_> = (0..80).map(next).collect();
    let pause = |cycle| [0, 1, 3, 2, 0, 0][cycle / 500 % 6];
    let received =
        loop_back(SHORT, frame_words(&frames, 4, 5), 6000, || random.gen_ratio(1, 10), pause);
    let received: Vec<_> = frames_in(&received).into_iter().map(Option::unwrap).collect();
    for lane in 0..2 {
        let in_lane = |frame: &&Vec<u8>| edm_sim::lane_of(&frame[PREAMBLE.len()..]) == lane;
        assert!(received.iter().filter(in_lane).eq(frames.iter().filter(in_lane)), "lane {lane}");
    }
}

#[test]
fn frames_wait_for_credit_only_if_the_peer_keeps_credits_and_fault_sequences_pass() {
    let sent = sealed(&frame(address(1), address(0), 60));
    let mut words = frame_words(std::slice::from_ref(&sent), 16, 12);
    words.extend([[IDLE; 8]; 40].into_iter().chain([REMOTE_FAULT]));
    let received = loop_back(SHORT, words.clone(), 5000, || true, |_| 0);
    assert!(received.iter().all(|word| *word == [IDLE; 8]));
    let received = loop_back(STOCK, words, 100, || true, |_| 0);
    assert_eq!(frames_in(&received), [Some(sent)]);
    assert!(received.contains(&REMOTE_FAULT));
}

fn alike(count: usize, length: usize) -> Vec<Vec<u8>> {
    vec![sealed(&frame(address(1), address(0), length - 4)); count]
}

#[test]
fn the_longest_cable_is_not_taken_for_a_peer_without_credits() {
    let cable = Cable { cycles: TICK / 4 + 200, ..SHORT };
    let cycles = 3 * cable.cycles + 200;
    // The MAC takes nothing until the end, so any frame beyond the first credit finds no room.
    let pause = |cycle| if cycle < cycles - 100 { 3 } else { 0 };
    let received = loop_back(cable, frame_words(&alike(12, 300), 0, 12), cycles, || false, pause);
    assert!(!frames_in(&received).is_empty());
}

#[test]
fn frames_that_have_waited_reach_the_mac_with_a_mean_gap_of_12() {
    let pause = |cycle| u64::from(cycle < 70);
    let received = loop_back(STOCK, frame_words(&alike(4, 67), 0, 12), 140, || false, pause);
    assert_eq!(frames_in(&received).len(), 4);
    assert_mean_gap_of_12(&gaps_in(&received));
}

/// The peer gains a word in every 21, where a faster clock would gain one in 5,000.
#[test]
fn a_faster_stock_peer_loses_no_frame_and_no_gap_falls_below_five() {
    let words = frame_words(&alike(550, 71), 0, 5);
    let cycles = words.len() + 100;
    let received = loop_back(STOCK, words, cycles, || false, |_| 0);
    assert_eq!(frames_in(&received).len(), 550);
    assert_eq!(gaps_in(&received).into_iter().min(), Some(5));
}

#[test]
fn a_wrong_preamble_byte_costs_no_frame_and_any_source_address_reaches_the_mac() {
    let whole = sealed(&frame(address(1), BROADCAST, 60));
    let mut damaged = whole.clone();
    damaged[4] = 0;
    let words = [0, 4].map(|lane| frame_words(std::slice::from_ref(&damaged), lane, 12)).concat();
    assert_eq!(frames_in(&loop_back(STOCK, words, 80, || false, |_| 0)), vec![Some(whole); 2]);
}
