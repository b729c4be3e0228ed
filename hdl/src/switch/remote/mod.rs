//! What one port of a leaf has for the nodes of other leaves. `docs/design/tiers.md` has the protocol.

mod admitter;
mod announcements;
mod cable_use;
mod chunk_store;
mod claim;
mod delivery;
mod destination;
mod dispatcher;
mod forwarder;
mod held_writes;
mod intake;
mod issuer;
mod refusal;
mod relay_sender;
mod room_reserve;
mod slots;
mod spine_chooser;
mod sweeper;

pub use admitter::Admitter;
pub use announcements::Announcements;
pub use cable_use::CableUse;
pub use chunk_store::ChunkStore;
pub use claim::{Claim, ClaimDelays};
pub use delivery::Delivery;
pub use destination::Destination;
pub use dispatcher::{InboxHead, RelayDispatcher};
pub use forwarder::Forwarder;
pub use held_writes::HeldWrites;
pub use intake::Intake;
pub use issuer::{Cargo, GRANT_LEAD, Issued, Issuer, MOST_QUERIES};
pub use refusal::Refusal;
pub use relay_sender::RelaySender;
pub use room_reserve::RoomReserve;
pub use slots::{Admitted, SlotEvents, SlotStates, Slots};
pub use spine_chooser::{Routed, SPREAD_CHUNKS, SpineChooser};
pub use sweeper::Sweeper;

use super::port::{
    Parsed, RemoteGrantsSide, RemoteTicketsSide, SourceRoom, SourceRoomSide, TargetRoom,
    TargetRoomSide,
};
use super::uplink::{Incoming, RelayWord};
use super::voq::Demand;
use crate::Config;
use crate::common::{Merge, Stage, many};
use crate::prelude::*;
use crate::wire::{Beat, Relay, Short};

constants! {
    /// The streams of relays, most urgent first. No admission may pass the answer that its write is still held.
    PROBE_RELAYS = 0;
    ADMISSION_RELAYS = 1;
    NODE_RELAYS = 2;
    REFUSAL_RELAYS = 3;
    QUERY_RELAYS = 4;
}

bus! {
    /// Between a node's port and the rest of its leaf, from the port's side.
    pub struct LeafTap / LeafTapSide {
        own_id: In = Word<10>,
        is_spine: In = bool,
        leaves_up: In = Word<32>,
        /// As the [routes](super::uplink::Routes) have them. A retry period has passed.
        is_paused: In = bool,
        has_lost_path: In = bool,
        period: In = bool,
        /// The scheduler sees a demand of this source.
        is_shown: In = bool,
        is_ready: Out = bool,
        /// The blocks for its crosspoints. Masks of uplinks: they take them; have room for a message.
        relay: Out = Beat,
        chunk: Out = Beat,
        relay_push: Out = Word<32>,
        chunk_push: Out = Word<32>,
        relay_fits: In = Word<32>,
        chunk_fits: In = Word<32>,
        /// The uplinks whose inbox it takes a word from.
        takes: Out = Word<32>,
        /// A chunk for another leaf is granted; its pair has moved to another spine; one for this node is lost.
        granted: Out = bool,
        moved: Out = bool,
        lost: Out = bool,
    }
}

bus! {
    /// What one uplink shows all of the nodes' ports, from a port's side. Masks have a bit for each leaf.
    pub struct UplinkTap / UplinkTapSide {
        reach: In = Word<32>,
        adopted: In = Word<32>,
        crowding: In = Word<32>,
        incoming: In = Incoming,
        /// The head of its inbox.
        word_valid: In = bool,
        word: In = RelayWord,
    }
}

bus! {
    /// What the rest of its port shows it, from its own side.
    pub struct PortTap {
        reset: In = bool,
        link_up: In = bool,
        tick: In = bool,
        /// The block that the parser shows in the next cycle.
        upcoming: In = Beat,
        parsed: In = Parsed,
        beat: In = Beat,
        short: In = Short,
        demand: In = Demand,
        is_stalled: In = bool,
        /// The source has a demand within this leaf; a grant for one has been queued; an eager write to it starts.
        has_demand: In = bool,
        booked: In = bool,
        eager_started: In = bool,
        /// The node's cable carried a chunk for another leaf in the cycle before; a write from one started to leave.
        took_cable: Out = bool,
        write_sent: Out = bool,
        /// A chunk for another leaf is awaited from the node; it is a write's.
        is_waiting: Out = bool,
        awaits_write: Out = bool,
        dropped: Out = bool,
    }
}

