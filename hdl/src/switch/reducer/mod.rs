//! Reductions in the switch. `docs/design/reducer.md` describes them.

mod agreement;
mod batcher;
mod buffer;
mod chain;
mod chunk_sender;
mod group;
mod group_round;
mod landings;
mod link;
mod member_context;
mod member_credits;
mod member_state;
mod outbox;
mod patience;
mod port;
mod port_round;
mod sequencer;
mod step;
mod tree;
mod verdict;

pub use chain::FloatAdder;
pub use group::GroupPins;
pub use group_round::GroupRound;
pub use link::{Received, Reception, ReducerLink, ReducerLinkSide};
pub use port_round::PortRound;
pub use tree::TreePins;

/// The inner blocks, for tests.
pub mod inner {
    pub use super::agreement::*;
    pub use super::batcher::*;
    pub use super::chain::*;
    pub use super::chunk_sender::*;
    pub use super::group::{Downward, Upward};
    pub use super::link::*;
    pub use super::outbox::*;
    pub use super::patience::*;
    pub use super::sequencer::*;
    pub use super::step::*;
    pub use super::tree::{LeafMember, LinkMux, SpineChoice, SpineSession};
}

use crate::Config;
use crate::common::{Replica, many, optional};
use crate::prelude::*;
use buffer::Stored;
use chain::Chain;
use group::Group;
use member_context::Membership;
use port::ReducerPort;
use sequencer::{Batch, Sequencer};
use tree::{LinkMux, Upstream};

bus! {
    /// The reducer's events, with a bit for each port, or in a spine for each uplink. In a leaf, bit 31 is its spine's.
    pub struct ReducerPins {
        /// A contribution came damaged; a chunk of a result is being sent again.
        stat_crc_errors: Out = Word<32>,
        stat_retransmissions: Out = Word<32>,
    }
}

bus! {
    /// What a reducer needs to know of a switch with uplinks.
    pub struct TreePlace {
        is_spine: In = bool,
        tick: In = bool,
    }
}

constants! {
    /// The bit of the events that belongs to a leaf's link to its spine.
    SPINE_EVENT = 31;
}

/// Combines the vectors of each group's members, and sends each of them the result. All groups share
/// one chain, which passes the ports in rising order, so the order of arrival changes no bit. A leaf sends its spine a
/// partial result, and its members what comes back; a spine's members are its leaves. It holds only wiring.
///
/// Latency: the /MS/ of a result leaves 5 cycles for each port, and about a dozen more, after the /MT/ of the last
/// contribution has come. One wide word of every member a cycle. Back-pressure: by grants, in both directions.
#[derive(Default, LogicBlock, Settle)]
pub struct Reducer {
    pub clk: Signal<In, Clock>,
    pub rst: Signal<In, bool>,
    pub group: Vec<GroupPins>,
    pub pins: ReducerPins,
    pub link: Vec<ReducerLink>,
    /// With `uplinks`: the switch's place, and each group's leaves; each uplink, and the leaves that it reaches.
    pub place: Vec<TreePlace>,
    pub tree: Vec<TreePins>,
    pub leaves: Vec<Signal<In, Word<32>>>,
    pub uplink: Vec<ReducerLink>,
    pub reach: Vec<Signal<In, Word<32>>>,
    port: Vec<ReducerPort>,
    control: Vec<Group>,
    sequencer: Sequencer,
    chain: Chain,
    links: Vec<LinkMux>,
    upstream: Vec<Upstream>,
    /// Each port has its own copy of the reset, and the rest share one.
    resets: Vec<Replica<bool>>,
    reset: Replica<bool>,
    is_spine: Reg<bool>,
    result: Reg<Stored>,
    crc_errors: Reg<Word<32>>,
    repeats: Reg<Word<32>>,
    has_uplinks: Param<bool>,
    damaged: Signal<Local, Word<32>>,
    repeating: Signal<Local, Word<32>>,
}

impl Reducer {
    /// A reducer for the `ports`, the `uplinks` and the `groups` of `config`.
    ///
    /// # Panics
    /// If that has no groups.
    pub fn new(config: &Config) -> Self {
        assert!(config.groups > 0, "a reducer needs `groups`");
        let (ports, has_uplinks) = (config.reducer_ports(), config.uplinks > 0);
        let port = |number| ReducerPort::new(config, number < config.leaf_ports());
        Self {
            group: many(config.groups),
            link: many(config.ports),
            place: many(has_uplinks.into()),
            tree: many(has_uplinks.into()),
            leaves: many(config.spanning_groups()),
            uplink: many(config.uplinks),
            reach: many(config.uplinks),
            port: (0..ports).map(port).collect(),
            control: (0..config.groups).map(|_| Group::new(config, ports)).collect(),
            sequencer: Sequencer::new(config),
            chain: Chain::new(config, ports),
            links: optional(has_uplinks, || LinkMux::new(config)),
            upstream: optional(has_uplinks, || Upstream::new(config)),
            resets: (0..ports).map(|_| Replica::new(true, 1)).collect(),
            reset: Replica::new(true, 1),
            has_uplinks: Param::new(has_uplinks),
            ..Self::default()
        }
    }
}

