//! A node's contributions, on their way out.

use crate::Config;
use crate::common::{RoundRobin, many};
use crate::prelude::*;
use crate::wire::{Beat, End, Kind, MessageCrc, Opcode, Start, Terms};

layout! {
    /// One chunk to send.
    pub struct Job {
        serial: Word<3>,
        chunk: Word<9>,
        /// Of data. A contribution may have none.
        words: Word<6>,
        is_repeat: bool,
        /// Its command's tag, and its header.
        tag: Word<6>,
        terms: Terms,
    }
}

bus! {
    /// Where a chunk's words come from. Each request is answered in order, one cycle later or more.
    pub struct Supply / SupplySide {
        valid: Out = bool,
        ready: In = bool,
        group: Out = Word<3>,
        tag: Out = Word<6>,
        /// In words, from the start of the vector.
        offset: Out = Word<14>,
        data_valid: In = bool,
        data_ready: Out = bool,
        data: In = Word<64>,
    }
}

/// The block of the current chunk that is built next.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Part {
    Nothing,
    Start,
    Header,
    Data,
    End,
}

/// Takes the groups' jobs in turn, and makes a message of each.
///
/// Latency: /MS/ leaves 2 cycles after its job is taken. Chunks follow one another with no gap while
/// each word comes in the cycle after its request. Back-pressure: stalls show as gaps in the message.
#[derive(Default, LogicBlock, Settle)]
pub struct Packer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The node on this link.
    pub member: Signal<In, Word<10>>,
    /// One for each group.
    pub jobs: Vec<Sink<Job>>,
    pub wants: Signal<Out, bool>,
    pub may_start: Signal<In, bool>,
    pub is_building: Signal<Out, bool>,
    /// The groups that have a block still to leave.
    pub sending: Signal<Out, Word<8>>,
    /// A chunk is being sent again.
    pub repeats: Signal<Out, bool>,
    pub supply: Supply,
    pub out: Source<Beat>,
    arbiter: RoundRobin,
    crc: MessageCrc,
    part: Reg<Part>,
    job: Reg<Job>,
    group: Reg<Word<3>>,
    offset: Reg<Word<14>>,
    to_ask: Reg<Word<6>>,
    to_send: Reg<Word<6>>,
    beat_valid: Reg<bool>,
    beat: Reg<Beat>,
    /// The group whose block is in `beat`, one-hot.
    shown: Reg<Word<8>>,
    exponent: Param<Word<3>>,
    waiting: Signal<Local, Word<32>>,
    chosen: Signal<Local, Job>,
    chosen_group: Signal<Local, Word<3>>,
    building: Signal<Local, Word<8>>,
    start: Signal<Local, Start>,
    trailer: Signal<Local, End>,
    leaving: Signal<Local, Start>,
    advance: Signal<Local, bool>,
    vacant: Signal<Local, bool>,
    takes: Signal<Local, bool>,
}

