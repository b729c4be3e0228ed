//! Flow control across one cable, by absolute counts. `docs/design/credits.md` describes it.
//!
//! The sender counts the units that it has sent, and the receiver advertises the count up to which it
//! has room. Now and then the sender reports its count, and the receiver adopts it. So the next credit
//! repairs a lost one, and the next report returns the room of data that was lost.
//!
//! [`CreditTx`] and [`CreditRx`] keep those counts for every user. A virtual lane has them in a
//! [`LaneCreditTx`] and a [`LaneCreditRx`]. A node's room for granted chunks has them in its switch port and
//! in the node, whose messages also carry the grants' tickets.

mod counters;
mod inserter;
mod lane_rx;
mod lane_tx;
mod message_rx;

pub use counters::{CreditRx, CreditTx};
pub(crate) use inserter::CreditInserter;
pub use lane_rx::LaneCreditRx;
pub use lane_tx::LaneCreditTx;
pub(crate) use message_rx::MessageCreditRx;
