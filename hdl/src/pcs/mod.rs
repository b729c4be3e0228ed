//! The 10GBASE-R physical coding sublayer of IEEE 802.3 Clause 49, whole and in parts.

mod ber_monitor;
mod block_lock;
mod classifier;
mod decoder;
mod descrambler;
mod encoder;
mod format;
mod freeze;
mod gearbox;
mod mirror;
mod order;
mod prbs;
mod rx_if;
mod scrambler;
mod top;
mod tx_if;

pub(crate) use decoder::Decoder;
pub(crate) use encoder::Encoder;
pub(crate) use rx_if::{LineStatus, RxInterface};
pub use top::Pcs;
pub(crate) use tx_if::TxInterface;
