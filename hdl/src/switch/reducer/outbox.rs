//! The chunks that the reducer has ready for one link, in one group.

use super::chunk_sender::ChunkJob;
use crate::Config;
use crate::link::reduction::VectorTx;
use crate::prelude::*;

/// Counts the chunks of a vector as they land in a buffer, and offers each as a job, again if it is told to.
///
/// Latency: 2 cycles from `lands` to a job. Back-pressure: a job waits to be taken, and the next is offered 3 cycles
/// later, which no message is shorter than.
#[derive(Default, LogicBlock, Settle)]
pub struct Outbox {
    pub clock: Signal<In, Clock>,
    /// Forget the vector. It lasts two cycles or more.
    pub restart: Signal<In, bool>,
    /// Its chunks may be sent, under this serial.
    pub is_open: Signal<In, bool>,
    pub serial: Signal<In, Word<3>>,
    /// A chunk lands; it is the last, which has so many words.
    pub lands: Signal<In, bool>,
    pub finishes: Signal<In, bool>,
    pub last_words: Signal<In, Word<6>>,
    pub is_complete: Signal<Out, bool>,
    pub rewind: Signal<In, bool>,
    pub rewind_to: Signal<In, Word<9>>,
    pub job: Source<ChunkJob>,
    vector_tx: VectorTx,
    landed: Reg<Word<9>>,
    /// One less than that.
    latest: Reg<Word<9>>,
    complete: Reg<bool>,
    is_last: Reg<bool>,
    was_taken: Reg<bool>,
    full: Param<Word<6>>,
}

impl Outbox {
    pub fn new(config: &Config) -> Self {
        let full = Param::new(config.chunk_words());
        Self { vector_tx: VectorTx::new(false), full, ..Self::default() }
    }
}

impl Logic for Outbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, landed, latest, complete, is_last, was_taken);
        clock!(self, clock, vector_tx);
        if self.lands.val() {
            self.latest.d.next = self.landed.q.val();
            self.landed.d.next = self.landed.q.val() + 1;
            self.complete.d.next = self.finishes.val();
        }
        if self.restart.val() {
            self.landed.d.next = 0.into();
            self.complete.d.next = false;
        }
        self.is_complete.next = self.complete.q.val();

        self.vector_tx.restart.next = self.restart.val();
        self.vector_tx.limit.next = self.landed.q.val();
        self.vector_tx.is_beyond.next = false;
        self.vector_tx.rewind.next = self.rewind.val();
        self.vector_tx.rewind_to.next = self.rewind_to.val();
        self.vector_tx.taken.next = self.was_taken.q.val();
        self.is_last.d.next =
            self.complete.q.val() && self.vector_tx.chunk.val() == self.latest.q.val();

        self.job.valid.next = self.vector_tx.wants.val() && self.is_open.val();
        self.job.data.next.serial = self.serial.val();
        self.job.data.next.chunk = self.vector_tx.chunk.val();
        self.job.data.next.words = self.full.val();
        if self.is_last.q.val() {
            self.job.data.next.words = self.last_words.val();
        }
        self.job.data.next.is_repeat = self.vector_tx.is_repeat.val();
        self.was_taken.d.next = self.job.valid.val() && self.job.ready.val() && !self.rewind.val();
    }
}
