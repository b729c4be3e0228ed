//! A small table with don't-cares.

use crate::prelude::*;
use std::collections::BTreeSet;

/// Gives the value of each key that it lists, and nonsense for any other.
///
/// Each bit of the value is read from the fewest bits of the key that decide it. Synthesis can't find
/// those, as it doesn't know which keys never come.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct SparseRom<const K: usize, const V: usize> {
    pub key: Signal<In, Word<K>>,
    pub value: Signal<Out, Word<V>>,
    _columns: Vec<Column>,
}

/// One bit of the value: a mask of the key's bits, and the keys under that mask for which it is set.
struct Column {
    mask: u64,
    ones: BTreeSet<u64>,
}

impl Column {
    fn new(entries: &[(usize, usize)], bit: usize, key_bits: usize) -> Self {
        let keys = |mask: u64, level: usize| {
            let rows = entries.iter().filter(move |(_, value)| value >> bit & 1 == level);
            rows.map(move |(key, _)| *key as u64 & mask)
        };
        let decides = |mask: &u64| keys(*mask, 1).all(|one| keys(*mask, 0).all(|zero| zero != one));
        let mask = (0..1 << key_bits).filter(decides).min_by_key(|mask| mask.count_ones());
        let mask = mask.expect("each key has one value");
        Self { mask, ones: keys(mask, 1).collect() }
    }
}

impl<const K: usize, const V: usize> SparseRom<K, V> {
    /// A table of these keys and values.
    pub fn new(entries: &[(usize, usize)]) -> Self {
        Self {
            _columns: (0..V).map(|bit| Column::new(entries, bit, K)).collect(),
            ..Self::default()
        }
    }
}

impl<const K: usize, const V: usize> Logic for SparseRom<K, V> {
    fn update(&mut self) {
        let key = self.key.val().get();
        let is_set = |column: &Column| u64::from(column.ones.contains(&(key & column.mask)));
        let value = self._columns.iter().rev().fold(0, |value, column| value << 1 | is_set(column));
        self.value.next = Word::new(value);
    }

    fn connect(&mut self) {
        self.value.connect();
    }

    fn hdl(&self) -> Verilog {
        let assignment = |(bit, Column { mask, ones }): (usize, &Column)| {
            let terms = ones.iter().map(|one| format!("(key & {K}'h{mask:x}) == {K}'h{one:x} || "));
            format!("assign value[{bit}] = {}1'b0;\n", terms.collect::<String>())
        };
        let code = self._columns.iter().enumerate().map(assignment).collect();
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}
