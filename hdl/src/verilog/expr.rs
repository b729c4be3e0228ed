//! Expressions that know their width, and print as Verilog of exactly that width.

use std::collections::BTreeSet;
use std::fmt;

/// Some bits of a declared signal.
#[derive(Clone, Debug, PartialEq)]
pub struct Bits {
    pub name: String,
    pub declared: usize,
    pub low: usize,
    pub width: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// With no width, a literal that has yet to meet an operand. A label is printed as a comment.
    Number {
        value: u128,
        width: Option<usize>,
        label: Option<String>,
    },
    Bits(Bits),
    /// Zeros above an operand, up to a width.
    Extend(Box<Expr>, usize),
    /// One bit, repeated to a width.
    Fill(Box<Expr>, usize),
    /// The low bits of an operand. Verilog can't slice an expression, so a function does.
    Low(Box<Expr>, usize),
    Unary(&'static str, Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
}

const TESTS: [&str; 8] = ["==", "!=", "<", "<=", ">", ">=", "&&", "||"];

pub fn ones(width: usize) -> u128 {
    u128::MAX.checked_shr(128usize.saturating_sub(width) as u32).unwrap_or(0)
}

impl Expr {
    pub fn number(value: u128, width: Option<usize>) -> Self {
        Self::Number { value: value & width.map_or(u128::MAX, ones), width, label: None }
    }

    pub fn value(&self) -> Option<u128> {
        if let Self::Number { value, .. } = self { Some(*value) } else { None }
    }

    pub fn width(&self) -> Option<usize> {
        match self {
            Self::Number { width, .. } => *width,
            Self::Bits(bits) => Some(bits.width),
            Self::Extend(_, width) | Self::Fill(_, width) | Self::Low(_, width) => Some(*width),
            Self::Unary("~", operand) => operand.width(),
            Self::Binary(left, op, _) if !TESTS.contains(op) => left.width(),
            Self::Unary(..) | Self::Binary(..) => Some(1),
        }
    }

    /// The same value cut or extended with zeros.
    pub fn resize(self, to: usize) -> Self {
        match self {
            same if same.width() == Some(to) => same,
            Self::Number { value, label, .. } => Self::Number {
                value: value & ones(to),
                width: Some(to),
                label: label.filter(|_| value <= ones(to)),
            },
            Self::Extend(operand, _) => operand.resize(to),
            narrow if narrow.width() < Some(to) => Self::Extend(narrow.into(), to),
            Self::Bits(bits) => Self::Bits(Bits { width: to, ..bits }),
            Self::Fill(bit, _) => Self::Fill(bit, to),
            Self::Low(operand, _) => Self::Low(operand, to),
            // The low bits of these depend on the low bits of their operands alone.
            Self::Unary(op, operand) => Self::unary(op, operand.resize(to)),
            Self::Binary(left, "<<", right) => Self::binary(left.resize(to), "<<", *right),
            Self::Binary(left, ">>", right) => match right.value() {
                Some(low) => left.slice(low as usize, to),
                None => Self::Low(Self::Binary(left, ">>", right).into(), to),
            },
            Self::Binary(left, op, right) => Self::binary(left.resize(to), op, right.resize(to)),
        }
    }

    /// `width` bits from `low` up, with zeros past the top.
    pub fn slice(self, low: usize, width: usize) -> Self {
        let left = self.width().unwrap_or(128).saturating_sub(low).min(width);
        let kept = match self {
            _ if left == 0 => Self::number(0, None),
            whole if low == 0 => whole,
            Self::Number { value, .. } => Self::number(value >> low, None),
            Self::Bits(bits) => Self::Bits(Bits { low: bits.low + low, width: left, ..bits }),
            Self::Extend(operand, _) => operand.slice(low, left),
            Self::Fill(bit, _) => Self::Fill(bit, left),
            Self::Unary(op, operand) => Self::unary(op, operand.slice(low, left)),
            Self::Binary(a, op @ ("&" | "|" | "^"), b) => {
                Self::binary(a.slice(low, left), op, b.slice(low, left))
            }
            other => {
                let shifted =
                    Self::Binary(other.into(), ">>", Self::number(low as u128, None).into());
                Self::Low(shifted.into(), left)
            }
        };
        kept.resize(width)
    }

    pub fn unary(op: &'static str, operand: Self) -> Self {
        match (op, operand) {
            ("~", Self::Number { value, width, .. }) => Self::number(!value, width),
            (_, Self::Number { value, width, .. }) => {
                let result = match op {
                    "|" => value != 0,
                    "&" => value == width.map_or(u128::MAX, ones),
                    _ => value.count_ones() % 2 == 1,
                };
                Self::number(result.into(), Some(1))
            }
            ("|" | "^", Self::Extend(operand, _)) => Self::unary(op, *operand),
            (_, operand) => Self::Unary(op, operand.into()),
        }
    }

