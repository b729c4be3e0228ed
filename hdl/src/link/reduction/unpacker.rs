//! The chunks of reductions, as they arrive.

use crate::Config;
use crate::prelude::*;
use crate::wire::{Beat, Branch, MessageCrc, Opcode, RESULT_TICKET, Start, Terms};

layout! {
    /// The open chunk, and what it brings in this cycle.
    pub struct Incoming {
        opened: bool,
        word_valid: bool,
        ended: bool,
        /// With `ended`: it came whole, and its CRC holds.
        intact: bool,
        group: Word<10>,
        serial: Word<3>,
        chunk: Word<9>,
        /// Those that its /MS/ announced.
        blocks: Word<6>,
        /// Of the word, from the start of the vector.
        offset: Word<14>,
    }
}

/// Picks the chunks of reductions out of what a link delivers, and checks their CRCs.
///
/// Latency: 1 cycle. Back-pressure: none. A chunk that is going the wrong way never opens.
#[derive(Default, LogicBlock, Settle)]
pub struct Unpacker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The node on this link.
    pub member: Signal<In, Word<10>>,
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub broken: Signal<In, bool>,
    pub incoming: Signal<Out, Incoming>,
    pub data: Signal<Out, Word<64>>,
    /// A contribution's header. One from a leaf has a second.
    pub terms: Signal<Out, Terms>,
    pub has_branch: Signal<In, bool>,
    pub branch: Signal<Out, Branch>,
    pub crc_error: Signal<Out, bool>,
    crc: MessageCrc,
    receiving: Reg<bool>,
    at_header: Reg<bool>,
    at_branch: Reg<bool>,
    held: Reg<Incoming>,
    word: Reg<Word<64>>,
    header: Reg<Terms>,
    second_header: Reg<Branch>,
    damaged: Reg<bool>,
    exponent: Param<Word<3>>,
    takes_results: Param<bool>,
    start: Signal<Local, Start>,
    starts: Signal<Local, bool>,
    continues: Signal<Local, bool>,
    is_intact: Signal<Local, bool>,
    at_data: Signal<Local, bool>,
}

impl Unpacker {
    pub fn new(config: &Config, takes_results: bool) -> Self {
        Self {
            crc: MessageCrc::new(),
            exponent: Param::new(config.chunk_exponent()),
            takes_results: Param::new(takes_results),
            ..Self::default()
        }
    }
}

impl Logic for Unpacker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, receiving, at_header, at_branch, held, word, header, second_header);
        dff_setup!(self, clock, damaged);
        clock!(self, clock, crc);
        self.start.next = self.beat.val().data.into();
        self.starts.next = self.beat_valid.val()
            && self.beat.val().first
            && self.start.val().opcode == Opcode::Reduce;
        self.continues.next = self.beat_valid.val() && self.receiving.q.val();
        self.crc.beat.next = self.beat.val();
        self.crc.advance.next = self.beat_valid.val();
        if self.takes_results.val() {
            self.crc.source.next = self.start.val().node;
            self.crc.destination.next = self.member.val();
        } else {
            self.crc.source.next = self.member.val();
            self.crc.destination.next = self.start.val().node;
        }

        self.word.d.next = self.beat.val().data;
        self.held.d.next.opened = self.starts.val()
            && (self.start.val().ticket == RESULT_TICKET) == self.takes_results.val();
        self.at_data.next = !self.at_header.q.val() && !self.at_branch.q.val();
        self.held.d.next.word_valid =
            self.continues.val() && !self.beat.val().last && self.at_data.val();
        self.held.d.next.ended = self.continues.val() && self.beat.val().last;
        self.held.d.next.intact = !self.broken.val() && self.at_data.val();
        self.held.d.next.offset = self.held.q.val().offset + self.held.q.val().word_valid;
        if self.at_header.q.val() {
            self.header.d.next = self.beat.val().data.into();
        }
        if self.at_branch.q.val() {
            self.second_header.d.next = self.beat.val().data.into();
        }
        if self.continues.val() {
            self.at_branch.d.next = self.at_header.q.val() && self.has_branch.val();
            self.receiving.d.next = !self.beat.val().last;
            self.at_header.d.next = false;
        }
        if self.starts.val() {
            self.receiving.d.next = true;
            self.at_header.d.next = !self.takes_results.val();
            self.at_branch.d.next = false;
            self.held.d.next.group = self.start.val().node;
            self.held.d.next.serial = self.start.val().tag.get_bits::<3>(0);
            self.held.d.next.chunk = self.start.val().chunk.get_bits::<9>(0);
            self.held.d.next.blocks = self.start.val().blocks;
            self.held.d.next.offset =
                bits::<14>(self.start.val().chunk.get_bits::<9>(0)) << self.exponent.val();
        }

        self.is_intact.next = self.held.q.val().intact && self.crc.is_intact.val();
        self.incoming.next = self.held.q.val();
        self.incoming.next.intact = self.is_intact.val();
        self.data.next = self.word.q.val();
        self.terms.next = self.header.q.val();
        self.branch.next = self.second_header.q.val();
        self.damaged.d.next = self.held.q.val().ended && !self.is_intact.val();
        self.crc_error.next = self.damaged.q.val();

        if self.reset.val() {
            self.receiving.d.next = false;
            self.held.d.next.opened = false;
            self.held.d.next.ended = false;
        }
    }
}
