//! The relays that come to a leaf by one uplink.

use super::receiver::Incoming;
use crate::Config;
use crate::common::{Crc, Fifo};
use crate::prelude::*;
use crate::wire::{
    Envelope, Kind, NOTE_SPLIT, Note, PERMIT_SPLIT, Relay, SERIAL_SPLIT, SHORT_POLYNOMIAL,
};

layout! {
    /// A [`Relay`], or one of the two blocks of the read request that follow it.
    pub struct RelayWord {
        data: Word<64>,
        first: bool,
        last: bool,
        /// One-hot: the port that it is for. Only a first word has one.
        port: Word<16>,
    }
}

/// The check of a relay. Its length is fixed, so the CRC starts from zero. Latency: none.
#[derive(LogicBlock, Settle)]
pub struct RelayCheck {
    pub relay: Signal<In, Relay>,
    pub check: Signal<Out, Word<16>>,
    crc: Crc<16, 62>,
}

impl Default for RelayCheck {
    fn default() -> Self {
        Self { relay: Signal::default(), check: Signal::default(), crc: Crc::new(SHORT_POLYNOMIAL) }
    }
}

impl Logic for RelayCheck {
    #[hdl_gen]
    fn update(&mut self) {
        self.crc.state.next = 0.into();
        self.crc.data.next = self.relay.val().into();
        self.check.next = self.crc.result.val();
    }
}

/// Queues each relay whose check holds. A read request always has both of its blocks here, even if it was
/// cut short, and its target checks those.
///
/// Latency: 2 cycles from a relay's second block. Back-pressure: the credits.
#[derive(Default, LogicBlock, Settle)]
pub struct Inbox {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub incoming: Signal<In, Incoming>,
    pub out: Source<RelayWord>,
    pub level: Signal<Out, Word<16>>,
    checker: RelayCheck,
    queue: Fifo<RelayWord>,
    envelope: Reg<Envelope>,
    /// The next block is a note; the relay has not ended.
    at_note: Reg<bool>,
    is_open: Reg<bool>,
    /// A bit for each block of a request that has yet to come.
    owed: Reg<Word<2>>,
    has_word: Reg<bool>,
    word: Reg<RelayWord>,
    /// Of the latest relay: by how much its check is wrong; its source is one of the `peers`.
    error: Reg<Word<16>>,
    is_peer: Reg<bool>,
    peers: Param<Word<10>>,
    note: Signal<Local, Note>,
    relay: Signal<Local, Relay>,
    has_block: Signal<Local, bool>,
    is_request: Signal<Local, bool>,
}

impl Inbox {
    pub fn new(config: &Config) -> Self {
        let queue = Fifo::narrowed(config.uplink_queue, |kept: &mut RelayWord| {
            kept.port = Word::ones(config.ports);
        });
        Self { queue, peers: Param::new(config.peers), ..Self::default() }
    }
}

impl Logic for Inbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, envelope, at_note, is_open, owed, has_word, word, error, is_peer);
        clock!(self, clock, queue);
        self.has_block.next = self.incoming.val().relay_port.any();
        self.note.next = self.incoming.val().beat.data.into();
        self.relay.next.message = (bits::<36>(self.envelope.q.val().ticket.get_bits::<3>(0))
            | (bits::<36>(self.note.val().low) << 3)
            | (bits::<36>(self.note.val().high) << (3 + NOTE_SPLIT)))
            .into();
        self.relay.next.permit = bits::<16>(self.envelope.q.val().permit_low)
            | (bits::<16>(self.envelope.q.val().permit_high) << PERMIT_SPLIT)
            | (bits::<16>(self.envelope.q.val().chunk) << SERIAL_SPLIT);
        self.relay.next.node = bits::<10>(self.envelope.q.val().node);
        self.checker.relay.next = self.relay.val();
        self.is_request.next = self.relay.val().message.kind == Kind::Start;

        self.word.d.next.first = self.at_note.q.val();
        if self.at_note.q.val() {
            self.has_word.d.next =
                self.has_block.val() && self.is_request.val() != self.incoming.val().beat.last;
            self.word.d.next.data = bits::<64>(self.relay.val());
            self.word.d.next.last = !self.is_request.val();
            self.word.d.next.port = self.incoming.val().relay_port;
            self.error.d.next = self.checker.check.val() ^ self.note.val().check;
            self.is_peer.d.next = self.relay.val().message.node < self.peers.val();
            if self.has_block.val() && self.is_request.val() && !self.incoming.val().beat.last {
                self.owed.d.next = 3.into();
            }
        } else {
            self.envelope.d.next = self.incoming.val().beat.data.into();
            self.has_word.d.next =
                self.owed.q.val().any() && (self.has_block.val() || !self.is_open.q.val());
            self.word.d.next.data = self.incoming.val().beat.data;
            self.word.d.next.last = !self.owed.q.val().get_bit(1);
            self.word.d.next.port = 0.into();
            if self.has_block.val() || !self.is_open.q.val() {
                self.owed.d.next = self.owed.q.val() >> 1;
            }
        }
        if self.has_block.val() {
            self.at_note.d.next = self.incoming.val().beat.first;
            self.is_open.d.next = !self.incoming.val().beat.last;
        }

        self.queue.reset.next = self.reset.val();
        self.queue.push.next =
            self.has_word.q.val() && self.is_peer.q.val() && !self.error.q.val().any();
        self.queue.push_data.next = self.word.q.val();
        Source::<RelayWord>::link(&mut self.out, &mut self.queue.out);
        self.level.next = self.queue.level.val();
        if self.reset.val() {
            self.at_note.d.next = false;
            self.owed.d.next = 0.into();
        }
    }
}
