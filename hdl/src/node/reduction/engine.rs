//! A node's reductions on one plane.

use super::fetch_mux::FetchMux;
use super::member::Member;
use crate::Config;
use crate::common::{Stage, Ticker};
use crate::link::reduction::{Job, ReductionEndpoint, Supply, Tap};
use crate::node::ports::{FetchPort, FetchSide};
use crate::node::records::Completion;
use crate::prelude::*;
use crate::wire::{GroupCredit, Terms};

layout! {
    /// A word of a result, as the user is shown it.
    struct Returned {
        valid: bool,
        tag: Word<6>,
        offset: Word<14>,
        strobe: Word<8>,
        data: Word<64>,
    }
}

bus! {
    /// Between a plane's engine and the node's command demux, from the engine's side.
    pub struct ReductionBus / ReductionBusSide {
        /// The groups that have no command, and the one that gets this one, one-hot.
        free: Out = Word<8>,
        starts: In = Word<8>,
        /// The group that a command was taken for in the cycle before, even if it is malformed.
        counts: In = Word<8>,
        tag: In = Word<6>,
        terms: In = Terms,
        /// The tags of the others.
        owned: Out = Word<64>,
        /// As on the read data port.
        rdata_valid: Out = bool,
        rdata_tag: Out = Word<6>,
        rdata_offset: Out = Word<14>,
        rdata_strobe: Out = Word<8>,
        rdata_data: Out = Word<64>,
        finish_valid: Out = bool,
        finish_ready: In = bool,
        finish: Out = Completion,
        /// The user takes the completion of this tag.
        done: In = bool,
        done_tag: In = Word<6>,
        /// A chunk is being sent again.
        repeats: Out = bool,
    }
}

/// A member for each group of one switch, between that plane's link and its native sender and receiver.
///
/// Latency: /MS/ leaves 3 cycles after `starts`. A word of a result is returned as long after it came as
/// read data is, so the two never meet. Back-pressure: the link's and the user's.
#[derive(Default, LogicBlock, Settle)]
pub struct ReductionEngine {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub reduction_bus: ReductionBus,
    pub tap: Tap,
    pub fetch: FetchPort,
    pub native_fetch: FetchSide,
    retry_ticker: Ticker,
    endpoint: ReductionEndpoint,
    fetch_mux: FetchMux,
    member: Vec<Member>,
    word: Stage<Returned>,
    returned: Signal<Local, Returned>,
    free: Signal<Local, Word<8>>,
    owned: Signal<Local, Word<64>>,
    finishing: Signal<Local, bool>,
}

impl ReductionEngine {
    /// For the `groups` of `config`.
    pub fn new(config: &Config) -> Self {
        Self {
            word: Stage::new(config.is_deep()),
            retry_ticker: Ticker::new(config.retry_cycles),
            endpoint: ReductionEndpoint::new(config),
            member: (0..config.groups).map(|_| Member::new(config)).collect(),
            ..Self::default()
        }
    }
}

impl Logic for ReductionEngine {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, retry_ticker, endpoint, fetch_mux, word);
        self.retry_ticker.reset.next = self.reset.val();
        self.endpoint.reset.next = self.reset.val();
        Tap::link(&mut self.tap, &mut self.endpoint.tap);
        self.reduction_bus.repeats.next = self.endpoint.tap.repeats.val();
        self.fetch_mux.reset.next = self.reset.val();
        FetchPort::link(&mut self.fetch, &mut self.fetch_mux.user);
        FetchSide::link(&mut self.native_fetch, &mut self.fetch_mux.native);
        Supply::join(&mut self.endpoint.supply, &mut self.fetch_mux.supply);
        self.endpoint.is_committed.next = self.fetch_mux.is_committed.val();
        self.fetch_mux.bars.next = self.endpoint.bars.val();
        self.fetch_mux.is_lent.next = self.endpoint.is_building.val();

        self.reduction_bus.rdata_valid.next = self.word.q.val().valid;
        self.reduction_bus.rdata_tag.next = self.word.q.val().tag;
        self.reduction_bus.rdata_offset.next = self.word.q.val().offset;
        self.reduction_bus.rdata_strobe.next = self.word.q.val().strobe;
        self.reduction_bus.rdata_data.next = self.word.q.val().data;
        self.returned.next = 0.into();
        self.returned.next.tag = self.member[0].own_tag.val();
        self.returned.next.strobe = self.member[0].lanes.val();
        self.returned.next.offset = self.endpoint.incoming.val().offset;
        self.returned.next.data = self.endpoint.data.val();
        self.free.next = 0.into();
        self.owned.next = 0.into();
        self.finishing.next = false;
        self.reduction_bus.finish.next = self.member[0].finish.data.val();
        for g in 0..self.member.len() {
            clock!(self, clock, member[g]);
            self.member[g].reset.next = self.reset.val();
            self.member[g].retry_tick.next = self.retry_ticker.tick.val();
            self.member[g].tick.next = self.tick.val();
            self.member[g].link_up.next = self.tap.link_up.val();
            self.member[g].node_id.next = self.tap.member.val();
            self.member[g].group.next = g.into();
            self.member[g].starts.next = self.reduction_bus.starts.val().get_bit(g);
            self.member[g].counts.next = self.reduction_bus.counts.val().get_bit(g);
            self.member[g].new_tag.next = self.reduction_bus.tag.val();
            self.member[g].new_terms.next = self.reduction_bus.terms.val();
            self.member[g].done.next = self.reduction_bus.done.val();
            self.member[g].done_tag.next = self.reduction_bus.done_tag.val();
            self.member[g].is_sending.next = self.endpoint.sending.val().get_bit(g);
            self.member[g].incoming.next = self.endpoint.incoming.val();
            self.member[g].hears.next = self.endpoint.heard.val().counts_for.get_bit(g);
            self.member[g].heard.next = self.endpoint.heard.val().credit;
            self.member[g].hears_round.next = self.endpoint.heard.val().round_for.get_bit(g);
            self.member[g].heard_round.next = self.endpoint.heard.val().round;
            Source::<GroupCredit>::join(&mut self.member[g].credit, &mut self.endpoint.credits[g]);
            Source::<Job>::join(&mut self.member[g].job, &mut self.endpoint.jobs[g]);

            self.free.next = self.free.val().replace_bit(g, self.member[g].is_free.val());
            if !self.member[g].is_free.val() {
                self.owned.next =
                    self.owned.val() | (bits::<64>(true) << self.member[g].own_tag.val());
            }
            if self.member[g].shows.val() {
                self.returned.next.valid = !self.reset.val();
                self.returned.next.tag = self.member[g].own_tag.val();
                self.returned.next.strobe = self.member[g].lanes.val();
            }
            self.member[g].finish.ready.next =
                self.reduction_bus.finish_ready.val() && !self.finishing.val();
            if !self.finishing.val() {
                self.reduction_bus.finish.next = self.member[g].finish.data.val();
            }
            self.finishing.next = self.finishing.val() || self.member[g].finish.valid.val();
        }
        self.word.d.next = self.returned.val();
        self.reduction_bus.free.next = self.free.val();
        self.reduction_bus.owned.next = self.owned.val();
        self.reduction_bus.finish_valid.next = self.finishing.val();
    }
}
