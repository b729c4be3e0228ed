//! What the blocks of the transport hand one another.

use crate::Config;
use crate::prelude::*;
use crate::wire::{Opcode, Short};

codes! {
    /// What a message on its way out of a target means for the answers that it keeps.
    pub enum Role {
        /// Nothing.
        Pass,
        /// It acknowledges a chunk that was let in, or one that had come before.
        Chunk,
        Repeat,
        /// It is a part of an old value, or of a digest.
        Quarter,
        Half,
        Verdict,
        /// It is an initiator's probe, to be answered.
        Probe,
        /// It is a welcome, before which all that is known of its initiator is forgotten.
        Forget,
    }
}

layout! {
    /// A message for [`super::answers::Answers`].
    pub struct Job {
        message: Short,
        role: Role,
        /// It acknowledges a reflect's last chunk.
        awaits_verdict: bool,
        plane: Word<2>,
        /// That of its operation.
        count: Word<2>,
    }

    /// A notice about a session, a path or an operation.
    pub struct Question {
        message: Short,
        /// It is a probe, and its operation waits for this node's memory.
        is_waiting: bool,
    }

    /// A chunk, as the sieve judges it.
    pub struct Candidate {
        node: Word<10>,
        tag: Word<6>,
        chunk: Word<11>,
        opcode: Opcode,
        generation: Word<7>,
        count: Word<2>,
        is_damaged: bool,
        is_last: bool,
    }

    /// How a chunk in the placer is to be answered. One that is only damaged gets no answer.
    pub struct Fate {
        role: Role,
        /// It has no session, or it has one and is turned away for now.
        is_stranger: bool,
        is_refused: bool,
        awaits_verdict: bool,
        chunk: Word<9>,
        round: Word<4>,
        count: Word<2>,
    }

    /// What a chunk's fate says of its path.
    pub struct Evidence {
        node: Word<5>,
        /// 0 for a chunk that was answered.
        debt: Word<6>,
        /// A stripe has met with silence several times in a row.
        is_silence: bool,
    }

    /// A stripe that its plane gives up.
    pub struct Surrender {
        tag: Word<6>,
        /// All its chunks before this one went well, and whether there are any.
        first: Word<9>,
        has_prefix: bool,
    }
}

bus! {
    /// The initiator's sessions, as each plane sees them. Masks have a bit for each peer.
    pub struct Register / RegisterSink {
        /// Peers with a session, with one whose hellos have all arrived, and with one that may be used.
        open: Out = Word<32>,
        aged: Out = Word<32>,
        ripe: Out = Word<32>,
        /// For one cycle: a command waits for this peer's session, or that has begun or ended.
        summoned: Out = Word<32>,
        /// A session begins.
        opens: Out = bool,
        node: Out = Word<10>,
        epoch: Out = Word<3>,
    }
}

bus! {
    /// What a plane tells of its paths, and which of them it may use. Masks have a bit for each peer.
    pub struct Paths / PathsSink {
        link_up: Out = bool,
        evidence_valid: Out = bool,
        evidence: Out = Evidence,
        /// For one cycle: the switch has no link to this peer.
        dark: Out = Word<32>,
        lit: In = Word<32>,
        /// The target has barred the path, so the stripes on it may move.
        fenced: In = Word<32>,
        /// One of those two has changed.
        alarm: In = bool,
    }
}

/// The rows of a table with one for each tag of each peer.
pub fn rows(config: &Config) -> usize {
    config.peers.next_power_of_two() << config.tag_bits()
}

/// The row of a peer's tag in such a table. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Row {
    pub node: Signal<In, Word<10>>,
    pub tag: Signal<In, Word<6>>,
    pub address: Signal<Out, Word<16>>,
    tag_bits: Param<Word<3>>,
    mask: Param<Word<16>>,
}

impl Row {
    pub fn new(config: &Config) -> Self {
        let (tag_bits, mask) = (Param::new(config.tag_bits()), Param::new(rows(config) - 1));
        Self { tag_bits, mask, ..Self::default() }
    }
}

impl Logic for Row {
    #[hdl_gen]
    fn update(&mut self) {
        self.address.next = ((bits::<16>(self.node.val()) << self.tag_bits.val())
            | (bits::<16>(self.tag.val()) & !(!bits::<16>(false) << self.tag_bits.val())))
            & self.mask.val();
    }
}

/// The span that announces a run of a transfer's chunks. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct RunSpan {
    pub transfer: Signal<In, crate::node::records::Transfer>,
    pub span: Signal<Out, Word<14>>,
    exponent: Param<Word<3>>,
    rest: Signal<Local, Word<14>>,
}

impl RunSpan {
    pub fn new(config: &Config) -> Self {
        Self { exponent: Param::new(config.chunk_exponent()), ..Self::default() }
    }
}

impl Logic for RunSpan {
    #[hdl_gen]
    fn update(&mut self) {
        self.rest.next = !(!bits::<14>(false) << self.exponent.val());
        if self.transfer.val().last == self.transfer.val().span.get_bits::<9>(self.exponent.val()) {
            self.rest.next = self.rest.val() & self.transfer.val().span;
        }
        self.span.next = self.rest.val()
            | (bits::<14>(self.transfer.val().last - self.transfer.val().first)
                << self.exponent.val());
    }
}
