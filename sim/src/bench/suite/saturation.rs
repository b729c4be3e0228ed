//! The most load that a fabric carries.

use crate::bench::lab::Lab;
use crate::bench::table::{Column, Format::*, Table};
use crate::bench::{Comparison, saturated};
use crate::input::bad;
use crate::workload::{Mix, Pattern, Traffic, blocks};
use anyhow::Result;
use serde_json::json;

const COLUMNS: &[Column] = &[
    ("pattern", "Pattern", Text),
    ("ops", "Operations", Text),
    ("size", "Bytes", Number(0)),
    ("cycles", "Cycles", Number(0)),
    ("saturation", "Saturation", Percent),
    ("goodput", "Goodput", Percent),
    ("ideal_saturation", "Ideal saturation", Percent),
];

pub fn runs(lab: &Lab) -> Result<Vec<Traffic>> {
    let mixes = |size| [Mix::Read, Mix::Write, Mix::Mixed].map(|ops| (Pattern::Uniform, ops, size));
    let cycles = |traffic: &Traffic| enough_cycles(lab, traffic).max(12_000);
    let runs = super::traffics(lab, [64, 256, 4096].map(mixes).as_flattened(), 1.0, cycles)?;
    if runs.iter().any(|traffic| traffic.pattern == Pattern::HotSpot) {
        return Err(bad("a hot spot has no one saturation; name the bench `load` alone"));
    }
    Ok(runs)
}

/// Long enough for each node to use each of its tags several times over, and for many of the longest
/// messages to come and go.
fn enough_cycles(lab: &Lab, traffic: &Traffic) -> u64 {
    let config = &lab.fabric.config;
    let tail = if traffic.pattern == Pattern::HeavyTailed { config.max_length } else { 0 };
    (400 * blocks(traffic.size, config)).max(20 * blocks(tail, config))
}

pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let runs = runs(lab)?;
    for traffic in &runs {
        let (Traffic { pattern, size, cycles, .. }, enough) =
            (traffic, enough_cycles(lab, traffic));
        if *cycles < enough {
            eprintln!(
                "warning: {cycles} cycles may be too few for the saturation of {pattern} traffic of \
                 {size} B; {enough} are enough"
            );
        }
    }
    let results = lab.each("saturation", &runs, |traffic| saturated(&lab.fabric, traffic))?;
    let title = format!("Saturation on {} nodes", lab.fabric.nodes);
    let note = "Delivered messages' budgeted blocks over those that the links could carry, while every \
                node has a backlog.\nThe ideal tends to 100%, unless a leaf has fewer uplinks than nodes.";
    let mut table = Table::new("saturation", &title, note, COLUMNS);
    for (Traffic { pattern, ops, size, .. }, result) in runs.iter().zip(results) {
        let Comparison { cycles, edm, ideal } = result;
        table.push(json!([
            pattern,
            ops,
            size,
            cycles,
            edm.saturation,
            edm.goodput,
            ideal.saturation
        ]));
    }
    Ok(vec![table])
}
