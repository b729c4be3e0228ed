//! `edm bench`, through the command line.

mod folder;

use folder::Folder;
use serde_json::Value;

const TRACE: &str = "0,1,2,0,16,64,0\n1,3,0,1,70000,-1,0\n2,1,1,0,16,64,3\n";

fn rows<'a>(report: &'a Value, table: &str) -> &'a [Value] {
    report["tables"][table]["rows"].as_array().unwrap_or_else(|| panic!("{table}: {report}"))
}

fn number(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap_or_else(|| panic!("{key}: {row}"))
}

#[test]
fn the_stages_add_up_to_what_a_simulation_logs() {
    let folder = Folder::new("sim");
    folder.write("w.csv", "cycle,node,op,target,address,length\n100,0,read,1,0,8\n");
    let logged = folder.json("w.csv --nodes 2 --config cu")["latency"][0]["max"].clone();
    let report = Folder::new("bench").json("stages --config cu");
    let stages = rows(&report, "stages-read-8");
    let last = &stages[stages.len() - 1];
    assert_eq!(last["total"], logged);
    assert_eq!(stages.iter().map(|row| number(row, "cycles")).sum::<f64>(), number(last, "total"));
    assert!((number(last, "ns_at_10g") / number(last, "total") - 6.4).abs() < 1e-9);
    assert!((number(last, "ns_at_25g") / number(last, "total") - 2.56).abs() < 1e-9);
    let writes = rows(&report, "stages-write-64");
    assert!(stages.iter().chain(writes).all(|row| number(row, "cycles") > 0.0), "{report}");
}

#[test]
fn an_eager_write_crosses_two_cables_where_a_granted_one_crosses_four() {
    let report = Folder::new("bench").json("cable");
    let rows = rows(&report, "eager");
    assert!(rows[0]["metres"] == 1 && rows[rows.len() - 1]["metres"] == 100);
    for row in rows {
        let [delay, eager, granted] =
            ["link_delay", "eager_8", "granted_8"].map(|key| row[key].as_u64().unwrap());
        assert!(eager == 24 + 2 * delay && granted > eager + 2 * delay, "{row}");
    }
}

#[test]
fn a_short_write_crosses_two_cables_before_it_is_placed_and_a_read_four() {
    let report = Folder::new("bench").json("cable");
    let rows = rows(&report, "cable");
    assert!(rows.len() > 4);
    for row in rows {
        let added = ["write_64", "read_64"].map(|key| number(row, key) - number(&rows[0], key));
        assert_eq!(added, [2.0, 4.0].map(|cables| cables * number(row, "link_delay")), "{row}");
    }
}

#[test]
fn load_curves_rise_stand_above_the_ideal_and_are_the_same_on_any_number_of_cores() {
    let folder = Folder::new("bench");
    let arguments = "load --nodes 6 --traffic uniform,incast --loads 0.2,0.7,1.5 --cycles 4000";
    let text = folder.run(&format!("{arguments} --jobs 1 --out out/a"));
    let report = folder.json(&format!("{arguments} --jobs 3 --out out/b"));
    for name in ["bench.md", "bench.json", "load-uniform-read-64.svg", "load-incast-read-64.svg"] {
        assert_eq!(folder.text(&format!("out/a/{name}")), folder.text(&format!("out/b/{name}")));
    }
    assert_eq!(text, folder.text("out/a/bench.md"));
    assert!(folder.text("out/a/load-uniform-read-64.svg").contains("mean, ideal"));
    let [light, heavy, over] = rows(&report, "load-uniform-read-64") else { panic!("{report}") };
    assert!(number(light, "mean") < number(heavy, "mean"));
    assert!(number(heavy, "ideal_mean") < number(heavy, "mean"));
    assert!((number(light, "goodput") - 0.2 * 8.0 / 13.0).abs() < 0.02, "{light}");
    assert_eq!((&light["keeps_up"], &over["keeps_up"]), (&true.into(), &false.into()));
}

#[test]
fn the_model_and_the_real_cores_saturate_within_2_percent_of_each_other() {
    let [model, rtl] = ["model", "rtl"].map(|engine| {
        let arguments = "saturation --config cu --nodes 2 --ops mixed --cycles 5200 --link-delay 1";
        let report = Folder::new("bench").json(&format!("{arguments} --engine {engine}"));
        number(&rows(&report, "saturation")[0], "goodput")
    });
    assert!((model / rtl - 1.0).abs() <= 0.02, "{model} against {rtl}");
}

