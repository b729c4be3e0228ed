//! The reducer's chunks, on their way out.

use crate::Config;
use crate::common::{Queue, RoundRobin, many};
use crate::prelude::*;
use crate::wire::{Beat, Branch, End, Kind, MessageCrc, Opcode, RESULT_TICKET, Start, Terms};

constants! {
    /// The blocks that the queue holds, and those under way from which no more are started.
    CHUNK_QUEUE_DEPTH = 16;
    MOST_UNDER_WAY = 12;
    /// A leaf's contribution has its terms and its branch.
    LEAF_HEADERS = 2;
}

layout! {
    /// One chunk to send.
    pub struct ChunkJob {
        serial: Word<3>,
        chunk: Word<9>,
        /// Of data. A leaf's contribution may have none.
        words: Word<6>,
        is_repeat: bool,
    }

    /// One block of a message. At most one flag is set.
    struct Part {
        start: bool,
        terms: bool,
        branch: bool,
        data: bool,
        end: bool,
    }
}

bus! {
    /// A buffer's read port. It answers every request, 2 cycles later.
    pub struct ResultRead / ResultReadSide {
        group: Out = Word<3>,
        offset: Out = Word<9>,
        data: In = Word<64>,
    }
}

/// Takes the groups' jobs in turn, and makes a message of each: a result, or a leaf's contribution to its spine.
///
/// Latency: /MS/ leaves 6 cycles after its job is taken. Chunks follow one another with no gap. Back-pressure: a
/// block is started only when the queue has room for it, so the pipeline before that never stalls.
#[derive(Default, LogicBlock, Settle)]
pub struct ChunkSender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub member: Signal<In, Word<10>>,
    /// One of each for each group. Results have no headers.
    pub jobs: Vec<Sink<ChunkJob>>,
    pub headers: Vec<Signal<In, Terms>>,
    pub branches: Vec<Signal<In, Branch>>,
    pub read: ResultRead,
    pub out: Source<Beat>,
    /// A block of a job that was taken two cycles ago, or before, has yet to leave.
    pub is_sending: Signal<Out, bool>,
    pub repeats: Signal<Out, bool>,
    arbiter: RoundRobin,
    crc: MessageCrc,
    queue: Queue<Beat>,
    job: Reg<ChunkJob>,
    group: Reg<Word<3>>,
    offset: Reg<Word<9>>,
    left: Reg<Word<6>>,
    /// The block that is due, and the two that wait for the buffer, with their groups.
    part: Reg<Part>,
    is_busy: Reg<bool>,
    asked: Reg<Part>,
    answered: Reg<Part>,
    asked_group: Reg<Word<3>>,
    answered_group: Reg<Word<3>>,
    beat_valid: Reg<bool>,
    beat: Reg<Beat>,
    is_sealed: Reg<bool>,
    sealed: Reg<Beat>,
    has_left: Reg<bool>,
    under_way: Reg<Word<5>>,
    has_room: Reg<bool>,
    sending: Reg<bool>,
    repeating: Reg<bool>,
    exponent: Param<Word<3>>,
    is_member: Param<bool>,
    waiting: Signal<Local, Word<32>>,
    chosen: Signal<Local, ChunkJob>,
    chosen_group: Signal<Local, Word<3>>,
    start: Signal<Local, Start>,
    trailer: Signal<Local, End>,
    leaving: Signal<Local, Start>,
    block: Signal<Local, Word<64>>,
    vacant: Signal<Local, bool>,
    has_begun: Signal<Local, bool>,
}

impl ChunkSender {
    /// For a leaf's contributions, or else for results.
    pub fn new(config: &Config, is_member: bool) -> Self {
        let headers = if is_member { config.groups } else { 0 };
        Self {
            jobs: many(config.groups),
            headers: many(headers),
            branches: many(headers),
            arbiter: RoundRobin::new(config.groups),
            crc: MessageCrc::new(),
            queue: Queue::new(config, CHUNK_QUEUE_DEPTH),
            exponent: Param::new(config.chunk_exponent()),
            is_member: Param::new(is_member),
            ..Self::default()
        }
    }
}

