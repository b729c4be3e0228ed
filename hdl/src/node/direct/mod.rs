//! What stands in for the switch when two nodes are cabled back to back. `docs/guide/back-to-back.md` describes it.

mod acquaintance;
mod granter;
mod host;
mod porter;
mod requester;
mod rota;

use super::records::{ArrivalSink, Order};
use crate::Config;
use crate::prelude::*;
use crate::wire::{Beat, Short};
pub use acquaintance::Acquaintance;
use granter::Granter;
use host::Host;
use porter::Porter;
use requester::Requester;

layout! {
    /// The two ends of a plane's cable.
    pub struct Ends {
        /// The last greeting came from a node; and the link to it is up.
        is_direct: bool,
        is_up: bool,
        /// This node's id, and with `is_direct` the other's.
        own: Word<10>,
        far: Word<10>,
    }

    /// A command for a node that isn't there.
    pub struct Stray {
        node: Word<10>,
        tag: Word<6>,
    }
}

bus! {
    /// The way into the sender's queue.
    pub struct Orders {
        /// What the intake has for it, if that fits, and what it gets.
        has_arrived: In = bool,
        arriving: In = Order,
        valid: Out = bool,
        order: Out = Order,
        fits: In = bool,
        /// In the cycle before, the sender took up an order for a write.
        took_grant: In = bool,
        /// It has yet to send a write's /MS/.
        is_unsent: In = bool,
    }
}

/// Sits between a plane and its PHY. The far node gets what a switch would send it, for credits in the
/// place of grants.
///
/// Latency: none towards a switch.
#[derive(Default, LogicBlock, Settle)]
pub struct Direct {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    /// The far node has given credits for requests.
    pub is_ready: Signal<Out, bool>,
    /// The tags that may send, and those that have chunks left to send or to ask for.
    pub usable: Signal<In, Word<64>>,
    pub waiting: Signal<Out, Word<64>>,
    pub beats: Sink<Beat>,
    pub opens_request: Signal<In, bool>,
    pub beats_out: Source<Beat>,
    pub shorts: Sink<Short>,
    pub shorts_out: Source<Short>,
    /// For this node's own receiver, in a cycle in which the link has nothing that it needs.
    pub answer: Source<Short>,
    pub has_credit: Signal<In, bool>,
    pub is_busy: Signal<Out, bool>,
    pub orders: Orders,
    pub arrival: ArrivalSink,
    pub chunk_seen: Signal<In, bool>,
    pub chunk_room: Signal<In, Word<4>>,
    pub took_request: Signal<In, bool>,
    pub chunk_credits: Source<Short>,
    pub request_credits: Source<Short>,
    pub report: Source<Short>,
    requester: Requester,
    porter: Porter,
    granter: Granter,
    host: Host,
    live: Signal<Local, Word<64>>,
}

impl Direct {
    pub fn new(config: &Config) -> Self {
        Self {
            requester: Requester::new(config),
            granter: Granter::new(config),
            host: Host::new(config),
            ..Self::default()
        }
    }
}

impl Logic for Direct {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, requester, porter, granter, host);
        // A link that falls takes every demand with it, as it does in a switch.
        self.live.next = 0.into();
        if self.ends.val().is_up && !self.reset.val() {
            self.live.next = self.usable.val();
        }
        self.waiting.next = self.requester.waiting.val() | self.granter.waiting.val();
        self.is_ready.next = self.requester.is_agreed.val();

        self.requester.reset.next = self.reset.val();
        self.requester.ends.next = self.ends.val();
        self.requester.usable.next = self.live.val();
        self.requester.short_valid.next = self.arrival.short_valid.val();
        self.requester.short.next = self.arrival.short.val();
        Sink::<Beat>::link(&mut self.beats, &mut self.requester.beats);
        self.requester.opens_request.next = self.opens_request.val();
        Source::<Beat>::link(&mut self.beats_out, &mut self.requester.out);
        Source::<Short>::link(&mut self.report, &mut self.requester.report);

        self.porter.reset.next = self.reset.val();
        self.porter.ends.next = self.ends.val();
        Sink::<Short>::link(&mut self.shorts, &mut self.porter.shorts);
        Source::<Short>::link(&mut self.shorts_out, &mut self.porter.out);
        Source::<Short>::link(&mut self.answer, &mut self.porter.answer);
        Source::<Stray>::join(&mut self.requester.stray, &mut self.porter.stray);

        self.granter.reset.next = self.reset.val();
        self.granter.usable.next = self.live.val();
        self.granter.announce.next = self.porter.announces.val();
        self.granter.tag.next = self.shorts.data.val().tag;
        self.granter.demand.next = self.porter.demand.val();
        self.granter.has_credit.next = self.has_credit.val();
        self.is_busy.next = self.granter.is_busy.val();
        Orders::link(&mut self.orders, &mut self.granter.orders);

        self.host.reset.next = self.reset.val();
        self.host.link_up.next = self.ends.val().is_up;
        ArrivalSink::link(&mut self.arrival, &mut self.host.arrival);
        self.host.chunk_seen.next = self.chunk_seen.val();
        self.host.chunk_room.next = self.chunk_room.val();
        self.host.request_queued.next = self.orders.has_arrived.val() && self.orders.fits.val();
        self.host.took_request.next = self.took_request.val();
        Source::<Short>::link(&mut self.chunk_credits, &mut self.host.chunk_credits);
        Source::<Short>::link(&mut self.request_credits, &mut self.host.request_credits);
    }
}
