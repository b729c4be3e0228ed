//! Messages that vanish whole.

use crate::block::Block;
use crate::wave::{Monitor, Seen};
use edm_hdl::wire::Opcode;
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use std::ops::Range;

const IDLE: Block = Block { header: 0b01, payload: 0x1E };

/// What a lossy cable has seen since cycle 0.
#[derive(Clone, Copy, Default)]
pub struct LossCounts {
    /// Write chunks and responses, and those of them that it dropped.
    pub chunks: u64,
    pub lost_chunks: u64,
    /// All that it dropped, one-block messages included.
    pub lost_messages: u64,
}

/// What one block leaves behind.
#[derive(Clone, Default)]
struct State {
    monitor: Monitor,
    /// The last payloads that came and that left, both scrambled.
    came: u64,
    left: u64,
    drops_message: bool,
    counts: LossCounts,
}

/// Replaces each message by idles with the same chance, and scrambles the line anew, so that nothing
/// else is harmed and the receiver sees no error.
pub struct MessageLoss {
    rate: f64,
    cycles: Range<u64>,
    random: ChaCha8Rng,
    drops_next: bool,
    state: State,
}

impl MessageLoss {
    pub fn new(rate: f64, cycles: Range<u64>, mut random: ChaCha8Rng) -> Self {
        let drops_next = random.gen_bool(rate);
        Self { rate, cycles, random, drops_next, state: State::default() }
    }

    pub fn counts(&self) -> LossCounts {
        self.state.counts
    }

    /// What becomes of the block of this cycle.
    pub fn pass(&self, cycle: Option<u64>, block: Block) -> Block {
        self.judge(cycle, block).0
    }

    /// Ends the cycle.
    pub fn advance(&mut self, cycle: Option<u64>, block: Block) {
        self.state = self.judge(cycle, block).1;
        if matches!(self.state.monitor.seen, Seen::MessageStart(_) | Seen::Short(_)) {
            self.drops_next = self.random.gen_bool(self.rate);
        }
    }

    fn judge(&self, cycle: Option<u64>, block: Block) -> (Block, State) {
        let mut state = self.state.clone();
        state.monitor.follow(block);
        let drops = self.drops_next && cycle.is_some_and(|cycle| self.cycles.contains(&cycle));
        let is_dropped = match state.monitor.seen {
            Seen::MessageStart(start) => {
                let is_chunk = start.opcode != Opcode::Read;
                state.drops_message = drops;
                state.counts.chunks += u64::from(is_chunk);
                state.counts.lost_chunks += u64::from(is_chunk && drops);
                state.counts.lost_messages += u64::from(drops);
                drops
            }
            Seen::Short(_) => {
                state.counts.lost_messages += u64::from(drops);
                drops
            }
            Seen::MessageData | Seen::MessageEnd => state.drops_message,
            _ => false,
        };
        let plain = Block { payload: block.payload ^ taps(state.came, block.payload), ..block };
        let Block { header, payload } = if is_dropped { IDLE } else { plain };
        // The nearer tap is 39 bits back, so the second pass has every bit that it needs.
        let scrambled = (0..2).fold(0, |so_far, _| payload ^ taps(state.left, so_far));
        (state.came, state.left) = (block.payload, scrambled);
        (Block { header, payload: scrambled }, state)
    }
}

/// For each bit of a scrambled payload, the sum of those 39 and 58 before it.
fn taps(before: u64, payload: u64) -> u64 {
    let line = u128::from(payload) << 64 | u128::from(before);
    ((line << 39 ^ line << 58) >> 64) as u64
}
