//! AXI4 adapters over a node's native ports. `docs/reference/axi.md` describes them.
//!
//! The subordinate port is [`Loads`] and [`Stores`], which an [`Arbiter`] joins and [`Sharing`] puts
//! beside the native initiator ports. The manager port is [`MemoryReads`] and [`MemoryWrites`].

mod arbiter;
mod burst;
mod decoder;
pub mod link_reset;
mod loads;
mod memory_reads;
mod memory_request;
mod memory_writes;
mod runs;
mod sharing;
mod slots;
mod stores;
mod window_check;
mod write_buffer;

pub use arbiter::Arbiter;
pub(crate) use burst::{Completions, Failures, FailuresSide, PAGE_EXPONENT};
pub(crate) use loads::Loads;
pub use memory_reads::MemoryReads;
pub use memory_writes::MemoryWrites;
pub(crate) use sharing::Sharing;
pub(crate) use stores::Stores;
pub use window_check::WindowCheck;

use crate::prelude::*;

codes! {
    /// AxBURST.
    pub enum BurstKind {
        Fixed,
        Incrementing,
        Wrapping,
        Reserved,
    }

    /// BRESP and RRESP.
    pub enum Response {
        Okay,
        ExclusiveOkay,
        SubordinateError,
        DecodeError,
    }
}
