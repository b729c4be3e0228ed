//! The first stage behind an uplink's PHY.

use super::ids::LeafDecoder;
use super::{CHUNK_CLASS, RELAY_CLASS, longest_message};
use crate::Config;
use crate::common::many;
use crate::prelude::*;
use crate::wire::{Beat, Envelope, Opcode, Short};

layout! {
    /// A block that has come by an uplink, and its way. Masks are one-hot, and zero without a block.
    pub struct Incoming {
        beat: Beat,
        /// It is the /MT/ with which a chunk is withdrawn.
        is_withdrawal: bool,
        /// In a leaf, the port that this block of a relay is for, or this block of a chunk.
        relay_port: Word<16>,
        chunk_port: Word<16>,
    }
}

/// Registers each block with its class and its way on: in a spine the uplink of its destination's leaf, and in
/// a leaf that node's port. A message that has no way, or is longer than its class allows, goes nowhere, and so does
/// one that is the reducer's.
///
/// Latency: 1 cycle. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct UplinkReceiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub is_spine: Signal<In, bool>,
    pub ids: Vec<Signal<In, Word<10>>>,
    pub rx_beat_valid: Signal<In, bool>,
    pub rx_beat: Signal<In, Beat>,
    pub rx_withdrawn: Signal<In, bool>,
    pub rx_short_valid: Signal<In, bool>,
    pub rx_short: Signal<In, Short>,
    pub incoming: Signal<Out, Incoming>,
    /// In a spine, one-hot: the uplink for this block of a relay, or of a chunk.
    pub relay_uplink: Signal<Out, Word<32>>,
    pub chunk_uplink: Signal<Out, Word<32>>,
    /// One-hot: the block's class, wherever it goes.
    pub received: Signal<Out, Word<2>>,
    pub short_valid: Signal<Out, bool>,
    pub short: Signal<Out, Short>,
    decoder: LeafDecoder,
    block: Reg<Beat>,
    is_withdrawal: Reg<bool>,
    has_block: Reg<bool>,
    /// Of the latest message: it is a relay; is not too long; its uplink or its port.
    is_relay: Reg<bool>,
    is_legal: Reg<bool>,
    uplink: Reg<Word<32>>,
    port: Reg<Word<16>>,
    has_short: Reg<bool>,
    last_short: Reg<Short>,
    most_relay_blocks: Param<Word<6>>,
    most_chunk_blocks: Param<Word<6>>,
    reduces: Param<bool>,
    envelope: Signal<Local, Envelope>,
    ports: Signal<Local, Word<16>>,
}

impl UplinkReceiver {
    pub fn new(config: &Config) -> Self {
        let most = |class| Param::new(longest_message(config, class) - 2);
        Self {
            ids: many(config.ports),
            decoder: LeafDecoder::new(config),
            uplink: Reg::narrow(config.uplinks),
            port: Reg::narrow(config.ports),
            reduces: Param::new(config.groups > 0),
            most_relay_blocks: most(RELAY_CLASS),
            most_chunk_blocks: most(CHUNK_CLASS),
            ..Self::default()
        }
    }
}

impl Logic for UplinkReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, block, is_withdrawal, has_block, is_relay, is_legal, uplink, port);
        dff_setup!(self, clock, has_short, last_short);
        self.block.d.next = self.rx_beat.val();
        self.is_withdrawal.d.next = self.rx_withdrawn.val();
        self.has_block.d.next = self.rx_beat_valid.val() && !self.reset.val();
        self.envelope.next = self.rx_beat.val().data.into();
        self.decoder.node.next = bits::<10>(self.envelope.val().node);
        self.ports.next = 0.into();
        for p in 0..self.ids.len() {
            self.ports.next = self
                .ports
                .val()
                .replace_bit(p, bits::<10>(self.envelope.val().node) == self.ids[p].val());
        }
        if self.rx_beat.val().first {
            self.is_relay.d.next = self.envelope.val().opcode == Opcode::Read;
            self.is_legal.d.next = self.envelope.val().blocks <= self.most_chunk_blocks.val();
            if self.envelope.val().opcode == Opcode::Read {
                self.is_legal.d.next = self.envelope.val().blocks <= self.most_relay_blocks.val();
            }
            if self.reduces.val() && self.envelope.val().opcode == Opcode::Reduce {
 self.is_legal.d.next = false;
 }
            self.uplink.d.next = 0.into();
            self.port.d.next = self.ports.val();
            if self.is_spine.val() {
                self.uplink.d.next = self.decoder.leaf.val();
                self.port.d.next = 0.into();
            }
        }
        if self.reset.val() {
            self.is_legal.d.next = false;
        }

        self.incoming.next = 0.into();
        self.incoming.next.beat = self.block.q.val();
        self.incoming.next.is_withdrawal = self.is_withdrawal.q.val();
        self.relay_uplink.next = 0.into();
        self.chunk_uplink.next = 0.into();
        if self.has_block.q.val() && self.is_legal.q.val() {
            if self.is_relay.q.val() {
                self.incoming.next.relay_port = self.port.q.val();
                self.relay_uplink.next = self.uplink.q.val();
            } else {
                self.incoming.next.chunk_port = self.port.q.val();
                self.chunk_uplink.next = self.uplink.q.val();
            }
        }
        self.received.next = bits::<2>(self.has_block.q.val()) << bits::<1>(!self.is_relay.q.val());

        self.has_short.d.next = self.rx_short_valid.val();
        self.last_short.d.next = self.rx_short.val();
        self.short_valid.next = self.has_short.q.val();
        self.short.next = self.last_short.q.val();
    }
}
