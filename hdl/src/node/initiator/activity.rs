//! Which stripes are waiting, and so are not lost.

use crate::Config;
use crate::node::records::{ArrivalSink, TagEvent};
use crate::prelude::*;
use crate::wire::{Notice, Topic};

/// Gathers the signs of life: an answer, a "still queued", and a chunk that waits for this node's own
/// sender, its user or the far node's credit.
///
/// Latency: 1 or 2 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct Activity {
    pub clock: Signal<In, Clock>,
    pub arrival: ArrivalSink,
    pub answered: Signal<In, TagEvent>,
    /// A chunk has been taken on; is being fetched; is being sent; waits for a local grant.
    pub loaded: Signal<In, TagEvent>,
    pub fetching: Signal<In, TagEvent>,
    pub building: Signal<In, TagEvent>,
    pub waiting: Signal<In, TagEvent>,
    /// No grant is left in the queue.
    pub drained: Signal<In, bool>,
    pub active: Signal<Out, Word<64>>,
    /// The tags that have had a grant since their last chunk was taken on.
    granted: Reg<Word<64>>,
    was_drained: Reg<Word<3>>,
    /// What has arrived, and what is at work inside. Each of those lasts for many cycles, so they take turns.
    heard: Reg<TagEvent>,
    is_grant: Reg<bool>,
    inside: Reg<TagEvent>,
    turn: Reg<bool>,
    notice: Signal<Local, Notice>,
    arriving: Signal<Local, Word<64>>,
}

impl Activity {
    pub fn new(config: &Config) -> Self {
        Self { granted: Reg::narrow(config.tags), ..Self::default() }
    }
}

impl Logic for Activity {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, granted, was_drained, heard, is_grant, inside, turn);
        self.notice.next = self.arrival.short.val().argument.into();
        self.heard.d.next.valid = self.arrival.class.val().grant
            || (self.arrival.class.val().notice && self.notice.val().topic == Topic::Queued);
        self.heard.d.next.tag = self.arrival.tag.val();
        self.is_grant.d.next = self.arrival.class.val().grant;
        self.turn.d.next = !self.turn.q.val() && self.fetching.val().valid;
        self.inside.d.next = self.building.val();
        if self.waiting.val().valid {
            self.inside.d.next = self.waiting.val();
        } else if self.fetching.val().valid && !self.turn.q.val() {
            self.inside.d.next = self.fetching.val();
        }

        // A grant takes some cycles to show in the queue.
        self.was_drained.d.next = 0.into();
        if self.drained.val() && !self.is_grant.q.val() {
            self.was_drained.d.next = (self.was_drained.q.val() << 1) | 1;
        }
        self.arriving.next = bits::<64>(self.heard.q.val().valid) << self.heard.q.val().tag;
        self.granted.d.next =
            self.granted.q.val() & !(bits::<64>(self.loaded.val().valid) << self.loaded.val().tag);
        if self.was_drained.q.val().all() {
            self.granted.d.next = 0.into();
        }
        if self.is_grant.q.val() {
            self.granted.d.next = self.granted.q.val() | self.arriving.val();
        }
        self.active.next = self.granted.q.val()
            | self.arriving.val()
            | (bits::<64>(self.inside.q.val().valid) << self.inside.q.val().tag)
            | (bits::<64>(self.answered.val().valid) << self.answered.val().tag);
    }
}
