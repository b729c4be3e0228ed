//! `edm decode`.

use crate::output::Format;
use anyhow::Result;
use edm_bsp::load_config;
use edm_sim::decode::{self, DecodeOptions};
use edm_sim::files;
use std::path::PathBuf;

/// The waveform shows one block a nanosecond, as that of `edm sim` does.
const BLOCKS_A_SECOND: u32 = 1_000_000_000;

#[derive(clap::Args)]
pub struct Decode {
    /// From `edm sim --wire` or `edm board capture --wire`, up to 64 MiB
    file: PathBuf,
    /// The node at one end of the cable [default: the one that the CRCs imply]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..1024))]
    node: Option<u16>,
    /// The fabric's preset or TOML file, which says whether it has recovery
    #[arg(long, default_value = "default")]
    config: String,
    /// The file has the first bit sent on the left, as the pins of a core with `bit_reverse` do
    #[arg(long)]
    bit_reverse: bool,
    /// Show all the data of each frame and message
    #[arg(long, short = 'x')]
    data: bool,
    /// Also write the blocks as a waveform
    #[arg(long, value_name = "FILE")]
    vcd: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Decode {
    pub fn run(self) -> Result<()> {
        files::check_distinct(&[&Some(self.file.clone()), &self.vcd])?;
        let recovery = load_config(&self.config)?.recovery;
        let mut blocks = decode::load(&self.file)?;
        if self.bit_reverse {
            blocks = blocks.into_iter().map(decode::mirrored).collect();
        }
        if let Some(file) = &self.vcd {
            decode::save_vcd(&blocks, BLOCKS_A_SECOND, file)?;
        }
        let listing =
            decode::decode(&blocks, DecodeOptions { node: self.node.map(From::from), recovery });
        if self.data {
            return self.format.print_as(format_args!("{listing:#}"), &listing);
        }
        self.format.print(&listing)
    }
}
