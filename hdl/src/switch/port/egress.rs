//! One destination's chunks, between the crossbar and its link.

use crate::Config;
use crate::common::{LutFifo, optional};
use crate::prelude::*;
use crate::switch::crossbar::{CrossbarOutput, Flit, has_egress_queue};
use crate::switch::scheduler::is_contended;
use crate::wire::Beat;

/// The blocks that may still come once the crossbar is told to stop.
const STOPPING_BLOCKS: usize = 5;
/// The most ports for which the short queue is enough.
const SMALL_SWITCH: usize = 8;

/// The level of the queue from which the crossbar is told to stop. In a large switch one late chunk makes many
/// others late, unless the queue can take a whole chunk while the link is busy.
pub fn egress_limit(ports: usize) -> usize {
    (if ports > SMALL_SWITCH { 64 } else { 16 }) - STOPPING_BLOCKS
}

/// Takes chunks from the crossbar at full rate while the link is busy with grants, requests and replies,
/// so that those don't hold up a chunk's source, and with it that source's other destinations. It tells
/// the scheduler of each cycle that the link loses to granted chunks.
///
/// Latency: none while it is empty. Back-pressure: `is_full`, or in the smallest switch, which has no
/// queue here, `holds`.
#[derive(Default, LogicBlock, Settle)]
pub struct Egress {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub crossbar: CrossbarOutput,
    pub out: Source<Beat>,
    /// A write chunk started to leave in the cycle before.
    pub write_sent: Signal<Out, bool>,
    /// Something else has the link.
    pub is_preempted: Signal<In, bool>,
    pub lost_cycle: Signal<Out, bool>,
    queue: Vec<LutFifo<Flit>>,
    /// The queue's `valid`, as a register, since the link's whole choice of a block waits for it.
    has_flit: Reg<bool>,
    is_full: Reg<bool>,
    /// A chunk is open on the link; it started in the cycle before; and is a write's.
    in_chunk: Reg<bool>,
    just_started: Reg<bool>,
    is_write: Reg<bool>,
    /// In the cycle before, the link had no chunk to send or another message; it sent an eager write's block.
    lost: Reg<bool>,
    was_eager: Reg<bool>,
    limit: Param<Word<8>>,
    is_contended: Param<bool>,
    flit: Signal<Local, Flit>,
    leaves: Signal<Local, bool>,
}

impl Egress {
    pub fn new(config: &Config) -> Self {
        let limit = egress_limit(config.ports);
        Self {
            queue: optional(has_egress_queue(config), || LutFifo::new(limit + STOPPING_BLOCKS)),
            limit: Param::new(limit),
            is_contended: Param::new(is_contended(config.ports)),
            ..Self::default()
        }
    }
}

impl Logic for Egress {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            has_flit,
            is_full,
            in_chunk,
            just_started,
            is_write,
            lost,
            was_eager
        );
        self.flit.next = self.crossbar.flit.val();
        self.out.valid.next = self.crossbar.valid.val();
        self.crossbar.holds.next = self.crossbar.valid.val() && !self.out.ready.val();
        self.crossbar.is_full.next = false;
        for i in 0..self.queue.len() {
            clock!(self, clock, queue[i]);
            self.queue[i].reset.next = self.reset.val();
            self.queue[i].push.next = self.crossbar.valid.val();
            self.queue[i].push_data.next = self.crossbar.flit.val();
            self.queue[i].out.ready.next = self.out.ready.val();
            self.flit.next = self.queue[i].out.data.val();
            self.has_flit.d.next = self.queue[i].will_hold.val() || self.crossbar.upcoming.val();
            self.out.valid.next = self.has_flit.q.val();
            self.is_full.d.next = self.queue[i].level.val() >= self.limit.val();
            self.crossbar.holds.next = false;
            self.crossbar.is_full.next = self.is_full.q.val();
        }
        self.out.data.next.data = self.flit.val().data;
        self.out.data.next.first = !self.in_chunk.q.val();
        self.out.data.next.last = self.flit.val().last;

        self.leaves.next = self.out.valid.val() && self.out.ready.val();
        if self.leaves.val() {
            self.in_chunk.d.next = !self.flit.val().last;
        }
        self.just_started.d.next = self.leaves.val() && !self.in_chunk.q.val();
        self.is_write.d.next = self.flit.val().is_write;
        self.write_sent.next = self.just_started.q.val() && self.is_write.q.val();

        // An idle node leaves a gap behind /MS/. With two ports there is no debt to absorb it, and waiting
        // for that gap would leave the node idle for its next chunk too, and so on for ever.
        self.lost.d.next = self.is_preempted.val()
            || (!self.out.valid.val()
                && (self.crossbar.is_late.val()
                    || (self.in_chunk.q.val()
                        && (self.is_contended.val() || !self.just_started.q.val()))));
        self.was_eager.d.next = self.out.valid.val() && self.flit.val().is_eager;
        self.lost_cycle.next = self.lost.q.val() || self.was_eager.q.val();
        if self.reset.val() {
            self.in_chunk.d.next = false;
        }
    }
}
