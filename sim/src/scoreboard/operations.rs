//! Follows each operation from its command to its completion, and keeps a copy of each memory.

use super::flight::{Flight, Offer};
use super::flights::{Flights, Name};
use super::rights::Rights;
use super::status::Judge;
use super::{Failure, History};
use crate::report::status_name;
use crate::sparse::{Sparse, lanes};
use crate::{Command, Event, Op, Record, Scenario, Status};
use std::collections::{BTreeMap, BTreeSet};

/// The lanes of word 0 that hold a digest.
const DIGEST_STROBE: u8 = 0x0F;

pub struct Operations<'a> {
    scenario: &'a Scenario,
    /// By node, the command that it hasn't taken yet.
    waiting: BTreeMap<usize, Box<Flight<'a>>>,
    flights: Flights<'a>,
    /// Writes that ended `unknown` while their user was stalled. The node still fetches the rest of the
    /// chunk that it had begun, and discards it.
    abandoned: BTreeSet<Name>,
    memories: Vec<Sparse>,
    rights: Rights<'a>,
    /// One for each row, fences included.
    records: Vec<Record>,
}

impl<'a> Operations<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            waiting: BTreeMap::new(),
            flights: Flights::new(scenario.nodes),
            abandoned: BTreeSet::new(),
            memories: (0..scenario.nodes).map(|_| Sparse::default()).collect(),
            rights: Rights::new(scenario),
            records: scenario.rows.iter().enumerate().map(Record::new).collect(),
        }
    }

    pub fn offer(&mut self, index: usize, command: &Command) {
        let row = &self.scenario.rows[index];
        let flight = Flight::new(index, row, command.tag, command.data.clone());
        self.waiting.insert(row.node, Box::new(flight));
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.flights.is_empty()
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Flight<'a>> {
        self.waiting.values().map(|flight| &**flight)
    }

    pub fn in_flight(&self) -> impl Iterator<Item = &Flight<'a>> {
        self.flights.iter().filter(|flight| flight.orphaned.is_none())
    }

    pub fn into_records(mut self) -> Vec<Record> {
        self.records.retain(|record| record.op != Op::Fence);
        self.records
    }

    pub fn observe(&mut self, cycle: u64, event: &Event, history: &History) -> Result<(), Failure> {
        match *event {
            Event::Taken { node } => self.take(cycle, node),
            Event::Fetched { node, tag, offset } => self.fetch(cycle, (node, tag), offset),
            Event::Returned { node, tag, offset, strobe, data } => {
                self.give_back(cycle, (node, tag), offset, strobe, data)
            }
            Event::Written { node, initiator, tag, address, strobe, data } => {
                let name = self.actor(cycle, (initiator, tag), node);
                self.write(cycle, node, name, address, strobe, data)
            }
            Event::Read { node, address } => self.check_address(cycle, node, address),
            Event::MemoryError { node, address } => {
                let word = address..address + 8;
                let touched = self.flights.iter_mut().filter(|flight| flight.touches(node, &word));
                touched.for_each(|flight| flight.memory_failed = true);
                Ok(())
            }
            Event::Offered { node, id, initiator, tag, address, length } => {
                let name = self.actor(cycle, (initiator, tag), node);
                self.open_offer(cycle, node, id, name, (address, length))
            }
            Event::Answered { node, id, commit, refused } => {
                self.answer(cycle, node, id, commit, refused)
            }
            Event::Expired { node, id } => self.expire(cycle, node, id),
            Event::Completed { node, tag, status } => {
                self.complete(cycle, (node, tag), status, history)
            }
            Event::Reset { node } => {
                self.flights.reset(cycle, node);
                Ok(())
            }
            Event::RegionSet { node, index } => {
                self.rights.set(index);
                self.judge_rights(node, false);
                Ok(())
            }
            Event::RegionsSettled { node } => {
                self.judge_rights(node, true);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// An orphan has no effect after the timeout, as `unknown` has none.
    fn actor(&mut self, cycle: u64, name: Name, target: usize) -> Name {
        if !self.flights.has_orphans() {
            return name;
        }
        let timeout = self.scenario.config.timeout as u64;
        self.flights.bury(name.0, |_, since| cycle > since + timeout);
        self.flights.actor(name, target)
    }

    fn judge_rights(&mut self, target: usize, is_settled: bool) {
        for flight in self.flights.iter_mut().filter(|flight| flight.row.target == target) {
            self.rights.judge(flight.row, &mut flight.rights, is_settled);
        }
    }

    fn take(&mut self, cycle: u64, node: usize) -> Result<(), Failure> {
        let mut flight = self.waiting.remove(&node).ok_or_else(|| {
            Failure::new(cycle, format!("node {node}'s commands"), "none", "one was taken")
        })?;
        flight.issued = cycle;
        self.rights.judge(flight.row, &mut flight.rights, true);
        self.records[flight.index].issued = Some(cycle);
        if flight.row.op.reflects() || self.flights.has_reflects() {
            self.meet_guards(&mut flight);
        }
        self.flights.insert(flight);
        Ok(())
    }

    fn meet_guards(&mut self, flight: &mut Flight) {
        let (target, range) = (flight.row.target, flight.row.range());
        for other in self.flights.iter_mut().filter(|other| other.row.target == target) {
            let overlaps = other.touches(target, &range);
            let (guards, other_guards) = (flight.row.op.reflects(), other.row.op.reflects());
            flight.met_guard |= other_guards && overlaps;
            flight.other_guards += usize::from(other_guards);
            other.met_guard |= guards && overlaps;
            other.other_guards += usize::from(guards);
        }
    }

    fn fetch(&mut self, cycle: u64, name: Name, offset: usize) -> Result<(), Failure> {
        if self.abandoned.contains(&name) {
            return Ok(());
        }
        let actual = || format!("a fetch of word {offset}");
        let flight = self.flights.named(cycle, name, actual)?;
        let words = match flight.row.op {
            Op::Read => 0,
            Op::Reflect => 1,
            op if op.is_atomic() => op.operands(),
            _ => flight.row.words(),
        };
        if offset >= words {
            return Err(flight.failure(
                cycle,
                format!("fetches within its {words} words"),
                actual(),
            ));
        }
        let record = &mut self.records[flight.index];
        record.granted.get_or_insert(cycle);
        if offset + 1 == words {
            record.sent = Some(cycle);
        }
        // With recovery, nothing of an earlier session happens once a later one has begun.
        let target = flight.row.target;
        if !std::mem::replace(&mut flight.has_fetched, true) && self.scenario.config.recovery {
            self.flights.bury(name.0, |theirs, _| theirs == target);
        }
        Ok(())
    }

    fn give_back(
        &mut self,
        cycle: u64,
        name: Name,
        offset: usize,
        strobe: u8,
        data: u64,
    ) -> Result<(), Failure> {
        let actual = || format!("read data for word {offset}, with strobes {strobe:08b}");
        let flight = self.flights.named(cycle, name, actual)?;
        if !flight.rights.was_allowed {
            return Err(flight.failure(cycle, "no data, as no region allows it", actual()));
        }
        let own_lanes = match flight.row.op {
            op if op.returns() => flight.strobe(offset),
            op if op.reflects() && offset == 0 => DIGEST_STROBE,
            _ => 0,
        };
        if strobe & !own_lanes != 0 {
            return Err(flight.failure(cycle, format!("strobes within {own_lanes:08b}"), actual()));
        }
        if flight.row.op.returns() {
            flight.receive(offset, strobe, data);
        } else if strobe != 0 {
            let mut digest = flight.digest.unwrap_or_default().to_le_bytes();
            lanes(strobe).for_each(|lane| digest[lane] = data.to_le_bytes()[lane]);
            flight.digest = Some(u32::from_le_bytes(digest));
        }
        Ok(())
    }

    fn check_address(&self, cycle: u64, node: usize, address: u64) -> Result<(), Failure> {
        if address.is_multiple_of(8) && address < self.scenario.memory {
            return Ok(());
        }
        let expected = format!("a multiple of 8 below {:#x}", self.scenario.memory);
        let port = format!("node {node}'s memory port");
        Err(Failure::new(cycle, port, expected, format!("the address {address:#x}")))
    }

    fn write(
        &mut self,
        cycle: u64,
        node: usize,
        name: Name,
        address: u64,
        strobe: u8,
        data: u64,
    ) -> Result<(), Failure> {
        self.check_address(cycle, node, address)?;
        let actual = || format!("a write at {address:#x} in node {node}");
        let flight = self.flights.named(cycle, name, actual)?;
        if !(flight.row.op.writes() || flight.row.op.is_atomic()) || flight.row.target != node {
            return Err(flight.failure(cycle, format!("no write in node {node}"), actual()));
        }
        if flight.rights.is_shut_out {
            return Err(flight.failure(cycle, "no write, as no region allows it", actual()));
        }
        let memory = &mut self.memories[node];
        if flight.row.op.is_atomic() {
            flight.replace(cycle, (address, strobe, data), memory.word(address))?;
        } else {
            flight.place(cycle, address, strobe, data)?;
        }
        self.records[flight.index].checked.get_or_insert(cycle);

        let old = memory.write(address, data, strobe);
        self.flights.watching((node, address), name, |other| {
            if other.row.op == Op::CompareSwap {
                other.earlier_words.push(old);
            }
            let word = other.word_at(address);
            if strobe & other.strobe(word) == 0 {
                return Ok(());
            }
            if matches!(other.offer, Offer::Open(_)) {
                let actual = format!("{}, by node {}", actual(), name.0);
                return Err(other.failure(cycle, "no write while it is guarded", actual));
            }
            if other.row.op == Op::Read || other.row.op.reflects() {
                other.overwritten.entry(word).or_default().push(old);
            }
            Ok(())
        })
    }

    fn open_offer(
        &mut self,
        cycle: u64,
        node: usize,
        id: u8,
        name: Name,
        (address, length): (u64, usize),
    ) -> Result<(), Failure> {
        let actual = || format!("an offer of {length} B at {address:#x} in node {node}");
        let is_id_free = self.guarded(node, id).is_none();
        let flight = self.flights.named(cycle, name, actual)?;
        let row = flight.row;
        if !row.op.reflects() || flight.offer != Offer::None || !is_id_free {
            return Err(flight.failure(cycle, "one offer for each reflect and id", actual()));
        }
        if (row.target, row.address, row.length) != (node, address, length) {
            return Err(flight.failure(cycle, "an offer of its own range", actual()));
        }
        let held = self.memories[node].bytes(address, length);
        if let Some(at) = held.iter().zip(&*flight.data).position(|(held, own)| held != own) {
            let expected = format!("{:02x} at {:#x}", flight.data[at], address + at as u64);
            return Err(flight.failure(cycle, expected, format!("an offer of {:02x}", held[at])));
        }
        flight.offer = Offer::Open(id);
        self.records[flight.index].offered = Some(cycle);
        Ok(())
    }

    fn guarded(&mut self, node: usize, id: u8) -> Option<&mut Flight<'a>> {
        let mut flights = self.flights.iter_mut();
        flights.find(|flight| flight.row.target == node && flight.offer == Offer::Open(id))
    }

    fn answer(
        &mut self,
        cycle: u64,
        node: usize,
        id: u8,
        commit: bool,
        refused: bool,
    ) -> Result<(), Failure> {
        let least_life = self.scenario.config.tick() as u64;
        match self.guarded(node, id) {
            Some(flight) if !refused => {
                flight.offer = Offer::Answered { commit };
                let index = flight.index;
                // The event comes with the node's reply, a cycle after the answer.
                self.records[index].answered = Some(cycle - 1);
            }
            // The news that it has expired may come after the refusal.
            Some(flight) if cycle - flight.issued < least_life => {
                return Err(flight.failure(cycle, "a timely answer is taken", "it was refused"));
            }
            None if !refused => {
                let port = format!("node {node}'s application");
                let expected = format!("the answer to {id}, which is not open, is refused");
                return Err(Failure::new(cycle, port, expected, "it was taken"));
            }
            _ => {}
        }
        Ok(())
    }

    fn expire(&mut self, cycle: u64, node: usize, id: u8) -> Result<(), Failure> {
        let least_life = self.scenario.config.tick() as u64;
        let Some(flight) = self.guarded(node, id) else {
            let port = format!("node {node}'s application");
            return Err(Failure::new(cycle, port, "only open offers expire", format!("{id} did")));
        };
        if cycle - flight.issued < least_life {
            let expected = format!("a guard of {least_life} cycles or more");
            return Err(flight.failure(cycle, expected, "it expired"));
        }
        flight.offer = Offer::Expired;
        let index = flight.index;
        self.records[index].expired = Some(cycle);
        Ok(())
    }

    fn complete(
        &mut self,
        cycle: u64,
        name: Name,
        status: Status,
        history: &History,
    ) -> Result<(), Failure> {
        let actual = || format!("a completion with `{}`", status_name(status));
        let flight = self.flights.named(cycle, name, actual)?;
        let record = &mut self.records[flight.index];
        (record.status, record.placed, record.completed) =
            (Some(status), flight.placed, Some(cycle));
        let memory = self.scenario.reaches(flight.row).then(|| &self.memories[flight.row.target]);
        Judge { scenario: self.scenario, history, memory, flight, cycle }.check(status)?;
        record.data = match (status, flight.digest) {
            (Status::Ok, _) => std::mem::take(&mut flight.returned),
            (Status::Committed | Status::Rejected | Status::Mismatch, Some(digest)) => {
                digest.to_le_bytes().into()
            }
            _ => vec![],
        };
        if status == Status::Unknown && history.at(name.0).stall >= Some(flight.issued) {
            self.abandoned.insert(name);
        }
        self.flights.remove(name);
        Ok(())
    }
}
