//! The model refuses what it doesn't cover.

use edm_bsp::BadInput;
use edm_sim::{Engine, Fault, Op, Region, Row, Scenario, Tiers, UserPort, simulate};

fn scenario(rows: Vec<Row>) -> Scenario {
    let mut scenario = Scenario::new(3, rows);
    scenario.engine = Engine::Model;
    scenario
}

#[test]
fn all_but_plain_reads_and_writes_that_succeed_is_bad_input_with_its_cause() {
    type Change = fn(&mut Scenario);
    let changes: [(&str, Change); 16] = [
        ("2 to 512 nodes, not 513", |it| it.nodes = 513),
        ("--spines is 2, and the configuration has 1", |it| {
            it.spread(Tiers::new(2, 1)).unwrap();
            it.spread(Tiers::new(2, 2)).unwrap();
        }),
        ("frames", |it| it.load_with_frames(0.5)),
        ("regions", |it| it.regions.push(Region::open(1))),
        ("clocks", |it| it.config = it.config.with(|it| it.crossing = true).unwrap()),
        ("gearbox", |it| it.config = it.config.with(|it| it.gearbox = true).unwrap()),
        ("faults", |it| {
            it.faults.push(Fault::Stall { node: 0, port: UserPort::Done, cycles: 0..9 })
        }),
        ("memories that stall", |it| it.memory_stall = 0.1),
        ("users that stall", |it| it.user_stall = 0.1),
        ("`write-reflect`, and row 1 is node 0's", |it| it.rows[1].op = Op::WriteReflect),
        ("`fetch-add`", |it| it.rows[1].op = Op::FetchAdd),
        ("keys", |it| it.rows[1].key = 7),
        ("a target that isn't there", |it| it.rows[1].target = 3),
        ("a length outside 1 to 65536 B", |it| it.rows[1].length = 0),
        ("a length outside", |it| it.rows[1].length = 65_537),
        ("past the memory's 1048576 B", |it| it.rows[1].address = it.memory - 7),
    ];
    let plain = scenario(vec![Row::fence(0), Row::new(0, Op::Write, 2, (1 << 20) - 8, 8)]);
    assert_eq!(simulate(&plain).unwrap().operations[0].latency_to_placed(), Some(24));
    for (cause, change) in changes {
        let mut changed = plain.clone();
        change(&mut changed);
        let error = simulate(&changed).expect_err(cause);
        assert!(error.is::<BadInput>() && error.to_string().contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_run_ends_where_an_operation_may_time_out() {
    let write = |node| vec![Row::new(node, Op::Write, 0, 0, 512); 16];
    let mut scenario = scenario((1..20).flat_map(write).collect());
    scenario.nodes = 20;
    simulate(&scenario).unwrap();
    scenario.config = scenario
        .config
        .with(|it| (it.max_length, it.timeout, it.recovery) = (512, 2048, false))
        .unwrap();
    let error = simulate(&scenario).unwrap_err();
    assert!(error.is::<BadInput>());
    let error = error.to_string();
    assert!(error.contains("may time out") && error.contains("`timeout` from 2048"), "{error}");
}
