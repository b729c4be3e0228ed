//! The adapter's receiving half.

use super::replayer::Replayer;
use super::store::Store;
use crate::prelude::*;
use crate::wire::*;

constants! {
    /// Columns, of four lanes, that a frame's preamble and terminate take beside its whole ones.
    FRAMING_COLUMNS = 3;
    /// The bit of a count of columns that says it has gone below zero.
    OVERDRAWN_BIT = 15;
}

/// Keeps each frame until it has ended, and then has it replayed without holes.
///
/// A frame that ends in an error is replayed too, for the MAC to count. One that is too long, or that
/// finds the buffer full, is dropped whole. Ordered sets pass while no frame is being replayed.
///
/// Latency: a frame starts 5 cycles after its last word came in, unless others are ahead of it.
#[derive(Default, LogicBlock, Settle)]
pub struct RxFrameFifo {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link: Signal<In, XgmiiWord>,
    pub link_valid: Signal<In, bool>,
    pub mac: Signal<Out, XgmiiWord>,
    /// One pulse for each frame that is lost.
    pub dropped: Signal<Out, bool>,
    store: Store,
    replayer: Replayer,
    word: Reg<XgmiiWord>,
    valid: Reg<bool>,
    in_frame: Reg<bool>,
    /// Columns that the open frame may still take.
    columns: Reg<Word<16>>,
    drop: Reg<bool>,
    most_columns: Param<Word<16>>,
    half_full: Param<Word<16>>,
    data: Signal<Local, Word<64>>,
    flags: Signal<Local, Word<8>>,
    starts: Signal<Local, bool>,
    ends: Signal<Local, bool>,
    keeps: Signal<Local, bool>,
    remaining: Signal<Local, Word<16>>,
    overflows: Signal<Local, bool>,
}

impl RxFrameFifo {
    /// For a buffer of `bytes`, and frames of up to `longest`.
    pub fn new(bytes: usize, longest: usize) -> Self {
        Self {
            store: Store::new(bytes),
            most_columns: Param::new(longest / 4 + FRAMING_COLUMNS),
            half_full: Param::new(bytes / 16),
            ..Self::default()
        }
    }
}

impl Logic for RxFrameFifo {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, word, valid, in_frame, columns, drop);
        clock!(self, clock, store, replayer);
        self.word.d.next = self.link.val();
        self.valid.d.next = self.link_valid.val();
        self.data.next = self.word.q.val().data;
        self.flags.next = self.word.q.val().flags;
        self.starts.next = (self.flags.val().get_bit(0)
            && self.data.val().get_bits::<8>(0) == XGMII_START)
            || (self.flags.val().get_bit(4) && self.data.val().get_bits::<8>(32) == XGMII_START);
        self.ends.next = self.in_frame.q.val() && self.flags.val().any();
        self.keeps.next = self.valid.q.val() && (self.in_frame.q.val() || self.starts.val());

        if !self.in_frame.q.val() {
            self.remaining.next = self.most_columns.val() - 2 + self.flags.val().get_bit(4);
        } else if self.flags.val().get_bits::<4>(0).any() {
            self.remaining.next = self.columns.q.val() - 1;
        } else {
            self.remaining.next = self.columns.q.val() - 2;
        }
        self.overflows.next = self.keeps.val()
            && (self.store.full.val() || self.remaining.val().get_bit(OVERDRAWN_BIT));
        if self.keeps.val() {
            self.columns.d.next = self.remaining.val();
            self.in_frame.d.next = !self.overflows.val() && !self.ends.val();
        }
        self.drop.d.next = self.overflows.val();
        self.dropped.next = self.drop.q.val();
        if self.reset.val() {
            self.in_frame.d.next = false;
        }

        self.store.reset.next = self.reset.val();
        self.store.word.next = self.word.q.val();
        self.store.write.next = self.keeps.val();
        self.store.commit.next = self.ends.val();
        self.store.take_back.next = self.overflows.val();
        self.store.pop.next = self.replayer.pop.val();

        self.replayer.reset.next = self.reset.val();
        self.replayer.enable.next = true;
        self.replayer.head.next = self.store.head.val();
        self.replayer.head_valid.next = self.store.head_valid.val();
        self.replayer.hurry.next = self.store.level.val() >= self.half_full.val();
        self.replayer.ordered_set.next = self.word.q.val();
        self.replayer.set_valid.next = self.valid.q.val()
            && !self.starts.val()
            && (self.flags.val() == 0x11 || self.flags.val() == 0xF1 || self.flags.val() == 0x1F);
        self.mac.next = self.replayer.word.val();
    }
}
