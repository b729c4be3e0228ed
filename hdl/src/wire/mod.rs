//! Every block layout and constant of the wire. `docs/reference/wire.md` explains them.

mod chunk;
mod clause49;
mod digest;
mod greeting;
mod lanes;
mod management;
mod message;
mod message_crc;
mod notice;
mod probe;
mod reduction;
mod uplink;

#[doc(hidden)]
pub use chunk::{Chunking, Strobe};
pub use clause49::*;
pub use digest::*;
pub use greeting::*;
pub use lanes::*;
pub use management::*;
pub use message::*;
pub(crate) use message_crc::MessageCrc;
pub use notice::*;
pub use probe::*;
pub use reduction::*;
pub use uplink::*;
