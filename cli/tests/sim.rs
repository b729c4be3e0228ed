//! `edm sim`, through the command line.

mod folder;
mod formats;

use folder::Folder;
use serde_json::Value;
use std::fs;

const WORKLOAD: &str = "cycle,node,op,target,address,length,data\n\
                        0,0,write,1,0x100,4,deadbeef\n0,0,fence,,,,\n0,0,read,1,0x100,4,\n";

/// A scratch folder that holds a workload as `w.csv`.
fn folder_with(workload: &str) -> Folder {
    let folder = Folder::new("sim");
    folder.write("w.csv", workload);
    folder
}

/// A capture with frames of these lengths.
fn pcap(lengths: &[u32]) -> Vec<u8> {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let record =
        |&length: &u32| [words(&[0, 0, length, length]), vec![0xEE; length as usize]].concat();
    let header = words(&[0xA1B2_C3D4, 0x0004_0002, 0, 0, 65_535, 1]);
    header.into_iter().chain(lengths.iter().flat_map(record)).collect()
}

#[test]
fn the_demo_shows_reads_writes_reflects_and_preempted_frames() {
    let folder = folder_with("");
    let summary = folder.run("--vcd out/demo.vcd");
    for word in ["placed", "ok", "committed", "gtkwave out/demo.vcd out/demo.gtkw", "Passed"] {
        assert!(summary.contains(word), "{word} is not in:\n{summary}");
    }
    assert!(summary.contains("preemptions ") && !summary.contains("crc_errors"), "{summary}");
    assert!(summary.contains("Configuration: default, with ports=2\n"), "{summary}");
    let vcd = folder.text("out/demo.vcd");
    let texts =
        ["sMS ", "sMD ", "sMT ", "sN ", "sG ", "sframe ", "swrite,tag2,chunk0 ", "scommitted,tag"];
    for text in texts {
        assert!(vcd.contains(text), "{text} is not in the waveform");
    }
    assert!(!vcd.contains("sinvalid "));
    let (gtkw, sucl) = (folder.text("out/demo.gtkw"), folder.text("out/demo.sucl"));
    let shown: Vec<_> = gtkw.lines().filter(|line| line.starts_with("view.")).collect();
    assert!(shown.contains(&"view.node1.last_grant"));
    for path in shown {
        assert!(vcd.contains(&format!(" {} $end", path.rsplit('.').next().unwrap())), "{path}");
        assert!(sucl.contains(&format!("variable_add {path}\n")), "{path}");
    }
}

#[test]
fn a_fault_that_comes_too_late_or_adds_nodes_draws_a_warning() {
    let warnings = |arguments| folder_with(WORKLOAD).json(arguments)["warnings"].to_string();
    assert_eq!(warnings("w.csv --drop node1@3"), "[]");
    assert!(warnings("w.csv --drop node1@90000").contains("before the fault of cycle 90000"));
    assert!(warnings("w.csv --drop node2@3").contains("no row does, so this run has 3 nodes"));
}

#[test]
fn the_demo_fits_any_preset_and_number_of_nodes() {
    for arguments in ["--config cu", "--nodes 3 --policy srpt"] {
        let report = folder_with("").json(arguments);
        let statuses: Vec<_> = report["statuses"].as_object().unwrap().keys().collect();
        assert_eq!(statuses, ["committed", "ok", "placed"], "{arguments}");
    }
}

