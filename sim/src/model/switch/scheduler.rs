//! Parallel iterative matching: each free destination picks a source, and each source accepts one offer.

use super::demands::{Choice, Demands, Pair};
use super::pacer::Pacer;
use super::policy::size_class;
use super::room::Room;
use crate::Scenario;
use crate::model::link::{Chunk, Kind};
use edm_hdl::timing::{SwitchTiming, WRITE_OVERHEAD};
use std::mem::take;

pub struct Grant {
    pub source: usize,
    pub destination: usize,
    pub chunk: Chunk,
}

#[derive(Clone, Copy)]
struct Offer {
    source: usize,
    destination: usize,
    choice: Choice,
    /// Its place among the source's offers; the lowest is the best.
    precedence: (u8, u64),
}

/// A match whose ports are held until its chunk is counted.
struct Booking {
    source: usize,
    destination: usize,
    blocks: usize,
    is_long: bool,
    due: u64,
    is_accepted: bool,
}

pub struct Scheduler {
    timing: SwitchTiming,
    srpt: bool,
    pub sources: Vec<Pacer>,
    pub destinations: Vec<Pacer>,
    /// For each source and each destination, the partner that it served last.
    last_served: [Vec<usize>; 2],
    offers: Vec<Offer>,
    bookings: Vec<Booking>,
    /// For each source and each destination, the cycle of its last match.
    matched_at: [Vec<Option<u64>>; 2],
}

impl Scheduler {
    pub fn new(scenario: &Scenario, nodes: usize, timing: SwitchTiming) -> Self {
        Self {
            timing,
            srpt: scenario.srpt,
            sources: vec![Pacer::default(); nodes],
            destinations: vec![Pacer::default(); nodes],
            last_served: [(); 2].map(|()| vec![timing.ports - 1; nodes]),
            offers: vec![],
            bookings: vec![],
            matched_at: [(); 2].map(|()| vec![None; nodes]),
        }
    }

    /// Accepts the offers of the cycle before, and makes those of this one.
    pub fn step(&mut self, now: u64, demands: &mut Demands, rooms: &mut [Room]) -> Vec<Grant> {
        let grants = self.accept(now, demands, rooms);
        self.age(now, demands, rooms);
        for destination in 0..self.destinations.len() {
            self.offers.extend(self.pick(now, destination, demands, rooms));
        }
        self.pace(now);
        grants
    }

    /// Small switches serve the oldest of a rank, and larger ones the next after the partner served last.
    fn precedence(&self, pair: &Pair, choice: Choice, partner: usize, last: usize) -> (u8, u64) {
        let SwitchTiming { ports, keeps_ages, .. } = self.timing;
        let place =
            if keeps_ages { pair.since } else { ((partner + ports - last - 1) % ports) as u64 };
        (if pair.is_overdue { 0 } else { choice.rank }, place)
    }

    fn pick(
        &self,
        now: u64,
        destination: usize,
        demands: &Demands,
        rooms: &[Room],
    ) -> Option<Offer> {
        let ours = self.destinations[destination].readiness;
        let is_reserved = self.destinations[destination].overdue_pairs > 0;
        if !(ours.is_yielding || (ours.is_open && is_reserved)) {
            return None;
        }
        // The best of the pairs that are both free, that are short and would queue, and that are overdue.
        let [mut free, mut short, mut overdue] = [None::<((u8, u64), Offer)>; 3];
        for pair in &demands.pairs[destination] {
            let (source, theirs) = (pair.source, self.sources[pair.source].readiness);
            let best = match () {
                _ if ours.is_free && theirs.is_free => &mut free,
                _ if pair.is_overdue && ours.is_open && theirs.is_open => &mut overdue,
                _ if ours.is_yielding && theirs.is_yielding => &mut short,
                _ => continue,
            };
            let Some(choice) = choice(now, demands, rooms, destination, pair) else { continue };
            if !(choice.is_short || pair.is_overdue || (ours.is_free && theirs.is_free)) {
                continue;
            }
            let order = self.precedence(pair, choice, source, self.last_served[1][destination]);
            if best.is_none_or(|(other, _)| order < other) {
                let precedence =
                    self.precedence(pair, choice, destination, self.last_served[0][source]);
                *best = Some((order, Offer { source, destination, choice, precedence }));
            }
        }
        // Queueing behind a chunk leaves the other port idle, so a pair that needn't goes first.
        let short = short.filter(|_| free.is_none() || !self.timing.is_contended);
        let best = [free, short, overdue].into_iter().flatten().min_by_key(|(order, _)| *order);
        best.map(|(_, offer)| offer)
    }