/// A client of its port's parser and transmit arbiter, and a stage in both of its accounts of room. It holds only
/// wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct RemotePort {
    pub clock: Signal<In, Clock>,
    pub port: PortTap,
    pub leaf: LeafTap,
    pub uplinks: Vec<UplinkTap>,
    pub entry: RemoteGrantsSide,
    pub tickets: RemoteTicketsSide,
    pub source: SourceRoom,
    pub table: SourceRoomSide,
    pub target: TargetRoom,
    pub credits: TargetRoomSide,
    pub replies: Source<Short>,
    pub chunks: Source<Beat>,
    intake: Intake,
    announcements: Announcements,
    held_writes: HeldWrites,
    destination: Destination,
    dispatcher: RelayDispatcher,
    issuer: Issuer,
    chooser: SpineChooser,
    forwarder: Forwarder,
    sender: RelaySender,
    reply_mux: Merge<Short>,
    cable_use: CableUse,
    has_granted: Stage<bool>,
    number: Param<Word<4>>,
    incoming: Signal<Local, Incoming>,
}

impl RemotePort {
    pub fn new(config: &Config, port: usize) -> Self {
        Self {
            uplinks: many(config.uplinks),
            intake: Intake::new(config),
            announcements: Announcements::new(config),
            held_writes: HeldWrites::new(config),
            destination: Destination::new(config),
            dispatcher: RelayDispatcher::new(config, port),
            issuer: Issuer::new(config),
            chooser: SpineChooser::new(config),
            forwarder: Forwarder::new(config),
            sender: RelaySender::new(config, port, QUERY_RELAYS + 1),
            reply_mux: Merge::new(3).spaced(),
            has_granted: Stage::new(true),
            number: Param::new(port),
            ..Self::default()
        }
    }
}

