//! A node's reductions on one plane.

use super::fetches::Fetches;
use super::member::Member;
use crate::Config;
use crate::common::{Stage, Ticker};
use crate::link::reduction::{Job, Supply, Tap, Terminal};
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
    /// Between a plane's delegate and the node's usher, from the delegate's side.
    pub struct Mandate / MandateSide {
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
pub struct Delegate {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub mandate: Mandate,
    pub tap: Tap,
    pub fetch: FetchPort,
    pub native_fetch: FetchSide,
    beats: Ticker,
    terminal: Terminal,
    fetches: Fetches,
    member: Vec<Member>,
    word: Stage<Returned>,
    returned: Signal<Local, Returned>,
    free: Signal<Local, Word<8>>,
    owned: Signal<Local, Word<64>>,
    finishing: Signal<Local, bool>,
}

impl Delegate {
    /// For the `groups` of `config`.
    pub fn new(config: &Config) -> Self {
        Self {
            word: Stage::new(config.is_deep()),
            beats: Ticker::new(config.retry_cycles),
            terminal: Terminal::new(config, false),
            member: (0..config.groups).map(|_| Member::new(config)).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Delegate {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, beats, terminal, fetches, word);
        self.beats.reset.next = self.reset.val();
        self.terminal.reset.next = self.reset.val();
        Tap::link(&mut self.tap, &mut self.terminal.tap);
        self.mandate.repeats.next = self.terminal.tap.repeats.val();
        self.fetches.reset.next = self.reset.val();
        FetchPort::link(&mut self.fetch, &mut self.fetches.user);
        FetchSide::link(&mut self.native_fetch, &mut self.fetches.native);
        Supply::join(&mut self.terminal.supply, &mut self.fetches.supply);
        self.terminal.is_committed.next = self.fetches.is_committed.val();
        self.fetches.bars.next = self.terminal.bars.val();
        self.fetches.is_lent.next = self.terminal.is_building.val();

        self.mandate.rdata_valid.next = self.word.q.val().valid;
        self.mandate.rdata_tag.next = self.word.q.val().tag;
        self.mandate.rdata_offset.next = self.word.q.val().offset;
        self.mandate.rdata_strobe.next = self.word.q.val().strobe;
        self.mandate.rdata_data.next = self.word.q.val().data;
        self.returned.next = 0.into();
        self.returned.next.tag = self.member[0].own_tag.val();
        self.returned.next.strobe = self.member[0].lanes.val();
        self.returned.next.offset = self.terminal.incoming.val().offset;
        self.returned.next.data = self.terminal.data.val();
        self.free.next = 0.into();
        self.owned.next = 0.into();
        self.finishing.next = false;
        self.mandate.finish.next = self.member[0].finish.data.val();
        for g in 0..self.member.len() {
            clock!(self, clock, member[g]);
            self.member[g].reset.next = self.reset.val();
            self.member[g].beat.next = self.beats.tick.val();
            self.member[g].tick.next = self.tick.val();
            self.member[g].link_up.next = self.tap.link_up.val();
            self.member[g].node_id.next = self.tap.member.val();
            self.member[g].group.next = g.into();
            self.member[g].starts.next = self.mandate.starts.val().get_bit(g);
            self.member[g].counts.next = self.mandate.counts.val().get_bit(g);
            self.member[g].new_tag.next = self.mandate.tag.val();
            self.member[g].new_terms.next = self.mandate.terms.val();
            self.member[g].done.next = self.mandate.done.val();
            self.member[g].done_tag.next = self.mandate.done_tag.val();
            self.member[g].is_sending.next = self.terminal.sending.val().get_bit(g);
            self.member[g].incoming.next = self.terminal.incoming.val();
            self.member[g].hears.next = self.terminal.hearers.val().get_bit(g);
            self.member[g].heard.next = self.terminal.heard.val();
            self.member[g].hears_round.next = self.terminal.round_hearers.val().get_bit(g);
            self.member[g].heard_round.next = self.terminal.heard_round.val();
            Source::<GroupCredit>::join(&mut self.member[g].credit, &mut self.terminal.credits[g]);
            Source::<Job>::join(&mut self.member[g].job, &mut self.terminal.jobs[g]);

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
                self.mandate.finish_ready.val() && !self.finishing.val();
            if !self.finishing.val() {
                self.mandate.finish.next = self.member[g].finish.data.val();
            }
            self.finishing.next = self.finishing.val() || self.member[g].finish.valid.val();
        }
        self.word.d.next = self.returned.val();
        self.mandate.free.next = self.free.val();
        self.mandate.owned.next = self.owned.val();
        self.mandate.finish_valid.next = self.finishing.val();
    }
}
