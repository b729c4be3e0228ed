//! `edm verilog`, `fit`, `build`, `flash`, `board` and `decode`, through the real command line.

#[cfg(target_os = "linux")]
mod board;
mod cores;
mod decode;
#[cfg(unix)]
mod driver;
#[cfg(unix)]
mod installer;
mod package;
mod transceiver;
mod tutorial;
mod vendors;
mod wireshark;

use std::path::Path;
use std::process::Command;

/// `edm` with these arguments, in `folder`.
fn edm(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_edm"));
    command.args(arguments.split(' ')).current_dir(folder);
    command
}

/// Runs a command that must end with `status`. Returns its standard output and standard error.
fn expect(status: i32, command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{out}\n{error}");
    (out, error)
}

#[test]
fn bad_input_exits_2_with_the_cause_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("typo.toml", "tags = 4\nprots = 8\n"),
        ("odd.toml", "chunk_bytes = 100\n"),
        ("raw.toml", "gearbox = true\n"),
        ("bare.toml", "guards = 0\n"),
        ("leaf.toml", "uplinks = 2\n"),
        ("huge.toml", &"#".repeat(1 << 20)),
    ] {
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    for (arguments, cause) in [
        ("verilog router --out out", "scheduler"),
        ("verilog switch --ports 33 --out out", "from 2 to 32"),
        ("verilog pcs --name ../up --out out", "can't name a Verilog module"),
        ("verilog pcs --name module --out out", "can't name a Verilog module"),
        ("verilog pcs --out odd.toml", "odd.toml can't be a folder"),
        ("verilog node --config typo.toml --out out", "typo.toml: TOML parse error at line 2"),
        ("verilog node --config odd.toml --out out", "power of two"),
        ("verilog node --config huge.toml --out out", "bytes at most"),
        ("verilog node --config tiny --out out", "default, drop-in, full, cu"),
        ("verilog scheduler --transceiver gty --out out", "no port for a transceiver"),
        ("verilog pcs --transceiver gth --rate 25g --out out", "a GTH can't reach 25G"),
        ("verilog pcs --rate 25g --out out", "--transceiver"),
        ("verilog pcs --transceiver gty --config raw.toml --out out", "`gearbox` is set"),
        ("decode --dissector out", "must end in .lua"),
        ("fit pcs --device xc7", "ecp5"),
        ("fit pcs --device hx8k --seeds 0", "--seeds"),
        ("fit pcs --device hx8k --require NaN", "in MHz"),
        ("build ulx3s --config cu --out out", "`ports` is 2, and the self-test needs 4"),
        ("build ulx3s --config leaf.toml --out out", "`uplinks` is set"),
        ("verilog switch --config leaf.toml --ports 17 --out out", "from 1 to 16"),
        ("flash cu odd.toml", "no bitstream for an iCE40"),
        ("flash cu out", "`edm build cu` makes one"),
        ("flash cu odd.toml --volatile", "only from its flash"),
        ("build cu --config bare.toml --out out", "`guards` is 0"),
    ] {
        let (_, error) = expect(2, &mut edm(&folder, arguments));
        assert!(error.contains(cause), "{arguments}: {error}");
        assert!(!folder.path().join("out").exists(), "{arguments}");
    }
}

#[test]
fn a_configuration_reads_the_same_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}# café\r\nports = 3\r\n";
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes().to_vec(), utf16, b"# caf\xe9\nports = 3".to_vec()] {
        std::fs::write(folder.path().join("mine.toml"), bytes).unwrap();
        let (out, _) =
            expect(0, &mut edm(&folder, "verilog scheduler --config mine.toml --out . --json"));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&out).unwrap()["config"]["ports"], 3);
    }
}
