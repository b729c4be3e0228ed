//! Programs on the reference system: a RISC-V processor at each node, and a switch or two tiers of them.
//!
//! `sim/soc` has the system's Verilog and the C library. A [`Platform`] builds those, and runs a [`Program`].

mod command;
mod console;
mod place;
mod platform;
mod processor;
mod program;
mod sources;
mod switches;
mod system;

pub(crate) use command::sized;
pub use command::{Options, run};
pub use console::Console;
pub use platform::Platform;
pub use program::{Build, Program};
pub use sources::Sources;
pub use system::{Ending, Outcome};
