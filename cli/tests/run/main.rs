//! `edm run` and the C library, on the exported Verilog. The programs check their own results.

#[path = "../folder/mod.rs"]
#[allow(dead_code)]
mod folder;
mod sums;

use edm_testbench::is_full;
use folder::Folder;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

/// A folder with the examples and the tests' own programs.
fn programs() -> Folder {
    let folder = Folder::new("run");
    for source in ["tests/run/programs", "../sim/soc/programs"] {
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(source)).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
    }
    folder
}

/// What a command that must end with `status` prints on standard error.
fn error_of(command: &mut Command, status: i32) -> String {
    let Output { status: found, stderr, .. } = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&stderr).into_owned();
    assert_eq!(found.code(), Some(status), "{stderr}");
    stderr
}

/// The counters that move in a run, in which each node must print that it has passed.
fn counters_of(folder: &Folder, arguments: &str, nodes: usize) -> BTreeMap<String, usize> {
    let Output { status, stdout, stderr } =
        folder.command(&format!("--stats {arguments}")).output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(status.success(), "{arguments}: {stderr}");
    assert_eq!(String::from_utf8(stdout).unwrap(), "passed\n".repeat(nodes), "{arguments}");
    let counter = |line: &str| {
        let (name, count) = line.split_once(' ')?;
        Some((name.into(), count.trim().parse().ok()?))
    };
    stderr.lines().filter_map(counter).collect()
}

/// A configuration with what the reference system needs, and with `more`.
fn config_with(more: &str) -> String {
    let keys = "axi_subordinate axi_manager registers command_queue management".split(' ');
    keys.map(|key| format!("{key} = true\n")).collect::<String>() + more
}

#[test]
fn a_first_program_prints_its_own_output_and_on_request_counters_and_a_waveform() {
    let folder = programs();
    let command = "ring.c --nodes 4 --stats --vcd ring.vcd --vcd-window 1000..1100";
    let Output { status, stdout, stderr } = folder.command(command).output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert!(
        status.success() && stderr.contains("\ncycles ") && stderr.contains("\nreductions "),
        "{stderr}"
    );
    let mut lines: Vec<_> = stdout.lines().collect();
    lines.sort_unstable();
    let line = |pe| format!("PE {pe} was given {}, and the sum is 60", (pe + 3) % 4 * 10);
    assert_eq!(lines, [0, 1, 2, 3].map(line));
    let waveform = folder.text("ring.vcd");
    assert!(
        ["module node3", " pc ", " dma_axi_araddr ", "#11000"]
            .iter()
            .all(|it| waveform.contains(it))
    );
    assert_eq!(folder.run("ring.c --nodes 1"), "PE 0 was given 0, and the sum is 0\n");
}

#[test]
fn the_driver_works_without_openshmem() {
    let printed = programs().run("driver.c");
    assert!(
        printed.contains("node 0 has \"hello from node 1\"") && printed.contains("node 1 has"),
        "{printed}"
    );
}

#[test]
fn every_kind_of_routine_gives_right_answers_under_bit_errors() {
    let folder = programs();
    let mut runs = vec![(3, "--ber 1e-5 --seed 1")];
    if is_full() {
        runs.extend([
            (4, "--ber 1e-5 --seed 2 --memory-latency 32 --link-delay 16"),
            (8, ""),
            (2, "--ber 1e-4"),
        ]);
        assert_eq!(folder.run("reflects.c --ber 1e-5"), "passed\n".repeat(2));
    }
    for (nodes, options) in runs {
        assert_eq!(
            folder.run(&format!("routines.c --nodes {nodes} {options}")),
            "passed\n".repeat(nodes)
        );
    }
}

#[test]
fn every_kind_of_routine_gives_the_same_answers_on_two_tiers_and_with_no_reducer() {
    let (folder, tiers) = (programs(), "--leaves 2 --spines 2");
    // Only the PEs' own collectives outlive a spine that dies at any moment.
    for (options, has_reducer) in
        [("--cut spine0@0", true), ("--cut spine0@40000 -DSHMEMX_NO_REDUCER", false)]
    {
        let command = format!("routines.c --nodes 3 {tiers} --ber 1e-5 {options}");
        let counters = counters_of(&folder, &command, 3);
        assert!(counters.contains_key("chunks_by_spine1"), "{counters:?}");
        assert_eq!(counters.contains_key("reductions"), has_reducer, "{counters:?}");
    }
    for define in ["", "-DSHMEMX_NO_REDUCER"] {
        let command = format!("mistakes.c --nodes 3 {tiers} {define} -- disagree");
        let error = error_of(&mut folder.command(&command), 1);
        assert!(error.contains("a collective ended `mismatch`"), "{error}");
    }
    if is_full() {
        folder.write("lone.toml", config_with(""));
        for (nodes, options) in [
            (4, "--config lone.toml"),
            (3, "--config lone.toml --leaves 2 --spines 2 --cut spine0@40000"),
            (8, "--leaves 4 --spines 2 --threshold 1 --link-delay 16"),
        ] {
            let printed = folder.run(&format!("routines.c --nodes {nodes} {options}"));
            assert_eq!(printed, "passed\n".repeat(nodes));
        }
        assert_eq!(folder.run(&format!("reflects.c {tiers}")), "passed\n".repeat(2));
    }
}

