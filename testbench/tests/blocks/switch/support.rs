//! What the tests of the switch's blocks share.

use edm_hdl::prelude::*;
use edm_hdl::switch::inner::{Demand, Parsed};
use edm_hdl::wire::{Beat, Opcode, Start};
use edm_hdl::{Config, Pipeline, Settings};

/// A bench for a block whose clock is `clock`, with the stream contract checked.
macro_rules! bench {
    ($block:expr) => {
        edm_testbench::Bench::new($block, |block, level| block.clock.next = level)
            .checking_streams()
    };
}
pub(crate) use bench;

/// The same, after a reset.
macro_rules! reset_bench {
    ($block:expr) => {{
        let mut bench = crate::switch::support::bench!($block);
        bench.reset.next = true;
        bench.ticks(2);
        bench.reset.next = false;
        bench
    }};
}
pub(crate) use reset_bench;

pub fn config(change: impl FnOnce(&mut Settings)) -> Config {
    Config::default().with(change).unwrap()
}

/// The default configuration with each pipeline, and the cycles that an optional register takes in it.
pub fn pipelines() -> [(Config, usize); 2] {
    [(Config::default(), 1), (config(|it| it.pipeline = Pipeline::Shallow), 0)]
}

pub fn bit<const N: usize>(position: usize) -> Word<N> {
    (1 << position).into()
}

pub fn demand(tag: usize, peer: usize, span: usize) -> Demand {
    Demand { tag: tag.into(), peer: bit(peer), span: span.into(), ..Demand::default() }
}

pub fn start(opcode: Opcode, node: usize, ticket: usize, blocks: usize) -> Start {
    Start { opcode, node: node.into(), ticket: ticket.into(), blocks: blocks.into(), ..0.into() }
}

pub fn first(start: Start) -> Beat {
    Beat { data: start.into(), first: true, last: false }
}

pub fn word(data: usize, last: bool) -> Beat {
    Beat { data: data.into(), first: false, last }
}

pub fn parsed(change: impl FnOnce(&mut Parsed)) -> Parsed {
    let mut parsed = Parsed::default();
    change(&mut parsed);
    parsed
}
