//! What `edm verilog` writes beside a core, in the tools of whoever adopts it.

use crate::{edm, expect};
use edm_testbench::{is_full, run, tool};
use std::path::Path;
use std::process::Command;

pub const CORES: [&str; 5] = ["pcs", "phy", "scheduler", "node", "switch"];

/// The smallest switch that can be a leaf, but for its number of `uplinks`.
pub const LEAF: &str = "ports = 1\npeers = 2\ntags = 2\nadmissions = 2\nuplink_queue = 128\n";

/// Exports a core as `mine` into a new folder, with `config` as a preset or as the text of a file.
pub fn exported(core: &str, config: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mine.toml"), config).unwrap();
    let config = if config.contains('=') { "mine.toml" } else { config };
    expect(0, &mut edm(&folder, &format!("verilog {core} --config {config} --name mine --out ip")));
    folder
}

/// Whether the core's bench passes in Icarus, and what it printed.
fn simulate(folder: &Path) -> (bool, String) {
    let line = "iverilog -g2005 -o bench ip/mine.v ip/sim/mine_tb*.v && vvp -n bench";
    let output = Command::new("sh").args(["-c", line]).current_dir(folder).output().unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
    )
}

#[test]
fn fusesoc_lints_and_simulates_a_core_in_an_empty_folder() {
    let fusesoc = tool("fusesoc");
    let all = ["default", "full"].into_iter().flat_map(|preset| CORES.map(|core| (core, preset)));
    for (core, preset) in if is_full() { all.collect() } else { vec![("phy", "drop-in")] } {
        let (folder, empty) = (exported(core, preset), tempfile::tempdir().unwrap());
        let target = |name| {
            let mut command = Command::new(&fusesoc);
            command.arg("--cores-root").arg(folder.path().join("ip")).current_dir(&empty);
            run(command.args(["run", "--target", name, "edm:cores:mine"]).env_remove("MAKEFLAGS"))
        };
        assert!(target("lint").contains("verilator"));
        assert!(target("sim").contains("PASS: mine"), "{core}, {preset}");
    }
}

#[test]
fn each_bench_passes_on_its_core_and_fails_on_a_broken_one() {
    let axi = "axi_subordinate = true\naxi_manager = true\ntags = 8\n";
    let registers = format!("{axi}registers = true\ncrossing = true\ngearbox = true");
    let link_reset = format!("{axi}registers = true\nlink_reset = true");
    let [one_uplink, two_uplinks] = [1, 2].map(|count| format!("{LEAF}uplinks = {count}\n"));
    let managed_leaf = format!("{two_uplinks}registers = true\ncrossing = true");
    let mut cases = vec![("scheduler", "cu", "port1_grant"), ("node", "cu", "rdata_data")];
    if is_full() {
        cases.extend([
            ("node", axi, "s_axi_rdata"),
            ("node", &registers, "m_axi_wdata"),
            ("node", &link_reset, "s_axi_rdata"),
            ("node", "registers = true\ncommand_queue = true", "rdata_data"),
            ("switch", "registers = true\nmanagement = true", "port1_serdes_tx_data"),
            ("pcs", "gearbox = true", "xgmii_rxd"),
            ("phy", "full", "lane_rx_short"),
            ("switch", "ports = 3", "port2_serdes_tx_data"),
            ("switch", &one_uplink, "uplink0_serdes_tx_data"),
            ("switch", &managed_leaf, "uplink1_serdes_tx_data"),
            ("node", "planes = 2", "plane_mem_write0_data"),
        ]);
    }
    for (core, config, output) in cases {
        let folder = exported(core, config);
        let (passed, log) = simulate(folder.path());
        assert!(passed && log.starts_with("PASS"), "{core}, {config}:\n{log}");

        let file = folder.path().join("ip/mine.v");
        let stuck = format!("initial force {output}[0] = 1'b1;\nendmodule");
        let broken = std::fs::read_to_string(&file).unwrap().replacen("endmodule", &stuck, 1);
        std::fs::write(file, broken).unwrap();
        let (passed, log) = simulate(folder.path());
        assert!(!passed && log.starts_with("FAIL"), "{core} with {output} stuck:\n{log}");
    }
}

#[test]
fn the_template_compiles_and_the_table_gives_each_port_its_clock_and_meaning() {
    for core in if is_full() { &CORES[..] } else { &["phy", "scheduler"] } {
        let folder = exported(core, "full");
        let table = std::fs::read_to_string(folder.path().join("ip/mine_ports.md")).unwrap();
        assert!(!table.contains("|  |\n"), "a port has no meaning:\n{table}");
        if *core == "phy" {
            assert!(table.contains("| `serdes_rx_valid` | in | 1 | `rx_clk` | `1'h1` |"));
            assert!(table.contains("| `xgmii_rxd` | out | 64 | `clk` |  |"));
        }
        if *core == "node" {
            assert!(
                table.contains("| `s_axi_awburst` | in | 2 | `clk` | `2'h0` |"),
                "it is no reset"
            );
        }
        let user = "`timescale 1ns / 1ps\n`default_nettype none\nmodule user;\n`include \"ip/mine.veo\"\nendmodule\n";
        std::fs::write(folder.path().join("user.v"), user).unwrap();
        let arguments = ["-Wportbind", "-o", "user", "user.v", "ip/mine.v"];
        assert_eq!(run(Command::new("iverilog").args(arguments).current_dir(&folder)), "");
    }
}

