//! A simulation's waveform, read back as the lanes of a picture.

use crate::picture::{Cell, Lane};
use anyhow::{Context, Result};
use edm_sim::{Cabled, Scenario, Simulation, Taps, WaveOptions};
use std::collections::HashMap;
use std::io::BufReader;

/// Cycles that are recorded after the last completion.
const TAIL: usize = 2;

/// The value of each signal in one cycle, by names such as `node0.cmd_valid`.
pub type Signals = HashMap<String, String>;

pub struct Waveform {
    pub cycles: Vec<Signals>,
}

impl Waveform {
    pub fn of(scenario: &Scenario) -> Result<Self> {
        let file = tempfile::NamedTempFile::new()?;
        let mut taps = Taps::default();
        taps.wave = Some((WaveOptions::default(), Box::new(file.reopen()?)));
        let mut simulation = Simulation::new(scenario, Cabled::new(scenario, taps)?);
        simulation.run()?;
        simulation.finish()?;

        let mut parser = vcd::Parser::new(BufReader::new(file));
        let mut names = HashMap::new();
        name_all(&parser.parse_header()?.items, "", &mut names);
        let (mut now, mut cycles) = (Signals::new(), vec![]);
        for command in parser {
            let (code, value) = match command? {
                vcd::Command::ChangeScalar(code, value) => (code, value.to_string()),
                vcd::Command::ChangeVector(code, value) => (code, value.to_string()),
                vcd::Command::ChangeString(code, value) => (code, value),
                _ => continue,
            };
            if names[&code] == "view.clk" && value == "0" {
                cycles.push(now.clone());
            }
            now.insert(names[&code].clone(), value);
        }
        Ok(Self { cycles })
    }

    /// Keeps the cycles from the one before `first` rises until shortly after `last` has fallen for good.
    pub fn between(mut self, first: &str, last: &str) -> Result<Self> {
        let start = self.cycles.iter().position(|signals| signals[first] == "1");
        let end = self.cycles.iter().rposition(|signals| signals[last] == "1");
        self.cycles.truncate(end.with_context(|| format!("{last} stays low"))? + TAIL);
        self.cycles.drain(..start.with_context(|| format!("{first} stays low"))?.saturating_sub(1));
        Ok(self)
    }

    pub fn lane(&self, name: &str, note: &str, cell: impl FnMut(&Signals) -> Cell) -> Lane {
        Lane { name: name.into(), note: note.into(), cells: self.cycles.iter().map(cell).collect() }
    }

    /// A pin of one bit.
    pub fn level(&self, core: &str, pin: &str) -> Lane {
        self.lane(pin, "", |signals| Cell::Level(signals[&format!("{core}.{pin}")] == "1"))
    }

    /// A bus, while its `valid` is high.
    pub fn bus(&self, core: &str, pin: &str, valid: &str, label: impl Fn(u64) -> String) -> Lane {
        self.lane(pin, "", |signals| {
            if signals[&format!("{core}.{valid}")] != "1" {
                return Cell::Blank;
            }
            let bits = &signals[&format!("{core}.{pin}")];
            Cell::Value(label(u64::from_str_radix(bits, 2).expect("the cores have no X")))
        })
    }

    /// The first word of a text that the waveform's view has for a node, while `valid` is high.
    pub fn word(&self, (name, note): (&str, &str), node: &str, text: &str, valid: &str) -> Lane {
        self.lane(name, note, |signals| {
            let mut words = signals[&format!("view.{node}.{text}")].split(',');
            match words.next() {
                Some(word) if signals[&format!("{node}.{valid}")] == "1" => {
                    Cell::Value(word.into())
                }
                _ => Cell::Blank,
            }
        })
    }
}

fn name_all(items: &[vcd::ScopeItem], path: &str, names: &mut HashMap<vcd::IdCode, String>) {
    for item in items {
        if let vcd::ScopeItem::Scope(scope) = item {
            name_all(&scope.items, &format!("{path}{}.", scope.identifier), names);
        } else if let vcd::ScopeItem::Var(signal) = item {
            names.insert(signal.code, format!("{path}{}", signal.reference));
        }
    }
}
