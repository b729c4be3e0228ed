//! The figures that the tools give, and how they print.

use edm_hdl::Config;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// What synthesis made of a module.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Area {
    /// LUTs that hold logic, with those in carry chains.
    pub lut4s: usize,
    pub flip_flops: usize,
    /// Memories of 16 × 4 bits made of LUTs. The iCE40 has none.
    pub lut_rams: usize,
}

/// How many of a part's resources of one kind a design takes.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Usage {
    pub used: usize,
    pub available: usize,
}

/// The registers or memories at the ends of the slowest path.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CriticalPath {
    pub from: String,
    pub to: String,
    /// The part of its delay that is spent in cells; the rest is in wires.
    pub logic_ns: f64,
}

/// A design, placed and routed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Layout {
    /// Logic cells, each with one LUT4.
    pub cells: Usage,
    pub block_rams: Usage,
    pub fmax_mhz: f64,
    pub critical_path: CriticalPath,
    /// The placer's seed.
    pub seed: u32,
}

/// Prints a configuration as a line of a report.
pub struct Settings<'a>(pub &'a Config);

/// One line of a report.
pub fn row(f: &mut fmt::Formatter, label: &str, value: impl Display) -> fmt::Result {
    writeln!(f, "  {label:<15}{value}")
}

impl Display for Settings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        row(f, "config", describe(self.0))
    }
}

/// The nearest preset, and the settings that differ from it: `default, with ports=8 tags=64`.
pub fn describe(config: &Config) -> String {
    let table = |config: &Config| serde_json::to_value(config).expect("settings are plain values");
    let ours = table(config);
    let differences = |name| {
        let preset = table(&Config::preset(name).expect("it is one of the presets"));
        let pairs = ours.as_object().into_iter().flatten();
        let changed = pairs.filter(|(key, value)| preset[key] != **value);
        (name, changed.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>())
    };
    let nearest = Config::PRESETS.iter().copied().map(differences).min_by_key(|it| it.1.len());
    match nearest.expect("there are presets") {
        (name, changed) if changed.is_empty() => name.into(),
        (name, changed) => format!("{name}, with {}", changed.join(" ")),
    }
}

impl Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        row(f, "LUT4s", self.lut4s)?;
        row(f, "flip-flops", self.flip_flops)?;
        if self.lut_rams > 0 {
            row(f, "LUT RAMs", self.lut_rams)?;
        }
        Ok(())
    }
}

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let share = 100.0 * self.used as f64 / self.available as f64;
        write!(f, "{} of {} ({share:.0}%)", self.used, self.available)
    }
}

impl Display for CriticalPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} -> {} ({:.1} ns in logic)", self.from, self.to, self.logic_ns)
    }
}

impl Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        row(f, "cells", self.cells)?;
        row(f, "block RAMs", self.block_rams)?;
        row(f, "Fmax", format!("{:.1} MHz (seed {})", self.fmax_mhz, self.seed))?;
        row(f, "critical path", &self.critical_path)
    }
}
