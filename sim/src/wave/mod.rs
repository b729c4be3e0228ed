//! The waveform: a view in words, every core's pins, and on request the signals inside.

mod inside;
mod monitor;
mod saved_view;
mod view;

use crate::block::Block;
use crate::device::Device;
use crate::{Command, Core, Event, Scenario};
use inside::Inside;
use std::fmt;
use std::io::{self, Write};
use std::str::FromStr;
use vcd::{IdCode, TimescaleUnit, Value, VarType};
use view::View;

pub use monitor::{Monitor, Seen, link_check};
pub use saved_view::{SAVED_VIEW_MARK, gtkwave_view, surfer_view};

/// Time steps of 100 ps in a cycle, so that cycle N starts at N ns.
const STEPS: u64 = 10;

type Writer = vcd::Writer<Box<dyn Write>>;

/// A range of cycles, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub from: u64,
    pub to: u64,
}

impl Default for Window {
    fn default() -> Self {
        Self { from: 0, to: u64::MAX }
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}..{}", self.from, self.to)
    }
}

impl FromStr for Window {
    type Err = &'static str;

    /// Reads `FROM..TO`, either of which may be left out.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let end = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
        let ends = text.split_once("..").and_then(|(from, to)| end(from, 0).zip(end(to, u64::MAX)));
        match ends {
            Some((from, to)) if from <= to => Ok(Self { from, to }),
            Some(_) => Err("the window ends before it starts"),
            None => Err("write two cycles as FROM..TO, such as 100..400"),
        }
    }
}

/// What a waveform holds.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct WaveOptions {
    pub window: Window,
    /// Whether time and the window count from the end of reset, so that the links' start shows.
    pub from_reset: bool,
    /// Whether to add the signals inside the cores. Only the rtl engine has them.
    pub inside: bool,
}

/// What a fabric shows of one cycle, besides its pins.
pub struct Moment<'a> {
    pub cycle: Option<u64>,
    /// The blocks that node 0, the switch's port 0, node 1 and so on are sending on one plane. A slow clock may have
    /// no edge in this cycle.
    pub sent: &'a [Option<Block>],
    /// The command that waits at each node.
    pub offered: &'a [Option<Command>],
    pub events: &'a [Event],
}

/// A variable that is written only when it changes.
struct Trace<T> {
    id: IdCode,
    last: Option<T>,
}

impl<T: PartialEq> Trace<T> {
    fn new(id: IdCode) -> Self {
        Self { id, last: None }
    }

    fn update(
        &mut self,
        value: T,
        write: impl FnOnce(IdCode, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.last.as_ref() != Some(&value) {
            write(self.id, &value)?;
            self.last = Some(value);
        }
        Ok(())
    }
}

fn write_bits(writer: &mut Writer, id: IdCode, bits: &[bool]) -> io::Result<()> {
    match bits {
        [bit] => writer.change_scalar(id, *bit),
        _ => writer.change_vector(id, bits.iter().map(|bit| Value::from(*bit))),
    }
}

fn bits(value: u64, width: usize) -> Vec<bool> {
    (0..width).rev().map(|bit| value >> bit & 1 == 1).collect()
}

pub struct Wave {
    options: WaveOptions,
    writer: Writer,
    since_reset: u64,
    end: Option<u64>,
    clock: IdCode,
    cycle: IdCode,
    view: View,
    /// By device and port. The clocks have none, as the view shows them.
    pins: Vec<Vec<Option<Trace<u64>>>>,
    inside: Vec<Inside>,
}

impl Wave {
    /// Writes the header. `devices` are the nodes, then each plane's switches.
    pub fn new(
        options: WaveOptions,
        file: Box<dyn Write>,
        devices: &[Device],
        scenario: &Scenario,
    ) -> io::Result<Self> {
        let (nodes, switches) = (scenario.nodes, scenario.switches());
        let mut writer = Writer::new(file);
        writer.timescale(100, TimescaleUnit::PS)?;
        writer.add_module("view")?;
        let clock = writer.add_wire(1, "clk")?;
        let cycle = writer.add_var(VarType::String, 1, "cycle", None)?;
        let view = View::declare(&mut writer, nodes)?;
        writer.upscope()?;
        let (mut pins, mut inside) = (vec![], vec![]);
        for (index, device) in devices.iter().enumerate() {
            let name = match index.checked_sub(nodes).map(|at| switches[at]) {
                None => format!("node{index}"),
                Some((core, 0)) => core.to_string(),
                Some((Core::Switch, plane)) => format!("switch{plane}"),
                Some((core, plane)) => format!("{core}_plane{plane}"),
            };
            writer.add_module(&name)?;
            let traces = device.ports().map(|(_, port)| match port.name.as_str() {
                "clk" => Ok(None),
                name => Ok(Some(Trace::new(writer.add_wire(port.width as u32, name)?))),
            });
            pins.push(traces.collect::<io::Result<_>>()?);
            if options.inside {
                inside.push(Inside::declare(&mut writer, device)?);
            }
            writer.upscope()?;
        }
        writer.enddefinitions()?;
        Ok(Self { options, writer, since_reset: 0, end: None, clock, cycle, view, pins, inside })
    }

    /// Records a cycle whose signals have settled, if it lies in the window.
    pub fn record(&mut self, moment: &Moment, devices: &[Device]) -> io::Result<()> {
        let time = if self.options.from_reset { Some(self.since_reset) } else { moment.cycle };
        self.since_reset += 1;
        self.view.follow(moment);
        let Window { from, to } = self.options.window;
        let Some(time) = time.filter(|time| (from..=to).contains(time)) else { return Ok(()) };

        let writer = &mut self.writer;
        writer.timestamp(time * STEPS)?;
        writer.change_scalar(self.clock, true)?;
        let cycle = moment.cycle.map_or("-".into(), |cycle| cycle.to_string());
        writer.change_string(self.cycle, &cycle)?;
        self.view.write(writer)?;
        for (traces, device) in self.pins.iter_mut().zip(devices) {
            for (trace, (pin, port)) in traces.iter_mut().zip(device.ports()) {
                let Some(trace) = trace else { continue };
                let write = |id, value: &u64| write_bits(writer, id, &bits(*value, port.width));
                trace.update(device[pin], write)?;
            }
        }
        for (inside, device) in self.inside.iter_mut().zip(devices) {
            inside.write(writer, device)?;
        }
        writer.timestamp(time * STEPS + STEPS / 2)?;
        self.end = Some((time + 1) * STEPS);
        writer.change_scalar(self.clock, false)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.timestamp(self.end.unwrap_or(0))?;
        self.writer.flush()
    }
}
