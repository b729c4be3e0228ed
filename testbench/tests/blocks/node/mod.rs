//! The blocks of a node, each alone.

/// A bench for a block with `clock` and `reset`, after a reset.
macro_rules! reset_bench {
    ($block:expr) => {{
        let mut bench = edm_testbench::Bench::new($block, |block, level| block.clock.next = level);
        bench.reset.next = true;
        bench.ticks(2);
        bench.reset.next = false;
        bench
    }};
}

mod answers;
mod commands;
mod initiator;
mod link;
mod memory;
mod multipath;
mod reflect;
mod retries;
mod rounds;
mod target;
mod transport;
