//! The share of the line that frames are sure of.

use crate::Config;
use crate::prelude::*;

constants! {
    /// The debt is in sixteenths of a block, and signed. It stops growing at this bit.
    DEBT_LIMIT_BIT = 10;
    DEBT_SIGN_BIT = 11;
    /// It stops falling at minus 2 to this power, which is four blocks.
    DEBT_FLOOR_EXPONENT = 6;
    SIXTEENTHS = 16;
}

/// Gives waiting frames `share` sixteenths of the blocks. It counts what they are owed while memory
/// blocks pass, and asks for their turn once that is a whole block. Nothing is saved up while no
/// frame waits, and with a `share` of 0 it does nothing. With `bridge`, 0 stands for 1, as a bridge
/// can't keep the frames of a port that memory traffic shuts out for ever.
///
/// A MAC shows its next frame only once its idle words are taken. The first two after a frame are its
/// gap, and count as the frame's. The rest are `absorbed`: taken, though memory blocks have the line.
#[derive(Default, LogicBlock, Settle)]
pub struct Shaper {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// A block leaves in this cycle.
    pub enable: Signal<In, bool>,
    pub share: Signal<In, Word<4>>,
    /// The control flags of the MAC's word, and whether that word is sent.
    pub flags: Signal<In, Word<8>>,
    pub taken: Signal<In, bool>,
    pub in_frame: Signal<In, bool>,
    pub absorbed: Signal<Out, bool>,
    pub frames_first: Signal<Out, bool>,
    /// Of the last cycle: the MAC's word was sent; another block was; no frame was waiting.
    served: Reg<bool>,
    passed_over: Reg<bool>,
    unneeded: Reg<bool>,
    /// A bit for each of the last two words that were sent: it was idle.
    idles: Reg<Word<2>>,
    debt: Reg<Word<12>>,
    turn: Reg<bool>,
    least_share: Param<Word<4>>,
    sixteenths: Signal<Local, Word<4>>,
    change: Signal<Local, Word<12>>,
    resting: Signal<Local, bool>,
    negative: Signal<Local, bool>,
}

impl Shaper {
    pub fn new(config: &Config) -> Self {
        Self { least_share: Param::new(usize::from(config.bridge)), ..Self::default() }
    }
}

impl Logic for Shaper {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, served, passed_over, unneeded, idles, debt, turn);
        self.sixteenths.next = self.least_share.val();
        if self.share.val().any() {
            self.sixteenths.next = self.share.val();
        }
        self.resting.next = self.idles.q.val().all() && self.flags.val().all();
        self.absorbed.next = self.resting.val();
        self.frames_first.next = self.turn.q.val();
        if self.taken.val() {
            self.idles.d.next = (self.idles.q.val() << 1)
                | bits::<2>(self.flags.val().all() && !self.in_frame.val());
        }
        self.served.d.next = self.taken.val();
        self.passed_over.d.next = self.enable.val() && !self.taken.val();
        self.unneeded.d.next = self.resting.val();

        // A turn ends a few words late, and `debt` then goes below zero. Words that go because
        // memory blocks are absent would take it down for ever.
        self.negative.next = self.debt.q.val().get_bit(DEBT_SIGN_BIT);
        self.change.next = bits::<12>(self.sixteenths.val());
        if self.served.q.val() {
            self.change.next = bits::<12>(self.sixteenths.val()) | !bits::<12>(SIXTEENTHS - 1);
        }
        if self.unneeded.q.val() || self.reset.val() {
            self.debt.d.next = 0.into();
        } else if (self.served.q.val()
            && (!self.negative.val() || self.debt.q.val().get_bits::<5>(DEBT_FLOOR_EXPONENT).all()))
            || (self.passed_over.q.val()
                && (self.negative.val() || !self.debt.q.val().get_bit(DEBT_LIMIT_BIT)))
        {
            self.debt.d.next = self.debt.q.val() + self.change.val();
        }
        self.turn.d.next = !self.negative.val() && self.debt.q.val() >= SIXTEENTHS;

        if !self.sixteenths.val().any() {
            self.idles.d.next = 0.into();
            self.debt.d.next = 0.into();
            self.turn.d.next = false;
        }
    }
}
