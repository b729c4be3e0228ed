//! Regions: who may do what, and changes under way.

use crate::support::*;
use edm_sim::Status::*;
use edm_sim::{Cabled, Event, Fault, Op, Region, Row, Scenario, Simulation, Taps, UserPort};
use edm_testbench::seeded;
use rand::Rng;

const OPS: [Op; 7] =
    [Op::Read, Op::Write, Op::WriteReflect, Op::Reflect, Op::FetchAdd, Op::Swap, Op::CompareSwap];

fn with_regions(nodes: usize, rows: Vec<Row>, regions: &[&str]) -> Scenario {
    let mut scenario = Scenario::new(nodes, rows);
    scenario.regions = regions.iter().map(|text| text.parse().unwrap()).collect();
    scenario
}

#[test]
fn each_operation_needs_its_own_right() {
    let rights = ["r", "w", "a", "rw"];
    let row = |page: u64, op| match op {
        Op::Reflect => remote(op, 256 * page + 128, 0).with_data(&[0; 8]),
        _ => remote(op, 256 * page + 8 * op as u64, 8),
    };
    let rows = (0..4).flat_map(|page| OPS.map(|op| row(page, op)));
    let regions = [0, 1, 2, 3]
        .map(|page| format!("node=1,base={},length=256,rights={}", 256 * page, rights[page]));
    let report = run(&with_regions(2, rows.collect(), &regions.each_ref().map(String::as_str)));
    let expected = [
        [Ok, Denied, Denied, Denied, Denied, Denied, Denied],
        [Denied, Placed, Committed, Denied, Denied, Denied, Denied],
        [Denied, Denied, Denied, Denied, Ok, Ok, Ok],
        [Ok, Placed, Committed, Committed, Denied, Denied, Denied],
    ];
    assert_eq!(statuses(&report), expected.concat());
    assert_eq!(report.counters["denied"], 18);
}

#[test]
fn a_wrong_key_or_initiator_is_denied() {
    let tries = [(0, 0x81), (2, 0x81), (1, 0x81), (0, 0), (0, 0x80), (0, 0x01), (1, 5), (0, 5)];
    let rows = tries.map(|(node, key)| Row::new(node, Op::Write, 1, 0, 8).with_key(key));
    let regions = ["node=1,key=0x81,from=0+2", "node=1,key=5,from=1"];
    let report = run(&with_regions(3, rows.into(), &regions));
    assert_eq!(statuses(&report), [Placed, Placed, Denied, Denied, Denied, Denied, Placed, Denied]);
}

#[test]
fn a_transfer_that_is_only_partly_inside_one_region_is_denied_whole() {
    let regions = ["node=1,base=1001,length=600", "node=1,base=1601,length=100"];
    let outside = [(1000, 601), (1002, 600), (1600, 2), (1000, 1), (1701, 1)];
    let writes = outside.map(|(address, length)| remote(Op::Write, address, length));
    let reads = [(1001, 600), (1601, 100), (1001, 601)].map(|(at, n)| remote(Op::Read, at, n));
    let report = run(&with_regions(2, in_turn(writes.into_iter().chain(reads)), &regions));
    assert_eq!(statuses(&report), [Denied, Denied, Denied, Denied, Denied, Ok, Ok, Denied]);
    assert_eq!(report.operations[5].data, [0; 600]);
}

#[test]
fn a_region_past_the_top_of_the_addresses_does_not_wrap_round() {
    let regions = ["node=1,base=2040,length=1TiB", "node=1,base=2048,length=64"];
    let rows = [2040, 0, 2032].map(|address| remote(Op::Write, address, 8));
    let mut scenario =
        with(with_regions(2, rows.into(), &regions), |settings| settings.address_bits = 11);
    scenario.memory = 2048;
    assert_eq!(statuses(&run(&scenario)), [Placed, Denied, Denied]);
}

#[test]
fn rights_that_change_in_mid_transfer_fail_it() {
    let lost = ["node=1", "node=1,slot=0,cycle=90,rights=none"];
    let gained = ["node=1,rights=none", "node=1,slot=0,cycle=90"];
    for regions in [lost, gained] {
        for op in [Op::Read, Op::Write, Op::WriteReflect] {
            // The last write finds that no guard was left behind.
            let rows = [remote(op, 0, 1024), remote(Op::Write, 0, 8).with_key(1)];
            let regions = [regions[0], regions[1], "node=1,key=1"];
            let mut scenario = with_regions(2, in_turn(rows), &regions);
            scenario.config = scenario
                .config
                .with(|settings| (settings.window, settings.direct) = (1, false))
                .unwrap();
            assert_eq!(statuses(&run(&scenario)), [Failed, Placed], "{op} under {regions:?}");
        }
    }
}

