//! The demands for data from other leaves to one node.

use super::claim::{Claim, Rival};
use super::relays::Relay;
use super::slots::Slots;
use crate::model::delay::Delay;
use crate::model::link::{Block, Chunk, Kind};
use crate::model::switch::room::Room;
use edm_hdl::timing::TierTiming;

/// A demand that is being looked at, as its next chunk. Its `peer` is the data's source.
struct Job {
    chunk: Chunk,
    since: u64,
    /// It comes from a list, and is no announcement.
    is_turn: bool,
    is_open: bool,
}

/// Reads and writes each have a list, whose head has one chunk admitted and goes to the tail.
pub struct Admitter {
    pub notifies: Delay<Chunk>,
    reads: Delay<Chunk>,
    writes: Delay<Chunk>,
    favours_reads: bool,
    /// A list has a turn after each announcement.
    owes_turn: bool,
    job: Option<Job>,
    /// The latest admission, until it is taken, and the cycle from which there may be another.
    pub admission: Delay<Relay>,
    admits_from: u64,
    /// It keeps one place of the node's room, for the next write.
    claim: Claim,
    wanted_room: bool,
    has_place: bool,
    place_used_at: Option<u64>,
    /// The room's count of promises, as it last saw that.
    promised: u64,
}

impl Admitter {
    pub fn new(timing: &TierTiming) -> Self {
        Self {
            notifies: Delay::default(),
            reads: Delay::default(),
            writes: Delay::default(),
            favours_reads: false,
            owes_turn: false,
            job: None,
            admission: Delay::default(),
            admits_from: 0,
            claim: Claim::new(timing.target_claim),
            wanted_room: false,
            has_place: false,
            place_used_at: None,
            promised: 0,
        }
    }

    pub fn wants_room(&self) -> bool {
        self.wanted_room
    }

    /// Runs a cycle of node `own`'s admitter. `request` gives that node's next read, if it has one.
    /// Tells whether it wants room for a write.
    pub fn step(
        &mut self,
        now: u64,
        timing: &TierTiming,
        (own, slots): (u16, &mut Slots),
        request: impl FnOnce() -> Option<Chunk>,
    ) -> bool {
        let could_admit =
            slots.has_vacancy(now) && self.admission.len() == 0 && now >= self.admits_from;
        let is_writing = self.job.as_ref().is_some_and(|job| job.chunk.kind == Kind::Write);
        let wants_room = is_writing || self.writes.len() > 0;
        let Some(mut job) = self.job.take() else {
            let listens = !std::mem::take(&mut self.owes_turn);
            let announced =
                listens.then(|| Some((self.notifies.pop(now).or_else(request)?, false))).flatten();
            let next = announced.or_else(|| Some((could_admit.then(|| self.turn(now))??, true)));
            self.job =
                next.map(|(chunk, is_turn)| Job { chunk, since: now, is_turn, is_open: false });
            return wants_room;
        };
        let is_read = job.chunk.kind == Kind::Request;
        if now == job.since + 1 {
            // An announcement doesn't pass what waits.
            let is_first = job.is_turn || self.reads.len() + self.writes.len() == 0;
            job.is_open = could_admit && is_first && (is_read || self.has_place);
        }
        if now + 1 < job.since + timing.job + u64::from(is_read && job.is_turn) {
            self.job = Some(job);
        } else {
            self.owes_turn = !job.is_turn && could_admit && self.waiting(now).contains(&true);
            let slot = job.is_open.then(|| slots.allocate(now, job.chunk.peer)).flatten();
            let rest =
                slot.map_or(Some(job.chunk), |slot| self.admit(now, timing, own, job.chunk, slot));
            let list = if is_read { &mut self.reads } else { &mut self.writes };
            rest.into_iter().for_each(|rest| list.push_through_ram(now + 1, rest));
        }
        wants_room
    }

    /// Whether a read, and a write, could have a turn.
    fn waiting(&self, now: u64) -> [bool; 2] {
        [self.reads.head(now).is_some(), self.has_place && self.writes.head(now).is_some()]
    }

    /// The head of one list, or of each in turn.
    fn turn(&mut self, now: u64) -> Option<Chunk> {
        let [has_read, has_write] = self.waiting(now);
        let is_read = has_read && (self.favours_reads || !has_write);
        let chunk = if is_read {
            self.reads.pop(now)?
        } else {
            has_write.then(|| self.writes.pop(now))??
        };
        self.favours_reads = !is_read;
        Some(chunk)
    }

    /// Returns what is left of the transfer.
    fn admit(
        &mut self,
        now: u64,
        timing: &TierTiming,
        own: u16,
        chunk: Chunk,
        slot: u8,
    ) -> Option<Chunk> {
        let admitted = Chunk { peer: own, ..chunk };
        let message = if chunk.kind == Kind::Write {
            self.place_used_at = Some(now + 1);
            Block::Grant(admitted)
        } else {
            Block::Start(admitted)
        };
        self.admission.push(now + 1, Relay { destination: chunk.peer, slot, message });
        self.admits_from = now + 1 + timing.readmission;
        (!chunk.is_last(timing.chunk_words)).then(|| Chunk { index: chunk.index + 1, ..chunk })
    }

    /// Ends a cycle in which it may have wanted room, and so may this leaf's own nodes.
    pub fn reserve(&mut self, now: u64, room: &mut Room, [wants, rival_wants]: [bool; 2]) {
        self.has_place &= self.place_used_at != Some(now);
        let takes = room.promised != self.promised;
        let rival = Rival {
            wants: rival_wants,
            takes,
            is_active: takes || (rival_wants && !self.claim.holds),
        };
        if self.claim.step(
            now,
            [self.wanted_room && !self.has_place, true],
            room.has_place(),
            rival,
        ) {
            self.has_place = true;
            room.promised += 1;
        }
        (self.wanted_room, self.promised) = (wants, room.promised);
        room.is_place_claimed = self.claim.holds;
    }
}
