//! A node's end of one cable: what the initiator and the target share.

mod direct_room;
mod eager_pause;
mod ends;
mod flow;
mod grant_fifo;
mod loopback;
mod message_credits;
mod own_place;
mod receiver;
mod room;
mod sender;

pub use eager_pause::{EagerPause, LONG_BLOCKS, PAUSE_EXPONENT};
pub use ends::{Ends, PeerDetector};
pub use grant_fifo::GrantFifo;
pub use loopback::{LoopbackQueue, SourceWriter};
pub use message_credits::SWITCH_REPORT_EXPONENT;
pub use own_place::OwnPlace;
pub use receiver::Receiver;
pub use room::{RoomCredits, batch};
pub use sender::Sender;

use super::identity::IdOffer;
use super::records::{
    Arrival, Grant, Message, ReceptionSink, RequestsSink, ResponsesSink, SendCreditsSide,
};
use crate::Config;
use crate::common::{Merge, Stage, many, optional};
use crate::link::reduction::TapSide;
use crate::link::{Phy, PortPins, ShortTapSide};
use crate::prelude::*;
use crate::wire::{Beat, LinkRole, Short};
use flow::FlowControl;

constants! {
    /// The senders of one-block messages, by priority. A notify is known late in its cycle, so it follows
    /// those that are rare, and no choice of theirs waits for it. Management is the last.
    NODE_CREDIT_CLIENT = 0;
    ANSWER_CLIENT = 1;
    REPORT_CLIENT = 2;
    HOUSEKEEPING_CLIENT = 3;
    NOTIFY_CLIENT = 4;
    GROUP_CLIENT = 5;
    /// What shares the slow client.
    NOTICE_INPUT = 0;
    DIRECT_INPUT = 1;
    LOOPED_INPUT = 2;
}

/// A PHY, the receiver and the sender of messages, and their flow control. It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Link {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub pins: PortPins,
    pub offer: IdOffer,
    /// The id that it takes if it is greeted by a node.
    pub given_id: Signal<In, Word<10>>,
    pub ends: Signal<Out, Ends>,
    pub link_up: Signal<Out, bool>,
    pub arrival: Arrival,
    // To the initiator.
    pub requests: RequestsSink,
    pub grant: Source<Grant>,
    pub credits: SendCreditsSide,
    pub notify: Sink<Short>,
    // To the target.
    pub reception: ReceptionSink,
    pub responses: ResponsesSink,
    pub answers: Sink<Short>,
    // To recovery, reductions and management, if there are those.
    pub notices: Sink<Short>,
    pub current: Signal<Out, Message>,
    pub number: Signal<In, Word<4>>,
    pub is_numbering: Signal<Out, bool>,
    pub numbered: Signal<Out, bool>,
    pub drained: Signal<Out, bool>,
    pub reductions: Vec<TapSide>,
    pub management: Vec<ShortTapSide>,
    pub crc_error: Signal<Out, bool>,
    pub dropped: Signal<Out, bool>,
    phy: Phy,
    up: Stage<bool>,
    receiver: Receiver,
    grant_fifo: GrantFifo,
    sender: Sender,
    flow: FlowControl,
    housekeeping: Vec<Merge<Short>>,
    shorts: Merge<Short>,
    detector: Vec<PeerDetector>,
    loopback: Vec<LoopbackQueue>,
    source_writer: Vec<SourceWriter>,
    has_direct: Param<bool>,
    reduces: Param<bool>,
    has_housekeeping: Param<bool>,
    known: Signal<Local, Ends>,
    leaving: Signal<Local, Beat>,
}

impl Link {
    pub fn new(config: &Config) -> Self {
        let (reduces, has_housekeeping) = (config.groups > 0, config.direct || config.recovery);
        let role = if config.direct { LinkRole::DirectNode } else { LinkRole::Node };
        Self {
            reductions: many(reduces.into()),
            management: many(config.management.into()),
            phy: Phy::with_role(config, role),
            up: Stage::new(config.is_deep()),
            receiver: Receiver::new(config),
            grant_fifo: GrantFifo::new(config),
            sender: Sender::new(config),
            flow: FlowControl::new(config),
            housekeeping: optional(has_housekeeping, || Merge::new(LOOPED_INPUT + 1).spaced()),
            shorts: Merge::new(
                GROUP_CLIENT + usize::from(reduces) + usize::from(config.management),
            )
            .spaced(),
            detector: optional(config.direct, PeerDetector::default),
            loopback: optional(config.direct, || LoopbackQueue::new(config)),
            source_writer: optional(config.direct, SourceWriter::new),
            has_direct: Param::new(config.direct),
            reduces: Param::new(reduces),
            has_housekeeping: Param::new(has_housekeeping),
            ..Self::default()
        }
    }
}

