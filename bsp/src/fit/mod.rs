//! The area and speed of one core, placed and routed.

mod wrapper;

use crate::cores::Core;
use crate::flow::{Device, Flow};
use crate::input::make_folder;
use crate::parallel::side_by_side;
use crate::report::{Area, Layout, Settings, row};
use anyhow::{Result, ensure};
use edm_hdl::prelude::Block;
use edm_hdl::{Config, verilog};
use serde::Serialize;
use std::fmt::{self, Display};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

/// How to fit a core.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FitOptions {
    pub device: Device,
    /// How many placements to make, with the seeds from 1.
    pub seeds: NonZeroU32,
    /// How many of them to make at once. That changes no result.
    pub jobs: NonZeroUsize,
    pub required_mhz: Option<f64>,
    /// Where to leave the tools' scripts, netlists and logs.
    pub keep: Option<PathBuf>,
}

impl FitOptions {
    /// One seed, no required frequency, and no files kept.
    pub fn new(device: Device) -> Self {
        let (seeds, jobs) = (NonZeroU32::MIN, NonZeroUsize::MIN);
        Self { device, seeds, jobs, required_mhz: None, keep: None }
    }
}

/// What [`fit`] measured.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Fit {
    pub core: Core,
    pub config: Config,
    pub device: Device,
    /// Of the core alone.
    #[serde(flatten)]
    pub area: Area,
    /// The placement with the median Fmax, or the slower of the middle two. It has the wrapper too.
    #[serde(flatten)]
    pub layout: Layout,
    pub fmax_mhz_by_seed: Vec<f64>,
    pub required_mhz: Option<f64>,
}

/// Places and routes `core` with registers at all its ports. [`Fit::check`] judges the timing.
pub fn fit(core: Core, config: &Config, options: &FitOptions) -> Result<Fit> {
    let &FitOptions { device, required_mhz, .. } = options;
    let (area, layouts) = place(&*core.block(config), &core.module(), options)?;
    let fmax_mhz_by_seed = layouts.iter().map(|layout| layout.fmax_mhz).collect();
    let layout = median(layouts);
    Ok(Fit { core, config: config.clone(), device, area, layout, fmax_mhz_by_seed, required_mhz })
}

/// The same for a part of a core, whose clock is `clk`.
pub fn fit_block(block: &dyn Block, module: &str, options: &FitOptions) -> Result<(Area, Layout)> {
    place(block, module, options).map(|(area, layouts)| (area, median(layouts)))
}

/// The area, and a layout for each seed.
fn place(block: &dyn Block, module: &str, options: &FitOptions) -> Result<(Area, Vec<Layout>)> {
    options.keep.as_deref().map(make_folder).transpose()?;
    let flow = Flow::new(options.device.part())?;
    let measure = || {
        let wrapper = wrapper::wrap(module, &verilog::ports(block));
        let design = verilog::export(block, module)? + &wrapper;
        let area = flow.synthesize(&design, wrapper::TOP, module)?;
        let aim = options.required_mhz.unwrap_or(options.device.part().aim_mhz);
        let with_seed = |index: usize| {
            let layout = flow.place_and_route(aim, index as u32 + 1, &[])?;
            eprintln!("seed {}: {:.1} MHz, {}", layout.seed, layout.fmax_mhz, layout.critical_path);
            Ok(layout)
        };
        Ok((area, side_by_side(options.seeds.get() as usize, options.jobs, with_seed)?))
    };
    let measured = measure();
    options.keep.as_deref().map(|folder| flow.keep(folder)).transpose()?;
    measured
}

fn median(mut layouts: Vec<Layout>) -> Layout {
    layouts.sort_by(|a, b| a.fmax_mhz.total_cmp(&b.fmax_mhz));
    layouts.swap_remove((layouts.len() - 1) / 2)
}

impl Fit {
    /// Fails if the core is slower than was required.
    pub fn check(&self) -> Result<()> {
        let (reached, required) = (self.layout.fmax_mhz, self.required_mhz.unwrap_or_default());
        ensure!(reached >= required, "missed timing: {reached:.2} MHz, and {required} is required");
        Ok(())
    }
}

impl Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{} on {}", self.core.module(), self.device.part().name)?;
        write!(f, "{}{}{}", Settings(&self.config), self.area, self.layout)?;
        if self.fmax_mhz_by_seed.len() > 1 {
            let each: Vec<_> =
                self.fmax_mhz_by_seed.iter().map(|mhz| format!("{mhz:.1}")).collect();
            row(f, "median of", each.join(", "))?;
        }
        Ok(())
    }
}
