//! The scheduler, with what stands between it and the ports.

mod pairs;
mod room;

pub use pairs::Pairs;

use super::port::{SourceRoomSide, TargetRoomSide};
use super::scheduler::{SIZE_BOUNDS, Scheduler};
use super::voq::VoqPortSide;
use crate::Config;
use crate::common::{Transpose, many};
use crate::prelude::*;
use room::RoomExchange;

bus! {
    /// The time that one port's cables take, from the port's side.
    pub struct Pacing / PacingSide {
        /// As in [`super::SchedulerPort`].
        booked: Out = bool,
        blocks: Out = Word<6>,
        long: Out = bool,
        source_stalled: Out = bool,
        destination_stalled: Out = bool,
        /// Some node has a read of this port's node.
        is_read: In = bool,
    }
}

/// Matches the ports' demands, within the room at both ends, and tells the port that holds a matched
/// demand to serve it. A port holds its node's writes as their source, and its reads as their destination.
///
/// Latency: 1 cycle from a demand to the scheduler. A read is selected as its pair is offered, and a
/// write as it is accepted.
#[derive(Default, LogicBlock, Settle)]
pub struct Allocator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub srpt: Signal<In, bool>,
    pub writes: Vec<VoqPortSide>,
    pub reads: Vec<VoqPortSide>,
    /// For each port and size bound, the peers whose next demand is within it.
    pub writes_within: Vec<Signal<In, Word<32>>>,
    pub reads_within: Vec<Signal<In, Word<32>>>,
    pub sources: Vec<SourceRoomSide>,
    pub targets: Vec<TargetRoomSide>,
    pub pacing: Vec<PacingSide>,
    /// For each source, one-hot: the destination that it is granted.
    pub grants: Vec<Signal<Out, Word<32>>>,
    /// In a leaf, for each source: the scheduler sees a demand of it.
    pub is_shown: Vec<Signal<Out, bool>>,
    scheduler: Scheduler,
    pairs: Vec<Pairs>,
    room: RoomExchange,
    waiting_reads: Transpose,
    pending_reads: Transpose,
    read_sizes: Vec<Transpose>,
    matched_reads: Transpose,
}

impl Allocator {
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        Self {
            writes: many(ports),
            reads: many(ports),
            writes_within: many(ports * SIZE_BOUNDS),
            reads_within: many(ports * SIZE_BOUNDS),
            sources: many(ports),
            targets: many(ports),
            pacing: many(ports),
            grants: many(ports),
            is_shown: many(config.leaf_ports()),
            scheduler: Scheduler::new(config),
            pairs: (0..ports).map(|_| Pairs::new(ports)).collect(),
            room: RoomExchange::new(config),
            waiting_reads: Transpose::new(ports),
            pending_reads: Transpose::new(ports),
            read_sizes: (0..SIZE_BOUNDS).map(|_| Transpose::new(ports)).collect(),
            matched_reads: Transpose::new(ports),
            ..Self::default()
        }
    }
}

impl Logic for Allocator {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, room);
        self.room.reset.next = self.reset.val();
        self.scheduler.clk.next = self.clock.val();
        self.scheduler.rst.next = self.reset.val();
        self.scheduler.cfg_srpt.next = self.srpt.val();
        for p in 0..self.pairs.len() {
            // From the demands to the scheduler.
            clock!(self, clock, pairs[p]);
            self.waiting_reads.rows[p].next = self.reads[p].waiting.val();
            self.pending_reads.rows[p].next = self.reads[p].pending.val();
            self.pacing[p].is_read.next = self.pending_reads.columns[p].val().any();
            self.pairs[p].srpt.next = self.srpt.val();
            self.pairs[p].source_room.next = self.sources[p].has_room.val();
            self.pairs[p].write_room.next = self.room.write_room.val();
            self.pairs[p].writes.next = self.writes[p].waiting.val();
            self.pairs[p].reads.next = self.waiting_reads.columns[p].val();
            for bound in 0..SIZE_BOUNDS {
                self.read_sizes[bound].rows[p].next =
                    self.reads_within[p * SIZE_BOUNDS + bound].val();
                self.pairs[p].reads_within[bound].next = self.read_sizes[bound].columns[p].val();
                self.pairs[p].writes_within[bound].next =
                    self.writes_within[p * SIZE_BOUNDS + bound].val();
            }
            self.scheduler.port[p].waiting.next = self.pairs[p].waiting.val();
            self.scheduler.port[p].over_64.next = self.pairs[p].over[0].val();
            self.scheduler.port[p].over_256.next = self.pairs[p].over[1].val();
            self.scheduler.port[p].over_1k.next = self.pairs[p].over[2].val();
            self.scheduler.port[p].over_4k.next = self.pairs[p].over[3].val();
            self.scheduler.port[p].over_16k.next = self.pairs[p].over[4].val();
            self.scheduler.port[p].booked.next = self.pacing[p].booked.val();
            self.scheduler.port[p].blocks.next = self.pacing[p].blocks.val();
            self.scheduler.port[p].long.next = self.pacing[p].long.val();
            self.scheduler.port[p].source_stalled.next = self.pacing[p].source_stalled.val();
            self.scheduler.port[p].destination_stalled.next =
                self.pacing[p].destination_stalled.val();

            // Its matches, back to them.
            self.pairs[p].upcoming.next = self.scheduler.port[p].upcoming.val();
            self.matched_reads.rows[p].next = self.pairs[p].upcoming_read.val();
            self.writes[p].select.next = self.scheduler.port[p].upcoming.val();
            self.writes[p].matched.next = self.pairs[p].write_grant.val();
            self.reads[p].select.next = self.scheduler.port[p].offer.val();
            self.reads[p].matched.next = self.matched_reads.columns[p].val();
            self.grants[p].next = self.scheduler.port[p].grant.val();

            self.room.grants[p].next = self.scheduler.port[p].grant.val();
            self.room.write_grants[p].next = self.pairs[p].write_grant.val();
            self.room.writes[p].next = self.writes[p].pending.val();
            self.room.waiting[p].next = self.pairs[p].waiting.val();
            SourceRoomSide::link(&mut self.sources[p], &mut self.room.sources[p]);
            TargetRoomSide::link(&mut self.targets[p], &mut self.room.targets[p]);
        }
        for p in 0..self.is_shown.len() {
            self.is_shown[p].next = self.pairs[p].waiting.val().any();
        }
    }
}
