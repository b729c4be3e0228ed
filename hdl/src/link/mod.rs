//! The link: memory blocks beside frames, and the PHY that carries both.

mod adapter;
mod block_register;
mod checks;
pub(crate) mod credit;
mod elastic;
mod fault_inserter;
mod faults;
mod idle_deleter;
mod lanes;
mod negotiation;
mod phy;
mod ports;
mod receiver;
pub(crate) mod reduction;
mod rx_classifier;
mod shaper;
mod short_tap;
mod transmitter;
mod tx_arbiter;

pub(crate) use credit::MessageCreditRx;
#[doc(hidden)]
pub use credit::{CreditRx, CreditTx, LaneCreditRx, LaneCreditTx};
#[doc(hidden)]
pub use lanes::{Endpoint, LaneSizes};
pub(crate) use lanes::{FlowControl, FrameWrites, Parser, Queues, Shorts, ShortsSide};
#[doc(hidden)]
pub use negotiation::{KEEPALIVE_PERIOD, Negotiation};
pub use phy::{LANE_LATENCY, Phy};
pub use ports::*;
#[doc(hidden)]
pub use reduction::Tap;
#[doc(hidden)]
pub use rx_classifier::{RxClass, RxClassifier};
#[doc(hidden)]
pub use short_tap::{ShortTap, ShortTapSide};
#[doc(hidden)]
pub use transmitter::REST_PERIOD;
#[doc(hidden)]
pub use tx_arbiter::TxArbiter;
