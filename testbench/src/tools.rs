//! Outside tools and files, and random numbers.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Whether a program is installed, for a test that can do its work without it. A test that can't is either
/// ignored by `build.rs`, or fails. Under `make`, which sets `EDM_REQUIRE_TOOLS`, a missing program always fails.
pub fn have_tool(name: &str) -> bool {
    if std::env::var_os("EDM_REQUIRE_TOOLS").is_some() {
        tool(name);
    }
    find_tool(name).is_some()
}

/// The path of a program that must be installed.
pub fn tool(name: &str) -> PathBuf {
    find_tool(name).unwrap_or_else(|| panic!("{name} is not installed; `make test` installs it"))
}

/// What `make` installed into `.tools/` goes first.
fn find_tool(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let local = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/bin");
    let folders = std::iter::once(local).chain(std::env::split_paths(&path));
    folders.map(|folder| folder.join(name)).find(|file| file.is_file())
}

/// Whether to run the large cases too, as `make verify` asks through `EDM_FULL`.
pub fn is_full() -> bool {
    std::env::var_os("EDM_FULL").is_some()
}

/// Runs a command that must succeed, and returns what it printed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{text}");
    text
}

/// A file of the reference material beside the checkout. Most checkouts have none, so a test that needs one
/// is ignored without the `has_shared` of `build.rs`.
pub fn shared(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(name);
    path.exists().then_some(path)
}

/// Random numbers from the seed `default`, or from `EDM_SEED` if that is set. A failing test shows the seed.
pub fn seeded(default: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed(default))
}

pub(crate) fn seed(default: u64) -> u64 {
    let seed = std::env::var("EDM_SEED").ok().and_then(|text| text.parse().ok()).unwrap_or(default);
    println!("seed {seed}");
    seed
}