impl Logic for RemotePort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, intake, announcements, destination, dispatcher, issuer, chooser);
        clock!(self, clock, forwarder, sender, reply_mux, cable_use, has_granted, held_writes);

        // From the node.
        self.intake.reset.next = self.port.reset.val();
        self.intake.own_id.next = self.leaf.own_id.val();
        self.intake.leaves_up.next = self.leaf.leaves_up.val();
        self.intake.upcoming.next = self.port.upcoming.val();
        self.intake.parsed.next = self.port.parsed.val();
        self.intake.beat.next = self.port.beat.val();
        self.intake.short.next = self.port.short.val();
        self.intake.demand.next = self.port.demand.val();
        self.port.dropped.next = self.intake.dropped.val();
        self.announcements.link_up.next = self.port.link_up.val();
        self.announcements.parsed.next = self.port.parsed.val();
        self.announcements.demand.next = self.port.demand.val();
        self.announcements.has_notified.next = self.intake.has_notified.val();
        self.announcements.notify.next = self.intake.notify.val();
        self.announcements.admission.next = self.issuer.admission.val();
        self.held_writes.forgets.next =
            self.port.tick.val() || self.leaf.has_lost_path.val() || !self.port.link_up.val();
        self.held_writes.period.next = self.leaf.period.val();
        self.held_writes.parsed.next = self.port.parsed.val();
        self.held_writes.demand.next = self.port.demand.val();
        self.held_writes.has_word.next = self.dispatcher.has_word.val();
        self.held_writes.word.next = self.dispatcher.item.val();
        self.held_writes.upcoming.next = self.port.upcoming.val();
        self.intake.is_held.next = self.held_writes.is_held.val();
        self.cable_use.parsed.next = self.port.parsed.val();
        self.cable_use.beat.next = self.port.beat.val();
        self.cable_use.demand.next = self.port.demand.val();
        self.port.took_cable.next = self.cable_use.is_remote.val();

        // From the uplinks.
        self.dispatcher.reset.next = self.port.reset.val();
        self.dispatcher.link_up.next = self.port.link_up.val();
        self.leaf.takes.next = self.dispatcher.takes.val();
        self.dispatcher.live_reads.next = self.announcements.reads.val();
        for u in 0..self.uplinks.len() {
            self.dispatcher.inboxes[u].valid.next = self.uplinks[u].word_valid.val();
            self.dispatcher.inboxes[u].word.next = self.uplinks[u].word.val();
            self.incoming.next = self.uplinks[u].incoming.val();
            self.destination.arrivals[u].reach.next = self.uplinks[u].reach.val();
            self.destination.arrivals[u].valid.next =
                self.incoming.val().chunk_port.get_bit(self.number.val());
            self.destination.arrivals[u].beat.next = self.incoming.val().beat;
            self.destination.arrivals[u].is_withdrawal.next = self.incoming.val().is_withdrawal;
            self.sender.adopted[u].next = self.uplinks[u].adopted.val();
            self.chooser.ways[u].reach.next = self.uplinks[u].reach.val();
            self.chooser.ways[u].home.next = self.sender.home[u].val();
            self.chooser.ways[u].crowding.next = self.uplinks[u].crowding.val();
        }

        // The node as a destination.
        self.destination.reset.next = self.port.reset.val();
        self.destination.own_id.next = self.leaf.own_id.val();
        self.destination.link_up.next = self.port.link_up.val();
        self.destination.period.next = self.leaf.period.val();
        self.destination.tick.next = self.port.tick.val();
        self.destination.has_lost_path.next = self.leaf.has_lost_path.val();
        self.destination.live_reads.next = self.announcements.reads.val();
        self.destination.replies_fit.next = self.intake.fits.val();
        self.destination.eager_started.next = self.port.eager_started.val();
        Source::<Short>::join(&mut self.intake.reads, &mut self.destination.reads);
        Source::<Short>::join(&mut self.dispatcher.writes, &mut self.destination.writes);
        TargetRoom::link(&mut self.target, &mut self.destination.target);
        TargetRoomSide::link(&mut self.credits, &mut self.destination.credits);
        Source::<Beat>::link(&mut self.chunks, &mut self.destination.chunks);
        self.port.write_sent.next = self.destination.write_sent.val();
        self.leaf.is_ready.next = self.destination.is_ready.val();
        self.leaf.lost.next = self.destination.has_lost.val();

        // The node as a source.
        self.issuer.reset.next = self.port.reset.val();
        self.issuer.link_up.next = self.port.link_up.val();
        self.issuer.has_item.next = self.dispatcher.has_item.val();
        self.issuer.item.next = self.dispatcher.item.val();
        SourceRoom::link(&mut self.source, &mut self.issuer.allocator);
        SourceRoomSide::link(&mut self.table, &mut self.issuer.table);
        self.issuer.next_ticket.next = self.tickets.next_ticket.val();
        self.issuer.has_demand.next = self.port.has_demand.val();
        self.issuer.is_shown.next = self.leaf.is_shown.val();
        self.issuer.booked.next = self.port.booked.val();
        self.issuer.is_preempted.next = self.cable_use.is_other.val();
        self.issuer.is_current.next = self.announcements.is_current.val();
        self.issuer.has_space.next = self.forwarder.has_space.val();
        RemoteGrantsSide::link(&mut self.entry, &mut self.issuer.entry);
        self.has_granted.d.next = self.issuer.grants.val();
        self.leaf.granted.next = self.has_granted.q.val();
        self.chooser.reset.next = self.port.reset.val();
        self.chooser.issues.next = self.issuer.issues.val();
        self.chooser.issued.next = self.issuer.issued.val();
        self.leaf.moved.next = self.chooser.has_moved.val();
        self.forwarder.reset.next = self.port.reset.val();
        RemoteTicketsSide::link(&mut self.tickets, &mut self.forwarder.tickets);
        self.forwarder.grants.next = self.issuer.grants.val();
        self.forwarder.is_routed.next = self.chooser.is_routed.val();
        self.forwarder.routed.next = self.chooser.routed.val();
        self.forwarder.beat_valid.next = self.port.parsed.val().class.chunk;
        self.forwarder.beat.next = self.port.beat.val();
        self.forwarder.is_stalled.next = self.port.is_stalled.val();
        self.forwarder.fits.next = self.leaf.chunk_fits.val();
        self.leaf.chunk_push.next = self.forwarder.push.val();
        self.leaf.chunk.next = self.forwarder.out.val();
        self.port.is_waiting.next = self.forwarder.is_waiting.val();
        self.port.awaits_write.next = self.forwarder.awaits_write.val();

        // To the uplinks, and to the node.
        self.sender.reset.next = self.port.reset.val();
        self.sender.parsed.next = self.port.parsed.val();
        self.sender.beat.next = self.port.beat.val();
        self.sender.demand.next = self.port.demand.val();
        self.sender.is_paused.next = self.leaf.is_paused.val();
        self.sender.fits.next = self.leaf.relay_fits.val();
        self.leaf.relay_push.next = self.sender.push.val();
        self.leaf.relay.next = self.sender.out.val();
        Source::<Relay>::join(
            &mut self.destination.admissions,
            &mut self.sender.relays[ADMISSION_RELAYS],
        );
        Source::<Relay>::join(&mut self.intake.relays, &mut self.sender.relays[NODE_RELAYS]);
        Source::<Relay>::join(&mut self.destination.probes, &mut self.sender.relays[PROBE_RELAYS]);
        Source::<Relay>::join(
            &mut self.dispatcher.refusals,
            &mut self.sender.relays[REFUSAL_RELAYS],
        );
        Source::<Relay>::join(&mut self.destination.queries, &mut self.sender.relays[QUERY_RELAYS]);
        self.reply_mux.reset.next = self.port.reset.val();
        Source::<Short>::join(&mut self.intake.answers, &mut self.reply_mux.inputs[0]);
        Source::<Short>::join(&mut self.dispatcher.replies, &mut self.reply_mux.inputs[1]);
        Source::<Short>::join(&mut self.destination.replies, &mut self.reply_mux.inputs[2]);
        Source::<Short>::link(&mut self.replies, &mut self.reply_mux.out);
    }
}
