//! The first stage behind the link.

use super::records::Arrival;
use crate::prelude::*;
use crate::wire::{Beat, MessageCrc, Short, Start};

/// Registers what the link delivers, and checks each message's CRC.
///
/// Latency: 1 cycle. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Receiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub node_id: Signal<In, Word<10>>,
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub broken: Signal<In, bool>,
    /// The switch takes its message back, which is no damage.
    pub withdrawn: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub arrival: Arrival,
    /// A message was damaged.
    pub crc_error: Signal<Out, bool>,
    crc: MessageCrc,
    opened: Reg<bool>,
    word_valid: Reg<bool>,
    ended: Reg<bool>,
    whole: Reg<bool>,
    short_held: Reg<bool>,
    start: Reg<Start>,
    data: Reg<Word<64>>,
    last_short: Reg<Short>,
    tag: Reg<Word<6>>,
    was_withdrawn: Reg<bool>,
    damaged: Reg<bool>,
    eager: Reg<bool>,
    incoming: Signal<Local, Start>,
}

impl Receiver {
    pub fn new() -> Self {
        Self { crc: MessageCrc::new(), ..Self::default() }
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, opened, word_valid, ended, whole, short_held);
        dff_setup!(self, clock, start, data, last_short, tag, damaged, eager, was_withdrawn);
        clock!(self, clock, crc);
        self.incoming.next = self.beat.val().data.into();
        self.crc.beat.next = self.beat.val();
        self.crc.advance.next = self.beat_valid.val();
        self.crc.source.next = self.incoming.val().node;
        self.crc.destination.next = self.node_id.val();

        self.opened.d.next = self.beat_valid.val() && self.beat.val().first;
        self.word_valid.d.next =
            self.beat_valid.val() && !self.beat.val().first && !self.beat.val().last;
        self.ended.d.next = self.beat_valid.val() && self.beat.val().last;
        self.whole.d.next = !self.broken.val();
        self.short_held.d.next = self.short_valid.val();
        self.data.d.next = self.beat.val().data;
        self.last_short.d.next = self.short.val();
        self.tag.d.next = self.start.q.val().tag;
        if self.short_valid.val() {
            self.tag.d.next = self.short.val().tag;
        }
        if self.beat_valid.val() && self.beat.val().first {
            self.start.d.next = self.incoming.val();
            self.eager.d.next = self.incoming.val().chunk.all();
            // An eager write is its transfer's only chunk.
            if self.incoming.val().chunk.all() {
                self.start.d.next.chunk = 0.into();
            }
            self.tag.d.next = self.incoming.val().tag;
        }

        self.arrival.opened.next = self.opened.q.val();
        self.arrival.start.next = self.start.q.val();
        self.arrival.is_eager.next = self.eager.q.val();
        self.arrival.word_valid.next = self.word_valid.q.val();
        self.arrival.data.next = self.data.q.val();
        self.arrival.ended.next = self.ended.q.val();
        self.arrival.intact.next = self.whole.q.val() && self.crc.is_intact.val();
        self.arrival.short_valid.next = self.short_held.q.val();
        self.arrival.short.next = self.last_short.q.val();
        self.arrival.tag.next = self.tag.q.val();
        self.arrival.withdrawn.next = self.was_withdrawn.q.val();
        self.was_withdrawn.d.next = self.withdrawn.val();
        self.damaged.d.next =
            self.ended.q.val() && !self.arrival.intact.val() && !self.was_withdrawn.q.val();
        self.crc_error.next = self.damaged.q.val();

        if self.reset.val() {
            self.opened.d.next = false;
            self.word_valid.d.next = false;
            self.ended.d.next = false;
            self.short_held.d.next = false;
        }
    }
}
