//! A file of operations, in either format.

use super::{Row, table, trace};
use crate::input::{self, bad};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::Path;

const LARGEST_FILE_MIB: u64 = 64;
pub const MOST_ROWS: usize = 1_000_000;
/// The bytes that all rows may move together.
pub const MOST_BYTES: usize = 1 << 30;
pub const LAST_CYCLE: u64 = 100_000_000;
pub const LAST_NODE: u64 = 1023;

/// A line, and what is wrong with it.
pub type Refusal = (usize, String);

/// The rows of a file.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Workload {
    pub rows: Vec<Row>,
    /// The line on which each row starts, from 1.
    pub lines: Vec<usize>,
    pub warnings: Vec<String>,
    /// The rows are a trace's messages: they need [`Workload::place`], and may need to be cut into transfers.
    pub is_trace: bool,
    bytes: usize,
}

impl Workload {
    pub(super) fn of_trace() -> Self {
        Self { is_trace: true, ..Self::default() }
    }

    /// Gives a trace's messages, which name no address, aligned ones: end to end in each target, and
    /// from 0 again when the next would pass `memory` bytes.
    #[doc(hidden)]
    pub fn place(&mut self, memory: u64) {
        let mut ends = BTreeMap::new();
        for row in &mut self.rows {
            let end = ends.entry(row.target).or_insert(0);
            row.address = if *end + row.length as u64 <= memory { *end } else { 0 };
            *end = row.range().end.next_multiple_of(8);
        }
    }

    pub(super) fn push(&mut self, line: usize, row: Row) -> Result<(), Refusal> {
        self.bytes += row.length;
        if self.rows.len() == MOST_ROWS || self.bytes > MOST_BYTES {
            return Err((line, format!("a workload has {MOST_ROWS} rows and 1 GiB at most")));
        }
        self.rows.push(row);
        self.lines.push(line);
        Ok(())
    }
}

/// Reads a workload or a trace.
pub fn load(path: &Path) -> Result<Workload> {
    parse(&path.display().to_string(), &input::read(path, LARGEST_FILE_MIB)?)
}

/// Reads the bytes of a workload or a trace. Each error and warning starts with `name` and the line.
pub fn parse(name: &str, bytes: &[u8]) -> Result<Workload> {
    let text = input::text(name, bytes, "CSV")?;
    let workload = match trace::Layout::find(&text).filter(|_| !table::has_header(&text)) {
        Some(layout) => layout.parse(name, &text),
        None => table::parse(name, &text),
    };
    workload.map_err(|(line, cause)| bad(format!("{name}:{line}: {cause}")))
}
