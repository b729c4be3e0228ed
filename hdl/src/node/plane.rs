//! What a node has once for each of its ports.

use super::atomics::Atomics;
use super::credits::Credits;
use super::direct::{Acquaintance, Direct, Ends};
use super::eager::Eagerness;
use super::identity::IdOffer;
use super::intake::Intake;
use super::placer::Placer;
use super::ports::{FetchPort, MemoryReadPort, MemoryReadSide, MemoryWritePort, RegionPort};
use super::receiver::Receiver;
use super::records::{Arrival, EntrySink, Guarding, Hooks, Queuing};
use super::reduction::{Delegate, Mandate};
use super::regions::Regions;
use super::sender::Sender;
use crate::Config;
use crate::common::{Merge, many, optional};
use crate::link::{Phy, PortPins};
use crate::prelude::*;
use crate::wire::{Beat, Kind, LinkRole, Short};

constants! {
    /// The sources of one-block messages, most urgent first. Those between these two are the node's.
    pub(crate) CREDIT_INPUT = 0;
    pub(crate) NOTIFY_INPUT = 5;
    REPORT_INPUT = 6;
    CHUNK_CREDIT_INPUT = 7;
    REQUEST_CREDIT_INPUT = 8;
    REQUEST_REPORT_INPUT = 9;
}

/// One PHY, and the datapath between it and one set of the user's data ports.
#[derive(Default, LogicBlock, Settle)]
pub struct Plane {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub memory_bytes: Signal<In, Word<40>>,
    pub pins: PortPins,
    pub offer: IdOffer,
    /// The id that it takes if it is greeted by a node.
    pub given_id: Signal<In, Word<10>>,
    pub entry: EntrySink,
    pub arrival: Arrival,
    pub hooks: Hooks,
    pub queuing: Queuing,
    pub guards: Guarding,
    /// The answers that it has for initiators, and the node's one-block messages to send.
    pub acks: Source<Short>,
    pub results: Source<Short>,
    pub to_send: Vec<Sink<Short>>,
    pub short_sent: Signal<Out, bool>,
    pub outgoing: Signal<Out, Short>,
    pub fetch: FetchPort,
    pub mem_write: MemoryWritePort,
    /// The responses' reads leave here, and come back in `reads` with any that the node adds.
    pub responses: MemoryReadPort,
    pub responding: Signal<Out, bool>,
    pub reads: MemoryReadSide,
    pub mem_read: MemoryReadPort,
    pub region: RegionPort,
    pub crc_error: Signal<Out, bool>,
    pub dropped: Signal<Out, bool>,
    pub refused: Signal<Out, bool>,
    pub mandate: Vec<Mandate>,
    /// Its capabilities are wired over one another, which the export refuses in any other such block.
    overrides_inputs: Param<bool>,
    phy: Phy,
    sender: Sender,
    shorts: Merge<Short>,
    receiver: Receiver,
    intake: Intake,
    credits: Credits,
    placer: Placer,
    eagerness: Vec<Eagerness>,
    acquaintance: Vec<Acquaintance>,
    direct: Vec<Direct>,
    delegate: Vec<Delegate>,
    atomics: Vec<Atomics>,
    regions: Vec<Regions>,
    has_atomics: Param<bool>,
    has_regions: Param<bool>,
    ends: Signal<Local, Ends>,
    node_id: Signal<Local, Word<10>>,
    heard: Signal<Local, Short>,
}

impl Plane {
    pub fn new(config: &Config) -> Self {
        let last_input = match (config.direct, config.eager) {
            (true, _) => REQUEST_REPORT_INPUT,
            (false, true) => REPORT_INPUT,
            (false, false) => NOTIFY_INPUT,
        };
        let reduces = config.groups > 0;
        let role = if config.direct { LinkRole::DirectNode } else { LinkRole::Node };
        Self {
            mandate: many(reduces.into()),
            to_send: (CREDIT_INPUT + 1..NOTIFY_INPUT).map(|_| Sink::default()).collect(),
            phy: Phy::with_role(config, role),
            sender: Sender::new(config),
            shorts: Merge::new(last_input + 1 + usize::from(reduces)),
            eagerness: optional(config.eager || config.direct, || Eagerness::new(config)),
            acquaintance: optional(config.direct, Acquaintance::default),
            direct: optional(config.direct, || Direct::new(config)),
            receiver: Receiver::new(),
            intake: Intake::new(config),
            credits: Credits::new(config),
            placer: Placer::new(config),
            delegate: optional(reduces, || Delegate::new(config)),
            atomics: optional(config.atomics, Atomics::default),
            regions: optional(config.regions > 0, || Regions::new(config)),
            has_atomics: Param::new(config.atomics),
            has_regions: Param::new(config.regions > 0),
            ..Self::default()
        }
    }
}

