//! The registers: that they are complete, that their files agree, and that they work.

use crate::rig::{Rig, WINDOW, config};
use edm_bsp::Core;
use edm_hdl::assembly::Assembly;
use edm_hdl::node::Operation;
use edm_hdl::registers::Map;
use edm_hdl::wire::{Operator, Status};
use edm_hdl::{Config, verilog};
use edm_testbench::run;
use std::process::Command;

#[test]
fn every_stat_pin_has_a_counter_and_every_cfg_pin_a_register() {
    let full = Config::preset("full").unwrap();
    // It has as many uplinks as ports, so each mask has as many bits.
    let leaf = full.with(|settings| (settings.groups, settings.uplinks) = (0, full.ports)).unwrap();
    for core in [Assembly::node(&full), Assembly::switch(&full), Assembly::switch(&leaf)] {
        let (ports, text) = (verilog::ports(&core), verilog::export(&core, "top").unwrap());
        let counted: Vec<_> = (text.lines())
            .filter_map(|line| line.trim().strip_prefix("assign registers_bank_event"))
            .collect();
        let mut events = 0;
        for port in ports {
            let is_strap = ["cfg_is_spine", "cfg_leaf"].contains(&port.name.as_str());
            assert!(is_strap || !port.name.contains("cfg_"), "`{}` has no register", port.name);
            let pins = match port.width {
                _ if !port.name.contains("stat_") => vec![],
                1 => vec![format!("_{};", port.name)],
                _ => (0..full.ports).map(|bit| format!("_{}[{bit}];", port.name)).collect(),
            };
            for pin in pins {
                assert!(counted.iter().any(|line| line.ends_with(&pin)), "{pin} has no counter");
                events += 1;
            }
        }
        assert_eq!(events, counted.len());
    }
}

#[test]
fn the_headers_and_the_manuals_example_compile_and_no_two_registers_share_an_address() {
    let largest = config(|settings| {
        (settings.registers, settings.regions) = (true, 1);
        (settings.ports, settings.axi_windows) = (32, 16);
    });
    let spine = largest.with(|it| (it.ports, it.uplinks, it.peers) = (16, 32, 512)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut source = String::new();
    for (name, map) in [
        ("edm_node", Map::node(&largest)),
        ("leaf", Map::switch(&largest)),
        ("spine", Map::switch(&spine)),
    ] {
        let header = map.header(name);
        std::fs::write(folder.path().join(format!("{name}.h")), &header).unwrap();
        // C refuses a switch statement that has one value twice.
        source += &format!("#include \"{name}.h\"\nint {name}(unsigned at) {{ switch (at) {{\n");
        let mut count = 1;
        for line in header.lines().filter_map(|line| line.strip_prefix("#define ")) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [name, value] if name.ends_with("_COUNT") => {
                    count = value.trim_end_matches('u').parse().unwrap()
                }
                [name, ..] if name.ends_with("(n)") => source.extend(
                    (0..count)
                        .map(|n| format!("case {}:\n", name.replace("(n)", &format!("({n})")))),
                ),
                [name, value] if value.starts_with("0x") && !name.ends_with("_VALUE") => {
                    source += &format!("case {name}:\n")
                }
                _ => {}
            }
        }
        source += "return 1; } return 0; }\n";
    }
    assert!(
        source.contains("case LEAF_LANE_GRANTS(31):") && source.contains("case EDM_NODE_CORE_ID:")
    );
    assert!(source.contains("case SPINE_UPLINK_RELAYS(31):"));
    let example = include_str!("../../../docs/reference/axi.md")
        .split("```")
        .find_map(|part| part.strip_prefix("c\n"));
    source += &format!(
        "#include <stdint.h>\nvoid example(uintptr_t EDM_BASE) {{\n{}}}\n",
        example.unwrap()
    );
    std::fs::write(folder.path().join("main.c"), source).unwrap();
    let arguments = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", "main.c"];
    run(Command::new("cc").args(arguments).current_dir(&folder));
}

#[test]
fn only_a_core_with_registers_is_exported_with_their_files() {
    let folder = tempfile::tempdir().unwrap();
    let with_registers = Config::preset("cu").unwrap().with(|settings| settings.registers = true);
    for core in [Core::Phy, Core::Node] {
        edm_bsp::export(core, with_registers.as_ref().unwrap(), None, folder.path()).unwrap();
    }
    let name = |file: std::io::Result<std::fs::DirEntry>| file.unwrap().file_name();
    let mut files: Vec<_> = folder.path().read_dir().unwrap().map(name).collect();
    files.sort();
    files.retain(|name| [".h", ".json"].iter().any(|end| name.to_string_lossy().ends_with(end)));
    assert_eq!(files, ["edm_node.h", "edm_node.json"]);
}

/// A node's registers, by the names of its header.
pub struct Software(pub Rig, pub String);

impl Software {
    pub fn address(&self, name: &str) -> u64 {
        let rest = self.1.split(&format!("#define N_{name} ")).nth(1).expect(name);
        u64::from_str_radix(&rest.trim_start_matches('(')[2..6], 16).unwrap()
    }

