//! Cycle-accurate simulation of an EDM fabric, with every byte and frame checked.
//!
//! A [`Scenario`] says what happens. A [`Simulation`] issues its operations to a [`Fabric`], shows the
//! fabric's [`Event`]s to a scoreboard, and ends in a [`Report`]. The fabric of [`Cabled`] is real
//! nodes and a real switch, on either [`Engine`].
//!
//! ```
//! use edm_sim::{Op, Row, Scenario, Status};
//!
//! let rows = vec![Row::new(0, Op::Read, 1, 0x100, 8)];
//! let report = edm_sim::simulate(&Scenario::new(2, rows))?;
//! assert_eq!(report.operations[0].status, Some(Status::Ok));
//! # anyhow::Ok(())
//! ```
//!
//! Items that these docs hide serve the `edm` command and the tests. They are not part of the
//! interface, and may change in any release.

pub mod bench;
mod block;
#[doc(hidden)]
pub mod board;
mod cabled;
pub mod capture;
#[doc(hidden)]
pub mod command;
#[doc(hidden)]
pub mod decode;
mod device;
mod fabric;
#[doc(hidden)]
pub mod files;
mod input;
mod issuer;
mod model;
mod report;
mod scenario;
mod scoreboard;
mod simulation;
#[doc(hidden)]
pub mod soc;
mod sparse;
mod split;
mod stages;
mod wave;
pub mod workload;

pub use cabled::{Cabled, Taps};
pub use device::Engine;
#[doc(hidden)]
pub use device::{Compiled, Device};
pub use edm_hdl::wire::Status;
pub use fabric::{Command, End, Event, Fabric};
pub use model::Model;
pub use report::{FrameCounts, Record, Report};
pub use scenario::{
    Core, Fault, Flow, Frames, Group, Region, Scenario, Tiers, Uplink, UserPort, Verdict, lane_of,
};
pub use scoreboard::Failure;
pub use simulation::{Simulation, simulate};
#[doc(hidden)]
pub use split::Split;
pub use wave::{WaveOptions, Window};
pub use workload::{Op, Row};
