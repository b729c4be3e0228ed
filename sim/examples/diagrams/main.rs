//! Draws the manual's timing diagrams into `docs/figures`, from the waveforms of simulations:
//!
//! ```sh
//! cargo run --example diagrams
//! ```

mod fabric;
mod picture;
mod ports;
mod preemption;
mod waveform;

use anyhow::Result;
use std::path::{Path, PathBuf};

/// Each file, and its SVG.
fn figures() -> Result<Vec<(PathBuf, String)>> {
    let pictures = [
        ("preemption", preemption::picture()?),
        ("port-initiator-read", ports::initiator_read()?),
        ("port-initiator-write", ports::initiator_write()?),
        ("port-memory-read", ports::memory_read()?),
        ("port-memory-write", ports::memory_write()?),
        ("port-application", ports::application()?),
        ("port-region", ports::region()?),
        ("fabric-read", fabric::read()?),
        ("fabric-eager-write", fabric::eager_write()?),
        ("fabric-granted-write", fabric::granted_write()?),
        ("fabric-reflect", fabric::write_reflect()?),
    ];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/figures");
    Ok(pictures.map(|(name, picture)| (folder.join(format!("{name}.svg")), picture.svg())).into())
}

fn main() -> Result<()> {
    for (file, svg) in figures()? {
        std::fs::write(&file, svg)?;
        println!("{}", file.canonicalize()?.display());
    }
    Ok(())
}

#[test]
fn the_manual_has_the_present_diagrams() {
    for (file, svg) in figures().unwrap() {
        let is_current = std::fs::read_to_string(&file).is_ok_and(|stored| stored == svg);
        assert!(is_current, "{} is stale: run `cargo run --example diagrams`", file.display());
    }
}
