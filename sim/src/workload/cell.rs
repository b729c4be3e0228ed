//! The values in a workload's cells. Each error says what is wrong with the value.

use super::Op;
use std::ops::RangeInclusive;

pub(super) fn op(text: &str) -> Result<Op, String> {
    let name = text.to_lowercase().replace(['_', ' ', '\u{2010}', '\u{2011}', '\u{2013}'], "-");
    Op::all().find(|op| op.name() == name).ok_or_else(|| {
        let names: Vec<_> = Op::all().map(Op::name).collect();
        format!("is unknown; the operations are {}", names.join(", "))
    })
}

/// A whole number, in decimal or behind `0x` in hex. A spreadsheet's `4.0` and `65,536` pass, where
/// `comma_groups` says that a comma can't be a decimal mark.
pub fn number(text: &str, range: RangeInclusive<u64>, comma_groups: bool) -> Result<u64, String> {
    let plain = text.strip_prefix('+').unwrap_or(text).to_lowercase().replace('_', "");
    let (digits, radix) = match plain.strip_prefix("0x") {
        Some(hex) => (hex.into(), 16),
        None if plain.contains("e+") => (unscaled(&plain).unwrap_or_default(), 10),
        None => (ungrouped(&plain, comma_groups)?, 10),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err("is not a whole number from 0, such as 256 or 0x100".into());
    }
    let value = u64::from_str_radix(&digits, radix).ok().filter(|value| range.contains(value));
    value.ok_or_else(|| format!("must be from {} to {}", range.start(), range.end()))
}

/// The digits of `1.5e+06`. A spreadsheet rounds larger numbers when it writes them so.
fn unscaled(text: &str) -> Option<String> {
    let value: f64 = text.replace(',', ".").parse().ok()?;
    (value < 1e11).then(|| value.to_string())
}

fn ungrouped(text: &str, comma_groups: bool) -> Result<String, String> {
    let is_zero_fraction = |digits: &str| digits.len() != 3 && digits.bytes().all(|b| b == b'0');
    let whole = match text.rsplit_once(['.', ',']) {
        Some((whole, fraction)) if is_zero_fraction(fraction) => whole,
        _ => text,
    };
    let is_mark = |c: char| c.is_whitespace() || ",.'\u{2019}".contains(c);
    let groups: Vec<_> = whole.split(is_mark).collect();
    let in_threes =
        (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    if !in_threes {
        return Ok(whole.into());
    }
    if groups.len() == 2 && (whole.contains('.') || whole.contains(',') && !comma_groups) {
        return Err("could be thousands or a fraction; write it with digits alone".into());
    }
    Ok(groups.concat())
}

/// Bytes in hex, which may stand apart or behind `0x`.
pub fn bytes(text: &str) -> Result<Vec<u8>, String> {
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let digits = hex.chars().filter(|c| !c.is_whitespace() && !"_:".contains(*c));
    let digits: Option<Vec<_>> = digits.map(|digit| digit.to_digit(16)).collect();
    match digits.as_deref().map(<[u32]>::as_chunks) {
        Some((pairs, [])) => Ok(pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect()),
        Some(_) => Err("has an odd number of hex digits".into()),
        None => Err("is not hex bytes, such as deadbeef".into()),
    }
}
