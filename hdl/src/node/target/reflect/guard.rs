//! One guarded range.

use crate::Config;
use crate::common::LessThan;
use crate::node::records::Name;
use crate::node::target::records::{Claim, Query};
use crate::prelude::*;
use crate::wire::{READ_BACK_FAILED, Status};

/// Where a reflect stands.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum GuardState {
    Vacant,
    /// Its chunks are arriving.
    Filling,
    /// It waits to be read back, or is being.
    Placed,
    /// It waits for the application to take it.
    Offered,
    /// The application has it.
    Asked,
    /// Its verdict waits to be sent.
    Decided,
}

/// Keeps other writers out of one range, from a reflect's first chunk to its verdict. The chunks of a
/// write-reflect are digested as they are placed, so it lets them in only in order.
///
/// It expires at the second tick after its last chunk came. Latency: `overlaps`, `owns`, `expects` and `is_owed`
/// describe the claim and the query of the cycle before; each event takes effect in the next cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Guard {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub claim: Signal<In, Claim>,
    /// The chunk after the claim's.
    pub next_chunk: Signal<In, Word<11>>,
    pub overlaps: Signal<Out, bool>,
    pub owns: Signal<Out, bool>,
    pub expects: Signal<Out, bool>,
    /// It is the vacant guard that would be opened next, so it follows the claim.
    pub is_next: Signal<In, bool>,
    /// A chunk of the claim is let in; one is finished.
    pub admit: Signal<In, bool>,
    pub settle: Signal<In, bool>,
    pub settled_well: Signal<In, bool>,
    pub settled_last: Signal<In, bool>,
    /// The read-back is over; its digest is the expected one; it met a memory error.
    pub checked: Signal<In, bool>,
    pub is_equal: Signal<In, bool>,
    pub has_failed: Signal<In, bool>,
    pub taken: Signal<In, bool>,
    pub answered: Signal<In, bool>,
    pub commit: Signal<In, bool>,
    pub reported: Signal<In, bool>,
    pub query: Signal<In, Query>,
    pub is_owed: Signal<Out, bool>,
    pub state: Signal<Out, GuardState>,
    pub is_vacant: Signal<Out, bool>,
    /// It has not expired, so `taken` and `answered` count.
    pub alive: Signal<Out, bool>,
    /// Tells this use of the guard from recent ones.
    pub serial: Signal<Out, Word<5>>,
    /// A status, or the code for a read-back that failed.
    pub verdict: Signal<Out, Word<4>>,
    /// It expired in the application's hands.
    pub abandoned: Signal<Out, bool>,
    phase: Reg<GuardState>,
    vacant: Reg<bool>,
    range: Reg<Claim>,
    due: Reg<Word<11>>,
    /// Its chunks that have been let in and are not finished; one was let in in the cycle before.
    open: Reg<Word<5>>,
    was_admitted: Reg<bool>,
    uses: Reg<Word<5>>,
    /// Ticks since the last chunk, as a row of ones.
    age: Reg<Word<2>>,
    spoiled: Reg<bool>,
    /// It is filling, alive and not spoiled, so it would take another chunk.
    is_open: Reg<bool>,
    code: Reg<Word<4>>,
    was_asked: Reg<bool>,
    ends_after: Reg<bool>,
    starts_before: Reg<bool>,
    /// The claim lies wholly below the range; wholly above it.
    below: LessThan,
    above: LessThan,
    same_operation: Reg<bool>,
    is_due: Reg<bool>,
    is_queried: Reg<bool>,
    /// The bits of a generation that all rounds of an operation share.
    generation_mask: Param<Word<7>>,
    name: Signal<Local, Name>,
}

impl Guard {
    pub fn new(config: &Config) -> Self {
        Self {
            due: Reg::narrow(config.chunk_bits()),
            open: Reg::narrow(clog2(config.open_writes() + 2)),
            generation_mask: Param::new(if config.recovery {
                !Word::ones(4)
            } else {
                Word::ones(7)
            }),
            ..Self::default()
        }
    }
}

