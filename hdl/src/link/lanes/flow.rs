//! One port's credits for frames, in both directions.

use super::LaneSizes;
use super::frame_tracker::FrameTracker;
use super::gate::Gate;
use super::parser::FrameWrites;
use crate::Config;
use crate::common::Merge;
use crate::link::credit::{CreditInserter, LaneCreditRx, LaneCreditTx};
use crate::prelude::*;
use crate::wire::{FRAME_LANES, HIGH_LANE, LaneCredit, Short, XgmiiWord};

bus! {
    /// The one-block messages of a link, on their way from its user to its transmitter, and those that
    /// it receives.
    pub struct Shorts / ShortsSide {
        /// The memory lane is up, and the far end keeps credits for frames.
        link_up: In = bool,
        user_valid: In = bool,
        user_ready: Out = bool,
        user: In = Short,
        /// The user has a beat of a message too.
        beat_valid: In = bool,
        tx_valid: Out = bool,
        tx_ready: In = bool,
        tx: Out = Short,
        rx_valid: In = bool,
        rx: In = Short,
    }
}

/// Charges the frames that leave to their lanes, and advertises the room for those that arrive.
///
/// Every word of a lane counts against all of that lane's queues at the far end, so one count and a
/// mask of queues make a credit. A report waits for the gap between two frames, and widens it.
/// Without `link_up`, every queue counts as open.
///
/// Latency: none for the frames. `open` allows for a word after 4 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct FlowControl {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub shorts: Shorts,
    /// For each lane, the far end's queues that can take a frame.
    pub open: Vec<Signal<Out, Word<16>>>,
    /// The next frame was chosen for an open queue; it starts.
    pub may_start: Signal<In, bool>,
    pub starts: Signal<Out, bool>,
    pub mac: Signal<In, XgmiiWord>,
    pub mac_ready: Signal<Out, bool>,
    pub link: Signal<Out, XgmiiWord>,
    pub link_ready: Signal<In, bool>,
    pub charge: Signal<Out, Word<4>>,
    pub charge_is_high: Signal<Out, bool>,
    /// From the parser, and for each lane the queues at this end that are open.
    pub frame_writes: Signal<In, FrameWrites>,
    pub charged: Signal<In, Word<13>>,
    pub settled: Signal<In, bool>,
    pub room: Vec<Signal<In, Word<16>>>,
    gate: Gate,
    frame_tracker: FrameTracker,
    credit_tx: Vec<LaneCreditTx>,
    credit_rx: Vec<LaneCreditRx>,
    merge: Merge<Short>,
    inserter: CreditInserter,
    /// A report is due or on its way, so no frame starts.
    reporting: Reg<bool>,
    /// A bit for each of the last two cycles: a frame was open, so not all its words are charged.
    was_open: Reg<Word<2>>,
    leaving: Signal<Local, LaneCredit>,
    wants_gap: Signal<Local, bool>,
}

impl FlowControl {
    pub fn new(config: &Config) -> Self {
        let sizes = LaneSizes::of(config);
        let lane_tx = |lane| LaneCreditTx::new(lane, sizes.need);
        let lanes = || 0..FRAME_LANES;
        let lane_rx = |lane| LaneCreditRx::new(lane, sizes.window(), sizes.batch());
        Self {
            open: lanes().map(|_| Signal::default()).collect(),
            room: lanes().map(|_| Signal::default()).collect(),
            frame_tracker: FrameTracker::new(sizes),
            credit_tx: lanes().map(lane_tx).collect(),
            credit_rx: lanes().map(lane_rx).collect(),
            merge: Merge::new(2 * FRAME_LANES),
            ..Self::default()
        }
    }
}

