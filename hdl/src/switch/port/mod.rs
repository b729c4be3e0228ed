//! One port of the switch.

mod beat_queue;
mod demands;
mod egress;
mod gap_monitor;
mod grant_queue;
mod grant_table;
mod head_tracker;
mod ingress;
mod ingress_buffer;
mod ingress_reader;
mod input_arbiter;
mod parser;
mod remote_heads;
mod reply_queue;
mod request_store;
mod target_credits;

pub use beat_queue::BeatQueue;
pub use egress::{Egress, egress_limit};
pub use gap_monitor::{GapMonitor, STALL_EXPONENT};
pub use grant_queue::{ForwardedSide, GrantQueue, RemoteGrants, RemoteGrantsSide};
pub use grant_table::{GrantTable, Granted};
pub use head_tracker::{HeadTracker, Offer};
pub use ingress::{Ingress, SourceRoom, SourceRoomSide};
pub use ingress_buffer::{BufferRead, IngressBuffer, Slot};
pub use ingress_reader::IngressReader;
pub use input_arbiter::{EagerOffer, InputArbiter};
pub use parser::{Parsed, Parser};
pub use remote_heads::{RemoteHeads, RemoteTickets, RemoteTicketsSide};
pub use reply_queue::{REPLY_THRESHOLD, ReplyQueue, reply_depth};
pub use request_store::RequestStore;
pub use target_credits::{PLENTY, TargetCredits, TargetRoom, TargetRoomSide};

pub(super) use grant_queue::Forwarded;

use super::allocator::Pacing;
use super::crossbar::{CrossbarInput, CrossbarOutput, CrossbarStatus, OrderPort};
use super::eager::EagerCredits;
use super::reducer::{Reception, ReducerLinkSide};
use super::remote::{LeafTap, RemotePort, UplinkTap};
use super::reply_crossbar::Reply;
use super::request_crossbar::Forwarding;
use super::scheduler::SIZE_BOUNDS;
use super::timers::{Timing, timing_replica};
use super::voq::VoqPort;
use crate::Config;
use crate::common::{Replica, Stage, many, optional};
use crate::link::{BridgePins, Phy, PortPins, ShortTapSide, ShortsSide, TxArbiter};
use crate::prelude::*;
use crate::wire::{Beat, LaneDownReason, LinkRole, Short};
use demands::Demands;

constants! {
    /// The clients of the transmit arbiter's one-block messages, most urgent first. The reducer,
    /// the other leaves and management follow them.
    GRANT_CLIENT = 0;
    CREDIT_CLIENT = 1;
    REPLY_CLIENT = 2;
    EAGER_CLIENT = 3;
    /// Those of its messages. The other leaves come last.
    REQUEST_CLIENT = 0;
    CHUNK_CLIENT = 1;
    RESULT_CLIENT = 2;
}

/// A PHY, and all that the switch keeps for the node on it. It holds only wiring.
///
/// What is received goes through the parser to one of its clients: the demands, the ingress, the
/// credits or the replies. What is sent comes through the transmit arbiter.
#[derive(Default, LogicBlock, Settle)]
pub struct SwitchPort {
    pub clk: Signal<In, Clock>,
    pub port_number: Signal<In, Word<10>>,
    /// The switch's reset, timers and links. A deep port registers them.
    pub timing: Signal<In, Timing>,
    pub pins: PortPins,
    pub link_up: Signal<Out, bool>,
    /// The node sent something that had no grant and no room.
    pub dropped: Signal<Out, bool>,
    // To the allocator.
    pub writes: VoqPort,
    pub reads: VoqPort,
    pub writes_within: Vec<Signal<Out, Word<32>>>,
    pub reads_within: Vec<Signal<Out, Word<32>>>,
    pub source: SourceRoom,
    pub target: TargetRoom,
    pub pacing: Pacing,
    // To the crossbars.
    pub order: OrderPort,
    pub sending: CrossbarInput,
    pub data: Signal<Out, Word<64>>,
    pub receiving: CrossbarOutput,
    pub status: CrossbarStatus,
    pub forwarding: Forwarding,
    pub forwarded: Forwarded,
    pub outgoing_replies: Source<Reply>,
    pub incoming_replies: Sink<Short>,
    // To the reducer, management and the bridge, if there are those.
    pub reducer: Vec<ReducerLinkSide>,
    pub management: Vec<ShortTapSide>,
    pub frames: Vec<BridgePins>,
    pub frame_credits: Vec<ShortsSide>,
    // To the rest of a leaf, if the switch has uplinks.
    pub ids: Vec<Signal<In, Word<10>>>,
    pub leaf: Vec<LeafTap>,
    pub uplinks: Vec<UplinkTap>,

