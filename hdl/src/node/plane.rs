//! What a node has once for each of its ports.

use super::identity::IdOffer;
use super::initiator::{Initiator, Outcomes, Report, StripesSink};
use super::link::{Ends, Link};
use super::ports::{FetchPort, MemoryReadPort, MemoryWritePort, ReadDataPort, RegionPort};
use super::records::{Arrival, Grant, Reception, Requests, Responses, SendCredits};
use super::reduction::{ReductionBus, ReductionEngine};
use super::statistics::Events;
use super::target::{Answer, Guarding, LookupResult, Queuing, ReadsSide, Target};
use super::transport::{Loss, Notices, Recovery};
use crate::Config;
use crate::common::{many, optional};
use crate::link::reduction::Tap;
use crate::link::{PortPins, ShortTapSide};
use crate::prelude::*;
use crate::wire::Short;

/// A link, and an initiator and a target on one set of the user's data ports. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Plane {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub number: Signal<In, Word<2>>,
    pub memory_bytes: Signal<In, Word<40>>,
    pub pins: PortPins,
    pub offer: IdOffer,
    /// The id that it takes if it is greeted by a node.
    pub given_id: Signal<In, Word<10>>,
    pub ends: Signal<Out, Ends>,
    pub link_up: Signal<Out, bool>,
    // To the user.
    pub fetch: FetchPort,
    pub rdata: ReadDataPort,
    pub mem_write: MemoryWritePort,
    pub mem_read: MemoryReadPort,
    pub region: RegionPort,
    pub region_bank: Signal<In, Word<4>>,
    // To what all planes share.
    pub stripes: StripesSink,
    pub outcomes: Outcomes,
    pub reports: Source<Report>,
    pub queuing: Queuing,
    pub guards: Guarding,
    pub read_back: ReadsSide,
    pub lookups: Source<Answer>,
    pub found: Signal<In, LookupResult>,
    /// The target's answers, and those that are to leave by this plane.
    pub answers: Source<Answer>,
    pub to_send: Sink<Short>,
    pub recovery: Vec<Recovery>,
    pub reduction_bus: Vec<ReductionBus>,
    pub management: Vec<ShortTapSide>,
    pub events: Signal<Out, Events>,
    link: Link,
    initiator: Initiator,
    target: Target,
    notices: Vec<Notices>,
    reduction_engine: Vec<ReductionEngine>,
    recovers: Param<bool>,
    reduces: Param<bool>,
}

impl Plane {
    pub fn new(config: &Config) -> Self {
        let reduces = config.groups > 0;
        Self {
            recovery: many(config.recovery.into()),
            reduction_bus: many(reduces.into()),
            management: many(config.management.into()),
            link: Link::new(config),
            initiator: Initiator::new(config),
            target: Target::new(config),
            notices: optional(config.recovery, || Notices::new(config)),
            reduction_engine: optional(reduces, || ReductionEngine::new(config)),
            recovers: Param::new(config.recovery),
            reduces: Param::new(reduces),
            ..Self::default()
        }
    }
}