#[test]
fn a_change_settles_when_what_the_old_rights_let_in_has_left_the_memory() {
    for (op, port) in [(Op::Read, UserPort::MemoryRead), (Op::Write, UserPort::MemoryWrite)] {
        let rows = (0..3).map(|n| remote(op, 64 * n, 64)).chain([remote(op, 0, 8).at(150)]);
        let regions = ["node=1", "node=1,slot=0,cycle=140,rights=none"];
        let mut scenario = with_regions(2, rows.collect(), &regions);
        scenario.faults.push(Fault::Stall { node: 1, port, cycles: 0..220 });
        let mut run = Simulation::new(&scenario, Cabled::new(&scenario, Taps::default()).unwrap());
        let (mut last_access, mut settled) = (0, vec![]);
        while run.step().unwrap() {
            for event in run.events() {
                match event {
                    Event::Read { .. } | Event::Written { .. } => last_access = run.cycle(),
                    Event::RegionsSettled { .. } => settled.push(run.cycle()),
                    _ => {}
                }
            }
        }
        assert!(last_access > 220 && settled.len() == 1, "{op}: {last_access}, {settled:?}");
        assert!((last_access + 1..last_access + 10).contains(&settled[0]), "{op}: {settled:?}");
        assert_eq!(statuses(&run.finish().unwrap())[3], Denied);
    }
}

#[test]
fn random_changes_under_random_traffic_never_let_a_forbidden_byte_through() {
    let mut random = seeded(20);
    let mut seen = vec![];
    for round in 0..if is_full() { 300 } else { 10 } {
        let mut scenario = quick(random_rows(&mut random, 2, 80, 1024, &OPS));
        scenario.rows.iter_mut().for_each(|row| row.key = random.gen_ratio(1, 8).into());
        (scenario.seed, scenario.memory_stall) = (random.r#gen(), [0.0, 0.6][round % 2]);
        for change in 0..200 {
            let mut region = Region::open(random.gen_range(0..2));
            region.cycle = 16 * change + random.gen_range(0..16);
            region.slot = Some(random.gen_range(0..4));
            (region.base, region.length) = (random.gen_range(0..64), random.gen_range(0..3000));
            (region.key, region.initiators) =
                (random.gen_ratio(1, 4).into(), random.gen_range(1..4));
            [region.read, region.write, region.atomic] = [0; 3].map(|_| random.gen_ratio(3, 4));
            scenario.regions.push(region);
        }
        seen.extend(statuses(&run(&scenario)));
    }
    assert!([Ok, Placed, Committed, Denied, Failed].iter().all(|status| seen.contains(status)));
    assert!(!seen.contains(&Unknown));
}

#[test]
fn a_region_reads_back_from_its_text_and_a_bad_one_is_refused_with_its_cause() {
    let text = " Cycle=5, NODE=1,base=4KiB,length=0x10,key=0x7,rights=aR,from=0+3 - 5,slot=2,";
    let region: Region = text.parse().unwrap();
    let plain = "node=1,base=0x1000,length=16,key=7,rights=ra,from=0+3+4+5,slot=2,cycle=5";
    assert_eq!(region.to_string(), plain);
    assert_eq!(plain.parse(), Result::Ok(region));
    for (text, cause) in [
        ("base=0", "`node` is missing"),
        ("node=1,node=2", "twice"),
        ("node=32", "from 0 to 31"),
        ("node=1,key=256", "from 0 to 255"),
        ("node=1,base=1TiB", "up to 0xffffffffff"),
        ("node=1,rights=rx", "r, w and a"),
        ("node=1,rights=", "r, w and a"),
        ("node=1,from=3-2", "such as 0+2-5"),
        ("node=1,from=0,2", "NAME=VALUE"),
        ("node=1,size=8", "is unknown"),
    ] {
        let error = text.parse::<Region>().unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_read_brings_back_no_byte_from_beside_its_range() {
    let fill = remote(Op::Write, 0, 0).with_data(&[0xFF; 320]);
    let reads = [(3, 1), (0, 7), (1, 7), (5, 6), (3, 300)].map(|(at, n)| remote(Op::Read, at, n));
    let mut scenario = Scenario::new(2, in_turn([fill].into_iter().chain(reads)));
    scenario.memory_stall = 0.3;
    let mut run = Simulation::new(&scenario, Cabled::new(&scenario, Taps::default()).unwrap());
    let mut words = 0;
    while run.step().unwrap() {
        for event in run.events() {
            let Event::Returned { strobe, data, .. } = *event else { continue };
            let own = [0, 1, 2, 3, 4, 5, 6, 7].map(|lane| (strobe >> lane & 1) * 0xFF);
            assert_eq!(data.to_le_bytes(), own);
            words += 1;
        }
    }
    assert_eq!(words, 3 + 2 + 38);
}
