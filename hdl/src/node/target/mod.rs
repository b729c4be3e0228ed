//! The target: from a request or a chunk to its answer.
//!
//! Each plane has a [`Target`]. They meet in the [`SharedTarget`].

mod admission;
mod answer_mux;
mod atomics;
mod decoder;
mod in_flight;
mod open_writes;
mod read_engine;
mod records;
mod reflect;
mod regions;
mod shared;
mod turns;
mod write_engine;

pub use admission::ChunkAdmission;
pub use answer_mux::AnswerMux;
pub use atomics::Atomics;
pub use decoder::Decoder;
pub use in_flight::InFlight;
pub use open_writes::OpenWrites;
pub use read_engine::ReadEngine;
pub use records::*;
pub use reflect::{Digester, Guard, Reflector};
pub use regions::Regions;
pub use shared::SharedTarget;
pub use turns::Turns;
pub use write_engine::WriteEngine;

use super::ports::{MemoryReadPort, MemoryWritePort, RegionPort};
use super::records::{ArrivalSink, Name, ReadWord, Reception, Responses};
use crate::Config;
use crate::common::{Queue, optional};
use crate::prelude::*;
use read_engine::{ATOMIC_READS, READ_BACK_READS, RESPONSE_READS};

/// Words of responses that a deep pipeline takes from the memory ahead of the sender.
const READ_AHEAD: usize = 16;

/// One plane's part of the target: a pipeline for reads and one for writes, each of which keeps many
/// open. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Target {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub plane: Signal<In, Word<2>>,
    pub memory_bytes: Signal<In, Word<40>>,
    pub mem_write: MemoryWritePort,
    pub mem_read: MemoryReadPort,
    pub region: RegionPort,
    pub region_bank: Signal<In, Word<4>>,
    // To the link.
    pub arrival: ArrivalSink,
    pub reception: Reception,
    pub responses: Responses,
    // To what all planes share.
    pub answers: Source<Answer>,
    pub queuing: Queuing,
    pub guards: Guarding,
    pub read_back: ReadsSide,
    pub gates: Signal<In, GateUpdate>,
    pub has_gates: Signal<In, bool>,
    pub lookups: Source<Answer>,
    pub found: Signal<In, LookupResult>,
    pub query: Signal<In, Query>,
    pub presence: Signal<Out, Presence>,
    pub dropped: Signal<Out, bool>,
    pub denied: Signal<Out, bool>,
    decoder: Decoder,
    regions: Vec<Regions>,
    requests: Queue<Burst>,
    reader: ReadEngine,
    read_buffer: Queue<ReadWord>,
    admission: ChunkAdmission,
    jobs: Queue<WriteJob>,
    writer: WriteEngine,
    atomics: Vec<Atomics>,
    open_writes: OpenWrites,
    reads_in_flight: Vec<InFlight>,
    writes_in_flight: Vec<InFlight>,
    has_regions: Param<bool>,
    has_atomics: Param<bool>,
    recovers: Param<bool>,
    name: Signal<Local, Name>,
}

