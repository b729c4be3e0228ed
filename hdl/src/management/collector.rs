//! The requests of one port of the switch.

use super::{ADDRESS_SPLIT, VALUE_SPLIT};
use crate::prelude::*;
use crate::wire::{Kind, ManagementBlock, Short};

layout! {
    /// A node's request.
    pub struct RegisterAccess {
        /// In words.
        address: Word<14>,
        is_write: bool,
        data: Word<32>,
        serial: Word<6>,
    }
}

/// Puts the two blocks of a request together. A second block counts only behind the first of its own serial,
/// with no loss of the link between them.
///
/// Latency: 2 cycles from the second block. Back-pressure: a request that finds the last one waiting is lost.
#[derive(Default, LogicBlock, Settle)]
pub struct Collector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub rx_valid: Signal<In, bool>,
    pub rx: Signal<In, Short>,
    pub out: Source<RegisterAccess>,
    /// The block of the cycle before, and whether it is of a request.
    block: Reg<ManagementBlock>,
    is_request: Reg<bool>,
    has_low: Reg<bool>,
    is_whole: Reg<bool>,
    low: Reg<ManagementBlock>,
    high: Reg<ManagementBlock>,
    arriving: Signal<Local, ManagementBlock>,
}

pins!(Collector: clock, reset, link_up, rx_valid, rx, out);

impl Logic for Collector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, block, is_request, has_low, is_whole, low, high);
        self.arriving.next = bits::<36>(self.rx.val()).into();
        self.block.d.next = self.arriving.val();
        self.is_request.d.next = self.rx_valid.val()
            && self.arriving.val().kind == Kind::Extended
            && !self.arriving.val().is_notice
            && !self.arriving.val().is_answer;
        if self.is_whole.q.val() {
            self.is_whole.d.next = !self.out.ready.val();
        } else if self.is_request.q.val() {
            self.has_low.d.next = !self.block.q.val().is_high;
            if self.block.q.val().is_high {
                self.high.d.next = self.block.q.val();
                self.is_whole.d.next =
                    self.has_low.q.val() && self.block.q.val().serial == self.low.q.val().serial;
            } else {
                self.low.d.next = self.block.q.val();
            }
        }

        self.out.valid.next = self.is_whole.q.val();
        self.out.data.next.address = (bits::<14>(self.high.q.val().part) << ADDRESS_SPLIT)
            | bits::<14>(self.low.q.val().part);
        self.out.data.next.data =
            (bits::<32>(self.high.q.val().half) << VALUE_SPLIT) | bits::<32>(self.low.q.val().half);
        self.out.data.next.is_write = self.low.q.val().is_write;
        self.out.data.next.serial = self.low.q.val().serial;
        if self.reset.val() || !self.link_up.val() {
            self.has_low.d.next = false;
        }
        if self.reset.val() {
            self.is_whole.d.next = false;
        }
    }
}
