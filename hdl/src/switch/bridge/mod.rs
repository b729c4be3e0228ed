//! The learning Ethernet bridge. `docs/guide/bridge.md` describes it.

mod addresses;
mod lookup;
mod watchdog;

use crate::Config;
use crate::common::many;
use crate::link::{BridgePort, FlowControl, FrameWrites, LaneSizes, Parser, Queues, Shorts};
use crate::prelude::*;
use crate::wire::{FRAME_LANES, XgmiiWord};
use addresses::Addresses;
use lookup::Lookup;
use watchdog::Watchdog;

/// Stores and forwards frames by their learned addresses, with a queue for each source, destination and
/// lane. Peers that keep credits lose nothing; for others, what finds its queue full is dropped.
///
/// Latency: 14 cycles from a frame's terminate to its start.
#[derive(Default, LogicBlock, Settle)]
pub struct Bridge {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    /// An address is forgotten after 1 to 2 periods of 2 to this power cycles.
    pub ageing: Signal<In, Word<6>>,
    pub port: Vec<BridgePort>,
    pub shorts: Vec<Shorts>,
    addresses: Addresses,
    parser: Vec<Parser>,
    lookup: Vec<Lookup>,
    flow: Vec<FlowControl>,
    /// Each has the other ports as its sources, in their order.
    queues: Vec<Queues>,
    watchdog: Vec<Watchdog>,
    links: Reg<Word<16>>,
    links_next: Signal<Local, Word<16>>,
    received: Signal<Local, XgmiiWord>,
    sent: Signal<Local, XgmiiWord>,
    parsed: Signal<Local, FrameWrites>,
    frame_writes: Signal<Local, FrameWrites>,
    room: Signal<Local, Word<16>>,
    allowed: Signal<Local, Word<2>>,
    loses: Signal<Local, bool>,
}

impl Bridge {
    /// A bridge for the ports of `config`.
    pub fn new(config: &Config) -> Self {
        let (ports, sizes) = (config.ports, LaneSizes::of(config));
        Self {
            port: many(ports),
            shorts: many(ports),
            addresses: Addresses::new(config),
            parser: (0..ports).map(|_| Parser::new(config)).collect(),
            lookup: (0..ports).map(|port| Lookup::new(config, port)).collect(),
            flow: (0..ports).map(|_| FlowControl::new(config)).collect(),
            queues: (0..ports).map(|_| Queues::new(sizes, ports - 1)).collect(),
            watchdog: many(ports),
            links: Reg::narrow(ports),
            ..Self::default()
        }
    }
}

impl Logic for Bridge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, links);
        clock!(self, clock, addresses);
        self.addresses.reset.next = self.reset.val();
        self.addresses.ageing.next = self.ageing.val();
        self.links_next.next = 0.into();
        for p in 0..self.port.len() {
            clock!(self, clock, parser[p], lookup[p], flow[p], queues[p], watchdog[p]);
            self.links_next.next =
                self.links_next.val().replace_bit(p, self.port[p].link_status.val());

            // In, and where to.
            self.parser[p].reset.next = self.reset.val();
            self.parser[p].valid.next = self.port[p].rx_valid.val();
            self.received.next.data = self.port[p].rxd.val();
            self.received.next.flags = self.port[p].rxc.val();
            self.parser[p].word.next = self.received.val();
            self.lookup[p].reset.next = self.reset.val();
            self.lookup[p].links.next = self.links.q.val();
            self.lookup[p].addressed.next = self.parser[p].addressed.val();
            self.lookup[p].destination.next = self.parser[p].destination.val();
            self.lookup[p].source.next = self.parser[p].source.val();
            self.parsed.next = self.parser[p].frame_writes.val();
            self.lookup[p].is_good.next = self.parsed.val().keep;
            self.port[p].bad.next = self.parser[p].bad.val() || self.lookup[p].refused.val();
            self.lookup[p].now.next = self.addresses.now.val();
            self.lookup[p].write.next = self.addresses.write.val();
            self.lookup[p].written.next = self.addresses.written.val();
            self.lookup[p].table_update_taken.next = self.addresses.turn.val().get_bit(p);
            self.addresses.table_updates_valid[p].next = self.lookup[p].table_update_valid.val();
            self.addresses.table_updates[p].next = self.lookup[p].table_update.val();

            // Into this port's queue at every other port, and the room that is left there.
            self.loses.next = false;
            for d in 0..self.port.len() {
                self.frame_writes.next = self.parsed.val();
                self.frame_writes.next.keep =
                    self.parsed.val().keep && self.lookup[p].ports.val().get_bit(d);
                if p < d {
                    self.queues[d].incoming_frames[p].next = self.frame_writes.val();
                    self.loses.next = self.loses.val() || self.queues[d].lost.val().get_bit(p);
                } else if p > d {
                    self.queues[d].incoming_frames[p - 1].next = self.frame_writes.val();
                    self.loses.next = self.loses.val() || self.queues[d].lost.val().get_bit(p - 1);
                }
            }
            self.port[p].lost.next = self.loses.val();
            self.allowed.next = 0.into();
            for lane in 0..FRAME_LANES {
                self.room.next = !bits::<16>(false);
                for d in 0..self.port.len() {
                    if p < d {
                        self.room.next = self
                            .room
                            .val()
                            .replace_bit(d, self.queues[d].open[lane].val().get_bit(p));
                    } else if p > d {
                        self.room.next = self
                            .room
                            .val()
                            .replace_bit(d, self.queues[d].open[lane].val().get_bit(p - 1));
                    }
                }
                self.flow[p].room[lane].next = self.room.val();
                self.allowed.next =
                    self.allowed.val().replace_bit(lane, self.flow[p].open[lane].val().all());
            }
            self.flow[p].reset.next = self.reset.val();
            Shorts::link(&mut self.shorts[p], &mut self.flow[p].shorts);
            self.flow[p].frame_writes.next = self.parser[p].frame_writes.val();
            self.flow[p].charged.next = self.parser[p].charged.val();
            self.flow[p].settled.next = self.parser[p].settled.val();

            // Out.
            self.queues[p].reset.next = self.reset.val();
            self.queues[p].low_weight.next = self.port[p].low_weight.val();
            self.queues[p].high_weight.next = self.port[p].high_weight.val();
            self.queues[p].allowed.next = self.allowed.val();
            self.queues[p].condemned.next = self.watchdog[p].condemned.val();
            self.queues[p].hurry.next = false;
            self.queues[p].ordered_set.next = 0.into();
            self.queues[p].set_valid.next = false;
            self.queues[p].ready.next = self.watchdog[p].queue_ready.val();
            self.watchdog[p].reset.next = self.reset.val();
            self.watchdog[p].tick.next = self.tick.val();
            self.watchdog[p].waiting.next = self.queues[p].waiting.val();
            self.watchdog[p].allowed.next = self.allowed.val();
            self.watchdog[p].discarded.next = self.queues[p].discarded.val();
            self.watchdog[p].queue.next = self.queues[p].word.val();
            self.watchdog[p].link_ready.next = self.flow[p].mac_ready.val();
            self.port[p].expired.next = self.watchdog[p].expired.val();
            self.flow[p].may_start.next = true;
            self.flow[p].mac.next = self.watchdog[p].link.val();
            self.flow[p].link_ready.next = self.port[p].tx_ready.val();
            self.sent.next = self.flow[p].link.val();
            self.port[p].txd.next = self.sent.val().data;
            self.port[p].txc.next = self.sent.val().flags;
        }
        self.links.d.next = self.links_next.val();
    }
}
