//! The virtual output queues: the transfers that wait for grants, by the way that their data goes.

use super::policy::{Policy, size_class};
use crate::Scenario;
use crate::model::delay::Delay;
use crate::model::link::{Chunk, Kind};
use edm_hdl::timing::{SIZE_BOUNDS, SwitchTiming};

/// A transfer, as its next chunk.
#[derive(Clone, Copy)]
struct Demand {
    chunk: Chunk,
    size_class: u8,
    since: u64,
}

/// All that one source has for one destination: its own writes, and that node's reads.
#[derive(Default)]
pub struct Pair {
    pub source: usize,
    /// The cycle from which it has waited unserved, and whether that was for a whole round of turns.
    pub since: u64,
    pub is_overdue: bool,
    writes: Vec<Demand>,
    reads: Vec<Demand>,
    wrote_last: bool,
    /// For its reads and its writes, the cycle in which each size class was last served.
    served_at: [[u64; SIZE_BOUNDS + 1]; 2],
    /// Until this cycle the queue that was served last is changing, and can't be served.
    rests_until: u64,
}

/// What a match of a pair would serve.
#[derive(Clone, Copy)]
pub struct Choice {
    pub rank: u8,
    /// The pair has a transfer of the smallest class to serve.
    pub is_short: bool,
    is_write: bool,
    index: usize,
}

/// The demands that would use one source's cable.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub all: usize,
    pub short_writes: usize,
}

pub struct Demands {
    timing: SwitchTiming,
    policy: Policy,
    tags: u64,
    /// For each destination.
    pub pairs: Vec<Vec<Pair>>,
    writes_for: Vec<usize>,
    loads: Vec<Load>,
    /// Demands that have been served, and still count in their sources' loads.
    served: Delay<(usize, Demand)>,
    /// The sources of short writes that don't count as such yet.
    unsized_writes: Delay<usize>,
}

impl Demands {
    pub fn new(scenario: &Scenario, nodes: usize, timing: SwitchTiming) -> Self {
        Self {
            timing,
            policy: Policy::new(scenario),
            tags: scenario.config.tags as u64,
            pairs: (0..nodes).map(|_| vec![]).collect(),
            writes_for: vec![0; nodes],
            loads: vec![Load::default(); nodes],
            served: Delay::default(),
            unsized_writes: Delay::default(),
        }
    }

    pub fn wants_write_room(&self, destination: usize) -> bool {
        self.writes_for[destination] > 0
    }

    /// Some demand for this destination could be matched.
    pub fn wants_grant(&self, destination: usize, may_write: bool) -> bool {
        self.pairs[destination].iter().any(|pair| may_write || !pair.reads.is_empty())
    }

    pub fn of_source(&self, source: usize) -> Load {
        self.loads[source]
    }

    pub fn step(&mut self, now: u64) {
        while let Some(source) = self.unsized_writes.pop(now) {
            self.loads[source].short_writes += 1;
        }
        while let Some((source, demand)) = self.served.pop(now) {
            self.writes_for[usize::from(demand.chunk.peer)] -=
                usize::from(demand.chunk.kind == Kind::Write);
            self.loads[source].all -= 1;
            self.loads[source].short_writes -= usize::from(demand.is_short_write());
        }
    }

    /// Queues a notify or a read request that has come from `port`.
    pub fn add(&mut self, now: u64, port: usize, chunk: Chunk) {
        let peer = usize::from(chunk.peer);
        let (source, destination) =
            if chunk.kind == Kind::Write { (port, peer) } else { (peer, port) };
        let pairs = &mut self.pairs[destination];
        let place = pairs.iter().position(|pair| pair.source == source).unwrap_or_else(|| {
            pairs.push(Pair { source, since: now, ..Pair::default() });
            pairs.len() - 1
        });
        self.queue(now, destination, place, chunk);
    }

