//! The area and speed of one core, placed and routed.

mod blocks;
mod late;
mod wrapper;

pub use blocks::BlockArea;
pub(crate) use late::late_paths;
pub use late::{LatePaths, LateRegister};

use crate::cores::Core;
use crate::flow::{Device, Flow};
use crate::input::{BadInput, make_folder};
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
    /// The path of one instance to fit in place of the whole core, such as `native.ports0.ingress`.
    pub block: Option<String>,
}

impl FitOptions {
    /// The whole core, one seed, no required frequency, and no files kept.
    pub fn new(device: Device) -> Self {
        let (seeds, jobs) = (NonZeroU32::MIN, NonZeroUsize::MIN);
        Self { device, seeds, jobs, required_mhz: None, keep: None, block: None }
    }
}

/// What [`fit`] measured.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Fit {
    pub core: Core,
    pub config: Config,
    pub device: Device,
    /// The instance that was fitted, if not the whole core.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// Of the core alone.
    #[serde(flatten)]
    pub area: Area,
    /// The placement with the median Fmax, or the slower of the middle two. It has the wrapper too.
    #[serde(flatten)]
    pub layout: Layout,
    pub fmax_mhz_by_seed: Vec<f64>,
    pub required_mhz: Option<f64>,
    /// The frequency that the tools aimed for, and the registers of that placement which miss it.
    pub aim_mhz: f64,
    pub late: Vec<LatePaths>,
    pub blocks: Vec<BlockArea>,
}

/// A block is listed in the text if it has this share of the LUTs.
const LISTED_SHARE: f64 = 0.01;

/// What the tools made of a module.
struct Placed {
    area: Area,
    /// The median one.
    layout: Layout,
    fmax_mhz_by_seed: Vec<f64>,
    late: Vec<LatePaths>,
    blocks: Vec<BlockArea>,
}

/// Places and routes `core` with registers at all its ports. [`Fit::check`] judges the timing.
pub fn fit(core: Core, config: &Config, options: &FitOptions) -> Result<Fit> {
    let Placed { area, layout, fmax_mhz_by_seed, late, blocks } =
        place(&*core.block(config), &core.module(), options)?;
    Ok(Fit {
        core,
        config: config.clone(),
        device: options.device,
        block: options.block.clone(),
        area,
        layout,
        fmax_mhz_by_seed,
        required_mhz: options.required_mhz,
        aim_mhz: aim_mhz(options),
        late,
        blocks,
    })
}

/// The same for any block.
pub fn fit_block(block: &dyn Block, module: &str, options: &FitOptions) -> Result<(Area, Layout)> {
    place(block, module, options).map(|placed| (placed.area, placed.layout))
}

/// The area that [`fit_block`] would report, without the time that a placement takes.
pub fn synthesize_block(block: &dyn Block, module: &str, device: Device) -> Result<Area> {
    let design = verilog::export(block, module)? + &wrapper::wrap(module, &verilog::ports(block));
    Flow::new(device.part())?.synthesize(&design, wrapper::TOP, module)
}

fn aim_mhz(options: &FitOptions) -> f64 {
    options.required_mhz.unwrap_or(options.device.part().aim_mhz)
}

fn place(block: &dyn Block, module: &str, options: &FitOptions) -> Result<Placed> {
    let (text, ports) = match &options.block {
        Some(path) => verilog::export_instance(block, path, module).map_err(BadInput::new)?,
        None => (verilog::export(block, module)?, verilog::ports(block)),
    };
    options.keep.as_deref().map(make_folder).transpose()?;
    let (part, aim) = (options.device.part(), aim_mhz(options));
    let flow = Flow::new(part)?;
    let measure = || {
        let design = text + &wrapper::wrap(module, &ports);
        let area = flow.synthesize(&design, wrapper::TOP, module)?;
        let delays = |seed: u32| format!("routed-{seed}.sdf");
        let with_seed = |index: usize| {
            let seed = index as u32 + 1;
            let layout = flow.place_and_route(aim, seed, &["--sdf", &delays(seed)])?;
            eprintln!("seed {seed}: {:.1} MHz, {}", layout.fmax_mhz, layout.critical_path);
            Ok(layout)
        };
        let layouts = side_by_side(options.seeds.get() as usize, options.jobs, with_seed)?;
        let fmax_mhz_by_seed = layouts.iter().map(|layout| layout.fmax_mhz).collect();
        let layout = median(layouts);
        let routed = flow.netlist(Some(layout.seed))?;
        let mut names = routed.names();
        names.values_mut().for_each(|net| *net = wrapper::port_of(&ports, net).unwrap_or(net));
        let late = late::late_paths(&flow.routed_file(&delays(layout.seed))?, &names, aim)?;
        let blocks = blocks::block_areas(&flow.netlist(None)?, &part);
        Ok(Placed { area, layout, fmax_mhz_by_seed, late, blocks })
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
        let instance = self.block.as_ref().map_or(String::new(), |path| format!(".{path}"));
        writeln!(f, "{}{instance} on {}", self.core.module(), self.device.part().name)?;
        write!(f, "{}{}{}", Settings(&self.config), self.area, self.layout)?;
        if self.fmax_mhz_by_seed.len() > 1 {
            let each: Vec<_> =
                self.fmax_mhz_by_seed.iter().map(|mhz| format!("{mhz:.1}")).collect();
            row(f, "median of", each.join(", "))?;
        }
        let least = (LISTED_SHARE * self.area.lut4s as f64) as usize;
        let listed: Vec<_> = self.blocks.iter().filter(|block| block.lut4s > least).collect();
        if !listed.is_empty() {
            writeln!(f, "\n    LUT4s  flip-flops  block")?;
            listed.iter().try_for_each(|block| write!(f, "{block}"))?;
            write!(f, "{}", blocks::rest(&self.area, &listed))?;
        }
        if !self.late.is_empty() {
            let (mhz, ns) = (self.aim_mhz, 1e3 / self.aim_mhz);
            writeln!(
                f,
                "\nregisters that miss {mhz} MHz ({ns:.2} ns), by where their paths start"
            )?;
        }
        self.late.iter().try_for_each(|paths| write!(f, "{paths}"))
    }
}
