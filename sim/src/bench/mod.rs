//! The measures that `edm bench` takes of a fabric and of an ideal one.

// A bench is one file in `suite` with one function, which turns a `Lab` into tables.

mod accuracy;
mod backlog;
mod go_back_n;
mod ideal;
mod lab;
mod measure;
mod permutations;
mod plot;
mod recovery;
mod ring;
mod suite;
mod table;
mod tiers;

use crate::command::print;
use crate::input::bad;
use anyhow::{Context, Result, ensure};
use lab::Lab;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use measure::lone_latencies;
pub use measure::{Comparison, Measures, burst, saturated, steady};
#[doc(hidden)]
pub use {
    backlog::{Backlog, Shares},
    ideal::{ideal_waits, ideal_waits_in},
    lab::{Options, rack},
    permutations::Permutation,
    recovery::{Effort, Failover, Stream, failover},
    ring::{reduction_cycles, ring_cycles},
    suite::{AreaRow, Bench},
    tiers::{
        Bystander, LoneReads, SpineCut, bystander, crossing_pairs, lone_reads, spine_cut,
        with_fixed_routing, with_half_the_uplinks,
    },
};

/// Runs the benches, prints their tables, and writes their files.
#[doc(hidden)]
pub fn run(options: &Options) -> Result<()> {
    let options = &options.with_usual_tiers();
    let benches = Bench::chosen(options)?;
    let mut lab = Lab::new(options)?;
    if benches == [Bench::Ycsb] {
        lab.fabric = suite::ycsb::fabric(&lab)?;
    }
    // So that the setup names the real cores, on which the ring runs too.
    if benches == [Bench::Reduce] && options.tiers.is_some() {
        lab.fabric = suite::reduce::fabric(&lab)?;
    }
    benches.iter().try_for_each(|bench| bench.check(&lab))?;
    let out = options.out.as_deref();
    if let Some(out) = out {
        let made = fs::create_dir_all(out);
        made.map_err(|error| bad(format!("can't create {}: {error}", out.display())))?;
    }
    let say = |text: &str| if options.json { Ok(()) } else { print(text) };
    // The table of areas owes nothing to the simulated fabric.
    let (mut text, setup) = if benches == [Bench::Area] {
        (String::new(), json!({ "config": suite::area::base(&lab) }))
    } else {
        (lab.to_string(), lab.json())
    };
    let (mut tables, mut failed) = (BTreeMap::new(), vec![]);
    let (mut said, mut report) = (0, String::new());
    for bench in benches {
        for table in bench.run(&lab)? {
            text += &table.to_string();
            say(&text[said..])?;
            said = text.len();
            if let Some(out) = out {
                for plot in &table.plots {
                    write(out, &format!("{}.svg", plot.name), &plot.svg()?)?;
                }
            }
            tables.insert(table.name.clone(), table.json());
            failed.extend(table.failed);
        }
        // After each bench, so that a later failure loses none.
        report = serde_json::to_string_pretty(&json!({ "setup": setup, "tables": tables }))? + "\n";
        if let Some(out) = out {
            write(out, "bench.md", &text)?;
            write(out, "bench.json", &report)?;
        }
    }
    if options.json {
        print(&report)?;
    }
    ensure!(failed.is_empty(), "these rows could not be measured: {}", failed.join(", "));
    Ok(())
}

fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    let path = folder.join(name);
    fs::write(&path, text).with_context(|| format!("can't write {}", path.display()))
}