#[test]
fn a_job_on_two_tiers_starts_whichever_pe_is_late_and_goes_on_without_its_first_spine() {
    let (folder, tiers) = (programs(), "--nodes 4 --leaves 2 --spines 2");
    for late in if is_full() { 0..4 } else { 2..3 } {
        counters_of(&folder, &format!("late.c {tiers} --cut spine0@20000 -- {late}"), 4);
    }
}

#[test]
fn two_processors_reflect_to_each_other_with_one_interrupt_for_each_message() {
    assert_eq!(programs().run("reflects.c"), "passed\n".repeat(2));
}

#[test]
fn a_mailbox_loses_updates_without_reflect_and_none_with_it() {
    let printed = programs().run("mailbox.c");
    assert!(printed.ends_with("With reflect, 0 of 20 updates were lost\n"), "{printed}");
    assert!(printed.starts_with("Without reflect, 1"), "{printed}");
}

#[test]
fn each_failure_raises_an_interrupt_and_only_a_manager_reaches_the_switch() {
    assert_eq!(programs().run("failures.c --cut node1@20000"), "passed\n".repeat(2));
}

#[test]
fn each_routine_takes_no_more_cycles_than_the_manual_says() {
    let printed = programs().run("latency.c");
    println!("{printed}");
    for (name, most) in [("put of 4 KiB", 850), ("get of 4 KiB", 850), ("fetch-add of 4 B", 150)] {
        let cycles = printed.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        assert!(cycles.trim().parse::<u32>().unwrap() <= most, "{name}: {cycles}");
    }
}

#[test]
fn the_store_returns_every_value_that_its_clients_expect() {
    let folder = programs();
    for workload in if is_full() { &["A", "B", "F"][..] } else { &["F"] } {
        let printed = folder.run(&format!("ycsb.c --nodes 3 --ber 1e-5 -- {workload} 4 40"));
        let tally: serde_json::Value = serde_json::from_str(&printed).unwrap();
        let [reads, writes, torn] =
            ["reads", "writes", "torn"].map(|key| tally[key].as_u64().unwrap());
        assert_eq!(reads - torn + if *workload == "F" { 0 } else { writes }, 80, "{printed}");
    }
    // A store that lays its records on each other must be found out.
    let source = folder.text("ycsb.c");
    folder
        .write("ycsb.c", source.replace("shmem_putmem(store[key]", "shmem_putmem(store[key / 2]"));
    assert!(error_of(&mut folder.command("ycsb.c -- A 4 40"), 1).contains("the record of key"));
}

#[test]
#[ignore = "it is long, so it is left to `make verify`"]
fn the_bench_of_ycsb_has_both_its_tables() {
    let tables = &Folder::new("bench").json("ycsb")["tables"];
    for row in 0..3 {
        let rate = |table: &str| tables[table]["rows"][row]["requests_at_10g"].as_f64().unwrap();
        assert!(rate("ycsb_fabric") > 7.0 && rate("ycsb_processors") > 0.1, "{tables:#}");
    }
}

#[test]
fn a_mistake_ends_the_run_with_its_cause_and_its_place() {
    let folder = programs();
    let mut mistakes = vec![
        (
            "-- hang",
            [
                "node 0 is in shmem_finalize",
                "node 1 is in shmem_long_wait_until, from await at mistakes.c:11",
            ],
        ),
        ("-- null", ["the address 0x00000000", "node 1 is in main at mistakes.c:21"]),
        (
            "-- private",
            [
                "`denied`: that address is not symmetric",
                "in shmem_long_put, from main at mistakes.c:23",
            ],
        ),
        ("-- unfinished", ["PE 1: a write of 4 B", "ended `denied`"]),
        ("-- deep", ["its stack has overflowed", "mistakes.c:27"]),
        ("-- status", ["node 0 returned 0", "node 1 returned 1"]),
    ];
    if is_full() {
        mistakes.extend([
            ("-- misaligned", ["met a misaligned load", "in main at mistakes.c:22"]),
            ("-- stranger", ["there is no PE 2", "mistakes.c:24"]),
            ("-- disagree", ["a collective ended `mismatch`", "\nerror: "]),
            // The store is posted, so the processor is a line further when it is refused.
            ("-- register", ["0xf0000000, where no register allows that", "main at mistakes.c:29"]),
            ("-- sizes", ["the PEs have asked for different sizes", "mistakes.c:32"]),
            ("-- early", ["before shmem_init", "mistakes.c:17"]),
            ("--max-cycles 300000 -- busy", ["still runs after 300000 cycles", "mistakes.c:26"]),
            (
                "--cut node0@0 --max-cycles 9000",
                ["node 0 is in shmem_init", "node 1 is in shmem_init"],
            ),
        ]);
    }
    for (arguments, words) in mistakes {
        let error = error_of(&mut folder.command(&format!("mistakes.c {arguments}")), 1);
        assert!(words.iter().all(|words| error.contains(words)), "{arguments}: {error}");
    }
}

