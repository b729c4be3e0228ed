//! The scheduler. It is told only of the pairs whose demand has changed.

use super::matrix::{Matrix, ones};
use super::priority::{Priority, turn};
use crate::model::switch::constants::LARGEST_CLASS;
use edm_hdl::Config;
use edm_hdl::timing::{
    DEBT_BITS, IDLE_COUNT, LEAST_COUNT, RELEASE_COUNT, WRITE_OVERHEAD, fcfs_patience, is_contended,
    patience,
};
use std::mem::take;

/// The rows of [`Scheduler::sources`].
const FREE: usize = 0;
const YIELDING: usize = 1;
const OPEN: usize = 2;

#[derive(Clone, Copy)]
pub struct Pair {
    pub source: usize,
    pub destination: usize,
}

impl Pair {
    pub fn index(self, ports: usize) -> usize {
        self.destination * ports + self.source
    }
}

/// The blocks of a chunk, and whether short ones may queue behind it.
#[derive(Clone, Copy)]
pub struct Cost {
    pub blocks: usize,
    pub long: bool,
}

/// What all pacers have in common.
#[derive(Clone, Copy)]
struct Pace {
    one_chunk: usize,
    is_contended: bool,
    favours_short: bool,
}

#[derive(Clone, Default)]
struct Pacer {
    /// This cycle's inputs.
    matched: bool,
    booked: Option<Cost>,
    overdue_pairs: usize,
    held: bool,
    backlog: usize,
    debt: usize,
    was_idle: bool,
    queued: bool,
    caught_up: bool,
    was_long: bool,
    free: bool,
    yielding: bool,
    open: bool,
}

impl Pacer {
    /// Whether a cycle would change nothing.
    fn rests(&self) -> bool {
        self.was_idle && !self.matched && self.debt == 0 && self.overdue_pairs == 0
    }

    fn levels(&self) -> [bool; 3] {
        [self.free, self.yielding, self.open]
    }

    fn tick(&mut self, stalled: bool, Pace { one_chunk, is_contended, favours_short }: Pace) {
        self.caught_up = !is_contended
            || self.backlog <= LEAST_COUNT
            || (!self.queued && self.backlog < IDLE_COUNT);
        self.queued = favours_short && self.held && (self.queued || self.backlog > RELEASE_COUNT);
        let unmatched = !(self.held || (is_contended && self.matched));
        let nearly_done = unmatched && self.backlog <= RELEASE_COUNT;
        self.open = unmatched && self.backlog <= one_chunk;
        self.free = self.overdue_pairs == 0 && nearly_done;
        self.yielding = self.overdue_pairs == 0 && (nearly_done || (self.open && self.was_long));
        self.was_idle = self.free && !self.matched && self.backlog == IDLE_COUNT;
        let borrows =
            is_contended && self.debt + 1 < 1 << DEBT_BITS && !(favours_short && self.was_long);
        if !self.held && self.backlog <= IDLE_COUNT {
            self.debt = self.debt.saturating_sub((!stalled).into());
            self.backlog = IDLE_COUNT;
        } else {
            self.debt += usize::from(stalled && borrows);
            self.backlog -= usize::from((!stalled || borrows) && self.backlog > LEAST_COUNT);
        }
        if let Some(cost) = self.booked.take() {
            (self.held, self.was_long) = (false, cost.long);
            self.backlog += cost.blocks;
        }
        self.held |= take(&mut self.matched);
    }
}

pub struct Scheduler {
    /// Those that have no node never ask, but they have their turns.
    ports: usize,
    pace: Pace,
    turn_period: usize,
    order: Priority,
    /// For each destination: the sources that wait for it, that have a short transfer, that are overdue.
    waiting: Matrix,
    short: Matrix,
    overdue: Matrix,
    /// The sources whose pacers say so.
    sources: Matrix,
    source: Vec<Pacer>,
    destination: Vec<Pacer>,
    offers: Vec<Pair>,
    /// For each source, the destination that it accepted in the cycle before.
    accepted: Vec<Option<usize>>,
    accepts: Vec<Pair>,
    bookings: Vec<(Pair, Cost)>,
    aged: Vec<usize>,
}

impl Scheduler {
    pub fn new(config: &Config, ports: usize, nodes: usize, srpt: bool) -> Self {
        let chunk_words = config.chunk_bytes / 8;
        let pacers = vec![Pacer { backlog: IDLE_COUNT, ..Pacer::default() }; nodes];
        Self {
            ports,
            pace: Pace {
                one_chunk: IDLE_COUNT + chunk_words + WRITE_OVERHEAD,
                is_contended: is_contended(ports),
                favours_short: srpt,
            },
            turn_period: if srpt { patience(config, ports) } else { fcfs_patience(config, ports) },
            order: Priority::new(ports * ports, srpt, LARGEST_CLASS),
            waiting: Matrix::new(nodes, nodes),
            short: Matrix::new(nodes, nodes),
            overdue: Matrix::new(nodes, nodes),
            sources: Matrix::new(OPEN + 1, nodes),
            source: pacers.clone(),
            destination: pacers,
            offers: vec![],
            accepted: vec![None; nodes],
            accepts: vec![],
            bookings: vec![],
            aged: vec![],
        }
    }

