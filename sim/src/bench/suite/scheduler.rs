//! The scheduler's area and speed against its ports.

use crate::bench::lab::{Lab, or};
use crate::bench::plot::{Panel, Plot};
use crate::bench::table::{Column, Format::*, Table};
use crate::input::bad;
use anyhow::Result;
use edm_bsp::{Core, Device, Fit, FitOptions};
use edm_hdl::Config;
use serde_json::json;

const PORTS: [usize; 4] = [2, 4, 6, 8];

const COLUMNS: &[Column] = &[
    ("ports", "Ports", Number(0)),
    ("lut4s", "LUT4s", Number(0)),
    ("flip_flops", "Flip-flops", Number(0)),
    ("fmax_mhz", "Fmax in MHz", Number(0)),
];

pub fn configs(lab: &Lab) -> Result<Vec<Config>> {
    let sized =
        |ports: &usize| lab.fabric.config.with(|settings| settings.ports = *ports).map_err(bad);
    or(&lab.options.ports, &PORTS).iter().map(sized).collect()
}

pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let configs = configs(lab)?;
    let device = lab.options.device.unwrap_or(Device::Ecp5);
    let options = FitOptions::new(device);
    let fits =
        lab.each("scheduler", &configs, |config| edm_bsp::fit(Core::Scheduler, config, &options))?;
    let title = format!("The scheduler on the {}", format!("{device:?}").to_uppercase());
    let note = "Placed and routed as by `edm fit scheduler`, with one seed.";
    let mut table = Table::new("scheduler", &title, note, COLUMNS);
    for Fit { config, area, layout, .. } in fits {
        table.push(json!([config.ports, area.lut4s, area.flip_flops, layout.fmax_mhz]));
    }
    let points = |key| table.points("ports", key);
    let area = Panel::new("ports", "cells").curve("LUT4s", points("lut4s"));
    let area = area.curve("flip-flops", points("flip_flops"));
    let line_rate =
        points("fmax_mhz").iter().map(|point| (point.0, 1e3 / super::NS_AT_10G)).collect();
    let speed = Panel::new("ports", "MHz").curve("Fmax", points("fmax_mhz"));
    let panels = vec![area, speed.limit("10G line rate", line_rate)];
    table.plots.push(Plot { name: "scheduler".into(), title, panels });
    Ok(vec![table])
}
