//! One port's demand queues.

use super::announcements::Demand;
use super::lookup::{Booking, Lookup};
use super::matrix::many;
use super::scheduler::{Aging, Priority, SIZE_BOUNDS};
use crate::Config;
use crate::prelude::*;

constants! {
    /// The two directions of a port's demands, as indices.
    pub(crate) WRITES = 0;
    pub(crate) READS = 1;
    pub(crate) DIRECTIONS = 2;
    /// The smallest size bound, in words, as a power of two. Each next one is four times as large.
    pub(crate) FIRST_BOUND = 3;
}

bus! {
    /// The demands of one direction. Masks have a bit for each peer.
    pub struct Queues {
        waiting: Out = Word<32>,
        /// One-hot: pick the best demand for this peer; serve the one that was picked a cycle before.
        likely: In = Word<32>,
        matched: In = Word<32>,
        /// One-hot: the chunk for this peer is `booking`.
        booked: Out = Word<32>,
        booking: Out = Booking,
    }
}

/// Holds the transfers that one node has announced, in a slot for each tag, so that it can never
/// overflow. The slots of one peer and direction are that pair's queue, ordered by [`Priority`].
///
/// Latency: 1 cycle from a demand to `waiting`, 1 from `matched` to `booked`, and 2 more until
/// `waiting` allows for that chunk. A demand replaces any other of its tag, and goes when either link does.
#[derive(Default, LogicBlock, Settle)]
pub struct Demands {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub srpt: Signal<In, bool>,
    pub turn: Signal<In, Word<64>>,
    pub port_number: Signal<In, Word<10>>,
    pub link_up: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    pub demand_valid: Signal<In, bool>,
    pub demand: Signal<In, Demand>,
    pub incomplete: Signal<In, Word<64>>,
    /// The tags that have a demand.
    pub queued: Signal<Out, Word<64>>,
    pub queues: Vec<Queues>,
    /// For each direction and size bound, the peers with a demand that is within it.
    pub within: Vec<Signal<Out, Word<32>>>,
    /// Masks of slots.
    occupied: Reg<Word<64>>,
    reading: Reg<Word<64>>,
    untouched: Reg<Word<64>>,
    of_peer: Vec<Reg<Word<64>>>,
    over: Vec<Reg<Word<64>>>,
    /// Masks of peers.
    peers_waiting: Vec<Reg<Word<32>>>,
    peers_within: Vec<Reg<Word<32>>>,
    order: Priority,
    aging: Aging,
    lookup: Vec<Lookup>,
    arriving: Signal<Local, Word<64>>,
    arriving_peer: Signal<Local, Word<32>>,
    arriving_span: Signal<Local, Word<14>>,
    served: Signal<Local, Word<64>>,
    reachable: Signal<Local, Word<64>>,
    sized: Vec<Signal<Local, Word<64>>>,
    slots: Vec<Signal<Local, Word<64>>>,
    wanted: Vec<Signal<Local, Word<64>>>,
    waiting_next: Vec<Signal<Local, Word<32>>>,
    within_next: Vec<Signal<Local, Word<32>>>,
}

impl Demands {
    pub fn new(config: &Config) -> Self {
        let [occupied, reading, untouched] = [config.tags; 3].map(Reg::narrow);
        let slots = |count| (0..count).map(|_| Reg::narrow(config.tags)).collect();
        let peers = |count| (0..count).map(|_| Reg::narrow(config.ports)).collect();
        Self {
            queues: many(DIRECTIONS),
            within: many(DIRECTIONS * SIZE_BOUNDS),
            occupied,
            reading,
            untouched,
            of_peer: slots(config.ports),
            over: slots(SIZE_BOUNDS),
            peers_waiting: peers(DIRECTIONS),
            peers_within: peers(DIRECTIONS * SIZE_BOUNDS),
            order: Priority::new(config.tags, DIRECTIONS),
            aging: Aging::new(config.tags),
            lookup: vec![Lookup::new(config, false), Lookup::new(config, true)],
            sized: many(SIZE_BOUNDS),
            slots: many(DIRECTIONS),
            wanted: many(DIRECTIONS),
            waiting_next: many(DIRECTIONS),
            within_next: many(DIRECTIONS * SIZE_BOUNDS),
            ..Self::default()
        }
    }
}

