//! How a node with no switch addresses itself: the far node sends the message back.

use super::ends::Ends;
use crate::Config;
use crate::common::Fifo;
use crate::prelude::*;
use crate::wire::{Beat, Kind, Short, ShortBlock, Start};

constants! {
    /// Between two nodes, this bit of a message's `node` asks the far one to send it back.
    pub(super) LOOPBACK_BIT = 9;
    /// The bits of a one-block message that stand before its O code.
    SHORT_LOW_BITS = 24;
}

layout! {
    /// A block that is to go back.
    pub struct Looped {
        beat: Beat,
        is_short: bool,
    }
}

/// Queues the blocks that the far node has sent to itself. It sends one chunk at a time, so they have room,
/// and a message that finds none is dropped whole.
///
/// Latency: 1 cycle. Back-pressure: none. A block leaves in every second cycle at most, which keeps the
/// transmitter's `ready` off the queue.
#[derive(Default, LogicBlock, Settle)]
pub struct LoopbackQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub valid: Signal<In, bool>,
    pub block: Signal<In, Looped>,
    pub beats: Source<Beat>,
    pub shorts: Source<Short>,
    queue: Fifo<Looped>,
    /// There is room for a whole message; the open one is being kept.
    has_room: Reg<bool>,
    keeps: Reg<bool>,
    /// The head was taken in the cycle before.
    was_taken: Reg<bool>,
    half: Param<Word<16>>,
    head: Signal<Local, Looped>,
    short: Signal<Local, ShortBlock>,
    is_kept: Signal<Local, bool>,
    is_offered: Signal<Local, bool>,
}

impl LoopbackQueue {
    pub fn new(config: &Config) -> Self {
        let half = 4 * config.chunk_words();
        Self { queue: Fifo::new(2 * half), half: Param::new(half), ..Self::default() }
    }
}

impl Logic for LoopbackQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_room, keeps, was_taken);
        clock!(self, clock, queue);
        self.has_room.d.next = self.queue.level.val() < self.half.val();
        self.is_kept.next = self.keeps.q.val();
        if self.block.val().is_short || self.block.val().beat.first {
            self.is_kept.next = self.has_room.q.val();
        }
        if self.block.val().beat.first {
            self.keeps.d.next = self.has_room.q.val();
        }
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = self.valid.val() && self.is_kept.val();
        self.queue.push_data.next = self.block.val();

        self.head.next = self.queue.out.data.val();
        self.short.next = self.head.val().beat.data.into();
        self.is_offered.next = self.queue.out.valid.val() && !self.was_taken.q.val();
        self.beats.valid.next = self.is_offered.val() && !self.head.val().is_short;
        self.beats.data.next = self.head.val().beat;
        self.shorts.valid.next = self.is_offered.val() && self.head.val().is_short;
        self.shorts.data.next = (bits::<36>(self.short.val().low)
            | (bits::<36>(self.short.val().high) << SHORT_LOW_BITS))
            .into();
        self.was_taken.d.next = (self.beats.valid.val() && self.beats.ready.val())
            || (self.shorts.valid.val() && self.shorts.ready.val());
        self.queue.out.ready.next = self.was_taken.q.val();
    }
}

/// Writes the source in the place of the destination, as a switch would, if the far end is a node. What
/// this node sends to itself is marked to come back, and what goes back loses that mark.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct SourceWriter {
    pub ends: Signal<In, Ends>,
    pub beat: Signal<In, Beat>,
    pub short: Signal<In, Short>,
    pub written_beat: Signal<Out, Beat>,
    pub written_short: Signal<Out, Short>,
    start: Signal<Local, Start>,
    /// The destinations of the beat and of the one-block message, and what takes their place.
    named: Vec<Signal<Local, Word<10>>>,
    source: Vec<Signal<Local, Word<10>>>,
    written: Signal<Local, Start>,
}

impl SourceWriter {
    pub fn new() -> Self {
        let [named, source] = [2; 2].map(crate::common::many);
        Self { named, source, ..Self::default() }
    }
}

impl Logic for SourceWriter {
    #[hdl_gen]
    fn update(&mut self) {
        self.start.next = self.beat.val().data.into();
        self.named[0].next = self.start.val().node;
        self.named[1].next = self.short.val().node;
        for i in 0..2 {
            self.source[i].next = self.ends.val().own.replace_bit(
                LOOPBACK_BIT,
                self.named[i].val().get_bits::<5>(0) != self.ends.val().far.get_bits::<5>(0),
            );
            if self.named[i].val().get_bit(LOOPBACK_BIT) {
                self.source[i].next = self.ends.val().far;
            }
        }
        self.written.next = self.start.val();
        if self.ends.val().is_direct && self.beat.val().first {
            self.written.next.node = self.source[0].val();
        }
        self.written_beat.next = self.beat.val();
        self.written_beat.next.data = self.written.val().into();
        self.written_short.next = self.short.val();
        if self.ends.val().is_direct && self.short.val().kind != Kind::Credit {
            self.written_short.next.node = self.source[1].val();
        }
    }
}