    near: Replica<Timing>,
    /// The PHY has its own copy of the reset, which takes part in its choice of a block.
    phy_reset: Replica<bool>,
    up: Stage<bool>,
    drops: Stage<Word<3>>,
    phy: Phy,
    parser: Parser,
    gaps: GapMonitor,
    demands: Demands,
    ingress: Ingress,
    eager: Vec<EagerCredits>,
    credits: TargetCredits,
    replies: ReplyQueue,
    egress: Egress,
    reception: Vec<Reception>,
    remote: Vec<RemotePort>,
    arbiter: TxArbiter,
    has_uplinks: Param<bool>,
    /// The transmit arbiter's clients that carry write chunks.
    writers: Param<Word<32>>,
    reset: Signal<Local, bool>,
    /// The one-block message that the PHY is offered, and whether the arbiter's is taken.
    short_valid: Signal<Local, bool>,
    short: Signal<Local, Short>,
    short_ready: Signal<Local, bool>,
    is_wanted: Signal<Local, bool>,
}

impl SwitchPort {
    /// The port of this number.
    pub fn new(config: &Config, number: usize) -> Self {
        let [eager, reduces, is_tiered, manages] =
            [config.eager, config.groups > 0, config.uplinks > 0, config.management]
                .map(usize::from);
        let shorts = EAGER_CLIENT + eager + reduces + is_tiered + manages;
        let phy = if config.bridge { Phy::without_mac } else { Phy::with_role };
        Self {
            writes_within: many(SIZE_BOUNDS),
            reads_within: many(SIZE_BOUNDS),
            reducer: many(reduces),
            reception: many(reduces),
            management: many(config.management.into()),
            frames: many(config.bridge.into()),
            frame_credits: many(config.bridge.into()),
            near: timing_replica(config),
            phy_reset: Replica::new(config.is_deep(), 1),
            up: Stage::new(config.is_deep()),
            drops: Stage::new(config.is_deep()),
            phy: phy(config, LinkRole::Switch),
            parser: Parser::new(config),
            demands: Demands::new(config),
            ingress: Ingress::new(config),
            eager: optional(config.eager, || EagerCredits::new(config)),
            credits: TargetCredits::new(config),
            replies: ReplyQueue::new(config),
            egress: Egress::new(config),
            ids: many(config.leaf_ports()),
            leaf: many(is_tiered),
            uplinks: many(config.uplinks),
            remote: optional(config.uplinks > 0, || RemotePort::new(config, number)),
            arbiter: TxArbiter::new(shorts, RESULT_CLIENT + reduces + is_tiered),
            has_uplinks: Param::new(config.uplinks > 0),
            writers: Param::new(1 << CHUNK_CLIENT | is_tiered << (RESULT_CLIENT + reduces)),
            ..Self::default()
        }
    }
}

