//! Captures and the dissector, as tshark reads them.

use crate::{edm, expect};
use edm_testbench::is_full;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use tempfile::{NamedTempFile, TempDir};

type Fields = BTreeMap<String, String>;

/// Damage, both directions, no switch, no recovery, and lanes.
const RUNS: [&str; 5] = [
    "--frame-load 0.3 --ber 4e-4 --seed 2",
    "--traffic uniform --ops mixed --size 300 --cycles 500 --ber 1e-4 --wire-from switch0",
    "--traffic uniform --ops mixed --size 300 --cycles 500 --direct",
    "--traffic uniform --ops mixed --size 100 --cycles 500 --nodes 2 --config cu",
    "--config full --frame-load 0.3 --wire-from switch1",
];

fn workload(rows: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("cycle,node,op,target,address,length,data\n{rows}")).unwrap();
    file
}

/// A folder with the dissector, and what a run of `edm sim` with these arguments put on a cable.
fn recorded(arguments: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    expect(0, &mut edm(&folder, "decode --dissector edm.lua"));
    expect(0, &mut edm(&folder, &format!("sim {arguments} --wire wire.txt --pcap cable.pcapng")));
    folder
}

/// The layers of each packet that passes `filter`.
fn tshark(folder: &TempDir, file: &str, filter: &str) -> Vec<Value> {
    let mut command = Command::new("tshark");
    command.args(["-n", "-X", "lua_script:edm.lua", "-T", "json", "-r", file, "-Y", filter]);
    let (text, _) = expect(0, command.current_dir(folder).env("HOME", folder.path()));
    assert!(!text.contains("_ws.lua.error"), "{text}");
    let packets: Vec<Value> = serde_json::from_str(&text).unwrap();
    packets.iter().map(|packet| packet["_source"]["layers"].clone()).collect()
}

fn text(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    text.strip_prefix("0x")
        .map_or(text.clone(), |hex| u64::from_str_radix(hex, 16).unwrap().to_string())
}

/// What `edm decode` lists of a record. Of a frame, Wireshark shows much more than this.
fn listed(record: &Value) -> Fields {
    let mut fields = Fields::from([("op".into(), text(&record["kind"]))]);
    if record["kind"] == "frame" {
        fields.insert("bytes".into(), (text(&record["data"]).len() / 2).to_string());
        return fields;
    }
    let named = record["fields"].as_object().unwrap().iter();
    fields.extend(named.map(|(name, value)| (name.clone(), text(value))));
    fields.extend(["block", "data"].iter().filter_map(|name| {
        Some((name.to_string(), record.get(name)?.to_string().replace('"', "")))
    }));
    fields.insert("bad".into(), text(&record["bad"]));
    fields
}

fn shown(layers: &Value) -> Fields {
    let Some(edm) = layers["edm"].as_object() else {
        let bytes = text(&layers["frame"]["frame.len"]);
        return Fields::from([("op".into(), "frame".into()), ("bytes".into(), bytes)]);
    };
    let field = |(name, value): (&String, &Value)| match name.strip_prefix("edm.")? {
        "src" | "dst" => None,
        "data" => Some(("data".into(), value.as_str()?.replace(':', ""))),
        name => Some((name.into(), text(value))),
    };
    let is_bad = layers["edm"].to_string().contains("edm.bad");
    edm.iter().filter_map(field).chain([("bad".into(), is_bad.to_string())]).collect()
}

/// What tshark shows of each record of `wire`, which must be what `edm decode` lists.
fn compare(folder: &TempDir, wire: &str) -> Vec<Fields> {
    let arguments = format!("decode {wire} --json --pcap wire.pcapng");
    let listing: Value = serde_json::from_str(&expect(0, &mut edm(folder, &arguments)).0).unwrap();
    let mut records = listing["records"].as_array().unwrap().clone();
    records.sort_by_key(|record| record["block"].as_u64());
    let packets = tshark(folder, "wire.pcapng", "frame");
    assert_eq!(packets.len(), records.len());
    for (packet, record) in packets.iter().zip(&records) {
        assert_eq!(shown(packet), listed(record));
        let seconds: f64 = text(&packet["frame"]["frame.time_epoch"]).parse().unwrap();
        assert!((seconds * 1e9 - 6.4 * record["block"].as_f64().unwrap()).abs() < 1.0);
    }
    packets.iter().map(shown).collect()
}

