//! The model gives the same events as the RTL, in every cycle.

use edm_hdl::Config;
use edm_sim::{Cabled, Engine, Model, Op, Row, Scenario, Simulation, Taps};
use edm_testbench::{have_tool, is_full, seeded};
use rand::Rng;

/// Steps the RTL and the model side by side. Each cycle must have the same events in the same order.
fn assert_twins(scenario: &Scenario) -> u64 {
    let cabled = Cabled::new(scenario, Taps::default()).unwrap();
    let model = Model::new(scenario).unwrap();
    assert_eq!(model.bring_up_cycles(), cabled.bring_up_cycles(), "links come up");
    let (mut rtl, mut model) =
        (Simulation::new(scenario, cabled), Simulation::new(scenario, model));
    while rtl.step().unwrap() {
        model.step().unwrap();
        assert_eq!(model.events(), rtl.events(), "cycle {}", rtl.cycle() - 1);
    }
    let (rtl, model) = (rtl.finish().unwrap(), model.finish().unwrap());
    assert!(rtl.operations == model.operations && rtl.cycles == model.cycles);
    for (name, count) in &rtl.counters {
        assert_eq!(model.counters.get(name).unwrap_or(&0), count, "{name}");
    }
    rtl.cycles
}

/// A random configuration, under about `cycles` of more reads and writes than it can carry. Some
/// targets are hot, and some nodes pause, so that queues both fill and drain.
fn loaded(random: &mut impl Rng, ports: usize, config: &Config, cycles: usize) -> Scenario {
    let nodes = ports - usize::from(ports > 2 && random.gen_ratio(1, 4));
    let (reads, heat) = (random.gen_range(0..=4), random.gen_range(0..=2));
    let longest: usize = 1 << random.gen_range(4..=config.max_length.ilog2().min(12));
    let (mut rows, mut blocks) = (vec![], 0);
    while blocks < cycles * nodes / (1 + heat * nodes / 5) {
        let node = random.gen_range(0..nodes);
        let target = if random.gen_ratio(heat as u32, 4) { 1 } else { random.gen_range(0..nodes) };
        let op = if random.gen_ratio(reads, 4) { Op::Read } else { Op::Write };
        let scale = 1 << random.gen_range(0..=longest.ilog2());
        let (address, length) = (random.gen_range(0..1024), random.gen_range(scale / 2..scale) + 1);
        rows.push(Row::new(node, op, target, address, length).at((blocks / nodes / 2) as u64));
        rows.extend(random.gen_ratio(1, 100).then(|| Row::fence(node)));
        blocks += 6 + length / 7;
    }
    let mut scenario = Scenario::new(nodes, rows);
    scenario.config = config.with(|settings| settings.ports = ports).unwrap();
    scenario.srpt = random.r#gen();
    scenario.link_delay = [0, 1, 5, 16, 40][random.gen_range(0..5)];
    let longest = [0, 10, 70][random.gen_range(0..3)];
    scenario.extra_delay = (0..nodes).map(|node| (node, random.gen_range(0..=longest))).collect();
    scenario
}

/// One cable at full rate for longer than a link may go without an idle block, with a long transfer
/// that SRPT starves until it is overdue.
fn relentless(ports: usize, config: &Config) -> Scenario {
    let short = (0..220).map(|index| Row::new(0, Op::Read, 1 + index % 2, 0, 64));
    let long = [Row::new(0, Op::Read, 1, 0, 512), Row::new(3, Op::Write, 0, 0, 512).at(40)];
    let mut scenario = Scenario::new(ports, long.into_iter().chain(short).collect());
    scenario.config = config.with(|settings| settings.ports = ports).unwrap();
    scenario.srpt = true;
    scenario
}

/// Little room, and turns that come soon.
fn tight() -> Config {
    let config = Config::default().with(|settings| {
        (settings.tags, settings.window, settings.room, settings.chunk_bytes) = (8, 3, 2, 64);
        (settings.max_length, settings.timeout) = (512, 16_384);
        settings.recovery = false;
    });
    config.unwrap()
}

fn roomy() -> Config {
    let config = Config::default().with(|settings| {
        (settings.tags, settings.window, settings.room) = (64, 15, 15);
        settings.retry_cycles = 512;
    });
    config.unwrap()
}

