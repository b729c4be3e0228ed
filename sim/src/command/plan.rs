//! From the arguments and their files to a scenario. Every error here is bad input.

use super::{Options, Policy};
use crate::input::{bad, counted, within};
use crate::workload::{self, Split, Workload};
use crate::{End, Engine, Frames, Model, Op, Row, Scenario, capture};
use anyhow::Result;
use edm_hdl::Config;
use edm_hdl::wire::MOST_GROUPS;
use std::ops::RangeInclusive;

const NODES: RangeInclusive<usize> = 2..=32;
const LINK_DELAY: RangeInclusive<u64> = 0..=10_000;
const CONSUME_DELAY: RangeInclusive<u64> = 0..=100_000_000;
const STALL: RangeInclusive<f64> = 0.0..=0.95;
/// A chunk's round trip with no cable, and the most that `window` and `room` can be.
const ROUND_TRIP_CYCLES: usize = 128;
const MOST_CHUNKS_HELD: usize = 15;
const MOST_REGIONS: usize = 16;
/// So that the runs with few groups share their compiled cores.
const FEWEST_GROUPS: usize = 2;
const WIDEST_GROUP_WINDOW: usize = 16;
/// One idle block in 2,048 makes up for 488 ppm between two ends.
const PPM: RangeInclusive<f64> = 0.0..=200.0;
const FRAME_SHARE: RangeInclusive<f64> = 0.0..=15.0 / 16.0;
/// With its FCS.
const LONGEST_GENERATED_FRAME: usize = 1518;
const LONGEST_TIMEOUT: usize = 1 << 30;

pub struct Plan {
    pub scenario: Scenario,
    /// How a trace's messages became the scenario's rows.
    pub split: Option<Split>,
    /// About the files.
    pub warnings: Vec<String>,
}