#[test]
fn the_log_and_the_json_describe_each_operation() {
    let folder = folder_with(WORKLOAD);
    let report = folder.json("w.csv --log log.csv");
    let log = folder.text("log.csv");
    let lines: Vec<Vec<_>> = log.lines().map(|line| line.split(',').collect()).collect();
    let [header, write, read] = &lines[..] else { panic!("{log}") };
    assert_eq!(
        header.join(","),
        "row,cycle,node,op,target,address,length,status,data,issued,placed,completed"
    );
    assert_eq!(write[..10], ["0", "0", "0", "write", "1", "0x100", "4", "placed", "", "0"]);
    assert_eq!(read[..9], ["2", "0", "0", "read", "1", "0x100", "4", "ok", "deadbeef"]);
    let cycle = |text: &str| text.parse::<u64>().unwrap();
    assert!(cycle(write[10]) < cycle(write[11]));
    assert_eq!((cycle(read[9]), read[10]), (cycle(write[11]) + 1, ""));
    assert_eq!(report["cycles"], cycle(read[11]) + 1);
    assert_eq!((&report["operations"], &report["config"]["ports"]), (&2.into(), &2.into()));
    for counter in ["preemptions", "crc_errors", "retransmissions"] {
        assert_eq!(report["counters"][counter], 0, "{counter}");
    }
}

#[test]
fn the_same_arguments_give_the_same_bytes_and_another_seed_others() {
    let folder = folder_with(&WORKLOAD.replace("deadbeef", ""));
    let run = |seed: u64| {
        let options = "--frame-load 0.5 --memory-stall 0.3 --log a --wire b --vcd c --frames-out d";
        let summary = folder.run(&format!("w.csv --seed {seed} {options}"));
        (summary, ["a", "b", "c", "d"].map(|name| folder.bytes(name)))
    };
    let (first, again, other) = (run(1), run(1), run(2));
    assert!(first == again);
    assert!(first.1.iter().zip(&other.1).all(|(first, other)| first != other));
}

#[test]
fn frames_come_out_as_they_went_in_and_padded() {
    let folder = folder_with(WORKLOAD);
    folder.write("in.pcap", pcap(&[20, 700]));
    let report = folder.json("w.csv --frames in.pcap --frames 1=in.pcap --frames-out out.pcap");
    assert_eq!(report["frames"]["received"], 4);
    assert!(report["counters"]["preemptions"].as_u64().unwrap() > 0);
    let padded = [&[0xEE; 20][..], &[0; 40]].concat();
    let out = edm_sim::capture::parse("out", &folder.bytes("out.pcap")).unwrap();
    assert_eq!(out.frames, [padded, vec![0xEE; 700]]);
}

#[test]
fn a_captures_frames_are_sent_with_a_mean_gap_of_12() {
    let folder = folder_with("cycle,node,op,target,address,length\n");
    let cycles = |length, count| {
        folder.write("in.pcap", pcap(&vec![length; count]));
        folder.json("w.csv --frames in.pcap")["cycles"].as_u64().unwrap()
    };
    for length in 60..64 {
        // Eight more frames take as many more cycles as each takes bytes of the line.
        let bytes = cycles(length, 12) - cycles(length, 4);
        assert_eq!(bytes, 8 + u64::from(length) + 4 + 12, "{length} B");
    }
}

#[test]
fn the_wire_holds_only_legal_scrambled_blocks() {
    const TYPES: [u8; 15] =
        [0x1E, 0x2D, 0x33, 0x66, 0x55, 0x78, 0x4B, 0x87, 0x99, 0xAA, 0xB4, 0xCC, 0xD2, 0xE1, 0xFF];
    let folder = folder_with(WORKLOAD);
    let mut wires = vec![];
    for sender in ["", "--wire-from switch1"] {
        folder.run(&format!("w.csv --frame-load 0.5 --wire wire {sender}"));
        let wire = folder.text("wire");
        let (mut state, mut has_data) = (0_u64, false);
        for (index, line) in wire.lines().enumerate() {
            let (header, payload) = line.split_once(' ').unwrap();
            assert!(["01", "10"].contains(&header) && payload.len() == 16, "{line}");
            let scrambled = u64::from_str_radix(payload, 16).unwrap();
            let plain = (0..64).fold(0, |plain, at| {
                let bit = scrambled >> at & 1;
                let clear = (bit ^ state >> 38 ^ state >> 57) & 1;
                state = state << 1 | bit;
                plain | clear << at
            });
            assert!(index == 0 || header == "10" || TYPES.contains(&(plain as u8)), "line {index}");
            has_data |= header == "10" && plain as u32 == 0xEFBE_ADDE;
        }
        assert!(has_data);
        wires.push(wire);
    }
    assert_ne!(wires[0], wires[1]);
}

