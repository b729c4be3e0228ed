//! One group's reductions.

use super::group_round::GroupRound;
use super::member_context::MembershipSide;
use super::sequencer::{Batch, Step};
use crate::Config;
use crate::common::many;
use crate::prelude::*;
use crate::wire::{Chunking, Operator, Standing, Terms, WORD_EXPONENT};

bus! {
    /// A group's settings and state. Masks have a bit for each port.
    pub struct GroupPins {
        /// A change ends the reduction that is being combined. Ports that the switch lacks are ignored.
        cfg_members: In = Word<32>,
        /// Cycles that the first member waits for the last, and each chunk for the next. 0 means half
        /// of `timeout`.
        cfg_patience: In = Word<32>,
        /// The members that have come, while they wait for the others.
        waiting: Out = Word<32>,
        running: Out = bool,
        /// A reduction has been combined to its end; one has been given up.
        stat_reductions: Out = bool,
        stat_failed_reductions: Out = bool,
    }
}

/// Begins a reduction when all members have come to the same round, and has each chunk combined once all
/// have brought it and granted its result.
///
/// Latency: 1 cycle from the last member to the first batch. Back-pressure: a batch waits for the
/// chain. It ends the reduction for all members if their terms differ, if a broadcast's root is not
/// among them, if one leaves, if the members are changed, or if its patience runs out.
#[derive(Default, LogicBlock, Settle)]
pub struct Group {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub number: Signal<In, Word<3>>,
    pub pins: GroupPins,
    pub contexts: Vec<MembershipSide>,
    pub batch: Source<Batch>,
    /// The steps that near the end of the chain, and that leave it.
    pub landing: Signal<In, Step>,
    pub leaving: Signal<In, Step>,
    rounds: GroupRound,
    chunking: Chunking,
    members: Reg<Word<32>>,
    sources: Reg<Word<32>>,
    audience: Reg<Word<32>>,
    active: Reg<bool>,
    /// The bits of the terms that some member has set, and that some member has clear.
    ones: Reg<Word<64>>,
    zeros: Reg<Word<64>>,
    chunk: Reg<Word<9>>,
    offered: Reg<bool>,
    /// Batches with words in the chain.
    in_chain: Reg<Word<6>>,
    patience: Reg<Word<32>>,
    waited: Reg<Word<32>>,
    expired: Reg<bool>,
    ended: Reg<bool>,
    cause: Reg<Standing>,
    finished: Reg<bool>,
    usual_patience: Param<Word<32>>,
    come: Signal<Local, Word<32>>,
    giving: Signal<Local, Word<32>>,
    ready: Signal<Local, Word<32>>,
    deserting: Signal<Local, Word<32>>,
    returning: Signal<Local, Word<32>>,
    barriers: Signal<Local, Word<32>>,
    /// The members that wait in another round than the open one. What ends that one spares them.
    aside: Signal<Local, Word<32>>,
    all_ones: Signal<Local, Word<64>>,
    all_zeros: Signal<Local, Word<64>>,
    terms: Signal<Local, Terms>,
    verdict: Signal<Local, Standing>,
    begins: Signal<Local, bool>,
    launches: Signal<Local, bool>,
    lands: Signal<Local, bool>,
    finishes: Signal<Local, bool>,
}

impl Group {
    pub fn new(config: &Config) -> Self {
        let [members, sources, audience] = [config.ports; 3].map(Reg::narrow);
        Self {
            contexts: many(config.ports),
            rounds: GroupRound::new(config.ports),
            chunking: Chunking::new(config),
            members,
            sources,
            audience,
            usual_patience: Param::new(config.group_patience()),
            ..Self::default()
        }
    }
}

