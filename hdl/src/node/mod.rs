//! The node: an initiator and a target behind one PHY for each plane.

mod identity;
mod initiator;
mod link;
mod multipath;
mod plane;
mod ports;
mod records;
mod reduction;
mod statistics;
mod target;
mod transport;

#[doc(hidden)]
pub use identity::Identity;
pub(crate) use initiator::FETCH_AHEAD;
#[doc(hidden)]
pub use initiator::RETRY_AGE;
#[doc(hidden)]
pub use link::SWITCH_REPORT_EXPONENT;
pub(crate) use link::batch;
pub use ports::*;
#[doc(hidden)]
pub use reduction::{ReductionEngine, RoundCounter};

/// The inner blocks that are tested alone.
#[doc(hidden)]
pub mod inner {
    pub use super::initiator::*;
    pub use super::link::*;
    pub use super::multipath::*;
    pub use super::records::*;
    pub use super::target::*;
    pub use super::transport::*;
}

use crate::Config;
use crate::common::{Ticker, many, optional};
use crate::link::{PortPins, ShortTapSide};
use crate::prelude::*;
use crate::wire::Short;
use identity::IdOffer;
use initiator::{Outcomes, Report, SharedInitiator, Stripes};
use link::Ends;
use plane::Plane;
use records::Completion;
use reduction::{CommandDemux, ReductionBus};
use statistics::{Events, Statistics};
use target::{Answer, Guarding, Queuing, Reads, SharedTarget};
use transport::{Call, Recovery, Sessions};

/// The `node` core. `docs/reference/node.md` describes its ports, and `docs/design/architecture.md` its parts.
#[derive(Default, LogicBlock, Settle)]
pub struct Node {
    pub clk: Signal<In, Clock>,
    pub rst: Signal<In, bool>,
    /// The size of this node's memory; what lies beyond is `denied`. 0 opens every address.
    pub cfg_memory_bytes: Signal<In, Word<40>>,
    /// This node belongs on port `cfg_node_id`. Otherwise it belongs where it last was, or after a
    /// reset on any port.
    /// With no switch, `cfg_node_id` is its id either way.
    pub cfg_check_id: Signal<In, bool>,
    pub cfg_node_id: Signal<In, Word<10>>,
    /// A switch is there, and commands can leave.
    pub link_up: Signal<Out, bool>,
    /// The number of this node's switch port, while the link is up or `miscabled` is high.
    pub node_id: Signal<Out, Word<10>>,
    /// A cable leads to a port where this node doesn't belong, so it carries no memory traffic.
    pub miscabled: Signal<Out, bool>,
    /// A bit for each plane whose link is up.
    pub plane_up: Signal<Out, Word<4>>,
    pub cmd: CommandPort,
    pub fetch: FetchPort,
    pub rdata: ReadDataPort,
    pub done: CompletionPort,
    pub mem_write: MemoryWritePort,
    pub mem_read: MemoryReadPort,
    /// With several planes, each has its own of those four ports, and they take their place.
    pub plane_fetch: Vec<FetchPort>,
    pub plane_rdata: Vec<ReadDataPort>,
    pub plane_mem_write: Vec<MemoryWritePort>,
    pub plane_mem_read: Vec<MemoryReadPort>,
    pub app: ApplicationPort,
    pub region: RegionPort,
    /// With more than 32 `peers`: `region.initiators` starts at 32 times this. Bank 0 replaces the slot and
    /// closes it to all other banks. Any other changes only its own initiators.
    pub region_bank: Vec<Signal<In, Word<4>>>,
    /// A message arrived damaged.
    pub stat_crc_errors: Signal<Out, bool>,
    /// An operation ran out of time.
    pub stat_timeouts: Signal<Out, bool>,
    /// A grant or a chunk came that this node had advertised no room for.
    pub stat_dropped: Signal<Out, bool>,
    /// This node denied a chunk or a read request.
    pub stat_denied: Signal<Out, bool>,
    /// It answered a chunk with `busy`.
    pub stat_busy: Signal<Out, bool>,
    /// It carried out an atomic.
    pub stat_atomics: Signal<Out, bool>,
    /// It sent a reflect's verdict: `committed`, `rejected`, `mismatch`, or `unknown` as its guard expired.
    pub stat_commits: Signal<Out, bool>,
    pub stat_rejects: Signal<Out, bool>,
    pub stat_mismatches: Signal<Out, bool>,
    pub stat_expiries: Signal<Out, bool>,
    /// With `recovery`: a chunk is asked for again, or an announcement that drew nothing is repeated.
    pub stat_retransmissions: Signal<Out, bool>,
    /// With several planes: a path was left for its losses, one was taken back, and a stripe was moved.
    pub stat_path_leaves: Signal<Out, bool>,
    pub stat_path_returns: Signal<Out, bool>,
    pub stat_stripe_moves: Signal<Out, bool>,
    pub port: Vec<PortPins>,
    /// With `management`, for the block that its registers drive.
    pub(crate) management: Vec<ShortTapSide>,
    plane: Vec<Plane>,
    ticker: Ticker,
    identity: Identity,
    initiator: SharedInitiator,
    target: SharedTarget,
    statistics: Statistics,
    sessions: Vec<Sessions>,
    command_demux: Vec<CommandDemux>,
    recovers: Param<bool>,
    reduces: Param<bool>,
    has_planes: Param<bool>,
    /// Those of a plane that leads to a node, if one does.
    ends: Signal<Local, Ends>,
    plane_ends: Signal<Local, Ends>,
    events: Signal<Local, Events>,
    bank: Signal<Local, Word<4>>,
    settling: Signal<Local, bool>,
}

