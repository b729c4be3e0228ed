//! The switch, for any number of ports.

pub(super) mod constants;
mod demands;
mod egress;
mod ingress;
mod lineup;
mod matrix;
mod priority;
mod scheduler;
mod stash;

use super::link::{Block, Cables, Label, Notice, Transmitter};
use crate::model::switch::constants::SHORT_SPAN;
use demands::Demands;
use edm_hdl::Config;
use edm_hdl::timing::{WRITE_OVERHEAD, is_contended};
use edm_hdl::wire::{Opcode, Topic};
use egress::{Egress, Offers};
use ingress::{Ingress, Replies, Room};
use lineup::Lineup;
use scheduler::{Cost, Pair, Scheduler};
use stash::Stash;
use std::mem::take;

struct Port {
    /// The tag of the read request that is arriving.
    storing: Option<u8>,
    /// Its egress had a source as this cycle began.
    was_owned: bool,
    room: Room,
    ingress: Ingress,
    stash: Option<Stash>,
    replies: Replies,
    egress: Egress,
}

/// What a grant goes to. A write comes with its tag, and an eager one with its blocks.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    Write(u8),
    Eager(usize),
}

/// A grant, and the port and the tag of the slot that it serves.
#[derive(Clone, Copy)]
struct Lookup {
    pair: Pair,
    is_write: bool,
    port: usize,
    tag: u8,
}

pub struct Switch {
    chunk_words: usize,
    window: usize,
    ports: Vec<Port>,
    /// The cycle in which each port's link comes up.
    ups: Vec<u64>,
    demands: Demands,
    scheduler: Scheduler,
    lineup: Option<Lineup>,
    /// Pairs whose demand may be different in this cycle.
    changed: Vec<Pair>,
    /// For each of the scheduler's accepts, the tag of the read that was picked as it was offered.
    reads: Vec<Option<u8>>,
    /// This cycle's grants, with their purposes; the matches whose slot is picked, and whose chunk is found.
    grants: Vec<(Pair, Purpose)>,
    picked: Vec<Lookup>,
    found: Vec<Lookup>,
    /// Chunks that have been granted.
    pub granted: u64,
}

impl Switch {
    pub fn new(
        config: &Config,
        srpt: bool,
        links: impl ExactSizeIterator<Item = Transmitter>,
    ) -> Self {
        let links: Vec<_> = links.collect();
        let nodes = links.len();
        let ports = config.ports.max(nodes);
        let port = |link| Port {
            storing: None,
            was_owned: false,
            room: Room::default(),
            ingress: Ingress::default(),
            stash: config.eager.then(|| Stash::new(config)),
            replies: Replies::new(config),
            egress: Egress::new(link, is_contended(ports)),
        };
        Self {
            chunk_words: config.chunk_bytes / 8,
            window: config.window,
            ups: links.iter().map(Transmitter::up).collect(),
            ports: links.into_iter().map(port).collect(),
            demands: Demands::new(config, ports, srpt),
            scheduler: Scheduler::new(config, ports, nodes, srpt),
            lineup: is_contended(ports).then(|| Lineup::new(config, nodes)),
            changed: vec![],
            reads: vec![],
            grants: vec![],
            picked: vec![],
            found: vec![],
            granted: 0,
        }
    }

    /// The cycle in which the oldest chunk in any ingress came.
    pub fn stuck_since(&self) -> Option<u64> {
        let eager = self.ports.iter().filter_map(|port| port.stash.as_ref()?.stuck_since());
        self.ports.iter().filter_map(|port| port.ingress.stuck_since()).chain(eager).min()
    }

    /// Runs a cycle. Each step reads the registers that it needs before a later one changes them.
    pub fn step(&mut self, now: u64, arriving: &[Block], leaving: &mut Cables) {
        let accepts = self.schedule(now);
        self.arbitrate(now);
        self.send(now, leaving);
        self.line_up(now);
        self.look_up(now);
        self.grants.extend(accepts);
        self.receive(now, arriving);
        self.demands.tick(now, &mut self.changed);
    }

