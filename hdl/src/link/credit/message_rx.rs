//! The receiver's half of a lane that counts whole messages.

use super::LaneCreditRx;
use crate::prelude::*;
use crate::wire::Short;

/// Advertises a pool of places, each of which holds one message. A message counts from its /MS/, so a
/// report may come in the middle of one.
///
/// Latency: 3 cycles to `credit`.
#[derive(Default, LogicBlock, Settle)]
pub struct MessageCreditRx {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// A message starts. `vacant` allows for it from the next cycle.
    pub taken: Signal<In, bool>,
    pub vacant: Signal<In, Word<4>>,
    pub credit: Source<Short>,
    lane_rx: LaneCreditRx,
    was_taken: Reg<bool>,
    was_vacant: Reg<Word<4>>,
    open: Param<Word<16>>,
}

impl MessageCreditRx {
    /// Its credits have `open` for their mask.
    pub fn new(lane_rx: LaneCreditRx, open: usize) -> Self {
        Self { lane_rx: lane_rx.with_room_bits(4), open: Param::new(open), ..Self::default() }
    }
}

impl Logic for MessageCreditRx {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_taken, was_vacant);
        clock!(self, clock, lane_rx);
        // Both are a cycle late, as a report takes a cycle to be adopted.
        self.was_taken.d.next = self.taken.val();
        self.was_vacant.d.next = self.vacant.val();
        self.lane_rx.reset.next = self.reset.val();
        self.lane_rx.link_up.next = self.link_up.val();
        self.lane_rx.short_valid.next = self.short_valid.val();
        self.lane_rx.short.next = self.short.val();
        self.lane_rx.received.next = bits::<13>(self.was_taken.q.val());
        self.lane_rx.settled.next = true;
        self.lane_rx.open.next = self.open.val();
        self.lane_rx.room.next = bits::<13>(self.was_vacant.q.val());
        Source::<Short>::link(&mut self.credit, &mut self.lane_rx.credit);
    }
}