    pub fn write(&mut self, name: &str, value: u64) {
        assert_eq!(self.write_bytes(name, value, 0xF), 0, "{name}");
    }

    /// Returns BRESP.
    fn write_bytes(&mut self, name: &str, value: u64, strobes: u64) -> u64 {
        self.write_at(self.address(name), value, strobes)
    }

    pub fn write_at(&mut self, address: u64, value: u64, strobes: u64) -> u64 {
        self.0.node.set("s_axil_aw", &[("valid", 1), ("addr", address)]);
        self.0.send("s_axil_w", &[("data", value & 0xFFFF_FFFF), ("strb", strobes)]);
        self.0.node.set("s_axil_aw", &[("valid", 0)]);
        self.0.receive("s_axil_b", ["resp"])[0]
    }

    pub fn read(&mut self, name: &str) -> u64 {
        let address = self.address(name);
        self.0.send("s_axil_ar", &[("addr", address)]);
        self.0.receive("s_axil_r", ["data"])[0]
    }
}

#[test]
fn software_opens_a_region_and_a_window_and_consumes_a_reflect() {
    let config = config(|settings| (settings.registers, settings.regions) = (true, 1));
    let mut cpu = Software(Rig::new(&config), Map::node(&config).header("n"));
    for (register, value) in [
        ("REGION_LENGTH_LO", 0x1000),
        ("REGION_INITIATORS", 1),
        ("REGION_RIGHTS", 0x4203),
        ("REGION_APPLY", 0),
        ("WINDOW_BASE_LO(n)", WINDOW),
        ("WINDOW_BASE_HI(n)", WINDOW >> 32),
        ("WINDOW_CONTROL(n)", 0x4203),
        ("CONSUMER_CONTROL", 1),
        ("NODE_INTERRUPT_ENABLE", 4),
    ] {
        cpu.write(register, value);
    }
    cpu.0.store(1, 2, &[11, 12]);
    cpu.0.until(|rig| rig.node.get("irq") == 1);
    assert_eq!(cpu.0.node.get("app_valid"), 0);
    cpu.write("CONSUMER_TAKE", 1);
    cpu.write("NODE_INTERRUPT_CLEAR", 4);
    let range = ["CONSUMER_OFFER_ADDRESS_LO", "CONSUMER_OFFER_LENGTH"].map(|name| cpu.read(name));
    assert_eq!((range, cpu.0.node.get("irq"), cpu.0.node.get("s_axi_bvalid")), ([16, 16], 0, 0));
    let id = cpu.read("CONSUMER_OFFER") & 0xFF;
    // Neither part of a command nor a write without strobes does anything.
    assert_eq!([1, 0].map(|strobes| cpu.write_bytes("CONSUMER_ANSWER", id, strobes)), [2, 0]);
    for refused in [0, 4] {
        cpu.write("CONSUMER_ANSWER", 0x100 | id);
        assert_eq!(cpu.read("CONSUMER_STATUS"), refused);
    }
    assert_eq!(cpu.0.receive("s_axi_b", ["resp"]), [0]);
    assert_eq!(cpu.write_bytes("COUNT_COMMITS", 0, 0), 0);
    assert_eq!((cpu.read("COUNT_COMMITS"), &cpu.0.memory[2..4]), (1, &[11, 12][..]));
}

#[test]
fn software_forms_a_group_and_sets_its_patience() {
    let config = config(|settings| (settings.registers, settings.groups) = (true, 2));
    let mut cpu = Software(Rig::new(&config), Map::switch(&config).header("n"));
    let set = |cpu: &mut Software, register: &str, value: u64| {
        let address = cpu.address(register) + 0x20;
        let pins = [("awaddr", address), ("wdata", value), ("wstrb", 0xF), ("bready", 1)];
        cpu.0.switch.set("s_axil_", &pins);
        cpu.0.switch.set("s_axil_", &[("awvalid", 1), ("wvalid", 1)]);
        cpu.0.until(|rig| rig.switch.moved("s_axil_w"));
        cpu.0.switch.set("s_axil_", &[("awvalid", 0), ("wvalid", 0)]);
        cpu.0.until(|rig| rig.switch.moved("s_axil_b"));
    };
    let barrier = |cpu: &mut Software| {
        let (op, address) = (Operation::Reduce as u64, Operator::Barrier as u64);
        cpu.0.send("cmd_", &[("op", op), ("node", 1), ("address", address)]);
        cpu.0.receive("done_", ["status"])[0]
    };
    assert_eq!(barrier(&mut cpu), Status::Denied as u64);
    set(&mut cpu, "GROUP_MEMBERS(n)", 0b01);
    assert_eq!(barrier(&mut cpu), Status::Ok as u64);
    set(&mut cpu, "GROUP_MEMBERS(n)", 0b11);
    set(&mut cpu, "GROUP_PATIENCE(n)", 100);
    let start = cpu.0.cycles;
    assert_eq!(barrier(&mut cpu), Status::Unreachable as u64);
    assert!((100..140).contains(&(cpu.0.cycles - start)));
}