impl Logic for SwitchPort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, near, up, drops, parser, gaps, demands, ingress, credits, replies);
        clock!(self, clk, phy_reset, egress, arbiter);
        self.near.d.next = self.timing.val();
        self.reset.next = self.near.q.val().reset;

        // The link.
        self.phy.clk.next = self.clk.val();
        self.phy_reset.d.next = self.timing.val().reset;
        self.phy.rst.next = self.phy_reset.q.val();
        PortPins::link(&mut self.pins, &mut self.phy.pins);
        if self.has_uplinks.val() {
            self.phy.lane.port_number.next = self.leaf[0].own_id.val();
            // A spine has no nodes.
            if self.leaf[0].is_spine.val() {
                self.phy.admission[0].refusal.next = LaneDownReason::Role;
            } else {
                self.phy.admission[0].refusal.next = LaneDownReason::Up;
            }
        } else {
            self.phy.lane.port_number.next = self.port_number.val();
        }
        self.phy.lane.tick.next = self.near.q.val().tick;
        self.up.d.next = self.phy.lane.up.val();
        self.link_up.next = self.phy.lane.up.val();

        self.parser.links_up.next = self.near.q.val().links_up;
        self.parser.rx_beat_valid.next = self.phy.lane.rx_message_valid.val();
        self.parser.rx_beat.next = self.phy.lane.rx_message.val();
        self.parser.rx_short_valid.next = self.phy.lane.rx_short_valid.val();
        self.parser.rx_short.next = self.phy.lane.rx_short.val();

        self.gaps.reset.next = self.reset.val();
        self.gaps.parsed.next = self.parser.parsed.val();
        self.gaps.beat.next = self.parser.beat.val();
        self.pacing.source_stalled.next = self.gaps.lost_cycle.val()
            || (self.has_uplinks.val() && self.remote[0].port.took_cable.val());

        // Demands, and their grants.
        self.demands.reset.next = self.reset.val();
        self.demands.link_up.next = self.up.q.val();
        self.demands.links_up.next = self.near.q.val().links_up;
        self.demands.srpt.next = self.near.q.val().srpt;
        self.demands.turn.next = self.near.q.val().turn;
        self.demands.parsed.next = self.parser.parsed.val();
        self.demands.beat.next = self.parser.beat.val();
        self.demands.demand.next = self.parser.demand.val();
        VoqPort::link(&mut self.writes, &mut self.demands.writes);
        VoqPort::link(&mut self.reads, &mut self.demands.reads);
        for bound in 0..SIZE_BOUNDS {
            self.writes_within[bound].next = self.demands.writes_within[bound].val();
            self.reads_within[bound].next = self.demands.reads_within[bound].val();
        }
        Forwarding::link(&mut self.forwarding, &mut self.demands.forwarding);
        Forwarded::link(&mut self.forwarded, &mut self.demands.forwarded);
        self.pacing.booked.next = self.demands.booking.val().valid;
        self.pacing.blocks.next = self.demands.booking.val().blocks;
        self.pacing.long.next = self.demands.booking.val().long;

        // Chunks, in and out.
        self.ingress.reset.next = self.reset.val();
        if self.has_uplinks.val() {
            self.ingress.port_number.next = self.leaf[0].own_id.val();
        } else {
            self.ingress.port_number.next = self.port_number.val();
        }
        self.ingress.link_up.next = self.up.q.val();
        self.ingress.links_up.next = self.near.q.val().links_up;
        self.ingress.tick.next = self.near.q.val().tick;
        self.ingress.rx_beat.next = self.phy.lane.rx_message.val();
        self.ingress.parsed.next = self.parser.parsed.val();
        self.ingress.beat.next = self.parser.beat.val();
        self.ingress.demand.next = self.parser.demand.val();
        self.ingress.credit_valid.next = self.credits.credit_valid.val();
        self.ingress.credit.next = self.credits.credit.val();
        self.ingress.is_stalled.next = self.gaps.is_stalled.val();
        if self.has_uplinks.val() {
            SourceRoom::link(&mut self.source, &mut self.remote[0].source);
            SourceRoom::join(&mut self.ingress.room, &mut self.remote[0].table);
        } else {
            SourceRoom::link(&mut self.source, &mut self.ingress.room);
        }
        OrderPort::link(&mut self.order, &mut self.ingress.order);
        CrossbarInput::link(&mut self.sending, &mut self.ingress.crossbar);
        self.data.next = self.ingress.data.val();

        self.egress.reset.next = self.reset.val();
        self.egress.is_preempted.next = self.arbiter.short.valid.val()
            || (self.arbiter.selected.val() & !(bits::<32>(true) << CHUNK_CLIENT)).any();
        CrossbarOutput::link(&mut self.receiving, &mut self.egress.crossbar);
        self.pacing.destination_stalled.next = self.egress.lost_cycle.val();

        // Credits.
        self.credits.reset.next = self.reset.val();
        self.credits.link_up.next = self.up.q.val();
        self.credits.often.next = self.near.q.val().often;
        self.credits.seldom.next = self.near.q.val().seldom;
        self.credits.short_valid.next = self.parser.parsed.val().class.credit;
        self.credits.short.next = self.parser.short.val();
        self.credits.eager_started.next = self.status.eager_started.val();
        self.credits.write_withdrawn.next = self.status.write_withdrawn.val();
        self.credits.is_eager.next = self.status.is_eager.val();
        self.credits.is_active.next = self.status.is_active.val();
        self.credits.replies_fit.next = self.replies.fits.val();
        self.credits.write_sent.next = self.egress.write_sent.val()
            || (self.has_uplinks.val() && self.remote[0].port.write_sent.val());
        self.credits.next_ticket.next = self.demands.next_ticket.val();
        if self.has_uplinks.val() {
            TargetRoom::link(&mut self.target, &mut self.remote[0].target);
            TargetRoom::join(&mut self.credits.room, &mut self.remote[0].credits);
        } else {
            TargetRoom::link(&mut self.target, &mut self.credits.room);
        }
        for i in 0..self.eager.len() {
            clock!(self, clk, eager[i]);
            self.eager[i].reset.next = self.reset.val();
            self.eager[i].link_up.next = self.up.q.val();
            self.eager[i].short_valid.next = self.parser.parsed.val().class.credit;
            self.eager[i].short.next = self.parser.short.val();
            self.eager[i].taken.next =
                self.parser.parsed.val().class.eager && self.parser.beat.val().first;
            self.eager[i].vacant.next = self.ingress.vacant.val();
            self.eager[i].has_short.next = self.demands.writes_within[0].val().any()
                || (self.has_uplinks.val() && self.remote[0].port.awaits_write.val());
            self.eager[i].has_demand.next = self.demands.writes.pending.val().any()
                || self.pacing.is_read.val()
                || (self.has_uplinks.val() && self.remote[0].port.is_waiting.val());
            self.eager[i].has_eager.next = self.ingress.room.eager_waiting.val().any();
            Source::<Short>::join(
                &mut self.eager[i].credit,
                &mut self.arbiter.shorts[EAGER_CLIENT],
            );
        }

        // Replies.
        self.replies.reset.next = self.reset.val();
        self.replies.port_number.next = self.port_number.val();
        self.replies.links_up.next = self.near.q.val().links_up;
        if self.has_uplinks.val() && !self.parser.demand.val().peer.any() {
            self.replies.parsed.next = 0.into();
        } else {
            self.replies.parsed.next = self.parser.parsed.val();
        }
        self.replies.short.next = self.parser.short.val();
        self.replies.peer.next = self.parser.demand.val().peer;
        self.replies.queued.next =
            bits::<3>(self.demands.queued.val()) | (bits::<3>(self.ingress.is_queued.val()) << 2);
        Source::<Reply>::link(&mut self.outgoing_replies, &mut self.replies.out);
        self.drops.d.next = bits::<3>(self.parser.parsed.val().malformed)
            | (bits::<3>(self.ingress.dropped.val()) << 1)
            | (bits::<3>(self.replies.dropped.val()) << 2);
        self.dropped.next = self.drops.q.val().any()
            || (self.has_uplinks.val() && self.remote[0].port.dropped.val());

        // The way out.
        self.arbiter.reset.next = self.reset.val();
        if self.has_uplinks.val() && self.credits.pause.val() {
            self.arbiter.paused.next = self.writers.val();
        } else {
            self.arbiter.paused.next = bits::<32>(self.credits.pause.val()) << CHUNK_CLIENT;
        }
        Source::<Short>::join(&mut self.demands.grants, &mut self.arbiter.shorts[GRANT_CLIENT]);
        Source::<Short>::join(&mut self.credits.out, &mut self.arbiter.shorts[CREDIT_CLIENT]);
        Sink::<Short>::link(&mut self.incoming_replies, &mut self.arbiter.shorts[REPLY_CLIENT]);
        Source::<Beat>::join(
            &mut self.demands.requests,
            &mut self.arbiter.messages[REQUEST_CLIENT],
        );
        Source::<Beat>::join(&mut self.egress.out, &mut self.arbiter.messages[CHUNK_CLIENT]);
        self.is_wanted.next = self.demands.requests.valid.val()
            || self.target.grant_wanted.val()
            || self.target.eager_wanted.val();
        for i in 0..self.reducer.len() {
            if self.has_uplinks.val() {
                self.reducer[i].member.next = self.leaf[0].own_id.val();
            } else {
                self.reducer[i].member.next = self.port_number.val();
            }
            self.reception[i].link_up.next = self.phy.lane.up.val();
            self.reception[i].beat_valid.next = self.phy.lane.rx_message_valid.val();
            self.reception[i].beat.next = self.phy.lane.rx_message.val();
            self.reception[i].broken.next = self.phy.lane.rx_broken.val();
            self.reception[i].short_valid.next = self.phy.lane.rx_short_valid.val();
            self.reception[i].short.next = self.phy.lane.rx_short.val();
            self.reducer[i].received.next = self.reception[i].received.val();
            self.arbiter.messages[RESULT_CLIENT].valid.next = self.reducer[i].tx_valid.val();
            self.arbiter.messages[RESULT_CLIENT].data.next = self.reducer[i].tx.val();
            self.reducer[i].tx_ready.next = self.arbiter.messages[RESULT_CLIENT].ready.val();
            for at in (EAGER_CLIENT + self.eager.len())..(EAGER_CLIENT + self.eager.len() + 1) {
                self.arbiter.shorts[at].valid.next = self.reducer[i].tx_short_valid.val();
                self.arbiter.shorts[at].data.next = self.reducer[i].tx_short.val();
                self.reducer[i].tx_short_ready.next = self.arbiter.shorts[at].ready.val();
            }
            self.is_wanted.next = self.is_wanted.val() || self.reducer[i].tx_valid.val();
        }
        for i in 0..self.remote.len() {
            clock!(self, clk, remote[i]);
            for p in 0..self.ids.len() {
                self.parser.ids[p].next = self.ids[p].val();
                self.ingress.ids[p].next = self.ids[p].val();
            }
            LeafTap::link(&mut self.leaf[i], &mut self.remote[i].leaf);
            for u in 0..self.uplinks.len() {
                UplinkTap::link(&mut self.uplinks[u], &mut self.remote[i].uplinks[u]);
            }
            self.remote[i].port.reset.next = self.reset.val();
            self.remote[i].port.link_up.next = self.up.q.val();
            self.remote[i].port.tick.next = self.near.q.val().tick;
            self.remote[i].port.upcoming.next = self.phy.lane.rx_message.val();
            self.remote[i].port.parsed.next = self.parser.parsed.val();
            self.remote[i].port.beat.next = self.parser.beat.val();
            self.remote[i].port.short.next = self.parser.short.val();
            self.remote[i].port.demand.next = self.parser.demand.val();
            self.remote[i].port.is_stalled.next = self.gaps.is_stalled.val();
            self.remote[i].port.has_demand.next =
                self.demands.writes.pending.val().any() || self.pacing.is_read.val();
            self.remote[i].port.booked.next = self.demands.booking.val().valid;
            self.remote[i].port.eager_started.next = self.status.eager_started.val();
            RemoteGrants::join(&mut self.demands.remote[i], &mut self.remote[i].entry);
            RemoteTickets::join(&mut self.ingress.tickets[i], &mut self.remote[i].tickets);
            for at in (RESULT_CLIENT + self.reducer.len())..self.arbiter.messages.len() {
                Source::<Beat>::join(&mut self.remote[i].chunks, &mut self.arbiter.messages[at]);
            }
            for at in (self.arbiter.shorts.len() - self.management.len() - 1)
                ..(self.arbiter.shorts.len() - self.management.len())
            {
                Source::<Short>::join(&mut self.remote[i].replies, &mut self.arbiter.shorts[at]);
            }
            self.is_wanted.next = self.is_wanted.val() || self.remote[i].chunks.valid.val();
        }
        for i in 0..self.management.len() {
            self.management[i].is_up.next = self.phy.lane.up.val();
            self.management[i].rx_valid.next = self.phy.lane.rx_short_valid.val();
            self.management[i].rx.next = self.phy.lane.rx_short.val();
            for last in (self.arbiter.shorts.len() - 1)..self.arbiter.shorts.len() {
                self.arbiter.shorts[last].valid.next = self.management[i].tx_valid.val();
                self.arbiter.shorts[last].data.next = self.management[i].tx.val();
                self.management[i].tx_ready.next = self.arbiter.shorts[last].ready.val();
            }
        }
        self.status.is_wanted.next = self.is_wanted.val();
        self.phy.lane.tx_message_valid.next = self.arbiter.message.valid.val();
        self.phy.lane.tx_message.next = self.arbiter.message.data.val();
        self.arbiter.message.ready.next = self.phy.lane.tx_message_ready.val();

        // The bridge's credits are a stage behind the arbiter, as they take only the cycles that it leaves.
        self.short_valid.next = self.arbiter.short.valid.val();
        self.short.next = self.arbiter.short.data.val();
        self.short_ready.next = self.phy.lane.tx_short_ready.val();
        for i in 0..self.frames.len() {
            BridgePins::link(&mut self.frames[i], &mut self.phy.bridge[i]);
            self.frame_credits[i].link_up.next = self.phy.frame_credits[i].val();
            self.frame_credits[i].user_valid.next = self.arbiter.short.valid.val();
            self.frame_credits[i].user.next = self.arbiter.short.data.val();
            self.frame_credits[i].beat_valid.next = self.arbiter.message.valid.val();
            self.frame_credits[i].tx_ready.next = self.phy.lane.tx_short_ready.val();
            self.frame_credits[i].rx_valid.next = self.phy.lane.rx_short_valid.val();
            self.frame_credits[i].rx.next = self.phy.lane.rx_short.val();
            self.short_valid.next = self.frame_credits[i].tx_valid.val();
            self.short.next = self.frame_credits[i].tx.val();
            self.short_ready.next = self.frame_credits[i].user_ready.val();
        }
        self.phy.lane.tx_short_valid.next = self.short_valid.val();
        self.phy.lane.tx_short.next = self.short.val();
        self.arbiter.short.ready.next = self.short_ready.val();
    }
}
