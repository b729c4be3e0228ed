//! A node's access to the registers of its switch, over its own cable. `docs/guide/management.md` describes it.
//!
//! ```text
//! node:    registers ─▶ requester ─▶ cable
//! switch:  cable ─▶ collector of each port ─▶ agent ─▶ lite_mux ─▶ registers
//! ```

mod agent;
mod collector;
mod lite_mux;
mod requester;

pub use agent::Agent;
pub use collector::{Collector, RegisterAccess};
pub use lite_mux::LiteMux;
pub use requester::Requester;

use crate::prelude::*;

constants! {
    /// The bits of a value and of an address that each block carries.
    VALUE_SPLIT = 16;
    ADDRESS_SPLIT = 7;
}
