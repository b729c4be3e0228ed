//! Frames through the bridge, between real nodes. A full run has eight ports, and any other four.

use crate::support::*;
use edm_sim::{
    Cabled, End, Event, Fault, Flow, Frames, Op, Report, Row, Scenario, Simulation, Taps,
};
use edm_testbench::frames::{BROADCAST, address, frame, tagged};
use edm_testbench::seeded;
use rand::Rng;
use std::collections::BTreeSet;
use std::ops::Range;

/// Beside a frame's own bytes: its FCS, its preamble and the gap behind it.
const OVERHEAD: usize = 4 + 8 + 12;
/// By this cycle every host has greeted the others.
const INTRODUCED: u64 = 400;
const TICK: u64 = 2048;

fn ports() -> usize {
    if is_full() { 8 } else { 4 }
}

/// All tests share one configuration, and so one build. Its tick outlasts the repair of a credit.
fn bridged(rows: Vec<Row>) -> Scenario {
    let mut scenario = with(Scenario::new(ports(), rows), |settings| {
        (settings.bridge, settings.max_length, settings.timeout) = (true, 512, 8 * TICK as usize);
        // The frames have no use for these, and the build is quicker without.
        (settings.tags, settings.guards, settings.regions, settings.atomics) = (2, 0, 0, false);
        (settings.window, settings.room, settings.recovery) = (2, 2, false);
    });
    scenario.engine = quickest();
    scenario
}

/// Each host has these flows, after a broadcast or two from which the bridge learns its address.
fn add_flows(scenario: &mut Scenario, flows: impl Fn(usize) -> Vec<Flow>) {
    for node in 0..scenario.nodes {
        let frames = vec![frame(BROADCAST, address(node), 60)];
        let hello = Flow::new(None, frames, 100..104);
        let flows = [vec![hello], flows(node)].concat();
        scenario.frames.insert(End::Node(node), Frames::Queued(flows));
    }
}

fn flow(from: usize, to: usize, lengths: &[usize], until: u64) -> Flow {
    let frames = lengths.iter().map(|length| frame(address(to), address(from), *length));
    Flow::new(Some(to), frames.collect(), INTRODUCED..until)
}

fn urgent(flow: Flow) -> Flow {
    Flow::new(flow.to, flow.frames.iter().map(|frame| tagged(frame, 6)).collect(), flow.cycles)
}

/// Every frame that a node received, with its cycle.
struct Arrivals(Vec<(u64, usize, Vec<u8>)>);

impl Arrivals {
    /// The share of a cable that the frames which `choose` picks took in these cycles.
    fn share(&self, cycles: &Range<u64>, choose: impl Fn(usize, &[u8]) -> bool) -> f64 {
        let chosen =
            self.0.iter().filter(|(at, node, frame)| cycles.contains(at) && choose(*node, frame));
        let bytes: usize = chosen.map(|(.., frame)| frame.len() + OVERHEAD).sum();
        bytes as f64 / 8.0 / (cycles.end - cycles.start) as f64
    }

    fn between(&self, cycles: &Range<u64>, from: usize, to: usize) -> f64 {
        self.share(cycles, |node, frame| node == to && frame[6..12] == address(from))
    }
}

fn watch(scenario: &Scenario, taps: Taps) -> (Report, Arrivals) {
    let mut simulation = Simulation::new(scenario, Cabled::new(scenario, taps).unwrap());
    let mut arrivals = vec![];
    while simulation.step().unwrap_or_else(|error| panic!("{error:#}")) {
        for event in simulation.events() {
            if let Event::FrameArrived { at: End::Node(node), frame: Ok(frame) } = event {
                arrivals.push((simulation.cycle(), *node, frame.clone()));
            }
        }
    }
    (simulation.finish().unwrap(), Arrivals(arrivals))
}

fn assert_lossless(report: &Report) {
    assert_eq!(report.frames.lost, 0);
    for counter in ["rx_drops", "tx_drops", "bad_frames", "underruns", "bad_blocks"] {
        assert_eq!(report.counters[counter], 0, "{counter}");
    }
}

