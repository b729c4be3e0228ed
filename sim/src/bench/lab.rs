//! What every bench is given: the arguments, a fabric, and the processor's cores.

use super::{AreaRow, Bench};
use crate::command::{MEMORY_LATENCY, Policy, check_cable, most_nodes};
use crate::input::{bad, counted, within};
use crate::workload::{Mix, Pattern};
use crate::{Engine, Scenario, Tiers};
use anyhow::Result;
use edm_bsp::Device;
use edm_hdl::{MOST_LEAF_PORTS, MOST_LEAVES};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

/// The authors' rack.
const RACK_NODES: usize = 144;
/// A retry period that outlasts a round trip behind a full window.
const RACK_RETRY_CYCLES: usize = 1024;
/// Nodes on an engine that runs every gate, and on any fabric that carries one message at a time.
const FEW_NODES: usize = 4;
/// The leaves of the bench `tiers`, and its spines.
const USUAL_LEAVES: usize = 4;

/// The arguments, unchecked. `docs/reference/bench.md` explains each; an empty list gives the default.
#[derive(Clone, Debug)]
pub struct Options {
    pub benches: Vec<Bench>,
    pub nodes: Option<usize>,
    pub tiers: Option<Tiers>,
    pub engine: Engine,
    pub config: Option<String>,
    pub link_delay: u64,
    pub memory_latency: Option<u64>,
    pub policy: Policy,
    pub seed: u64,
    pub patterns: Vec<Pattern>,
    pub ops: Vec<Mix>,
    pub sizes: Vec<usize>,
    pub loads: Vec<f64>,
    pub cycles: Option<u64>,
    pub traces: Vec<PathBuf>,
    pub ports: Vec<usize>,
    pub device: Option<Device>,
    pub rows: Vec<AreaRow>,
    pub seeds: Option<NonZeroU32>,
    pub jobs: Option<NonZeroUsize>,
    pub out: Option<PathBuf>,
    pub json: bool,
}

impl Options {
    /// The bench `tiers` has leaves even if none are asked for, and on each as many nodes as there are spines.
    /// So has `reduce` on any leaves.
    pub(super) fn with_usual_tiers(&self) -> Self {
        let is_tree = self.benches.contains(&Bench::Reduce) && self.tiers.is_some();
        if !self.benches.contains(&Bench::Tiers) && !is_tree {
            return self.clone();
        }
        let tiers = self.tiers.unwrap_or(Tiers::new(USUAL_LEAVES, USUAL_LEAVES));
        let each = tiers.spines.clamp(2, MOST_LEAF_PORTS);
        let nodes = self.nodes.unwrap_or(each * tiers.leaves.clamp(2, MOST_LEAVES));
        Self { tiers: Some(tiers), nodes: Some(nodes), ..self.clone() }
    }
}

pub struct Lab<'a> {
    pub options: &'a Options,
    /// A scenario with no rows.
    pub fabric: Scenario,
}

/// `list`, or `default` if it is empty.
pub fn or<'a, T>(list: &'a [T], default: &'a [T]) -> &'a [T] {
    if list.is_empty() { default } else { list }
}

/// The same fabric with a few nodes, which runs a lone message in the same cycles and much sooner.
pub fn few_nodes(fabric: &Scenario) -> Result<Scenario> {
    let mut small = fabric.clone();
    small.rows.clear();
    if let Some(tiers) = small.tiers.as_mut() {
        (small.nodes, tiers.leaves) = (fabric.nodes.min(2 * fabric.leaf_nodes()), 2);
        return Ok(small);
    }
    small.nodes = fabric.nodes.min(FEW_NODES);
    small.config = fabric
        .config
        .with(|settings| settings.ports = settings.ports.clamp(small.nodes, FEW_NODES))?;
    Ok(small)
}

