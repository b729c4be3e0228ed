//! What a scenario can ask of a fabric with a bridge.

use std::ops::Range;

/// Frames that wait without end in one of a MAC's queues.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Flow {
    /// The node whose queue they are in. With none, they may go anywhere.
    pub to: Option<usize>,
    /// They are these in turn, without their FCS, each with its number in its last four bytes. The
    /// first decides the lane.
    pub frames: Vec<Vec<u8>>,
    pub cycles: Range<u64>,
}

impl Flow {
    /// `frames` for the node `to`, during `cycles`.
    pub fn new(to: Option<usize>, frames: Vec<Vec<u8>>, cycles: Range<u64>) -> Self {
        Self { to, frames, cycles }
    }
}

/// The lane of a frame: 1 if it has a VLAN tag with a priority of 4 or more, and else 0.
pub fn lane_of(frame: &[u8]) -> usize {
    matches!(frame.get(12..15), Some([0x81, 0x00, 0x80..=0xFF] | [0x88, 0xA8, 0x80..=0xFF])).into()
}
