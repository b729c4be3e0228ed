//! What the tests share: a bench that checks a block's Verilog against its Rust, a runner
//! for cocotb benches, and seeded randomness.

mod bench;
pub mod clause49;
mod cocotb;
pub mod floats;
pub mod frames;
mod proof;
mod replay;
mod streams;
mod tools;
pub mod transcoder;

pub use bench::Bench;
pub use cocotb::Cocotb;
pub use proof::Proof;
pub use tools::{have_tool, is_full, run, seeded, shared, tool};
