//! The pipeline register that synthesis must not merge with its copies.

use crate::prelude::*;

/// As [`Stage`](super::Stage), for one value that goes to several parts of a chip. Synthesis merges
/// registers that have the same input, which would leave the long wires behind the one that remains.
///
/// Latency: 1 cycle if it is built, and else none. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Replica<T: Synth + Pack> {
    pub clock: Signal<In, Clock>,
    pub d: Signal<In, T>,
    pub q: Signal<Out, T>,
    /// The bits that it stores, if it is built. Synthesis would keep even a constant one.
    _width: Option<usize>,
}

impl<T: Synth + Pack> Replica<T> {
    /// A register for the low `width` bits if `is_built`, and else wires.
    pub fn new(is_built: bool, width: usize) -> Self {
        assert!((1..=T::BITS.min(64)).contains(&width), "a replica can't store {width} bits");
        Self { _width: is_built.then_some(width), ..Self::default() }
    }
}

impl<T: Synth + Pack> Logic for Replica<T> {
    fn update(&mut self) {
        match self._width {
            None => self.q.next = self.d.val(),
            Some(width) if self.clock.pos_edge() => {
                self.q.next = T::unpack(self.d.val().pack() & ((1 << width) - 1));
            }
            Some(_) => {}
        }
    }

    fn connect(&mut self) {
        self.q.connect();
    }

    /// Vivado reads `keep` on the register, Quartus `dont_merge`, and yosys `keep` on the process.
    fn hdl(&self) -> Verilog {
        let register = |width: usize| {
            let source = if width < T::BITS { format!("d[{}:0]", width - 1) } else { "d".into() };
            let result = match T::BITS - width {
                0 => "copy".into(),
                rest => format!("{{{rest}'d0, copy}}"),
            };
            format!(
                "(* keep = \"true\", dont_merge *) reg [{}:0] copy;\n\
                 initial copy = {width}'d0;\n\
                 (* keep *) always @(posedge clock) copy <= {source};\n\
                 assign q = {result};",
                width - 1
            )
        };
        let code = self._width.map_or("assign q = d;".into(), register);
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}
