//! The exported files, untouched, in the tools that users have.

use crate::{edm, expect};
use edm_hdl::assembly::{Assembly, Core};
use edm_hdl::prelude::*;
use edm_hdl::verilog::{self, Port};
use edm_hdl::{Config, link::Phy, node::Node, pcs::Pcs, switch::Scheduler, switch::Switch};
use edm_testbench::{run, seeded};
use rand::Rng;
use std::path::Path;
use std::process::Command;

const CYCLES: usize = 500;
const RESET_CYCLES: usize = 4;
const MOST_PASSES: usize = 200;

fn presets() -> &'static [&'static str] {
    if std::env::var_os("EDM_FULL").is_some() { &["cu", "default"] } else { &["cu"] }
}

fn cores(preset: &str) -> [(&'static str, Box<dyn Core>); 5] {
    let config = Config::preset(preset).unwrap();
    [
        ("pcs", Box::new(Pcs::new(&config))),
        ("phy", Assembly::phy(&config).flattened()),
        ("scheduler", Box::new(Scheduler::new(&config))),
        ("node", Assembly::node(&config).flattened()),
        ("switch", Assembly::switch(&config).flattened()),
    ]
}

/// Exports a core with no tool on the path, and returns the name of its file.
fn export(folder: &Path, core: &str, preset: &str) -> String {
    expect(0, edm(folder, &format!("verilog {core} --config {preset} --out .")).env("PATH", ""));
    format!("edm_{core}.v")
}

/// Collects the identities of a block's own ports.
#[derive(Default)]
struct Declared {
    depth: usize,
    ids: Vec<usize>,
}

impl Probe for Declared {
    fn visit_start_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth += 1;
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth -= 1;
    }

    fn visit_atom(&mut self, _: &str, atom: &dyn Atom) {
        if self.depth == 1 && atom.kind().is_parameter() {
            self.ids.push(atom.id());
        }
    }
}

#[test]
fn pins_come_in_the_order_of_the_verilog_ports() {
    let config = Config::default();
    let native: [(_, Box<dyn Core>); 3] = [
        ("Phy", Box::new(Phy::new(&config))),
        ("Node", Box::new(Node::new(&config))),
        ("Switch", Box::new(Switch::new(&config))),
    ];
    for (name, mut core) in cores("default").into_iter().chain(native) {
        let (mut declared, mut pins) = (Declared::default(), vec![]);
        core.accept("top", &mut declared);
        core.each_pin(&mut |pin| pins.push((pin.id(), pin.bits())));
        let widths = verilog::ports(&*core).into_iter().map(|port| port.width);
        assert_eq!(pins, declared.ids.into_iter().zip(widths).collect::<Vec<_>>(), "{name}");
    }
}

/// Runs a core in Rust with its cables looped back and its other inputs random. Returns a line for
/// each cycle, with every port in binary as it is just before the rising edge.
fn record(core: &mut dyn Core, ports: &[Port]) -> String {
    let mut random = seeded(1);
    let mut values = vec![0; ports.len()];
    let mut settle = |values: &mut [u64], clock| {
        for (port, value) in ports.iter().zip(&mut *values) {
            if port.name.ends_with("clk") {
                *value = clock;
            }
        }
        let mut pass = || {
            let mut value = values.iter_mut();
            core.each_pin(&mut |pin| pin.exchange(value.next().unwrap()));
            core.update_all();
            core.has_changed()
        };
        assert!((0..MOST_PASSES).any(|_| !pass()), "the logic doesn't settle");
    };
    let mut lines = String::new();
    for cycle in 0..CYCLES {
        let before = values.clone();
        for (index, port) in ports.iter().enumerate().filter(|(_, port)| port.is_input) {
            let far_end = port.name.replace("serdes_rx_", "serdes_tx_");
            let cable = ports.iter().position(|port| !port.is_input && port.name == far_end);
            values[index] = match (&*port.name, cable) {
                (_, Some(sender)) => before[sender],
                (name, _) if name.ends_with("rst") => (cycle < RESET_CYCLES).into(),
                (name, _) if name.starts_with("serdes_") => 1,
                (name, _) if name.ends_with("xgmii_txc") => 0xFF,
                (name, _) if name.ends_with("xgmii_txd") => 0x0707_0707_0707_0707,
                (name, _) if name.ends_with("link_up") => u64::MAX >> (64 - port.width),
                // A node that is cabled to a node restarts its PHY when its id changes.
                ("cfg_node_id", _) if cycle > CYCLES / 10 => before[index],
                _ => random.r#gen::<u64>() >> (64 - port.width.min(64)),
            };
        }
        settle(&mut values, 0);
        for (port, value) in ports.iter().zip(&values) {
            lines += &format!("{value:00$b}", port.width);
        }
        lines.push('\n');
        settle(&mut values, 1);
    }
    for (port, value) in ports.iter().zip(values) {
        assert!(!port.name.ends_with("block_lock") || value == 1, "{} is low", port.name);
    }
    lines
}

