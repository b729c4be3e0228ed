//! The arguments of `edm sim`.

use crate::tiers::TierArgs;
use clap::{ArgGroup, Args};
use edm_sim::command::{self, At, Bytes, Cut, Faults, Lossy, Options, Policy, Stall};
use edm_sim::workload::{Mix, Pattern, Traffic};
use edm_sim::{Core, End, Engine, Group, Region, Window};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args)]
#[command(group(ArgGroup::new("cable").multiple(true)))]
pub struct Sim {
    /// CSV with the header cycle,node,op,target,address,length,data, or a trace of the EDM authors' [default: a built-in demo]
    workload: Option<PathBuf>,

    /// Nodes, 2 to 32 on one switch, or to 512 with --leaves or on the model [default: as many as the workload names]
    #[arg(long, value_name = "N", help_heading = "Fabric")]
    nodes: Option<usize>,
    /// Cable two nodes back to back, with no switch
    #[arg(long, help_heading = "Fabric")]
    direct: bool,
    #[command(flatten)]
    tiers: TierArgs,
    /// What runs the cores
    #[arg(
        long,
        value_name = "rtl|verilator|model",
        default_value = "rtl",
        help_heading = "Fabric"
    )]
    engine: Engine,
    /// A TOML file, or a preset: default, drop-in, full, cu or soc [default: grown to fit the run]
    #[arg(long, value_name = "FILE|PRESET", help_heading = "Fabric")]
    config: Option<String>,
    /// Memory in each node, such as 4096 or 16MiB [default: 1MiB]
    #[arg(long, value_name = "BYTES", help_heading = "Fabric")]
    memory: Option<Bytes>,
    /// Open part of a node's memory, and close the rest; may be repeated. In full:
    /// node=1,base=0x1000,length=4KiB,key=7,rights=rwa,from=0+2-3,slot=0,cycle=500
    #[arg(long, value_name = "node=N,...", help_heading = "Fabric")]
    region: Vec<Region>,
    /// The members of a group of reductions, such as 1=0+2-3; may be repeated
    /// [default: every node in group 0, and in any other those whose rows name it]
    #[arg(long, value_name = "G=NODES", help_heading = "Fabric")]
    group: Vec<Group>,
    /// Cycles that a group waits for a member [default: half of the configuration's timeout]
    #[arg(long, value_name = "CYCLES", help_heading = "Fabric")]
    patience: Option<u32>,
    /// Cycles added to each direction of each cable, up to 10,000 and a 32nd of `timeout`
    #[arg(long, value_name = "CYCLES", default_value_t = 0, help_heading = "Fabric")]
    link_delay: u64,
    /// Ports of each node, each to a switch of its own, 1 to 4
    #[arg(long, value_name = "K", help_heading = "Fabric")]
    planes: Option<usize>,
    /// The cables of plane p are p times this much longer
    #[arg(long, value_name = "CYCLES", default_value_t = 0, help_heading = "Fabric")]
    skew: u64,
    /// Give each device its own clock, spread over ± this much, up to 200, and build the crossings in
    #[arg(long, help_heading = "Fabric")]
    ppm: Option<f64>,
    /// The share of each cable that frames are sure of, rounded up to sixteenths, 0 to 0.9375
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, help_heading = "Fabric")]
    frame_share: f64,
    /// Whether the scheduler serves the oldest or the shortest first
    #[arg(long, value_name = "fcfs|srpt", default_value = "fcfs", help_heading = "Fabric")]
    policy: Policy,
    /// Whether writes of up to 64 B leave with no grant [default: on, unless the configuration says otherwise]
    #[arg(long, value_name = "on|off", value_parser = ["on", "off"], ignore_case = true, hide_possible_values = true, help_heading = "Fabric")]
    eager: Option<String>,

    /// Generate messages in this pattern, in place of a workload
    #[arg(
        long,
        value_name = "PATTERN",
        ignore_case = true,
        conflicts_with = "workload",
        help_heading = "Generator"
    )]
    traffic: Option<Pattern>,
    /// Which operations move the data
    #[arg(
        long,
        default_value = "read",
        ignore_case = true,
        requires = "traffic",
        help_heading = "Generator"
    )]
    ops: Mix,
    /// Bytes in a message, up to the configuration's `max_length`
    #[arg(
        long,
        value_name = "BYTES",
        default_value = "64",
        requires = "traffic",
        help_heading = "Generator"
    )]
    size: Bytes,
    /// The share of the busiest link that the messages ask for, headers included, 0.001 to 4
    #[arg(
        long,
        value_name = "SHARE",
        default_value_t = 0.5,
        requires = "traffic",
        help_heading = "Generator"
    )]
    load: f64,
    /// Messages fall due for this long; a run has 1,000,000 of them at most
    #[arg(long, default_value_t = 2000, requires = "traffic", help_heading = "Generator")]
    cycles: u64,

    /// Seed of all generated data, frames and stalls
    #[arg(long, value_name = "S", default_value_t = 0, help_heading = "Traffic")]
    seed: u64,
    /// Cycles that an application takes to commit a reflect
    #[arg(long, value_name = "CYCLES", default_value_t = 0, help_heading = "Traffic")]
    consume_delay: u64,
    /// Cycles after which a memory answers, up to 10,000; it takes a word a cycle meanwhile [default: 1]
    #[arg(long, value_name = "CYCLES", help_heading = "Traffic")]
    memory_latency: Option<u64>,
    /// Chance in each cycle that a memory stalls, 0 to 0.95
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0, help_heading = "Traffic")]
    memory_stall: f64,
    /// The same for write data, completions and the application
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0, help_heading = "Traffic")]
    user_stall: f64,
    /// Send a pcap or pcapng file's frames back to back from a node (node 0 by default); may be repeated
    #[arg(long, value_name = "[NODE=]CAPTURE", help_heading = "Traffic")]
    frames: Vec<OsString>,
    /// Fill this share, 0 to 1, of each direction of each cable with generated frames of 60 to 1,514 B, until the last operation completes
    #[arg(long, value_name = "SHARE", help_heading = "Traffic")]
    frame_load: Option<f64>,

    /// Chance that each bit on each cable flips, up to 0.01
    #[arg(long, value_name = "RATE", default_value_t = 0.0, help_heading = "Faults")]
    ber: f64,
    /// Another rate for a plane, for a node's cables, or for its cable to plane P; may be repeated
    #[arg(long, value_name = "planeP|nodeN[/P]=RATE", help_heading = "Faults")]
    lossy: Vec<Lossy>,
    /// Chance that a message turns into idles, on each cable that it crosses, up to 0.25
    #[arg(long, value_name = "RATE", default_value_t = 0.0, help_heading = "Faults")]
    loss: f64,
    /// A plane, one node's cable, a spine or one uplink (of plane P) goes dark in both directions, for good or until a later cycle; may be repeated
    #[arg(
        long,
        value_name = "PLANE|nodeN|spineS|leafL-spineS[/P]@FROM[..TO]",
        help_heading = "Faults"
    )]
    cut: Vec<Cut>,
    /// A port of a node's user stands still on every plane, until cycle 100,000,000 at most: write, read, fetch, done or application; may be repeated
    #[arg(long, value_name = "nodeN/PORT@FROM..TO", help_heading = "Faults")]
    stall: Vec<Stall>,
    /// Lose the block that a node, or a port of the switch, sends in this cycle (on plane P); may be repeated
    #[arg(long, value_name = "nodeN|switchN[/P]@CYCLE", help_heading = "Faults")]
    drop: Vec<At<End>>,
    /// Reset a node, or the switch, a leaf or a spine (of plane P); may be repeated
    #[arg(long, value_name = "nodeN|switch|leafL|spineS[/P]@CYCLE", help_heading = "Faults")]
    reset: Vec<At<Core>>,

    /// Write node 0's frames, as the switch's side received them: padded to 60 B, without FCS, and with the cycle as the time in ns
    #[arg(long, value_name = "PCAP", help_heading = "Output")]
    frames_out: Option<PathBuf>,
    /// Write a line for each operation
    #[arg(long, value_name = "CSV", help_heading = "Output")]
    log: Option<PathBuf>,
    /// Show these rows' stages from submission to completion; rows count from 0
    #[arg(long, value_name = "ROW,...", value_delimiter = ',', help_heading = "Output")]
    stages: Vec<usize>,
    /// Write each block that node 0 sends after reset, scrambled, for `edm decode`; cycle 0 follows the first `bring_up_cycles` lines
    #[arg(long, value_name = "FILE", group = "cable", help_heading = "Output")]
    wire: Option<PathBuf>,
    /// Write the frames and messages on node 0's cable, in both directions, as a pcapng file for Wireshark
    #[arg(long, value_name = "FILE", group = "cable", help_heading = "Output")]
    pcap: Option<PathBuf>,
    /// Another sender for --wire, and its cable for --pcap: a node, or a port of the switch
    #[arg(long, value_name = "nodeN|switchN", requires = "cable", help_heading = "Output")]
    wire_from: Option<End>,
    /// The plane that --wire, --pcap and the waveform's view show
    #[arg(long, value_name = "P", default_value_t = 0, help_heading = "Output")]
    show_plane: usize,
    /// Write a waveform, and saved views for GTKWave and Surfer beside it
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    vcd: Option<PathBuf>,
    /// Keep only these cycles in the waveform, both included; either may be left out
    #[arg(long, value_name = "FROM..TO", requires = "vcd", help_heading = "Output")]
    vcd_window: Option<Window>,
    /// Start the waveform, and count its window, from reset
    #[arg(long, requires = "vcd", help_heading = "Output")]
    vcd_from_reset: bool,
    /// Add every signal inside the cores to the waveform (rtl engine)
    #[arg(long, requires = "vcd", help_heading = "Output")]
    vcd_inside: bool,
    /// Print the report as one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,
}

