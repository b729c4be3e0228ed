//! The authors' trace format, and messages that are split.

use edm_sim::Split;
use edm_sim::workload::{load, parse};
use edm_sim::{Op, Row, Scenario, Status};
use edm_testbench::shared;

const CLEAN: &str = "0,1,75,93,16,5840,40\n1,3,120,127,534360,-1,1387\n";

#[test]
fn a_trace_reads_the_same_however_it_was_saved() {
    let expected = [
        Row::new(75, Op::Read, 93, 0, 5840).at(40),
        Row::new(120, Op::Write, 127, 0, 534_360).at(1387),
    ];
    let texts = [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', ",,\n\n"),
        CLEAN.lines().map(|line| format!(",{}\n", line.replacen(',', ",,", 1))).collect(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , ").replace("-1", ""),
        CLEAN.replace("534360", "\"534,360\"").replace(",40", ",40.0"),
        format!("\u{feff}Hadoop, 2025\n\n{CLEAN}# the end"),
        format!("ID,Type,Src,Dst,Size,Read_size,Start_cycle\n{CLEAN}"),
        "start_cycle,id,type,src,dst,size,read_size\n40,0,1,75,93,16,5840\n1387,1,3,120,127,534360"
            .into(),
    ];
    for text in texts {
        let trace =
            parse("t.csv", text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert!(trace.is_trace && trace.rows == expected, "{text}");
    }
}

#[test]
fn a_bad_message_is_refused_with_its_line_even_if_it_is_the_first() {
    let cases = [
        ("0,2,1,0,64,-1,0", "`type` is 2"),
        ("0,3,1,0,0,-1,0", "`size` \"0\" must be from 1"),
        ("0,1,1,0,16,-1,0", "`read_size` \"-1\" is not a whole number"),
        ("0,3,x,0,64,-1,0", "`src` \"x\""),
        ("0,3,1,1024,64,-1,0", "`dst` \"1024\" must be from 0 to 1023"),
        ("0,3,1,0,64,-1", "`start_cycle` is missing"),
        ("0,3,1,0,64,-1,0,9", "stands in no column"),
        ("0,3,1,0,2000000000,-1,0", "must be from 1 to 1073741824"),
    ];
    for (message, cause) in cases {
        for (text, line) in [(format!("{message}\n{CLEAN}"), 1), (format!("{CLEAN}{message}"), 3)] {
            let error = parse("t.csv", text.as_bytes()).expect_err(message).to_string();
            assert!(
                error.starts_with(&format!("t.csv:{line}: ")) && error.contains(cause),
                "{error}"
            );
        }
    }
}

#[test]
fn a_first_row_that_may_be_misread_is_warned_of() {
    for (first, cause) in [("0,x,a,b,16,64,", "a title"), ("0,1,2,3,4,5,6", "a read")] {
        let warnings = parse("t.csv", format!("{first}\n{CLEAN}").as_bytes()).unwrap().warnings;
        assert!(warnings[0].starts_with(&format!("t.csv:1: this row is taken for {cause}")));
    }
}

#[test]
fn messages_lie_end_to_end_in_their_target_and_within_its_memory() {
    let text = "0,3,0,1,60,-1,0\n1,1,2,1,16,30,0\n2,3,1,0,8,-1,0\n3,3,0,1,8,-1,0\n";
    let mut trace = parse("t.csv", text.as_bytes()).unwrap();
    trace.place(100);
    assert_eq!(trace.rows.iter().map(|row| row.address).collect::<Vec<_>>(), [0, 64, 0, 0]);
}

#[test]
fn a_split_message_ends_with_its_last_transfer_and_fails_with_any() {
    let messages = [(Op::Write, 0, 150), (Op::Read, 256, 128), (Op::Read, 960, 100)];
    let messages = messages.map(|(op, address, length)| Row::new(0, op, 1, address, length));
    let (split, transfers) = Split::new(&messages, 64);
    let ranges: Vec<_> = transfers.iter().map(|row| (row.address, row.length)).collect();
    assert_eq!(ranges, [(0, 64), (64, 64), (128, 22), (256, 64), (320, 64), (960, 64), (1024, 36)]);
    let mut scenario = Scenario::new(2, transfers);
    scenario.memory = 1024;
    let parts = edm_sim::simulate(&scenario).unwrap().operations;
    let [write, read, denied] = &split.join(parts.clone())[..] else { panic!("three messages") };
    assert_eq!((write.length, write.issued), (150, parts[0].issued));
    assert_eq!(write.placed, parts[..3].iter().flat_map(|part| part.placed).max());
    assert_eq!(write.completed, parts[..3].iter().flat_map(|part| part.completed).max());
    assert_eq!((read.row, read.status, read.data.len()), (1, Some(Status::Ok), 128));
    assert_eq!((denied.status, denied.data.len()), (Some(Status::Denied), 0));
}

#[test]
#[cfg_attr(not(has_shared), ignore = "it needs the reference material beside the checkout")]
fn the_authors_traces_are_read_whole() {
    let path = shared("traces/hadoop-0.4.csv").unwrap();
    let rows = load(&path).unwrap().rows;
    let bytes: usize = rows.iter().map(|row| row.length).sum();
    assert_eq!((rows.len(), bytes), (2000, 211_694_160));
}
