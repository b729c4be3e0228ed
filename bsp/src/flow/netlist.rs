//! A netlist as yosys and nextpnr write it, and the readable names of its registers.

use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

#[derive(Deserialize)]
pub struct Netlist {
    modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
struct Module {
    cells: BTreeMap<String, Cell>,
    netnames: BTreeMap<String, Net>,
}

#[derive(Deserialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    port_directions: BTreeMap<String, String>,
    connections: BTreeMap<String, Vec<Value>>,
}

#[derive(Deserialize)]
struct Net {
    bits: Vec<Value>,
}

impl Cell {
    /// The nets at its ports of one direction, `input` or `output`. Constants are left out.
    pub fn nets<'a>(&'a self, direction: &'a str) -> impl Iterator<Item = u64> + 'a {
        let ports = self.port_directions.iter().filter(move |(_, way)| *way == direction);
        ports.filter_map(|(port, _)| self.connections.get(port)).flatten().filter_map(Value::as_u64)
    }
}

impl Netlist {
    /// The design itself. The other modules are the family's primitives, and hold next to nothing.
    fn top(&self) -> Option<&Module> {
        self.modules.values().max_by_key(|module| module.cells.len())
    }

    pub fn cells(&self) -> impl Iterator<Item = (&str, &Cell)> {
        self.top().into_iter().flat_map(|top| &top.cells).map(|(name, cell)| (&**name, cell))
    }

    /// A name for each cell. A register has that of the net which it drives, and any other its own.
    pub fn names(&self) -> HashMap<&str, &str> {
        let nets = self.top().into_iter().flat_map(|top| &top.netnames);
        let mut net_names: HashMap<u64, &str> = HashMap::new();
        for (name, net) in nets.filter(|(name, _)| !name.contains('$')) {
            for bit in net.bits.iter().filter_map(Value::as_u64) {
                net_names.entry(bit).or_insert(name);
            }
        }
        let driven = |cell: &Cell| {
            let output = ["Q", "O"].iter().find_map(|port| cell.connections.get(*port)?.first())?;
            net_names.get(&output.as_u64()?).copied()
        };
        self.cells().map(|(name, cell)| (name, driven(cell).unwrap_or(name))).collect()
    }
}

/// The register or memory that a bit or a cell belongs to, as in `egress.queue0.cells` for
/// `egress.queue0.cells.0.3$RAMW_SLICE`, or `count` for `count[2]`.
pub fn register_of(name: &str) -> &str {
    let mut name = name.split(['[', '$']).next().filter(|it| !it.is_empty()).unwrap_or(name);
    while let Some((before, last)) = name.rsplit_once('.')
        && last.bytes().all(|byte| byte.is_ascii_digit())
    {
        name = before;
    }
    name
}
