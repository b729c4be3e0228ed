//! One uplink: a port whose cable leads to a switch of the other tier.

mod adverts;
mod cabling;
mod credits;
mod crosspoints;
mod ids;
mod inbox;
mod occupancy;
mod receiver;
mod reductions;
mod routes;
mod sender;

pub use adverts::{Adverts, UNHEARD_EXPONENT};
pub use cabling::CablingCheck;
pub use credits::{UNCOUNTED_HELD, UNCOUNTED_SENT, UplinkCredits};
pub use crosspoints::{Crosspoints, Inputs};
pub use ids::{LeafDecoder, NodeIds};
pub use inbox::{Inbox, RelayCheck, RelayWord};
pub use occupancy::Occupancy;
pub use receiver::{Incoming, UplinkReceiver};
pub use reductions::ReducerClient;
pub use routes::{ADOPTION_EXPONENT, Routes};
pub use sender::{ENTERING_BLOCKS, SENDER_DEPTH, USUAL_THRESHOLD, UplinkSender};

use super::reducer::ReducerLinkSide;
use super::scheduler::WRITE_OVERHEAD;
use super::timers::{Timing, timing_replica};
use crate::Config;
use crate::common::{Merge, Replica, many};
use crate::link::{Phy, PortPins};
use crate::prelude::*;
use crate::wire::{Beat, Short};

constants! {
    /// The classes of messages, each with queues and credits of its own. Relays go first.
    pub RELAY_CLASS = 0;
    pub CHUNK_CLASS = 1;
    pub CLASSES = 2;
    /// The blocks of a relay that carries a read request.
    pub REQUEST_RELAY_BLOCKS = 4;
}

/// The blocks of the longest message of a class.
pub fn longest_message(config: &Config, class: usize) -> usize {
    if class == RELAY_CLASS { REQUEST_RELAY_BLOCKS } else { config.chunk_words() + WRITE_OVERHEAD }
}

bus! {
    /// An uplink's place in its switch, from its side. Masks have a bit for each leaf.
    pub struct Place {
        is_spine: In = bool,
        /// The leaf that it should serve. The switch has cleared its tables.
        leaf: In = Word<5>,
        is_ready: In = bool,
        threshold: In = Word<12>,
        /// The time to repeat its adverts.
        refresh: In = bool,
        /// A spine's own uplinks: those that are up, and are crowded.
        own_reach: In = Word<32>,
        own_crowding: In = Word<32>,
        is_up: Out = bool,
        is_crowded: Out = bool,
        /// In a leaf, the leaves that it reaches, and those to which its spine is crowded.
        reach: Out = Word<32>,
        crowding: Out = Word<32>,
        /// The number that the far end greeted with.
        far_number: Out = Word<10>,
        /// One-hot: the class of a message that has started to leave.
        started: Out = Word<2>,
    }
}

/// A PHY, with the queues before it and the credits for those behind it. It holds only wiring.
///
/// Latency: 3 cycles from one uplink's lane to another's.
#[derive(Default, LogicBlock, Settle)]
pub struct Uplink {
    pub clk: Signal<In, Clock>,
    pub timing: Signal<In, Timing>,
    pub pins: PortPins,
    pub place: Place,
    pub ids: Vec<Signal<In, Word<10>>>,
    /// As the [sender](UplinkSender) has them.
    pub inputs: Vec<Inputs>,
    pub relays: Vec<Signal<In, Beat>>,
    pub chunks: Vec<Signal<In, Beat>>,
    /// As the [receiver](UplinkReceiver) has them.
    pub incoming: Signal<Out, Incoming>,
    pub onward: Vec<Signal<Out, Word<32>>>,
    /// In a spine, for each class: the uplinks that have passed on one of this one's blocks.
    pub forwarded: Vec<Signal<In, Word<32>>>,
    /// In a leaf, the relays for its ports.
    pub received: Source<RelayWord>,
    /// With `groups`.
    pub reducer: Vec<ReducerLinkSide>,
    near: Replica<Timing>,
    phy_reset: Replica<bool>,
    up: Replica<bool>,
    phy: Phy,
    cabling: CablingCheck,
    receiver: UplinkReceiver,
    inbox: Inbox,
    occupancy: Vec<Occupancy>,
    credits: Vec<UplinkCredits>,
    adverts: Adverts,
    client: Vec<ReducerClient>,
    shorts: Merge<Short>,
    sender: UplinkSender,
    reset: Signal<Local, bool>,
    has_credit: Signal<Local, Word<2>>,
}

