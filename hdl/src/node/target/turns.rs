//! Several planes, and one memory.

use super::records::{Guarding, GuardingSink, QueuingSink};
use crate::common::{RoundRobin, many};
use crate::prelude::*;

/// Lets the planes ask the guards in turn. Plain writes go into memory side by side. Any other
/// chunk goes alone, after all earlier ones are there, so that an atomic is indivisible and a guard's
/// range is still from the moment that it opens.
///
/// A plane that has lost its link goes first. It gets no new chunks, and its stripes can't move to another
/// plane until it is drained.
///
/// Latency: a turn takes 2 cycles, and comes a cycle after it is wanted at the earliest. A lone plane always
/// has it.
#[derive(Default, LogicBlock, Settle)]
pub struct Turns {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// With several planes, one mask of those whose links are up.
    pub link_up: Vec<Signal<In, Word<4>>>,
    pub queuing: Vec<QueuingSink>,
    pub planes: Vec<GuardingSink>,
    pub guards: Guarding,
    arbiter: RoundRobin,
    /// One-hot: the plane that has the turn, and the one that has had the memory to itself since its
    /// last idle cycle.
    turn: Reg<Word<4>>,
    owner: Reg<Word<4>>,
    is_alone: Param<bool>,
    wanting: Signal<Local, Word<4>>,
    busy: Signal<Local, Word<4>>,
    exclusive: Signal<Local, Word<4>>,
    others: Signal<Local, Word<4>>,
    is_taken: Signal<Local, bool>,
    is_clear: Signal<Local, bool>,
}

impl Turns {
    pub fn new(planes: usize) -> Self {
        Self {
            link_up: many(usize::from(planes > 1)),
            queuing: many(planes),
            planes: many(planes),
            arbiter: RoundRobin::new(planes),
            turn: Reg::narrow(planes),
            owner: Reg::narrow(planes),
            is_alone: Param::new(planes == 1),
            ..Self::default()
        }
    }
}

impl Logic for Turns {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turn, owner);
        clock!(self, clock, arbiter);
        self.wanting.next = 0.into();
        self.busy.next = 0.into();
        self.exclusive.next = 0.into();
        self.is_taken.next = false;
        for i in 0..self.queuing.len() {
            self.wanting.next = self.wanting.val().replace_bit(i, self.queuing[i].wants.val());
            self.busy.next = self.busy.val().replace_bit(i, self.queuing[i].is_busy.val());
            self.exclusive.next =
                self.exclusive.val().replace_bit(i, self.queuing[i].is_exclusive.val());
            self.is_taken.next = self.is_taken.val() || self.queuing[i].takes.val();
        }
        self.others.next = self.busy.val() & !self.turn.q.val();
        self.is_clear.next = !self.others.val().any()
            || !((self.exclusive.val() & self.turn.q.val())
                | (self.others.val() & self.owner.q.val()))
            .any();
        for i in 0..self.link_up.len() {
            // The owner shows only some cycles after its turn whether it wants another.
            if ((self.wanting.val() | self.owner.q.val()) & !self.link_up[i].val()).any() {
                self.wanting.next = self.wanting.val() & !self.link_up[i].val();
            }
        }
        self.arbiter.requests.next = bits::<32>(self.wanting.val() & !self.turn.q.val());
        self.arbiter.advance.next = self.is_taken.val() || !self.turn.q.val().any();
        if self.is_taken.val() || !self.turn.q.val().any() {
            self.turn.d.next = self.arbiter.winner.val().get_bits::<4>(0);
        }
        self.owner.d.next = self.owner.q.val() & self.busy.val();
        if self.is_taken.val() && (self.exclusive.val() & self.turn.q.val()).any() {
            self.owner.d.next = self.turn.q.val();
        }

        for i in 0..self.queuing.len() {
            self.queuing[i].has_turn.next = self.turn.q.val().get_bit(i) || self.is_alone.val();
            self.queuing[i].may_take.next = self.is_clear.val() || self.is_alone.val();
            self.planes[i].conflict.next = self.guards.conflict.val();
            self.planes[i].own.next = self.guards.own.val();
            self.planes[i].in_order.next = self.guards.in_order.val();
            self.planes[i].vacant.next = self.guards.vacant.val();
            if i == 0 || self.turn.q.val().get_bit(i) {
                self.guards.claim.next = self.planes[i].claim.val();
                self.guards.admit.next = self.planes[i].admit.val();
            }
            if i == 0 || self.owner.q.val().get_bit(i) {
                self.guards.settle.next = self.planes[i].settle.val();
                self.guards.settled_well.next = self.planes[i].settled_well.val();
                self.guards.settled_last.next = self.planes[i].settled_last.val();
                self.guards.digesting.next = self.planes[i].digesting.val();
                self.guards.word_valid.next = self.planes[i].word_valid.val();
                self.guards.word.next = self.planes[i].word.val();
            }
        }
        if self.reset.val() {
            self.turn.d.next = 0.into();
            self.owner.d.next = 0.into();
        }
    }
}