/// The benches' usual fabric, on the model and with no rows.
pub fn rack(nodes: usize, link_delay: u64) -> Result<Scenario> {
    let mut fabric = Scenario::new(nodes, vec![]);
    (fabric.engine, fabric.link_delay) = (Engine::Model, link_delay);
    fabric.config = fabric.config.with(|settings| {
        (settings.tags, settings.window, settings.room) = (64, 15, 15);
        settings.retry_cycles = RACK_RETRY_CYCLES.max(4 * link_delay as usize).next_power_of_two();
        settings.timeout = settings.timeout.max(32 * settings.retry_cycles);
    })?;
    Ok(fabric)
}

impl<'a> Lab<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let given = options.config.as_deref().map(edm_bsp::load_config).transpose()?;
        let most = most_nodes(options.engine, given.as_ref(), options.tiers);
        let usual = if options.engine == Engine::Model { RACK_NODES } else { FEW_NODES };
        let leaves = options.tiers.map_or(1, |tiers| tiers.leaves.clamp(1, MOST_LEAVES));
        let nodes = options.nodes.unwrap_or(usual.min(most).next_multiple_of(leaves));
        within("--link-delay", options.link_delay, 0..=10_000)?;
        let memory_latency = options.memory_latency.unwrap_or(1);
        within("--memory-latency", memory_latency, MEMORY_LATENCY)?;
        within("--nodes", nodes, 2..=most)?;
        let mut fabric = rack(nodes, options.link_delay)?;
        fabric.config = given.unwrap_or(fabric.config);
        fabric.memory = fabric.memory.min(1 << fabric.config.address_bits);
        (fabric.engine, fabric.seed) = (options.engine, options.seed);
        fabric.memory_latency = memory_latency;
        fabric.srpt = options.policy == Policy::Srpt;
        options.tiers.map_or(Ok(()), |tiers| fabric.spread(tiers))?;
        fabric.check_tiers()?;
        check_cable(&fabric)?;
        if let Some(load) = options.loads.iter().find(|load| !(0.001..=4.0).contains(*load)) {
            return Err(bad(format!("--loads has {load}, and each must be from 0.001 to 4")));
        }
        Ok(Self { options, fabric })
    }

    /// Does a job for each item, on every core and under a progress bar. The results are in the items'
    /// order, and no job starts after one has failed.
    pub fn each<T: Sync, R: Send>(
        &self,
        label: &str,
        items: &[T],
        job: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let style =
            ProgressStyle::with_template("{msg:12} {wide_bar} {pos}/{len} runs, {elapsed}")?;
        let bar =
            ProgressBar::new(items.len() as u64).with_style(style).with_message(label.to_owned());
        bar.enable_steady_tick(Duration::from_millis(500));
        let run = |index: usize| {
            let result = job(&items[index]);
            bar.inc(1);
            if bar.is_hidden() {
                eprintln!("{label}: run {} of {} has ended", index + 1, items.len());
            }
            result
        };
        let cores = self.options.jobs.or(thread::available_parallelism().ok());
        let results = edm_bsp::side_by_side(items.len(), cores.unwrap_or(NonZeroUsize::MIN), run);
        bar.finish_and_clear();
        results
    }

    pub fn json(&self) -> Value {
        let Scenario { engine, nodes, seed, link_delay, memory_latency, config, .. } = &self.fabric;
        json!({
            "engine": engine,
            "nodes": nodes,
            "tiers": self.fabric.tiers,
            "seed": seed,
            "policy": self.options.policy,
            "link_delay": link_delay,
            "memory_latency": memory_latency,
            "config": config,
        })
    }
}

impl fmt::Display for Lab<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Scenario { engine, nodes, seed, link_delay, memory_latency, config, .. } = &self.fabric;
        let tiers = self.fabric.tiers.map_or(String::new(), |Tiers { leaves, spines, .. }| {
            format!(" on {leaves} leaves and {}", counted(spines, "spine"))
        });
        writeln!(
            f,
            "{nodes} nodes{tiers}, {} tags, {} B chunks, window {}, room {}, {link_delay} cycles a cable, \
             {memory_latency}-cycle memories, {}, {engine} engine, seed {seed}",
            config.tags, config.chunk_bytes, config.window, config.room, self.options.policy
        )
    }
}