pub fn plan(options: &Options) -> Result<Plan> {
    check_values(options)?;
    let given = options.config.as_deref().map(edm_bsp::load_config).transpose()?;
    let mut workload = match &options.workload {
        Some(path) => workload::load(path)?,
        None => Workload::default(),
    };
    let nodes = count_nodes(options, &workload, given.as_ref())?;
    let mut scenario = Scenario::new(nodes, vec![]);
    if given.is_none() {
        scenario.config = with_groups(options, &workload, &scenario.config)?;
    }
    let config = with_planes(options, given.as_ref().unwrap_or(&scenario.config))?;
    scenario.config = config.clone();
    scenario.direct = options.direct;
    check_direct(options, &config)?;
    if config.axi_subordinate || config.axi_manager || config.registers {
        let text = "the run drives the native ports: the AXI adapters and the registers of this \
                    configuration are left out, and the adapters' cycles are not counted";
        workload.warnings.push(text.into());
    }
    scenario.memory = memory(options, &workload, &config)?;
    if workload.is_trace {
        workload.place(scenario.memory);
    }
    check_rows(options, &workload, nodes, &config)?;

    scenario.rows = std::mem::take(&mut workload.rows);
    let (mut split, messages) = (None, scenario.rows.len());
    if workload.is_trace {
        let (cuts, transfers) = Split::new(&scenario.rows, config.max_length);
        (split, scenario.rows) = (Some(cuts), transfers);
    } else if let Some(traffic) = options.traffic {
        scenario.rows = traffic.rows(nodes, &config, options.seed)?;
        if scenario.rows.iter().any(|row| row.range().end > scenario.memory) {
            return Err(bad("--traffic uses the first 64 KiB of each node, and --memory is less"));
        }
    } else if options.workload.is_none() && options.engine == Engine::Model {
        // The demo's frames and reflects are beyond the model.
        scenario.rows = workload::demo(nodes, &config).0;
        scenario.rows.retain(|row| matches!(row.op, Op::Read | Op::Write | Op::Fence));
    } else if options.workload.is_none() {
        let (rows, frames) = workload::demo(nodes, &config);
        scenario.rows = rows;
        if options.frames.is_empty() && options.frame_load.is_none() {
            scenario.frames = frames;
        }
    }
    if options.workload.is_none() {
        let rows = std::mem::take(&mut scenario.rows).into_iter();
        scenario.rows = rows.filter(|row| row.op == Op::Fence || scenario.reaches(row)).collect();
    }
    check_stages(
        options,
        &scenario.rows[..if split.is_some() { messages } else { scenario.rows.len() }],
    )?;
    add_frames(options, &mut scenario, &mut workload.warnings)?;
    scenario.engine = options.engine;
    scenario.seed = options.seed;
    scenario.regions = options.regions.clone();
    scenario.groups = options.groups.clone();
    scenario.patience = options.patience.unwrap_or(0);
    scenario.link_delay = options.link_delay;
    scenario.skew = options.skew;
    scenario.ppm = options.ppm.unwrap_or(0.0);
    scenario.frame_share = (options.frame_share * 16.0).ceil() as u64;
    scenario.srpt = options.policy == Policy::Srpt;
    scenario.consume_delay = options.consume_delay;
    scenario.memory_stall = options.memory_stall;
    scenario.user_stall = options.user_stall;
    options.faults.add_to(&mut scenario)?;
    scenario.config = match given {
        Some(_) => config,
        None => config.with(|settings| {
            settings.timeout = timeout_for(&scenario);
            let slots = scenario.slots().into_iter().map(|slot| slot + 1);
            settings.regions = slots.fold(settings.regions, usize::max).min(MOST_REGIONS);
            // A beat outlasts a round trip, which crosses a cable four times.
            let round_trip = 4 * scenario.longest_delay() as usize;
            let beat = (round_trip + ROUND_TRIP_CYCLES).next_power_of_two();
            settings.retry_cycles = settings.retry_cycles.max(beat);
            settings.timeout = settings.timeout.max(32 * settings.retry_cycles);
            if options.skew > 0 {
                (settings.window, settings.room) = (MOST_CHUNKS_HELD, MOST_CHUNKS_HELD);
            }
        })?,
    };
    scenario.config =
        scenario.config.with(|settings| settings.crossing |= options.ppm.is_some())?;
    scenario.config = scenario.config.with(|it| it.eager = options.eager.unwrap_or(it.eager))?;
    check_ports(options, &scenario)?;
    scenario.check_regions().map_err(|cause| bad(format!("--region {cause}")))?;
    scenario.check_groups().map_err(|cause| bad(format!("--group {cause}")))?;
    workload.warnings.extend(unmatched_reductions(&scenario));
    check_cable(&scenario)?;
    if options.engine == Engine::Model {
        Model::check(&scenario)?;
    }
    Ok(Plan { scenario, split, warnings: workload.warnings })
}

fn check_direct(options: &Options, config: &Config) -> Result<()> {
    let taps = matches!(options.wire_from, Some(End::Switch(_))).then_some("--wire-from");
    match taps.or(options.faults.naming_a_switch()) {
        _ if !options.direct => Ok(()),
        _ if !config.direct => Err(bad("--direct needs a configuration with `direct = true`")),
        Some(option) => Err(bad(format!("{option} names a switch, and --direct has none"))),
        None => Ok(()),
    }
}

/// A warning for each group in which a member has fewer rows than another, as the wait looks like a hang.
fn unmatched_reductions(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.members().into_iter().filter_map(|(group, members)| {
        let rows = |node| {
            let is_its = |row: &&Row| row.op.is_reduction() && (row.node, row.target) == (node, group);
            (scenario.rows.iter().filter(is_its).count(), node)
        };
        let counts = (0..scenario.nodes.min(*NODES.end())).filter(|node| members >> node & 1 == 1).map(rows);
        let ((fewest, node), (most, _)) = counts.clone().min().zip(counts.max())?;
        (fewest < most).then(|| {
            format!(
                "node {node} comes to {fewest} of group {group}'s {most} reductions; the others wait {} \
                 cycles for each of the rest, or as long as --patience says",
                scenario.group_patience()
            )
        })
    })
}

