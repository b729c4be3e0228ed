//! What both ends of a link need for reductions. `docs/guide/reductions.md` describes them.

mod credit_port;
mod endpoint;
mod message_mux;
mod packer;
mod share;
mod unpacker;
mod vector_rx;
mod vector_tx;

pub(crate) use credit_port::{CreditPort, Heard};
pub(crate) use endpoint::ReductionEndpoint;
pub use endpoint::{Tap, TapSide};
pub(crate) use packer::{Job, Supply, SupplySide};
pub(crate) use share::Share;
pub(crate) use unpacker::{Incoming, Unpacker};
pub(crate) use vector_rx::VectorRx;
pub(crate) use vector_tx::VectorTx;
