//! The node: an initiator and a target behind one PHY for each plane.

mod atomics;
mod commands;
mod credits;
mod cropper;
mod direct;
mod eager;
mod identity;
mod intake;
mod placer;
mod plane;
mod ports;
mod receiver;
mod records;
mod reduction;
mod reflect;
mod regions;
mod replies;
mod sender;
mod streamer;
mod tags;
mod tally;
mod transport;
mod turns;

pub(crate) use credits::batch;
#[doc(hidden)]
pub use eager::SWITCH_REPORT_EXPONENT;
pub use ports::*;
#[doc(hidden)]
pub use reduction::{Delegate, RoundCounter};
pub(crate) use transport::timing;

use crate::Config;
use crate::common::{Pulses, Ticker, many, optional};
use crate::link::PortPins;
use crate::prelude::*;
use crate::wire::{Short, Start};
use commands::Commands;
use identity::IdOffer;
#[doc(hidden)]
pub use identity::Identity;
use plane::Plane;
use records::{Arrival, Completion, Entry, Guarding, Hooks, Queuing};
use reduction::{Mandate, Usher};
use reflect::Reflector;
use replies::Replies;
use tags::Tags;
use tally::Tally;
use transport::Transport;
use turns::Turns;

constants! {
    /// What a plane sends for a node without recovery, most urgent first.
    pub(crate) ACK_INPUT = 0;
    pub(crate) RESULT_INPUT = 1;
    pub(crate) DIGEST_INPUT = 2;
    pub(crate) VERDICT_INPUT = 3;
    pub(crate) NODE_INPUTS = 4;
}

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
    plane: Vec<Plane>,
    /// Its capabilities are wired over one another, which the export refuses in any other such block.
    overrides_inputs: Param<bool>,
    ticker: Ticker,
    commands: Commands,
    tags: Tags,
    identity: Identity,
    tally: Tally,
    crc_errors: Pulses,
    drops: Pulses,
    denials: Pulses,
    replies: Vec<Replies>,
    reflector: Vec<Reflector>,
    transport: Vec<Transport>,
    turns: Vec<Turns>,
    usher: Vec<Usher>,
    reflects: Param<bool>,
    recovers: Param<bool>,
    has_planes: Param<bool>,
    damaged: Signal<Local, Word<4>>,
    dropped: Signal<Local, Word<4>>,
    refused: Signal<Local, Word<4>>,
    settling: Signal<Local, bool>,
    start: Signal<Local, Start>,
}

pins!(Node: clk, rst, cfg_memory_bytes, cfg_check_id, cfg_node_id, link_up, node_id, miscabled,
    plane_up, cmd, fetch, rdata, done, mem_write, mem_read, plane_fetch, plane_rdata, plane_mem_write,
    plane_mem_read, app, region, stat_crc_errors, stat_timeouts, stat_dropped, stat_denied, stat_busy,
    stat_atomics, stat_commits, stat_rejects, stat_mismatches, stat_expiries, stat_retransmissions,
    stat_path_leaves, stat_path_returns, stat_stripe_moves, port);

impl Node {
    /// A node sized by `config`.
    pub fn new(config: &Config) -> Self {
        let (planes, reflects) = (config.planes, config.guards > 0);
        let port_sets = if planes > 1 { planes } else { 0 };
        let [crc_errors, drops, denials] = [planes; 3].map(Pulses::new);
        Self {
            plane_fetch: many(port_sets),
            plane_rdata: many(port_sets),
            plane_mem_write: many(port_sets),
            plane_mem_read: many(port_sets),
            port: many(planes),
            plane: (0..planes).map(|_| Plane::new(config)).collect(),
            ticker: Ticker::new(config.tick()),
            commands: Commands::new(config),
            tags: Tags::new(config),
            identity: Identity::new(config),
            crc_errors,
            drops,
            denials,
            replies: optional(!config.recovery, || Replies::new(config)),
            reflector: optional(reflects, || Reflector::new(config)),
            transport: optional(config.recovery, || Transport::new(config)),
            turns: optional(planes > 1, || Turns::new(planes)),
            usher: optional(config.groups > 0, || Usher::new(config)),
            reflects: Param::new(reflects),
            recovers: Param::new(config.recovery),
            has_planes: Param::new(planes > 1),
            ..Self::default()
        }
    }
}

