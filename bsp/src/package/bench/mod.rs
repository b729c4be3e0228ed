//! A core's self-checking bench in plain Verilog, put together from the parts that its ports call for.

use super::ports::{connected, indented, range, rest, split};
use crate::Core;
use anyhow::{Context, Result};
use edm_hdl::Config;
use edm_hdl::prelude::{Pack, Word};
use edm_hdl::registers::Map;
use edm_hdl::verilog::{self, Port};
use edm_hdl::wire::{Kind, Opcode, Short, Start};

/// Of a core's name, the letters that its partner's name can hold.
const STEM: usize = 48;
/// In the place of `tiers.v`.
const ONE_SWITCH: &str = "    assign all_ready = &ready;\n";

/// The name and text of each file. The first has the top module, `MODULE_tb`.
pub fn bench(
    core: Core,
    config: &Config,
    module: &str,
    ports: &[Port],
) -> Result<Vec<(String, String)>> {
    let (mut files, mut modules) = (vec![], String::new());
    let mut partner = |core: Core, role: &str, config: &Config| -> Result<_> {
        let name = format!("{}_tb_{role}", &module[..module.len().min(STEM)]);
        let block = core.block(config);
        files.push((format!("{name}.v"), verilog::export(&*block, &name)?));
        Ok((name, verilog::ports(&*block)))
    };
    let frames = |up| pins(module, ports) + &include_str!("frames.v").replace("@UP@", up);
    let body = match core {
        Core::Pcs => frames("rx_status") + "\n    assign passed = received == FRAMES;\n",
        Core::Phy => frames("lane_up") + &lane(),
        Core::Scheduler => pins(module, ports) + &each(include_str!("scheduler.v"), config.ports),
        Core::Node | Core::Switch => {
            // Neither does anything without the other, so the bench brings a plain one.
            let (other, nodes) =
                if core == Core::Node { (Core::Switch, 1) } else { (Core::Node, config.ports) };
            let plain = config.with(|settings| {
                (settings.axi_subordinate, settings.axi_manager) = (false, false);
                (settings.registers, settings.command_queue, settings.management) =
                    (false, false, false);
                (settings.planes, settings.uplinks) = (1, 0);
                (settings.ports, settings.peers) = (nodes.max(2), settings.peers.max(nodes));
            })?;
            let (name, partner_ports) = partner(other, &other.to_string(), &plain)?;
            let (ours, theirs) = ((module, ports), (name.as_str(), partner_ports.as_slice()));
            let (node, switch) = if core == Core::Node { (ours, theirs) } else { (theirs, ours) };
            modules = station(node.0, node.1, config)?;
            let mut body = pins(switch.0, switch.1) + include_str!("fabric.v");
            let has_tiers = core == Core::Switch && config.uplinks > 0;
            if has_tiers {
                // A spine needs an uplink for each leaf.
                let spine = match config.uplinks {
                    1 => partner(core, "spine", &config.with(|settings| settings.uplinks = 2)?)?,
                    _ => (module.into(), ports.to_vec()),
                };
                modules += &tier(ours, "leaf", "cfg_leaf", "port0_");
                modules += &tier((&spine.0, &spine.1), "spine", "cfg_is_spine", "uplink1_");
            }
            body += if has_tiers { include_str!("tiers.v") } else { ONE_SWITCH };
            each(&body, nodes).replace("@NODES@", &(nodes + usize::from(has_tiers)).to_string())
        }
    };
    let text = include_str!("top.v").replace("@BODY@", &body) + &modules;
    files.insert(0, (format!("{module}_tb.v"), text.replace("@MODULE@", module)));
    Ok(files)
}

/// A net for each port, with inputs at rest, and the core on them.
fn pins(module: &str, ports: &[Port]) -> String {
    let declare = |port: &Port| {
        let (name, range) = (&port.name, range(port));
        match rest(port) {
            _ if !port.is_input => format!("wire {range}{name};\n"),
            _ if matches!(split(name).1, "serdes_rx_data" | "serdes_rx_hdr") => {
                format!("tri0 {range}{name};\n")
            }
            Some(value) => format!("reg  {range}{name} = {value};\n"),
            None if name.ends_with("clk") => format!("wire {name} = clock;\n"),
            None => format!("wire {name} = reset;\n"),
        }
    };
    let text = ports.iter().map(declare).collect::<String>() + &connected(module, "core", ports);
    indented(&text) + "\n"
}

