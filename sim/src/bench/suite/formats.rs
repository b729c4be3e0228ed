//! The rate and the error of a sum in each format.

use crate::bench::accuracy::errors;
use crate::bench::lab::Lab;
use crate::bench::plot::{Panel, Plot};
use crate::bench::reduction_cycles;
use crate::bench::table::{Column, Format::*, Table};
use crate::workload::Float;
use crate::{Op, Scenario};
use anyhow::Result;
use edm_hdl::{Config, Format};
use serde_json::json;

/// In a vector whose error is measured, if a transfer holds so many.
const ELEMENTS: usize = 2048;
pub const SIZE_AXIS: &str = "bytes, as a power of two";

const RATE_COLUMNS: &[Column] = &[
    ("format", "Format", Text),
    ("size", "Bytes", Number(0)),
    ("cycles", "Cycles", Number(0)),
    ("elements_per_cycle", "Elements a cycle", Number(2)),
    ("bytes_per_cycle", "Bytes a cycle", Number(2)),
];

const ERROR_COLUMNS: &[Column] = &[
    ("format", "Format", Text),
    ("terms", "Terms", Number(0)),
    ("fabric", "The fabric's error", Number(2)),
    ("stepwise", "Rounded at every step", Number(2)),
];

/// Those that a configuration sums, each once.
pub fn of(config: &Config) -> Vec<Format> {
    Format::ALL.into_iter().filter(|format| config.sums(*format)).collect()
}

/// `members` says who reduces.
pub fn rates(lab: &Lab, fabric: &Scenario, members: &str, sizes: &[usize]) -> Result<Table> {
    let formats = of(&fabric.config);
    let runs =
        lab.each("formats", &formats, |it| reduction_cycles(fabric, Op::sum_of(*it), sizes))?;
    let title = format!("Each format's sum over {members}");
    let note = "Cycles from the first command until every member has the sum. A rate is of one member's vector.";
    let mut table = Table::new("reduce-formats", &title, note, RATE_COLUMNS);
    let mut panels = [
        Panel::new(SIZE_AXIS, "cycles").logarithmic(),
        Panel::new(SIZE_AXIS, "elements a cycle"),
        Panel::new(SIZE_AXIS, "bytes a cycle"),
    ];
    for (float, cycles) in formats.into_iter().map(Float).zip(runs) {
        let mut curves = [vec![], vec![], vec![]];
        for (size, cycles) in sizes.iter().zip(cycles) {
            let bytes = *size as f64 / cycles as f64;
            let elements = bytes / float.bytes() as f64;
            table.push(json!([float.name(), size, cycles, elements, bytes]));
            for (curve, height) in curves.iter_mut().zip([cycles as f64, elements, bytes]) {
                curve.push((f64::from(size.ilog2()), height));
            }
        }
        for (panel, curve) in panels.iter_mut().zip(curves) {
            *panel = std::mem::take(panel).curve(float.name(), curve);
        }
    }
    table.plots.push(Plot { name: table.name.clone(), title, panels: panels.into() });
    Ok(table)
}

pub fn accuracy(lab: &Lab, fabric: &Scenario, members: &str) -> Result<Table> {
    let elements = ELEMENTS.min(fabric.config.max_length / size_of::<f32>());
    let fewer = (1..).map(|power| 1 << power).take_while(|terms| *terms < fabric.nodes);
    let counts: Vec<usize> = fewer.chain([fabric.nodes]).collect();
    let title = format!("Each format's error over {members}");
    let note = format!(
        "The first members bring {elements} elements each, drawn uniformly from -1 to 1 and rounded to the \
         format, and the others bring zeros. An error is the root mean square of the distance from the exact \
         sum, over that of the exact sum, in units of roundoff: 2^-p for a format with p significant bits."
    );
    let mut table = Table::new("reduce-errors", &title, &note, ERROR_COLUMNS);
    let mut panels = vec![];
    for float in of(&fabric.config).into_iter().map(Float) {
        let (name, units) = (float.name(), f64::from(1 << float.precision()));
        let runs = lab.each(name, &counts, |terms| errors(fabric, float.0, *terms, elements))?;
        let (mut own, mut stepwise) = (vec![], vec![]);
        for (terms, errors) in counts.iter().zip(runs) {
            table.push(json!([name, terms, errors.fabric * units, errors.stepwise * units]));
            own.push((*terms as f64, errors.fabric * units));
            stepwise.push((*terms as f64, errors.stepwise * units));
        }
        let panel = Panel::new("terms", "error, in units of roundoff");
        let panel = panel.curve(&format!("{name} in the fabric"), own);
        panels.push(panel.curve("rounded at every step", stepwise));
    }
    table.plots.push(Plot { name: table.name.clone(), title, panels });
    Ok(table)
}
