//! `edm verilog --transceiver`, on its behavioural model and in a plain Tcl shell. Vivado is not run.

use crate::package::LEAF;
use crate::{edm, expect};
use edm_testbench::{is_full, run};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const BENCH: &str = "ip/mine.v ip/mine_gt*.v ip/sim/mine_gt_*.v";

fn wrapped(arguments: &str) -> (TempDir, Value) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("leaf.toml"), format!("{LEAF}uplinks = 2")).unwrap();
    let arguments = format!("verilog {arguments} --name mine --out ip --json");
    let report = serde_json::from_str(&expect(0, &mut edm(&folder, &arguments)).0).unwrap();
    (folder, report)
}

/// What the bench in `files` prints, whether it passes or not.
fn simulate(folder: &Path, files: &str, arguments: &str) -> String {
    let line = format!("iverilog -g2005 -o bench {files} && (vvp -n bench {arguments} || true)");
    run(Command::new("sh").args(["-c", &line]).current_dir(folder))
}

fn change(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{old}");
    fs::write(file, text.replace(old, new)).unwrap();
}

#[test]
fn the_wrapper_locks_from_each_offset_and_outlives_a_dark_line_and_a_lost_reference() {
    let mut cases = vec![("pcs --transceiver gty --rate 25g", if is_full() { 1 } else { 64 })];
    if is_full() {
        cases.extend([
            ("pcs --transceiver gth", 1),
            ("phy --transceiver gty", 64),
            ("switch --config cu --ports 5 --transceiver gty", 66),
            ("switch --config leaf.toml --transceiver gty", 66),
        ]);
    }
    for (arguments, step) in cases {
        let log = simulate(wrapped(arguments).0.path(), BENCH, &format!("+step={step}"));
        let locks = (1..66).step_by(step).filter(|_| step < 66);
        let locks: String =
            locks.map(|n| format!("offset {n}: locked after {n} slips\n")).collect();
        assert_eq!(log, locks + "PASS: mine_gt\n", "{arguments}");
    }
}

#[test]
fn the_bench_fails_on_a_wrapper_without_its_slip_or_either_watchdog() {
    let faults = [
        ("rxgearboxslip_in(serdes_rx_bitslip)", "rxgearboxslip_in(1'b0)"),
        ("rx_datapath_in(port0_rx_restart)", "rx_datapath_in(1'b0)"),
        ("reset_all_in(restart)", "reset_all_in(1'b0)"),
    ];
    for (old, new) in &faults[..if is_full() { 3 } else { 1 }] {
        let (folder, _) = wrapped("pcs --transceiver gty");
        change(&folder.path().join("ip/mine_gt.v"), old, new);
        let log = simulate(folder.path(), BENCH, "+step=66");
        assert!(log.starts_with("FAIL: a port found no lock"), "{new}: {log}");
    }
}

#[test]
fn each_uplink_has_a_channel_and_a_watchdog_behind_those_of_the_ports() {
    let (folder, _) = wrapped("switch --config leaf.toml --transceiver gty");
    let wrapper = fs::read_to_string(folder.path().join("ip/mine_gt.v")).unwrap();
    for (channel, link) in ["port0", "uplink0", "uplink1"].iter().enumerate() {
        let wizard = wrapper.split(&format!(" port{channel}_gt (")).nth(1).unwrap();
        let wizard = wizard.split(");").next().unwrap();
        assert!(wizard.contains(&format!("usrclk2_out({link}_rx_clk)")), "{wizard}");
        for pin in ["rx_clk", "rx_rst", "serdes_rx_hdr"] {
            assert!(wrapper.contains(&format!(".port{channel}_{pin}({link}_{pin})")), "{wrapper}");
        }
    }
    assert_eq!(lint(folder.path()), "");
}

/// What Icarus says of the template's instance. It names each input that is left open, and each net of the wrong width.
fn lint(folder: &Path) -> String {
    let user = "`timescale 1ns / 1ps\nmodule user;\n`include \"ip/mine_gt.veo\"\nendmodule\n";
    fs::write(folder.join("user.v"), user).unwrap();
    let line = "iverilog -Wportbind -s user -o lint user.v ip/*.v ip/sim/mine_gt_model.v";
    run(Command::new("sh").args(["-c", line]).current_dir(folder))
}

#[test]
fn in_loopback_a_port_locks_with_no_cable() {
    let (folder, _) = wrapped("pcs --transceiver gty --rate 25g");
    let bench = folder.path().join("ip/sim/mine_gt_tb.v");
    change(&bench, "#(.WATCHDOG", "#(.LOOPBACK(2), .WATCHDOG");
    change(&bench, ", is_plugged = 1", ", is_plugged = 0");
    // The bench gets as far as pulling the cable.
    assert!(
        simulate(folder.path(), BENCH, "+step=66").starts_with("FAIL: the lock outlived the cable")
    );
}

