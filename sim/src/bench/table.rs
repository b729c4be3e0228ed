//! A bench's results, as Markdown and as JSON.

use super::plot::Plot;
use serde_json::{Map, Value, json};
use std::fmt;

/// How a column's values are printed. JSON has them unrounded.
#[derive(Clone, Copy)]
pub enum Format {
    Text,
    /// With so many decimals.
    Number(usize),
    Percent,
}

/// The key in JSON, the heading, and the format.
pub type Column = (&'static str, &'static str, Format);

pub struct Table {
    /// Its key in JSON.
    pub name: String,
    title: String,
    note: String,
    columns: &'static [Column],
    rows: Vec<Vec<Value>>,
    pub plots: Vec<Plot>,
    /// Rows that could not be measured. They fail the command, once all results are written.
    pub failed: Vec<String>,
}

impl Table {
    /// `note` says how to read it.
    pub fn new(name: &str, title: &str, note: &str, columns: &'static [Column]) -> Self {
        let [name, title, note] = [name, title, note].map(String::from);
        Self { name, title, note, columns, rows: vec![], plots: vec![], failed: vec![] }
    }

    /// Adds a row: an array with a value for each column.
    pub fn push(&mut self, row: Value) {
        match row {
            Value::Array(row) if row.len() == self.columns.len() => self.rows.push(row),
            _ => panic!("{row} is no row of {}", self.name),
        }
    }

    /// The numbers of two columns, named by their keys.
    pub fn points(&self, x: &str, y: &str) -> Vec<(f64, f64)> {
        let column = |key| self.columns.iter().position(|column| column.0 == key).expect("a key");
        let point = |row: &Vec<Value>| row[column(x)].as_f64().zip(row[column(y)].as_f64());
        self.rows.iter().filter_map(point).collect()
    }

    pub fn json(&self) -> Value {
        let keys = self.columns.iter().map(|column| column.0.to_string());
        let object = |row: &Vec<Value>| keys.clone().zip(row.clone()).collect::<Map<_, _>>();
        let rows: Vec<_> = self.rows.iter().map(object).collect();
        json!({ "title": self.title, "note": self.note, "rows": rows })
    }
}

fn cell(value: &Value, format: Format) -> String {
    match (value, value.as_f64(), format) {
        (Value::String(text), ..) => text.chars().flat_map(plain).collect(),
        (Value::Array(values), ..) => {
            values.iter().map(|value| cell(value, format)).collect::<Vec<_>>().join(", ")
        }
        (Value::Bool(yes), ..) => if *yes { "yes" } else { "no" }.into(),
        (_, Some(number), Format::Number(decimals)) => format!("{number:.decimals$}"),
        (_, Some(share), Format::Percent) => format!("{:.1}%", 100.0 * share),
        _ => String::new(),
    }
}

/// A character that neither a terminal nor Markdown acts on. A file's name may hold any.
fn plain(character: char) -> Vec<char> {
    match character {
        '\\' | '|' | '<' | '[' | '*' | '`' | '&' => vec!['\\', character],
        _ if character.is_control() => vec![char::REPLACEMENT_CHARACTER],
        _ => vec![character],
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "\n## {}\n\n{}\n", self.title, self.note)?;
        let mut lines = vec![String::from("|"); self.rows.len() + 2];
        for (index, &(_, heading, format)) in self.columns.iter().enumerate() {
            let cells: Vec<_> = self.rows.iter().map(|row| cell(&row[index], format)).collect();
            let width =
                cells.iter().map(|cell| cell.chars().count()).fold(heading.len(), usize::max);
            let is_text = matches!(format, Format::Text);
            let rule = format!("{:->width$}", if is_text { "-" } else { ":" });
            let texts = [heading, &rule].into_iter().chain(cells.iter().map(String::as_str));
            for (line, text) in lines.iter_mut().zip(texts) {
                *line += &if is_text {
                    format!(" {text:width$} |")
                } else {
                    format!(" {text:>width$} |")
                };
            }
        }
        lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
