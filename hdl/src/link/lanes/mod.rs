//! The two virtual lanes of frames: their queues, their credits and their shares of the wire.

mod chooser;
mod endpoint;
mod flow;
mod frame_tracker;
mod gate;
mod parser;
mod queue;
mod queues;
mod reader;
mod sizes;

pub use endpoint::Endpoint;
pub(crate) use flow::{FlowControl, Shorts, ShortsSide};
pub(crate) use parser::{FrameWrites, Parser};
pub(crate) use queues::Queues;
pub use sizes::LaneSizes;
