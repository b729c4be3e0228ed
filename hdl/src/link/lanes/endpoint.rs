//! The lanes at a port that has a MAC.

use super::chooser::Chooser;
use super::{FlowControl, LaneSizes, Parser, Queues, Shorts};
use crate::Config;
use crate::prelude::*;
use crate::wire::{FRAME_LANES, HIGH_LANE, LANE_QUEUES, LOW_LANE, XgmiiWord};

constants! {
    /// A MAC's queues in each lane: one for each destination, and one for frames that may go anywhere.
    MAC_QUEUES = LANE_QUEUES + 1;
}

/// Stands between a MAC and its PHY, and makes both directions lossless.
///
/// A MAC's frame starts once every queue at the far end has room for it. A MAC that has a queue for
/// each destination shows those that are `waiting`, and is told whose `turn` it is, so a full
/// destination holds up no other. Received frames are checked, kept whole, and given to the MAC without
/// holes; `pause` holds a lane's back, and so in time their senders. While a queue holds more than
/// the longest frame the gaps shrink, so that a faster peer that keeps no credits can't overrun it.
///
/// Latency: none in sending. A received frame starts 14 cycles after its terminate came.
#[derive(Default, LogicBlock, Settle)]
pub struct Endpoint {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub low_weight: Signal<In, Word<4>>,
    pub high_weight: Signal<In, Word<4>>,
    pub shorts: Shorts,
    pub waiting: Signal<In, Word<34>>,
    pub turn: Signal<Out, Word<34>>,
    pub take: Signal<In, bool>,
    pub mac_tx: Signal<In, XgmiiWord>,
    pub mac_tx_ready: Signal<Out, bool>,
    pub link_tx: Signal<Out, XgmiiWord>,
    pub link_tx_ready: Signal<In, bool>,
    pub link_rx: Signal<In, XgmiiWord>,
    pub link_rx_valid: Signal<In, bool>,
    pub mac_rx: Signal<Out, XgmiiWord>,
    pub pause: Signal<In, Word<2>>,
    /// One pulse for each received frame that is bad, and for each that finds its queue full.
    pub bad: Signal<Out, bool>,
    pub lost: Signal<Out, bool>,
    flow: FlowControl,
    chooser: Chooser,
    parser: Parser,
    queues: Queues,
    /// The MAC has taken a turn, and not started its frame.
    owed: Reg<bool>,
    all_open: Reg<bool>,
    set: Reg<XgmiiWord>,
    has_set: Reg<bool>,
    everywhere: Signal<Local, bool>,
    flags: Signal<Local, Word<8>>,
}

impl Endpoint {
    /// For the lanes of `config`.
    pub fn new(config: &Config) -> Self {
        let sizes = LaneSizes::of(config);
        Self {
            flow: FlowControl::new(config),
            chooser: Chooser::new(MAC_QUEUES),
            parser: Parser::new(config),
            queues: Queues::new(sizes, 1),
            ..Self::default()
        }
    }
}

impl Logic for Endpoint {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owed, all_open, set, has_set);
        clock!(self, clock, flow, chooser, parser, queues);
        self.flow.reset.next = self.reset.val();
        Shorts::link(&mut self.shorts, &mut self.flow.shorts);

        self.turn.next = 0.into();
        self.everywhere.next = true;
        for lane in 0..FRAME_LANES {
            self.everywhere.next = self.everywhere.val() && self.flow.open[lane].val().all();
            self.chooser.eligible[lane].next = self.waiting.val().get_bits::<17>(MAC_QUEUES * lane)
                & self.flow.open[lane]
                    .val()
                    .get_bits::<17>(0)
                    .replace_bit(LANE_QUEUES, self.flow.open[lane].val().all());
            self.turn.next = self.turn.val()
                | (self.chooser.turn[lane].val().get_bits::<34>(0) << (MAC_QUEUES * lane));
            self.flow.room[lane].next = 0.into();
            if self.queues.open[lane].val().any() {
                self.flow.room[lane].next = !bits::<16>(false);
            }
        }
        self.chooser.reset.next = self.reset.val();
        self.chooser.low_weight.next = self.low_weight.val();
        self.chooser.high_weight.next = self.high_weight.val();
        self.chooser.take.next = self.take.val();
        self.chooser.charge.next = self.flow.charge.val();
        self.chooser.charge_is_high.next = self.flow.charge_is_high.val();
        self.all_open.d.next = self.everywhere.val();
        self.owed.d.next = self.owed.q.val() || self.take.val();
        if self.flow.starts.val() {
            self.owed.d.next = self.owed.q.val() && self.take.val();
        }
        self.flow.may_start.next = self.all_open.q.val() || self.owed.q.val() || self.take.val();
        self.flow.mac.next = self.mac_tx.val();
        self.mac_tx_ready.next = self.flow.mac_ready.val();
        self.link_tx.next = self.flow.link.val();
        self.flow.link_ready.next = self.link_tx_ready.val();

        self.parser.reset.next = self.reset.val();
        self.parser.valid.next = self.link_rx_valid.val();
        self.parser.word.next = self.link_rx.val();
        self.bad.next = self.parser.bad.val();
        self.flow.frame_writes.next = self.parser.frame_writes.val();
        self.flow.charged.next = self.parser.charged.val();
        self.flow.settled.next = self.parser.settled.val();
        self.queues.reset.next = self.reset.val();
        self.queues.low_weight.next = self.low_weight.val();
        self.queues.high_weight.next = self.high_weight.val();
        self.queues.incoming_frames[0].next = self.parser.frame_writes.val();
        self.queues.allowed.next = !self.pause.val();
        self.queues.condemned.next = 0.into();
        self.queues.hurry.next =
            !self.queues.open[LOW_LANE].val().any() || !self.queues.open[HIGH_LANE].val().any();
        self.queues.ready.next = true;
        self.mac_rx.next = self.queues.word.val();
        self.lost.next = self.queues.lost.val().any();

        // The MAC still sees fault sequences. A start in lane 4 has these flags too, and its low bit set.
        self.flags.next = self.link_rx.val().flags;
        self.set.d.next = self.link_rx.val();
        self.has_set.d.next = self.link_rx_valid.val()
            && (self.flags.val() == 0xF1
                || ((self.flags.val() == 0x11 || self.flags.val() == 0x1F)
                    && !self.link_rx.val().data.get_bit(32)));
        self.queues.ordered_set.next = self.set.q.val();
        self.queues.set_valid.next = self.has_set.q.val();
        if self.reset.val() {
            self.owed.d.next = false;
        }
    }
}
