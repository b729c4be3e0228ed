//! Reading the user's files, and refusing them.

use anyhow::Result;
use edm_bsp::BadInput;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

/// An error that the command line reports with exit status 2.
pub fn bad(message: impl Display) -> anyhow::Error {
    BadInput::new(message.to_string()).into()
}

/// Refuses an option whose value is out of range.
pub fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(bad(format!("{name} is {value}, and must be from {} to {}", range.start(), range.end())))
}

/// The bytes of a file of `most_mib` MiB or less.
pub fn read(path: &Path, most_mib: u64) -> Result<Vec<u8>> {
    let refuse = |cause: &dyn Display| bad(format_args!("{}: {cause}", path.display()));
    let too_large = || refuse(&format_args!("the file is larger than the limit of {most_mib} MiB"));
    let most = most_mib << 20;
    let file = File::open(path).map_err(|error| refuse(&error))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > most) {
        return Err(too_large());
    }
    // A pipe has no length, so the limit is applied again.
    let mut bytes = vec![];
    file.take(most + 1).read_to_end(&mut bytes).map_err(|error| refuse(&error))?;
    if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
}

/// The text of a file in some `format`, with `\n` for every line end and without invisible marks.
pub fn text(name: &str, bytes: &[u8], format: &str) -> Result<String> {
    let text = edm_bsp::decode_text(name, bytes, format)?.replace("\r\n", "\n");
    Ok(text.replace('\r', "\n").replace(['\u{feff}', '\u{200b}', '\u{1a}'], ""))
}

/// A count with its noun, as in `1 frame` and `2 frames`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The user's text, quoted, escaped and cut short for a message.
pub fn quoted(text: &str) -> String {
    const MOST: usize = 40;
    let start: String = text.chars().take(MOST).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// A size, written as `4096`, `0x1000` or `4KiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes(pub u64);

impl FromStr for Bytes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase().replace(['_', ' '], "");
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let scale: Option<u64> = match &text[digits.len()..] {
            "" | "b" => Some(1),
            "k" | "kib" => Some(1 << 10),
            "m" | "mib" => Some(1 << 20),
            "g" | "gib" => Some(1 << 30),
            "t" | "tib" => Some(1 << 40),
            _ => None,
        };
        let bytes = match text.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok(),
            None => scale.and_then(|scale| scale.checked_mul(digits.parse().ok()?)),
        };
        bytes.map(Self).ok_or("write a number of bytes, such as 4096, 0x1000, 4KiB, 16MiB or 1GiB")
    }
}
