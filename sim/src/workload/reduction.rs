//! The reductions that a row can ask for, and what each should give.

use super::{Float, Op, Row};
use edm_hdl::prelude::Pack;
use edm_hdl::wire::{Element, MOST_GROUPS, Narrow, Operator, Terms};
use edm_hdl::{Config, Format};

impl Op {
    #[doc(hidden)]
    pub const REDUCTIONS: [Self; 13] = [
        Self::SumI32,
        Self::SumI64,
        Self::SumF32,
        Self::MinI32,
        Self::MinI64,
        Self::MaxI32,
        Self::MaxI64,
        Self::Broadcast,
        Self::Barrier,
        Self::SumBf16,
        Self::SumF16,
        Self::SumE4M3,
        Self::SumE5M2,
    ];

    /// The sum of floats of this format.
    pub fn sum_of(format: Format) -> Self {
        match format {
            Format::F32 => Self::SumF32,
            Format::Bf16 => Self::SumBf16,
            Format::F16 => Self::SumF16,
            Format::E4M3 => Self::SumE4M3,
            Format::E5M2 => Self::SumE5M2,
        }
    }

    /// The format that it sums, if it is a sum of floats.
    pub fn format(self) -> Option<Format> {
        Format::ALL.into_iter().find(|format| Self::sum_of(*format) == self)
    }

    pub fn is_reduction(self) -> bool {
        Self::REDUCTIONS.contains(&self)
    }

    /// The bytes of which its length is a multiple, if it is a reduction.
    pub fn element_bytes(self) -> usize {
        match self {
            Self::SumI32 | Self::MinI32 | Self::MaxI32 => 4,
            Self::SumI64 | Self::MinI64 | Self::MaxI64 => 8,
            _ => self.format().map_or(1, |format| Float(format).bytes()),
        }
    }

    /// The `address` of a row's command. A reduction has its operator there, and any root.
    pub(crate) fn command_address(self, address: u64) -> u64 {
        let (operator, element, root) = match self {
            Self::SumI32 => (Operator::Sum, Element::I32, 0),
            Self::SumI64 => (Operator::Sum, Element::I64, 0),
            Self::SumF32 => (Operator::Sum, Element::F32, 0),
            Self::SumBf16 => (Operator::Sum, Element::Narrow, Narrow::Bf16 as usize),
            Self::SumF16 => (Operator::Sum, Element::Narrow, Narrow::F16 as usize),
            Self::SumE4M3 => (Operator::Sum, Element::Narrow, Narrow::E4M3 as usize),
            Self::SumE5M2 => (Operator::Sum, Element::Narrow, Narrow::E5M2 as usize),
            Self::MinI32 => (Operator::Min, Element::I32, 0),
            Self::MinI64 => (Operator::Min, Element::I64, 0),
            Self::MaxI32 => (Operator::Max, Element::I32, 0),
            Self::MaxI64 => (Operator::Max, Element::I64, 0),
            Self::Broadcast => (Operator::Broadcast, Element::I32, address as usize),
            Self::Barrier => (Operator::Barrier, Element::I32, 0),
            _ => return address,
        };
        Terms { operator, element, root: root.into(), ..Terms::default() }.pack() as u64
    }

    /// A reduction's result on one switch, of the vectors of the members that give one, in rising order of node.
    #[doc(hidden)]
    pub fn result<'a>(self, vectors: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        self.result_over(&[vectors.into_iter().collect()])
    }

    /// The same over a tree, of those vectors leaf by leaf.
    #[doc(hidden)]
    pub fn result_over(self, leaves: &[Vec<&[u8]>]) -> Vec<u8> {
        if let Some(format) = self.format() {
            return Float(format).sum(leaves);
        }
        macro_rules! each {
            ($type:ty, $combine:expr, $so_far:ident, $next:ident) => {
                for (a, b) in $so_far.as_chunks_mut().0.iter_mut().zip($next.as_chunks().0) {
                    let (x, y) = (<$type>::from_le_bytes(*a), <$type>::from_le_bytes(*b));
                    *a = $combine(x, y).to_le_bytes();
                }
            };
        }
        let mut vectors = leaves.iter().flatten().copied();
        let mut result = vectors.next().unwrap_or_default().to_vec();
        for vector in vectors {
            match self {
                Self::SumI32 => each!(i32, i32::wrapping_add, result, vector),
                Self::SumI64 => each!(i64, i64::wrapping_add, result, vector),
                Self::MinI32 => each!(i32, i32::min, result, vector),
                Self::MinI64 => each!(i64, i64::min, result, vector),
                Self::MaxI32 => each!(i32, i32::max, result, vector),
                Self::MaxI64 => each!(i64, i64::max, result, vector),
                _ => {}
            }
        }
        result
    }
}

impl Row {
    /// A node's part in a reduction of `length` bytes. A broadcast's root is node 0.
    pub fn reduction(node: usize, op: Op, group: usize, length: usize) -> Self {
        let length = if op == Op::Barrier { 0 } else { length };
        Self::new(node, op, group, 0, length)
    }

    /// Whether this part of a reduction brings data.
    pub(crate) fn gives(&self) -> bool {
        match self.op {
            Op::Broadcast => self.address == self.node as u64,
            op => op != Op::Barrier,
        }
    }

    /// Why a node of this configuration denies this part of a reduction.
    pub(crate) fn check_reduction(&self, config: &Config) -> Result<(), String> {
        let Self { op, target, length, .. } = *self;
        let (plane, group, most) = (target / MOST_GROUPS, target % MOST_GROUPS, config.max_length);
        let element = op.element_bytes();
        Err(if config.groups == 0 {
            format!("`{op}` needs `groups`, and the configuration has none")
        } else if plane >= config.planes {
            format!(
                "`target` is group {target}, which would be on plane {plane}; each plane has \
                 {MOST_GROUPS} numbers, and the last plane is {}",
                config.planes - 1
            )
        } else if group >= config.groups {
            format!(
                "`target` is group {target}, and the configuration's `groups` is {}",
                config.groups
            )
        } else if op != Op::Barrier && !(1..=most).contains(&length) {
            format!("`length` is {length}, and the configuration's most is {most}")
        } else if !length.is_multiple_of(element) {
            format!("`length` is {length}, and `{op}` needs a multiple of {element}")
        } else {
            return Ok(());
        })
    }

    /// Why its reducer does.
    pub(crate) fn check_format(&self, config: &Config) -> Result<(), String> {
        self.op.format().filter(|format| !config.sums(*format)).map_or(Ok(()), |format| {
            let (op, name) = (self.op, Float(format).name());
            Err(format!("`{op}` needs \"{name}\" in the configuration's `formats`"))
        })
    }
}
