//! What an atomic may write, and what it must return.

use super::Failure;
use super::flight::Flight;
use crate::Op;
use crate::sparse::word_of;

/// The first eight bytes at most, low byte first.
fn value_of(bytes: &[u8]) -> u64 {
    word_of(0, bytes, 0)
}

impl Flight<'_> {
    /// The atomic's own bytes of a word of the memory.
    fn own_part(&self, word: u64) -> u64 {
        word >> (8 * (self.row.address % 8)) & self.largest()
    }

    fn largest(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.row.length.clamp(1, 8))
    }

    /// The value that this atomic leaves where it finds `old`, if it writes at all.
    fn successor(&self, old: u64) -> Option<u64> {
        let operand =
            |index: usize| value_of(&self.data[index * self.row.length..]) & self.largest();
        match self.row.op {
            Op::FetchAdd => Some(old.wrapping_add(operand(0)) & self.largest()),
            Op::CompareSwap => (old == operand(0)).then(|| operand(1)),
            _ => Some(operand(0)),
        }
    }

    /// Takes a word that entered the memory under this atomic's name, and replaced `old`. Whatever the
    /// node read earlier, it must follow from `old`, or something came between the read and the write.
    pub fn replace(
        &mut self,
        cycle: u64,
        (address, strobe, data): (u64, u8, u64),
        old: u64,
    ) -> Result<(), Failure> {
        let (old, data) = (self.own_part(old), self.own_part(data));
        let expected = match self.successor(old) {
            _ if self.replaced.is_some() => "one write".into(),
            _ if (address, strobe) != (self.row.address & !7, self.strobe(0)) => {
                "its own whole word".into()
            }
            None => format!("no write, as the memory holds {old:#x}"),
            Some(new) if new != data => format!("{new:#x}, as the memory holds {old:#x}"),
            Some(_) => {
                (self.replaced, self.placed) = (Some(old), Some(cycle));
                return Ok(());
            }
        };
        let actual = format!("{data:#x} was written at {address:#x}, with strobes {strobe:08b}");
        Err(self.failure(cycle, expected, actual))
    }

    /// It must return the word that it replaced, or else one that was there and called for no write.
    pub fn check_old_value(&self, cycle: u64, held: u64) -> Result<(), Failure> {
        let (returned, held) = (value_of(&self.returned) & self.largest(), self.own_part(held));
        let was_held = self.earlier_words.iter().any(|&word| self.own_part(word) == returned);
        let expected = match self.replaced {
            Some(old) if old != returned => format!("the word that it replaced, {old:#x}"),
            None if self.successor(returned).is_some() => "a write before `ok`".into(),
            None if returned != held && !was_held => {
                format!("a word that the memory held, such as {held:#x}")
            }
            _ => return Ok(()),
        };
        Err(self.failure(cycle, expected, format!("`ok`, with the old value {returned:#x}")))
    }
}
