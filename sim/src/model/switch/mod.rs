//! The switch: ports around a scheduler and a crossbar.

mod crossbar;
mod demands;
mod egress;
mod pacer;
mod policy;
mod remote;
mod room;
mod scheduler;
mod throttle;

use super::link::{Block, Cables, Chunk, Kind};
use crate::Scenario;
use crossbar::Crossbar;
use demands::Demands;
use edm_hdl::timing::SwitchTiming;
use egress::Egress;
use remote::Leaf;
use room::Room;
use scheduler::{Grant, Scheduler};
use std::iter::repeat;
use std::mem::take;
use std::ops::Range;
use throttle::EagerThrottle;

/// Its own parts name a node by its port.
pub struct Switch {
    /// The ids of its nodes.
    pub nodes: Range<usize>,
    timing: SwitchTiming,
    demands: Demands,
    scheduler: Scheduler,
    crossbar: Crossbar,
    rooms: Vec<Room>,
    throttles: Vec<EagerThrottle>,
    egresses: Vec<Egress>,
    /// For each port, the message that is arriving, and the cycle in which it started.
    open: Vec<Option<(Chunk, u64)>>,
    /// The matches, with their cycles, whose read requests are still arriving.
    held: Vec<(Grant, u64)>,
    pub granted: u64,
    leaf: Option<Leaf>,
}

impl Switch {
    /// The lone switch, which is number 0, or a leaf.
    pub fn new(scenario: &Scenario, number: usize) -> Self {
        let (config, ids) = (&scenario.config, scenario.nodes_of(number));
        let (nodes, timing) =
            (ids.len(), SwitchTiming::new(config, config.ports.max(scenario.leaf_nodes())));
        Self {
            timing,
            demands: Demands::new(scenario, nodes, timing),
            scheduler: Scheduler::new(scenario, nodes, timing),
            crossbar: Crossbar::new(nodes, timing),
            rooms: (0..nodes).map(|_| Room::new(config)).collect(),
            throttles: (0..nodes).map(|_| EagerThrottle::new(config)).collect(),
            egresses: (0..nodes).map(|_| Egress::default()).collect(),
            open: vec![None; nodes],
            held: vec![],
            granted: 0,
            leaf: scenario
                .tiers
                .map(|tiers| Leaf::new(scenario, &timing, ids.clone(), tiers.spines)),
            nodes: ids,
        }
    }

    /// Runs one cycle with the block that each port's parser shows in it.
    pub fn step(&mut self, now: u64, arrivals: &[Block], cables: &mut Cables) {
        for (port, room) in self.rooms.iter_mut().enumerate() {
            if self.leaf.as_ref().is_some_and(|it| it.ports[port].admitter.wants_room()) {
                room.note_remote_write(&self.timing);
            }
            let is_wanted = self.demands.wants_write_room(port);
            room.step(now, &self.timing, [is_wanted, self.crossbar.wants_eager_room(now, port)]);
        }
        self.demands.step(now);
        let matches = self.scheduler.step(now, &mut self.demands, &mut self.rooms);
        for (grant, matched_at) in
            take(&mut self.held).into_iter().chain(matches.into_iter().zip(repeat(now)))
        {
            if self.is_arriving(&grant, arrivals[grant.destination]) {
                self.held.push((grant, matched_at));
            } else {
                self.issue(now, matched_at, grant);
            }
        }
        self.crossbar.cross(now, &mut self.egresses, &mut self.rooms);
        for (port, arrival) in arrivals.iter().enumerate() {
            self.receive(now, port, *arrival);
        }
        self.step_leaf(now);
        self.crossbar.connect(now, &self.demands, &mut self.rooms);
        for (port, egress) in self.egresses.iter_mut().enumerate() {
            let has_eager = self.crossbar.holds_eager(port);
            let throttle = &mut self.throttles[port];
            let mut load = self.demands.of_source(port);
            if let Some(is_write) =
                self.leaf.as_ref().and_then(|it| it.ports[port].forwarder.awaited(now))
            {
                (load.all, load.short_writes) =
                    (load.all + 1, load.short_writes + usize::from(is_write));
            }
            throttle.step(now, load, has_eager);
            let eager_credit = || throttle.credit(&self.rooms[port]);
            let is_late = self.crossbar.is_late(port);
            let (block, is_lost) = egress.step(now, &self.timing, is_late, eager_credit);
            self.scheduler.destinations[port].is_stalled = is_lost;
            cables.send(self.nodes.start + port, block);
        }
    }

