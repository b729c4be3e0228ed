//! The blocks of the switch, each alone, in rust-hdl's simulator and as Verilog on the same vectors.

mod allocator;
mod control;
mod crossbar;
mod eager;
mod ingress;
mod library;
mod link;
mod port;
mod support;
mod voq;
