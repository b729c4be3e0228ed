//! The numbers that fix a fabric's timing, for the model and the benches. All times are in cycles.

mod tiers;

use crate::Config;
use crate::link::LANE_LATENCY;
use crate::node::{FETCH_AHEAD, batch};
use crate::switch::inner::{
    DEBT_BITS, FEW_PORTS, LONG_DEBT, MOST_AGED, egress_limit, fcfs_patience, has_egress_queue,
    is_contended, order_patience, patience,
};

pub use crate::link::REST_PERIOD;
pub use crate::node::inner::{LONG_BLOCKS, PAUSE_EXPONENT};
pub use crate::node::{RETRY_AGE, SWITCH_REPORT_EXPONENT};
pub use crate::switch::inner::{
    CALM_EXPONENT, CREDIT_PERIOD, CROWDED_CYCLES, EAGER_PHASE, FIRST_BOUND, GRANTED_PHASE,
    IDLE_COUNT, LEAST_COUNT, PHASE_EXPONENT, PLENTY, PROMPT_CYCLES, RELEASE_COUNT, SIZE_BOUNDS,
    WRITE_OVERHEAD,
};
pub use tiers::TierTiming;

/// The cycles that an answer spends in the response cache.
const CACHE_LATENCY: u64 = 5;

/// From a block's being taken by one PHY to the first stage behind the other, with no cable.
pub struct Lanes {
    pub to_switch: u64,
    pub to_node: u64,
}

impl Lanes {
    pub fn new(config: &Config) -> Self {
        let lane = LANE_LATENCY as u64;
        Self { to_switch: lane + u64::from(config.is_deep()), to_node: lane + 1 }
    }
}

/// A node's latencies and sizes. An *arrival* is a block in the register behind its PHY.
#[derive(Clone, Copy)]
pub struct NodeTiming {
    pub chunk_words: usize,
    /// From the arrival of a grant or a request to its use, and from one use to the next.
    pub grant_fifo: u64,
    pub grant_interval: u64,
    /// Words that are fetched ahead of the sender.
    pub fetch_ahead: usize,
    /// From an arrival to `rdata`, to `done`, and to the use of a credit for eager writes.
    pub read_data: u64,
    pub completion: u64,
    pub eager_credit: u64,
    /// From the arrival of an /MT/ to the first word on `mem_read` and on `mem_write`.
    pub read: u64,
    pub write: u64,
    /// Between two chunks on `mem_write`; how many may be open; from one's `done` to the next in its place.
    pub write_gap: u64,
    pub open_writes: usize,
    pub reopen: u64,
    /// From the memory's `done` to the acknowledgement, and from one of those to the next.
    pub ack: u64,
    pub ack_interval: u64,
    /// To the credit for the switch: from the arrival of a chunk, from its last word's write, and from the
    /// switch's own credit.
    pub room_taken: u64,
    pub room_freed: u64,
    pub poll: u64,
    /// Freed chunks that a busy node reports at once.
    pub credit_batch: u64,
}

impl NodeTiming {
    pub fn new(config: &Config) -> Self {
        let deep = u64::from(config.is_deep());
        let cache = if config.recovery { CACHE_LATENCY } else { 0 };
        Self {
            chunk_words: config.chunk_words(),
            grant_fifo: 2 + deep,
            grant_interval: 3,
            fetch_ahead: config.if_deep(FETCH_AHEAD),
            read_data: deep,
            completion: 2 * deep,
            eager_credit: 2,
            read: 2,
            write: 3 + 2 * deep,
            write_gap: 1,
            open_writes: config.open_writes(),
            reopen: 3 + 2 * deep,
            ack: 1 + deep + cache,
            ack_interval: (cache + 1).max(2),
            room_taken: 2,
            room_freed: 3,
            poll: 4,
            credit_batch: batch(config.room) as u64,
        }
    }
}

