//! How well each path on one plane does.

use crate::Config;
use crate::common::{Ram, Table};
use crate::prelude::*;

constants! {
    /// What a loss adds to its path's score, and the score at which that path is degraded.
    LOSS_SCORE = 8;
    DEGRADED_SCORE = 32;
}

layout! {
    struct Health {
        score: Word<6>,
        is_degraded: bool,
    }
}

/// Keeps a score for each peer, which each loss adds to and each chunk that is answered takes one from. So
/// a path gets worse while it loses over one chunk in nine. A degraded one is taken back at a score of 0.
///
/// Latency: 3 cycles to the table, and 1 from `node`.
#[derive(Default, LogicBlock, Settle)]
pub struct PathHealth {
    pub clock: Signal<In, Clock>,
    pub gained: Signal<In, bool>,
    pub gained_node: Signal<In, Word<10>>,
    pub lost: Signal<In, bool>,
    pub lost_node: Signal<In, Word<10>>,
    pub node: Signal<In, Word<10>>,
    pub is_degraded: Signal<Out, bool>,
    pub left: Signal<Out, bool>,
    pub returned: Signal<Out, bool>,
    scores: Table<Health>,
    degraded: Ram<bool>,
    /// An event has come, and is a loss; its path has been read. Another is ignored meanwhile.
    has_event: Reg<bool>,
    is_loss: Reg<bool>,
    is_read: Reg<bool>,
    peer: Reg<Word<10>>,
    old: Reg<Health>,
    sum: Signal<Local, Word<7>>,
    changed: Signal<Local, Health>,
}

impl PathHealth {
    pub fn new(config: &Config) -> Self {
        let (scores, degraded) = (Table::new(config.peers), Ram::new(config.peers));
        Self { scores, degraded, peer: Reg::narrow(config.peer_bits()), ..Self::default() }
    }
}

impl Logic for PathHealth {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_event, is_loss, is_read, peer, old);
        clock!(self, clock, scores, degraded);
        self.is_read.d.next = self.has_event.q.val();
        self.has_event.d.next = false;
        if !self.has_event.q.val() {
            self.has_event.d.next = self.gained.val() || self.lost.val();
            self.is_loss.d.next = self.lost.val();
            self.peer.d.next = self.gained_node.val();
            if self.lost.val() {
                self.peer.d.next = self.lost_node.val();
            }
        }
        self.scores.read_address.next = bits::<16>(self.peer.q.val());
        self.old.d.next = self.scores.read_data.val();

        self.sum.next = bits::<7>(self.old.q.val().score) + LOSS_SCORE;
        self.changed.next.score = self.old.q.val().score - self.old.q.val().score.any();
        self.changed.next.is_degraded = self.old.q.val().is_degraded && self.old.q.val().score > 1;
        if self.is_loss.q.val() {
            self.changed.next.score = self.sum.val().get_bits::<6>(0);
            if self.sum.val().get_bit(6) {
                self.changed.next.score = !bits::<6>(false);
            }
            self.changed.next.is_degraded =
                self.old.q.val().is_degraded || self.sum.val() >= DEGRADED_SCORE;
        }
        self.scores.write.next = self.is_read.q.val();
        self.scores.write_address.next = bits::<16>(self.peer.q.val());
        self.scores.write_data.next = self.changed.val();
        self.degraded.write.next = self.is_read.q.val();
        self.degraded.write_address.next = bits::<16>(self.peer.q.val());
        self.degraded.write_data.next = self.changed.val().is_degraded;
        self.degraded.read.next = true;
        self.degraded.read_address.next = bits::<16>(self.node.val());
        self.is_degraded.next = self.degraded.read_data.val();
        self.left.next =
            self.is_read.q.val() && self.changed.val().is_degraded && !self.old.q.val().is_degraded;
        self.returned.next =
            self.is_read.q.val() && !self.changed.val().is_degraded && self.old.q.val().is_degraded;
    }
}
