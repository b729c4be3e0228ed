//! `edm run`.

use super::{Build, Console, Outcome, Platform, Program, Sources};
use crate::command::{
    Faults, MEMORY_LATENCY, check_cable, check_named_nodes, check_waveform_name, create_file,
    save_views,
};
use crate::files::{check_unused, identity};
use crate::input::within;
use crate::{Scenario, Taps, Tiers, WaveOptions, Window};
use anyhow::{Result, ensure};
use edm_bsp::Core;
use edm_hdl::{Config, MOST_LEAVES};
use std::io;
use std::path::{Path, PathBuf};

const MOST_NODES: usize = 32;

/// The arguments, unchecked. `docs/guide/soc.md` explains them.
#[derive(Clone, Debug)]
pub struct Options {
    pub build: Build,
    pub nodes: usize,
    pub tiers: Option<Tiers>,
    pub config: Option<String>,
    pub link_delay: u64,
    pub memory_latency: u64,
    pub faults: Faults,
    pub seed: u64,
    pub max_cycles: u64,
    pub system: Option<PathBuf>,
    pub export: Option<PathBuf>,
    pub stats: bool,
    pub vcd: Option<PathBuf>,
    pub vcd_window: Option<Window>,
}

/// Compiles a program and runs it, or writes the system's files. A program that fails is an error.
pub fn run(options: &Options) -> Result<()> {
    let config = edm_bsp::load_config(options.config.as_deref().unwrap_or("soc"))?;
    Platform::check(&config)?;
    let fabric = fabric(options, &config)?;
    if let Some(folder) = &options.export {
        return export(&config, &fabric, folder);
    }
    let inputs = options.build.files.iter().map(PathBuf::as_path);
    let inputs = inputs.chain(options.config.as_deref().map(Path::new));
    check_unused(inputs.map(identity).collect(), &[&options.vcd])?;
    check_waveform_name(options.vcd.as_deref())?;
    let sources = Sources::new(&config, options.system.as_deref())?.for_switch(&fabric.config);
    let program = Program::compile(&sources, &options.build)?;
    let mut taps = Taps::default();
    if let Some(path) = &options.vcd {
        let window = options.vcd_window.unwrap_or_default();
        taps.wave = Some((WaveOptions { window, ..WaveOptions::default() }, create_file(path)?));
        eprintln!(
            "Waveform: {}",
            save_views(path, fabric.nodes, window.from)?.join("\n      or: ")
        );
    }
    let platform = Platform::new(&sources, &config, &fabric.config)?;
    let (mut output, mut error) = (io::stdout(), io::stderr());
    let console = &mut Console::new(&mut output, &mut error);
    let outcome = platform.run(&program, &fabric, options.max_cycles, taps, console)?;
    if options.stats {
        print_stats(&outcome);
    }
    ensure!(outcome.has_succeeded(), "{outcome}");
    Ok(())
}

/// The nodes and their cables, on a switch of `config`. That has more ports if the preset's are too few.
pub(crate) fn sized(config: &Config, nodes: usize, may_grow: bool) -> Result<Scenario> {
    let most = if may_grow { MOST_NODES } else { config.ports }.min(config.peers);
    within("--nodes", nodes, 1..=most)?;
    let mut fabric = Scenario::new(2, vec![]);
    fabric.config = config.with(|settings| settings.ports = settings.ports.max(nodes))?;
    fabric.nodes = nodes;
    Ok(fabric)
}

/// The same on leaves and spines. A switch with the most uplinks has no groups, which only the preset may give up.
fn tiered(config: &Config, nodes: usize, tiers: Tiers, is_preset: bool) -> Result<Scenario> {
    within("--nodes", nodes, 1..=MOST_NODES.min(config.peers))?;
    let mut fabric = Scenario::new(2, vec![]);
    let drops_groups = is_preset && tiers.leaves.max(tiers.spines) == MOST_LEAVES;
    fabric.config = if drops_groups { config.with(|it| it.groups = 0)? } else { config.clone() };
    fabric.nodes = nodes;
    fabric.spread(tiers)?;
    fabric.check_tiers()?;
    Ok(fabric)
}

fn fabric(options: &Options, config: &Config) -> Result<Scenario> {
    let (nodes, is_preset) = (options.nodes, options.config.is_none());
    let mut fabric = match options.tiers {
        Some(tiers) => tiered(config, nodes, tiers, is_preset)?,
        None => sized(config, nodes, is_preset)?,
    };
    within("--memory-latency", options.memory_latency, MEMORY_LATENCY)?;
    within("--max-cycles", options.max_cycles, 1..=u64::MAX)?;
    (fabric.link_delay, fabric.memory_latency) = (options.link_delay, options.memory_latency);
    fabric.seed = options.seed;
    check_cable(&fabric)?;
    check_named_nodes(options.faults.nodes(), fabric.nodes)?;
    options.faults.add_to(&mut fabric)?;
    Ok(fabric)
}

fn export(node: &Config, fabric: &Scenario, folder: &Path) -> Result<()> {
    let (switch, spine) = (&fabric.config, &fabric.spine_config()?);
    Sources::new(node, None)?.for_switch(switch).write(folder)?;
    for (core, config) in [(Core::Node, node), (Core::Switch, switch)] {
        edm_bsp::export(core, config, None, &folder.join("cores"))?;
    }
    if spine != switch {
        edm_bsp::export(Core::Switch, spine, Some("edm_spine"), &folder.join("cores"))?;
    }
    eprintln!(
        "{} has the system in rtl/, its cores in cores/, the library in lib/ and runtime/, and examples in programs/.",
        folder.display()
    );
    Ok(())
}

fn print_stats(outcome: &Outcome) {
    eprintln!("{:<20} {}", "cycles", outcome.cycles);
    for (name, count) in outcome.counters.iter().filter(|(_, count)| **count > 0) {
        eprintln!("{name:<20} {count}");
    }
}
