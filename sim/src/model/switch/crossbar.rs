//! The ingress buffers, and the arbiters that connect each destination to one of them.

use super::demands::Demands;
use super::egress::Egress;
use super::room::Room;
use crate::model::delay::Delay;
use crate::model::link::{Block, Chunk, Kind};
use edm_hdl::timing::SwitchTiming;
use std::collections::VecDeque;

/// A chunk in an ingress buffer, or the room that is kept for one.
struct Slot {
    destination: usize,
    /// A granted chunk's place among those for its destination. An eager write has none.
    place: Option<u64>,
    arrived_at: Option<u64>,
    blocks: VecDeque<Block>,
}

/// The destination of a slot whose chunk is for another leaf. It holds no blocks, and only keeps its source's order.
const ELSEWHERE: usize = usize::MAX;

#[derive(Default)]
struct Source {
    /// Those that have yet to cross, oldest first.
    granted: VecDeque<Slot>,
    eager: VecDeque<Slot>,
    /// How many of the granted ones have begun to arrive, and whether the last to do so was eager.
    arrived: usize,
    is_eager_arriving: bool,
    crossing: Option<Slot>,
    request: Option<Request>,
    /// The cycles from which it may ask again, and may ask for a granted chunk.
    asks_from: u64,
    asks_granted_from: u64,
    /// Its chunks that have left for other leaves, and whose slots are yet to be given up.
    gone: Delay<()>,
    /// The cycle in which its last chunk ended.
    ended_at: u64,
}

#[derive(Clone, Copy)]
struct Request {
    destination: usize,
    /// The place of an eager write among the source's.
    eager: Option<usize>,
    since: u64,
}

#[derive(Default)]
struct Destination {
    /// The next place to give, the one whose turn it is, and the cycle from which the sources know that.
    issued: u64,
    serving: u64,
    serving_from: u64,
    /// Cycles for which chunks have waited for one that was granted before them, and whether one does now.
    waited: u64,
    has_waiting: bool,
    eager_writes: usize,
    eager_from: u64,
    /// Until this cycle a grant for it is wanted. A bit for each recent one in which an eager write crossed meanwhile.
    wanted_until: u64,
    contended: u8,
    requesters: Vec<usize>,
    picked: Option<(usize, u64)>,
    last_picked: usize,
    picks_from: u64,
    /// Whether the chunk that is crossing is eager, and the cycle in which the last one ended.
    active: Option<bool>,
    ended_at: u64,
}

pub struct Crossbar {
    timing: SwitchTiming,
    sources: Vec<Source>,
    destinations: Vec<Destination>,
}

impl Crossbar {
    pub fn new(ports: usize, timing: SwitchTiming) -> Self {
        let sources = (0..ports).map(|_| Source::default()).collect();
        Self { timing, sources, destinations: (0..ports).map(|_| Destination::default()).collect() }
    }

    /// An eager write waits for this destination, or began to cross in the cycle before.
    pub fn wants_eager_room(&self, now: u64, destination: usize) -> bool {
        let Destination { eager_writes, eager_from, .. } = self.destinations[destination];
        eager_writes > 0 || now + self.timing.eager_interval == eager_from + 1
    }

    pub fn holds_eager(&self, source: usize) -> bool {
        !self.sources[source].eager.is_empty()
    }

    pub fn is_late(&self, destination: usize) -> bool {
        self.destinations[destination].waited > 0
    }

    /// Keeps a slot and a place for a chunk that has been granted.
    pub fn expect(&mut self, source: usize, destination: usize) {
        let place = Some(self.destinations[destination].issued);
        self.destinations[destination].issued += 1;
        let slot = Slot { destination, place, arrived_at: None, blocks: VecDeque::new() };
        self.sources[source].granted.push_back(slot);
    }

    /// Keeps a slot for a chunk that goes to another leaf.
    pub fn expect_remote(&mut self, source: usize) {
        let slot =
            Slot { destination: ELSEWHERE, place: None, arrived_at: None, blocks: VecDeque::new() };
        self.sources[source].granted.push_back(slot);
    }

    pub fn start_remote(&mut self, source: usize) {
        self.sources[source].arrived += 1;
    }

    pub fn remote_left(&mut self, source: usize, known_from: u64) {
        self.sources[source].gone.push(known_from, ());
    }