    pub fn binary(left: Self, op: &'static str, right: Self) -> Self {
        let is_shift = matches!(op, "<<" | ">>");
        let mut width = if is_shift { left.width() } else { left.width().max(right.width()) };
        if let (Some(a), Some(b)) = (left.value(), right.value()) {
            return Self::number(fold(a, op, b), if TESTS.contains(&op) { Some(1) } else { width });
        }
        match (op, left.value(), right.value()) {
            ("&&", Some(0), _) | ("||", Some(1), _) | ("&&", _, Some(1)) | ("||", _, Some(0)) => {
                return left;
            }
            ("&&" | "||", Some(_), _) | ("&&" | "||", _, Some(_)) => return right,
            ("<<" | ">>", _, Some(0)) => return left,
            // Synthesis would send the flag through every stage of a shifter, and a flag is often late.
            ("<<", None, None) => {
                if let Self::Extend(flag, width) = &left
                    && flag.width() == Some(1)
                {
                    let place = Self::binary(Self::number(1, Some(*width)), op, right);
                    return Self::binary(Self::Fill(flag.clone(), *width), "&", place);
                }
                return Self::Binary(left.into(), op, right.into());
            }
            _ if is_shift => return Self::Binary(left.into(), op, right.into()),
            _ => {}
        }
        if TESTS.contains(&op) {
            // Compare only the bits that can be set.
            width = Some(left.significant().max(right.significant()));
        }
        let width = width.expect("an operand that is no number has a width");
        Self::Binary(left.resize(width).into(), op, right.resize(width).into())
    }

    fn significant(&self) -> usize {
        match self {
            Self::Number { value, .. } => (128 - value.leading_zeros() as usize).max(1),
            Self::Extend(operand, _) => operand.significant(),
            other => other.width().unwrap_or(1),
        }
    }

    /// Calls `visit` on this expression and all below it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        match self {
            Self::Number { .. } | Self::Bits(_) => {}
            Self::Extend(operand, _)
            | Self::Fill(operand, _)
            | Self::Low(operand, _)
            | Self::Unary(_, operand) => operand.walk(visit),
            Self::Binary(left, _, right) => {
                left.walk(visit);
                right.walk(visit);
            }
        }
    }

    /// Adds the definitions of the functions that this expression calls.
    pub fn functions(&self, found: &mut BTreeSet<String>) {
        self.walk(&mut |expr| {
            if let Self::Low(operand, width) = expr {
                let from = operand.width().unwrap_or(*width);
                let (name, top) = (format!("low{width}_of{from}"), width - 1);
                found.insert(format!(
                    "function [{top}:0] {name}(input [{}:0] all); {name} = all[{top}:0]; endfunction",
                    from - 1
                ));
            }
        });
    }

    /// The text, in parentheses unless it can stand beside `op` without.
    fn operand_of(&self, op: &str) -> String {
        match self {
            Self::Binary(_, own, _) if *own == op && !matches!(op, "==" | "!=") => self.to_string(),
            _ => self.grouped(),
        }
    }

    fn grouped(&self) -> String {
        match self {
            Self::Binary(..) | Self::Unary("|" | "&" | "^", _) => format!("({self})"),
            _ => self.to_string(),
        }
    }
}

fn fold(a: u128, op: &str, b: u128) -> u128 {
    let distance = b.min(128) as u32;
    match op {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "&" | "&&" => a & b,
        "|" | "||" => a | b,
        "^" => a ^ b,
        "<<" => a.checked_shl(distance).unwrap_or(0),
        ">>" => a.checked_shr(distance).unwrap_or(0),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        _ => (a >= b).into(),
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, declared, low, width } = self;
        match width {
            _ if width == declared => write!(f, "{name}"),
            1 => write!(f, "{name}[{low}]"),
            _ => write!(f, "{name}[{}:{low}]", low + width - 1),
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number { value, width, label } => {
                match width {
                    None => write!(f, "{value}"),
                    Some(1) => write!(f, "1'b{value}"),
                    Some(width) => write!(f, "{width}'h{value:x}"),
                }?;
                label.iter().try_for_each(|label| write!(f, " /* {label} */"))
            }
            Self::Bits(bits) => bits.fmt(f),
            Self::Extend(operand, width) => {
                write!(f, "{{{}'h0, {}}}", width - operand.width().unwrap_or(0), operand.grouped())
            }
            Self::Fill(bit, width) => write!(f, "{{{width}{{{bit}}}}}"),
            Self::Low(operand, width) => {
                write!(f, "low{width}_of{}({operand})", operand.width().unwrap_or(*width))
            }
            Self::Unary(op, operand) => {
                let op = if *op == "~" && operand.width() == Some(1) { "!" } else { op };
                match **operand {
                    Self::Unary(..) | Self::Binary(..) => write!(f, "{op}({operand})"),
                    _ => write!(f, "{op}{operand}"),
                }
            }
            Self::Binary(left, op, right) => {
                write!(f, "{} {op} {}", left.operand_of(op), right.grouped())
            }
        }
    }
}
