//! A bridge of three ports whose peers keep no credits.

use edm_hdl::prelude::*;
use edm_hdl::switch::Bridge;
use edm_hdl::{Config, Settings};
use edm_testbench::Bench;
use edm_testbench::clause49::*;
use edm_testbench::frames::*;
use std::collections::VecDeque;

const PORTS: usize = 3;
/// With its FCS.
const LONGEST: usize = 300;
const TICK: usize = 128;

type Frames = Vec<Option<Vec<u8>>>;

#[derive(Default)]
struct Port {
    incoming: VecDeque<Lanes>,
    outgoing: Vec<Lanes>,
    /// Between the frames of the last run.
    gaps: Vec<usize>,
    is_stuck: bool,
    /// Frames that were bad, found no room, and expired.
    counts: [usize; 3],
}

struct Rig {
    bridge: Bench<Bridge>,
    ports: [Port; PORTS],
    cycle: usize,
}

impl Rig {
    fn new(change: impl FnOnce(&mut Settings)) -> Self {
        let small = Config::default().with(|settings| {
            (settings.ports, settings.bridge) = (PORTS, true);
            (settings.bridge_queue, settings.bridge_frame) = (2048, LONGEST);
            change(settings);
        });
        let bridge = Bench::new(Bridge::new(&small.unwrap()), |it, clock| it.clock.next = clock);
        let mut rig = Self { bridge, ports: Default::default(), cycle: 0 };
        rig.bridge.port.iter_mut().for_each(|port| port.link_status.next = true);
        rig.reset();
        rig
    }

    fn reset(&mut self) {
        self.bridge.reset.next = true;
        self.bridge.tick();
        self.bridge.reset.next = false;
    }

    fn send(&mut self, port: usize, frames: &[Vec<u8>]) {
        self.ports[port].incoming.extend(frame_words(frames, 0, 12));
    }

    /// Runs until all has been sent and `cycles` more, and gives what has come out of each port.
    fn run(&mut self, cycles: usize) -> [Frames; PORTS] {
        let longest = self.ports.iter().map(|port| port.incoming.len()).max().unwrap_or(0);
        for _ in 0..longest + cycles {
            self.cycle += 1;
            self.bridge.tick.next = self.cycle.is_multiple_of(TICK);
            for (port, pins) in self.ports.iter_mut().zip(&mut self.bridge.port) {
                let (data, flags) = to_pins(port.incoming.pop_front().unwrap_or([IDLE; 8]));
                (pins.rxd.next, pins.rxc.next) = (Word::new(data), Word::new(flags.into()));
                (pins.rx_valid.next, pins.tx_ready.next) = (true, !port.is_stuck);
            }
            self.bridge.settle();
            for (port, pins) in self.ports.iter_mut().zip(&self.bridge.port) {
                let word = from_pins(pins.txd.val().get(), pins.txc.val().get() as u8);
                port.outgoing.extend((!port.is_stuck).then_some(word));
                for (count, pin) in
                    port.counts.iter_mut().zip([&pins.bad, &pins.lost, &pins.expired])
                {
                    *count += usize::from(pin.val());
                }
            }
            self.bridge.tick();
        }
        self.ports.each_mut().map(|port| {
            port.gaps = gaps_in(&port.outgoing);
            let is_open = port.outgoing.last().is_some_and(|word| word[7] != IDLE);
            if is_open { vec![] } else { frames_in(&std::mem::take(&mut port.outgoing)) }
        })
    }

    /// The ports that a frame from one host to another comes out of.
    fn reach(&mut self, port: usize, from: usize, to: usize) -> Vec<usize> {
        self.send(port, &[between(from, to, 64)]);
        let out = self.run(36);
        (0..PORTS).filter(|port| !out[*port].is_empty()).collect()
    }
}

/// A frame of `length` bytes with its FCS.
fn between(from: usize, to: usize, length: usize) -> Vec<u8> {
    sealed(&frame(address(to), address(from), length - 4))
}

fn good(frames: &[Vec<u8>]) -> Frames {
    frames.iter().cloned().map(Some).collect()
}