/// All other hosts flood the last one, and host 0 also sends to host 1, in the same lane.
fn flood(lengths: &[usize], until: u64, rows: Vec<Row>) -> Scenario {
    let mut scenario = bridged(rows);
    let hot = ports() - 1;
    add_flows(&mut scenario, |node| match node {
        0 => vec![flow(0, hot, lengths, until), flow(0, 1, lengths, until)],
        _ if node == hot => vec![],
        _ => vec![flow(node, hot, lengths, until)],
    });
    scenario
}

#[test]
fn a_flood_loses_nothing_and_spares_other_flows_and_memory_reads() {
    let mut random = seeded(81);
    let mixed: Vec<_> = (0..23).map(|_| random.gen_range(60..=1514)).collect();
    let until = if is_full() { 100_000 } else { 30_000 };
    let hot = ports() - 1;
    let pairs = [(0, hot), (hot, 0), (1, 0), (2, hot)].into_iter().cycle();
    let reads = (1000..until).step_by(499).zip(pairs);
    let rows: Vec<_> =
        reads.map(|(at, (from, to))| Row::new(from, Op::Read, to, 0, 8).at(at)).collect();
    let latencies = |report: &Report| -> Vec<_> {
        report.operations.iter().map(|read| read.latency().unwrap()).collect()
    };
    // A read that meets the switch's periodic credit waits for it, with frames or without.
    let without_frames = latencies(&run(&bridged(rows.clone())));
    println!("with no frames, reads take up to {:?}", without_frames.iter().max());
    for lengths in [&mixed[..], &[60], &[1518]] {
        let (report, arrivals) = watch(&flood(lengths, until, rows.clone()), Taps::default());
        assert_lossless(&report);

        let cycles = 3000..until;
        let flooding: Vec<_> = (0..hot).map(|from| arrivals.between(&cycles, from, hot)).collect();
        let kept = arrivals.between(&cycles, 0, 1) / (1.0 - flooding[0]);
        let both = latencies(&report).into_iter().zip(&without_frames);
        let added = both.map(|(with, without)| with.saturating_sub(*without)).max().unwrap();
        println!("flooding {flooding:.3?}, kept {kept:.3}, a read takes up to {added} more");
        assert!(kept >= 0.95, "{kept}");
        assert!(added <= 2, "{added} cycles more");
        assert!(flooding.iter().all(|share| *share > 0.85 / hot as f64), "{flooding:?}");
    }
}

#[test]
fn lanes_share_a_cable_by_their_weights() {
    let until = 10_000;
    for weights in [[1, 3], [2, 1], [0, 0]] {
        // The lanes meet at host 0's own port, and at the bridge's port to host 0.
        let mut scenario = bridged(vec![]);
        scenario.lane_weights = weights;
        add_flows(&mut scenario, |node| match node {
            0 => vec![flow(0, 3, &[200], until), urgent(flow(0, 3, &[60, 100], until))],
            1 => vec![flow(1, 0, &[60, 100], until)],
            2 => vec![urgent(flow(2, 0, &[200], until))],
            _ => vec![],
        });
        let (report, arrivals) = watch(&scenario, Taps::default());
        assert_lossless(&report);
        let [low, high] = if weights == [0, 0] { [1, 15] } else { weights }.map(|it| it as f64);
        for receiver in [0, 3] {
            let [slow, fast] = [0, 1].map(|lane| {
                let is_meant =
                    |node, frame: &[u8]| node == receiver && edm_sim::lane_of(frame) == lane;
                arrivals.share(&(600..until), is_meant)
            });
            println!("{weights:?} at host {receiver}: {slow:.3} and {fast:.3}");
            assert!((fast / (slow + fast) - high / (low + high)).abs() < 0.03);
            assert!(slow + fast > 0.93);
        }
    }
}

/// The room that the last credit of each lane on a wire gives beyond the far end's last report.
fn last_room(credits: &str, reports: &str) -> [(u64, u64); 2] {
    let last = |wire: &str, lane, is_report| {
        let all = edm_testbench::frames::lane_credits(wire).into_iter();
        all.rev().find(|credit| credit.lane == lane && credit.is_report == is_report).unwrap()
    };
    [0, 1].map(|lane| {
        let credit = last(credits, lane, false);
        let open = credit.open_low.get() | u64::from(credit.open_high) << 15;
        ((credit.count - last(reports, lane, true).count).get(), open)
    })
}

