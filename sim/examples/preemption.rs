//! Draws a write that cuts into an Ethernet frame, from the waveform of a simulation:
//!
//! ```sh
//! cargo run --example preemption > docs/figures/preemption.svg
//! ```

use anyhow::{Context, Result, ensure};
use edm_sim::{Cabled, End, Frames, Op, Row, Scenario, Simulation, Taps, WaveOptions};
use std::collections::HashMap;
use std::io::BufReader;

const FRAME_BYTES: u8 = 88;
const WRITE_BYTES: usize = 16;
/// The cycle in which the frame starts, and the node is given the write.
const START: u64 = 16;
const XGMII_IDLES: &str = "0000011100000111000001110000011100000111000001110000011100000111";

/// In pixels.
const LEFT: usize = 190;
const TOP: usize = 70;
const CYCLE_WIDTH: usize = 30;
const LANE_HEIGHT: usize = 26;
const LANE_PITCH: usize = 42;
const MARGIN: usize = 20;

const INK: &str = "#1f2328";
const FAINT: &str = "#656d76";

/// The value of each signal in one cycle, by names such as `node0.port0_xgmii_txd`.
type Signals = HashMap<String, String>;

/// What a lane of the picture shows in one cycle.
#[derive(Clone, Debug, PartialEq)]
enum Cell {
    Idle,
    /// The word of the frame with this number.
    Frame(usize),
    /// A block of a memory message, of this kind.
    Memory(String),
    /// A bus whose `valid` is low.
    Void,
    Level(bool),
}

/// A signal's name, where it is, and its cells.
type Lane = (&'static str, &'static str, Vec<Cell>);

/// Runs the scenario, and reads its waveform back.
fn simulate() -> Result<Vec<Signals>> {
    let write = Row::new(0, Op::Write, 1, 0x100, WRITE_BYTES).at(START);
    let mut scenario = Scenario::new(2, vec![write]);
    let frames = vec![(0..FRAME_BYTES).collect()];
    scenario.frames.insert(End::Node(0), Frames::Listed { from: START, frames });
    let file = tempfile::NamedTempFile::new()?;
    let mut taps = Taps::default();
    taps.wave = Some((WaveOptions::default(), Box::new(file.reopen()?)));
    let mut simulation = Simulation::new(&scenario, Cabled::new(&scenario, taps)?);
    simulation.run()?;
    simulation.finish()?;

    let mut parser = vcd::Parser::new(BufReader::new(file));
    let mut names = HashMap::new();
    name_all(&parser.parse_header()?.items, "", &mut names);
    let (mut now, mut cycles) = (Signals::new(), vec![]);
    for command in parser {
        let (code, value) = match command? {
            vcd::Command::ChangeScalar(code, value) => (code, value.to_string()),
            vcd::Command::ChangeVector(code, value) => (code, value.to_string()),
            vcd::Command::ChangeString(code, value) => (code, value),
            _ => continue,
        };
        if names[&code] == "view.clk" && value == "0" {
            cycles.push(now.clone());
        }
        now.insert(names[&code].clone(), value);
    }
    Ok(cycles)
}

fn name_all(items: &[vcd::ScopeItem], path: &str, names: &mut HashMap<vcd::IdCode, String>) {
    for item in items {
        if let vcd::ScopeItem::Scope(scope) = item {
            name_all(&scope.items, &format!("{path}{}.", scope.identifier), names);
        } else if let vcd::ScopeItem::Var(signal) = item {
            names.insert(signal.code, format!("{path}{}", signal.reference));
        }
    }
}

/// The lanes, from a cycle before the frame to one after it. An XGMII word is numbered by its bits, so
/// the same number at both ends is the same word.
fn lanes(cycles: &[Signals]) -> Result<[Lane; 5]> {
    let (mut words, mut blocks) = (vec![], 0);
    let mut word = |data: &String| {
        if data == XGMII_IDLES {
            return Cell::Idle;
        }
        Cell::Frame(words.iter().position(|known| known == data).unwrap_or_else(|| {
            words.push(data.clone());
            words.len() - 1
        }))
    };
    let mut lanes = [
        ("xgmii_txd", "from the node's MAC", vec![]),
        ("xgmii_tx_ready", "to the node's MAC", vec![]),
        ("66-bit blocks", "on the cable, descrambled", vec![]),
        ("xgmii_rx_valid", "to the switch's MAC", vec![]),
        ("xgmii_rxd", "to the switch's MAC", vec![]),
    ];
    for signals in &cycles[START as usize - 1..] {
        let is_valid = signals["switch.port0_xgmii_rx_valid"] == "1";
        let cells = [
            word(&signals["node0.port0_xgmii_txd"]),
            Cell::Level(signals["node0.port0_xgmii_tx_ready"] == "1"),
            match signals["view.node0.tx_block"].as_str() {
                "idle" => Cell::Idle,
                "start" | "frame" | "end" => {
                    blocks += 1;
                    Cell::Frame(blocks - 1)
                }
                kind => Cell::Memory(kind.into()),
            },
            Cell::Level(is_valid),
            if is_valid { word(&signals["switch.port0_xgmii_rxd"]) } else { Cell::Void },
        ];
        lanes.iter_mut().zip(cells).for_each(|(lane, cell)| lane.2.push(cell));
    }
    let is_frame = |cell: &Cell| matches!(cell, Cell::Frame(_));
    let end = lanes[4].2.iter().rposition(is_frame).context("the frame didn't arrive")?;
    lanes.iter_mut().for_each(|lane| lane.2.truncate(end + 2));
    let is_cut = |pair: &[Cell]| matches!(pair, [Cell::Memory(_), Cell::Frame(1..)]);
    ensure!(lanes[2].2.windows(2).any(is_cut), "the write missed the frame");
    Ok(lanes)
}

