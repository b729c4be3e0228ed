//! The seam between a fabric and all that drives and checks it.

use crate::{Op, Row, Status};
use anyhow::Result;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// What is wrong with a frame that its port has ended with an error character.
pub const MARKED_BAD: &str = "an error character";

/// Nodes with their memories and applications, and whatever joins them.
///
/// A new fabric has all its links up, and its first step is cycle 0.
pub trait Fabric {
    /// Presents a command to a node that has none waiting. It waits until [`Event::Taken`].
    fn offer(&mut self, node: usize, command: Command);

    /// Runs one cycle, and appends what happened in it.
    fn step(&mut self, events: &mut Vec<Event>) -> Result<()>;

    /// Stops generating frames. Frames that were listed are still sent.
    fn wind_down(&mut self);

    /// Whether listed frames have yet to start.
    fn has_frames_to_send(&self) -> bool;

    /// Totals of the hardware's event counters since cycle 0, by name.
    fn counters(&self) -> BTreeMap<String, u64>;

    /// Completes the files that the fabric writes.
    fn finish(&mut self) -> Result<()>;
}

/// An operation, as a node's user presents it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Command {
    pub tag: usize,
    pub op: Op,
    pub target: usize,
    pub address: u64,
    pub length: usize,
    pub key: u8,
    /// The bytes to write, those that a reflect expects, or an atomic's operands.
    pub data: Arc<[u8]>,
}

impl Command {
    /// A row as a command under `tag`, for those who drive a fabric themselves. Data that the row
    /// leaves open is zeros.
    pub fn new(tag: usize, row: &Row) -> Self {
        Self::carrying(tag, row, row.payload(|_| {}))
    }

    pub(crate) fn carrying(tag: usize, row: &Row, data: Vec<u8>) -> Self {
        let Row { op, target, address, length, key, .. } = *row;
        Self { tag, op, target, address, length, key, data: data.into() }
    }
}

/// One end of a node's cable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Node(usize),
    /// The switch's port of that number.
    Switch(usize),
}

impl End {
    /// The number of the node, which is also that of the cable and of the switch's port.
    pub fn cable(self) -> usize {
        let (Self::Node(cable) | Self::Switch(cable)) = self;
        cable
    }

    /// The other end of the cable.
    pub fn far(self) -> Self {
        match self {
            Self::Node(cable) => Self::Switch(cable),
            Self::Switch(cable) => Self::Node(cable),
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Node(cable) => write!(f, "node{cable}"),
            Self::Switch(cable) => write!(f, "switch{cable}"),
        }
    }
}

impl FromStr for End {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |prefix| text.strip_prefix(prefix)?.parse().ok();
        (number("node").map(Self::Node).or(number("switch").map(Self::Switch)))
            .ok_or("name a sender as nodeN, or as switchN for the switch's port N")
    }
}

/// Something that happened at the edge of a fabric. `node` is where it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The node took the command that was offered.
    Taken {
        node: usize,
    },
    /// The node asked its user for a word of a command's data.
    Fetched {
        node: usize,
        tag: usize,
        offset: usize,
    },
    /// The node gave its user a word of read data, a digest or an old value.
    Returned {
        node: usize,
        tag: usize,
        offset: usize,
        strobe: u8,
        data: u64,
    },
    Completed {
        node: usize,
        tag: usize,
        status: Status,
    },
    /// A word entered the node's memory.
    Written {
        node: usize,
        initiator: usize,
        tag: usize,
        address: u64,
        strobe: u8,
        data: u64,
    },
    /// The node asked its memory for a word.
    Read {
        node: usize,
        address: u64,
    },
    /// The memory will report an error for the word that was just written or read.
    MemoryError {
        node: usize,
        address: u64,
    },
    /// The node dropped a chunk, a request or a grant for which it had no room.
    Overflowed {
        node: usize,
    },
    /// The node's application took an offer.
    Offered {
        node: usize,
        id: u8,
        initiator: usize,
        tag: usize,
        address: u64,
        length: usize,
    },
    /// The application's answer of the cycle before, and whether the node refused it.
    Answered {
        node: usize,
        id: u8,
        commit: bool,
        refused: bool,
    },
    /// An offer that the application had taken lost its guard.
    Expired {
        node: usize,
        id: u8,
    },
    /// The node was given the scenario's region of this index.
    RegionSet {
        node: usize,
        index: usize,
    },
    /// What the node let in under its earlier regions is done with its memory.
    RegionsSettled {
        node: usize,
    },
    /// A fault held up one of the node's user ports in this cycle.
    Stalled {
        node: usize,
    },
    /// The node's cable damaged a block in this cycle.
    Damaged {
        node: usize,
    },
    /// One end of the node's cable had no link in this cycle.
    LinkDown {
        node: usize,
    },
    /// An uplink of the node's leaf has just gone down.
    UplinkLost {
        node: usize,
    },
    /// The node's reset has begun. Its operations in flight will not complete.
    Reset {
        node: usize,
    },
    /// A MAC began a frame, given here padded and without its FCS.
    FrameStarted {
        from: End,
        frame: Arc<[u8]>,
    },
    /// A MAC received a frame: its bytes without the FCS if it was good, or else what was wrong.
    FrameArrived {
        at: End,
        frame: Result<Vec<u8>, &'static str>,
    },
    /// A port dropped a frame that it had received, for lack of room.
    FrameDropped {
        at: End,
    },
}