#[test]
fn lost_credits_and_bit_errors_overflow_nothing_and_leave_the_credits_whole() {
    let (until, rate) = (if is_full() { 200_000 } else { 30_000 }, 5e-6);
    // A read at the end keeps the fabric running until each lane has reported once more.
    let last = remote(Op::Read, 0, 8).at(until + 10_000);
    let mut scenario = flood(&[60, 700, 1514, 128], until, vec![last]);
    if let Some(Frames::Queued(flows)) = scenario.frames.get_mut(&End::Node(2)) {
        flows.push(urgent(flow(2, 1, &[90, 1000], until)));
    }
    let folder = tempfile::tempdir().unwrap();
    let mut taps = Taps::default();
    let ends = (0..ports()).flat_map(|cable| [End::Node(cable), End::Switch(cable)]);
    for from in ends.clone() {
        scenario.faults.push(Fault::LoseCredits { from, every: 10, cycles: 0..until });
        scenario.faults.push(Fault::Noise { from, rate, cycles: INTRODUCED..until });
        let file = std::fs::File::create(folder.path().join(from.to_string())).unwrap();
        taps.wires.push((from, Box::new(std::io::BufWriter::new(file))));
    }
    let (report, _) = watch(&scenario, taps);
    println!("{:?}, {} bad at a receiver", report.frames, report.counters["bad_frames"]);
    assert!(report.counters["bad_frames"] > 5 && report.frames.received > report.frames.lost);
    assert_eq!(report.counters["rx_drops"], 0);

    let window = edm_hdl::link::LaneSizes::of(&scenario.config).window() as u64;
    let wire = |end: End| std::fs::read_to_string(folder.path().join(end.to_string())).unwrap();
    for end in ends {
        assert_eq!(last_room(&wire(end), &wire(end.far())), [(window, 0xFFFF); 2], "{end}");
    }
}

#[test]
fn a_host_that_never_drains_is_timed_out_and_comes_back() {
    // Host 0 has one queue, so its frames for host 1 stand behind those for host 2.
    let mut scenario = bridged(vec![]);
    add_flows(&mut scenario, |_| vec![]);
    let numbered = |number: usize| frame(address(1 + number % 2), address(0), 200 + number);
    let awake = 3 * TICK + 2000;
    let frames = Frames::Listed { from: INTRODUCED, frames: (0..400).map(numbered).collect() };
    scenario.frames.insert(End::Node(0), frames);
    scenario.faults.push(Fault::Pause { node: 2, lane: 0, cycles: INTRODUCED..awake });
    let (report, arrivals) = watch(&scenario, Taps::default());

    let to = |host| {
        let own = arrivals
            .0
            .iter()
            .filter(move |(_, node, frame)| *node == host && frame[..6] == address(host));
        own.map(|(cycle, _, frame)| (*cycle, frame.len()))
    };
    assert_eq!(to(1).count(), 200);
    assert!(to(1).filter(|(cycle, _)| *cycle < awake).count() > 50, "host 1 was not frozen");
    let expired = report.counters["tx_drops"] as usize;
    assert!(expired > 0);
    assert_eq!(to(2).count() + expired, 200);
    assert_eq!(to(2).next_back().unwrap().1, 599, "the last frame finds host 2 awake");
    assert_eq!(report.counters["rx_drops"], 0);
}

#[test]
fn memory_traffic_that_fills_a_link_costs_no_frame() {
    // Node 1's writes fill the link to node 0 for two and a half ticks.
    let rows = vec![Row::new(1, Op::Write, 0, 0, 1024); 36];
    let mut scenario = with(Scenario::new(3, rows), |settings| {
        (settings.bridge, settings.max_length, settings.timeout) = (true, 1024, 8 * TICK as usize);
        (settings.tags, settings.guards, settings.regions, settings.atomics) = (4, 0, 0, false);
        (settings.window, settings.room, settings.recovery, settings.eager) = (8, 8, false, false);
    });
    let frames = vec![frame(address(0), address(2), 1000); 4];
    scenario.frames.insert(End::Node(2), Frames::Listed { from: 100, frames });
    let report = run(&scenario);
    assert_lossless(&report);
    assert!(report.cycles > 5 * TICK / 2 && report.frames.received == 8, "{:?}", report.frames);
}

