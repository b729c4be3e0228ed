//! The command queue, which gives software every operation. `docs/reference/queue.md` describes it.
//!
//! ```text
//! descriptor_ring ─▶ splitter ─▶ issue ─▶ cmd          done, rdata ─▶ results ─▶ tracker ─▶ completion_ring
//!        ▲              │          ▲                                    │  ▲                      │
//!        └─ dma_reader ◀┴──────────┴▶ send_buffer ─▶ fetch              └▶ dma_writer ◀───────────┘
//! ```

mod byte_buffer;
mod completion_ring;
mod descriptor_ring;
mod dma_reader;
mod dma_writer;
mod free_list;
mod issue;
mod records;
mod results;
mod ring_state;
mod send_buffer;
mod short_command;
mod splitter;
mod tracker;
mod walker;

pub use byte_buffer::ByteBuffer;
pub use completion_ring::CompletionRing;
pub use descriptor_ring::DescriptorRing;
pub use dma_reader::DmaReader;
pub use dma_writer::{DmaWriter, Written};
pub use free_list::FreeList;
pub use issue::Issue;
pub use records::*;
pub use results::Results;
pub use ring_state::RingState;
pub use send_buffer::SendBuffer;
pub use short_command::ShortCommand;
pub use splitter::Splitter;
pub use tracker::Tracker;
pub use walker::Walker;

use crate::Config;
use crate::axi::{Completions, FailuresSide};
use crate::node::{CommandSide, FetchSide, MemoryReadPort, MemoryWritePort, ReadDataSide};
use crate::prelude::*;
use short_command::ShortRegisters;

/// A client of a node's initiator ports, with two rings in memory and one command in registers. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct CommandQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The node is reset, and forgets its fetches.
    pub node_reset: Signal<In, bool>,
    pub ring: RingRegisters,
    pub short: ShortRegisters,
    pub cmd: CommandSide,
    pub fetch: FetchSide,
    pub rdata: ReadDataSide,
    pub done: Completions,
    /// Commands that the node will never complete.
    pub abort: Completions,
    pub dma_read: MemoryReadPort,
    pub dma_write: MemoryWritePort,
    /// A pulse: the short command has ended; a ring couldn't be read or written.
    pub short_ended: Signal<Out, bool>,
    pub ring_failed: Signal<Out, bool>,
    pub descriptor_failure: FailuresSide,
    pub command_failure: FailuresSide,
    state: RingState,
    descriptors: DescriptorRing,
    records: FreeList,
    tags: FreeList,
    splitter: Splitter,
    reader: DmaReader,
    send_buffer: SendBuffer,
    issue: Issue,
    results: Results,
    writer: DmaWriter,
    tracker: Tracker,
    completions: CompletionRing,
    short_command: ShortCommand,
    has_source: Signal<Local, bool>,
    is_entry_written: Signal<Local, bool>,
}

pins!(CommandQueue: clock, reset, node_reset, ring, short, cmd, fetch, rdata, done, abort, dma_read,
    dma_write, short_ended, ring_failed, descriptor_failure, command_failure);

impl CommandQueue {
    pub fn new(config: &Config) -> Self {
        Self {
            descriptors: DescriptorRing::new(config),
            records: FreeList::new(config, 0..MOST_OPEN),
            tags: FreeList::new(config, config.ring_tags()),
            splitter: Splitter::new(config),
            reader: DmaReader::new(config),
            send_buffer: SendBuffer::new(config),
            issue: Issue::new(config),
            results: Results::new(config),
            writer: DmaWriter::new(config),
            tracker: Tracker::new(config),
            completions: CompletionRing::new(config),
            short_command: ShortCommand::new(config),
            ..Self::default()
        }
    }
}