impl Logic for Link {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, up, receiver, grant_fifo, sender, flow, shorts);
        self.phy.clk.next = self.clock.val();
        PortPins::link(&mut self.pins, &mut self.phy.pins);
        self.phy.lane.tick.next = self.tick.val();
        self.up.d.next = self.phy.lane.up.val();
        if self.has_direct.val() {
            clock!(self, clock, detector[0]);
            self.detector[0].given_id.next = self.given_id.val();
            self.detector[0].link_up.next = self.phy.lane.up.val();
            self.detector[0].far_number.next = self.phy.lane.peer_number.val();
            self.phy.rst.next = self.reset.val() || self.detector[0].restarts.val();
            self.phy.lane.port_number.next = self.detector[0].own_number.val();
            self.known.next = self.detector[0].ends.val();
        } else {
            self.phy.rst.next = self.reset.val();
            self.phy.lane.port_number.next = 0.into();
            self.known.next = 0.into();
            self.known.next.own = self.phy.lane.peer_number.val();
        }
        self.ends.next = self.known.val();
        self.offer.valid.next = self.phy.admission[0].has_peer.val();
        self.offer.id.next = self.known.val().own;
        self.offer.is_direct.next = self.known.val().is_direct;
        self.offer.lane_up.next = self.phy.lane.up.val();
        self.phy.admission[0].refusal.next = self.offer.refusal.val();

        // The way in.
        self.receiver.reset.next = self.reset.val();
        self.receiver.node_id.next = self.known.val().own;
        self.receiver.is_direct.next = self.known.val().is_direct;
        self.receiver.beat_valid.next = self.phy.lane.rx_message_valid.val();
        self.receiver.beat.next = self.phy.lane.rx_message.val();
        self.receiver.next_block.next = self.phy.rx_upcoming[0].val();
        self.receiver.withdrawn.next = self.phy.rx_withdrawn[0].val();
        self.receiver.broken.next = self.phy.lane.rx_broken.val();
        self.receiver.short_valid.next = self.phy.lane.rx_short_valid.val();
        self.receiver.short.next = self.phy.lane.rx_short.val();
        Arrival::link(&mut self.arrival, &mut self.receiver.arrival);

        self.grant_fifo.reset.next = self.reset.val();
        Arrival::join(&mut self.receiver.arrival, &mut self.grant_fifo.arrival);
        self.grant_fifo.request_valid.next = self.reception.request_valid.val();
        self.grant_fifo.request.next = self.reception.response.val();
        self.reception.request_fits.next = self.grant_fifo.fits.val();
        self.grant_fifo.is_behind.next =
            self.requests.write_valid.val() && self.requests.is_granted.val();
        self.dropped.next = self.grant_fifo.dropped.val();
        Source::<Grant>::link(&mut self.grant, &mut self.grant_fifo.grant);

        self.drained.next = self.grant_fifo.is_empty.val()
            && self.sender.is_idle.val()
            && !self.requests.write_valid.val();
        self.flow.reset.next = self.reset.val();
        self.flow.lane_up.next = self.up.q.val();
        self.flow.ends.next = self.known.val();
        Arrival::join(&mut self.receiver.arrival, &mut self.flow.arrival);
        self.link_up.next = self.flow.link_up.val();
        self.flow.chunk_seen.next = self.reception.chunk_seen.val();
        self.reception.chunk_fits.next = self.flow.chunk_fits.val();
        self.flow.chunk_freed.next = self.reception.chunk_freed.val();
        self.flow.request_queued.next = self.reception.request_valid.val();
        self.flow.responded.next = self.sender.responses.finished.val();
        self.flow.blocks.next = self.sender.blocks.val();
        self.flow.is_fifo_empty.next = self.grant_fifo.is_empty.val();
        self.flow.drained.next = self.drained.val();
        self.flow.is_unsent.next = self.sender.is_starting.val()
            || (self.requests.write_valid.val() && !self.requests.is_granted.val());
        SendCreditsSide::link(&mut self.credits, &mut self.flow.sending);

        // The way out.
        self.sender.reset.next = self.reset.val();
        self.sender.node_id.next = self.known.val().own;
        RequestsSink::link(&mut self.requests, &mut self.sender.requests);
        Source::<Message>::join(&mut self.grant_fifo.response, &mut self.sender.response);
        ResponsesSink::link(&mut self.responses, &mut self.sender.responses);
        self.current.next = self.sender.current.val();
        self.sender.number.next = self.number.val();
        self.is_numbering.next = self.sender.is_numbering.val();
        self.numbered.next = self.sender.numbered.val();

        // Reductions share the user's fetch port with the sender, so they are a stage behind it.
        if self.reduces.val() {
            self.reductions[0].link_up.next =
                self.flow.link_up.val() && !self.known.val().is_direct;
            self.reductions[0].member.next = self.phy.lane.peer_number.val();
            self.reductions[0].rx_valid.next = self.phy.lane.rx_message_valid.val();
            self.reductions[0].rx.next = self.phy.lane.rx_message.val();
            self.reductions[0].rx_broken.next = self.phy.lane.rx_broken.val();
            self.reductions[0].rx_short_valid.next = self.phy.lane.rx_short_valid.val();
            self.reductions[0].rx_short.next = self.phy.lane.rx_short.val();
            self.reductions[0].native_valid.next = self.sender.out.valid.val();
            self.reductions[0].native.next = self.sender.out.data.val();
            self.sender.out.ready.next = self.reductions[0].native_ready.val();
            self.phy.lane.tx_message_valid.next = self.reductions[0].tx_valid.val();
            self.leaving.next = self.reductions[0].tx.val();
            self.reductions[0].tx_ready.next = self.phy.lane.tx_message_ready.val();
            self.shorts.inputs[GROUP_CLIENT].valid.next = self.reductions[0].tx_short_valid.val();
            self.shorts.inputs[GROUP_CLIENT].data.next = self.reductions[0].tx_short.val();
            self.reductions[0].tx_short_ready.next = self.shorts.inputs[GROUP_CLIENT].ready.val();
            self.crc_error.next =
                self.receiver.crc_error.val() || self.reductions[0].crc_error.val();
        } else {
            self.phy.lane.tx_message_valid.next = self.sender.out.valid.val();
            self.leaving.next = self.sender.out.data.val();
            self.sender.out.ready.next = self.phy.lane.tx_message_ready.val();
            self.crc_error.next = self.receiver.crc_error.val();
        }

        for i in 0..self.management.len() {
            self.management[i].is_up.next = self.flow.link_up.val() && !self.known.val().is_direct;
            self.management[i].rx_valid.next = self.phy.lane.rx_short_valid.val();
            self.management[i].rx.next = self.phy.lane.rx_short.val();
            for last in (self.shorts.inputs.len() - 1)..self.shorts.inputs.len() {
                self.shorts.inputs[last].valid.next = self.management[i].tx_valid.val();
                self.shorts.inputs[last].data.next = self.management[i].tx.val();
                self.management[i].tx_ready.next = self.shorts.inputs[last].ready.val();
            }
        }

        self.shorts.reset.next = self.reset.val();
        Source::<Short>::join(&mut self.flow.credit, &mut self.shorts.inputs[NODE_CREDIT_CLIENT]);
        Sink::<Short>::link(&mut self.answers, &mut self.shorts.inputs[ANSWER_CLIENT]);
        Sink::<Short>::link(&mut self.notify, &mut self.shorts.inputs[NOTIFY_CLIENT]);
        Source::<Short>::join(&mut self.flow.report, &mut self.shorts.inputs[REPORT_CLIENT]);
        if self.has_housekeeping.val() {
            clock!(self, clock, housekeeping[0]);
            self.housekeeping[0].reset.next = self.reset.val();
            Source::<Short>::join(
                &mut self.flow.direct,
                &mut self.housekeeping[0].inputs[DIRECT_INPUT],
            );
            Sink::<Short>::link(&mut self.notices, &mut self.housekeeping[0].inputs[NOTICE_INPUT]);
            Source::<Short>::join(
                &mut self.housekeeping[0].out,
                &mut self.shorts.inputs[HOUSEKEEPING_CLIENT],
            );
        } else {
            self.flow.direct.ready.next = false;
            Sink::<Short>::link(&mut self.notices, &mut self.shorts.inputs[HOUSEKEEPING_CLIENT]);
        }
        self.phy.lane.tx_short_valid.next = self.shorts.out.valid.val();
        self.shorts.out.ready.next = self.phy.lane.tx_short_ready.val();

        if self.has_direct.val() {
            clock!(self, clock, loopback[0]);
            self.loopback[0].reset.next = self.reset.val();
            self.loopback[0].valid.next = self.receiver.looped_valid.val();
            self.loopback[0].block.next = self.receiver.looped.val();
            Source::<Beat>::join(&mut self.loopback[0].beats, &mut self.sender.looped);
            Source::<Short>::join(
                &mut self.loopback[0].shorts,
                &mut self.housekeeping[0].inputs[LOOPED_INPUT],
            );
            self.source_writer[0].ends.next = self.known.val();
            self.source_writer[0].beat.next = self.leaving.val();
            self.source_writer[0].short.next = self.shorts.out.data.val();
            self.phy.lane.tx_message.next = self.source_writer[0].written_beat.val();
            self.phy.lane.tx_short.next = self.source_writer[0].written_short.val();
        } else {
            self.sender.looped.valid.next = false;
            self.sender.looped.data.next = 0.into();
            for i in 0..self.housekeeping.len() {
                self.housekeeping[i].inputs[LOOPED_INPUT].valid.next = false;
                self.housekeeping[i].inputs[LOOPED_INPUT].data.next = 0.into();
            }
            self.phy.lane.tx_message.next = self.leaving.val();
            self.phy.lane.tx_short.next = self.shorts.out.data.val();
        }
    }
}
