//! The arguments of `edm bench`.

use crate::tiers::TierArgs;
use edm_bsp::Device;
use edm_sim::Engine;
use edm_sim::bench::{self, AreaRow, Options};
use edm_sim::command::{Bytes, Policy};
use edm_sim::workload::{Mix, Pattern};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Bench {
    /// What to measure [default: stages, cable, load and saturation, and any that an option is for]
    #[arg(value_name = "BENCH", ignore_case = true)]
    benches: Vec<bench::Bench>,

    /// Nodes in the fabric [default: 144 on the model, and else 4; in `tiers`, and in `reduce` with --leaves, leaves times spines]
    #[arg(long, value_name = "N", help_heading = "Fabric")]
    nodes: Option<usize>,
    #[command(flatten)]
    tiers: TierArgs,
    /// What runs the cores
    #[arg(
        long,
        value_name = "model|rtl|verilator",
        default_value = "model",
        help_heading = "Fabric"
    )]
    engine: Engine,
    /// A TOML file or a preset [default: `default` with 64 tags, a window of 15, room for 15 and `retry_cycles` of 1,024]
    #[arg(long, value_name = "FILE|PRESET", help_heading = "Fabric")]
    config: Option<String>,
    /// Cycles added to each direction of each cable
    #[arg(long, value_name = "CYCLES", default_value_t = 16, help_heading = "Fabric")]
    link_delay: u64,
    /// Cycles after which each memory answers. It takes a word a cycle meanwhile [default: 1, and 32 in `ycsb`]
    #[arg(long, value_name = "CYCLES", help_heading = "Fabric")]
    memory_latency: Option<u64>,
    /// Whether the scheduler serves the oldest or the shortest first
    #[arg(long, value_name = "fcfs|srpt", default_value = "fcfs", help_heading = "Fabric")]
    policy: Policy,

    /// Patterns to generate
    #[arg(
        long,
        value_name = "PATTERN,..",
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Traffic"
    )]
    traffic: Vec<Pattern>,
    /// Which operations move the data
    #[arg(
        long,
        value_name = "OPS,..",
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Traffic"
    )]
    ops: Vec<Mix>,
    /// Bytes in a message
    #[arg(long, value_name = "BYTES,..", value_delimiter = ',', help_heading = "Traffic")]
    size: Vec<Bytes>,
    /// Shares of the busiest link that the messages ask for, headers included [default: 0.1 to 0.95]
    #[arg(long, value_name = "SHARE,..", value_delimiter = ',', help_heading = "Traffic")]
    loads: Vec<f64>,
    /// The length of each generated run [default: by the pattern and the size]
    #[arg(long, help_heading = "Traffic")]
    cycles: Option<u64>,
    /// Seed of the generated traffic
    #[arg(long, value_name = "S", default_value_t = 0, help_heading = "Traffic")]
    seed: u64,
    /// Traces in the EDM authors' format
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Traffic")]
    trace: Vec<PathBuf>,

    /// Sizes of scheduler or reducer to place and route [default: 2,4,6,8, and 4]
    #[arg(long, value_name = "N,..", value_delimiter = ',', help_heading = "Scheduler")]
    ports: Vec<usize>,
    /// The FPGA to place them on [default: ecp5]
    #[arg(long, help_heading = "Scheduler")]
    device: Option<Device>,

    /// The cores to place and route [default: all]
    #[arg(
        long,
        value_name = "ROW,..",
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Area"
    )]
    rows: Vec<AreaRow>,
    /// Placements of each, whose median is reported [default: 3]
    #[arg(long, value_name = "N", help_heading = "Area")]
    seeds: Option<NonZeroU32>,

    /// Runs at once [default: one for each core; in `area`, one seed at a time]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write bench.md, bench.json and the plots to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub fn run(self) -> anyhow::Result<()> {
        bench::run(&Options {
            benches: self.benches,
            nodes: self.nodes,
            tiers: self.tiers.tiers(),
            engine: self.engine,
            config: self.config,
            link_delay: self.link_delay,
            memory_latency: self.memory_latency,
            policy: self.policy,
            seed: self.seed,
            patterns: self.traffic,
            ops: self.ops,
            sizes: self.size.iter().map(|size| size.0 as usize).collect(),
            loads: self.loads,
            cycles: self.cycles,
            traces: self.trace,
            ports: self.ports,
            device: self.device,
            rows: self.rows,
            seeds: self.seeds,
            jobs: self.jobs,
            out: self.out,
            json: self.json,
        })
    }
}
