//! A lone write's latency against the length of the cables.

use super::NS_AT_25G;
use crate::Op;
use crate::bench::lab::Lab;
use crate::bench::lone_latencies;
use crate::bench::plot::{Panel, Plot};
use crate::bench::table::{Column, Format::*, Table};
use crate::command::check_cable;
use anyhow::Result;
use serde_json::json;

const DELAYS: [u64; 8] = [0, 4, 16, 32, 64, 128, 256, 512];
pub(super) const NS_A_METRE: f64 = 5.0;

const COLUMNS: &[Column] = &[
    ("link_delay", "Cycles a cable", Number(0)),
    ("metres", "Metres at 25G", Number(0)),
    ("write_64", "64 B write", Number(0)),
    ("write_64_ns", "ns at 25G", Number(0)),
    ("write_4096", "4 KiB write", Number(0)),
    ("write_16384", "16 KiB write", Number(0)),
    ("read_64", "64 B read", Number(0)),
];

pub fn run(lab: &Lab) -> Result<Vec<Table>> {
    let cabled = |delay| {
        let mut fabric = lab.fabric.clone();
        fabric.link_delay = delay;
        check_cable(&fabric).is_ok().then_some(fabric)
    };
    let fabrics: Vec<_> = DELAYS.into_iter().filter_map(cabled).collect();
    let mut messages =
        vec![(Op::Read, 64), (Op::Write, 64), (Op::Write, 4096), (Op::Write, 16_384)];
    messages.retain(|(_, length)| *length <= lab.fabric.config.max_length);
    let crosses = lab.fabric.tiers.is_some();
    let results = lab.each("cable", &fabrics, |it| lone_latencies(it, &messages, crosses))?;
    let title = "A lone write against cable length";
    let cables = if crosses { "They go between leaves. All" } else { "Both" };
    let note = format!(
        "Cycles until a write is placed, and until a read completes. {cables} cables have this length, \
         at 5 ns a metre."
    );
    let mut table = Table::new("cable", title, &note, COLUMNS);
    for (fabric, cycles) in fabrics.iter().zip(results) {
        let (delay, ns) = (fabric.link_delay, cycles[1] as f64 * NS_AT_25G);
        let metres = delay as f64 * NS_AT_25G / NS_A_METRE;
        table.push(json!([delay, metres, cycles[1], ns, cycles.get(2), cycles.get(3), cycles[0]]));
    }
    let curves = [("16 KiB", "write_16384"), ("4 KiB", "write_4096"), ("64 B", "write_64")];
    let panel = Panel::new("metres a cable, at 25G", "cycles until placed");
    let curve = |panel: Panel, (label, key)| panel.curve(label, table.points("metres", key));
    let panels = vec![curves.into_iter().fold(panel, curve)];
    table.plots.push(Plot { name: "cable".into(), title: title.into(), panels });
    Ok(vec![table])
}
