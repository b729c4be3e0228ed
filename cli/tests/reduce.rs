//! Reductions, through the command line.

mod folder;

use folder::Folder;
use std::cmp::Ordering::{Equal, Less};

const HEADER: &str = "cycle,node,op,target,address,length,data\n";

fn folder_with(rows: &str) -> Folder {
    let folder = Folder::new("sim");
    folder.write("w.csv", format!("{HEADER}{rows}"));
    folder
}

/// The status and the data of each row.
fn logged(folder: &Folder) -> Vec<String> {
    let ends = |line: &str| line.split(',').collect::<Vec<_>>()[7..9].join(" ");
    folder.text("log.csv").lines().skip(1).map(ends).collect()
}

#[test]
fn a_workload_grows_the_groups_that_it_names() {
    let folder = folder_with(
        "0,0,all-reduce-i32,0,0,8,01000000ffffff7f\n\
         0,1,all-reduce-i32,0,0x103,8,0200000001000000\n\
         9,2,all-reduce-i32,0,,8,0300000000000000\n\
         0,0,broadcast,2,2,3,\n0,2,broadcast,2,2,3,c0ffee\n\
         0,0,barrier,0,,,\n0,1,barrier,0,,,\n0,2,barrier,0,,,\n",
    );
    let report = folder.json("w.csv --log log.csv --wire wire.txt");
    assert_eq!((&report["config"]["groups"], &report["nodes"]), (&3.into(), &3.into()));
    assert_eq!(report["counters"]["reductions"], 3);
    let results = [vec!["ok 0600000000000080"; 3], vec!["ok c0ffee"; 2], vec!["ok "; 3]];
    assert_eq!(logged(&folder), results.concat());

    let decoder = Folder::new("decode");
    decoder.write("wire.txt", folder.bytes("wire.txt"));
    let listing = decoder.run("wire.txt");
    for words in [
        "group-credit",
        "hello",
        "standing=resume",
        "round=2 past=met",
        "broadcast",
        "01000000ffffff7f",
    ] {
        assert!(listing.contains(words), "{words} is not in:\n{listing}");
    }
}

#[test]
fn a_group_spans_leaves_and_its_narrow_sums_are_counted_once_and_named_on_the_wire() {
    // In E4M3, 448 + 448 - 448; and in FP16, 2,048 + 1 + 1.
    let folder = folder_with(
        "0,0,all-reduce-e4m3,1,,1,7e\n0,1,all-reduce-e4m3,1,,1,7e\n0,3,all-reduce-e4m3,1,,1,fe\n\
         0,0,all-reduce-f16,1,,2,0068\n0,1,all-reduce-f16,1,,2,003c\n0,3,all-reduce-f16,1,,2,003c\n",
    );
    let report =
        folder.json("w.csv --leaves 2 --spines 1 --group 1=0-1+3 --log log.csv --wire wire.txt");
    assert_eq!(report["counters"]["reductions"], 2);
    assert_eq!(logged(&folder), [["ok 7e"; 3], ["ok 0168"; 3]].concat());

    let decoder = Folder::new("decode");
    decoder.write("wire.txt", folder.bytes("wire.txt"));
    let listing = decoder.run("wire.txt");
    for words in ["element=narrow key=0 format=e4m3 length=1", "format=f16 length=2"] {
        assert!(listing.contains(words), "{words} is not in:\n{listing}");
    }
}

#[test]
fn a_dropout_costs_its_rounds_and_mixes_none() {
    let folder = Folder::new("sim");
    folder.write("w.csv", include_str!("data/reduction-after-dropout.csv"));
    folder.run("w.csv --cut 0@50..70 --patience 2000 --log log.csv");
    let expected = ["unreachable ", "unreachable ", "ok 22000000", "ok 22000000", "unreachable "];
    assert_eq!(logged(&folder), expected);
}

#[test]
fn a_wire_whose_reductions_have_no_rounds_is_listed_without_any() {
    let folder = Folder::new("decode");
    for (wire, expected) in [
        (include_str!("data/unstamped-node0.txt"), include_str!("data/unstamped-node0.listing")),
        (
            include_str!("data/unstamped-switch0.txt"),
            include_str!("data/unstamped-switch0.listing"),
        ),
    ] {
        folder.write("wire.txt", wire);
        let listing = folder.run("wire.txt");
        let lines = listing.lines().filter(|line| line.contains(" group="));
        assert_eq!(lines.collect::<Vec<_>>(), expected.lines().collect::<Vec<_>>());
    }
}

