//! One port's place in one group.

use super::chunk_sender::ChunkJob;
use super::group_round::GroupCount;
use super::member_credits::MemberCredits;
use super::member_state::MemberState;
use super::outbox::Outbox;
use super::port_round::{PortCount, PortRound};
use crate::Config;
use crate::link::reduction::{Heard, Incoming, Share, VectorRx};
use crate::prelude::*;
use crate::wire::{
    Branch, Chunking, Element, GroupCredit, LeafGreeting, Operator, Remark, Standing, Terms,
};

layout! {
    /// What a group tells all its members' contexts. But for `spans` and `is_cut_off`, each flag lasts one cycle.
    pub struct Progress {
        /// All members have come; their result will come from the spine.
        begins: bool,
        spans: bool,
        /// The next chunk of the contributions that is needed, and of the result that needs room.
        needed: Word<9>,
        wanted: Word<9>,
        /// A chunk of the contributions is done with.
        frees: bool,
        /// One of the result is on its way into the buffer; it is the last.
        lands: bool,
        finishes: bool,
        /// Why a reduction ends, if one does, and whether others may have its result.
        cause: Standing,
        is_cut_off: bool,
    }
}

bus! {
    /// Between a member's context and its group, from the member's side.
    pub struct Membership / MembershipSide {
        is_member: In = bool,
        /// It has a first chunk, and its reduction has not begun; that chunk came in the cycle before.
        waits: Out = bool,
        has_joined: Out = bool,
        /// Its headers. They stand from a cycle before it waits. A node's branch is zero.
        terms: Out = Terms,
        branch: Out = Branch,
        leaves: Out = Word<32>,
        gives: Out = bool,
        is_barrier: Out = bool,
        /// It is to bring its reduction again, with a new number; it is a leaf that has asked for that.
        returns: Out = bool,
        withdraws: Out = bool,
        count: Out = PortCount,
        group_count: In = GroupCount,
        /// The member has left in the middle; greets; is a leaf that does so on coming to this spine.
        deserts: Out = bool,
        greets: Out = bool,
        is_fresh: Out = bool,
        progress: In = Progress,
        /// A cycle ago, it had the chunk that was needed, and its member had granted the one that was wanted.
        has_chunk: Out = bool,
        has_room: Out = bool,
        /// Its reduction ends: for the group's cause, or as [`GroupRound`](super::GroupRound) says.
        ends: In = bool,
        is_late: In = bool,
        is_refused: In = bool,
        is_renumbered: In = bool,
        /// For as long as the group has words in the chain: this port gives some, and gets the result.
        is_source: In = bool,
        is_audience: In = bool,
    }
}

/// Follows one member's reductions in one group: counts and grants its contribution, and sends it the
/// result until it brings its next. A chunk 0 with a new serial starts a reduction.
///
/// Latency: 1 cycle from a chunk's end to `waits`, and 2 from `lands` to a job. It has no timer, as the
/// member probes. Back-pressure: by its credits. A chunk that is out of turn or past the grant is dropped.
#[derive(Default, LogicBlock, Settle)]
pub struct MemberContext {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub is_spine: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub member: Signal<In, Word<10>>,
    pub group: Signal<In, Word<3>>,
    pub incoming: Signal<In, Incoming>,
    pub header: Signal<In, Terms>,
    pub second_header: Signal<In, Branch>,
    /// The open chunk's words are to be stored.
    pub is_taking: Signal<Out, bool>,
    pub heard: Signal<In, Heard>,
    pub credit: Source<GroupCredit>,
    pub job: Source<ChunkJob>,
    /// Its latest result is the spine's.
    pub spans: Signal<Out, bool>,
    pub membership: Membership,
    round: PortRound,
    vector_rx: VectorRx,
    outbox: Outbox,
    credits: MemberCredits,
    share: Share,
    granting: Chunking,
    state: MemberState,
    spanning: Reg<bool>,
    /// The open chunk starts a reduction; one has just started.
    is_first: Reg<bool>,
    has_joined: Reg<bool>,
    serial: Reg<Word<3>>,
    terms: Reg<Terms>,
    branch: Reg<Branch>,
    gives: Reg<bool>,
    is_barrier: Reg<bool>,
    last_words: Reg<Word<6>>,
    /// The contribution's chunks that have come, and the first that is not granted, which may be past its end.
    received: Reg<Word<9>>,
    limit: Reg<Word<9>>,
    has_more: Reg<bool>,
    /// The result's first chunk that is not granted.
    granted: Reg<Word<9>>,
    has_chunk: Reg<bool>,
    has_room: Reg<bool>,
    /// What the credit of the cycle before asked for.
    rewinds: Reg<bool>,
    rewind_to: Reg<Word<9>>,
    /// The member has greeted; has done so with its count.
    is_greeted: Reg<bool>,
    has_resumed: Reg<bool>,
    /// The member has greeted, or has lost its link.
    is_gone: Reg<bool>,
    window: Param<Word<9>>,
    last_word: Param<Word<6>>,
    every_leaf: Param<Word<32>>,
    told: Signal<Local, GroupCredit>,
    progress: Signal<Local, Progress>,
    greeting: Signal<Local, LeafGreeting>,
    joins: Signal<Local, bool>,
    hears: Signal<Local, bool>,
    hears_round: Signal<Local, bool>,
    is_asked: Signal<Local, bool>,
    is_told: Signal<Local, bool>,
}

