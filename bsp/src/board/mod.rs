//! The boards, and what each image for them holds.

mod build;
mod catalogue;
mod constraints;
mod flash;

pub use build::{Build, BuildOptions, build};
pub use flash::{Flash, FlashOptions, flash};

use crate::BadInput;
use crate::gateware::{FABRIC_MEMORY_BYTES, Image, Shell, Top};
use crate::protocol::{BAUD, COUNTERS, Identity};
use catalogue::Pcb;
use edm_hdl::{Config, Settings};
use serde::Serialize;
use std::fmt::{self, Display};

/// Block RAM reads as zero for a while after configuration, so reset lasts 100 µs or more.
const RESETS_A_SECOND: u32 = 10_000;

/// A board, and the image to put on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Board {
    /// Alchitry Cu V1: a node that reaches its own memory through a switch
    Cu,
    /// The same for the Cu V2
    CuV2,
    /// Alchitry Cu V1: the scheduler under contention
    CuScheduler,
    /// The same for the Cu V2
    CuV2Scheduler,
    /// ULX3S with an LFE5U-85F: four nodes and a 4-port switch
    Ulx3s,
}

/// What an image holds.
struct Contents {
    /// With none, it is the lone scheduler. A power of two, up to 4.
    nodes: u8,
    /// It is trimmed to fit an HX8K.
    is_lean: bool,
    /// How its configuration differs from the preset `cu`.
    settings: fn(&mut Settings),
}

const LOOPBACK: Contents = Contents { nodes: 1, is_lean: true, settings: |_| {} };
const SCHEDULER: Contents = Contents { nodes: 0, is_lean: true, settings: |cu| cu.ports = 4 };
const FOUR_NODES: Contents = Contents {
    nodes: 4,
    is_lean: false,
    settings: |cu| {
        (cu.ports, cu.tags, cu.window, cu.room, cu.guards) = (4, 4, 4, 4, 4);
        (cu.atomics, cu.regions, cu.address_bits, cu.link_faults) = (true, 1, 12, true);
    },
};

impl Board {
    /// Cycles in a serial bit of [`Board::simulated`], which is the fewest that the bridge can take.
    #[doc(hidden)]
    pub const SIMULATED_BIT_CYCLES: usize = 4;

    fn parts(self) -> (Pcb, Contents) {
        match self {
            Self::Cu => (catalogue::cu_v1(), LOOPBACK),
            Self::CuV2 => (catalogue::cu_v2(), LOOPBACK),
            Self::CuScheduler => (catalogue::cu_v1(), SCHEDULER),
            Self::CuV2Scheduler => (catalogue::cu_v2(), SCHEDULER),
            Self::Ulx3s => (catalogue::ulx3s(), FOUR_NODES),
        }
    }

    fn pcb(self) -> Pcb {
        self.parts().0
    }

    /// The name of its top module, and of its files.
    pub fn module(self) -> String {
        format!("edm_{self}").replace('-', "_")
    }

    /// The configuration that is known to fit.
    pub fn config(self) -> Config {
        let preset = Config::preset("cu").expect("a preset");
        preset.with(self.parts().1.settings).expect("a legal configuration")
    }

    /// The name of its file in `constraints/`, and the pins and the clock that are in it.
    #[doc(hidden)]
    pub fn constraints(self) -> (String, String) {
        let pcb = self.pcb();
        let name = format!("{}.{}", pcb.name, pcb.part.family.files().pins);
        (name, constraints::constraints(&pcb))
    }

    /// The level of its reset button while that is pressed.
    #[doc(hidden)]
    pub fn pressed(self) -> bool {
        self.pcb().pressed
    }

    /// Its top module, as it is built.
    fn top(self, config: &Config) -> Result<Top, BadInput> {
        let Pcb { oscillator_hz, clock_hz, .. } = self.pcb();
        self.clocked(config, clock_hz, oscillator_hz != clock_hz)
    }

    /// Its top module, built for an oscillator so slow that a serial bit takes only
    /// [`Board::SIMULATED_BIT_CYCLES`]. Nothing else differs.
    #[doc(hidden)]
    pub fn simulated(self, config: &Config) -> Result<Top, BadInput> {
        self.clocked(config, BAUD * Self::SIMULATED_BIT_CYCLES as u32, false)
    }

    fn clocked(self, config: &Config, hz: u32, halves_clock: bool) -> Result<Top, BadInput> {
        let Pcb { pressed, high, .. } = self.pcb();
        let reset_cycles = (hz / RESETS_A_SECOND) as usize;
        let shell = Shell { halves_clock, reset_cycles, pressed, high_pins: high.len() };
        Ok(Top::new(&shell, self.image(config, (hz / BAUD) as usize)?))
    }

    /// What its top module holds, with a serial bit of `bit_cycles`.
    #[doc(hidden)]
    pub fn image(self, config: &Config, bit_cycles: usize) -> Result<Image, BadInput> {
        let (pcb, Contents { nodes, is_lean, .. }) = self.parts();
        let identity = Identity {
            board: self.to_string(),
            clock_hz: pcb.clock_hz,
            nodes,
            memory_bytes: if nodes > 0 { FABRIC_MEMORY_BYTES as u16 } else { 0 },
            atomics: nodes > 0 && config.atomics,
            lean: is_lean,
            recovery: nodes > 0 && config.recovery,
            counter_bits: COUNTERS
                .map(|counter| if is_lean { counter.lean_bits } else { counter.full_bits }),
        };
        Image::new(config, &identity, bit_cycles)
    }

    /// What the image holds, in words.
    fn contents(self, config: &Config) -> Vec<String> {
        let (ports, bytes) = (config.ports, FABRIC_MEMORY_BYTES);
        let test = "a self-test of writes, reads, write-reflect, reflect and preempted frames";
        let parts = match self.parts().1.nodes {
            0 => vec![
                format!("the scheduler of a {ports}-port switch, with no PHY and no crossbar"),
                "a self-test in which every port contends for every other".into(),
            ],
            1 => vec![
                format!("a node with its PHY, and {bytes} B of memory"),
                format!(
                    "a {ports}-port switch, cabled to it at port 0; the rest is dark, and pruned"
                ),
                test.into(),
            ],
            nodes => vec![
                format!("{nodes} nodes, each with its PHY and {bytes} B of memory"),
                format!("a {ports}-port switch, cabled to them"),
                test.into(),
            ],
        };
        [parts, vec![format!("a serial bridge for `edm board`, at {BAUD} baud")]].concat()
    }
}

impl Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