pins!(Node: clk, rst, cfg_memory_bytes, cfg_check_id, cfg_node_id, link_up, node_id, miscabled,
    plane_up, cmd, fetch, rdata, done, mem_write, mem_read, plane_fetch, plane_rdata, plane_mem_write,
    plane_mem_read, app, region, region_bank, stat_crc_errors, stat_timeouts, stat_dropped, stat_denied, stat_busy,
    stat_atomics, stat_commits, stat_rejects, stat_mismatches, stat_expiries, stat_retransmissions,
    stat_path_leaves, stat_path_returns, stat_stripe_moves, port, management);

impl Node {
    /// A node sized by `config`.
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        let port_sets = if planes > 1 { planes } else { 0 };
        Self {
            plane_fetch: many(port_sets),
            plane_rdata: many(port_sets),
            plane_mem_write: many(port_sets),
            plane_mem_read: many(port_sets),
            region_bank: many((config.initiator_banks() > 1).into()),
            port: many(planes),
            management: many(config.management.into()),
            plane: (0..planes).map(|_| Plane::new(config)).collect(),
            ticker: Ticker::new(config.tick()),
            identity: Identity::new(config),
            initiator: SharedInitiator::new(config),
            target: SharedTarget::new(config),
            statistics: Statistics::new(planes),
            sessions: optional(config.recovery, || Sessions::new(config)),
            command_demux: optional(config.groups > 0, || CommandDemux::new(config)),
            recovers: Param::new(config.recovery),
            reduces: Param::new(config.groups > 0),
            has_planes: Param::new(planes > 1),
            ..Self::default()
        }
    }
}

