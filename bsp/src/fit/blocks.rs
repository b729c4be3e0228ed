//! The area of each block of a core.

use crate::flow::{Cell, Netlist, Part, register_of};
use crate::report::Area;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};

/// What one block takes, with the blocks inside it.
///
/// Synthesis merges logic across blocks, so a LUT counts for the block whose register it feeds. A block
/// with no register, such as a crossbar, thus shows in those that it feeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BlockArea {
    /// Its path. Numbered instances are added up, as in `ports*.ingress`.
    pub name: String,
    pub lut4s: usize,
    pub flip_flops: usize,
}

/// The areas of the blocks below the instance `core`, in the order of their paths.
pub fn block_areas(netlist: &Netlist, part: &Part) -> Vec<BlockArea> {
    let luts = |cell: &Cell| match &*cell.kind {
        kind if kind == part.lut => 1,
        kind => 2 * usize::from(kind == part.double_lut),
    };
    let is_logic = |cell: &Cell| luts(cell) > 0 || cell.kind == "SB_CARRY";
    let mut loads: HashMap<u64, (&str, &Cell)> = HashMap::new();
    for (name, cell) in netlist.cells() {
        loads.extend(cell.nets("input").map(|net| (net, (name, cell))));
    }
    let names = netlist.names();
    let mut areas: BTreeMap<String, BlockArea> = BTreeMap::new();
    for (name, cell) in netlist.cells() {
        let load = |(_, cell): &(&str, &Cell)| {
            let mut outputs = cell.nets("output").filter(|_| is_logic(cell));
            outputs.find_map(|net| loads.get(&net).copied())
        };
        let (owner, _) =
            std::iter::successors(Some((name, cell)), load).last().unwrap_or((name, cell));
        let Some(register) = register_of(names[owner]).strip_prefix("core.") else { continue };
        let is_flip_flop = cell.kind.starts_with(part.flip_flop.trim_end_matches('*'));
        let mut path = String::new();
        for block in register.rsplit_once('.').into_iter().flat_map(|(blocks, _)| blocks.split('.'))
        {
            let stem = block.trim_end_matches(|c: char| c.is_ascii_digit());
            let (dot, star) =
                (if path.is_empty() { "" } else { "." }, if stem == block { "" } else { "*" });
            path += &format!("{dot}{stem}{star}");
            let area = areas.entry(path.clone()).or_default();
            area.lut4s += luts(cell);
            area.flip_flops += usize::from(is_flip_flop);
        }
    }
    areas.into_iter().map(|(name, area)| BlockArea { name, ..area }).collect()
}

/// What `whole` has beside the outermost of these blocks.
pub fn rest(whole: &Area, blocks: &[&BlockArea]) -> BlockArea {
    let outermost = || blocks.iter().filter(|block| !block.name.contains('.'));
    BlockArea {
        name: "(the rest, and what feeds the ports)".into(),
        lut4s: whole.lut4s.saturating_sub(outermost().map(|block| block.lut4s).sum()),
        flip_flops: whole
            .flip_flops
            .saturating_sub(outermost().map(|block| block.flip_flops).sum()),
    }
}

impl Display for BlockArea {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "  {:7}  {:10}  {}", self.lut4s, self.flip_flops, self.name)
    }
}
