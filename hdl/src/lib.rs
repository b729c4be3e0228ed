//! The synthesizable cores of EDM, an Ethernet fabric for remote memory, and their export as Verilog.
//!
//! The modules are layers, and each uses only those before it: [`common`], [`wire`], `pcs`, `link`,
//! then `node` and `switch` side by side, `axi`, `queue`, `registers`, `management`, and `assembly`, which
//! puts a core together. One [`Config`] sizes every core.

#[doc(hidden)]
pub mod assembly;
#[doc(hidden)]
pub mod axi;
pub mod common;
mod config;
pub mod link;
#[doc(hidden)]
pub mod management;
pub mod node;
pub mod pcs;
#[doc(hidden)]
pub mod queue;
#[doc(hidden)]
pub mod registers;
pub mod switch;
#[doc(hidden)]
pub mod timing;
pub mod verilog;
pub mod wire;

pub use config::{Config, ConfigError, Format, Pipeline, Settings};
#[doc(hidden)]
pub use config::{MOST_LEAF_PORTS, MOST_LEAVES};

/// Everything that a block's source needs: rust-hdl's prelude, and this crate's additions to it.
pub mod prelude {
    pub use crate::common::settle::{self, Settle};
    pub use crate::common::{Pack, Param, Pin, Pins, Reg, Sink, Source, Word, bits};
    pub use crate::{bus, clock, codes, constants, dff_setup, layout, pins};
    pub use edm_derive::Settle;
    pub use rust_hdl::core::prelude::*;
}

#[doc(hidden)]
pub use inventory;
