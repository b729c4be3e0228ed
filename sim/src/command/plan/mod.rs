//! From the arguments and their files to a scenario. Every error here is bad input.

mod checks;
mod demo;
mod nodes;
mod sizing;

use super::{Options, Policy};
use crate::input::bad;
use crate::split::Split;
use crate::workload::{self, Workload};
use crate::{End, Engine, Frames, Model, Op, Scenario, capture};
use anyhow::Result;
use checks::{
    check_direct, check_frame, check_ports, check_rows, check_stages, check_values,
    unmatched_reductions,
};
use nodes::count_nodes;

pub use checks::{MEMORY_LATENCY, check_cable};
pub use nodes::{check_named_nodes, most_nodes};

pub struct Plan {
    pub scenario: Scenario,
    /// How a trace's messages became the scenario's rows.
    pub split: Option<Split>,
    /// About the files and the arguments.
    pub warnings: Vec<String>,
}

pub fn plan(options: &Options) -> Result<Plan> {
    check_values(options)?;
    let given = options.config.as_deref().map(edm_bsp::load_config).transpose()?;
    let mut workload = match &options.workload {
        Some(path) => workload::load(path)?,
        None => Workload::default(),
    };
    let nodes = count_nodes(options, &mut workload, given.as_ref())?;
    let mut scenario = Scenario::new(nodes, vec![]);
    if given.is_none() {
        scenario.config = sizing::with_groups(options, &workload, &scenario.config)?;
    }
    scenario.config = sizing::with_planes(options, given.as_ref().unwrap_or(&scenario.config))?;
    scenario.direct = options.direct;
    options.tiers.map_or(Ok(()), |tiers| scenario.spread(tiers))?;
    let config = scenario.config.clone();
    check_direct(options, &config)?;
    if config.axi_subordinate || config.axi_manager || config.registers {
        let text = "the run drives the native ports: the AXI adapters and the registers of this \
                    configuration are left out, and the adapters' cycles are not counted";
        workload.warnings.push(text.into());
    }
    scenario.memory = sizing::memory(options, &workload, &config)?;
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
        scenario.rows = demo::demo(nodes, &config).0;
        scenario.rows.retain(|row| matches!(row.op, Op::Read | Op::Write | Op::Fence));
    } else if options.workload.is_none() {
        let (rows, frames) = demo::demo(nodes, &config);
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
    scenario.memory_latency = options.memory_latency.unwrap_or(scenario.memory_latency);
    scenario.memory_stall = options.memory_stall;
    scenario.user_stall = options.user_stall;
    options.faults.add_to(&mut scenario)?;
    scenario.config = match given {
        Some(_) => config.clone(),
        None => sizing::to_suit(&scenario)?,
    };
    workload.warnings.extend((scenario.config.timeout != config.timeout).then(|| {
        let (grown, usual) = (scenario.config.timeout, config.timeout);
        format!(
            "this run has a `timeout` of {grown}, as with {usual} a reflect's guard could expire"
        )
    }));
    scenario.config =
        scenario.config.with(|settings| settings.crossing |= options.ppm.is_some())?;
    scenario.config = scenario.config.with(|it| it.eager = options.eager.unwrap_or(it.eager))?;
    check_ports(options, &scenario)?;
    scenario.check_regions().map_err(|cause| bad(format!("--region {cause}")))?;
    scenario.check_groups().map_err(|cause| bad(format!("--group {cause}")))?;
    workload.warnings.extend(unmatched_reductions(&scenario));
    check_cable(&scenario)?;
    scenario.check_tiers()?;
    if options.engine == Engine::Model {
        Model::check(&scenario)?;
    }
    Ok(Plan { scenario, split, warnings: workload.warnings })
}

fn about_row(options: &Options, line: usize, cause: String) -> anyhow::Error {
    let path = options.workload.clone().unwrap_or_default();
    bad(format!("{}:{line}: {cause}", path.display()))
}

fn add_frames(
    options: &Options,
    scenario: &mut Scenario,
    warnings: &mut Vec<String>,
) -> Result<()> {
    for (node, path) in options.captures() {
        let capture = capture::load(path)?;
        for (frame, number) in capture.frames.iter().zip(capture.numbers) {
            check_frame(frame.len(), &scenario.config)
                .map_err(|cause| bad(format!("{}: frame {number} {cause}", path.display())))?;
        }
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