impl Logic for FlowControl {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reporting, was_open);
        clock!(self, clock, gate, frame_tracker, merge, inserter);
        self.gate.reset.next = self.reset.val();
        self.gate.may_start.next = self.may_start.val() && !self.reporting.q.val();
        self.gate.mac.next = self.mac.val();
        self.gate.link_ready.next = self.link_ready.val();
        self.mac_ready.next = self.gate.mac_ready.val();
        self.link.next = self.gate.link.val();
        self.starts.next = self.gate.starts.val();
        self.frame_tracker.reset.next = self.reset.val();
        self.frame_tracker.valid.next = self.link_ready.val();
        self.frame_tracker.word.next = self.gate.link.val();
        self.charge.next = self.frame_tracker.charge.val();
        self.charge_is_high.next = self.frame_tracker.is_high.val();
        self.was_open.d.next = (self.was_open.q.val() << 1) | bits::<2>(self.gate.in_frame.val());

        self.leaving.next = bits::<36>(self.merge.out.data.val()).into();
        self.wants_gap.next = self.merge.out.valid.val() && self.leaving.val().is_report;
        for lane in 0..FRAME_LANES {
            clock!(self, clock, credit_tx[lane], credit_rx[lane]);
            self.credit_tx[lane].reset.next = self.reset.val();
            self.credit_tx[lane].link_up.next = self.shorts.link_up.val();
            self.credit_tx[lane].short_valid.next = self.shorts.rx_valid.val();
            self.credit_tx[lane].short.next = self.shorts.rx.val();
            self.credit_tx[lane].spend.next = 0.into();
            if self.frame_tracker.is_high.val() == (lane == HIGH_LANE) {
                self.credit_tx[lane].spend.next = self.frame_tracker.charge.val();
            }
            self.credit_tx[lane].settled.next =
                self.reporting.q.val() && !self.gate.in_frame.val() && !self.was_open.q.val().any();
            self.wants_gap.next = self.wants_gap.val() || self.credit_tx[lane].report_due.val();
            self.open[lane].next = self.credit_tx[lane].open.val();
            if !self.shorts.link_up.val() {
                self.open[lane].next = !bits::<16>(false);
            }
            Source::<Short>::join(&mut self.credit_tx[lane].report, &mut self.merge.inputs[lane]);

            // Only a good frame is sure to have been sent on this lane. Until its end, its words are
            // in every queue of this end, so the room is good for them whatever it turns out to be.
            self.credit_rx[lane].reset.next = self.reset.val();
            self.credit_rx[lane].link_up.next = self.shorts.link_up.val();
            self.credit_rx[lane].short_valid.next = self.shorts.rx_valid.val();
            self.credit_rx[lane].short.next = self.shorts.rx.val();
            self.credit_rx[lane].settled.next = self.settled.val();
            self.credit_rx[lane].open.next = self.room[lane].val();
            self.credit_rx[lane].room.next = 0.into();
            self.credit_rx[lane].received.next = 0.into();
            if self.frame_writes.val().is_high == (lane == HIGH_LANE) {
                self.credit_rx[lane].room.next = self.charged.val();
                if self.frame_writes.val().keep {
                    self.credit_rx[lane].received.next = self.charged.val();
                }
            }
            Source::<Short>::join(
                &mut self.credit_rx[lane].credit,
                &mut self.merge.inputs[FRAME_LANES + lane],
            );
        }
        self.reporting.d.next = self.wants_gap.val();

        self.merge.reset.next = self.reset.val() || !self.shorts.link_up.val();
        Source::<Short>::join(&mut self.merge.out, &mut self.inserter.credits);
        self.inserter.shorts.valid.next = self.shorts.user_valid.val();
        self.inserter.shorts.data.next = self.shorts.user.val();
        self.shorts.user_ready.next = self.inserter.shorts.ready.val();
        self.inserter.beat_valid.next = self.shorts.beat_valid.val();
        self.shorts.tx_valid.next = self.inserter.out.valid.val();
        self.shorts.tx.next = self.inserter.out.data.val();
        self.inserter.out.ready.next = self.shorts.tx_ready.val();
    }
}