impl Logic for Reducer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clk, is_spine, result, crc_errors, repeats);
        clock!(self, clk, sequencer, chain, reset);
        self.reset.d.next = self.rst.val();
        self.is_spine.d.next = self.has_uplinks.val() && self.place[0].is_spine.val();
        self.sequencer.reset.next = self.reset.q.val();
        self.chain.reset.next = self.reset.q.val();
        self.chain.step.next = self.sequencer.step.val();
        self.result.d.next.valid = self.chain.result_step.val().valid;
        self.result.d.next.group = self.chain.result_step.val().place.group;
        self.result.d.next.offset = self.chain.result_step.val().place.write_offset;
        self.result.d.next.data = self.chain.result.val();

        self.damaged.next = 0.into();
        self.repeating.next = 0.into();
        for p in 0..self.port.len() {
            clock!(self, clk, port[p], resets[p]);
            self.resets[p].d.next = self.rst.val();
            self.port[p].reset.next = self.resets[p].q.val();
            self.port[p].is_spine.next = self.has_uplinks.val() && self.is_spine.q.val();
            if self.has_uplinks.val() {
                ReducerLink::join(&mut self.port[p].link, &mut self.links[0].members[p]);
                self.port[p].from_spine.next = self.upstream[0].from_spine.val();
            } else {
                ReducerLink::link(&mut self.link[p], &mut self.port[p].link);
                self.port[p].from_spine.next = 0.into();
            }
            self.port[p].step.next = self.chain.reads[p].val();
            self.chain.is_source[p].next = self.port[p].is_source.val();
            self.chain.words[p].next = self.port[p].word.val();
            self.port[p].result.next = self.result.q.val();
            self.damaged.next = self.damaged.val().replace_bit(p, self.port[p].crc_error.val());
            self.repeating.next = self.repeating.val().replace_bit(p, self.port[p].repeats.val());
        }
        for g in 0..self.control.len() {
            clock!(self, clk, control[g]);
            self.control[g].reset.next = self.reset.q.val();
            self.control[g].is_spine.next = self.has_uplinks.val() && self.is_spine.q.val();
            self.control[g].number.next = g.into();
            self.control[g].landing.next = self.chain.landing.val();
            GroupPins::link(&mut self.group[g], &mut self.control[g].pins);
            Source::<Batch>::join(&mut self.control[g].batch, &mut self.sequencer.batches[g]);
            for p in 0..self.port.len() {
                Membership::join(&mut self.port[p].contexts[g], &mut self.control[g].contexts[p]);
            }
            if self.has_uplinks.val() {
                self.control[g].downward.next = self.upstream[0].downward[g].val();
            } else {
                self.control[g].downward.next = 0.into();
            }
        }

        for i in 0..self.upstream.len() {
            clock!(self, clk, links[i], upstream[i]);
            self.links[i].is_spine.next = self.is_spine.q.val();
            self.links[i].chosen.next = self.upstream[i].chosen.val();
            for p in 0..self.link.len() {
                ReducerLink::link(&mut self.link[p], &mut self.links[i].ports[p]);
            }
            for u in 0..self.uplink.len() {
                ReducerLink::link(&mut self.uplink[u], &mut self.links[i].uplinks[u]);
                self.upstream[i].reach[u].next = self.reach[u].val();
            }
            ReducerLink::join(&mut self.upstream[i].link, &mut self.links[i].to_spine);
            self.upstream[i].reset.next = self.reset.q.val();
            self.upstream[i].tick.next = self.place[i].tick.val();
            self.upstream[i].is_spine.next = self.is_spine.q.val();
            self.upstream[i].partial.next = self.result.q.val();
            self.tree[i].uplink.next = self.upstream[i].chosen.val();
            for g in 0..self.control.len() {
                self.upstream[i].leaves[g].next = self.leaves[g].val();
                self.upstream[i].terms[g].next = self.control[g].terms.val();
                self.upstream[i].upward[g].next = self.control[g].upward.val();
            }
            self.damaged.next =
                self.damaged.val().replace_bit(SPINE_EVENT, self.upstream[i].crc_error.val());
            self.repeating.next =
                self.repeating.val().replace_bit(SPINE_EVENT, self.upstream[i].repeats.val());
        }
        self.crc_errors.d.next = self.damaged.val();
        self.repeats.d.next = self.repeating.val();
        self.pins.stat_crc_errors.next = self.crc_errors.q.val();
        self.pins.stat_retransmissions.next = self.repeats.q.val();
    }
}
