//! What is refused among the arguments and the rows, and what draws a warning.

use super::nodes::{NODES, most_nodes};
use super::sizing::LONGEST_TIMEOUT;
use super::{Options, about_row};
use crate::input::{bad, counted, within};
use crate::workload::Workload;
use crate::{End, Engine, Frames, Op, Row, Scenario};
use anyhow::Result;
use edm_hdl::Config;
use std::ops::RangeInclusive;

const LINK_DELAY: RangeInclusive<u64> = 0..=10_000;
const CONSUME_DELAY: RangeInclusive<u64> = 0..=100_000_000;
pub const MEMORY_LATENCY: RangeInclusive<u64> = 1..=10_000;
const STALL: RangeInclusive<f64> = 0.0..=0.95;
/// One idle block in 2,048 makes up for 488 ppm between two ends.
const PPM: RangeInclusive<f64> = 0.0..=200.0;
const FRAME_SHARE: RangeInclusive<f64> = 0.0..=15.0 / 16.0;
/// Without its FCS.
const LONGEST_GENERATED_FRAME: usize = 1514;

pub fn check_values(options: &Options) -> Result<()> {
    if options.vcd_inside && options.engine != Engine::Rtl {
        return Err(bad("--vcd-inside needs --engine rtl, which runs the same cycles"));
    }
    if options.engine == Engine::Model {
        let taps = [
            ("--vcd", &options.vcd),
            ("--wire", &options.wire),
            ("--pcap", &options.pcap),
            ("--frames-out", &options.frames_out),
        ];
        if let Some((option, _)) = taps.iter().find(|(_, path)| path.is_some()) {
            return Err(bad(format!("{option} needs cables, which the model engine doesn't have")));
        }
    }
    let nodes = *NODES.start()..=most_nodes(options.engine, None, options.tiers);
    within("--nodes", options.nodes.unwrap_or(*NODES.start()), nodes)?;
    within("--link-delay", options.link_delay, LINK_DELAY)?;
    within("--skew", options.skew, LINK_DELAY)?;
    within("--patience", options.patience.unwrap_or(1), 1..=LONGEST_TIMEOUT as u32)?;
    within("--ppm", options.ppm.unwrap_or(0.0), PPM)?;
    within("--frame-share", options.frame_share, FRAME_SHARE)?;
    within("--consume-delay", options.consume_delay, CONSUME_DELAY)?;
    if let Some(cycles) = options.memory_latency {
        within("--memory-latency", cycles, MEMORY_LATENCY)?;
    }
    within("--memory-stall", options.memory_stall, STALL)?;
    within("--user-stall", options.user_stall, STALL)?;
    within("--frame-load", options.frame_load.unwrap_or(0.0), 0.0..=1.0)
}

pub fn check_direct(options: &Options, config: &Config) -> Result<()> {
    let taps = matches!(options.wire_from, Some(End::Switch(_))).then_some("--wire-from");
    match taps.or(options.faults.naming_a_switch()) {
        _ if !options.direct => Ok(()),
        _ if !config.direct => Err(bad("--direct needs a configuration with `direct = true`")),
        Some(option) => Err(bad(format!("{option} names a switch, and --direct has none"))),
        None => Ok(()),
    }
}

pub fn check_cable(scenario: &Scenario) -> Result<()> {
    within("--link-delay", scenario.link_delay, LINK_DELAY)?;
    // The promise of `unknown` has one tick to spare for the time that blocks spend on cables.
    let name = if scenario.skew > 0 { "the last plane's delay" } else { "--link-delay" };
    within(name, scenario.longest_delay(), LINK_DELAY)?;
    // A chunk between leaves crosses twice as many.
    let share = if scenario.tiers.is_some() { 8 } else { 4 };
    let (delay, longest) = (scenario.longest_delay(), scenario.config.tick() as u64 / share);
    if delay > longest {
        return Err(bad(format!(
            "{name} is {delay}, and the configuration's `timeout` allows {longest} at most"
        )));
    }
    Ok(())
}

/// What the configuration's ports can't show or carry.
pub fn check_ports(options: &Options, scenario: &Scenario) -> Result<()> {
    let config = &scenario.config;
    let needs_blocks =
        [&options.wire, &options.pcap, &options.vcd].iter().any(|file| file.is_some())
            || options.faults.loss > 0.0;
    if (config.gearbox || config.bit_reverse) && needs_blocks {
        return Err(bad("--wire, --pcap, --vcd and --loss deal in whole blocks, bit 0 first; \
                        turn `gearbox` and `bit_reverse` off for them"));
    }
    if scenario.frames.values().any(|frames| matches!(frames, Frames::Load(_))) {
        check_frame(LONGEST_GENERATED_FRAME, config)
            .map_err(|cause| bad(format!("--frame-load: the longest frame {cause}")))?;
    }
    let listed = scenario.frames.values().flat_map(|frames| match frames {
        Frames::Listed { frames, .. } => &frames[..],
        Frames::Load(_) | Frames::Queued(_) => &[],
    });
    // A capture's frames were checked as it was read.
    check_frame(listed.map(Vec::len).max().unwrap_or(0), config)
        .map_err(|cause| bad(format!("the demo's longest frame {cause}")))
}

/// Refuses a frame of `length` bytes and an FCS that the ports can't hold.
pub fn check_frame(length: usize, config: &Config) -> Result<(), String> {
    let length = length + size_of::<u32>();
    let bridged = config.bridge.then_some(config.bridge_frame);
    let limits = [("frame_buffer", config.longest_frame()), ("bridge_frame", bridged)];
    match limits.into_iter().filter_map(|(key, most)| Some((most?, key))).min() {
        Some((most, key)) if length > most => Err(format!(
            "has {length} B with its FCS, and the configuration's `{key}` holds {most}"
        )),
        _ => Ok(()),
    }
}

pub fn check_rows(
    options: &Options,
    workload: &Workload,
    nodes: usize,
    config: &Config,
) -> Result<()> {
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

fn message_fits(message: &Row, config: &Config) -> Result<(), String> {
    let (length, bits) = (message.length, config.address_bits);
    if message.range().end > 1 << bits {
        return Err(format!(
            "the message has {length} B, and the configuration {bits} address bits"
        ));
    }
    Ok(())
}

pub fn check_stages(options: &Options, rows: &[Row]) -> Result<()> {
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

/// A warning for each group in which a member has fewer rows than another, as the wait looks like a hang.
pub fn unmatched_reductions(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.members().into_iter().filter_map(|(group, members)| {
        let rows = |node| {
            let is_its = |row: &&Row| row.op.is_reduction() && (row.node, row.target) == (node, group);
            (scenario.rows.iter().filter(is_its).count(), node)
        };
        let counts = members.range(..scenario.nodes).copied().map(rows);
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
