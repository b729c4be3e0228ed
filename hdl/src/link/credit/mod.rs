//! Flow control for one virtual lane of one cable, by absolute counts.
//!
//! The sender counts the units that it has sent, and the receiver advertises the count up to which it
//! has room. Now and then the sender reports its count, and the receiver adopts it. So the next credit
//! repairs a lost one, and the next report returns the room of data that was lost.

mod advertiser;
mod allowance;
mod interjector;
mod lender;

pub use advertiser::Advertiser;
pub use allowance::{Allowance, EARLY_REPORT_EXPONENT, NO_CREDIT_EXPONENT, REPORT_EXPONENT};
pub(crate) use interjector::Interjector;
pub(crate) use lender::Lender;
