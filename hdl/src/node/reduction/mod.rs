//! A node's part in reductions. `docs/guide/reductions.md` describes them.

mod command_demux;
mod counter;
mod engine;
mod fetch_mux;
mod member;

pub use command_demux::CommandDemux;
pub use counter::RoundCounter;
pub use engine::{ReductionBus, ReductionEngine};
