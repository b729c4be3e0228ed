//! The reducer's area and speed, and the area of each format in it.

use super::formats;
use super::reduce::reducing;
use crate::bench::lab::{Lab, or};
use crate::bench::table::{Column, Format::*, Table};
use crate::workload::Float;
use anyhow::Result;
use edm_bsp::{Device, FitOptions};
use edm_hdl::Config;
use edm_hdl::switch::Reducer;
use serde_json::json;

const PORTS: [usize; 1] = [4];
const MODULE: &str = "edm_reducer";

const FIT_COLUMNS: &[Column] = &[
    ("ports", "Ports", Number(0)),
    ("groups", "Groups", Number(0)),
    ("lut4s", "LUT4s", Number(0)),
    ("flip_flops", "Flip-flops", Number(0)),
    ("block_rams", "Block RAMs", Number(0)),
    ("fmax_mhz", "Fmax in MHz", Number(0)),
    ("critical_path", "Longest path", Text),
];

const FORMAT_COLUMNS: &[Column] = &[
    ("ports", "Ports", Number(0)),
    ("format", "Format", Text),
    ("lut4s", "LUT4s", Number(0)),
    ("flip_flops", "Flip-flops", Number(0)),
];

pub fn configs(lab: &Lab) -> Result<Vec<Config>> {
    or(&lab.options.ports, &PORTS).iter().map(|ports| reducing(lab, *ports)).collect()
}

pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let configs = configs(lab)?;
    let device = lab.options.device.unwrap_or(Device::Ecp5);
    let options = FitOptions::new(device);
    let fit = |config: &Config| edm_bsp::fit_block(&Reducer::new(config), MODULE, &options);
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
    Ok(vec![table, by_format(lab, &configs, device)?])
}

fn by_format(lab: &Lab, configs: &[Config], device: Device) -> Result<Table> {
    let note = "By synthesis alone. The row `none` is a reducer of integers, and each other is what that format \
                adds to it. Formats share logic, so together they add less than the sum of their rows.";
    let mut table = Table::new("reducer-formats", "The area of each format", note, FORMAT_COLUMNS);
    for config in configs {
        let formats: Vec<_> =
            [None].into_iter().chain(formats::of(config).into_iter().map(Some)).collect();
        let areas = lab.each("formats", &formats, |format| {
            let config = config.with(|settings| settings.formats = Vec::from_iter(*format))?;
            let area = edm_bsp::synthesize_block(&Reducer::new(&config), MODULE, device)?;
            Ok([area.lut4s as i64, area.flip_flops as i64])
        })?;
        for (format, [luts, flip_flops]) in formats.iter().zip(&areas) {
            let (name, base) = format.map_or(("none", [0; 2]), |it| (Float(it).name(), areas[0]));
            table.push(json!([config.ports, name, luts - base[0], flip_flops - base[1]]));
        }
    }
    Ok(table)
}
