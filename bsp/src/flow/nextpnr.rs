//! The report that nextpnr writes.

use super::device::Part;
use super::netlist::Netlist;
use crate::report::{CriticalPath, Layout, Usage};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub struct Report {
    utilization: BTreeMap<String, Usage>,
    fmax: BTreeMap<String, Clock>,
    critical_paths: Vec<TimedPath>,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

/// The slowest path between two clock edges, each named as in `posedge clk`.
#[derive(Deserialize)]
struct TimedPath {
    from: String,
    to: String,
    path: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    #[serde(rename = "type")]
    kind: String,
    delay: f64,
    to: End,
}

#[derive(Deserialize)]
struct End {
    cell: String,
}

impl Report {
    /// The figures for the slowest clock.
    pub fn layout(&self, netlist: &Netlist, part: &Part, seed: u32) -> Result<Layout> {
        let usage = |kind| self.utilization.get(kind).with_context(|| format!("it has no {kind}"));
        let slowest = self.fmax.iter().min_by(|a, b| a.1.achieved.total_cmp(&b.1.achieved));
        let (name, clock) = slowest.context("it times no clock")?;
        let on_clock = |edge: &str| edge.split_once(' ').is_some_and(|(_, clock)| clock == name);
        let path =
            self.critical_paths.iter().find(|path| on_clock(&path.from) && on_clock(&path.to));
        let steps = &path.context("it has no critical path")?.path;
        let names = netlist.names();
        let end = |kind| {
            let step = steps.iter().find(|step| step.kind == kind);
            let cell = &step.with_context(|| format!("its critical path has no {kind}"))?.to.cell;
            anyhow::Ok(names.get(&**cell).copied().unwrap_or(cell).to_string())
        };
        let in_cells = steps.iter().filter(|step| step.kind != "routing");
        Ok(Layout {
            cells: *usage(part.cell)?,
            block_rams: *usage(part.block_ram)?,
            fmax_mhz: clock.achieved,
            critical_path: CriticalPath {
                from: end("clk-to-q")?,
                to: end("setup")?,
                logic_ns: in_cells.map(|step| step.delay).sum(),
            },
            seed,
        })
    }
}
