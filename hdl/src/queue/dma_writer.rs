//! The queue's writes to memory.

use super::byte_buffer::ByteBuffer;
use super::records::{BufferWrite, MOST_OPEN, Transfer};
use super::walker::Walker;
use crate::Config;
use crate::common::{Merge, Queue};
use crate::node::MemoryWritePort;
use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

constants! {
    /// 2 to this power words are read from the buffer ahead of the memory.
    AHEAD_EXPONENT = 3;
}

layout! {
    /// A transfer that the memory is done with.
    pub struct Written {
        is_ring: bool,
        name: Word<6>,
        error: bool,
    }
}

/// Keeps what the node returns in a slot for each tag. It copies a segment's slot to its destination when it is
/// told to, and writes the entries of the completion ring. It strobes no byte outside those.
///
/// Latency: 2 cycles from an entry to memory, 4 from a destination, and 1 from the memory's `done`.
/// Back-pressure: the memory's. `returned` and `written` can't be held up.
#[derive(Default, LogicBlock, Settle)]
pub struct DmaWriter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub returned: Signal<In, BufferWrite>,
    pub destinations: Sink<Transfer>,
    pub entries: Sink<Transfer>,
    pub memory: MemoryWritePort,
    pub written_valid: Signal<Out, bool>,
    pub written: Signal<Out, Written>,
    buffer: ByteBuffer,
    reading: Walker,
    /// The words that have been asked of the buffer and have not left; a bit for each of the last two cycles.
    ahead: Reg<Word<4>>,
    asked: Reg<Word<2>>,
    was_taken: Reg<bool>,
    words: Queue<Word<64>>,
    /// The destinations whose words are being read.
    copying: Queue<Transfer>,
    next: Merge<Transfer>,
    writing: Walker,
    /// The transfers that await the memory's `done`.
    open: Queue<Written>,
    is_done: Reg<bool>,
    done: Reg<Written>,
    is_entry: Signal<Local, bool>,
    asks: Signal<Local, bool>,
}

impl DmaWriter {
    pub fn new(config: &Config) -> Self {
        Self {
            buffer: ByteBuffer::new(config.queue_buffer_bytes()),
            words: Queue::new(config, 1 << AHEAD_EXPONENT),
            copying: Queue::new(config, 2),
            next: Merge::new(2).spaced(),
            open: Queue::new(config, 2 * MOST_OPEN),
            ..Self::default()
        }
    }
}

impl Logic for DmaWriter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ahead, asked, was_taken, is_done, done);
        clock!(self, clock, buffer, reading, words, copying, next, writing, open);
        self.buffer.write.next = self.returned.val();
        self.reading.reset.next = self.reset.val();
        self.copying.reset.next = self.reset.val();
        self.reading.transfers.valid.next =
            self.destinations.valid.val() && self.copying.incoming.ready.val();
        self.reading.transfers.data.next = self.destinations.data.val();
        self.destinations.ready.next =
            self.reading.transfers.ready.val() && self.copying.incoming.ready.val();
        self.copying.incoming.valid.next =
            self.destinations.valid.val() && self.destinations.ready.val();
        self.copying.incoming.data.next = self.destinations.data.val();

        self.reading.words.ready.next = !self.ahead.q.val().get_bit(AHEAD_EXPONENT);
        self.asks.next = self.reading.words.valid.val() && self.reading.words.ready.val();
        self.buffer.read_position.next = self.reading.words.data.val().position;
        self.asked.d.next = (self.asked.q.val() << 1) | bits::<2>(self.asks.val());
        self.ahead.d.next = self.ahead.q.val() + self.asks.val() - self.was_taken.q.val();
        self.words.reset.next = self.reset.val();
        self.words.incoming.valid.next = self.asked.q.val().get_bit(1);
        self.words.incoming.data.next = self.buffer.read_data.val();

        self.next.reset.next = self.reset.val();
        self.writing.reset.next = self.reset.val();
        Sink::<Transfer>::link(&mut self.entries, &mut self.next.inputs[0]);
        Source::<Transfer>::join(&mut self.copying.out, &mut self.next.inputs[1]);
        Source::<Transfer>::join(&mut self.next.out, &mut self.writing.transfers);
        self.is_entry.next = self.writing.words.data.val().purpose.is_ring;
        self.memory.valid.next =
            self.writing.words.valid.val() && (self.is_entry.val() || self.words.out.valid.val());
        self.writing.words.ready.next =
            self.memory.ready.val() && (self.is_entry.val() || self.words.out.valid.val());
        self.words.out.ready.next =
            self.memory.ready.val() && self.writing.words.valid.val() && !self.is_entry.val();
        self.was_taken.d.next = self.words.out.valid.val() && self.words.out.ready.val();
        self.memory.address.next =
            bits::<40>(self.writing.words.data.val().word_address) << WORD_EXPONENT;
        self.memory.data.next = self.words.out.data.val();
        if self.is_entry.val() {
            self.memory.data.next = bits::<64>(self.writing.words.data.val().purpose.entry);
        }
        self.memory.strobe.next = self.writing.words.data.val().strobe;
        self.memory.last.next = self.writing.words.data.val().is_last;
        self.memory.following.next = self.writing.words.data.val().following;
        self.memory.node.next = 0.into();
        self.memory.tag.next = 0.into();

        self.open.reset.next = self.reset.val();
        self.open.incoming.valid.next =
            self.memory.valid.val() && self.memory.ready.val() && self.memory.last.val();
        self.open.incoming.data.next.is_ring = self.is_entry.val();
        self.open.incoming.data.next.name = self.writing.words.data.val().purpose.name;
        self.open.incoming.data.next.error = false;
        self.open.out.ready.next = self.memory.done.val();
        self.is_done.d.next = self.memory.done.val() && self.open.out.valid.val();
        self.done.d.next = self.open.out.data.val();
        self.done.d.next.error = self.memory.error.val();
        self.written_valid.next = self.is_done.q.val();
        self.written.next = self.done.q.val();

        if self.reset.val() {
            self.ahead.d.next = 0.into();
            self.asked.d.next = 0.into();
            self.was_taken.d.next = false;
            self.is_done.d.next = false;
        }
    }
}