#[test]
fn a_window_limits_the_waveform_and_a_users_view_is_kept() {
    let folder = folder_with(WORKLOAD);
    folder.write("w.gtkw", "[*] GTKWave Analyzer\n");
    folder.run("w.csv --vcd w.vcd --vcd-window 10..19 --vcd-inside");
    let vcd = folder.text("w.vcd");
    let times: Vec<_> = vcd.lines().filter(|line| line.starts_with('#')).collect();
    assert_eq!((times[0], times[times.len() - 1]), ("#100", "#200"));
    assert!(vcd.contains("$scope module scrambler $end"));
    assert_eq!(folder.text("w.gtkw"), "[*] GTKWave Analyzer\n");
}

#[test]
fn denied_and_unreachable_are_results_and_not_failures() {
    let folder =
        folder_with("cycle,node,op,target,address,length\n0,0,read,1,4096,1\n0,0,write,7,0,1\n");
    let report = folder.json("w.csv --nodes 2 --memory 4KiB");
    assert_eq!(report["statuses"], serde_json::json!({ "denied": 1, "unreachable": 1 }));
}

#[test]
fn the_timeout_grows_to_fit_the_application() {
    let folder = folder_with("cycle,node,op,target,address,length\n0,0,write-reflect,1,0,8\n");
    let latency = |report: &Value| report["latency"][1]["max"].as_u64().unwrap();
    let [quick, slow] =
        [100, 600].map(|delay| folder.json(&format!("w.csv --consume-delay {delay}")));
    assert_eq!(latency(&slow) - latency(&quick), 500);
    // This reflect is denied, so the run needn't last as long as the application would take.
    let patient = folder.json("w.csv --consume-delay 1000000 --memory 1");
    assert!(patient["config"]["timeout"].as_u64().unwrap() / 8 > 1_000_000);
    assert!(patient["warnings"][0].as_str().unwrap().contains("a reflect's guard could expire"));
}

#[test]
fn a_traces_long_message_is_split_and_has_one_line_in_the_log() {
    let folder = folder_with("0,3,143,7,1200000,-1,5\n1,1,2,3,16,70000,9\n");
    let report = folder.json("w.csv --engine model --log log.csv");
    let counts = ["nodes", "operations", "transfers"].map(|key| report[key].as_u64().unwrap());
    assert_eq!(counts, [144, 2, 19 + 2]);
    let log = folder.text("log.csv");
    let lines: Vec<Vec<_>> = log.lines().map(|line| line.split(',').collect()).collect();
    let [_, write, read] = &lines[..] else { panic!("{} lines", lines.len()) };
    assert_eq!(write[..10], ["0", "5", "143", "write", "7", "0x0", "1200000", "placed", "", "5"]);
    assert_eq!(report["cycles"], write[11].parse::<u64>().unwrap() + 1);
    assert_eq!((read[0], read[7], read[8].len()), ("1", "ok", 2 * 70_000));
}

#[test]
fn generated_traffic_has_the_same_results_on_the_model_and_within_5_percent_of_the_latency() {
    let folder = folder_with("");
    let [model, rtl] = ["model", "rtl"].map(|engine| {
        let traffic = "--traffic hot-spot --ops mixed --load 0.9 --cycles 200";
        folder.run(&format!("{traffic} --nodes 3 --engine {engine} --log log.csv"));
        let (mut results, mut cycles) = (vec![], 0.0);
        for line in folder.text("log.csv").lines().skip(1) {
            let cells: Vec<_> = line.split(',').collect();
            results.push(cells[..8].join(","));
            cycles += cells[11].parse::<f64>().unwrap() - cells[1].parse::<f64>().unwrap();
        }
        (results, cycles)
    });
    assert!(model.0.len() > 10);
    assert_eq!(model.0, rtl.0);
    assert!((model.1 / rtl.1 - 1.0).abs() <= 0.05, "{} cycles against {}", model.1, rtl.1);
}

