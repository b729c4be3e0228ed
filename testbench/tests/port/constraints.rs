//! The exported constraints against the paths that yosys finds between the clocks.

use edm_bsp::{Core, Export, export};
use edm_hdl::Config;
use edm_testbench::run;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

/// The names, with `/` between levels, of what a yosys selection holds in the flattened core.
fn select<const N: usize>(core: &Export, selections: [String; N]) -> [BTreeSet<String>; N] {
    let (folder, top) = (core.file.parent().unwrap(), &core.module);
    let mut script = format!(
        "read_verilog {top}.v; hierarchy -top {top}; proc; flatten; opt_clean -purge; rename -wire t:$dff"
    );
    for (at, selection) in selections.iter().enumerate() {
        script += &format!("; select -write {at}.txt {selection}");
    }
    run(Command::new("yosys").args(["-q", "-p", &script]).current_dir(folder));
    std::array::from_fn(|at| {
        let listed = fs::read_to_string(folder.join(format!("{at}.txt"))).unwrap();
        let name = |line: &str| {
            let path = line.split_once('/').unwrap().1;
            path.split(['$', '[']).next().unwrap().replace('.', "/")
        };
        listed.lines().map(name).collect()
    })
}

fn clocked(clock: &str) -> String {
    format!("w:{clock} %co1:+[CLK] t:$dff %i")
}

/// What the flip-flops on a clock drive. A memory's two ports are not joined by wires, so no cone leads through a
/// queue's storage.
fn cone(from: &str) -> String {
    format!("{} %co1:+[Q] %co*:-$dff %co1:+$dff[D]", clocked(from))
}

fn crossing(from: &str, to: &str) -> String {
    format!("{} {} %i", cone(from), clocked(to))
}

/// Stands in for Quartus, with `get_cells` as Intel's help describes it under the name finder's
/// "Options". `-hierarchical` matches a name's last level, and `-compatibility_mode` all of it.
const QUARTUS: &str = r#"
set ::quartus(nameofexecutable) quartus_sta
set log [open exceptions.txt w]
proc get_clocks {pattern} { return clocks }
proc get_cells {option pattern} {
    set found {}
    foreach cell $::cells {
        set names [list -compatibility_mode $cell -hierarchical [lindex [split $cell |] end]]
        if {[string match $pattern [dict get $names $option]]} { lappend found $cell }
    }
    return $found
}
proc set_max_delay {delay _ from _ to} { puts $::log [join [expr {$from eq "clocks" ? $to : $from}]] }
proc set_false_path {hold _ from _ to} { set_max_delay 0 -from $from -to $to }
source edm_phy.sdc
close $log
"#;

/// Those of `cells` that each exception of the SDC file names. yosys lends its Tcl interpreter.
fn exceptions_in_quartus(folder: &Path, cells: &[String]) -> Vec<String> {
    let script = format!("set cells {{{}}}{QUARTUS}", cells.join(" "));
    fs::write(folder.join("quartus.tcl"), script).unwrap();
    run(Command::new("yosys").args(["-q", "-c", "quartus.tcl"]).current_dir(folder));
    fs::read_to_string(folder.join("exceptions.txt")).unwrap().lines().map(String::from).collect()
}

#[test]
fn every_path_between_the_clocks_ends_in_a_marked_synchroniser_or_starts_in_the_queue() {
    let (folder, config) = (tempfile::tempdir().unwrap(), Config::preset("drop-in").unwrap());
    let config = config.with(|settings| settings.gearbox = true).unwrap();
    let exported = export(Core::Phy, &config, None, folder.path()).unwrap();
    let [into_clk, into_rx_clk, logic, marked, written, pins] = select(
        &exported,
        [
            crossing("rx_clk", "clk"),
            crossing("clk", "rx_clk"),
            "c:*.caught$dff %ci1:+[D] %ci1 c:* %i t:$dff %d".into(),
            "a:ASYNC_REG=TRUE".into(),
            "m:*.crossing.*".into(),
            format!("{} o:* %i", cone("rx_clk")),
        ],
    );
    let caught = |name: &str| {
        ["/crossing", ""].map(|within| format!("native/elastic0{within}/{name}/caught")).into()
    };
    assert_eq!((&into_clk, &into_rx_clk), (&caught("into_clk"), &caught("into_rx_clk")));
    assert_eq!(logic, [].into(), "logic before a synchroniser can glitch");
    assert!(into_clk.iter().chain(&into_rx_clk).all(|stage| marked.contains(stage)));
    assert_eq!(written, ["native/elastic0/crossing/slots/cells".into()].into());
    assert_eq!(pins, [].into(), "with a gearbox of its own, every output is on `clk`");

    let quartus = |names: &BTreeSet<String>| -> Vec<_> {
        names.iter().map(|name| format!("top|phy|{}[0]", name.replace('/', "|"))).collect()
    };
    let found = [&into_clk, &into_rx_clk, &written].map(quartus);
    let others = quartus(&marked).into_iter().filter(|name| name.contains("settled"));
    let cells = [found.concat(), others.collect()].concat();
    let expected = found.map(|names| [names.join(" "), names.join(" ")]).concat();
    assert_eq!(exceptions_in_quartus(folder.path(), &cells), expected);
    assert_constrained(&exported, &[into_clk, into_rx_clk, written]);
}

/// Each file of constraints must have a pattern for each of these cells.
fn assert_constrained(core: &Export, cells: &[BTreeSet<String>]) {
    assert_eq!(core.constraints.len(), 2);
    for file in &core.constraints {
        let text = fs::read_to_string(file).unwrap().replace("${edm_slash}", "/");
        let warning = format!("# The clock crossings of {}. UNTRIED IN VENDOR TOOLS", core.module);
        assert!(text.starts_with(&warning));
        let words = text.split(|c: char| c.is_whitespace() || "[]{}".contains(c));
        let patterns: Vec<_> =
            words.filter_map(|word| word.strip_prefix('*')?.strip_suffix('*')).collect();
        for name in cells.iter().flatten() {
            assert!(patterns.iter().any(|pattern| name.contains(pattern)), "{name} in {file:?}");
        }
    }
}

#[test]
fn the_constraints_of_a_leaf_find_the_crossings_of_its_uplink() {
    let text = "ports = 1\nuplinks = 1\npeers = 2\ntags = 2\nadmissions = 2\ncrossing = true";
    let (folder, config) = (tempfile::tempdir().unwrap(), Config::from_toml(text).unwrap());
    let exported = export(Core::Switch, &config, None, folder.path()).unwrap();
    let cells = select(
        &exported,
        [
            crossing("uplink0_rx_clk", "clk"),
            crossing("clk", "uplink0_rx_clk"),
            "m:*.uplinks0.*.crossing.*".into(),
        ],
    );
    for found in &cells {
        assert!(!found.is_empty() && found.iter().all(|it| it.contains("/uplinks0/")), "{found:?}");
    }
    assert_constrained(&exported, &cells);
}

#[test]
fn a_core_with_one_clock_or_with_no_path_between_its_two_gets_no_constraints() {
    let folder = tempfile::tempdir().unwrap();
    for (core, preset) in [(Core::Phy, "default"), (Core::Pcs, "drop-in")] {
        let exported = export(core, &Config::preset(preset).unwrap(), None, folder.path());
        assert!(exported.unwrap().constraints.is_empty());
    }
}