/// Builds in the groups that the rows and `--group` name, with room for a round trip along the cables.
fn with_groups(options: &Options, workload: &Workload, config: &Config) -> Result<Config> {
    let rows = workload.rows.iter().filter(|row| row.op.is_reduction());
    let named = rows.map(|row| row.target).chain(options.groups.iter().map(|group| group.number));
    let Some(last) = named.map(|number| number % MOST_GROUPS).max() else {
        return Ok(config.clone());
    };
    let last_plane = options.planes.unwrap_or(1).clamp(1, 4) as u64 - 1;
    let round_trip = 2 * (options.link_delay + last_plane * options.skew) as usize;
    let chunks = (round_trip + ROUND_TRIP_CYCLES).div_ceil(config.chunk_bytes / 8);
    Ok(config.with(|settings| {
        settings.groups = FEWEST_GROUPS.max(last + 1);
        settings.group_window =
            chunks.next_power_of_two().clamp(settings.group_window, WIDEST_GROUP_WINDOW);
    })?)
}

/// `--planes` holds for a given configuration too, as `--ppm` does.
fn with_planes(options: &Options, config: &Config) -> Result<Config> {
    let planes = options.planes.unwrap_or(config.planes);
    within("--planes", planes, 1..=4)?;
    within("--show-plane", options.show_plane, 0..=planes - 1)?;
    if options.skew > 0 && planes == 1 {
        return Err(bad("--skew lengthens the cables of planes 1 to 3, and needs --planes"));
    }
    let grown = config.with(|settings| settings.planes = planes);
    grown.map_err(|cause| bad(format!("--planes doesn't suit the configuration: {cause}")))
}

pub fn check_cable(scenario: &Scenario) -> Result<()> {
    within("--link-delay", scenario.link_delay, LINK_DELAY)?;
    // The promise of `unknown` has one tick to spare for the time that blocks spend on cables.
    let name = if scenario.skew > 0 { "the last plane's delay" } else { "--link-delay" };
    within(name, scenario.longest_delay(), LINK_DELAY)?;
    let (delay, longest) = (scenario.longest_delay(), scenario.config.tick() as u64 / 4);
    if delay > longest {
        return Err(bad(format!(
            "{name} is {delay}, and the configuration's `timeout` allows {longest} at most"
        )));
    }
    Ok(())
}

/// The most nodes that an engine runs. The model gives any configuration a port for each.
pub fn most_nodes(engine: Engine, config: Option<&Config>) -> usize {
    match engine {
        Engine::Model => Model::MOST_NODES,
        _ => config.map_or(*NODES.end(), |config| config.ports),
    }
}

fn check_values(options: &Options) -> Result<()> {
    if options.vcd_inside && options.engine != Engine::Rtl {
        return Err(bad("--vcd-inside needs --engine rtl, which runs the same cycles"));
    }
    if options.engine == Engine::Model {
        let taps = [
            ("--vcd", &options.vcd),
            ("--wire", &options.wire),
            ("--frames-out", &options.frames_out),
        ];
        if let Some((option, _)) = taps.iter().find(|(_, path)| path.is_some()) {
            return Err(bad(format!("{option} needs cables, which the model engine doesn't have")));
        }
    }
    let nodes = *NODES.start()..=most_nodes(options.engine, None);
    within("--nodes", options.nodes.unwrap_or(*NODES.start()), nodes)?;
    within("--link-delay", options.link_delay, LINK_DELAY)?;
    within("--skew", options.skew, LINK_DELAY)?;
    within("--patience", options.patience.unwrap_or(1), 1..=LONGEST_TIMEOUT as u32)?;
    within("--ppm", options.ppm.unwrap_or(0.0), PPM)?;
    within("--frame-share", options.frame_share, FRAME_SHARE)?;
    within("--consume-delay", options.consume_delay, CONSUME_DELAY)?;
    within("--memory-stall", options.memory_stall, STALL)?;
    within("--user-stall", options.user_stall, STALL)?;
    within("--frame-load", options.frame_load.unwrap_or(0.0), 0.0..=1.0)
}

