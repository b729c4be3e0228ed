//! The worked example of `docs/design/policy.md`.

use edm_testbench::run;
use std::path::{Path, PathBuf};
use std::process::Command;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize().unwrap()
}

/// If this fails, apply what still fits with `git apply --reject`, make the rest by hand, and save
/// `git diff -U1` as the patch.
#[test]
#[cfg_attr(not(has_git), ignore = "it needs git")]
fn its_patch_fits_the_source() {
    let mut git = Command::new("git");
    git.current_dir(root()).env("GIT_CEILING_DIRECTORIES", root().parent().unwrap_or(&root()));
    run(git.args(["apply", "--check", "examples/third-policy/two-class.patch"]));
}

#[test]
#[ignore = "it is long, so it is left to `make verify`"]
fn it_is_proved_and_ranks_messages_its_own_way_and_takes_less_logic_than_srpt() {
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("third-policy");
    let log = run(Command::new(root().join("examples/third-policy/run")).arg(&copy));
    assert_eq!(log.matches("two_classes ... ok").count(), 1, "{log}");
    let result = |name: &str| -> serde_json::Value {
        serde_json::from_slice(&std::fs::read(copy.join("results").join(name)).unwrap()).unwrap()
    };
    let [fcfs, srpt, third] = ["fcfs", "srpt", "two-class"]
        .map(|name| result(&format!("{name}/bench.json"))["tables"].take());
    assert!(third != fcfs && third != srpt);
    let [usual, third] =
        ["usual.json", "two-class.json"].map(|name| result(name)["lut4s"].as_u64());
    assert!(third.unwrap() < usual.unwrap());
}
