//! One run of a program: the systems, their cables and the switches, a cycle at a time.

use super::processor::Processor;
use super::{Console, Platform, Program, place, switches};
use crate::cabled::{Cable, Counter};
use crate::device::{Device, pin_set};
use crate::wave::{Moment, Wave};
use crate::{Fault, Scenario, Taps};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

const RESET_CYCLES: usize = 8;
/// As in `edm_soc.v` and `link.ld`.
const BELOW_STACK: Range<u32> = 0x7000_0000..0x8000_0000;
const REGISTERS: Range<u32> = 0xF000_0000..0xF001_0000;

pin_set!(struct SocPins {
    nodes, memory_latency, load_valid, load_word, load_data, console_valid, console_is_error,
    console_byte, has_exited, ends_job, exit_status, bus_error, bus_address,
});

/// Why a run has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every processor has exited, or one has ended the job.
    Exited,
    /// This node's processor has used an address where nothing is.
    BusError {
        node: usize,
        address: u32,
    },
    /// Every processor that is left goes round a loop, and nothing can end that.
    Hang,
    OutOfCycles,
}

/// What a run did.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// From the end of reset.
    pub cycles: u64,
    /// By node, the status of a processor that has exited.
    pub statuses: Vec<Option<u8>>,
    /// For each processor that matters to a failure, its place in the source.
    pub places: BTreeMap<usize, String>,
    /// The hardware's events, summed over all cores and ports. A reduction over several leaves counts once.
    pub counters: BTreeMap<String, u64>,
}

impl Outcome {
    pub fn has_succeeded(&self) -> bool {
        self.ending == Ending::Exited && self.statuses.iter().flatten().all(|status| *status == 0)
    }
}

/// What went wrong.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cycles = self.cycles;
        match self.ending {
            Ending::Exited => write!(f, "the program has failed, after {cycles} cycles"),
            Ending::BusError { node, address } => {
                let cause = match address {
                    _ if BELOW_STACK.contains(&address) => {
                        "where nothing is: its stack has overflowed"
                    }
                    _ if REGISTERS.contains(&address) => "where no register allows that",
                    _ => "where nothing is",
                };
                write!(f, "node {node} has used the address {address:#010x}, {cause}")
            }
            Ending::Hang => write!(f, "the program hangs, and was stopped after {cycles} cycles"),
            Ending::OutOfCycles => {
                write!(f, "the program still runs after {cycles} cycles; --max-cycles allows more")
            }
        }?;
        for (node, status) in self.statuses.iter().enumerate() {
            match (status, self.places.get(&node)) {
                (Some(status), Some(place)) => {
                    write!(f, "\n  node {node} ended the job with {status} {place}")
                }
                (Some(status), None) => write!(f, "\n  node {node} returned {status}"),
                (None, Some(place)) => write!(f, "\n  node {node} is {place}"),
                (None, None) => Ok(()),
            }?;
        }
        Ok(())
    }
}

struct System {
    /// The systems, and then the switches.
    devices: Vec<Device>,
    pins: SocPins,
    processors: Vec<Processor>,
    /// Each with its sender and its receiver, in the order of [`Scenario::ends`]. The uplinks come last.
    cables: Vec<(Cable, usize, usize)>,
    counters: Vec<Counter>,
    wave: Option<Wave>,
}

impl Platform {
    /// Runs a program on every node of `fabric`, which gives the cables, the memories' latency and the faults.
    pub fn run(
        &self,
        program: &Program,
        fabric: &Scenario,
        max_cycles: u64,
        taps: Taps,
        console: &mut Console,
    ) -> Result<Outcome> {
        let mut system = System::new(self.devices(fabric)?, fabric, taps)?;
        system.load(&program.image)?;
        let mut switches = system.devices[fabric.nodes..].iter_mut();
        switches.try_for_each(|switch| switches::set_threshold(switch, fabric))?;
        let (calm_from, patience) = patience(fabric);
        let mut cycle = 0;
        let ending = loop {
            system.step(cycle, console)?;
            cycle += 1;
            let is_stuck = |it: &Processor| it.stuck_for(cycle) > patience;
            if let Some(ending) = system.ending() {
                break ending;
            } else if cycle > calm_from + patience && system.processors.iter().all(is_stuck) {
                break Ending::Hang;
            } else if cycle >= max_cycles {
                break Ending::OutOfCycles;
            }
        };
        console.finish()?;
        system.finish(program, ending, cycle)
    }
}

/// The cycle from which no cable is cut or comes back, and the cycles within which every operation of a node then ends.
fn patience(fabric: &Scenario) -> (u64, u64) {
    let faults = fabric.faults_on(0).map(|fault| match fault {
        Fault::OnUplink { fault, .. } => &**fault,
        _ => fault,
    });
    let changes = faults.filter_map(|fault| match fault {
        Fault::Cut { cycles, .. } if cycles.end < u64::MAX => Some(cycles.end),
        Fault::Cut { cycles, .. } => Some(cycles.start),
        _ => None,
    });
    // On sound cables, the longest wait is that for a guard to expire.
    let ticks = if fabric.faults.is_empty() { 3 } else { 17 };
    (changes.max().unwrap_or(0), ticks * fabric.config.tick() as u64)
}

