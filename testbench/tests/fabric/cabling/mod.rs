//! Cores that are built apart and cabled by hand, as users do: with settings that differ, with a device
//! in the cable, and on the wrong ports. These tests know only the cores' pins.

mod lab;
mod reencoding;
mod settings;
mod swaps;
mod uplinks;
