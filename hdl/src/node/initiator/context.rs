//! What a plane keeps for each tag.

use super::records::{Command, ContextWritesSink, Progress, Round};
use crate::Config;
use crate::common::Table;
use crate::prelude::*;

layout! {
    /// A change that an answer has made.
    pub struct ProgressUpdate {
        valid: bool,
        tag: Word<6>,
        progress: Progress,
    }
}

/// One read port of the commands, their rounds and the progress of those. A round that has had no
/// answer yet shows the progress that it starts with, so each table has one writer.
///
/// Latency: none to read, and 1 cycle from a write.
#[derive(Default, LogicBlock, Settle)]
pub struct ContextTable {
    pub clock: Signal<In, Clock>,
    pub writes: ContextWritesSink,
    pub update: Signal<In, ProgressUpdate>,
    pub tag: Signal<In, Word<6>>,
    pub command: Signal<Out, Command>,
    pub round: Signal<Out, Round>,
    pub progress: Signal<Out, Progress>,
    commands: Table<Command>,
    rounds: Table<Round>,
    progresses: Table<Progress>,
    /// Otherwise a command has one round, of all its chunks.
    recovers: Param<bool>,
    exponent: Param<Word<3>>,
    last: Signal<Local, Word<11>>,
}

impl ContextTable {
    pub fn new(config: &Config) -> Self {
        let (tags, recovers) = (config.tags, config.recovery);
        let (chunk, span) = (Word::ones(config.chunk_bits()), Word::ones(config.span_bits()));
        let mut command = Command { span, last: chunk, ..Command::unpack(u128::MAX) };
        let mut round = Round { first: chunk, last: chunk, span, ..Round::unpack(u128::MAX) };
        let mut progress =
            Progress { due: chunk, is_closed: config.is_deep(), ..Progress::unpack(u128::MAX) };
        if recovers {
            command.node = Word::ones(config.peer_bits());
        } else {
            command.last = Word::default();
            round = Round { generation: round.generation, stamp: true, ..Round::default() };
            (progress.holes, progress.has_gained, progress.is_over) = Default::default();
            (progress.is_bounced, progress.is_refused, progress.is_void) = Default::default();
        }
        Self {
            commands: Table::keeping(tags, command),
            rounds: Table::keeping(tags, round),
            progresses: Table::keeping(tags, progress),
            recovers: Param::new(recovers),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for ContextTable {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, commands, rounds, progresses);
        self.commands.write.next = self.writes.command_valid.val();
        self.commands.write_address.next = bits::<16>(self.writes.command_tag.val());
        self.commands.write_data.next = self.writes.command.val();
        self.commands.read_address.next = bits::<16>(self.tag.val());
        self.rounds.write.next = self.writes.round_valid.val();
        self.rounds.write_address.next = bits::<16>(self.writes.round_tag.val());
        self.rounds.write_data.next = self.writes.round.val();
        self.rounds.read_address.next = bits::<16>(self.tag.val());
        self.progresses.write.next = self.update.val().valid;
        self.progresses.write_address.next = bits::<16>(self.update.val().tag);
        self.progresses.write_data.next = self.update.val().progress;
        self.progresses.read_address.next = bits::<16>(self.tag.val());

        self.command.next = self.commands.read_data.val();
        self.round.next = self.rounds.read_data.val();
        self.last.next = self.commands.read_data.val().span.get_bits::<11>(self.exponent.val());
        if !self.recovers.val() {
            self.command.next.last = self.last.val();
            self.round.next.last = self.last.val();
            self.round.next.span = self.commands.read_data.val().span;
        }
        self.progress.next = self.progresses.read_data.val();
        if self.progresses.read_data.val().stamp != self.rounds.read_data.val().stamp {
            self.progress.next = 0.into();
            self.progress.next.due = self.rounds.read_data.val().first;
            self.progress.next.holes = self.rounds.read_data.val().holes;
            self.progress.next.has_status = self.rounds.read_data.val().has_status;
            self.progress.next.status = self.rounds.read_data.val().status;
        }
        self.progress.next.stamp = self.rounds.read_data.val().stamp;
    }
}
