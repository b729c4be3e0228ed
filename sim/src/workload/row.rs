//! The operations, and one row of a workload.

use edm_hdl::Config;
use edm_hdl::wire::{ATOMIC_BYTES, HALF_ATOMIC_BYTES};
use std::fmt;

/// What a row asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Op {
    Read,
    Write,
    WriteReflect,
    Reflect,
    /// The atomics act on 8 aligned bytes, little-endian, and return the old value.
    FetchAdd,
    Swap,
    CompareSwap,
    /// The node's later rows wait for its earlier ones to complete.
    Fence,
    /// The node's part in a reduction, whose group is the row's `target`. Elements are little-endian,
    /// and integers are signed.
    SumI32,
    SumI64,
    SumF32,
    MinI32,
    MinI64,
    MaxI32,
    MaxI64,
    /// Every member gets the bytes of the node that the row's `address` names.
    Broadcast,
    Barrier,
    /// A sum that is added in FP32, and rounded once.
    SumBf16,
    /// These three sums are exact, and rounded once.
    SumF16,
    SumE4M3,
    SumE5M2,
}

impl Op {
    const PLAIN: [Self; 8] = [
        Self::Read,
        Self::Write,
        Self::WriteReflect,
        Self::Reflect,
        Self::FetchAdd,
        Self::Swap,
        Self::CompareSwap,
        Self::Fence,
    ];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::PLAIN.into_iter().chain(Self::REDUCTIONS)
    }

    /// Its name in a workload and a log.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::WriteReflect => "write-reflect",
            Self::Reflect => "reflect",
            Self::FetchAdd => "fetch-add",
            Self::Swap => "swap",
            Self::CompareSwap => "compare-swap",
            Self::Fence => "fence",
            Self::SumI32 => "all-reduce-i32",
            Self::SumI64 => "all-reduce-i64",
            Self::SumF32 => "all-reduce-f32",
            Self::SumBf16 => "all-reduce-bf16",
            Self::SumF16 => "all-reduce-f16",
            Self::SumE4M3 => "all-reduce-e4m3",
            Self::SumE5M2 => "all-reduce-e5m2",
            Self::MinI32 => "all-min-i32",
            Self::MinI64 => "all-min-i64",
            Self::MaxI32 => "all-max-i32",
            Self::MaxI64 => "all-max-i64",
            Self::Broadcast => "broadcast",
            Self::Barrier => "barrier",
        }
    }

    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Write | Self::WriteReflect)
    }

    pub fn reflects(self) -> bool {
        matches!(self, Self::Reflect | Self::WriteReflect)
    }

    /// Whether the range's bytes come back.
    pub(crate) fn returns(self) -> bool {
        self == Self::Read || self.is_atomic()
    }

    pub(crate) fn is_atomic(self) -> bool {
        self.operands() > 0
    }

    /// The words that an atomic brings.
    pub(crate) fn operands(self) -> usize {
        match self {
            Self::FetchAdd | Self::Swap => 1,
            Self::CompareSwap => 2,
            _ => 0,
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One line of a workload.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// The earliest cycle in which it is issued.
    pub cycle: u64,
    pub node: usize,
    pub op: Op,
    pub target: usize,
    pub address: u64,
    pub length: usize,
    /// The key of the target's region.
    pub key: u8,
    /// The bytes to write, those that a reflect expects, or an atomic's operands. With none, they are
    /// drawn from the seed.
    pub data: Vec<u8>,
}

impl Row {
    /// An operation that is issued as early as it can be.
    pub fn new(node: usize, op: Op, target: usize, address: u64, length: usize) -> Self {
        Self { cycle: 0, node, op, target, address, length, key: 0, data: vec![] }
    }

    /// An atomic. A compare-swap's `operands` are the expected value and the new one.
    ///
    /// # Panics
    /// If `op` doesn't take so many operands.
    pub fn atomic(node: usize, op: Op, target: usize, address: u64, operands: &[u64]) -> Self {
        assert!(op.is_atomic() && operands.len() == op.operands(), "`{op}` with {operands:?}");
        let data = operands.iter().flat_map(|operand| operand.to_le_bytes()).collect();
        Self { data, ..Self::new(node, op, target, address, ATOMIC_BYTES) }
    }

    pub fn fence(node: usize) -> Self {
        Self::new(node, Op::Fence, 0, 0, 0)
    }

    /// This row, issued in `cycle` or later.
    pub fn at(self, cycle: u64) -> Self {
        Self { cycle, ..self }
    }

    /// This row under a region's key.
    pub fn with_key(self, key: u8) -> Self {
        Self { key, ..self }
    }

    /// This row with these bytes, and their length.
    pub fn with_data(self, data: &[u8]) -> Self {
        Self { length: data.len(), data: data.into(), ..self }
    }

    /// Why a file's row can't have this `data`.
    pub(crate) fn check_data(&self) -> Result<(), String> {
        let Self { op, length, data, .. } = self;
        if op.is_atomic() {
            return self.check_atomic();
        }
        if *op == Op::Barrier && !data.is_empty() {
            return Err("`data` has bytes, and a barrier takes none".into());
        }
        if data.is_empty() && *op == Op::Reflect {
            return Err("`data` is missing: a reflect names the bytes that it expects".into());
        }
        if *op == Op::Read && !data.is_empty() && data.len() != *length {
            return Err("`data` has bytes, and a read takes none".into());
        }
        if !data.is_empty() && data.len() != *length {
            return Err(format!("`data` has {} bytes, and `length` is {length}", data.len()));
        }
        Ok(())
    }

    fn check_atomic(&self) -> Result<(), String> {
        let Self { op, address, length, data, .. } = self;
        let bytes = length * op.operands();
        let operands = match op {
            Op::CompareSwap => "the expected value and the new one, each",
            _ => "its operand,",
        };
        Err(if ![HALF_ATOMIC_BYTES, ATOMIC_BYTES].contains(length) {
            format!("`length` is {length}, and `{op}` acts on {ATOMIC_BYTES} bytes, or on 4")
        } else if !self.is_aligned_atomic() {
            format!("`address` is {address:#x}, and `{op}` needs a multiple of {length}")
        } else if data.len() != bytes {
            let given = data.len();
            format!(
                "`data` has {given} bytes, and `{op}` takes {bytes} bytes: {operands} low byte first"
            )
        } else {
            return Ok(());
        })
    }

    /// Whether it names an aligned word or half of one, as an atomic must.
    pub(crate) fn is_aligned_atomic(&self) -> bool {
        [HALF_ATOMIC_BYTES, ATOMIC_BYTES].contains(&self.length)
            && self.address.is_multiple_of(self.length as u64)
    }

    /// Why a node of this configuration can't issue it.
    pub(crate) fn check_fits(&self, config: &Config) -> Result<(), String> {
        let Self { op, address, length, .. } = self;
        if op.is_reduction() {
            return self.check_reduction(config).and(self.check_format(config));
        }
        Err(if *length > config.max_length {
            format!("`length` is {length}, and the configuration's most is {}", config.max_length)
        } else if address >> config.address_bits != 0 {
            let bits = config.address_bits;
            format!("`address` is {address:#x}, and the configuration has {bits} address bits")
        } else if op.reflects() && config.guards == 0 {
            format!("`{op}` needs guards, and the configuration has none")
        } else if op.is_atomic() && !config.atomics {
            format!("`{op}` needs atomics, and the configuration has none")
        } else {
            return Ok(());
        })
    }

    /// The bytes that its command carries. `draw` fills those that the row leaves open.
    pub(crate) fn payload(&self, draw: impl FnOnce(&mut [u8])) -> Vec<u8> {
        let mut data = self.data.clone();
        if data.is_empty() && self.op != Op::Read {
            let operands = self.length * self.op.operands();
            data.resize(if self.op.is_atomic() { operands } else { self.length }, 0);
            draw(&mut data);
        }
        data
    }

    /// The addresses that it names.
    pub(crate) fn range(&self) -> std::ops::Range<u64> {
        self.address..self.address + self.length as u64
    }

    /// The aligned words that it touches.
    pub(crate) fn words(&self) -> usize {
        let skipped = if self.op.is_reduction() { 0 } else { self.address as usize % 8 };
        (skipped + self.length).div_ceil(8)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { node, op, target, address, length, .. } = self;
        match op {
            Op::Barrier => write!(f, "node {node}'s {op} in group {target}"),
            _ if op.is_reduction() => {
                write!(f, "node {node}'s {op} of {length} B in group {target}")
            }
            _ => write!(f, "node {node}'s {op} of {length} B at {address:#x} in node {target}"),
        }
    }
}
