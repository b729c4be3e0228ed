//! The arguments of `edm run`.

use crate::tiers::TierArgs;
use clap::Args;
use edm_sim::Window;
use edm_sim::command::{Cut, Faults};
use edm_sim::soc::{self, Build, Options};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args)]
pub struct Run {
    /// The program's C files, of up to 16 MiB each
    #[arg(value_name = "FILE.c", required_unless_present = "export")]
    files: Vec<PathBuf>,
    /// Arguments for the program
    #[arg(last = true)]
    arguments: Vec<OsString>,

    /// Look for headers in this folder too; may be repeated
    #[arg(short = 'I', value_name = "DIR", help_heading = "Compiler")]
    include: Vec<PathBuf>,
    /// Define a macro; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Compiler")]
    define: Vec<String>,

    /// Processors, each with its node, 1 to 32
    #[arg(long, value_name = "N", default_value_t = 2, help_heading = "System")]
    nodes: usize,
    /// A TOML file or a preset [default: soc, whose switch gets more than its 4 ports if the nodes need them]
    #[arg(long, value_name = "FILE|PRESET", help_heading = "System")]
    config: Option<String>,
    /// Cycles added to each direction of each cable, up to 10,000
    #[arg(long, value_name = "CYCLES", default_value_t = 0, help_heading = "System")]
    link_delay: u64,
    /// Cycles after which each RAM answers its node, up to 10,000; it takes a word a cycle meanwhile
    #[arg(long, value_name = "CYCLES", default_value_t = 1, help_heading = "System")]
    memory_latency: u64,
    /// Stop a program that runs for longer than this
    #[arg(long, value_name = "CYCLES", default_value_t = 20_000_000, help_heading = "System")]
    max_cycles: u64,
    /// Write the system's Verilog, the library and the examples to this folder, and run nothing
    #[arg(long, value_name = "DIR", conflicts_with_all = ["files", "system"], help_heading = "System")]
    export: Option<PathBuf>,
    /// Use your copy of what --export wrote to rtl/, lib/ and runtime/
    #[arg(long, value_name = "DIR", help_heading = "System")]
    system: Option<PathBuf>,

    #[command(flatten)]
    tiers: TierArgs,

    /// Chance that each bit on each cable flips, up to 0.01
    #[arg(long, value_name = "RATE", default_value_t = 0.0, help_heading = "Faults")]
    ber: f64,
    /// A node's cable goes dark in both directions, for good or until a later cycle; spineS or leafL-spineS names uplinks; may be repeated
    #[arg(long, value_name = "nodeN@FROM[..TO]", help_heading = "Faults")]
    cut: Vec<Cut>,
    /// Seed of the bit errors
    #[arg(long, value_name = "S", default_value_t = 0, help_heading = "Faults")]
    seed: u64,

    /// Print the cycles and the counters that moved, on standard error
    #[arg(long, help_heading = "Output")]
    stats: bool,
    /// Write a waveform of each processor's address, each node's pins and the cables
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    vcd: Option<PathBuf>,
    /// Keep only these cycles in the waveform, both included; either may be left out
    #[arg(long, value_name = "FROM..TO", requires = "vcd", help_heading = "Output")]
    vcd_window: Option<Window>,
}

impl Run {
    pub fn run(self) -> anyhow::Result<()> {
        soc::run(&Options {
            build: Build {
                files: self.files,
                includes: self.include,
                defines: self.define,
                arguments: self.arguments,
            },
            nodes: self.nodes,
            tiers: self.tiers.tiers(),
            config: self.config,
            link_delay: self.link_delay,
            memory_latency: self.memory_latency,
            faults: Faults { ber: self.ber, cuts: self.cut, ..Faults::default() },
            seed: self.seed,
            max_cycles: self.max_cycles,
            system: self.system,
            export: self.export,
            stats: self.stats,
            vcd: self.vcd,
            vcd_window: self.vcd_window,
        })
    }
}
