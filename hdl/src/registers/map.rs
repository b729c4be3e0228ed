//! The terms in which registers are described.

use serde::Serialize;

/// Every register of one core. It serializes as the JSON file of `edm verilog`.
#[derive(Debug, Serialize)]
pub struct Map {
    pub(super) core: &'static str,
    pub(super) groups: Vec<Group>,
}

/// Registers that belong together. A group with a `stride` is there `count` times.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Group {
    pub name: &'static str,
    pub meaning: &'static str,
    pub count: usize,
    pub stride: usize,
    pub registers: Vec<Register>,
    #[serde(skip)]
    next: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Access {
    ReadWrite,
    ReadOnly,
    Counter,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Register {
    pub name: String,
    /// In bytes, in the first of its group.
    pub address: usize,
    pub access: Access,
    pub fields: Vec<Field>,
    /// The input that is high for a cycle after each write.
    #[serde(skip)]
    pub strobe: Option<&'static str>,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Field {
    pub name: &'static str,
    pub low: usize,
    pub width: usize,
    pub meaning: String,
    #[serde(rename = "value", skip_serializing_if = "Origin::varies")]
    pub origin: Origin,
}

/// What a field shows, sets or counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Origin {
    /// A pin, from this bit up. An `@` in its name is the name of the group, and a `#` its index.
    Pin(&'static str, usize),
    /// An input that stays a port of the core, and that the field only shows.
    Strap(&'static str),
    /// The bit of a pin that has the index of the group.
    BitOf(&'static str),
    Constant(u32),
}

impl Origin {
    fn varies(&self) -> bool {
        !matches!(self, Self::Constant(_))
    }
}

impl From<&'static str> for Origin {
    fn from(pin: &'static str) -> Self {
        Self::Pin(pin, 0)
    }
}

/// The name of the field in a register that has no other.
pub(super) const VALUE: &str = "value";

pub(super) fn field(
    name: &'static str,
    low: usize,
    width: usize,
    origin: impl Into<Origin>,
    meaning: &str,
) -> Field {
    Field { name, low, width, meaning: meaning.into(), origin: origin.into() }
}

impl Group {
    pub fn new(name: &'static str, address: usize, meaning: &'static str) -> Self {
        Self { name, meaning, count: 1, stride: 0, registers: vec![], next: address }
    }

    pub fn times(self, count: usize, stride: usize) -> Self {
        Self { count, stride, ..self }
    }

    /// Puts the next register here, instead of after the last.
    pub fn at(self, next: usize) -> Self {
        Self { next, ..self }
    }

    pub fn add(mut self, access: Access, name: &str, fields: impl Into<Vec<Field>>) -> Self {
        let (name, address, fields) = (name.into(), self.next, fields.into());
        self.registers.push(Register { name, address, access, fields, strobe: None });
        self.next += 4;
        self
    }

    /// Takes the last register out again unless the core has it. Its address stays free.
    pub fn only_if(mut self, is_present: bool) -> Self {
        self.registers.pop_if(|_| !is_present);
        self
    }

    /// A register that does something when it is written.
    pub fn command(self, name: &str, strobe: &'static str, fields: impl Into<Vec<Field>>) -> Self {
        let mut group = self.add(Access::ReadWrite, name, fields);
        group.registers.last_mut().expect("it was just added").strobe = Some(strobe);
        group
    }

    pub fn constant(self, name: &str, value: usize, meaning: &str) -> Self {
        let value = Origin::Constant(value as u32);
        self.add(Access::ReadOnly, name, [field(VALUE, 0, 32, value, meaning)])
    }

    pub fn counter(self, name: &str, pin: impl Into<Origin>, meaning: &str) -> Self {
        self.add(Access::Counter, name, [field(VALUE, 0, 32, pin, meaning)])
    }

    /// These `bits` of a pin that has more than 32, as `NAME_lo` and `NAME_hi`.
    pub fn wide(
        self,
        access: Access,
        name: &str,
        pin: &'static str,
        bits: std::ops::Range<usize>,
        meaning: &str,
    ) -> Self {
        let low = field(VALUE, bits.start, 32 - bits.start, Origin::Pin(pin, bits.start), meaning);
        let rest = format!("Its bits {}:32", bits.end - 1);
        let high = field(VALUE, 0, bits.end - 32, Origin::Pin(pin, 32), &rest);
        self.add(access, &format!("{name}_lo"), [low]).add(access, &format!("{name}_hi"), [high])
    }

    /// Gives the `NAME_lo` of the last [`Group::wide`] a field for the bits of its pin below `bits`.
    pub fn with_low_bits(mut self, name: &'static str, meaning: &str) -> Self {
        let at = self.registers.len() - 2;
        let fields = &mut self.registers[at].fields;
        let Origin::Pin(pin, width) = fields[0].origin else { unreachable!("it shows a pin") };
        fields.push(field(name, 0, width, pin, meaning));
        self
    }
}

impl Field {
    pub(super) fn mask(&self) -> u32 {
        (u32::MAX >> (32 - self.width)) << self.low
    }
}

/// One register of the hardware: a register of a group, and which of the group's repeats.
pub(crate) struct Cell<'a> {
    pub group: &'static str,
    pub register: &'a Register,
    pub index: usize,
    pub address: usize,
}

impl Map {
    /// The cells of one kind.
    pub(crate) fn bank(&self, access: Access) -> Vec<Cell<'_>> {
        let mut cells = vec![];
        for group in &self.groups {
            for index in 0..group.count {
                let registers = group.registers.iter().filter(|register| register.access == access);
                cells.extend(registers.map(|register| Cell {
                    group: group.name,
                    register,
                    index,
                    address: register.address + index * group.stride,
                }));
            }
        }
        cells
    }
}