/// What the configuration's ports can't show or carry.
fn check_ports(options: &Options, scenario: &Scenario) -> Result<()> {
    let config = &scenario.config;
    let needs_blocks = options.wire.is_some() || options.vcd.is_some() || options.faults.loss > 0.0;
    if (config.gearbox || config.bit_reverse) && needs_blocks {
        return Err(bad("--wire, --vcd and --loss deal in whole blocks, bit 0 first; \
                        turn `gearbox` and `bit_reverse` off for them"));
    }
    let listed = scenario.frames.values().flat_map(|frames| match frames {
        Frames::Listed { frames, .. } => &frames[..],
        Frames::Load(_) | Frames::Queued(_) => &[],
    });
    let longest = listed.map(|frame| frame.len() + size_of::<u32>()).max().unwrap_or(0);
    let generates = scenario.frames.values().any(|frames| matches!(frames, Frames::Load(_)));
    let longest = longest.max(if generates { LONGEST_GENERATED_FRAME } else { 0 });
    let bridged = config.bridge.then_some(config.bridge_frame);
    for (key, most) in [("frame_buffer", config.longest_frame()), ("bridge_frame", bridged)] {
        if let Some(most) = most.filter(|most| longest > *most) {
            return Err(bad(format!(
                "a frame has {longest} B with its FCS, and the configuration's `{key}` holds {most}"
            )));
        }
    }
    Ok(())
}

fn about_row(options: &Options, line: usize, cause: String) -> anyhow::Error {
    let path = options.workload.clone().unwrap_or_default();
    bad(format!("{}:{line}: {cause}", path.display()))
}

/// The highest node that a row names.
fn highest(row: &Row) -> usize {
    match row.op {
        Op::Broadcast => row.node.max(row.address as usize),
        op if op == Op::Fence || op.is_reduction() => row.node,
        _ => row.node.max(row.target),
    }
}

fn count_nodes(options: &Options, workload: &Workload, config: Option<&Config>) -> Result<usize> {
    let ports = if options.direct { 2 } else { most_nodes(options.engine, config) };
    let limit = match config {
        _ if options.direct => "--direct joins nodes 0 and 1".into(),
        _ if options.engine == Engine::Model => format!("the model has {ports} ports at most"),
        Some(_) => format!("the configuration's switch has {ports} ports"),
        None => format!("a switch has {ports} ports at most, but on --engine model"),
    };
    if let Some(nodes) = options.nodes.filter(|nodes| *nodes > ports) {
        return Err(bad(format!("--nodes is {nodes}, and {limit}")));
    }
    let mut rows = workload.rows.iter().zip(&workload.lines);
    if options.nodes.is_none()
        && let Some((row, line)) = rows.find(|(row, _)| highest(row) >= ports)
    {
        let hint = if row.node < ports && options.engine != Engine::Model && row.op != Op::Broadcast
        {
            "; with --nodes, it is `unreachable`"
        } else {
            ""
        };
        let cause = format!("the row names node {}, and {limit}{hint}", highest(row));
        return Err(about_row(options, *line, cause));
    }
    let senders = options.captures().map(|(node, _)| ("--frames", node));
    let senders = senders.chain(options.regions.iter().map(|region| ("--region", region.node)));
    let listed = options.groups.iter().filter(|group| group.members != u32::MAX);
    let members = listed.filter_map(|group| group.members.checked_ilog2());
    let senders = senders.chain(members.map(|last| ("--group", last as usize)));
    let senders = senders.chain(options.faults.nodes());
    let cables: Vec<_> =
        senders.chain(options.wire_from.map(|e| ("--wire-from", e.cable()))).collect();
    let most = options.nodes.unwrap_or(ports);
    if let Some((option, node)) = cables.iter().find(|(_, node)| *node >= most) {
        return Err(bad(format!("{option} names node {node}, and the last is {}", most - 1)));
    }
    let named = workload.rows.iter().map(highest).chain(cables.iter().map(|(_, node)| *node));
    Ok(options.nodes.unwrap_or(named.map(|node| node + 1).fold(*NODES.start(), usize::max)))
}