impl System {
    fn new(mut devices: Vec<Device>, fabric: &Scenario, taps: Taps) -> Result<Self> {
        let nodes = fabric.nodes;
        let pins = SocPins::find(&devices[0], "")?;
        let mut cables = vec![];
        for direction in fabric.node_directions().chain(fabric.uplink_directions()) {
            let cable = Cable::new(fabric, &direction, &devices)?;
            cables.push((cable, direction.sender.device, direction.receiver.device));
        }
        devices.iter_mut().for_each(switches::enable_ports);
        let (socs, others) = devices.split_at_mut(nodes);
        for soc in socs.iter_mut() {
            (soc[pins.nodes], soc[pins.memory_latency]) = (nodes as u64, fabric.memory_latency);
        }
        for (switch, core) in others.iter_mut().zip(fabric.switch_cores()) {
            switches::strap(switch, core)?;
        }
        Ok(Self {
            processors: socs.iter().map(Processor::new).collect::<Result<_>>()?,
            counters: Counter::all(&devices, fabric),
            wave: taps
                .wave
                .map(|(options, file)| Wave::new(options, file, &devices, fabric))
                .transpose()?,
            devices,
            pins,
            cables,
        })
    }

    /// Resets every device, and meanwhile writes the program into each RAM.
    fn load(&mut self, image: &[u8]) -> Result<()> {
        let word =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
        let words: Vec<_> =
            (0..).zip(image.chunks(8).map(word)).filter(|(_, word)| *word != 0).collect();
        for (index, device) in self.devices.iter_mut().enumerate() {
            let rst = device.pin("rst")?;
            device.set(rst, true);
            if index < self.processors.len() {
                device.set(self.pins.load_valid, true);
                for word in &words {
                    (device[self.pins.load_word], device[self.pins.load_data]) = *word;
                    device.settle().and_then(|()| device.tick())?;
                }
                device.set(self.pins.load_valid, false);
            }
            (0..RESET_CYCLES).try_for_each(|_| device.settle().and_then(|()| device.tick()))?;
            device.set(rst, false);
        }
        Ok(())
    }

    fn step(&mut self, cycle: u64, console: &mut Console) -> Result<()> {
        // Every transmitter's pins come straight from registers.
        let sent: Vec<_> =
            self.cables.iter().map(|(cable, from, _)| cable.sent(&self.devices[*from])).collect();
        for ((cable, _, to), block) in self.cables.iter_mut().zip(&sent) {
            cable.deliver(Some(cycle), *block, &mut self.devices[*to]);
            cable.advance(Some(cycle), *block);
        }
        self.devices.iter_mut().try_for_each(Device::settle)?;
        for counter in &mut self.counters {
            counter.sample(&self.devices[counter.device]);
        }
        for (node, (processor, soc)) in self.processors.iter_mut().zip(&self.devices).enumerate() {
            processor.follow(cycle, soc);
            if soc.is_high(self.pins.console_valid) {
                let is_error = soc.is_high(self.pins.console_is_error);
                console.put(node, is_error, soc[self.pins.console_byte] as u8)?;
            }
        }
        if let Some(wave) = &mut self.wave {
            let sent: Vec<_> = sent.into_iter().take(2 * self.processors.len()).map(Some).collect();
            let offered = vec![None; self.processors.len()];
            let moment = Moment { cycle: Some(cycle), sent: &sent, offered: &offered, events: &[] };
            wave.record(&moment, &self.devices).context("can't write the waveform")?;
        }
        self.devices.iter_mut().try_for_each(Device::tick)
    }

    fn socs(&self) -> &[Device] {
        &self.devices[..self.processors.len()]
    }

    fn ending(&self) -> Option<Ending> {
        let SocPins { bus_error, bus_address, ends_job, has_exited, .. } = self.pins;
        let socs = self.socs();
        if let Some(node) = socs.iter().position(|soc| soc.is_high(bus_error)) {
            return Some(Ending::BusError { node, address: socs[node][bus_address] as u32 });
        }
        let is_over = socs.iter().any(|soc| soc.is_high(ends_job))
            || socs.iter().all(|soc| soc.is_high(has_exited));
        is_over.then_some(Ending::Exited)
    }

    fn finish(mut self, program: &Program, ending: Ending, cycles: u64) -> Result<Outcome> {
        if let Some(wave) = self.wave.take() {
            wave.finish().context("can't write the waveform")?;
        }
        let (mut statuses, mut places) = (vec![], BTreeMap::new());
        for (node, (soc, processor)) in self.socs().iter().zip(&self.processors).enumerate() {
            let status =
                soc.is_high(self.pins.has_exited).then(|| soc[self.pins.exit_status] as u8);
            let matters = match ending {
                Ending::Exited => soc.is_high(self.pins.ends_job) && status != Some(0),
                Ending::BusError { node: culprit, .. } => node == culprit,
                Ending::Hang | Ending::OutOfCycles => status.is_none(),
            };
            if matters {
                places.insert(node, place::describe(program, &processor.stack())?);
            }
            statuses.push(status);
        }
        let counters = Counter::totals(&self.counters);
        Ok(Outcome { ending, cycles, statuses, places, counters })
    }
}
