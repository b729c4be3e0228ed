//! The end of starvation among one port's lists.

use super::ListId;
use crate::Config;
use crate::prelude::*;

/// Watches one tag's list from one turn to the next. If that list is not served in that time it is
/// overdue, until it is. Each tag has a turn, so a list gets as many chunks in a round as it has tags.
///
/// Latency: 1 cycle from `turn`, and from `is_serving`.
#[derive(Default, LogicBlock, Settle)]
pub struct ListAging {
    pub clock: Signal<In, Clock>,
    pub clear: Signal<In, bool>,
    /// A tag's turn ends. That never happens while a list is being served.
    pub turn: Signal<In, bool>,
    /// That tag has a demand, in the list `watched`.
    pub is_watching: Signal<In, bool>,
    pub watched: Signal<In, ListId>,
    pub is_serving: Signal<In, bool>,
    pub served: Signal<In, ListId>,
    /// One-hot: the peer of the overdue list. Its class.
    pub overdue: Signal<Out, Word<32>>,
    pub class: Signal<Out, Word<3>>,
    was_served: Reg<bool>,
    late_peer: Reg<Word<32>>,
    late_class: Reg<Word<3>>,
}

impl ListAging {
    pub fn new(config: &Config) -> Self {
        Self { late_peer: Reg::narrow(config.ports), ..Self::default() }
    }
}

impl Logic for ListAging {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_served, late_peer, late_class);
        self.overdue.next = self.late_peer.q.val();
        self.class.next = self.late_class.q.val();
        if self.is_serving.val() && self.served.val() == self.watched.val() {
            self.was_served.d.next = true;
        }
        if self.is_serving.val() && self.served.val().class == self.late_class.q.val() {
            self.late_peer.d.next =
                self.late_peer.q.val() & !(bits::<32>(true) << self.served.val().peer);
        }
        if self.turn.val() {
            self.was_served.d.next = false;
            if self.is_watching.val() && !self.was_served.q.val() && self.watched.val().class.any()
            {
                self.late_peer.d.next = bits::<32>(true) << self.watched.val().peer;
                self.late_class.d.next = self.watched.val().class;
            }
        }
        if self.clear.val() {
            self.late_peer.d.next = 0.into();
        }
    }
}