    /// Whether a match is of a read request whose /MT/ comes after this cycle's `arrival`.
    fn is_arriving(&self, Grant { destination, chunk, .. }: &Grant, arrival: Block) -> bool {
        let is_it = |open: Chunk| open.kind == Kind::Request && open.tag == chunk.tag;
        chunk.kind == Kind::Request
            && self.open[*destination].is_some_and(|(open, _)| is_it(open))
            && !matches!(arrival, Block::End)
    }

    /// Sends a grant or a read request to the source of a match.
    fn issue(&mut self, now: u64, matched_at: u64, Grant { source, destination, chunk }: Grant) {
        self.granted += 1;
        self.crossbar.expect(source, destination);
        let due = match chunk.kind {
            Kind::Write => now + self.timing.grant,
            _ => (matched_at + self.timing.request).max(now + self.timing.request_end),
        };
        self.egresses[source]
            .grant(due, Chunk { peer: (self.nodes.start + destination) as u16, ..chunk });
    }

    fn receive(&mut self, now: u64, port: usize, arrival: Block) {
        let open = &mut self.open[port];
        if let Block::Start(chunk) = arrival {
            *open = Some((chunk, now));
        }
        let kind = open.map(|(chunk, _)| chunk.kind);
        let is_granted = matches!(kind, Some(Kind::Write | Kind::Response));
        let first = self.nodes.start as u16;
        let from_port = |chunk| Chunk { peer: first + port as u16, ..chunk };
        let to_port = |chunk: Chunk| Chunk { peer: chunk.peer - first, ..chunk };
        let message = match arrival {
            Block::Header | Block::Data(_) | Block::End => open.map(|(chunk, _)| chunk),
            _ => arrival.chunk(),
        };
        let remote = message.filter(|chunk| !self.nodes.contains(&usize::from(chunk.peer)));
        if let Some(leaf) = &mut self.leaf {
            leaf.ports[port].receive(now, arrival, remote, &mut self.rooms[port]);
        }
        // Whether the cycle is lost to granted chunks. A gap right behind /MS/ delays nothing.
        let mut is_lost = true;
        match arrival {
            Block::Idle => is_lost = is_granted && open.is_some_and(|(_, start)| now > start + 1),
            Block::Start(_) if remote.is_some() && is_granted => self.crossbar.start_remote(port),
            _ if remote.is_some() => {}
            Block::Notify(chunk) => self.demands.add(now, port, to_port(chunk)),
            Block::Start(chunk) if chunk.kind == Kind::Request => {
                self.demands.add(now, port, to_port(chunk))
            }
            Block::Ack(chunk) => {
                let replies = &mut self.egresses[usize::from(to_port(chunk).peer)].replies;
                replies.push(now + self.timing.reply, Block::Ack(from_port(chunk)));
            }
            Block::Report => self.throttles[port].is_asked = true,
            Block::Room(limit) => self.rooms[port].limit.set(now + self.timing.credit, limit),
            Block::Start(chunk) => {
                self.crossbar.start(now, port, to_port(chunk).peer.into(), from_port(chunk));
                is_lost = !is_granted;
            }
            _ if kind == Some(Kind::Request) => {}
            block => {
                self.crossbar.receive(port, block);
                is_lost = !is_granted;
            }
        }
        if let Block::End = arrival {
            *open = None;
        }
        self.scheduler.sources[port].is_stalled = is_lost;
    }
}