impl Uplink {
    pub fn new(config: &Config) -> Self {
        let inputs = config.ports.max(config.uplinks);
        let reduces = usize::from(config.groups > 0);
        let occupancy = |_| Occupancy::new(config.uplinks, config.uplink_queue);
        Self {
            ids: many(config.ports),
            inputs: many(CLASSES),
            relays: many(inputs),
            chunks: many(inputs),
            onward: many(CLASSES),
            forwarded: many(CLASSES),
            near: timing_replica(config),
            phy_reset: Replica::new(true, 1),
            up: Replica::new(true, 1),
            phy: Phy::of_uplink(config),
            cabling: CablingCheck::new(config),
            receiver: UplinkReceiver::new(config),
            inbox: Inbox::new(config),
            occupancy: (0..CLASSES).map(occupancy).collect(),
            credits: (0..CLASSES).map(|class| UplinkCredits::new(config, class)).collect(),
            adverts: Adverts::new(config),
            shorts: Merge::new(CLASSES + 1 + reduces).spaced(),
 reducer: many(reduces),
 client: many(reduces),
            sender: UplinkSender::new(config),
            ..Self::default()
        }
    }
}

impl Logic for Uplink {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, near, phy_reset, up, cabling, receiver, inbox, adverts, shorts, sender);
        self.near.d.next = self.timing.val();
        self.reset.next = self.near.q.val().reset;

        // The link.
        self.phy.clk.next = self.clk.val();
        self.phy_reset.d.next = self.timing.val().reset;
        self.phy.rst.next = self.phy_reset.q.val();
        PortPins::link(&mut self.pins, &mut self.phy.pins);
        self.phy.lane.tick.next = self.near.q.val().tick;
        self.up.d.next = self.phy.lane.up.val();
        self.cabling.is_spine.next = self.place.is_spine.val();
        self.cabling.leaf.next = self.place.leaf.val();
        self.cabling.far_number.next = self.phy.lane.peer_number.val();
        self.phy.lane.port_number.next = self.cabling.own_number.val();
        self.phy.admission[0].refusal.next = self.cabling.refusal.val();
        self.place.far_number.next = self.phy.lane.peer_number.val();

        // The way in.
        self.receiver.reset.next = self.reset.val();
        self.receiver.is_spine.next = self.place.is_spine.val();
        for p in 0..self.ids.len() {
            self.receiver.ids[p].next = self.ids[p].val();
        }
        self.receiver.rx_beat_valid.next = self.phy.lane.rx_message_valid.val();
        self.receiver.rx_beat.next = self.phy.lane.rx_message.val();
        self.receiver.rx_withdrawn.next = self.phy.rx_withdrawn[0].val();
        self.receiver.rx_short_valid.next = self.phy.lane.rx_short_valid.val();
        self.receiver.rx_short.next = self.phy.lane.rx_short.val();
        self.incoming.next = self.receiver.incoming.val();
        self.onward[RELAY_CLASS].next = self.receiver.relay_uplink.val();
        self.onward[CHUNK_CLASS].next = self.receiver.chunk_uplink.val();
        self.inbox.reset.next = self.reset.val();
        self.inbox.incoming.next = self.receiver.incoming.val();
        Source::<RelayWord>::link(&mut self.received, &mut self.inbox.out);

        // Credits. A leaf has given each chunk a slot, so it holds only relays.
        self.has_credit.next = 0.into();
        for c in 0..CLASSES {
            clock!(self, clk, occupancy[c], credits[c]);
            self.occupancy[c].reset.next = self.reset.val() || !self.place.is_spine.val();
            self.occupancy[c].entering.next = self.onward[c].val();
            self.occupancy[c].leaving.next = self.forwarded[c].val();
            self.credits[c].reset.next = self.reset.val();
            self.credits[c].link_up.next = self.up.q.val();
            self.credits[c].refresh.next = self.near.q.val().seldom
                || (self.near.q.val().often && !self.credits[c].is_known.val());
            self.credits[c].short_valid.next = self.receiver.short_valid.val();
            self.credits[c].short.next = self.receiver.short.val();
            self.credits[c].sent.next = self.sender.sent.val().get_bit(c);
            self.credits[c].received.next = self.receiver.received.val().get_bit(c);
            if c == RELAY_CLASS {
                self.credits[c].held.next = self.occupancy[c].blocks.val() | self.inbox.level.val();
            } else {
                self.credits[c].held.next = self.occupancy[c].blocks.val();
            }
            self.has_credit.next =
                self.has_credit.val().replace_bit(c, self.credits[c].has_credit.val());
            Source::<Short>::join(&mut self.credits[c].out, &mut self.shorts.inputs[c]);
        }

        self.adverts.reset.next = self.reset.val();
        self.adverts.often.next = self.near.q.val().often;
        self.adverts.refresh.next = self.place.refresh.val();
        self.adverts.is_spine.next = self.place.is_spine.val();
        self.adverts.leaf.next = self.place.leaf.val();
        self.adverts.link_up.next = self.up.q.val();
        self.adverts.is_ready.next = self.place.is_ready.val()
            && self.credits[RELAY_CLASS].is_known.val()
            && self.credits[CHUNK_CLASS].is_known.val();
        self.adverts.own_reach.next = self.place.own_reach.val();
        self.adverts.own_crowding.next = self.place.own_crowding.val();
        self.adverts.short_valid.next = self.receiver.short_valid.val();
        self.adverts.short.next = self.receiver.short.val();
        Source::<Short>::join(&mut self.adverts.out, &mut self.shorts.inputs[CLASSES]);
        self.place.is_up.next = self.adverts.is_up.val();
        self.place.reach.next = self.adverts.reach.val();
        self.place.crowding.next = self.adverts.crowding.val();

        // The way out.
        self.sender.reset.next = self.reset.val();
        for c in 0..CLASSES {
            Inputs::link(&mut self.inputs[c], &mut self.sender.inputs[c]);
        }
        for i in 0..self.relays.len() {
            self.sender.relays[i].next = self.relays[i].val();
            self.sender.chunks[i].next = self.chunks[i].val();
        }
        for i in 0..self.client.len() {
            clock!(self, clk, client[i]);
            ReducerLinkSide::link(&mut self.reducer[i], &mut self.client[i].reducer);
            self.client[i].is_up.next = self.adverts.is_up.val();
            self.client[i].leaf.next = self.place.leaf.val();
            self.client[i].rx_beat_valid.next = self.phy.lane.rx_message_valid.val();
            self.client[i].rx_beat.next = self.phy.lane.rx_message.val();
            self.client[i].rx_broken.next = self.phy.lane.rx_broken.val();
            self.client[i].rx_short_valid.next = self.phy.lane.rx_short_valid.val();
            self.client[i].rx_short.next = self.phy.lane.rx_short.val();
            self.client[i].fits.next = self.sender.reducer[i].ready.val();
            self.sender.reducer[i].valid.next = self.client[i].push.val();
            self.sender.reducer[i].data.next = self.client[i].beat.val();
            Source::<Short>::join(&mut self.client[i].shorts, &mut self.shorts.inputs[CLASSES + 1]);
        }
        self.sender.is_up.next = self.adverts.is_up.val();
        self.sender.has_credit.next = self.has_credit.val();
        self.sender.threshold.next = self.place.threshold.val();
        self.place.is_crowded.next = self.sender.is_crowded.val();
        self.place.started.next = self.sender.started.val();
        self.phy.lane.tx_message_valid.next = self.sender.out.valid.val();
        self.phy.lane.tx_message.next = self.sender.out.data.val();
        self.sender.out.ready.next = self.phy.lane.tx_message_ready.val();
        self.shorts.reset.next = self.reset.val() || !self.up.q.val();
        self.phy.lane.tx_short_valid.next = self.shorts.out.valid.val();
        self.phy.lane.tx_short.next = self.shorts.out.data.val();
        self.shorts.out.ready.next = self.phy.lane.tx_short_ready.val();
    }
}
