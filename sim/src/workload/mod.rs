//! The operations of a run: the files that list them, and the generators that make them.

#[doc(hidden)]
pub mod cell;
mod file;
mod float;
mod reduction;
mod row;
mod table;
mod text;
mod trace;
mod traffic;

pub(crate) use file::MOST_ROWS;
pub use file::{Workload, load, parse};
#[doc(hidden)]
pub use float::Float;
pub use row::{Op, Row};
pub(crate) use traffic::Budget;
#[doc(hidden)]
pub use traffic::blocks;
pub use traffic::{Mix, Pattern, Traffic};

/// The longest transfer, in bytes.
pub(crate) const LONGEST: usize = 1 << 16;
