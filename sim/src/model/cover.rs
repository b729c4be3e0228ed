//! What the model covers.

use super::Model;
use crate::input::bad;
use crate::{Op, Row, Scenario};
use anyhow::Result;
use std::fmt::Display;

fn refusal(what: impl Display) -> anyhow::Error {
    bad(format!("the model engine doesn't cover {what}; use --engine rtl or verilator"))
}

pub fn check(scenario: &Scenario) -> Result<()> {
    let (nodes, most) = (scenario.nodes, Model::MOST_NODES);
    if !(2..=most).contains(&nodes) {
        return Err(bad(format!("the model engine has 2 to {most} nodes, not {nodes}")));
    }
    let uses = [
        ("nodes with no switch", scenario.direct),
        ("Ethernet frames", !scenario.frames.is_empty()),
        ("protected regions", !scenario.regions.is_empty()),
        ("separate clocks", scenario.config.crossing),
        ("the bridge", scenario.config.bridge),
        ("reductions", scenario.config.groups > 0),
        ("several planes", scenario.config.planes > 1),
        ("a gearbox", scenario.config.gearbox),
        ("faults", !scenario.faults.is_empty()),
        ("memories that stall", scenario.memory_stall != 0.0),
        ("users that stall", scenario.user_stall != 0.0),
    ];
    if let Some((what, _)) = uses.iter().find(|(_, is_used)| *is_used) {
        return Err(refusal(what));
    }
    scenario.check_tiers()?;
    for (index, row) in scenario.rows.iter().enumerate() {
        if let Some(what) = uncovered(scenario, row) {
            return Err(refusal(format_args!("{what}, and row {index} is {row}")));
        }
    }
    Ok(())
}

fn uncovered(scenario: &Scenario, row: &Row) -> Option<String> {
    let memory = scenario.memory.min(1 << scenario.config.address_bits);
    let longest = scenario.config.max_length;
    match row.op {
        Op::Fence => None,
        op if op != Op::Read && op != Op::Write => Some(format!("`{op}`")),
        _ if row.key != 0 => Some("keys".into()),
        _ if row.target >= scenario.nodes => Some("a target that isn't there".into()),
        _ if !(1..=longest).contains(&row.length) => {
            Some(format!("a length outside 1 to {longest} B"))
        }
        _ if row.address.saturating_add(row.length as u64) > memory => {
            Some(format!("a range past the memory's {memory} B"))
        }
        _ => None,
    }
}
