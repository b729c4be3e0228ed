//! A write that cuts into an Ethernet frame.

use crate::picture::{Cell, Lane, Picture};
use crate::waveform::Waveform;
use anyhow::{Context, Result, ensure};
use edm_sim::{End, Frames, Op, Row, Scenario};

const FRAME_BYTES: u8 = 88;
const WRITE_BYTES: usize = 16;
/// The cycle in which the frame starts, and the node is given the write.
const START: u64 = 16;
const XGMII_IDLES: &str = "0000011100000111000001110000011100000111000001110000011100000111";

/// The lanes, from a cycle before the frame to one after it. An XGMII word is numbered by its bits, so
/// the same number at both ends is the same word.
fn lanes() -> Result<[Lane; 5]> {
    let write = Row::new(0, Op::Write, 1, 0x100, WRITE_BYTES).at(START);
    let mut scenario = Scenario::new(2, vec![write]);
    let frames = vec![(0..FRAME_BYTES).collect()];
    scenario.frames.insert(End::Node(0), Frames::Listed { from: START, frames });
    let mut wave = Waveform::of(&scenario)?;
    wave.cycles.drain(..START as usize - 1);

    let (mut words, mut blocks) = (vec![], 0..);
    let mut word = |data: &String| {
        if data == XGMII_IDLES {
            return Cell::Idle;
        }
        let number = words.iter().position(|known| known == data).unwrap_or_else(|| {
            words.push(data.clone());
            words.len() - 1
        });
        Cell::Value(number.to_string())
    };
    let mut lanes = [
        wave.lane("xgmii_txd", "from the node's MAC", |now| word(&now["node0.port0_xgmii_txd"])),
        wave.lane("xgmii_tx_ready", "to the node's MAC", |now| {
            Cell::Level(now["node0.port0_xgmii_tx_ready"] == "1")
        }),
        wave.lane("66-bit blocks", "on the cable, descrambled", |now| {
            match now["view.node0.tx_block"].as_str() {
                "idle" => Cell::Idle,
                "start" | "frame" | "end" => Cell::Value(blocks.next().unwrap_or(0).to_string()),
                kind => Cell::Memory(kind.into()),
            }
        }),
        wave.lane("xgmii_rx_valid", "to the switch's MAC", |now| {
            Cell::Level(now["switch.port0_xgmii_rx_valid"] == "1")
        }),
        wave.lane("xgmii_rxd", "to the switch's MAC", |now| {
            let is_valid = now["switch.port0_xgmii_rx_valid"] == "1";
            if is_valid { word(&now["switch.port0_xgmii_rxd"]) } else { Cell::Blank }
        }),
    ];
    let is_frame = |cell: &Cell| matches!(cell, Cell::Value(_));
    let end = lanes[4].cells.iter().rposition(is_frame).context("the frame didn't arrive")?;
    lanes.iter_mut().for_each(|lane| lane.cells.truncate(end + 2));
    let is_cut = |pair: &[Cell]| matches!(pair, [Cell::Memory(_), Cell::Value(n)] if n != "0");
    ensure!(lanes[2].cells.windows(2).any(is_cut), "the write missed the frame");
    Ok(lanes)
}

pub fn picture() -> Result<Picture> {
    let title = format!("A {WRITE_BYTES} B write preempts an Ethernet frame");
    let mut picture = Picture::new(&title, lanes()?.into());
    picture.key = vec![
        (Cell::Value("0".into()), "The frame's words, from its preamble on"),
        (Cell::Memory("MS".into()), "The memory message: /MS/, its header and data, /MT/"),
    ];
    Ok(picture)
}

#[test]
fn the_same_words_leave_cross_and_arrive_and_both_macs_pause_for_the_message() {
    let lanes = lanes().unwrap();
    let [sent, ready, cable, valid, received] = lanes.each_ref().map(|lane| &lane.cells);
    let words = |cells: &[Cell]| {
        let mut words = cells.to_vec();
        words.retain(|cell| matches!(cell, Cell::Value(_)));
        words.dedup();
        words
    };
    assert!(words(sent).len() > usize::from(FRAME_BYTES) / 8);
    assert_eq!([words(cable), words(received)], [words(sent), words(sent)]);
    let blocks = cable.iter().filter(|cell| matches!(cell, Cell::Memory(_))).count();
    for levels in [ready, valid] {
        assert_eq!(levels.iter().filter(|cell| **cell == Cell::Level(false)).count(), blocks);
    }
    assert_eq!(picture().unwrap().svg().matches(">MT<").count(), 1);
}
