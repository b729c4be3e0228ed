//! The AXI4-Lite registers of a node and a switch.
//!
//! A [`Map`] is their one description. The hardware, `docs/reference/registers.md`, the C header and the JSON
//! file are all made from it.

mod bank;
mod description;
mod file;
mod first_failure;
mod interrupts;
mod link_watch;
mod lite;
mod mailbox;
mod map;
mod queue;
mod software;
mod text;
mod tiers;

pub(crate) use description::causes;
pub(crate) use file::RegisterFile;
pub(crate) use first_failure::FAILURE_SOURCES;
pub use first_failure::FirstFailure;
pub(crate) use interrupts::Interrupts;
pub use link_watch::LinkWatch;
pub use lite::{LiteChannels, LiteSide};
pub(crate) use mailbox::Mailbox;
pub use map::Map;
pub(crate) use map::{Access, Origin};
pub use text::page;