impl Sim {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { ops, size: Bytes(size), load, cycles, .. } = self;
        let size = size as usize;
        command::run(&Options {
            workload: self.workload,
            traffic: self.traffic.map(|pattern| {
                Traffic::new(pattern, ops, size).with_load(load).with_cycles(cycles)
            }),
            nodes: self.nodes,
            direct: self.direct,
            tiers: self.tiers.tiers(),
            engine: self.engine,
            config: self.config,
            seed: self.seed,
            memory: self.memory,
            regions: self.region,
            groups: self.group,
            patience: self.patience,
            link_delay: self.link_delay,
            planes: self.planes,
            skew: self.skew,
            ppm: self.ppm,
            frame_share: self.frame_share,
            policy: self.policy,
            eager: self.eager.map(|mode| mode.eq_ignore_ascii_case("on")),
            consume_delay: self.consume_delay,
            memory_latency: self.memory_latency,
            memory_stall: self.memory_stall,
            user_stall: self.user_stall,
            faults: Faults {
                ber: self.ber,
                lossy: self.lossy,
                loss: self.loss,
                cuts: self.cut,
                stalls: self.stall,
                drops: self.drop,
                resets: self.reset,
            },
            frames: self.frames,
            frame_load: self.frame_load,
            frames_out: self.frames_out,
            log: self.log,
            stages: self.stages,
            wire: self.wire,
            pcap: self.pcap,
            wire_from: self.wire_from,
            show_plane: self.show_plane,
            vcd: self.vcd,
            vcd_window: self.vcd_window,
            vcd_from_reset: self.vcd_from_reset,
            vcd_inside: self.vcd_inside,
            json: self.json,
        })
    }
}
