//! What the reducer remembers of one port's rounds in one group.

use super::group_round::GroupCount;
use crate::prelude::*;
use crate::wire::{LeafGreeting, Past, Stamp};

layout! {
    /// Where one port stands in its group's rounds.
    pub struct PortCount {
        /// The last that it brought, or that went by without it.
        round: Word<20>,
        /// Its node's count at its last reset.
        at_reset: Word<20>,
        /// It is a leaf, whose members have no common one.
        differs: bool,
        past: Past,
        /// The group has had rounds without it, so its node's own count is not the group's.
        has_missed: bool,
        /// Its node has not been reset since its last `ok`, or since power-up, so its count is its user's.
        /// A node that comes back from a reset to a group that has gone on is trusted too.
        is_trusted: bool,
        /// While it waits: it does so in the open round.
        is_current: bool,
    }
}

/// Keeps a port's last round, to give it back to a node that lost power. While the port is outside the
/// group it follows the group's count, and numbers the node's commands until the node has taken that up.
/// It has no reset, as the nodes' counts outlive one of the switch.
///
/// Latency: 1 cycle from any input to `count`. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct PortRound {
    pub clock: Signal<In, Clock>,
    pub is_member: Signal<In, bool>,
    pub group: Signal<In, GroupCount>,
    /// The node has a reduction here.
    pub is_busy: Signal<In, bool>,
    /// It brings its next, with a stamp that is not of the group's count if `is_foreign`.
    pub joins: Signal<In, bool>,
    pub stamp: Signal<In, Stamp>,
    pub is_foreign: Signal<Out, bool>,
    /// The one that it has is moved to the open round.
    pub renumbers: Signal<In, bool>,
    /// The node has gone or starts afresh; its hello gives its count at its last reset.
    pub leaves: Signal<In, bool>,
    pub greets: Signal<In, bool>,
    pub at_reset: Signal<In, Word<20>>,
    /// What a leaf says beside that. It is zero for a node.
    pub greeting: Signal<In, LeafGreeting>,
    pub count: Signal<Out, PortCount>,
    held: Reg<PortCount>,
    latest: Signal<Local, Word<20>>,
}

impl Logic for PortRound {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held);
        self.count.next = self.held.q.val();
        self.is_foreign.next = self.held.q.val().has_missed
            && !(self.stamp.val().is_renumbered && self.is_member.val());

        // The stamp is compared before its CRC is known, so that a reduction begins no later for it.
        self.latest.next = self.stamp.val().round;
        if self.is_busy.val() {
            self.latest.next = self.held.q.val().round;
        }
        self.held.d.next.is_current = self.latest.val() == self.group.val().open;

        if self.joins.val() {
            self.held.d.next.round = self.stamp.val().round;
            if self.is_foreign.val() {
                self.held.d.next.round = self.held.q.val().round + 1;
            }
            self.held.d.next.past = self.stamp.val().past;
            self.held.d.next.has_missed = self.is_foreign.val();
            self.held.d.next.is_trusted = !self.stamp.val().was_reset;
        }
        if (self.joins.val() || self.is_busy.val()) && self.group.val().is_trusted {
            self.held.d.next.is_trusted = true;
        }
        if self.renumbers.val() {
            self.held.d.next.round = self.group.val().open;
        }
        if !self.is_member.val() && self.group.val().is_waiting {
            self.held.d.next.has_missed = true;
        }
        if !self.is_member.val() && self.held.q.val().has_missed {
            self.held.d.next.round = self.group.val().closed;
        }
        if self.leaves.val() {
            self.held.d.next.is_trusted = false;
        }
        if self.greets.val() {
            self.held.d.next.at_reset = self.at_reset.val();
            self.held.d.next.differs = self.greeting.val().differs;
            self.held.d.next.is_trusted = self.greeting.val().is_trusted;
        }
        // Any number of rounds may have passed at another spine.
        if self.greets.val() && self.greeting.val().is_fresh {
            self.held.d.next.past = Past::Unstated;
            self.held.d.next.has_missed = false;
        }
    }
}