/// `text` with each line that has `@N@` repeated for every number below `count`.
fn each(text: &str, count: usize) -> String {
    let lines = text.lines().flat_map(|line| {
        let copies = if line.contains("@N@") { count } else { 1 };
        (0..copies).map(move |number| line.replace("@N@", &number.to_string()) + "\n")
    });
    lines.collect::<String>().replace("@COUNT@", &count.to_string())
}

/// The module that holds another switch of two tiers, with `strap` at 1 and cables on uplink 0 and on `other`.
fn tier((module, ports): (&str, &[Port]), role: &str, strap: &str, other: &str) -> String {
    (include_str!("tier.v").replace("@PINS@\n", &pins(module, ports)))
        .replace("@ROLE@", role)
        .replace("@STRAP@", strap)
        .replace("@OTHER@", other)
}

fn lane() -> String {
    let start = Start { opcode: Opcode::Response, blocks: Word::new(1), ..Start::default() };
    let (node, tag, argument) = (Word::new(3), Word::new(5), Word::new(0x1234));
    let short = Short { kind: Kind::Notify, node, tag, argument };
    include_str!("lane.v")
        .replace("@START@", &format!("{:016x}", start.pack()))
        .replace("@SHORT@", &format!("{:09x}", short.pack()))
}

/// The module that holds a node, its memory and its user.
fn station(module: &str, ports: &[Port], config: &Config) -> Result<String> {
    let has = |name: &str| ports.iter().any(|port| port.name == name);
    let mut parts = vec![
        if has("m_axi_awvalid") || has("m0_axi_awvalid") {
            include_str!("axi_memory.v")
        } else {
            include_str!("memory.v")
        },
        if has("cmd_valid") { include_str!("commands.v") } else { include_str!("axi_user.v") },
    ];
    let (mut setup, mut more) = (String::new(), "");
    if has("app_valid") {
        parts.push(include_str!("application.v"));
        if has("cmd_valid") {
            more = "        operate(2, 2);  // A write-reflect, which must be committed.\n";
        }
    }
    if has("region_valid") {
        setup += include_str!("region.v");
    }
    if has("cfg_window0_enable") {
        setup += "        cfg_window0_mask <= 'hfff;\n";
        setup += "        {cfg_window0_node, cfg_window0_enable} <= {TARGET, 1'b1};\n";
    }
    if has("s_axil_awvalid") {
        parts.push(include_str!("registers.v"));
        setup += &register_setup(&Map::node(config), config)?;
    }
    let mut parts = parts.join("\n");
    if has("plane_up") {
        // Only the first plane is cabled.
        for port in ["fetch", "rdata", "mem_write", "mem_read"] {
            parts = parts.replace(&format!("{port}_"), &format!("plane_{port}0_"));
        }
        parts = parts.replace("m_axi_", "m0_axi_");
    }
    Ok(include_str!("station.v")
        .replace("@PARTS@", &(pins(module, ports) + &parts))
        .replace("@SETUP@\n", &setup)
        .replace("@MORE@\n", more))
}

/// The writes that open a region and a window.
fn register_setup(map: &Map, config: &Config) -> Result<String> {
    let map = serde_json::to_value(map)?;
    let write = |group: &str, register: &str, fields: &[(&str, &str)]| {
        let named = |parent: &serde_json::Value, list: &str, name: &str| {
            parent[list].as_array()?.iter().find(|child| child["name"] == name).cloned()
        };
        let found = named(&named(&map, "groups", group)?, "registers", register)?;
        let term = |(field, value): &(&str, &str)| {
            Some(format!("{value} << {}", named(&found, "fields", field)?["low"]))
        };
        let value = fields.iter().map(term).collect::<Option<Vec<_>>>()?.join(" | ");
        let address = found["address"].as_u64()?;
        Some(format!("        set(16'h{address:04x}, {value});  // {group}.{register}\n"))
    };
    let mut lines = vec![];
    if config.regions > 0 {
        lines.push(write("region", "length_lo", &[("value", "256")]));
        lines.push(write("region", "initiators", &[("value", "~0")]));
        lines.push(write("region", "rights", &[("read", "1"), ("write", "1")]));
        lines.push(write("region", "apply", &[("slot", "0")]));
    }
    if config.axi_subordinate {
        lines.push(write("window", "control", &[("node", "TARGET"), ("enable", "1")]));
    }
    lines.into_iter().collect::<Option<_>>().context("the bench lacks a register that it needs")
}
