//! What the harness follows of one processor: its calls, and whether it gets anywhere.

use crate::device::{Device, pin_set};
use anyhow::Result;
use std::collections::VecDeque;

/// The longest loop that is recognised, in cycles.
const LONGEST_LOOP: u64 = 1 << 14;
/// The innermost calls that are kept.
const DEEPEST: usize = 1024;
/// RISC-V's `jal ra` and `jalr ra` in their low 12 bits, and `ret`.
const CALLS: [u64; 2] = [0x0EF, 0x0E7];
const RETURN: u64 = 0x8067;

pin_set!(struct Probes { state, retires, pc, instruction, traps, trap_pc, moves_data });

pub struct Processor {
    probes: Probes,
    /// The last instruction that has retired, or the call that it has returned from, and those that have called
    /// that, from the outermost.
    pc: u32,
    callers: VecDeque<u32>,
    /// An address with the state that the processor had there, the cycle of that, and whether it has come again.
    landmark: (u32, u64),
    marked_at: u64,
    has_returned: bool,
    /// The last cycle in which it may have done something new, or its node has moved data.
    progressed_at: u64,
}

impl Processor {
    pub fn new(soc: &Device) -> Result<Self> {
        Ok(Self {
            probes: Probes::find(soc, "")?,
            pc: 0,
            callers: VecDeque::new(),
            landmark: (0, 0),
            marked_at: 0,
            has_returned: false,
            progressed_at: 0,
        })
    }

    /// A processor that comes back to an address with the same registers and memory is in a loop, which
    /// only its node can end.
    pub fn follow(&mut self, cycle: u64, soc: &Device) {
        if soc.is_high(self.probes.moves_data) {
            self.progressed_at = cycle;
        }
        if soc.is_high(self.probes.traps) {
            self.call(soc[self.probes.trap_pc] as u32);
        }
        if !soc.is_high(self.probes.retires) {
            return;
        }
        self.pc = soc[self.probes.pc] as u32;
        let instruction = soc[self.probes.instruction];
        if CALLS.contains(&(instruction & 0xFFF)) {
            self.call(self.pc);
        } else if instruction == RETURN {
            self.pc = self.callers.pop_back().unwrap_or(self.pc);
        }
        let here = (self.pc, soc[self.probes.state]);
        self.has_returned |= here == self.landmark;
        if cycle - self.marked_at >= LONGEST_LOOP {
            if !self.has_returned {
                self.progressed_at = cycle;
            }
            (self.landmark, self.marked_at, self.has_returned) = (here, cycle, false);
        }
    }

    fn call(&mut self, from: u32) {
        if self.callers.len() == DEEPEST {
            self.callers.pop_front();
        }
        self.callers.push_back(from);
    }

    /// The cycles for which it has surely done nothing new.
    pub fn stuck_for(&self, cycle: u64) -> u64 {
        (cycle - self.progressed_at).saturating_sub(2 * LONGEST_LOOP)
    }

    /// Its address and its callers', from the innermost.
    pub fn stack(&self) -> Vec<u32> {
        [self.pc].into_iter().chain(self.callers.iter().rev().copied()).collect()
    }
}
