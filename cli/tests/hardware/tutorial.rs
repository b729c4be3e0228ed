//! The code and the commands of `docs/start/tutorial.md`.

use crate::{edm, expect};
use edm_testbench::run;
use std::path::Path;
use std::process::Command;

const PAGE: &str = include_str!("../../../docs/start/tutorial.md");

/// The page's blocks of code in one language.
fn blocks(language: &str) -> Vec<&'static str> {
    let block = |part: &'static str| part.strip_prefix(language)?.strip_prefix('\n');
    PAGE.split("```").filter_map(block).collect()
}

/// Saves the page's two files with `change` made to them, and gives what its last command prints.
fn simulate(folder: &Path, change: (&str, &str)) -> String {
    let files = blocks("verilog");
    assert!(files.concat().contains(change.0), "the page has no `{}`", change.0);
    for (name, text) in ["host.v", "bench.v"].into_iter().zip(files) {
        std::fs::write(folder.join(name), text.replace(change.0, change.1)).unwrap();
    }
    run(Command::new("sh").args(["-ec", blocks("sh")[1]]).current_dir(folder))
}

#[test]
fn the_first_write_is_placed_and_each_mistake_has_the_symptom_that_the_page_gives() {
    let folder = tempfile::tempdir().unwrap();
    expect(0, &mut edm(&folder, blocks("sh")[0].trim().strip_prefix("edm ").unwrap()));
    let printed = simulate(folder.path(), ("", ""));
    assert!(printed.ends_with(blocks("text")[0]), "{printed}");
    for (right, wrong, symptom) in [
        (".cmd_key(8'd7)", ".cmd_key(8'd8)", "status 6"),
        ("write(1,", "write(2,", "status 8"),
        (".rx(to_0)", ".rx(66'd0)", "lane_down_reason 1"),
    ] {
        let printed = simulate(folder.path(), (right, wrong));
        assert!(printed.contains(symptom), "with {wrong}: {printed}");
        assert!([right, wrong, symptom].iter().all(|text| PAGE.contains(&format!("`{text}`"))));
    }
}
