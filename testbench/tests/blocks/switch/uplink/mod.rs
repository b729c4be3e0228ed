//! The blocks of an uplink, each alone.

mod flow;
mod paths;
mod receiving;
mod sending;
