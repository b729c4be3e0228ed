//! The receiver's half of a lane that counts whole messages.

use super::Advertiser;
use crate::prelude::*;
use crate::wire::Short;

/// Advertises a pool of places, each of which holds one message. A message counts from its /MS/, so a
/// report may come in the middle of one.
///
/// Latency: 3 cycles to `credit`.
#[derive(Default, LogicBlock, Settle)]
pub struct Lender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// A message starts. `vacant` allows for it from the next cycle.
    pub taken: Signal<In, bool>,
    pub vacant: Signal<In, Word<4>>,
    pub credit: Source<Short>,
    advertiser: Advertiser,
    was_taken: Reg<bool>,
    was_vacant: Reg<Word<4>>,
    open: Param<Word<16>>,
}

impl Lender {
    /// Its credits have `open` for their mask.
    pub fn new(advertiser: Advertiser, open: usize) -> Self {
        Self { advertiser, open: Param::new(open), ..Self::default() }
    }
}

impl Logic for Lender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_taken, was_vacant);
        clock!(self, clock, advertiser);
        // Both are a cycle late, as a report takes a cycle to be adopted.
        self.was_taken.d.next = self.taken.val();
        self.was_vacant.d.next = self.vacant.val();
        self.advertiser.reset.next = self.reset.val();
        self.advertiser.link_up.next = self.link_up.val();
        self.advertiser.short_valid.next = self.short_valid.val();
        self.advertiser.short.next = self.short.val();
        self.advertiser.received.next = bits::<13>(self.was_taken.q.val());
        self.advertiser.settled.next = true;
        self.advertiser.open.next = self.open.val();
        self.advertiser.room.next = bits::<13>(self.was_vacant.q.val());
        Source::<Short>::link(&mut self.credit, &mut self.advertiser.credit);
    }
}
