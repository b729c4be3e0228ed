//! The node's user ports, pin by pin. Node 0 is the initiator, and node 1 the target.

use crate::fabric::START;
use crate::picture::{Lane, Picture};
use crate::waveform::Waveform;
use anyhow::Result;
use edm_sim::{Op, Region, Row, Scenario};

const INITIATOR: &str = "node0";
const TARGET: &str = "node1";
/// The range starts and ends in the middle of a word, to show the strobes.
const ADDRESS: u64 = 0x104;
const LENGTH: usize = 16;
const RANGE: &str = "16 B at 0x104";

fn scenario(op: Op) -> Scenario {
    let mut scenario = Scenario::new(2, vec![Row::new(0, op, 1, ADDRESS, LENGTH).at(START)]);
    (scenario.memory_latency, scenario.consume_delay) = (2, 2);
    scenario
}

fn decimal(value: u64) -> String {
    value.to_string()
}

fn hex(value: u64) -> String {
    format!("{value:#04x}")
}

fn data(_: u64) -> String {
    "data".into()
}

/// The lanes of the command, then those of its data, and then those of its completion.
fn initiator(op: Op, data: impl Fn(&Waveform) -> Vec<Lane>) -> Result<Picture> {
    let wave = Waveform::of(&scenario(op))?.between("node0.cmd_valid", "node0.done_valid")?;
    let mut lanes = vec![
        wave.level(INITIATOR, "cmd_valid"),
        wave.level(INITIATOR, "cmd_ready"),
        wave.word(("cmd_op", ""), INITIATOR, "last_command", "cmd_valid"),
        wave.bus(INITIATOR, "cmd_address", "cmd_valid", hex),
        wave.bus(INITIATOR, "cmd_length", "cmd_valid", decimal),
    ];
    lanes.extend(data(&wave));
    lanes.push(wave.level(INITIATOR, "done_valid"));
    lanes.push(wave.word(("done_status", ""), INITIATOR, "last_done", "done_valid"));
    Ok(Picture::new(&format!("The initiator's ports in a {op} of {RANGE}"), lanes))
}

pub fn initiator_read() -> Result<Picture> {
    initiator(Op::Read, |wave| {
        vec![
            wave.level(INITIATOR, "rdata_valid"),
            wave.bus(INITIATOR, "rdata_offset", "rdata_valid", decimal),
            wave.bus(INITIATOR, "rdata_strobe", "rdata_valid", hex),
            wave.bus(INITIATOR, "rdata_data", "rdata_valid", data),
        ]
    })
}

pub fn initiator_write() -> Result<Picture> {
    initiator(Op::Write, |wave| {
        vec![
            wave.level(INITIATOR, "fetch_valid"),
            wave.level(INITIATOR, "fetch_ready"),
            wave.bus(INITIATOR, "fetch_offset", "fetch_valid", decimal),
            wave.level(INITIATOR, "fetch_data_valid"),
            wave.level(INITIATOR, "fetch_data_ready"),
            wave.bus(INITIATOR, "fetch_data", "fetch_data_valid", data),
        ]
    })
}

/// The handshake and the address of a request on `mem_read` or `mem_write`.
fn memory_request(wave: &Waveform, port: &str) -> Vec<Lane> {
    let valid = format!("{port}_valid");
    vec![
        wave.level(TARGET, &valid),
        wave.level(TARGET, &format!("{port}_ready")),
        wave.bus(TARGET, &format!("{port}_address"), &valid, hex),
        wave.bus(TARGET, &format!("{port}_following"), &valid, decimal),
    ]
}

pub fn memory_read() -> Result<Picture> {
    let wave = Waveform::of(&scenario(Op::Read))?;
    let wave = wave.between("node1.mem_read_valid", "node1.mem_read_data_valid")?;
    let mut lanes = memory_request(&wave, "mem_read");
    lanes.extend([
        wave.level(TARGET, "mem_read_data_valid"),
        wave.level(TARGET, "mem_read_data_ready"),
        wave.bus(TARGET, "mem_read_data", "mem_read_data_valid", data),
    ]);
    Ok(Picture::new(&format!("A memory of 2 cycles in a read of {RANGE}"), lanes))
}

pub fn memory_write() -> Result<Picture> {
    let wave = Waveform::of(&scenario(Op::Write))?;
    let wave = wave.between("node1.mem_write_valid", "node1.mem_write_done")?;
    let mut lanes = memory_request(&wave, "mem_write");
    lanes.extend([
        wave.bus(TARGET, "mem_write_strobe", "mem_write_valid", hex),
        wave.bus(TARGET, "mem_write_data", "mem_write_valid", data),
        wave.bus(TARGET, "mem_write_last", "mem_write_valid", decimal),
        wave.level(TARGET, "mem_write_done"),
    ]);
    Ok(Picture::new(&format!("A memory of 2 cycles in a write of {RANGE}"), lanes))
}

pub fn application() -> Result<Picture> {
    let wave = Waveform::of(&scenario(Op::WriteReflect))?;
    let wave = wave.between("node1.app_valid", "node1.stat_commits")?;
    let lanes = vec![
        wave.level(TARGET, "app_valid"),
        wave.level(TARGET, "app_ready"),
        wave.bus(TARGET, "app_id", "app_valid", decimal),
        wave.bus(TARGET, "app_address", "app_valid", hex),
        wave.bus(TARGET, "app_length", "app_valid", decimal),
        wave.level(TARGET, "app_answer_valid"),
        wave.bus(TARGET, "app_answer_id", "app_answer_valid", decimal),
        wave.bus(TARGET, "app_answer_commit", "app_answer_valid", decimal),
        wave.level(TARGET, "app_answer_refused"),
        wave.level(TARGET, "stat_commits"),
    ];
    Ok(Picture::new("An application takes an offer, and commits it", lanes))
}

/// The region is closed just after it has let a write in.
pub fn region() -> Result<Picture> {
    let mut scenario = scenario(Op::Write);
    let mut closed = Region::open(1);
    (closed.cycle, closed.slot) = (START + 28, Some(0));
    (closed.read, closed.write, closed.atomic) = (false, false, false);
    scenario.regions = vec![Region::open(1), closed];
    let wave = Waveform::of(&scenario)?.between("node1.region_valid", "node1.region_settling")?;
    let lanes = vec![
        wave.level(TARGET, "region_valid"),
        wave.bus(TARGET, "region_slot", "region_valid", decimal),
        wave.bus(TARGET, "region_write", "region_valid", decimal),
        wave.level(TARGET, "region_settling"),
        wave.level(TARGET, "mem_write_valid"),
        wave.level(TARGET, "mem_write_done"),
    ];
    Ok(Picture::new("A region is closed while a write is under way", lanes))
}
