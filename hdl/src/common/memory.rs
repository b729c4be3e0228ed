//! Memories whose depth a configuration sets. Both take the low bits of an address, so that it wraps.

use crate::prelude::*;

/// Quartus refuses a loop of over 5,000 iterations, so a deeper memory than this is cleared in rows.
const LONGEST_LOOP: usize = 1024;

/// The contents of a memory, in the simulator and as Verilog.
#[derive(Default)]
struct Cells<T> {
    values: Vec<T>,
    kept: Option<Kept<T>>,
}

/// The bits that a memory stores, and how to clear the others of a value.
struct Kept<T>(u128, fn(T, u128) -> T);

/// The stored bits as Verilog: how many they are, those of `write_data`, and the value that `fetched` stands for.
struct Packing {
    width: usize,
    stored: String,
    restored: String,
}

impl<T: Synth + Pack> Cells<T> {
    fn keeping(depth: usize, kept: T) -> Self {
        const { assert!(T::BITS <= 128, "a mask has 128 bits") };
        // Verilog has no array of no bits.
        let kept = Kept(kept.pack().max(1), |value: T, mask| T::unpack(value.pack() & mask));
        Self { kept: Some(kept), ..Self::new(depth) }
    }
}

impl<T: Synth> Cells<T> {
    fn new(depth: usize) -> Self {
        Self { values: vec![T::default(); depth.next_power_of_two()], kept: None }
    }

    fn at<const A: usize>(&mut self, address: Word<A>) -> &mut T {
        let last = self.values.len() - 1;
        &mut self.values[address.index() & last]
    }

    fn store<const A: usize>(&mut self, address: Word<A>, data: T) {
        *self.at(address) = self.kept.as_ref().map_or(data, |Kept(mask, keep)| keep(data, *mask));
    }

    fn cell(&self, address: &str) -> String {
        match clog2(self.values.len()) {
            0 => "cells[0]".into(),
            bits => format!("cells[{address}[{}:0]]", bits - 1),
        }
    }

    fn packing(&self) -> Packing {
        let is_kept = |bit: &usize| self.kept.as_ref().is_none_or(|kept| kept.0 >> bit & 1 == 1);
        let bits: Vec<_> = (0..T::BITS).collect();
        if bits.iter().all(is_kept) {
            return Packing {
                width: T::BITS,
                stored: "write_data".into(),
                restored: "fetched".into(),
            };
        }
        let (mut stored, mut restored, mut width) = (vec![], vec![], 0);
        for run in bits.chunk_by(|a, b| is_kept(a) == is_kept(b)) {
            if is_kept(&run[0]) {
                stored.insert(0, format!("write_data[{} +: {}]", run[0], run.len()));
                restored.insert(0, format!("fetched[{width} +: {}]", run.len()));
                width += run.len();
            } else {
                restored.insert(0, format!("{}'d0", run.len()));
            }
        }
        let [stored, restored] =
            [stored, restored].map(|parts| format!("{{{}}}", parts.join(", ")));
        Packing { width, stored, restored }
    }

    /// The array, zero at power-up, and its write port.
    fn verilog(&self, Packing { width, stored, .. }: &Packing) -> String {
        let depth = self.values.len();
        let zero = match depth / LONGEST_LOOP {
            0 | 1 => format!("integer i;\ninitial for (i = 0; i < {depth}; i = i + 1) cells[i]"),
            rows => format!(
                "integer row, i;\ninitial for (row = 0; row < {rows}; row = row + 1)\n    \
                 for (i = 0; i < {LONGEST_LOOP}; i = i + 1) cells[{LONGEST_LOOP} * row + i]"
            ),
        };
        format!(
            "reg [{}:0] cells [0:{}];\n\
             {zero} = {width}'d0;\n\
             always @(posedge clock) if (write) {} <= {stored};\n",
            width - 1,
            depth - 1,
            self.cell("write_address"),
        )
    }