    fn queue(&mut self, now: u64, destination: usize, place: usize, chunk: Chunk) {
        let left = chunk.transfer_words() - chunk.words(self.timing.chunk_words).start;
        let demand = Demand { chunk, size_class: size_class(left), since: now };
        let (pair, is_write) = (&mut self.pairs[destination][place], chunk.kind == Kind::Write);
        if is_write { &mut pair.writes } else { &mut pair.reads }.push(demand);
        self.writes_for[destination] += usize::from(is_write);
        self.loads[pair.source].all += 1;
        if demand.is_short_write() {
            self.unsized_writes.push(now + self.timing.sizing, pair.source);
        }
    }

    /// The shorter of a pair's best write and its best read, or else each in turn.
    pub fn choose(&self, now: u64, pair: &Pair, may_write: bool) -> Option<Choice> {
        let write = self.best(now, pair, true).filter(|_| may_write);
        let both = [write, self.best(now, pair, false)];
        let is_short = both.iter().flatten().any(|choice| choice.is_short);
        let order = |choice: &Choice| (choice.rank, choice.is_write == pair.wrote_last);
        both.into_iter().flatten().min_by_key(order).map(|choice| Choice { is_short, ..choice })
    }

    /// The first of the best rank among a pair's writes or its reads. An overdue class counts as the shortest.
    fn best(&self, now: u64, pair: &Pair, is_write: bool) -> Option<Choice> {
        if is_write == pair.wrote_last && now < pair.rests_until {
            return None;
        }
        let demands = if is_write { &pair.writes } else { &pair.reads };
        let demands = if self.policy.srpt { demands } else { demands.get(..1)? };
        let served_at = &pair.served_at[usize::from(is_write)];
        let overdue = demands.iter().find(|demand| self.is_overdue(now, demand, served_at));
        let choice = |(index, demand): (usize, &Demand)| {
            let is_overdue = overdue.is_some_and(|it| it.size_class == demand.size_class);
            let class = if is_overdue { 0 } else { demand.size_class };
            Choice { rank: self.policy.rank(class), is_short: class == 0, is_write, index }
        };
        demands.iter().enumerate().map(choice).min_by_key(|choice| choice.rank)
    }

    /// A port's tags have turns in rotation. A class that is not served during one of its tags' turns is overdue.
    fn is_overdue(&self, now: u64, demand: &Demand, served_at: &[u64]) -> bool {
        let (turn, round) = (self.timing.tag_turn, self.tags * self.timing.tag_turn);
        let since_turn = (now + round - (u64::from(demand.chunk.tag) + 1) * turn) % round;
        self.policy.srpt
            && demand.since + since_turn <= now
            && served_at[usize::from(demand.size_class)] + turn + since_turn < now
    }

    /// Takes the chunk that was chosen for a pair. What is left of its transfer goes to the back.
    pub fn serve(&mut self, now: u64, destination: usize, place: usize, choice: Choice) -> Chunk {
        let pair = &mut self.pairs[destination][place];
        let demand =
            if choice.is_write { &mut pair.writes } else { &mut pair.reads }.remove(choice.index);
        (pair.since, pair.is_overdue, pair.wrote_last) = (now, false, choice.is_write);
        pair.served_at[usize::from(choice.is_write)][usize::from(demand.size_class)] = now;
        pair.rests_until = now + self.timing.requeue - u64::from(!choice.is_write);
        self.served.push(now + self.timing.dequeue, (pair.source, demand));
        if !demand.chunk.is_last(self.timing.chunk_words) {
            self.queue(
                now,
                destination,
                place,
                Chunk { index: demand.chunk.index + 1, ..demand.chunk },
            );
        } else if pair.writes.is_empty() && pair.reads.is_empty() {
            self.pairs[destination].swap_remove(place);
        }
        demand.chunk
    }
}

impl Demand {
    fn is_short_write(&self) -> bool {
        self.chunk.kind == Kind::Write && self.size_class == 0
    }
}
