//! The adapter's sending half.

use super::store::Store;
use crate::prelude::*;
use crate::wire::*;

constants! {
    /// Words in the buffer from which the MAC is told to hold its next frame.
    HOLD_LEVEL = 8;
    /// Words in the buffer from which ordered sets are left out.
    SETS_LEVEL = 4;
}

/// Takes a word from the MAC in every cycle, and keeps it until the link is ready for it.
///
/// Frames cut through. Two idle words behind each are kept, so only gaps over 17 characters shrink.
/// A MAC that starts no frame more than 12 cycles after `hold` has risen loses none. If the buffer
/// overflows, the frame ends in an error, and frames are dropped until there is room.
///
/// Latency: 3 cycles, and the wait for the link.
#[derive(Default, LogicBlock, Settle)]
pub struct TxFrameFifo {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub mac: Signal<In, XgmiiWord>,
    pub hold: Signal<Out, bool>,
    pub link: Signal<Out, XgmiiWord>,
    pub link_ready: Signal<In, bool>,
    /// One pulse for each frame that is lost; for each that the MAC itself cuts short.
    pub dropped: Signal<Out, bool>,
    pub underrun: Signal<Out, bool>,
    store: Store,
    /// A bit for each of the last two words: it was between frames.
    gap: Reg<Word<2>>,
    discarding: Reg<bool>,
    /// An idle has to follow the last word that was stored.
    closing: Reg<bool>,
    holding: Reg<bool>,
    drop: Reg<bool>,
    in_frame: Reg<bool>,
    cut_short: Reg<bool>,
    data: Signal<Local, Word<64>>,
    flags: Signal<Local, Word<8>>,
    character: Signal<Local, Word<8>>,
    /// A half of the word has: a start; an ordered set; something that belongs to a frame.
    starts: Signal<Local, bool>,
    has_set: Signal<Local, bool>,
    busy: Signal<Local, bool>,
    /// The word's first control character is a terminate.
    ends: Signal<Local, bool>,
}

impl TxFrameFifo {
    pub fn new(bytes: usize) -> Self {
        Self { store: Store::new(bytes), ..Self::default() }
    }
}

impl Logic for TxFrameFifo {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, gap, discarding, closing, holding, drop, in_frame, cut_short);
        clock!(self, clock, store);
        self.store.reset.next = self.reset.val();
        self.store.commit.next = true;
        self.store.take_back.next = false;
        self.store.pop.next = self.link_ready.val();
        self.link.next = self.store.head.val();
        self.holding.d.next = self.store.level.val() >= HOLD_LEVEL;
        self.hold.next = self.holding.q.val();
        self.dropped.next = self.drop.q.val();

        self.data.next = self.mac.val().data;
        self.flags.next = self.mac.val().flags;
        self.starts.next = false;
        self.has_set.next = false;
        self.busy.next = false;
        for half in 0..2 {
            self.character.next = self.data.val().get_bits::<8>(32 * half);
            if !self.flags.val().get_bit(4 * half) {
                self.busy.next = true;
            } else if self.character.val() == XGMII_SEQUENCE || self.character.val() == XGMII_SIGNAL
            {
                self.has_set.next = true;
            } else if self.character.val() != XGMII_IDLE {
                self.busy.next = true;
                self.starts.next = self.starts.val() || self.character.val() == XGMII_START;
            }
        }
        self.gap.d.next = (self.gap.q.val() << 1) | 1;
        if self.busy.val() {
            self.gap.d.next = 0.into();
        }

        // The encoder can't tell the MAC's errors from those of an overflow, so they are counted here.
        self.ends.next = false;
        for lane in 0..8 {
            if self.flags.val().get_bit(7 - lane) {
                self.ends.next = self.data.val().get_bits::<8>(56 - 8 * lane) == XGMII_TERMINATE;
            }
        }
        self.in_frame.d.next = (self.starts.val() && !self.in_frame.q.val())
            || (self.in_frame.q.val() && !self.flags.val().any());
        self.cut_short.d.next = self.in_frame.q.val() && self.flags.val().any() && !self.ends.val();
        self.underrun.next = self.cut_short.q.val();

        self.store.word.next = self.mac.val();
        self.store.write.next = false;
        self.closing.d.next = false;
        self.drop.d.next = false;
        if self.closing.q.val() {
            self.store.write.next = true;
            self.store.word.next.data = XGMII_IDLES.into();
            self.store.word.next.flags = 0xFF.into();
            self.drop.d.next = self.starts.val();
        } else if self.discarding.q.val() {
            if self.store.full.val() {
                self.drop.d.next = self.starts.val();
            } else if self.starts.val() || !self.busy.val() {
                self.store.write.next = true;
                self.discarding.d.next = false;
            }
        } else if !self.busy.val() {
            self.store.write.next = !self.gap.q.val().all()
                || (self.has_set.val() && self.store.level.val() < SETS_LEVEL);
        } else if self.store.full.val() {
            self.store.write.next = !self.starts.val();
            self.store.word.next.data = XGMII_ERRORS.into();
            self.store.word.next.flags = 0xFF.into();
            self.discarding.d.next = true;
            self.closing.d.next = true;
            self.drop.d.next = true;
        } else {
            self.store.write.next = true;
        }

        if self.reset.val() {
            self.in_frame.d.next = false;
            self.discarding.d.next = true;
            self.closing.d.next = false;
            self.drop.d.next = false;
        }
    }
}