#[test]
fn the_model_has_a_port_for_each_node() {
    let folder = folder_with("");
    assert!(folder.run("--engine model --nodes 200").contains("200 nodes on a 200-port switch"));
}

/// The status of each operation in a run's log, and the cycle in which it completed.
fn completions(folder: &Folder, arguments: &str) -> Vec<(String, u64)> {
    folder.run(&format!("w.csv --log log.csv {arguments}"));
    let completion = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        (cells[7].to_string(), cells[11].parse().unwrap())
    };
    folder.text("log.csv").lines().skip(1).map(completion).collect()
}

#[test]
fn a_cut_darkens_one_nodes_cable_until_its_end() {
    let folder = folder_with(
        "cycle,node,op,target,address,length\n100,0,read,2,0,8\n100,1,read,2,0,8\n900,1,read,2,0,8\n",
    );
    let statuses = |arguments| {
        completions(&folder, arguments).into_iter().map(|(status, _)| status).collect::<Vec<_>>()
    };
    assert_eq!(statuses("--cut node1@10..200"), ["ok", "unreachable", "ok"]);

    folder.write(
        "w.csv",
        "cycle,node,op,target,address,length\n100,0,read,1,0,8\n100,1,read,0,0,8\n",
    );
    assert_eq!(statuses("--direct --cut node1@10"), ["unreachable"; 2]);
    assert_eq!(statuses("--planes 2 --cut node1/1@10 --cut node0/1@10"), ["ok"; 2]);
}

#[test]
fn a_stall_holds_up_just_the_operations_that_need_its_port() {
    let cases = [
        ("node1/write", [false, true, true]),
        ("node1/read", [true, false, true]),
        ("node0/fetch", [false, true, true]),
        ("node0/done", [true, true, true]),
        ("node1/application", [false, false, true]),
    ];
    let folder = folder_with(
        "cycle,node,op,target,address,length\n\
         0,0,read,1,0,8\n60,0,write,1,8,8\n120,0,write-reflect,1,16,8\n",
    );
    for (port, expected) in cases {
        let completions = completions(&folder, &format!("--stall {port}@0..250"));
        let waited: Vec<_> = completions.iter().map(|(_, cycle)| *cycle >= 250).collect();
        assert_eq!(waited, expected, "{port}: {completions:?}");
    }
}

#[test]
fn a_run_says_that_it_leaves_the_axi_ports_out() {
    let folder = folder_with(WORKLOAD);
    folder.write("axi.toml", "ports = 2\naxi_manager = true\n");
    let warnings = folder.json("w.csv --config axi.toml")["warnings"].to_string();
    assert!(warnings.contains("native ports"), "{warnings}");
}

