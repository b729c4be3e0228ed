//! The queue's reads of memory.

use super::records::{Access, BufferWrite, Fetched, MOST_OPEN, Transfer};
use super::walker::Walker;
use crate::Config;
use crate::common::{Merge, Queue};
use crate::node::MemoryReadPort;
use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

/// Reads descriptors and the segments' sources, without waiting for answers. It touches no word outside them.
///
/// Latency: 2 cycles from a descriptor's transfer to memory, and 1 more for a source; 1 from each answer.
/// Back-pressure: the memory's, on descriptors. All that is asked for has its place, so no output can be held up.
#[derive(Default, LogicBlock, Settle)]
pub struct DmaReader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub descriptors: Sink<Transfer>,
    pub source_valid: Signal<In, bool>,
    pub source: Signal<In, Transfer>,
    pub memory: MemoryReadPort,
    /// A word of a descriptor.
    pub fetched_valid: Signal<Out, bool>,
    pub fetched: Signal<Out, Fetched>,
    /// A word of a source; it is the last; and some word of that source couldn't be read.
    pub write: Signal<Out, BufferWrite>,
    pub gathered: Signal<Out, bool>,
    pub failed: Signal<Out, bool>,
    sources: Queue<Transfer>,
    next: Merge<Transfer>,
    asking: Walker,
    /// The transfers that have been asked for, and the oldest of those.
    open: Queue<Transfer>,
    oldest: Merge<Transfer>,
    answering: Walker,
    has_word: Reg<bool>,
    access: Reg<Access>,
    word: Reg<Fetched>,
    had_error: Reg<bool>,
    is_source: Signal<Local, bool>,
}

impl DmaReader {
    pub fn new(config: &Config) -> Self {
        Self {
            sources: Queue::new(config, MOST_OPEN),
            next: Merge::new(2).spaced(),
            open: Queue::new(config, MOST_OPEN),
            oldest: Merge::new(1).spaced(),
            ..Self::default()
        }
    }
}

impl Logic for DmaReader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_word, access, word, had_error);
        clock!(self, clock, sources, next, asking, open, oldest, answering);
        self.sources.reset.next = self.reset.val();
        self.sources.incoming.valid.next = self.source_valid.val();
        self.sources.incoming.data.next = self.source.val();
        self.next.reset.next = self.reset.val();
        Sink::<Transfer>::link(&mut self.descriptors, &mut self.next.inputs[0]);
        Source::<Transfer>::join(&mut self.sources.out, &mut self.next.inputs[1]);

        self.asking.reset.next = self.reset.val();
        self.open.reset.next = self.reset.val();
        self.asking.transfers.valid.next =
            self.next.out.valid.val() && self.open.incoming.ready.val();
        self.asking.transfers.data.next = self.next.out.data.val();
        self.next.out.ready.next =
            self.asking.transfers.ready.val() && self.open.incoming.ready.val();
        self.open.incoming.valid.next = self.next.out.valid.val() && self.next.out.ready.val();
        self.open.incoming.data.next = self.next.out.data.val();
        self.memory.valid.next = self.asking.words.valid.val();
        self.memory.address.next =
            bits::<40>(self.asking.words.data.val().word_address) << WORD_EXPONENT;
        self.memory.following.next = self.asking.words.data.val().following;
        self.asking.words.ready.next = self.memory.ready.val();

        self.oldest.reset.next = self.reset.val();
        self.answering.reset.next = self.reset.val();
        Source::<Transfer>::join(&mut self.open.out, &mut self.oldest.inputs[0]);
        Source::<Transfer>::join(&mut self.oldest.out, &mut self.answering.transfers);
        self.memory.data_ready.next = self.answering.words.valid.val();
        self.answering.words.ready.next = self.memory.data_valid.val();
        self.has_word.d.next =
            self.answering.words.valid.val() && self.memory.data_valid.val() && !self.reset.val();
        self.access.d.next = self.answering.words.data.val();
        self.word.d.next.data = self.memory.data.val();
        self.word.d.next.error = self.memory.error.val();

        self.is_source.next = self.has_word.q.val() && !self.access.q.val().purpose.is_ring;
        self.fetched_valid.next = self.has_word.q.val() && self.access.q.val().purpose.is_ring;
        self.fetched.next = self.word.q.val();
        self.write.next.strobe = 0.into();
        self.write.next.position = self.access.q.val().position;
        self.write.next.data = self.word.q.val().data;
        self.gathered.next = self.is_source.val() && self.access.q.val().is_last;
        self.failed.next = self.had_error.q.val() || self.word.q.val().error;
        if self.is_source.val() {
            self.write.next.strobe = self.access.q.val().strobe;
            self.had_error.d.next = self.failed.val() && !self.access.q.val().is_last;
        }
        if self.reset.val() {
            self.had_error.d.next = false;
        }
    }
}
