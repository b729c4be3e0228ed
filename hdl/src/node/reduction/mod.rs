//! A node's part in reductions. `docs/guide/reductions.md` describes them.

mod counter;
mod delegate;
mod fetches;
mod member;
mod usher;

pub use counter::RoundCounter;
pub use delegate::{Delegate, Mandate};
pub use usher::Usher;