/// Prints each bit that the first card sends from its second cage.
const TAP: &str = "module tap;
    integer file;
    initial file = $fopen(\"line.txt\");
    always @(bench.first.node.qpll_clk) if (!bench.first.reset) $fwrite(file, \"%b\", bench.from_first[1]);
endmodule";

#[test]
fn two_wrapped_nodes_exchange_data_in_the_bit_order_of_clause_49() {
    let folder = tempfile::tempdir().unwrap();
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/as02mc04");
    for file in ["node.toml", "top.v", "bench.v"] {
        fs::copy(example.join(file), folder.path().join(file)).unwrap();
    }
    fs::write(folder.path().join("tap.v"), TAP).unwrap();
    expect(0, &mut edm(&folder, "verilog node --config node.toml --transceiver gty --out rtl"));
    let log = simulate(folder.path(), "bench.v top.v tap.v rtl/*.v rtl/sim/*_model.v", "");
    assert!(log.starts_with("PASS"), "{log}");

    // Two wrappers would agree on a wrong order too.
    let line = fs::read_to_string(folder.path().join("line.txt")).unwrap();
    let blocks = |offset: usize| line.as_bytes()[1000 + offset..].chunks_exact(66);
    let offset = (0..66).find(|offset| blocks(*offset).all(|block| block[0] != block[1]));
    let text = |block: &[u8]| {
        let bits: String = block.iter().rev().map(|bit| char::from(*bit)).collect();
        format!("{} {:016x}\n", &bits[64..], u64::from_str_radix(&bits[..64], 2).unwrap())
    };
    let wire: String = blocks(offset.expect("sync headers")).map(text).collect();
    fs::write(folder.path().join("wire.txt"), wire).unwrap();
    let (listing, _) = expect(0, &mut edm(&folder, "decode wire.txt"));
    assert!(listing.contains(" write ") && listing.contains("; 0 bad"), "{listing}");
}

/// Stands in for Vivado's commands, and prints a line for each property that is set.
const VIVADO: &str = r#"
proc create_ip {args} { puts "ip [lindex $args end]" }
proc get_ips {name} { return $name }
proc set_property {key value ip} {
    if {$key ne "-dict"} { set value [list $key $value] }
    foreach {key value} $value { puts "$ip $key $value" }
}
"#;

#[test]
fn the_tcl_makes_each_wizard_that_the_wrapper_needs_for_its_rate_and_reference() {
    let cases: [(_, _, _, &[_]); 3] = [
        (
            "phy --transceiver gth",
            "",
            1,
            &[
                "first CONFIG.preset GTH-10GBASE-R",
                "first CONFIG.RX_INT_DATA_WIDTH 32",
                "first CONFIG.TX_QPLL_FRACN_NUMERATOR 0",
            ],
        ),
        (
            "pcs --transceiver gty --rate 25g",
            "set edm_refclk_mhz 161.1328125; set edm_properties {CONFIG.RX_EQ_MODE LPM}",
            1,
            &[
                "first CONFIG.TX_LINE_RATE 25.78125",
                "first CONFIG.RX_EQ_MODE LPM",
                "first CONFIG.RX_QPLL_FRACN_NUMERATOR 0",
            ],
        ),
        (
            "switch --config cu --ports 5 --transceiver GTY --rate 25G",
            "",
            3,
            &[
                "first CONFIG.TX_QPLL_FRACN_NUMERATOR 8388608",
                "quad CONFIG.ENABLE_OPTIONAL_PORTS loopback_in txpolarity_in rxpolarity_in qpll0lock_out",
                "quad CONFIG.LOCATE_TX_USER_CLOCKING EXAMPLE_DESIGN",
                "channel CONFIG.LOCATE_COMMON EXAMPLE_DESIGN",
            ],
        ),
    ];
    for (arguments, preamble, wizards, lines) in cases {
        let (folder, report) = wrapped(arguments);
        let script = format!("{VIVADO}{preamble}\nsource ip/mine_gt.tcl");
        fs::write(folder.path().join("run.tcl"), script).unwrap();
        let log = run(Command::new("tclsh").arg("run.tcl").current_dir(&folder));
        for line in lines {
            assert!(log.contains(&format!("mine_gt_{line}\n")), "{arguments}, {line}:\n{log}");
        }
        let wrapper = fs::read_to_string(folder.path().join("ip/mine_gt.v")).unwrap();
        let made: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("ip ")).collect();
        assert_eq!(made.len(), wizards);
        assert!(made.iter().all(|name| wrapper.contains(&format!(" {name} port"))));
        let is_fast = arguments.contains("25");
        assert_eq!(report["config"]["ber_limit"], if is_fast { 97 } else { 16 });
        assert_eq!(lint(folder.path()), "");
    }
}
