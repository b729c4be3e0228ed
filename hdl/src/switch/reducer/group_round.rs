//! Which round of a group is open, and who is not in it.

use super::port_round::PortCount;
use crate::common::many;
use crate::prelude::*;
use crate::wire::Past;

constants! {
    /// Rounds wrap, so one is before another if their difference has this bit set.
    SIGN_AT = 19;
}

layout! {
    /// Where a group stands in its rounds.
    pub struct GroupCount {
        /// The last round that no member can enter any more, and the one after it.
        closed: Word<20>,
        open: Word<20>,
        /// A member is waiting; one has, since power-up.
        is_waiting: bool,
        has_waited: bool,
        /// Some member's count is trusted.
        is_trusted: bool,
    }

    /// A leaf's members, as the one member that its spine sees.
    pub struct Summary {
        at_reset: Word<20>,
        /// They were reset at different counts.
        differs: bool,
        past: Past,
    }

    /// What a leaf's spine has to say of the rounds.
    pub struct Ruling {
        /// For three cycles: a member on another leaf is trusted.
        vouches: bool,
        /// The spine has not said whether one is, so counts that can't be compared are not judged yet.
        is_awaited: bool,
        /// For one cycle: this round is the open one.
        renumbers: bool,
        round: Word<20>,
    }
}

/// The steps of a visit to one port.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Step {
    Read,
    Derive,
    Compare,
    Decide,
}

/// Closes a round once it has begun, or any member has left it or passed it, and turns away a member that
/// waits in a closed one. If all members were reset at different counts, their rounds can't be compared:
/// then only barriers meet, whatever their rounds. It has no reset.
///
/// Latency: members that come to the open round wait for nothing. Anything else is found by a visit of 4
/// cycles to each port in turn. Back-pressure: none. Masks have a bit for each port.
#[derive(Default, LogicBlock, Settle)]
pub struct GroupRound {
    pub clock: Signal<In, Clock>,
    pub members: Signal<In, Word<32>>,
    pub ports: Vec<Signal<In, PortCount>>,
    /// The members that wait, those that are to come again with a new number, and those with a barrier.
    pub waiting: Signal<In, Word<32>>,
    pub returning: Signal<In, Word<32>>,
    pub barriers: Signal<In, Word<32>>,
    /// All members wait in the open round; it begins.
    pub may_begin: Signal<Out, bool>,
    pub begins: Signal<In, bool>,
    pub count: Signal<Out, GroupCount>,
    /// In a tree. A spine forgets the count when a leaf comes from another.
    pub summary: Signal<Out, Summary>,
    pub ruling: Signal<In, Ruling>,
    pub forgets: Signal<In, bool>,
    /// The members that wait for the others, and not for a visit.
    pub entered: Signal<Out, Word<32>>,
    /// Members whose wait ends: their round is closed; they are to take the open one; it takes a barrier.
    pub late: Signal<Out, Word<32>>,
    pub renumbered: Signal<Out, Word<32>>,
    pub refused: Signal<Out, Word<32>>,
    /// The group has passed over a round, so its patience starts again; members were waiting in that round.
    pub advances: Signal<Out, bool>,
    pub gives_up: Signal<Out, bool>,
    closed: Reg<Word<20>>,
    open: Reg<Word<20>>,
    /// `closed` has been learnt from one of the present members.
    known: Reg<bool>,
    has_waited: Reg<bool>,
    last_members: Reg<Word<32>>,
    /// Some member has had an `ok`.
    has_met: Reg<bool>,
    has_counted: Reg<bool>,
    was_renumbered: Reg<bool>,
    /// The bits of the members' counts at reset that some have set, and that some have clear.
    set_at_reset: Reg<Word<20>>,
    clear_at_reset: Reg<Word<20>>,
    /// The members' counts at reset differ, and none of them is trusted; all of them wait in barriers.
    differ: Reg<bool>,
    ambiguous: Reg<bool>,
    at_barrier: Reg<bool>,
    trusted: Reg<bool>,
    step: Reg<Step>,
    /// The port that is visited, one-hot, and the last round that it can't enter any more.
    turn: Reg<Word<32>>,
    round: Reg<Word<20>>,
    /// It has yet to leave its round; it waits there.
    stays: Reg<bool>,
    waits: Reg<bool>,
    /// Its count is of the group's rounds; it is that of a node with no past, among others with one.
    counts: Reg<bool>,
    is_new: Reg<bool>,
    is_ahead: Reg<bool>,
    is_behind: Reg<bool>,
    to_fail: Reg<Word<32>>,
    to_renumber: Reg<Word<32>>,
    to_refuse: Reg<Word<32>>,
    advanced: Reg<bool>,
    gave_up: Reg<bool>,
    current: Signal<Local, Word<32>>,
    port: Signal<Local, PortCount>,
    visited: Signal<Local, PortCount>,
    ones: Signal<Local, Word<20>>,
    zeros: Signal<Local, Word<20>>,
    is_any_trusted: Signal<Local, bool>,
    has_any_met: Signal<Local, bool>,
    has_any_counted: Signal<Local, bool>,
    any_differs: Signal<Local, bool>,
    have_all_come: Signal<Local, bool>,
    lead: Signal<Local, Word<20>>,
}