impl Logic for Plane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, link, initiator, target);
        self.link.reset.next = self.reset.val();
        self.link.tick.next = self.tick.val();
        PortPins::link(&mut self.pins, &mut self.link.pins);
        IdOffer::link(&mut self.offer, &mut self.link.offer);
        self.link.given_id.next = self.given_id.val();
        self.ends.next = self.link.ends.val();
        self.link_up.next = self.link.link_up.val();
        Sink::<Short>::link(&mut self.to_send, &mut self.link.answers);
        for i in 0..self.management.len() {
            ShortTapSide::link(&mut self.management[i], &mut self.link.management[i]);
        }
        self.events.next.crc_error = self.link.crc_error.val();
        self.events.next.dropped = self.link.dropped.val() || self.target.dropped.val();

        self.initiator.reset.next = self.reset.val();
        StripesSink::link(&mut self.stripes, &mut self.initiator.stripes);
        Outcomes::link(&mut self.outcomes, &mut self.initiator.outcomes);
        Source::<Report>::link(&mut self.reports, &mut self.initiator.reports);
        ReadDataPort::link(&mut self.rdata, &mut self.initiator.rdata);
        self.initiator.ends.next = self.link.ends.val();
        self.initiator.drained.next = self.link.drained.val();
        Arrival::join(&mut self.link.arrival, &mut self.initiator.arrival);
        Requests::join(&mut self.initiator.requests, &mut self.link.requests);
        Source::<Grant>::join(&mut self.link.grant, &mut self.initiator.grant);
        SendCredits::join(&mut self.initiator.credits, &mut self.link.credits);
        Source::<Short>::join(&mut self.initiator.notify, &mut self.link.notify);

        self.target.reset.next = self.reset.val();
        self.target.tick.next = self.tick.val();
        self.target.plane.next = self.number.val();
        self.target.memory_bytes.next = self.memory_bytes.val();
        MemoryWritePort::link(&mut self.mem_write, &mut self.target.mem_write);
        MemoryReadPort::link(&mut self.mem_read, &mut self.target.mem_read);
        RegionPort::link(&mut self.region, &mut self.target.region);
        self.target.region_bank.next = self.region_bank.val();
        Arrival::join(&mut self.link.arrival, &mut self.target.arrival);
        Reception::join(&mut self.target.reception, &mut self.link.reception);
        Responses::join(&mut self.target.responses, &mut self.link.responses);
        Queuing::link(&mut self.queuing, &mut self.target.queuing);
        Guarding::link(&mut self.guards, &mut self.target.guards);
        ReadsSide::link(&mut self.read_back, &mut self.target.read_back);
        Source::<Answer>::link(&mut self.lookups, &mut self.target.lookups);
        self.target.found.next = self.found.val();
        Source::<Answer>::link(&mut self.answers, &mut self.target.answers);
        self.events.next.denied = self.target.denied.val();
        self.events.next.retransmission = self.initiator.outcomes.retransmission.val();

        if self.recovers.val() {
            clock!(self, clock, notices[0]);
            self.recovery[0].link_up.next = self.link.link_up.val();
            self.initiator.link_up.next = self.recovery[0].is_usable.val();
            self.initiator.period.next = self.recovery[0].period.val();
            self.initiator.paths.next = self.recovery[0].paths.val();
            self.recovery[0].call_valid.next = self.initiator.calls.valid.val();
            self.recovery[0].call.next = self.initiator.calls.data.val();
            self.initiator.calls.ready.next = self.recovery[0].call_ready.val();
            self.target.gates.next = self.recovery[0].gates.val();
            self.target.has_gates.next = self.recovery[0].has_gates.val();
            self.target.query.next = self.recovery[0].query.val();
            self.recovery[0].presence.next = self.target.presence.val();
            self.notices[0].reset.next = self.reset.val();
            Arrival::join(&mut self.link.arrival, &mut self.notices[0].arrival);
            self.recovery[0].notice_valid.next = self.notices[0].has_received.val();
            self.recovery[0].notice.next = self.link.arrival.short.val();
            self.notices[0].returned.valid.next = self.recovery[0].loss_valid.val();
            self.notices[0].returned.data.next = self.recovery[0].loss.val();
            self.recovery[0].loss_ready.next = self.notices[0].returned.ready.val();
            self.notices[0].current.next = self.link.current.val();
            self.link.number.next = self.notices[0].number.val();
            self.notices[0].is_numbering.next = self.link.is_numbering.val();
            self.notices[0].numbered.next = self.link.numbered.val();
            Source::<Loss>::join(&mut self.notices[0].losses, &mut self.initiator.losses);
            Source::<Short>::join(&mut self.initiator.probes, &mut self.notices[0].probes);
            Source::<Short>::join(&mut self.notices[0].out, &mut self.link.notices);
        } else {
            self.initiator.link_up.next = self.link.link_up.val();
            self.initiator.period.next = false;
            self.initiator.paths.next = 0.into();
            self.initiator.calls.ready.next = false;
            self.initiator.losses.valid.next = false;
            self.initiator.losses.data.next = 0.into();
            self.initiator.probes.ready.next = false;
            self.target.gates.next = 0.into();
            self.target.has_gates.next = false;
            self.target.query.next = 0.into();
            self.link.number.next = 0.into();
            self.link.notices.valid.next = false;
            self.link.notices.data.next = 0.into();
        }

        if self.reduces.val() {
            clock!(self, clock, reduction_engine[0]);
            self.reduction_engine[0].reset.next = self.reset.val();
            self.reduction_engine[0].tick.next = self.tick.val();
            ReductionBus::link(
                &mut self.reduction_bus[0],
                &mut self.reduction_engine[0].reduction_bus,
            );
            Tap::join(&mut self.reduction_engine[0].tap, &mut self.link.reductions[0]);
            FetchPort::join(&mut self.initiator.fetch, &mut self.reduction_engine[0].native_fetch);
            FetchPort::link(&mut self.fetch, &mut self.reduction_engine[0].fetch);
        } else {
            FetchPort::link(&mut self.fetch, &mut self.initiator.fetch);
        }
    }
}
