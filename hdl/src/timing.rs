//! The numbers that fix a fabric's timing, for the model and the benches.

use crate::Config;

pub use crate::link::credit::{EARLY_REPORT_EXPONENT, NO_CREDIT_EXPONENT, REPORT_EXPONENT};
pub use crate::link::{LANE_LATENCY, REST_PERIOD};
pub use crate::node::{RETRY_AGE, SWITCH_REPORT_EXPONENT};
pub use crate::switch::inner::{
    CREDIT_PERIOD, CROWDED_CYCLES, DEBT_BITS, FIRST_BOUND, GREETING_PERIOD, IDLE_COUNT,
    LEAST_COUNT, PLACE_BITS, RELEASE_COUNT, REPLY_THRESHOLD, SIZE_BOUNDS, WRITE_OVERHEAD,
    fcfs_patience, is_contended, order_patience, patience, reply_depth,
};

/// Cycles through an empty queue, and through the RAM of one that is not.
pub const FIFO_BYPASS: usize = 1;
pub const FIFO_THROUGH_RAM: usize = 3;

/// Cycles from a node's lane to the blocks behind its receiver.
pub const RECEIVER_LATENCY: usize = 1;
/// Cycles from there until a last reply shows as a completion.
pub const COMPLETION_LATENCY: usize = 1;
/// Cycles from there until the node owes an answer to a credit.
pub const CREDIT_ANSWER_LATENCY: usize = 3;
/// Cycles from a chunk's last word entering a one-cycle memory until its acknowledgement is offered.
pub const ACK_LATENCY: usize = 2;

/// Freed chunks that a busy node reports at once.
pub fn credit_batch(config: &Config) -> usize {
    crate::node::batch(config.room)
}
