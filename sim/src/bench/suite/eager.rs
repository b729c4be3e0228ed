//! An eager write and a granted one, against the length of the cables.

use super::NS_AT_25G;
use super::cable::NS_A_METRE;
use crate::Op;
use crate::bench::lab::Lab;
use crate::bench::lone_latencies;
use crate::bench::plot::{Panel, Plot};
use crate::bench::table::{Column, Format::*, Table};
use crate::command::check_cable;
use anyhow::Result;
use serde_json::json;

const METRES: [u64; 7] = [1, 2, 5, 10, 20, 50, 100];

const COLUMNS: &[Column] = &[
    ("metres", "Metres at 25G", Number(0)),
    ("link_delay", "Cycles a cable", Number(0)),
    ("granted_8", "8 B, granted", Number(0)),
    ("eager_8", "8 B, eager", Number(0)),
    ("granted_64", "64 B, granted", Number(0)),
    ("eager_64", "64 B, eager", Number(0)),
];

pub fn run(lab: &Lab) -> Result<Table> {
    let mut fabrics = vec![];
    for (metres, eager) in METRES.into_iter().flat_map(|metres| [(metres, false), (metres, true)]) {
        let mut fabric = lab.fabric.clone();
        fabric.link_delay = (metres as f64 * NS_A_METRE / NS_AT_25G).round() as u64;
        fabric.config = fabric.config.with(|settings| settings.eager = eager)?;
        fabrics.extend(check_cable(&fabric).is_ok().then_some(fabric));
    }
    let messages = [(Op::Write, 8), (Op::Write, 64)];
    let results = lab.each("eager", &fabrics, |fabric| lone_latencies(fabric, &messages, false))?;
    let title = "Eager and granted writes against cable length";
    let note =
        "Cycles until a lone write is placed. Both cables have this length, at 5 ns a metre.";
    let mut table = Table::new("eager", title, note, COLUMNS);
    for ((metres, fabric), kinds) in METRES.iter().zip(fabrics.chunks(2)).zip(results.chunks(2)) {
        let (delay, granted, eager) = (fabric[0].link_delay, &kinds[0], &kinds[1]);
        table.push(json!([metres, delay, granted[0], eager[0], granted[1], eager[1]]));
    }
    let panel = Panel::new("metres a cable, at 25G", "cycles until 8 B are placed");
    let curve = |panel: Panel, (label, key)| panel.curve(label, table.points("metres", key));
    let curves = [("granted", "granted_8"), ("eager", "eager_8")];
    let panels = vec![curves.into_iter().fold(panel, curve)];
    table.plots.push(Plot { name: "eager".into(), title: title.into(), panels });
    Ok(table)
}