#[test]
fn frames_of_every_ending_cross_whole_from_either_lane_and_after_any_gap() {
    let mut rig = Rig::new(|_| {});
    let frames: Vec<_> = (64..72).map(|length| between(0, 1, length)).collect();
    for (first_lane, gap) in [(0, 5), (4, 5), (0, 8), (4, 12)] {
        rig.ports[0].incoming.extend(frame_words(&frames, first_lane, gap));
        assert_eq!(rig.run(50), [vec![], good(&frames), good(&frames)]);
    }
    assert!(rig.ports.iter().all(|port| port.counts == [0; 3]));
}

#[test]
fn a_bad_frame_is_counted_and_neither_passed_on_nor_learned_from() {
    let mut rig = Rig::new(|_| {});
    let whole = || frame_words(&[between(7, 1, 80)], 0, 12);
    let spoiled = |word: usize, lane: usize, character| {
        let mut words = whole();
        words[word][lane] = character;
        words
    };
    let sized = |length| frame_words(&[between(7, 1, length)], 4, 12);
    let mut unended = whole();
    unended.iter_mut().flatten().filter(|it| **it == TERMINATE).for_each(|it| *it = IDLE);
    let bad = [
        spoiled(6, 3, Character::Data(0)),
        spoiled(6, 3, ERROR),
        spoiled(6, 0, START),
        unended,
        sized(18),
        sized(63),
        sized(LONGEST + 1),
        sized(2500),
    ];
    let clean = [between(0, 1, 64), between(0, 1, LONGEST)];
    for (count, words) in bad.into_iter().enumerate() {
        rig.ports[0].incoming.extend(words);
        rig.send(0, &clean);
        assert_eq!(rig.run(70)[1], good(&clean), "after bad frame {count}");
        assert_eq!(rig.ports[0].counts, [count + 1, 0, 0]);
    }
    assert_eq!(rig.reach(1, 1, 7), [0, 2]);
}

#[test]
fn of_the_preamble_the_start_delimiter_alone_decides_in_either_lane() {
    let mut rig = Rig::new(|_| {});
    let (whole, delimiter) = (between(0, 1, 64), PREAMBLE.len() - 1);
    for (lane, byte) in
        [0, 4].into_iter().flat_map(|lane| (0..=delimiter).map(move |at| (lane, at)))
    {
        let mut damaged = whole.clone();
        damaged[byte] ^= 0x80;
        rig.ports[0].counts = [0; 3];
        rig.ports[0].incoming.extend(frame_words(&[damaged, whole.clone()], lane, 5));
        let bad = usize::from(byte == delimiter);
        assert_eq!(rig.run(40)[1], vec![Some(whole.clone()); 2 - bad], "lane {lane}, byte {byte}");
        assert_eq!(rig.ports[0].counts, [bad, 0, 0], "lane {lane}, byte {byte}");
    }
}

#[test]
fn a_frame_from_a_group_address_is_dropped_and_counted() {
    let mut rig = Rig::new(|_| {});
    rig.reach(1, 1, 0);
    let clean = between(0, 1, 64);
    let cases = [(0, BROADCAST, BROADCAST), (4, address(1), [1, 0, 0x5E, 0, 0, 2])];
    for (count, (lane, to, from)) in cases.into_iter().enumerate() {
        let frames = [sealed(&frame(to, from, 60)), clean.clone()];
        rig.ports[0].incoming.extend(frame_words(&frames, lane, 5));
        assert_eq!(rig.run(40), [vec![], good(&frames[1..]), vec![]]);
        assert_eq!(rig.ports[0].counts, [count + 1, 0, 0]);
    }
}

#[test]
fn frames_of_any_length_leave_with_a_mean_gap_of_12() {
    let mut rig = Rig::new(|_| {});
    rig.reach(2, 2, 0);
    for lengths in [[64, 64], [65, 65], [66, 66], [67, 67], [69, 70], [71, 68]] {
        for host in 0..2 {
            rig.send(host, &vec![between(host, 2, lengths[host]); 5]);
        }
        assert_eq!(rig.run(100)[2].len(), 10);
        assert_mean_gap_of_12(&rig.ports[2].gaps);
    }
}

