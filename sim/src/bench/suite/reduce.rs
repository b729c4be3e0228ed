//! An all-reduce in the switch against a ring, and the reducer's area and speed.

use crate::bench::lab::{Lab, or};
use crate::bench::plot::{Panel, Plot};
use crate::bench::table::{Column, Format::*, Table};
use crate::bench::{reduction_cycles, ring_cycles};
use crate::input::{bad, within};
use crate::{Engine, Op, Scenario};
use anyhow::Result;
use edm_bsp::{Device, FitOptions};
use edm_hdl::switch::Reducer;
use edm_hdl::{Config, Settings};
use serde_json::json;

const MEMBERS: usize = 8;
const SIZES: [usize; 6] = [64, 256, 1024, 4096, 16_384, 65_536];
const PORTS: [usize; 1] = [4];
/// For a configuration that has none.
const GROUPS: usize = 2;

const COLUMNS: &[Column] = &[
    ("size", "Bytes", Number(0)),
    ("switch", "In the switch", Number(0)),
    ("ring", "Ring", Number(0)),
    ("gain", "Times faster", Number(2)),
    ("goodput", "Goodput", Percent),
];

const FIT_COLUMNS: &[Column] = &[
    ("ports", "Ports", Number(0)),
    ("groups", "Groups", Number(0)),
    ("lut4s", "LUT4s", Number(0)),
    ("flip_flops", "Flip-flops", Number(0)),
    ("block_rams", "Block RAMs", Number(0)),
    ("fmax_mhz", "Fmax in MHz", Number(0)),
    ("critical_path", "Longest path", Text),
];

fn reducing(lab: &Lab, ports: usize) -> Result<Config> {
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
    within("--nodes, for the bench `reduce`,", fabric.nodes, 2..=32)?;
    fabric.config = reducing(lab, fabric.nodes)?;
    if fabric.engine == Engine::Model {
        fabric.engine = if Engine::has_verilator() { Engine::Verilator } else { Engine::Rtl };
    }
    Ok(fabric)
}

pub fn against_a_ring(lab: &Lab) -> Result<Vec<Table>> {
    let fabric = fabric(lab)?;
    let sizes: Vec<_> =
        SIZES.into_iter().filter(|size| *size <= fabric.config.max_length).collect();
    let reductions = reduction_cycles(&fabric, Op::SumF32, &sizes)?;
    let mut writing = Scenario { engine: lab.fabric.engine, ..fabric.clone() };
    writing.config =
        writing.config.with(|settings| (settings.groups, settings.eager) = (0, true))?;
    let rings = lab.each("ring", &sizes, |size| ring_cycles(&writing, *size))?;

    let (members, steps) = (fabric.nodes, 2 * (fabric.nodes - 1));
    let title = format!("An all-reduce of {members} members");
    let note = format!(
        "Cycles from the first command until every member has the sum of f32 vectors. The ring takes \
         {steps} steps of this fabric's writes, eager where they can be, and its additions are free."
    );
    let mut table = Table::new("reduce", &title, &note, COLUMNS);
    for ((size, switch), ring) in sizes.iter().zip(reductions).zip(rings) {
        let (gain, goodput) = (ring as f64 / switch as f64, *size as f64 / 8.0 / switch as f64);
        table.push(json!([size, switch, ring, gain, goodput]));
    }
    let points = |key| table.points("size", key).into_iter().map(|(x, y)| (x.log2(), y)).collect();
    let across = "bytes, as a power of two";
    let cycles = Panel::new(across, "cycles").logarithmic().curve("ring", points("ring"));
    let gain = Panel::new(across, "times faster").curve("in the switch", points("gain"));
    let panels = vec![cycles.curve("in the switch", points("switch")), gain];
    table.plots.push(Plot { name: "reduce".into(), title, panels });
    Ok(vec![table])
}

pub fn configs(lab: &Lab) -> Result<Vec<Config>> {
    or(&lab.options.ports, &PORTS).iter().map(|ports| reducing(lab, *ports)).collect()
}

pub fn area(lab: &Lab) -> Result<Vec<Table>> {
    let configs = configs(lab)?;
    let device = lab.options.device.unwrap_or(Device::Ecp5);
    let options = FitOptions::new(device);
    let fit = |config: &Config| edm_bsp::fit_block(&Reducer::new(config), "edm_reducer", &options);
    let title = format!("The reducer on the {}", format!("{device:?}").to_uppercase());
    let note = "Placed and routed alone, with registers at its ports and one seed.";
    let mut table = Table::new("reducer", &title, note, FIT_COLUMNS);
    for (config, (area, layout)) in configs.iter().zip(lab.each("reducer", &configs, fit)?) {
        table.push(json!([
            config.ports,
            config.groups,
            area.lut4s,
            area.flip_flops,
            layout.block_rams.used,
            layout.fmax_mhz,
            layout.critical_path.to_string(),
        ]));
    }
    Ok(vec![table])
}