impl GroupRound {
    pub fn new(ports: usize) -> Self {
        let [last_members, turn, to_fail, to_renumber, to_refuse] = [ports; 5].map(Reg::narrow);
        let ports = many(ports);
        Self { ports, last_members, turn, to_fail, to_renumber, to_refuse, ..Self::default() }
    }
}

impl Logic for GroupRound {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, closed, open, known, has_waited, last_members, has_met);
        dff_setup!(self, clock, differ, ambiguous, at_barrier, step, turn, round, stays, waits);
        dff_setup!(self, clock, counts, is_new, is_ahead, is_behind, trusted);
        dff_setup!(self, clock, has_counted, was_renumbered, set_at_reset, clear_at_reset);
        dff_setup!(self, clock, to_fail, to_renumber, to_refuse, advanced, gave_up);
        self.current.next = 0.into();
        self.visited.next = 0.into();
        self.ones.next = 0.into();
        self.zeros.next = 0.into();
        self.is_any_trusted.next = self.ruling.val().vouches;
        self.has_any_counted.next = false;
        self.any_differs.next = false;
        self.has_any_met.next = false;
        for p in 0..self.ports.len() {
            self.port.next = self.ports[p].val();
            self.current.next = self.current.val().replace_bit(p, self.port.val().is_current);
            if self.turn.q.val().get_bit(p) {
                self.visited.next = self.port.val();
            }
            if self.members.val().get_bit(p) {
                self.ones.next = self.ones.val() | self.port.val().at_reset;
                self.zeros.next = self.zeros.val() | !self.port.val().at_reset;
                self.is_any_trusted.next = self.is_any_trusted.val() || self.port.val().is_trusted;
                self.has_any_met.next = self.has_any_met.val() || self.port.val().past == Past::Met;
                self.has_any_counted.next =
                    self.has_any_counted.val() || self.port.val().past == Past::Counted;
                self.any_differs.next = self.any_differs.val() || self.port.val().differs;
            }
        }
        self.set_at_reset.d.next = self.ones.val();
        self.clear_at_reset.d.next = self.zeros.val();
        self.differ.d.next = self.any_differs.val()
            || (self.set_at_reset.q.val() & self.clear_at_reset.q.val()).any();
        self.has_counted.d.next = self.has_any_counted.val();
        self.ambiguous.d.next = self.differ.q.val() && !self.is_any_trusted.val();
        self.trusted.d.next = self.is_any_trusted.val();
        self.has_met.d.next = self.has_any_met.val();
        self.last_members.d.next = self.members.val();
        self.open.d.next = self.closed.q.val() + 1;
        if self.waiting.val().any() {
            self.has_waited.d.next = true;
        }

        self.count.next.closed = self.closed.q.val();
        self.count.next.open = self.open.q.val();
        self.count.next.is_waiting = self.waiting.val().any();
        self.count.next.has_waited = self.has_waited.q.val();
        self.count.next.is_trusted = self.trusted.q.val();
        self.summary.next.at_reset = self.set_at_reset.q.val();
        self.summary.next.differs = self.differ.q.val();
        self.summary.next.past = Past::New;
        if self.has_met.q.val() {
            self.summary.next.past = Past::Met;
        } else if self.has_counted.q.val() {
            self.summary.next.past = Past::Counted;
        }
        self.may_begin.next = self.members.val().any()
            && (self.waiting.val() & self.current.val()) == self.members.val()
            && (!self.ambiguous.q.val() || self.at_barrier.q.val());
        self.entered.next = self.waiting.val() & self.current.val();
        if self.ambiguous.q.val() {
            self.entered.next = self.waiting.val();
        }
        self.late.next = self.to_fail.q.val() & self.waiting.val() & !self.current.val();
        self.renumbered.next = self.to_renumber.q.val() & self.waiting.val() & !self.current.val();
        self.refused.next = self.to_refuse.q.val() & self.waiting.val();
        self.advances.next = self.advanced.q.val();
        self.gives_up.next = self.gave_up.q.val();

        // Counts that can't be compared are judged once all have come, as the last may not have been reset.
        self.have_all_come.next =
            self.waiting.val() == self.members.val() && !self.ruling.val().is_awaited;
        self.at_barrier.d.next =
            self.have_all_come.val() && !(self.members.val() & !self.barriers.val()).any();
        self.to_fail.d.next = 0.into();
        self.to_renumber.d.next = 0.into();
        self.to_refuse.d.next = 0.into();
        if self.differ.q.val() && !self.is_any_trusted.val() && self.have_all_come.val() {
            self.to_refuse.d.next = self.members.val() & !self.barriers.val();
            if self.at_barrier.q.val() {
                self.to_renumber.d.next = self.members.val();
            }
        }
        // Rounds that were passed over while the counts couldn't be compared take effect once they can.
        self.advanced.d.next =
            self.refused.val().any() || (self.ambiguous.q.val() && self.is_any_trusted.val());
        self.gave_up.d.next = self.refused.val().any();

        self.lead.next = self.round.q.val() - self.closed.q.val();
        match self.step.q.val() {
            Step::Read => {
                self.round.d.next = self.visited.val().round;
                self.waits.d.next = (self.turn.q.val() & self.waiting.val()).any();
                self.stays.d.next =
                    (self.turn.q.val() & (self.waiting.val() | self.returning.val())).any();
                self.counts.d.next = (self.turn.q.val() & self.members.val()).any()
                    && (self.visited.val().has_missed || self.visited.val().past != Past::Unstated);
                self.is_new.d.next = self.has_met.q.val()
                    && !self.visited.val().has_missed
                    && self.visited.val().past == Past::New;
                self.step.d.next = Step::Derive;
            }
            Step::Derive => {
                self.round.d.next = self.round.q.val() - self.stays.q.val();
                self.step.d.next = Step::Compare;
            }
            Step::Compare => {
                self.is_behind.d.next = self.lead.val().get_bit(SIGN_AT);
                self.is_ahead.d.next =
                    self.round.q.val() != self.closed.q.val() && !self.lead.val().get_bit(SIGN_AT);
                self.step.d.next = Step::Decide;
            }
            _ => {
                if self.is_new.q.val() {
                    if self.waits.q.val() && self.known.q.val() {
                        self.to_renumber.d.next = self.turn.q.val();
                    }
                } else if self.counts.q.val() && (self.is_ahead.q.val() || !self.known.q.val()) {
                    self.closed.d.next = self.round.q.val();
                    self.known.d.next = true;
                    if self.is_ahead.q.val() && !self.ambiguous.q.val() {
                        self.advanced.d.next = true;
                        self.gave_up.d.next = self.entered.val().any();
                    }
                } else if self.waits.q.val() && self.is_behind.q.val() && !self.ambiguous.q.val() {
                    self.to_fail.d.next = self.turn.q.val();
                }
                self.turn.d.next = self.turn.q.val() << 1;
                self.step.d.next = Step::Read;
            }
        }
        if !self.turn.q.val().any() {
            self.turn.d.next = 1.into();
            self.step.d.next = Step::Read;
        }

        // The count may have come from a member that has been removed, or from one with no past.
        if (self.last_members.q.val() & !self.members.val()).any()
            || self.has_any_met.val() != self.has_met.q.val()
            || self.forgets.val()
        {
            self.known.d.next = false;
            self.step.d.next = Step::Read;
        }
        if self.begins.val() {
            self.closed.d.next = self.open.q.val();
            self.step.d.next = Step::Read;
        }

        // The members take the spine's number in the cycle after, and no visit may see them before.
        self.was_renumbered.d.next = self.ruling.val().renumbers;
        if self.ruling.val().renumbers {
            self.open.d.next = self.ruling.val().round;
            self.closed.d.next = self.ruling.val().round - 1;
        }
        if self.ruling.val().renumbers || self.was_renumbered.q.val() {
            self.step.d.next = Step::Read;
        }
    }
}
