//! The FPGAs, and what the tools call their parts.

use super::tool::{ECPPACK, ICEPACK, NEXTPNR_ECP5, NEXTPNR_ICE40, Tool};
use serde::Serialize;

/// An FPGA that a design can be placed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Device {
    /// iCE40HX8K-CB132, as on the Alchitry Cu
    Hx8k,
    /// LFE5UM5G-45F, speed grade 8, as on the ECP5 Versa 5G
    Ecp5,
    /// LFE5UM5G-85F, speed grade 8, as on the ECP5 evaluation board
    #[serde(rename = "ecp5-85f")]
    #[value(name = "ecp5-85f")]
    Ecp5Large,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub name: &'static str,
    pub family: Family,
    /// The yosys commands that map the module `@TOP@` to this family. They leave out the step `check`,
    /// which spends minutes on renaming the cells of a large design.
    pub synthesis: &'static str,
    /// The types of yosys's cells, as patterns. A carry cell holds two LUTs.
    pub lut: &'static str,
    pub double_lut: &'static str,
    pub flip_flop: &'static str,
    pub lut_ram: &'static str,
    pub nextpnr: Tool,
    pub arguments: &'static [&'static str],
    /// The types of nextpnr's cells.
    pub cell: &'static str,
    pub block_ram: &'static str,
    /// The frequency to aim for when none is required, in MHz.
    pub aim_mhz: f64,
}

pub const HX8K: Part = Part {
    name: "iCE40HX8K-CB132",
    family: Family::Ice40,
    synthesis: "synth_ice40 -abc9 -top @TOP@ -run :check",
    lut: "SB_LUT4",
    double_lut: "none",
    flip_flop: "SB_DFF*",
    lut_ram: "none",
    nextpnr: NEXTPNR_ICE40,
    arguments: &["--hx8k", "--package", "cb132"],
    cell: "ICESTORM_LC",
    block_ram: "ICESTORM_RAM",
    aim_mhz: 50.0,
};

const LFE5UM5G_45F: Part = Part {
    name: "LFE5UM5G-45F-8",
    family: Family::Ecp5,
    synthesis: include_str!("ecp5.ys"),
    lut: "LUT4",
    double_lut: "CCU2C",
    flip_flop: "TRELLIS_FF",
    lut_ram: "TRELLIS_DPR16X4",
    nextpnr: NEXTPNR_ECP5,
    // The analytic placer suits a design that fills most of the part, as a switch does. The router then
    // routes again the nets that miss the clock, and changes nothing if none does.
    arguments: &[
        "--um5g-45k",
        "--speed",
        "8",
        "--package",
        "CABGA381",
        "--placer",
        "static",
        "--tmg-ripup",
    ],
    cell: "TRELLIS_COMB",
    block_ram: "DP16KD",
    aim_mhz: 156.25,
};

const LFE5UM5G_85F: Part = Part {
    name: "LFE5UM5G-85F-8",
    arguments: &["--um5g-85k", "--speed", "8", "--package", "CABGA381", "--placer", "static"],
    ..LFE5UM5G_45F
};

pub const LFE5U_85F: Part = Part {
    name: "LFE5U-85F-6",
    arguments: &["--85k", "--speed", "6", "--package", "CABGA381", "--placer", "static"],
    ..LFE5UM5G_45F
};

impl Device {
    pub(crate) fn part(self) -> Part {
        match self {
            Self::Hx8k => HX8K,
            Self::Ecp5 => LFE5UM5G_45F,
            Self::Ecp5Large => LFE5UM5G_85F,
        }
    }
}

/// Parts that share their tools and their files.
#[derive(Clone, Copy)]
pub enum Family {
    Ice40,
    Ecp5,
}

/// How a family's placed design becomes a bitstream.
pub struct Files {
    /// The extensions of the pins' file and of the bitstream.
    pub pins: &'static str,
    pub bitstream: &'static str,
    /// nextpnr's arguments that read the pins and write the design.
    pub placing: &'static [&'static str],
    pub packer: Tool,
    /// The packer's arguments before the bitstream's name.
    pub packing: &'static [&'static str],
}

impl Family {
    pub fn files(self) -> Files {
        match self {
            Self::Ice40 => Files {
                pins: "pcf",
                bitstream: "bin",
                placing: &["--pcf", "pins.pcf", "--asc", "image.asc"],
                packer: ICEPACK,
                packing: &["image.asc"],
            },
            Self::Ecp5 => Files {
                pins: "lpf",
                bitstream: "bit",
                placing: &["--lpf", "pins.lpf", "--textcfg", "image.config"],
                packer: ECPPACK,
                packing: &["--compress", "image.config"],
            },
        }
    }
}