/// A module that replays `NAME.vectors` on a core, and says when it is through or an output differs.
fn bench(name: &str, ports: &[Port]) -> String {
    let total: usize = ports.iter().map(|port| port.width).sum();
    let (mut connections, mut checks, mut above) = (vec![], String::new(), total);
    for Port { name: port, width, is_input, .. } in ports {
        let field = format!("[{}:{}]", above - 1, above - width);
        above -= width;
        // A pin carries 64 bits at most.
        let carried = format!("[{above} +: {}]", width.min(&64));
        connections.push(match is_input {
            true if port.ends_with("clk") => format!(".{port}(clk)"),
            true => format!(".{port}(recorded{field})"),
            false => {
                checks += &format!(
                    "if (seen{carried} !== recorded{carried}) $display(\"{name}: {port} differs in cycle %0d\", cycle);\n"
                );
                format!(".{port}(seen{field})")
            }
        });
    }
    format!(
        "module bench_{name}(input wire clk);
        reg [{top}:0] vectors [0:{last}];
        initial $readmemb(\"{name}.vectors\", vectors);
        integer cycle = 0;
        wire [{top}:0] recorded = vectors[cycle];
        wire [{top}:0] seen;
        edm_{name} core({connections});
        always @(posedge clk) begin
            {checks}
            if (cycle == {last}) $display(\"{name}: through\");
            cycle <= cycle + 1;
        end
        endmodule\n",
        top = total - 1,
        last = CYCLES - 1,
        connections = connections.join(", "),
    )
}

#[test]
fn all_cores_share_one_project_and_run_as_in_rust_in_icarus_and_verilator() {
    for preset in presets() {
        let folder = tempfile::tempdir().unwrap();
        let write =
            |file: &str, text: &str| std::fs::write(folder.path().join(file), text).unwrap();
        let tool = |name: &str, arguments: &str, files: &[String]| {
            run(Command::new(name)
                .args(arguments.split_whitespace())
                .args(files)
                .current_dir(&folder))
        };
        let (mut files, mut benches, mut instances) = (vec![], String::new(), String::new());
        for (name, mut core) in cores(preset) {
            let ports = verilog::ports(&*core);
            files.push(export(folder.path(), name, preset));
            write(&format!("{name}.vectors"), &record(&mut *core, &ports));
            benches += &bench(name, &ports);
            instances += &format!("bench_{name} {name}_bench(clk);\n");
        }
        let timescale = "`timescale 1ns / 1ps";
        write(
            "all.v",
            &format!("{timescale}\n{benches}module all(input wire clk);\n{instances}endmodule\n"),
        );
        let assert_same = |log: String| {
            let through = log.lines().filter(|line| line.ends_with(": through")).count();
            assert!(through == files.len() && !log.contains("differs"), "{preset}:\n{log}");
        };

        let top = format!("initial repeat (2 * {CYCLES}) #1 clk = !clk;");
        write(
            "top.v",
            &format!("{timescale}\nmodule top; reg clk = 0; all all(clk); {top} endmodule\n"),
        );
        assert_eq!(tool("iverilog", "-g2005 -o run top.v all.v", &files), "");
        assert_same(tool("vvp", "-n run", &[]));
        for file in &files {
            assert_eq!(tool("verilator", "--lint-only", std::slice::from_ref(file)), "");
        }
        write(
            "main.cpp",
            &format!(
                "#include \"Vall.h\"\ndouble sc_time_stamp() {{ return 0; }}\nint main() {{ Vall all; \
                     for (int i = 0; i < 2 * {CYCLES}; i++) {{ all.clk = i & 1; all.eval(); }} }}\n"
            ),
        );
        let build = "--cc --exe --build -j 2 -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0";
        tool("verilator", &format!("{build} --top-module all all.v main.cpp"), &files);
        assert_same(tool(folder.path().join("obj_dir/Vall").to_str().unwrap(), "", &[]));
    }
}

#[test]
fn each_core_synthesizes_without_a_latch_a_loop_or_a_loose_wire() {
    for preset in presets() {
        let folder = tempfile::tempdir().unwrap();
        for (name, _) in cores(preset) {
            let script = format!(
                "read_verilog -noautowire {}; hierarchy -check -top edm_{name}; proc; \
                 select -assert-none t:$dlatch; synth_ice40 -run :check; check -assert",
                export(folder.path(), name, preset)
            );
            run(Command::new("yosys").args(["-q", "-p", &script]).current_dir(&folder));
        }
    }
}

#[test]
fn two_sizes_of_one_core_share_a_project_under_their_own_names() {
    let folder = tempfile::tempdir().unwrap();
    for (name, ports) in [("leaf", 2), ("spine", 3)] {
        let arguments = format!("verilog switch --config cu --ports {ports} --name {name} --out .");
        expect(0, &mut edm(&folder, &arguments));
        let text = std::fs::read_to_string(folder.path().join(format!("{name}.v"))).unwrap();
        let mut modules = text.lines().filter_map(|line| line.strip_prefix("module "));
        assert!(modules.next().unwrap().starts_with(&format!("{name} (")));
        assert!(modules.all(|module| module.starts_with(&format!("{name}_"))));
        assert_eq!(text.contains("port2_serdes_tx_data"), ports > 2);
    }
    run(Command::new("iverilog").args(["-o", "both", "leaf.v", "spine.v"]).current_dir(&folder));
}
