//! A switch as a leaf or a spine.

use super::reducer::ReducerLinkSide;
use super::remote::{LeafTapSide, UplinkTapSide};
use super::timers::Timing;
use super::uplink::{CHUNK_CLASS, CLASSES, Incoming, NodeIds, RELAY_CLASS, Routes, Uplink};
use crate::Config;
use crate::common::{Stage, Ticker, Transpose, many};
use crate::link::PortPins;
use crate::prelude::*;
use crate::wire::Beat;

/// Cycles between an uplink's adverts.
pub const ADVERT_PERIOD: usize = 256;

bus! {
    /// The pins of a switch with uplinks. `docs/reference/switch.md` has the rules.
    pub struct TierPins {
        /// The switch is a spine, and else a leaf. It may change only during reset.
        cfg_is_spine: In = bool,
        /// A leaf's number, likewise. Its nodes' ids start at that times `ports`.
        cfg_leaf: In = Word<5>,
        /// The blocks of chunks above which an uplink is crowded. 0 means 4 chunks, and all ones fixed routing.
        cfg_threshold: In = Word<12>,
        /// A bit for each uplink that carries traffic both ways
        uplink_up: Out = Word<32>,
        /// A bit for each other leaf that a leaf has a path to, and for itself while it has a spine
        leaves_up: Out = Word<32>,
        /// A chunk, or a void or a flush, starts to leave by this uplink
        stat_uplink_chunks: Out = Word<32>,
        /// A relay does
        stat_uplink_relays: Out = Word<32>,
        /// One of this source's pairs has moved to another spine
        stat_spine_moves: Out = Word<32>,
        /// A chunk that was admitted to this destination has been given up
        stat_lost_admissions: Out = Word<32>,
    }
}

/// The uplinks, and their crosspoints' inputs: in a leaf those are the nodes' ports, and in a spine the uplinks
/// themselves. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Tier {
    pub clock: Signal<In, Clock>,
    pub timing: Signal<In, Timing>,
    pub pins: TierPins,
    /// One of each for each uplink.
    pub uplink_pins: Vec<PortPins>,
    pub far_numbers: Vec<Signal<Out, Word<10>>>,
    pub taps: Vec<UplinkTapSide>,
    /// The same, with `groups`.
    pub reducer: Vec<ReducerLinkSide>,
    /// One of each for each port.
    pub ids: Vec<Signal<Out, Word<10>>>,
    pub is_shown: Vec<Signal<In, bool>>,
    pub ports: Vec<LeafTapSide>,
    /// The sources that are granted a chunk for another leaf.
    pub granted: Signal<Out, Word<32>>,
    uplinks: Vec<Uplink>,
    node_ids: NodeIds,
    routes: Routes,
    adverts: Ticker,
    periods: Ticker,
    near: Stage<Timing>,
    is_spine: Stage<bool>,
    is_ready: Stage<bool>,
    threshold: Stage<Word<12>>,
    /// For each class: from the inputs to the uplinks, and back.
    pushes: Vec<Transpose>,
    fits: Vec<Transpose>,
    pops: Vec<Transpose>,
    /// One for each input, and for each class one after the other.
    pushed: Vec<Signal<Local, Word<32>>>,
    relays: Vec<Signal<Local, Beat>>,
    chunks: Vec<Signal<Local, Beat>>,
    incoming: Signal<Local, Incoming>,
    up: Signal<Local, Word<32>>,
    crowded: Signal<Local, Word<32>>,
    all_ready: Signal<Local, bool>,
    taken: Signal<Local, Word<32>>,
}

impl Tier {
    pub fn new(config: &Config) -> Self {
        let (ports, uplinks) = (config.ports, config.uplinks);
        let inputs = ports.max(uplinks);
        let transposes = || (0..CLASSES).map(|_| Transpose::new(inputs)).collect();
        Self {
            uplink_pins: many(uplinks),
            far_numbers: many(uplinks),
            ids: many(ports),
            is_shown: many(ports),
            ports: many(ports),
            taps: many(uplinks),
            reducer: many(if config.groups > 0 { uplinks } else { 0 }),
            uplinks: (0..uplinks).map(|_| Uplink::new(config)).collect(),
            node_ids: NodeIds::new(config),
            routes: Routes::new(config),
            adverts: Ticker::new(ADVERT_PERIOD),
            periods: Ticker::new(config.retry_cycles),
            near: Stage::new(true),
            is_spine: Stage::new(true),
            is_ready: Stage::new(true),
            threshold: Stage::new(true),
            pushes: transposes(),
            fits: transposes(),
            pops: transposes(),
            pushed: many(CLASSES * inputs),
            relays: many(inputs),
            chunks: many(inputs),
            ..Self::default()
        }
    }
}