#[test]
fn the_table_of_a_leaf_has_each_uplink_as_a_port_and_the_tiers_pins_as_the_switchs_own() {
    let folder = exported("switch", &format!("{LEAF}uplinks = 2\ncrossing = true"));
    let table = std::fs::read_to_string(folder.path().join("ip/mine_ports.md")).unwrap();
    assert!(!table.contains("|  |\n") && !table.contains("tier0_"), "{table}");
    let rows = |link: &str| -> Vec<_> {
        let own = table.lines().filter(|row| row.starts_with(&format!("| `{link}")));
        own.map(|row| row.replace(link, "")).collect()
    };
    let mut uplink = rows("uplink1_");
    assert!(uplink.pop().unwrap().starts_with("| `peer_number` | out | 10 | `clk` |"), "{table}");
    assert_eq!(uplink, rows("port0_"));
    for row in [
        "| `uplink1_serdes_rx_valid` | in | 1 | `uplink1_rx_clk` | `1'h1` |",
        "| `cfg_leaf` | in | 5 | `clk` | `5'h0` | A leaf's number",
        "| `uplink_up` | out | 32 | `clk` |  | A bit for each uplink",
    ] {
        assert!(table.contains(row), "{row}\n{table}");
    }
}

#[test]
fn the_table_gives_the_transceivers_pins_as_they_are_configured() {
    for (config, data, header) in [
        ("default", "bit 0 is sent first", "01 control, 10 data"),
        ("bit_reverse = true", "bit 63 is sent first", "10 control, 01 data"),
        ("gearbox = true", "of the line; bit 0 is first", "Stays low"),
        ("gearbox = true\nbit_reverse = true", "of the line; bit 63 is first", "Stays low"),
    ] {
        let folder = exported("pcs", config);
        let table = std::fs::read_to_string(folder.path().join("ip/mine_ports.md")).unwrap();
        let row = |pin| table.lines().find(|row| row.starts_with(&format!("| `{pin}`"))).unwrap();
        assert!(row("serdes_tx_data").contains(data), "{config}:\n{table}");
        assert!(row("serdes_tx_hdr").contains(header), "{config}:\n{table}");
    }
}

#[test]
fn synth_xilinx_takes_each_core_and_infers_its_block_rams() {
    let mut cases = vec![("phy", "frame_buffer = 2048", true)];
    if is_full() {
        let plain = CORES.map(|core| (core, "default", matches!(core, "node" | "switch")));
        cases.extend(plain.into_iter().chain([("phy", "drop-in", true), ("node", "full", true)]));
    }
    for (core, config, has_rams) in cases {
        // Mapping the logic takes most of the time, and comes after the memories.
        let end = if is_full() { "" } else { "fine" };
        // Whatever is left for flip-flops must be small.
        let script = format!(
            "read_verilog -noautowire ip/mine.v; synth_xilinx -family xcup -top mine -run :map_ffram; \
             select -assert-none t:$mem_v2 r:SIZE>16 %i; synth_xilinx -family xcup -top mine -run map_ffram:{end}; \
             flatten; select -assert-{} t:RAMB*; stat",
            if has_rams { "any" } else { "none" },
        );
        let folder = exported(core, config);
        let log = run(Command::new("yosys").args(["-p", &script]).current_dir(&folder));
        let counts = log.rsplit("Number of cells").next().unwrap().lines();
        let rams: Vec<_> = counts.filter(|line| line.contains(" RAMB")).map(str::trim).collect();
        println!("{core}, {config}: {rams:?}");
    }
}

/// `scripts/check-install` goes on to install the crates, and to use what it gets.
#[test]
fn each_crate_is_packaged_with_its_licences_and_every_file_that_it_embeds() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for folder in ["derive", "hdl", "bsp", "sim", "cli"].map(|name| root.join(name)) {
        let mut command = Command::new(env!("CARGO"));
        let list = run(command
            .args(["package", "--list", "--allow-dirty", "--offline"])
            .current_dir(&folder));
        let is_listed = |file: &Path| list.lines().any(|line| Path::new(line) == file);
        assert!(
            ["LICENSE-MIT", "LICENSE-APACHE", "README.md"]
                .iter()
                .all(|file| is_listed(file.as_ref()))
        );
        for source in list.lines().filter(|file| file.starts_with("src/") && file.ends_with(".rs"))
        {
            let text = std::fs::read_to_string(folder.join(source)).unwrap();
            for embedded in
                text.split("include_str!(\"").skip(1).filter_map(|rest| rest.split('"').next())
            {
                assert!(
                    is_listed(&Path::new(source).with_file_name(embedded)),
                    "{source}: {embedded}"
                );
            }
        }
    }
}