#[test]
fn bad_input_gives_status_2_with_the_place_and_the_cause() {
    let folder = folder_with(WORKLOAD);
    folder.write("typo.csv", WORKLOAD.replace("read", "raed"));
    folder.write("far.csv", WORKLOAD.replace("read,1", "read,40"));
    folder.write("third.csv", WORKLOAD.replace("0,0,read", "0,2,read"));
    folder.write("long.csv", WORKLOAD.replace("0x100,4,\n", "0x100,400,\n"));
    folder.write("bad.toml", "tags = 0\n");
    folder.write("unmarked", "t\0a\0g\0s\0");
    folder.write("short.toml", "bridge = true\nbridge_frame = 300\n");
    folder.write("jumbo.pcap", pcap(&[1518, 1519, 16_124]));
    fs::File::create(folder.path().join("huge")).unwrap().set_len(65 << 20).unwrap();
    let cases = [
        ("absent.csv", "absent.csv: "),
        ("typo.csv", "typo.csv:4: `op` \"raed\" is unknown"),
        ("far.csv", "far.csv:4: the row names node 40"),
        ("third.csv --nodes 2", "third.csv:4: `node` is 2"),
        ("long.csv --config cu", "long.csv:4: `length` is 400"),
        ("huge", "limit of 64 MiB"),
        ("--frames huge", "limit of 64 MiB"),
        ("--frames w.csv", "w.csv: at byte 0"),
        ("--frames 5=w.csv --nodes 2", "--frames names node 5"),
        ("unmarked", "unmarked: this is not a text file, or is UTF-16 with no byte order mark"),
        ("--config unmarked", "unmarked: this is not a text file, or is UTF-16 with no byte"),
        ("--config full --frames jumbo.pcap", "jumbo.pcap: frame 2 has 1523 B with its FCS"),
        ("--config drop-in --frames jumbo.pcap", "jumbo.pcap: frame 3 has 16128 B with its FCS"),
        ("--config short.toml --frame-load 1", "--frame-load: the longest frame has 1518 B"),
        ("--config short.toml", "the demo's longest frame has 1518 B"),
        ("--config bad.toml", "bad.toml: `tags` is 0"),
        ("--config default --nodes 5", "has 4 ports"),
        ("--nodes 1", "from 2 to 32"),
        ("--nodes 33", "from 2 to 32"),
        ("--memory 0", "--memory is 0"),
        ("--memory lots", "number of bytes"),
        ("--frame-load 1.5", "--frame-load is 1.5"),
        ("--frame-load NaN", "--frame-load is NaN"),
        ("--link-delay 1000000", "--link-delay"),
        ("--config cu --link-delay 513", "`timeout` allows 512"),
        ("--vcd run.gtkw", "its own saved view"),
        ("--vcd v --vcd-window 9..3", "ends before it starts"),
        ("--ber 0.5", "--ber is 0.5"),
        ("--ber 1e-6 --engine model", "doesn't cover"),
        ("--lossy 1", "plane1=1e-4"),
        ("--lossy node1=0 --lossy plane0=1e-5", "node 1's cable to plane 0 twice"),
        ("--cut 1@5", "--cut names plane 1, and the fabric has 1 plane"),
        ("--planes 2 --cut 1@9..5", "must end after it starts"),
        ("--cut node1", "node2@500"),
        ("--cut switch1@5", "node2@500"),
        ("--cut node1/1@5", "--cut names plane 1, and the fabric has 1 plane"),
        ("--cut node2@5 --nodes 2", "--cut names node 2, and the last is 1"),
        ("--cut node2@5 --direct", "--cut names node 2, and the last is 1"),
        ("--cut node0@5 --engine model", "doesn't cover faults"),
        ("--stall node0@5..9", "such as node1/write@500..9000"),
        ("--stall node0/write@5", "such as node1/write@500..9000"),
        ("--stall node0/memory@5..9", "the ports are write, read, fetch, done and application"),
        ("--stall node0/write@9..9", "must end after it starts"),
        ("--stall node0/write@0..100000001", "the end of --stall is 100000001"),
        ("--stall node2/done@5..9 --nodes 2", "--stall names node 2, and the last is 1"),
        ("--stall node0/done@5..9 --engine model", "doesn't cover faults"),
        ("--planes 2 --drop node0/2@5", "--drop names plane 2"),
        ("--loss 0.5", "--loss is 0.5"),
        ("--skew 4", "needs --planes"),
        ("--planes 2 --engine model", "several planes"),
        ("--drop node0", "such as node1@500"),
        ("--reset switch0@5", "as nodeN, or as switch"),
        ("--nodes 2 --reset node2@5", "--reset names node 2"),
        ("--engine model --nodes 513", "from 2 to 512"),
        ("--engine model --vcd v.vcd", "--vcd needs cables"),
        ("--engine model --frame-load 0.5", "doesn't cover Ethernet frames"),
        ("w.csv --engine model --memory 16", "doesn't cover a range past"),
        ("w.csv --traffic uniform", "cannot be used with"),
        ("--traffic uniform --memory 4096", "--memory is less"),
        ("--load 0.5", "--traffic"),
        ("--traffic uniform --load 0", "--load is 0"),
        ("--traffic uniform --size 1MiB", "--size is 1048576"),
        ("--traffic uniform --cycles 100000000", "ask for fewer --cycles"),
        ("--ppm 201", "--ppm is 201"),
        ("--ppm NaN", "--ppm is NaN"),
        ("--frame-share 1", "--frame-share is 1"),
        ("--ppm 100 --engine model --traffic uniform", "separate clocks"),
        ("--planes 2 --config cu", "needs `recovery`"),
        ("--planes 5", "--planes is 5"),
        ("w.csv --log ./w.csv", "would be overwritten"),
        ("w.csv --log w.csv/log", "can't create w.csv/log"),
    ];
    folder.refuses(&cases);
    assert_eq!(folder.text("w.csv"), WORKLOAD);
}

