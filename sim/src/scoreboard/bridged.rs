//! Behind a bridge, each frame reaches every node that it must, whole, once and in its lane's order.
//!
//! A bridge may forget an address, so a frame for one node is allowed at the others too.

use super::{Failure, History};
use crate::fabric::MARKED_BAD;
use crate::{End, Event, FrameCounts, Scenario, lane_of};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

/// Cycles of a quiet fabric, beside round trips, by which lost credit has come back.
const PATIENCE_CYCLES: u64 = 4096;
/// Cycles after its node's reset by which a frame that this broke off has ended.
const BREAK_CYCLES: u64 = 4;
const FCS: usize = 4;

struct Sent {
    cycle: u64,
    frame: Arc<[u8]>,
}

/// A receiver, a sender and a lane.
type Path = (usize, usize, usize);

pub struct Bridged {
    nodes: usize,
    /// There is no switch, so only the lanes stand between the two MACs.
    is_direct: bool,
    first_far_end: End,
    longest: usize,
    patience: u64,
    tick: u64,
    paths: BTreeMap<Path, VecDeque<Sent>>,
    /// The nodes that have sent from each address.
    stations: HashMap<Vec<u8>, BTreeSet<usize>>,
    last_motion: u64,
    /// The last cycle in which each node was reset.
    resets: HashMap<usize, u64>,
    pub counts: FrameCounts,
    /// The good frames that came from node 0, and their cycles.
    pub first_cable: Vec<(u64, Vec<u8>)>,
}

impl Bridged {
    pub fn new(scenario: &Scenario) -> Self {
        let (paths, stations, counts, first_cable) = Default::default();
        let longest_cable = scenario.link_delay + scenario.extra_delay.values().max().unwrap_or(&0);
        Self {
            nodes: scenario.nodes,
            is_direct: scenario.direct,
            first_far_end: scenario.far(End::Node(0)),
            longest: scenario.config.bridge_frame - FCS,
            patience: PATIENCE_CYCLES + 4 * longest_cable,
            tick: scenario.config.tick() as u64,
            paths,
            stations,
            last_motion: 0,
            resets: HashMap::new(),
            counts,
            first_cable,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.owed().next().is_none()
    }

    pub fn observe(&mut self, cycle: u64, event: &Event, history: &History) -> Result<(), Failure> {
        if let Event::FrameArrived { at, frame: Ok(frame) } = event
            && *at == self.first_far_end
        {
            self.first_cable.push((cycle, frame.clone()));
            self.last_motion = cycle;
        }
        match event {
            Event::FrameStarted { from: End::Node(from), frame } => self.start(cycle, *from, frame),
            Event::FrameArrived { at: End::Node(at), frame } => {
                self.arrive(cycle, *at, frame, history)?;
            }
            Event::Reset { node } => {
                self.resets.insert(*node, cycle);
            }
            _ => return Ok(()),
        }
        self.last_motion = cycle;
        Ok(())
    }

    fn start(&mut self, cycle: u64, from: usize, frame: &Arc<[u8]>) {
        self.counts.sent += 1;
        let is_link_local =
            !self.is_direct && frame.starts_with(&[0x01, 0x80, 0xC2, 0, 0]) && frame[5] < 0x10;
        let is_from_a_group = !self.is_direct && frame[6] & 1 == 1;
        if frame.len() > self.longest || is_from_a_group {
            self.counts.lost += 1;
            return;
        }
        self.stations.entry(frame[6..12].into()).or_default().insert(from);
        for to in (0..self.nodes).filter(|to| *to != from && !is_link_local) {
            let path = self.paths.entry((to, from, lane_of(frame))).or_default();
            path.push_back(Sent { cycle, frame: frame.clone() });
        }
    }

    fn arrive(
        &mut self,
        cycle: u64,
        at: usize,
        frame: &Result<Vec<u8>, &str>,
        history: &History,
    ) -> Result<(), Failure> {
        let fail = |expected: &str, actual| {
            Failure::new(cycle, format!("the frames to node{at}"), expected, actual)
        };
        let was_reset = self.resets.get(&at).is_some_and(|reset| cycle <= reset + BREAK_CYCLES);
        if was_reset && *frame == Err(MARKED_BAD) {
            // The frame that this was is written off when a later one arrives, or when it is overdue.
            return Ok(());
        }
        let frame =
            frame.as_ref().map_err(|fault| fail("good ones", format!("a frame with {fault}")))?;
        // Several nodes may send the same frame. It is taken for the one that leaves fewest behind.
        let found = self.paths.range((at, 0, 0)..(at + 1, 0, 0)).filter_map(|(path, queue)| {
            let position = queue.iter().position(|sent| *sent.frame == **frame)?;
            let passed = queue.iter().take(position).filter(|sent| self.is_owed(at, sent));
            let passed: Vec<_> = passed.map(|sent| sent.cycle).collect();
            Some((passed.len(), queue[position].cycle, passed, *path, position))
        });
        let Some((lost, _, passed, path, position)) = found.min() else {
            let actual = format!("a good frame of {} B that is not on its way there", frame.len());
            return Err(fail("only what another node has sent, and that once", actual));
        };
        if let Some(started) =
            passed.into_iter().find(|started| !self.is_excused(*started, history))
        {
            let expected = format!("the one that node{} started in cycle {started}", path.1);
            return Err(fail(&expected, "a later one of its lane".into()));
        }
        self.paths.entry(path).or_default().drain(..=position);
        self.counts.lost += lost as u64;
        self.counts.received += 1;
        Ok(())
    }

    pub fn check_overdue(&mut self, cycle: u64, history: &History) -> Result<(), Failure> {
        let quiet_from = self.last_motion.max(history.last_activity().unwrap_or(0));
        if cycle != quiet_from + self.patience {
            return Ok(());
        }
        let stuck = self.owed().find(|(_, sent)| !self.is_excused(sent.cycle, history));
        if let Some(((to, from, _), sent)) = stuck {
            let frame = format!("the frame that node{from} started in cycle {}", sent.cycle);
            let failure = Failure::new(cycle, frame, format!("it reaches node{to}"), "it is stuck");
            return Err(Failure { focus: quiet_from, ..failure });
        }
        self.counts.lost += self.owed().count() as u64;
        self.paths.clear();
        Ok(())
    }

    fn owed(&self) -> impl Iterator<Item = (Path, &Sent)> {
        let all =
            self.paths.iter().flat_map(|(path, queue)| queue.iter().map(|sent| (*path, sent)));
        all.filter(|(path, sent)| self.is_owed(path.0, sent))
    }

    /// A frame must reach a node if it is for a group, for an address that nobody has used, or for one
    /// that this node alone has used.
    fn is_owed(&self, to: usize, sent: &Sent) -> bool {
        let users = self.stations.get(&sent.frame[..6]);
        self.is_direct || sent.frame[0] & 1 == 1 || users.is_none_or(|users| users.iter().eq([&to]))
    }

    /// A message that a fault has left open may cost the frame around it until it is cut off.
    fn is_excused(&self, started: u64, history: &History) -> bool {
        history.last_trouble().is_some_and(|at| at + (2 * self.tick).min(self.patience) >= started)
    }
}
