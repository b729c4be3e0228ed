//! What vendors' tools need of the exported Verilog, by their manuals. None of those tools is run.

use crate::package::{CORES, exported};
use edm_hdl::common::{Table, Word};
use edm_testbench::{Bench, run};
use std::collections::BTreeMap;
use std::process::Command;

fn verilog(core: &str, config: &str) -> String {
    std::fs::read_to_string(exported(core, config).path().join("ip/mine.v")).unwrap()
}

#[test]
fn no_loop_passes_the_limit_of_quartus() {
    let largest = "ports = 2\nframe_buffer = 65536\nbridge = true\nbridge_queue = 32768";
    let full = CORES.map(|core| (core, "full"));
    let mut bounds = vec![];
    for (core, config) in full.into_iter().chain([("node", largest), ("switch", largest)]) {
        for header in verilog(core, config).split("for (").skip(1) {
            let bound = header.split(';').nth(1).and_then(|test| test.split(" < ").nth(1));
            bounds.push(bound.unwrap().parse::<usize>().unwrap());
        }
    }
    assert!(bounds.iter().max().is_some_and(|most| *most <= 5000), "{bounds:?}");
}

/// In Icarus, a cell that the `initial` loops left out would read as X.
#[test]
fn every_cell_of_a_deep_table_is_zero_at_power_up() {
    let mut table = Bench::unclocked(Table::<Word<8>>::new(4096));
    for address in 0..4096 {
        table.read_address.next = Word::new(address);
        table.settle();
        assert_eq!(table.read_data.val(), 0);
    }
}

/// The line above each port of the top module that has attributes.
fn attributes(text: &str) -> BTreeMap<&str, &str> {
    let lines: Vec<_> = text.lines().take_while(|line| *line != ");").collect();
    let marked = lines.windows(2).filter(|pair| pair[0].contains("X_INTERFACE_"));
    marked
        .map(|pair| (pair[1].rsplit(' ').next().unwrap().trim_end_matches(','), pair[0]))
        .collect()
}

#[test]
fn each_clock_reset_and_axi_pin_has_the_attributes_of_vivado() {
    let planes = "planes = 2\naxi_manager = true\ncrossing = true\nlink_reset = true";
    let cases: [(_, _, &[_]); 5] = [
        (
            "node",
            "full",
            &[
                ("clk", "\"xilinx.com:signal:clock:1.0 clk CLK\""),
                ("clk", "\"ASSOCIATED_RESET rst, ASSOCIATED_BUSIF s_axi:m_axi:s_axil\""),
                ("rst", "\"xilinx.com:signal:reset:1.0 rst RST\""),
                ("s_axi_ruser", "\"xilinx.com:interface:aximm:1.0 s_axi RUSER\""),
                ("m_axi_awvalid", "\"PROTOCOL AXI4\""),
                ("s_axil_awvalid", "\"PROTOCOL AXI4LITE\""),
                ("irq", "\"SENSITIVITY LEVEL_HIGH\""),
            ],
        ),
        (
            "node",
            planes,
            &[
                ("clk", "\"ASSOCIATED_RESET rst:link_rst, ASSOCIATED_BUSIF m0_axi:m1_axi\""),
                ("port1_rx_clk", "\"ASSOCIATED_RESET port1_rx_rst\""),
            ],
        ),
        ("switch", "ports = 2\nregisters = true", &[("clk", "ASSOCIATED_BUSIF s_axil\"")]),
        ("pcs", "default", &[("tx_clk", "\"ASSOCIATED_RESET tx_rst\"")]),
        ("scheduler", "default", &[("clk", "\"ASSOCIATED_RESET rst\"")]),
    ];
    for (core, config, expected) in cases {
        let folder = exported(core, config);
        let read = |file| std::fs::read_to_string(folder.path().join(file)).unwrap();
        let (text, table) = (read("ip/mine.v"), read("ip/mine_ports.md"));
        let attributes = attributes(&text);
        for (port, part) in expected {
            assert!(attributes.get(port).is_some_and(|line| line.contains(part)), "{port}: {part}");
        }
        for port in table.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()) {
            let last = port.rsplit('_').next().unwrap();
            let is_axi = port.contains("_axi") && !port.starts_with("stat_");
            let line = attributes.get(port).unwrap_or(&"");
            assert_eq!(!line.is_empty(), is_axi || ["clk", "rst", "irq"].contains(&last), "{port}");
            assert_eq!(line.contains("\"POLARITY ACTIVE_HIGH\""), last == "rst", "{port}");
        }
        if config == planes {
            let arguments = ["--lint-only", "-Wall", "ip/mine.v"];
            assert_eq!(run(Command::new("verilator").args(arguments).current_dir(&folder)), "");
        }
    }
}
