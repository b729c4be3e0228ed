//! Workload files, as people save them and as they go wrong.

use edm_sim::workload::parse;
use edm_sim::{Op, Row};

const HEADER: &str = "cycle,node,op,target,address,length,data\n";
const CLEAN: &str = "cycle,node,op,target,address,length,data\n\
                     0,0,write-reflect,1,0x100,4,deadbeef\n0,0,fence,,,,\n1200,0,read,1,0x100,4,\n";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let expected = [
        Row::new(0, Op::WriteReflect, 1, 0x100, 4).with_data(&[0xDE, 0xAD, 0xBE, 0xEF]),
        Row::fence(0),
        Row::new(0, Op::Read, 1, 0x100, 4).at(1200),
    ];
    let reordered = "op,length,data,node,cycle,address,target\n\
                     write-reflect,4,de ad be ef,0,0,256,1\nfence,,,0,0\nread,4.0,,0,\"1,200\",256,1";
    let texts = [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,,,,,\n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(",,,,", "").replace("write-", "write_"),
        CLEAN.to_uppercase(),
        CLEAN.replace("1200", "1.2E+03") + "#0,0,read,1,0,4,",
        format!("\u{feff}{CLEAN}"),
        format!("Node test, take 2\nsep=,\n\n{CLEAN}# the end\n"),
        reordered.into(),
    ];
    let marked = format!("\u{feff}{CLEAN}");
    let encoded = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        [b"Gr\xf6\xdfe\n", CLEAN.as_bytes()].concat(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let shown = String::from_utf8_lossy(&bytes);
        let workload = parse("w.csv", &bytes).unwrap_or_else(|error| panic!("{error}\n{shown}"));
        assert_eq!(workload.rows, expected, "{shown}");
        assert!(workload.warnings.is_empty(), "{shown}");
    }
}

#[test]
fn a_bad_row_is_refused_with_its_line_and_cause() {
    let cases = [
        ("0,0,raed,1,0,4,", "`op` \"raed\" is unknown"),
        ("0,0,all-min-f32,0,0,4,01000000", "is unknown; the operations are"),
        ("0,0,fetch-add,1,4,8,0100000000000000", "needs a multiple of 8"),
        ("0,0,fetch-add,1,0,2,0100", "acts on 8 bytes"),
        ("0,0,swap,1,0,8,", "`data` has 0 bytes, and `swap` takes 8"),
        ("0,0,compare-swap,1,0,8,0100000000000000", "takes 16 bytes"),
        ("0,0,all-reduce-i32,0,0,8,01000000", "`data` has 4 bytes, and `length` is 8"),
        ("0,0,barrier,0,,,01", "a barrier takes none"),
        ("0,0,broadcast,0,0x1000,4,", "a broadcast's is the node that sends"),
        ("-1,0,read,1,0,4,", "`cycle` \"-1\" is not a whole number"),
        ("#N/A,0,read,1,0,4,", "`cycle` \"#N/A\" is not a whole number"),
        ("0,0,read,1,1.23457E+11,4,", "`address`"),
        ("1.500,0,read,1,0,4,", "could be thousands or a fraction"),
        ("99999999999999999999999,0,read,1,0,4,", "must be from 0 to"),
        ("0,0,read,1024,0,4,", "`target` \"1024\" must be from 0 to 1023"),
        ("0,0,read,1,0x10000000000,4,", "`address`"),
        ("0,0,read,1,ff,4,", "such as 256 or 0x100"),
        ("0,0,read,1,0,0,", "`length` \"0\" must be from 1 to 65536"),
        ("0,0,read,1,0,65537,", "must be from 1 to 65536"),
        ("0,0,read,1,0,4.5,", "not a whole number"),
        ("0,0,read,1", "`address` is missing"),
        ("0,0,write,1,0,2,abc", "odd number of hex digits"),
        ("0,0,write,1,0,2,1.2E+5", "is not hex bytes"),
        ("0,0,write,1,0,4,abcd", "`data` has 2 bytes, and `length` is 4"),
        ("0,0,reflect,1,0,4,", "`data` is missing"),
        ("0,0,read,1,0,4,,7", "beyond the header's last column"),
        ("0,0,\"read,1,0,4,\n0,0,read,1,0,4,", "`op`"),
        ("0,0,\u{1b}[2J,1,0,4,", "\\u{1b}"),
    ];
    for (row, cause) in cases {
        let text = format!("A title\n{HEADER}0,0,fence\n\n\n{row}\n").replace('\n', "\r\n");
        let error = parse("w.csv", text.as_bytes()).expect_err(row).to_string();
        assert!(error.starts_with("w.csv:6: ") && error.contains(cause), "{row}: {error}");
    }
}

#[test]
fn a_file_without_a_whole_header_is_refused() {
    let cases: [(&[u8], _); 5] = [
        (b"", "w.csv:1: the file is empty"),
        (b"0,0,read,1,0,4,\n", "w.csv:1: no header"),
        (
            b"\ncycle,node,op,target,adress,length\n",
            "w.csv:2: the header lacks the column `address`",
        ),
        (b"cycle,node,op,target,address,length,node\n", "the column `node` twice"),
        (b"PK\x03\x04\0\0\0\0", "not a text file"),
    ];
    for (bytes, cause) in cases {
        let error = parse("w.csv", bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn utf_16_with_no_byte_order_mark_is_refused_by_name() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let error = parse("w.csv", &utf16(CLEAN, unit)).unwrap_err().to_string();
        assert!(
            error.starts_with("w.csv: ") && error.contains("UTF-16 with no byte order mark"),
            "{error}"
        );
    }
}

#[test]
fn what_is_ignored_is_warned_of() {
    let text = "cycle,node,op,target,address,length,data,dta\n0,0,read,1,0,1,ff,00\n";
    let warnings = parse("w.csv", text.as_bytes()).unwrap().warnings;
    assert!(warnings[0].starts_with("w.csv:1: the column \"dta\" is ignored"));
    assert!(warnings[1].starts_with("w.csv:2: a read's data is ignored"));
}

#[test]
fn a_workload_that_moves_too_much_is_refused() {
    let text = HEADER.to_string() + &"0,0,write,1,0,65536,\n".repeat(16_385);
    let error = parse("w.csv", text.as_bytes()).unwrap_err().to_string();
    assert!(error.starts_with("w.csv:16386: ") && error.contains("1 GiB"), "{error}");
}
