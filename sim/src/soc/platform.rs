//! The reference system's Verilog, ready for Verilator.

use super::Sources;
use crate::Scenario;
use crate::device::{Compiled, Device};
use crate::input::bad;
use anyhow::{Result, bail};
use edm_bsp::{Core, Tool};
use edm_hdl::Config;
use edm_hdl::verilog::{self, Port};
use std::path::PathBuf;
use std::{env, fs};

const PYTHON: Tool = Tool::published(&["python3"], "the package python3");
/// It imports nothing from the current folder.
const FIND_PACKAGE: &str = "import sys; sys.path = [folder for folder in sys.path if folder]; \
    import pythondata_cpu_vexriscv as package; print(package.data_location)";
const PROCESSOR_FILE: &str = "VexRiscv_Full.v";

/// The ports of `edm_soc`, but for its cable's.
const INPUTS: &[(&str, usize)] = &[
    ("clk", 1),
    ("rst", 1),
    ("nodes", 10),
    ("memory_latency", 16),
    ("load_valid", 1),
    ("load_word", 21),
    ("load_data", 64),
];
const OUTPUTS: &[(&str, usize)] = &[
    ("console_valid", 1),
    ("console_is_error", 1),
    ("console_byte", 8),
    ("has_exited", 1),
    ("ends_job", 1),
    ("exit_status", 8),
    ("bus_error", 1),
    ("bus_address", 32),
];
/// What `probes.v` shows of the processor.
const PROBES: &[(&str, usize)] = &[
    ("state", 64),
    ("retires", 1),
    ("pc", 32),
    ("instruction", 32),
    ("traps", 1),
    ("trap_pc", 32),
    ("moves_data", 1),
];

/// A system and a switch, each compiled once.
pub struct Platform {
    soc: Compiled,
    switch: Compiled,
}

impl Platform {
    /// Refuses a configuration whose node the system or the library can't use.
    pub fn check(config: &Config) -> Result<()> {
        let needs = [
            (config.command_queue, "command_queue = true"),
            (config.axi_subordinate, "axi_subordinate = true"),
            (config.axi_manager, "axi_manager = true"),
            (config.management, "management = true"),
            (config.atomics, "atomics = true"),
            (config.guards > 0, "`guards` of 1 or more"),
            (config.regions > 1, "`regions` of 2 or more"),
            (config.address_bits >= 32, "`address_bits` of 32 or more"),
            (config.max_length >= config.queue_slot, "a `max_length` of `queue_slot` or more"),
            (
                config.tags == config.axi_tags + config.queue_tags,
                "`tags` of `axi_tags` + `queue_tags`",
            ),
            (!config.crossing, "crossing = false"),
            (!config.gearbox && !config.bit_reverse, "neither `gearbox` nor `bit_reverse`"),
            (!config.link_reset, "link_reset = false"),
            (!config.bridge, "bridge = false"),
        ];
        let lacks: Vec<_> = needs.iter().filter(|need| !need.0).map(|need| need.1).collect();
        if lacks.is_empty() {
            return Ok(());
        }
        Err(bad(format!(
            "the reference system needs {}, as the preset `soc` has",
            lacks.join(", ")
        )))
    }

    /// The nodes have one configuration, and the switch another that may have other ports, and uplinks.
    pub fn new(sources: &Sources, node: &Config, switch: &Config) -> Result<Self> {
        let processor = processor()?;
        let node = Core::Node.block(node);
        let (probes, ports) = probed(&verilog::ports(&*node));
        let system: String = sources.ending(".v").map(|(_, text)| text).collect();
        let text = [processor, system, probes, verilog::export(&*node, "edm_node")?].join("\n");
        Ok(Self {
            soc: Compiled::new("edm_soc_probed", &text, ports)?,
            switch: compile_switch(switch)?,
        })
    }

    /// Fails, and says how to get it, unless the processor's Verilog is installed.
    pub fn check_tools() -> Result<()> {
        processor().map(drop)
    }

    /// The systems, and then the switches.
    pub(super) fn devices(&self, fabric: &Scenario) -> Result<Vec<Device>> {
        let spine = fabric.spine_config()?;
        let wider = (spine != fabric.config).then(|| compile_switch(&spine)).transpose()?;
        let switches = fabric.switch_cores().into_iter().map(|core| match (core, &wider) {
            (crate::Core::Spine(_), Some(spine)) => spine.device(),
            _ => self.switch.device(),
        });
        (0..fabric.nodes).map(|_| self.soc.device()).chain(switches).collect()
    }
}

fn compile_switch(config: &Config) -> Result<Compiled> {
    let switch = Core::Switch.block(config);
    Compiled::new("edm_switch", &verilog::export(&*switch, "edm_switch")?, verilog::ports(&*switch))
}

/// The Verilog of VexRiscv: the file that `EDM_VEXRISCV` names, or that of the first Python that has its package.
fn processor() -> Result<String> {
    let in_package = || {
        PYTHON.copies().find_map(|python| {
            let found = python.command().args(["-c", FIND_PACKAGE]).output().ok()?;
            let folder = String::from_utf8(found.stdout).ok().filter(|_| found.status.success())?;
            Some(PathBuf::from(folder.trim_end()).join(PROCESSOR_FILE))
        })
    };
    let Some(path) = env::var_os("EDM_VEXRISCV").map(PathBuf::from).or_else(in_package) else {
        bail!(
            "the processor's Verilog is not installed. Get it with `pip install pythondata-cpu-vexriscv`, \
             or set EDM_VEXRISCV to that package's {PROCESSOR_FILE}"
        );
    };
    fs::read_to_string(&path).map_err(|error| bad(format!("{}: {error}", path.display())))
}

/// The top module that the harness drives, and its ports. Each other port of the node is an output, for the waveform.
fn probed(node: &[Port]) -> (String, Vec<Port>) {
    let ports = |list: &[(&str, usize)], is_input| -> Vec<_> {
        list.iter().map(|(name, width)| Port::new(name, *width, is_input)).collect()
    };
    let (cable, inner): (Vec<_>, Vec<_>) =
        node.iter().cloned().partition(|port| port.name.starts_with("port0_serdes_"));
    let own = [ports(INPUTS, true), ports(OUTPUTS, false), cable].concat();
    let is_shown = |port: &&Port| own.iter().all(|other| other.name != port.name);
    let shown: Vec<_> = inner
        .iter()
        .filter(is_shown)
        .map(|port| Port::new(&port.name, port.width, false))
        .collect();
    let all = [&own[..], &ports(PROBES, false), &shown].concat();

    let lines = |ports: &[Port], between: &str, line: fn(&Port) -> String| {
        ports.iter().map(line).collect::<Vec<_>>().join(between)
    };
    let declared = lines(&all, ",\n", |Port { name, width, is_input, .. }| {
        format!("{} wire [{}:0] {name}", if *is_input { "input" } else { "output" }, width - 1)
    });
    let text = include_str!("probes.v")
        .replace("// PORTS", &declared)
        .replace("// CONNECTIONS", &lines(&own, ",\n", |port| format!(".{0}({0})", port.name)))
        .replace(
            "// PROBES",
            &lines(&shown, "\n", |port| format!("assign {0} = soc.node.{0};", port.name)),
        );
    (text, all)
}