impl Logic for Plane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, sender, shorts, receiver, intake, credits, placer);
        self.node_id.next = self.phy.lane.peer_number.val();
        self.phy.rst.next = self.reset.val();
        self.phy.lane.port_number.next = 0.into();
        self.ends.next = 0.into();
        for i in 0..self.acquaintance.len() {
            clock!(self, clock, acquaintance[i]);
            self.acquaintance[i].given_id.next = self.given_id.val();
            self.acquaintance[i].link_up.next = self.phy.lane.up.val();
            self.acquaintance[i].far_number.next = self.phy.lane.peer_number.val();
            self.ends.next = self.acquaintance[i].ends.val();
            self.node_id.next = self.ends.val().own;
            self.phy.rst.next = self.reset.val() || self.acquaintance[i].restarts.val();
            self.phy.lane.port_number.next = self.acquaintance[i].own_number.val();
        }
        self.offer.valid.next = self.phy.admission[0].has_peer.val();
        self.offer.id.next = self.node_id.val();
        self.offer.is_direct.next = self.ends.val().is_direct;
        self.offer.lane_up.next = self.phy.lane.up.val();
        self.phy.admission[0].refusal.next = self.offer.refusal.val();
        self.crc_error.next = self.receiver.crc_error.val();
        self.dropped.next = self.intake.dropped.val();
        self.refused.next = self.intake.refused.val();

        self.phy.clk.next = self.clock.val();
        PortPins::link(&mut self.pins, &mut self.phy.pins);
        self.phy.lane.tick.next = self.tick.val();
        self.phy.lane.tx_message_valid.next = self.sender.out.valid.val();
        self.phy.lane.tx_message.next = self.sender.out.data.val();
        self.sender.out.ready.next = self.phy.lane.tx_message_ready.val();
        self.phy.lane.tx_short_valid.next = self.shorts.out.valid.val();
        self.phy.lane.tx_short.next = self.shorts.out.data.val();
        self.shorts.out.ready.next = self.phy.lane.tx_short_ready.val();
        self.outgoing.next = self.shorts.out.data.val();
        self.shorts.reset.next = self.reset.val();
        Source::<Short>::join(&mut self.credits.out, &mut self.shorts.inputs[CREDIT_INPUT]);
        for i in 0..self.to_send.len() {
            Sink::<Short>::link(&mut self.to_send[i], &mut self.shorts.inputs[i + 1]);
        }
        Source::<Short>::join(&mut self.sender.notify, &mut self.shorts.inputs[NOTIFY_INPUT]);

        self.receiver.reset.next = self.reset.val();
        self.receiver.node_id.next = self.node_id.val();
        self.receiver.beat_valid.next = self.phy.lane.rx_message_valid.val();
        self.receiver.beat.next = self.phy.lane.rx_message.val();
        self.receiver.withdrawn.next = self.phy.rx_withdrawn[0].val();
        self.receiver.broken.next = self.phy.lane.rx_broken.val();
        self.receiver.short_valid.next = self.phy.lane.rx_short_valid.val();
        self.heard.next = self.phy.lane.rx_short.val();
        self.receiver.short.next = self.heard.val();
        Arrival::link(&mut self.arrival, &mut self.receiver.arrival);
        Arrival::join(&mut self.receiver.arrival, &mut self.intake.arrival);
        self.intake.arrival.start.next.chunk = self.hooks.chunk.val();

        self.sender.reset.next = self.reset.val();
        self.sender.node_id.next = self.node_id.val();
        EntrySink::link(&mut self.entry, &mut self.sender.entry);
        self.sender.usable.next = self.hooks.usable.val();
        self.sender.order_valid.next = self.intake.order_valid.val();
        self.sender.order.next = self.intake.order.val();
        self.sender.number.next = self.hooks.number.val();
        FetchPort::link(&mut self.fetch, &mut self.sender.fetch);
        MemoryReadPort::link(&mut self.responses, &mut self.sender.memory);
        self.responding.next = self.sender.reading.val();

        self.intake.reset.next = self.reset.val();
        self.intake.memory_bytes.next = self.memory_bytes.val();
        self.intake.order_fits.next = self.sender.order_fits.val();
        self.intake.chunk_fits.next = self.credits.chunk_fits.val();
        self.credits.reset.next = self.reset.val();
        self.credits.link_up.next = self.phy.lane.up.val();
        self.credits.short_valid.next = self.receiver.arrival.short_valid.val();
        self.credits.short.next = self.receiver.arrival.short.val();
        self.credits.chunk_seen.next = self.intake.chunk_seen.val();
        self.credits.chunk_freed.next = self.placer.chunk_freed.val();
        self.credits.drained.next = self.sender.drained.val();
        self.placer.reset.next = self.reset.val();
        self.placer.tick.next = self.tick.val();
        self.placer.hold.next = self.intake.hold.val();
        self.placer.hold_data.next = self.receiver.arrival.data.val();
        self.placer.placement_valid.next = self.intake.placement_valid.val();
        self.placer.placement.next = self.intake.placement.val();
        self.placer.is_spurned.next = self.hooks.is_spurned.val();
        Queuing::link(&mut self.queuing, &mut self.placer.queuing);
        Guarding::link(&mut self.guards, &mut self.placer.guards);
        Source::<Short>::link(&mut self.acks, &mut self.placer.ack);

        self.hooks.link_up.next = self.credits.ready.val();
        self.hooks.announced.next = self.sender.announced.val();
        self.hooks.sent.next = self.sender.progress.val();
        self.hooks.waiting.next = 0.into();
        self.hooks.sending.next = self.sender.sending.val();
        self.hooks.order_done.next = self.sender.order_done.val();
        self.hooks.drained.next = self.sender.drained.val();
        self.hooks.chunk_queued.next = self.intake.placement_valid.val();
        self.hooks.is_damaged.next = self.intake.placement.val().discard;
        self.hooks.is_last.next = self.intake.placement.val().is_last;
        self.hooks.chunk_taken.next = self.placer.queuing.takes.val();

        self.sender.is_eager.next = false;
        for i in 0..self.eagerness.len() {
            clock!(self, clock, eagerness[i]);
            self.eagerness[i].reset.next = self.reset.val();
            self.eagerness[i].link_up.next = self.phy.lane.up.val();
            self.eagerness[i].short_valid.next = self.receiver.arrival.short_valid.val();
            self.eagerness[i].short.next = self.receiver.arrival.short.val();
            EntrySink::link(&mut self.entry, &mut self.eagerness[i].entry);
            self.eagerness[i].is_direct.next = false;
            self.eagerness[i].is_barred.next = false;
            self.eagerness[i].spend.next =
                self.sender.took_write.val() && self.sender.sending.val().is_eager;
            self.eagerness[i].is_unsent.next = self.sender.withholds.val();
            self.sender.is_eager.next = self.eagerness[i].is_eager.val();
            Source::<Short>::join(
                &mut self.eagerness[i].report,
                &mut self.shorts.inputs[REPORT_INPUT],
            );
            self.hooks.link_up.next = self.credits.ready.val() && self.eagerness[i].is_known.val();
        }

        // It sits between the plane and its PHY, so what it drives overrides the wires above.
        for i in 0..self.direct.len() {
            clock!(self, clock, direct[i]);
            self.direct[i].reset.next = self.reset.val();
            self.direct[i].ends.next = self.ends.val();
            self.direct[i].usable.next = self.hooks.usable.val();
            self.hooks.waiting.next = self.direct[i].waiting.val();
            Source::<Beat>::join(&mut self.sender.out, &mut self.direct[i].beats);
            self.direct[i].opens_request.next = self.sender.opens_request.val();
            self.phy.lane.tx_message_valid.next = self.direct[i].beats_out.valid.val();
            self.phy.lane.tx_message.next = self.direct[i].beats_out.data.val();
            self.direct[i].beats_out.ready.next = self.phy.lane.tx_message_ready.val();
            Source::<Short>::join(&mut self.shorts.out, &mut self.direct[i].shorts);
            self.phy.lane.tx_short_valid.next = self.direct[i].shorts_out.valid.val();
            self.phy.lane.tx_short.next = self.direct[i].shorts_out.data.val();
            self.direct[i].shorts_out.ready.next = self.phy.lane.tx_short_ready.val();
            // A full cable has few idles. An answer may take a credit's place, as the next one repairs that.
            self.direct[i].answer.ready.next = !self.phy.lane.rx_message_valid.val()
                && (!self.phy.lane.rx_short_valid.val() || self.heard.val().kind == Kind::Credit);
            if self.direct[i].answer.valid.val() && self.direct[i].answer.ready.val() {
                self.receiver.short_valid.next = true;
                self.receiver.short.next = self.direct[i].answer.data.val();
            }

            self.direct[i].orders.has_arrived.next = self.intake.has_order.val();
            self.direct[i].orders.arriving.next = self.intake.order.val();
            self.direct[i].orders.fits.next = self.sender.order_fits.val();
            self.direct[i].orders.took_grant.next = self.sender.took_grant.val();
            self.direct[i].orders.is_unsent.next = self.sender.withholds.val();
            self.sender.order_valid.next = self.direct[i].orders.valid.val();
            self.sender.order.next = self.direct[i].orders.order.val();

            self.direct[i].has_credit.next = self.eagerness[i].has_credit.val();
            self.eagerness[i].is_direct.next = self.ends.val().is_direct;
            if self.ends.val().is_direct {
                self.eagerness[i].spend.next = self.sender.took_write.val();
                self.eagerness[i].is_barred.next = self.direct[i].is_busy.val()
                    || self.entry.transfer.val().node != self.ends.val().far;
                self.hooks.link_up.next =
                    self.direct[i].is_ready.val() && self.eagerness[i].is_known.val();
            }
            Arrival::join(&mut self.receiver.arrival, &mut self.direct[i].arrival);
            self.direct[i].chunk_seen.next = self.intake.chunk_seen.val();
            self.direct[i].chunk_room.next = self.credits.vacant.val();
            self.direct[i].took_request.next = self.sender.took_request.val();
            Source::<Short>::join(
                &mut self.direct[i].chunk_credits,
                &mut self.shorts.inputs[CHUNK_CREDIT_INPUT],
            );
            Source::<Short>::join(
                &mut self.direct[i].request_credits,
                &mut self.shorts.inputs[REQUEST_CREDIT_INPUT],
            );
            Source::<Short>::join(
                &mut self.direct[i].report,
                &mut self.shorts.inputs[REQUEST_REPORT_INPUT],
            );
        }
        self.short_sent.next = self.shorts.out.valid.val() && self.shorts.out.ready.val();
        self.hooks.order_valid.next = self.sender.order_valid.val();
        self.hooks.order.next = self.sender.order.val();

        // Reductions stand between the link and all of the above.
        for i in 0..self.delegate.len() {
            clock!(self, clock, delegate[i]);
            self.delegate[i].reset.next = self.reset.val();
            self.delegate[i].tick.next = self.tick.val();
            Mandate::link(&mut self.mandate[i], &mut self.delegate[i].mandate);
            FetchPort::join(&mut self.sender.fetch, &mut self.delegate[i].native_fetch);
            FetchPort::link(&mut self.fetch, &mut self.delegate[i].fetch);
            self.delegate[i].tap.link_up.next =
                self.credits.ready.val() && !self.ends.val().is_direct;
            self.delegate[i].tap.member.next = self.phy.lane.peer_number.val();
            self.delegate[i].tap.rx_valid.next = self.phy.lane.rx_message_valid.val();
            self.delegate[i].tap.rx.next = self.phy.lane.rx_message.val();
            self.delegate[i].tap.rx_broken.next = self.phy.lane.rx_broken.val();
            self.delegate[i].tap.rx_short_valid.next = self.phy.lane.rx_short_valid.val();
            self.delegate[i].tap.rx_short.next = self.phy.lane.rx_short.val();
            self.receiver.beat_valid.next =
                self.phy.lane.rx_message_valid.val() && !self.delegate[i].tap.hides.val();
            self.crc_error.next =
                self.receiver.crc_error.val() || self.delegate[i].tap.crc_error.val();
            self.delegate[i].tap.native_valid.next = self.sender.out.valid.val();
            self.delegate[i].tap.native.next = self.sender.out.data.val();
            self.sender.out.ready.next = self.delegate[i].tap.native_ready.val();
            for d in 0..self.direct.len() {
                self.sender.out.ready.next = self.direct[d].beats.ready.val();
                self.delegate[i].tap.native_valid.next = self.direct[d].beats_out.valid.val();
                self.delegate[i].tap.native.next = self.direct[d].beats_out.data.val();
                self.direct[d].beats_out.ready.next = self.delegate[i].tap.native_ready.val();
            }
            self.phy.lane.tx_message_valid.next = self.delegate[i].tap.tx_valid.val();
            self.phy.lane.tx_message.next = self.delegate[i].tap.tx.val();
            self.delegate[i].tap.tx_ready.next = self.phy.lane.tx_message_ready.val();
            for last in (self.shorts.inputs.len() - 1)..self.shorts.inputs.len() {
                self.shorts.inputs[last].valid.next = self.delegate[i].tap.tx_short_valid.val();
                self.shorts.inputs[last].data.next = self.delegate[i].tap.tx_short.val();
                self.delegate[i].tap.tx_short_ready.next = self.shorts.inputs[last].ready.val();
            }
        }

        if self.has_regions.val() {
            clock!(self, clock, regions[0]);
            self.regions[0].reset.next = self.reset.val();
            RegionPort::link(&mut self.region, &mut self.regions[0].user);
            self.regions[0].access.next = self.intake.access.val();
            self.intake.allowed.next = self.regions[0].allowed.val();
            self.regions[0].order_queued.next = self.sender.order_valid.val();
            self.regions[0].order_done.next = self.sender.order_done.val();
            self.regions[0].chunk_queued.next = self.intake.placement_valid.val();
            self.regions[0].chunk_done.next = self.placer.chunk_done.val();
        } else {
            self.intake.allowed.next = true;
            self.region.settling.next = false;
        }

        if self.has_atomics.val() {
            clock!(self, clock, atomics[0]);
            self.atomics[0].reset.next = self.reset.val();
            self.atomics[0].is_atomic.next = self.placer.is_atomic.val();
            self.atomics[0].atomic.next = self.placer.atomic.val();
            MemoryWritePort::join(&mut self.placer.memory, &mut self.atomics[0].writes);
            MemoryWritePort::link(&mut self.mem_write, &mut self.atomics[0].memory_write);
            MemoryReadSide::link(&mut self.reads, &mut self.atomics[0].reads);
            MemoryReadPort::link(&mut self.mem_read, &mut self.atomics[0].memory_read);
            Source::<Short>::link(&mut self.results, &mut self.atomics[0].results);
        } else {
            MemoryWritePort::link(&mut self.mem_write, &mut self.placer.memory);
            self.mem_read.valid.next = self.reads.valid.val();
            self.mem_read.address.next = self.reads.address.val();
            self.mem_read.following.next = self.reads.following.val();
            self.mem_read.data_ready.next = self.reads.data_ready.val();
            self.reads.ready.next = self.mem_read.ready.val();
            self.reads.data_valid.next = self.mem_read.data_valid.val();
            self.reads.data.next = self.mem_read.data.val();
            self.reads.error.next = self.mem_read.error.val();
            self.results.valid.next = false;
            self.results.data.next = 0.into();
        }
    }
}