fn check_rows(options: &Options, workload: &Workload, nodes: usize, config: &Config) -> Result<()> {
    for (row, line) in workload.rows.iter().zip(&workload.lines) {
        let node = row.node;
        if node >= nodes {
            let cause = format!("`node` is {node}, and --nodes {nodes} ends at node {}", nodes - 1);
            return Err(about_row(options, *line, cause));
        }
        let fits =
            if workload.is_trace { message_fits(row, config) } else { row.check_fits(config) };
        fits.map_err(|cause| about_row(options, *line, cause))?;
    }
    Ok(())
}

fn check_stages(options: &Options, rows: &[Row]) -> Result<()> {
    for index in &options.stages {
        let cause = match rows.get(*index) {
            None => format!("the workload has {}, counted from 0", counted(rows.len(), "row")),
            Some(row) if row.op == Op::Fence => "that is a fence".into(),
            Some(_) => continue,
        };
        return Err(bad(format!("--stages names row {index}, and {cause}")));
    }
    Ok(())
}

fn message_fits(message: &Row, config: &Config) -> Result<(), String> {
    let (length, bits) = (message.length, config.address_bits);
    if message.range().end > 1 << bits {
        return Err(format!(
            "the message has {length} B, and the configuration {bits} address bits"
        ));
    }
    Ok(())
}

fn add_frames(
    options: &Options,
    scenario: &mut Scenario,
    warnings: &mut Vec<String>,
) -> Result<()> {
    for (node, path) in options.captures() {
        let capture = capture::load(path)?;
        warnings.extend(capture.warnings);
        let none = Frames::Listed { from: 0, frames: vec![] };
        if let Frames::Listed { frames, .. } =
            scenario.frames.entry(End::Node(node)).or_insert(none)
        {
            frames.extend(capture.frames);
        }
    }
    if let Some(share) = options.frame_load {
        scenario.load_with_frames(share);
    }
    Ok(())
}

fn memory(options: &Options, workload: &Workload, config: &Config) -> Result<u64> {
    let space = 1 << config.address_bits;
    let lengths = workload.rows.iter().map(|row| row.length.next_power_of_two() as u64);
    let enough = lengths.fold(Scenario::DEFAULT_MEMORY, u64::max);
    let bytes = options.memory.map_or(enough.min(space), |bytes| bytes.0);
    within("--memory", bytes, 1..=space).map(|()| bytes)
}

/// A timeout whose shortest guard, an eighth of it, outlasts the slowest reflect and any round trip.
fn timeout_for(scenario: &Scenario) -> usize {
    let config = &scenario.config;
    let round_trip = 4 * scenario.longest_delay() as usize;
    let slowdown = 1.0 / (1.0 - scenario.memory_stall.max(scenario.user_stall));
    let reflect = |row: &Row| {
        let windows = row.length.div_ceil(config.chunk_bytes * config.window);
        // Responses may take half of the memory port from the read-back.
        let moving = (2 * (row.words() - 1) * config.guards) as f64 * slowdown;
        moving as usize + windows * round_trip + scenario.consume_delay as usize
    };
    let slowest = scenario.rows.iter().filter(|row| row.op.reflects()).map(reflect).max();
    let guard = slowest.unwrap_or(0) + 2 * round_trip + config.timeout / 32;
    (8 * guard).next_power_of_two().clamp(config.timeout, LONGEST_TIMEOUT)
}
