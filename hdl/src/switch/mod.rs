//! The switch: ports around a scheduler and three crossbars.

mod allocator;
mod bridge;
mod crossbar;
mod eager;
mod port;
mod reducer;
mod remote;
mod reply_crossbar;
mod request_crossbar;
mod scheduler;
mod tier;
mod timers;
mod uplink;
mod voq;

pub use reducer::{GroupPins, ReducerPins, TreePins};
pub use scheduler::{Scheduler, SchedulerPort};
pub use tier::TierPins;

#[doc(hidden)]
pub use bridge::Bridge;
#[doc(hidden)]
pub use reducer::{FloatAdder, GroupRound, PortRound, Reducer};

/// The inner blocks and their constants, for tests, for `edm fit` and for the model.
#[doc(hidden)]
pub mod inner {
    pub use super::allocator::*;
    pub use super::crossbar::*;
    pub use super::eager::*;
    pub use super::port::*;
    pub use super::reducer::inner::*;
    pub use super::remote::*;
    pub use super::reply_crossbar::*;
    pub use super::request_crossbar::*;
    pub use super::scheduler::*;
    pub use super::tier::*;
    pub use super::timers::*;
    pub use super::uplink::*;
    pub use super::voq::*;
}

use crate::Config;
use crate::common::{Replica, many, optional};
use crate::link::{BridgePort, PortPins, ShortTapSide, Shorts};
use crate::prelude::*;
use crate::wire::Short;
use allocator::{Allocator, Pacing};
use crossbar::{CrossbarInput, CrossbarOutput, CrossbarStatus, DataCrossbar, OrderPort};
use port::{Forwarded, SourceRoom, SwitchPort, TargetRoom};
use reducer::ReducerLink;
use remote::{LeafTap, UplinkTap};
use reply_crossbar::{Reply, ReplyCrossbar};
use request_crossbar::{Forwarding, RequestCrossbar};
use scheduler::SIZE_BOUNDS;
use tier::Tier;
use timers::{Timers, Timing, timing_replica};
use voq::VoqPort;

/// The `switch` core. `docs/reference/switch.md` has its pins. Each status output has a bit for each port.
#[derive(Default, LogicBlock, Settle)]
pub struct Switch {
    pub clk: Signal<In, Clock>,
    pub rst: Signal<In, bool>,
    /// Shortest remaining first, and else oldest first. It may change at any time.
    pub cfg_srpt: Signal<In, bool>,
    /// With `bridge`, the exponent of the period in which addresses age.
    pub cfg_ageing: Signal<In, Word<6>>,
    pub link_up: Signal<Out, Word<32>>,
    /// This source has been granted a chunk.
    pub stat_grants: Signal<Out, Word<32>>,
    /// This port sent something that had no grant and no room.
    pub stat_dropped: Signal<Out, Word<32>>,
    pub port: Vec<PortPins>,
    /// With `groups`: each group's settings and state, and the reducer's events.
    pub group: Vec<GroupPins>,
    pub reducer: Vec<ReducerPins>,
    /// With `uplinks`: the switch's place among the tiers; each uplink's PHY, and the number that its far end
    /// greeted with, which is a leaf's own, or 32 plus that of a spine's uplink.
    pub tier: Vec<TierPins>,
    pub uplink: Vec<PortPins>,
    pub uplink_peer: Vec<Signal<Out, Word<10>>>,
    /// With both: the leaves that each group has members on, and the spine that combines those.
    pub cfg_group_leaves: Vec<Signal<In, Word<32>>>,
    pub tree: Vec<TreePins>,
    /// With `management`, one for each port, for the block that reaches its registers.
    pub(crate) management: Vec<ShortTapSide>,
    timers: Timers,
    near: Replica<Timing>,
    ports: Vec<SwitchPort>,
    allocator: Allocator,
    chunks: DataCrossbar,
    requests: RequestCrossbar,
    replies: ReplyCrossbar,
    reduction: Vec<Reducer>,
    bridge: Vec<Bridge>,
    tiers: Vec<Tier>,
    reset: Signal<Local, bool>,
}