impl Logic for Guard {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, vacant, range, due, open, was_admitted, uses, age, spoiled);
        dff_setup!(self, clock, code, was_asked, ends_after, starts_before, same_operation);
        dff_setup!(self, clock, is_due, is_queried, is_open);
        self.below.left.next = bits::<41>(self.claim.val().last);
        self.below.right.next = bits::<41>(self.range.q.val().first);
        self.ends_after.d.next = !self.below.holds.val();
        self.above.left.next = bits::<41>(self.range.q.val().last);
        self.above.right.next = bits::<41>(self.claim.val().first);
        self.starts_before.d.next = !self.above.holds.val();
        self.same_operation.d.next = self.claim.val().node == self.range.q.val().node
            && self.claim.val().tag == self.range.q.val().tag
            && self.claim.val().count == self.range.q.val().count
            && !((self.claim.val().generation ^ self.range.q.val().generation)
                & self.generation_mask.val())
            .any();
        self.is_due.d.next = self.claim.val().chunk == self.due.q.val();
        self.name.next = self.query.val().name;
        self.is_queried.d.next = self.name.val().node == self.range.q.val().node
            && (self.query.val().any_tag || self.name.val().tag == self.range.q.val().tag);
        self.alive.next = !self.age.q.val().get_bit(1);
        self.overlaps.next =
            !self.vacant.q.val() && self.ends_after.q.val() && self.starts_before.q.val();
        self.owns.next = self.is_open.q.val() && self.same_operation.q.val();
        self.expects.next = self.is_due.q.val();
        self.is_owed.next = self.is_queried.q.val()
            && !self.vacant.q.val()
            && self.phase.q.val() != GuardState::Filling;
        self.state.next = self.phase.q.val();
        self.is_vacant.next = self.vacant.q.val();
        self.serial.next = self.uses.q.val();
        self.verdict.next = self.code.q.val();
        self.abandoned.next =
            self.was_asked.q.val() && self.code.q.val() == bits::<4>(Status::Unknown);

        if self.is_next.val() {
            self.range.d.next = self.claim.val();
        }
        if self.admit.val() {
            self.due.d.next = self.next_chunk.val();
        }
        self.was_admitted.d.next = self.admit.val();
        self.open.d.next = self.open.q.val() + self.was_admitted.q.val() - self.settle.val();
        if self.tick.val() {
            self.age.d.next = (self.age.q.val() << 1) | 1;
        }
        if self.was_admitted.q.val() {
            self.age.d.next = 0.into();
        }
        self.is_open.d.next = false;
        match self.phase.q.val() {
            GuardState::Vacant => {
                self.is_open.d.next = self.was_admitted.q.val();
                self.spoiled.d.next = false;
                self.was_asked.d.next = false;
                self.code.d.next = bits::<4>(Status::Unknown);
                self.vacant.d.next = !self.admit.val() && !self.was_admitted.q.val();
                if self.was_admitted.q.val() {
                    self.phase.d.next = GuardState::Filling;
                    self.uses.d.next = self.uses.q.val() + 1;
                }
            }
            // A write that failed or stopped short needs no verdict: its acknowledgements tell.
            GuardState::Filling => {
                self.is_open.d.next = !self.spoiled.q.val()
                    && !(self.settle.val()
                        && (self.settled_last.val() || !self.settled_well.val()))
                    && (self.was_admitted.q.val()
                        || (self.alive.val() && !(self.tick.val() && self.age.q.val().any())));
                if self.settle.val() && !self.settled_well.val() {
                    self.spoiled.d.next = true;
                }
                if self.settle.val()
                    && self.settled_last.val()
                    && self.settled_well.val()
                    && !self.spoiled.q.val()
                {
                    self.phase.d.next = GuardState::Placed;
                } else if (self.spoiled.q.val() || !self.alive.val())
                    && !self.open.q.val().any()
                    && !self.was_admitted.q.val()
                {
                    self.phase.d.next = GuardState::Vacant;
                }
            }
            GuardState::Placed => {
                if !self.alive.val() {
                    self.phase.d.next = GuardState::Decided;
                } else if self.checked.val() && self.has_failed.val() {
                    self.phase.d.next = GuardState::Decided;
                    self.code.d.next = READ_BACK_FAILED.into();
                } else if self.checked.val() && self.is_equal.val() {
                    self.phase.d.next = GuardState::Offered;
                } else if self.checked.val() {
                    self.phase.d.next = GuardState::Decided;
                    self.code.d.next = bits::<4>(Status::Mismatch);
                }
            }
            GuardState::Offered => {
                if !self.alive.val() {
                    self.phase.d.next = GuardState::Decided;
                } else if self.taken.val() {
                    self.phase.d.next = GuardState::Asked;
                    self.was_asked.d.next = true;
                }
            }
            GuardState::Asked => {
                if !self.alive.val() {
                    self.phase.d.next = GuardState::Decided;
                } else if self.answered.val() {
                    self.phase.d.next = GuardState::Decided;
                    self.code.d.next = bits::<4>(Status::Rejected);
                    if self.commit.val() {
                        self.code.d.next = bits::<4>(Status::Committed);
                    }
                }
            }
            GuardState::Decided => {
                if self.reported.val() {
                    self.phase.d.next = GuardState::Vacant;
                }
            }
        }
        if self.reset.val() {
            self.phase.d.next = GuardState::Vacant;
            self.is_open.d.next = false;
            self.open.d.next = 0.into();
            self.was_admitted.d.next = false;
        }
    }
}