impl Logic for CommandQueue {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, state, descriptors, records, tags, splitter, reader, send_buffer);
        clock!(self, clock, issue, results, writer, tracker, completions, short_command);
        RingRegisters::link(&mut self.ring, &mut self.state.registers);
        self.state.begun.next = self.descriptors.begun.val();
        self.state.completed.next = self.completions.completed.val();

        // From a descriptor to its commands.
        self.descriptors.reset.next = self.reset.val();
        self.descriptors.enable.next = self.state.is_running.val();
        self.descriptors.restart.next = self.state.restart.val();
        self.descriptors.base.next = self.ring.descriptors.val();
        self.descriptors.mask.next = self.state.mask.val();
        self.descriptors.produced.next = self.ring.produced.val();
        self.descriptors.consumed.next = self.ring.consumed.val();
        self.descriptors.fetched_valid.next = self.reader.fetched_valid.val();
        self.descriptors.fetched.next = self.reader.fetched.val();

        self.splitter.reset.next = self.reset.val();
        self.splitter.restart.next = self.state.restart.val();
        self.splitter.has_failed.next = self.tracker.has_failed.val();
        self.splitter.failed_record.next = self.tracker.outcome.val().record;
        Source::<Fetched>::join(&mut self.descriptors.words, &mut self.splitter.words);
        Source::<Word<6>>::join(&mut self.records.out, &mut self.splitter.records);
        Source::<Word<6>>::join(&mut self.tags.out, &mut self.splitter.tags);
        self.has_source.next =
            self.splitter.segment_valid.val() && self.splitter.segment.val().has_source;

        self.reader.reset.next = self.reset.val();
        self.reader.source_valid.next = self.has_source.val();
        self.reader.source.next = self.splitter.segment.val().source;
        Source::<Transfer>::join(&mut self.descriptors.reads, &mut self.reader.descriptors);
        MemoryReadPort::link(&mut self.dma_read, &mut self.reader.memory);

        self.send_buffer.reset.next = self.node_reset.val();
        self.send_buffer.source_valid.next = self.splitter.segment_valid.val();
        self.send_buffer.source.next = self.splitter.segment.val().source;
        self.send_buffer.write.next = self.reader.write.val();
        self.send_buffer.first_operand.next = self.short.operand.val();
        self.send_buffer.second_operand.next = self.short.second.val();
        FetchSide::link(&mut self.fetch, &mut self.send_buffer.fetch);

        self.issue.reset.next = self.reset.val();
        self.issue.node_reset.next = self.node_reset.val();
        self.issue.segment_valid.next = self.splitter.segment_valid.val();
        self.issue.segment.next = self.splitter.segment.val();
        self.issue.gathered.next = self.reader.gathered.val();
        self.issue.failed.next = self.reader.failed.val();
        Source::<Request>::join(&mut self.short_command.request, &mut self.issue.short);
        CommandSide::link(&mut self.cmd, &mut self.issue.cmd);

        // From the node's answers to a completion.
        self.results.reset.next = self.reset.val();
        self.results.segment_valid.next = self.splitter.segment_valid.val();
        self.results.segment.next = self.splitter.segment.val();
        self.results.written_valid.next = self.writer.written_valid.val();
        self.results.written.next = self.writer.written.val();
        ReadDataSide::link(&mut self.rdata, &mut self.results.rdata);
        Completions::link(&mut self.done, &mut self.results.done);
        Completions::link(&mut self.abort, &mut self.results.abort);
        Source::<Ending>::join(&mut self.issue.refusals, &mut self.results.refusals);

        self.writer.reset.next = self.reset.val();
        self.writer.returned.next = self.results.returned.val();
        Source::<Transfer>::join(&mut self.results.destinations, &mut self.writer.destinations);
        Source::<Transfer>::join(&mut self.completions.writes, &mut self.writer.entries);
        MemoryWritePort::link(&mut self.dma_write, &mut self.writer.memory);
        self.is_entry_written.next =
            self.writer.written_valid.val() && self.writer.written.val().is_ring;
        self.ring_failed.next = (self.is_entry_written.val() && self.writer.written.val().error)
            || (self.reader.fetched_valid.val() && self.reader.fetched.val().error);

        self.tracker.reset.next = self.reset.val();
        self.tracker.segment_valid.next = self.splitter.segment_valid.val();
        self.tracker.segment.next = self.splitter.segment.val();
        Source::<Ending>::join(&mut self.results.endings, &mut self.tracker.endings);

        self.completions.reset.next = self.reset.val();
        self.completions.restart.next = self.state.restart.val();
        self.completions.base.next = self.ring.completions.val();
        self.completions.mask.next = self.state.mask.val();
        self.completions.outcome_valid.next = self.tracker.outcome_valid.val();
        self.completions.outcome.next = self.tracker.outcome.val();
        self.completions.written.next = self.is_entry_written.val();
        FailuresSide::link(&mut self.descriptor_failure, &mut self.completions.failure);

        self.tags.reset.next = self.reset.val();
        self.tags.frees.next = self.tracker.frees.val();
        self.tags.freed.next = self.tracker.freed.val();
        self.records.reset.next = self.reset.val();
        self.records.frees.next = self.is_entry_written.val();
        self.records.freed.next = self.writer.written.val().name;

        self.short_command.reset.next = self.reset.val();
        ShortRegisters::link(&mut self.short, &mut self.short_command.registers);
        ReadDataSide::link(&mut self.rdata, &mut self.short_command.rdata);
        Completions::link(&mut self.done, &mut self.short_command.done);
        Completions::link(&mut self.abort, &mut self.short_command.abort);
        FailuresSide::link(&mut self.command_failure, &mut self.short_command.failure);
        self.short_ended.next = self.short_command.has_ended.val();
    }
}
