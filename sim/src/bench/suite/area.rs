//! The area and speed of each core.

use crate::bench::lab::{Lab, or};
use crate::bench::table::{Column, Format::*, Table};
use crate::input::{bad, counted};
use anyhow::Result;
use clap::ValueEnum;
use edm_bsp::{Core, Device, Fit, FitOptions, load_config};
use edm_hdl::Config;
use serde_json::json;
use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Instant;

const SEEDS: NonZeroU32 = NonZeroU32::new(3).unwrap();
const SWITCH_PORTS: usize = 4;
const SCHEDULER_PORTS: usize = 8;

const COLUMNS: &[Column] = &[
    ("row", "Core", Text),
    ("device", "Part", Text),
    ("fmax_mhz", "Fmax in MHz", Number(1)),
    ("fmax_mhz_by_seed", "By seed", Number(1)),
    ("lut4s", "LUT4s", Number(0)),
    ("flip_flops", "Flip-flops", Number(0)),
    ("lut_rams", "LUT RAMs", Number(0)),
    ("block_rams", "Block RAMs", Number(0)),
];

/// A row of the table: a core, its configuration and its part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum AreaRow {
    PcsHx8k,
    Pcs,
    Phy,
    PhyCrossing,
    PhyDropIn,
    Scheduler,
    Node,
    NodeCrossing,
    Switch,
    SwitchCrossing,
}

impl AreaRow {
    fn core(self) -> Core {
        match self {
            Self::PcsHx8k | Self::Pcs => Core::Pcs,
            Self::Phy | Self::PhyCrossing | Self::PhyDropIn => Core::Phy,
            Self::Scheduler => Core::Scheduler,
            Self::Node | Self::NodeCrossing => Core::Node,
            Self::Switch | Self::SwitchCrossing => Core::Switch,
        }
    }

    fn device(self) -> Device {
        if self == Self::PcsHx8k { Device::Hx8k } else { Device::Ecp5 }
    }

    fn config(self, base: &Config) -> Result<Config> {
        if self == Self::PhyDropIn {
            return load_config("drop-in");
        }
        let config = base.with(|settings| {
            settings.crossing |=
                matches!(self, Self::PhyCrossing | Self::NodeCrossing | Self::SwitchCrossing);
            match self.core() {
                Core::Switch => settings.ports = SWITCH_PORTS,
                Core::Scheduler => settings.ports = SCHEDULER_PORTS,
                _ => {}
            }
        });
        config.map_err(|cause| bad(format!("the row `{self}`: {cause}")))
    }
}

impl fmt::Display for AreaRow {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

fn base_name<'a>(lab: &'a Lab) -> &'a str {
    lab.options.config.as_deref().unwrap_or("default")
}

/// The configuration that the rows start from, which is not the rack's.
pub fn base(lab: &Lab) -> Config {
    lab.options.config.as_ref().map_or_else(Config::default, |_| lab.fabric.config.clone())
}

/// The chosen rows, each once and in the table's order, which has the slow ones last.
pub fn rows(lab: &Lab) -> Result<Vec<(AreaRow, Config)>> {
    let base = base(lab);
    let all = AreaRow::value_variants();
    let chosen = all.iter().filter(|row| or(&lab.options.rows, all).contains(row));
    chosen.map(|row| Ok((*row, row.config(&base)?))).collect()
}

/// A row that fails is left empty, so that it doesn't cost the hours that the others took.
pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let (rows, seeds) = (rows(lab)?, lab.options.seeds.unwrap_or(SEEDS));
    let note = format!(
        "As by `edm fit`, in the configuration `{}`; Fmax is the median of {}. The switch has \
         {SWITCH_PORTS} ports and the scheduler {SCHEDULER_PORTS}. All of a core's clocks are tied to \
         one, also where it has crossings.",
        base_name(lab),
        counted(seeds.get() as usize, "seed"),
    );
    let mut table = Table::new("area", "Area and Fmax", &note, COLUMNS);
    for (index, (row, config)) in rows.iter().enumerate() {
        eprintln!("area: row {} of {}, {row}", index + 1, rows.len());
        let (name, device, started) = (row.to_string(), row.device(), Instant::now());
        let mut options = FitOptions::new(device);
        (options.seeds, options.jobs) = (seeds, lab.options.jobs.unwrap_or(NonZeroUsize::MIN));
        match edm_bsp::fit(row.core(), config, &options) {
            Ok(fit) => {
                eprint!("area: {row} took {} s\n{fit}", started.elapsed().as_secs());
                let Fit { area, layout, fmax_mhz_by_seed, .. } = fit;
                table.push(json!([
                    name,
                    device,
                    layout.fmax_mhz,
                    fmax_mhz_by_seed,
                    area.lut4s,
                    area.flip_flops,
                    area.lut_rams,
                    layout.block_rams.used,
                ]));
            }
            Err(error) => {
                eprintln!("area: {row} failed: {error:#}");
                table.push(json!([name, device, null, null, null, null, null, null]));
                table.failed.push(name);
            }
        }
    }
    Ok(vec![table])
}
