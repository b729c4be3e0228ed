//! Whose chunk one destination takes.

use super::{ChunkKind, CrossbarStatusSide};
use crate::Config;
use crate::common::{LowestSet, RoundRobin};
use crate::prelude::*;

/// Picks the next source in turn while the present one's chunk crosses, and connects it when both are free.
/// With no requests it *parks* on the source whose chunk is next, so that this can cross as it arrives.
///
/// Masks have a bit for each source. Latency: 2 cycles from a request to `connected`, and 1 from an
/// arrival. `route` and `valid` describe the block that the source read in the cycle before.
#[derive(Default, LogicBlock, Settle)]
pub struct OutputArbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The flags of [`super::CrossbarInput`], and the kind of the connected source's chunk.
    pub requests: Signal<In, Word<32>>,
    pub expected: Signal<In, Word<32>>,
    pub arriving: Signal<In, Word<32>>,
    pub free: Signal<In, Word<32>>,
    pub moving: Signal<In, Word<32>>,
    pub ending: Signal<In, Word<32>>,
    pub withdrawing: Signal<In, Word<32>>,
    pub withdrew: Signal<In, Word<32>>,
    pub kind: Signal<In, ChunkKind>,
    /// One-hot: the source that will be connected in the next cycle, and the one that is.
    pub starting: Signal<Out, Word<32>>,
    pub connected: Signal<Out, Word<32>>,
    pub route: Signal<Out, Word<32>>,
    pub valid: Signal<Out, bool>,
    pub last: Signal<Out, bool>,
    /// The `valid` of the next cycle.
    pub upcoming: Signal<Out, bool>,
    /// The routed block's. Its `is_stale` is high in the last block alone.
    pub routed_kind: Signal<Out, ChunkKind>,
    /// The routed block is not taken.
    pub holds: Signal<In, bool>,
    pub status: CrossbarStatusSide,
    turns: RoundRobin,
    first_expected: LowestSet,
    parked: Reg<Word<32>>,
    picked: Reg<Word<32>>,
    active: Reg<Word<32>>,
    /// A bit for each of the last three cycles: a chunk started, and the requests don't yet allow for it.
    just_started: Reg<Word<3>>,
    routed: Reg<Word<32>>,
    has_block: Reg<bool>,
    has_last: Reg<bool>,
    block_kind: Reg<ChunkKind>,
    was_active: Reg<bool>,
    was_eager: Reg<bool>,
    ends: Signal<Local, bool>,
    promoted: Signal<Local, Word<32>>,
    picks: Signal<Local, bool>,
}

impl OutputArbiter {
    pub fn new(config: &Config) -> Self {
        let [parked, picked, active, routed] = [config.ports; 4].map(Reg::narrow);
        Self {
            turns: RoundRobin::new(config.ports),
            parked,
            picked,
            active,
            routed,
            ..Self::default()
        }
    }
}

impl Logic for OutputArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, parked, picked, active, just_started, routed, has_block, has_last);
        dff_setup!(self, clock, block_kind, was_active, was_eager);
        clock!(self, clock, turns);
        self.connected.next = self.active.q.val();
        self.ends.next = (self.active.q.val() & self.ending.val()).any();
        self.promoted.next = 0.into();
        if !(self.active.q.val() & !self.ending.val()).any() {
            self.promoted.next = self.picked.q.val() & self.requests.val() & self.free.val();
        }
        self.starting.next = self.promoted.val() | (self.parked.q.val() & self.arriving.val());
        self.active.d.next = (self.active.q.val() & !self.ending.val()) | self.starting.val();
        self.just_started.d.next =
            (self.just_started.q.val() << 1) | bits::<3>(self.starting.val().any());

        self.picks.next =
            !(self.picked.q.val() | self.parked.q.val()).any() && !self.just_started.q.val().any();
        self.turns.requests.next = self.requests.val();
        self.turns.advance.next = self.picks.val();
        self.picked.d.next = self.picked.q.val() & self.requests.val() & !self.promoted.val();
        if self.picks.val() {
            self.picked.d.next = self.turns.winner.val();
        }

        // Two sources can both seem to be next, if one is very late. So it parks on one, and then on none.
        self.first_expected.mask.next = self.expected.val();
        self.parked.d.next = self.parked.q.val() & self.expected.val();
        if !self.parked.q.val().any() {
            self.parked.d.next = self.first_expected.lowest.val();
        }
        if self.requests.val().any() || self.active.q.val().any() {
            self.parked.d.next = 0.into();
        }

        self.upcoming.next = self.has_block.q.val();
        if !self.holds.val() {
            self.routed.d.next = self.active.q.val() & !self.withdrawing.val();
            self.upcoming.next = (self.active.q.val() & self.moving.val()).any();
            self.has_last.d.next = self.ends.val();
            self.block_kind.d.next = self.kind.val();
            self.block_kind.d.next.is_stale =
                self.kind.val().is_stale && !self.kind.val().is_withdrawn && self.ends.val();
        }
        self.route.next = self.routed.q.val();
        self.valid.next = self.has_block.q.val();
        self.last.next = self.has_last.q.val();
        self.routed_kind.next = self.block_kind.q.val();

        self.was_active.d.next = self.active.q.val().any();
        self.was_eager.d.next = self.kind.val().is_eager;
        self.status.is_active.next = self.was_active.q.val();
        self.status.is_eager.next = self.was_eager.q.val();
        self.status.eager_started.next =
            self.just_started.q.val().get_bit(0) && self.kind.val().is_eager;
        self.status.write_withdrawn.next = (self.active.q.val() & self.withdrew.val()).any()
            && self.kind.val().is_write
            && !self.kind.val().is_eager;

        if self.reset.val() {
            self.parked.d.next = 0.into();
            self.picked.d.next = 0.into();
            self.active.d.next = 0.into();
            self.upcoming.next = false;
        }
        self.has_block.d.next = self.upcoming.val();
    }
}
