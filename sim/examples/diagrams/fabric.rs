//! One operation on its way from node 0, through the switch, to node 1 and back.

use crate::picture::{Cell, Lane, Picture};
use crate::waveform::Waveform;
use anyhow::Result;
use edm_sim::{Op, Row, Scenario};

/// By this cycle the cables are idle, and each node has its credits.
pub const START: u64 = 32;

fn scenario(op: Op) -> Scenario {
    Scenario::new(2, vec![Row::new(0, op, 1, 0x100, 8).at(START)])
}

fn cable(wave: &Waveform, (name, note): (&str, &str), signal: &str) -> Lane {
    wave.lane(name, note, |now| match now[signal].as_str() {
        "idle" => Cell::Blank,
        kind => Cell::Memory(kind.into()),
    })
}

fn picture(title: &str, scenario: &Scenario) -> Result<Picture> {
    let wave = Waveform::of(scenario)?.between("node0.cmd_valid", "node0.done_valid")?;
    let target = wave.lane("Target", "its memory and application", |now| {
        let ports = [("mem_write", "write"), ("mem_read", "read"), ("app", "offer")];
        let mut ports = ports.into_iter().chain([("app_answer", "answer")]);
        let busy = ports.find(|(port, _)| now[&format!("node1.{port}_valid")] == "1");
        busy.map_or(Cell::Blank, |(_, label)| Cell::Value(label.into()))
    });
    let lanes = vec![
        wave.word(("Command", "at the initiator"), "node0", "last_command", "cmd_valid"),
        cable(&wave, ("Initiator to switch", ""), "view.node0.tx_block"),
        cable(&wave, ("Switch to target", ""), "view.node1.rx_block"),
        target,
        cable(&wave, ("Target to switch", ""), "view.node1.tx_block"),
        cable(&wave, ("Switch to initiator", ""), "view.node0.rx_block"),
        wave.word(("Completion", "at the initiator"), "node0", "last_done", "done_valid"),
    ];
    Ok(Picture::new(title, lanes))
}

pub fn read() -> Result<Picture> {
    picture("A read of 8 B", &scenario(Op::Read))
}

pub fn eager_write() -> Result<Picture> {
    picture("An eager write of 8 B", &scenario(Op::Write))
}

pub fn granted_write() -> Result<Picture> {
    let mut scenario = scenario(Op::Write);
    scenario.config = scenario.config.with(|settings| settings.eager = false)?;
    picture("A granted write of 8 B", &scenario)
}

pub fn write_reflect() -> Result<Picture> {
    picture("A write-reflect of 8 B", &scenario(Op::WriteReflect))
}