/// A switch's latencies and sizes. A *match* is the cycle in which a source accepts an offer, and a *start*
/// that in which a chunk is given the crossbar.
#[derive(Clone, Copy)]
pub struct SwitchTiming {
    pub ports: usize,
    pub chunk_words: usize,
    pub is_contended: bool,
    /// The scheduler orders by exact ages, and else by turns.
    pub keeps_ages: bool,
    /// From one destination's turn to grow overdue to the next one's, and the same for a port's tags.
    pub fcfs_turn: u64,
    pub srpt_turn: u64,
    pub tag_turn: u64,
    /// The lost cycles that a port may make up for later, and that it may during a long transfer under SRPT.
    pub most_debt: usize,
    pub long_debt: usize,
    /// From a match to its grant or its read request; to their bookings; to its leaving its queue.
    pub grant: u64,
    pub request: u64,
    pub write_booking: u64,
    pub read_booking: u64,
    pub dequeue: u64,
    /// From a read request's /MT/ to its way out, at the least.
    pub request_end: u64,
    /// What a grant or a request's block loses if it has to queue.
    pub grant_queue: u64,
    /// From a demand's arrival until its port knows that it is short.
    pub sizing: u64,
    /// From a match to the next pick of a write of its pair, if it was a write's. For reads it is 1 less.
    pub requeue: u64,
    /// From a reply's arrival to its way out, and from one for a node to the next.
    pub reply: u64,
    pub reply_interval: u64,
    /// From a node's credit to the scheduler, and from the end of a period to the switch's own credit.
    pub credit: u64,
    pub poll: u64,
    /// From a write's match until eager writes allow for its room; from an eager one's start until the scheduler does.
    pub promise: u64,
    pub eager_promise: u64,
    /// To the turns at the last of a node's room: from a granted write's wanting it, from an eager one's, and
    /// from its being free to take.
    pub room_turn: [u64; 3],
    /// From a chunk's last block's crossing to the scheduler; from an eager write's to its credit.
    pub slot_freed: u64,
    pub eager_slot_freed: u64,
    /// From a start to its source's next request, to its destination's next pick, to the turn of the next
    /// grant, and to the next eager write's request.
    pub next_request: u64,
    pub next_pick: u64,
    pub order_turn: u64,
    pub eager_interval: u64,
    /// From an eager write's crossing while a grant is wanted, to the sources' knowing that none may follow.
    pub eager_gap: u64,
    pub order_patience: u64,
    /// Blocks that wait before a link when its source is stopped.
    pub egress_depth: usize,
}

impl SwitchTiming {
    /// For a switch of `ports`, which may be more than can be built.
    pub fn new(config: &Config, ports: usize) -> Self {
        let deep = u64::from(config.is_deep());
        let has_queue = has_egress_queue(config) || is_contended(ports);
        Self {
            ports,
            chunk_words: config.chunk_words(),
            is_contended: is_contended(ports),
            keeps_ages: ports <= MOST_AGED,
            fcfs_turn: fcfs_patience(config, ports) as u64,
            srpt_turn: patience(config, ports) as u64,
            tag_turn: config.patience() as u64,
            most_debt: if is_contended(ports) { (1 << DEBT_BITS) - 1 } else { 0 },
            long_debt: if ports > FEW_PORTS { LONG_DEBT } else { 0 },
            grant: 4 + deep,
            request: 3 + deep,
            write_booking: 3 + deep,
            read_booking: 2 + 2 * deep,
            dequeue: 4 + deep,
            request_end: 3,
            grant_queue: 2 * (1 - deep),
            sizing: 2,
            requeue: 7 + deep,
            reply: 4,
            reply_interval: 3,
            credit: 3,
            poll: 1 + deep,
            promise: 7,
            eager_promise: 5,
            room_turn: [4, 5, 3],
            slot_freed: 4,
            eager_slot_freed: 5,
            next_request: 3,
            next_pick: 4,
            order_turn: 5,
            eager_interval: 6,
            eager_gap: 4,
            order_patience: order_patience(config) as u64,
            egress_depth: if has_queue { egress_limit(ports) + 3 } else { 2 },
        }
    }
}
