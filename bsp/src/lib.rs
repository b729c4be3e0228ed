//! Boards, their gateware, and the driver for outside tools.
//!
//! Each command is one function that returns a report, which prints as text and serializes as JSON:
//! [`export`], [`fit()`], [`build`] and [`flash`]. A [`client::Client`] talks to a running board.
//!
//! Items that these docs hide serve the `edm` command and the tests. They are not part of the
//! interface, and may change in any release.

mod board;
pub mod client;
mod cores;
mod fit;
mod flow;
#[doc(hidden)]
pub mod gateware;
mod input;
mod package;
mod parallel;
#[doc(hidden)]
pub mod protocol;
mod report;

pub use board::{Board, Build, BuildOptions, Flash, FlashOptions, build, flash};
pub use cores::{Core, Export, export, export_wrapped};
pub use fit::{BlockArea, Fit, FitOptions, LatePaths, LateRegister, fit};
#[doc(hidden)]
pub use fit::{fit_block, synthesize_block};
pub use flow::Device;
#[doc(hidden)]
pub use flow::{Tool, VERILATOR};
#[doc(hidden)]
pub use input::decode_text;
pub use input::{BadInput, load_config};
#[doc(hidden)]
pub use package::meaning;
pub use package::transceiver::{Rate, Transceiver};
#[doc(hidden)]
pub use parallel::side_by_side;
#[doc(hidden)]
pub use report::describe;
pub use report::{Area, CriticalPath, Layout, Usage};