    /// Returns the grants of the next cycle.
    fn schedule(&mut self, now: u64) -> Vec<(Pair, Purpose)> {
        let ports = &self.ports;
        let write_room = |pair: Pair| ports[pair.destination].room.for_write;
        for pair in self.changed.drain(..) {
            let (waiting, size_class) = self.demands.demand(pair, write_room(pair));
            self.scheduler.show(pair, waiting && ports[pair.source].room.for_grant, size_class);
        }
        let grant = |(&pair, read): (&Pair, Option<u8>)| {
            let port = pair.destination;
            if let Some(tag) = read
                && !self.demands.prefers_write(pair, self.ports[port].room.for_write)
            {
                self.picked.push(Lookup { pair, is_write: false, port, tag });
                return (pair, Purpose::Read);
            }
            let stash = self.ports[pair.source].stash.as_mut();
            let claim =
                |it: &mut Stash| self.demands.try_eager(pair, || it.claim(now, pair.destination));
            let eager = stash.and_then(claim).map(Purpose::Eager);
            let write = || self.demands.pick(pair, true).map(Purpose::Write);
            (pair, eager.or_else(write).expect("a grant has a demand"))
        };
        let grants = self.scheduler.accepts().iter().zip(self.reads.drain(..)).map(grant).collect();
        let ports = &self.ports;
        let stalled = |port: usize| [ports[port].ingress.stalled, ports[port].egress.stalled];
        self.scheduler.tick(now, stalled, &mut self.changed);
        let accepts = self.scheduler.accepts().iter();
        self.reads.extend(accepts.map(|pair| self.demands.pick(*pair, false)));
        grants
    }

    /// Replies that found their queue full.
    pub fn dropped(&self) -> u64 {
        self.ports.iter().map(|port| port.replies.dropped).sum()
    }

    /// Judges each port's room, and has it ask for the egresses that it wants.
    fn arbitrate(&mut self, now: u64) {
        for number in 0..self.ports.len() {
            let Port { room, ingress, replies, .. } = &mut self.ports[number];
            let before = (room.for_grant, room.for_write);
            room.judge(replies.fit());
            if room.for_grant != before.0 {
                self.changed.extend(self.demands.pairs_from(number));
            }
            if room.for_write != before.1 {
                self.changed.extend(self.demands.writers_to(number));
            }
            let (chunk, reply) = (ingress.request(now), replies.queue.head(now));
            if let Some(destination) = chunk
                && let pair = (Pair { source: number, destination })
                && self.lineup.as_mut().is_none_or(|lineup| lineup.request(pair))
            {
                self.ports[destination].egress.chunk_arbiter.request(number);
            }
            if let Some(destination) =
                self.ports[number].stash.as_ref().and_then(|it| it.request(now))
            {
                self.ports[destination].egress.eager_arbiter.request(number);
            }
            if let Some((destination, _)) = reply {
                self.ports[destination].egress.reply_arbiter.request(number);
            }
        }
    }

    fn send(&mut self, now: u64, leaving: &mut Cables) {
        let from = |source: usize, block| match block {
            Block::Start(label) => Block::Start(Label { peer: source as u16, ..label }),
            block => block,
        };
        for number in 0..self.ports.len() {
            let Egress { owner, eager_owner, replier, replied, .. } = self.ports[number].egress;
            self.ports[number].was_owned = owner.is_some();
            let is_late = self.lineup.as_ref().is_some_and(|lineup| lineup.is_late(number));
            let credit = self.ports[number].stash.as_ref().and_then(|it| it.advertiser.credit());
            if !is_late && credit.is_none() && self.ports[number].egress.rest(now) {
                leaving.send(number, Block::Idle);
                continue;
            }
            let owner = owner.filter(|owner| self.ports[*owner].ingress.is_routed_to(number));
            let chunk =
                owner.and_then(|port| Some(from(port, self.ports[port].ingress.head(now)?)));
            let eager = eager_owner
                .and_then(|port| Some(from(port, self.ports[port].stash.as_ref()?.offer()?)));
            let reply = replier.and_then(|port| self.ports[port].replies.queue.head(now));
            if let Some(port) = replied {
                self.ports[port].replies.queue.pop();
            }
            let Port { egress, room, stash, .. } = &mut self.ports[number];
            let offers = Offers { chunk, reply: reply.map(|(_, block)| block), eager, credit };
            let (block, takes) = egress.step(now, offers, room.is_known(), is_late);
            if let Some(stash) = stash {
                stash.has_advertised = takes.credit;
            }
            if let Some(owner) = owner {
                self.ports[owner].ingress.taken = takes.chunk;
            }
            if let Some(stash) = eager_owner.and_then(|owner| self.ports[owner].stash.as_mut()) {
                stash.is_taken = takes.eager;
            }
            leaving.send(number, block);
        }
    }