impl Logic for Demands {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, occupied, reading, untouched);
        clock!(self, clock, order, aging);
        self.arriving.next = bits::<64>(self.demand_valid.val()) << self.demand.val().tag;
        self.arriving_peer.next = self.demand.val().peer;
        self.arriving_span.next = self.demand.val().span;
        self.served.next = self.lookup[WRITES].served.val() | self.lookup[READS].served.val();

        // The slots.
        self.queued.next = self.occupied.q.val();
        self.reachable.next = 0.into();
        for peer in 0..self.of_peer.len() {
            dff_setup!(self, clock, of_peer[peer]);
            self.of_peer[peer].d.next = self.of_peer[peer].q.val() & !self.arriving.val();
            if self.arriving_peer.val().get_bit(peer) {
                self.of_peer[peer].d.next = self.of_peer[peer].q.val() | self.arriving.val();
            }
            if self.links_up.val().get_bit(peer) {
                self.reachable.next = self.reachable.val() | self.of_peer[peer].q.val();
            }
        }
        self.occupied.d.next = self.arriving.val()
            | (self.occupied.q.val()
                & self.reachable.val()
                & !self.lookup[WRITES].finished.val()
                & !self.lookup[READS].finished.val());
        if self.reset.val() || !self.link_up.val() {
            self.occupied.d.next = 0.into();
        }
        self.untouched.d.next = (self.untouched.q.val() & !self.served.val()) | self.arriving.val();
        self.reading.d.next = self.reading.q.val() & !self.arriving.val();
        if self.demand.val().is_read {
            self.reading.d.next = self.reading.q.val() | self.arriving.val();
        }

        // Their sizes and their order. An overdue slot counts as the shortest.
        self.aging.turn.next = self.turn.val();
        self.aging.waiting.next = self.occupied.q.val();
        self.aging.served.next = self.served.val();
        self.order.srpt.next = self.srpt.val();
        self.order.waiting.next = self.occupied.q.val();
        self.order.served.next = self.served.val();
        for bound in 0..SIZE_BOUNDS {
            dff_setup!(self, clock, over[bound]);
            self.sized[bound].next = self.over[bound].q.val();
            for way in 0..DIRECTIONS {
                if !(self.lookup[way].span_left.val() >> (FIRST_BOUND + 2 * bound)).any() {
                    self.sized[bound].next =
                        self.sized[bound].val() & !self.lookup[way].shrunk.val();
                }
            }
            self.over[bound].d.next = self.sized[bound].val() & !self.arriving.val();
            if (self.arriving_span.val() >> (FIRST_BOUND + 2 * bound)).any() {
                self.over[bound].d.next = self.sized[bound].val() | self.arriving.val();
            }
            self.order.over[bound].next = self.over[bound].q.val() & !self.aging.overdue.val();
        }

        self.slots[WRITES].next = self.occupied.q.val() & !self.reading.q.val();
        self.slots[READS].next = self.occupied.q.val() & self.reading.q.val();
        for way in 0..DIRECTIONS {
            dff_setup!(self, clock, peers_waiting[way]);
            clock!(self, clock, lookup[way]);
            // What the scheduler sees. A new demand shows at once, and its size a cycle later.
            self.waiting_next[way].next = 0.into();
            self.wanted[way].next = 0.into();
            for peer in 0..self.of_peer.len() {
                self.waiting_next[way].next = self.waiting_next[way]
                    .val()
                    .replace_bit(peer, (self.slots[way].val() & self.of_peer[peer].q.val()).any());
                if self.queues[way].likely.val().get_bit(peer) {
                    self.wanted[way].next = self.wanted[way].val() | self.of_peer[peer].q.val();
                }
            }
            self.peers_waiting[way].d.next = self.waiting_next[way].val() & self.links_up.val();
            if self.demand_valid.val() && self.demand.val().is_read == (way == READS) {
                self.peers_waiting[way].d.next =
                    (self.waiting_next[way].val() | self.arriving_peer.val()) & self.links_up.val();
            }
            self.queues[way].waiting.next = self.peers_waiting[way].q.val();
            for bound in 0..SIZE_BOUNDS {
                dff_setup!(self, clock, peers_within[way * SIZE_BOUNDS + bound]);
                self.within_next[way * SIZE_BOUNDS + bound].next = 0.into();
                for peer in 0..self.of_peer.len() {
                    self.within_next[way * SIZE_BOUNDS + bound].next =
                        self.within_next[way * SIZE_BOUNDS + bound].val().replace_bit(
                            peer,
                            (self.slots[way].val()
                                & self.of_peer[peer].q.val()
                                & (!self.over[bound].q.val() | self.aging.overdue.val()))
                            .any(),
                        );
                }
                self.peers_within[way * SIZE_BOUNDS + bound].d.next =
                    self.within_next[way * SIZE_BOUNDS + bound].val();
                self.within[way * SIZE_BOUNDS + bound].next =
                    self.peers_within[way * SIZE_BOUNDS + bound].q.val();
            }

            // What a match would serve.
            self.order.candidates[way].next = self.slots[way].val() & self.wanted[way].val();
            self.lookup[way].reset.next = self.reset.val();
            self.lookup[way].port_number.next = self.port_number.val();
            self.lookup[way].demand_valid.next = self.demand_valid.val();
            self.lookup[way].demand.next = self.demand.val();
            self.lookup[way].untouched.next = self.untouched.q.val();
            self.lookup[way].incomplete.next = self.incomplete.val();
            self.lookup[way].peer.next = self.queues[way].matched.val();
            self.lookup[way].pick.next = self.order.winners[way].val();
            self.queues[way].booked.next = self.lookup[way].booked.val();
            self.queues[way].booking.next = self.lookup[way].booking.val();
        }
    }
}