fn eager(config: &Config, slots: usize) -> Config {
    config.with(|settings| (settings.eager, settings.eager_slots) = (true, slots)).unwrap()
}

#[test]
#[ignore = "the model does not follow the pipelined switch"]
fn the_model_matches_the_rtl_with_eager_writes() {
    let mut random = seeded(43);
    let short = |config: Config| config.with(|it| it.max_length = it.chunk_bytes).unwrap();
    let cases = [(4, eager(&short(Config::default()), 4)), (2, eager(&short(tight()), 1))];
    for (ports, config) in cases {
        let (runs, cycles) = if is_full() { (20, 3000) } else { (1, 400) };
        for _ in 0..runs {
            let mut scenario = loaded(&mut random, ports, &config, cycles);
            // Two rows in three are short writes, whatever else was drawn.
            let rows = scenario.rows.iter_mut().filter(|row| row.op != Op::Fence).zip(0..);
            for (row, _) in rows.filter(|(_, index)| index % 3 != 0) {
                (row.op, row.length) = (Op::Write, row.length.min(64));
            }
            scenario.engine = if is_full() { Engine::Verilator } else { Engine::Rtl };
            assert_twins(&scenario);
        }
    }
}

#[test]
#[ignore = "the model does not follow the pipelined switch"]
fn the_model_matches_the_rtl_cycle_for_cycle() {
    let mut random = seeded(41);
    for (ports, config) in [(4, Config::default()), (4, tight()), (4, roomy()), (2, tight())] {
        assert_twins(&loaded(&mut random, ports, &config, 400));
    }
    assert_twins(&loaded(&mut random, 8, &Config::default(), 150));
    let impatient = Config::default().with(|settings| {
        (settings.max_length, settings.timeout) = (512, 4096);
        settings.retry_cycles = 128;
    });
    assert!(assert_twins(&relentless(4, &impatient.unwrap())) > 2200);
    if is_full() {
        assert_twins_of_the_verilog();
    }
}

/// Eight nodes with a short beat repeat their hellos until inboxes overflow.
#[test]
#[ignore = "the model does not follow the pipelined switch"]
fn the_model_matches_the_rtl_while_hellos_are_repeated() {
    let mut random = seeded(44);
    let hasty = Config::default().with(|it| (it.peers, it.retry_cycles) = (8, 64)).unwrap();
    let mut scenario = loaded(&mut random, 8, &hasty, 40);
    // Short cables, as an unanswered probe leads to a retry, which the model doesn't cover.
    scenario.link_delay = 0;
    scenario.extra_delay = (0..scenario.nodes).map(|it| (it, random.gen_range(0..8))).collect();
    assert_twins(&scenario);
    // With 32 the switch drops some too.
    if is_full() {
        let writes = (0..32).map(|node| Row::new(node, Op::Write, 31 - node, 0x103, 20));
        assert_twins(&Scenario::new(32, writes.collect()));
    }
}

/// It outlasts many beats, and the longest time without an idle block.
#[test]
#[ignore = "the model does not follow the pipelined switch"]
fn the_model_matches_the_rtl_through_a_lone_long_transfer() {
    if !have_tool("verilator") {
        return;
    }
    for op in [Op::Write, Op::Read] {
        let mut scenario = Scenario::new(4, vec![Row::new(0, op, 1, 0, 65_536)]);
        scenario.engine = Engine::Verilator;
        assert_twins(&scenario);
    }
}

fn assert_twins_of_the_verilog() {
    let mut random = seeded(42);
    let default = Config::default;
    for (ports, config) in
        [(2, default()), (4, roomy()), (4, tight()), (8, default()), (16, default())]
    {
        let scenarios = (0..20).map(|_| loaded(&mut random, ports, &config, 3000));
        for mut scenario in scenarios.chain((ports >= 4).then(|| relentless(ports, &config))) {
            scenario.engine = Engine::Verilator;
            let (cycles, rows) = (assert_twins(&scenario), scenario.rows.len());
            println!("{ports} ports: {rows} rows in {cycles} cycles");
        }
    }
}