fn text((x, y): (usize, usize), size: usize, colour: &str, more: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" font-size="{size}" fill="{colour}" {more}>{words}</text>"#)
}

/// A cell that lasts for so many cycles.
fn shape(cell: &Cell, (x, y): (usize, usize), cycles: usize) -> String {
    let (width, middle) = (cycles * CYCLE_WIDTH, y + LANE_HEIGHT / 2);
    let (fill, stroke, label) = match cell {
        Cell::Level(is_high) => {
            let y = if *is_high { y + 3 } else { y + LANE_HEIGHT - 3 };
            return format!("{x},{y} {},{y}", x + width);
        }
        Cell::Idle => ("#f6f8fa", "#afb8c1", "idle".into()),
        Cell::Void => ("#d0d7de", "#8c959f", "not valid".into()),
        Cell::Frame(number) => ("#cfe5ff", "#0969da", number.to_string()),
        Cell::Memory(kind) => ("#ffd8a8", "#bc4c00", kind.clone()),
    };
    let (edge, half) = (width - 6, LANE_HEIGHT / 2);
    format!(
        r#"<path d="M{x} {middle}l3 -{half}h{edge}l3 {half}l-3 {half}h-{edge}z" fill="{fill}" stroke="{stroke}"/>"#
    ) + &text((x + width / 2, middle + 4), 12, INK, r#"text-anchor="middle""#, &label)
}

fn draw(lanes: &[Lane]) -> String {
    let (cycles, bottom) = (lanes[0].2.len(), TOP + lanes.len() * LANE_PITCH - 10);
    let (width, height) = (LEFT + cycles * CYCLE_WIDTH + MARGIN, bottom + 50);
    let title = format!("A {WRITE_BYTES} B write preempts an Ethernet frame");
    let mut svg = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Lato, Helvetica, Arial, sans-serif">"#
        ),
        format!("<title>{title}</title>"),
        format!(r#"<rect width="{width}" height="{height}" rx="8" fill="white"/>"#),
        text((MARGIN, 28), 16, INK, r#"font-weight="bold""#, &title),
        text((MARGIN, TOP - 14), 11, FAINT, "", "cycle"),
    ];
    for cycle in 0..cycles {
        let (x, top) = (LEFT + cycle * CYCLE_WIDTH, TOP - 8);
        svg.push(format!(r##"<path d="M{x} {top}V{bottom}" stroke="#eaeef2"/>"##));
        let at = (x + CYCLE_WIDTH / 2, TOP - 14);
        svg.push(text(at, 11, FAINT, r#"text-anchor="middle""#, &cycle.to_string()));
    }
    for ((name, place, cells), y) in lanes.iter().zip((TOP..).step_by(LANE_PITCH)) {
        svg.push(text((MARGIN, y + 11), 13, INK, r#"font-weight="bold""#, name));
        svg.push(text((MARGIN, y + 25), 11, FAINT, "", place));
        let (mut x, mut shapes) = (LEFT, vec![]);
        for run in cells.chunk_by(|a, b| a == b && !matches!(a, Cell::Memory(_))) {
            shapes.push(shape(&run[0], (x, y), run.len()));
            x += run.len() * CYCLE_WIDTH;
        }
        if let Cell::Level(_) = cells[0] {
            let points = shapes.join(" ");
            shapes = vec![format!(
                r#"<polyline points="{points}" fill="none" stroke="{INK}" stroke-width="1.5"/>"#
            )];
        }
        svg.extend(shapes);
    }
    let key = [
        (Cell::Frame(0), "The frame's words, from its preamble on"),
        (Cell::Memory("MS".into()), "The memory message: /MS/, its header and data, /MT/"),
    ];
    for ((cell, meaning), x) in key.iter().zip([LEFT, LEFT + 10 * CYCLE_WIDTH]) {
        svg.push(shape(cell, (x, bottom + 10), 1));
        svg.push(text((x + CYCLE_WIDTH + 8, bottom + 27), 12, INK, "", meaning));
    }
    svg.join("\n") + "\n</svg>"
}

fn main() -> Result<()> {
    println!("{}", draw(&lanes(&simulate()?)?));
    Ok(())
}

#[test]
fn the_same_words_leave_cross_and_arrive_and_both_macs_pause_for_the_message() {
    let lanes = lanes(&simulate().unwrap()).unwrap();
    let [sent, ready, cable, valid, received] = lanes.each_ref().map(|lane| &lane.2);
    let words = |cells: &[Cell]| {
        let mut words = cells.to_vec();
        words.retain(|cell| matches!(cell, Cell::Frame(_)));
        words.dedup();
        words
    };
    assert!(words(sent).len() > usize::from(FRAME_BYTES) / 8);
    assert_eq!([words(cable), words(received)], [words(sent), words(sent)]);
    let blocks = cable.iter().filter(|cell| matches!(cell, Cell::Memory(_))).count();
    for levels in [ready, valid] {
        assert_eq!(levels.iter().filter(|cell| **cell == Cell::Level(false)).count(), blocks);
    }
    assert_eq!(draw(&lanes).matches(">MT<").count(), 1);
}
