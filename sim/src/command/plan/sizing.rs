//! The configuration and the memories, grown to suit a run.

use super::Options;
use crate::input::{bad, within};
use crate::workload::Workload;
use crate::{Row, Scenario};
use anyhow::Result;
use edm_hdl::Config;
use edm_hdl::wire::MOST_GROUPS;

/// A chunk's round trip with no cable, and the most that `window` and `room` can be.
const ROUND_TRIP_CYCLES: usize = 128;
const MOST_CHUNKS_HELD: usize = 15;
/// What a leaf adds to that, as it passes a reduction's chunk on.
const LEAF_CYCLES: usize = 64;
const MOST_REGIONS: usize = 16;
/// So that the runs with few groups share their compiled cores.
const FEWEST_GROUPS: usize = 2;
const WIDEST_GROUP_WINDOW: usize = 16;
pub const LONGEST_TIMEOUT: usize = 1 << 30;

/// Builds in the groups that the rows and `--group` name, with room for a round trip along the cables.
pub fn with_groups(options: &Options, workload: &Workload, config: &Config) -> Result<Config> {
    let rows = workload.rows.iter().filter(|row| row.op.is_reduction());
    let named = rows.map(|row| row.target).chain(options.groups.iter().map(|group| group.number));
    let Some(last) = named.map(|number| number % MOST_GROUPS).max() else {
        return Ok(config.clone());
    };
    let last_plane = options.planes.unwrap_or(1).clamp(1, 4) as u64 - 1;
    let round_trip = 2 * (options.link_delay + last_plane * options.skew) as usize;
    let switching = ROUND_TRIP_CYCLES + options.tiers.map_or(0, |_| LEAF_CYCLES);
    let chunks = (round_trip + switching).div_ceil(config.chunk_bytes / 8);
    Ok(config.with(|settings| {
        settings.groups = FEWEST_GROUPS.max(last + 1);
        settings.group_window =
            chunks.next_power_of_two().clamp(settings.group_window, WIDEST_GROUP_WINDOW);
    })?)
}

/// `--planes` holds for a given configuration too, as `--ppm` does.
pub fn with_planes(options: &Options, config: &Config) -> Result<Config> {
    let planes = options.planes.unwrap_or(config.planes);
    within("--planes", planes, 1..=4)?;
    within("--show-plane", options.show_plane, 0..=planes - 1)?;
    if options.skew > 0 && planes == 1 {
        return Err(bad("--skew lengthens the cables of planes 1 to 3, and needs --planes"));
    }
    let grown = config.with(|settings| settings.planes = planes);
    grown.map_err(|cause| bad(format!("--planes doesn't suit the configuration: {cause}")))
}

pub fn memory(options: &Options, workload: &Workload, config: &Config) -> Result<u64> {
    let space = 1 << config.address_bits;
    let lengths = workload.rows.iter().map(|row| row.length.next_power_of_two() as u64);
    let enough = lengths.fold(Scenario::DEFAULT_MEMORY, u64::max);
    let bytes = options.memory.map_or(enough.min(space), |bytes| bytes.0);
    within("--memory", bytes, 1..=space).map(|()| bytes)
}

/// The scenario's configuration, with the timeout, regions and buffers that the scenario needs.
pub fn to_suit(scenario: &Scenario) -> Result<Config> {
    Ok(scenario.config.with(|settings| {
        settings.timeout = timeout_for(scenario);
        let slots = scenario.slots().into_iter().map(|slot| slot + 1);
        settings.regions = slots.fold(settings.regions, usize::max).min(MOST_REGIONS);
        if scenario.skew > 0 {
            (settings.window, settings.room) = (MOST_CHUNKS_HELD, MOST_CHUNKS_HELD);
        }
    })?)
}

/// The configuration's timeout, unless the run asks for an application or a memory so slow that a guard would
/// expire. A guard lasts an eighth of the timeout at least.
fn timeout_for(scenario: &Scenario) -> usize {
    let config = &scenario.config;
    let slowdown = 1.0 / (1.0 - scenario.memory_stall.max(scenario.user_stall));
    let consuming = scenario.consume_delay + scenario.consume_delay / 8;
    // Responses may take half of the memory port from the read-back.
    let reading = |row: &Row| (2 * (row.length.div_ceil(8) * config.guards)) as f64 * slowdown;
    let reflects = scenario.rows.iter().filter(|row| row.op.reflects());
    let guard = reflects.map(|row| reading(row) as usize + consuming as usize).max().unwrap_or(0);
    (8 * guard).next_power_of_two().clamp(config.timeout, LONGEST_TIMEOUT)
}
