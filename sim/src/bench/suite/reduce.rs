//! An all-reduce in the switches against a ring.

use super::formats::{self, SIZE_AXIS};
use crate::bench::lab::Lab;
use crate::bench::plot::{Panel, Plot};
use crate::bench::table::{Column, Format::*, Table};
use crate::bench::{reduction_cycles, ring_cycles};
use crate::input::{bad, within};
use crate::{Engine, Op, Scenario};
use anyhow::Result;
use edm_hdl::{Config, Format, MOST_LEAF_PORTS, Settings};
use serde_json::json;

const MEMBERS: usize = 8;
const SIZES: [usize; 6] = [64, 256, 1024, 4096, 16_384, 65_536];
/// For a configuration that has none.
const GROUPS: usize = 2;

const COLUMNS: &[Column] = &[
    ("size", "Bytes", Number(0)),
    ("switch", "In the switch", Number(0)),
    ("ring", "Ring", Number(0)),
    ("gain", "Times faster", Number(2)),
    ("goodput", "Goodput", Percent),
];

pub fn reducing(lab: &Lab, ports: usize) -> Result<Config> {
    let grow = |settings: &mut Settings| {
        (settings.ports, settings.peers) = (ports, settings.peers.max(ports));
        settings.groups = if settings.groups == 0 { GROUPS } else { settings.groups };
    };
    lab.fabric.config.with(grow).map_err(bad)
}

/// The bench's fabric with a reducer, on real cores.
pub fn fabric(lab: &Lab) -> Result<Scenario> {
    let mut fabric = lab.fabric.clone();
    fabric.nodes = lab.options.nodes.unwrap_or(MEMBERS);
    let ports = fabric.leaf_nodes();
    if fabric.tiers.is_none() {
        within("--nodes, for the bench `reduce`,", ports, 2..=32)?;
    } else {
        within("the nodes on a leaf, for the bench `reduce`,", ports, 1..=MOST_LEAF_PORTS)?;
    }
    fabric.config = reducing(lab, ports)?;
    if fabric.engine == Engine::Model {
        fabric.engine = if Engine::has_verilator() { Engine::Verilator } else { Engine::Rtl };
    }
    Ok(fabric)
}

pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let fabric = fabric(lab)?;
    let sizes: Vec<_> =
        SIZES.into_iter().filter(|size| *size <= fabric.config.max_length).collect();
    let leaves = fabric.tiers.map_or(String::new(), |it| format!(" on {} leaves", it.leaves));
    let members = format!("{} members{leaves}", fabric.nodes);
    let mut tables = vec![against_a_ring(lab, &fabric, &members, &sizes)?];
    if !fabric.config.formats.is_empty() {
        tables.push(formats::rates(lab, &fabric, &members, &sizes)?);
        tables.push(formats::accuracy(lab, &fabric, &members)?);
    }
    Ok(tables)
}

fn against_a_ring(lab: &Lab, fabric: &Scenario, members: &str, sizes: &[usize]) -> Result<Table> {
    let (sum, element) =
        if fabric.config.sums(Format::F32) { (Op::SumF32, "f32") } else { (Op::SumI32, "i32") };
    let reductions = reduction_cycles(fabric, sum, sizes)?;
    let mut writing = fabric.clone();
    writing.config = writing.config.with(|settings| settings.eager = true)?;
    // Between leaves, the model's writes don't take quite the cycles of the cores'.
    if fabric.tiers.is_none() {
        writing.engine = lab.fabric.engine;
        writing.config = writing.config.with(|settings| settings.groups = 0)?;
    }
    let rings = lab.each("ring", sizes, |size| ring_cycles(&writing, *size))?;

    let (title, steps) = (format!("An all-reduce of {members}"), 2 * (fabric.nodes - 1));
    let note = format!(
        "Cycles from the first command until every member has the sum of {element} vectors. The ring takes \
         {steps} steps of this fabric's writes, eager where they can be, and its additions are free."
    );
    let mut table = Table::new("reduce", &title, &note, COLUMNS);
    for ((size, switch), ring) in sizes.iter().zip(reductions).zip(rings) {
        let (gain, goodput) = (ring as f64 / switch as f64, *size as f64 / 8.0 / switch as f64);
        table.push(json!([size, switch, ring, gain, goodput]));
    }
    let points = |key| table.points("size", key).into_iter().map(|(x, y)| (x.log2(), y)).collect();
    let cycles = Panel::new(SIZE_AXIS, "cycles").logarithmic().curve("ring", points("ring"));
    let gain = Panel::new(SIZE_AXIS, "times faster").curve("in the switch", points("gain"));
    let panels = vec![cycles.curve("in the switch", points("switch")), gain];
    table.plots.push(Plot { name: "reduce".into(), title, panels });
    Ok(table)
}
