//! The CRC-32 of a message.

use crate::common::Crc;
use crate::prelude::*;
use crate::wire::{Beat, End, MESSAGE_POLYNOMIAL, Opcode, Start};

/// Runs the end-to-end CRC over a message's beats. What the link and the switch rewrite is left out,
/// and both ends' ids go in, though the wire carries only one.
///
/// Latency: none to `sealed`, and 1 cycle from an /MT/ that advances to `is_intact`.
#[derive(Default, LogicBlock, Settle)]
pub struct MessageCrc {
    pub clock: Signal<In, Clock>,
    pub beat: Signal<In, Beat>,
    pub advance: Signal<In, bool>,
    /// With a first beat: where the message comes from and goes.
    pub source: Signal<In, Word<10>>,
    pub destination: Signal<In, Word<10>>,
    /// The beat, with the CRC put in if it is an /MT/.
    pub sealed: Signal<Out, Beat>,
    /// The /MT/ of the cycle before had the right CRC.
    pub is_intact: Signal<Out, bool>,
    step: Crc<32, 64>,
    running: Reg<Word<32>>,
    last_block: Reg<End>,
    start: Signal<Local, Start>,
    trailer: Signal<Local, End>,
    stamped: Signal<Local, End>,
    is_request: Signal<Local, bool>,
}

impl MessageCrc {
    pub fn new() -> Self {
        Self { step: Crc::new(MESSAGE_POLYNOMIAL), ..Self::default() }
    }
}

impl Logic for MessageCrc {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, running, last_block);
        self.start.next = self.beat.val().data.into();
        self.is_request.next = self.start.val().opcode == Opcode::Read;
        self.start.next.block_type = self.source.val().get_bits::<8>(0);
        self.start.next.o_code = self.source.val().get_bits::<4>(8);
        self.start.next.node = self.destination.val();
        self.start.next.check = 0.into();
        if self.is_request.val() {
            self.start.next.ticket = 0.into();
            self.start.next.chunk = 0.into();
        }
        self.trailer.next = self.beat.val().data.into();
        self.trailer.next.block_type = 0.into();
        self.trailer.next.o_code = 0.into();
        self.trailer.next.crc_low = 0.into();
        self.trailer.next.crc_high = 0.into();

        self.step.state.next = self.running.q.val();
        self.step.data.next = self.beat.val().data;
        if self.beat.val().first {
            self.step.state.next = !bits::<32>(false);
            self.step.data.next = self.start.val().into();
        } else if self.beat.val().last {
            self.step.data.next = self.trailer.val().into();
        }
        if self.advance.val() {
            self.running.d.next = self.step.result.val();
        }

        self.stamped.next = self.beat.val().data.into();
        if self.beat.val().last {
            self.stamped.next.crc_low = self.step.result.val().get_bits::<4>(0);
            self.stamped.next.crc_high = self.step.result.val().get_bits::<28>(4);
        }
        self.sealed.next = self.beat.val();
        self.sealed.next.data = self.stamped.val().into();
        self.last_block.d.next = self.beat.val().data.into();
        self.is_intact.next = self.running.q.val().get_bits::<4>(0)
            == self.last_block.q.val().crc_low
            && self.running.q.val().get_bits::<28>(4) == self.last_block.q.val().crc_high;
    }
}