#[test]
fn an_address_is_learned_moves_ages_and_goes_with_its_link_or_a_reset() {
    let mut rig = Rig::new(|_| {});
    rig.bridge.ageing.next = Word::new(8);
    assert_eq!(rig.reach(0, 10, 11), [1, 2]);
    assert_eq!(rig.reach(1, 11, 10), [0]);
    assert!(rig.reach(0, 12, 10).is_empty(), "both are behind one port");
    assert_eq!(rig.reach(2, 10, 11), [1]);
    assert_eq!(rig.reach(1, 11, 10), [2], "it has moved");
    rig.run(150);
    assert_eq!(rig.reach(1, 11, 10), [2], "within one period");
    rig.run(280);
    assert_eq!(rig.reach(1, 11, 10), [0, 2], "after two");

    assert_eq!(rig.reach(0, 10, 11), [1]);
    rig.bridge.port[1].link_status.next = false;
    assert_eq!(rig.reach(0, 10, 11), [2]);
    rig.bridge.port[1].link_status.next = true;
    rig.reset();
    assert_eq!(rig.reach(2, 12, 10), [0, 1]);
}

#[test]
fn a_forgotten_address_stays_so_when_its_stamp_comes_round() {
    let mut rig = Rig::new(|settings| settings.bridge_addresses = 4);
    rig.reach(0, 10, 11);
    // Each reset is two periods, of the 256 that a stamp tells apart.
    for resets in 0..128 {
        rig.reset();
        rig.run(if resets == 0 { 40 } else { 1 });
    }
    assert_eq!(rig.reach(1, 11, 10), [0, 2]);
}

#[test]
fn a_full_table_floods_and_never_misdirects() {
    let mut rig = Rig::new(|settings| settings.bridge_addresses = 4);
    let hosts = 20..32;
    hosts.clone().for_each(|host| drop(rig.reach(host % 2, host, 0)));
    // The last host is sure to be in the table, so its asking takes no other cell.
    let mut known = 0;
    for host in hosts {
        let ports = rig.reach(1, 31, host);
        if ports != [0, 2] {
            assert_eq!(ports, if host % 2 == 0 { vec![0] } else { vec![] }, "host {host}");
            known += 1;
        }
    }
    assert_eq!(known, 4);
}

#[test]
fn what_finds_its_queue_full_is_dropped_and_counted_and_the_high_lane_goes_by() {
    let mut rig = Rig::new(|_| {});
    rig.reach(2, 2, 0);
    let bulk: Vec<_> = (0..36).map(|number| between(0, 2, 200 + number)).collect();
    let urgent: Vec<_> =
        (0..36).map(|n| sealed(&tagged(&frame(address(2), address(1), 196 + n), 5))).collect();
    rig.send(0, &bulk);
    rig.send(1, &urgent);
    let [.., out] = rig.run(450);
    let from = |host| {
        let frames = out.iter().map(|frame| frame.clone().expect("it is whole"));
        frames.filter(|frame| frame[PREAMBLE.len()..][6..12] == address(host)).collect::<Vec<_>>()
    };
    assert_eq!(from(1), urgent);
    let (passed, dropped) = (from(0), rig.ports[0].counts[1]);
    assert!(dropped > 10 && passed.len() + dropped == bulk.len(), "{dropped}");
    assert!(bulk.iter().filter(|frame| passed.contains(frame)).eq(&passed));
}

#[test]
fn a_link_that_takes_nothing_loses_its_frames_and_ends_the_open_one_in_an_error() {
    let mut rig = Rig::new(|_| {});
    let frames: Vec<_> = (0..5).map(|number| between(0, 9, 200 + number)).collect();
    rig.send(0, &frames[..1]);
    rig.run(24);
    rig.ports[1].is_stuck = true;
    rig.send(0, &frames[1..4]);
    assert_eq!(rig.run(3 * TICK)[2], good(&frames[..4]));
    assert_eq!(rig.ports[1].counts, [0, 0, 4]);
    rig.ports[1].is_stuck = false;
    rig.send(0, &frames[4..]);
    assert_eq!(rig.run(60)[1], [None, Some(frames[4].clone())]);
}
