//! All that waits for one destination.

use super::LaneSizes;
use super::chooser::Chooser;
use super::parser::FrameWrites;
use super::queue::FrameQueue;
use super::reader::Reader;
use crate::link::adapter::Replayer;
use crate::prelude::*;
use crate::wire::{FRAME_LANES, HIGH_LANE, XgmiiWord};

/// A queue for each source and lane, and the XGMII that their frames leave on, whole and without holes.
/// No source waits for another, or for any other destination.
///
/// Latency: 10 cycles from a frame's `close` to its start. Back-pressure: `ready`, at any word.
#[derive(Default, LogicBlock, Settle)]
pub struct Queues {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub low_weight: Signal<In, Word<4>>,
    pub high_weight: Signal<In, Word<4>>,
    pub incoming_frames: Vec<Signal<In, FrameWrites>>,
    /// For each lane, the sources whose queue is open.
    pub open: Vec<Signal<Out, Word<16>>>,
    /// The sources that have lost a frame to a full queue.
    pub lost: Signal<Out, Word<16>>,
    /// Masks of lanes: those that have a frame, those that may start one, and those whose frames are
    /// thrown away instead.
    pub waiting: Signal<Out, Word<2>>,
    pub allowed: Signal<In, Word<2>>,
    pub condemned: Signal<In, Word<2>>,
    pub discarded: Signal<Out, bool>,
    /// Frames leave 5 to 8 characters apart, which only a receiver may be given, and not 12 on average.
    pub hurry: Signal<In, bool>,
    /// A word of ordered sets, which is sent if nothing else is.
    pub ordered_set: Signal<In, XgmiiWord>,
    pub set_valid: Signal<In, bool>,
    pub word: Signal<Out, XgmiiWord>,
    pub ready: Signal<In, bool>,
    /// A source's two lanes are side by side.
    queues: Vec<FrameQueue>,
    chooser: Chooser,
    reader: Reader,
    replayer: Replayer,
    /// `condemned`, as it was for the choice that is on its way and for the one that is made.
    doomed: Reg<Word<2>>,
    doomed_choice: Reg<Word<2>>,
    was_discarded: Reg<bool>,
    claimed: Reg<Word<32>>,
    is_high: Reg<bool>,
    is_charged: Reg<bool>,
    sources: Signal<Local, Word<17>>,
    opened: Signal<Local, Word<16>>,
    offer: Signal<Local, Word<32>>,
    data: Signal<Local, Word<64>>,
    discards: Signal<Local, bool>,
}

impl Queues {
    pub fn new(sizes: LaneSizes, sources: usize) -> Self {
        let queues = FRAME_LANES * sources;
        let queue = |index| FrameQueue::new(sizes, index % FRAME_LANES == HIGH_LANE);
        Self {
            incoming_frames: (0..sources).map(|_| Signal::default()).collect(),
            open: (0..FRAME_LANES).map(|_| Signal::default()).collect(),
            queues: (0..queues).map(queue).collect(),
            chooser: Chooser::new(sources),
            reader: Reader::new(queues),
            claimed: Reg::narrow(queues),
            ..Self::default()
        }
    }
}

impl Logic for Queues {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, doomed, doomed_choice, was_discarded, claimed, is_high, is_charged);
        clock!(self, clock, chooser, reader, replayer);
        self.lost.next = 0.into();
        self.waiting.next = 0.into();
        self.offer.next = 0.into();
        self.data.next = 0.into();
        self.discards.next = false;
        for lane in 0..FRAME_LANES {
            self.sources.next = 0.into();
            self.opened.next = 0.into();
            for source in 0..self.incoming_frames.len() {
                clock!(self, clock, queues[FRAME_LANES * source + lane]);
                self.queues[FRAME_LANES * source + lane].reset.next = self.reset.val();
                self.queues[FRAME_LANES * source + lane].frame_writes.next =
                    self.incoming_frames[source].val();
                self.queues[FRAME_LANES * source + lane].claim.next =
                    self.claimed.q.val().get_bit(FRAME_LANES * source + lane);
                self.queues[FRAME_LANES * source + lane].advance.next = self.reader.advance.val();
                self.queues[FRAME_LANES * source + lane].read.next =
                    self.reader.reading.val().get_bit(FRAME_LANES * source + lane);
                self.sources.next = self
                    .sources
                    .val()
                    .replace_bit(source, self.queues[FRAME_LANES * source + lane].waiting.val());
                self.opened.next = self
                    .opened
                    .val()
                    .replace_bit(source, self.queues[FRAME_LANES * source + lane].open.val());
                if self.queues[FRAME_LANES * source + lane].lost.val() {
                    self.lost.next = self.lost.val().replace_bit(source, true);
                }
                self.offer.next = self.offer.val().replace_bit(
                    FRAME_LANES * source + lane,
                    self.chooser.turn[lane].val().get_bit(source),
                );
                if self.reader.route.val().get_bit(FRAME_LANES * source + lane) {
                    self.data.next =
                        self.data.val() | self.queues[FRAME_LANES * source + lane].data.val();
                }
            }
            self.open[lane].next = self.opened.val();
            self.waiting.next = self.waiting.val().replace_bit(lane, self.sources.val().any());
            self.chooser.eligible[lane].next = 0.into();
            if self.allowed.val().get_bit(lane) || self.condemned.val().get_bit(lane) {
                self.chooser.eligible[lane].next = self.sources.val();
            }
            if self.chooser.turn[lane].val().any() && self.doomed_choice.q.val().get_bit(lane) {
                self.discards.next = true;
            }
        }
        self.doomed.d.next = self.condemned.val();
        self.doomed_choice.d.next = self.doomed.q.val();

        self.chooser.reset.next = self.reset.val();
        self.chooser.low_weight.next = self.low_weight.val();
        self.chooser.high_weight.next = self.high_weight.val();
        self.chooser.take.next = self.reader.take.val();
        self.chooser.charge.next = bits::<4>(self.is_charged.q.val());
        self.chooser.charge_is_high.next = self.is_high.q.val();
        self.is_charged.d.next = self.reader.advance.val() && self.reader.reading.val().any();
        self.claimed.d.next = 0.into();
        if self.reader.take.val() && !self.reset.val() {
            self.claimed.d.next = self.offer.val();
            self.is_high.d.next = self.chooser.turn[HIGH_LANE].val().any();
        }
        self.was_discarded.d.next = self.reader.take.val() && self.discards.val();
        self.discarded.next = self.was_discarded.q.val();

        self.reader.reset.next = self.reset.val();
        self.reader.offer.next = self.offer.val();
        self.reader.discard.next = self.discards.val();
        self.reader.data.next = self.data.val();
        self.reader.pop.next = self.replayer.pop.val();
        self.replayer.reset.next = self.reset.val();
        self.replayer.enable.next = self.ready.val();
        self.replayer.head.next = self.reader.head.val();
        self.replayer.head_valid.next = self.reader.head_valid.val();
        self.replayer.hurry.next = self.hurry.val();
        self.replayer.ordered_set.next = self.ordered_set.val();
        self.replayer.set_valid.next = self.set_valid.val();
        self.word.next = self.replayer.word.val();
    }
}