    /// Gives up a source's oldest slot, if its chunk has left for another leaf, and tells whether it did.
    pub fn give_up_remote(&mut self, now: u64, port: usize, interval: u64) -> bool {
        let source = &mut self.sources[port];
        let is_given_up = source.granted.front().is_some_and(|slot| slot.destination == ELSEWHERE)
            && source.crossing.is_none()
            && source.request.is_none()
            && now >= source.asks_granted_from
            && source.gone.pop(now).is_some();
        if is_given_up {
            source.granted.pop_front();
            (source.arrived, source.asks_granted_from) = (source.arrived - 1, now + interval);
        }
        is_given_up
    }

    /// A chunk starts to arrive.
    pub fn start(&mut self, now: u64, port: usize, destination: usize, chunk: Chunk) {
        let source = &mut self.sources[port];
        source.is_eager_arriving = chunk.kind == Kind::Eager;
        if source.is_eager_arriving {
            source.eager.push_back(Slot {
                destination,
                place: None,
                arrived_at: Some(now),
                blocks: VecDeque::new(),
            });
            self.destinations[destination].eager_writes += 1;
        } else {
            source.granted[source.arrived].arrived_at = Some(now);
            source.arrived += 1;
        }
        self.receive(port, Block::Start(chunk));
    }

    pub fn receive(&mut self, port: usize, block: Block) {
        let Source { granted, eager, arrived, is_eager_arriving, crossing, .. } =
            &mut self.sources[port];
        let waiting = if *is_eager_arriving {
            eager.back_mut()
        } else {
            granted.range_mut(..*arrived).last()
        };
        let is_unfinished = |slot: &&mut Slot| !matches!(slot.blocks.back(), Some(Block::End));
        let slot = waiting.filter(is_unfinished).or(crossing.as_mut());
        slot.expect("a chunk stays until its last block has come").blocks.push_back(block);
    }

    /// Moves a block from each connected source.
    pub fn cross(&mut self, now: u64, egresses: &mut [Egress], rooms: &mut [Room]) {
        for (port, source) in self.sources.iter_mut().enumerate() {
            let Some(slot) = &mut source.crossing else { continue };
            let (destination, is_eager) = (slot.destination, slot.place.is_none());
            let queue = &mut egresses[destination].chunks;
            let has_space = queue.len() < self.timing.egress_depth;
            let Some(block) = has_space.then(|| slot.blocks.pop_front()).flatten() else {
                continue;
            };
            queue.push(now + 1, block);
            if let Block::End = block {
                (source.crossing, source.ended_at) = (None, now);
                (self.destinations[destination].active, self.destinations[destination].ended_at) =
                    (None, now);
                rooms[destination].is_filling = false;
                match is_eager {
                    true => rooms[port].eager_left.raise(now + self.timing.eager_slot_freed),
                    false => rooms[port].left.raise(now + self.timing.slot_freed),
                }
            }
        }
    }

    /// Lets the sources ask for their destinations, and those pick among them.
    pub fn connect(&mut self, now: u64, demands: &Demands, rooms: &mut [Room]) {
        for source in 0..self.sources.len() {
            self.ask(now, source, rooms);
        }
        for port in 0..self.destinations.len() {
            self.pick(now, port, rooms);
            let destination = &mut self.destinations[port];
            // While a grant is wanted, an eager write can't follow another with no gap.
            if demands.wants_grant(port, rooms[port].takes_granted_write()) {
                destination.wanted_until = now + self.timing.dequeue;
            }
            let is_contended = destination.active == Some(true) && now <= destination.wanted_until;
            destination.contended = destination.contended << 1 | u8::from(is_contended);
            let is_waiting =
                std::mem::take(&mut destination.has_waiting) && destination.active != Some(false);
            destination.waited = if is_waiting { destination.waited + 1 } else { 0 };
            if destination.waited > self.timing.order_patience {
                destination.advance(now + self.timing.order_turn);
                destination.waited -= self.timing.order_turn;
            }
        }
    }