pins!(Switch: clk, rst, cfg_srpt, cfg_ageing, link_up, stat_grants, stat_dropped, port, group,
    reducer, tier, uplink, uplink_peer, cfg_group_leaves, tree, management);

impl Switch {
    /// A switch sized by `config`.
    pub fn new(config: &Config) -> Self {
        let reduces = config.groups > 0;
        Self {
            port: many(config.ports),
            group: many(config.groups),
            reducer: many(reduces.into()),
            management: many(if config.management { config.ports } else { 0 }),
            tier: optional(config.uplinks > 0, TierPins::default),
            uplink: many(config.uplinks),
            uplink_peer: many(config.uplinks),
            cfg_group_leaves: many(config.spanning_groups()),
            tree: many((config.spanning_groups() > 0).into()),
            tiers: optional(config.uplinks > 0, || Tier::new(config)),
            timers: Timers::new(config),
            near: timing_replica(config),
            ports: (0..config.ports).map(|port| SwitchPort::new(config, port)).collect(),
            allocator: Allocator::new(config),
            chunks: DataCrossbar::new(config),
            requests: RequestCrossbar::new(config),
            replies: ReplyCrossbar::new(config),
            reduction: optional(reduces, || Reducer::new(config)),
            bridge: optional(config.bridge, || Bridge::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for Switch {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, timers, near, allocator, chunks, replies);
        self.link_up.next = 0.into();
        self.stat_grants.next = 0.into();
        self.stat_dropped.next = 0.into();
        for p in 0..self.port.len() {
            self.link_up.next = self.link_up.val().replace_bit(p, self.ports[p].link_up.val());
            self.stat_grants.next =
                self.stat_grants.val().replace_bit(p, self.allocator.grants[p].val().any());
            self.stat_dropped.next =
                self.stat_dropped.val().replace_bit(p, self.ports[p].dropped.val());
        }
        self.timers.reset.next = self.rst.val();
        self.timers.srpt.next = self.cfg_srpt.val();
        self.timers.links_up.next = self.link_up.val();
        self.near.d.next = self.timers.timing.val();
        self.reset.next = self.near.q.val().reset;
        self.allocator.reset.next = self.reset.val();
        self.allocator.srpt.next = self.near.q.val().srpt;
        self.chunks.reset.next = self.reset.val();
        self.replies.reset.next = self.reset.val();

        for p in 0..self.port.len() {
            self.ports[p].clk.next = self.clk.val();
            self.ports[p].port_number.next = p.into();
            self.ports[p].timing.next = self.timers.timing.val();
            PortPins::link(&mut self.port[p], &mut self.ports[p].pins);

            VoqPort::join(&mut self.ports[p].writes, &mut self.allocator.writes[p]);
            VoqPort::join(&mut self.ports[p].reads, &mut self.allocator.reads[p]);
            for bound in 0..SIZE_BOUNDS {
                self.allocator.writes_within[p * SIZE_BOUNDS + bound].next =
                    self.ports[p].writes_within[bound].val();
                self.allocator.reads_within[p * SIZE_BOUNDS + bound].next =
                    self.ports[p].reads_within[bound].val();
            }
            SourceRoom::join(&mut self.ports[p].source, &mut self.allocator.sources[p]);
            TargetRoom::join(&mut self.ports[p].target, &mut self.allocator.targets[p]);
            Pacing::join(&mut self.ports[p].pacing, &mut self.allocator.pacing[p]);

            self.chunks.grants[p].next = self.allocator.grants[p].val();
            self.chunks.data[p].next = self.ports[p].data.val();
            OrderPort::join(&mut self.ports[p].order, &mut self.chunks.order[p]);
            CrossbarInput::join(&mut self.ports[p].sending, &mut self.chunks.inputs[p]);
            CrossbarOutput::join(&mut self.ports[p].receiving, &mut self.chunks.outputs[p]);
            CrossbarStatus::join(&mut self.ports[p].status, &mut self.chunks.status[p]);

            Forwarding::join(&mut self.ports[p].forwarding, &mut self.requests.inputs[p]);
            Forwarded::join(&mut self.ports[p].forwarded, &mut self.requests.outputs[p]);

            Source::<Reply>::join(&mut self.ports[p].outgoing_replies, &mut self.replies.inputs[p]);
            Source::<Short>::join(
                &mut self.replies.outputs[p],
                &mut self.ports[p].incoming_replies,
            );
        }

        for i in 0..self.reduction.len() {
            self.reduction[i].clk.next = self.clk.val();
            self.reduction[i].rst.next = self.reset.val();
            ReducerPins::link(&mut self.reducer[i], &mut self.reduction[i].pins);
            for g in 0..self.group.len() {
                GroupPins::link(&mut self.group[g], &mut self.reduction[i].group[g]);
            }
            for p in 0..self.port.len() {
                ReducerLink::join(&mut self.reduction[i].link[p], &mut self.ports[p].reducer[i]);
            }
        }
        for i in 0..self.tree.len() {
            TreePins::link(&mut self.tree[i], &mut self.reduction[i].tree[i]);
            self.reduction[i].place[i].is_spine.next = self.tier[i].cfg_is_spine.val();
            self.reduction[i].place[i].tick.next = self.near.q.val().tick;
            for g in 0..self.group.len() {
                self.reduction[i].leaves[g].next = self.cfg_group_leaves[g].val();
            }
            for u in 0..self.uplink.len() {
                ReducerLink::join(&mut self.reduction[i].uplink[u], &mut self.tiers[i].reducer[u]);
                self.reduction[i].reach[u].next = self.tiers[i].taps[u].reach.val();
            }
        }

        for i in 0..self.tiers.len() {
            clock!(self, clk, tiers[i]);
            self.tiers[i].timing.next = self.timers.timing.val();
            TierPins::link(&mut self.tier[i], &mut self.tiers[i].pins);
            for u in 0..self.uplink.len() {
                PortPins::link(&mut self.uplink[u], &mut self.tiers[i].uplink_pins[u]);
                self.uplink_peer[u].next = self.tiers[i].far_numbers[u].val();
            }
            self.stat_grants.next = self.stat_grants.val() | self.tiers[i].granted.val();
            for p in 0..self.port.len() {
                self.requests.ids[p].next = self.tiers[i].ids[p].val();
                self.replies.ids[p].next = self.tiers[i].ids[p].val();
                self.tiers[i].is_shown[p].next = self.allocator.is_shown[p].val();
                LeafTap::join(&mut self.ports[p].leaf[i], &mut self.tiers[i].ports[p]);
                for other in 0..self.port.len() {
                    self.ports[p].ids[other].next = self.tiers[i].ids[other].val();
                }
                for u in 0..self.uplink.len() {
                    UplinkTap::join(&mut self.ports[p].uplinks[u], &mut self.tiers[i].taps[u]);
                }
            }
        }

        for p in 0..self.management.len() {
            ShortTapSide::link(&mut self.management[p], &mut self.ports[p].management[0]);
        }

        for i in 0..self.bridge.len() {
            clock!(self, clk, bridge[i]);
            self.bridge[i].reset.next = self.reset.val();
            self.bridge[i].tick.next = self.near.q.val().tick;
            self.bridge[i].ageing.next = self.cfg_ageing.val();
            for p in 0..self.port.len() {
                BridgePort::join(&mut self.bridge[i].port[p], &mut self.ports[p].frames[i]);
                Shorts::join(&mut self.bridge[i].shorts[p], &mut self.ports[p].frame_credits[i]);
            }
        }
    }
}