impl Logic for Node {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, ticker, identity, initiator, target, statistics);
        self.ticker.reset.next = self.rst.val();
        self.ends.next = self.plane[0].ends.val();
        self.bank.next = 0.into();
        for i in 0..self.region_bank.len() {
            self.bank.next = self.region_bank[i].val();
        }
        self.settling.next = false;
        for i in 0..self.plane.len() {
            clock!(self, clk, plane[i]);
            self.plane[i].reset.next = self.rst.val();
            self.plane[i].tick.next = self.ticker.tick.val();
            self.plane[i].number.next = i.into();
            self.plane[i].memory_bytes.next = self.cfg_memory_bytes.val();
            self.plane[i].given_id.next = self.cfg_node_id.val();
            IdOffer::join(&mut self.plane[i].offer, &mut self.identity.offers[i]);
            PortPins::link(&mut self.port[i], &mut self.plane[i].pins);
            RegionPort::link(&mut self.region, &mut self.plane[i].region);
            self.plane[i].region_bank.next = self.bank.val();
            self.settling.next = self.settling.val() || self.plane[i].region.settling.val();
            self.plane_ends.next = self.plane[i].ends.val();
            if self.plane_ends.val().is_up {
                self.ends.next = self.plane_ends.val();
            }
            Stripes::join(&mut self.initiator.stripes[i], &mut self.plane[i].stripes);
            Outcomes::join(&mut self.plane[i].outcomes, &mut self.initiator.outcomes[i]);
            Source::<Report>::join(&mut self.plane[i].reports, &mut self.initiator.reports[i]);
            Queuing::join(&mut self.plane[i].queuing, &mut self.target.queuing[i]);
            Guarding::join(&mut self.plane[i].guards, &mut self.target.guards[i]);
            Source::<Answer>::join(&mut self.plane[i].answers, &mut self.target.answers[i]);
            Source::<Short>::join(&mut self.target.out[i], &mut self.plane[i].to_send);
            self.plane[i].found.next = self.target.found.val();
            self.events.next = self.plane[i].events.val();
            self.statistics.planes[i].next = self.events.val().into();
        }
        self.region.settling.next = self.settling.val();
        for i in 0..self.management.len() {
            ShortTapSide::link(&mut self.management[i], &mut self.plane[i].management[0]);
        }
        Reads::join(&mut self.target.read_back, &mut self.plane[0].read_back);
        for i in 1..self.plane.len() {
            self.plane[i].read_back.valid.next = false;
            self.plane[i].read_back.burst.next = 0.into();
            self.plane[i].read_back.word_ready.next = false;
        }
        if self.has_planes.val() {
            self.fetch.valid.next = false;
            self.fetch.tag.next = 0.into();
            self.fetch.offset.next = 0.into();
            self.fetch.data_ready.next = false;
            self.mem_write.valid.next = false;
            self.mem_write.address.next = 0.into();
            self.mem_write.data.next = 0.into();
            self.mem_write.strobe.next = 0.into();
            self.mem_write.last.next = false;
            self.mem_write.following.next = 0.into();
            self.mem_write.node.next = 0.into();
            self.mem_write.tag.next = 0.into();
            self.mem_read.valid.next = false;
            self.mem_read.address.next = 0.into();
            self.mem_read.following.next = 0.into();
            self.mem_read.data_ready.next = false;
        } else {
            FetchPort::link(&mut self.fetch, &mut self.plane[0].fetch);
            MemoryWritePort::link(&mut self.mem_write, &mut self.plane[0].mem_write);
            MemoryReadPort::link(&mut self.mem_read, &mut self.plane[0].mem_read);
        }
        for i in 0..self.plane_fetch.len() {
            FetchPort::link(&mut self.plane_fetch[i], &mut self.plane[i].fetch);
            MemoryWritePort::link(&mut self.plane_mem_write[i], &mut self.plane[i].mem_write);
            MemoryReadPort::link(&mut self.plane_mem_read[i], &mut self.plane[i].mem_read);
        }

        self.identity.reset.next = self.rst.val();
        self.identity.is_busy.next = self.initiator.is_busy.val();
        self.identity.is_given.next = self.cfg_check_id.val();
        self.identity.given.next = self.cfg_node_id.val();
        self.node_id.next = self.identity.node_id.val();
        self.miscabled.next = self.identity.miscabled.val();
        self.initiator.reset.next = self.rst.val();
        self.initiator.tick.next = self.ticker.tick.val();
        self.initiator.ends.next = self.ends.val();
        CompletionPort::link(&mut self.done, &mut self.initiator.done);
        self.target.reset.next = self.rst.val();
        self.target.tick.next = self.ticker.tick.val();
        ApplicationPort::link(&mut self.app, &mut self.target.app);

        if self.recovers.val() {
            clock!(self, clk, sessions[0]);
            self.sessions[0].reset.next = self.rst.val();
            self.sessions[0].renumbered.next = self.identity.renumbered.val();
            self.sessions[0].tick.next = self.ticker.tick.val();
            self.sessions[0].ends.next = self.ends.val();
            self.sessions[0].node_id.next = self.identity.node_id.val();
            for i in 0..self.plane.len() {
                Recovery::join(&mut self.plane[i].recovery[0], &mut self.sessions[0].planes[i]);
                self.initiator.paths[i].next = self.sessions[0].planes[i].paths.val();
                Source::<Answer>::join(&mut self.plane[i].lookups, &mut self.target.lookups[i]);
            }
            for i in 0..self.initiator.calls.len() {
                Source::<Call>::join(&mut self.initiator.calls[i], &mut self.sessions[0].calls[i]);
            }
            Source::<Answer>::join(&mut self.sessions[0].answers, &mut self.target.handshakes[0]);
            Source::<Answer>::join(&mut self.sessions[0].hellos, &mut self.target.handshakes[1]);
            self.target.query.next = self.sessions[0].query.val();
            self.sessions[0].is_owed.next = self.target.is_owed.val();
            self.initiator.link_up.next = self.sessions[0].usable.val();
            self.plane_up.next = self.sessions[0].greeted.val();
        } else {
            self.plane[0].lookups.ready.next = false;
            self.initiator.paths[0].next = 0.into();
            self.target.query.next = 0.into();
            self.initiator.link_up.next = bits::<4>(self.plane[0].link_up.val());
            self.plane_up.next = bits::<4>(self.plane[0].link_up.val());
        }
        self.link_up.next = self.plane_up.val().any();
        if self.has_planes.val() {
            self.target.link_up[0].next = self.plane_up.val();
        }

        self.statistics.reset.next = self.rst.val();
        self.stat_crc_errors.next = self.statistics.out.val().crc_error;
        self.stat_dropped.next = self.statistics.out.val().dropped;
        self.stat_denied.next = self.statistics.out.val().denied;
        self.stat_timeouts.next = self.initiator.timed_out.val();
        self.stat_busy.next = self.target.tally.val().busy;
        self.stat_atomics.next = self.target.tally.val().ok;
        self.stat_commits.next = self.target.tally.val().committed;
        self.stat_rejects.next = self.target.tally.val().rejected;
        self.stat_mismatches.next = self.target.tally.val().mismatch;
        self.stat_expiries.next = self.target.tally.val().unknown;
        self.stat_path_leaves.next = self.initiator.path_left.val();
        self.stat_path_returns.next = self.initiator.path_returned.val();
        self.stat_stripe_moves.next = self.initiator.stripe_moved.val();

        // Reductions are a stage between the user and the initiator.
        if self.reduces.val() {
            clock!(self, clk, command_demux[0]);
            self.command_demux[0].reset.next = self.rst.val();
            CommandPort::link(&mut self.cmd, &mut self.command_demux[0].cmd);
            CommandPort::join(&mut self.initiator.cmd, &mut self.command_demux[0].native_cmd);
            self.command_demux[0].native_owned.next = self.initiator.claimed.val();
            self.initiator.owned.next = self.command_demux[0].owned.val();
            Source::<Completion>::join(
                &mut self.command_demux[0].finish,
                &mut self.initiator.others[0],
            );
            self.command_demux[0].done.next =
                self.initiator.done.valid.val() && self.done.ready.val();
            self.command_demux[0].done_tag.next = self.initiator.done.tag.val();
            self.command_demux[0].native_repeats.next = self.statistics.out.val().retransmission;
            self.stat_retransmissions.next = self.command_demux[0].repeats.val();
            for i in 0..self.plane.len() {
                ReductionBus::join(
                    &mut self.plane[i].reduction_bus[0],
                    &mut self.command_demux[0].planes[i],
                );
                ReadDataPort::join(
                    &mut self.plane[i].rdata,
                    &mut self.command_demux[0].native_rdata[i],
                );
            }
            ReadDataPort::link(&mut self.rdata, &mut self.command_demux[0].rdata[0]);
            for i in 0..self.plane_rdata.len() {
                ReadDataPort::link(&mut self.plane_rdata[i], &mut self.command_demux[0].rdata[i]);
            }
        } else {
            CommandPort::link(&mut self.cmd, &mut self.initiator.cmd);
            self.initiator.owned.next = self.initiator.claimed.val();
            self.stat_retransmissions.next = self.statistics.out.val().retransmission;
            ReadDataPort::link(&mut self.rdata, &mut self.plane[0].rdata);
            for i in 0..self.plane_rdata.len() {
                ReadDataPort::link(&mut self.plane_rdata[i], &mut self.plane[i].rdata);
            }
        }
    }
}