impl Logic for Node {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, ticker, commands, tags, identity, tally, crc_errors, drops, denials);
        self.ticker.reset.next = self.rst.val();
        self.commands.reset.next = self.rst.val();
        CommandPort::link(&mut self.cmd, &mut self.commands.cmd);
        self.commands.owned.next = self.tags.owned.val();
        self.commands.usable.next = self.tags.usable.val();
        Source::<Completion>::join(&mut self.commands.refusal, &mut self.tags.refusal);
        self.tags.reset.next = self.rst.val();
        self.tags.tick.next = self.ticker.tick.val();
        self.tags.enter.next = self.commands.entry.valid.val();
        self.tags.enter_tag.next = self.commands.entry.tag.val();
        CompletionPort::link(&mut self.done, &mut self.tags.done);

        // The planes.
        self.damaged.next = 0.into();
        self.dropped.next = 0.into();
        self.refused.next = 0.into();
        self.settling.next = false;
        for i in 0..self.plane.len() {
            clock!(self, clk, plane[i]);
            self.plane[i].reset.next = self.rst.val();
            self.plane[i].tick.next = self.ticker.tick.val();
            self.plane[i].memory_bytes.next = self.cfg_memory_bytes.val();
            self.plane[i].given_id.next = self.cfg_node_id.val();
            IdOffer::join(&mut self.plane[i].offer, &mut self.identity.offers[i]);
            PortPins::link(&mut self.port[i], &mut self.plane[i].pins);
            RegionPort::link(&mut self.region, &mut self.plane[i].region);
            self.damaged.next = self.damaged.val().replace_bit(i, self.plane[i].crc_error.val());
            self.dropped.next = self.dropped.val().replace_bit(i, self.plane[i].dropped.val());
            self.refused.next = self.refused.val().replace_bit(i, self.plane[i].refused.val());
            self.settling.next = self.settling.val() || self.plane[i].region.settling.val();
            if i == 0 && self.reflects.val() {
                MemoryReadPort::join(
                    &mut self.plane[i].responses,
                    &mut self.reflector[0].responses,
                );
                MemoryReadPort::join(&mut self.reflector[0].memory, &mut self.plane[i].reads);
            } else {
                self.plane[i].reads.valid.next = self.plane[i].responses.valid.val();
                self.plane[i].reads.address.next = self.plane[i].responses.address.val();
                self.plane[i].reads.following.next = self.plane[i].responses.following.val();
                self.plane[i].reads.data_ready.next = self.plane[i].responses.data_ready.val();
                self.plane[i].responses.ready.next = self.plane[i].reads.ready.val();
                self.plane[i].responses.data_valid.next = self.plane[i].reads.data_valid.val();
                self.plane[i].responses.data.next = self.plane[i].reads.data.val();
                self.plane[i].responses.error.next = self.plane[i].reads.error.val();
            }
        }
        self.region.settling.next = self.settling.val();
        FetchPort::link(&mut self.fetch, &mut self.plane[0].fetch);
        MemoryWritePort::link(&mut self.mem_write, &mut self.plane[0].mem_write);
        MemoryReadPort::link(&mut self.mem_read, &mut self.plane[0].mem_read);
        for i in 0..self.plane_fetch.len() {
            FetchPort::link(&mut self.plane_fetch[i], &mut self.plane[i].fetch);
            MemoryWritePort::link(&mut self.plane_mem_write[i], &mut self.plane[i].mem_write);
            MemoryReadPort::link(&mut self.plane_mem_read[i], &mut self.plane[i].mem_read);
            ReadDataPort::link(&mut self.plane_rdata[i], &mut self.transport[0].rdata[i]);
            Queuing::join(&mut self.plane[i].queuing, &mut self.turns[0].queuing[i]);
            Guarding::join(&mut self.plane[i].guards, &mut self.turns[0].placers[i]);
        }
        if self.has_planes.val() {
            clock!(self, clk, turns[0]);
            self.turns[0].reset.next = self.rst.val();
            self.turns[0].sifted.next = self.transport[0].sifted.val();
        } else {
            self.plane[0].queuing.has_turn.next = true;
            self.plane[0].queuing.may_take.next = true;
        }

        self.identity.reset.next = self.rst.val();
        self.identity.is_busy.next = self.tags.usable.val().any();
        self.identity.is_given.next = self.cfg_check_id.val();
        self.identity.given.next = self.cfg_node_id.val();
        self.node_id.next = self.identity.node_id.val();
        self.miscabled.next = self.identity.miscabled.val();
        self.crc_errors.reset.next = self.rst.val();
        self.crc_errors.events.next = self.damaged.val();
        self.drops.reset.next = self.rst.val();
        self.drops.events.next = self.dropped.val();
        self.denials.reset.next = self.rst.val();
        self.denials.events.next = self.refused.val();
        self.tally.reset.next = self.rst.val();
        self.stat_crc_errors.next = self.crc_errors.out.val();
        self.stat_dropped.next = self.drops.out.val();
        self.stat_denied.next = self.denials.out.val();
        self.stat_timeouts.next = self.tags.timed_out.val();
        self.stat_busy.next = self.tally.busy.val();
        self.stat_atomics.next = self.tally.ok.val();
        self.stat_commits.next = self.tally.committed.val();
        self.stat_rejects.next = self.tally.rejected.val();
        self.stat_mismatches.next = self.tally.mismatch.val();
        self.stat_expiries.next = self.tally.unknown.val();

        if self.reflects.val() {
            clock!(self, clk, reflector[0]);
            self.reflector[0].reset.next = self.rst.val();
            self.reflector[0].tick.next = self.ticker.tick.val();
            self.reflector[0].responding.next = self.plane[0].responding.val();
            ApplicationPort::link(&mut self.app, &mut self.reflector[0].app);
            if self.has_planes.val() {
                Guarding::join(&mut self.turns[0].guards, &mut self.reflector[0].placer);
            } else {
                Guarding::join(&mut self.plane[0].guards, &mut self.reflector[0].placer);
            }
        } else {
            if self.has_planes.val() {
                self.turns[0].guards.conflict.next = false;
                self.turns[0].guards.own.next = 0.into();
                self.turns[0].guards.vacant.next = 0.into();
            } else {
                self.plane[0].guards.conflict.next = false;
                self.plane[0].guards.own.next = 0.into();
                self.plane[0].guards.vacant.next = 0.into();
            }
            self.app.valid.next = false;
            self.app.id.next = 0.into();
            self.app.node.next = 0.into();
            self.app.tag.next = 0.into();
            self.app.address.next = 0.into();
            self.app.length.next = 0.into();
            self.app.answer_refused.next = false;
            self.app.expired_valid.next = false;
            self.app.expired_id.next = 0.into();
        }

        // Commands, replies and answers pass through the transport, or else straight to the one plane.
        self.start.next = self.plane[0].arrival.start.val();
        if self.recovers.val() {
            clock!(self, clk, transport[0]);
            self.transport[0].reset.next = self.rst.val();
            self.transport[0].renumbered.next = self.identity.renumbered.val();
            self.transport[0].tick.next = self.ticker.tick.val();
            self.plane_up.next = self.transport[0].greeted.val();
            Entry::join(&mut self.commands.entry, &mut self.transport[0].command);
            self.transport[0].command_waits.next = self.commands.could_start.val();
            self.transport[0].command_replaced.next = self.commands.cmd.ready.val();
            self.transport[0].upcoming.next = self.commands.upcoming.val();
            self.commands.may_start.next = self.transport[0].may_start.val();
            self.commands.hold.next = self.transport[0].hold.val();
            self.commands.announced.next = self.transport[0].announced.val();
            self.transport[0].usable.next = self.tags.usable.val();
            self.tags.progress.next = self.transport[0].progress.val();
            self.tags.finish_valid.next = self.transport[0].finish_valid.val();
            self.tags.finish.next = self.transport[0].finish.val();
            self.transport[0].done.next = self.tags.done.valid.val() && self.done.ready.val();
            self.transport[0].done_tag.next = self.tags.done.tag.val();
            self.transport[0].done_status.next = self.tags.done.status.val();
            self.transport[0].done_is_timeout.next = self.tags.is_timeout.val();
            ReadDataPort::link(&mut self.rdata, &mut self.transport[0].rdata[0]);
            for i in 0..self.plane.len() {
                Entry::join(&mut self.transport[0].entry[i], &mut self.plane[i].entry);
                Arrival::join(&mut self.plane[i].arrival, &mut self.transport[0].arrival[i]);
                Hooks::join(&mut self.plane[i].hooks, &mut self.transport[0].hooks[i]);
                Source::<Short>::join(&mut self.plane[i].acks, &mut self.transport[0].acks[i]);
                Source::<Short>::join(
                    &mut self.plane[i].results,
                    &mut self.transport[0].results[i],
                );
                for input in 0..NODE_INPUTS {
                    Source::<Short>::join(
                        &mut self.transport[0].to_send[i * NODE_INPUTS + input],
                        &mut self.plane[i].to_send[input],
                    );
                }
            }
            if self.reflects.val() {
                Source::<Short>::join(
                    &mut self.reflector[0].digests,
                    &mut self.transport[0].digests,
                );
                Source::<Short>::join(
                    &mut self.reflector[0].verdicts,
                    &mut self.transport[0].verdicts,
                );
                self.transport[0].owed.next = self.reflector[0].owed.val();
            } else {
                self.transport[0].digests.valid.next = false;
                self.transport[0].digests.data.next = 0.into();
                self.transport[0].verdicts.valid.next = false;
                self.transport[0].verdicts.data.next = 0.into();
                self.transport[0].owed.next = 0.into();
            }
            self.tally.sent.next = self.transport[0].answered.val();
            self.tally.short.next = self.transport[0].answer.val();
            self.stat_retransmissions.next = self.transport[0].retransmission.val();
            self.stat_path_leaves.next = self.transport[0].path_left.val();
            self.stat_path_returns.next = self.transport[0].path_returned.val();
            self.stat_stripe_moves.next = self.transport[0].stripe_moved.val();
        } else {
            clock!(self, clk, replies[0]);
            self.plane_up.next = bits::<4>(self.plane[0].hooks.link_up.val());
            Entry::join(&mut self.commands.entry, &mut self.plane[0].entry);
            self.commands.may_start.next = self.plane[0].hooks.link_up.val();
            self.commands.hold.next = false;
            self.commands.announced.next = self.plane[0].hooks.announced.val();
            self.replies[0].reset.next = self.rst.val();
            self.replies[0].usable.next = self.tags.usable.val();
            Entry::join(&mut self.commands.entry, &mut self.replies[0].entry);
            Arrival::join(&mut self.plane[0].arrival, &mut self.replies[0].arrival);
            ReadDataPort::link(&mut self.rdata, &mut self.replies[0].rdata);
            self.tags.progress.next =
                self.plane[0].hooks.sent.val() | self.replies[0].progress.val();
            self.tags.finish_valid.next = self.replies[0].finish_valid.val();
            self.tags.finish.next = self.replies[0].finish.val();
            self.plane[0].hooks.usable.next = self.tags.usable.val();
            self.plane[0].hooks.number.next = 0.into();
            self.plane[0].hooks.chunk.next = self.start.val().chunk;
            self.plane[0].hooks.is_spurned.next = false;
            self.plane[0].to_send[ACK_INPUT].valid.next = self.plane[0].acks.valid.val();
            self.plane[0].to_send[ACK_INPUT].data.next = self.plane[0].acks.data.val();
            self.plane[0].acks.ready.next = self.plane[0].to_send[ACK_INPUT].ready.val();
            self.plane[0].to_send[RESULT_INPUT].valid.next = self.plane[0].results.valid.val();
            self.plane[0].to_send[RESULT_INPUT].data.next = self.plane[0].results.data.val();
            self.plane[0].results.ready.next = self.plane[0].to_send[RESULT_INPUT].ready.val();
            if self.reflects.val() {
                Source::<Short>::join(
                    &mut self.reflector[0].digests,
                    &mut self.plane[0].to_send[DIGEST_INPUT],
                );
                Source::<Short>::join(
                    &mut self.reflector[0].verdicts,
                    &mut self.plane[0].to_send[VERDICT_INPUT],
                );
            } else {
                for input in DIGEST_INPUT..NODE_INPUTS {
                    self.plane[0].to_send[input].valid.next = false;
                    self.plane[0].to_send[input].data.next = 0.into();
                }
            }
            self.tally.sent.next = self.plane[0].short_sent.val();
            self.tally.short.next = self.plane[0].outgoing.val();
            self.stat_retransmissions.next = false;
            self.stat_path_leaves.next = false;
            self.stat_path_returns.next = false;
            self.stat_stripe_moves.next = false;
        }
        self.link_up.next = self.plane_up.val().any();

        // Reductions stand between the user and all of the above.
        for u in 0..self.usher.len() {
            clock!(self, clk, usher[u]);
            self.usher[u].reset.next = self.rst.val();
            CommandPort::link(&mut self.cmd, &mut self.usher[u].cmd);
            CommandPort::join(&mut self.commands.cmd, &mut self.usher[u].native_cmd);
            self.usher[u].native_owned.next = self.tags.owned.val();
            self.commands.owned.next = self.usher[u].owned.val();
            self.usher[u].native_finish_valid.next = self.transport[0].finish_valid.val();
            self.usher[u].native_finish.next = self.transport[0].finish.val();
            self.tags.finish_valid.next = self.usher[u].finish_valid.val();
            self.tags.finish.next = self.usher[u].finish.val();
            self.usher[u].done.next = self.tags.done.valid.val() && self.done.ready.val();
            self.usher[u].done_tag.next = self.tags.done.tag.val();
            self.usher[u].native_repeats.next = self.transport[0].retransmission.val();
            self.stat_retransmissions.next = self.usher[u].repeats.val();
            for i in 0..self.plane.len() {
                Mandate::join(&mut self.plane[i].mandate[u], &mut self.usher[u].planes[i]);
                ReadDataPort::join(
                    &mut self.transport[0].rdata[i],
                    &mut self.usher[u].native_rdata[i],
                );
            }
            ReadDataPort::link(&mut self.rdata, &mut self.usher[u].rdata[0]);
            for i in 0..self.plane_rdata.len() {
                ReadDataPort::link(&mut self.plane_rdata[i], &mut self.usher[u].rdata[i]);
            }
        }
    }
}