impl Packer {
    pub fn new(config: &Config) -> Self {
        Self {
            jobs: many(config.groups),
            arbiter: RoundRobin::new(config.groups),
            crc: MessageCrc::new(),
            shown: Reg::narrow(config.groups),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for Packer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, part, job, group, offset, to_ask, to_send, beat_valid, beat, shown);
        clock!(self, clock, arbiter, crc);
        self.is_building.next = self.part.q.val() != Part::Nothing;
        self.building.next = bits::<8>(self.is_building.val()) << self.group.q.val();
        self.sending.next = self.building.val() | self.shown.q.val();
        self.advance.next = !self.beat_valid.q.val() || self.out.ready.val();
        self.repeats.next =
            self.part.q.val() == Part::Start && self.advance.val() && self.job.q.val().is_repeat;

        self.supply.valid.next = self.to_ask.q.val().any();
        self.supply.group.next = self.group.q.val();
        self.supply.tag.next = self.job.q.val().tag;
        self.supply.offset.next = self.offset.q.val();
        self.supply.data_ready.next = self.advance.val() && self.part.q.val() == Part::Data;
        if self.supply.valid.val() && self.supply.ready.val() {
            self.offset.d.next = self.offset.q.val() + 1;
            self.to_ask.d.next = self.to_ask.q.val() - 1;
        }

        // Build the next block.
        self.start.next = 0.into();
        self.start.next.kind = Kind::Start;
        self.start.next.node = bits::<10>(self.group.q.val());
        self.start.next.tag = bits::<6>(self.job.q.val().serial);
        self.start.next.chunk = bits::<11>(self.job.q.val().chunk);
        self.start.next.opcode = Opcode::Reduce;
        self.start.next.blocks = self.to_send.q.val() + 1;
        self.trailer.next = 0.into();
        self.trailer.next.kind = Kind::End;
        if self.advance.val() {
            self.shown.d.next = self.building.val();
            self.beat_valid.d.next = self.is_building.val();
            self.beat.d.next.first = self.part.q.val() == Part::Start;
            self.beat.d.next.last = self.part.q.val() == Part::End;
            match self.part.q.val() {
                Part::Start => {
                    self.beat.d.next.data = self.start.val().into();
                    self.part.d.next = Part::Header;
                }
                Part::Header => {
                    self.beat.d.next.data = self.job.q.val().terms.into();
                    self.part.d.next = Part::End;
                    if self.to_send.q.val().any() {
                        self.part.d.next = Part::Data;
                    }
                }
                Part::Data => {
                    self.beat_valid.d.next = self.supply.data_valid.val();
                    self.beat.d.next.data = self.supply.data.val();
                    if self.supply.data_valid.val() {
                        self.to_send.d.next = self.to_send.q.val() - 1;
                        if self.to_send.q.val() == 1 {
                            self.part.d.next = Part::End;
                        }
                    }
                }
                _ => self.beat.d.next.data = self.trailer.val().into(),
            }
        }

        // Take the next job as this one's /MT/ is built.
        self.waiting.next = 0.into();
        for g in 0..self.jobs.len() {
            self.waiting.next = self.waiting.val().replace_bit(g, self.jobs[g].valid.val());
        }
        self.wants.next = self.waiting.val().any();
        self.vacant.next =
            !self.is_building.val() || (self.part.q.val() == Part::End && self.advance.val());
        self.takes.next = self.vacant.val() && self.may_start.val() && self.wants.val();
        self.arbiter.requests.next = self.waiting.val();
        self.arbiter.advance.next = self.takes.val();
        self.chosen.next = self.jobs[0].data.val();
        self.chosen_group.next = 0.into();
        for g in 0..self.jobs.len() {
            self.jobs[g].ready.next = self.takes.val() && self.arbiter.winner.val().get_bit(g);
            if self.arbiter.winner.val().get_bit(g) {
                self.chosen.next = self.jobs[g].data.val();
                self.chosen_group.next = g.into();
            }
        }
        if self.vacant.val() {
            self.part.d.next = Part::Nothing;
            self.job.d.next = self.chosen.val();
            self.group.d.next = self.chosen_group.val();
            self.offset.d.next = bits::<14>(self.chosen.val().chunk) << self.exponent.val();
            self.to_send.d.next = self.chosen.val().words;
        }
        if self.takes.val() {
            self.part.d.next = Part::Start;
            self.to_ask.d.next = self.chosen.val().words;
        }

        // Seal it as it leaves. To the CRC, a group's number is the id of the switch's end.
        self.leaving.next = self.beat.q.val().data.into();
        self.crc.beat.next = self.beat.q.val();
        self.crc.advance.next = self.beat_valid.q.val() && self.out.ready.val();
        self.crc.source.next = self.member.val();
        self.crc.destination.next = self.leaving.val().node;
        self.out.valid.next = self.beat_valid.q.val();
        self.out.data.next = self.crc.sealed.val();

        if self.reset.val() {
            self.part.d.next = Part::Nothing;
            self.to_ask.d.next = 0.into();
            self.beat_valid.d.next = false;
        }
    }
}