    /// The array, with a read port that has no register.
    fn read_within_the_cycle(&self) -> Verilog {
        let packing = self.packing();
        let code = format!(
            "{}wire [{}:0] fetched = {};\nassign read_data = {};",
            self.verilog(&packing),
            packing.width - 1,
            self.cell("read_address"),
            packing.restored,
        );
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}

/// A block RAM of up to 65,536 cells.
pub type Ram<T> = WideRam<T, 16>;

/// Block RAM with one write port and one read port.
///
/// Latency: `read_data` follows `read` by one cycle, or two with an output register, and then holds. Don't
/// use what is read from a cell in the cycle in which it is written: hardware may return either value, or neither.
#[derive(Default, LogicBlock, Settle)]
pub struct WideRam<T: Synth, const A: usize> {
    pub clock: Signal<In, Clock>,
    pub write: Signal<In, bool>,
    pub write_address: Signal<In, Word<A>>,
    pub write_data: Signal<In, T>,
    pub read: Signal<In, bool>,
    pub read_address: Signal<In, Word<A>>,
    pub read_data: Signal<Out, T>,
    _cells: Cells<T>,
    /// What stands before the output register, if there is one.
    _fetched: Option<T>,
    _is_register: bool,
    _needs_block: bool,
}

impl<T: Synth + Pack, const A: usize> WideRam<T, A> {
    /// A RAM that stores only the bits that are set in `kept`; the rest read as zero. Synthesis tools
    /// don't reliably find the bits of a RAM that a configuration leaves constant.
    pub fn keeping(depth: usize, kept: T) -> Self {
        Self { _cells: Cells::keeping(depth, kept), ..Self::default() }
    }
}

impl<T: Synth, const A: usize> WideRam<T, A> {
    /// One cell, which `read_data` shows from the cycle after each write, whatever `read` is.
    pub(super) fn register() -> Self {
        Self { _is_register: true, ..Self::new(1) }
    }

    /// A RAM of `depth` cells, rounded up to a power of two.
    pub fn new(depth: usize) -> Self {
        Self { _cells: Cells::new(depth), ..Self::default() }
    }

    /// The same, with an output register if `is_built`. That hides the slow output of block RAM, so
    /// synthesis is then told to use a block however shallow the RAM is.
    pub fn with_output_register(self, is_built: bool) -> Self {
        Self { _fetched: is_built.then(T::default), _needs_block: is_built, ..self }
    }

    /// The same, for which synthesis is told to use a block. It would build a narrow RAM from LUTs, with
    /// a deep multiplexer behind the address.
    pub(crate) fn in_block(self) -> Self {
        Self { _needs_block: true, ..self }
    }
}

impl<T: Synth, const A: usize> Logic for WideRam<T, A> {
    fn update(&mut self) {
        if self.clock.pos_edge() {
            self.read_data.next = self._fetched.unwrap_or(self.read_data.next);
            if self.read.val() {
                let fetched = self._fetched.as_mut().unwrap_or(&mut self.read_data.next);
                *fetched = *self._cells.at(self.read_address.val());
            }
            if self.write.val() {
                self._cells.store(self.write_address.val(), self.write_data.val());
            }
            if self._is_register {
                self.read_data.next = self._cells.values[0];
            }
        }
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        if self._is_register {
            return self._cells.read_within_the_cycle();
        }
        let packing = self._cells.packing();
        let Packing { width, restored, .. } = &packing;
        let style = if self._needs_block { ", ram_style = \"block\"" } else { "" };
        let output = match self._fetched {
            None => format!("assign read_data = {restored};"),
            Some(_) => format!(
                "reg [{}:0] held;\ninitial held = 0;\n\
                 always @(posedge clock) held <= {restored};\nassign read_data = held;",
                T::BITS - 1
            ),
        };
        // An initial value for `fetched` would cost a multiplexer a bit in synthesis.
        let code = format!(
            "(* no_rw_check{style} *) {}reg [{}:0] fetched;\n\
             always @(posedge clock) if (read) fetched <= {};\n\
             {output}\n\
             `ifndef SYNTHESIS\ninitial fetched = {width}'d0;\n`endif",
            self._cells.verilog(&packing),
            width - 1,
            self._cells.cell("read_address"),
        );
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}

/// A small memory that is read within the cycle: LUT RAM where the part has it, else registers.
///
/// Latency: a write shows in the next cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Table<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub write: Signal<In, bool>,
    pub write_address: Signal<In, Word<16>>,
    pub write_data: Signal<In, T>,
    pub read_address: Signal<In, Word<16>>,
    pub read_data: Signal<Out, T>,
    _cells: Cells<T>,
}

impl<T: Synth + Pack> Table<T> {
    /// A table that stores only the bits that are set in `kept`, as [`Ram::keeping`].
    pub fn keeping(depth: usize, kept: T) -> Self {
        Self { _cells: Cells::keeping(depth, kept), ..Self::default() }
    }
}

impl<T: Synth> Table<T> {
    /// A table of `depth` cells, rounded up to a power of two.
    pub fn new(depth: usize) -> Self {
        Self { _cells: Cells::new(depth), ..Self::default() }
    }
}

impl<T: Synth> Logic for Table<T> {
    fn update(&mut self) {
        if self.clock.pos_edge() && self.write.val() {
            self._cells.store(self.write_address.val(), self.write_data.val());
        }
        self.read_data.next = *self._cells.at(self.read_address.val());
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        self._cells.read_within_the_cycle()
    }
}