    /// A source asks for one destination at a time: for an eager write if one could cross, and else for its
    /// oldest grant. That crosses as it arrives if nothing is in its way.
    fn ask(&mut self, now: u64, port: usize, rooms: &mut [Room]) {
        let Self { sources, destinations, .. } = self;
        let source = &mut sources[port];
        // A slot for another leaf has no `arrived_at`, so it holds up those behind it.
        let head = source.granted.front().filter(|slot| slot.arrived_at.is_some());
        let due = head.filter(|slot| {
            let destination = &mut destinations[slot.destination];
            let is_due = !self.timing.is_contended || destination.is_due(now, slot);
            destination.has_waiting |= !is_due && now >= destination.serving_from;
            is_due && now >= source.asks_granted_from
        });
        let is_open = |to: usize| {
            let Destination { eager_from, contended, .. } = destinations[to];
            let leaves_gap = contended >> (self.timing.eager_gap - 1) & 1 == 1;
            now >= eager_from && !leaves_gap && rooms[to].takes_eager_write()
        };
        if let Some(Request { destination, eager, .. }) = source.request {
            if eager.is_some() && !is_open(destination) {
                source.request = None;
                destinations[destination].forget(port);
            }
            return;
        }
        let is_here = |slot: &Slot| slot.arrived_at < Some(now);
        let eager = source.eager.iter().position(|slot| is_here(slot) && is_open(slot.destination));
        let wanted =
            eager.map(|place| &source.eager[place]).or(due).filter(|_| now >= source.asks_from);
        let Some(slot) = wanted else { return };
        let (destination, request) = (
            &mut destinations[slot.destination],
            Request { destination: slot.destination, eager, since: now },
        );
        if is_here(slot) {
            source.request = Some(request);
            destination.requesters.push(port);
        } else if source.has_rested(now)
            && destination.requesters.is_empty()
            && destination.has_rested(now)
        {
            self.begin(now, port, request, rooms);
        }
    }

    /// A destination picks the next source in turn while the present one's chunk crosses.
    fn pick(&mut self, now: u64, port: usize, rooms: &mut [Room]) {
        let Self { sources, destinations, timing } = self;
        let destination = &mut destinations[port];
        match destination.picked {
            Some((source, at))
                if at < now
                    && destination.active.is_none()
                    && sources[source].crossing.is_none() =>
            {
                destination.forget(source);
                let request =
                    sources[source].request.take().expect("it was picked for its request");
                self.begin(now, source, request, rooms);
            }
            None if now >= destination.picks_from => {
                // One that was parked on the source whose chunk is next takes a cycle to leave it.
                let was_parked =
                    destination.issued > destination.serving && destination.has_rested(now);
                let since = now.saturating_sub(was_parked.into());
                let stands =
                    |source: &&usize| sources[**source].request.is_some_and(|it| it.since < since);
                let turn = |source: &&usize| {
                    (**source + timing.ports - destination.last_picked - 1) % timing.ports
                };
                if let Some(&source) = destination.requesters.iter().filter(stands).min_by_key(turn)
                {
                    (destination.picked, destination.last_picked) = (Some((source, now)), source);
                }
            }
            _ => {}
        }
    }

    fn begin(&mut self, now: u64, port: usize, request: Request, rooms: &mut [Room]) {
        let (source, destination) =
            (&mut self.sources[port], &mut self.destinations[request.destination]);
        let SwitchTiming { next_request, next_pick, order_turn, eager_interval, .. } = self.timing;
        (source.asks_from, destination.picks_from) = (now + next_request, now + next_pick);
        destination.active = Some(request.eager.is_some());
        rooms[request.destination].is_filling = true;
        if let Some(place) = request.eager {
            source.crossing = source.eager.remove(place);
            destination.eager_writes -= 1;
            destination.eager_from = now + eager_interval;
            rooms[request.destination].promise(true, now + self.timing.eager_promise);
        } else {
            source.crossing = source.granted.pop_front();
            source.arrived -= 1;
            source.asks_granted_from = now + order_turn;
            let place = source.crossing.as_ref().and_then(|slot| slot.place);
            if place == Some(destination.serving) || !self.timing.is_contended {
                destination.advance(now + order_turn);
            }
        }
    }
}

impl Source {
    /// No chunk has crossed from it in this cycle or the one before.
    fn has_rested(&self, now: u64) -> bool {
        self.crossing.is_none() && now > self.ended_at + 1
    }
}

impl Destination {
    /// Every chunk that was granted before this one has crossed, or has lost its place.
    fn is_due(&self, now: u64, slot: &Slot) -> bool {
        slot.place.is_none_or(|place| place + u64::from(now < self.serving_from) <= self.serving)
    }

    fn advance(&mut self, known_from: u64) {
        (self.serving, self.serving_from) = (self.serving + 1, known_from);
    }

    /// No chunk has crossed to it in this cycle or the one before.
    fn has_rested(&self, now: u64) -> bool {
        self.active.is_none() && now > self.ended_at + 1
    }

    fn forget(&mut self, source: usize) {
        self.requesters.retain(|other| *other != source);
        self.picked.take_if(|(picked, _)| *picked == source);
    }
}