/// An ARP packet for IPv4, in which host N is 10.0.0.N.
fn arp(operation: u8, from: usize, to: usize) -> Vec<u8> {
    let (destination, target) =
        if operation == 1 { (BROADCAST, [0; 6]) } else { (address(to), address(to)) };
    let fixed = [0x08, 0x06, 0, 1, 0x08, 0, 6, 4, 0, operation];
    let [ours, theirs] = [from, to].map(|host| [10, 0, 0, host as u8]);
    let mut frame =
        [&destination[..], &address(from), &fixed, &address(from), &ours, &target, &theirs]
            .concat();
    frame.resize(60, 0);
    frame
}

/// An ICMP echo request or reply.
fn ping(kind: u8, from: usize, to: usize) -> Vec<u8> {
    let sealed = |mut bytes: Vec<u8>, at: usize| {
        let sum: u32 =
            bytes.chunks(2).map(|pair| u32::from(pair[0]) << 8 | u32::from(pair[1])).sum();
        bytes[at..at + 2].copy_from_slice(&(!((sum + (sum >> 16)) as u16)).to_be_bytes());
        bytes
    };
    let header =
        [0x45, 0, 0, 84, 0, 0, 0x40, 0, 64, 1, 0, 0, 10, 0, 0, from as u8, 10, 0, 0, to as u8];
    let echo = [kind, 0, 0, 0, 0, 1, 0, 1].into_iter().chain(0..56).collect();
    [&address(to)[..], &address(from), &[0x08, 0], &sealed(header.into(), 10), &sealed(echo, 2)]
        .concat()
}

#[test]
fn arp_and_ip_frames_come_out_of_just_the_ports_that_they_should() {
    let others = |host| (0..ports()).filter(|other| *other != host).collect::<BTreeSet<_>>();
    let lldp = frame([0x01, 0x80, 0xC2, 0, 0, 0x0E], address(2), 60);
    let mdns = frame([0x01, 0x00, 0x5E, 0, 0, 0xFB], address(1), 90);
    let story = [
        (0, arp(1, 0, 1), others(0)),
        (1, arp(2, 1, 0), [0].into()),
        (0, ping(8, 0, 1), [1].into()),
        (1, ping(0, 1, 0), [0].into()),
        // Host 3 has been silent, so it is looked for everywhere until it answers.
        (2, ping(8, 2, 3), others(2)),
        (3, arp(1, 3, 2), others(3)),
        (2, arp(2, 2, 3), [3].into()),
        (3, ping(0, 3, 2), [2].into()),
        (0, ping(8, 0, 3), [3].into()),
        (2, lldp, [].into()),
        (1, mdns, others(1)),
        // Host 1 moves behind port 2, where host 2's frames for it then stay.
        (2, arp(1, 1, 1), others(2)),
        (3, ping(8, 3, 1), [2].into()),
        (2, ping(8, 2, 1), [].into()),
    ];
    let mut scenario = bridged(vec![]);
    for node in 0..ports() {
        let steps = (100..).step_by(100).zip(&story).filter(|(_, (port, ..))| *port == node);
        // A flow numbers its frames in their last four bytes, here with 0.
        let once = |(at, (_, frame, _)): (u64, &(_, Vec<u8>, _))| {
            Flow::new(None, vec![[&frame[..], &[0; 4]].concat()], at..at + 6)
        };
        scenario.frames.insert(End::Node(node), Frames::Queued(steps.map(once).collect()));
    }
    scenario.rows.push(remote(Op::Read, 0, 8).at(100 * story.len() as u64 + 100));
    let (report, arrivals) = watch(&scenario, Taps::default());
    assert_lossless(&report);
    assert_eq!(report.frames.sent, story.len() as u64);
    for (step, (_, sent, expected)) in story.iter().enumerate() {
        let copies = arrivals.0.iter().filter(|(.., frame)| frame.starts_with(sent));
        let mut ports: Vec<_> = copies.map(|(_, node, _)| *node).collect();
        ports.sort();
        assert!(ports.iter().eq(expected), "step {step} came out of {ports:?}");
    }
}