impl MemberContext {
    pub fn new(config: &Config) -> Self {
        Self {
            outbox: Outbox::new(config),
            credits: MemberCredits::new(config),
            granting: Chunking::new(config),
            window: Param::new(config.group_window),
            last_word: Param::new(config.chunk_words() - 1),
            every_leaf: Param::new(Word::ones(config.uplinks)),
            ..Self::default()
        }
    }
}

impl Logic for MemberContext {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, spanning, is_first, has_joined, serial, terms, branch, gives);
        dff_setup!(self, clock, is_barrier, last_words, received, limit, has_more, granted);
        dff_setup!(self, clock, has_chunk, has_room, rewinds, rewind_to, is_greeted);
        dff_setup!(self, clock, has_resumed, is_gone);
        clock!(self, clock, state, round, vector_rx, outbox, credits);
        self.progress.next = self.membership.progress.val();

        // What the member says.
        self.told.next = self.heard.val().credit;
        self.hears.next = self.heard.val().counts_for.get_bit(self.group.val());
        self.hears_round.next = self.heard.val().round_for.get_bit(self.group.val());
        self.is_asked.next = self.hears.val() && self.told.val().remark == Remark::Hello;
        self.is_told.next = self.hears.val()
            && self.told.val().remark != Remark::Hello
            && self.told.val().serial == self.serial.q.val();
        self.is_greeted.d.next = self.is_asked.val() || self.hears_round.val();
        self.has_resumed.d.next = self.hears_round.val();
        self.is_gone.d.next = self.is_asked.val() || self.hears_round.val() || !self.link_up.val();
        self.rewinds.d.next = self.is_told.val() && self.told.val().remark != Remark::Count;
        self.rewind_to.d.next = self.told.val().count;
        if self.is_told.val() {
            self.granted.d.next = self.told.val().limit;
        }
        self.greeting.next = 0.into();
        if self.is_spine.val() {
            self.greeting.next = self.told.val().serial.into();
        }

        // The contribution. Until a new one's first CRC holds, the last result can still be sent again.
        self.vector_rx.reset.next = self.reset.val() || self.is_gone.q.val();
        self.vector_rx.incoming.next = self.incoming.val();
        self.vector_rx.is_meant.next = self.incoming.val().group == bits::<10>(self.group.val())
            && (self.incoming.val().serial == self.serial.q.val()) == self.state.is_busy.val();
        self.vector_rx.expected.next = 0.into();
        if self.state.is_busy.val() {
            self.vector_rx.expected.next = self.received.q.val();
        }
        self.vector_rx.fits.next =
            !self.state.is_busy.val() || self.received.q.val() != self.limit.q.val();
        self.is_taking.next = self.vector_rx.is_taking.val();
        if self.incoming.val().opened {
            self.is_first.d.next = !self.state.is_busy.val();
        }
        self.joins.next = self.vector_rx.gains.val() && self.is_first.q.val();
        self.has_joined.d.next = self.joins.val();
        if self.vector_rx.gains.val() {
            self.received.d.next = self.received.q.val() + 1;
        }
        if self.progress.val().frees && self.state.runs.val() {
            self.limit.d.next = self.limit.q.val() + 1;
        }
        if self.joins.val() {
            self.serial.d.next = self.incoming.val().serial;
            self.received.d.next = 1.into();
            self.limit.d.next = self.window.val();
            self.granted.d.next = self.window.val();
        }

        // The headers don't wait for the CRC, so that the group is ready when that holds.
        if !self.state.is_busy.val() {
            self.terms.d.next = self.header.val();
            self.terms.d.next.reserved = 0.into();
            self.branch.d.next = 0.into();
            if self.is_spine.val() {
                self.branch.d.next = self.second_header.val();
                self.branch.d.next.leaves = self.second_header.val().leaves & self.every_leaf.val();
                self.branch.d.next.reserved = 0.into();
            }
        }
        self.share.terms.next = self.terms.q.val();
        self.share.member.next = self.member.val();
        self.gives.d.next = self.share.gives.val();
        if self.is_spine.val() {
            self.gives.d.next = self.branch.q.val().gives;
        }
        self.is_barrier.d.next = self.terms.q.val().operator == Operator::Barrier;
        self.granting.span.next = self.share.span.val();
        self.granting.chunk.next = bits::<11>(self.limit.q.val());
        self.has_more.d.next = !self.granting.beyond.val()
            || (self.is_spine.val() && self.terms.q.val().element == Element::Narrow);

        // The result.
        if self.state.waits.val() {
            self.last_words.d.next = (bits::<6>(self.share.span.val()) & self.last_word.val()) + 1;
            self.spanning.d.next = self.progress.val().spans;
        }
        self.spans.next = self.spanning.q.val();
        self.outbox.restart.next = self.reset.val() || self.state.waits.val();
        self.outbox.is_open.next = self.state.has_result.val();
        self.outbox.serial.next = self.serial.q.val();
        self.outbox.lands.next = self.progress.val().lands && self.state.runs.val();
        self.outbox.finishes.next = self.progress.val().finishes;
        self.outbox.last_words.next = self.last_words.q.val();
        self.outbox.rewind.next = self.rewinds.q.val();
        self.outbox.rewind_to.next = self.rewind_to.q.val();
        Source::<ChunkJob>::link(&mut self.job, &mut self.outbox.job);

        // The round. A leaf that comes to a spine names itself as a member.
        self.round.is_member.next = self.membership.is_member.val()
            || (self.is_spine.val()
                && (self.vector_rx.is_taking.val()
                    || self.has_joined.q.val()
                    || self.state.is_busy.val()));
        self.round.group.next = self.membership.group_count.val();
        // One that has gone is busy for a cycle more, and must not take up the group's trust again.
        self.round.is_busy.next = self.state.is_busy.val() && !self.is_gone.q.val();
        self.round.joins.next = self.joins.val();
        self.round.stamp.next = self.header.val().reserved.into();
        self.round.renumbers.next = self.membership.is_renumbered.val()
            || (self.membership.ends.val()
                && self.state.runs.val()
                && self.progress.val().cause == Standing::Renumber);
        self.round.leaves.next = self.reset.val() || self.is_asked.val() || !self.link_up.val();
        self.round.greets.next = self.hears_round.val();
        self.round.at_reset.next = self.heard.val().round;
        self.round.greeting.next = self.greeting.val();

        // The group.
        self.has_chunk.d.next =
            self.received.q.val() != self.progress.val().needed || !self.membership.is_source.val();
        self.has_room.d.next = self.granted.q.val() != self.progress.val().wanted;
        self.membership.has_chunk.next = self.has_chunk.q.val();
        self.membership.has_room.next = self.has_room.q.val();
        self.membership.waits.next = self.state.waits.val();
        self.membership.has_joined.next = self.has_joined.q.val();
        self.membership.terms.next = self.terms.q.val();
        self.membership.branch.next = self.branch.q.val();
        self.membership.leaves.next = self.branch.q.val().leaves;
        self.membership.gives.next = self.gives.q.val();
        self.membership.is_barrier.next = self.is_barrier.q.val();
        self.membership.count.next = self.round.count.val();
        self.membership.returns.next = self.state.standing.val() == Standing::Renumber;
        self.membership.withdraws.next = self.state.withdraws.val();
        self.membership.deserts.next = self.state.is_busy.val() && self.is_gone.q.val();
        self.membership.greets.next = self.is_greeted.q.val();
        self.membership.is_fresh.next = self.hears_round.val() && self.greeting.val().is_fresh;

        // How the reduction stands.
        self.state.is_spine.next = self.is_spine.val();
        self.state.is_member.next = self.membership.is_member.val();
        self.state.progress.next = self.progress.val();
        self.state.joins.next = self.joins.val();
        self.state.is_foreign.next = self.round.is_foreign.val();
        self.state.hears_withdrawal.next =
            self.is_told.val() && self.told.val().standing == Standing::Absent;
        // The rounds take a cycle to see whether one that has just come is in the round that ends.
        self.state.ends.next = self.membership.ends.val() && !self.has_joined.q.val();
        self.state.is_late.next = self.membership.is_late.val();
        self.state.is_refused.next = self.membership.is_refused.val();
        self.state.is_renumbered.next = self.membership.is_renumbered.val();
        self.state.is_gone.next = self.reset.val() || self.is_gone.q.val();
        self.credits.reset.next = self.reset.val();
        self.credits.occasions.next.resume = self.is_asked.val();
        self.credits.occasions.next.welcome = self.has_resumed.q.val();
        self.credits.occasions.next.again = self.vector_rx.complains.val()
            || (self.hears.val() && self.told.val().remark == Remark::Probe);
        self.credits.occasions.next.count = self.state.has_stopped.val()
            || (self.progress.val().frees
                && self.state.runs.val()
                && self.membership.is_source.val()
                && self.has_more.q.val());
        self.credits.state.next = 0.into();
        self.credits.state.next.group = self.group.val();
        self.credits.state.next.serial = self.serial.q.val();
        self.credits.state.next.limit = self.limit.q.val();
        self.credits.state.next.count = self.received.q.val();
        self.credits.state.next.standing = self.state.standing.val();
        self.credits.is_cut_off.next = self.state.is_cut_off.val();
        self.credits.count.next = self.round.count.val();
        self.credits.group_count.next = self.membership.group_count.val();
        Source::<GroupCredit>::link(&mut self.credit, &mut self.credits.credit);
    }
}
