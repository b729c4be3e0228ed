//! Following frames along XGMII.

use super::LaneSizes;
use crate::prelude::*;
use crate::wire::{XGMII_START, XgmiiWord};

constants! {
    /// The EtherTypes of a customer's and of a provider's VLAN tag, low byte first.
    CUSTOMER_TAG = 0x0081;
    PROVIDER_TAG = 0xA888;
    /// The top bit of the tag's priority, from the start of its EtherType.
    TOP_PRIORITY_BIT = 23;
    /// The word that has the EtherType: in its high half, or if the frame starts late, in the low half of the next.
    TYPE_WORD = 2;
    LATE_TYPE_WORD = 3;
    /// By this word a frame's lane is known, and it and those before are charged together.
    pub(super) FIRST_CHARGED_WORD = 4;
}

/// Numbers the words of each frame, and charges them to the frame's lane: the high one if it has a VLAN
/// tag with a priority of 4 or more. Both ends of a cable count with this block, so they agree.
///
/// Latency: 1 cycle, and 2 to `charge`. Words beyond the longest frame are not charged.
#[derive(Default, LogicBlock, Settle)]
pub struct FrameTracker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub valid: Signal<In, bool>,
    pub word: Signal<In, XgmiiWord>,
    /// The last word; no frame was open before it; it is one of a frame's, after the start; it ends that
    /// frame, well or badly.
    pub held: Signal<Out, XgmiiWord>,
    pub between: Signal<Out, bool>,
    pub within: Signal<Out, bool>,
    pub ends: Signal<Out, bool>,
    /// Its number, where the start has 0. That stops at one more than a frame may have.
    pub position: Signal<Out, Word<11>>,
    /// The frame started in the high half of a word.
    pub late: Signal<Out, bool>,
    pub is_high: Signal<Out, bool>,
    pub charge: Signal<Out, Word<4>>,
    last_word: Reg<XgmiiWord>,
    has_word: Reg<bool>,
    in_frame: Reg<bool>,
    counted: Reg<Word<11>>,
    started_late: Reg<bool>,
    high: Reg<bool>,
    charged: Reg<Word<4>>,
    most: Param<Word<11>>,
    data: Signal<Local, Word<64>>,
    flags: Signal<Local, Word<8>>,
    tag: Signal<Local, Word<32>>,
}

impl FrameTracker {
    pub fn new(sizes: LaneSizes) -> Self {
        let counted = Reg::narrow(clog2(sizes.frame + 1));
        Self { counted, most: Param::new(sizes.frame), ..Self::default() }
    }
}

impl Logic for FrameTracker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            last_word,
            has_word,
            in_frame,
            counted,
            started_late,
            high,
            charged
        );
        self.last_word.d.next = self.word.val();
        self.has_word.d.next = self.valid.val();
        self.data.next = self.last_word.q.val().data;
        self.flags.next = self.last_word.q.val().flags;
        self.held.next = self.last_word.q.val();
        self.within.next = self.has_word.q.val() && self.in_frame.q.val();
        self.between.next = self.has_word.q.val() && !self.in_frame.q.val();
        self.ends.next = self.within.val() && self.flags.val().any();
        self.position.next = self.counted.q.val();
        self.late.next = self.started_late.q.val();
        self.is_high.next = self.high.q.val();
        self.charge.next = self.charged.q.val();

        self.tag.next = self.data.val().get_bits::<32>(32);
        if self.started_late.q.val() {
            self.tag.next = self.data.val().get_bits::<32>(0);
        }
        self.charged.d.next = 0.into();
        if self.within.val() {
            self.in_frame.d.next = !self.flags.val().any();
            if self.counted.q.val() != self.most.val() {
                self.counted.d.next = self.counted.q.val() + 1;
                if self.counted.q.val() == FIRST_CHARGED_WORD {
                    self.charged.d.next = (FIRST_CHARGED_WORD + 1).into();
                } else if self.counted.q.val() > FIRST_CHARGED_WORD {
                    self.charged.d.next = 1.into();
                }
            }
            if self.counted.q.val() == TYPE_WORD
                || (self.started_late.q.val() && self.counted.q.val() == LATE_TYPE_WORD)
            {
                self.high.d.next = self.tag.val().get_bit(TOP_PRIORITY_BIT)
                    && (self.tag.val().get_bits::<16>(0) == CUSTOMER_TAG
                        || self.tag.val().get_bits::<16>(0) == PROVIDER_TAG);
            }
        } else if self.has_word.q.val() {
            self.counted.d.next = 1.into();
            self.started_late.d.next = self.flags.val().get_bit(4);
            self.in_frame.d.next = (self.flags.val() == 1
                && self.data.val().get_bits::<8>(0) == XGMII_START)
                || (self.flags.val().get_bits::<4>(4) == 1
                    && self.data.val().get_bits::<8>(32) == XGMII_START);
        }
        if self.reset.val() {
            self.has_word.d.next = false;
            self.in_frame.d.next = false;
            self.charged.d.next = 0.into();
        }
    }
}