impl Logic for Tier {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, node_ids, routes, adverts, periods, near, is_spine, is_ready, threshold
        );
        self.near.d.next = self.timing.val();
        self.is_spine.d.next = self.pins.cfg_is_spine.val();
        self.threshold.d.next = self.pins.cfg_threshold.val();
        self.node_ids.leaf.next = self.pins.cfg_leaf.val();
        self.adverts.reset.next = self.near.q.val().reset;
        self.periods.reset.next = self.near.q.val().reset;
        self.routes.reset.next = self.near.q.val().reset;
        self.pins.leaves_up.next = self.routes.leaves_up.val();

        // The inputs of the crosspoints.
        for i in 0..self.relays.len() {
            self.relays[i].next = 0.into();
            self.chunks[i].next = 0.into();
            self.pushed[CLASSES * i + RELAY_CLASS].next = 0.into();
            self.pushed[CLASSES * i + CHUNK_CLASS].next = 0.into();
        }
        for u in 0..self.uplinks.len() {
            self.incoming.next = self.uplinks[u].incoming.val();
            self.relays[u].next = self.incoming.val().beat;
            self.chunks[u].next = self.incoming.val().beat;
            self.pushed[CLASSES * u + RELAY_CLASS].next = self.uplinks[u].onward[RELAY_CLASS].val();
            self.pushed[CLASSES * u + CHUNK_CLASS].next = self.uplinks[u].onward[CHUNK_CLASS].val();
        }
        // A spine's ports are down and push nothing, and a leaf's uplinks send nothing onward.
        self.taken.next = 0.into();
        for p in 0..self.ports.len() {
            self.taken.next = self.taken.val() | self.ports[p].takes.val();
            if !self.is_spine.q.val() {
                self.relays[p].next = self.ports[p].relay.val();
                self.chunks[p].next = self.ports[p].chunk.val();
            }
            self.pushed[CLASSES * p + RELAY_CLASS].next =
                self.pushed[CLASSES * p + RELAY_CLASS].val() | self.ports[p].relay_push.val();
            self.pushed[CLASSES * p + CHUNK_CLASS].next =
                self.pushed[CLASSES * p + CHUNK_CLASS].val() | self.ports[p].chunk_push.val();
        }
        for c in 0..CLASSES {
            for i in 0..self.relays.len() {
                self.pushes[c].rows[i].next = self.pushed[CLASSES * i + c].val();
            }
            for u in 0..self.uplinks.len() {
                self.fits[c].rows[u].next = self.uplinks[u].inputs[c].fits.val();
                self.pops[c].rows[u].next = self.uplinks[u].inputs[c].popped.val();
            }
            for i in self.uplinks.len()..self.relays.len() {
                self.fits[c].rows[i].next = 0.into();
                self.pops[c].rows[i].next = 0.into();
            }
        }

        self.up.next = 0.into();
        self.crowded.next = 0.into();
        self.pins.stat_uplink_chunks.next = 0.into();
        self.pins.stat_uplink_relays.next = 0.into();
        for u in 0..self.uplinks.len() {
            self.up.next = self.up.val().replace_bit(u, self.uplinks[u].place.is_up.val());
            self.crowded.next =
                self.crowded.val().replace_bit(u, self.uplinks[u].place.is_crowded.val());
            self.pins.stat_uplink_chunks.next = self
                .pins
                .stat_uplink_chunks
                .val()
                .replace_bit(u, self.uplinks[u].place.started.val().get_bit(CHUNK_CLASS));
            self.pins.stat_uplink_relays.next = self
                .pins
                .stat_uplink_relays
                .val()
                .replace_bit(u, self.uplinks[u].place.started.val().get_bit(RELAY_CLASS));
        }
        self.pins.uplink_up.next = self.up.val();

        for u in 0..self.uplinks.len() {
            self.uplinks[u].clk.next = self.clock.val();
            self.uplinks[u].timing.next = self.timing.val();
            PortPins::link(&mut self.uplink_pins[u], &mut self.uplinks[u].pins);
            self.far_numbers[u].next = self.uplinks[u].place.far_number.val();
            self.uplinks[u].place.is_spine.next = self.is_spine.q.val();
            if self.is_spine.q.val() {
                self.uplinks[u].place.leaf.next = u.into();
                self.routes.reach[u].next = 0.into();
            } else {
                self.uplinks[u].place.leaf.next = self.pins.cfg_leaf.val();
                self.routes.reach[u].next = self.uplinks[u].place.reach.val();
            }
            self.uplinks[u].place.is_ready.next = self.is_ready.q.val();
            self.uplinks[u].place.threshold.next = self.threshold.q.val();
            self.uplinks[u].place.refresh.next = self.adverts.tick.val();
            self.uplinks[u].place.own_reach.next = self.up.val();
            self.uplinks[u].place.own_crowding.next = self.crowded.val();
            for c in 0..CLASSES {
                self.uplinks[u].inputs[c].push.next = self.pushes[c].columns[u].val();
                self.uplinks[u].forwarded[c].next = self.pops[c].columns[u].val();
            }
            for i in 0..self.relays.len() {
                self.uplinks[u].relays[i].next = self.relays[i].val();
                self.uplinks[u].chunks[i].next = self.chunks[i].val();
            }

            for p in 0..self.ports.len() {
                self.uplinks[u].ids[p].next = self.node_ids.ids[p].val();
            }
            self.taps[u].reach.next = self.uplinks[u].place.reach.val();
            self.taps[u].adopted.next = self.routes.adopted[u].val();
            self.taps[u].crowding.next = self.uplinks[u].place.crowding.val();
            if self.uplinks[u].place.is_crowded.val() {
                self.taps[u].crowding.next = !bits::<32>(false);
            }
            self.taps[u].incoming.next = self.uplinks[u].incoming.val();
            self.taps[u].word_valid.next = self.uplinks[u].received.valid.val();
            self.taps[u].word.next = self.uplinks[u].received.data.val();
            self.uplinks[u].received.ready.next = self.taken.val().get_bit(u);
        }

        for u in 0..self.reducer.len() {
 ReducerLinkSide::link(&mut self.reducer[u], &mut self.uplinks[u].reducer[0]);
 }

        self.all_ready.next = true;
        self.granted.next = 0.into();
        self.pins.stat_spine_moves.next = 0.into();
        self.pins.stat_lost_admissions.next = 0.into();
        for p in 0..self.ports.len() {
            self.ids[p].next = self.node_ids.ids[p].val();
            self.ports[p].own_id.next = self.node_ids.ids[p].val();
            self.ports[p].is_spine.next = self.is_spine.q.val();
            self.ports[p].leaves_up.next = self.routes.leaves_up.val();
            self.ports[p].is_paused.next = self.routes.is_paused.val();
            self.ports[p].has_lost_path.next = self.routes.has_lost.val();
            self.ports[p].period.next = self.periods.tick.val();
            self.ports[p].is_shown.next = self.is_shown[p].val();
            self.ports[p].relay_fits.next = self.fits[RELAY_CLASS].columns[p].val();
            self.ports[p].chunk_fits.next = self.fits[CHUNK_CLASS].columns[p].val();
            self.all_ready.next = self.all_ready.val() && self.ports[p].is_ready.val();
            self.granted.next = self.granted.val().replace_bit(p, self.ports[p].granted.val());
            self.pins.stat_spine_moves.next =
                self.pins.stat_spine_moves.val().replace_bit(p, self.ports[p].moved.val());
            self.pins.stat_lost_admissions.next =
                self.pins.stat_lost_admissions.val().replace_bit(p, self.ports[p].lost.val());
        }
        self.is_ready.d.next = self.all_ready.val() || self.is_spine.q.val();
    }
}
