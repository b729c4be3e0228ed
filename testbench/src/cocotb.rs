//! Runs the benches in `testbench/cocotb/` under Icarus.

use crate::run;
use crate::tools::{seed, tool};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const BENCHES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cocotb");

/// One cocotb module and the Verilog that it drives. The tests run in a temporary folder, and see
/// `EDM_FULL`; `EDM_SEED` replaces the seed of Python's `random`.
pub struct Cocotb {
    module: String,
    top: String,
    folder: TempDir,
    sources: Vec<PathBuf>,
}

impl Cocotb {
    /// The tests of `testbench/cocotb/MODULE.py`, on the Verilog module `top`.
    pub fn new(module: &str, top: &str) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        Self { module: module.into(), top: top.into(), folder, sources: vec![] }
    }

    /// A folder to export cores into. The tests find it in `EDM_BENCH_FOLDER`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Adds a Verilog file. A relative path starts at `testbench/cocotb/`.
    pub fn source(&mut self, file: impl AsRef<Path>) -> &mut Self {
        self.sources.push(Path::new(BENCHES).join(file));
        self
    }

    /// Adds Verilog text.
    pub fn verilog(&mut self, text: &str) -> &mut Self {
        let file = self.folder().join(format!("source{}.v", self.sources.len()));
        std::fs::write(&file, text).expect("a temporary file");
        self.source(file)
    }

    /// Runs the named tests, and panics unless each exists and passes. Returns the log.
    pub fn run(&self, tests: &[&str]) -> String {
        assert!(!tests.is_empty(), "name the tests to run");
        let config = tool("cocotb-config");
        let python = run(Command::new(config).arg("--python-bin"));
        let log = run(Command::new(python.trim())
            .arg(Path::new(BENCHES).join("run.py"))
            .args(["--module", &self.module, "--top", &self.top, "--seed", &seed(1).to_string()])
            .args(tests.iter().flat_map(|test| ["--test", test]))
            .args(&self.sources)
            .env("EDM_BENCH_FOLDER", self.folder())
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .current_dir(self.folder()));
        for test in tests {
            assert!(has_passed(&log, test), "{log}\n`{test}` failed, or didn't run");
        }
        log
    }
}

/// Whether `test` ran, and passed with each of its parameters.
fn has_passed(log: &str, test: &str) -> bool {
    let outcomes: Vec<_> = (log.lines())
        .filter_map(|line| line.strip_prefix("outcome ")?.split_once(' '))
        .filter(|(_, name)| name.split('/').next() == Some(test))
        .collect();
    !outcomes.is_empty() && outcomes.iter().all(|(outcome, _)| *outcome == "passed")
}

#[cfg(test)]
mod tests {
    use super::has_passed;

    #[test]
    fn a_test_that_failed_was_skipped_or_is_absent_has_not_passed() {
        let log = "outcome passed good\noutcome passed some/n=1\noutcome failure some/n=2\n\
                   outcome skipped idle\n";
        assert!(has_passed(log, "good"));
        assert!(["some", "idle", "absent", "goo"].iter().all(|test| !has_passed(log, test)));
    }
}
