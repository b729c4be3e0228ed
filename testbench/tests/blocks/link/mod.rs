//! The PHY: its greeting, its traffic, its clocks, its MACs, and what errors cost.

mod adapter;
mod arbitration;
mod clocks;
mod crossing;
mod fallback;
mod faults;
mod fec;
mod greeting;
mod lanes;
mod negotiation;
pub mod rig;
mod sharing;
mod status;
mod traffic;