    fn accept(&mut self, now: u64, demands: &mut Demands, rooms: &mut [Room]) -> Vec<Grant> {
        let mut offers = take(&mut self.offers);
        offers.retain(|it| {
            !self.sources[it.source].is_held && !self.destinations[it.destination].is_held
        });
        offers.sort_by_key(|offer| (offer.source, offer.precedence));
        offers.dedup_by_key(|offer| offer.source);
        offers.into_iter().map(|offer| self.grant(now, offer, demands, rooms)).collect()
    }

    fn grant(
        &mut self,
        now: u64,
        offer: Offer,
        demands: &mut Demands,
        rooms: &mut [Room],
    ) -> Grant {
        let Offer { source, destination, choice, .. } = offer;
        let pairs = &mut demands.pairs[destination];
        let place = pairs.iter().position(|pair| pair.source == source).expect("it was offered");
        self.set_overdue(destination, &mut pairs[place], false);
        let chunk = demands.serve(now, destination, place, choice);
        let is_write = chunk.kind == Kind::Write;
        rooms[source].granted += 1;
        if is_write {
            rooms[destination].promise(false, now + self.timing.promise);
        }
        (self.last_served[0][source], self.last_served[1][destination]) = (destination, source);
        (self.matched_at[0][source], self.matched_at[1][destination]) = (Some(now), Some(now));
        self.bookings.push(Booking {
            source,
            destination,
            blocks: chunk.words(self.timing.chunk_words).len() + WRITE_OVERHEAD
                - usize::from(!is_write),
            is_long: size_class(chunk.transfer_words()) > 0,
            due: now + if is_write { self.timing.write_booking } else { self.timing.read_booking },
            is_accepted: false,
        });
        Grant { source, destination, chunk }
    }

    /// Each destination has a turn in rotation, at which its pairs that have waited since its last are overdue.
    /// A pair that has no room isn't waiting.
    fn age(&mut self, now: u64, demands: &mut Demands, rooms: &[Room]) {
        let period = if self.srpt { self.timing.srpt_turn } else { self.timing.fcfs_turn };
        let round = period * self.timing.ports as u64;
        for destination in 0..self.destinations.len() {
            let has_turn = now % round == destination as u64 * period;
            if !has_turn && self.destinations[destination].overdue_pairs == 0 {
                continue;
            }
            for place in 0..demands.pairs[destination].len() {
                let pair = &demands.pairs[destination][place];
                if pair.is_overdue || (has_turn && now >= pair.since + round) {
                    let is_waiting = choice(now, demands, rooms, destination, pair).is_some();
                    let pair = &mut demands.pairs[destination][place];
                    pair.since = if is_waiting { pair.since } else { now };
                    self.set_overdue(destination, pair, is_waiting);
                }
            }
        }
    }

    fn set_overdue(&mut self, destination: usize, pair: &mut Pair, is_overdue: bool) {
        for pacer in [&mut self.sources[pair.source], &mut self.destinations[destination]] {
            pacer.overdue_pairs =
                pacer.overdue_pairs + usize::from(is_overdue) - usize::from(pair.is_overdue);
        }
        pair.is_overdue = is_overdue;
    }

    /// A chunk that queues behind another at one of its ports is counted late at both.
    fn pace(&mut self, now: u64) {
        let booked: Vec<_> = self.bookings.extract_if(.., |it| it.is_accepted).collect();
        for booking in self.bookings.iter_mut().filter(|booking| booking.due <= now) {
            let pacers = [&self.sources[booking.source], &self.destinations[booking.destination]];
            booking.is_accepted =
                !self.timing.is_contended || pacers.iter().all(|it| it.has_caught_up());
        }
        for (pacers, matched_at) in
            [&mut self.sources, &mut self.destinations].into_iter().zip(&self.matched_at)
        {
            for (pacer, matched_at) in pacers.iter_mut().zip(matched_at) {
                pacer.step(&self.timing, self.srpt, *matched_at == Some(now));
            }
        }
        for Booking { source, destination, blocks, is_long, .. } in booked {
            self.sources[source].book(blocks, is_long);
            self.destinations[destination].book(blocks, is_long);
        }
    }
}

/// What a match would serve, if the pair has room for anything.
fn choice(
    now: u64,
    demands: &Demands,
    rooms: &[Room],
    destination: usize,
    pair: &Pair,
) -> Option<Choice> {
    let has_room = rooms[pair.source].may_be_granted();
    has_room.then(|| demands.choose(now, pair, rooms[destination].takes_granted_write())).flatten()
}