impl Logic for Group {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, members, sources, audience, active, ones, zeros, chunk, offered);
        dff_setup!(self, clock, in_chain, patience, waited, expired, ended, cause, finished);
        clock!(self, clock, rounds);
        self.members.d.next = self.pins.cfg_members.val();
        self.patience.d.next = self.pins.cfg_patience.val();
        if !self.pins.cfg_patience.val().any() {
            self.patience.d.next = self.usual_patience.val();
        }
        self.come.next = 0.into();
        self.giving.next = 0.into();
        self.ready.next = 0.into();
        self.deserting.next = 0.into();
        self.returning.next = 0.into();
        self.barriers.next = 0.into();
        self.all_ones.next = 0.into();
        self.all_zeros.next = 0.into();
        for p in 0..self.contexts.len() {
            self.come.next = self.come.val().replace_bit(p, self.contexts[p].waits.val());
            self.giving.next = self.giving.val().replace_bit(p, self.contexts[p].gives.val());
            self.ready.next = self.ready.val().replace_bit(p, self.contexts[p].is_ready.val());
            self.deserting.next =
                self.deserting.val().replace_bit(p, self.contexts[p].deserts.val());
            self.returning.next =
                self.returning.val().replace_bit(p, self.contexts[p].returns.val());
            self.barriers.next =
                self.barriers.val().replace_bit(p, self.contexts[p].is_barrier.val());
            self.rounds.ports[p].next = self.contexts[p].count.val();
            if self.members.q.val().get_bit(p) {
                self.all_ones.next = self.all_ones.val() | self.contexts[p].terms.val();
                self.all_zeros.next = self.all_zeros.val() | !self.contexts[p].terms.val();
            }
        }
        self.pins.waiting.next = self.come.val() & self.members.q.val();
        self.pins.running.next = self.active.q.val();
        self.pins.stat_reductions.next = self.finished.q.val();
        self.pins.stat_failed_reductions.next = self.ended.q.val() || self.rounds.gives_up.val();
        self.rounds.members.next = self.members.q.val();
        self.rounds.waiting.next = self.pins.waiting.val();
        self.rounds.returning.next = self.returning.val();
        self.rounds.barriers.next = self.barriers.val();
        self.aside.next = self.come.val() & !self.rounds.entered.val();

        // The terms are judged while the first chunk is in the chain, which is then dropped.
        self.terms.next = self.ones.q.val().into();
        self.verdict.next = Standing::Busy;
        if self.active.q.val() && (self.ones.q.val() & self.zeros.q.val()).any() {
            self.verdict.next = Standing::Mismatch;
        } else if self.active.q.val()
            && !self.sources.q.val().any()
            && self.terms.val().operator != Operator::Barrier
        {
            self.verdict.next = Standing::Stranger;
        } else if (self.deserting.val() & self.members.q.val() & !self.aside.val()).any()
            || (self.active.q.val()
                && (self.expired.q.val() || self.audience.q.val() != self.members.q.val()))
        {
            self.verdict.next = Standing::Broken;
        } else if self.expired.q.val() {
            self.verdict.next = Standing::Absent;
        }

        self.chunking.span.next = self.terms.val().extent.get_bits::<14>(WORD_EXPONENT);
        self.chunking.chunk.next = bits::<11>(self.chunk.q.val());
        self.batch.valid.next = self.offered.q.val();
        self.batch.data.next.chunk = self.chunk.q.val();
        self.batch.data.next.words = self.chunking.words.val();
        self.batch.data.next.is_final = self.chunking.is_last.val();
        self.batch.data.next.operator = self.terms.val().operator;
        self.batch.data.next.element = self.terms.val().element;
        self.launches.next = self.offered.q.val() && self.batch.ready.val();
        self.chunk.d.next = self.chunk.q.val() + self.launches.val();
        self.offered.d.next = self.active.q.val()
            && !self.launches.val()
            && !self.chunking.beyond.val()
            && !(self.audience.q.val() & !self.ready.val()).any();
        self.in_chain.d.next = self.in_chain.q.val() + self.launches.val()
            - (self.leaving.val().valid
                && self.leaving.val().last
                && self.leaving.val().group == self.number.val());
        self.lands.next = self.active.q.val()
            && self.landing.val().valid
            && self.landing.val().first
            && self.landing.val().group == self.number.val();
        self.finishes.next = self.lands.val() && self.landing.val().is_final;
        self.finished.d.next = self.finishes.val() && !self.ended.q.val();
        self.ended.d.next =
            self.verdict.val() != Standing::Busy && !self.ended.q.val() && !self.finishes.val();
        self.cause.d.next = self.verdict.val();

        self.begins.next = self.rounds.may_begin.val()
            && !self.active.q.val()
            && !self.in_chain.q.val().any()
            && !self.expired.q.val()
            && !self.ended.q.val();
        self.rounds.begins.next = self.begins.val();
        if !self.active.q.val() {
            self.ones.d.next = self.all_ones.val();
            self.zeros.d.next = self.all_zeros.val();
            self.chunk.d.next = 0.into();
        }
        if self.begins.val() {
            self.sources.d.next = self.giving.val() & self.members.q.val();
            self.audience.d.next = self.members.q.val();
            self.active.d.next = true;
            self.offered.d.next = true;
        }
        if self.reset.val() || self.ended.q.val() || self.finishes.val() {
            self.active.d.next = false;
            self.offered.d.next = false;
        }

        self.waited.d.next = self.waited.q.val() + 1;
        self.expired.d.next = self.waited.q.val() >= self.patience.q.val();
        if self.reset.val()
            || self.ended.q.val()
            || self.begins.val()
            || self.lands.val()
            || (!self.active.q.val()
                && (self.rounds.advances.val() || !self.rounds.entered.val().any()))
        {
            self.waited.d.next = 0.into();
            self.expired.d.next = false;
        }

        for p in 0..self.contexts.len() {
            self.contexts[p].is_member.next = self.members.q.val().get_bit(p);
            self.contexts[p].begins.next = self.begins.val();
            self.contexts[p].chunk.next = self.chunk.q.val();
            self.contexts[p].lands.next = self.lands.val();
            self.contexts[p].finishes.next = self.finishes.val();
            self.contexts[p].group_count.next = self.rounds.count.val();
            self.contexts[p].ends.next = true;
            self.contexts[p].cause.next = self.cause.q.val();
            if self.rounds.late.val().get_bit(p) {
                self.contexts[p].cause.next = Standing::Absent;
            } else if self.rounds.refused.val().get_bit(p) {
                self.contexts[p].cause.next = Standing::Mismatch;
            } else if self.rounds.renumbered.val().get_bit(p) {
                self.contexts[p].cause.next = Standing::Renumber;
            } else {
                self.contexts[p].ends.next = self.ended.q.val() && !self.aside.val().get_bit(p);
            }
            self.contexts[p].is_source.next = self.sources.q.val().get_bit(p);
            self.contexts[p].is_audience.next = self.audience.q.val().get_bit(p);
        }

        if self.reset.val() {
            self.in_chain.d.next = 0.into();
            self.ended.d.next = false;
            self.finished.d.next = false;
        }
    }
}