impl Target {
    pub fn new(config: &Config) -> Self {
        let writes = config.chunk_places() + config.open_writes();
        Self {
            decoder: Decoder::new(config),
            regions: optional(config.regions > 0, || Regions::new(config)),
            requests: Queue::new(config, config.window + config.if_deep(4)),
            reader: ReadEngine::new(config),
            read_buffer: Queue::new(config, config.if_deep(READ_AHEAD)),
            admission: ChunkAdmission::new(config),
            jobs: Queue::new(config, config.if_deep(1)),
            writer: WriteEngine::new(config),
            atomics: optional(config.atomics, Atomics::default),
            open_writes: OpenWrites::new(config),
            reads_in_flight: optional(config.recovery, || InFlight::new(config.window + 5)),
            writes_in_flight: optional(config.recovery, || InFlight::new(writes + 2)),
            has_regions: Param::new(config.regions > 0),
            has_atomics: Param::new(config.atomics),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for Target {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, decoder, requests, reader, read_buffer, admission, jobs, writer);
        clock!(self, clock, open_writes);
        self.decoder.reset.next = self.reset.val();
        self.decoder.memory_bytes.next = self.memory_bytes.val();
        ArrivalSink::link(&mut self.arrival, &mut self.decoder.arrival);
        Reception::link(&mut self.reception, &mut self.decoder.reception);
        self.decoder.gates.next = self.gates.val();
        self.decoder.has_gates.next = self.has_gates.val();
        self.decoder.chunk_freed.next = self.writer.drained_valid.val();
        self.dropped.next = self.decoder.dropped.val();
        self.denied.next = self.decoder.denied.val();
        if self.has_regions.val() {
            clock!(self, clock, regions[0]);
            self.regions[0].reset.next = self.reset.val();
            RegionPort::link(&mut self.region, &mut self.regions[0].user);
            self.regions[0].bank.next = self.region_bank.val();
            self.regions[0].access.next = self.decoder.access.val();
            self.decoder.allowed.next = self.regions[0].allowed.val();
            self.regions[0].request_queued.next =
                self.decoder.reception.request_valid.val() && !self.decoder.burst.val().is_void;
            self.regions[0].request_done.next = self.reader.has_responded.val();
            self.regions[0].chunk_queued.next = self.decoder.placement_valid.val();
            self.regions[0].chunk_done.next = self.open_writes.settlement.val().valid;
        } else {
            self.decoder.allowed.next = true;
            self.region.settling.next = false;
        }

        // Reads.
        self.requests.reset.next = self.reset.val();
        self.requests.incoming.valid.next = self.decoder.reception.request_valid.val();
        self.requests.incoming.data.next = self.decoder.burst.val();
        self.reader.reset.next = self.reset.val();
        MemoryReadPort::link(&mut self.mem_read, &mut self.reader.memory);
        ReadsSide::link(&mut self.read_back, &mut self.reader.clients[READ_BACK_READS]);
        self.reader.clients[RESPONSE_READS].valid.next = self.requests.out.valid.val();
        self.reader.clients[RESPONSE_READS].burst.next = self.requests.out.data.val();
        self.requests.out.ready.next = self.reader.clients[RESPONSE_READS].ready.val();
        self.read_buffer.reset.next = self.reset.val();
        self.read_buffer.incoming.valid.next = self.reader.clients[RESPONSE_READS].word_valid.val();
        self.read_buffer.incoming.data.next = self.reader.clients[RESPONSE_READS].word.val();
        self.reader.clients[RESPONSE_READS].word_ready.next = self.read_buffer.incoming.ready.val();
        self.responses.has_data.next = self.read_buffer.out.valid.val()
            || self.reader.clients[RESPONSE_READS].word_valid.val();
        self.responses.word_valid.next = self.read_buffer.out.valid.val();
        self.responses.word.next = self.read_buffer.out.data.val();
        self.read_buffer.out.ready.next = self.responses.word_ready.val();

        // Writes.
        self.admission.reset.next = self.reset.val();
        self.admission.plane.next = self.plane.val();
        self.admission.placement_valid.next = self.decoder.placement_valid.val();
        self.admission.placement.next = self.decoder.placement.val();
        Queuing::link(&mut self.queuing, &mut self.admission.queuing);
        self.guards.claim.next = self.admission.claim.val();
        self.admission.conflict.next = self.guards.conflict.val();
        self.admission.own.next = self.guards.own.val();
        self.admission.in_order.next = self.guards.in_order.val();
        self.admission.vacant.next = self.guards.vacant.val();
        self.guards.admit.next = self.admission.admit.val();
        Source::<Answer>::link(&mut self.lookups, &mut self.admission.lookups);
        self.admission.found.next = self.found.val();
        self.admission.is_drained.next = self.open_writes.is_empty.val();
        self.jobs.reset.next = self.reset.val();
        Source::<WriteJob>::join(&mut self.admission.jobs, &mut self.jobs.incoming);

        self.writer.reset.next = self.reset.val();
        self.writer.tick.next = self.tick.val();
        self.writer.hold.next = self.decoder.hold.val();
        self.writer.hold_data.next = self.arrival.data.val();
        self.writer.chunk_queued.next = self.decoder.placement_valid.val();
        Source::<WriteJob>::join(&mut self.jobs.out, &mut self.writer.jobs);
        self.guards.digesting.next = self.writer.digesting.val();
        self.guards.word_valid.next = self.writer.digest_valid.val();
        self.guards.word.next = self.writer.digest_word.val();
        if self.has_atomics.val() {
            clock!(self, clock, atomics[0]);
            self.atomics[0].reset.next = self.reset.val();
            self.atomics[0].job.next = self.writer.job.val();
            MemoryWritePort::join(&mut self.writer.memory, &mut self.atomics[0].writes);
            MemoryWritePort::link(&mut self.mem_write, &mut self.atomics[0].memory);
            Reads::join(&mut self.atomics[0].reads, &mut self.reader.clients[ATOMIC_READS]);
            self.open_writes.old_value.next = self.atomics[0].old_value.val();
            self.open_writes.error.next = self.atomics[0].writes.error.val();
        } else {
            MemoryWritePort::link(&mut self.mem_write, &mut self.writer.memory);
            self.reader.clients[ATOMIC_READS].valid.next = false;
            self.reader.clients[ATOMIC_READS].burst.next = 0.into();
            self.reader.clients[ATOMIC_READS].word_ready.next = false;
            self.open_writes.old_value.next = 0.into();
            self.open_writes.error.next = self.mem_write.error.val();
        }

        self.open_writes.reset.next = self.reset.val();
        self.open_writes.plane.next = self.plane.val();
        Source::<Receipt>::join(&mut self.admission.receipts, &mut self.open_writes.receipts);
        self.open_writes.drained_valid.next = self.writer.drained_valid.val();
        self.open_writes.drained.next = self.writer.drained.val();
        self.open_writes.done.next = self.mem_write.done.val();
        Source::<Answer>::link(&mut self.answers, &mut self.open_writes.answers);
        self.guards.settle.next = 0.into();
        if self.open_writes.settlement.val().valid {
            self.guards.settle.next = self.open_writes.settlement.val().guard;
        }
        self.guards.settled_well.next = self.open_writes.settlement.val().is_well;
        self.guards.settled_last.next = self.open_writes.settlement.val().is_last;

        self.name.next.node = self.arrival.start.val().node;
        self.name.next.tag = self.arrival.start.val().tag;
        self.presence.next = 0.into();
        if self.recovers.val() {
            clock!(self, clock, reads_in_flight[0], writes_in_flight[0]);
            self.reads_in_flight[0].reset.next = self.reset.val();
            self.reads_in_flight[0].enter.next = self.decoder.reception.request_valid.val();
            self.reads_in_flight[0].name.next = self.name.val();
            self.reads_in_flight[0].leave.next = self.responses.finished.val();
            self.reads_in_flight[0].query.next = self.query.val();
            self.writes_in_flight[0].reset.next = self.reset.val();
            self.writes_in_flight[0].enter.next = self.decoder.placement_valid.val();
            self.writes_in_flight[0].name.next = self.name.val();
            self.writes_in_flight[0].leave.next = self.open_writes.settlement.val().valid;
            self.writes_in_flight[0].query.next = self.query.val();
            // An answer that has left its queue must reach the cache before that is asked.
            self.presence.next.is_searching = self.reads_in_flight[0].is_searching.val()
                || self.writes_in_flight[0].is_searching.val()
                || self.open_writes.answers.valid.val();
            self.presence.next.has_read = self.reads_in_flight[0].is_found.val();
            self.presence.next.has_write = self.writes_in_flight[0].is_found.val();
        }
    }
}
