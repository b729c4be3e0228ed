//! The AXI adapters and the registers: in rust-hdl's simulator, and under cocotbext-axi's models.

mod adapters;
mod blocks;
mod channels;
mod dma;
mod models;
mod queue;
mod registers;
mod resets;
mod rig;
mod tiers;
mod windows;