#[test]
fn between_leaves_a_write_crosses_ten_cables_before_it_is_placed_and_a_read_eight() {
    let report = Folder::new("bench").json("cable --nodes 8 --leaves 4 --spines 2");
    let rows = rows(&report, "cable");
    assert!(rows.len() > 4);
    for row in rows {
        let added = ["write_64", "read_64"].map(|key| number(row, key) - number(&rows[0], key));
        assert_eq!(added, [10.0, 8.0].map(|cables| cables * number(row, "link_delay")), "{row}");
    }
}

#[test]
fn adaptive_routing_beats_fixed_routing_in_the_usual_tiers() {
    let report = Folder::new("bench").json("tiers --ops read --cycles 3000");
    assert_eq!(
        (&report["setup"]["nodes"], &report["setup"]["tiers"]["spines"]),
        (&16.into(), &4.into())
    );
    let worst = &rows(&report, "tiers-worst")[0];
    assert!(number(worst, "adaptive") > 1.5 * number(worst, "fixed"), "{worst}");
    let least = rows(&report, "tiers-permutations").iter().map(|row| number(row, "adaptive"));
    assert_eq!(least.fold(1.0, f64::min), number(worst, "adaptive"));
    assert!(rows(&report, "tiers-cut").is_empty());
}

#[test]
fn a_traces_messages_are_measured_whole_and_its_name_stays_text() {
    let folder = Folder::new("bench");
    folder.write("a|<b>.csv", TRACE);
    folder.write("unsorted.csv", "0,1,0,1,16,64,5000\n1,1,0,1,16,64,0\n");
    let unsorted = folder.json("traces --nodes 3 --trace unsorted.csv");
    assert!(number(&rows(&unsorted, "traces")[0], "wait") < 2.0, "{unsorted}");
    let report = folder.json("traces --nodes 3 --out . --trace a|<b>.csv");
    let row = &rows(&report, "traces")[0];
    assert_eq!((&row["trace"], &row["messages"]), (&"a|<b>".into(), &3.into()));
    assert!(number(row, "max") > 70_000.0 / 8.0, "{row}");
    assert!(folder.text("bench.md").contains(r"| a\|\<b> |"));
}

#[test]
fn bad_input_gives_status_2_and_the_cause() {
    let folder = Folder::new("bench");
    folder.write("t.csv", TRACE);
    folder.write("w.csv", "cycle,node,op,target,address,length\n0,0,read,1,0,8\n");
    folder.refuses(&[
        ("speed", "invalid value 'speed'"),
        ("traces", "needs --trace"),
        ("cable --trace t.csv", "--trace is for"),
        ("saturation --loads 0.5", "--loads is for"),
        ("--trace absent.csv", "absent.csv: "),
        ("--trace w.csv", "w.csv: this has no trace's messages"),
        ("--nodes 2 --trace t.csv", "t.csv:1: the message names node 2"),
        ("--config cu --trace t.csv", "t.csv:2: the message is longer"),
        ("--nodes 513", "from 2 to 512"),
        ("--nodes 33 --engine rtl", "from 2 to 32"),
        ("--loads 0.5,NaN", "--loads has NaN"),
        ("saturation --traffic hot-spot", "no one saturation"),
        ("--size 0", "--size is 0"),
        ("--size 1TiB", "must be from 1 to 65536"),
        ("--cycles 0", "--cycles is 0"),
        ("--cycles 50000000", "ask for fewer --cycles"),
        ("load --nodes 2 --traffic incast --cycles 1 --loads 0.001", "no message falls due"),
        ("--seeds 3", "--seeds is for benches such as `area`"),
        ("cable --rows pcs", "--rows is for"),
        ("area --rows router", "switch-crossing"),
        ("area --seeds 0", "--seeds"),
        ("area --device hx8k", "--device is for"),
        ("--ports 4,33", "`ports` is 33"),
        ("stages --leaves 2 --spines 2", "the bench `stages` is of one switch"),
        ("tiers planes", "the bench `planes` is of one switch"),
        ("tiers --nodes 4", "two nodes or more on a leaf"),
        ("tiers --ops mixed", "reads and writes apart"),
        ("tiers --cycles 50000000", "ask for fewer --cycles"),
        ("tiers --leaves 33 --spines 1", "--leaves is 33"),
        ("--link-delay 10001", "--link-delay is 10001"),
        ("cable --out t.csv/out", "can't create t.csv/out"),
    ]);
}
