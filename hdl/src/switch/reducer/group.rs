//! One group's reductions.

use super::agreement::Agreement;
use super::batcher::Batcher;
use super::group_round::{GroupRound, Ruling, Summary};
use super::landings::Landings;
use super::member_context::{MembershipSide, Progress};
use super::sequencer::Batch;
use super::step::Step;
use super::verdict::Verdict;
use crate::Config;
use crate::common::many;
use crate::prelude::*;
use crate::wire::{Operator, Standing, Terms};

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

layout! {
    /// What a leaf's group tells its [part at the spine](super::tree::LeafMember).
    pub struct Upward {
        /// For one cycle: a reduction that spans leaves has begun here, in this round; any has ended.
        starts: bool,
        round: Word<20>,
        ends: bool,
        /// As in a branch.
        gives: bool,
        disagrees: bool,
        lacks_format: bool,
        /// A chunk of its partial result lands; it is the last, of so many words.
        lands: bool,
        finishes: bool,
        last_words: Word<6>,
        /// A cycle ago, every member had room for the chunk that was wanted.
        has_room: bool,
        /// Its patience has run out before any of the result has come.
        is_overdue: bool,
        /// Its members; one is trusted; some are in a round; for one cycle, there is news of them.
        summary: Summary,
        is_trusted: bool,
        is_engaged: bool,
        has_news: bool,
    }

    /// What that tells the group. It is all zeros in a switch with no spine.
    pub struct Downward {
        /// The group has members on other leaves; the set of those has just changed; it can begin there.
        spans: bool,
        has_changed: bool,
        is_free: bool,
        /// The first chunk of the partial result that the spine has no room for.
        limit: Word<9>,
        /// The next chunk of the result that needs room.
        wanted: Word<9>,
        /// One of those lands; it is the last.
        lands: bool,
        finishes: bool,
        /// For one cycle: the reduction ends, for this cause.
        ends: bool,
        cause: Standing,
        /// The spine may have all that it needs of this leaf.
        is_complete: bool,
        ruling: Ruling,
    }
}

/// Begins a reduction when all members have come to the same round, and has each chunk combined once all
/// have brought it and there is room for its result. In a leaf, that may be a partial result for the spine.
///
/// Latency: 1 cycle from the last member to the first batch. Back-pressure: a batch waits for the
/// chain.
#[derive(Default, LogicBlock, Settle)]
pub struct Group {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub is_spine: Signal<In, bool>,
    pub number: Signal<In, Word<3>>,
    pub pins: GroupPins,
    pub contexts: Vec<MembershipSide>,
    pub batch: Source<Batch>,
    /// The step that nears the end of the chain.
    pub landing: Signal<In, Step>,
    pub terms: Signal<Out, Terms>,
    pub upward: Signal<Out, Upward>,
    pub downward: Signal<In, Downward>,
    rounds: GroupRound,
    agreement: Agreement,
    batcher: Batcher,
    landings: Landings,
    verdict: Verdict,
    members: Reg<Word<32>>,
    last_members: Reg<Word<32>>,
    /// A row of bits that follows a change of the members, until all that depends on those stands.
    changing: Reg<Word<4>>,
    /// That has just happened, or a member has greeted.
    has_news: Reg<bool>,
    sources: Reg<Word<32>>,
    audience: Reg<Word<32>>,
    begins: Reg<bool>,
    has_begun: Reg<bool>,
    active: Reg<bool>,
    may_go: Reg<bool>,
    has_room: Reg<bool>,
    has_finished: Reg<bool>,
    has_failed: Reg<bool>,
    every_node: Param<Word<32>>,
    above: Signal<Local, Downward>,
    progress: Signal<Local, Progress>,
    come: Signal<Local, Word<32>>,
    giving: Signal<Local, Word<32>>,
    stocked: Signal<Local, Word<32>>,
    roomy: Signal<Local, Word<32>>,
    deserting: Signal<Local, Word<32>>,
    returning: Signal<Local, Word<32>>,
    withdrawing: Signal<Local, Word<32>>,
    greeters: Signal<Local, Word<32>>,
    barriers: Signal<Local, Word<32>>,
    /// The members that wait in another round than the open one. What ends that one spares them.
    aside: Signal<Local, Word<32>>,
    changes: Signal<Local, bool>,
    /// A leaf has just come, whose branch may yet change the members.
    is_naming: Signal<Local, bool>,
    is_fresh: Signal<Local, bool>,
    may_begin: Signal<Local, bool>,
}

impl Group {
    /// For a reducer with so many links to members.
    pub fn new(config: &Config, ports: usize) -> Self {
        let [members, last_members, sources, audience] = [ports; 4].map(Reg::narrow);
        Self {
            contexts: many(ports),
            rounds: GroupRound::new(ports),
            agreement: Agreement::new(config, ports),
            batcher: Batcher::new(config),
            verdict: Verdict::new(config),
            members,
            last_members,
            sources,
            audience,
            every_node: Param::new(Word::ones(config.ports)),
            ..Self::default()
        }
    }
}

