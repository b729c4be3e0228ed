//! Each block alone, in rust-hdl's simulator and as Verilog on the same vectors. The folders are those of `hdl/src`.

/// Runs a bench for so many cycles, and collects the values that `$seen` finds in them. `$then` follows each edge.
macro_rules! watch {
    ($bench:ident, $cycles:expr, $seen:expr $(, $then:expr)?) => {{
        let mut found = vec![];
        for _ in 0..$cycles {
            $bench.settle();
            found.extend($seen);
            edm_testbench::Bench::tick(&mut $bench);
            $($then;)?
        }
        found
    }};
}

mod assembly;
mod common;
mod link;
mod management;
mod node;
mod pcs;
mod queue;
mod registers;
mod switch;
mod verilog;
