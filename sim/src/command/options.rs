//! The arguments of `edm sim`.

use super::Faults;
use crate::input::Bytes;
use crate::workload::Traffic;
use crate::{End, Engine, Group, Region, Tiers, Window};
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The arguments, unchecked. `docs/reference/sim.md` explains each.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub workload: Option<PathBuf>,
    /// Generated messages, in place of a workload.
    pub traffic: Option<Traffic>,
    pub nodes: Option<usize>,
    pub direct: bool,
    pub tiers: Option<Tiers>,
    pub engine: Engine,
    pub config: Option<String>,
    pub seed: u64,
    pub memory: Option<Bytes>,
    pub regions: Vec<Region>,
    pub groups: Vec<Group>,
    pub patience: Option<u32>,
    pub link_delay: u64,
    pub planes: Option<usize>,
    pub skew: u64,
    pub ppm: Option<f64>,
    pub frame_share: f64,
    pub policy: Policy,
    pub eager: Option<bool>,
    pub consume_delay: u64,
    pub memory_latency: Option<u64>,
    pub memory_stall: f64,
    pub user_stall: f64,
    pub faults: Faults,
    /// Each is `[NODE=]CAPTURE`.
    pub frames: Vec<OsString>,
    pub frame_load: Option<f64>,
    pub frames_out: Option<PathBuf>,
    pub log: Option<PathBuf>,
    /// Rows whose stages the report lists.
    pub stages: Vec<usize>,
    pub wire: Option<PathBuf>,
    pub pcap: Option<PathBuf>,
    pub wire_from: Option<End>,
    /// The plane that `wire` and the waveform's view show.
    pub show_plane: usize,
    pub vcd: Option<PathBuf>,
    pub vcd_window: Option<Window>,
    pub vcd_from_reset: bool,
    pub vcd_inside: bool,
    pub json: bool,
}

/// Which demand the scheduler serves first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// The oldest.
    #[default]
    Fcfs,
    /// The one with least left to move.
    Srpt,
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

impl FromStr for Policy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "fcfs" => Ok(Self::Fcfs),
            "srpt" => Ok(Self::Srpt),
            _ => Err("the policies are fcfs and srpt"),
        }
    }
}

impl Options {
    /// The node and the file of each `--frames`.
    pub(super) fn captures(&self) -> impl Iterator<Item = (usize, &Path)> {
        self.frames.iter().map(|argument| {
            let split = argument.to_str().and_then(|text| text.split_once('='));
            let named = split.and_then(|(node, path)| Some((node.parse().ok()?, Path::new(path))));
            named.unwrap_or((0, Path::new(argument)))
        })
    }
}
