//! One fetch port for two senders.

use crate::link::reduction::SupplySide;
use crate::node::ports::{FetchPort, FetchSide};
use crate::prelude::*;

/// Lends the user's fetch port to contributions. Answers come in order, so that is only while the
/// native sender has no request open, and then for a whole chunk.
///
/// Latency: none. Back-pressure: the user's, and `bars`.
#[derive(Default, LogicBlock, Settle)]
pub struct FetchMux {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub user: FetchPort,
    pub native: FetchSide,
    /// It has a request open; it may make none.
    pub is_committed: Signal<Out, bool>,
    pub bars: Signal<In, bool>,
    pub is_lent: Signal<In, bool>,
    pub supply: SupplySide,
    unanswered: Reg<Word<7>>,
    /// A request was shown in the cycle before, and not taken.
    shown: Reg<bool>,
    asks: Signal<Local, bool>,
}

impl Logic for FetchMux {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unanswered, shown);
        self.is_committed.next = self.shown.q.val() || self.unanswered.q.val().any();
        self.asks.next = self.native.valid.val() && !self.bars.val();
        self.native.ready.next = self.user.ready.val() && !self.bars.val();
        self.native.data_valid.next = self.user.data_valid.val() && !self.is_lent.val();
        self.native.data.next = self.user.data.val();
        self.supply.ready.next = self.user.ready.val();
        self.supply.data_valid.next = self.user.data_valid.val();
        self.supply.data.next = self.user.data.val();
        if self.is_lent.val() {
            self.user.valid.next = self.supply.valid.val();
            self.user.tag.next = self.supply.tag.val();
            self.user.offset.next = self.supply.offset.val();
            self.user.data_ready.next = self.supply.data_ready.val();
        } else {
            self.user.valid.next = self.asks.val();
            self.user.tag.next = self.native.tag.val();
            self.user.offset.next = self.native.offset.val();
            self.user.data_ready.next = self.native.data_ready.val();
        }
        self.shown.d.next = self.asks.val() && !self.user.ready.val();
        self.unanswered.d.next = self.unanswered.q.val()
            + (self.asks.val() && self.user.ready.val())
            - (self.native.data_valid.val() && self.native.data_ready.val());
        if self.reset.val() {
            self.shown.d.next = false;
            self.unanswered.d.next = 0.into();
        }
    }
}