    fn line_up(&mut self, now: u64) {
        let Some(lineup) = &mut self.lineup else { return };
        for (source, Port { ingress, .. }) in self.ports.iter().enumerate() {
            let starts = ingress.taken && matches!(ingress.head(now), Some(Block::Start(_)));
            lineup.compare(source, ingress.next_destination(now), starts);
        }
        lineup.tick(self.ports.iter().map(|port| port.was_owned));
    }

    /// Moves each grant on by a stage. A read request that is still arriving holds its grant up.
    fn look_up(&mut self, now: u64) {
        for Lookup { pair, is_write, port, tag } in self.found.drain(..) {
            let (label, extent) = self.demands.serve(port, tag);
            let egress = &mut self.ports[pair.source].egress;
            if is_write {
                egress.orders.push(now, Block::Grant(label));
            } else {
                egress.orders.push(now, Block::Start(Label { peer: port as u16, ..label }));
                egress.playback = [Some(Block::Header(extent)), Some(Block::End)];
            }
            let blocks =
                label.words(self.chunk_words).len() + WRITE_OVERHEAD - usize::from(!is_write);
            self.scheduler.book(pair, Cost { blocks, long: usize::from(label.span) > SHORT_SPAN });
        }
        for (pair, purpose) in take(&mut self.grants) {
            let is_write = purpose != Purpose::Read;
            self.granted += 1;
            self.demands.grant(pair, is_write);
            if is_write {
                self.ports[pair.destination].room.promise();
            }
            match purpose {
                Purpose::Eager(blocks) => {
                    self.scheduler.book(pair, Cost { blocks, long: false });
                    continue;
                }
                Purpose::Write(tag) => {
                    self.picked.push(Lookup { pair, is_write, port: pair.source, tag });
                }
                Purpose::Read => {}
            }
            self.ports[pair.source].room.grant();
            if let Some(lineup) = &mut self.lineup {
                lineup.grant(pair);
            }
        }
        let is_whole = |lookup: &mut Lookup| self.ports[lookup.port].storing != Some(lookup.tag);
        self.found.extend(self.picked.extract_if(.., is_whole));
    }

    fn receive(&mut self, now: u64, arriving: &[Block]) {
        for (number, (port, &arrival)) in self.ports.iter_mut().zip(arriving).enumerate() {
            match (arrival, port.storing) {
                (Block::Notify(label), _) => self.demands.announce(number, label),
                (Block::Start(label), _) if label.opcode == Opcode::Read => {
                    self.demands.announce(number, label);
                    port.storing = Some(label.tag);
                }
                (Block::Eager(label), _) => self.demands.replace(number, label.tag),
                (Block::Header(extent), Some(tag)) => self.demands.store(number, tag, extent),
                (Block::End, _) => port.storing = None,
                (Block::Credit(limit), _) => port.room.hear(limit, self.window),
                _ => {}
            }
            if let Some(stash) = &mut port.stash {
                stash.advertiser.moderate(self.demands.backlog(number), stash.is_shown());
            }
            let show = |destination, waiting| {
                let pair = Pair { source: number, destination };
                self.demands.show_eager(pair, waiting, &mut self.changed);
            };
            let is_eager = port.stash.as_mut().is_some_and(|it| it.step(now, arrival, show));
            let (entered, left) =
                port.ingress.step(now, if is_eager { Block::Idle } else { arrival });
            port.room.count(entered, left);
            let back = |notice, topic| (number, Block::Notice(Notice { topic, ..notice }));
            let reply = match arrival {
                Block::Ack(label) => Some((label.peer.into(), arrival)),
                Block::Notice(notice) => Some(match (notice.topic, usize::from(notice.peer)) {
                    (Topic::Probe, _)
                        if self.demands.has(number, notice.tag)
                            || port.stash.as_ref().is_some_and(|it| it.has(notice.tag)) =>
                    {
                        back(notice, Topic::Queued)
                    }
                    (Topic::Hello, peer) if self.ups.get(peer).is_none_or(|up| now < *up) => {
                        back(notice, Topic::Closed)
                    }
                    (_, peer) => (peer, Block::Notice(Notice { peer: number as u16, ..notice })),
                }),
                _ => None,
            };
            port.replies.step(now, reply);
        }
    }
}