    /// The pairs that will be granted in the next cycle.
    pub fn accepts(&self) -> &[Pair] {
        &self.accepts
    }

    /// Sets a pair's demand, which holds until it is shown again.
    pub fn show(&mut self, pair: Pair, waiting: bool, size_class: u8) {
        let (Pair { source, destination }, index) = (pair, pair.index(self.ports));
        let is_overdue = self.order.is_overdue(index);
        self.waiting.set(destination, source, waiting);
        self.short.set(destination, source, size_class == 0 || is_overdue);
        self.order.show(index, !waiting || self.accepted[source] == Some(destination), size_class);
    }

    /// Answers a grant, in the cycle that has just ended.
    pub fn book(&mut self, pair: Pair, cost: Cost) {
        self.bookings.push((pair, cost));
    }

    /// Ends a cycle, and adds the pairs that must be shown in the next to `pairs`. `stalled` tells
    /// whether a port lost the cycle as a source, and as a destination.
    pub fn tick(&mut self, now: u64, stalled: impl Fn(usize) -> [bool; 2], pairs: &mut Vec<Pair>) {
        self.bookings.retain(|&(pair, cost)| {
            let source = &mut self.source[pair.source];
            let destination = &mut self.destination[pair.destination];
            let is_deferred = !(source.caught_up && destination.caught_up);
            if !is_deferred {
                (source.booked, destination.booked) = (Some(cost), Some(cost));
            }
            is_deferred
        });
        for pair in self.accepts.drain(..) {
            self.accepted[pair.source] = None;
            pairs.push(pair);
        }
        self.accept();
        pairs.extend(&self.accepts);
        self.offer();

        for (port, pacer) in self.destination.iter_mut().enumerate() {
            if !pacer.rests() {
                pacer.tick(stalled(port)[1], self.pace);
            }
        }
        for (port, pacer) in self.source.iter_mut().enumerate().filter(|(_, it)| !it.rests()) {
            let before = pacer.levels();
            pacer.tick(stalled(port)[0], self.pace);
            if pacer.levels() != before {
                for (row, level) in [FREE, YIELDING, OPEN].into_iter().zip(pacer.levels()) {
                    self.sources.set(row, port, level);
                }
            }
        }

        let ports = self.ports;
        let column = turn(now, ports, self.turn_period).map(|to| to * ports..(to + 1) * ports);
        self.order.tick(column.unwrap_or_default(), &mut self.aged);
        for index in self.aged.drain(..) {
            let (source, destination) = (index % ports, index / ports);
            let is_overdue = self.order.is_overdue(index);
            self.overdue.set(destination, source, is_overdue);
            for pacer in [&mut self.source[source], &mut self.destination[destination]] {
                pacer.overdue_pairs = pacer.overdue_pairs + 2 * usize::from(is_overdue) - 1;
            }
            pairs.push(Pair { source, destination });
        }
    }

    /// Each source takes its best offer of the cycle before, unless either port has been taken since.
    fn accept(&mut self) {
        for Pair { source, destination } in self.offers.drain(..) {
            if self.source[source].held || self.destination[destination].held {
                continue;
            }
            let key = |destination| self.order.key(Pair { source, destination }.index(self.ports));
            match self.accepted[source] {
                None => self.accepts.push(Pair { source, destination }),
                Some(rival) if key(rival) < key(destination) => continue,
                Some(_) => {}
            }
            self.accepted[source] = Some(destination);
        }
        for pair in &mut self.accepts {
            pair.destination = self.accepted[pair.source].expect("it had an offer");
            self.source[pair.source].matched = true;
            self.destination[pair.destination].matched = true;
        }
    }

    /// Each destination picks its best eligible source.
    fn offer(&mut self) {
        let [free, yielding, open] = [FREE, YIELDING, OPEN].map(|row| self.sources.row(row));
        let mask = |level: bool| if level { u64::MAX } else { 0 };
        for (destination, pacer) in self.destination.iter().enumerate() {
            if !(pacer.yielding || (pacer.open && pacer.overdue_pairs > 0)) {
                continue;
            }
            let waiting = self.waiting.row(destination);
            if waiting.iter().all(|word| *word == 0) {
                continue;
            }
            let (short, overdue) = (self.short.row(destination), self.overdue.row(destination));
            let has_free_pair = pacer.free && waiting.iter().zip(free).any(|(a, b)| a & b != 0);
            let yields = pacer.yielding && !(self.pace.is_contended && has_free_pair);
            let mut best = (u64::MAX, None);
            for (word, waiting) in waiting.iter().enumerate() {
                let eligible = (mask(pacer.free) & free[word])
                    | (mask(yields) & yielding[word] & short[word])
                    | (mask(pacer.open) & open[word] & overdue[word]);
                for bit in ones(waiting & eligible) {
                    let pair = Pair { source: 64 * word + bit, destination };
                    let key = self.order.key(pair.index(self.ports));
                    if key < best.0 {
                        best = (key, Some(pair));
                    }
                }
            }
            self.offers.extend(best.1);
        }
    }
}
