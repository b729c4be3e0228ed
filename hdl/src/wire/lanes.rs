//! The credits of the virtual lanes. `docs/guide/lanes.md` explains them.

use super::Kind;
use crate::prelude::*;

constants! {
    /// The lanes of frames come first, the low priority and then the high one.
    pub FRAME_LANES = 2;
    pub LOW_LANE = 0;
    pub HIGH_LANE = 1;
    /// The lane of eager writes, which counts whole ones.
    pub EAGER_LANE = 2;
    /// Between two nodes with no switch, that lane counts every chunk of a write, and this one read requests.
    pub REQUEST_LANE = 3;
    /// The longest eager write, and the blocks that it takes if it is unaligned. Its /MS/ has all ones for a chunk.
    pub EAGER_BYTES = 64;
    pub(crate) EAGER_EXPONENT = 6;
    pub EAGER_BLOCKS = 12;
    /// Bits in a lane's counts, which wrap. A difference with the top one set is negative.
    pub LANE_COUNT_BITS = 13;
    /// The queues that a lane may have at its receiver, one for each destination.
    pub LANE_QUEUES = 16;
}

layout! {
    /// A one-block message of the credit kind that belongs to a virtual lane.
    pub struct LaneCredit {
        kind: Kind,
        /// In a credit, a bit for each of destinations 0 to 14 that has room up to `count`
        open_low: Word<15>,
        /// Always 1. A credit for granted chunks has 0 here.
        is_lane: bool,
        /// The same for destination 15
        open_high: bool,
        /// In a credit, the count that the sender may reach. In a report, the one that it has reached.
        count: Word<13>,
        /// It comes from the lane's sender.
        is_report: bool,
        /// 0 and 1 carry frames, and 2 eager writes. With no switch, 2 counts all write chunks, and 3 counts read
        /// requests and has the words of a chunk in `open_low`.
        lane: Word<2>,
    }
}

const _: () = assert!(EAGER_BYTES == 1 << EAGER_EXPONENT);
const _: () = assert!(LaneCredit::BITS == super::Short::BITS);
