//! Draws lanes of cells as an SVG, with a column for each cycle.

use std::ops::Range;

/// In pixels.
const LEFT: usize = 190;
const TOP: usize = 70;
const LEAST_WIDTH: usize = 30;
const LETTER_WIDTH: usize = 7;
const LANE_HEIGHT: usize = 24;
const LANE_PITCH: usize = 34;
const MARGIN: usize = 20;
/// So many cycles in which nothing changes are drawn as one column.
const LEAST_GAP: usize = 3;

const INK: &str = "#1f2328";
const FAINT: &str = "#656d76";
const CENTRED: &str = r#"text-anchor="middle""#;
const BOLD: &str = r#"font-weight="bold""#;

/// What a lane shows in one cycle.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Level(bool),
    /// A bus that means nothing now.
    Blank,
    Value(String),
    Idle,
    /// A block of a memory message, of this kind.
    Memory(String),
}

impl Cell {
    fn label(&self) -> &str {
        match self {
            Self::Value(label) | Self::Memory(label) => label,
            Self::Idle => "idle",
            Self::Level(_) | Self::Blank => "",
        }
    }

    /// Whether one shape stands for this cell and the next.
    fn joins(&self, next: &Self) -> bool {
        self == next && !matches!(self, Self::Memory(_))
    }

    /// The shape between two x, with its top at `y`.
    fn shape(&self, x: Range<usize>, y: usize) -> String {
        let (half, width) = (LANE_HEIGHT / 2, x.len());
        let (left, middle) = (x.start, y + half);
        let (fill, stroke) = match self {
            Self::Level(_) | Self::Blank => {
                return format!(r##"<path d="M{left} {middle}h{width}" stroke="#afb8c1"/>"##);
            }
            Self::Idle => ("#f6f8fa", "#afb8c1"),
            Self::Value(_) => ("#cfe5ff", "#0969da"),
            Self::Memory(_) => ("#ffd8a8", "#bc4c00"),
        };
        let edge = width - 6;
        format!(
            r#"<path d="M{left} {middle}l3 -{half}h{edge}l3 {half}l-3 {half}h-{edge}z" fill="{fill}" stroke="{stroke}"/>"#
        ) + &text((left + width / 2, middle + 4), 12, INK, CENTRED, self.label())
    }
}

pub struct Lane {
    pub name: String,
    pub note: String,
    pub cells: Vec<Cell>,
}

pub struct Picture {
    pub title: String,
    /// The column of cycle 0. Earlier ones have no number.
    pub origin: usize,
    pub lanes: Vec<Lane>,
    /// What the colours mean.
    pub key: Vec<(Cell, &'static str)>,
}

/// One cycle, or several in which nothing changes.
struct Column {
    cycles: Range<usize>,
    x: Range<usize>,
}

impl Picture {
    /// Cycle 0 is the second of the lanes.
    pub fn new(title: &str, lanes: Vec<Lane>) -> Self {
        Self { title: title.into(), origin: 1, lanes, key: vec![] }
    }

    fn columns(&self) -> Vec<Column> {
        let count = self.lanes[0].cells.len();
        let repeats = |cycle: &usize| {
            *cycle > 0
                && self.lanes.iter().all(|lane| lane.cells[cycle - 1].joins(&lane.cells[*cycle]))
        };
        let (mut columns, mut cycle, mut x) = (vec![], 0, LEFT);
        while cycle < count {
            let still = (cycle..count).take_while(repeats).count();
            let cycles = cycle..cycle + if still >= LEAST_GAP { still } else { 1 };
            let width = self.width_of(cycle);
            (cycle, x) = (cycles.end, x + width);
            columns.push(Column { cycles, x: x - width..x });
        }
        columns
    }

    /// A label that starts in this cycle fits its column. `idle` fits the least one.
    fn width_of(&self, cycle: usize) -> usize {
        let starts = |lane: &&Lane| cycle == 0 || !lane.cells[cycle - 1].joins(&lane.cells[cycle]);
        let labels = self.lanes.iter().filter(starts).map(|lane| &lane.cells[cycle]);
        let letters = labels.filter(|cell| **cell != Cell::Idle).map(|cell| cell.label().len());
        (letters.max().unwrap_or(0) * LETTER_WIDTH + 8).max(LEAST_WIDTH)
    }

    pub fn svg(&self) -> String {
        let (columns, title) = (self.columns(), &self.title);
        let bottom = TOP + self.lanes.len() * LANE_PITCH - 4;
        let right = columns.last().map_or(LEFT, |column| column.x.end);
        let width = right.max(MARGIN + title.len() * (LETTER_WIDTH + 2)) + MARGIN;
        let height = bottom + MARGIN + if self.key.is_empty() { 0 } else { LANE_PITCH };
        let mut svg = vec![
            format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Lato, Helvetica, Arial, sans-serif">"#
            ),
            format!("<title>{title}</title>"),
            format!(r#"<rect width="{width}" height="{height}" rx="8" fill="white"/>"#),
            text((MARGIN, 28), 16, INK, BOLD, title),
            text((MARGIN, TOP - 14), 11, FAINT, "", "cycle"),
        ];
        for Column { cycles, x } in &columns {
            let top = TOP - 8;
            svg.push(format!(r##"<path d="M{} {top}V{bottom}" stroke="#eaeef2"/>"##, x.start));
            let number = cycles.start.checked_sub(self.origin).map(|cycle| cycle.to_string());
            let label = if cycles.len() > 1 { "…".into() } else { number.unwrap_or_default() };
            svg.push(text((x.start + x.len() / 2, TOP - 14), 11, FAINT, CENTRED, &label));
        }
        for (lane, y) in self.lanes.iter().zip((TOP..).step_by(LANE_PITCH)) {
            svg.extend(draw_lane(lane, &columns, y));
        }
        for ((cell, meaning), x) in self.key.iter().zip((LEFT..).step_by(10 * LEAST_WIDTH)) {
            svg.push(cell.shape(x..x + LEAST_WIDTH, bottom + 10));
            svg.push(text((x + LEAST_WIDTH + 8, bottom + 26), 12, INK, "", meaning));
        }
        svg.join("\n") + "\n</svg>\n"
    }
}

fn draw_lane(lane: &Lane, columns: &[Column], y: usize) -> Vec<String> {
    let mut svg = if lane.note.is_empty() {
        vec![text((MARGIN, y + 16), 13, INK, BOLD, &lane.name)]
    } else {
        let note = text((MARGIN, y + 23), 11, FAINT, "", &lane.note);
        vec![text((MARGIN, y + 10), 13, INK, BOLD, &lane.name), note]
    };
    let cell = |column: &Column| &lane.cells[column.cycles.start];
    let mut corners = vec![];
    for run in columns.chunk_by(|a, b| cell(a).joins(cell(b))) {
        let x = run[0].x.start..run[run.len() - 1].x.end;
        if let Cell::Level(is_high) = cell(&run[0]) {
            let y = if *is_high { y + 3 } else { y + LANE_HEIGHT - 3 };
            corners.push(format!("{},{y} {},{y}", x.start, x.end));
        } else {
            svg.push(cell(&run[0]).shape(x, y));
        }
    }
    if !corners.is_empty() {
        let points = corners.join(" ");
        svg.push(format!(
            r#"<polyline points="{points}" fill="none" stroke="{INK}" stroke-width="1.5"/>"#
        ));
    }
    svg
}

fn text((x, y): (usize, usize), size: usize, colour: &str, more: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" font-size="{size}" fill="{colour}" {more}>{words}</text>"#)
}
