//! Two exported nodes and a switch under cocotbext-axi's models. `cocotb/test_axi.py` has the tests.

use crate::rig::config;
use edm_bsp::Core;
use edm_hdl::verilog::{self, Port};
use edm_testbench::{Cocotb, is_full};

/// The channels that a core drives, each of which must hold still while it waits.
const DRIVEN: [&str; 7] =
    ["s_axi_r", "s_axi_b", "m_axi_ar", "m_axi_aw", "m_axi_w", "s_axil_r", "s_axil_b"];

/// An instance of a core, with a signal `NAME_PORT` for each port but its clock, reset and cables.
fn instance(core: Core, name: &str, ports: &[Port]) -> String {
    let (mut text, mut connections) = (String::new(), vec![]);
    for Port { name: port, width, is_input, .. } in ports {
        let net = match port.rsplit('_').next() {
            Some(shared @ ("clk" | "rst")) => shared.into(),
            _ => format!("{name}_{port}"),
        };
        let idle = match port.split_once('_').map_or("", |(_, rest)| rest) {
            "xgmii_txd" => "{8{8'h07}}",
            "xgmii_txc" => "8'hFF",
            "serdes_tx_ready" | "serdes_rx_valid" => "1",
            _ => "0",
        };
        let is_cable = port.ends_with("serdes_rx_data") || port.ends_with("serdes_rx_hdr");
        let range = if *width > 1 { format!("[{}:0] ", width - 1) } else { String::new() };
        text += &match is_input {
            _ if !net.starts_with(name) => String::new(),
            true if !is_cable => format!("reg {range}{net};\ninitial {net} = {idle};\n"),
            _ => format!("wire {range}{net};\n"),
        };
        connections.push(format!(".{port}({net})"));
    }
    text += &format!("{} {name} ({});\n", core.module(), connections.join(", "));
    for channel in DRIVEN {
        let driven =
            || ports.iter().filter(|port| !port.is_input && port.name.starts_with(channel));
        let nets: Vec<_> = driven().map(|port| format!("{name}_{}", port.name)).collect();
        let width: usize = driven().map(|port| port.width).sum();
        if width > 0 {
            let (stem, nets) = (format!("{name}_{channel}"), nets.join(", "));
            text += &format!(
                "holds_still #({width}) {stem}_check (clk, rst, {stem}valid, {stem}ready, {{{nets}}});\n"
            );
        }
    }
    text
}

#[test]
fn cocotbext_axi_drives_two_nodes_and_a_switch() {
    let config = config(|settings| {
        (settings.tags, settings.axi_tags, settings.axi_windows) = (10, 8, 3);
        (settings.regions, settings.registers) = (2, true);
    });
    let mut bench = Cocotb::new("test_axi", "fabric");
    let mut top =
        String::from("module fabric;\nreg clk = 0, rst = 1, swapped = 0, unplugged = 0;\n");
    for (core, names) in [(Core::Node, &["node0", "node1"][..]), (Core::Switch, &["switch"])] {
        let file = edm_bsp::export(core, &config, None, bench.folder()).unwrap().file;
        bench.source(file);
        let ports = verilog::ports(&*core.block(&config));
        top.extend(names.iter().map(|name| instance(core, name, &ports)));
    }
    for (own, other, part) in [(0, 1, "data"), (0, 1, "hdr"), (1, 0, "data"), (1, 0, "hdr")] {
        let (from, to) = (format!("serdes_tx_{part}"), format!("serdes_rx_{part}"));
        top += &format!(
            "assign node{own}_port0_{to} = unplugged ? 0 : swapped ? switch_port{other}_{from} : switch_port{own}_{from};\n\
             assign switch_port{own}_{to} = unplugged ? 0 : swapped ? node{other}_port0_{from} : node{own}_port0_{from};\n"
        );
    }
    let mut tests = vec![
        "random_bursts_and_stalls_leave_every_byte_right",
        "awkward_bursts_touch_just_their_bytes",
        "write_data_may_come_before_or_after_its_address",
        "errors_are_slverr_or_decerr_and_change_nothing",
        "an_id_keeps_its_order_and_holds_up_no_other",
        "a_burst_that_waits_for_a_slot_keeps_its_window",
        "software_consumes_reflects",
        "registers_are_as_their_description_says",
        "swapped_cables_stay_down_until_software_accepts_the_new_ids",
    ];
    if is_full() {
        tests.extend(["a_silent_consumer_costs_its_writer_an_error", "long_bursts_fill_the_wire"]);
    }
    let log = bench.source("holds_still.v").verilog(&(top + "endmodule\n")).run(&tests);
    println!("{log}");
}
