//! A workload's CSV file.

use super::file::{LAST_CYCLE, LAST_NODE, Refusal};
use super::text::{lowercase, records, top_rows};
use super::{LONGEST, Op, Row, Workload, cell};
use crate::input::quoted;
use csv::StringRecord;
use std::ops::RangeInclusive;

const LAST_ADDRESS: u64 = (1 << 40) - 1;

/// The last column may be left out.
const COLUMNS: [&str; 7] = ["cycle", "node", "op", "target", "address", "length", "data"];
/// A further column, for those who set regions.
const KEY: &str = "key";

/// Whether a row near the top looks like a workload's header.
pub fn has_header(text: &str) -> bool {
    let names =
        |record| lowercase(&record).iter().filter(|name| COLUMNS.contains(&&***name)).count();
    top_rows(text).any(|(.., record)| names(record) > 2)
}

pub fn parse(name: &str, text: &str) -> Result<Workload, Refusal> {
    let header = Header::find(text)?;
    let mut workload = Workload::default();
    let warning = |line, text: &str| format!("{name}:{line}: {text}");
    for unknown in header.unknown_columns().take(10) {
        let text = format!("the column {} is ignored", quoted(unknown));
        workload.warnings.push(warning(header.line, &text));
    }
    let mut has_warned = false;
    for (line, record) in records(text, header.delimiter).filter(|(line, _)| *line > header.line) {
        if lowercase(&record) == header.names {
            continue;
        }
        let mut row = header.row(&record).map_err(|cause| (line, cause))?;
        if row.op == Op::Read && !std::mem::take(&mut row.data).is_empty() && !has_warned {
            let text = "a read's data is ignored; a reflect checks what a memory holds";
            workload.warnings.push(warning(line, text));
            has_warned = true;
        }
        workload.push(line, row)?;
    }
    Ok(workload)
}

struct Header {
    line: usize,
    delimiter: u8,
    names: Vec<String>,
}

impl Header {
    /// The row near the top that has most of the columns' names, under any delimiter.
    fn find(text: &str) -> Result<Self, Refusal> {
        let candidates = top_rows(text).map(|(delimiter, line, record)| Self {
            line,
            delimiter,
            names: lowercase(&record),
        });
        let expected = format!("a workload starts with the header `{}`", COLUMNS.join(","));
        let best = candidates.min_by_key(|header| header.missing_columns().count());
        let header = best.ok_or_else(|| (1, format!("the file is empty; {expected}")))?;
        let missing: Vec<_> = header.missing_columns().collect();
        let is_twice =
            |column: &&str| header.names.iter().filter(|name| name == column).count() > 1;
        let cause = match (&missing[..], COLUMNS.into_iter().chain([KEY]).find(is_twice)) {
            ([], None) => return Ok(header),
            ([], Some(column)) => format!("the header has the column `{column}` twice"),
            _ if missing.len() >= COLUMNS.len() - 2 => format!("no header; {expected}"),
            ([column, ..], _) => format!("the header lacks the column `{column}`; {expected}"),
        };
        Err((header.line, cause))
    }

    fn missing_columns(&self) -> impl Iterator<Item = &'static str> {
        let required = COLUMNS.into_iter().take(COLUMNS.len() - 1);
        required.filter(|column| !self.names.iter().any(|name| name == column))
    }

    fn unknown_columns(&self) -> impl Iterator<Item = &str> {
        let names = self.names.iter().map(String::as_str);
        names.filter(|name| !name.is_empty() && !COLUMNS.contains(name) && *name != KEY)
    }

    fn row(&self, record: &StringRecord) -> Result<Row, String> {
        if let Some(extra) = record.iter().skip(self.names.len()).find(|cell| !cell.is_empty()) {
            return Err(format!("{} stands beyond the header's last column", quoted(extra)));
        }
        let text = |column: &str| {
            let index = self.names.iter().position(|name| name == column);
            index.and_then(|index| record.get(index)).unwrap_or_default()
        };
        let about = |column: &str, cause: String| match text(column) {
            "" => format!("`{column}` is missing"),
            text => format!("`{column}` {} {cause}", quoted(text)),
        };
        let number = |column: &str, range: RangeInclusive<u64>| {
            let number = cell::number(text(column), range, self.delimiter == b',');
            number.map_err(|cause| about(column, cause))
        };
        let cycle = number("cycle", 0..=LAST_CYCLE)?;
        let node = number("node", 0..=LAST_NODE)? as usize;
        let op = cell::op(text("op")).map_err(|cause| about("op", cause))?;
        if op == Op::Fence {
            return Ok(Row::fence(node).at(cycle));
        }
        let target = number("target", 0..=LAST_NODE)? as usize;
        let address = match op {
            _ if op.is_reduction() && text("address").is_empty() => 0,
            Op::Broadcast => number("address", 0..=LAST_NODE)
                .map_err(|cause| format!("{cause}: a broadcast's is the node that sends"))?,
            _ => number("address", 0..=LAST_ADDRESS)?,
        };
        let length = match op {
            Op::Barrier => 0,
            _ => number("length", 1..=LONGEST as u64)? as usize,
        };
        let data = cell::bytes(text("data")).map_err(|cause| about("data", cause))?;
        let key = if text(KEY).is_empty() { 0 } else { number(KEY, 0..=u8::MAX.into())? as u8 };
        let row = Row { cycle, node, op, target, address, length, key, data };
        row.check_data().map(|()| row)
    }
}