impl Logic for ChunkSender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, job, group, offset, left, part, is_busy, asked, answered);
        dff_setup!(self, clock, asked_group, answered_group, beat_valid, beat, has_left);
        dff_setup!(self, clock, under_way, has_room, sending, repeating, is_sealed);
        dff_setup!(self, clock, sealed);
        clock!(self, clock, arbiter, crc, queue);

        // Start a block.
        self.read.group.next = self.group.q.val();
        self.read.offset.next = self.offset.q.val();
        self.asked.d.next = 0.into();
        if self.has_room.q.val() {
            self.asked.d.next = self.part.q.val();
            self.part.d.next = 0.into();
            self.part.d.next.terms = self.is_member.val() && self.part.q.val().start;
            self.part.d.next.branch = self.part.q.val().terms;
            if self.part.q.val().data {
                self.offset.d.next = self.offset.q.val() + 1;
                self.left.d.next = self.left.q.val() - 1;
                self.part.d.next.data = self.left.q.val() != 1;
                self.part.d.next.end = self.left.q.val() == 1;
            } else if self.part.q.val().branch {
                self.part.d.next.data = self.left.q.val().any();
                self.part.d.next.end = !self.left.q.val().any();
            } else {
                self.part.d.next.data = !self.is_member.val() && self.part.q.val().start;
            }
        }

        // Take the next job as this one's /MT/ is started.
        self.waiting.next = 0.into();
        for g in 0..self.jobs.len() {
            self.waiting.next = self.waiting.val().replace_bit(g, self.jobs[g].valid.val());
        }
        self.vacant.next =
            !self.is_busy.q.val() || (self.part.q.val().end && self.has_room.q.val());
        self.arbiter.requests.next = self.waiting.val();
        self.arbiter.advance.next = self.vacant.val();
        self.chosen.next = self.jobs[0].data.val();
        self.chosen_group.next = 0.into();
        for g in 0..self.jobs.len() {
            self.jobs[g].ready.next = self.vacant.val() && self.arbiter.winner.val().get_bit(g);
            if self.arbiter.winner.val().get_bit(g) {
                self.chosen.next = self.jobs[g].data.val();
                self.chosen_group.next = g.into();
            }
        }
        if self.vacant.val() {
            self.part.d.next.start = self.waiting.val().any();
            self.is_busy.d.next = self.waiting.val().any();
            self.job.d.next = self.chosen.val();
            self.group.d.next = self.chosen_group.val();
        }
        if self.part.q.val().start {
            self.offset.d.next = self.job.q.val().chunk << self.exponent.val();
            self.left.d.next = self.job.q.val().words;
        }

        // Build it. A message has three blocks or more, so its job is still there for its /MS/.
        self.answered.d.next = self.asked.q.val();
        self.asked_group.d.next = self.group.q.val();
        self.answered_group.d.next = self.asked_group.q.val();
        self.start.next = 0.into();
        self.start.next.kind = Kind::Start;
        self.start.next.node = bits::<10>(self.group.q.val());
        self.start.next.tag = bits::<6>(self.job.q.val().serial);
        self.start.next.chunk = bits::<11>(self.job.q.val().chunk);
        self.start.next.opcode = Opcode::Reduce;
        if self.is_member.val() {
            self.start.next.blocks = self.job.q.val().words + LEAF_HEADERS;
        } else {
            self.start.next.blocks = self.job.q.val().words;
            self.start.next.ticket = RESULT_TICKET.into();
        }
        self.trailer.next = 0.into();
        self.trailer.next.kind = Kind::End;
        self.block.next = self.trailer.val().into();
        if self.answered.q.val().start {
            self.block.next = self.start.val().into();
        }
        for g in 0..self.headers.len() {
            if self.answered_group.q.val() == g && self.answered.q.val().terms {
                self.block.next = self.headers[g].val().into();
            }
            if self.answered_group.q.val() == g && self.answered.q.val().branch {
                self.block.next = self.branches[g].val().into();
            }
        }
        if self.answered.q.val().data {
            self.block.next = self.read.data.val();
        }
        self.beat.d.next.data = self.block.val();
        self.beat.d.next.first = self.answered.q.val().start;
        self.beat.d.next.last = self.answered.q.val().end;
        self.beat_valid.d.next = bits::<5>(self.answered.q.val()).any();
        self.repeating.d.next = self.asked.q.val().start && self.job.q.val().is_repeat;
        self.repeats.next = self.repeating.q.val();

        // Seal it. To the CRC, a group's number is the id of the reducer's end.
        self.leaving.next = self.beat.q.val().data.into();
        self.crc.beat.next = self.beat.q.val();
        self.crc.advance.next = self.beat_valid.q.val();
        if self.is_member.val() {
            self.crc.source.next = self.member.val();
            self.crc.destination.next = self.leaving.val().node;
        } else {
            self.crc.source.next = self.leaving.val().node;
            self.crc.destination.next = self.member.val();
        }
        self.queue.reset.next = self.reset.val();
        self.is_sealed.d.next = self.beat_valid.q.val();
        self.sealed.d.next = self.crc.sealed.val();
        self.queue.incoming.valid.next = self.is_sealed.q.val();
        self.queue.incoming.data.next = self.sealed.q.val();
        Source::<Beat>::link(&mut self.out, &mut self.queue.out);

        self.has_begun.next = self.has_room.q.val() && self.is_busy.q.val();
        self.has_left.d.next = self.queue.out.valid.val() && self.out.ready.val();
        self.under_way.d.next =
            self.under_way.q.val() + self.has_begun.val() - self.has_left.q.val();
        self.has_room.d.next = self.under_way.q.val() < MOST_UNDER_WAY;
        self.sending.d.next = self.is_busy.q.val() || self.under_way.q.val().any();
        self.is_sending.next = self.sending.q.val();

        if self.reset.val() {
            self.part.d.next = 0.into();
            self.is_busy.d.next = false;
            self.beat_valid.d.next = false;
            self.has_left.d.next = false;
            self.under_way.d.next = 0.into();
        }
    }
}
