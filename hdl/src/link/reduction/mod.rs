//! What both ends of a link need for reductions. `docs/guide/reductions.md` describes them.

mod cursor;
mod gatherer;
mod junction;
mod packer;
mod share;
mod terminal;
mod unpacker;

pub(crate) use cursor::Cursor;
pub(crate) use gatherer::Gatherer;
pub(crate) use packer::{Job, Supply, SupplySide};
pub(crate) use share::Share;
pub(crate) use terminal::Terminal;
pub use terminal::{Tap, TapSide};
pub(crate) use unpacker::Incoming;
