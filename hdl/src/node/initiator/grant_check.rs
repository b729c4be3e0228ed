//! From a grant to the chunk that it allows.

use super::context::ContextTable;
use super::records::{Command, ContextWritesSink, Round};
use crate::Config;
use crate::common::Stage;
use crate::node::records::{Grant, Message, TagEvent};
use crate::prelude::*;
use crate::wire::{Numbering, Opcode};

layout! {
    /// What a grant's tag has.
    struct Granted {
        command: Command,
        round: Round,
        is_held: bool,
        is_current: bool,
        is_within: bool,
        is_last: bool,
    }
}

/// Looks up the round that a grant is for, and offers that chunk. A grant that matches no live round is
/// skipped. The lookup goes on while the chunk waits, so its offer is taken back if the round ends.
///
/// Latency: 1 cycle. Back-pressure: that of `chunk`.
#[derive(Default, LogicBlock, Settle)]
pub struct GrantCheck {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub writes: ContextWritesSink,
    pub held: Signal<In, Word<64>>,
    /// The tag whose round is about to be replaced.
    pub frozen: Signal<In, TagEvent>,
    /// The grants are local ones, which are also for read requests.
    pub is_direct: Signal<In, bool>,
    pub grant: Sink<Grant>,
    /// The grant is only to be looked up.
    pub is_trial: Signal<In, bool>,
    /// With `grant.ready`: it is for a live round; for that round's last chunk.
    pub is_live: Signal<Out, bool>,
    pub is_last: Signal<Out, bool>,
    pub chunk: Source<Message>,
    /// That chunk belongs to a round that is not its stripe's first.
    pub is_repeat: Signal<Out, bool>,
    contexts: ContextTable,
    stage: Stage<Granted>,
    looked: Reg<bool>,
    exponent: Param<Word<3>>,
    chunk_words: Param<Word<6>>,
    tag_mask: Param<Word<6>>,
    chunk_mask: Param<Word<11>>,
    recovers: Param<bool>,
    last: Signal<Local, Word<11>>,
    granted: Signal<Local, Granted>,
    numbering: Signal<Local, Numbering>,
}

impl GrantCheck {
    pub fn new(config: &Config) -> Self {
        Self {
            contexts: ContextTable::new(config),
            stage: Stage::new(config.is_deep()),
            exponent: Param::new(config.chunk_exponent()),
            chunk_words: Param::new(config.chunk_words()),
            tag_mask: Param::new(Word::ones(config.tag_bits())),
            chunk_mask: Param::new(Word::ones(config.chunk_bits())),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for GrantCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, looked);
        clock!(self, clock, contexts, stage);
        ContextWritesSink::link(&mut self.writes, &mut self.contexts.writes);
        self.contexts.update.next = 0.into();
        self.contexts.tag.next = self.grant.data.val().tag;
        self.last.next = self.contexts.round.val().span.get_bits::<11>(self.exponent.val());
        self.stage.d.next.command = self.contexts.command.val();
        self.stage.d.next.round = self.contexts.round.val();
        self.stage.d.next.is_held = self.held.val().get_bit(self.grant.data.val().tag)
            && !(self.frozen.val().valid && self.frozen.val().tag == self.grant.data.val().tag);
        self.stage.d.next.is_current = !self.contexts.round.val().is_parked
            && (self.is_direct.val() || self.contexts.command.val().opcode != Opcode::Read)
            && self.contexts.round.val().generation.get_bits::<3>(0) == self.grant.data.val().round;
        self.stage.d.next.is_within = self.grant.data.val().chunk <= self.last.val();
        self.stage.d.next.is_last = self.grant.data.val().chunk == self.last.val();

        self.granted.next = self.stage.q.val();
        self.is_live.next = self.granted.val().is_held
            && self.granted.val().is_current
            && self.granted.val().is_within;
        self.is_last.next = self.granted.val().is_last;
        self.is_repeat.next = self.granted.val().round.was_announced;
        self.chunk.valid.next = self.looked.q.val() && self.is_live.val() && !self.is_trial.val();
        self.grant.ready.next = self.looked.q.val()
            && (self.chunk.ready.val() || !self.is_live.val() || self.is_trial.val());
        self.looked.d.next = self.grant.valid.val() && !self.grant.ready.val() && !self.reset.val();

        self.numbering.next.number = 0.into();
        self.numbering.next.is_repair = self.granted.val().round.was_sent;
        self.numbering.next.phase = self.granted.val().round.phase;
        self.numbering.next.count = self.granted.val().command.count;
        self.chunk.data.next.opcode = self.granted.val().command.opcode;
        self.chunk.data.next.node = self.granted.val().command.node;
        self.chunk.data.next.tag = self.grant.data.val().tag & self.tag_mask.val();
        self.chunk.data.next.ticket = self.grant.data.val().ticket;
        self.chunk.data.next.chunk =
            (self.grant.data.val().chunk + self.granted.val().round.first) & self.chunk_mask.val();
        self.chunk.data.next.outcome = bits::<2>(self.granted.val().command.atomic);
        self.chunk.data.next.generation = self.granted.val().round.generation;
        self.chunk.data.next.is_void = false;
        if self.is_direct.val() && self.granted.val().command.opcode == Opcode::Read {
            self.chunk.data.next.blocks = 1.into();
            self.chunk.data.next.sequence = 0.into();
            self.chunk.data.next.is_numbered = false;
        } else {
            self.chunk.data.next.blocks = self.chunk_words.val() + 1;
            if self.granted.val().is_last {
                self.chunk.data.next.blocks =
                    (bits::<6>(self.granted.val().round.span) & (self.chunk_words.val() - 1)) + 2;
            }
            self.chunk.data.next.sequence = self.numbering.val().into();
            self.chunk.data.next.is_numbered = self.recovers.val();
        }
    }
}
