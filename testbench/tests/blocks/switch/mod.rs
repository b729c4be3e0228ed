//! The blocks of the switch, each alone.

mod allocator;
mod bridge;
mod control;
mod crossbar;
mod eager;
mod ingress;
mod port;
mod reducer;
mod remote;
mod scheduler;
pub mod support;
mod tiers;
mod uplink;
mod voq;
