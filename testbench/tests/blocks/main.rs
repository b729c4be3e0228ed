//! Each block alone, in rust-hdl's simulator and as Verilog on the same vectors.

mod bridge;
mod common;
mod cores;
mod export;
mod link;
mod node;
mod pcs;
mod reduce;
mod scheduler;