#[test]
fn a_member_that_never_comes_is_a_result_and_no_failure() {
    let folder = folder_with("0,0,all-max-i64,1,0,8,\n");
    let summary = folder.run("w.csv --group 1=0-1 --patience 300 --log log.csv --stages 0");
    assert!(summary.contains("a member never came"), "{summary}");
    assert_eq!(logged(&folder), ["unreachable "]);
}

#[test]
fn a_reduction_that_cannot_run_is_refused_with_its_cause() {
    let folder = folder_with("0,0,all-reduce-f32,1,0,8,\n");
    folder.write("odd.csv", format!("{HEADER}0,0,barrier,0,,,\n0,1,all-min-i64,0,0,12,\n"));
    folder.write("far.csv", format!("{HEADER}0,0,barrier,8,,,\n"));
    folder.write("one.toml", "groups = 1");
    folder.write("lossy.toml", "groups = 2\nrecovery = false");
    folder.write("narrow.toml", "groups = 2\nformats = [\"f16\"]");
    folder.write("half.csv", format!("{HEADER}0,0,all-reduce-bf16,0,0,3,\n"));
    folder.refuses(&[
        ("half.csv", "half.csv:2: `length` is 3, and `all-reduce-bf16` needs a multiple of 2"),
        (
            "w.csv --config narrow.toml",
            "w.csv:2: `all-reduce-f32` needs \"f32\" in the configuration's `formats`",
        ),
        (
            "w.csv --group 1=0-31 --nodes 64 --leaves 4 --spines 1",
            "nodes 0 to 31, the most that can be named",
        ),
        ("odd.csv", "odd.csv:3: `length` is 12, and `all-min-i64` needs a multiple of 8"),
        ("far.csv", "far.csv:2: `target` is group 8, which would be on plane 1"),
        ("w.csv --config default", "w.csv:2: `all-reduce-f32` needs `groups`"),
        ("w.csv --config one.toml", "w.csv:2: `target` is group 1, and the configuration's"),
        ("w.csv --config lossy.toml", "`groups` is 2, which needs `recovery`"),
        ("w.csv --engine model", "doesn't cover reductions"),
        ("w.csv --group 1", "such as 1=0+2-5"),
        ("w.csv --group 1=0+x", "\"0+x\" is neither nodes"),
        ("w.csv --group 1=0-2 --nodes 2", "--group names node 2"),
        ("w.csv --group 1=0 --group 1=1", "--group 1=1: it is given twice"),
        ("w.csv --patience 0", "--patience is 0"),
    ]);
}

#[test]
fn the_bench_plots_the_switch_beside_a_ring() {
    let folder = Folder::new("bench");
    folder.write("short.toml", "max_length = 1024\nformats = [\"f32\", \"bf16\"]");
    let report = folder.json("reduce --nodes 3 --engine rtl --config short.toml --out out");
    let rows = report["tables"]["reduce"]["rows"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| &row["size"]).collect::<Vec<_>>(), [64, 256, 1024]);
    assert!(rows.iter().all(|row| row["gain"].as_f64() > Some(1.5)), "{report}");
    assert!(folder.text("out/reduce.svg").contains("ring"));

    let rates = &report["tables"]["reduce-formats"]["rows"];
    assert_eq!((&rates[2]["cycles"], &rates[5]["format"]), (&rows[2]["switch"], &"bf16".into()));
    assert!(rates[5]["cycles"].as_u64() > rates[2]["cycles"].as_u64(), "{rates}");
    assert!(folder.text("out/reduce-formats.svg").contains("elements a cycle"));
    // Two terms are rounded once in either way, and on one switch f32 always is at every step.
    let errors = report["tables"]["reduce-errors"]["rows"].as_array().unwrap();
    let order =
        |row: &serde_json::Value| row["fabric"].as_f64().partial_cmp(&row["stepwise"].as_f64());
    assert_eq!(errors.iter().flat_map(order).collect::<Vec<_>>(), [Equal, Equal, Equal, Less]);
    assert!((0.2..0.6).contains(&errors[3]["fabric"].as_f64().unwrap()), "{errors:?}");
    assert!(folder.text("out/reduce-errors.svg").contains("rounded at every step"));
}