#[test]
fn bad_input_is_refused_with_its_cause_and_a_missing_tool_with_how_to_get_it() {
    let folder = programs();
    folder.write("broken.c", "int main(void) {\n    return missing;\n}\n");
    folder.write("wide.toml", "tags = 32\n");
    folder.refuses(&[
        ("broken.c", "broken.c:2:12: error: "),
        ("absent.c", "absent.c: "),
        ("check.h", "ends in .c"),
        ("ring.c --nodes 0", "--nodes is 0"),
        ("ring.c --nodes 33", "--nodes is 33"),
        ("ring.c --nodes 5 --config soc", "must be from 1 to 4"),
        ("ring.c --config wide.toml", "needs command_queue = true"),
        ("ring.c --cut node2@0", "--cut names node 2"),
        ("ring.c --leaves 3 --spines 1", "leave the last of 3 leaves empty"),
        ("ring.c --leaves 2 --spines 32 --config soc", "with `groups` must be less"),
        ("ring.c --cut spine0@0", "the fabric has no --leaves"),
        ("ring.c --vcd ring.c", "would be overwritten"),
        ("ring.c --system nowhere", "--export writes such a folder"),
    ]);
    let error = error_of(folder.command("ring.c").env("PATH", ""), 1);
    assert!(error.contains("apt install gcc-riscv64-unknown-elf picolibc"), "{error}");
}

#[test]
fn an_exported_system_runs_as_its_user_has_changed_it_and_arguments_stay_text() {
    let folder = programs();
    folder.run("--export mine --nodes 8");
    for header in ["edm_node.h", "edm_switch.h"] {
        let [ours, cores] =
            ["lib", "cores"].map(|part| folder.text(&format!("mine/{part}/{header}")));
        assert!(ours == cores, "{header}");
    }
    assert!(folder.text("mine/cores/edm_switch.v").contains("managers"));
    let header = folder.text("mine/lib/shmem.h");
    folder.write(
        "mine/lib/shmem.h",
        header.replace("\"EDM\"", "vendor\nextern char vendor[5];").replace('\n', "\r\n"),
    );
    folder.write("mine/lib/vendor.c", "char vendor[] = \"Mine\";\n");
    folder.refuses(&[("--export mine", "shmem.h differs from ours")]);
    folder.write(
        "echo.c",
        "#include <shmem.h>\n#include <stdio.h>\n\
         int main(int n, char **a) { printf(\"%s %s %d\", SHMEM_VENDOR_STRING, a[n - 1], N); }",
    );
    let hostile = "\"};/*\\%s??/";
    let printed = folder.run(&format!("echo.c --nodes 1 --system mine -DN=3 -- {hostile}"));
    assert_eq!(printed, format!("Mine {hostile} 3"));

    // The library needs no C library and no system but what edm_platform.h declares, and has no warning.
    let mut gcc = Command::new(edm_testbench::tool("riscv64-unknown-elf-gcc"));
    gcc.args(["-ffreestanding", "-fsyntax-only", "-std=c11", "-Wall", "-Wextra", "-Werror"]);
    let files =
        fs::read_dir(folder.path().join("mine/lib")).unwrap().map(|file| file.unwrap().path());
    edm_testbench::run(
        gcc.args(files.filter(|file| file.extension().is_some_and(|end| end == "c"))),
    );
}

#[test]
fn an_exported_system_of_two_tiers_has_the_header_of_its_leaves_and_a_wider_spine() {
    let (folder, tiers) = (programs(), "--nodes 8 --leaves 4 --spines 2");
    folder.run(&format!("--export mine {tiers}"));
    let header = folder.text("mine/lib/edm_switch.h");
    assert!(header == folder.text("mine/cores/edm_switch.h") && header.contains("GROUP_LEAVES"));
    assert!(!folder.text("mine/cores/edm_switch.v").contains("uplink3_"));
    assert!(folder.text("mine/cores/edm_spine.v").contains("uplink3_"));
    if is_full() {
        let printed = folder.run(&format!("mine/programs/ring.c --system mine {tiers}"));
        assert_eq!(printed.matches("the sum is 280\n").count(), 8, "{printed}");
    }
}
