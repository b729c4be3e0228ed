//! The numbers that fix a fabric's timing, for a model that must agree with it cycle for cycle.
//!
//! The latencies that are declared here describe pipelines and set none. The test that steps the model
//! beside the RTL keeps them true.

use super::demands::FIRST_BOUND;
use super::scheduler::SIZE_BOUNDS;
use crate::Config;

pub use super::eager::{CALM_CYCLES, CROWDED_CYCLES, PROMPT_CYCLES};
pub use super::lineup::{PLACE_BITS, SKIP_EXPONENT};
pub use super::lookup::SHORT_SPAN;
pub use super::outbox::OUTBOX_EXPONENT;
pub use super::relay::{REPLY_THRESHOLD, reply_depth};
pub use super::scheduler::{DEBT_BITS, IDLE_COUNT, LEAST_COUNT, RELEASE_COUNT, WRITE_OVERHEAD};
pub use crate::link::credit::{EARLY_REPORT_EXPONENT, NO_CREDIT_EXPONENT, REPORT_EXPONENT};
pub use crate::link::{LANE_LATENCY, REST_PERIOD};
pub use crate::node::{SWITCH_REPORT_EXPONENT, timing::*};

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

/// Cycles between credits to a node that has not answered yet, and to one that has.
pub const GREETING_PERIOD: usize = 32;
pub const CREDIT_PERIOD: usize = 1024;

/// The size class of the longest transfers, and of a pair that has none.
pub const LARGEST_CLASS: u8 = SIZE_BOUNDS as u8;

/// The size class of a transfer with `span` + 1 words left.
pub fn size_class(span: usize) -> u8 {
    (0..SIZE_BOUNDS).filter(|bound| span >> (FIRST_BOUND + 2 * bound) != 0).count() as u8
}

/// Freed chunks that a busy node reports at once.
pub fn credit_batch(config: &Config) -> usize {
    crate::node::batch(config.room)
}

/// Freed slots for eager writes that are advertised at once.
pub fn eager_batch(config: &Config) -> usize {
    config.eager_slots.div_ceil(2)
}

/// Cycles between one contender's turn and the next one's, in a switch of any number of ports.
pub fn patience(config: &Config, ports: usize) -> usize {
    config.patience().min(config.tick() / 2 / ports.next_power_of_two()).max(1)
}

/// The same for a pair under FCFS. A busy port serves each of its partners in turn, and a round of
/// turns must outlast that several times, or every pair is overdue and keeps its ports idle.
pub fn fcfs_patience(config: &Config, ports: usize) -> usize {
    let partners = ports.min(config.tags).next_power_of_two();
    let scaled = 4 * config.chunk_words() * partners / ports.next_power_of_two();
    let wanted = if is_contended(ports) { scaled.min(patience(config, ports)) } else { 0 };
    wanted.max(config.chunk_words())
}

/// Whether different sources can want one destination. A switch for which they can't is built without
/// what keeps a crossbar busy under contention.
pub fn is_contended(ports: usize) -> bool {
    ports > 2
}

/// Cycles for which chunks wait for one that was granted before them. A power of two.
pub fn lineup_patience(config: &Config) -> usize {
    (config.tick() / 8).min(128)
}