#[test]
fn tshark_shows_the_records_and_fields_of_edm_decode() {
    let reductions = "0,0,all-reduce-i32,0,,8,\n0,1,all-reduce-i32,0,,8,\n0,0,barrier,0,,,\n0,1,barrier,0,,,\n\
         0,0,all-reduce-e5m2,0,,3,\n0,1,all-reduce-e5m2,0,,3,\n";
    let work = workload(&format!(
        "0,0,fetch-add,1,8,8,0100000000000000\n0,1,write-reflect,0,0,8,\n0,1,read,0,64,8,\n{reductions}"
    ));
    let noisy = "--frame-load 0.5 --ber 1e-4 --seed 1";
    let work = work.path().display();
    let mut runs = vec![work.to_string(), format!("{work} --wire-from switch0"), noisy.into()];
    if is_full() {
        runs.extend(RUNS.map(String::from));
    }
    let mut kinds = BTreeSet::new();
    for arguments in runs {
        println!("{arguments}");
        let folder = recorded(&arguments);
        let whole = compare(&folder, "wire.txt");
        let first_sender = tshark(&folder, "cable.pcapng", "frame.interface_id < 2");
        assert_eq!(first_sender.iter().map(shown).collect::<Vec<_>>(), whole);

        // The same from the middle of a message on, with a wrong sync header here and there.
        let write = whole.iter().find(|it| it["op"].starts_with("write") || it["op"] == "response");
        let first = write.map_or(0, |it| it["block"].parse().unwrap());
        let wire = std::fs::read_to_string(folder.path().join("wire.txt")).unwrap();
        let damage = |(index, line): (usize, &str)| match index % 31 {
            14 => format!("11{}\n", &line[2..]),
            30 => format!("{}{}{}\n", &line[1..2], &line[..1], &line[2..]),
            _ => format!("{line}\n"),
        };
        let part: String = wire.lines().skip(first).enumerate().map(damage).collect();
        std::fs::write(folder.path().join("part.txt"), part).unwrap();
        kinds.extend(
            [whole, compare(&folder, "part.txt")].concat().iter().map(|it| it["op"].clone()),
        );
    }
    println!("{kinds:?}");
    let usual = "frame read write write-reflect atomic reduce response notify grant ack greeting invalid data message";
    assert!(usual.split(' ').all(|kind| kinds.contains(kind)), "{kinds:?}");
}

#[test]
fn the_manuals_filter_finds_a_write_of_the_demo_and_each_line_shows_its_sender() {
    let folder = recorded("--seed 0");
    let manual = include_str!("../../../docs/reference/decode.md");
    let line = manual.lines().find(|line| line.starts_with("tshark")).unwrap();
    let shell = |line| expect(0, Command::new("sh").args(["-c", line]).current_dir(&folder)).0;
    assert!(shell(line).contains("write"));
    let greetings =
        shell("tshark -X lua_script:edm.lua -r cable.pcapng -Y 'edm.op == \"greeting\"'");
    assert!(greetings.contains(" node0 ") && greetings.contains(" switch0 "), "{greetings}");
}

#[test]
fn tshark_filters_by_operation_node_and_address_and_checks_each_frame() {
    let rows =
        "0,0,write,1,0x100,8,\n0,0,write,2,0x200,8,\n0,0,read,2,0x300,8,\n0,3,write,0,0x400,8,\n";
    let work = workload(rows);
    let folder = recorded(&format!("{} --frame-load 0.5", work.path().display()));
    for (filter, addresses) in [
        ("edm.op == \"write\"", "256 512 1024"),
        ("edm.op == \"read\"", "768"),
        ("edm.dst == 2 && edm.address", "512 768"),
        ("edm.src == 3 && edm.address", "1024"),
        ("edm.address >= 0x200 && edm.address < 0x300", "512"),
        ("edm.bad", ""),
    ] {
        let packets = tshark(&folder, "cable.pcapng", filter);
        let found: BTreeSet<_> = packets.iter().map(|it| shown(it)["address"].clone()).collect();
        assert_eq!(found, addresses.split_whitespace().map(String::from).collect(), "{filter}");
    }
    assert!(!tshark(&folder, "cable.pcapng", "eth.fcs && eth.type == 0x88b5").is_empty());
}