#[test]
fn a_missing_verilator_fails_the_run_and_says_how_to_get_it() {
    let folder = folder_with(WORKLOAD);
    let output =
        folder.command("w.csv --engine verilator").env("PATH", folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("apt install verilator"));
}

#[test]
fn atomics_run_under_regions_and_keys() {
    let add = "0,fetch-add,1,0x100,8,0500000000000000";
    let folder = folder_with(&format!(
        "cycle,node,op,target,address,length,data,key\n0,{add},7\n0,{add},\n0,0,fence\n\
         0,0,compare-swap,1,0x100,8,05000000000000000100000000000000,7\n200,{add},7\n"
    ));
    let regions = "--region node=1,base=0x100,length=8,key=7 --region node=1,slot=0,cycle=190";
    folder.run(&format!("w.csv {regions} --log log.csv"));
    let log = folder.text("log.csv");
    let result = |line: &str| line.split(',').skip(7).take(2).collect::<Vec<_>>().join(" ");
    let results: Vec<_> = log.lines().skip(1).map(result).collect();
    assert_eq!(results, ["ok 0000000000000000", "denied ", "ok 0500000000000000", "denied "]);

    for (arguments, cause) in [
        ("--region node=1,slot=4 --config default", "`regions` is 4"),
        ("--region node=1 --region node=1,slot=0", "set twice"),
        ("--region node=2 --nodes 2", "names node 2"),
        ("--config cu", "w.csv:2: `fetch-add` needs atomics"),
        ("--stages 2", "a fence"),
        ("--stages 5", "5 rows"),
    ] {
        let output = folder.command(&format!("w.csv {arguments}")).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && error.contains(cause), "{arguments}: {error}");
    }
}

#[test]
fn stages_lead_from_submission_to_commit() {
    let folder = folder_with(&format!("{WORKLOAD}200,0,write-reflect,1,0,64,\n"));
    let report = folder.json("w.csv --stages 0,3 --consume-delay 30");
    let stages = |index: usize| report["stages"][index]["stages"].as_array().unwrap().iter();
    let names = |index| stages(index).map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>();
    let placed = "submitted issued granted sent checked placed";
    assert_eq!(names(0).join(" "), format!("{placed} completed"));
    assert_eq!(names(1).join(" "), format!("{placed} offered committed completed"));
    let cycles: Vec<_> = stages(1).map(|stage| stage["cycle"].as_u64().unwrap()).collect();
    assert_eq!([cycles[0], cycles[5] - cycles[4], cycles[7] - cycles[6]], [200, 7, 31]);
    assert!(folder.run("w.csv --stages 0").contains("nobody has looked at it"));
}
