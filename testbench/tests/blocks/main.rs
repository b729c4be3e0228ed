//! Each block alone, in rust-hdl's simulator and as Verilog on the same vectors. The folders are those of `hdl/src`.

mod assembly;
mod common;
mod link;
mod node;
mod pcs;
mod switch;
mod verilog;