impl Logic for Group {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, members, last_members, changing, has_news, sources, audience);
        dff_setup!(self, clock, begins, has_begun, active, may_go, has_room);
        dff_setup!(self, clock, has_finished, has_failed);
        clock!(self, clock, rounds, agreement, batcher, landings, verdict);
        self.above.next = self.downward.val();

        // The members. A spine's are the leaves that the last to come has named.
        self.come.next = 0.into();
        self.giving.next = 0.into();
        self.stocked.next = 0.into();
        self.roomy.next = 0.into();
        self.deserting.next = 0.into();
        self.returning.next = 0.into();
        self.withdrawing.next = 0.into();
        self.greeters.next = 0.into();
        self.barriers.next = 0.into();
        self.is_fresh.next = false;
        self.is_naming.next = false;
        if !self.is_spine.val() {
            self.members.d.next = self.pins.cfg_members.val() & self.every_node.val();
        }
        for p in 0..self.contexts.len() {
            self.come.next = self.come.val().replace_bit(p, self.contexts[p].waits.val());
            self.giving.next = self.giving.val().replace_bit(p, self.contexts[p].gives.val());
            self.stocked.next = self.stocked.val().replace_bit(p, self.contexts[p].has_chunk.val());
            self.roomy.next = self.roomy.val().replace_bit(p, self.contexts[p].has_room.val());
            self.deserting.next =
                self.deserting.val().replace_bit(p, self.contexts[p].deserts.val());
            self.returning.next =
                self.returning.val().replace_bit(p, self.contexts[p].returns.val());
            self.withdrawing.next =
                self.withdrawing.val().replace_bit(p, self.contexts[p].withdraws.val());
            self.greeters.next = self.greeters.val().replace_bit(p, self.contexts[p].greets.val());
            self.barriers.next =
                self.barriers.val().replace_bit(p, self.contexts[p].is_barrier.val());
            self.is_fresh.next = self.is_fresh.val() || self.contexts[p].is_fresh.val();
            self.rounds.ports[p].next = self.contexts[p].count.val();
            self.agreement.headers[p].next = self.contexts[p].terms.val();
            self.agreement.branches[p].next = self.contexts[p].branch.val();
            if self.is_spine.val() && self.contexts[p].has_joined.val() {
                self.members.d.next = self.contexts[p].leaves.val();
                self.is_naming.next = true;
            }
        }
        self.last_members.d.next = self.members.q.val();
        self.changes.next =
            self.members.q.val() != self.last_members.q.val() || self.above.val().has_changed;
        self.changing.d.next = (self.changing.q.val() << 1) | bits::<4>(self.changes.val());
        self.has_news.d.next =
            self.changes.val() || (self.greeters.val() & self.members.q.val()).any();
        self.pins.waiting.next = self.come.val() & self.members.q.val();
        self.rounds.members.next = self.members.q.val();
        self.rounds.waiting.next = self.pins.waiting.val();
        self.rounds.returning.next = self.returning.val();
        self.rounds.barriers.next = self.barriers.val();
        self.rounds.ruling.next = self.above.val().ruling;
        self.rounds.forgets.next = self.is_fresh.val();
        self.aside.next = self.come.val() & !self.rounds.entered.val();
        self.agreement.members.next = self.members.q.val();
        self.agreement.holds.next = self.active.q.val();

        // The beginning.
        self.may_begin.next = self.rounds.may_begin.val()
            && !self.withdrawing.val().any()
            && !self.is_naming.val()
            && !self.changes.val()
            && !self.changing.q.val().any()
            && (self.above.val().is_free || !self.above.val().spans)
            && !self.begins.q.val()
            && !self.active.q.val()
            && !self.landings.is_in_chain.val()
            && !self.verdict.has_expired.val()
            && !self.verdict.ends.val();
        self.begins.d.next = self.may_begin.val();
        self.has_begun.d.next = self.begins.q.val();
        self.rounds.begins.next = self.begins.q.val();
        if self.begins.q.val() {
            self.sources.d.next = self.giving.val() & self.last_members.q.val();
            self.audience.d.next = self.last_members.q.val();
            self.active.d.next = true;
        }

        // The batches. The terms are judged while the first is in the chain, which is then dropped.
        self.batcher.begins.next = self.may_begin.val();
        self.batcher.is_active.next = self.active.q.val();
        self.batcher.terms.next = self.agreement.terms.val();
        self.batcher.comes_wide.next = self.is_spine.val();
        self.batcher.leaves_wide.next = self.above.val().spans;
        self.batcher.may_go.next = self.may_go.q.val();
        Source::<Batch>::link(&mut self.batch, &mut self.batcher.batch);
        self.has_room.d.next = !(self.audience.q.val() & !self.roomy.val()).any();
        self.may_go.d.next = !(self.audience.q.val() & !self.stocked.val()).any();
        if self.above.val().spans {
            if self.batcher.wanted.val() == self.above.val().limit || !self.sources.q.val().any() {
                self.may_go.d.next = false;
            }
        } else if (self.audience.q.val() & !self.roomy.val()).any() {
            self.may_go.d.next = false;
        }

        self.landings.reset.next = self.reset.val();
        self.landings.group.next = self.number.val();
        self.landings.has_launched.next = self.batcher.has_launched.val();
        self.landings.landing.next = self.landing.val();
        self.progress.next.begins = self.begins.q.val();
        self.progress.next.spans = self.above.val().spans;
        self.progress.next.needed = self.batcher.needed.val();
        self.progress.next.frees = self.landings.frees.val();
        self.progress.next.cause = self.verdict.cause.val();
        self.progress.next.is_cut_off = self.above.val().is_complete;
        if self.above.val().spans {
            self.progress.next.wanted = self.above.val().wanted;
            self.progress.next.lands = self.above.val().lands;
            self.progress.next.finishes = self.above.val().finishes;
        } else {
            self.progress.next.wanted = self.batcher.wanted.val();
            self.progress.next.lands = self.landings.lands.val();
            self.progress.next.finishes = self.landings.finishes.val();
        }

        // The end.
        self.verdict.reset.next = self.reset.val();
        self.verdict.is_spine.next = self.is_spine.val();
        self.verdict.cfg_patience.next = self.pins.cfg_patience.val();
        self.verdict.is_active.next = self.active.q.val();
        self.verdict.begins.next = self.begins.q.val();
        self.verdict.lands.next = self.progress.val().lands;
        self.verdict.finishes.next = self.progress.val().finishes;
        self.verdict.above.next = self.above.val();
        self.verdict.advances.next = self.rounds.advances.val();
        self.verdict.is_idle.next = !self.rounds.entered.val().any();
        self.verdict.disagrees.next = self.agreement.disagrees.val();
        self.verdict.lacks_format.next = self.agreement.lacks_format.val();
        self.verdict.lacks_root.next =
            !self.sources.q.val().any() && self.agreement.terms.val().operator != Operator::Barrier;
        self.verdict.deserts.next =
            (self.deserting.val() & self.members.q.val() & !self.aside.val()).any();
        self.verdict.is_changing.next = self.changing.q.val().any();
        if self.reset.val() || self.verdict.ends.val() || self.progress.val().finishes {
            self.active.d.next = false;
        }
        self.has_finished.d.next = self.active.q.val()
            && self.progress.val().finishes
            && !self.verdict.ends.val()
            && !self.is_spine.val();
        self.has_failed.d.next = !self.is_spine.val()
            && ((self.verdict.ends.val() && self.verdict.cause.val() != Standing::Renumber)
                || self.rounds.gives_up.val());
        self.pins.running.next = self.active.q.val();
        self.pins.stat_reductions.next = self.has_finished.q.val();
        self.pins.stat_failed_reductions.next = self.has_failed.q.val();

        for p in 0..self.contexts.len() {
            self.contexts[p].is_member.next = self.members.q.val().get_bit(p);
            self.contexts[p].progress.next = self.progress.val();
            self.contexts[p].group_count.next = self.rounds.count.val();
            self.contexts[p].ends.next = self.verdict.ends.val() && !self.aside.val().get_bit(p);
            self.contexts[p].is_late.next = self.rounds.late.val().get_bit(p);
            self.contexts[p].is_refused.next = self.rounds.refused.val().get_bit(p);
            self.contexts[p].is_renumbered.next = self.rounds.renumbered.val().get_bit(p);
            self.contexts[p].is_source.next = self.sources.q.val().get_bit(p);
            self.contexts[p].is_audience.next = self.audience.q.val().get_bit(p);
        }

        self.terms.next = self.agreement.terms.val();
        self.upward.next.starts =
            self.has_begun.q.val() && self.active.q.val() && self.above.val().spans;
        self.upward.next.round = self.rounds.count.val().closed;
        self.upward.next.ends = self.verdict.ends.val();
        self.upward.next.gives = self.sources.q.val().any();
        self.upward.next.disagrees = self.agreement.disagrees.val();
        self.upward.next.lacks_format = self.agreement.lacks_format.val();
        self.upward.next.lands = self.landings.lands.val();
        self.upward.next.finishes = self.landings.finishes.val();
        self.upward.next.last_words = self.batcher.last_words.val();
        self.upward.next.has_room = self.has_room.q.val();
        self.upward.next.is_overdue = self.verdict.is_overdue.val();
        self.upward.next.summary = self.rounds.summary.val();
        self.upward.next.is_trusted = self.rounds.count.val().is_trusted;
        self.upward.next.is_engaged = self.active.q.val()
            || ((self.come.val() | self.returning.val()) & self.members.q.val()).any();
        self.upward.next.has_news = self.has_news.q.val();

        if self.reset.val() {
            self.begins.d.next = false;
            self.has_finished.d.next = false;
            self.has_failed.d.next = false;
        }
    }
}
