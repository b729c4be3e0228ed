//! The adapter for a MAC that can neither pause nor take gaps: a buffer in each direction.

mod replayer;
mod rx_fifo;
mod store;
mod tx_fifo;

pub use replayer::Replayer;
pub use rx_fifo::RxFrameFifo;
pub use tx_fifo::TxFrameFifo;
